/* candidates.c - The models among which one run of a learner chooses. */
#include "learn/model_based/candidates.h"

#include "base/process.h"
#include "base/vector.h"
#include "check/revealing.h"
#include "infer/fit.h"
#include "learn/model_based/confidence.h"
#include "learn/placeholders.h"

#include <string.h>

/* Added to each count when fitting tables, so that the estimate rules nothing out. */
static const double SMOOTHING = 0.1;
/* A random start is tried at every so many refits, while a likelihood is less work than this. */
enum { RESTART_EVERY = 4, RESTART_WORK = 100000 };

#define MISFIT                                                                                     \
    "no model of the learner's class fits the episodes, so its guarantee does not apply; widen "   \
    "the class, or use tables()"

static bool is_list(const posi_candidates *candidates)
{
    return candidates->class->kind == POSI_CLASS_LIST;
}

static posi_status exclude_unrevealing(posi_candidates *candidates, posi_error *err)
{
    bool any = false;
    for (int32_t i = 0; i < candidates->count; i++) {
        bool holds;
        POSI_TRY(posi_revealing_holds(candidates->members[i]->model, 1, candidates->settings->alpha,
                                      &holds, err));
        candidates->excluded[i] = !holds;
        any |= holds;
    }
    if (!any)
        return posi_fail(err, POSI_EINPUT,
                         "no model of the class is revealing with alpha = %g; lower `alpha`, or "
                         "leave it out",
                         candidates->settings->alpha);
    return POSI_OK;
}

static posi_status init_list(posi_candidates *candidates, posi_error *err)
{
    const posi_class *class = candidates->class;
    POSI_TRY(POSI_GROW(candidates->members, class->count, err));
    POSI_TRY(POSI_GROW(candidates->log_weights, class->count, err));
    POSI_TRY(POSI_NEW(candidates->excluded, class->count, err));
    for (; candidates->count < class->count; candidates->count++)
        candidates->members[candidates->count] = posi_member_ref(class->members[candidates->count]);
    return isnan(candidates->settings->alpha) ? POSI_OK : exclude_unrevealing(candidates, err);
}

posi_status posi_candidates_init(posi_candidates *candidates, const posi_model_based *settings,
                                 const posi_task *task, posi_error *err)
{
    candidates->settings = settings;
    candidates->task = task;
    POSI_TRY(posi_model_based_class(settings, task->shape, &candidates->class, err));
    posi_pseudocounts pseudocounts = {SMOOTHING, settings->concentration};
    POSI_TRY(posi_evidence_init(&candidates->evidence, candidates->class, pseudocounts, task, err));
    candidates->pace = (posi_pace){&candidates->evidence, .growth = settings->growth};
    if (candidates->class->tables)
        POSI_TRY(posi_placeholders_warn(task, candidates->class->tables->known, err));
    if (is_list(candidates))
        return init_list(candidates, err);
    POSI_TRY(posi_estimator_centre(candidates->evidence.estimator, &candidates->best, err));
    return posi_estimator_centre(candidates->evidence.estimator, &candidates->drawn, err);
}

static void drop_candidates(posi_candidates *candidates)
{
    while (candidates->count > 0)
        posi_member_unref(candidates->members[--candidates->count]);
}

void posi_candidates_clear(posi_candidates *candidates)
{
    drop_candidates(candidates);
    posi_pace_clear(&candidates->pace);
    posi_evidence_clear(&candidates->evidence);
    POSI_FREE(candidates->members, candidates->log_weights, candidates->excluded, candidates->best,
              candidates->drawn);
    g_clear_pointer(&candidates->class, posi_class_unref);
}

/* The point that the learner has been moving. */
static double *leading_point(const posi_candidates *candidates)
{
    return candidates->refits > 0 ? candidates->best : candidates->drawn;
}

posi_status posi_candidates_update(void *state, const posi_episode *episode, posi_error *err)
{
    posi_candidates *candidates = state;
    POSI_TRY(posi_pace_watch(&candidates->pace, episode, err));
    return posi_evidence_add(&candidates->evidence, episode, leading_point(candidates), err);
}

