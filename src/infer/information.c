/* information.c - Standard errors from the curvature of a log-likelihood. */
#include "infer/information.h"

#include "base/linalg.h"
#include "base/vector.h"

#include <math.h>

/* Below this curvature, the standard error along a direction is over half the range. */
static const double FLAT = 4;

posi_status posi_information_init(posi_information *info, int32_t size, posi_error *err)
{
    info->size = size;
    POSI_TRY(POSI_NEW(info->matrix, (size_t)size * size, err));
    POSI_TRY(POSI_NEW(info->vectors, (size_t)size * size, err));
    return POSI_NEW(info->values, size, err);
}

void posi_information_clear(posi_information *info)
{
    POSI_FREE(info->matrix, info->values, info->vectors);
    *info = (posi_information){0};
}

posi_status posi_information_decompose(posi_information *info, posi_error *err)
{
    size_t n = info->size;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j <= i; j++) {
            double mean = (info->matrix[i * n + j] + info->matrix[j * n + i]) / 2;
            /* GSL's iteration never ends on a NaN. */
            info->matrix[i * n + j] = isfinite(mean) ? mean : 0;
        }
    return posi_eigen_symmetric(n, info->matrix, info->values, info->vectors, err);
}

double posi_information_error(const posi_information *info, int32_t first, int32_t count)
{
    size_t n = info->size;
    double largest = 0, variance = 0, flat_share = 0;
    for (size_t k = 0; k < n; k++)
        largest = fmax(largest, info->values[k]);
    /* The matrix comes from differences, which are good to about seven digits. */
    double flat = fmax(FLAT, 1e-7 * largest);
    for (size_t k = 0; k < n; k++) {
        double part = 0;
        for (int32_t i = first; i < first + count; i++)
            part += info->vectors[i * n + k];
        variance += part * part / fmax(info->values[k], FLAT);
        flat_share += info->values[k] < flat ? part * part : 0;
    }
    /* A guess that is uniform over the range has variance 1/12. */
    return flat_share > 0.01 || variance > 1.0 / 12 ? INFINITY : sqrt(variance);
}

void posi_information_solve(const posi_information *info, const double *gradient, double *direction)
{
    size_t n = info->size;
    posi_fill(direction, n, 0);
    for (size_t k = 0; k < n; k++) {
        double part = 0;
        for (size_t i = 0; i < n; i++)
            part += info->vectors[i * n + k] * gradient[i];
        for (size_t i = 0; i < n; i++)
            direction[i] += info->vectors[i * n + k] * part / (fabs(info->values[k]) + FLAT);
    }
}
