/* estimate.c - Decide how much to simulate, and sum it up. */
#include "run/estimate.h"

#include "model/objective.h"
#include "run/scores.h"

#include <math.h>

enum { USUAL_EPISODES = 100000, USUAL_RUNS = 1000, FEWEST_IN_HASTE = 5 };
/* Runs start within these lengths, and grow by a factor while they are too short. */
enum { SHORT_RUN = 1000, LONG_RUN = 10000, RUN_GROWTH = 10, LONGEST_RUN = 10000000 };

void posi_evaluation_clear(posi_evaluation *worth)
{
    g_clear_pointer(&worth->measures, posi_free);
}

static posi_estimate estimate_of(const posi_earnings *score)
{
    return (posi_estimate){score->tally.mean,
                           hypot(posi_tally_error(&score->tally), posi_score_drift(score))};
}

static void look_for_unrest(const posi_returns *sample, posi_evaluation *worth)
{
    const posi_scores *scores = sample->scores;
    const posi_structure *structure = &sample->simulator->model->structure;
    for (int32_t kind = 0; kind < scores->width; kind++) {
        worth->drifted |= posi_score_drift(&scores->kinds[kind]) != 0;
        worth->drifting |= posi_score_drifts_on(&scores->kinds[kind]);
    }
    double risky = (double)scores->nrisky / sample->tally.count;
    double stake = risky * (structure->reward_high - structure->reward_low);
    if (risky > 0 && !(stake < posi_tally_error(&sample->tally)))
        worth->one_way = scores->risky;
}

static posi_status sum_up(const posi_returns *sample, int64_t rounds, posi_evaluation *out,
                          posi_error *err)
{
    const posi_scores *scores = sample->scores;
    *out = (posi_evaluation){.value = sample->tally.mean,
                             .error = posi_tally_error(&sample->tally),
                             .episodes = (int64_t)sample->tally.count * rounds,
                             .steps = sample->steps,
                             .unfinished = sample->unfinished};
    if (scores && scores->window > 0) {
        out->error = estimate_of(&scores->kinds[0]).error;
        look_for_unrest(sample, out);
    }
    if (scores && scores->width > 1)
        POSI_TRY(POSI_NEW(out->measures, (size_t)scores->width - 1, err));
    for (int32_t kind = 1; scores && kind < scores->width; kind++)
        out->measures[kind - 1] = estimate_of(&scores->kinds[kind]);
    return POSI_OK;
}

/* An amount matters if it dwarfs those that were met, and if one episode that met it throughout
 * would move the mean by more than its standard error. */
static posi_status count_unmet(const posi_returns *sample, posi_evaluation *worth, posi_error *err)
{
    if (sample->tally.count < POSI_FEW_EPISODES)
        return POSI_OK;
    const posi_payoffs *payoffs = sample->simulator->payoffs;
    double ignored = fmax(payoffs->steps.high - payoffs->steps.low,
                          worth->error * sample->tally.count / payoffs->weight);
    double chance = posi_returns_chance_of_unseen(sample);
    POSI_TRY(posi_unmet_bound(payoffs, POSI_LOSSES, chance, ignored, &worth->losses, err));
    POSI_TRY(posi_unmet_bound(payoffs, POSI_GAINS, chance, ignored, &worth->gains, err));
    worth->value += worth->gains.least - worth->losses.least;
    return POSI_OK;
}

posi_status posi_evaluate_sampled(const posi_model *model, posi_player *player, int64_t episodes,
                                  gsl_rng *rng, posi_evaluation *out, posi_error *err)
{
    g_auto(posi_returns) sample = {0};
    POSI_TRY(posi_returns_add(&sample, model, player, episodes, rng, err));
    POSI_TRY(sum_up(&sample, 1, out, err));
    return count_unmet(&sample, out, err);
}

typedef struct {
    posi_block_job blocks;
    uint64_t scenarios;
    double affordable; /* steps */
    int64_t episodes;  /* or 0 */
    double fewest;
    double most; /* steps, or 0 */
} plan;

static int64_t count_episodes(const plan *p, int32_t steps, int64_t usual)
{
    return p->episodes > 0 ? p->episodes : (int64_t)CLAMP(p->affordable / steps, p->fewest, usual);
}

static posi_status play_episodes(const plan *p, int32_t steps, int64_t usual, posi_evaluation *out,
                                 posi_error *err)
{
    g_auto(posi_returns) sample = {.steps = steps, .measured = true, .scenarios = p->scenarios};
    if (p->most > 0 && p->fewest * steps > p->most)
        return posi_fail(err, POSI_ELIMIT, "episodes of %d steps take too long", steps);
    POSI_TRY(posi_blocks_play(&p->blocks, &sample, count_episodes(p, steps, usual), err));
    POSI_TRY(sum_up(&sample, 1, out, err));
    return count_unmet(&sample, out, err);
}

static posi_status play_runs(const plan *p, posi_evaluation *out, posi_error *err)
{
    double runs = p->episodes > 0 ? (double)p->episodes : POSI_FEW_EPISODES;
    int32_t steps = (int32_t)CLAMP(p->affordable / runs / SHORT_RUN, 1, 1.0 * LONG_RUN / SHORT_RUN);
    for (steps *= SHORT_RUN;; steps *= RUN_GROWTH) {
        POSI_TRY(play_episodes(p, steps, USUAL_RUNS, out, err));
        if (!(out->drifted || out->one_way) || steps > LONGEST_RUN / RUN_GROWTH ||
            runs * steps * RUN_GROWTH > 2 * p->affordable)
            return POSI_OK;
        posi_evaluation_clear(out);
    }
}

