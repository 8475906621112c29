/* contest.c - Paired trials of policies. */
#include "plan/named/contest.h"

#include "model/row.h"
#include "plan/large/policies.h"
#include "plan/named/policies.h"
#include "run/random_policy.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

enum { MOST_TRIALS = 20000, LOOK_AHEAD = 8, MOST_REPEATED = 1024 };
/* A rival is dropped once it is this many standard errors behind, or thereabouts. */
#define FAR_BEHIND 1e-3

static void entrant_clear(posi_entrant *e)
{
    posi_player_close(e->player);
    posi_free(e->returns);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_entrant, entrant_clear)

void posi_contest_clear(posi_contest *contest)
{
    entrant_clear(&contest->favourite);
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
    count = fmax(count, 1);
    return gsl_cdf_ugaussian_Pinv(POSI_CONFIDENCE) * posi_tally_error(&e->trial) *
               sqrt(e->trial.count / count) +
           e->rare * fmax(e->trial.count, -log1p(-POSI_CONFIDENCE)) / count;
}

static bool is_behind(const posi_tally *lead)
{
    int64_t count = (int64_t)lead->count;
    return count >= 4 && (count & (count - 1)) == 0 &&
           lead->mean + gsl_cdf_tdist_Qinv(FAR_BEHIND, lead->count - 1) * posi_tally_error(lead) < 0;
}

/* `lead` gets how far each episode is ahead of the favourite's. */
static posi_status play(const posi_contest *contest, posi_entrant *e, posi_returns *sample,
                        posi_budget *trial, posi_tally *lead, posi_error *err)
{
    const posi_entrant *rival = &contest->favourite;
    g_autoptr(gsl_rng) rng = NULL;
    POSI_TRY(posi_random_new(contest->seed, 0, &rng, err));
    POSI_TRY(posi_returns_start(sample, contest->model, err));
    double began = posi_clock();
    for (int32_t count = 0; count < MOST_TRIALS && !is_behind(lead);) {
        if (count >= 2 && (is_timed(trial) ? posi_budget_seconds(trial) : posi_budget_left(trial)) <= 0)
            break;
        POSI_TRY(posi_returns_add(sample, contest->model, e->player, 1, rng, err));
        if (count < rival->trial.count)
            posi_tally_add(lead, sample->latest - rival->returns[count]);
        POSI_TRY(POSI_APPEND(e->returns, count, err, sample->latest));
        trial->spent += e->work * (sample->steadier ? 3 : 1);
    }
    e->trial = sample->tally;
    e->seconds = (posi_clock() - began) / e->trial.count;
    e->length = sample->played / e->trial.count;
    return POSI_OK;
}

posi_status posi_contest_enter(posi_contest *contest, const posi_policy *policy, posi_budget *trial,
                               posi_verdict *verdict, posi_error *err)
{
    const posi_model *model = contest->model;
    g_auto(posi_entrant) e = {0};
    *verdict = POSI_TOO_SLOW;
    /* Two episodes must leave time for a proof of thirty. */
    g_auto(posi_deadline) outer G_GNUC_UNUSED =
        posi_deadline_in(posi_budget_seconds(trial) + posi_budget_seconds(&contest->proof) / 8);
    POSI_TRY(posi_player_open(policy, model->layout, model, &e.player, err));
    double reach = posi_budget_reach(&contest->proof);
    e.steps = posi_returns_length(model, e.player, contest->brief ? reach / 2 : INFINITY,
                                  e.player->steadier, &e.work);
    if (e.work * POSI_FEW_EPISODES > (is_timed(&contest->proof) ? 2 : 8) * reach)
        return POSI_OK;
    g_auto(posi_returns) sample = {.steps = e.steps,
                                   .steadier = e.player->steadier,
                                   .scenarios = posi_scenarios_of(contest->seed, 0)};
    posi_tally lead = {0};
    POSI_TRY(play(contest, &e, &sample, trial, &lead, err));
    *verdict = POSI_BEATEN;
    if (is_behind(&lead))
        return POSI_OK;
    POSI_TRY(posi_returns_rare(&sample, &e.rare, err));
    if (contest->favourite.player) {
        double ahead = lead.mean - handicap(contest, &e) + handicap(contest, &contest->favourite);
        double doubt = posi_tally_error(&lead) * gsl_cdf_tdist_Qinv(0.15, lead.count - 1);
        if (!(ahead > doubt)) {
            *verdict = lead.mean >= -doubt ? POSI_TIED : POSI_BEATEN;
            return POSI_OK;
        }
    }
    *verdict = POSI_AHEAD;
    POSI_SWAP(contest->favourite, e);
    return POSI_OK;
}

