/* information.h - Standard errors from the curvature of a log-likelihood at its peak.
 * Every parameter is scaled to range from 0 to 1. */
#ifndef POSI_INFER_INFORMATION_H
#define POSI_INFER_INFORMATION_H
#include "base/memory.h"

/* The observed information, which is minus the Hessian. Start with `{0}`. */
typedef struct {
    int32_t size;
    double *matrix; /* row by row */
    double *values, *vectors;
} posi_information;

/* Make a matrix of zeros, for the caller to fill. */
posi_status posi_information_init(posi_information *info, int32_t size, posi_error *err);
void posi_information_clear(posi_information *info);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_information, posi_information_clear)

/* Find the eigenvalues of the matrix's symmetric part, which the two calls below use. */
posi_status posi_information_decompose(posi_information *info, posi_error *err);
/* The standard error of the sum of `count` parameters from `first`; infinite if the data do not
 * determine it. */
double posi_information_error(const posi_information *info, int32_t first, int32_t count);
/* The direction in which a function with this gradient rises most for a loss of likelihood. */
void posi_information_solve(const posi_information *info, const double *gradient,
                            double *direction);

#endif
