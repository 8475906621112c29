/* lagrange.h - An upper bound on the optimal value of a restless bandit. */
#ifndef POSI_PLAN_ARMS_LAGRANGE_H
#define POSI_PLAN_ARMS_LAGRANGE_H
#include "model/arm_tables.h"

/* Lower `upper` to the best bound found in about `work` operations, or by `deadline`, which is on
 * posi_clock or 0. It is a bound also after a failure. The model has no `until`. */
posi_status posi_lagrange_bound(const posi_arms *arms, double work, double deadline, double *upper,
                                posi_error *err);

#endif
