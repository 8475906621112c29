/* test_check.c - Decompositions and conditions on awkward matrices, by GSL and by LAPACK. */
#include "base/linalg.h"
#include "check/operators.h"
#include "check/revealing.h"
#include "support.h"

#include <glib/gstdio.h>
#include <math.h>

enum { SEEDS = 24, MOST = 150, SENSORS = 3, MOST_VALUES = 5 };

/* Even runs use GSL alone. Odd ones use LAPACK for every size or, without it, other seeds. */
static GRand *begin(int run)
{
    if (run % 2 == 0 || !posi_linalg_use(POSI_LINALG_LAPACK))
        ck_assert(posi_linalg_use(POSI_LINALG_GSL));
    return g_rand_new_with_seed(run);
}

/* Reflect `count` vectors in one random plane. This keeps a matrix's singular values. */
static void reflect(GRand *dice, double *cells, size_t length, size_t stride, size_t count,
                    size_t gap)
{
    double normal[MOST], square = 0;
    for (size_t i = 0; i < length; i++) {
        normal[i] = g_rand_double_range(dice, -1, 1);
        square += normal[i] * normal[i];
    }
    for (double *vector = cells; vector < cells + count * gap; vector += gap) {
        double along = 0;
        for (size_t i = 0; i < length; i++)
            along += normal[i] * vector[i * stride];
        for (size_t i = 0; i < length; i++)
            vector[i * stride] -= 2 * along / square * normal[i];
    }
}

static double *with_values(GRand *dice, size_t rows, size_t columns, const double *values)
{
    double *matrix = g_new0(double, rows *columns);
    for (size_t i = 0; i < MIN(rows, columns); i++)
        matrix[i * columns + i] = values[i];
    for (int round = 0; round < 4; round++) {
        reflect(dice, matrix, columns, 1, rows, columns);
        reflect(dice, matrix, rows, columns, columns, 1);
    }
    return matrix;
}

static double image_length(size_t rows, size_t columns, const double *matrix, const double *x)
{
    double length = 0;
    for (size_t i = 0; i < rows; i++) {
        double entry = 0;
        for (size_t j = 0; j < columns; j++)
            entry += matrix[i * columns + j] * x[j];
        length = hypot(length, entry);
    }
    return length;
}

static void check_values(size_t rows, size_t columns, const double *matrix, const double *wanted)
{
    double values[MOST], x[MOST], least, slack = 1e-13 * wanted[0], length = 0;
    OK(posi_svd_values(rows, columns, matrix, values, ERR));
    for (size_t i = 0; i < MIN(rows, columns); i++)
        ck_assert_double_eq_tol(values[i], wanted[i], slack);
    OK(posi_svd_least(rows, columns, matrix, &least, x, ERR));
    if (rows < columns || wanted[columns - 1] == 0)
        ck_assert_double_eq(least, 0);
    else
        ck_assert_double_eq_tol(least, wanted[columns - 1], slack);
    for (size_t j = 0; j < columns; j++)
        length = hypot(length, x[j]);
    ck_assert_double_eq_tol(length, 1, 1e-13);
    ck_assert_double_eq_tol(image_length(rows, columns, matrix, x), least, slack);
}

/* A A⁺ A = A, and A⁺ has the reciprocal of the least value that is not 0. */
static void check_inverse(size_t rows, size_t columns, const double *matrix, double largest,
                          double least)
{
    g_autofree double *inverse = g_new(double, rows *columns);
    g_autofree double *square = g_new0(double, columns *columns);
    g_autofree double *rest = g_memdup2(matrix, rows * columns * sizeof *matrix);
    double values[MOST], condition = largest / least;
    OK(posi_pseudo_inverse(rows, columns, matrix, inverse, ERR));
    OK(posi_svd_values(columns, rows, inverse, values, ERR));
    ck_assert_double_eq_tol(values[0] * least, 1, 1e-13 * condition);
    OK(posi_add_product(columns, columns, rows, 1, inverse, matrix, false, square, ERR));
    OK(posi_add_product(rows, columns, columns, -1, matrix, square, false, rest, ERR));
    double error = 0;
    for (size_t i = 0; i < rows * columns; i++)
        error = hypot(error, rest[i]);
    ck_assert_double_le(error, 1e-13 * largest * condition);
}

