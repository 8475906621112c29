/* omle_posi.c - Optimistic maximum likelihood with partial online state information.
 * Algorithm 2 of Shi, Liang and Shroff: play the plan, queries and actions together, of the model
 * of highest value among those that are nearly the most likely. */
#include "learn/model_based/premises.h"
#include "learn/model_based/state.h"

static posi_status plan(void *state, G_GNUC_UNUSED int64_t k, posi_offer *offer, posi_error *err)
{
    posi_model_based_state *self = state;
    if (!posi_candidates_rest(&self->candidates))
        POSI_TRY(posi_candidates_optimistic(&self->candidates, &self->chosen, err));
    offer->policy = self->chosen->policy;
    return POSI_OK;
}

const posi_learner_type posi_learner_omle_posi = POSI_MODEL_BASED_TYPE(
    "omle_posi", posi_premises_revealing, plan, posi_model_based_recommend_best);
