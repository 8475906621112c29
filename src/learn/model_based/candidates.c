/* candidates.c - The models among which one run of a learner chooses. */
#include "learn/model_based/candidates.h"

#include "check/revealing.h"
#include "infer/fit.h"
#include "learn/model_based/confidence.h"

#include <string.h>

/* The planner's budget for a model that is used only until the next refit. */
static const double PLAN_WORK = 2e7;
/* Added to each count when fitting tables, so that the estimate rules nothing out. */
static const double SMOOTHING = 0.1;
/* Fresh starts are tried at every so many refits. */
enum { RESTART_EVERY = 4, SAMPLE_CELLS = 1000000 };

static bool is_list(const posi_pool *pool)
{
    return pool->class->kind == POSI_CLASS_LIST;
}

static posi_status exclude_unrevealing(posi_pool *pool, posi_error *err)
{
    bool any = false;
    for (int32_t i = 0; i < pool->count; i++) {
        bool holds;
        POSI_TRY(
            posi_revealing_holds(pool->members[i]->model, 1, pool->settings->alpha, &holds, err));
        pool->excluded[i] = !holds;
        any |= holds;
    }
    if (!any)
        return posi_fail(err, POSI_EINPUT,
                         "no model of the class is revealing with alpha = %g; lower `alpha`, or "
                         "leave it out",
                         pool->settings->alpha);
    return POSI_OK;
}

static posi_status init_list(posi_pool *pool, posi_error *err)
{
    const posi_class *class = pool->class;
    POSI_TRY(POSI_GROW(pool->members, class->count, err));
    POSI_TRY(POSI_GROW(pool->log_weights, class->count, err));
    POSI_TRY(POSI_NEW(pool->scores, class->count, err));
    POSI_TRY(POSI_NEW(pool->excluded, class->count, err));
    for (; pool->count < class->count; pool->count++)
        pool->members[pool->count] = posi_member_ref(class->members[pool->count]);
    if (!isnan(pool->settings->alpha))
        POSI_TRY(exclude_unrevealing(pool, err));
    return posi_contest_new(class->count, class->models, &pool->contest, err);
}

posi_status posi_pool_init(posi_pool *pool, const posi_modelling *settings, const posi_task *task,
                           posi_error *err)
{
    pool->settings = settings;
    pool->task = task;
    POSI_TRY(posi_modelling_class(settings, task->shape, &pool->class, err));
    if (is_list(pool))
        return init_list(pool, err);
    posi_pseudocounts pseudocounts = {SMOOTHING, settings->concentration};
    POSI_TRY(posi_estimator_new(pool->class, pseudocounts, task->rng, &pool->estimator, err));
    POSI_TRY(posi_estimator_centre(pool->estimator, &pool->best, err));
    return posi_estimator_centre(pool->estimator, &pool->drawn, err);
}

static void drop_candidates(posi_pool *pool)
{
    while (pool->count > 0)
        posi_member_unref(pool->members[--pool->count]);
}

void posi_pool_clear(posi_pool *pool)
{
    drop_candidates(pool);
    posi_contest_free(pool->contest);
    posi_estimator_free(pool->estimator);
    posi_log_clear(&pool->sample);
    void *blocks[] = {pool->members,  pool->log_weights, pool->scores,
                      pool->excluded, pool->best,        pool->drawn};
    for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++)
        posi_free(blocks[i]);
    g_clear_pointer(&pool->class, posi_class_unref);
}

posi_status posi_pool_update(void *state, const posi_episode *episode, posi_error *err)
{
    posi_pool *pool = state;
    double cells = (double)pool->seen * episode->width * pool->task->shape->layout->horizon;
    if (pool->class->kind != POSI_CLASS_TABLES && pool->seen < POSI_MISFIT_EPISODES &&
        cells < SAMPLE_CELLS)
        POSI_TRY(posi_log_add(&pool->sample, episode, err));
    pool->seen++;
    if (is_list(pool))
        return posi_contest_add(pool->contest, episode, pool->scores, err);
    return pool->estimator->type->add(pool->estimator, episode, err);
}

