/* omle.c - Optimistic maximum likelihood with exploration (Liu, Chung, Szepesvári and Jin).
 * A round of H episodes takes one optimistic model, and leaves its plan at each step in turn. */
#include "learn/model_based/premises.h"
#include "learn/model_based/state.h"

static posi_status plan(void *state, int64_t k, posi_offer *offer, posi_error *err)
{
    posi_model_based_state *self = state;
    int32_t from = (int32_t)(k % self->candidates.task->shape->layout->horizon);
    if (from == 0 || !self->chosen) {
        POSI_TRY(posi_candidates_optimistic(&self->candidates, &self->chosen, err));
        POSI_TRY(posi_policy_set_add(&self->outputs, self->chosen->policy, 1, err));
    }
    return posi_model_based_explore(self, from, offer, err);
}

const posi_learner_type posi_learner_omle =
    POSI_MODEL_BASED_TYPE("omle", posi_premises_stable, plan, posi_model_based_recommend_average);
