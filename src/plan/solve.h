/* solve.h - Bounds on a model's optimal value, and a policy that achieves the lower one. */
#ifndef POSI_PLAN_SOLVE_H
#define POSI_PLAN_SOLVE_H
#include "plan/solver.h"

/* Choose planners from the model's structure. Safe to call from several threads. */
posi_status posi_solve(const posi_model *model, const posi_solve_options *options,
                       posi_solution *out, posi_error *err);
/* Whether a model has arms, and so many states that posi_solve leaves out the joint search. */
bool posi_arms_suffice(const posi_arms *arms);

#endif
