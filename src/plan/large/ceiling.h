/* ceiling.h - Bounds on a model's value that need no listing of its joint states. */
#ifndef POSI_PLAN_LARGE_CEILING_H
#define POSI_PLAN_LARGE_CEILING_H
#include "base/budget.h"
#include "model/model.h"

/* What any policy earns, from the range of a step's reward alone. Either end may be infinite. */
posi_status posi_value_range(const posi_model *model, posi_range *out, posi_error *err);
/* An upper bound from each reward term's best case: its mean over the move, paid no more often than
 * an `until` allows. */
posi_status posi_ceiling_by_cases(const posi_model *model, double *upper, posi_error *err);
/* An upper bound from planning for each term alone, with the state known, where it depends on few
 * sub-states. The other terms take their best cases. It is infinite if no term does. */
posi_status posi_ceiling_by_terms(const posi_model *model, posi_budget *budget, double *upper,
                                  posi_error *err);

#endif
