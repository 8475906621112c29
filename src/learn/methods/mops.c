/* mops.c - Model-based optimistic posterior sampling (Agarwal and Zhang).
 * After k episodes a model weighs prior * exp(k value / gamma + eta log-likelihood). */
#include "learn/model_based/premises.h"
#include "learn/model_based/state.h"

/* Draws that stand for a continuous class between refits. */
enum { DRAWS = 4 };

static posi_status plan(void *state, int64_t k, posi_offer *offer, posi_error *err)
{
    posi_modeller *modeller = state;
    posi_pool *pool = &modeller->pool;
    const posi_task *task = pool->task;
    double gamma = posi_modelling_gamma(pool->settings, task);
    double rate = (double)k / gamma / posi_modelling_unit(task->shape);

    POSI_TRY(posi_pool_weigh(pool, DRAWS, err));
    for (int32_t i = 0; i < pool->count && k > 0; i++)
        if (pool->log_weights[i] > -INFINITY) {
            POSI_TRY(posi_pool_plan(pool, i, true, err));
            pool->log_weights[i] += rate * pool->members[i]->value;
        }
    posi_pool_normalise(pool);
    int32_t drawn = posi_random_index(task->rng, pool->count, pool->log_weights);
    POSI_TRY(posi_pool_plan(pool, drawn, false, err));
    modeller->chosen = pool->members[drawn];
    POSI_TRY(posi_rack_add(&modeller->outputs, modeller->chosen->policy, 1, err));
    int32_t from = (int32_t)gsl_rng_uniform_int(task->rng, task->shape->layout->horizon);
    return posi_modeller_explore(modeller, from, offer, err);
}

const posi_learner_type posi_learner_mops = {.name = "mops",
                                             .admit = posi_premises_stable,
                                             .create = posi_modeller_create,
                                             .plan = plan,
                                             .recommend = posi_modeller_recommend_average,
                                             .destroy = posi_modeller_destroy,
                                             POSI_MODELLER_DEFAULTS};
