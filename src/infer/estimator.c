/* estimator.c - What estimators over families and over tables have in common. */
#include "infer/estimator.h"

#include "base/vector.h"
#include "infer/em.h"

#include <string.h>

posi_status posi_estimator_new(const posi_class *class, posi_pseudocounts pseudocounts,
                               gsl_rng *rng, posi_estimator **out, posi_error *err)
{
    if (class->kind == POSI_CLASS_FAMILY)
        return posi_estimator_of_family(class, rng, out, err);
    return posi_em_new(class->tables, pseudocounts, rng, out, err);
}

posi_status posi_estimator_centre(const posi_estimator *e, double **point, posi_error *err)
{
    POSI_TRY(POSI_NEW(*point, e->size, err));
    posi_fill(*point, e->size, 0.5);
    e->type->project(e, *point);
    return POSI_OK;
}

posi_status posi_estimator_maximise(posi_estimator *e, int32_t starts, double *point,
                                    posi_ascent *ascent, double *ends, posi_error *err)
{
    /* Starts are compared after a short ascent, and only the best goes on to the top. */
    const posi_ascent brief = {.iterations = 25, .tolerance = fmax(0.01, ascent->tolerance)};
    posi_ascent best = brief;
    POSI_SCRATCH(double, other, e->size, err);
    if (starts > 0)
        POSI_TRY(e->type->ascend(e, point, &best, err));
    if (ends)
        memcpy(ends + (size_t)starts * e->size, point, sizeof *point * e->size);
    for (int32_t i = 0; i < starts; i++) {
        posi_ascent trial = brief;
        e->type->sample_prior(e, other);
        POSI_TRY(e->type->ascend(e, other, &trial, err));
        if (ends)
            memcpy(ends + (size_t)i * e->size, other, sizeof *point * e->size);
        if (trial.height > best.height + 1e-6) {
            best = trial;
            memcpy(point, other, sizeof *point * e->size);
        }
    }
    return e->type->ascend(e, point, ascent, err);
}

/* A review gives each start about this much work, within bounds on its iterations. */
static const double REVIEW_WORK = 1e9;
enum { FEWEST_ITERATIONS = 4, MOST_ITERATIONS = 25, PASSES_IN_AN_ITERATION = 3 };

static posi_status compare_afresh(posi_estimator *e, double *point, double margin, bool *moved,
                                  bool *poor, posi_error *err)
{
    posi_score before, after;
    posi_auto double *fresh = NULL;
    POSI_SCRATCH(double, other, e->size, err);
    POSI_TRY(e->type->score(e, point, &before, err));
    double iterations = REVIEW_WORK / (PASSES_IN_AN_ITERATION * e->work + 1);
    posi_ascent own = {(int32_t)CLAMP(iterations, FEWEST_ITERATIONS, MOST_ITERATIONS),
                       .tolerance = 0.1};
    posi_ascent best = own, trial = own;
    POSI_TRY(posi_estimator_centre(e, &fresh, err));
    POSI_TRY(e->type->ascend(e, fresh, &best, err));
    if (iterations >= MOST_ITERATIONS) {
        e->type->sample_prior(e, other);
        POSI_TRY(e->type->ascend(e, other, &trial, err));
        if (trial.height > best.height) {
            best = trial;
            memcpy(fresh, other, sizeof *point * e->size);
        }
    }
    memcpy(other, point, sizeof *point * e->size);
    POSI_TRY(e->type->ascend(e, other, &own, err));
    *moved = best.height > own.height + margin;
    POSI_TRY(e->type->score(e, *moved ? fresh : other, &after, err));
    /* A draw from the posterior is about half a unit below the peak for each free number. */
    *poor = posi_score_rank(after) - posi_score_rank(before) >
            20 + 2.0 * e->size + 0.03 * fabs(after.log);
    memcpy(point, *moved ? fresh : other, sizeof *point * e->size);
    return POSI_OK;
}

posi_status posi_estimator_review(posi_estimator *e, double *point, bool *poor, posi_error *err)
{
    /* Retired counts favour the peak that they were made under, and mean nothing at another. */
    posi_auto double *retired = g_steal_pointer(&e->retired);
    POSI_SCRATCH(double, found, e->size, err);
    bool moved = false;
    memcpy(found, point, sizeof *point * e->size);
    posi_status status = compare_afresh(e, found, retired ? e->size / 4.0 : 0, &moved, poor, err);
    if (moved || !retired)
        memcpy(point, found, sizeof *point * e->size);
    else
        e->retired = g_steal_pointer(&retired);
    return status;
}
