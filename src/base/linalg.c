/* linalg.c - Dense decompositions by GSL or LAPACK. */
#include "base/linalg.h"

#include "config.h"

#include <float.h>
#include <gsl/gsl_blas.h>
#include <gsl/gsl_errno.h>
#include <gsl/gsl_linalg.h>
#include <math.h>
#include <string.h>
#include <sys/resource.h>

#ifdef HAVE_LAPACKE
#include <lapacke.h>
#define WITH_LAPACK true
#else
#define WITH_LAPACK false
#endif

enum {
    LARGE_ENTRIES = 400,
    LONG_SIDE = 100,
    LARGE_PRODUCT = 1 << 16,
    LEAST_THRESHOLD = 16,
    INVERSE_ITERATIONS = 2000
};

static posi_linalg_library chosen_library = POSI_LINALG_BY_SIZE;

/* Weak, so that any other BLAS links too. */
void openblas_set_num_threads(int count) __attribute__((weak));

void posi_linalg_init(void)
{
    static gsize done;
    if (g_once_init_enter(&done)) {
        if (openblas_set_num_threads)
            openblas_set_num_threads(1);
        g_once_init_leave(&done, 1);
    }
}

/* For large matrices OpenBLAS maps a buffer of 128 MiB, and tries for ever if `ulimit -v` leaves no
 * room for it. */
static posi_status prepare_blas(posi_error *err)
{
    struct rlimit space;
    posi_linalg_init();
    if (!openblas_set_num_threads || getrlimit(RLIMIT_AS, &space) != 0 ||
        space.rlim_cur == RLIM_INFINITY)
        return POSI_OK;
    return posi_memory_check(140e6, "the workspace of OpenBLAS", err);
}

bool posi_linalg_use(posi_linalg_library library)
{
    if (library == POSI_LINALG_LAPACK && !WITH_LAPACK)
        return false;
    chosen_library = library;
    return true;
}

static bool goes_to_lapack(double rows, double columns)
{
    if (!WITH_LAPACK || chosen_library == POSI_LINALG_GSL)
        return false;
    return chosen_library == POSI_LINALG_LAPACK || rows * columns >= LARGE_ENTRIES;
}

double posi_svd_threshold(size_t rows, size_t columns, double largest)
{
    /* The usual rule, with a floor: even a 2 × 2 matrix has a few roundings in each entry. */
    return (double)MAX(MAX(rows, columns), LEAST_THRESHOLD) * DBL_EPSILON * largest;
}

double posi_svd_work(double rows, double columns)
{
    double k = fmin(rows, columns), entries = k * fmax(rows, columns);
    if (goes_to_lapack(rows, columns))
        return 5000 + 20 * entries + 0.3 * entries * k;
    return 1000 + 50 * entries + 2 * entries * k + 20 * k * k * k;
}

/* A working copy with at least as many rows as columns, in the order that its library wants, and
 * divided by 2^exponent so that no square overflows. */
typedef struct {
    size_t rows, columns;
    bool lapack;
    int exponent;
    double *cells;
} tall;

static void tall_clear(tall *a)
{
    posi_free(a->cells);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tall, tall_clear)

static double *cell(const tall *a, size_t row, size_t column)
{
    return a->cells + (a->lapack ? column * a->rows + row : row * a->columns + column);
}

/* Copies the transpose if the matrix is wide. */
static posi_status tall_copy(size_t rows, size_t columns, const double *matrix, tall *a,
                             posi_error *err)
{
    posi_linalg_init();
    if (rows * columns >= LARGE_ENTRIES || MAX(rows, columns) >= LONG_SIDE)
        POSI_TRY(prepare_blas(err));
    double largest = 0;
    for (size_t i = 0; i < rows * columns; i++) {
        if (!isfinite(matrix[i]))
            return posi_fail(err, POSI_EINPUT, "row %zu, column %zu of the matrix is not finite",
                             i / columns + 1, i % columns + 1);
        largest = MAX(largest, fabs(matrix[i]));
    }
    *a = (tall){MAX(rows, columns), MIN(rows, columns), goes_to_lapack(rows, columns), 0, NULL};
    if (a->rows > INT32_MAX)
        return posi_fail(err, POSI_ELIMIT, "a matrix may have at most 2^31 - 1 rows or columns");
    frexp(largest, &a->exponent);
    a->exponent = CLAMP(a->exponent, DBL_MIN_EXP, DBL_MAX_EXP - 2);
    double scale = ldexp(1, -a->exponent);
    POSI_TRY(POSI_NEW(a->cells, rows * columns, err));
    /* In bands, so that a transposing copy stays in the cache. */
    for (size_t band = 0; band < rows; band += 8)
        for (size_t j = 0; j < columns; j++)
            for (size_t i = band; i < MIN(band + 8, rows); i++)
                *(rows >= columns ? cell(a, i, j) : cell(a, j, i)) =
                    matrix[i * columns + j] * scale;
    return POSI_OK;
}

