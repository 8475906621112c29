/* tiled_matrix.h - Columns of equal length, laid out for vector instructions.
 *
 * Eight columns make a tile, stored row by row, so one cache line holds one state of all eight. A
 * scan then costs in proportion to the belief's support, whether that is sparse or dense. */
#ifndef POSI_PLAN_JOINT_TILED_MATRIX_H
#define POSI_PLAN_JOINT_TILED_MATRIX_H
#include "belief/sparse.h"
#include "plan/joint/meter.h"

enum { POSI_TILE = 8 };

/* Start with `posi_bank bank = {.rows = n}`. */
typedef struct {
    int32_t rows, count, capacity;
    double *tiles;
    void *block;
} posi_bank;

/* Row r of the column is at [r * POSI_TILE]. Valid until the bank grows. */
static inline double *posi_bank_column(const posi_bank *bank, int32_t column)
{
    size_t lane = (size_t)column % POSI_TILE;
    return bank->tiles + (column - lane) * bank->rows + lane;
}

static inline double posi_bank_dot(const posi_bank *bank, int32_t column, posi_sparse weights)
{
    const double *values = posi_bank_column(bank, column);
    double sum = 0;
    for (int32_t i = 0; i < weights.count; i++)
        sum += weights.p[i] * values[(size_t)weights.at[i] * POSI_TILE];
    return sum;
}

/* Add a column of `values`, or of zeros if that is NULL. */
posi_status posi_bank_add(posi_bank *bank, const double *values, posi_error *err);
void posi_bank_copy(posi_bank *bank, int32_t to, const posi_bank *source, int32_t from);
void posi_bank_clear(posi_bank *bank);

/* The column, from `from` on, with the largest product with `weights`, if that is above `value`,
 * which then gets it. Otherwise -1. */
int32_t posi_bank_best(const posi_bank *bank, int32_t from, posi_sparse weights, double *value,
                       posi_meter *meter);
/* The first column, from `from` on, that is nowhere below `values`, or -1. */
int32_t posi_bank_above(const posi_bank *bank, int32_t from, const double *values, size_t stride,
                        posi_meter *meter);

#endif
