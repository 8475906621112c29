/* hindsight.h - The best single choice on a trace: the query and the act that, made in every step,
 * would have earned the most. Where they are not legal, a legal choice is drawn. */
#ifndef POSI_EXPERIMENT_HINDSIGHT_H
#define POSI_EXPERIMENT_HINDSIGHT_H
#include "experiment/run.h"

/* Of the run, only the model, the trace, the points and the seed count. */
posi_status posi_hindsight_find(const posi_run *run, posi_comparators *out, posi_error *err);

#endif
