/* partition.h - One way to group a model's variables into arms. Private to arms.h.
 *
 * Its NODES are the variables; a TOKEN for each value of the selector, and one for the empty query;
 * and the rules and allows. A query position's token is its sub-state. */
#ifndef POSI_MODEL_PARTITION_H
#define POSI_MODEL_PARTITION_H
#include "model/arms.h"

typedef enum { POSI_SHARE_NONE, POSI_SHARE_SINGLE, POSI_SHARE_ALL } posi_sharing;
/* How sure it is that a join was a slip: any; of two members of an array; of two query positions.
 */
typedef enum { POSI_JOIN_ANY, POSI_JOIN_MEMBERS, POSI_JOIN_POSITIONS } posi_join_rank;
enum { POSI_LEFT_OUT = -1, POSI_LENT = -2 }; /* the second less the posi_chosen_by */

/* Set the first three members, and start the rest with zeros. */
typedef struct {
    const posi_model *model;
    int32_t selector;     /* an action, or -1 */
    posi_sharing sharing; /* which actions join nothing: those outside arrays, or all */

    int32_t first_token, empty_token, first_rule, nnodes;
    int32_t *group; /* by node: the least one in its group; or POSI_LEFT_OUT, or lent */
    int32_t count;  /* of groups with sub-states */
    bool picks, steered, foresees;
    posi_tie ties[POSI_TIES]; /* but for those of allows, which are left out */
    posi_join_rank rank;
} posi_partition;

static inline bool posi_partition_shares(const posi_partition *p, int32_t var)
{
    const posi_var *v = &p->model->layout->vars[var];
    return v->kind == POSI_ACTION &&
           (p->sharing == POSI_SHARE_ALL || (p->sharing == POSI_SHARE_SINGLE && v->member == 0));
}

static inline bool posi_partition_blames_action(const posi_partition *p)
{
    const posi_tie *tie = &p->ties[POSI_TIE_JOIN];
    return tie->rule >= 0 && tie->var >= 0 && p->model->layout->vars[tie->var].kind == POSI_ACTION;
}

posi_status posi_partition_make(posi_partition *p, posi_error *err);

static inline void posi_partition_clear(posi_partition *p)
{
    g_clear_pointer(&p->group, posi_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_partition, posi_partition_clear)

#endif
