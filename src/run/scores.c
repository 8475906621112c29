/* scores.c - Add up the reward and the measures of simulated episodes. */
#include "run/scores.h"

#include "model/mean_reward.h"
#include "model/measures.h"
#include "model/objective.h"

#include <gsl/gsl_cdf.h>

/* How often chance alone passes for a drift, on each side; and the drift that rounding gives. */
#define FALSE_ALARM 2e-4
#define ROUNDING 1e-10

static posi_status find_terms(posi_scores *s, const posi_model *model, bool replayed,
                              posi_error *err)
{
    g_autoptr(posi_model) paid = NULL;
    s->measures = model->measures;
    POSI_TRY(POSI_NEW(s->terms, (size_t)s->measures->count, err));
    POSI_TRY(posi_forest_new(&s->forest, err));
    POSI_TRY(posi_model_of_measures(model, &paid, err));
    return posi_mean_rewards(paid, replayed, s->forest, s->terms, err);
}

posi_status posi_scores_new(const posi_model *model, bool measured, bool replayed,
                            posi_scores **out, posi_error *err)
{
    g_autoptr(posi_scores) s = g_new0(posi_scores, 1);
    s->width = 1 + (measured ? posi_measure_count(model) : 0);
    POSI_TRY(POSI_NEW(s->kinds, (size_t)s->width, err));
    if (s->width > 1)
        POSI_TRY(find_terms(s, model, replayed, err));
    if (posi_objective_is_average(model) && !replayed)
        POSI_TRY(posi_one_way_init(&s->one_way, model, err));
    *out = g_steal_pointer(&s);
    return POSI_OK;
}

void posi_scores_free(posi_scores *scores)
{
    if (!scores)
        return;
    posi_one_way_clear(&scores->one_way);
    posi_forest_unref(scores->forest);
    POSI_FREE(scores->terms, scores->kinds);
    g_free(scores);
}

void posi_scores_open(posi_scores *scores)
{
    for (int32_t kind = 0; kind < scores->width; kind++)
        posi_fill(scores->kinds[kind].sums, POSI_WINDOWS, 0);
    scores->at_risk = false;
}

void posi_scores_watch(void *scores, const int32_t *frame, double amount, double weight)
{
    posi_scores *s = scores;
    int32_t step = frame[0];
    s->last_paid = amount != 0 ? step + 1 : step > 0 ? s->last_paid : 0;
    if (step < s->warm_up)
        return;
    int32_t window = s->window > 0 ? (step - s->warm_up) / s->window : 0;
    s->kinds[0].sums[window] += weight * amount;
    for (int32_t t = 0; s->measures && t < s->measures->count; t++)
        s->kinds[1 + s->measures->clauses[t].name].sums[window] +=
            weight * posi_diagram_walk(s->terms[t], frame)->mean;
    if (window == POSI_WINDOWS - 1 && !s->at_risk) {
        const posi_var *risky = posi_one_way_at_risk(&s->one_way, frame);
        s->at_risk = risky != NULL;
        s->risky = risky ? risky : s->risky;
    }
}

void posi_scores_close(posi_scores *scores, double rounds)
{
    double window = scores->window;
    for (posi_earnings *score = scores->kinds; score < scores->kinds + scores->width; score++) {
        double *sums = score->sums;
        score->latest =
            posi_sum(sums, POSI_WINDOWS) / (window > 0 ? POSI_WINDOWS * window : rounds);
        posi_tally_add(&score->tally, score->latest);
        if (window > 0) {
            posi_tally_add(&score->drift, (sums[2] - sums[0]) / window);
            posi_tally_add(&score->late_drift, (sums[2] - sums[1]) / window);
        }
    }
    scores->nrisky += scores->at_risk;
}

double posi_score_drift(const posi_earnings *score)
{
    const posi_tally *drift = &score->drift;
    if (drift->count < 2)
        return 0;
    double chance = gsl_cdf_tdist_Qinv(FALSE_ALARM, drift->count - 1) * posi_tally_error(drift);
    return fabs(drift->mean) > chance + ROUNDING * fabs(score->tally.mean) ? drift->mean : 0;
}

bool posi_score_drifts_on(const posi_earnings *score)
{
    double drift = posi_score_drift(score), late = score->late_drift.mean;
    return drift != 0 && fabs(late) > fabs(drift - late) / 2;
}
