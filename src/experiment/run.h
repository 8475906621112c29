/* run.h - One run of a learner. Only this loop holds the true model. */
#ifndef POSI_EXPERIMENT_RUN_H
#define POSI_EXPERIMENT_RUN_H
#include "experiment/comparators.h"
#include "experiment/true_values.h"
#include "tasks/farm.h"

#include <math.h>

/* Without a horizon, an episode that lasts longer than this stops the run. */
enum { POSI_LONGEST_EPISODE = 1000000 };

/* Measured states, with a piece for each episode, or one for an unbroken run. */
typedef struct {
    int64_t count; /* 0 if the states are drawn */
    const posi_episode *pieces;
} posi_trace;

/* All that settles a run's outcome. */
typedef struct {
    const posi_learner *learner;
    const posi_model *model;
    bool known_reward;
    const posi_shape *shape; /* made from the two */
    posi_comparators comparators;
    const posi_points *points;
    int32_t every; /* the steps in a stretch, unless the learner has its own */
    posi_trace trace;
    double seconds; /* 0 for no limit */
    posi_valuation valuation;
    uint64_t seed;
    int64_t number; /* from 0 */
} posi_run;

typedef struct {
    double regret[POSI_MAX_POINTS], regret_fixed[POSI_MAX_POINTS]; /* by point */
    int32_t reached;  /* the points for which there was time */
    int64_t realised; /* episodes whose return stood in for the policy's value */
    double gap;       /* NaN on a trace, or if time ran out */
    bool gap_exact;   /* the recommended policy's value is, whatever the comparator */
    int32_t nextras;
    posi_extra extras[POSI_MAX_EXTRAS];
    const char *approximate;
    /* By the model's measure, then by point: its mean in an episode so far. */
    double measures[];
} posi_outcome;

size_t posi_outcome_size(int32_t npoints, int32_t nmeasures);

/* `out` has room for the measures. `policy` gets the recommended one; it and `progress` may be
 * NULL. Memory does not grow with the episodes, unless the learner's does. */
posi_status posi_run_play(const posi_run *run, posi_progress *progress, posi_outcome *out,
                          posi_policy **policy, posi_error *err);

/* For a policy that cannot be saved, from a run that another process made: the run is played again
 * if the policy is ever opened. */
posi_status posi_run_policy_later(const posi_run *run, posi_policy **out, posi_error *err);

/* Every number reads back exactly. A JSON value of another form is refused. */
void posi_outcome_write(const posi_outcome *outcome, int32_t npoints, int32_t nmeasures,
                        json_t *object);
posi_status posi_outcome_read(json_t *object, int32_t npoints, int32_t nmeasures, posi_outcome *out,
                              posi_error *err);
/* JSON has no NaN, so null stands for it, and for infinities. A result has none of those either, so
 * that it is the same whether or not it travels. */
static inline double posi_finite_or_nan(double number)
{
    return isfinite(number) ? number : NAN;
}

json_t *posi_json_number(double number);
json_t *posi_json_curve(const double *values, int32_t count);
double posi_json_number_value(const json_t *number);

#endif
