/* scores.h - Add up the reward and the measures of simulated episodes, as the objective has it.
 *
 * A RUN of a model with the average objective warms up, and then counts three WINDOWS of equal
 * length. If the start still matters, their means differ in the same way in every run. */
#ifndef POSI_RUN_SCORES_H
#define POSI_RUN_SCORES_H
#include "base/tally.h"
#include "run/one_way.h"

enum { POSI_WINDOWS = 3 };

/* The reward, or a measure. */
typedef struct {
    double sums[POSI_WINDOWS]; /* of the episode at hand; without windows, all is in the first */
    double latest;             /* the score that was last added to the tally */
    posi_tally tally;
    posi_tally drift, late_drift; /* the last window's mean less the first's, and the second's */
} posi_earnings;

typedef struct posi_scores {
    int32_t width;
    posi_earnings *kinds; /* the reward, and then any measures that are wanted */
    /* Set these before a run. With a `window` of 0 every step counts, by its discount. */
    int32_t warm_up, window;
    int32_t last_paid; /* the latest step, from 1, whose reward was not 0 */

    int64_t nrisky;        /* runs whose last window still risked a one-way move */
    const posi_var *risky; /* a sub-state that did */
    bool at_risk;          /* in the run at hand */
    posi_one_way one_way;

    const posi_clauses *measures;
    posi_forest *forest;
    const posi_node **terms; /* the measures' terms, as from posi_mean_rewards */
} posi_scores;

/* Borrows the model. With `replayed`, the sub-states will come from a trace. */
posi_status posi_scores_new(const posi_model *model, bool measured, bool replayed,
                            posi_scores **out, posi_error *err);
void posi_scores_free(posi_scores *scores);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_scores, posi_scores_free)

/* Forget the steps that were watched since the last return, as of an episode that was given up. */
void posi_scores_open(posi_scores *scores);
/* A posi_step_watcher. */
void posi_scores_watch(void *scores, const int32_t *frame, double amount, double weight);
/* Add to the tallies the mean of the `rounds` episodes that were watched since the last call. */
void posi_scores_close(posi_scores *scores, double rounds);

/* The mean drift, if it is more than chance would give; otherwise 0. Where it dies away, its size
 * bounds what the start adds to the score. */
double posi_score_drift(const posi_earnings *score);
/* Whether there is such a drift, and it does not at least halve from window to window. */
bool posi_score_drifts_on(const posi_earnings *score);

#endif
