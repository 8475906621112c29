/* e2d_program.c - The linear program of E2D, by GLPK. */
#include "learn/model_based/e2d_program.h"

#include "base/memory.h"
#include "base/vector.h"
#include "config.h"

#ifdef HAVE_GLPK
#include <glpk.h>
#include <math.h>

posi_status posi_e2d_program_admit(G_GNUC_UNUSED posi_error *err)
{
    return POSI_OK;
}

/* Add a column for each item of a distribution, whose sum is the row `sum_row`. GLPK counts from
 * 1. Coefficients below its tolerances only disturb it. */
static void add_distribution(glp_prob *lp, int32_t nmodels, int32_t count, const double *numbers,
                             double factor, int sum_row, int *rows, double *values)
{
    int first = glp_add_cols(lp, count);
    glp_set_row_bnds(lp, sum_row, GLP_FX, 1, 1);
    for (int32_t i = 0; i < count; i++) {
        int length = 1;
        rows[1] = sum_row;
        values[1] = 1;
        for (int32_t m = 0; m < nmodels; m++) {
            double value = factor * numbers[(size_t)m * count + i];
            if (fabs(value) > 1e-7) {
                rows[++length] = m + 1;
                values[length] = value;
            }
        }
        glp_set_col_bnds(lp, first + i, GLP_LO, 0, 0);
        glp_set_mat_col(lp, first + i, length, rows, values);
    }
}

static void read_distribution(glp_prob *lp, int first, int32_t count, double *probs)
{
    double sum = 0;
    for (int32_t i = 0; i < count; i++) {
        probs[i] = fmax(0, glp_get_col_prim(lp, first + i));
        sum += probs[i];
    }
    posi_divide(probs, count, sum);
}

static bool optimise(glp_prob *lp)
{
    glp_smcp options;
    glp_init_smcp(&options);
    options.msg_lev = GLP_MSG_OFF;
    options.it_lim = 100 * (glp_get_num_rows(lp) + glp_get_num_cols(lp));
    if (glp_simplex(lp, &options) == 0 && glp_get_status(lp) == GLP_OPT)
        return true;
    /* The program always has an optimum, so only rounding can have hidden it. */
    glp_std_basis(lp);
    return glp_exact(lp, &options) == 0 && glp_get_status(lp) == GLP_OPT;
}

posi_status posi_e2d_program_solve(const posi_e2d_program *program, double *p_out, double *p_exp,
                                   double *risk, posi_error *err)
{
    int32_t n = program->nmodels;
    POSI_SCRATCH(int, rows, (size_t)n + 2, err);
    POSI_SCRATCH(double, values, (size_t)n + 2, err);
    glp_prob *lp = glp_create_prob();
    glp_add_rows(lp, n + 2);
    glp_add_cols(lp, 1);
    for (int m = 1; m <= n; m++) {
        glp_set_row_bnds(lp, m, GLP_UP, 0, 0);
        rows[m] = m;
        values[m] = -1;
    }
    glp_set_col_bnds(lp, 1, GLP_FR, 0, 0);
    glp_set_obj_coef(lp, 1, 1);
    glp_set_mat_col(lp, 1, n, rows, values);
    add_distribution(lp, n, program->nout, program->regrets, 1, n + 1, rows, values);
    add_distribution(lp, n, program->nexp, program->gains, -program->gamma, n + 2, rows, values);

    bool solved = optimise(lp);
    if (solved) {
        *risk = glp_get_obj_val(lp);
        read_distribution(lp, 2, program->nout, p_out);
        read_distribution(lp, 2 + program->nout, program->nexp, p_exp);
    }
    glp_delete_prob(lp);
    /* GLPK keeps a block for each thread that has used it. */
    glp_free_env();
    return solved ? POSI_OK
                  : posi_fail(err, POSI_ELIMIT,
                              "GLPK could not solve e2d's linear program; try a smaller `gamma`");
}

#else

posi_status posi_e2d_program_admit(posi_error *err)
{
    return posi_fail(err, POSI_EINPUT,
                     "e2d needs GLPK, which this posi was built without: install libglpk-dev and "
                     "build it again, or use mops");
}

posi_status posi_e2d_program_solve(G_GNUC_UNUSED const posi_e2d_program *program,
                                   G_GNUC_UNUSED double *p_out, G_GNUC_UNUSED double *p_exp,
                                   G_GNUC_UNUSED double *risk, posi_error *err)
{
    return posi_e2d_program_admit(err);
}

#endif
