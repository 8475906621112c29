/* omle.c - Optimistic maximum likelihood with exploration (Liu, Chung, Szepesvári and Jin).
 * A round of H episodes takes one optimistic model, and leaves its plan at each step in turn. */
#include "learn/model_based/premises.h"
#include "learn/model_based/state.h"

static posi_status plan(void *state, int64_t k, posi_offer *offer, posi_error *err)
{
    posi_modeller *modeller = state;
    int32_t from = (int32_t)(k % modeller->pool.task->shape->layout->horizon);
    if (from == 0) {
        POSI_TRY(posi_pool_optimist(&modeller->pool, &modeller->chosen, err));
        POSI_TRY(posi_rack_add(&modeller->outputs, modeller->chosen->policy, 1, err));
    }
    return posi_modeller_explore(modeller, from, offer, err);
}

const posi_learner_type posi_learner_omle = {.name = "omle",
                                             .admit = posi_premises_stable,
                                             .create = posi_modeller_create,
                                             .plan = plan,
                                             .recommend = posi_modeller_recommend_average,
                                             .destroy = posi_modeller_destroy,
                                             POSI_MODELLER_DEFAULTS};
