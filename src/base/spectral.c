/* spectral.c - Inverses and decompositions in standard forms. */
#include "base/spectral.h"

#include "base/numbers.h"
#include "base/process.h"
#include "base/vector.h"

#include <stdlib.h>

/* Sizes that differ by less than this share count as equal, so that rounding picks no sign. */
static const double TIE = 1e-9;
/* Below this share of the largest singular value, GSL's vectors may not be orthonormal. */
static const double FAINT = 1e-4;

static void scale_up(double *numbers, size_t count, int exponent)
{
    for (size_t i = 0; i < count; i++)
        numbers[i] = ldexp(numbers[i], exponent) + 0.0;
}

static void transpose(size_t rows, size_t columns, const double *from, double *to)
{
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < columns; j++)
            to[j * rows + i] = from[i * columns + j];
}

/* Inverses */

/* The largest sum of a row's sizes; NaN if any is. */
static double row_norm(size_t n, const double *matrix)
{
    double largest = 0;
    for (size_t i = 0; i < n && !isnan(largest); i++) {
        double sum = posi_norm_1(n, matrix + i * n, 1);
        largest = sum <= largest ? largest : sum;
    }
    return largest;
}

/* Rows and then columns are scaled by powers of two, which is exact, so that the condition number
 * does not depend on their units. */
posi_status posi_spectral_inverse(size_t n, double *matrix, double *inverse, bool *singular,
                                  posi_error *err)
{
    POSI_SCRATCH(int, exponents, 2 * n, err);
    int *of_row = exponents, *of_column = exponents + n;
    for (size_t i = 0; i < n; i++)
        of_row[i] = posi_numbers_normalise(matrix + i * n, n);
    transpose(n, n, matrix, inverse);
    for (size_t j = 0; j < n; j++)
        of_column[j] = posi_numbers_normalise(inverse + j * n, n);
    transpose(n, n, inverse, matrix);
    POSI_TRY(posi_lu_inverse(n, matrix, inverse, err));
    *singular = !(row_norm(n, matrix) * row_norm(n, inverse) * posi_rank_tolerance(n, n) < 1);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            scale_up(&inverse[i * n + j], 1, -of_column[i] - of_row[j]);
    return POSI_OK;
}

posi_status posi_spectral_pinv(size_t rows, size_t columns, double *matrix, double tolerance,
                               double *inverse, posi_error *err)
{
    int exponent = posi_numbers_normalise(matrix, rows * columns);
    POSI_TRY(posi_pseudo_inverse_above(rows, columns, matrix, tolerance, inverse, err));
    scale_up(inverse, rows * columns, -exponent);
    return POSI_OK;
}

/* Singular vectors */

/* The leading one of `count` entries, each of `width` parts. */
static const double *leading(const double *x, size_t count, int64_t width)
{
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, posi_dot(x + i * width, x + i * width, width));
    while (posi_dot(x, x, width) < largest * (1 - TIE))
        x += width;
    return x;
}

/* Take from row `k` its parts along the rows before it, and give the length that is left. The
 * second pass takes out the rounding of the first. */
static double orthogonalise(double *rows, size_t k, int64_t length)
{
    double *x = rows + k * length;
    for (int pass = 0; pass < 2; pass++)
        for (const double *other = rows; other < x; other += length)
            posi_add_multiple(x, -posi_dot(x, other, length), other, length);
    return sqrt(posi_dot(x, x, length));
}

/* Make rows `first` to `count` - 1 orthonormal. One that is no direction at all is replaced by the
 * axis that the earlier rows cover least. */
static posi_status complete(double *rows, size_t first, size_t count, int64_t length,
                            posi_error *err)
{
    POSI_SCRATCH(double, covered, (size_t)length, err);
    for (size_t k = 0; k < count; k++) {
        double *x = rows + k * length;
        POSI_TRY(posi_poll(err));
        double left = k < first ? 1 : orthogonalise(rows, k, length);
        if (!(left > 0.5 && left < 2)) {
            int64_t axis = 0;
            for (int64_t i = 1; i < length; i++)
                axis = covered[i] < covered[axis] - TIE ? i : axis;
            posi_fill(x, length, 0);
            x[axis] = 1;
            left = orthogonalise(rows, k, length);
        }
        posi_divide(x, length, left);
        for (int64_t i = 0; i < length; i++)
            covered[i] += x[i] * x[i];
    }
    return POSI_OK;
}

posi_status posi_spectral_svd(size_t rows, size_t columns, double *matrix, double *u,
                              double *values, double *v, posi_error *err)
{
    size_t k = MIN(rows, columns), firm = 0;
    int exponent = posi_numbers_normalise(matrix, rows * columns);
    POSI_TRY(posi_svd(rows, columns, matrix, u, values, v, err));
    while (firm < k && values[firm] > FAINT * values[0])
        firm++;
    POSI_SCRATCH(double, left, (rows + columns) * k, err);
    double *right = left + rows * k;
    transpose(rows, k, u, left);
    transpose(columns, k, v, right);
    POSI_TRY(complete(left, firm, k, (int64_t)rows, err));
    POSI_TRY(complete(right, firm, k, (int64_t)columns, err));
    for (size_t j = 0; j < k; j++) {
        double sign = *leading(left + j * rows, rows, 1) < 0 ? -1 : 1;
        for (size_t i = 0; i < rows; i++)
            u[i * k + j] = sign * left[j * rows + i] + 0.0;
        for (size_t i = 0; i < columns; i++)
            v[i * k + j] = sign * right[j * columns + i] + 0.0;
    }
    scale_up(values, k, exponent);
    return POSI_OK;
}

