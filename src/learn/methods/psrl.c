/* psrl.c - Posterior sampling: draw a model from the posterior, and play its plan. */
#include "learn/model_based/state.h"

static posi_status plan(void *state, G_GNUC_UNUSED int64_t k, posi_offer *offer, posi_error *err)
{
    posi_model_based_state *self = state;
    posi_candidates *candidates = &self->candidates;
    if (posi_candidates_rest(candidates)) {
        offer->policy = self->chosen->policy;
        return POSI_OK;
    }
    POSI_TRY(posi_candidates_weigh(candidates, 1, err));
    posi_candidates_normalise(candidates);
    int32_t drawn =
        posi_random_index(candidates->task->rng, candidates->count, candidates->log_weights);
    POSI_TRY(posi_candidates_plan(candidates, drawn, false, err));
    self->chosen = candidates->members[drawn];
    offer->policy = self->chosen->policy;
    return POSI_OK;
}

const posi_learner_type posi_learner_psrl =
    POSI_MODEL_BASED_TYPE("psrl", posi_model_based_admit, plan, posi_model_based_recommend_best);
