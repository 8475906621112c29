/* bounds.h - What to do when a lower bound is above an upper one. */
#ifndef POSI_PLAN_BOUNDS_H
#define POSI_PLAN_BOUNDS_H
#include "model/model.h"

/* Whether bounds on a model's value cross by more than rounding can explain. */
bool posi_bounds_cross(const posi_model *model, double lower, double upper);
/* For two sure bounds. Raise `upper` to a `lower` that is above it by rounding; fail if it is
 * further above, since one of them is then wrong. */
posi_status posi_bounds_order(const posi_model *model, double lower, double *upper,
                              posi_error *err);

#endif
