/* floor.c - Find the best of the cheap policies, and a bound on what it earns. */
#include "plan/floor.h"

#include "plan/arms/lagrange.h"
#include "plan/large/policies.h"
#include "plan/named/contest.h"
#include "plan/online/online.h"
#include "run/evaluate.h"
#include "run/random_policy.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

/* Shares of the solver's work or time: to make a policy, and to try it. */
#define MAKING_SHARE 0.35
#define TRIAL_SHARE 0.03
/* A policy whose trial comes within this share of the upper bound is not worth a rival. */
#define NEAR_ENOUGH 2e-3
/* Without `seconds`, a margin of this share of the value is small enough. */
#define FINE_MARGIN 0.01
/* A first bound takes its margins so many times, which leaves nearly all the risk to the last. */
#define CAUTION 1.5
enum { MANY_ARMS = 50, ONLINE_EPISODES = 1000, FEWEST_SIMULATIONS = 50, MOST_SIMULATIONS = 10000 };

static const char *const methods[][POSI_RELAXED_FULLY + 1] = {
    [POSI_WHITTLE] = POSI_METHODS("Whittle policy"),
    [POSI_MYOPIC] = POSI_METHODS("myopic policy"),
    [POSI_BEST_FIXED] = POSI_METHODS("best fixed policy"),
    [POSI_QMDP] = POSI_METHODS("QMDP policy"),
    [POSI_LIKELIEST] = POSI_METHODS("likeliest-state policy"),
    [POSI_GITTINS] = POSI_METHODS("Gittins policy"),
    [POSI_GREEDY_GITTINS] = POSI_METHODS("Gittins policy"),
    [POSI_MEAN_FIELD] = POSI_METHODS("mean-field policy"),
    [POSI_MEAN_FIELD_SHORT] = POSI_METHODS("mean-field policy"),
    [POSI_REPEATED] = POSI_METHODS("repeated choice"),
    [POSI_RANDOM] = POSI_METHODS("random policy")};
static const char *const priced_methods[] = POSI_METHODS(POSI_PRICED_POLICY);
static const char *const online_methods[] = POSI_METHODS("online search");

struct posi_floor {
    posi_contest contest;
    posi_cheap next; /* to enter it */
    bool has_priced;
    const char *const *methods; /* the favourite's */
    /* Fresh episodes, since those that chose the favourite flatter it. */
    posi_returns sample;
    gsl_rng *rng;
    double bounding; /* seconds that a bound from them took */
};

void posi_floor_free(struct posi_floor *floor)
{
    if (!floor)
        return;
    posi_contest_clear(&floor->contest);
    posi_returns_clear(&floor->sample);
    gsl_rng_free(floor->rng);
    posi_free(floor);
}

/* A search that has bounds of its own is waiting, so the floor takes less of the time. */
static bool is_searching(const posi_solver *s)
{
    return s->searched > s->worst;
}

/* More arms need no more trials, though they may have raised the budget. */
static posi_budget share_of(const posi_solver *s, double share)
{
    return posi_solver_budget(s, share * posi_planner_work(&s->options), share);
}

/* A model that no search took on leaves the work of one. */
static double proof_work(const posi_solver *s)
{
    return posi_planner_work(&s->options) * (s->flat || s->priced || !s->secure ? 0.5 : 2);
}

static posi_status offer_exact(posi_solver *s, const posi_policy *policy, const char *method,
                               bool *found, posi_error *err)
{
    posi_budget budget = share_of(s, 2 * TRIAL_SHARE);
    g_auto(posi_deadline) outer G_GNUC_UNUSED = posi_deadline_in(posi_budget_seconds(&budget) / 3);
    g_autoptr(posi_player) player = NULL;
    double value;
    POSI_TRY(posi_player_open(policy, s->model->layout, s->model, &player, err));
    POSI_TRY(posi_evaluate_exact(s->model, player, budget.limit, found, &value, err));
    if (*found)
        posi_solver_offer(s, policy, value, false, method);
    return POSI_OK;
}

/* Take note of how a policy did. One that may be the best is worth an exact value. */
static posi_status record(posi_solver *s, const posi_policy *policy, posi_placing verdict,
                          const char *const *names, posi_error *err)
{
    struct posi_floor *f = s->floor;
    bool found = false;
    if (verdict == POSI_AHEAD) {
        f->methods = names;
        posi_returns_clear(&f->sample);
        posi_policy_unref(s->guide);
        s->guide = posi_policy_ref(policy);
        s->guide_value = f->contest.favourite.trial.tally.mean;
        posi_solver_prefer(s, policy, names[s->relaxed]);
    }
    if ((verdict >= POSI_TIED && s->guide_value > s->searched) ||
        (!s->guide && posi_policy_is_random(policy)))
        POSI_TRY(posi_solver_excuse(offer_exact(s, policy, names[s->relaxed], &found, err), err));
    s->proved = verdict == POSI_AHEAD ? found : s->proved;
    return POSI_OK;
}

