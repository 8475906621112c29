/* run.c - Play a learner's episodes, and account for its regret. */
#include "experiment/run.h"

#include "base/process.h"
#include "base/text.h"
#include "model/measures.h"
#include "plan/named/mixture.h"
#include "run/evaluate.h"
#include "run/simulate.h"
#include "tasks/ranks.h"

enum { LINEAR_POINTS = 100, POINTS_PER_DECADE = 10 };
/* To estimate a recommended policy's value where it cannot be had exactly. */
enum { GAP_EPISODES = 4000 };

/* Nature has a stream of its own, so that learners which choose alike meet the same luck. */
enum { NATURE, LEARNER, GAP, STREAMS_PER_RUN, FIRST_STREAM = 1 << 16 };

void posi_points_set(posi_points *points, int64_t episodes)
{
    int linear = 1, decadic = 0;
    points->count = 0;
    for (int64_t latest = 0; latest < episodes;) {
        int64_t even = (episodes * linear + LINEAR_POINTS - 1) / LINEAR_POINTS;
        int64_t power = llround(pow(10, (double)decadic / POINTS_PER_DECADE));
        int64_t next = MIN(even, power);
        linear += even == next;
        decadic += power == next;
        if (next > latest)
            points->episodes[points->count++] = latest = next;
    }
}

typedef struct {
    const posi_run *run;
    gsl_rng *streams[STREAMS_PER_RUN];
    posi_task task;
    void *state;
    posi_true_values *true_values;
    posi_simulator *simulator;
    double *measured; /* by measure: the sum over the episodes so far */
} runner;

static void runner_clear(runner *r)
{
    posi_true_values_free(r->true_values);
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
    POSI_TRY(posi_true_values_new(run->model, run->learner->type->informed, run->valuation,
                                  &r->true_values, err));
    POSI_TRY(posi_simulator_new(run->model, &r->simulator, err));
    r->simulator->keep_measures = posi_measure_count(run->model) > 0;
    POSI_TRY(POSI_NEW(r->measured, (size_t)posi_measure_count(run->model) + 1, err));
    r->task = (posi_task){.shape = run->shape,
                          .episodes = run->points->episodes[run->points->count - 1],
                          .rng = r->streams[LEARNER]};
    return run->learner->type->create(run->learner, &r->task, &r->state, err);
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
    POSI_TRY(posi_simulator_play(r->simulator, player,
                                 endless ? POSI_LONGEST_EPISODE : layout->horizon,
                                 r->streams[NATURE], err));
    if (endless && !r->simulator->ended)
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
    *exact = !isnan(*value);
    if (*value == -INFINITY && r->run->model->layout->horizon == POSI_ENDLESS)
        return refuse_unending(r, "may pay for ever", err);
    /* The comparator counts losses too rare to be drawn, so what stands in for a value must too. */
    if (!*exact && !r->simulator->payoffs && r->run->valuation != POSI_VALUES_REALISED)
        POSI_TRY(posi_simulator_expect(r->simulator, false, err));
    POSI_TRY(simulate(r, player, err));
    if (!*exact)
        *value = r->simulator->total;
    return type->update(r->state, &r->simulator->episode, err);
}

static posi_status play_all(runner *r, posi_progress *progress, posi_outcome *out, posi_error *err)
{
    const posi_run *run = r->run;
    double regret = 0, regret_fixed = 0;
    int64_t k = 0, next_report = 0;
    for (int32_t point = 0; point < run->points->count; point++) {
        for (; k < run->points->episodes[point]; k++) {
            if (k == next_report) {
                POSI_TRY(posi_progress_report(progress, (double)k / (double)r->task.episodes, err));
                next_report += MIN(1 + k / 256, 1024);
            }
            POSI_TRY(posi_poll(err));
            double value = 0;
            bool exact = false;
            if (play_episode(r, k, &value, &exact, err) != POSI_OK)
                return err->status == POSI_EINTERRUPT
                           ? POSI_EINTERRUPT
                           : posi_error_note(err, "in episode %.0f", (double)k + 1);
            out->realised += !exact;
            regret += shortfall(run->comparators.lower, value);
            regret_fixed += shortfall(run->comparators.fixed, value);
        }
        out->regret[point] = regret;
        out->regret_fixed[point] = regret_fixed;
        for (int32_t m = 0; m < posi_measure_count(run->model); m++)
            out->measures[(size_t)m * run->points->count + point] =
                posi_finite_or_nan(r->measured[m] / (double)k);
    }
    return POSI_OK;
}

static posi_status measure_gap(runner *r, const posi_recommendation *recommendation,
                               posi_outcome *out, posi_error *err)
{
    posi_true_values_renew(r->true_values);
    out->gap_exact = true;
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
            POSI_TRY(posi_evaluate_sampled(r->run->model, player,
                                           (int64_t)ceil(weight * GAP_EPISODES), r->streams[GAP],
                                           &worth, err));
        }
        if (worth.value == -INFINITY && r->run->model->layout->horizon == POSI_ENDLESS)
            return refuse_unending(r, "may pay for ever", err);
        out->gap += weight * shortfall(r->run->comparators.lower, worth.value);
    }
    return POSI_OK;
}

posi_status posi_run_play(const posi_run *run, posi_progress *progress, posi_outcome *out,
                          posi_policy **policy, posi_error *err)
{
    g_auto(runner) r = {.run = run};
    posi_recommendation recommendation = {0};
    *out = (posi_outcome){0};
    POSI_TRY(runner_start(&r, err));
    POSI_TRY(play_all(&r, progress, out, err));
    POSI_TRY(run->learner->type->recommend(r.state, &recommendation, err));
    POSI_TRY(measure_gap(&r, &recommendation, out, err));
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
    g_free(context);
}

posi_status posi_run_policy_later(const posi_run *run, posi_policy **out, posi_error *err)
{
    kept_run *kept = g_new(kept_run, 1);
    *kept = (kept_run){*run, *run->points};
    kept->run.learner = posi_learner_ref(run->learner);
    kept->run.points = &kept->points;
    return posi_mixture_later(run->model, (posi_later){kept, play_again, forget_run}, out, err);
}