/* Choices are taken in turn where they are few, and otherwise drawn. */
static posi_status try_repeated(posi_contest *contest, posi_budget all, posi_policy **out,
                                posi_verdict *verdict, posi_error *err)
{
    const posi_layout *layout = contest->model->layout;
    double count =
        posi_choice_count(layout, POSI_QUERY, NULL) * posi_choice_count(layout, POSI_ACT, NULL);
    g_autoptr(gsl_rng) rng = NULL;
    POSI_TRY(posi_random_new(contest->seed, 2, &rng, err));
    POSI_SCRATCH(int32_t, row, (size_t)layout->width, err);
    posi_row_open(layout, POSI_UNSEEN, NULL, row);
    posi_choice_put(layout, POSI_QUERY, 0, row);
    posi_choice_put(layout, POSI_ACT, 0, row);
    double share = 1 / fmin(count, MOST_REPEATED), seconds = posi_budget_seconds(&all);
    *verdict = POSI_BEATEN;
    for (int32_t i = 0; i < MOST_REPEATED && posi_budget_reach(&all) > 0; i++) {
        g_autoptr(posi_policy) policy = NULL;
        posi_budget trial = posi_budget_new(all.limit * share / 4, seconds * share / 4);
        posi_verdict own;
        POSI_TRY(posi_policy_repeated(contest->model, row, &policy, err));
        POSI_TRY(posi_budget_forgive(posi_contest_enter(contest, policy, &trial, &own, err), err));
        all.spent += is_timed(&all) ? 0 : trial.spent + 1e4 * contest->model->nrules;
        if (own == POSI_AHEAD) {
            *verdict = own;
            POSI_SWAP(*out, policy);
        } else if (own == POSI_TOO_SLOW) {
            all.spent += all.limit / 4;
        }
        if (count > MOST_REPEATED) {
            posi_choice_draw(layout, POSI_QUERY, row, &(posi_chooser){.rng = rng});
            posi_choice_draw(layout, POSI_ACT, row, &(posi_chooser){.rng = rng});
        } else if (!posi_choice_next(layout, POSI_ACT, row)) {
            if (!posi_choice_next(layout, POSI_QUERY, row))
                break;
            posi_choice_put(layout, POSI_ACT, 0, row);
        }
    }
    return POSI_OK;
}

static posi_status make(const posi_model *model, posi_cheap kind, posi_budget *making,
                        posi_policy **out, posi_error *err)
{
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
    case POSI_MEAN_FIELD:
    case POSI_MEAN_FIELD_SHORT:
        return posi_policy_mean_field(model, kind == POSI_MEAN_FIELD ? LOOK_AHEAD : 2, out, err);
    default:
        return posi_policy_random(out, err);
    }
}

posi_status posi_contest_try(posi_contest *contest, posi_cheap kind, posi_budget making,
                             posi_budget trial, posi_policy **out, posi_verdict *verdict,
                             posi_error *err)
{
    *verdict = POSI_TOO_SLOW;
    if (kind == POSI_REPEATED)
        return try_repeated(contest, trial, out, verdict, err);
    double seconds = posi_budget_seconds(&trial);
    POSI_TRY(make(contest->model, kind, &making, out, err));
    trial = posi_budget_new(trial.limit, seconds);
    return posi_contest_enter(contest, *out, &trial, verdict, err);
}
