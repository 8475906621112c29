/* estimate.h - The value of a policy and its measures by simulation, with standard errors.
 * Each step counts its expected amounts, given its state and choices. */
#ifndef POSI_RUN_ESTIMATE_H
#define POSI_RUN_ESTIMATE_H
#include "run/blocks.h"

typedef struct {
    double value, error;
} posi_estimate;

typedef struct {
    double value;
    /* The standard error: 0 if exact, NaN after a single episode. That of an average includes any
     * drift within the runs. */
    double error;
    bool exact;
    int64_t episodes; /* simulated, for the value or for a measure */
    /* Rewards that no episode met, where they matter. `value` counts the `least` of each. */
    posi_unmet losses, gains;
    posi_estimate *measures; /* by measure. A total that has no limit is NaN */

    int32_t steps;      /* the length of a run, or the most that an episode could take */
    int64_t unfinished; /* episodes of an undiscounted total that were cut there */
    /* Signs that runs were too short for their average: it drifted; it was not ceasing to; or this
     * sub-state could still make a move that cannot be undone. */
    bool drifted, drifting;
    const posi_var *one_way;
} posi_evaluation;

void posi_evaluation_clear(posi_evaluation *worth);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_evaluation, posi_evaluation_clear)

/* The mean return of `episodes` episodes, as posi_returns_add plays them. There are no measures, so
 * `out` needs no clearing. */
posi_status posi_evaluate_sampled(const posi_model *model, posi_player *player, int64_t episodes,
                                  gsl_rng *rng, posi_evaluation *out, posi_error *err);

/* Zeros ask for what is usual. */
typedef struct {
    double work;      /* for exact values, and as much again for simulation */
    int64_t episodes; /* simulate this many, and seek no exact value */
    int32_t steps;    /* the length of a simulated run, or the most that an episode may take */
    double seconds;   /* after which to stop seeking exact values; then few episodes may do */
    double most_work; /* POSI_ELIMIT if even those few, being of a set length, would take more */
    posi_crew sharing;
} posi_evaluate_options;

/* With the measures. If `episodes` or `steps` is 0, it is chosen to suit the `work`, which is not.
 * Without `steps`, an unfinished episode that was still being paid is an error. */
posi_status posi_evaluate_simulated(const posi_model *model, posi_player *player,
                                    posi_evaluate_options options, gsl_rng *rng,
                                    posi_evaluation *out, posi_error *err);
/* The same when the sub-states come from traces. Each trace is played
 * `rounds` times, for `steps` steps or until it runs out, and counts once. An average is the mean
 * over all the steps that were played. */
posi_status posi_evaluate_replayed(const posi_model *model, posi_player *player,
                                   const posi_episode *traces, int64_t count, int64_t rounds,
                                   int32_t steps, gsl_rng *rng, posi_evaluation *out,
                                   posi_error *err);

#endif
