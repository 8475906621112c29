/* state.c - What the runs of the learners that estimate a model have in common. */
#include "learn/model_based/state.h"

posi_status posi_modeller_create(const posi_learner *learner, const posi_task *task, void **state,
                                 posi_error *err)
{
    posi_modeller *modeller;
    POSI_TRY(POSI_NEW(modeller, 1, err));
    *state = modeller;
    return posi_pool_init(&modeller->pool, learner->settings, task, err);
}

void posi_modeller_destroy(void *state)
{
    posi_modeller *modeller = state;
    posi_rack_clear(&modeller->explorers);
    posi_rack_clear(&modeller->outputs);
    posi_pool_clear(&modeller->pool);
    posi_free(modeller);
}

posi_status posi_modeller_recommend_best(void *state, posi_advice *advice, posi_error *err)
{
    posi_modeller *modeller = state;
    POSI_TRY(posi_pool_best(&modeller->pool, &modeller->chosen, err));
    advice->count = 1;
    advice->policies = &modeller->chosen->policy;
    return posi_pool_finish(&modeller->pool, advice, err);
}

posi_status posi_modeller_recommend_average(void *state, posi_advice *advice, posi_error *err)
{
    posi_modeller *modeller = state;
    posi_rack_advise(&modeller->outputs, advice);
    return posi_pool_finish(&modeller->pool, advice, err);
}

posi_status posi_modeller_explore(posi_modeller *modeller, int32_t from, posi_offer *offer,
                                  posi_error *err)
{
    return posi_rack_exploring(&modeller->explorers, modeller->chosen->policy, from,
                               modeller->pool.settings->steps, &offer->policy, err);
}
