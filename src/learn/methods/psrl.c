/* psrl.c - Posterior sampling: draw a model from the posterior, and play its plan. */
#include "learn/model_based/state.h"

static posi_status plan(void *state, G_GNUC_UNUSED int64_t k, posi_offer *offer, posi_error *err)
{
    posi_pool *pool = &((posi_modeller *)state)->pool;
    POSI_TRY(posi_pool_weigh(pool, 1, err));
    posi_pool_normalise(pool);
    int32_t drawn = posi_random_index(pool->task->rng, pool->count, pool->log_weights);
    POSI_TRY(posi_pool_plan(pool, drawn, false, err));
    offer->policy = pool->members[drawn]->policy;
    return POSI_OK;
}

const posi_learner_type posi_learner_psrl = {.name = "psrl",
                                             .admit = posi_modelling_admit,
                                             .create = posi_modeller_create,
                                             .plan = plan,
                                             .recommend = posi_modeller_recommend_best,
                                             .destroy = posi_modeller_destroy,
                                             POSI_MODELLER_DEFAULTS};