static posi_status try_cheap(posi_solver *s, posi_cheap kind, posi_error *err)
{
    posi_contest *contest = &s->floor->contest;
    const posi_entrant *best = &contest->favourite;
    bool near = s->best.upper - best->trial.tally.mean <= NEAR_ENOUGH * fabs(s->best.upper);
    /* A rival could take the time that a bound on the favourite needs. */
    bool late =
        s->priced && 3 * POSI_FEW_EPISODES * best->seconds >= posi_budget_seconds(&s->budget);
    if (best->player && ((near && isfinite(s->best.upper)) || late))
        return POSI_OK;
    g_autoptr(posi_policy) policy = NULL;
    posi_placing verdict;
    posi_status status = posi_contest_try(contest, kind, share_of(s, MAKING_SHARE),
                                          share_of(s, TRIAL_SHARE / (is_searching(s) ? 3 : 1)),
                                          &policy, &verdict, err);
    POSI_TRY(posi_solver_excuse(status, err));
    if (policy && kind == POSI_QMDP)
        POSI_TRY(posi_solver_cap(s, posi_qmdp_bound(policy), err));
    return policy ? record(s, policy, verdict, methods[kind], err) : POSI_OK;
}

/* To aim for. A run's regret over thousands of arms is itself a mean of many parts, and so near
 * normal. */
static double fewest_episodes(const posi_solver *s, const posi_entrant *e)
{
    return e->player->steadier
               ? fmax(POSI_FEW_EPISODES / posi_arms_effort(s->arms), POSI_SHORTEST_PROOF)
               : POSI_FEW_EPISODES;
}

/* Enough episodes for a margin that is small beside the gap, or that meets the one wanted. The
 * trial settles this beforehand, since stopping on a lucky mean would flatter the policy. */
static double count_episodes(const posi_solver *s, const posi_entrant *e, double share)
{
    double gap = s->best.upper - e->trial.tally.mean, error = posi_tally_error(&e->trial.tally);
    if (s->options.seconds > 0 && s->options.gap <= gap + 2 * error)
        return INFINITY;
    double margin = fmax(fmin(gap / 10, FINE_MARGIN * fabs(e->trial.tally.mean)),
                         (s->options.gap - gap - 2 * error) / 2);
    /* With n times the trial's episodes the margin is noise / sqrt(n) + rare / n. */
    double noise = gsl_cdf_ugaussian_Pinv(POSI_CONFIDENCE) * error / margin;
    double rare = e->rare / e->trial.tally.count / margin;
    double wanted = e->trial.tally.count * pow((noise + sqrt(noise * noise + 4 * rare)) / 2, 2);
    double affordable = share * proof_work(s) / (e->player->steadier ? 4 : 1) / e->work;
    return fmax(
        fmin(error > 0 && margin > 0 ? fmax(wanted, 10 * POSI_FEW_EPISODES) : INFINITY, affordable),
        fewest_episodes(s, e));
}

static posi_status offer_sample(posi_solver *s, double caution, posi_error *err)
{
    struct posi_floor *f = s->floor;
    posi_confidence_bound bound;
    double began = posi_clock();
    POSI_TRY(posi_returns_bound(&f->sample, &bound, err));
    f->bounding = posi_clock() - began;
    bound.lower -= (caution - 1) * (bound.noise + bound.rare);
    if (posi_bounds_cross(s->model, bound.lower, s->best.upper)) {
        posi_solver_warn_of_chance(s, bound.lower, s->best.upper);
        return POSI_OK;
    }
    if (bound.lower <= s->best.lower)
        return POSI_OK;
    posi_solver_offer(s, f->contest.favourite.player->policy, bound.lower, true,
                      f->methods[s->relaxed]);
    s->best.margin = f->sample.tally.mean - bound.lower;
    if (bound.unmet.most - bound.unmet.least > bound.noise + bound.rare)
        s->best.unmet = bound.unmet;
    return POSI_OK;
}

/* The clock and Ctrl-C leave the episodes that were finished. */
static posi_status add_episodes(posi_solver *s, double share, posi_error *err)
{
    struct posi_floor *f = s->floor;
    const posi_entrant *e = &f->contest.favourite;
    double episodes = count_episodes(s, e, share), fewest = fewest_episodes(s, e);
    double left = posi_budget_seconds(&s->budget) - 2 * f->bounding;
    double seconds =
        fmin(fmax(share * left, 1.5 * fewest * e->seconds), (share < 1 ? 0.3 : 0.98) * left);
    g_auto(posi_deadline) outer G_GNUC_UNUSED = posi_deadline_in(seconds);
    while (f->sample.tally.count < episodes) {
        double count = CLAMP(episodes - f->sample.tally.count, 1, ceil(2e7 / e->work));
        POSI_TRY(posi_returns_add(&f->sample, s->model, e->player, (int64_t)count, f->rng, err));
        double margin =
            gsl_cdf_ugaussian_Pinv(POSI_CONFIDENCE) * posi_tally_error(&f->sample.tally);
        posi_solver_show(s, fmax(s->best.lower, f->sample.tally.mean - margin));
    }
    return POSI_OK;
}

