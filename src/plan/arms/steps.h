/* steps.h - Remember where an arm's nodes have led. With a thousand arms a step is ruled by misses
 * of the processor's caches, and this keeps what most steps need in a few small blocks. */
#ifndef POSI_PLAN_ARMS_STEPS_H
#define POSI_PLAN_ARMS_STEPS_H
#include "plan/arms/graph.h"

enum { POSI_STEPS_FROM_A_NODE = 4 };

/* A KEY numbers, from 1, all that an arm chose and saw in a step in which it was not chosen. */
typedef struct {
    int32_t keys[POSI_STEPS_FROM_A_NODE], nodes[POSI_STEPS_FROM_A_NODE];
} posi_known_steps;

typedef struct {
    int32_t var, stride;
} posi_key_cell;

typedef struct {
    int32_t first, end; /* of its cells */
    size_t nodes;       /* where its table's start in `known`; 0 if its steps are not kept */
} posi_step_keys;

/* Start with zeros. */
typedef struct {
    int32_t count, ncells;
    posi_step_keys *arms;
    posi_key_cell *cells;
    size_t *first_node; /* by table, and one more; they count from 1 */
    posi_known_steps *known;
} posi_steps;

posi_status posi_steps_init(posi_steps *steps, const posi_arm_graphs *graphs, posi_error *err);
/* The arms are numbered as they are added. */
posi_status posi_steps_add_arm(posi_steps *steps, const posi_arm_graphs *graphs, int32_t arm,
                               posi_error *err);
void posi_steps_clear(posi_steps *steps);

/* Where the node after this complete row is kept; it is -1 if it has yet to be written there. NULL
 * if there is no room. */
static inline int32_t *posi_steps_find(const posi_steps *steps, int32_t arm, int32_t node,
                                       const int32_t *row)
{
    const posi_step_keys *own = &steps->arms[arm];
    if (own->nodes == 0)
        return NULL;
    int32_t key = 1;
    for (const posi_key_cell *cell = steps->cells + own->first; cell < steps->cells + own->end;
         cell++)
        key += cell->stride * MAX(row[cell->var], 0);
    posi_known_steps *known = &steps->known[own->nodes + node];
    for (int i = 0; i < POSI_STEPS_FROM_A_NODE; i++) {
        if (known->keys[i] == 0) {
            known->keys[i] = key;
            known->nodes[i] = -1;
        }
        if (known->keys[i] == key)
            return &known->nodes[i];
    }
    return NULL;
}

#endif
