/* sampling.c - A growing sample of a policy's returns, and a confidence bound on their mean. */
#include "run/sampling.h"

#include "base/process.h"
#include "model/objective.h"
#include "run/scores.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

static bool is_open_ended(const posi_model *model)
{
    return posi_objective_is_undiscounted(model->layout) && posi_model_may_end(model);
}

static int32_t usual_steps(const posi_model *model)
{
    if (!posi_objective_is_undiscounted(model->layout))
        return posi_objective_steps(model->layout, POSI_SIMULATED_SHARE);
    return posi_objective_is_average(model) ? POSI_USUAL_RUN : POSI_EPISODE_CAP;
}

void posi_returns_clear(posi_returns *sample)
{
    posi_scores_free(sample->scores);
    posi_simulator_free(sample->simulator);
    *sample = (posi_returns){0};
}

posi_status posi_returns_start(posi_returns *sample, const posi_model *model, posi_error *err)
{
    g_autoptr(posi_simulator) simulator = NULL;
    POSI_TRY(posi_simulator_new(model, &simulator, err));
    POSI_TRY(posi_simulator_expect(simulator, sample->replayed, err));
    simulator->skip_rewards = simulator->skip_rows = true;
    simulator->steadier = sample->steadier;
    if (sample->scenarios)
        POSI_TRY(posi_simulator_use_scenarios(simulator, err));
    if ((sample->measured && model->measures) || posi_objective_is_undiscounted(model->layout)) {
        POSI_TRY(posi_scores_new(model, sample->measured, sample->replayed, &sample->scores, err));
        simulator->watcher = posi_scores_watch;
        simulator->context = sample->scores;
    }
    sample->steps = sample->steps > 0 ? sample->steps : usual_steps(model);
    if (posi_objective_is_average(model) && !sample->replayed)
        sample->scores->window = MAX(sample->steps, POSI_SHORTEST_RUN) / (POSI_WINDOWS + 1);
    sample->simulator = g_steal_pointer(&simulator);
    return POSI_OK;
}

/* Lay out a run, and return its length. The warm-up varies, so that the windows of a periodic chain
 * start at every phase: what they cut off then shows as noise, and not as a bias. */
static int32_t plan_run(posi_returns *sample, gsl_rng *rng)
{
    posi_scores *scores = sample->scores;
    unsigned long ways = (unsigned long)scores->window / 2 + 1;
    scores->warm_up =
        scores->window - (int32_t)(sample->scenarios
                                       ? posi_scenario_bits(~sample->scenarios, sample->next) % ways
                                       : gsl_rng_uniform_int(rng, ways));
    return scores->warm_up + POSI_WINDOWS * scores->window;
}

posi_status posi_returns_play(posi_returns *sample, const posi_model *model, posi_player *player,
                              const posi_episode *trace, int64_t rounds, gsl_rng *rng,
                              posi_error *err)
{
    if (!sample->simulator)
        POSI_TRY(posi_returns_start(sample, model, err));
    posi_simulator *simulator = sample->simulator;
    bool is_run = !trace && posi_objective_is_average(model);
    int32_t steps = is_run ? plan_run(sample, rng) : sample->steps;
    double total = 0;
    simulator->trace = trace;
    if (sample->scores)
        posi_scores_open(sample->scores);
    for (int64_t round = 0; round < rounds; round++) {
        POSI_TRY(posi_poll(err));
        simulator->scenario = posi_scenario_bits(sample->scenarios, sample->next++);
        POSI_TRY(posi_simulator_play(simulator, player, trace ? MIN(steps, trace->length) : steps,
                                     rng, err));
        total += simulator->total / (double)rounds;
        sample->played += simulator->episode.length;
        if (is_open_ended(model)) {
            sample->unfinished += !simulator->ended;
            simulator->payoffs->weight =
                fmax(simulator->payoffs->weight, 2.0 * simulator->episode.length);
        }
    }
    if (sample->scores)
        posi_scores_close(sample->scores, (double)rounds);
    sample->latest = is_run ? sample->scores->kinds[0].latest : total;
    posi_tally_add(&sample->tally, sample->latest);
    return POSI_OK;
}

posi_status posi_returns_add(posi_returns *sample, const posi_model *model, posi_player *player,
                             int64_t episodes, gsl_rng *rng, posi_error *err)
{
    for (int64_t i = 0; i < episodes; i++) {
        POSI_TRY(posi_returns_play(sample, model, player, NULL, 1, rng, err));
        if (sample->unfinished > 0)
            return posi_fail(err, POSI_ELIMIT, "an episode of %s had not ended after %d steps",
                             model->name, sample->steps);
    }
    return POSI_OK;
}

double posi_evaluate_step_work(const posi_model *model, const posi_player *player)
{
    return 10.0 * model->layout->nvars + 4.0 * (double)player->memory_size + player->step_work;
}

