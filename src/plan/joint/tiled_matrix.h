/* tiled_matrix.h - Columns of equal length, laid out for vector instructions.
 *
 * Eight columns make a tile, stored row by row, so one cache line holds one state of all eight. A
 * scan then costs in proportion to the belief's support, whether that is sparse or dense. */
#ifndef POSI_PLAN_JOINT_TILED_MATRIX_H
#define POSI_PLAN_JOINT_TILED_MATRIX_H
#include "base/budget.h"
#include "belief/sparse.h"

enum { POSI_TILE = 8 };

/* Start with `posi_tiled matrix = {.rows = n}`. */
typedef struct {
    int32_t rows, count, capacity;
    double *tiles;
    void *block;
} posi_tiled;

/* Row r of the column is at [r * POSI_TILE]. Valid until the matrix grows. */
static inline double *posi_tiled_column(const posi_tiled *matrix, int32_t column)
{
    size_t lane = (size_t)column % POSI_TILE;
    return matrix->tiles + (column - lane) * matrix->rows + lane;
}

static inline double posi_tiled_dot(const posi_tiled *matrix, int32_t column,
                                    posi_sparse_belief weights)
{
    const double *values = posi_tiled_column(matrix, column);
    double sum = 0;
    for (int32_t i = 0; i < weights.count; i++)
        sum += weights.p[i] * values[(size_t)weights.at[i] * POSI_TILE];
    return sum;
}

/* Add a column of `values`, or of zeros if that is NULL. */
posi_status posi_tiled_add(posi_tiled *matrix, const double *values, posi_error *err);
void posi_tiled_copy(posi_tiled *matrix, int32_t to, const posi_tiled *source, int32_t from);
void posi_tiled_clear(posi_tiled *matrix);

/* The column, from `from` on, with the largest product with `weights`, if that is above `value`,
 * which then gets it. Otherwise -1. */
int32_t posi_tiled_best(const posi_tiled *matrix, int32_t from, posi_sparse_belief weights,
                        double *value, posi_budget *budget);
/* The first column, from `from` on, that is nowhere below `values`, or -1. */
int32_t posi_tiled_above(const posi_tiled *matrix, int32_t from, const double *values,
                         size_t stride, posi_budget *budget);

#endif
