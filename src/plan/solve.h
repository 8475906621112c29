/* solve.h - Bounds on a model's optimal value, and a policy that achieves the lower one. */
#ifndef POSI_PLAN_SOLVE_H
#define POSI_PLAN_SOLVE_H
#include "run/sampling.h"

/* Zero in any member asks for its default. */
typedef struct {
    double gap;     /* stop once upper - lower is at most this */
    double seconds; /* stop after this long; the only setting that makes a result vary */
    double work;    /* stop after about this many arithmetic operations */
    uint64_t seed;  /* for a lower bound that comes from simulation */
    /* A user waits: show the gap closing, and on Ctrl-C end with the bounds and the flag up. */
    bool attended;
} posi_solve_options;

typedef struct {
    double lower, upper;
    bool exact;         /* they agree to 1e-9 relative */
    bool simulated;     /* `lower` is a confidence bound */
    const char *method; /* static text */
    const char
        *stopped;     /* static text: "gap", "seconds", "work", "memory", "interrupt" or "method" */
    posi_unmet unmet; /* losses that were never met, if they took the most from a simulated bound */
    posi_policy *policy;
} posi_solution;

/* Choose a method from the model's structure. Safe to call from several threads. */
posi_status posi_solve(const posi_model *model, const posi_solve_options *options,
                       posi_solution *out, posi_error *err);
void posi_solution_clear(posi_solution *solution);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_solution, posi_solution_clear)

#endif
