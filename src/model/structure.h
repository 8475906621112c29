/* structure.h - Read a model's structure from its diagrams. Private to the model layer. */
#ifndef POSI_STRUCTURE_H
#define POSI_STRUCTURE_H
#include "model/model.h"

/* Each fills in its part of `model->structure`, given the rules and what they read. */
posi_status posi_structure_traits(posi_model *model, posi_error *err);
posi_status posi_structure_groups(posi_model *model, posi_error *err);
posi_status posi_structure_reward_range(posi_model *model, posi_error *err);

/* Where run i of a test ends: the first value past it. */
static inline int32_t posi_run_end(const posi_layout *layout, const posi_node *node, int32_t i)
{
    return i + 1 < node->count ? node->starts[i + 1] : layout->vars[node->var].size;
}

#endif
