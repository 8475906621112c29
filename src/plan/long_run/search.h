/* search.h - Bounds on the long-run average, on a total until the end, or under a discount near 1.
 * Both bounds come from solving Markov chains, so the length of the run costs nothing. */
#ifndef POSI_PLAN_LONG_RUN_SEARCH_H
#define POSI_PLAN_LONG_RUN_SEARCH_H
#include "plan/long_run/grow.h"
#include "plan/long_run/iteration.h"
#include "plan/solver.h"

#define POSI_LONG_RUN_METHOD "policy iteration over beliefs"

/* Start with the first three members, and then posi_long_run_start. It must not move after that. */
typedef struct {
    posi_solve_options options;
    posi_budget budget;
    posi_solver *solver; /* or NULL */
    double started;
    posi_beliefs beliefs;
    posi_upper upper;
    posi_lower lower;
    posi_iteration iteration;
    double iterating; /* the work that value iteration is owed */
    double bound;     /* from above; the one from below is `lower.best_value` */
    bool probing;     /* see posi_upper_weigh */
    bool adopted;     /* the lower bound's vectors are for the present rewards */
    /* The work at which to back up every belief again, and to work on the lower bound again. */
    double next_pass, next_raise;
    gsl_rng *rng;
} posi_long_run;

/* Fails with POSI_ELIMIT if the joint states cannot be listed. */
posi_status posi_long_run_start(posi_long_run *self, const posi_model *model, posi_error *err);
void posi_long_run_clear(posi_long_run *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_long_run, posi_long_run_clear)

/* Narrow the gap until `options` or the budget stops it. Fails only if there are no bounds yet. */
posi_status posi_long_run_solve(posi_long_run *self, posi_stop *stopped, posi_error *err);
/* Its parts. Growing says whether that found anything to add. */
posi_status posi_long_run_bound(posi_long_run *self, posi_error *err);
posi_status posi_long_run_grow(posi_long_run *self, bool *grew, posi_error *err);
/* Forget the bounds, but keep the beliefs, after the menus' rewards have changed. */
void posi_long_run_reprice(posi_long_run *self);

posi_planner posi_plan_long_run;

#endif
