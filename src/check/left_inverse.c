/* left_inverse.c - The least 1-to-1 norm of a left inverse.
 * With M = U diag(s) V', the left inverses are the L with L U = V diag(1/s). Stated that way, and
 * scaled by the least s, the linear program is well conditioned even if M is nearly singular. */
#include "check/left_inverse.h"

#include "base/linalg.h"
#include "base/process.h"
#include "config.h"

#include <math.h>

typedef struct {
    int rows, columns;
    double *u;       /* rows × columns */
    double *target;  /* columns × columns */
    double *inverse; /* columns × rows */
} problem;

#ifdef HAVE_GLPK
#include <glpk.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(glp_prob, glp_delete_prob)

enum { PIVOTS_BETWEEN_POLLS = 500 };

/* Variable 1 is the norm. Each entry of L is then the difference of two more. Constraint
 * 1 + i * columns + k is entry (i, k) of L U; those after them bound the columns of L. */
static void state_program(glp_prob *lp, const problem *p, int *indices, double *weights)
{
    int equations = p->columns * p->columns;
    glp_add_rows(lp, equations + p->rows);
    glp_add_cols(lp, 1 + 2 * p->columns * p->rows);
    for (int i = 0; i < equations; i++)
        glp_set_row_bnds(lp, 1 + i, GLP_FX, p->target[i], p->target[i]);
    for (int r = 0; r < p->rows; r++) {
        glp_set_row_bnds(lp, 1 + equations + r, GLP_UP, 0, 0);
        indices[1 + r] = 1 + equations + r;
        weights[1 + r] = -1;
    }
    glp_set_mat_col(lp, 1, p->rows, indices, weights);
    glp_set_col_bnds(lp, 1, GLP_LO, 0, 0);
    glp_set_obj_coef(lp, 1, 1);
    for (int half = 0; half < 2 * p->columns * p->rows; half++) {
        int i = half / 2 / p->rows, r = half / 2 % p->rows, count = 1;
        indices[1] = 1 + equations + r;
        weights[1] = 1;
        for (int k = 0; k < p->columns; k++) {
            double weight = p->u[r * p->columns + k];
            if (fabs(weight) < 1e-13) /* rounding error, which would make a bad pivot */
                continue;
            indices[++count] = 1 + i * p->columns + k;
            weights[count] = half % 2 ? -weight : weight;
        }
        glp_set_mat_col(lp, 2 + half, count, indices, weights);
        glp_set_col_bnds(lp, 2 + half, GLP_LO, 0, 0);
    }
}

static posi_status minimise(const problem *p, posi_error *err)
{
    /* GLPK aborts when it runs out of memory. */
    POSI_TRY(posi_memory_check(300.0 * p->rows * p->columns * (p->columns + 2),
                               "the linear program for the l1 norm", err));
    POSI_SCRATCH(int, indices, p->rows + 2, err);
    POSI_SCRATCH(double, weights, p->rows + 2, err);
    g_autoptr(glp_prob) lp = glp_create_prob();
    state_program(lp, p, indices, weights);
    glp_smcp settings;
    glp_init_smcp(&settings);
    settings.msg_lev = GLP_MSG_OFF;
    settings.tol_bnd = settings.tol_dj = 1e-9;
    settings.it_lim = PIVOTS_BETWEEN_POLLS;
    int outcome = GLP_EITLIM, most = 1000 + 100 * glp_get_num_rows(lp);
    for (int pivots = 0; outcome == GLP_EITLIM && pivots < most; pivots += PIVOTS_BETWEEN_POLLS) {
        POSI_TRY(posi_poll(err));
        outcome = glp_simplex(lp, &settings);
    }
    if (outcome != 0 || glp_get_status(lp) != GLP_OPT)
        return posi_fail(err, POSI_ELIMIT, "GLPK found no least left inverse of a %d × %d block",
                         p->rows, p->columns);
    for (int i = 0; i < p->columns * p->rows; i++)
        p->inverse[i] = glp_get_col_prim(lp, 2 + 2 * i) - glp_get_col_prim(lp, 3 + 2 * i);
    return POSI_OK;
}
#else
static posi_status minimise(const problem *p, posi_error *err)
{
    posi_fail(err, POSI_EINPUT, "the l1 norm of a %d × %d block needs GLPK, which this posi lacks",
              p->rows, p->columns);
    return posi_error_note(err, "install libglpk-dev and build posi again");
}
#endif

/* Add (target - L U) U' to L, after which it meets the equations to rounding error. From L = 0 this
 * gives the pseudo-inverse. */
static posi_status project(const problem *p, posi_error *err)
{
    size_t rows = p->rows, n = p->columns;
    POSI_TRY(posi_add_product(n, n, rows, -1, p->inverse, p->u, false, p->target, err));
    return posi_add_product(n, rows, n, 1, p->target, p->u, true, p->inverse, err);
}

posi_status posi_left_inverse_norm(size_t rows, size_t columns, const double *matrix, double *norm,
                                   posi_error *err)
{
    if (columns == 1) {
        *norm = 1 / posi_norm_1(rows, matrix, 1);
        return POSI_OK;
    }
    POSI_SCRATCH(double, values, columns *(1 + 2 * rows + columns), err);
    problem p = {.rows = (int)rows, .columns = (int)columns, .u = values + columns};
    p.target = p.u + rows * columns;
    p.inverse = p.target + columns * columns;
    POSI_TRY(posi_svd(rows, columns, matrix, p.u, values, p.target, err));
    double least = values[columns - 1];
    for (size_t i = 0; i < columns * columns; i++)
        p.target[i] *= least / values[i % columns];
    if (rows > columns)
        POSI_TRY(minimise(&p, err));
    POSI_TRY(project(&p, err));
    *norm = 0;
    for (size_t r = 0; r < rows; r++)
        *norm = fmax(*norm, posi_norm_1(p.columns, p.inverse + r, p.rows) / least);
    return POSI_OK;
}

double posi_left_inverse_work(double rows, double columns)
{
    double constraints = columns * columns + rows, entries = 2 * rows * columns * (columns + 1);
    bool program = columns > 1 && rows > columns;
    return 10 * posi_svd_work(rows, columns) + (program ? 1e5 + 20 * constraints * entries : 0);
}
