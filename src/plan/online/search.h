/* search.h - Improve on a policy's choice, by simulation from the present belief.
 *
 * That policy is the GUIDE. At a decision, its choice and some CHALLENGERS are each played out in
 * the same scenario, and a challenger takes its place once it has gained clearly more than chance
 * would give. Histories that recur become nodes of a tree, where the same is done; off the tree the
 * guide plays alone. So with few simulations the search is about as good as its guide, and with
 * many it tends to the optimum. */
#ifndef POSI_PLAN_ONLINE_SEARCH_H
#define POSI_PLAN_ONLINE_SEARCH_H
#include "belief/keeper.h"
#include "run/policy.h"

/* A workspace, for one thread. It borrows the guide and the keeper, whose model it simulates. */
typedef struct posi_online_search posi_online_search;

/* It stops after so many `simulations`, or after `seconds`; the other one is infinite. */
posi_status posi_online_search_new(posi_player *guide, const posi_keeper *keeper,
                                   double simulations, double seconds, posi_online_search **out,
                                   posi_error *err);
void posi_online_search_free(posi_online_search *self);
/* About how many operations a decision takes. */
double posi_online_search_work(const posi_online_search *self);

/* The guide has just written its choice to the row, and `memory` is its own. That choice is
 * replaced if a better one is found. Without `seconds`, the result depends on the arguments alone.
 */
posi_status posi_online_search_decide(posi_online_search *self, posi_decision decision,
                                      const void *belief, const void *memory, int32_t *row,
                                      double began, posi_error *err);

#endif
