/* actions.h - Actions of an environment, to and from the choices in a row.
 * `spare` is room for a row. */
#ifndef POSI_RUN_ENV_ACTIONS_H
#define POSI_RUN_ENV_ACTIONS_H
#include "run/env/spaces.h"

static inline int32_t posi_act_var(const posi_layout *layout, int32_t cell)
{
    int32_t picks = posi_layout_count(layout, POSI_PICK);
    return cell < picks ? layout->first[POSI_PICK] : layout->first[POSI_ACTION] + cell - picks;
}

/* Complete spaces that nothing else holds yet. The choices are listed if they are few enough. */
posi_status posi_actions_settle(posi_spaces *spaces, posi_error *err);

static inline bool posi_actions_are_listed(const posi_spaces *spaces)
{
    return spaces->shape.queries + spaces->shape.acts > 0;
}

/* Fail unless it is in the space, as those below must be. */
posi_status posi_actions_check(const posi_spaces *spaces, const int64_t *action, posi_error *err);
/* Write an action to a row in which `decision` is due, and tell whether it is legal there. */
bool posi_actions_put(const posi_spaces *spaces, posi_decision decision, const int64_t *action,
                      int32_t *row);
/* Fail with the reason, straight after that has found it illegal. */
posi_status posi_actions_refuse(const posi_spaces *spaces, posi_decision decision,
                                const int64_t *action, const int32_t *row, posi_error *err);
/* The action for a row's choice. A listed one is -1 if the model never allows it. */
void posi_actions_get(const posi_spaces *spaces, posi_decision decision, const int32_t *row,
                      int32_t *spare, int64_t *action);

#endif
