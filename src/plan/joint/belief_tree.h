/* belief_tree.h - The exact value for a finite horizon, from every belief that can arise.
 * Beliefs are listed layer by layer, with equal ones merged, until they meet the vectors of
 * the last decisions. */
#ifndef POSI_PLAN_JOINT_BELIEF_TREE_H
#define POSI_PLAN_JOINT_BELIEF_TREE_H
#include "plan/joint/sites.h"
#include "plan/solver.h"

typedef struct posi_belief_tree posi_belief_tree;

/* Borrows the sites and the budget. */
posi_status posi_belief_tree_new(posi_sites *sites, posi_budget *budget, posi_belief_tree **out,
                                 posi_error *err);
void posi_belief_tree_free(posi_belief_tree *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_belief_tree, posi_belief_tree_free)

/* The work of the next `layers`, or of all that remain, if none costs more than the latest. */
double posi_belief_tree_outlook(const posi_belief_tree *self, int32_t layers);
/* Do one more layer, unless the budget stops it. After the last, `out` has the bounds and a policy.
 * They are no further apart than the largest `gap` of any call. After that, a stop or a failure,
 * the search can only be freed. */
posi_status posi_belief_tree_step(posi_belief_tree *self, double gap, posi_solution *out,
                                  posi_error *err);

#endif
