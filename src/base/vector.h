/* vector.h - Short loops over arrays. Sums go in order, so that their bits never vary. */
#ifndef POSI_BASE_VECTOR_H
#define POSI_BASE_VECTOR_H

#include <math.h>
#include <stdint.h>
#include <string.h>

static inline double posi_sum(const double *x, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += x[i];
    return sum;
}

static inline double posi_dot(const double *x, const double *y, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += x[i] * y[i];
    return sum;
}

static inline void posi_fill(double *x, int64_t count, double value)
{
    for (int64_t i = 0; i < count; i++)
        x[i] = value;
}

/* The last of `count` ascending numbers that is at most `value`; the first is. */
static inline int32_t posi_last_at_most(const int32_t *numbers, int32_t count, int32_t value)
{
    int32_t low = 0, high = count - 1;
    while (low < high) {
        int32_t middle = (low + high + 1) / 2;
        if (numbers[middle] <= value)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static inline void posi_divide(double *x, int64_t count, double divisor)
{
    for (int64_t i = 0; i < count; i++)
        x[i] /= divisor;
}

static inline void posi_add_multiple(double *restrict x, double factor, const double *restrict y,
                                     size_t count)
{
    for (size_t i = 0; i < count; i++)
        x[i] += factor * y[i];
}

/* The least and the greatest of some amounts; infinite, and the wrong way round, while empty. */
typedef struct {
    double low, high;
} posi_range;

static inline void posi_range_include(posi_range *range, double amount)
{
    range->low = range->low < amount ? range->low : amount;
    range->high = range->high > amount ? range->high : amount;
}

static inline posi_range posi_range_union(posi_range a, posi_range b)
{
    return (posi_range){fmin(a.low, b.low), fmax(a.high, b.high)};
}

static inline posi_range posi_range_of(const double *x, int64_t count)
{
    posi_range range = {INFINITY, -INFINITY};
    for (int64_t i = 0; i < count; i++)
        posi_range_include(&range, x[i]);
    return range;
}

/* Set each to -1, which is also POSI_UNSEEN. */
static inline void posi_unset_all(int32_t *cells, int64_t count)
{
    memset(cells, 0xFF, (size_t)count * sizeof *cells);
}

/* For a few cells a call costs more than it saves, and its wide loads wait for recent stores. */
static inline void posi_copy_cells(int32_t *to, const int32_t *from, int32_t count)
{
    if (count > 16)
        memmove(to, from, (size_t)count * sizeof *to);
    else
        for (int32_t i = 0; i < count; i++)
            to[i] = from[i];
}

/* For qsort and bsearch. */
static inline int posi_compare_int32(const void *a, const void *b)
{
    int32_t x = *(const int32_t *)a, y = *(const int32_t *)b;
    return (x > y) - (x < y);
}

/* Also of structures that start with a double. */
static inline int posi_compare_doubles(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

#endif
