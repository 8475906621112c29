/* master.c - The simplex method on a dense tableau, with Bland's rule against cycling. */
#include "base/master.h"

#include <math.h>

/* Of the terms of a difference: less than this is what is left of their cancellation. */
#define CANCELLED 1e-15L
/* A pivot below the first may be rounding. To avoid one, a variable may fall below 0 by the second,
 * as in Harris's ratio test. */
#define DOUBTFUL 1e-9L
#define OVERSHOOT 1e-11L
/* How far a limit is loosened to choose among its prices. */
#define NUDGE 1e-8L
enum { MOST_PIVOTS = 100000 };

/* Its rows are the limits, the sum of the weights, the value, and minus the largest excess. Its
 * columns are the weights, the slacks, that excess, the right side, and the right side if a limit
 * is loosened. */
typedef struct {
    int32_t nrows, nweights, excess, side, width;
    long double *cells;
    int32_t *basis; /* by constraint */
} tableau;

static long double *row_of(const tableau *t, int32_t row)
{
    return t->cells + (size_t)row * t->width;
}

static void pivot(tableau *t, int32_t row, int32_t column)
{
    long double *own = row_of(t, row), divisor = own[column];
    for (int32_t j = 0; j < t->width; j++)
        own[j] /= divisor;
    for (int32_t i = 0; i < t->nrows + 2; i++) {
        long double *other = row_of(t, i), factor = other[column];
        for (int32_t j = 0; i != row && factor != 0 && j < t->width; j++) {
            long double left = other[j] - factor * own[j];
            other[j] = fabsl(left) > CANCELLED * fabsl(other[j]) ? left : 0;
        }
    }
    t->basis[row] = column;
}

static int32_t leaving_row(const tableau *t, int32_t column, int32_t side)
{
    int32_t best = -1;
    long double least = INFINITY;
    for (int32_t i = 0; i < t->nrows; i++) {
        const long double *row = row_of(t, i);
        if (row[column] <= 1e-14L)
            continue;
        long double room = fmaxl(row[side], 0) + (row[column] < DOUBTFUL ? OVERSHOOT : 0);
        long double ratio = room / row[column];
        if (best < 0 || ratio < least || (ratio == least && t->basis[i] < t->basis[best])) {
            least = ratio;
            best = i;
        }
    }
    return best;
}

/* Maximise an objective's row over the columns before `end`. */
static void climb(tableau *t, int32_t objective, int32_t end, int32_t side)
{
    const long double *profits = row_of(t, objective);
    for (int32_t column = 0, pivots = 0; column < end && pivots < MOST_PIVOTS; column++) {
        int32_t row = profits[column] > 0 ? leaving_row(t, column, side) : -1;
        if (row < 0)
            continue;
        pivot(t, row, column);
        pivots++;
        column = -1;
    }
}

static void fill(tableau *t, const posi_master *master, int32_t loosened)
{
    int32_t m = master->nlimits, worst = 0;
    for (int32_t k = 0; k < master->count; k++) {
        for (int32_t i = 0; i < m; i++)
            row_of(t, i)[k] = posi_master_column(master, k)[1 + i];
        row_of(t, m)[k] = 1;
        row_of(t, m + 1)[k] = posi_master_column(master, k)[0];
    }
    for (int32_t i = 0; i < m; i++) {
        t->basis[i] = t->nweights + i;
        row_of(t, i)[t->nweights + i] = 1;
        row_of(t, i)[t->excess] = -1;
        row_of(t, i)[t->side + 1] = i == loosened ? NUDGE : 0;
        worst = row_of(t, i)[0] > row_of(t, worst)[0] ? i : worst;
    }
    row_of(t, m)[t->side] = row_of(t, m)[t->side + 1] = 1;
    row_of(t, m + 2)[t->excess] = -1;
    pivot(t, m, 0);
    if (row_of(t, worst)[t->side] < 0)
        pivot(t, worst, t->excess);
}

/* Hold the excess at what rounding has left of it, and take it out of the basis. */
static void drop_excess(tableau *t)
{
    for (int32_t i = 0; i < t->nrows; i++) {
        if (t->basis[i] != t->excess)
            continue;
        long double *row = row_of(t, i);
        int32_t best = t->nweights;
        for (int32_t j = t->nweights; j < t->excess; j++)
            best = fabsl(row[j]) > fabsl(row[best]) ? j : best;
        row[t->side + 1] -= row[t->side];
        row[t->side] = 0;
        pivot(t, i, best);
    }
}

/* The dual simplex method, for the loosened right side. It keeps the prices optimal. */
static void loosen(tableau *t, int32_t objective)
{
    const long double *profits = row_of(t, objective);
    for (int32_t i = 0, pivots = 0; i < t->nrows && pivots < 10 * t->nrows; i++) {
        const long double *row = row_of(t, i);
        int32_t best = -1;
        for (int32_t j = 0; row[t->side + 1] < -CANCELLED && j < t->excess; j++)
            if (row[j] < -1e-14L && (best < 0 || profits[j] / row[j] < profits[best] / row[best]))
                best = j;
        if (best < 0)
            continue;
        pivot(t, i, best);
        pivots++;
        i = -1;
    }
}

static void read_weights(const tableau *t, posi_master *master)
{
    long double sum = 0;
    for (int32_t k = 0; k < master->count; k++)
        master->weights[k] = 0;
    for (int32_t i = 0; i < t->nrows; i++)
        if (t->basis[i] < t->nweights)
            sum += master->weights[t->basis[i]] = (double)fmaxl(row_of(t, i)[t->side], 0);
    master->value = 0;
    for (int32_t k = 0; k < master->count; k++) {
        master->weights[k] /= (double)sum;
        master->value += master->weights[k] * posi_master_column(master, k)[0];
    }
}

posi_status posi_master_solve(posi_master *master, int32_t loosened, posi_error *err)
{
    int32_t m = master->nlimits, n = master->count;
    POSI_SCRATCH(long double, cells, (size_t)(m + 3) * (n + m + 3), err);
    POSI_SCRATCH(int32_t, basis, (size_t)m + 1, err);
    tableau t = {m + 1, n, n + m, n + m + 1, n + m + 3, cells, basis};
    fill(&t, master, loosened);
    climb(&t, m + 2, t.side, t.side);
    master->excess = (double)row_of(&t, m + 2)[t.side];
    bool met = master->excess <= POSI_LIMIT_ROUNDING;
    if (met) {
        master->excess = 0;
        drop_excess(&t);
        climb(&t, m + 1, t.excess, t.side);
    }
    read_weights(&t, master);
    if (met && loosened >= 0)
        loosen(&t, m + 1);
    for (int32_t i = 0; i < m; i++)
        master->prices[i] = (double)fmaxl(-row_of(&t, met ? m + 1 : m + 2)[n + i], 0) + 0.0;
    return POSI_OK;
}

void posi_master_mix(const posi_master *master, double *column)
{
    for (int32_t i = 0; i <= master->nlimits; i++) {
        column[i] = 0;
        for (int32_t k = 0; k < master->count; k++)
            column[i] += master->weights[k] * posi_master_column(master, k)[i];
    }
}
