/* gmres.c - Restarted GMRES, preconditioned on the right by a sweep of Gauss-Seidel. */
#include "base/gmres.h"

#include "base/vector.h"

#include <math.h>

enum { RESTART = 40 };
/* A residual may be a share of b, plus the rounding of x; but never more than a larger share. */
#define OF_B 1e-14
#define OF_X 4e-15
#define AT_MOST 1e-10

typedef struct {
    const posi_sparse_system *system;
    size_t n;
    double *basis, *swept;
    double hessenberg[RESTART][RESTART + 1]; /* by column; made triangular as it grows */
    double cosines[RESTART], sines[RESTART], target[RESTART + 1];
} krylov;

/* Four sums side by side, which is faster than one and as repeatable. */
static double dot(const double *x, const double *y, size_t n)
{
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= n; i += 4)
        for (size_t lane = 0; lane < 4; lane++)
            sums[lane] += x[i + lane] * y[i + lane];
    return posi_sum(sums, 4) + posi_dot(x + i, y + i, (int64_t)(n - i));
}

/* Each row is in its own unit. */
static void multiply(const krylov *self, const double *x, double *out)
{
    const posi_sparse_system *system = self->system;
    const posi_link *link = system->sparse->links;
    double common = dot(system->v, x, self->n);
    for (size_t i = 0; i < self->n; i++) {
        double sum = 0;
        for (const posi_link *end = system->sparse->links + system->sparse->ends[i]; link < end;
             link++)
            sum += link->prob * x[link->to];
        out[i] = (system->diagonal[i] * x[i] - sum + system->u[i] * common) / system->unit[i];
    }
}

/* From the last row, since states are mostly numbered as they were reached. */
static void sweep(const krylov *self, const double *b)
{
    const posi_sparse_system *system = self->system;
    const posi_chain *sparse = system->sparse;
    posi_fill(self->swept, (int64_t)self->n, 0);
    for (int32_t i = sparse->count - 1; i >= 0; i--) {
        double sum = b[i] * system->unit[i];
        for (size_t k = posi_chain_first(sparse, i); k < sparse->ends[i]; k++)
            sum += sparse->links[k].prob * self->swept[sparse->links[k].to];
        self->swept[i] = sum / system->diagonal[i];
    }
}

/* Add a vector to the basis, and return the norm of the least residual that it leaves. */
static double extend(krylov *self, int j)
{
    size_t n = self->n;
    double *next = self->basis + (j + 1) * n, *column = self->hessenberg[j];
    sweep(self, self->basis + j * n);
    multiply(self, self->swept, next);
    for (int i = 0; i <= j; i++) {
        column[i] = dot(next, self->basis + i * n, n);
        posi_add_multiple(next, -column[i], self->basis + i * n, n);
    }
    double norm = sqrt(dot(next, next, n));
    if (norm > 0)
        posi_divide(next, (int64_t)n, norm);
    for (int i = 0; i < j; i++) {
        double turned = self->cosines[i] * column[i] + self->sines[i] * column[i + 1];
        column[i + 1] = self->cosines[i] * column[i + 1] - self->sines[i] * column[i];
        column[i] = turned;
    }
    double length = hypot(column[j], norm);
    self->cosines[j] = column[j] / length;
    self->sines[j] = norm / length;
    column[j] = length;
    self->target[j + 1] = -self->sines[j] * self->target[j];
    self->target[j] *= self->cosines[j];
    return fabs(self->target[j + 1]);
}

/* Improve x, whose residual starts the basis, and return the work. */
static double cycle(krylov *self, double wanted, double *x)
{
    size_t n = self->n;
    double norm = sqrt(dot(self->basis, self->basis, n));
    posi_divide(self->basis, (int64_t)n, norm);
    self->target[0] = norm;
    int used = 0;
    while (used < RESTART && extend(self, used++) > wanted * norm)
        continue;
    double *sum = self->basis + used * n;
    posi_fill(sum, (int64_t)n, 0);
    for (int j = used - 1; j >= 0; j--) {
        double weight = self->target[j] / self->hessenberg[j][j];
        for (int i = 0; i < j; i++)
            self->target[i] -= weight * self->hessenberg[j][i];
        posi_add_multiple(sum, weight, self->basis + j * n, n);
    }
    sweep(self, sum);
    posi_add_multiple(x, 1, self->swept, n);
    return (used + 1) * (6.0 * (double)self->system->sparse->nlinks + (20.0 + used) * (double)n);
}

posi_status posi_gmres(const posi_sparse_system *system, const double *b, double work,
                       posi_budget *budget, double *x, bool *solved, posi_error *err)
{
    size_t n = (size_t)system->sparse->count;
    POSI_SCRATCH(double, vectors, (RESTART + 2) * n, err);
    krylov self = {system, n, .basis = vectors + n, .swept = vectors};
    double scale = 0, before = INFINITY;
    for (size_t i = 0; i < n; i++) {
        scale = fmax(scale, fabs(b[i]) / system->unit[i]);
        x[i] = 0;
    }
    for (double end = budget->spent + work;;) {
        double worst = 0, size = 0, norm = 0;
        multiply(&self, x, self.basis);
        for (size_t i = 0; i < n; i++) {
            self.basis[i] = b[i] / system->unit[i] - self.basis[i];
            worst = fmax(worst, fabs(self.basis[i]));
            size = fmax(size, fabs(x[i]) * system->diagonal[i] / system->unit[i]);
            norm += self.basis[i] * self.basis[i];
        }
        double wanted = fmin(OF_B * scale + OF_X * size, AT_MOST * scale);
        bool stuck = !(norm < 0.98 * before) || budget->spent > end;
        *solved = !isnan(norm) && worst <= (stuck ? fmin(100 * wanted, AT_MOST * scale) : wanted);
        if (*solved || stuck || posi_budget_over(budget))
            return POSI_OK;
        before = norm;
        budget->spent += cycle(&self, wanted / worst / 4, x);
    }
}
