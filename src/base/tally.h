/* tally.h - A running mean and its standard error, by Welford's recurrence. */
#ifndef POSI_TALLY_H
#define POSI_TALLY_H
#include <math.h>

/* Start with zeros. */
typedef struct {
    double count, mean, squares;
} posi_tally;

static inline void posi_tally_add(posi_tally *tally, double value)
{
    double step = value - tally->mean;
    tally->mean += step / ++tally->count;
    tally->squares += step * (value - tally->mean);
}

/* NaN after a single value. */
static inline double posi_tally_error(const posi_tally *tally)
{
    return tally->count > 1 ? sqrt(tally->squares / (tally->count - 1) / tally->count) : NAN;
}

#endif
