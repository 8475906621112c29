/* joint_range.h - The range of a sum of terms, some of which cannot be paid in the same step. */
#ifndef POSI_MODEL_JOINT_RANGE_H
#define POSI_MODEL_JOINT_RANGE_H
#include "model/model.h"

/* The range of the means of one diagram's leaves. */
posi_status posi_term_range(const posi_node *root, posi_range *out, posi_error *err);
/* Narrow `range` to that of the sum of some diagrams' means, by going through the cases of the
 * step, the choices and the visible sub-states together. It stays as it is if those are too many.
 */
posi_status posi_terms_narrow(const posi_layout *layout, const posi_forest *forest, int32_t count,
                              const posi_node *const *terms, posi_range *range, posi_error *err);

#endif
