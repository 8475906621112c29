/* tiled_matrix.c - Scan the columns of a matrix a tile at a time. */
#include "plan/joint/tiled_matrix.h"

#include "base/kernel.h"

#include <string.h>

enum { LINE = POSI_TILE * sizeof(double) };

static posi_status grow(posi_tiled *matrix, posi_error *err)
{
    size_t tiles = matrix->capacity / POSI_TILE;
    tiles += tiles / 4 + 1;
    char *block = posi_alloc(tiles * matrix->rows + 1, LINE, err);
    POSI_NEED(block);
    double *aligned = (double *)(block + (LINE - (uintptr_t)block % LINE) % LINE);
    if (matrix->tiles)
        memcpy(aligned, matrix->tiles, (size_t)matrix->capacity * matrix->rows * sizeof(double));
    posi_free(matrix->block);
    matrix->block = block;
    matrix->tiles = aligned;
    matrix->capacity = (int32_t)(tiles * POSI_TILE);
    return POSI_OK;
}

posi_status posi_tiled_add(posi_tiled *matrix, const double *values, posi_error *err)
{
    if (matrix->count == matrix->capacity)
        POSI_TRY(grow(matrix, err));
    double *column = posi_tiled_column(matrix, matrix->count++);
    for (size_t row = 0; row < (size_t)matrix->rows; row++)
        column[row * POSI_TILE] = values ? values[row] : 0;
    return POSI_OK;
}

void posi_tiled_copy(posi_tiled *matrix, int32_t to, const posi_tiled *source, int32_t from)
{
    double *target = posi_tiled_column(matrix, to);
    const double *values = posi_tiled_column(source, from);
    for (size_t row = 0; row < (size_t)matrix->rows; row++)
        target[row * POSI_TILE] = values[row * POSI_TILE];
}

void posi_tiled_clear(posi_tiled *matrix)
{
    posi_free(matrix->block);
    *matrix = (posi_tiled){.rows = matrix->rows};
}

POSI_KERNEL static int32_t scan_best(const posi_tiled *matrix, int32_t from,
                                     const posi_sparse_belief *weights, double *value)
{
    const int32_t *at = weights->at;
    const double *p = weights->p;
    int32_t best = -1, count = weights->count;
    double top = *value;
    for (int32_t base = from - from % POSI_TILE; base < matrix->count; base += POSI_TILE) {
        const posi_quad *tile = (const posi_quad *)(matrix->tiles + (size_t)base * matrix->rows);
        /* Four sums in flight hide the latency of an addition. */
        posi_quad low = {0}, high = {0}, low2 = {0}, high2 = {0};
        int32_t i = 0;
        for (; i + 1 < count; i += 2) {
            const posi_quad *row = tile + 2 * (size_t)at[i], *row2 = tile + 2 * (size_t)at[i + 1];
            low += row[0] * p[i];
            high += row[1] * p[i];
            low2 += row2[0] * p[i + 1];
            high2 += row2[1] * p[i + 1];
        }
        if (i < count) {
            low += tile[2 * (size_t)at[i]] * p[i];
            high += tile[2 * (size_t)at[i] + 1] * p[i];
        }
        low += low2;
        high += high2;
        posi_quad_mask better = (posi_quad_mask)(low > top) | (posi_quad_mask)(high > top);
        if (!POSI_ANY(better))
            continue;
        double sums[POSI_TILE] = {low[0],  low[1],  low[2],  low[3],
                                  high[0], high[1], high[2], high[3]};
        int32_t end = MIN(POSI_TILE, matrix->count - base);
        for (int32_t lane = MAX(from - base, 0); lane < end; lane++) {
            best = sums[lane] > top ? base + lane : best;
            top = sums[lane] > top ? sums[lane] : top;
        }
    }
    *value = top;
    return best;
}

int32_t posi_tiled_best(const posi_tiled *matrix, int32_t from, posi_sparse_belief weights,
                        double *value, posi_budget *budget)
{
    if (from >= matrix->count)
        return -1;
    budget->spent += 20 + (matrix->count - from + POSI_TILE) * (weights.count + 4) * 0.25;
    return scan_best(matrix, from, &weights, value);
}

POSI_KERNEL static int32_t scan_above(const posi_tiled *matrix, int32_t from, const double *values,
                                      size_t stride, size_t *rows)
{
    int32_t found = -1;
    size_t done = 0, count = matrix->rows;
    for (int32_t base = from - from % POSI_TILE; found < 0 && base < matrix->count;
         base += POSI_TILE) {
        const posi_quad *tile = (const posi_quad *)(matrix->tiles + (size_t)base * matrix->rows);
        posi_quad_mask low = {-1, -1, -1, -1}, high = low, either = low;
        size_t i = 0;
        while (i < count && POSI_ANY(either)) {
            for (size_t end = MIN(i + 8, count); i < end; i++) {
                low &= (posi_quad_mask)(tile[2 * i] >= values[i * stride]);
                high &= (posi_quad_mask)(tile[2 * i + 1] >= values[i * stride]);
            }
            either = low | high;
        }
        done += i + 4;
        int32_t end = POSI_ANY(either) ? MIN(POSI_TILE, matrix->count - base) : 0;
        for (int32_t lane = MAX(from - base, 0); found < 0 && lane < end; lane++)
            found = (lane < 4 ? low[lane] : high[lane - 4]) ? base + lane : -1;
    }
    *rows = done;
    return found;
}

int32_t posi_tiled_above(const posi_tiled *matrix, int32_t from, const double *values,
                         size_t stride, posi_budget *budget)
{
    size_t rows;
    int32_t found = scan_above(matrix, from, values, stride, &rows);
    budget->spent += 20 + 3.0 * rows;
    return found;
}
