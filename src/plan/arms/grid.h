/* grid.h - Beliefs whose probabilities are multiples of one fraction. Any belief is a mixture of
 * the corners of its cell in Freudenthal's triangulation, as in Lovejoy, "Computationally Feasible
 * Bounds for Partially Observed Markov Decision Processes". */
#ifndef POSI_PLAN_ARMS_GRID_H
#define POSI_PLAN_ARMS_GRID_H
#include "base/memory.h"

typedef struct {
    int32_t size, resolution, count;
    int32_t *ranks; /* by length * (resolution + 1) + n: falling sequences that start below n */
} posi_grid;

typedef struct {
    double weight;
    int32_t point;
} posi_corner;

/* The finest with at most `most` points; it always has the sure beliefs. */
posi_status posi_grid_init(posi_grid *grid, int32_t size, double most, posi_error *err);
void posi_grid_point(const posi_grid *grid, int32_t point, double *belief);
/* `corners` has room for `size`. Gives how many there are. */
int32_t posi_grid_mix(const posi_grid *grid, const double *belief, posi_corner *corners);

#endif
