/* matrices.c - The library: linear algebra on lists of rows. */
#include "base/limits.h"
#include "base/process.h"
#include "base/spectral.h"
#include "base/text.h"
#include "lang/value/call.h"

#include <math.h>

/* Rounding gives a repeated real eigenvalue an imaginary part of up to this share of the largest.
 */
static const double NEARLY_REAL = 1e-12;

/* A plain list of numbers is held as one row. */
typedef struct {
    double *entries;
    int64_t rows, columns;
    bool is_vector;
} matrix;

static posi_status read_operand(posi_call *call, const char *name, matrix *out, posi_error *err)
{
    posi_value value = posi_arg(call, name);
    *out = (matrix){.rows = 1};
    out->is_vector = value.type == POSI_LIST && posi_list_count(value) > 0 &&
                     posi_list_at(value, 0).type != POSI_LIST;
    if (out->is_vector)
        return posi_arg_numbers(call, name, &out->entries, &out->columns, err);
    return posi_arg_matrix(call, name, &out->entries, &out->rows, &out->columns, err);
}

/* A zeroed matrix in the call's arena, if it and the list that it will become both fit. */
static posi_status new_matrix(posi_call *call, double rows, double columns, matrix *out,
                              posi_error *err)
{
    if (MAX(rows, columns) > POSI_MAX_LIST)
        return posi_fail(err, POSI_ELIMIT, "this list would have %s items; the limit is %d",
                         posi_number_brief(MAX(rows, columns)).text, POSI_MAX_LIST);
    POSI_TRY(posi_memory_check(rows * columns * (sizeof(double) + sizeof(posi_value)),
                               "this matrix", err));
    *out = (matrix){.rows = (int64_t)rows, .columns = (int64_t)columns};
    out->entries = posi_arena_alloc(&call->arena, out->rows * out->columns, sizeof(double), err);
    return out->entries ? POSI_OK : POSI_ELIMIT;
}

static posi_status give(const posi_call *call, const matrix *m, posi_value *out, posi_error *err)
{
    for (int64_t i = 0; i < m->rows * m->columns; i++)
        if (isnan(m->entries[i]))
            return posi_fail(err, POSI_EINPUT,
                             "%s() is not defined here, because of an infinite entry",
                             call->builtin->name);
    POSI_TRY(posi_poll(err));
    if (m->is_vector)
        return posi_list_numbers(m->entries, m->rows * m->columns, out, err);
    return posi_list_matrix(m->entries, m->rows, m->columns, out, err);
}

static posi_status call_identity(posi_call *call, posi_value *out, posi_error *err)
{
    int64_t n;
    matrix m;
    POSI_TRY(posi_arg_whole(call, "n", 1, INT64_C(1) << 53, &n, err));
    POSI_TRY(new_matrix(call, (double)n, (double)n, &m, err));
    for (int64_t i = 0; i < n; i++)
        m.entries[i * n + i] = 1;
    return give(call, &m, out, err);
}

static posi_status call_kron(posi_call *call, posi_value *out, posi_error *err)
{
    matrix a, b, c;
    POSI_TRY(read_operand(call, "A", &a, err));
    POSI_TRY(read_operand(call, "B", &b, err));
    POSI_TRY(new_matrix(call, (double)a.rows * (double)b.rows,
                        (double)a.columns * (double)b.columns, &c, err));
    c.is_vector = a.is_vector && b.is_vector;
    double *entry = c.entries;
    for (int64_t row = 0; row < c.rows; row++) {
        POSI_TRY(posi_poll(err));
        const double *from_a = a.entries + row / b.rows * a.columns;
        const double *from_b = b.entries + row % b.rows * b.columns;
        for (int64_t j = 0; j < a.columns; j++)
            for (int64_t k = 0; k < b.columns; k++)
                *entry++ = from_a[j] * from_b[k];
    }
    return give(call, &c, out, err);
}

/* An entry of the product that overflowed, again in a unit in which its terms cannot. */
static double large_entry(const matrix *a, const matrix *b, int64_t row, int64_t column,
                          double overflowed)
{
    const double unit = 0x1p540;
    double sum = 0;
    for (int64_t k = 0; k < a->columns; k++)
        sum +=
            a->entries[row * a->columns + k] / unit * (b->entries[k * b->columns + column] / unit);
    return isnan(sum) ? overflowed : sum * unit * unit;
}

