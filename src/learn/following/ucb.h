/* ucb.h - The inner layer of OIPOL and OIPOSL: for each sub-state, counts by step, value and
 * action, and the actions that maximise the optimistic Q of Eq. 4 and 36.
 * Rewards here are rescaled to [0, 1]. */
#ifndef POSI_LEARN_FOLLOWING_UCB_H
#define POSI_LEARN_FOLLOWING_UCB_H
#include "learn/following/policy.h"
#include "learn/learner.h"

typedef struct {
    const posi_shape *shape;
    posi_policy *policy;
    posi_follow *follow; /* the policy's data: the caller sets its members */
    /* By position: the return that following it would have had in the latest episode, with the
     * actions that were taken, over the steps in which it was queried. */
    double *returns;

    double bonus, low, scale;
    int32_t size, nactions;
    bool knows_reward;
    bool value_ignores_query; /* only the followed sub-state's actions set the policy's value */
    struct posi_pair *pairs;  /* at follow cell * nactions + action */
    double *moves;            /* how often each pair led to each value */
    size_t *first_move;       /* by position */
    double *after_end;        /* by step: what the steps from there on earn once an episode ended */
    double *values;           /* two rows of V */
    int32_t *key;
} posi_ucb;

/* For a learner that queries `size` sub-states. It takes only the actions that are always legal
 * with a step and a value of the followed sub-state, and this fails if there may be none, or if
 * some query may be illegal. */
posi_status posi_ucb_admit(const char *name, const posi_layout *layout, int32_t size,
                           posi_error *err);
posi_status posi_ucb_new(const posi_shape *shape, int32_t size, double bonus, posi_ucb **out,
                         posi_error *err);
void posi_ucb_free(posi_ucb *ucb);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_ucb, posi_ucb_free)

/* Bring the actions of the members that may be followed up to date, and offer the policy. */
void posi_ucb_offer(posi_ucb *ucb, posi_offer *offer);
/* Count an episode of that policy, and set the members' `returns`. */
void posi_ucb_count(posi_ucb *ucb, const posi_episode *episode);
/* The counts. */
posi_status posi_ucb_keep(posi_ucb *ucb, posi_ledger *ledger, posi_error *err);
/* Recommend following the position of the greatest weight, without a bonus, while querying the
 * `queried` greatest. */
void posi_ucb_recommend(posi_ucb *ucb, const double *log_weights, int32_t queried,
                        posi_recommendation *recommendation);

#endif
