/* script_history.h - The rows that a policy in the language has seen, as its views give them.
 * The histories of an episode form a tree. They are numbered from 1; 0 is the empty one. */
#ifndef POSI_BUILTINS_PLAN_SCRIPT_HISTORY_H
#define POSI_BUILTINS_PLAN_SCRIPT_HISTORY_H
#include "base/index.h"
#include "builtins/data/episodes.h"

/* Start with zeros. */
typedef struct {
    posi_index known; /* by row and parent */
    struct posi_script_history {
        int32_t parent;
        posi_value row;
    } * histories;
    int32_t *key;
    posi_value listed; /* the rows of the history `listed_id` */
    int32_t listed_id;
} posi_script_histories;

/* The number of the history in which a row of `width` cells follows `parent`. */
posi_status posi_script_histories_add(posi_script_histories *self, posi_rows *rows, int32_t parent,
                                      const int32_t *row, int32_t width, int32_t *id,
                                      posi_error *err);
/* Its last row, or none; borrowed. */
static inline posi_value posi_script_histories_last(const posi_script_histories *self, int32_t id)
{
    return id > 0 ? self->histories[id].row : posi_none();
}
/* The list of its rows. While an episode is played, that takes constant time at each step. */
posi_status posi_script_histories_list(posi_script_histories *self, int32_t id, posi_value *out,
                                       posi_error *err);
/* Leave only the empty history. */
void posi_script_histories_forget(posi_script_histories *self);
void posi_script_histories_clear(posi_script_histories *self);

#endif
