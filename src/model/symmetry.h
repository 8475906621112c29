/* symmetry.h - Find the queryable sub-states that can be swapped without changing a model. */
#ifndef POSI_MODEL_SYMMETRY_H
#define POSI_MODEL_SYMMETRY_H
#include "model/model.h"

/* For each query position, write the nearest earlier one that is identical to it, or -1.
 * Their first beliefs may differ. Swapping two of them, with their beliefs, keeps a belief's value.
 * The test is sufficient, not necessary. */
posi_status posi_symmetry_twins(const posi_model *model, int32_t *twins, posi_error *err);

#endif
