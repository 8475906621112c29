/* hull.c - The best mixture of points under a belief, by the revised simplex method.
 *
 * The program has a row for each state of the belief and a column for each point, so pricing is the
 * same scan as finding the best alpha vector. A search solves a million of them, each in a few
 * microseconds, which is why this does not call a general solver. */
#include "plan/joint/hull.h"

#include "base/kernel.h"

#include <math.h>
#include <string.h>

enum { SLACK = -1, ROWS = POSI_HULL_STATES };
/* A scan of a large matrix shortlists the best point of each of its PARTS, and the pivots use those
 * until none helps. That takes a few scans in place of one for each pivot. */
enum { PARTS = 16, SHORTLIST = 12 * PARTS };

/* Vectors over the rows are padded with zeros to whole quads. */
typedef struct {
    _Alignas(32) double inverse[ROWS][ROWS]; /* by column, then row */
    _Alignas(32) double levels[ROWS];
    _Alignas(32) double direction[ROWS]; /* the inverse times the entering column */
    double duals[ROWS];
    int32_t rows, quads;
    int32_t basis[ROWS]; /* a column of the matrix, or SLACK */
    posi_sparse_belief belief;
    double tolerance;
    double wanting; /* of the gain that is enough */
    int32_t at[ROWS + 1];
    double prices[ROWS + 1]; /* by row of the matrix */
} simplex;

/* Bring in the column whose direction is set. False if nothing bounds it. */
POSI_KERNEL static bool pivot(simplex *lp, int32_t column, double profit)
{
    int32_t out = -1, rows = lp->rows, quads = lp->quads;
    double step = INFINITY;
    for (int32_t i = 0; i < rows; i++) {
        if (lp->direction[i] > 1e-9 && lp->levels[i] < step * lp->direction[i]) {
            step = lp->levels[i] / lp->direction[i];
            out = i;
        }
    }
    if (out < 0)
        return false;
    const posi_quad *direction = (const posi_quad *)lp->direction;
    double scale = 1 / lp->direction[out];
    for (int32_t j = 0; j < rows; j++) {
        double factor = lp->inverse[j][out] * scale;
        if (factor == 0)
            continue;
        lp->duals[j] += profit * factor;
        for (int32_t q = 0; q < quads; q++)
            ((posi_quad *)lp->inverse[j])[q] -= factor * direction[q];
        lp->inverse[j][out] = factor;
    }
    for (int32_t q = 0; q < quads; q++) {
        posi_quad level = ((posi_quad *)lp->levels)[q] - step * direction[q];
        ((posi_quad *)lp->levels)[q] = (posi_quad)((posi_quad_mask)level & (level > 0));
    }
    lp->levels[out] = step;
    lp->wanting -= profit * step;
    lp->basis[out] = column;
    return true;
}

POSI_KERNEL static void aim(simplex *lp, const double *column)
{
    posi_quad *direction = (posi_quad *)lp->direction;
    int32_t rows = lp->rows, quads = lp->quads;
    memset(direction, 0, sizeof lp->direction);
    for (int32_t j = 0; j < rows; j++) {
        double p = column[(size_t)lp->belief.at[j] * POSI_TILE];
        for (int32_t q = 0; p != 0 && q < quads; q++)
            direction[q] += p * ((const posi_quad *)lp->inverse[j])[q];
    }
}

static bool enter_slack(simplex *lp)
{
    int32_t least = 0;
    for (int32_t j = 1; j < lp->rows; j++)
        least = lp->duals[j] < lp->duals[least] ? j : least;
    if (lp->duals[least] >= -lp->tolerance)
        return false;
    memcpy(lp->direction, lp->inverse[least], lp->quads * sizeof(posi_quad));
    return pivot(lp, SLACK, -lp->duals[least]);
}

