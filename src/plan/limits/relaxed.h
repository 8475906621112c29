/* relaxed.h - Limits on measures as more prices of the arms' relaxation. */
#ifndef POSI_PLAN_LIMITS_RELAXED_H
#define POSI_PLAN_LIMITS_RELAXED_H
#include "plan/limits/problem.h"

typedef struct {
    double upper;
    bool converged;
    double *prices; /* by limit, of a unit of its excess; the caller provides them */
} posi_relaxed_limits;

/* Fails with POSI_EINPUT unless the reward and the limited measures add over several arms. */
posi_status posi_relax_limits(const posi_problem *problem, const posi_solve_options *options,
                              posi_relaxed_limits *out, posi_error *err);

#endif