posi_status posi_candidates_keep(void *state, posi_ledger *ledger, posi_error *err)
{
    posi_candidates *candidates = state;
    POSI_TRY(posi_evidence_keep(&candidates->evidence, leading_point(candidates), ledger, err));
    if (ledger->loading && !is_list(candidates))
        memcpy(candidates->best, candidates->drawn,
               sizeof *candidates->best * candidates->evidence.estimator->size);
    return POSI_OK;
}

posi_status posi_candidates_plan(posi_candidates *candidates, int32_t i, bool valued,
                                 posi_error *err)
{
    posi_member *member = candidates->members[i];
    /* A list's plans are kept for all runs, so no one run's lack of time may spoil them. */
    g_auto(posi_deadline) outer G_GNUC_UNUSED =
        is_list(candidates) ? posi_deadline_lift() : posi_deadline_in(INFINITY);
    g_auto(posi_account) common = {0};
    if (is_list(candidates))
        posi_account_open_common(&common);
    POSI_TRY(valued ? posi_member_solve(member, err) : posi_member_plan(member, err));
    candidates->inexact |= !member->exact;
    return POSI_OK;
}

static bool is_admitted(const posi_candidates *candidates, int32_t i)
{
    return !candidates->excluded[i] &&
           !(candidates->settings->weights && candidates->settings->weights[i] == 0);
}

/* Put a list's log-likelihoods in `log_weights`, and return the most likely member. If every
 * member has called something impossible, those that did so least often remain. */
static int32_t list_likelihoods(posi_candidates *candidates)
{
    const posi_score *scores = candidates->evidence.scores;
    int32_t best = -1;
    for (int32_t i = 0; i < candidates->count; i++)
        if (is_admitted(candidates, i) &&
            (best < 0 || scores[i].impossible < scores[best].impossible ||
             (scores[i].impossible == scores[best].impossible && scores[i].log > scores[best].log)))
            best = i;
    for (int32_t i = 0; i < candidates->count; i++)
        candidates->log_weights[i] =
            is_admitted(candidates, i) && scores[i].impossible == scores[best].impossible
                ? scores[i].log
                : -INFINITY;
    return best;
}

/* Set `renewed` if a continuous class is to be refitted now, from this point. */
static posi_status start_refit(posi_candidates *candidates, double *point, posi_error *err)
{
    candidates->renewed = candidates->evidence.seen >= candidates->pace.due;
    if (!candidates->renewed)
        return POSI_OK;
    drop_candidates(candidates);
    POSI_TRY(posi_evidence_refresh(&candidates->evidence, err));
    return posi_pace_review(&candidates->pace, point, err);
}

/* Before a choice among a list's members. */
static posi_status start_choice(posi_candidates *candidates, posi_error *err)
{
    if (candidates->evidence.unbroken) {
        posi_pace_schedule(&candidates->pace, true);
        POSI_TRY(posi_evidence_refresh(&candidates->evidence, err));
    }
    /* An agent never comes to its test of fit. */
    if (candidates->task->foreign &&
        candidates->evidence.scores[list_likelihoods(candidates)].impossible > 0)
        posi_warn(MISFIT);
    return POSI_OK;
}

/* Takes over the member. */
static posi_status add_candidate(posi_candidates *candidates, posi_member *member, posi_error *err)
{
    g_autoptr(posi_member) owned = member;
    POSI_TRY(POSI_GROW(candidates->members, (size_t)candidates->count + 1, err));
    POSI_TRY(POSI_GROW(candidates->log_weights, (size_t)candidates->count + 1, err));
    candidates->members[candidates->count++] = g_steal_pointer(&owned);
    return POSI_OK;
}

