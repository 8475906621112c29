/* mops.c - Model-based optimistic posterior sampling (Agarwal and Zhang).
 * After k episodes a model weighs prior * exp(k value / gamma + eta log-likelihood). */
#include "learn/model_based/premises.h"
#include "learn/model_based/state.h"

/* Draws that stand for a continuous class between refits. */
enum { DRAWS = 4 };

static posi_status plan(void *state, int64_t k, posi_offer *offer, posi_error *err)
{
    posi_model_based_state *self = state;
    posi_candidates *candidates = &self->candidates;
    const posi_task *task = candidates->task;
    double gamma = posi_model_based_gamma(candidates->settings, task);
    double rate = (double)k / gamma / posi_model_based_unit(task->shape);

    POSI_TRY(posi_candidates_weigh(candidates, DRAWS, err));
    for (int32_t i = 0; i < candidates->count && k > 0; i++)
        if (candidates->log_weights[i] > -INFINITY) {
            POSI_TRY(posi_candidates_plan(candidates, i, true, err));
            candidates->log_weights[i] += rate * candidates->members[i]->value;
        }
    posi_candidates_normalise(candidates);
    int32_t drawn = posi_random_index(task->rng, candidates->count, candidates->log_weights);
    POSI_TRY(posi_candidates_plan(candidates, drawn, false, err));
    self->chosen = candidates->members[drawn];
    POSI_TRY(posi_policy_set_add(&self->outputs, self->chosen->policy, 1, err));
    int32_t from = (int32_t)gsl_rng_uniform_int(task->rng, task->shape->layout->horizon);
    return posi_model_based_explore(self, from, offer, err);
}

const posi_learner_type posi_learner_mops =
    POSI_MODEL_BASED_TYPE("mops", posi_premises_stable, plan, posi_model_based_recommend_average);
