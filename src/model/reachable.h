/* reachable.h - The joint values of the sub-states that some legal choices can bring about. */
#ifndef POSI_MODEL_REACHABLE_H
#define POSI_MODEL_REACHABLE_H
#include "base/budget.h"
#include "base/index.h"
#include "model/model.h"

/* Those of the visible and of the hidden sub-states, apart. A key is the cells of a kind. An empty
 * list stands for every joint value, as posi_layout_encode numbers them. Start with zeros. */
typedef struct {
    posi_index visible, hidden;
} posi_state_lists;

void posi_state_lists_clear(posi_state_lists *lists);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_state_lists, posi_state_lists_clear)

/* Search from the start, under the rules of every phase and for any number of steps. The order of
 * the lists depends on the model alone, and saved policies rely on it. Fails with POSI_ELIMIT past
 * the budget, or once the two lists make more than `most` pairs. */
posi_status posi_reachable_find(const posi_model *model, double most, posi_budget *budget,
                                posi_state_lists *out, posi_error *err);

#endif