static posi_status add_point(posi_candidates *candidates, const double *point, posi_error *err)
{
    g_autoptr(posi_model) model = NULL;
    POSI_TRY(candidates->evidence.estimator->type->model(candidates->evidence.estimator, point,
                                                         &model, err));
    posi_member *member = posi_member_new(model, POSI_PLAN_WORK);
    member->quick = candidates->pace.quick;
    return add_candidate(candidates, member, err);
}

static posi_status generalise(posi_candidates *candidates, posi_error *err)
{
    posi_estimator *e = candidates->evidence.estimator;
    return e->type->generalise ? e->type->generalise(e, candidates->best, err) : POSI_OK;
}

static posi_status refit(posi_candidates *candidates, posi_error *err)
{
    posi_ascent ascent = {.iterations = 30, .tolerance = 0.01};
    int32_t starts = candidates->refits++ % RESTART_EVERY == 0 &&
                     candidates->evidence.estimator->work < RESTART_WORK;
    POSI_TRY(posi_estimator_maximise(candidates->evidence.estimator, starts, candidates->best,
                                     &ascent, NULL, err));
    return generalise(candidates, err);
}

/* Ties in value go to the more likely model. */
static posi_status list_optimist(posi_candidates *candidates, posi_member **out, posi_error *err)
{
    POSI_TRY(start_choice(candidates, err));
    int32_t choice = list_likelihoods(candidates);
    const double *logs = candidates->log_weights;
    double floor = logs[choice] - posi_model_based_beta(candidates->settings, candidates->task, 0);
    double tie = 1e-9 * posi_model_based_unit(candidates->task->shape);
    POSI_TRY(posi_candidates_plan(candidates, choice, true, err));
    for (int32_t i = 0; i < candidates->count; i++) {
        if (logs[i] < floor || logs[i] == -INFINITY)
            continue;
        POSI_TRY(posi_candidates_plan(candidates, i, true, err));
        double gain = candidates->members[i]->value - candidates->members[choice]->value;
        if (gain > tie || (gain >= -tie && logs[i] > logs[choice]))
            choice = i;
    }
    *out = candidates->members[choice];
    return POSI_OK;
}

static int32_t count_parameters(const posi_class *class)
{
    return class->tables ? class->tables->size - class->tables->nrows : class->family.size;
}

posi_status posi_candidates_optimistic(posi_candidates *candidates, posi_member **out,
                                       posi_error *err)
{
    if (is_list(candidates))
        return list_optimist(candidates, out, err);
    POSI_TRY(start_refit(candidates, candidates->best, err));
    if (candidates->renewed) {
        POSI_TRY(refit(candidates, err));
        POSI_TRY(posi_pace_choose_planner(&candidates->pace, candidates->best, err));
        posi_pace_schedule(&candidates->pace, false);
        posi_confidence_set set = {.estimator = candidates->evidence.estimator,
                                   .centre = candidates->best,
                                   .beta =
                                       posi_model_based_beta(candidates->settings, candidates->task,
                                                             count_parameters(candidates->class)),
                                   .alpha = candidates->settings->alpha,
                                   .work = POSI_PLAN_WORK,
                                   .quick = candidates->pace.quick};
        posi_member *member;
        POSI_TRY(posi_confidence_search(&set, &member, err));
        POSI_TRY(add_candidate(candidates, member, err));
    }
    *out = candidates->members[0];
    return posi_candidates_plan(candidates, 0, false, err);
}

/* Leave the most likely point in `best`, and warn if the leading one was far from that. */
static posi_status conclude(posi_candidates *candidates, posi_error *err)
{
    posi_estimator *e = candidates->evidence.estimator;
    bool poor = false;
    if (candidates->concluded)
        return POSI_OK;
    candidates->concluded = true;
    memmove(candidates->best, leading_point(candidates), sizeof *candidates->best * e->size);
    POSI_TRY(posi_evidence_refresh(&candidates->evidence, err));
    POSI_TRY(posi_estimator_review(e, candidates->best, &poor, err));
    if (poor)
        posi_warn(
            "the learner's latest model explains its data far worse than a fresh fit does, so "
            "its regret may say little about the method; try a lower `growth`, a smaller "
            "class, or tables(m, known = ...)");
    return generalise(candidates, err);
}

