/* points.c - Space the points of a curve. */
#include "experiment/points.h"

#include <glib.h>
#include <math.h>

enum { LINEAR_POINTS = 100, POINTS_PER_DECADE = 10 };

void posi_points_set(posi_points *points, int64_t episodes)
{
    int linear = 1, decadic = 0;
    points->count = 0;
    for (int64_t latest = 0; latest < episodes;) {
        int64_t even = (episodes * linear + LINEAR_POINTS - 1) / LINEAR_POINTS;
        int64_t power = llround(pow(10, (double)decadic / POINTS_PER_DECADE));
        int64_t next = MIN(even, power);
        linear += even == next;
        decadic += power == next;
        if (next > latest)
            points->episodes[points->count++] = latest = next;
    }
}
