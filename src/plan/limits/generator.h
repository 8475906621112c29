/* generator.h - The state of column generation, and its search for the next column. */
#ifndef POSI_PLAN_LIMITS_GENERATOR_H
#define POSI_PLAN_LIMITS_GENERATOR_H
#include "plan/limits/problem.h"

typedef struct {
    posi_problem problem;
    posi_solve_options options;
    posi_budget clock;
    posi_pricer *pricer;
    posi_master master;
    bool *simulated;  /* by column */
    double *weights;  /* of the latest search */
    double *searched; /* the prices of the latest search that had nothing to add */
    double *bounded;  /* the weights of the latest search of the value that had a bound, or NULL */
    int32_t searches;
    int32_t patience; /* the steps planned for when a total was last unbounded */
    bool exhausted;   /* the latest search was such a one, and patience can grow no more */
    double upper;
    posi_stop stopped; /* why the latest search fell short of its gap, if it did */
    bool settles;      /* it has given up on an exact answer */
    const char *method;
    char obstacle[POSI_OBSTACLE_SIZE];
    double began;
} posi_generator;

/* The gap at which to stop. An average keeps half of it for mixing along a run. */
double posi_generator_gap(const posi_generator *self, bool settle);
/* Search at the master's prices, with `own` times the reward, and write the next column. `bound`
 * gets the most that any policy has of `own` times its value, less its excesses at these prices or
 * at some near them. It may be infinite. */
posi_status posi_generator_search(posi_generator *self, double own, double gap, double *bound,
                                  posi_error *err);
/* While the limits are not met: the latest search had to pass over a policy worth -inf. */
bool posi_generator_shuns_loss(const posi_generator *self);
posi_status posi_generator_unbounded(const posi_generator *self, posi_error *err);

#endif
