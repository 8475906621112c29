/* em.h - The estimator over tables: EM for the peak, and Gibbs sampling for the posterior. */
#ifndef POSI_INFER_EM_H
#define POSI_INFER_EM_H
#include "base/vector.h"
#include "infer/estimator.h"
#include "infer/shifts.h"

#include <string.h>

typedef struct {
    posi_estimator base;
    const posi_tables *tables;
    posi_pseudocounts pseudocounts;
    posi_shifts shifts;
    posi_chains *chains;
    posi_transfer transfer;
    posi_forward forward;
    double density;  /* arcs in a link, when last they were counted */
    double *uses;    /* by parameter: from the latest posi_em_count */
    double *rewards; /* an episode's, rounded at random to the ends of their range */
} posi_em;

posi_status posi_em_new(const posi_tables *tables, posi_pseudocounts pseudocounts, gsl_rng *rng,
                        posi_estimator **out, posi_error *err);
static inline posi_status posi_em_weigh(posi_em *em, const double *point, posi_error *err)
{
    POSI_TRY(posi_transfer_extend(&em->transfer, em->chains, em->tables->skeleton, err));
    posi_transfer_weigh(&em->transfer, point);
    return POSI_OK;
}

/* Set `uses` as posi_forward_count does, and add the retired counts. */
posi_status posi_em_count(posi_em *em, const double *point, gsl_rng *rng, posi_score *out,
                          posi_error *err);
/* One plain step of EM, from `point` to `next`, which may be the same. `height` is the point's. */
posi_status posi_em_step(posi_em *em, const double *point, double *next, double *height,
                         posi_error *err);

/* Given `uses`: write weights whose rows, once scaled, are a draw from the posterior; or replace
 * the rows that the prior of shifts explains best by their means under it. */
posi_status posi_em_draw(posi_em *em, double eta, double *point, posi_error *err);
posi_status posi_em_generalise(posi_em *em, double *point, posi_error *err);

/* The type's `score`, `trim` and `errors`. */
posi_status posi_em_score(posi_estimator *e, const double *point, posi_score *out, posi_error *err);
posi_status posi_em_trim(posi_estimator *e, const double *point, posi_error *err);
posi_status posi_em_errors(posi_estimator *e, const double *point, double *errors, posi_error *err);

static inline double posi_em_row_sum(const posi_tables_row *row, const double *numbers)
{
    return posi_sum(numbers + row->first, row->count);
}

#endif
