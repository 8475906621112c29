/* tally.h - A running mean and its standard error, by Welford's recurrence. */
#ifndef POSI_BASE_TALLY_H
#define POSI_BASE_TALLY_H
#include <math.h>

/* Start with zeros. The squares are in a `unit` near the largest deviation, so that they neither
 * overflow nor vanish. It is a power of two, which changes no digit. */
typedef struct {
    double count, mean, squares, unit;
} posi_tally;

static inline void posi_tally_add(posi_tally *tally, double value)
{
    double step = value - tally->mean;
    tally->mean += step / ++tally->count;
    if (fabs(step) > 2 * tally->unit) {
        double unit = ldexp(1, ilogb(step)), ratio = tally->unit / unit;
        tally->squares *= ratio * ratio;
        tally->unit = unit;
    }
    if (step != 0)
        tally->squares += step / tally->unit * ((value - tally->mean) / tally->unit);
}

/* Add all the values of another, by Chan, Golub and LeVeque's formula. */
static inline void posi_tally_merge(posi_tally *tally, const posi_tally *other)
{
    if (tally->count == 0 || other->count == 0) {
        *tally = tally->count == 0 ? *other : *tally;
        return;
    }
    double count = tally->count + other->count, step = other->mean - tally->mean;
    double unit = fmax(fmax(tally->unit, other->unit), step != 0 ? ldexp(1, ilogb(step)) : 0);
    if (unit > 0)
        tally->squares = tally->squares * pow(tally->unit / unit, 2) +
                         other->squares * pow(other->unit / unit, 2) +
                         pow(step / unit, 2) * tally->count * other->count / count;
    tally->mean += step * (other->count / count);
    tally->count = count;
    tally->unit = unit;
}

/* NaN after a single value. */
static inline double posi_tally_error(const posi_tally *tally)
{
    return tally->count > 1 ? sqrt(tally->squares / (tally->count - 1) / tally->count) * tally->unit
                            : NAN;
}

#endif