/* Eigenvectors */

static bool is_symmetric(size_t n, const double *matrix)
{
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++)
            if (matrix[i * n + j] != matrix[j * n + i])
                return false;
    return true;
}

/* In the form of posi_eigen_general. */
static posi_status eigen_symmetric(size_t n, const double *matrix, double *values, double *vectors,
                                   posi_error *err)
{
    POSI_SCRATCH(double, real, (n + 1) * n, err);
    POSI_TRY(posi_eigen_symmetric(n, matrix, real, real + n, err));
    for (size_t k = 0; k < n; k++) {
        values[2 * k] = real[k];
        for (size_t i = 0; i < n; i++)
            vectors[2 * (k * n + i)] = real[n + i * n + k];
    }
    return POSI_OK;
}

/* Divide a complex vector so that it has length 1 and a positive leading entry. */
static void standardise(size_t n, double *z)
{
    posi_numbers_normalise(z, 2 * n);
    const double *lead = leading(z, n, 2);
    double size = hypot(lead[0], lead[1]), length = sqrt(posi_dot(z, z, 2 * (int64_t)n));
    double c = lead[0] / size, s = lead[1] / size;
    for (double *at = z; at < z + 2 * n; at += 2) {
        double x = at[0], y = at[1];
        at[0] = (x * c + y * s) / length + 0.0;
        at[1] = at == lead ? 0 : (y * c - x * s) / length + 0.0;
    }
}

/* Whether a part of the complex vector z, 0 or 1, is itself an eigenvector of a real value. */
static bool is_eigenvector(size_t n, const double *matrix, double value, const double *z, int part,
                           double noise)
{
    double miss = 0, length = 0;
    for (size_t i = 0; i < n; i++) {
        double image = -value * z[2 * i + part];
        for (size_t j = 0; j < n; j++)
            image += matrix[i * n + j] * z[2 * j + part];
        miss = hypot(miss, image);
        length = hypot(length, z[2 * i + part]);
    }
    return miss < 100 * noise * length;
}

/* Rounding can split a repeated real value into conjugates. The two parts of their vector then
 * span its eigenvectors, unless it has only one, which both of them get. */
static void make_real(size_t n, const double *matrix, double *value, double *z, double noise)
{
    int part = value[1] < 0 && is_eigenvector(n, matrix, value[0], z, 1, noise);
    for (size_t i = 0; i < n; i++) {
        z[2 * i] = z[2 * i + part];
        z[2 * i + 1] = 0;
    }
    value[1] = 0;
    standardise(n, z);
}

typedef struct {
    double real, imaginary;
    size_t index;
} ranked;

static int by_falling_value(const void *first, const void *second)
{
    const ranked *a = first, *b = second;
    if (a->real != b->real)
        return a->real > b->real ? -1 : 1;
    if (a->imaginary != b->imaginary)
        return a->imaginary > b->imaginary ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

posi_status posi_spectral_eigen(size_t n, double *matrix, double tolerance, double *values,
                                double *vectors, posi_error *err)
{
    int exponent = posi_numbers_normalise(matrix, n * n);
    POSI_SCRATCH(double, found, 2 * (n + 1) * n, err);
    POSI_SCRATCH(ranked, order, n, err);
    double *rows = found + 2 * n, radius = 0;
    POSI_TRY(is_symmetric(n, matrix) ? eigen_symmetric(n, matrix, found, rows, err)
                                     : posi_eigen_general(n, matrix, found, rows, err));
    for (size_t k = 0; k < n; k++)
        radius = fmax(radius, hypot(found[2 * k], found[2 * k + 1]));
    /* By the values and not the entries, whose size depends on the units of the coordinates. */
    double noise = tolerance * radius;
    for (size_t k = 0; k < n; k++) {
        double *value = found + 2 * k, *z = rows + 2 * k * n;
        POSI_TRY(posi_poll(err));
        standardise(n, z);
        if (value[1] != 0 && fabs(value[1]) <= noise)
            make_real(n, matrix, value, z, noise);
        order[k] = (ranked){value[0], value[1], k};
    }
    qsort(order, n, sizeof *order, by_falling_value);
    for (size_t k = 0; k < n; k++) {
        memcpy(values + 2 * k, found + 2 * order[k].index, 2 * sizeof *values);
        memcpy(vectors + 2 * k * n, rows + 2 * order[k].index * n, 2 * n * sizeof *vectors);
    }
    scale_up(values, 2 * n, exponent);
    return POSI_OK;
}
