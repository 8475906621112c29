/* state.h - The state of one run of a learner that estimates a model, with the members of a
 * posi_learner_type that such learners have in common. */
#ifndef POSI_LEARN_MODEL_BASED_STATE_H
#define POSI_LEARN_MODEL_BASED_STATE_H
#include "learn/explore.h"
#include "learn/model_based/candidates.h"

typedef struct {
    posi_candidates candidates;
    posi_policy_set explorers, outputs;
    posi_member *chosen; /* borrowed from the candidates */
} posi_model_based_state;

posi_status posi_model_based_create(const posi_learner *learner, const posi_task *task,
                                    void **state, posi_error *err);
void posi_model_based_destroy(void *state);
/* Recommend the plan of the most likely model; or the average of `outputs`. */
posi_status posi_model_based_recommend_best(void *state, posi_recommendation *recommendation,
                                            posi_error *err);
posi_status posi_model_based_recommend_average(void *state, posi_recommendation *recommendation,
                                               posi_error *err);

/* Offer the variant of the chosen model's plan that explores from this step. */
posi_status posi_model_based_explore(posi_model_based_state *self, int32_t from, posi_offer *offer,
                                     posi_error *err);

/* The type of such a learner: its own `plan`, what it admits, and what it recommends. */
#define POSI_MODEL_BASED_TYPE(title, admits, plans, recommends)                                    \
    {                                                                                              \
        .name = (title), .admit = (admits), .create = posi_model_based_create, .plan = (plans),    \
        .update = posi_candidates_update, .recommend = (recommends), .keep = posi_candidates_keep, \
        .destroy = posi_model_based_destroy, .digest = posi_model_based_digest,                    \
        .free_settings = posi_model_based_free                                                     \
    }

#endif
