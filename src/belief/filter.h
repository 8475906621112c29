/* filter.h - Bayesian filtering for any model, with one distribution per group of sub-states.
 * A belief is an array of masses (see mass.h): for each group that has sub-states, in order, the
 * distribution of their joint value, first slowest. In a factored model that is one per hidden
 * sub-state; with a single group it is indexed like the flat form's hidden part. */
#ifndef POSI_BELIEF_FILTER_H
#define POSI_BELIEF_FILTER_H
#include "base/budget.h"
#include "base/random.h"
#include "model/model.h"

/* A workspace, for one thread. */
typedef struct posi_filter posi_filter;

/* Fails at once with POSI_ELIMIT if a group has too many joint values. */
posi_status posi_filter_new(const posi_model *model, posi_filter **out, posi_error *err);
void posi_filter_free(posi_filter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_filter, posi_filter_free)

/* From now on, updates fail with POSI_ELIMIT once they have used up a budget, unless it is NULL. */
void posi_filter_charge(posi_filter *filter, posi_budget *budget);
/* About how many operations the updates of one step take. */
double posi_filter_work(const posi_filter *filter);
/* Doubles in a belief. */
size_t posi_filter_size(const posi_filter *filter);

/* Take in one stage of a step, in place. The cells that each stage shows are:
 *
 *     POSI_STAGE_START   the visible sub-states; this makes the first belief
 *     POSI_STAGE_SIGHT   the values that the row's query shows, and the emissions
 *     POSI_STAGE_MOVE    the next visible sub-states, the feedback and POSI_ENDED
 *
 * Without a chooser it conditions on those cells, which must all be set. With one it CHOOSES them,
 * with their probabilities under the belief, and writes them to the row: this samples or enumerates
 * what the agent may see. `log_prob` gets their log-probability. If that is -inf, or the episode
 * ended, the belief is unspecified. */
posi_status posi_filter_update(posi_filter *filter, posi_stage stage, int32_t *row,
                               posi_chooser *chooser, double *belief, double *log_prob,
                               posi_error *err);

/* Make a belief vague; see vague.h. */
void posi_filter_forget(const posi_filter *filter, double *belief);
/* Condition on a stage of an episode that goes on, whatever it shows. A group for which that is
 * impossible takes it in from a vague belief instead; or, failing that, is left vague. */
posi_status posi_filter_absorb(posi_filter *filter, posi_stage stage, int32_t *row, double *belief,
                               posi_error *err);

/* A belief as a policy's memory. Once the model calls the history impossible, it is `lost` and
 * otherwise all zero. */
typedef struct {
    int64_t lost;
    double belief[];
} posi_tracked;

static inline size_t posi_tracked_size(const posi_filter *filter)
{
    return sizeof(posi_tracked) + sizeof(double) * posi_filter_size(filter);
}

/* The update of such a memory. */
posi_status posi_filter_track(posi_filter *filter, posi_stage stage, posi_tracked *memory,
                              int32_t *row, posi_error *err);

/* The expected reward of the row's act, under a belief that has taken in the row's sight. */
double posi_filter_reward(posi_filter *filter, const int32_t *row, const double *belief);
/* The same, which also writes that of each reward rule, unless `terms` is NULL. */
double posi_filter_terms(posi_filter *filter, const int32_t *row, const double *belief,
                         double *terms);
/* Write the distribution of one hidden sub-state. */
void posi_filter_marginal(const posi_filter *filter, const double *belief, int32_t var,
                          double *probs);

#endif
