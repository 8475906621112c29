/* fit.c - Maximum likelihood over a class, and a test of whether the class fits at all. */
#include "infer/fit.h"

#include "infer/em.h"
#include "infer/likelihood.h"

#include <string.h>

/* The test of fit is a courtesy, so it is made only on what is quick to fit. */
enum { TEST_MIN_EPISODES = 20, TEST_CELLS = 1000000, TEST_STATES = 32, TEST_PARAMETERS = 500 };

static posi_status fill_log(posi_log *log, posi_sample sample, posi_error *err)
{
    for (int64_t i = 0; i < sample.count; i++)
        POSI_TRY(posi_log_add(log, &sample.episodes[i], err));
    return POSI_OK;
}

static posi_status rank_members(const posi_class *class, posi_log *log, posi_fitted *out,
                                posi_error *err)
{
    double best = -INFINITY;
    for (int32_t i = 0; i < class->count; i++) {
        posi_score score;
        POSI_TRY(posi_log_score(log, class->models[i], &score, err));
        out->point[i] = posi_score_log(score);
        double rank = score.impossible > 0 ? -1e100 * score.impossible : score.log;
        if (rank > best) {
            best = rank;
            out->member = i;
        }
    }
    return POSI_OK;
}

static posi_status fit_list(const posi_class *class, posi_sample sample, posi_fitted *out,
                            posi_error *err)
{
    g_auto(posi_log) log = {0};
    POSI_TRY(fill_log(&log, sample, err));
    POSI_TRY(POSI_NEW(out->point, class->count, err));
    POSI_TRY(rank_members(class, &log, out, err));
    if (log.unrewarded)
        POSI_TRY(rank_members(class, &log, out, err));
    out->size = class->count;
    out->model = posi_model_ref(class->models[out->member]);
    out->log_likelihood = out->point[out->member];
    out->converged = true;
    return POSI_OK;
}

/* Within 2 of the peak's log-likelihood, no number should be much over two standard errors from
 * the peak's. A channel that is sensed in every second slot has two peaks, for one. */
static posi_status find_twin(posi_estimator *e, int32_t count, const double *ends, posi_fitted *out,
                             posi_error *err)
{
    double farthest = 5;
    for (const double *end = ends; end < ends + (size_t)count * e->size; end += e->size) {
        posi_score score;
        POSI_TRY(e->type->score(e, end, &score, err));
        for (int32_t i = 0; i < e->size && posi_score_log(score) > out->log_likelihood - 2; i++) {
            double distance = fabs(end[i] - out->point[i]) / out->errors[i];
            if (distance > farthest) {
                farthest = distance;
                out->twin = i;
                out->twin_value = end[i];
            }
        }
    }
    return POSI_OK;
}

posi_status posi_fit(const posi_class *class, posi_sample sample, posi_fit_options options,
                     bool errors, posi_fitted *out, posi_error *err)
{
    out->twin = -1;
    if (class->kind == POSI_CLASS_LIST)
        return fit_list(class, sample, out, err);
    g_autoptr(posi_estimator) e = NULL;
    POSI_TRY(posi_estimator_new(class, (posi_pseudocounts){.smoothing = options.smoothing},
                                options.rng, &e, err));
    for (int64_t i = 0; i < sample.count; i++)
        POSI_TRY(e->type->add(e, &sample.episodes[i], err));
    out->size = e->size;
    POSI_TRY(posi_estimator_centre(e, &out->point, err));
    if (options.from)
        memcpy(out->point, options.from, sizeof *out->point * e->size);
    posi_ascent ascent = {.iterations = options.iterations, .tolerance = options.tolerance};
    posi_score score;
    posi_auto double *ends = NULL;
    if (errors)
        POSI_TRY(POSI_NEW(ends, (size_t)options.starts * e->size, err));
    POSI_TRY(posi_estimator_maximise(e, options.starts - 1, out->point, &ascent, ends, err));
    if (class->kind == POSI_CLASS_TABLES) {
        POSI_TRY(POSI_NEW(out->uses, e->size, err));
        memcpy(out->uses, ((posi_em *)e)->uses, sizeof *out->uses * e->size);
    }
    POSI_TRY(e->type->score(e, out->point, &score, err));
    POSI_TRY(e->type->model(e, out->point, &out->model, err));
    out->log_likelihood = posi_score_log(score);
    out->converged = ascent.converged;
    if (!errors || score.impossible > 0)
        return POSI_OK;
    POSI_TRY(POSI_NEW(out->errors, e->size, err));
    POSI_TRY(e->type->errors(e, out->point, out->errors, err));
    return find_twin(e, options.starts, ends, out, err);
}

void posi_fitted_clear(posi_fitted *fitted)
{
    g_clear_pointer(&fitted->model, posi_model_unref);
    POSI_FREE(fitted->point, fitted->errors, fitted->uses);
    *fitted = (posi_fitted){0};
}