static posi_status did_not_converge(const tall *a, posi_error *err)
{
    return posi_fail(err, POSI_ELIMIT, "the decomposition of a %zu × %zu matrix failed", a->rows,
                     a->columns);
}

static bool factor_qr(tall *a, double *tau)
{
#ifdef HAVE_LAPACKE
    if (a->lapack)
        return LAPACKE_dgeqrf(LAPACK_COL_MAJOR, a->rows, a->columns, a->cells, a->rows, tau) == 0;
#endif
    gsl_matrix_view matrix = gsl_matrix_view_array(a->cells, a->rows, a->columns);
    gsl_vector_view factors = gsl_vector_view_array(tau, a->columns);
    return gsl_linalg_QR_decomp(&matrix.matrix, &factors.vector) == GSL_SUCCESS;
}

/* Replace the matrix by the R of its QR decomposition. */
static posi_status tall_square(tall *a, posi_error *err)
{
    posi_auto double *tau = NULL;
    POSI_TRY(POSI_NEW(tau, a->columns, err));
    if (!factor_qr(a, tau))
        return did_not_converge(a, err);
    tall r = *a;
    r.rows = a->columns;
    POSI_TRY(POSI_NEW(r.cells, r.rows * r.columns, err));
    for (size_t j = 0; j < r.columns; j++)
        for (size_t i = 0; i <= j; i++)
            *cell(&r, i, j) = *cell(a, i, j);
    posi_free(a->cells);
    *a = r;
    return POSI_OK;
}

static double sum_of_squares(size_t count, const double *x)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += x[i] * x[i];
    return sum;
}

/* Replace the matrix by U. Golub-Reinsch is the quicker method, but on a matrix of low rank it can
 * stall or give NaN. Its answer stands only if it keeps the norms of the matrix and of V. */
static posi_status decompose_by_gsl(tall *a, double *values, double *v, posi_error *err)
{
    size_t n = a->columns, size = a->rows * n;
    posi_auto double *saved = NULL;
    POSI_TRY(POSI_NEW(saved, size + n, err));
    memcpy(saved, a->cells, size * sizeof *saved);
    gsl_matrix_view left = gsl_matrix_view_array(a->cells, a->rows, n);
    gsl_matrix_view right = gsl_matrix_view_array(v, n, n);
    gsl_vector_view middle = gsl_vector_view_array(values, n);
    gsl_vector_view work = gsl_vector_view_array(saved + size, n);
    double norm = sum_of_squares(size, saved);
    if (gsl_linalg_SV_decomp(&left.matrix, &right.matrix, &middle.vector, &work.vector) == 0 &&
        fabs(sum_of_squares(n, values) - norm) <= 1e-10 * norm &&
        fabs(sum_of_squares(n * n, v) - (double)n) <= 1e-10 * (double)n)
        return POSI_OK;
    memcpy(a->cells, saved, size * sizeof *saved);
    if (gsl_linalg_SV_decomp_jacobi(&left.matrix, &right.matrix, &middle.vector) != GSL_SUCCESS)
        return did_not_converge(a, err);
    return POSI_OK;
}

#ifdef HAVE_LAPACKE
/* Replace the matrix by U. V' by columns is V by rows. */
static posi_status decompose_by_lapack(tall *a, double *values, double *v, posi_error *err)
{
    posi_auto double *spare = NULL;
    POSI_TRY(POSI_NEW(spare, a->columns, err));
    if (LAPACKE_dgesvd(LAPACK_COL_MAJOR, 'O', 'S', a->rows, a->columns, a->cells, a->rows, values,
                       NULL, 1, v, a->columns, spare) != 0)
        return did_not_converge(a, err);
    return POSI_OK;
}

/* Solve B x = x, or B' x = x, for an upper bidiagonal B, and normalise x. Only the direction
 * matters, so a huge entry scales down all the rest. */
