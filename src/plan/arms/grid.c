/* grid.c - A point is numbered by its TAILS: the sums of its last 1, 2, ... probabilities, in units
 * of the fraction. They rise, so the combinatorial number system counts them. */
#include "plan/arms/grid.h"

#include "base/vector.h"

#include <math.h>

static const int32_t *ranks_of(const posi_grid *grid, int32_t length)
{
    return grid->ranks + (size_t)length * (grid->resolution + 1);
}

posi_status posi_grid_init(posi_grid *grid, int32_t size, double most, posi_error *err)
{
    int64_t count = size, resolution = 1;
    while (size > 1 &&
           (double)count * (double)(resolution + size) <= most * (double)(resolution + 1)) {
        count = count * (resolution + size) / (resolution + 1);
        resolution++;
    }
    *grid = (posi_grid){size, (int32_t)resolution, .count = (int32_t)count};
    POSI_TRY(POSI_NEW(grid->ranks, (size_t)size * (resolution + 1), err));
    for (int32_t length = 0, *at = grid->ranks; length < size; length++)
        for (int32_t n = 0; n <= resolution; n++, at++)
            *at = n == 0 ? 0 : length == 0 ? 1 : at[-1] + at[-resolution - 1];
    return POSI_OK;
}

void posi_grid_point(const posi_grid *grid, int32_t point, double *belief)
{
    for (int32_t i = 0, tail = grid->resolution; i < grid->size; i++) {
        const int32_t *ranks = ranks_of(grid, grid->size - 1 - i);
        int32_t rest = i + 1 < grid->size ? posi_last_at_most(ranks, tail + 1, point) : 0;
        belief[i] = (double)(tail - rest) / grid->resolution;
        point -= ranks[rest];
        tail = rest;
    }
}

int32_t posi_grid_mix(const posi_grid *grid, const double *belief, posi_corner *corners)
{
    /* First each tail's fractional part, and what raising it adds to the number; largest first. */
    int32_t point = 0, first = grid->size, count = 0;
    double tail = 0;
    for (int32_t length = 1; length < grid->size; length++) {
        tail = MIN(tail + belief[grid->size - length] * grid->resolution, grid->resolution);
        const int32_t *rank = ranks_of(grid, length) + (int32_t)tail;
        double part = tail - (int32_t)tail;
        point += rank[0];
        if (part == 0)
            continue;
        int32_t at = --first;
        for (; at + 1 < grid->size && corners[at + 1].weight > part; at++)
            corners[at] = corners[at + 1];
        corners[at] = (posi_corner){part, rank[1] - rank[0]};
    }
    for (double above = 1; above > 0; first++) {
        posi_corner raised = first < grid->size ? corners[first] : (posi_corner){0};
        if (above > raised.weight)
            corners[count++] = (posi_corner){above - raised.weight, point};
        above = raised.weight;
        point += raised.point;
    }
    return count;
}
