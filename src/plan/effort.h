/* effort.h - How long a search goes on, and what gap it is content with. */
#ifndef POSI_PLAN_EFFORT_H
#define POSI_PLAN_EFFORT_H
#include "base/budget.h"
#include "model/model.h"

/* Bounds that agree to this share of the value are called exact. */
#define POSI_EXACT 1e-9

/* Zero in any member asks for its default. */
typedef struct {
    double gap;     /* stop once upper - lower is at most this */
    double seconds; /* stop after this long; the only setting that makes a result vary */
    double work;    /* stop after about this many arithmetic operations */
    uint64_t seed;  /* for a lower bound that comes from simulation */
    int threads;    /* for planning arms; by default 1. They change no result */
    /* A user waits: show the gap closing, and on Ctrl-C end with the bounds and the flag up. */
    bool attended;
} posi_solve_options;

/* That of each planner but the searches. */
double posi_planner_work(const posi_solve_options *options);
posi_budget posi_search_budget(const posi_solve_options *options);
/* What "relative" refers to, for a value within these bounds. */
double posi_value_scale(const posi_model *model, double lower, double upper);
/* The gap at which to stop, after `spent` work. */
double posi_search_gap(const posi_model *model, const posi_solve_options *options, double spent,
                       double lower, double upper);

#endif
