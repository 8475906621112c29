/* e2d_program.h - The linear program of E2D. */
#ifndef POSI_LEARN_MODEL_BASED_E2D_PROGRAM_H
#define POSI_LEARN_MODEL_BASED_E2D_PROGRAM_H
#include "base/error.h"

/* Choose the distributions p_out and p_exp to minimise the RISK, the largest over the models m of
 *     sum_i p_out[i] regrets[m][i] - gamma sum_j p_exp[j] gains[m][j]. */
typedef struct {
    int32_t nmodels, nout, nexp;
    const double *regrets, *gains; /* row by row; finite */
    double gamma;
} posi_e2d_program;

/* Fail, naming the package, unless posi was built with GLPK. */
posi_status posi_e2d_program_admit(posi_error *err);
posi_status posi_e2d_program_solve(const posi_e2d_program *program, double *p_out, double *p_exp,
                                   double *risk, posi_error *err);

#endif
