/* Lark's filter, as in Cassandra, Littman and Zhang, "Incremental pruning: a simple, fast, exact
 * method for partially observable Markov decision processes".
 *
 * A vector is needless if a mixture of the kept ones is as good in every state. With each vector
 * written as its shortfall from a level above them all, that holds if weights that sum to 1 or more
 * fit under its shortfall, which is the program that posi_hull_mix solves. Otherwise the program's
 * prices are a belief at which the kept vectors are not the best. */
#include "plan/joint/prune.h"

#include "base/order.h"
#include "plan/joint/hull.h"

#include <math.h>
#include <stdlib.h>

enum { ROWS = POSI_HULL_STATES, FEW = 4 };

/* `filter->kept` lists the vectors kept, and then, up to `open`, those still to be judged. */
typedef struct {
    posi_filter *filter;
    const double *vectors;
    size_t size;
    int32_t open;
    int32_t rows, states[ROWS]; /* those in which the vectors differ */
    double top[ROWS], scale[ROWS];
    double noise, loss;
} sifting;

static const double *vector(const sifting *self, int32_t place)
{
    return self->vectors + self->filter->kept[place] * self->size;
}

static bool is_spent(const posi_filter *filter)
{
    return filter->meter->work > filter->end || posi_meter_over(filter->meter);
}

static bool covers(const sifting *self, const double *a, const double *b)
{
    size_t i = 0;
    while (i < self->size && a[i] >= b[i])
        i++;
    self->filter->meter->work += 8 + (double)i;
    return i == self->size;
}

/* Drop only the vectors that another matches in every state. */
static void compare_pairs(const sifting *self)
{
    posi_filter *filter = self->filter;
    for (int32_t next = 0; next < self->open && !is_spent(filter); next++) {
        const double *fresh = vector(self, next);
        int32_t k = 0, count = 0;
        while (k < filter->count && !covers(self, vector(self, k), fresh))
            k++;
        if (k < filter->count)
            continue;
        for (k = 0; k < filter->count; k++)
            if (!covers(self, fresh, vector(self, k)))
                filter->kept[count++] = filter->kept[k];
        filter->kept[count] = next;
        filter->count = count + 1;
    }
}

/* False if the vectors differ in no state, or in too many. */
static bool find_rows(sifting *self)
{
    for (size_t i = 0; i < self->size; i++) {
        double low = INFINITY, high = -INFINITY;
        for (int32_t k = 0; k < self->open; k++) {
            low = MIN(low, self->vectors[k * self->size + i]);
            high = MAX(high, self->vectors[k * self->size + i]);
        }
        self->filter->meter->work += 2.0 * self->open;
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

static void write_shortfall(const sifting *self, const double *values, double *out)
{
    for (int32_t r = 0; r < self->rows; r++)
        out[r] = 0.125 + (self->top[r] - values[self->states[r]]) * self->scale[r];
    out[self->rows] = 1;
}

static posi_status keep(sifting *self, int32_t place, posi_error *err)
{
    posi_filter *filter = self->filter;
    double column[ROWS + 1];
    write_shortfall(self, vector(self, place), column);
    int32_t chosen = filter->kept[place];
    filter->kept[place] = filter->kept[filter->count];
    filter->kept[filter->count++] = chosen;
    return posi_bank_add(&filter->bank, column, err);
}

/* The most by which a vector beats a mixture in any state. It is worked out afresh from the
 * weights, so errors in them can only keep a needless vector. */
static double lead(const sifting *self, const double *values, const posi_mix *mix)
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
static int32_t best_open(const sifting *self, const double *prices)
{
    int32_t best = self->open - 1;
    double most = -INFINITY;
    for (int32_t place = best; place >= self->filter->count; place--) {
        const double *values = vector(self, place);
        double sum = 0;
        for (int32_t r = 0; r < self->rows; r++)
            sum += prices[r] * self->scale[r] * (values[self->states[r]] - self->top[r]);
        best = sum > most ? place : best;
        most = MAX(most, sum);
    }
    self->filter->meter->work += (4.0 + 2 * self->rows) * (self->open - self->filter->count);
    return best;
}

static posi_status compare_mixtures(sifting *self, posi_error *err)
{
    posi_filter *filter = self->filter;
    if (filter->bank.rows != self->rows + 1)
        posi_bank_clear(&filter->bank);
    filter->bank.rows = self->rows + 1;
    filter->bank.count = 0;
    int32_t at[ROWS];
    double shortfall[ROWS + 1];
    for (int32_t r = 0; r < self->rows; r++)
        at[r] = r;
    POSI_TRY(keep(self, best_open(self, self->scale), err));
    while (filter->count < self->open && !is_spent(filter)) {
        const double *values = vector(self, self->open - 1);
        posi_mix mix;
        write_shortfall(self, values, shortfall);
        posi_hull_mix(&filter->bank, (posi_sparse){self->rows, at, shortfall}, 1e-14, 1 + 1e-9,
                      &mix, filter->meter);
        double loss = lead(self, values, &mix) - self->noise;
        if (loss <= filter->tolerance) {
            self->loss = MAX(self->loss, loss);
            self->open--;
        } else {
            POSI_TRY(keep(self, best_open(self, mix.prices), err));
        }
    }
    return POSI_OK;
}

posi_status posi_filter_run(posi_filter *filter, const double *vectors, int32_t count, size_t size,
                            posi_error *err)
{
    sifting self = {filter, vectors, size, .open = count};
    POSI_TRY(POSI_GROW(filter->kept, count, err));
    for (int32_t k = 0; k < count; k++)
        filter->kept[k] = k;
    filter->count = 0;
    if (count > FEW && find_rows(&self)) {
        POSI_TRY(compare_mixtures(&self, err));
        qsort(filter->kept, filter->count, sizeof *filter->kept, posi_compare_int32);
    } else {
        compare_pairs(&self);
    }
    filter->loss += self.loss;
    if (is_spent(filter))
        filter->count = 0;
    return POSI_OK;
}

void posi_filter_clear(posi_filter *filter)
{
    g_clear_pointer(&filter->kept, posi_free);
    posi_bank_clear(&filter->bank);
}
