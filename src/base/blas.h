/* blas.h - Products and norms, and the care that OpenBLAS needs. Matrices are row by row. */
#ifndef POSI_BASE_BLAS_H
#define POSI_BASE_BLAS_H
#include "base/memory.h"

/* While a hold lasts, OpenBLAS has one thread, so that sums have one order. Afterwards it has what
 * the host program gave it. Start with `g_auto(posi_blas_hold) hold = {0}`. Thread safe. */
typedef struct {
    bool held;
} posi_blas_hold;

void posi_blas_one_thread(posi_blas_hold *hold);
void posi_blas_release(posi_blas_hold *hold);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_blas_hold, posi_blas_release)
/* Call before giving BLAS a large matrix. */
posi_status posi_blas_check_room(posi_error *err);

/* c += scale · a b, or scale · a b' if `transposed`; c is rows × columns and a is rows × inner. */
posi_status posi_add_product(size_t rows, size_t columns, size_t inner, double scale,
                             const double *a, const double *b, bool transposed, double *c,
                             posi_error *err);
double posi_norm_1(size_t count, const double *x, size_t stride);
double posi_norm_2(size_t count, const double *x);

#endif
