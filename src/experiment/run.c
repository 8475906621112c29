/* run.c - Play a learner's episodes, and account for its regret. */
#include "experiment/run.h"

#include "base/process.h"
#include "base/text.h"
#include "experiment/unbroken.h"
#include "model/measures.h"
#include "plan/named/mixture.h"
#include "run/evaluate.h"
#include "run/simulate.h"
#include "tasks/ranks.h"

/* To estimate a recommended policy's value where it cannot be had exactly. */
enum { GAP_EPISODES = 4000, GAP_RUNS = 40 };
/* Of a run's time: what it plays for. The rest is for its recommendation. A learner that is still
 * busy so many seconds after the end is cut short. */
static const double PLAYING_SHARE = 0.8, GRACE = 0.25;

/* Nature has a stream of its own, so that learners which choose alike meet the same luck. */
enum { NATURE, LEARNER, GAP, STREAMS_PER_RUN, FIRST_STREAM = 1 << 16 };

typedef struct {
    const posi_run *run;
    gsl_rng *streams[STREAMS_PER_RUN];
    posi_task task;
    void *state;
    posi_true_values *true_values;
    posi_simulator *simulator; /* one of these two is set */
    posi_unbroken *unbroken;
    int64_t played;
    const posi_policy *offered; /* for the latest episode */
    posi_policy *noted;         /* the one that was played at the latest point */
    double regret, regret_fixed, end;
    double *measured; /* by measure: the sum over the episodes so far */
} runner;

