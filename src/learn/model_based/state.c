/* state.c - What the runs of the learners that estimate a model have in common. */
#include "learn/model_based/state.h"

posi_status posi_model_based_create(const posi_learner *learner, const posi_task *task,
                                    void **state, posi_error *err)
{
    posi_model_based_state *self;
    POSI_TRY(POSI_NEW(self, 1, err));
    *state = self;
    return posi_candidates_init(&self->candidates, learner->settings, task, err);
}

void posi_model_based_destroy(void *state)
{
    posi_model_based_state *self = state;
    posi_policy_set_clear(&self->explorers);
    posi_policy_set_clear(&self->outputs);
    posi_candidates_clear(&self->candidates);
    posi_free(self);
}

posi_status posi_model_based_recommend_best(void *state, posi_recommendation *recommendation,
                                            posi_error *err)
{
    posi_model_based_state *self = state;
    POSI_TRY(posi_candidates_best(&self->candidates, &self->chosen, err));
    recommendation->count = 1;
    recommendation->policies = &self->chosen->policy;
    return posi_candidates_finish(&self->candidates, recommendation, err);
}

posi_status posi_model_based_recommend_average(void *state, posi_recommendation *recommendation,
                                               posi_error *err)
{
    posi_model_based_state *self = state;
    posi_policy_set_recommend(&self->outputs, recommendation);
    return posi_candidates_finish(&self->candidates, recommendation, err);
}

posi_status posi_model_based_explore(posi_model_based_state *self, int32_t from, posi_offer *offer,
                                     posi_error *err)
{
    return posi_policy_set_exploring(&self->explorers, self->chosen->policy, from,
                                     self->candidates.settings->steps, &offer->policy, err);
}
