/* evaluate.h - The expected return of a policy. All of it is safe to call from several threads. */
#ifndef POSI_RUN_EVALUATE_H
#define POSI_RUN_EVALUATE_H
#include "model/episode.h"
#include "run/policy.h"
#include "run/unmet.h"

/* The exact value, if about `work` operations suffice, which `found` tells. The player was opened
 * for the model's layout. */
posi_status posi_evaluate_exact(const posi_model *model, posi_player *player, double work,
                                bool *found, double *value, posi_error *err);

typedef struct {
    double value;
    double error; /* the standard error: 0 if exact, NaN after a single episode */
    bool exact;
    int64_t episodes; /* simulated */
    /* Rewards that no episode met, where they matter. `value` counts the `least` of each. */
    posi_unmet losses, gains;
} posi_evaluation;

/* The mean return of `episodes` episodes. Each is cut at posi_objective_steps, and each step counts
 * its expected reward, given its state and choices. */
posi_status posi_evaluate_sampled(const posi_model *model, posi_player *player, int64_t episodes,
                                  gsl_rng *rng, posi_evaluation *out, posi_error *err);
/* The mean return when the sub-states come from traces, whose rows hold them all. Each trace is
 * played `rounds` times, for posi_objective_steps steps or until it runs out, and counts once. */
posi_status posi_evaluate_replayed(const posi_model *model, posi_player *player,
                                   const posi_episode *traces, int64_t count, int64_t rounds,
                                   gsl_rng *rng, posi_evaluation *out, posi_error *err);

/* About how many operations one simulated episode takes. */
double posi_evaluate_episode_work(const posi_model *model, const posi_player *player);

#endif