posi_status posi_candidates_best(posi_candidates *candidates, posi_member **out, posi_error *err)
{
    int32_t best = 0;
    if (is_list(candidates)) {
        POSI_TRY(posi_evidence_refresh(&candidates->evidence, err));
        best = list_likelihoods(candidates);
    } else {
        POSI_TRY(conclude(candidates, err));
        drop_candidates(candidates);
        candidates->pace.due = 0;
        POSI_TRY(add_point(candidates, candidates->best, err));
    }
    *out = candidates->members[best];
    return posi_candidates_plan(candidates, best, false, err);
}

posi_status posi_candidates_weigh(posi_candidates *candidates, int32_t draws, posi_error *err)
{
    const posi_model_based *settings = candidates->settings;
    if (is_list(candidates)) {
        POSI_TRY(start_choice(candidates, err));
        list_likelihoods(candidates);
        for (int32_t i = 0; i < candidates->count; i++)
            candidates->log_weights[i] = settings->eta * candidates->log_weights[i] +
                                         (settings->weights ? log(settings->weights[i]) : 0);
        return POSI_OK;
    }
    POSI_TRY(start_refit(candidates, candidates->drawn, err));
    if (candidates->renewed)
        while (candidates->count < draws) {
            POSI_TRY(candidates->evidence.estimator->type->sample_posterior(
                candidates->evidence.estimator, settings->eta, candidates->drawn, err));
            POSI_TRY(posi_pace_choose_planner(&candidates->pace, candidates->drawn, err));
            posi_pace_schedule(&candidates->pace,
                               candidates->pace.quick && candidates->class->tables);
            POSI_TRY(add_point(candidates, candidates->drawn, err));
        }
    memset(candidates->log_weights, 0, sizeof *candidates->log_weights * candidates->count);
    return POSI_OK;
}

void posi_candidates_normalise(posi_candidates *candidates)
{
    double *weights = candidates->log_weights, top = -INFINITY, sum = 0;
    for (int32_t i = 0; i < candidates->count; i++)
        top = fmax(top, weights[i]);
    for (int32_t i = 0; i < candidates->count; i++) {
        weights[i] = weights[i] - top > -700 ? exp(weights[i] - top) : 0;
        sum += weights[i];
    }
    posi_divide(weights, candidates->count, sum);
}

static posi_status test_fit(posi_candidates *candidates, bool *misfit, posi_error *err)
{
    const posi_shape *shape = candidates->task->shape;
    const posi_model *model = candidates->class->example;
    if (is_list(candidates)) {
        int32_t best = list_likelihoods(candidates);
        model = candidates->members[best]->model;
        *misfit = candidates->evidence.scores[best].impossible > 0;
    }
    g_autoptr(posi_shape) own = NULL;
    if (!shape->known_reward)
        POSI_TRY(posi_shape_new(model, true, &own, err));
    posi_sample sample = {candidates->evidence.sample.count, candidates->evidence.sample.episodes};
    const double *from = candidates->best;
    return *misfit ? POSI_OK
                   : posi_fit_test(candidates->class, own ? own : shape, sample, from,
                                   candidates->task->rng, misfit, err);
}

posi_status posi_candidates_finish(posi_candidates *candidates, posi_recommendation *recommendation,
                                   posi_error *err)
{
    bool misfit = false;
    if (!is_list(candidates))
        POSI_TRY(conclude(candidates, err));
    POSI_TRY(test_fit(candidates, &misfit, err));
    if (misfit)
        posi_warn(MISFIT);
    if (!is_list(candidates))
        recommendation->approximate =
            "a continuous class is sampled or searched locally, and only as the data grow";
    else if (candidates->inexact)
        recommendation->approximate =
            "the plans for the class's models are not known to be optimal";
    return POSI_OK;
}
