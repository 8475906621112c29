/* state.h - The learners that ignore the hidden state, and what their runs have in common. */
#ifndef POSI_LEARN_BASELINES_STATE_H
#define POSI_LEARN_BASELINES_STATE_H
#include "learn/baselines/policy.h"
#include "learn/learner.h"

extern const posi_learner_type posi_learner_ucb, posi_learner_thompson, posi_learner_q_learning;

/* Their settings, for g_free. */
typedef struct {
    posi_exploration exploration;
    int32_t window;
    double chance;   /* as in posi_qtable */
    double discount; /* of Q-learning; NaN for the default */
} posi_baseline;

typedef struct {
    const posi_task *task;
    const posi_baseline *settings;
    posi_policy *policy;
    posi_qtable *qtable; /* its data */
    int32_t *scratch, *past, *frame;
    double *credits;    /* two for each cell of a row */
    double steps, mean; /* of the rewards so far */
} posi_baseline_state;

/* These serve as members of a posi_learner_type. */
posi_status posi_baseline_admit(const posi_learner *learner, const posi_shape *shape, bool *serial,
                                posi_error *err);
posi_status posi_baseline_create(const posi_learner *learner, const posi_task *task, void **state,
                                 posi_error *err);
posi_status posi_baseline_plan(void *state, int64_t k, posi_offer *offer, posi_error *err);
posi_status posi_baseline_recommend(void *state, posi_recommendation *recommendation,
                                    posi_error *err);
posi_status posi_baseline_keep(void *state, posi_ledger *ledger, posi_error *err);
void posi_baseline_destroy(void *state);
posi_status posi_baseline_digest(const posi_learner *learner, GChecksum *sum, posi_error *err);

#define POSI_BASELINE_TYPE(title, updates)                                                         \
    {                                                                                              \
        .name = (title), .admit = posi_baseline_admit, .create = posi_baseline_create,             \
        .plan = posi_baseline_plan, .update = (updates), .recommend = posi_baseline_recommend,     \
        .keep = posi_baseline_keep, .destroy = posi_baseline_destroy,                              \
        .digest = posi_baseline_digest, .free_settings = g_free                                    \
    }

#endif