static void solve_bidiagonal(size_t n, const double *diagonal, const double *above, bool transposed,
                             double *x)
{
    for (size_t k = 0; k < n; k++) {
        size_t i = transposed ? k : n - 1 - k;
        if (k > 0)
            x[i] -= transposed ? above[i - 1] * x[i - 1] : above[i] * x[i + 1];
        x[i] /= diagonal[i];
        if (fabs(x[i]) > 1e100)
            cblas_dscal((int)n, 1e-100, x, 1);
    }
    cblas_dscal((int)n, 1 / sqrt(sum_of_squares(n, x)), x, 1);
}

/* The last right vector of a bidiagonal matrix with these singular values, by inverse iteration. */
static void last_vector(size_t n, double *diagonal, const double *above, const double *values,
                        double *x)
{
    double noise = DBL_EPSILON * (values[0] > 0 ? values[0] : 1);
    for (size_t i = 0; i < n; i++) {
        if (fabs(diagonal[i]) < noise)
            diagonal[i] = noise;
        x[i] = sin(1 + (double)i * (double)i); /* any start without a pattern */
    }
    for (int iteration = 0; iteration < INVERSE_ITERATIONS; iteration++) {
        solve_bidiagonal(n, diagonal, above, true, x);
        solve_bidiagonal(n, diagonal, above, false, x);
        double square = 0;
        for (size_t i = 0; i < n; i++) {
            double image = diagonal[i] * x[i] + (i + 1 < n ? above[i] * x[i + 1] : 0);
            square += image * image;
        }
        if (sqrt(square) <= values[n - 1] + 4 * noise)
            break;
    }
}

/* A full decomposition costs several times as much as the reduction to bidiagonal form, from which
 * the values and one vector follow in quadratic time. */
static posi_status values_by_lapack(tall *a, double *values, double *x, posi_error *err)
{
    size_t n = a->columns;
    posi_auto double *space = NULL;
    POSI_TRY(POSI_NEW(space, 5 * n, err));
    double *diagonal = space, *above = space + n, *left = space + 2 * n, *right = space + 3 * n;
    double *spare = space + 4 * n;
    if (LAPACKE_dgebrd(LAPACK_COL_MAJOR, a->rows, n, a->cells, a->rows, diagonal, above, left,
                       right) != 0)
        return did_not_converge(a, err);
    memcpy(values, diagonal, n * sizeof *values);
    memcpy(spare, above, n * sizeof *spare);
    if (LAPACKE_dbdsqr(LAPACK_COL_MAJOR, 'U', n, 0, 0, 0, values, spare, NULL, 1, NULL, 1, NULL, 1))
        return did_not_converge(a, err);
    if (!x)
        return POSI_OK;
    last_vector(n, diagonal, above, values, x);
    if (LAPACKE_dormbr(LAPACK_COL_MAJOR, 'P', 'L', 'N', n, 1, a->rows, a->cells, a->rows, right, x,
                       n) != 0)
        return did_not_converge(a, err);
    return POSI_OK;
}
#endif

static posi_status decompose(tall *a, double *values, double *v, posi_error *err)
{
#ifdef HAVE_LAPACKE
    if (a->lapack)
        return decompose_by_lapack(a, values, v, err);
#endif
    return decompose_by_gsl(a, values, v, err);
}

/* The values of the scaled matrix and, unless `x` is NULL, the last right vector. */
static posi_status tall_values(tall *a, double *values, double *x, posi_error *err)
{
    size_t n = a->columns;
    if (a->rows > 2 * n)
        POSI_TRY(tall_square(a, err));
#ifdef HAVE_LAPACKE
    if (a->lapack)
        return values_by_lapack(a, values, x, err);
#endif
    posi_auto double *v = NULL;
    POSI_TRY(POSI_NEW(v, n * n, err));
    POSI_TRY(decompose_by_gsl(a, values, v, err));
    if (!x)
        return POSI_OK;
    for (size_t i = 0; i < n; i++)
        x[i] = v[i * n + n - 1];
    /* On a matrix of low rank, GSL's rotations drift from unit length. */
    cblas_dscal((int)n, 1 / sqrt(sum_of_squares(n, x)), x, 1);
    return POSI_OK;
}

static void unscale(const tall *a, double *values)
{
    for (size_t i = 0; i < a->columns; i++)
        values[i] = ldexp(fabs(values[i]), a->exponent);
}

