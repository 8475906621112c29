/* left_inverse.h - The least 1-to-1 norm of a left inverse: the largest absolute column sum. */
#ifndef POSI_CHECK_LEFT_INVERSE_H
#define POSI_CHECK_LEFT_INVERSE_H
#include "base/memory.h"

/* The matrix is given row by row and has full column rank. Unless it is square or one column, this
 * is a linear program, and fails without GLPK. The norm is that of a true left inverse, so any
 * error in the solver, about 1e-7 relative at most, makes it too large. */
posi_status posi_left_inverse_norm(size_t rows, size_t columns, const double *matrix, double *norm,
                                   posi_error *err);
/* What that costs, in the units of effort.h. */
double posi_left_inverse_work(double rows, double columns);

#endif
