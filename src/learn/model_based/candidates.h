/* candidates.h - The models among which one run of a learner chooses, whatever its class.
 * For a list they are its members, weighed after every episode. For a continuous class they are a
 * few candidates, found anew each time the data have grown by a factor, and REVIEWED against a
 * fresh fit each time they have doubled. */
#ifndef POSI_LEARN_MODEL_BASED_CANDIDATES_H
#define POSI_LEARN_MODEL_BASED_CANDIDATES_H
#include "learn/model_based/pace.h"
#include "learn/model_based/settings.h"

typedef struct {
    /* The candidates, and as posi_candidates_weigh left them their log-weights. */
    int32_t count;
    posi_member **members;
    double *log_weights;
    bool renewed; /* the latest call replaced the candidates */
    bool inexact; /* some plan that was used is not known to be optimal */

    const posi_model_based *settings;
    const posi_task *task;
    posi_class *class;
    posi_evidence evidence;
    posi_pace pace;
    bool *excluded; /* of a list */
    /* Otherwise. */
    double *best, *drawn;
    int64_t refits;
    bool concluded;
} posi_candidates;

/* Start with `posi_candidates candidates = {0}`. Borrows the settings and the task. */
posi_status posi_candidates_init(posi_candidates *candidates, const posi_model_based *settings,
                                 const posi_task *task, posi_error *err);
void posi_candidates_clear(posi_candidates *candidates);

/* A learner type's `update` and `keep`, for a state that starts with its candidates. */
posi_status posi_candidates_update(void *state, const posi_episode *episode, posi_error *err);
posi_status posi_candidates_keep(void *state, posi_ledger *ledger, posi_error *err);

/* In an unbroken run: whether the latest choice of a model still stands. */
static inline bool posi_candidates_rest(const posi_candidates *candidates)
{
    return candidates->evidence.unbroken && candidates->evidence.seen < candidates->pace.due;
}

/* The members that these calls give are planned, and borrowed until the next call. */

/* The model of highest value in the confidence set. */
posi_status posi_candidates_optimistic(posi_candidates *candidates, posi_member **out,
                                       posi_error *err);
/* The most likely model. */
posi_status posi_candidates_best(posi_candidates *candidates, posi_member **out, posi_error *err);
/* Weigh the candidates by prior times likelihood^eta. From a continuous class they are `draws`
 * draws from that distribution, of equal weight. */
posi_status posi_candidates_weigh(posi_candidates *candidates, int32_t draws, posi_error *err);
/* Turn the log-weights into probabilities, in place. */
void posi_candidates_normalise(posi_candidates *candidates);
/* Plan a candidate, and find its value if `valued`. */
posi_status posi_candidates_plan(posi_candidates *candidates, int32_t i, bool valued,
                                 posi_error *err);

/* Warn if no model of the class fits, and say in the recommendation what was approximated. */
posi_status posi_candidates_finish(posi_candidates *candidates, posi_recommendation *recommendation,
                                   posi_error *err);

#endif
