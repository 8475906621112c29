/* known_state.h - What each choice is worth to an agent that always knows the state: the MDP. */
#ifndef POSI_PLAN_LARGE_KNOWN_STATE_H
#define POSI_PLAN_LARGE_KNOWN_STATE_H
#include "plan/joint/sites.h"

/* Nothing in it changes once it is made, so threads may share it. */
typedef struct {
    posi_sites *sites;
    /* By site: [position * nchoices + choice]. Without a horizon, the sweeps stop once only a
     * constant is still being added to them all. */
    double **worth;
    double upper; /* no policy earns more; it may be infinite */
    posi_arena arena;
} posi_known_state;

/* Fails with POSI_ELIMIT if the budget is not enough, so the result does not depend on it. */
posi_status posi_known_state_solve(const posi_model *model, posi_budget *budget,
                                   posi_known_state **out, posi_error *err);
void posi_known_state_free(posi_known_state *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_known_state, posi_known_state_free)

#endif
