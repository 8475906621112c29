/* compare.h - Planners that offer a named policy. */
#ifndef POSI_PLAN_NAMED_COMPARE_H
#define POSI_PLAN_NAMED_COMPARE_H
#include "plan/solver.h"

/* Value each named policy, exactly or by simulation. */
posi_planner posi_plan_named;

/* Whether the actions change nothing but the step's reward, and the myopic policy, which is then
 * optimal, has a value that is cheaper to find than a search over so many readings. */
bool posi_only_detects(const posi_solver *s);
posi_planner posi_plan_detection;

#endif