static posi_status call_matmul(posi_call *call, posi_value *out, posi_error *err)
{
    matrix a, b, c;
    POSI_TRY(read_operand(call, "A", &a, err));
    POSI_TRY(read_operand(call, "B", &b, err));
    if (b.is_vector)
        b = (matrix){b.entries, b.columns, 1, true};
    if (a.columns != b.rows)
        return posi_fail(
            err, POSI_EINPUT,
            "matmul() needs as many columns in A as rows in B, but A is %" G_GINT64_FORMAT
            " by %" G_GINT64_FORMAT " and B is %" G_GINT64_FORMAT " by %" G_GINT64_FORMAT,
            a.rows, a.columns, b.rows, b.columns);
    POSI_TRY(new_matrix(call, (double)a.rows, (double)b.columns, &c, err));
    c.is_vector = a.is_vector || b.is_vector;
    /* A plain loop, not BLAS: a model built from the product is then the same on every machine. */
    for (int64_t i = 0; i < a.rows; i++) {
        POSI_TRY(posi_poll(err));
        double *row = c.entries + i * c.columns;
        for (int64_t k = 0; k < a.columns; k++) {
            double factor = a.entries[i * a.columns + k];
            for (int64_t j = 0; j < b.columns; j++)
                row[j] += factor * b.entries[k * b.columns + j];
        }
        for (int64_t j = 0; j < b.columns; j++)
            if (!isfinite(row[j]))
                row[j] = large_entry(&a, &b, i, j, row[j]);
    }
    if (!a.is_vector || !b.is_vector || isnan(c.entries[0]))
        return give(call, &c, out, err);
    *out = posi_number(c.entries[0]);
    return POSI_OK;
}

/* The argument `M`, with finite entries. */
static posi_status read_finite(posi_call *call, matrix *m, posi_error *err)
{
    *m = (matrix){0};
    POSI_TRY(posi_arg_matrix(call, "M", &m->entries, &m->rows, &m->columns, err));
    for (int64_t i = 0; i < m->rows * m->columns; i++)
        if (!isfinite(m->entries[i]))
            return posi_arg_fail(call, "M", err,
                                 "row %" G_GINT64_FORMAT ", column %" G_GINT64_FORMAT
                                 " of the matrix is not finite",
                                 i / m->columns + 1, i % m->columns + 1);
    return POSI_OK;
}

static posi_status read_square(posi_call *call, const char *advice, matrix *m, posi_error *err)
{
    POSI_TRY(read_finite(call, m, err));
    if (m->rows == m->columns)
        return POSI_OK;
    posi_arg_fail(call, "M", err,
                  "%s() needs a square matrix, but this is %" G_GINT64_FORMAT
                  " by %" G_GINT64_FORMAT,
                  call->builtin->name, m->rows, m->columns);
    return posi_error_note(err, "%s", advice);
}

static posi_status check_result(const posi_call *call, const matrix *m, posi_error *err)
{
    for (int64_t i = 0; i < m->rows * m->columns; i++)
        if (!isfinite(m->entries[i])) {
            posi_fail(err, POSI_EINPUT, "the result of %s() is too large to hold",
                      call->builtin->name);
            return posi_error_note(err, "scale the matrix, so that its entries are nearer to 1");
        }
    return POSI_OK;
}

static posi_status call_inverse(posi_call *call, posi_value *out, posi_error *err)
{
    matrix m, inverse;
    bool singular;
    POSI_TRY(read_square(call, "pinv(M) is the pseudo-inverse, for any shape", &m, err));
    POSI_TRY(new_matrix(call, (double)m.rows, (double)m.rows, &inverse, err));
    POSI_TRY(posi_spectral_inverse(m.rows, m.entries, inverse.entries, &singular, err));
    if (singular) {
        posi_arg_fail(call, "M", err,
                      "this matrix is singular, at least to within rounding, so it has no inverse");
        return posi_error_note(err, "pinv(M) is the pseudo-inverse, and svd(M) shows the rank");
    }
    POSI_TRY(check_result(call, &inverse, err));
    return give(call, &inverse, out, err);
}

static posi_status call_pinv(posi_call *call, posi_value *out, posi_error *err)
{
    matrix m, inverse;
    POSI_TRY(read_finite(call, &m, err));
    double tolerance = posi_rank_tolerance(m.rows, m.columns);
    POSI_TRY(posi_arg_between(call, "tolerance", 0, 1, &tolerance, err));
    POSI_TRY(new_matrix(call, (double)m.columns, (double)m.rows, &inverse, err));
    POSI_TRY(posi_spectral_pinv(m.rows, m.columns, m.entries, tolerance, inverse.entries, err));
    POSI_TRY(check_result(call, &inverse, err));
    return give(call, &inverse, out, err);
}

static void put_matrix(posi_maker *maker, const char *key, const matrix *m)
{
    posi_value value = {0};
    if (maker->status == POSI_OK)
        maker->status = posi_list_matrix(m->entries, m->rows, m->columns, &value, maker->err);
    posi_put_taken(maker, key, value);
}

static posi_status call_svd(posi_call *call, posi_value *out, posi_error *err)
{
    matrix m, values, u, v;
    bool vectors = false;
    POSI_TRY(read_finite(call, &m, err));
    POSI_TRY(posi_arg_bool(call, "vectors", &vectors, err));
    POSI_TRY(new_matrix(call, 1, (double)MIN(m.rows, m.columns), &values, err));
    if (!vectors) {
        POSI_TRY(posi_svd_values(m.rows, m.columns, m.entries, values.entries, err));
        return posi_list_numbers(values.entries, values.columns, out, err);
    }
    POSI_TRY(new_matrix(call, (double)m.rows, (double)values.columns, &u, err));
    POSI_TRY(new_matrix(call, (double)m.columns, (double)values.columns, &v, err));
    POSI_TRY(
        posi_spectral_svd(m.rows, m.columns, m.entries, u.entries, values.entries, v.entries, err));
    POSI_TRY(check_result(call, &values, err));
    g_auto(posi_maker) record = {.err = err};
    put_matrix(&record, "u", &u);
    posi_put_numbers(&record, "values", values.entries, values.columns);
    put_matrix(&record, "v", &v);
    return posi_make_record(&record, out);
}

