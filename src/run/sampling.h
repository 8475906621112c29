/* sampling.h - A growing sample of a policy's returns, and a confidence bound on their mean.
 * Under the average objective an episode is one run (see scores.h), and its return is its mean. */
#ifndef POSI_RUN_SAMPLING_H
#define POSI_RUN_SAMPLING_H
#include "base/tally.h"
#include "run/simulate.h"
#include "run/unmet.h"

/* The probability with which a lower bound from simulation holds. */
#define POSI_CONFIDENCE 0.999

enum {
    POSI_SHORTEST_RUN = 8,
    POSI_USUAL_RUN = 2000,
    POSI_EPISODE_CAP = 100000 /* where an undiscounted total is cut, unless told otherwise */
};

/* Start with zeros. The first five fields may be set before the first episode. */
typedef struct {
    int32_t steps; /* the length of a run, or the most in an episode; 0 for the usual */
    bool measured; /* add up the measures too, in `scores` */
    bool replayed; /* the sub-states come from traces, and every step of them counts */
    bool steadier; /* the player has that, and plays its own model */
    /* If not 0, nature follows scenarios that come from this and from `next`, which counts the
     * episodes. Samples with the same `scenarios` meet the same luck. */
    uint64_t scenarios, next;

    posi_simulator *simulator;
    struct posi_scores *scores; /* NULL if the return alone is wanted, and is a plain sum */
    posi_tally tally;
    double latest;      /* return */
    double played;      /* steps */
    int64_t unfinished; /* episodes of an undiscounted total that were cut */
} posi_returns;

void posi_returns_clear(posi_returns *sample);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_returns, posi_returns_clear)

/* Those of a seed, as `scenarios`. Each stream has others. */
static inline uint64_t posi_scenarios_of(uint64_t seed, uint64_t stream)
{
    return posi_scenario_bits(posi_scenario_bits(seed, 0), stream) | 1;
}

/* Make ready for the first episode. The calls below do this if it is needed. */
posi_status posi_returns_start(posi_returns *sample, const posi_model *model, posi_error *err);
/* Play more episodes, always of the same model. Those before a failure stay in the sample. It fails
 * with POSI_ELIMIT after an episode that is unfinished. */
posi_status posi_returns_add(posi_returns *sample, const posi_model *model, posi_player *player,
                             int64_t episodes, gsl_rng *rng, posi_error *err);
/* Add one return, finished or not: the mean of `rounds` episodes, of a `trace` unless it is NULL.
 */
posi_status posi_returns_play(posi_returns *sample, const posi_model *model, posi_player *player,
                              const posi_episode *trace, int64_t rounds, gsl_rng *rng,
                              posi_error *err);

/* The mean less the things that may flatter it. Simulation cannot rule out that an undiscounted
 * model holds something too slow to show. The bound allows for a drift within runs and for one-way
 * moves; and takes it that no episode is more than twice as long as the longest that was drawn. */
typedef struct {
    double lower;
    double noise;     /* Student's margin */
    double rare;      /* for episodes worse than any drawn; it falls as one over their number */
    posi_unmet unmet; /* `most` is the part that is for losses that were never met */
} posi_confidence_bound;

posi_status posi_returns_bound(const posi_returns *sample, posi_confidence_bound *out,
                               posi_error *err);
/* Only its `rare`, which needs no induction. */
posi_status posi_returns_rare(const posi_returns *sample, double *out, posi_error *err);
/* An event that is likelier than this in an episode would have been drawn. */
double posi_returns_chance_of_unseen(const posi_returns *sample);

/* About how many operations one simulated step takes, and one episode of the usual length. For an
 * undiscounted total, a few episodes are played to find that length. */
double posi_evaluate_step_work(const posi_model *model, const posi_player *player);
double posi_evaluate_episode_work(const posi_model *model, const posi_player *player);
/* The `steps` for a sample, and the work of `each` episode. Runs for the average are shortened, so
 * far as is safe where many arms make a drift plain to see, until a few of them fit in `work`. */
int32_t posi_returns_length(const posi_model *model, const posi_player *player, double work,
                            bool steadier, double *each);

#endif