static posi_status is_possible(posi_running_likelihoods *likelihoods, posi_episode episode,
                               int32_t length, bool *possible, posi_error *err)
{
    posi_score score = {0};
    episode.length = length;
    POSI_TRY(posi_running_likelihoods_add(likelihoods, &episode, &score, err));
    *possible = score.impossible == 0;
    return POSI_OK;
}

posi_status posi_fit_first_impossible(const posi_model *model, posi_sample sample, int64_t *episode,
                                      int32_t *step, posi_error *err)
{
    g_autoptr(posi_running_likelihoods) likelihoods = NULL;
    POSI_TRY(posi_running_likelihoods_new(1, (posi_model *const *)&model, &likelihoods, err));
    for (*episode = 0; *episode < sample.count; ++*episode) {
        posi_episode rows = sample.episodes[*episode];
        bool possible;
        POSI_TRY(is_possible(likelihoods, rows, rows.length, &possible, err));
        if (possible)
            continue;
        int32_t bad = rows.length;
        for (*step = 0; *step + 1 < bad;) {
            int32_t middle = *step + (bad - *step) / 2;
            POSI_TRY(is_possible(likelihoods, rows, middle, &possible, err));
            *(possible ? step : &bad) = middle;
        }
        return POSI_OK;
    }
    *episode = *step = -1;
    return POSI_OK;
}

/* Rewards that join sub-states could be left out under one model and not under another. */
static bool is_quick_to_test(const posi_shape *shape)
{
    double entries = 0;
    for (int32_t r = 0; r < shape->first[POSI_STAGE_REWARD]; r++) {
        const posi_rule *rule = &shape->rules[r];
        double size = 1;
        for (int32_t i = 0; i < rule->nreads; i++)
            size *= shape->layout->vars[rule->reads[i]].size;
        for (int32_t i = 0; i < rule->ntargets; i++)
            size *= shape->layout->vars[rule->targets[i]].size;
        entries += size;
    }
    double states = posi_layout_states(shape->layout);
    return entries <= TEST_PARAMETERS &&
           (states <= TEST_STATES || (shape->factored.holds && shape->picked_reward.holds));
}

static posi_status compare_halves(const posi_class *class, const posi_shape *shape,
                                  posi_sample sample, const double *from, gsl_rng *rng,
                                  bool *misfit, posi_error *err)
{
    posi_sample first = {sample.count / 2, sample.episodes};
    posi_sample second = {sample.count - first.count, sample.episodes + first.count};
    g_autoptr(posi_class) tables = NULL;
    g_auto(posi_fitted) rival = {0}, best = {0};
    g_auto(posi_log) log = {0};
    posi_score score;
    posi_fit_options options = {
        .starts = 2, .iterations = 20, .tolerance = 1, .smoothing = 0.5, .rng = rng};
    POSI_TRY(posi_class_tables(shape, class->example->name, &tables, err));
    POSI_TRY(posi_fit(tables, first, options, false, &rival, err));
    POSI_TRY(fill_log(&log, second, err));
    POSI_TRY(posi_log_score(&log, rival.model, &score, err));
    options = (posi_fit_options){
        .starts = 1, .iterations = 100, .tolerance = 0.01, .from = from, .rng = rng};
    POSI_TRY(posi_fit(class, second, options, false, &best, err));
    *misfit = posi_score_log(score) > best.log_likelihood + log1p(999);
    return POSI_OK;
}

posi_status posi_fit_test(const posi_class *class, const posi_shape *shape, posi_sample sample,
                          const double *from, gsl_rng *rng, bool *misfit, posi_error *err)
{
    *misfit = false;
    int64_t count = 0;
    for (double cells = 0; count < MIN(sample.count, POSI_MISFIT_EPISODES) && cells < TEST_CELLS;
         count++)
        cells += (double)sample.episodes[count].length * sample.episodes[count].width;
    sample.count = count;
    if (posi_class_is_free(class) || count < TEST_MIN_EPISODES || !is_quick_to_test(shape))
        return POSI_OK;
    return posi_budget_forgive(compare_halves(class, shape, sample, from, rng, misfit, err), err);
}

posi_status posi_fit_admit(const posi_shape *shape, posi_error *err)
{
    g_autoptr(posi_tables) tables = NULL;
    return posi_tables_new(shape, "Estimate", &tables, err);
}

posi_status posi_fit_shape(const posi_shape *shape, int64_t count, const posi_episode *episodes,
                           gsl_rng *rng, posi_model **out, posi_error *err)
{
    g_autoptr(posi_class) class = NULL;
    g_auto(posi_fitted) fitted = {0};
    posi_fit_options options = {
        .starts = 3, .iterations = 100, .tolerance = 0.01, .smoothing = 0.1, .rng = rng};
    POSI_TRY(posi_class_tables(shape, "Estimate", &class, err));
    POSI_TRY(posi_fit(class, (posi_sample){count, episodes}, options, false, &fitted, err));
    *out = g_steal_pointer(&fitted.model);
    return POSI_OK;
}
