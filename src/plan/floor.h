/* floor.h - The planners that offer the best of the cheap policies, with a bound on what it earns.
 */
#ifndef POSI_PLAN_FLOOR_H
#define POSI_PLAN_FLOOR_H
#include "plan/solver.h"

/* However few the seconds are, a floor may take until so long after the start. */
#define POSI_FLOOR_SECONDS 0.15

/* Enter the policies that have not yet been in the contest, which sets the solver's `floor`, and
 * give its winner a first bound. With a share of 1 that is the final one. */
posi_planner posi_plan_floor;
/* Enter a search from each belief, guided by the winner, if there is time to prove its worth. */
posi_planner posi_plan_online;
/* Narrow the winner's bound with more episodes. */
posi_planner posi_plan_proof;
void posi_floor_free(struct posi_floor *floor);

#endif