/* The column, from `from` on, that profits most at the current prices; or -1. */
static int32_t price(simplex *lp, const posi_tiled *matrix, int32_t from, double *profit,
                     posi_budget *budget)
{
    for (int32_t j = 0; j < lp->rows; j++)
        lp->prices[lp->belief.at[j]] = -lp->duals[j];
    *profit = lp->tolerance;
    return posi_tiled_best(matrix, from, (posi_sparse_belief){matrix->rows, lp->at, lp->prices},
                           profit, budget);
}

static bool enter_point(simplex *lp, const posi_tiled *matrix, posi_budget *budget)
{
    double profit;
    int32_t column = price(lp, matrix, 0, &profit, budget);
    if (column < 0)
        return false;
    aim(lp, posi_tiled_column(matrix, column));
    return pivot(lp, column, profit);
}

/* Every basis is feasible, so a limit on the pivots is all that cycling needs. */
static void improve(simplex *lp, const posi_tiled *matrix, posi_budget *budget)
{
    for (int32_t turn = 0; turn < 6 * lp->rows + 10 && lp->wanting > 0; turn++) {
        budget->spent += 60 + lp->rows * (10 + 2 * lp->quads);
        if (!enter_slack(lp) && !enter_point(lp, matrix, budget))
            break;
    }
}

static void improve_in_parts(simplex *lp, const posi_tiled *matrix, posi_budget *budget)
{
    _Alignas(64) double tiles[SHORTLIST * (ROWS + 1)];
    int32_t origins[SHORTLIST], length = (matrix->count / (PARTS * POSI_TILE) + 1) * POSI_TILE;
    posi_tiled shortlist = {matrix->rows, 0, SHORTLIST, tiles, NULL};
    for (int32_t listed = -1;
         listed < shortlist.count && lp->wanting > 0 && shortlist.count + PARTS <= SHORTLIST;) {
        listed = shortlist.count;
        for (int32_t from = 0; from < matrix->count; from += length) {
            posi_tiled part = *matrix;
            part.count = MIN(from + length, matrix->count);
            double profit;
            int32_t column = price(lp, &part, from, &profit, budget);
            if (column < 0)
                continue;
            if (shortlist.count % POSI_TILE == 0)
                memset(posi_tiled_column(&shortlist, shortlist.count), 0,
                       sizeof(double) * POSI_TILE * matrix->rows);
            origins[shortlist.count] = column;
            posi_tiled_copy(&shortlist, shortlist.count++, matrix, column);
        }
        improve(lp, &shortlist, budget);
    }
    for (int32_t i = 0; i < lp->rows; i++)
        if (lp->basis[i] != SLACK)
            lp->basis[i] = origins[lp->basis[i]];
}

void posi_hull_combine(const posi_tiled *matrix, posi_sparse_belief belief, double tolerance,
                       double enough, posi_combination *out, posi_budget *budget)
{
    simplex lp;
    lp.rows = belief.count;
    lp.quads = (belief.count + 3) / 4;
    memset(lp.levels, 0, sizeof lp.levels);
    lp.belief = belief;
    lp.tolerance = tolerance;
    lp.wanting = enough;
    for (int32_t i = 0; i < lp.rows; i++) {
        lp.basis[i] = SLACK;
        lp.levels[i] = belief.p[i];
        lp.duals[i] = 0;
        memset(lp.inverse[i], 0, sizeof lp.inverse[i]);
        lp.inverse[i][i] = 1;
    }
    /* A point cannot use a state that the belief lacks. */
    for (int32_t row = 0; row < matrix->rows; row++) {
        lp.at[row] = row;
        lp.prices[row] = row == matrix->rows - 1 ? 1 : -1e150;
    }
    if (matrix->count > 2 * SHORTLIST)
        improve_in_parts(&lp, matrix, budget);
    else
        improve(&lp, matrix, budget);
    out->count = 0;
    for (int32_t i = 0; i < lp.rows; i++) {
        out->prices[i] = lp.duals[i];
        if (lp.basis[i] != SLACK && lp.levels[i] > 0) {
            out->columns[out->count] = lp.basis[i];
            out->weights[out->count++] = lp.levels[i];
        }
    }
}
