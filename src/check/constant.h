/* constant.h - The revealing constant of one sparse matrix, block by block. */
#ifndef POSI_CHECK_CONSTANT_H
#define POSI_CHECK_CONSTANT_H
#include "base/index.h"
#include "check/revealing.h"
#include "check/sparse.h"

/* Start with `g_auto(posi_constant_finder) finder = {.norm = ..., .budget = ...}`. It remembers the
 * blocks that it has decomposed. */
typedef struct {
    posi_norm norm;
    posi_budget budget;
    posi_index blocks;
    double **results; /* by block: the constant, then the last right singular vector */
    size_t bytes;
    posi_arena arena;
} posi_constant_finder;

/* The difference of two distributions over columns: positive values sum to 1, negative to -1. Each
 * cell's `row` is a column of the matrix. */
typedef struct {
    int32_t count;
    posi_cell *cells;
    double distance; /* half the l1 norm of the matrix times this */
} posi_contrast;

/* The base-10 logarithm of the constant. Unless `contrast` is NULL or there is only one column, it
 * gets the last right singular vector, or else the two closest columns. No column may be empty. */
posi_status posi_constant_find(posi_constant_finder *finder, const posi_sparse *matrix,
                               double *log10_alpha, posi_contrast *contrast, posi_error *err);

void posi_constant_finder_clear(posi_constant_finder *finder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_constant_finder, posi_constant_finder_clear)
void posi_contrast_clear(posi_contrast *contrast);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_contrast, posi_contrast_clear)

#endif
