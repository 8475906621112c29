/* advice.h - Say why a solution's gap is wide, and what would help. */
#ifndef POSI_PLAN_ADVICE_H
#define POSI_PLAN_ADVICE_H
#include "plan/solver.h"

/* NULL if it is not wide. The caller frees it with g_free. */
char *posi_solution_advice(const posi_model *model, const posi_solution *solution);

#endif
