/* compare.c - Find the best of the named policies, and a bound on what it earns. */
#include "plan/named/compare.h"

#include "plan/arms/lagrange.h"
#include "plan/named/policies.h"
#include "plan/named/readings.h"
#include "run/evaluate.h"
#include "run/random_policy.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

#define BATCH_WORK 2e7
/* About the least that one history costs in an exact evaluation. */
#define HISTORY_WORK 4e3
enum { MAX_TRIALS = 20000, FEWEST_RUNS = 10 };

/* A policy whose trial comes within this share of the upper bound is not worth a rival. */
#define NEAR_ENOUGH 2e-3

static posi_status make_random(G_GNUC_UNUSED const posi_model *model, posi_policy **out,
                               posi_error *err)
{
    return posi_policy_random(out, err);
}

/* In order of promise. The first is the solver's own. */
static const struct {
    posi_status (*make)(const posi_model *, posi_policy **, posi_error *);
    const char *methods[POSI_RELAXED_FULLY + 1];
} named[] = {{NULL, POSI_METHODS(POSI_PRICED_POLICY)},
             {posi_policy_whittle, POSI_METHODS("Whittle policy")},
             {posi_policy_myopic, POSI_METHODS("myopic policy")},
             {posi_policy_best_fixed, POSI_METHODS("best fixed policy")},
             {make_random, POSI_METHODS("random policy")}};

/* The policy whose trial episodes went best. */
typedef struct {
    posi_player *player;
    const char *name;
    int32_t steps; /* of a run */
    double work;   /* of an episode */
    posi_tally trial;
    double rare;    /* its margin for episodes worse than any drawn */
    double seconds; /* that an episode took; infinite if the priced policy could not be tried */
} favourite;

/* Offer a policy's exact value, or else try it on a few episodes. */
static posi_status try_policy(posi_solver *s, favourite *f, const posi_policy *policy,
                              const char *name, posi_error *err)
{
    g_autoptr(posi_player) player = NULL;
    POSI_TRY(posi_player_open(policy, s->model->layout, s->model, &player, err));
    /* More arms need no more trials, though they may have raised the budget. */
    double allowed =
               fmin(posi_planner_work(&s->options), 1e9 * posi_budget_seconds(&s->budget)) / 20,
           value;
    bool found;
    POSI_TRY(posi_evaluate_exact(s->model, player, allowed, &found, &value, err));
    if (found) {
        posi_solver_offer(s, policy, value, false, name);
        return POSI_OK;
    }
    double work;
    int32_t steps = posi_returns_length(s->model, player, s->priced ? 10 * allowed : INFINITY,
                                        player->steadier, &work);
    if (work * POSI_FEW_EPISODES > 4 * s->budget.limit ||
        work * POSI_FEW_EPISODES > 2e9 * posi_budget_seconds(&s->budget)) {
        f->seconds = policy == s->priced ? INFINITY : f->seconds;
        return POSI_OK;
    }
    double began = posi_clock(), trials = allowed / work / (player->steadier ? 3 : 1);
    g_auto(posi_returns) trial = {.steps = steps, .steadier = player->steadier};
    g_autoptr(gsl_rng) rng = NULL;
    POSI_TRY(posi_random_new(s->options.seed, 0, &rng, err));
    POSI_TRY(posi_returns_add(&trial, s->model, player, (int64_t)CLAMP(trials, 2, MAX_TRIALS), rng,
                              err));
    /* Policies come in order of promise, so a later one has to be clearly better. */
    if (f->player && trial.tally.mean - f->trial.mean <=
                         2 * hypot(posi_tally_error(&trial.tally), posi_tally_error(&f->trial)))
        return POSI_OK;
    POSI_TRY(posi_returns_rare(&trial, &f->rare, err));
    posi_player_close(f->player);
    f->player = g_steal_pointer(&player);
    f->name = name;
    f->steps = steps;
    f->work = work;
    f->seconds = (posi_clock() - began) / trial.tally.count;
    f->trial = trial.tally;
    return POSI_OK;
}

/* A run's regret over thousands of arms is itself a mean of many parts, and so near normal. */
static double fewest_episodes(const posi_solver *s, const favourite *f)
{
    return f->player->steadier ? fmax(POSI_FEW_EPISODES / posi_arms_effort(s->arms), FEWEST_RUNS)
                               : POSI_FEW_EPISODES;
}

/* Enough episodes for a margin that is small beside the gap, or that meets the one wanted. The
 * trial settles this beforehand, since stopping on a lucky mean would flatter the policy. */
static double count_episodes(const posi_solver *s, const favourite *f)
{
    double gap = s->best.upper - f->trial.mean, error = posi_tally_error(&f->trial);
    double margin = fmax(gap / 10, (s->options.gap - gap - 2 * error) / 2);
    /* With n times the trial's episodes the margin is noise / sqrt(n) + rare / n. */
    double noise = gsl_cdf_ugaussian_Pinv(POSI_CONFIDENCE) * error / margin;
    double rare = f->rare * fmax(-log1p(-POSI_CONFIDENCE) / f->trial.count, 1) / margin;
    double wanted = f->trial.count * pow((noise + sqrt(noise * noise + 4 * rare)) / 2, 2);
    if (s->options.seconds > 0 && s->options.gap <= gap)
        wanted *= 100;
    double affordable = posi_planner_work(&s->options) / (f->player->steadier ? 8 : 2) / f->work;
    return fmax(
        fmin(error > 0 && margin > 0 ? fmax(wanted, 10 * POSI_FEW_EPISODES) : INFINITY, affordable),
        fewest_episodes(s, f));
}

