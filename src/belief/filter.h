/* filter.h - Bayesian filtering for any model, with one distribution per group of sub-states.
 * A belief is an array of masses (see mass.h): for each group that has sub-states, in order, the
 * distribution of their joint value, first slowest. In a factored model that is one per hidden
 * sub-state; with a single group it is indexed like the flat form's hidden part. */
#ifndef POSI_BELIEF_FILTER_H
#define POSI_BELIEF_FILTER_H
#include "base/random.h"
#include "model/model.h"

/* A workspace, for one thread. */
typedef struct posi_filter posi_filter;

/* Fails at once with POSI_ELIMIT if a group has too many joint values. */
posi_status posi_filter_new(const posi_model *model, posi_filter **out, posi_error *err);
void posi_filter_free(posi_filter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_filter, posi_filter_free)

/* Doubles in a belief, and where a group's distribution starts. */
size_t posi_filter_size(const posi_filter *filter);
/* About how many operations the updates of one step take. */
double posi_filter_work(const posi_filter *filter);
size_t posi_filter_offset(const posi_filter *filter, int32_t group);

/* The three updates work in place. Without a chooser they condition on the row's cells named
 * below, which must all be set. With one they CHOOSE those cells, with their probabilities under
 * the belief, and write them to the row: this samples or enumerates what the agent may see.
 * `log_prob` gets the log-probability of the cells; if it is -inf the belief is unspecified. */

/* The first belief. Cells: the visible sub-states. */
posi_status posi_filter_start(posi_filter *filter, int32_t *row, posi_chooser *chooser,
                              double *belief, double *log_prob, posi_error *err);
/* After the query. Cells: the values that it shows, and the emissions. */
posi_status posi_filter_see(posi_filter *filter, int32_t *row, posi_chooser *chooser,
                            double *belief, double *log_prob, posi_error *err);
/* After the act, on to the next step. Cells: the next visible sub-states, the feedback and
 * POSI_ENDED. If the episode ended the belief is unspecified. */
posi_status posi_filter_move(posi_filter *filter, int32_t *row, posi_chooser *chooser,
                             double *belief, double *log_prob, posi_error *err);

/* The expected reward of the row's act, under a belief that has taken in the row's sight. */
posi_status posi_filter_reward(posi_filter *filter, const int32_t *row, const double *belief,
                               double *reward, posi_error *err);
/* Write the distribution of one hidden sub-state. */
void posi_filter_marginal(const posi_filter *filter, const double *belief, int32_t var,
                          double *probs);

#endif
