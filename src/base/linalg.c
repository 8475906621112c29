/* linalg.c - Dense decompositions by GSL or LAPACK. */
#include "base/linalg.h"

#include "base/process.h"
#include "base/threads.h"
#include "base/vector.h"
#include "config.h"

#include <float.h>
#include <gsl/gsl_blas.h>
#include <gsl/gsl_eigen.h>
#include <gsl/gsl_errno.h>
#include <gsl/gsl_linalg.h>
#include <math.h>
#include <string.h>

#ifdef HAVE_LAPACKE
#include <lapacke.h>
#define WITH_LAPACK true
#else
#define WITH_LAPACK false
#endif

enum {
    LARGE_ENTRIES = 400,
    LONG_SIDE = 100,
    LONG_WORK = 1 << 21, /* in rows × columns², from which Ctrl-C should not wait */
    LEAST_THRESHOLD = 16,
    INVERSE_ITERATIONS = 2000
};

static posi_linalg_library chosen_library = POSI_LINALG_BY_SIZE;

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

double posi_rank_tolerance(size_t rows, size_t columns)
{
    /* The usual rule, with a floor: even a 2 × 2 matrix has a few roundings in each entry. */
    return (double)MAX(MAX(rows, columns), LEAST_THRESHOLD) * DBL_EPSILON;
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
typedef struct tall {
    size_t rows, columns;
    bool lapack;
    int exponent;
    double *cells;
    /* What a step works in and gives, in one block: it may outlive the call that began it. */
    double *values, *v, *space;
    bool (*step)(struct tall *a);
    bool wants_vector, converged;
} tall;

static void tall_clear(tall *a)
{
    POSI_FREE(a->cells, a->values);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tall, tall_clear)

static double *cell(const tall *a, size_t row, size_t column)
{
    return a->cells + (a->lapack ? column * a->rows + row : row * a->columns + column);
}

static bool is_large(size_t rows, size_t columns)
{
    return rows * columns >= LARGE_ENTRIES || MAX(rows, columns) >= LONG_SIDE;
}

/* Copies the transpose if the matrix is wide. */
static posi_status tall_copy(size_t rows, size_t columns, const double *matrix, tall *a,
                             posi_error *err)
{
    if (is_large(rows, columns))
        POSI_TRY(posi_blas_check_room(err));
    double largest = 0;
    for (size_t i = 0; i < rows * columns; i++) {
        if (!isfinite(matrix[i]))
            return posi_fail(err, POSI_EINPUT, "row %zu, column %zu of the matrix is not finite",
                             i / columns + 1, i % columns + 1);
        largest = MAX(largest, fabs(matrix[i]));
    }
    *a = (tall){.rows = MAX(rows, columns),
                .columns = MIN(rows, columns),
                .lapack = goes_to_lapack(rows, columns)};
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

/* Make room for the next step: a value for each column, and so many numbers in `v` and `space`. */
static posi_status tall_reserve(tall *a, size_t v, size_t space, posi_error *err)
{
    g_clear_pointer(&a->values, posi_free);
    POSI_TRY(POSI_NEW(a->values, a->columns + v + space, err));
    a->v = a->values + a->columns;
    a->space = a->v + v;
    return POSI_OK;
}

static void take_step(void *data)
{
    tall *a = data;
    g_auto(posi_blas_hold) hold = {0};
    if (is_large(a->rows, a->columns))
        posi_blas_one_thread(&hold);
    a->converged = a->step(a);
}

static void tall_free(void *a)
{
    tall_clear(a);
    g_free(a);
}

/* The libraries cannot be interrupted, so a long step is only waited for. */
static posi_status tall_run(tall *a, bool (*step)(tall *a), posi_error *err)
{
    a->step = step;
    if ((double)a->rows * (double)a->columns * (double)a->columns < LONG_WORK) {
        take_step(a);
    } else {
        POSI_TRY(posi_poll(err));
        tall *moved = g_memdup2(a, sizeof *a);
        *a = (tall){0};
        POSI_TRY(posi_threads_await(take_step, tall_free, moved, err));
        *a = *moved;
        g_free(moved);
    }
    if (a->converged)
        return POSI_OK;
    return posi_fail(err, POSI_ELIMIT, "the decomposition of a %zu × %zu matrix failed", a->rows,
                     a->columns);
}

static bool factor_qr(tall *a)
{
#ifdef HAVE_LAPACKE
    if (a->lapack)
        return LAPACKE_dgeqrf(LAPACK_COL_MAJOR, a->rows, a->columns, a->cells, a->rows,
                              a->values) == 0;
#endif
    gsl_matrix_view matrix = gsl_matrix_view_array(a->cells, a->rows, a->columns);
    gsl_vector_view factors = gsl_vector_view_array(a->values, a->columns);
    return gsl_linalg_QR_decomp(&matrix.matrix, &factors.vector) == GSL_SUCCESS;
}

/* Replace the matrix by the R of its QR decomposition. */
static posi_status tall_square(tall *a, posi_error *err)
{
    POSI_TRY(tall_reserve(a, 0, 0, err));
    POSI_TRY(tall_run(a, factor_qr, err));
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

/* Replace the matrix by U. Golub-Reinsch is the quicker method, but on a matrix of low rank it can
 * stall or give NaN. Its answer stands only if it keeps the norms of the matrix and of V. */
static bool decompose_by_gsl(tall *a)
{
    size_t n = a->columns, size = a->rows * n;
    double *values = a->values, *v = a->v, *saved = a->space;
    memcpy(saved, a->cells, size * sizeof *saved);
    gsl_matrix_view left = gsl_matrix_view_array(a->cells, a->rows, n);
    gsl_matrix_view right = gsl_matrix_view_array(v, n, n);
    gsl_vector_view middle = gsl_vector_view_array(values, n);
    gsl_vector_view work = gsl_vector_view_array(saved + size, n);
    double norm = posi_dot(saved, saved, size);
    if (gsl_linalg_SV_decomp(&left.matrix, &right.matrix, &middle.vector, &work.vector) == 0 &&
        fabs(posi_dot(values, values, n) - norm) <= 1e-10 * norm &&
        fabs(posi_dot(v, v, n * n) - (double)n) <= 1e-10 * (double)n)
        return true;
    memcpy(a->cells, saved, size * sizeof *saved);
    return gsl_linalg_SV_decomp_jacobi(&left.matrix, &right.matrix, &middle.vector) == GSL_SUCCESS;
}

#ifdef HAVE_LAPACKE
/* Replace the matrix by U. V' by columns is V by rows. */
static bool decompose_by_lapack(tall *a)
{
    return LAPACKE_dgesvd(LAPACK_COL_MAJOR, 'O', 'S', a->rows, a->columns, a->cells, a->rows,
                          a->values, NULL, 1, a->v, a->columns, a->space) == 0;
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
    cblas_dscal((int)n, 1 / sqrt(posi_dot(x, x, n)), x, 1);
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
static bool values_by_lapack(tall *a)
{
    size_t n = a->columns;
    double *diagonal = a->space, *above = diagonal + n, *left = above + n, *right = left + n;
    double *spare = right + n, *values = a->values;
    if (LAPACKE_dgebrd(LAPACK_COL_MAJOR, a->rows, n, a->cells, a->rows, diagonal, above, left,
                       right) != 0)
        return false;
    memcpy(values, diagonal, n * sizeof *values);
    memcpy(spare, above, n * sizeof *spare);
    if (LAPACKE_dbdsqr(LAPACK_COL_MAJOR, 'U', n, 0, 0, 0, values, spare, NULL, 1, NULL, 1, NULL, 1))
        return false;
    if (!a->wants_vector)
        return true;
    last_vector(n, diagonal, above, values, a->v);
    return LAPACKE_dormbr(LAPACK_COL_MAJOR, 'P', 'L', 'N', n, 1, a->rows, a->cells, a->rows, right,
                          a->v, n) == 0;
}
#endif

static posi_status decompose(tall *a, posi_error *err)
{
    size_t n = a->columns;
    POSI_TRY(tall_reserve(a, n * n, a->lapack ? n : a->rows * n + n, err));
#ifdef HAVE_LAPACKE
    if (a->lapack)
        return tall_run(a, decompose_by_lapack, err);
#endif
    return tall_run(a, decompose_by_gsl, err);
}

/* The values of the scaled matrix and, if it is wanted, the last right vector at the start of v. */
static posi_status tall_values(tall *a, posi_error *err)
{
    size_t n = a->columns;
    if (a->rows > 2 * n)
        POSI_TRY(tall_square(a, err));
#ifdef HAVE_LAPACKE
    if (a->lapack) {
        POSI_TRY(tall_reserve(a, n, 5 * n, err));
        return tall_run(a, values_by_lapack, err);
    }
#endif
    POSI_TRY(decompose(a, err));
    for (size_t i = 0; i < n; i++)
        a->v[i] = a->v[i * n + n - 1];
    /* On a matrix of low rank, GSL's rotations drift from unit length. */
    cblas_dscal((int)n, 1 / sqrt(posi_dot(a->v, a->v, n)), a->v, 1);
    return POSI_OK;
}

static void unscale(const tall *a, double *values)
{
    for (size_t i = 0; i < a->columns; i++)
        values[i] = ldexp(fabs(a->values[i]), a->exponent);
}

posi_status posi_svd_values(size_t rows, size_t columns, const double *matrix, double *values,
                            posi_error *err)
{
    g_auto(tall) a = {0};
    POSI_TRY(tall_copy(rows, columns, matrix, &a, err));
    POSI_TRY(tall_values(&a, err));
    unscale(&a, values);
    return POSI_OK;
}

posi_status posi_svd(size_t rows, size_t columns, const double *matrix, double *u, double *values,
                     double *v, posi_error *err)
{
    g_auto(tall) a = {0};
    POSI_TRY(tall_copy(rows, columns, matrix, &a, err));
    double *longer = rows >= columns ? u : v, *square = rows >= columns ? v : u;
    POSI_TRY(decompose(&a, err));
    unscale(&a, values);
    memcpy(square, a.v, a.columns * a.columns * sizeof *square);
    for (size_t i = 0; i < a.rows; i++)
        for (size_t j = 0; j < a.columns; j++)
            longer[i * a.columns + j] = *cell(&a, i, j);
    return POSI_OK;
}

static posi_status least_of_tall(size_t rows, size_t columns, const double *matrix, double *value,
                                 double *x, posi_error *err)
{
    g_auto(tall) a = {0};
    POSI_TRY(tall_copy(rows, columns, matrix, &a, err));
    a.wants_vector = x != NULL;
    POSI_TRY(tall_values(&a, err));
    unscale(&a, a.values);
    if (x)
        memcpy(x, a.v, columns * sizeof *x);
    double last = a.values[columns - 1];
    *value = last > posi_rank_tolerance(rows, columns) * a.values[0] ? last : 0;
    return POSI_OK;
}

posi_status posi_svd_least(size_t rows, size_t columns, const double *matrix, double *value,
                           double *x, posi_error *err)
{
    if (rows >= columns)
        return least_of_tall(rows, columns, matrix, value, x, err);
    /* Any rows + 1 columns are dependent; a row of zeros makes them square. */
    size_t n = rows + 1;
    POSI_SCRATCH(double, square, n *n, err);
    for (size_t i = 0; i < rows; i++)
        memcpy(square + i * n, matrix + i * columns, n * sizeof *square);
    memset(x, 0, columns * sizeof *x);
    POSI_TRY(least_of_tall(n, n, square, value, x, err));
    *value = 0;
    return POSI_OK;
}

posi_status posi_pseudo_inverse(size_t rows, size_t columns, const double *matrix, double *inverse,
                                posi_error *err)
{
    return posi_pseudo_inverse_above(rows, columns, matrix, posi_rank_tolerance(rows, columns),
                                     inverse, err);
}

posi_status posi_pseudo_inverse_above(size_t rows, size_t columns, const double *matrix,
                                      double tolerance, double *inverse, posi_error *err)
{
    size_t k = MIN(rows, columns);
    POSI_SCRATCH(double, space, (rows + columns + 1) * k, err);
    double *u = space, *v = u + rows * k, *values = v + columns * k;
    POSI_TRY(posi_svd(rows, columns, matrix, u, values, v, err));
    double threshold = tolerance * values[0];
    for (size_t i = 0; i < columns; i++)
        for (size_t j = 0; j < k; j++)
            v[i * k + j] = values[j] > threshold ? v[i * k + j] / values[j] : 0;
    memset(inverse, 0, rows * columns * sizeof *inverse);
    return posi_add_product(columns, rows, k, 1, v, u, true, inverse, err);
}

/* The inverse goes to v, in the order of the cells: a transpose's inverse is the transposed one. */
static bool invert(tall *a)
{
    size_t n = a->columns;
    gsl_matrix_view matrix = gsl_matrix_view_array(a->cells, n, n);
    gsl_matrix_view inverse = gsl_matrix_view_array(a->v, n, n);
    gsl_permutation order = {n, (size_t *)a->space};
    int sign;
    if (gsl_linalg_LU_decomp(&matrix.matrix, &order, &sign) != GSL_SUCCESS ||
        gsl_linalg_LU_invert(&matrix.matrix, &order, &inverse.matrix) != GSL_SUCCESS)
        a->v[0] = NAN;
    return true;
}

posi_status posi_lu_inverse(size_t n, const double *matrix, double *inverse, posi_error *err)
{
    g_auto(tall) a = {0};
    POSI_TRY(tall_copy(n, n, matrix, &a, err));
    POSI_TRY(tall_reserve(&a, n * n, n, err));
    POSI_TRY(tall_run(&a, invert, err));
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            inverse[i * n + j] = ldexp(a.v[cell(&a, i, j) - a.cells], -a.exponent);
    return POSI_OK;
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

static bool diagonalise(tall *a)
{
    gsl_eigen_symmv_workspace *work = gsl_eigen_symmv_alloc(a->columns);
    if (!work)
        return false;
    gsl_matrix_view matrix = gsl_matrix_view_array(a->cells, a->columns, a->columns);
    gsl_matrix_view vectors = gsl_matrix_view_array(a->v, a->columns, a->columns);
    gsl_vector_view values = gsl_vector_view_array(a->values, a->columns);
    int status = gsl_eigen_symmv(&matrix.matrix, &values.vector, &vectors.matrix, work);
    gsl_eigen_symmv_free(work);
    return status == GSL_SUCCESS;
}

posi_status posi_eigen_symmetric(size_t n, const double *matrix, double *values, double *vectors,
                                 posi_error *err)
{
    g_auto(tall) a = {.rows = n, .columns = n};
    if (is_large(n, n))
        POSI_TRY(posi_blas_check_room(err));
    POSI_TRY(POSI_NEW(a.cells, n * n, err));
    memcpy(a.cells, matrix, n * n * sizeof *matrix);
    POSI_TRY(tall_reserve(&a, n * n, 0, err));
    POSI_TRY(tall_run(&a, diagonalise, err));
    memcpy(values, a.values, n * sizeof *values);
    memcpy(vectors, a.v, n * n * sizeof *vectors);
    return POSI_OK;
}

/* Of a copy of the matrix, with `shift` added along its diagonal and taken off the values again. */
static bool shifted_spectrum(tall *a, double shift, gsl_eigen_nonsymmv_workspace *work)
{
    size_t n = a->columns;
    double *copy = memcpy(a->space + 2 * n, a->cells, n * n * sizeof *copy);
    gsl_matrix_view matrix = gsl_matrix_view_array(copy, n, n);
    gsl_matrix_complex_view vectors = gsl_matrix_complex_view_array(a->v, n, n);
    gsl_vector_complex_view values = gsl_vector_complex_view_array(a->space, n);
    gsl_matrix_add_diagonal(&matrix.matrix, shift);
    if (gsl_eigen_nonsymmv(&matrix.matrix, &values.vector, &vectors.matrix, work) != GSL_SUCCESS)
        return false;
    for (size_t k = 0; k < n; k++)
        a->space[2 * k] -= shift;
    return gsl_matrix_complex_transpose(&vectors.matrix) == GSL_SUCCESS;
}

/* This and the next leave the vectors in v and the values in `space`, as posi_eigen_general gives
 * them. GSL's test of convergence is relative to the diagonal, so many values near 0 can stall it.
 */
static bool spectrum_by_gsl(tall *a)
{
    gsl_eigen_nonsymmv_workspace *work = gsl_eigen_nonsymmv_alloc(a->columns);
    if (!work)
        return false;
    gsl_eigen_nonsymmv_params(true, work); /* balance the matrix first */
    bool found = shifted_spectrum(a, 0, work) || shifted_spectrum(a, G_SQRT2, work);
    gsl_eigen_nonsymmv_free(work);
    return found;
}

#ifdef HAVE_LAPACKE
/* Of conjugate vectors, LAPACK gives the real part and then the first one's imaginary part. */
static bool spectrum_by_lapack(tall *a)
{
    size_t n = a->columns;
    double *real = a->values, *imaginary = a->space + 2 * n, *packed = imaginary + n;
    if (LAPACKE_dgeev(LAPACK_COL_MAJOR, 'N', 'V', n, a->cells, n, real, imaginary, NULL, 1, packed,
                      n) != 0)
        return false;
    for (size_t k = 0; k < n; k++) {
        const double *parts = packed + (imaginary[k] < 0 ? k - 1 : k) * n;
        a->space[2 * k] = real[k];
        a->space[2 * k + 1] = imaginary[k];
        for (size_t i = 0; i < n; i++) {
            a->v[2 * (k * n + i)] = parts[i];
            if (imaginary[k] != 0)
                a->v[2 * (k * n + i) + 1] = imaginary[k] > 0 ? parts[n + i] : -parts[n + i];
        }
    }
    return true;
}
#endif

posi_status posi_eigen_general(size_t n, const double *matrix, double *values, double *vectors,
                               posi_error *err)
{
    g_auto(tall) a = {0};
    POSI_TRY(tall_copy(n, n, matrix, &a, err));
    POSI_TRY(tall_reserve(&a, 2 * n * n, (n + 3) * n, err));
    bool (*step)(tall * a) = spectrum_by_gsl;
#ifdef HAVE_LAPACKE
    step = a.lapack ? spectrum_by_lapack : step;
#endif
    POSI_TRY(tall_run(&a, step, err));
    for (size_t i = 0; i < 2 * n; i++)
        values[i] = ldexp(a.space[i], a.exponent);
    memcpy(vectors, a.v, 2 * n * n * sizeof *vectors);
    return POSI_OK;
}