/* The mean length of a few episodes, by a player of its own. A fault is left for the caller's own
 * episodes to meet. */
static double try_length(const posi_model *model, const posi_player *like)
{
    enum { TRIALS = 16, SHORTEST_CAP = 1000, TRIAL_WORK = 100000000 };
    g_auto(posi_error) ignored = {0};
    g_autoptr(posi_player) player = NULL;
    g_autoptr(gsl_rng) rng = NULL;
    double affordable = TRIAL_WORK / posi_evaluate_step_work(model, like);
    g_auto(posi_returns) sample = {.steps =
                                       (int32_t)CLAMP(affordable, SHORTEST_CAP, POSI_EPISODE_CAP)};
    if (posi_player_open(like->policy, like->layout, like->model, &player, &ignored) != POSI_OK ||
        posi_random_new(0, 0, &rng, &ignored) != POSI_OK)
        return POSI_EPISODE_CAP;
    while (sample.tally.count < TRIALS && sample.played < affordable)
        if (posi_returns_add(&sample, model, player, 1, rng, &ignored) != POSI_OK)
            return POSI_EPISODE_CAP;
    return sample.played / sample.tally.count;
}

double posi_evaluate_episode_work(const posi_model *model, const posi_player *player)
{
    return posi_evaluate_step_work(model, player) *
           (is_open_ended(model) ? try_length(model, player) : usual_steps(model));
}

int32_t posi_returns_length(const posi_model *model, const posi_player *player, double work,
                            bool steadier, double *each)
{
    enum { SHORT_RUN = 500, SHORT_STEADY_RUN = 300 };
    if (!posi_objective_is_average(model)) {
        *each = posi_evaluate_episode_work(model, player);
        return 0;
    }
    double step = posi_evaluate_step_work(model, player);
    double steps = work / POSI_FEW_EPISODES / step / (steadier ? 8 : 1);
    steps = floor(CLAMP(steps, steadier ? SHORT_STEADY_RUN : SHORT_RUN, POSI_USUAL_RUN));
    *each = steps * step;
    return (int32_t)steps;
}

/* (1 - p)^n <= exp(-pn). */
double posi_returns_chance_of_unseen(const posi_returns *sample)
{
    return fmin(-log1p(-POSI_CONFIDENCE) / sample->tally.count, 1);
}

posi_status posi_returns_rare(const posi_returns *sample, double *out, posi_error *err)
{
    g_autoptr(posi_arms) arms = NULL;
    POSI_TRY(posi_arms_find(sample->simulator->model, &arms, err));
    POSI_TRY(
        posi_unmet_reach(sample->simulator->payoffs, arms, false, sample->tally.mean, out, err));
    *out *= posi_returns_chance_of_unseen(sample);
    return POSI_OK;
}

/* What the steps that were not played can take from the mean. */
static double later_loss(const posi_returns *sample)
{
    const posi_model *model = sample->simulator->model;
    double low = model->structure.reward_low;
    if (!posi_objective_is_undiscounted(model->layout))
        return posi_objective_weight(model->layout, sample->steps) * -fmin(low, 0);
    if (is_open_ended(model))
        return sample->unfinished > 0 && low < 0 ? INFINITY : 0;
    const posi_scores *scores = sample->scores;
    const posi_earnings *reward = &scores->kinds[0];
    double all = fmax(sample->tally.mean - low, 0);
    if (reward->drift.mean < 0 && posi_score_drifts_on(reward))
        return all;
    double risky = (double)scores->nrisky / sample->tally.count;
    return fmin(fmax(-reward->drift.mean, 0) + risky * (model->structure.reward_high - low), all);
}

posi_status posi_returns_bound(const posi_returns *sample, posi_confidence_bound *out,
                               posi_error *err)
{
    const posi_tally *returns = &sample->tally;
    const posi_payoffs *payoffs = sample->simulator->payoffs;
    double chance = posi_returns_chance_of_unseen(sample), met, any;
    g_autoptr(posi_arms) arms = NULL;
    POSI_TRY(posi_arms_find(payoffs->model, &arms, err));
    POSI_TRY(posi_unmet_reach(payoffs, arms, false, returns->mean, &met, err));
    POSI_TRY(posi_unmet_reach(payoffs, arms, true, returns->mean, &any, err));
    POSI_TRY(posi_unmet_bound(payoffs, POSI_LOSSES, chance, 0, &out->unmet, err));
    out->unmet.most = fmin(out->unmet.most, chance * (any - met));
    out->rare = chance * met;
    out->noise =
        gsl_cdf_tdist_Pinv(POSI_CONFIDENCE, returns->count - 1) * posi_tally_error(returns);
    out->lower = returns->mean - out->noise - out->rare - out->unmet.most - later_loss(sample);
    if (posi_objective_is_average(payoffs->model))
        out->lower = fmax(out->lower, payoffs->model->structure.reward_low);
    return POSI_OK;
}