posi_status posi_pool_plan(posi_pool *pool, int32_t i, bool valued, posi_error *err)
{
    posi_member *member = pool->members[i];
    g_auto(posi_account) common = {0};
    if (is_list(pool))
        posi_account_open_common(&common);
    POSI_TRY(valued ? posi_member_solve(member, err) : posi_member_plan(member, err));
    pool->inexact |= !member->exact;
    return POSI_OK;
}

static bool is_admitted(const posi_pool *pool, int32_t i)
{
    return !pool->excluded[i] && !(pool->settings->weights && pool->settings->weights[i] == 0);
}

/* Put a list's log-likelihoods in `log_weights`, and return the most likely member. If every
 * member has called something impossible, those that did so least often remain. */
static int32_t list_likelihoods(posi_pool *pool)
{
    const posi_score *scores = pool->scores;
    int32_t best = -1;
    for (int32_t i = 0; i < pool->count; i++)
        if (is_admitted(pool, i) &&
            (best < 0 || scores[i].impossible < scores[best].impossible ||
             (scores[i].impossible == scores[best].impossible && scores[i].log > scores[best].log)))
            best = i;
    for (int32_t i = 0; i < pool->count; i++)
        pool->log_weights[i] =
            is_admitted(pool, i) && scores[i].impossible == scores[best].impossible ? scores[i].log
                                                                                    : -INFINITY;
    return best;
}

/* Whether a continuous class is to be refitted now; if so, the old candidates are dropped. */
static bool start_refit(posi_pool *pool)
{
    pool->renewed = pool->seen >= pool->due;
    if (pool->renewed) {
        double due = fmin((double)pool->seen * pool->settings->growth, 1e18);
        pool->due = MAX(pool->seen + 1, (int64_t)due);
        drop_candidates(pool);
    }
    return pool->renewed;
}

/* Takes over the member. */
static posi_status add_candidate(posi_pool *pool, posi_member *member, posi_error *err)
{
    g_autoptr(posi_member) owned = member;
    POSI_TRY(POSI_GROW(pool->members, (size_t)pool->count + 1, err));
    POSI_TRY(POSI_GROW(pool->log_weights, (size_t)pool->count + 1, err));
    pool->members[pool->count++] = g_steal_pointer(&owned);
    return POSI_OK;
}

static posi_status add_point(posi_pool *pool, const double *point, posi_error *err)
{
    g_autoptr(posi_model) model = NULL;
    POSI_TRY(pool->estimator->type->model(pool->estimator, point, &model, err));
    return add_candidate(pool, posi_member_new(model, PLAN_WORK), err);
}

static posi_status refit(posi_pool *pool, posi_error *err)
{
    posi_climb climb = {.iterations = 30, .tolerance = 0.01};
    int32_t starts = pool->refits++ % RESTART_EVERY == 0;
    return posi_estimator_maximise(pool->estimator, starts, pool->best, &climb, NULL, err);
}

/* Ties in value go to the more likely model. */
static posi_status list_optimist(posi_pool *pool, posi_member **out, posi_error *err)
{
    int32_t choice = list_likelihoods(pool);
    const double *logs = pool->log_weights;
    double floor = logs[choice] - posi_modelling_beta(pool->settings, pool->task, 0);
    double tie = 1e-9 * posi_modelling_unit(pool->task->shape);
    POSI_TRY(posi_pool_plan(pool, choice, true, err));
    for (int32_t i = 0; i < pool->count; i++) {
        if (logs[i] < floor || logs[i] == -INFINITY)
            continue;
        POSI_TRY(posi_pool_plan(pool, i, true, err));
        double gain = pool->members[i]->value - pool->members[choice]->value;
        if (gain > tie || (gain >= -tie && logs[i] > logs[choice]))
            choice = i;
    }
    *out = pool->members[choice];
    return POSI_OK;
}

static int32_t count_parameters(const posi_class *class)
{
    return class->tables ? class->tables->size - class->tables->nrows : class->family.size;
}

