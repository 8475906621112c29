/* exact.h - The optimal value over a finite horizon, by a list of every belief that can arise.
 * It keeps one belief for each group of sub-states, and never lists the joint states. */
#ifndef POSI_PLAN_FACTORED_EXACT_H
#define POSI_PLAN_FACTORED_EXACT_H
#include "run/policy.h"

/* Fails with POSI_ELIMIT if that takes more than `work` operations, or goes on past `deadline`,
 * which is on posi_clock or 0. Safe to call from several threads. */
posi_status posi_exact_solve(const posi_model *model, double work, double deadline, double *value,
                             posi_policy **policy, posi_error *err);

#endif
