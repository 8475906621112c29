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