typedef enum { REGULAR, DEFICIENT, NEARLY_SINGULAR, ODD_ONE, FLAWS } flaw;

START_TEST(decompositions_find_planted_values)
{
    static const size_t shapes[][2] = {{1, 1},  {1, 4}, {5, 1},   {2, 2},   {3, 7},
                                       {12, 5}, {9, 9}, {30, 45}, {150, 8}, {48, 48}};
    static const double scales[] = {1, 1e-200, 1e200};
    g_autoptr(GRand) dice = begin(_i);
    flaw kind = _i / 2 % FLAWS;
    for (size_t s = 0; s < G_N_ELEMENTS(shapes); s++) {
        size_t rows = shapes[s][0], columns = shapes[s][1], k = MIN(rows, columns);
        size_t rank = kind == DEFICIENT ? (k + 1) / 2 : k;
        double values[MOST] = {scales[_i / 2 / FLAWS]};
        for (size_t i = 1; i < rank; i++) /* the odd ones are all equal */
            values[i] = values[i - 1] * (kind == ODD_ONE ? 1 : g_rand_double_range(dice, 0.8, 1));
        if (kind == NEARLY_SINGULAR && k > 1)
            values[k - 1] = 1e-11 * values[0];
        g_autofree double *matrix = with_values(dice, rows, columns, values);
        check_values(rows, columns, matrix, values);
        check_inverse(rows, columns, matrix, values[0], values[rank - 1]);
        if (rows < columns)
            continue;
        g_autofree double *triangle = g_new(double, k *k);
        OK(posi_qr_triangle(rows, columns, matrix, triangle, ERR));
        check_values(k, k, triangle, values);
    }
}

/* GSL's quicker methods stall or go wrong on some of these. */
START_TEST(uniform_matrices_have_rank_one)
{
    g_rand_free(begin(_i));
    static double matrix[MOST * MOST];
    for (size_t n = 2; n <= 120; n++) {
        for (size_t i = 0; i < n * n; i++)
            matrix[i] = 1.0 / (double)n;
        check_values(n, n, matrix, (double[MOST]){1});
    }
    matrix[3] = NAN;
    FAILS(posi_svd_values(2, 2, matrix, (double[2]){0}, ERR), POSI_EINPUT, "row 2, column 2");
}

/* A distribution in each row. */
typedef struct {
    int rows, columns;
    double at[MOST_VALUES][MOST_VALUES];
} chances;

/* The odd one has fewer outcomes than states. */
static chances draw_chances(GRand *dice, int rows, flaw kind)
{
    chances c = {rows, kind == ODD_ONE ? rows - 1 : rows + g_rand_int_range(dice, 0, 2), {{0}}};
    for (int i = 0; i < rows; i++) {
        double sum = 0;
        for (int j = 0; j < c.columns; j++)
            sum += c.at[i][j] = g_rand_double(dice) + 2 * (i == j);
        for (int j = 0; j < c.columns; j++)
            c.at[i][j] /= sum;
    }
    double own = kind == DEFICIENT ? 0 : kind == NEARLY_SINGULAR ? 1e-5 : 1;
    for (int j = 0; j < c.columns; j++)
        c.at[rows - 1][j] =
            own * c.at[rows - 1][j] + (1 - own) * (0.3 * c.at[0][j] + 0.7 * c.at[rows - 2][j]);
    return c;
}

static void append_row_of(GString *text, const chances *c, int sensor)
{
    g_string_append(text, "row([");
    for (int i = 0; i < c->rows; i++)
        for (int j = 0; j < c->columns; j++)
            g_string_append_printf(text, "%s%.17g%s",
                                   j > 0   ? ""
                                   : i > 0 ? ", ["
                                           : "[",
                                   c->at[i][j], j + 1 < c->columns ? ", " : "]");
    g_string_append_printf(text, "], x%d)\n", sensor);
}