posi_status posi_pool_optimist(posi_pool *pool, posi_member **out, posi_error *err)
{
    if (is_list(pool))
        return list_optimist(pool, out, err);
    if (start_refit(pool)) {
        posi_confidence set = {
            .estimator = pool->estimator,
            .centre = pool->best,
            .beta = posi_modelling_beta(pool->settings, pool->task, count_parameters(pool->class)),
            .alpha = pool->settings->alpha,
            .work = PLAN_WORK};
        posi_member *member;
        POSI_TRY(refit(pool, err));
        POSI_TRY(posi_confidence_search(&set, &member, err));
        POSI_TRY(add_candidate(pool, member, err));
    }
    *out = pool->members[0];
    return posi_pool_plan(pool, 0, false, err);
}

posi_status posi_pool_best(posi_pool *pool, posi_member **out, posi_error *err)
{
    int32_t best = 0;
    if (is_list(pool)) {
        best = list_likelihoods(pool);
    } else {
        /* A learner that has only drawn from the posterior has its latest draw to start from. */
        if (pool->refits == 0)
            memcpy(pool->best, pool->drawn, sizeof *pool->best * pool->estimator->size);
        posi_climb climb = {.iterations = 10, .tolerance = 0.1};
        POSI_TRY(posi_estimator_maximise(pool->estimator, 0, pool->best, &climb, NULL, err));
        drop_candidates(pool);
        pool->due = 0;
        POSI_TRY(add_point(pool, pool->best, err));
    }
    *out = pool->members[best];
    return posi_pool_plan(pool, best, false, err);
}

posi_status posi_pool_weigh(posi_pool *pool, int32_t draws, posi_error *err)
{
    const posi_modelling *settings = pool->settings;
    if (is_list(pool)) {
        list_likelihoods(pool);
        for (int32_t i = 0; i < pool->count; i++)
            pool->log_weights[i] = settings->eta * pool->log_weights[i] +
                                   (settings->weights ? log(settings->weights[i]) : 0);
        return POSI_OK;
    }
    if (start_refit(pool))
        while (pool->count < draws) {
            POSI_TRY(
                pool->estimator->type->wander(pool->estimator, settings->eta, pool->drawn, err));
            POSI_TRY(add_point(pool, pool->drawn, err));
        }
    memset(pool->log_weights, 0, sizeof *pool->log_weights * pool->count);
    return POSI_OK;
}

void posi_pool_normalise(posi_pool *pool)
{
    double *weights = pool->log_weights, top = -INFINITY, sum = 0;
    for (int32_t i = 0; i < pool->count; i++)
        top = fmax(top, weights[i]);
    for (int32_t i = 0; i < pool->count; i++) {
        weights[i] = weights[i] - top > -700 ? exp(weights[i] - top) : 0;
        sum += weights[i];
    }
    for (int32_t i = 0; i < pool->count; i++)
        weights[i] /= sum;
}

static posi_status test_fit(posi_pool *pool, bool *misfit, posi_error *err)
{
    const posi_shape *shape = pool->task->shape;
    const posi_model *model = pool->class->example;
    if (is_list(pool)) {
        int32_t best = list_likelihoods(pool);
        model = pool->members[best]->model;
        *misfit = pool->scores[best].impossible > 0;
    }
    g_autoptr(posi_shape) own = NULL;
    if (!shape->known_reward)
        POSI_TRY(posi_shape_new(model, true, &own, err));
    posi_sample sample = {pool->sample.count, pool->sample.episodes};
    const double *from = pool->refits > 0 ? pool->best : pool->drawn;
    return *misfit ? POSI_OK
                   : posi_fit_test(pool->class, own ? own : shape, sample, from, pool->task->rng,
                                   misfit, err);
}

posi_status posi_pool_finish(posi_pool *pool, posi_advice *advice, posi_error *err)
{
    bool misfit = false;
    POSI_TRY(test_fit(pool, &misfit, err));
    if (misfit)
        posi_warn("no model of the learner's class fits the episodes, so its guarantee does not "
                  "apply; widen the class, or use tables()");
    if (!is_list(pool))
        advice->approximate =
            "a continuous class is sampled or searched locally, and only as the data grow";
    else if (pool->inexact)
        advice->approximate = "the plans for the class's models are not known to be optimal";
    return POSI_OK;
}
