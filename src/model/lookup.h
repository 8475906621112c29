/* lookup.h - A model's rules as small arrays of leaves, for simulation.
 * A walk down a diagram takes a branch at each test, which a processor cannot predict. The place in
 * an array is a sum, with no branch. */
#ifndef POSI_MODEL_LOOKUP_H
#define POSI_MODEL_LOOKUP_H
#include "model/model.h"

/* It adds to the place `stride` times how far a variable is above `low`, up to `span`. */
typedef struct {
    int32_t var, low, span, stride;
} posi_addend;

/* One rule. If it reads too much, its one place holds its whole diagram. */
typedef struct {
    const posi_node **nodes;
    const posi_addend *addends;
    int32_t naddends;
    int32_t target; /* if it has only one; otherwise -1 */
    bool aimed; /* it draws an observation that the choices may aim at several hidden variables */
} posi_lookup;

/* Make one for each rule, in the arena. */
posi_status posi_lookups_new(const posi_model *model, posi_arena *arena, const posi_lookup **out,
                             posi_error *err);

/* The frame has all that the rule reads. */
static inline const posi_node *posi_lookup_leaf(const posi_lookup *rule, const int32_t *frame)
{
    int32_t place = 0;
    for (const posi_addend *a = rule->addends; a < rule->addends + rule->naddends; a++) {
        int32_t above = MAX(frame[a->var] - a->low, 0);
        place += MIN(above, a->span) * a->stride;
    }
    return posi_diagram_walk(rule->nodes[place], frame);
}

#endif
