/* lagrange.h - An upper bound on the optimal value of a model of arms, and a policy to go with it.
 */
#ifndef POSI_PLAN_ARMS_LAGRANGE_H
#define POSI_PLAN_ARMS_LAGRANGE_H
#include "plan/arms/relaxation.h"
#include "plan/solver.h"

/* The relaxation at the best prices that the budget finds, settled. Takes over the tables, also on
 * failure; they are `shown`, and their model has no `until`. `limits` has the range of each of
 * their measures under the model's objective, with one end infinite. */
posi_status posi_relax(posi_arm_tables *tables, const posi_range *limits, posi_budget budget,
                       int threads, posi_relaxation **out, posi_error *err);
/* The factor by which the usual work grows, so that each of very many arms gets its share. */
double posi_arms_effort(const posi_arms *arms);
/* That much work, and a share of the time. */
posi_budget posi_arms_budget(const posi_arms *arms, const posi_solve_options *options,
                             double share);

/* The bound and the priced policy, whose value is left to a simulation. Fails with POSI_EINPUT if
 * the model has no arms. */
posi_status posi_relax_alone(const posi_model *model, const posi_solve_options *options,
                             posi_solution *out, posi_error *err);

/* For a solver with `arms`. Sets its `priced` policy, in a third of its share of the time. */
posi_planner posi_plan_relaxed;

#endif