/* Each number is a real and an imaginary part, and each vector a row. */
typedef struct {
    matrix values, vectors;
    int64_t n;
    bool is_complex; /* as the script is to see them */
} spectrum;

static posi_status find_spectrum(posi_call *call, spectrum *s, posi_error *err)
{
    matrix m;
    POSI_TRY(read_square(call, "svd(M) gives the singular values, for any shape", &m, err));
    POSI_TRY(posi_arg_bool(call, "complex", &s->is_complex, err));
    s->n = m.rows;
    POSI_TRY(new_matrix(call, (double)s->n, 2, &s->values, err));
    POSI_TRY(new_matrix(call, (double)s->n, 2 * (double)s->n, &s->vectors, err));
    POSI_TRY(posi_spectral_eigen(s->n, m.entries, s->is_complex ? 0 : NEARLY_REAL,
                                 s->values.entries, s->vectors.entries, err));
    POSI_TRY(check_result(call, &s->values, err));
    for (const double *z = s->values.entries; z < s->values.entries + 2 * s->n; z += 2) {
        if (z[1] == 0 || s->is_complex)
            continue;
        posi_arg_fail(call, "M", err, "this matrix has eigenvalues that are not real: %s ± %s i",
                      posi_number_brief(z[0]).text, posi_number_brief(fabs(z[1])).text);
        return posi_error_note(err, "%s(M, complex = true) gives each number as a record {re, im}",
                               call->builtin->name);
    }
    return POSI_OK;
}

/* A list of n numbers, which lie `stride` numbers apart. */
static void put_line(posi_maker *list, const spectrum *s, const double *first, int64_t stride)
{
    for (int64_t i = 0; i < s->n; i++) {
        const double *z = first + 2 * i * stride;
        if (!s->is_complex) {
            posi_put_number(list, NULL, z[0]);
            continue;
        }
        g_auto(posi_maker) parts = {.err = list->err};
        posi_put_number(&parts, "re", z[0]);
        posi_put_number(&parts, "im", z[1]);
        posi_put_record(list, NULL, &parts);
    }
}

static posi_status call_eigenvalues(posi_call *call, posi_value *out, posi_error *err)
{
    spectrum s = {0};
    POSI_TRY(find_spectrum(call, &s, err));
    g_auto(posi_maker) values = {.err = err};
    put_line(&values, &s, s.values.entries, 1);
    return posi_make_list(&values, out);
}

static posi_status call_eigenvectors(posi_call *call, posi_value *out, posi_error *err)
{
    spectrum s = {0};
    POSI_TRY(find_spectrum(call, &s, err));
    POSI_TRY(check_result(call, &s.vectors, err));
    g_auto(posi_maker) record = {.err = err}, rows = {.err = err}, line = {.err = err};
    put_line(&line, &s, s.values.entries, 1);
    posi_put_list(&record, "values", &line);
    for (int64_t i = 0; i < s.n; i++) {
        POSI_TRY(posi_poll(err));
        put_line(&line, &s, s.vectors.entries + 2 * i, s.n);
        posi_put_list(&rows, NULL, &line);
    }
    posi_put_list(&record, "vectors", &rows);
    return posi_make_record(&record, out);
}

const posi_builtin posi_builtins_matrices[] = {
    {"identity", "n", call_identity, 0, "The identity matrix with `n` rows."},
    {"kron", "A, B", call_kron, 0,
     "The Kronecker product of two matrices, or of two lists of numbers. `A` changes slowest."},
    {"matmul", "A, B", call_matmul, 0,
     "The matrix product. A list of numbers is a row on the left and a column on the right; two "
     "give "
     "their dot product."},
    {"inverse", "M", call_inverse, 0,
     "The inverse of a square matrix. One that is singular to within rounding is an error."},
    {"pinv", "M, tolerance = none", call_pinv, 0,
     "The Moore-Penrose pseudo-inverse of any matrix. Singular values up to `tolerance` times the "
     "largest count as zero; without it, those that are only rounding do."},
    {"svd", "M, vectors = false", call_svd, 0,
     "The singular values of a matrix, largest first. With `vectors`, the record {u, values, v}, "
     "whose matrices have a left and a right singular vector in each column."},
    {"eigenvalues", "M, complex = false", call_eigenvalues, 0,
     "The eigenvalues of a square matrix, largest first. One that is not real is an error; with "
     "`complex`, each is a record {re, im}."},
    {"eigenvectors", "M, complex = false", call_eigenvectors, 0,
     "The record {values, vectors}: the `eigenvalues`, and a matrix with a right eigenvector of "
     "length 1 for each in its columns."},
    {0}};