posi_status posi_plan_proof(posi_solver *s, double share, posi_error *err)
{
    struct posi_floor *f = s->floor;
    const posi_entrant *e = &f->contest.favourite;
    if (!e->player || s->proved || s->guide_value <= fmax(s->best.lower, s->searched) ||
        posi_solver_is_done(s))
        return POSI_OK;
    if (!f->sample.simulator) {
        f->sample = (posi_returns){.steps = e->trial.steps,
                                   .steadier = e->player->steadier,
                                   .scenarios = posi_scenarios_of(s->options.seed, 1)};
        POSI_TRY(posi_returns_start(&f->sample, s->model, err));
    }
    g_auto(posi_error) failure = {0};
    posi_status status = add_episodes(s, share, &failure);
    /* Below that aim, the margin for rare episodes is most of what the amounts met allow. */
    if (f->sample.tally.count >= POSI_SHORTEST_PROOF) {
        s->guide_value = f->sample.tally.mean;
        POSI_TRY(offer_sample(s, share < 1 ? CAUTION : 1, err));
    }
    s->proved = share == 1;
    return status == POSI_OK ? POSI_OK : posi_error_move(err, &failure);
}

static posi_status open_floor(posi_solver *s, posi_error *err)
{
    if (s->options.attended)
        s->budget.deadline = fmax(s->budget.deadline, s->began + POSI_FLOOR_SECONDS);
    double work = proof_work(s) * s->budget.limit / posi_planner_work(&s->options);
    POSI_TRY(POSI_NEW(s->floor, 1, err));
    s->floor->contest =
        (posi_contest){.model = s->model,
                       .seed = s->options.seed,
                       .proof = posi_solver_budget(s, work, is_searching(s) ? POSI_PROOF_SHARE : 1),
                       .overtime = POSI_USUAL_OVERTIME,
                       .bar = fmax(s->best.lower, s->searched)};
    return posi_random_new(s->options.seed, 1, &s->floor->rng, err);
}

static posi_status try_priced(posi_solver *s, posi_error *err)
{
    struct posi_floor *f = s->floor;
    posi_budget trial = share_of(s, 2 * TRIAL_SHARE);
    posi_placing verdict;
    f->has_priced = true;
    POSI_TRY(
        posi_solver_excuse(posi_contest_enter(&f->contest, s->priced, &trial, &verdict, err), err));
    /* Where there is no time to try it on many arms, no other policy is likely to be better. */
    if (verdict == POSI_TOO_SLOW && s->options.seconds > 0 && s->arms->count >= MANY_ARMS)
        f->next = POSI_CHEAP_KINDS;
    return record(s, s->priced, verdict, priced_methods, err);
}

posi_status posi_plan_floor(posi_solver *s, double share, posi_error *err)
{
    if (!s->floor)
        POSI_TRY(open_floor(s, err));
    struct posi_floor *f = s->floor;
    bool news = f->next < POSI_CHEAP_KINDS || (s->priced && !f->has_priced);
    if (s->priced && !f->has_priced)
        POSI_TRY(try_priced(s, err));
    for (; f->next < POSI_CHEAP_KINDS && !posi_solver_is_done(s); f->next++) {
        POSI_TRY(try_cheap(s, f->next, err));
        /* The better of the quickest is proved at once, in case no time is left for others. */
        if (f->next == POSI_RANDOM && !s->priced && s->options.seconds > 0)
            POSI_TRY(posi_solver_excuse(posi_plan_proof(s, TRIAL_SHARE / 3, err), err));
    }
    /* If none could be tried, the mean-field policy is the likeliest to be of use. */
    const posi_policy *hope = f->contest.made[POSI_MEAN_FIELD];
    if (!s->guide && !s->priced && hope)
        posi_solver_prefer(s, hope, methods[POSI_MEAN_FIELD][s->relaxed]);
    return news ? posi_plan_proof(s, is_searching(s) ? share / 3 : share, err) : POSI_OK;
}

posi_status posi_plan_online(posi_solver *s, double share, posi_error *err)
{
    posi_contest *contest = &s->floor->contest;
    const posi_entrant *e = &contest->favourite;
    double episodes = s->options.seconds > 0 ? posi_budget_seconds(&s->budget) / e->seconds
                                             : contest->proof.limit / e->work;
    double decisions =
        e->trial.played / e->trial.tally.count * (1 + (s->model->layout->query_max > 0));
    double simulations = 2 * episodes / ONLINE_EPISODES / decisions;
    if (!e->player || !(simulations >= FEWEST_SIMULATIONS))
        return POSI_OK;
    g_autoptr(posi_policy) policy = NULL;
    posi_online_options options = {(int64_t)fmin(simulations, MOST_SIMULATIONS),
                                   .rollout = s->guide};
    posi_budget trial = share_of(s, share);
    posi_placing verdict;
    POSI_TRY(posi_policy_online(s->model, options, &policy, err));
    POSI_TRY(posi_contest_enter(contest, policy, &trial, &verdict, err));
    return record(s, policy, verdict, online_methods, err);
}
