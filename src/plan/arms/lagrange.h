/* lagrange.h - An upper bound on the optimal value of a restless bandit. */
#ifndef POSI_PLAN_ARMS_LAGRANGE_H
#define POSI_PLAN_ARMS_LAGRANGE_H
#include "plan/solver.h"

/* Lower `upper` to the best bound found within the budget. It is a bound also after a failure. The
 * model has no `until`. */
posi_status posi_lagrange_bound(const posi_arms *arms, posi_budget budget, double *upper,
                                posi_error *err);

/* Sets the solver's `arms`, if the model has them. It uses a third of its share of the time. */
posi_planner posi_plan_relaxed;

#endif
