/* quasi_newton.h - Minimise a convex function by limited-memory BFGS, one step at a time.
 * The line search asks only for the weak Wolfe conditions, so the function may have kinks. */
#ifndef POSI_BASE_QUASI_NEWTON_H
#define POSI_BASE_QUASI_NEWTON_H
#include "base/memory.h"

/* Give the value at `point`, and write the gradient. */
typedef posi_status posi_slope(void *context, const double *point, double *value, double *gradient,
                               posi_error *err);

/* Set the first four members, and start the rest with zeros. */
typedef struct {
    int32_t size;
    double *point; /* the best so far, also after a failure; it is the caller's */
    posi_slope *slope;
    void *context;
    double value, stride;
    int32_t npairs; /* of steps and changes of gradient that have been seen */
    double *block;
} posi_descent;

void posi_descent_clear(posi_descent *descent);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_descent, posi_descent_clear)

/* Start, or start again on a function that has changed. The first step tries to move `stride`. */
posi_status posi_descent_begin(posi_descent *descent, double stride, posi_error *err);
/* `moved` is false if no lower point was found. */
posi_status posi_descent_step(posi_descent *descent, bool *moved, posi_error *err);

#endif