static posi_status check_end(const posi_returns *sample, posi_error *err)
{
    const posi_simulator *simulator = sample->simulator;
    if (simulator->ended || sample->scores->last_paid <= sample->steps / 2)
        return POSI_OK;
    posi_fail(err, POSI_EINPUT,
              "an episode of %s had not ended after %d steps, by when its total was %.6g and still "
              "changing, so this policy may be worth %s",
              simulator->model->name, sample->steps, simulator->total,
              simulator->total < 0 ? "-inf" : "inf");
    return posi_error_note(err, "`steps =` sets how long an episode may be, and counts what those "
                                "that are cut there have earned");
}

/* The episodes so far tell how many more can be afforded; but a few may all have been short. */
static posi_status play_to_the_end(plan *p, int32_t steps, posi_evaluation *out, posi_error *err)
{
    g_auto(posi_returns) sample = {.steps = steps, .measured = true, .scenarios = p->scenarios};
    p->blocks.check = steps == 0 ? check_end : NULL;
    for (double more = p->episodes > 0 ? (double)p->episodes : POSI_FEW_EPISODES; more >= 1;) {
        POSI_TRY(posi_blocks_play(&p->blocks, &sample, (int64_t)more, err));
        double count = sample.tally.count;
        double wanted =
            fmin(count * fmin(p->affordable / sample.played, RUN_GROWTH), USUAL_EPISODES);
        more = p->episodes > 0 ? 0 : wanted - count;
    }
    POSI_TRY(sum_up(&sample, 1, out, err));
    return count_unmet(&sample, out, err);
}

/* With that of scoring the measures, and of walking the allows' diagram. */
static double step_work(const posi_model *model, const posi_player *player)
{
    enum { TERM_WORK = 15, CHOICE_WORK = 25 };
    const posi_layout *layout = model->layout;
    double work = posi_evaluate_step_work(model, player);
    if (model->measures)
        work += TERM_WORK * (double)model->measures->count;
    if (posi_choice_is_limited(layout, POSI_QUERY))
        work += CHOICE_WORK * (double)posi_layout_count(layout, POSI_QUERIED);
    if (posi_choice_is_limited(layout, POSI_ACT))
        work += CHOICE_WORK * (double)posi_layout_count(layout, POSI_ACTION);
    return work;
}

posi_status posi_evaluate_simulated(const posi_model *model, posi_player *player,
                                    posi_evaluate_options options, gsl_rng *rng,
                                    posi_evaluation *out, posi_error *err)
{
    uint64_t seed = gsl_rng_get(rng);
    plan p = {{model, player, options.sharing, NULL},
              posi_scenarios_of(seed, gsl_rng_get(rng)),
              options.work / step_work(model, player),
              options.episodes,
              options.seconds > 0 ? FEWEST_IN_HASTE : POSI_FEW_EPISODES,
              options.most_work / step_work(model, player)};
    int32_t steps = options.steps;
    if (posi_objective_is_average(model))
        return steps > 0 ? play_episodes(&p, steps, USUAL_RUNS, out, err) : play_runs(&p, out, err);
    if (posi_objective_is_undiscounted(model->layout))
        return play_to_the_end(&p, steps, out, err);
    steps = steps > 0 ? MIN(steps, model->layout->horizon)
                      : posi_objective_steps(model->layout, POSI_SIMULATED_SHARE);
    return play_episodes(&p, steps, USUAL_EPISODES, out, err);
}

/* The mean in a step, over traces of unequal lengths, and the standard error of that ratio. */
static posi_estimate per_step(const double *totals, size_t stride, const double *lengths,
                              int64_t count)
{
    double steps = posi_sum(lengths, (size_t)count), mean = 0;
    posi_tally residues = {0};
    for (int64_t i = 0; i < count; i++)
        mean += totals[i * stride];
    mean /= steps;
    for (int64_t i = 0; i < count; i++)
        posi_tally_add(&residues, totals[i * stride] - mean * lengths[i]);
    return (posi_estimate){mean, posi_tally_error(&residues) * (double)count / steps};
}

posi_status posi_evaluate_replayed(const posi_model *model, posi_player *player,
                                   const posi_episode *traces, int64_t count, int64_t rounds,
                                   int32_t steps, gsl_rng *rng, posi_evaluation *out,
                                   posi_error *err)
{
    g_auto(posi_returns) sample = {.steps = steps, .measured = true, .replayed = true};
    posi_auto double *totals = NULL, *lengths = NULL;
    int64_t ntotals = 0, nlengths = 0;
    for (int64_t i = 0; i < count; i++) {
        POSI_TRY(posi_returns_play(&sample, model, player, &traces[i], rounds, rng, err));
        if (!posi_objective_is_average(model))
            continue;
        POSI_TRY(POSI_APPEND(lengths, nlengths, err, sample.simulator->episode.length));
        for (int32_t kind = 0; kind < sample.scores->width; kind++)
            POSI_TRY(POSI_APPEND(totals, ntotals, err, sample.scores->kinds[kind].latest));
    }
    POSI_TRY(sum_up(&sample, rounds, out, err));
    for (int32_t kind = 0; totals && kind < sample.scores->width; kind++) {
        posi_estimate mean = per_step(totals + kind, (size_t)sample.scores->width, lengths, count);
        if (kind > 0) {
            out->measures[kind - 1] = mean;
            continue;
        }
        out->value = mean.value;
        out->error = mean.error;
    }
    return POSI_OK;
}
