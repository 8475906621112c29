/* forward.h - The scaled forward algorithm over chains, and the backward pass that fills in what
 * was not seen. Time is linear in the length of the distinct chains. */
#ifndef POSI_INFER_FORWARD_H
#define POSI_INFER_FORWARD_H
#include "base/random.h"
#include "infer/transfer.h"

#include <math.h>

/* A likelihood. Keeping the impossible apart lets models that all miss still be ranked. */
typedef struct {
    double log;        /* of the chains that are possible */
    double impossible; /* the number of the others */
} posi_score;

static inline double posi_score_log(posi_score score)
{
    return score.impossible > 0 ? -INFINITY : score.log;
}

/* A finite stand-in for the log-likelihood, in which an impossible chain costs about as much as
 * the least positive double. */
static inline double posi_score_rank(posi_score score)
{
    return score.log - 700 * score.impossible;
}

/* A workspace. Start with `posi_forward forward = {0}`. */
typedef struct {
    double *alphas, *scales, *counts, *masses;
    double *arc_counts, *arc_masses;
    int32_t end; /* if the caller sets this, the chains from there on are left out */
    double work; /* arcs met in the latest call */
} posi_forward;

void posi_forward_clear(posi_forward *forward);

/* Add the chains' likelihood to `score`. The transfer has all their links. */
posi_status posi_forward_score(posi_forward *forward, const posi_chains *chains,
                               const posi_transfer *transfer, posi_score *score, posi_error *err);
/* The same, and add to `uses` how often each parameter was used: the expectation given the data,
 * or with an `rng` one draw (forward filtering, backward sampling). The transfer has paths and was
 * weighed with `parameters`. */
posi_status posi_forward_count(posi_forward *forward, const posi_chains *chains,
                               const posi_transfer *transfer, const double *parameters,
                               gsl_rng *rng, double *uses, posi_score *score, posi_error *err);

#endif
