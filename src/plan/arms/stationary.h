/* stationary.h - The discounted values of one arm's stationary policies, and the best of them.
 * A discount may be within 1e-7 of 1, which is how the long-run average is approached. */
#ifndef POSI_PLAN_ARMS_STATIONARY_H
#define POSI_PLAN_ARMS_STATIONARY_H
#include "base/budget.h"
#include "plan/arms/options.h"

/* A workspace, for one thread. Start with zeros. */
typedef struct {
    int32_t *order, *hub_of, *stack;
    double *rows, *hubs, *net;
} posi_stationary_work;

void posi_stationary_work_clear(posi_stationary_work *work);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_stationary_work, posi_stationary_work_clear)

/* Set the first three members, and start the rest with zeros. */
typedef struct {
    posi_arm_options from; /* borrowed; its amounts may be other than the graph's */
    double discount;
    const bool *barred; /* by option, or NULL; each vertex has one that is not */
    int32_t *policy;    /* by vertex: an option */
    double *values;     /* by vertex and column: the discounted total */
    double spent;       /* work */
} posi_stationary;

void posi_stationary_clear(posi_stationary *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_stationary, posi_stationary_clear)

/* Find the values of the policy, which at first takes each vertex's first option. */
posi_status posi_stationary_evaluate(posi_stationary *self, posi_stationary_work *work,
                                     posi_error *err);
/* Improve the policy until it has the highest sum of `weights` times the columns. */
posi_status posi_stationary_optimise(posi_stationary *self, const double *weights,
                                     posi_stationary_work *work, posi_error *err);

/* What an option's links are weighed by. */
static inline double posi_stationary_factor(const posi_stationary *self, int32_t option)
{
    return self->from.options[option].act >= 0 ? self->discount : 1;
}

/* Differences below this share of a vertex's values are rounding. */
#define POSI_VALUE_ROUNDING 1e-13

#endif
