/* linalg.h - Dense decompositions that are safe for any shape and rank.
 * Matrices are arrays of doubles, row by row, with at least one row and one column; inputs are not
 * changed. GSL takes small ones, and LAPACK large ones if it is built in. An entry that is not
 * finite gives POSI_EINPUT. All are thread safe, and give POSI_EINTERRUPT soon after Ctrl-C. */
#ifndef POSI_BASE_LINALG_H
#define POSI_BASE_LINALG_H
#include "base/blas.h"

typedef enum { POSI_LINALG_BY_SIZE, POSI_LINALG_GSL, POSI_LINALG_LAPACK } posi_linalg_library;
/* Send every size to one library, for tests. False if it is not built in. Not thread safe. */
bool posi_linalg_use(posi_linalg_library library);

/* The k = min(rows, columns) singular values, largest first. */
posi_status posi_svd_values(size_t rows, size_t columns, const double *matrix, double *values,
                            posi_error *err);
/* matrix = u diag(values) v', with u rows × k and v columns × k. The vectors of a value that is
 * numerically zero are unspecified. */
posi_status posi_svd(size_t rows, size_t columns, const double *matrix, double *u, double *values,
                     double *v, posi_error *err);
/* The least |matrix · x| over unit vectors x, and such an x, for little more than the cost of the
 * values alone. It is exactly 0 for a wide matrix, and below the rank threshold. */
posi_status posi_svd_least(size_t rows, size_t columns, const double *matrix, double *value,
                           double *x, posi_error *err);
/* Roughly the nanoseconds that posi_svd_least takes. It depends only on the shape and library. */
double posi_svd_work(double rows, double columns);

/* The pseudo-inverse, columns × rows. */
posi_status posi_pseudo_inverse(size_t rows, size_t columns, const double *matrix, double *inverse,
                                posi_error *err);
/* The same, where singular values up to `tolerance` times the largest count as zero. */
posi_status posi_pseudo_inverse_above(size_t rows, size_t columns, const double *matrix,
                                      double tolerance, double *inverse, posi_error *err);
/* The share of the largest singular value up to which the others are rounding error. */
double posi_rank_tolerance(size_t rows, size_t columns);
/* The inverse by elimination. Its entries are not all finite if that meets a pivot of 0. */
posi_status posi_lu_inverse(size_t n, const double *matrix, double *inverse, posi_error *err);
/* The square upper triangle R of matrix = QR, for rows >= columns. It has the same singular values
 * and right vectors as the matrix. */
posi_status posi_qr_triangle(size_t rows, size_t columns, const double *matrix, double *triangle,
                             posi_error *err);
/* The eigenvalues, in no order, and a column of `vectors` for each. Only the lower triangle is
 * read, and it must be finite. */
posi_status posi_eigen_symmetric(size_t n, const double *matrix, double *values, double *vectors,
                                 posi_error *err);
/* The eigenvalues of any square matrix, in no order, and a right vector for each. `values` gets n
 * complex numbers, each a real and an imaginary part, and `vectors` a row of n for each of them.
 * Conjugates are neighbours. */
posi_status posi_eigen_general(size_t n, const double *matrix, double *values, double *vectors,
                               posi_error *err);

#endif