posi_status posi_svd_values(size_t rows, size_t columns, const double *matrix, double *values,
                            posi_error *err)
{
    g_auto(tall) a = {0};
    POSI_TRY(tall_copy(rows, columns, matrix, &a, err));
    POSI_TRY(tall_values(&a, values, NULL, err));
    unscale(&a, values);
    return POSI_OK;
}

posi_status posi_svd(size_t rows, size_t columns, const double *matrix, double *u, double *values,
                     double *v, posi_error *err)
{
    g_auto(tall) a = {0};
    POSI_TRY(tall_copy(rows, columns, matrix, &a, err));
    double *longer = rows >= columns ? u : v, *square = rows >= columns ? v : u;
    POSI_TRY(decompose(&a, values, square, err));
    unscale(&a, values);
    for (size_t i = 0; i < a.rows; i++)
        for (size_t j = 0; j < a.columns; j++)
            longer[i * a.columns + j] = *cell(&a, i, j);
    return POSI_OK;
}

static posi_status least_of_tall(size_t rows, size_t columns, const double *matrix, double *value,
                                 double *x, posi_error *err)
{
    g_auto(tall) a = {0};
    posi_auto double *values = NULL;
    POSI_TRY(tall_copy(rows, columns, matrix, &a, err));
    POSI_TRY(POSI_NEW(values, columns, err));
    POSI_TRY(tall_values(&a, values, x, err));
    unscale(&a, values);
    double last = values[columns - 1];
    *value = last > posi_svd_threshold(rows, columns, values[0]) ? last : 0;
    return POSI_OK;
}

posi_status posi_svd_least(size_t rows, size_t columns, const double *matrix, double *value,
                           double *x, posi_error *err)
{
    if (rows >= columns)
        return least_of_tall(rows, columns, matrix, value, x, err);
    /* Any rows + 1 columns are dependent; a row of zeros makes them square. */
    size_t n = rows + 1;
    posi_auto double *square = NULL;
    POSI_TRY(POSI_NEW(square, n * n, err));
    for (size_t i = 0; i < rows; i++)
        memcpy(square + i * n, matrix + i * columns, n * sizeof *square);
    memset(x, 0, columns * sizeof *x);
    POSI_TRY(least_of_tall(n, n, square, value, x, err));
    *value = 0;
    return POSI_OK;
}

posi_status posi_add_product(size_t rows, size_t columns, size_t inner, double scale,
                             const double *a, const double *b, bool transposed, double *c,
                             posi_error *err)
{
    if (rows * columns * inner >= LARGE_PRODUCT) {
        POSI_TRY(prepare_blas(err));
        cblas_dgemm(CblasRowMajor, CblasNoTrans, transposed ? CblasTrans : CblasNoTrans, (int)rows,
                    (int)columns, (int)inner, scale, a, (int)inner, b,
                    (int)(transposed ? inner : columns), 1, c, (int)columns);
        return POSI_OK;
    }
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < columns; j++)
            for (size_t k = 0; k < inner; k++)
                c[i * columns + j] +=
                    scale * a[i * inner + k] * b[transposed ? j * inner + k : k * columns + j];
    return POSI_OK;
}

posi_status posi_pseudo_inverse(size_t rows, size_t columns, const double *matrix, double *inverse,
                                posi_error *err)
{
    size_t k = MIN(rows, columns);
    posi_auto double *space = NULL;
    POSI_TRY(POSI_NEW(space, (rows + columns + 1) * k, err));
    double *u = space, *v = u + rows * k, *values = v + columns * k;
    POSI_TRY(posi_svd(rows, columns, matrix, u, values, v, err));
    double threshold = posi_svd_threshold(rows, columns, values[0]);
    for (size_t i = 0; i < columns; i++)
        for (size_t j = 0; j < k; j++)
            v[i * k + j] = values[j] > threshold ? v[i * k + j] / values[j] : 0;
    memset(inverse, 0, rows * columns * sizeof *inverse);
    return posi_add_product(columns, rows, k, 1, v, u, true, inverse, err);
}

posi_status posi_qr_triangle(size_t rows, size_t columns, const double *matrix, double *triangle,
                             posi_error *err)
{
    g_auto(tall) a = {0};
    POSI_TRY(tall_copy(rows, columns, matrix, &a, err));
    POSI_TRY(tall_square(&a, err));
    for (size_t i = 0; i < columns; i++)
        for (size_t j = 0; j < columns; j++)
            triangle[i * columns + j] = ldexp(*cell(&a, i, j), a.exponent);
    return POSI_OK;
}
