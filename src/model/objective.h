/* objective.h - How much each step counts in the return, and which steps may be left out. */
#ifndef POSI_MODEL_OBJECTIVE_H
#define POSI_MODEL_OBJECTIVE_H
#include "model/layout.h"

/* The share of an episode's weight that simulation may leave out. */
#define POSI_SIMULATED_SHARE 1e-6

/* The sum of discount^step over the steps from `first`, which counts from 0, to the horizon. */
double posi_objective_weight(const posi_layout *layout, int32_t first);
/* The horizon, or fewer steps if all later ones together weigh less than `share` of the whole. */
int32_t posi_objective_steps(const posi_layout *layout, double share);

#endif
