/* search.h - Planning on the joint state, for any model whose flat form fits. */
#ifndef POSI_PLAN_JOINT_SEARCH_H
#define POSI_PLAN_JOINT_SEARCH_H
#include "plan/solver.h"

/* Bound the optimal value, by exact forward search or by heuristic search with alpha vectors,
 * whichever suits the model. `options` may be NULL. Fails at once with POSI_ELIMIT, giving the
 * size, if the states or choices are too many; once there are bounds, a limit ends the search
 * with them. Safe to call from several threads. */
posi_status posi_search(const posi_model *model, const posi_solve_options *options,
                        posi_solution *out, posi_error *err);

posi_planner posi_plan_joint;

#endif
