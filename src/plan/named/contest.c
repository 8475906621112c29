/* contest.c - Paired trials of policies. */
#include "plan/named/contest.h"

#include "plan/large/policies.h"
#include "plan/named/policies.h"
#include "plan/named/repetition.h"
#include "run/random_policy.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

enum { MOST_TRIALS = 20000, FEW_STEPS = 10, FAIR_TRIALS = 8 };
/* By the chance of being so far from a tie: when a rival is dropped at once, when a call is close,
 * and when a rival wins one. */
#define FAR_BEHIND 1e-3
#define CLOSE 0.02
#define WINNING 0.25
#define UNSURE 0.1 /* the same, after too few episodes */
/* Differences below this share of the value are not worth more episodes. */
#define SLIGHT 1e-3
/* The handicap of a policy that is too slow for any bound. */
#define NO_PROOF 1e250

static void entrant_clear(posi_entrant *e)
{
    posi_player_close(e->player);
    posi_returns_clear(&e->trial);
    gsl_rng_free(e->rng);
    posi_free(e->returns);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_entrant, entrant_clear)

void posi_contest_clear(posi_contest *contest)
{
    entrant_clear(&contest->favourite);
    for (posi_cheap kind = 0; kind < POSI_CHEAP_KINDS; kind++)
        posi_policy_unref(contest->made[kind]);
}

static bool is_timed(const posi_budget *budget)
{
    return isfinite(budget->deadline);
}

/* What a proof would take from its mean. */
static double handicap(const posi_contest *contest, const posi_entrant *e)
{
    double count = is_timed(&contest->proof) ? posi_budget_seconds(&contest->proof) / e->seconds
                                             : contest->proof.limit / e->work;
    if (count < 1.5 * POSI_SHORTEST_PROOF && is_timed(&contest->proof))
        return NO_PROOF / (1 + fmax(count, 0));
    count = fmax(count, POSI_SHORTEST_PROOF);
    return gsl_cdf_ugaussian_Pinv(POSI_CONFIDENCE) * posi_tally_error(&e->trial.tally) *
               sqrt(e->trial.tally.count / count) +
           e->rare / count;
}

static double doubt(const posi_tally *lead, double chance)
{
    return posi_tally_error(lead) * gsl_cdf_tdist_Qinv(chance, lead->count - 1);
}

/* Whether a mean is far below a level. It is judged each time that the episodes have doubled. */
static bool is_far_below(const posi_tally *tally, double level)
{
    int64_t count = (int64_t)tally->count;
    return count >= 4 && (count & (count - 1)) == 0 &&
           tally->mean + doubt(tally, FAR_BEHIND) < level;
}

/* Even if it had no handicap. A few episodes that are all alike may have missed a rare gain. */
static bool is_behind(const posi_contest *contest, const posi_entrant *e, const posi_tally *lead)
{
    return (lead->count > 0 && is_far_below(lead, -handicap(contest, &contest->favourite))) ||
           (e->trial.tally.count >= POSI_FEW_EPISODES / 2.0 &&
            is_far_below(&e->trial.tally, contest->bar));
}

static posi_status play_one(const posi_model *model, posi_entrant *e, posi_budget *trial,
                            posi_error *err)
{
    double began = posi_clock();
    int32_t count = (int32_t)e->trial.tally.count;
    POSI_TRY(POSI_GROW(e->returns, (size_t)count + 1, err));
    POSI_TRY(posi_returns_add(&e->trial, model, e->player, 1, e->rng, err));
    e->returns[count] = e->trial.latest;
    e->seconds += (posi_clock() - began - e->seconds) / (count + 1);
    trial->spent += e->work * (e->trial.steadier ? 3 : 1);
    return POSI_OK;
}

static bool is_spent(const posi_budget *trial)
{
    return (is_timed(trial) ? posi_budget_seconds(trial) : posi_budget_left(trial)) <= 0;
}

