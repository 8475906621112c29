/* detection.h - The planner for models in which the myopic policy is optimal. */
#ifndef POSI_PLAN_NAMED_DETECTION_H
#define POSI_PLAN_NAMED_DETECTION_H
#include "plan/solver.h"

/* Whether the actions change nothing but the step's reward, and the myopic policy, which is then
 * optimal, has a value that is cheaper to find than a search over so many readings. */
bool posi_only_detects(const posi_solver *s);
posi_planner posi_plan_detection;

#endif
