/* contest.h - Choose among policies by playing them in the same scenarios.
 *
 * A policy is judged by the bound that a PROOF of fresh episodes could give it, so a slow one has
 * to earn more than a quick one. A close call gets more episodes, and a tie goes to the first to
 * enter. */
#ifndef POSI_PLAN_NAMED_CONTEST_H
#define POSI_PLAN_NAMED_CONTEST_H
#include "run/sampling.h"

/* The cheap policies that suit any model, in the order of entry: the two quickest, and then by
 * promise.
 */
typedef enum {
    POSI_REPEATED,
    POSI_RANDOM,
    POSI_WHITTLE,
    POSI_MYOPIC,
    POSI_BEST_FIXED,
    POSI_QMDP,
    POSI_LIKELIEST,
    POSI_GITTINS,
    POSI_GREEDY_GITTINS,
    POSI_MEAN_FIELD,
    POSI_MEAN_FIELD_SHORT,
    POSI_CHEAP_KINDS
} posi_cheap;

/* With fewer episodes, a proof gives no bound. */
enum { POSI_SHORTEST_PROOF = 10 };
enum { POSI_USUAL_OVERTIME = 6 };

typedef struct {
    posi_player *player;  /* NULL until a policy could be tried */
    double work, seconds; /* of an episode */
    posi_returns trial;
    gsl_rng *rng;
    double *returns;
    double rare; /* its margin for episodes worse than any drawn, times their number */
} posi_entrant;

/* Set the first five members, and start the rest with zeros. It borrows the model. */
typedef struct {
    const posi_model *model;
    uint64_t seed;
    posi_budget proof; /* the work and the time that there will be for that */
    double overtime;   /* for close calls: how many times a trial's budget is left */
    double bar;        /* a policy that clearly earns less than this is of no use */
    posi_entrant favourite;
    posi_policy *made[POSI_CHEAP_KINDS]; /* those that could be */
} posi_contest;

void posi_contest_clear(posi_contest *contest);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_contest, posi_contest_clear)

typedef enum { POSI_TOO_SLOW, POSI_BEATEN, POSI_TIED, POSI_AHEAD } posi_placing;

/* Try a policy on about as many episodes as `trial` allows, and on at least two. It pays for them
 * with its time if that is limited, and otherwise with its work. */
posi_status posi_contest_enter(posi_contest *contest, const posi_policy *policy, posi_budget *trial,
                               posi_placing *verdict, posi_error *err);

/* Make a kind of them and enter it. Fails with POSI_EINPUT or POSI_ELIMIT if the kind
 * does not suit the model, or if `making` is too little. */
posi_status posi_contest_try(posi_contest *contest, posi_cheap kind, posi_budget making,
                             posi_budget trial, posi_policy **out, posi_placing *verdict,
                             posi_error *err);

#endif
