/* exact.h - The optimal value over a finite horizon, by a list of every belief that can arise.
 * It keeps one belief for each group of sub-states, and never lists the joint states. */
#ifndef POSI_PLAN_FACTORED_EXACT_H
#define POSI_PLAN_FACTORED_EXACT_H
#include "plan/solver.h"

/* Fails with POSI_ELIMIT once the budget is over. Safe to call from several threads. */
posi_status posi_exact_solve(const posi_model *model, posi_budget budget, double *value,
                             posi_policy **policy, posi_error *err);

/* `share` is of the work. */
posi_planner posi_plan_factored;

#endif
