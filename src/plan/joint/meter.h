/* meter.h - The work that a search has done, and whether it must stop. */
#ifndef POSI_PLAN_JOINT_METER_H
#define POSI_PLAN_JOINT_METER_H
#include "base/process.h"

/* A unit of work is roughly one scalar operation, or one vector instruction. */
typedef struct {
    double work, limit;
    double deadline;     /* on posi_clock(); infinite if there is none */
    double next_look;    /* the work at which to read the clock again */
    const char *stopped; /* NULL, "work", "seconds", "memory" or "interrupt" */
} posi_meter;

static inline bool posi_meter_over(posi_meter *meter)
{
    if (meter->stopped || meter->work < meter->next_look)
        return meter->stopped != NULL;
    meter->next_look = MIN(meter->work + 1e5, meter->limit);
    if (posi_interrupted())
        meter->stopped = "interrupt";
    else if (meter->work >= meter->limit)
        meter->stopped = "work";
    else if (posi_clock() >= meter->deadline)
        meter->stopped = "seconds";
    return meter->stopped != NULL;
}

/* About how much more work the limit and the deadline allow. */
static inline double posi_meter_left(const posi_meter *meter)
{
    return MIN(meter->limit - meter->work, 2e9 * (meter->deadline - posi_clock()));
}

#endif
