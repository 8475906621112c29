/* matrices.c - The library: linear algebra on lists of rows. */
#include "base/limits.h"
#include "base/linalg.h"
#include "base/process.h"
#include "base/text.h"
#include "lang/value/call.h"

#include <math.h>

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

static posi_status call_svd(posi_call *call, posi_value *out, posi_error *err)
{
    matrix m, values;
    POSI_TRY(posi_arg_matrix(call, "M", &m.entries, &m.rows, &m.columns, err));
    POSI_TRY(new_matrix(call, 1, (double)MIN(m.rows, m.columns), &values, err));
    POSI_TRY(posi_svd_values(m.rows, m.columns, m.entries, values.entries, err));
    return posi_list_numbers(values.entries, values.columns, out, err);
}

const posi_builtin posi_builtins_matrices[] = {
    {"identity", "n", call_identity, 0, "The identity matrix with `n` rows."},
    {"kron", "A, B", call_kron, 0,
     "The Kronecker product of two matrices, or of two lists of numbers. `A` changes slowest."},
    {"matmul", "A, B", call_matmul, 0,
     "The matrix product. A list of numbers is a row on the left and a column on the right; two "
     "give "
     "their dot product."},
    {"svd", "M", call_svd, 0, "The singular values of a matrix, largest first."},
    {0}};
