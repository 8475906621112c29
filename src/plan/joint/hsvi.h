/* hsvi.h - Anytime heuristic search, with bounds on both sides.
 * After Smith and Simmons, "Heuristic search value iteration for POMDPs". */
#ifndef POSI_PLAN_JOINT_HSVI_H
#define POSI_PLAN_JOINT_HSVI_H
#include "plan/joint/guide.h"

typedef struct posi_hsvi posi_hsvi;

/* Work out the first bounds, to about `tolerance`. Borrows the sites and the budget. */
posi_status posi_hsvi_new(posi_sites *sites, double tolerance, posi_budget *budget, posi_hsvi **out,
                          posi_error *err);
void posi_hsvi_free(posi_hsvi *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_hsvi, posi_hsvi_free)

/* Follow one path of beliefs on which the bounds are further apart than `gap` allows, and tighten
 * them on the way back. `moved` is false if rounding leaves nothing to gain. After a failure the
 * bounds still hold. */
posi_status posi_hsvi_trial(posi_hsvi *self, double gap, bool *moved, posi_error *err);
/* Follow one episode of a policy, and back up the lower bound along it, by the policy's choices. */
posi_status posi_hsvi_follow(posi_hsvi *self, posi_guide *guide, posi_error *err);
void posi_hsvi_bounds(const posi_hsvi *self, double *lower, double *upper);
/* A policy that earns the lower bound. The search can then only be freed. */
posi_status posi_hsvi_finish(posi_hsvi *self, posi_policy **out, posi_error *err);

#endif