static void runner_clear(runner *r)
{
    posi_true_values_free(r->true_values);
    posi_unbroken_free(r->unbroken);
    posi_policy_unref(r->noted);
    if (r->state)
        r->run->learner->type->destroy(r->state);
    g_clear_pointer(&r->simulator, posi_simulator_free);
    posi_free(r->measured);
    for (int i = 0; i < STREAMS_PER_RUN; i++)
        g_clear_pointer(&r->streams[i], gsl_rng_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(runner, runner_clear)

static posi_status runner_start(runner *r, posi_error *err)
{
    const posi_run *run = r->run;
    for (int i = 0; i < STREAMS_PER_RUN; i++)
        POSI_TRY(posi_random_new(run->seed, FIRST_STREAM + STREAMS_PER_RUN * run->number + i,
                                 &r->streams[i], err));
    bool unbroken = posi_objective_is_average(run->model);
    r->end = run->seconds > 0 ? posi_clock() + run->seconds : INFINITY;
    POSI_TRY(posi_true_values_new(run->model, run->learner->type->informed,
                                  run->trace.count > 0 ? POSI_VALUES_REALISED : run->valuation,
                                  &r->true_values, err));
    POSI_TRY(POSI_NEW(r->measured, (size_t)posi_measure_count(run->model) + 1, err));
    r->task = (posi_task){.shape = run->shape,
                          .episodes = posi_points_last(run->points),
                          .every = posi_learner_every(run->learner, run->every),
                          .rng = r->streams[LEARNER],
                          .foreign = run->trace.count > 0};
    POSI_TRY(run->learner->type->create(run->learner, &r->task, &r->state, err));
    if (unbroken)
        return posi_unbroken_new(run, &r->task, r->state, r->streams[NATURE], &r->unbroken, err);
    POSI_TRY(posi_simulator_new(run->model, &r->simulator, err));
    r->simulator->keep_measures = posi_measure_count(run->model) > 0;
    return POSI_OK;
}

/* Two exact values of equally good policies differ by rounding, which must not add up. */
static double shortfall(double best, double value)
{
    return fabs(best - value) <= 1e-12 * fabs(best) ? 0 : best - value;
}

static posi_status refuse_unending(const runner *r, const char *evidence, posi_error *err)
{
    posi_fail(err, POSI_EINPUT, "%s chose a policy that %s, and learn() needs episodes that end",
              r->run->learner->name, evidence);
    return posi_error_note(err, "cut them short: with(m, horizon = 100)");
}

/* Play the episode to its end, and add up its measures. */
static posi_status simulate(runner *r, posi_player *player, posi_error *err)
{
    const posi_layout *layout = r->run->model->layout;
    bool endless = layout->horizon == POSI_ENDLESS;
    int32_t steps = endless ? POSI_LONGEST_EPISODE : layout->horizon;
    if (r->run->trace.count > 0) {
        r->simulator->trace = &r->run->trace.pieces[r->played];
        steps = MIN(layout->horizon, r->simulator->trace->length);
    }
    POSI_TRY(posi_simulator_play(r->simulator, player, steps, r->streams[NATURE], err));
    if (endless && !r->simulator->ended && !r->simulator->trace)
        return refuse_unending(r, "did not end its episode in a million steps", err);
    for (int32_t m = 0; m < posi_measure_count(r->run->model); m++)
        r->measured[m] += r->simulator->measure_totals[m];
    return POSI_OK;
}

/* `value` gets the policy's exact value or else the episode's return. */
static posi_status play_episode(runner *r, int64_t k, double *value, bool *exact, posi_error *err)
{
    const posi_learner_type *type = r->run->learner->type;
    posi_offer offer = {0};
    posi_player *player = NULL;
    POSI_TRY(type->plan(r->state, k, &offer, err));
    POSI_TRY(posi_true_values_take(r->true_values, &offer, &player, value, err));
    r->offered = player->policy;
    *exact = !isnan(*value);
    if (*value == -INFINITY && r->run->model->layout->horizon == POSI_ENDLESS)
        return refuse_unending(r, "may pay for ever", err);
    /* The comparator counts losses too rare to be drawn, so what stands in for a value must too. */
    if (!*exact && !r->simulator->payoffs && r->run->valuation != POSI_VALUES_REALISED)
        POSI_TRY(posi_simulator_expect(r->simulator, r->run->trace.count > 0, err));
    POSI_TRY(simulate(r, player, err));
    if (!*exact)
        *value = r->simulator->total;
    return type->update(r->state, &r->simulator->episode, err);
}

/* What the comparator earns in an episode or a step. That of a trace is added at each point. */
static double steady_earnings(const posi_comparators *against)
{
    return against->source == POSI_IN_HINDSIGHT ? 0 : against->lower;
}

static posi_status play_episodes(runner *r, int64_t end, posi_outcome *out, posi_error *err)
{
    const posi_comparators *against = &r->run->comparators;
    double best = steady_earnings(against);
    for (; r->played < end; r->played++) {
        POSI_TRY(posi_poll(err));
        double value = 0;
        bool exact = false;
        if (play_episode(r, r->played, &value, &exact, err) != POSI_OK)
            return err->status == POSI_EINTERRUPT
                       ? POSI_EINTERRUPT
                       : posi_error_note(err, "in episode %.0f", (double)r->played + 1);
        out->realised += !exact;
        r->regret += shortfall(best, value);
        r->regret_fixed += shortfall(against->fixed, value);
    }
    return POSI_OK;
}

static posi_status play_steps(runner *r, int64_t end, posi_outcome *out, posi_error *err)
{
    double best = steady_earnings(&r->run->comparators), earned = 0;
    POSI_TRY(posi_poll(err));
    POSI_TRY(posi_unbroken_play(r->unbroken, end - r->played, &earned, r->measured, err));
    r->regret += shortfall(best * (double)(end - r->played), earned);
    r->regret_fixed = NAN;
    out->realised = r->played = end;
    return POSI_OK;
}

static bool is_late(const runner *r, double share)
{
    return r->run->seconds > 0 && posi_clock() > r->end - (1 - share) * r->run->seconds;
}

static posi_status play_until(runner *r, int64_t end, posi_progress *progress, posi_outcome *out,
                              posi_error *err)
{
    while (r->played < end && !(out->reached > 0 && is_late(r, PLAYING_SHARE))) {
        int64_t batch = MIN(1 + r->played / 256, 1024);
        POSI_TRY(posi_progress_report(progress, (double)r->played / (double)r->task.episodes, err));
        POSI_TRY(
            (r->unbroken ? play_steps : play_episodes)(r, MIN(r->played + batch, end), out, err));
    }
    /* A planner that ran out of time may have given a poor policy, and no error. */
    return posi_poll(err);
}

/* The next points before `end`, as far as there is time. */
static posi_status play_points(runner *r, int32_t end, posi_progress *progress, posi_outcome *out,
                               posi_error *err)
{
    const posi_run *run = r->run;
    for (int32_t point = out->reached; point < end; out->reached = ++point) {
        POSI_TRY(play_until(r, run->points->episodes[point], progress, out, err));
        if (r->played < run->points->episodes[point])
            return POSI_OK;
        out->regret[point] = r->regret + run->comparators.hindsight[point];
        out->regret_fixed[point] = r->regret_fixed;
        for (int32_t m = 0; m < posi_measure_count(run->model); m++)
            out->measures[(size_t)m * run->points->count + point] =
                posi_finite_or_nan(r->measured[m] / (double)r->played);
        posi_policy_unref(r->noted);
        r->noted = posi_policy_ref(r->unbroken ? posi_unbroken_policy(r->unbroken) : r->offered);
    }
    return POSI_OK;
}

static posi_status play_and_recommend(runner *r, posi_progress *progress, posi_outcome *out,
                                      posi_recommendation *recommendation, posi_error *err)
{
    g_auto(posi_deadline) outer G_GNUC_UNUSED = posi_deadline_in(r->end + GRACE - posi_clock());
    POSI_TRY(play_points(r, r->run->points->count, progress, out, err));
    if (r->unbroken)
        POSI_TRY(posi_unbroken_finish(r->unbroken, err));
    POSI_TRY(r->run->learner->type->recommend(r->state, recommendation, err));
    return posi_poll(err);
}

/* The first point is played whatever the time. */
static posi_status play_all(runner *r, posi_progress *progress, posi_outcome *out,
                            posi_recommendation *recommendation, posi_error *err)
{
    POSI_TRY(play_points(r, 1, progress, out, err));
    posi_status status = play_and_recommend(r, progress, out, recommendation, err);
    if (status != POSI_ELIMIT || !is_late(r, 1))
        return status;
    *recommendation = (posi_recommendation){
        1, &r->noted, .approximate = "time ran out, so the policy is the last that was played"};
    return posi_budget_forgive(status, err);
}

static posi_status measure_gap(runner *r, const posi_recommendation *recommendation,
                               posi_outcome *out, posi_error *err)
{
    /* An exact average is often out of reach, so a short run is not kept waiting for one. */
    posi_true_values_renew(r->true_values,
                           r->unbroken ? fmin(0.05 + 1e-6 * (double)r->played, 1) : 1);
    out->gap_exact = true;
    double episodes = r->unbroken ? GAP_RUNS : GAP_EPISODES;
    for (int32_t i = 0; i < recommendation->count; i++) {
        double weight = posi_recommendation_weight(recommendation, i);
        if (weight == 0)
            continue;
        /* `recommend` may have changed it in place. */
        posi_offer offer = {.policy = recommendation->policies[i], .changed = true};
        posi_player *player = NULL;
        posi_evaluation worth = {0};
        POSI_TRY(posi_true_values_take(r->true_values, &offer, &player, &worth.value, err));
        if (isnan(worth.value)) {
            out->gap_exact = false;
            POSI_TRY(posi_evaluate_sampled(r->run->model, player, (int64_t)ceil(weight * episodes),
                                           r->streams[GAP], &worth, err));
        }
        if (worth.value == -INFINITY && r->run->model->layout->horizon == POSI_ENDLESS)
            return refuse_unending(r, "may pay for ever", err);
        out->gap += weight * shortfall(r->run->comparators.lower, worth.value);
    }
    return POSI_OK;
}

/* A trace has no policy's value, and `seconds` may leave no time for one. */
static posi_status find_gap(runner *r, const posi_recommendation *recommendation, posi_outcome *out,
                            posi_error *err)
{
    g_auto(posi_deadline) outer G_GNUC_UNUSED = posi_deadline_in(r->end - posi_clock());
    posi_status status =
        r->run->trace.count > 0 ? POSI_OK : measure_gap(r, recommendation, out, err);
    if (r->run->trace.count == 0 && !(status == POSI_ELIMIT && is_late(r, 1)))
        return status;
    out->gap = NAN;
    out->gap_exact = true;
    return posi_budget_forgive(status, err);
}

posi_status posi_run_play(const posi_run *run, posi_progress *progress, posi_outcome *out,
                          posi_policy **policy, posi_error *err)
{
    g_auto(runner) r = {.run = run};
    posi_recommendation recommendation = {0};
    *out = (posi_outcome){0};
    POSI_TRY(runner_start(&r, err));
    POSI_TRY(play_all(&r, progress, out, &recommendation, err));
    POSI_TRY(find_gap(&r, &recommendation, out, err));
    /* The outcome outlives the learner's state, in which these texts may be. */
    out->approximate = posi_intern(recommendation.approximate);
    for (const posi_extra *extra = recommendation.extras; out->nextras < recommendation.nextras;
         extra++)
        out->extras[out->nextras++] =
            (posi_extra){posi_intern(extra->name), posi_finite_or_nan(extra->value)};
    out->gap = posi_finite_or_nan(out->gap);
    for (int32_t i = 0; i < run->points->count; i++) {
        out->regret[i] = posi_finite_or_nan(out->regret[i]);
        out->regret_fixed[i] = posi_finite_or_nan(out->regret_fixed[i]);
    }
    if (!policy)
        return POSI_OK;
    return posi_mixture_new(
        run->model, recommendation.count, recommendation.policies, recommendation.weights,
        run->learner->type->informed ? POSI_MIXTURE_INFORMED : POSI_MIXTURE_LEARNED, policy, err);
}

/* A run without its shape, and what it borrows. */
typedef struct {
    posi_run run;
    posi_points points;
    posi_log trace;
} kept_run;

static posi_status play_again(void *context, posi_policy **out, posi_error *err)
{
    g_autoptr(posi_shape) shape = NULL;
    posi_run run = ((const kept_run *)context)->run;
    posi_auto posi_outcome *outcome =
        posi_alloc(1, posi_outcome_size(run.points->count, posi_measure_count(run.model)), err);
    POSI_NEED(outcome);
    POSI_TRY(posi_shape_new(run.model, run.known_reward, &shape, err));
    run.shape = shape;
    posi_ranks_part();
    posi_status status = posi_run_play(&run, NULL, outcome, out, err);
    posi_ranks_rejoin();
    return status;
}

static void forget_run(void *context)
{
    posi_learner_unref((posi_learner *)((kept_run *)context)->run.learner);
    posi_log_clear(&((kept_run *)context)->trace);
    g_free(context);
}

posi_status posi_run_policy_later(const posi_run *run, posi_policy **out, posi_error *err)
{
    kept_run *kept = g_new(kept_run, 1);
    *kept = (kept_run){*run, *run->points, .trace.count = 0};
    kept->run.learner = posi_learner_ref(run->learner);
    kept->run.points = &kept->points;
    POSI_TRY(posi_mixture_later(run->model, (posi_later){kept, play_again, forget_run}, out, err));
    for (int64_t i = 0; i < run->trace.count; i++)
        POSI_TRY(posi_log_add(&kept->trace, &run->trace.pieces[i], err));
    kept->run.trace.pieces = kept->trace.episodes;
    return POSI_OK;
}