/* `lead` gets how far each episode is ahead of the favourite's. This adds one more. */
static posi_status play_pair(posi_contest *contest, posi_entrant *e, posi_budget *trial,
                             posi_tally *lead, posi_error *err)
{
    posi_entrant *both[] = {e, &contest->favourite};
    int32_t next = (int32_t)lead->count;
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++)
        if (both[i]->trial.tally.count == next)
            POSI_TRY(play_one(contest->model, both[i], trial, err));
    posi_tally_add(lead, e->returns[next] - contest->favourite.returns[next]);
    return POSI_OK;
}

/* The favourite plays only if the two are kept `level`. */
static posi_status play(posi_contest *contest, posi_entrant *e, bool level, posi_budget *trial,
                        posi_tally *lead, posi_error *err)
{
    const posi_tally *own = &e->trial.tally;
    while ((level ? lead : own)->count < MOST_TRIALS && !is_behind(contest, e, lead) &&
           (own->count < 2 || !is_spent(trial)))
        POSI_TRY(level || own->count < contest->favourite.trial.tally.count
                     ? play_pair(contest, e, trial, lead, err)
                     : play_one(contest->model, e, trial, err));
    return POSI_OK;
}

/* A close call gets more rounds, each of so much `work` or so many `seconds`. */
static posi_status judge(posi_contest *contest, posi_entrant *e, double work, double seconds,
                         posi_tally *lead, posi_placing *verdict, posi_error *err)
{
    double edge = handicap(contest, &contest->favourite) - handicap(contest, e);
    while (contest->overtime >= 1 && fabs(lead->mean + edge) < doubt(lead, CLOSE) &&
           posi_tally_error(lead) > SLIGHT * fabs(e->trial.tally.mean) / 2 &&
           lead->count < MOST_TRIALS && !is_behind(contest, e, lead)) {
        posi_budget round = posi_budget_new(work, seconds);
        g_auto(posi_deadline) outer G_GNUC_UNUSED = posi_deadline_in(2 * seconds);
        contest->overtime--;
        POSI_TRY(posi_budget_forgive(play(contest, e, true, &round, lead, err), err));
    }
    /* A narrow win on a handful of episodes is mostly luck. */
    while (lead->count < FAIR_TRIALS && lead->mean + edge > doubt(lead, WINNING) &&
           lead->mean + edge <= doubt(lead, FAR_BEHIND) &&
           (e->seconds + contest->favourite.seconds) * lead->count <
               posi_budget_seconds(&contest->proof) / 8)
        POSI_TRY(play_pair(contest, e, &(posi_budget){0}, lead, err));
    *verdict = lead->mean + edge > doubt(lead, lead->count < FAIR_TRIALS ? UNSURE : WINNING)
                   ? POSI_AHEAD
               : lead->mean >= -doubt(lead, CLOSE) ? POSI_TIED
                                                   : POSI_BEATEN;
    return POSI_OK;
}

/* Two episodes must leave time for a proof. None is played if they would not. */
static posi_status first_round(posi_contest *contest, const posi_policy *policy, posi_entrant *e,
                               posi_budget *trial, posi_tally *lead, posi_error *err)
{
    const posi_model *model = contest->model;
    g_auto(posi_deadline) outer G_GNUC_UNUSED =
        posi_deadline_in(posi_budget_seconds(trial) + posi_budget_seconds(&contest->proof) / 8);
    POSI_TRY(posi_player_open(policy, model->layout, model, &e->player, err));
    double reach = posi_budget_reach(&contest->proof);
    double most = (is_timed(&contest->proof) ? 0.7 : 1.5) * reach / POSI_SHORTEST_PROOF;
    /* Finding the length of an episode may take playing some. */
    if (posi_evaluate_step_work(model, e->player) * MIN(model->layout->horizon, FEW_STEPS) > most)
        return POSI_OK;
    int32_t steps = posi_returns_length(model, e->player, reach / 2, e->player->steadier, &e->work);
    if (e->work > most)
        return POSI_OK;
    e->trial = (posi_returns){.steps = steps,
                              .steadier = e->player->steadier,
                              .scenarios = posi_scenarios_of(contest->seed, 0)};
    POSI_TRY(posi_random_new(contest->seed, 0, &e->rng, err));
    POSI_TRY(posi_returns_start(&e->trial, model, err));
    return play(contest, e, false, trial, lead, err);
}

