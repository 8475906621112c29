/* prune.c - Lark's filter, as in Cassandra, Littman and Zhang, "Incremental pruning: a simple,
 * fast, exact method for partially observable Markov decision processes".
 *
 * A vector is needless if a mixture of the kept ones is as good in every state. With each vector
 * written as its shortfall from a level above them all, that holds if weights that sum to 1 or more
 * fit under its shortfall, which is the program that posi_hull_combine solves. Otherwise the
 * program's prices are a belief at which the kept vectors are not the best. */
#include "plan/joint/prune.h"

#include "base/vector.h"
#include "plan/joint/hull.h"

#include <math.h>
#include <stdlib.h>

enum { ROWS = POSI_HULL_STATES, FEW = 4 };

/* `pruner->kept` lists the vectors kept, and then, up to `open`, those still to be judged. */
typedef struct {
    posi_pruner *pruner;
    const double *vectors;
    size_t size;
    int32_t open;
    int32_t rows, states[ROWS]; /* those in which the vectors differ */
    double top[ROWS], scale[ROWS];
    double noise, loss;
} pruning;

static const double *vector(const pruning *self, int32_t place)
{
    return self->vectors + self->pruner->kept[place] * self->size;
}

static bool is_spent(const posi_pruner *pruner)
{
    return pruner->budget->spent > pruner->end || posi_budget_over(pruner->budget);
}

static bool covers(const pruning *self, const double *a, const double *b)
{
    size_t i = 0;
    while (i < self->size && a[i] >= b[i])
        i++;
    self->pruner->budget->spent += 8 + (double)i;
    return i == self->size;
}

/* Drop only the vectors that another matches in every state. */
static void compare_pairs(const pruning *self)
{
    posi_pruner *pruner = self->pruner;
    for (int32_t next = 0; next < self->open && !is_spent(pruner); next++) {
        const double *fresh = vector(self, next);
        int32_t k = 0, count = 0;
        while (k < pruner->count && !covers(self, vector(self, k), fresh))
            k++;
        if (k < pruner->count)
            continue;
        for (k = 0; k < pruner->count; k++)
            if (!covers(self, fresh, vector(self, k)))
                pruner->kept[count++] = pruner->kept[k];
        pruner->kept[count] = next;
        pruner->count = count + 1;
    }
}

/* False if the vectors differ in no state, or in too many. */
static bool find_rows(pruning *self)
{
    for (size_t i = 0; i < self->size; i++) {
        double low = INFINITY, high = -INFINITY;
        for (int32_t k = 0; k < self->open; k++) {
            low = MIN(low, self->vectors[k * self->size + i]);
            high = MAX(high, self->vectors[k * self->size + i]);
        }
        self->pruner->budget->spent += 2.0 * self->open;
        if (high - low < 1e-300)
            continue;
        if (self->rows == ROWS)
            return false;
        self->states[self->rows] = (int32_t)i;
        self->top[self->rows] = high;
        self->scale[self->rows++] = 1 / (high - low);
        self->noise = MAX(self->noise, 2e-15 * MAX(high, -low));
    }
    return self->rows > 0;
}

static void write_shortfall(const pruning *self, const double *values, double *out)
{
    for (int32_t r = 0; r < self->rows; r++)
        /* Each state is scaled to a range of 1. The eighth keeps the program bounded. */
        out[r] = 0.125 + (self->top[r] - values[self->states[r]]) * self->scale[r];
    out[self->rows] = 1;
}

static posi_status keep(pruning *self, int32_t place, posi_error *err)
{
    posi_pruner *pruner = self->pruner;
    double column[ROWS + 1];
    write_shortfall(self, vector(self, place), column);
    int32_t chosen = pruner->kept[place];
    pruner->kept[place] = pruner->kept[pruner->count];
    pruner->kept[pruner->count++] = chosen;
    return posi_tiled_add(&pruner->matrix, column, err);
}

/* The most by which a vector beats a mixture in any state. It is worked out afresh from the
 * weights, so errors in them can only keep a needless vector. */
static double lead(const pruning *self, const double *values, const posi_combination *mix)
{
    double total = 0, most = -INFINITY;
    for (int32_t k = 0; k < mix->count; k++)
        total += mix->weights[k];
    for (int32_t r = 0; r < self->rows; r++) {
        double sum = 0;
        for (int32_t k = 0, i = self->states[r]; k < mix->count; k++)
            sum += mix->weights[k] * (values[i] - vector(self, mix->columns[k])[i]);
        most = MAX(most, sum);
    }
    return total > 0 ? most / total : INFINITY;
}

/* The best of the vectors still to be judged, at a belief in the program's units. */
static int32_t best_open(const pruning *self, const double *prices)
{
    int32_t best = self->open - 1;
    double most = -INFINITY;
    for (int32_t place = best; place >= self->pruner->count; place--) {
        const double *values = vector(self, place);
        double sum = 0;
        for (int32_t r = 0; r < self->rows; r++)
            sum += prices[r] * self->scale[r] * (values[self->states[r]] - self->top[r]);
        best = sum > most ? place : best;
        most = MAX(most, sum);
    }
    self->pruner->budget->spent += (4.0 + 2 * self->rows) * (self->open - self->pruner->count);
    return best;
}

static posi_status compare_mixtures(pruning *self, posi_error *err)
{
    posi_pruner *pruner = self->pruner;
    if (pruner->matrix.rows != self->rows + 1)
        posi_tiled_clear(&pruner->matrix);
    pruner->matrix.rows = self->rows + 1;
    pruner->matrix.count = 0;
    int32_t at[ROWS];
    double shortfall[ROWS + 1];
    for (int32_t r = 0; r < self->rows; r++)
        at[r] = r;
    POSI_TRY(keep(self, best_open(self, self->scale), err));
    while (pruner->count < self->open && !is_spent(pruner)) {
        const double *values = vector(self, self->open - 1);
        posi_combination mix;
        write_shortfall(self, values, shortfall);
        posi_hull_combine(&pruner->matrix, (posi_sparse_belief){self->rows, at, shortfall}, 1e-14,
                          1 + 1e-9, &mix, pruner->budget);
        double loss = lead(self, values, &mix) - self->noise;
        if (loss <= pruner->tolerance) {
            self->loss = MAX(self->loss, loss);
            self->open--;
        } else {
            POSI_TRY(keep(self, best_open(self, mix.prices), err));
        }
    }
    return POSI_OK;
}

posi_status posi_pruner_run(posi_pruner *pruner, const double *vectors, int32_t count, size_t size,
                            posi_error *err)
{
    pruning self = {pruner, vectors, size, .open = count};
    POSI_TRY(POSI_GROW(pruner->kept, count, err));
    for (int32_t k = 0; k < count; k++)
        pruner->kept[k] = k;
    pruner->count = 0;
    if (count > FEW && find_rows(&self)) {
        POSI_TRY(compare_mixtures(&self, err));
        qsort(pruner->kept, pruner->count, sizeof *pruner->kept, posi_compare_int32);
    } else {
        compare_pairs(&self);
    }
    pruner->loss += self.loss;
    if (is_spent(pruner))
        pruner->count = 0;
    return POSI_OK;
}

void posi_pruner_clear(posi_pruner *pruner)
{
    g_clear_pointer(&pruner->kept, posi_free);
    posi_tiled_clear(&pruner->matrix);
}
