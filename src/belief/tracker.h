/* tracker.h - A belief as a policy's memory. */
#ifndef POSI_BELIEF_TRACKER_H
#define POSI_BELIEF_TRACKER_H
#include "belief/filter.h"

#include <math.h>
#include <string.h>

/* Once the model calls the history impossible, the memory is `lost` and otherwise all zero. */
typedef struct {
    int64_t lost;
    double belief[];
} posi_tracked;

typedef posi_status (*posi_update)(posi_filter *filter, int32_t *row, posi_chooser *chooser,
                                   double *belief, double *log_prob, posi_error *err);

static inline size_t posi_tracked_size(const posi_filter *filter)
{
    return sizeof(posi_tracked) + sizeof(double) * posi_filter_size(filter);
}

/* Take in a row by posi_filter_start, posi_filter_see or posi_filter_move. */
static inline posi_status posi_track(posi_filter *filter, posi_update update, posi_tracked *memory,
                                     int32_t *row, posi_error *err)
{
    double log_prob = 0;
    if (!memory->lost)
        POSI_TRY(update(filter, row, NULL, memory->belief, &log_prob, err));
    if (log_prob == -INFINITY) {
        memset(memory, 0, posi_tracked_size(filter));
        memory->lost = true;
    }
    return POSI_OK;
}

#endif