/* Sub-states that start uniformly, each with a sensor. Each step a sub-state moves on to its next
 * value with probability 1/4. */
static posi_model *load_sensors(int count, const chances *sensors, int horizon)
{
    g_autoptr(GString) text = g_string_new("model M {\nhorizon 1\n");
    for (int s = 0; s < count; s++) {
        int size = sensors[s].rows;
        g_string_append_printf(text, "state x%d : 0..%d\nstart x%d ~ uniform(0..%d)\n", s, size - 1,
                               s, size - 1);
        g_string_append_printf(text, "emit o%d : 1..%d ~ ", s, sensors[s].columns);
        append_row_of(text, &sensors[s], s);
        g_string_append_printf(text, "next x%d ~ {x%d: 0.75, (x%d + 1) %% %d: 0.25}\n", s, s, s,
                               size);
    }
    g_string_append(text, "}\n");
    g_autofree char *path = NULL;
    posi_model *model;
    g_close(g_file_open_tmp("posi-XXXXXX.posi", &path, NULL), NULL);
    ck_assert(g_file_set_contents_full(path, text->str, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    posi_status status = posi_model_load(path, NULL, horizon, &model, ERR);
    g_remove(path);
    OK(status);
    return model;
}

/* The emission matrix: a row for each joint reading, a column for each joint state. */
static double *whole_matrix(const chances *sensors, size_t *rows, size_t *columns)
{
    *rows = *columns = 1;
    for (int s = 0; s < SENSORS; s++) {
        *rows *= sensors[s].columns;
        *columns *= sensors[s].rows;
    }
    double *matrix = g_new(double, *rows **columns);
    for (size_t i = 0; i < *rows * *columns; i++) {
        size_t reading = i / *columns, state = i % *columns;
        matrix[i] = 1;
        for (const chances *c = sensors + SENSORS - 1;; c--) {
            matrix[i] *= c->at[state % c->rows][reading % c->columns];
            state /= c->rows;
            reading /= c->columns;
            if (c == sensors)
                break;
        }
    }
    return matrix;
}

/* The total variation between the readings under the witness's two beliefs. */
static double distance_of(const posi_model *model, const posi_lookalikes *witness, size_t rows,
                          size_t columns, const double *matrix)
{
    g_autofree int32_t *frame = g_memdup2(witness->frame, model->layout->nvars * sizeof *frame);
    double difference[MOST] = {0}, distance = 0;
    for (int side = 0; side < 2; side++) {
        posi_mixture belief = witness->beliefs[side];
        double mass = 0;
        for (int32_t i = 0; i < belief.count; i++) {
            for (int32_t v = 0; v < witness->nvars; v++)
                frame[witness->vars[v]] = belief.values[i * witness->nvars + v];
            size_t state = posi_layout_encode(model->layout, POSI_HIDDEN, frame);
            ck_assert_double_eq(difference[state], 0);
            difference[state] = side ? belief.probs[i] : -belief.probs[i];
            mass += belief.probs[i];
        }
        ck_assert_double_eq_tol(mass, 1, 1e-12);
    }
    for (size_t i = 0; i < rows; i++)
        distance += image_length(1, columns, matrix + i * columns, difference) / 2;
    return distance;
}

START_TEST(factored_constant_is_that_of_the_whole_matrix)
{
    g_autoptr(GRand) dice = begin(_i);
    flaw kind = _i / 2 % FLAWS;
    chances sensors[SENSORS];
    for (int s = 0; s < SENSORS; s++)
        sensors[s] =
            draw_chances(dice, g_rand_int_range(dice, 2, 5), s == _i % SENSORS ? kind : REGULAR);
    size_t rows, columns;
    double values[MOST] = {0};
    g_autofree double *matrix = whole_matrix(sensors, &rows, &columns);
    OK(posi_svd_values(rows, columns, matrix, values, ERR));
    posi_model *model = load_sensors(SENSORS, sensors, 1);
    /* All states can occur, so `reachable` only changes the method. */
    for (int reachable = 0; reachable < 2; reachable++) {
        g_auto(posi_revealing) got = {0};
        posi_revealing_options options = {.steps = 1, .reachable = reachable, .witness = true};
        OK(posi_revealing_find(model, options, &got, ERR));
        double alpha = pow(10, got.worst.log10_alpha);
        double distance = distance_of(model, &got.witness, rows, columns, matrix);
        ck_assert_double_eq_tol(alpha, values[columns - 1], 1e-14);
        ck_assert((alpha == 0) == (kind == DEFICIENT || kind == ODD_ONE));
        ck_assert_double_eq_tol(got.witness.distance, distance, 1e-13);
        ck_assert(kind == REGULAR || distance < (alpha == 0 ? 1e-13 : 1e-4));
    }
    posi_model_free(model);
}

/* Follow every sequence of readings, by the operators and by the forward algorithm at once.
 * Returns the total probability. */
static double compare_products(const posi_model *model, const posi_operators *b, const chances *c,
                               const posi_tests *from, const double *vector, const double *weights,
                               double slack)
{
    double total = 0;
    for (const posi_operator *op = b->operators; op < b->operators + b->noperators; op++) {
        if (op->from != from)
            continue;
        double image[MOST] = {0}, moved[MOST_VALUES] = {0}, probability = 0;
        for (int32_t i = 0; i < (op->to ? op->to->count : 1) * from->count; i++)
            image[i / from->count] += op->matrix[i] * vector[i % from->count];
        for (int x = 0; x < c->rows; x++) {
            double weight = weights[x] * c->at[x][op->row[model->layout->first[POSI_EMIT]]];
            moved[x] += 0.75 * weight;
            moved[(x + 1) % c->rows] += 0.25 * weight;
            probability += weight;
        }
        if (!op->to)
            ck_assert_double_eq_tol(image[0], probability, slack);
        total += op->to ? compare_products(model, b, c, op->to, image, moved, slack) : probability;
    }
    return total;
}

START_TEST(operator_products_are_probabilities)
{
    g_autoptr(GRand) dice = begin(_i);
    flaw kind = _i / 2 % FLAWS;
    chances sensor = draw_chances(dice, 4, kind);
    posi_model *model = load_sensors(1, &sensor, 4);
    posi_basis basis;
    /* Two steps tell apart the states that one does not. */
    OK(posi_basis_find(model, 1, 0, &basis, ERR));
    ck_assert((basis.kind == POSI_BY_NOTHING) == (kind == DEFICIENT || kind == ODD_ONE));
    if (basis.kind == POSI_BY_NOTHING)
        OK(posi_basis_find(model, 2, 0, &basis, ERR));
    ck_assert_int_eq(basis.kind, POSI_BY_REVEALING);
    double alpha = pow(10, basis.log10_alpha), start[] = {0.25, 0.25, 0.25, 0.25};
    g_auto(posi_operators) b = {0};
    OK(posi_operators_find(model, basis, 0, &b, ERR));
    ck_assert_double_eq_tol(compare_products(model, &b, &sensor, b.lists, b.lists->start, start,
                                             1e-15 + 1e-17 / (alpha * alpha)),
                            1, 1e-12);
    posi_stability bounds;
    OK(posi_stability_find(model, basis, 0, &bounds, ERR));
    ck_assert(1 <= bounds.lower && bounds.lower <= bounds.upper && bounds.upper <= 2 / alpha);
    ck_assert(basis.steps > 1 || bounds.lower == bounds.upper);
    posi_model_free(model);
}

void test_suite(TCase *tests)
{
    tcase_add_loop_test(tests, decompositions_find_planted_values, 0, 2 * FLAWS * 3);
    tcase_add_loop_test(tests, uniform_matrices_have_rank_one, 0, 2);
    tcase_add_loop_test(tests, factored_constant_is_that_of_the_whole_matrix, 0, SEEDS);
    tcase_add_loop_test(tests, operator_products_are_probabilities, 0, SEEDS);
}
