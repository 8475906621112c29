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

/* NaN after a single value. */
static inline double posi_tally_error(const posi_tally *tally)
{
    return tally->count > 1 ? sqrt(tally->squares / (tally->count - 1) / tally->count) * tally->unit
                            : NAN;
}

#endif
