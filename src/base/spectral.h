/* spectral.h - Inverses and decompositions in the standard forms that scripts are given.
 * The libraries leave order, signs and the vectors of zero values open; here those are settled.
 * Matrices are as in linalg.h, with finite entries, and are overwritten. A result that is too
 * large for a double is infinite. A vector's LEADING entry is its first of the largest size. */
#ifndef POSI_BASE_SPECTRAL_H
#define POSI_BASE_SPECTRAL_H
#include "base/linalg.h"

/* `singular` is set, and `inverse` means nothing, if the matrix is singular to within rounding,
 * whatever the units of its rows and columns. */
posi_status posi_spectral_inverse(size_t n, double *matrix, double *inverse, bool *singular,
                                  posi_error *err);
/* As posi_pseudo_inverse_above, for entries of any size. */
posi_status posi_spectral_pinv(size_t rows, size_t columns, double *matrix, double tolerance,
                               double *inverse, posi_error *err);
/* As posi_svd, but all the columns of u and of v are orthonormal, and each of u's has a positive
 * leading entry. */
posi_status posi_spectral_svd(size_t rows, size_t columns, double *matrix, double *u,
                              double *values, double *v, posi_error *err);
/* As posi_eigen_general, by falling real and then imaginary part. Each vector has length 1 and a
 * positive leading entry. An imaginary part up to `tolerance` times the largest value's size is
 * made 0, and the vector real. A symmetric matrix has orthogonal vectors. */
posi_status posi_spectral_eigen(size_t n, double *matrix, double tolerance, double *values,
                                double *vectors, posi_error *err);

#endif
