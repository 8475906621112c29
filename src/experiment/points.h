/* points.h - When regret is noted: evenly spaced on both a linear and a log axis. */
#ifndef POSI_EXPERIMENT_POINTS_H
#define POSI_EXPERIMENT_POINTS_H
#include <stdint.h>

enum { POSI_MAX_POINTS = 256 };

typedef struct {
    int32_t count;
    int64_t episodes[POSI_MAX_POINTS]; /* or steps of an unbroken run; ascending, up to the last */
} posi_points;

void posi_points_set(posi_points *points, int64_t episodes);

static inline int64_t posi_points_last(const posi_points *points)
{
    return points->episodes[points->count - 1];
}

#endif
