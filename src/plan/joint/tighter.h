/* tighter.h - The tighter informed bound, of Krale, Koops, Junges, Simão and Jansen, "Tighter
 * Value-Function Approximations for POMDPs".
 *
 * The informed bound tells the agent each state one decision late, and this one two decisions late.
 * Such an agent holds only ONE-STEP BELIEFS: those that a known state, a choice and an outcome lead
 * to. Their values are also held below the search's own upper bound, so that what it has learned at
 * a few beliefs reaches every state. */
#ifndef POSI_PLAN_JOINT_TIGHTER_H
#define POSI_PLAN_JOINT_TIGHTER_H
#include "plan/joint/upper_bound.h"

typedef struct posi_tighter posi_tighter;

/* About the work of making it; infinite if it could not gain, since every outcome shows the state.
 */
double posi_tighter_work(const posi_sites *sites);
/* Borrows the sites. */
posi_status posi_tighter_new(const posi_sites *sites, const posi_upper_bounds *bounds,
                             posi_budget *budget, posi_tighter **out, posi_error *err);
void posi_tighter_free(posi_tighter *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_tighter, posi_tighter_free)

/* Lower the informed bounds of all the sites, with about so much work. */
void posi_tighter_apply(posi_tighter *self, posi_upper_bounds *bounds, double work,
                        posi_budget *budget);

#endif
