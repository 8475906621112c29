/* solve.c - Choose the methods for a model from its structure, and keep their best bounds. */
#include "plan/solve.h"

#include "base/process.h"
#include "plan/arms/lagrange.h"
#include "plan/bounds.h"
#include "plan/factored/exact.h"
#include "plan/joint/search.h"
#include "plan/named/policies.h"
#include "plan/named/readings.h"
#include "run/evaluate.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

/* For each method, unless the caller sets the work. */
#define DEFAULT_WORK 4e9
#define BATCH_WORK 2e7
/* About the least that one history costs in an exact evaluation. */
#define HISTORY_WORK 4e3
/* Joint hidden states of a restless bandit: below the first the joint search needs no help, and
 * above the second it cannot match the relaxation. */
#define FEW_STATES 32
#define MANY_STATES 1024
enum { MAX_TRIALS = 20000 };

typedef struct {
    const posi_model *model;
    posi_solve_options options;
    double work, began;
    posi_solution best;
    posi_player *favourite; /* of the policy whose trial episodes went best */
    const char *favourite_name;
    posi_tally trial;
    double trial_rare; /* its margin for episodes worse than any drawn */
    size_t refusals;   /* of memory, before the work began */
    bool relaxed;
} solver;

static void solver_clear(solver *s)
{
    posi_solution_clear(&s->best);
    posi_player_close(s->favourite);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(solver, solver_clear)

void posi_solution_clear(posi_solution *solution)
{
    g_clear_pointer(&solution->policy, posi_policy_unref);
}

static double seconds_left(const solver *s)
{
    return s->options.seconds > 0 ? s->began + s->options.seconds - posi_clock() : INFINITY;
}

/* When a method that may use this share of the time left must stop; 0 if time is no object. */
static double deadline(const solver *s, double share)
{
    return s->options.seconds > 0 ? posi_clock() + share * fmax(seconds_left(s), 0) : 0;
}

static bool is_exact(const posi_solution *solution)
{
    return !solution->simulated && solution->upper - solution->lower <=
                                       1e-9 * fmax(fabs(solution->lower), fabs(solution->upper));
}

static bool is_closed(const solver *s)
{
    return s->best.exact || is_exact(&s->best) || s->best.upper - s->best.lower <= s->options.gap;
}

static bool is_done(const solver *s)
{
    return is_closed(s) || seconds_left(s) <= 0 || g_strcmp0(s->best.stopped, "interrupt") == 0;
}

static void show_progress(const solver *s, double lower)
{
    if (s->options.attended)
        posi_status_show(s->began, "solving: %.7g to %.7g, gap %.3g", lower, s->best.upper,
                         s->best.upper - lower);
}

static void offer(solver *s, const posi_policy *policy, double lower, bool simulated,
                  const char *method)
{
    if (s->best.policy && lower <= s->best.lower)
        return;
    posi_solution_clear(&s->best);
    s->best.policy = posi_policy_ref(policy);
    s->best.lower = lower;
    s->best.simulated = simulated;
    s->best.unmet = (posi_unmet){0};
    s->best.method = method;
    show_progress(s, s->best.lower);
}

/* A method that does not apply, or meets a limit, leaves the model to the others. */
static posi_status excuse(posi_status status, posi_error *err)
{
    if (status != POSI_ELIMIT && status != POSI_EINPUT)
        return status;
    posi_error_clear(err);
    return POSI_OK;
}

static posi_status bound_trivially(solver *s, posi_error *err)
{
    const posi_structure *structure = &s->model->structure;
    double most = posi_evaluate_weight(s->model->layout, 0),
           least = posi_model_may_end(s->model) ? 1 : most;
    g_autoptr(posi_policy) uniform = NULL;
    POSI_TRY(posi_policy_random(&uniform, err));
    s->best.upper = fmax(least * structure->reward_high, most * structure->reward_high);
    double worst = fmin(least * structure->reward_low, most * structure->reward_low);
    if (!isfinite(s->best.upper - worst)) {
        posi_fail(err, POSI_ELIMIT,
                  "an episode's rewards may add up to more than a number can hold");
        return posi_error_note(err, "measure them in a larger unit");
    }
    offer(s, uniform, worst, false, "range of the rewards");
    return POSI_OK;
}

static void warn_of_chance(const solver *s, double lower, double upper)
{
    posi_warn("a simulation of %s gave the lower bound %.7g, above the sure upper bound %.7g; "
              "chance does that once in %.0f times at most, and the bound is not used",
              s->model->name, lower, upper, 1 / (1 - POSI_CONFIDENCE));
}

/* Take a sure upper bound from a method that is about to offer its own policy. */
static posi_status cap(solver *s, double upper, posi_error *err)
{
    s->best.upper = fmin(s->best.upper, upper);
    if (!s->best.simulated || !posi_bounds_cross(s->model, s->best.lower, s->best.upper))
        return posi_bounds_order(s->model, s->best.lower, &s->best.upper, err);
    warn_of_chance(s, s->best.lower, s->best.upper);
    posi_solution_clear(&s->best);
    return POSI_OK;
}

/* Take an optimal policy and its value. */
static posi_status settle(solver *s, const posi_policy *policy, double value, const char *method,
                          posi_error *err)
{
    POSI_TRY(posi_bounds_order(s->model, value, &s->best.upper, err));
    POSI_TRY(cap(s, value, err));
    posi_solution_clear(&s->best);
    s->best.upper = value;
    offer(s, policy, value, false, method);
    return POSI_OK;
}

static posi_status search_exactly(solver *s, double share, posi_error *err)
{
    g_autoptr(posi_policy) policy = NULL;
    double value, work = share * s->work;
    POSI_TRY(posi_exact_solve(s->model, work, deadline(s, 0.3), &value, &policy, err));
    return settle(s, policy, value, "exact search of factored beliefs", err);
}

static posi_status search_jointly(solver *s, double share, bool *fits, posi_error *err)
{
    posi_solve_options options = s->options;
    if (options.seconds > 0)
        options.seconds = fmax(share * seconds_left(s), 1e-3);
    g_auto(posi_solution) found = {0};
    POSI_TRY(posi_search(s->model, &options, &found, err));
    *fits = true;
    double upper = fmin(s->best.upper, found.upper);
    POSI_TRY(cap(s, upper, err));
    if (found.exact || found.lower >= s->best.lower) {
        posi_solution_clear(&s->best);
        s->best.upper = upper;
    }
    offer(s, found.policy, found.lower, found.simulated, found.method);
    s->best.exact = found.exact;
    s->best.stopped = found.stopped;
    return POSI_OK;
}

/* Offer a policy's exact value, or else try it on a few episodes. */
static posi_status try_policy(solver *s, const posi_policy *policy, const char *name,
                              posi_error *err)
{
    g_autoptr(posi_player) player = NULL;
    POSI_TRY(posi_player_open(policy, s->model->layout, s->model, &player, err));
    double allowed = fmin(s->work, 1e9 * seconds_left(s)) / 20, value;
    bool found;
    POSI_TRY(posi_evaluate_exact(s->model, player, allowed, &found, &value, err));
    if (found) {
        offer(s, policy, value, false, name);
        return POSI_OK;
    }
    double work = posi_evaluate_episode_work(s->model, player);
    if (work * POSI_FEW_EPISODES > 4 * s->work || work * POSI_FEW_EPISODES > 2e9 * seconds_left(s))
        return POSI_OK;
    g_auto(posi_returns) trial = {0};
    g_autoptr(gsl_rng) rng = NULL;
    POSI_TRY(posi_random_new(s->options.seed, 0, &rng, err));
    POSI_TRY(posi_returns_add(&trial, s->model, player,
                              (int64_t)CLAMP(allowed / work, 2, MAX_TRIALS), rng, err));
    /* Policies come in order of promise, so a later one has to be clearly better. */
    if (s->favourite && trial.tally.mean - s->trial.mean <=
                            2 * hypot(posi_tally_error(&trial.tally), posi_tally_error(&s->trial)))
        return POSI_OK;
    POSI_TRY(posi_returns_rare(&trial, &s->trial_rare, err));
    posi_player_close(s->favourite);
    s->favourite = g_steal_pointer(&player);
    s->favourite_name = name;
    s->trial = trial.tally;
    return POSI_OK;
}

/* Enough episodes for a margin that is small beside the gap, or that meets the one wanted. The
 * trial settles this beforehand, since stopping on a lucky mean would flatter the policy. */
static double count_episodes(const solver *s)
{
    double gap = s->best.upper - s->trial.mean, error = posi_tally_error(&s->trial);
    double margin = fmax(gap / 10, (s->options.gap - gap - 2 * error) / 2);
    /* With n times the trial's episodes the margin is noise / sqrt(n) + rare / n. */
    double noise = gsl_cdf_ugaussian_Pinv(POSI_CONFIDENCE) * error / margin;
    double rare = s->trial_rare * fmax(-log1p(-POSI_CONFIDENCE) / s->trial.count, 1) / margin;
    double wanted = s->trial.count * pow((noise + sqrt(noise * noise + 4 * rare)) / 2, 2);
    if (s->options.seconds > 0 && s->options.gap <= gap)
        wanted *= 100;
    double affordable = s->work / 2 / posi_evaluate_episode_work(s->model, s->favourite);
    return fmax(
        fmin(error > 0 && margin > 0 ? fmax(wanted, 10 * POSI_FEW_EPISODES) : INFINITY, affordable),
        POSI_FEW_EPISODES);
}

static posi_status offer_sample(solver *s, const posi_returns *sample, posi_error *err)
{
    posi_confidence_bound bound;
    POSI_TRY(posi_returns_bound(sample, &bound, err));
    if (posi_bounds_cross(s->model, bound.lower, s->best.upper)) {
        warn_of_chance(s, bound.lower, s->best.upper);
        return POSI_OK;
    }
    offer(s, s->favourite->policy, bound.lower, true, s->favourite_name);
    if (bound.unmet.most - bound.unmet.least > bound.noise + bound.rare)
        s->best.unmet = bound.unmet;
    return POSI_OK;
}

/* Fresh episodes, since those that chose the favourite flatter it. They come in batches, so that
 * the clock and Ctrl-C leave a bound. */
static posi_status confirm_favourite(solver *s, double share, posi_error *err)
{
    g_autoptr(gsl_rng) rng = NULL;
    POSI_TRY(posi_random_new(s->options.seed, 1, &rng, err));
    double episodes = count_episodes(s), end = deadline(s, share);
    double batch = fmax(BATCH_WORK / posi_evaluate_episode_work(s->model, s->favourite), 2);
    g_auto(posi_returns) sample = {0};
    g_auto(posi_error) failure = {0};
    posi_status status = POSI_OK;
    while (status == POSI_OK && sample.tally.count < episodes && (end == 0 || posi_clock() < end)) {
        double count = CLAMP(episodes - sample.tally.count, 2, batch);
        status = posi_returns_add(&sample, s->model, s->favourite, (int64_t)count, rng, &failure);
        double margin = gsl_cdf_ugaussian_Pinv(POSI_CONFIDENCE) * posi_tally_error(&sample.tally);
        show_progress(s, fmax(s->best.lower, sample.tally.mean - margin));
    }
    if (sample.tally.count >= POSI_FEW_EPISODES)
        POSI_TRY(offer_sample(s, &sample, err));
    return status == POSI_OK ? POSI_OK : posi_error_move(err, &failure);
}

static posi_status try_named(solver *s, int which, posi_error *err)
{
    static const struct {
        posi_status (*make)(const posi_model *, posi_policy **, posi_error *);
        const char *alone, *relaxed;
    } named[] = {
        {posi_policy_whittle, "Whittle policy", "Whittle policy and Lagrangian bound"},
        {posi_policy_myopic, "myopic policy", "myopic policy and Lagrangian bound"},
        {posi_policy_best_fixed, "best fixed policy", "best fixed policy and Lagrangian bound"},
        {NULL, "random policy", "random policy and Lagrangian bound"}};
    g_autoptr(posi_policy) policy = NULL;
    POSI_TRY(named[which].make ? named[which].make(s->model, &policy, err)
                               : posi_policy_random(&policy, err));
    return try_policy(s, policy, s->relaxed ? named[which].relaxed : named[which].alone, err);
}

/* The Lagrangian bound if there are `arms`, and the best of the named policies. */
static posi_status approximate(solver *s, const posi_arms *arms, double share, posi_error *err)
{
    if (arms) {
        double trivial = s->best.upper;
        POSI_TRY(excuse(
            posi_lagrange_bound(arms, s->work, deadline(s, share / 3), &s->best.upper, err), err));
        s->relaxed = s->best.upper < trivial;
        show_progress(s, s->best.lower);
    }
    for (int which = 0; which < 4 && !is_done(s); which++)
        POSI_TRY(excuse(try_named(s, which, err), err));
    if (s->favourite && s->trial.mean > s->best.lower && !is_done(s))
        POSI_TRY(excuse(confirm_favourite(s, 0.9 * share, err), err));
    return POSI_OK;
}

/* Whether the actions change nothing but the step's reward, and the myopic policy, which is then
 * optimal, has a value that is cheaper to find than a search over so many readings. */
static bool only_detects(const solver *s)
{
    const posi_model *model = s->model;
    double readings = posi_layout_joint_size(model->layout, POSI_EMIT);
    bool detects = posi_readings_suit(model) &&
                   pow(readings, model->layout->horizon - 1.0) <= s->work / HISTORY_WORK;
    for (int32_t r = 0; detects && r < model->nrules; r++)
        detects = model->rules[r].stage == POSI_STAGE_REWARD ||
                  posi_rule_first_read(model->layout, &model->rules[r], POSI_ACTION) < 0;
    return detects;
}

static posi_status detect(solver *s, posi_error *err)
{
    g_autoptr(posi_policy) policy = NULL;
    g_autoptr(posi_player) player = NULL;
    bool found;
    double value;
    POSI_TRY(posi_policy_myopic(s->model, &policy, err));
    POSI_TRY(posi_player_open(policy, s->model->layout, s->model, &player, err));
    POSI_TRY(posi_evaluate_exact(s->model, player, fmin(s->work, 5e8 * seconds_left(s)), &found,
                                 &value, err));
    return found ? settle(s, policy, value, "myopic policy, since actions change only the reward",
                          err)
                 : POSI_OK;
}

static bool has_several_groups(const posi_model *model)
{
    POSI_EACH (var, model->layout, POSI_HIDDEN)
        if (model->structure.group_of[var] > 0)
            return true;
    return false;
}

/* Leaves `arms` NULL unless the model is a restless bandit whose episodes run to the horizon. */
static posi_status find_arms(solver *s, posi_arms **arms, posi_error *err)
{
    return posi_model_may_end(s->model) ? POSI_OK : excuse(posi_arms_new(s->model, arms, err), err);
}

static posi_status run_methods(solver *s, posi_error *err)
{
    const posi_layout *layout = s->model->layout;
    double states = posi_layout_joint_size(layout, POSI_HIDDEN);
    bool several = has_several_groups(s->model), many = states > MANY_STATES, fits = false;
    bool queries = layout->query_max > 0;
    /* Noisy signals seldom lead to equal beliefs, so alpha vectors soon do better if they fit. */
    bool noisy =
        posi_layout_count(layout, POSI_EMIT) + posi_layout_count(layout, POSI_FEEDBACK) > 0;
    if (only_detects(s))
        POSI_TRY(excuse(detect(s, err), err));
    if (several)
        POSI_TRY(excuse(search_exactly(s, noisy && !many ? 0.05 : 1, err), err));
    g_autoptr(posi_arms) arms = NULL;
    if (several && queries && states >= FEW_STATES && !is_done(s))
        POSI_TRY(find_arms(s, &arms, err));
    if (arms)
        POSI_TRY(approximate(s, arms, many ? 1 : 0.3, err));
    if (is_closed(s) || (arms && many))
        return POSI_OK;

    /* With many states and queries the joint search may not even catch up with the myopic policy.
     */
    bool doubted = queries && many;
    POSI_TRY(excuse(search_jointly(s, doubted ? 0.7 : 1, &fits, err), err));
    if (arms || (fits && !doubted) || is_done(s))
        return POSI_OK;
    if (!fits && !several)
        POSI_TRY(excuse(search_exactly(s, 1, err), err));
    if (!is_done(s))
        POSI_TRY(find_arms(s, &arms, err));
    return approximate(s, arms, 1, err);
}

static const char *why_stopped(const solver *s)
{
    if (is_closed(s))
        return "gap";
    if (posi_memory_refusals() > s->refusals)
        return "memory";
    if (s->options.seconds > 0 && seconds_left(s) < s->options.seconds / 5)
        return "seconds";
    return "method";
}

posi_status posi_solve(const posi_model *model, const posi_solve_options *options,
                       posi_solution *out, posi_error *err)
{
    g_auto(solver) s = {.model = model, .began = posi_clock(), .refusals = posi_memory_refusals()};
    if (options)
        s.options = *options;
    s.work = s.options.work > 0 ? s.options.work : fmax(DEFAULT_WORK, 1e9 * s.options.seconds);
    POSI_TRY(bound_trivially(&s, err));
    posi_status status = run_methods(&s, err);
    if (s.options.attended)
        posi_status_hide();
    if (status == POSI_EINTERRUPT && s.options.attended) {
        posi_error_clear(err);
        s.best.stopped = "interrupt";
    } else if (status != POSI_OK) {
        return status;
    } else if (is_closed(&s) || !s.best.stopped) {
        s.best.stopped = why_stopped(&s);
    }
    POSI_TRY(posi_bounds_order(model, s.best.lower, &s.best.upper, err));
    s.best.exact |= is_exact(&s.best);
    *out = s.best;
    s.best.policy = NULL;
    return POSI_OK;
}