static posi_status offer_sample(posi_solver *s, favourite *f, const posi_returns *sample,
                                posi_error *err)
{
    posi_confidence_bound bound;
    POSI_TRY(posi_returns_bound(sample, &bound, err));
    if (posi_bounds_cross(s->model, bound.lower, s->best.upper)) {
        posi_solver_warn_of_chance(s, bound.lower, s->best.upper);
        return POSI_OK;
    }
    posi_solver_offer(s, f->player->policy, bound.lower, true, f->name);
    if (bound.unmet.most - bound.unmet.least > bound.noise + bound.rare)
        s->best.unmet = bound.unmet;
    return POSI_OK;
}

/* Fresh episodes, since those that chose the favourite flatter it. They come in batches, so that
 * the clock and Ctrl-C leave a bound. */
static posi_status confirm_favourite(posi_solver *s, favourite *f, double share, posi_error *err)
{
    g_autoptr(gsl_rng) rng = NULL;
    POSI_TRY(posi_random_new(s->options.seed, 1, &rng, err));
    double episodes = count_episodes(s, f);
    posi_budget time = posi_solver_budget(s, INFINITY, share);
    double batch = fmax(BATCH_WORK / f->work, 2);
    g_auto(posi_returns) sample = {.steps = f->steps, .steadier = f->player->steadier};
    g_auto(posi_error) failure = {0};
    posi_status status = POSI_OK;
    while (status == POSI_OK && sample.tally.count < episodes && posi_budget_seconds(&time) > 0) {
        double count = CLAMP(episodes - sample.tally.count, 2, batch);
        status = posi_returns_add(&sample, s->model, f->player, (int64_t)count, rng, &failure);
        double margin = gsl_cdf_ugaussian_Pinv(POSI_CONFIDENCE) * posi_tally_error(&sample.tally);
        posi_solver_show(s, fmax(s->best.lower, sample.tally.mean - margin));
    }
    if (sample.tally.count >= fewest_episodes(s, f))
        POSI_TRY(offer_sample(s, f, &sample, err));
    return status == POSI_OK ? POSI_OK : posi_error_move(err, &failure);
}

static posi_status try_named(posi_solver *s, favourite *f, size_t which, posi_error *err)
{
    g_autoptr(posi_policy) policy = named[which].make ? NULL : posi_policy_ref(s->priced);
    bool near = f->player && s->best.upper - f->trial.mean <= NEAR_ENOUGH * fabs(s->best.upper);
    /* A rival could take the time that a bound on the favourite needs. */
    if (near || 3 * POSI_FEW_EPISODES * f->seconds >= posi_budget_seconds(&s->budget))
        return POSI_OK;
    if (named[which].make)
        POSI_TRY(named[which].make(s->model, &policy, err));
    return policy ? try_policy(s, f, policy, named[which].methods[s->relaxed], err) : POSI_OK;
}

posi_status posi_plan_named(posi_solver *s, double share, posi_error *err)
{
    favourite f = {0};
    posi_status status = POSI_OK;
    s->compared = true;
    for (size_t i = 0; i < G_N_ELEMENTS(named) && status == POSI_OK && !posi_solver_is_done(s); i++)
        status = posi_solver_excuse(try_named(s, &f, i, err), err);
    if (status == POSI_OK && f.player && f.trial.mean > s->best.lower && !posi_solver_is_done(s))
        status = confirm_favourite(s, &f, 0.9 * share, err);
    posi_player_close(f.player);
    return status;
}

bool posi_only_detects(const posi_solver *s)
{
    const posi_model *model = s->model;
    double readings = posi_layout_joint_size(model->layout, POSI_EMIT);
    bool detects = posi_readings_suit(model) &&
                   pow(readings, model->layout->horizon - 1.0) <= s->budget.limit / HISTORY_WORK;
    for (int32_t r = 0; detects && r < model->nrules; r++)
        detects = model->rules[r].stage == POSI_STAGE_REWARD ||
                  posi_rule_first_read(model->layout, &model->rules[r], POSI_ACTION) < 0;
    return detects;
}

posi_status posi_plan_detection(posi_solver *s, G_GNUC_UNUSED double share, posi_error *err)
{
    g_autoptr(posi_policy) policy = NULL;
    g_autoptr(posi_player) player = NULL;
    bool found;
    double value;
    POSI_TRY(posi_policy_myopic(s->model, &policy, err));
    POSI_TRY(posi_player_open(policy, s->model->layout, s->model, &player, err));
    POSI_TRY(posi_evaluate_exact(s->model, player,
                                 fmin(s->budget.limit, 5e8 * posi_budget_seconds(&s->budget)),
                                 &found, &value, err));
    return found ? posi_solver_settle(s, policy, value,
                                      "myopic policy, since actions change only the reward", err)
                 : POSI_OK;
}
