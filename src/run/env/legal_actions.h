/* legal_actions.h - Which of an environment's actions are legal.
 * Under allows that takes a walk for each action, so the answers are kept, by case. */
#ifndef POSI_RUN_ENV_LEGAL_ACTIONS_H
#define POSI_RUN_ENV_LEGAL_ACTIONS_H
#include "run/env/spaces.h"

/* A workspace for one posi_spaces. Start with zeros. */
typedef struct {
    posi_index cases;
    bool *masks;
    int32_t *spare;
} posi_legal_actions;

/* As in posi_env_masks, for one row; or for an episode that has ended, if that is NULL. */
posi_status posi_legal_actions_find(posi_legal_actions *self, const posi_spaces *spaces,
                                    posi_decision decision, const int32_t *row, bool *mask,
                                    posi_error *err);
void posi_legal_actions_clear(posi_legal_actions *self);

#endif
