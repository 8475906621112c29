/* distances.c - Regrets and Hellinger distances between models, for E2D. */
#include "learn/model_based/distances.h"

#include "infer/likelihood.h"
#include "learn/explore.h"
#include "run/evaluate.h"
#include "run/histories.h"
#include "run/simulate.h"

#include <string.h>

enum { MIN_SAMPLES = 30, MAX_SAMPLES = 1000, SEED = 1 };

typedef struct {
    posi_distances *out;
    int32_t count;
    posi_model **models;
    double work; /* for each policy */
    double **probs, *values;
    posi_score *scores;
    posi_running_likelihoods *likelihoods;
    bool plan_listed; /* the episodes of the latest plan could be enumerated */
} survey;

static void forget_probs(survey *s)
{
    for (int32_t i = 0; s->probs && i < s->count; i++)
        g_clear_pointer(&s->probs[i], posi_free);
}

static void survey_clear(survey *s)
{
    forget_probs(s);
    posi_running_likelihoods_free(s->likelihoods);
    POSI_FREE(s->models, s->probs, s->values, s->scores);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(survey, survey_clear)

static void add_distance(survey *s, int32_t policy, int32_t a, int32_t b, double distance)
{
    s->out->hellinger[((size_t)a * s->out->npolicies + policy) * s->count + b] += distance;
    s->out->hellinger[((size_t)b * s->out->npolicies + policy) * s->count + a] += distance;
}

static posi_status enumerate(survey *s, int32_t policy, posi_player *player, bool *done,
                             posi_error *err)
{
    g_auto(posi_histories) histories = {0};
    forget_probs(s);
    *done = false;
    for (int32_t i = 0; i < s->count; i++) {
        /* An equal share for each model finds out early that the episodes are too many. */
        histories.budget = posi_budget_new(s->work / s->count, INFINITY);
        POSI_TRY(
            posi_histories_add(&histories, s->models[i], player, &s->probs[i], &s->values[i], err));
        if (posi_budget_left(&histories.budget) < 0)
            return POSI_OK;
    }
    int32_t total = histories.index.count;
    for (int32_t a = 0; a < s->count; a++) {
        POSI_TRY(POSI_GROW(s->probs[a], total, err));
        for (int32_t i = 0; i < total; i++)
            s->probs[a][i] = sqrt(s->probs[a][i]);
        for (int32_t b = 0; b < a; b++) {
            double sum = 0;
            for (int32_t i = 0; i < total; i++)
                sum += (s->probs[a][i] - s->probs[b][i]) * (s->probs[a][i] - s->probs[b][i]);
            add_distance(s, policy, a, b, sum);
        }
    }
    *done = true;
    return POSI_OK;
}

/* The distance is the sum of the means, under P and under P', of (sqrt P - sqrt P')^2 / (P + P').
 * That lies between 0 and 1, and is small wherever the models are close. */
static posi_status sample(survey *s, int32_t policy, posi_player *player, int32_t a,
                          posi_error *err)
{
    int32_t horizon = s->models[a]->layout->horizon;
    int32_t samples =
        (int32_t)CLAMP(s->work / s->count / s->count / horizon, MIN_SAMPLES, MAX_SAMPLES);
    g_autoptr(posi_simulator) simulator = NULL;
    g_autoptr(gsl_rng) rng = NULL;
    POSI_TRY(posi_simulator_new(s->models[a], &simulator, err));
    POSI_TRY(posi_random_new(SEED, 0, &rng, err));
    for (int32_t i = 0; i < samples; i++) {
        POSI_TRY(posi_simulator_play(simulator, player, horizon, rng, err));
        memset(s->scores, 0, sizeof *s->scores * s->count);
        POSI_TRY(posi_running_likelihoods_add(s->likelihoods, &simulator->episode, s->scores, err));
        for (int32_t b = 0; b < s->count; b++) {
            double root = exp(-fabs(posi_score_log(s->scores[b]) - s->scores[a].log) / 2);
            add_distance(s, policy, a, b, (1 - root) * (1 - root) / (1 + root * root) / samples);
        }
    }
    return POSI_OK;
}

static posi_status find_value(survey *s, posi_player *player, int32_t model, posi_error *err)
{
    bool found;
    POSI_TRY(posi_evaluate_exact(s->models[model], player, 100 * s->work, &found, &s->values[model],
                                 err));
    if (found)
        return POSI_OK;
    g_autoptr(gsl_rng) rng = NULL;
    posi_evaluation worth;
    POSI_TRY(posi_random_new(SEED, 0, &rng, err));
    POSI_TRY(posi_evaluate_sampled(s->models[model], player, MAX_SAMPLES, rng, &worth, err));
    s->values[model] = worth.value;
    return POSI_OK;
}

/* For a plan, leaves its value in each model in `values`. Its exploring variants come next, and
 * have at least as many episodes. */
static posi_status survey_policy(survey *s, int32_t policy, bool is_plan, posi_error *err)
{
    g_autoptr(posi_player) player = NULL;
    bool done = false;
    POSI_TRY(posi_player_open(s->out->policies[policy], s->models[0]->layout, NULL, &player, err));
    memset(s->values, 0, sizeof *s->values * s->count);
    if (is_plan || s->plan_listed)
        POSI_TRY(enumerate(s, policy, player, &done, err));
    if (is_plan)
        s->plan_listed = done;
    s->out->estimated |= !done;
    for (int32_t model = 0; model < s->count && !done; model++) {
        POSI_TRY(sample(s, policy, player, model, err));
        if (is_plan)
            POSI_TRY(find_value(s, player, model, err));
    }
    return POSI_OK;
}

static posi_status survey_all(survey *s, posi_member *const *members, int32_t steps,
                              posi_error *err)
{
    posi_distances *out = s->out;
    for (int32_t plan = 0, policy = 0; plan < s->count; plan++) {
        out->policies[policy] = posi_policy_ref(members[plan]->policy);
        POSI_TRY(survey_policy(s, policy++, true, err));
        for (int32_t model = 0; model < s->count; model++)
            out->regrets[model * s->count + plan] =
                fmax(0, members[model]->value - s->values[model]);
        for (int32_t from = 0; from < s->models[0]->layout->horizon; from++) {
            POSI_TRY(posi_policy_exploring(members[plan]->policy, from, steps,
                                           &out->policies[policy], err));
            POSI_TRY(survey_policy(s, policy++, false, err));
        }
    }
    return POSI_OK;
}

posi_status posi_distances_new(int32_t count, posi_member *const *members, int32_t steps,
                               double work, posi_distances **out, posi_error *err)
{
    g_autoptr(posi_distances) distances = NULL;
    size_t npolicies = (size_t)count * (members[0]->model->layout->horizon + 1);
    POSI_TRY(POSI_NEW(distances, 1, err));
    POSI_TRY(POSI_NEW(distances->hellinger, npolicies * count * count, err));
    POSI_TRY(POSI_NEW(distances->regrets, (size_t)count * count, err));
    POSI_TRY(POSI_NEW(distances->policies, npolicies, err));
    distances->count = count;
    distances->npolicies = (int32_t)npolicies;

    g_auto(survey) s = {.out = distances, .count = count, .work = work / (double)npolicies};
    POSI_TRY(POSI_NEW(s.models, count, err));
    POSI_TRY(POSI_NEW(s.probs, count, err));
    POSI_TRY(POSI_NEW(s.values, count, err));
    POSI_TRY(POSI_NEW(s.scores, count, err));
    for (int32_t i = 0; i < count; i++)
        s.models[i] = members[i]->model;
    POSI_TRY(posi_running_likelihoods_new(count, s.models, &s.likelihoods, err));
    POSI_TRY(survey_all(&s, members, steps, err));
    POSI_TRY(posi_account_check(err));
    *out = g_steal_pointer(&distances);
    return POSI_OK;
}

void posi_distances_free(posi_distances *distances)
{
    if (!distances)
        return;
    for (int32_t i = 0; i < distances->npolicies; i++)
        g_clear_pointer(&distances->policies[i], posi_policy_unref);
    POSI_FREE(distances->policies, distances->regrets, distances->hellinger, distances);
}