posi_status posi_contest_enter(posi_contest *contest, const posi_policy *policy, posi_budget *trial,
                               posi_placing *verdict, posi_error *err)
{
    g_auto(posi_entrant) e = {0};
    posi_tally lead = {0};
    double seconds = posi_budget_seconds(trial);
    *verdict = POSI_TOO_SLOW;
    POSI_TRY(first_round(contest, policy, &e, trial, &lead, err));
    if (e.trial.tally.count == 0)
        return POSI_OK;
    *verdict = is_behind(contest, &e, &lead) ? POSI_BEATEN : POSI_AHEAD;
    if (*verdict == POSI_BEATEN)
        return POSI_OK;
    /* An `until` may have made its episodes shorter than they could be. */
    e.work = fmin(e.work, posi_evaluate_step_work(contest->model, e.player) * 1.5 * e.trial.played /
                              e.trial.tally.count);
    POSI_TRY(posi_returns_rare(&e.trial, &e.rare, err));
    e.rare *= fmax(e.trial.tally.count, -log1p(-POSI_CONFIDENCE));
    if (contest->favourite.player)
        POSI_TRY(judge(contest, &e, trial->limit, seconds, &lead, verdict, err));
    if (*verdict == POSI_AHEAD)
        POSI_SWAP(contest->favourite, e);
    return POSI_OK;
}

static posi_status make(const posi_contest *contest, posi_cheap kind, posi_budget *making,
                        posi_budget trial, posi_policy **out, posi_error *err)
{
    const posi_model *model = contest->model;
    g_auto(posi_deadline) outer G_GNUC_UNUSED = posi_deadline_in(posi_budget_seconds(making));
    switch (kind) {
    case POSI_WHITTLE:
        return posi_policy_whittle(model, out, err);
    case POSI_MYOPIC:
        return posi_policy_myopic(model, out, err);
    case POSI_BEST_FIXED:
        return posi_policy_best_fixed(model, out, err);
    case POSI_QMDP:
        return posi_policy_qmdp(model, making, out, err);
    case POSI_GITTINS:
        return posi_policy_gittins(model, making, out, err);
    case POSI_LIKELIEST:
    case POSI_GREEDY_GITTINS: /* each is a variant of the kind before it */
        if (!contest->made[kind - 1])
            return posi_fail(err, POSI_ELIMIT, "there is no policy to vary");
        return (kind == POSI_LIKELIEST ? posi_policy_likeliest : posi_policy_greedy_gittins)(
            contest->made[kind - 1], out, err);
    case POSI_MEAN_FIELD:
    case POSI_MEAN_FIELD_SHORT:
        return posi_policy_mean_field(model, kind == POSI_MEAN_FIELD ? POSI_USUAL_LOOK_AHEAD : 2,
                                      out, err);
    case POSI_REPEATED:
        return posi_best_repetition(model, contest->seed, trial, out, err);
    default:
        return posi_policy_random(out, err);
    }
}

posi_status posi_contest_try(posi_contest *contest, posi_cheap kind, posi_budget making,
                             posi_budget trial, posi_policy **out, posi_placing *verdict,
                             posi_error *err)
{
    *verdict = POSI_TOO_SLOW;
    double seconds = posi_budget_seconds(&trial);
    POSI_TRY(make(contest, kind, &making, trial, out, err));
    contest->made[kind] = posi_policy_ref(*out);
    trial = posi_budget_new(trial.limit, seconds);
    return posi_contest_enter(contest, *out, &trial, verdict, err);
}
