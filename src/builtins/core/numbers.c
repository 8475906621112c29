/* numbers.c - The library: constants, functions of a number, and summaries of a list of numbers. */
#include "base/numbers.h"
#include "base/process.h"
#include "base/text.h"
#include "lang/value/call.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

static posi_status give(double x, posi_value *out)
{
    *out = posi_number(x);
    return POSI_OK;
}

static posi_status call_none(posi_call *call G_GNUC_UNUSED, posi_value *out,
                             posi_error *err G_GNUC_UNUSED)
{
    *out = posi_none();
    return POSI_OK;
}

static posi_status call_inf(posi_call *call G_GNUC_UNUSED, posi_value *out,
                            posi_error *err G_GNUC_UNUSED)
{
    return give(INFINITY, out);
}

static posi_status call_pi(posi_call *call G_GNUC_UNUSED, posi_value *out,
                           posi_error *err G_GNUC_UNUSED)
{
    return give(G_PI, out);
}

static posi_status call_bool(posi_call *call G_GNUC_UNUSED, posi_value *out, posi_error *err)
{
    return posi_list_of((posi_value[]){posi_bool(false), posi_bool(true)}, 2, out, err);
}

static posi_status fail_not_number(const posi_call *call, posi_value value, posi_error *err)
{
    posi_fail(err, POSI_EINPUT, "%s() needs numbers, but was given %s: %s", call->builtin->name,
              posi_value_kind(value), posi_value_brief(value).text);
    if (value.type == POSI_DISTRIBUTION)
        posi_error_note(err, "to compute with a drawn value in a model, declare it as noise");
    return POSI_EINPUT;
}

/* A NaN would compare false with everything, and so pass through a model unnoticed. */
static posi_status give_defined(const posi_call *call, double x, posi_value given, posi_value *out,
                                posi_error *err)
{
    if (isnan(x))
        return posi_fail(err, POSI_EINPUT, "%s(%s) is not defined", call->builtin->name,
                         posi_value_brief(given).text);
    return give(x, out);
}

/* One of the two functions is set; the second also gets the settings. */
typedef struct {
    double (*plain)(double x);
    double (*with_settings)(double x, const double *settings);
    double settings[2];
} formula;

/* Apply `f` to a number, or to each number in a list at any depth. */
static posi_status map(const posi_call *call, const formula *f, posi_value x, posi_value *out,
                       posi_error *err)
{
    if (posi_is_numeric(x))
        return give_defined(call,
                            f->plain ? f->plain(x.number) : f->with_settings(x.number, f->settings),
                            x, out, err);
    if (x.type != POSI_LIST)
        return fail_not_number(call, x, err);
    g_auto(posi_value) results = {0};
    POSI_TRY(posi_poll(err));
    POSI_TRY(posi_list_new(posi_list_count(x), &results, err));
    for (int64_t i = 0; i < posi_list_count(x); i++) {
        posi_value result;
        POSI_TRY(map(call, f, posi_list_at(x, i), &result, err));
        POSI_TRY(posi_list_push(&results, result, err));
    }
    *out = posi_value_steal(&results);
    return POSI_OK;
}

#define OF_A_NUMBER(name, function)                                                                \
    static posi_status call_##name(posi_call *call, posi_value *out, posi_error *err)              \
    {                                                                                              \
        return map(call, &(formula){.plain = (function)}, call->args[0], out, err);                \
    }

OF_A_NUMBER(abs, fabs)
OF_A_NUMBER(exp, exp)
OF_A_NUMBER(sqrt, sqrt)
OF_A_NUMBER(floor, floor)
OF_A_NUMBER(ceil, ceil)
OF_A_NUMBER(sin, sin)
OF_A_NUMBER(cos, cos)
OF_A_NUMBER(tan, tan)
OF_A_NUMBER(erfc, erfc)
OF_A_NUMBER(log2, log2)
OF_A_NUMBER(log10, log10)

static double log_in_base(double x, const double *base)
{
    /* The quotient gives 2.9999999999999996 for log(1000, 10). */
    return *base == 10 ? log10(x) : *base == 2 ? log2(x) : log(x) / log(*base);
}

static posi_status call_log(posi_call *call, posi_value *out, posi_error *err)
{
    if (call->args[1].type == POSI_NONE)
        return map(call, &(formula){.plain = log}, call->args[0], out, err);
    formula f = {.with_settings = log_in_base};
    POSI_TRY(posi_arg_number(call, "base", f.settings, err));
    if (!(f.settings[0] > 0) || f.settings[0] == 1 || isinf(f.settings[0]))
        return posi_arg_wrong(call, "base", "a positive number other than 1", err);
    return map(call, &f, call->args[0], out, err);
}

static double round_to_digits(double x, const double *digits)
{
    double scale = pow(10, fabs(*digits));
    if (*digits < 0)
        return round(x / scale) * scale;
    /* From 2^52 up every double is whole, and scaling could only add error. */
    return fabs(x * scale) < 0x1p52 ? round(x * scale) / scale : x;
}

static posi_status call_round(posi_call *call, posi_value *out, posi_error *err)
{
    int64_t digits;
    POSI_TRY(posi_arg_whole(call, "digits", -300, 300, &digits, err));
    formula f = {.with_settings = round_to_digits, .settings = {(double)digits}};
    return map(call, &f, call->args[0], out, err);
}

static double clamp_between(double x, const double *ends)
{
    return CLAMP(x, ends[0], ends[1]);
}

static posi_status call_clamp(posi_call *call, posi_value *out, posi_error *err)
{
    formula f = {.with_settings = clamp_between};
    POSI_TRY(posi_arg_number(call, "low", &f.settings[0], err));
    POSI_TRY(posi_arg_number(call, "high", &f.settings[1], err));
    if (f.settings[0] > f.settings[1])
        return posi_arg_fail(call, "low", err, "in clamp(x, low, high), low is %s but high is %s",
                             posi_number_brief(f.settings[0]).text,
                             posi_number_brief(f.settings[1]).text);
    return map(call, &f, call->args[0], out, err);
}

static posi_status number_at(const posi_call *call, posi_value list, int64_t i, double *out,
                             posi_error *err)
{
    posi_value item = posi_list_at(list, i);
    *out = item.number;
    if (!posi_is_numeric(item))
        return fail_not_number(call, item, err);
    return i % 65536 == 65535 ? posi_poll(err) : POSI_OK;
}

static posi_status fail_empty(const posi_call *call, posi_error *err)
{
    return posi_fail(err, POSI_EINPUT, "%s() needs at least one number, but was given none",
                     call->builtin->name);
}

/* The first position of the largest of `sign` times each item. */
static posi_status find_extreme(const posi_call *call, posi_value list, double sign, int64_t *out,
                                posi_error *err)
{
    int64_t count = posi_list_count(list);
    if (count == 0)
        return fail_empty(call, err);
    if (posi_list_is_range(list)) {
        *out = sign > 0 ? count - 1 : 0;
        return POSI_OK;
    }
    double best = 0;
    for (int64_t i = 0; i < count; i++) {
        double x;
        POSI_TRY(number_at(call, list, i, &x, err));
        if (i == 0 || sign * x > best) {
            best = sign * x;
            *out = i;
        }
    }
    return POSI_OK;
}

static posi_status extreme(posi_call *call, double sign, posi_value *out, posi_error *err)
{
    posi_value list = call->args[0];
    if (posi_list_count(list) == 1 && posi_list_at(list, 0).type == POSI_LIST)
        list = posi_list_at(list, 0);
    int64_t at = 0;
    POSI_TRY(find_extreme(call, list, sign, &at, err));
    return give(posi_list_at(list, at).number, out);
}

static posi_status call_min(posi_call *call, posi_value *out, posi_error *err)
{
    return extreme(call, -1, out, err);
}

static posi_status call_max(posi_call *call, posi_value *out, posi_error *err)
{
    return extreme(call, 1, out, err);
}

static posi_status extreme_position(posi_call *call, double sign, posi_value *out, posi_error *err)
{
    posi_value list;
    int64_t at = 0;
    POSI_TRY(posi_arg_list(call, "xs", &list, err));
    POSI_TRY(find_extreme(call, list, sign, &at, err));
    return give((double)at + 1, out);
}

static posi_status call_argmin(posi_call *call, posi_value *out, posi_error *err)
{
    return extreme_position(call, -1, out, err);
}

static posi_status call_argmax(posi_call *call, posi_value *out, posi_error *err)
{
    return extreme_position(call, 1, out, err);
}

static posi_status add_up(const posi_call *call, posi_value list, double divisor, posi_value *out,
                          posi_error *err);

/* Lists add element by element, as they do with `+`. */
static posi_status add_up_columns(const posi_call *call, posi_value rows, double divisor,
                                  posi_value *out, posi_error *err)
{
    int64_t nrows = posi_list_count(rows), ncolumns = posi_list_count(posi_list_at(rows, 0));
    for (int64_t i = 0; i < nrows; i++)
        if (posi_list_at(rows, i).type != POSI_LIST ||
            posi_list_count(posi_list_at(rows, i)) != ncolumns)
            return posi_fail(
                err, POSI_EINPUT,
                "%s() adds lists only of one length, but item %" G_GINT64_FORMAT " is %s",
                call->builtin->name, i + 1, posi_value_brief(posi_list_at(rows, i)).text);
    g_auto(posi_value) sums = {0};
    POSI_TRY(posi_list_new(ncolumns, &sums, err));
    for (int64_t j = 0; j < ncolumns; j++) {
        g_auto(posi_value) column = {0};
        posi_value sum;
        POSI_TRY(posi_poll(err));
        POSI_TRY(posi_list_new(nrows, &column, err));
        for (int64_t i = 0; i < nrows; i++)
            POSI_TRY(posi_list_push(&column, posi_value_ref(posi_list_at(posi_list_at(rows, i), j)),
                                    err));
        POSI_TRY(add_up(call, column, divisor, &sum, err));
        POSI_TRY(posi_list_push(&sums, sum, err));
    }
    *out = posi_value_steal(&sums);
    return POSI_OK;
}

/* A running sum, and the same in a unit so large that it cannot overflow. */
typedef struct {
    double plain, shrunk;
} total;

static const double LARGE_UNIT = 0x1p64;

static void total_add(total *sum, double x)
{
    sum->plain += x;
    sum->shrunk += x / LARGE_UNIT;
}

static double total_over(total sum, double divisor)
{
    return isfinite(sum.plain) ? sum.plain / divisor : sum.shrunk / divisor * LARGE_UNIT;
}

/* Plain addition from the left, so that sum([a, b, c]) == a + b + c unless that overflows. */
static posi_status add_up(const posi_call *call, posi_value list, double divisor, posi_value *out,
                          posi_error *err)
{
    int64_t count = posi_list_count(list);
    if (count > 0 && posi_list_at(list, 0).type == POSI_LIST)
        return add_up_columns(call, list, divisor, out, err);
    if (count > 0 && posi_list_is_range(list))
        return give((posi_list_at(list, 0).number + (double)(count - 1) / 2) *
                        ((double)count / divisor),
                    out);
    total sum = {0};
    for (int64_t i = 0; i < count; i++) {
        double x;
        POSI_TRY(number_at(call, list, i, &x, err));
        total_add(&sum, x);
    }
    return give_defined(call, total_over(sum, divisor), list, out, err);
}

static posi_status call_sum(posi_call *call, posi_value *out, posi_error *err)
{
    posi_value list;
    POSI_TRY(posi_arg_list(call, "xs", &list, err));
    return add_up(call, list, 1, out, err);
}

static posi_status expectation(const posi_call *call, posi_value distribution, posi_value *out,
                               posi_error *err)
{
    double sum = 0;
    for (int32_t i = 0; i < posi_distribution_count(distribution); i++) {
        posi_value outcome = posi_distribution_outcome(distribution, i);
        if (!posi_is_numeric(outcome))
            return fail_not_number(call, outcome, err);
        sum += outcome.number * posi_distribution_probs(distribution)[i];
    }
    return give_defined(call, sum, distribution, out, err);
}

static posi_status call_mean(posi_call *call, posi_value *out, posi_error *err)
{
    posi_value list;
    if (call->args[0].type == POSI_DISTRIBUTION)
        return expectation(call, call->args[0], out, err);
    POSI_TRY(posi_arg_list(call, "xs", &list, err));
    if (posi_list_count(list) == 0)
        return fail_empty(call, err);
    return add_up(call, list, (double)posi_list_count(list), out, err);
}

static posi_status call_prod(posi_call *call, posi_value *out, posi_error *err)
{
    double *xs, product = 1;
    int64_t count;
    POSI_TRY(posi_arg_numbers(call, "xs", &xs, &count, err));
    /* The exponent is kept apart, so that only the result can overflow or underflow. */
    double exponent = 0;
    for (int64_t i = 0; i < count; i++) {
        int of_item = 0, of_product = 0;
        product = frexp(product * frexp(xs[i], &of_item), &of_product);
        exponent += isfinite(product) ? of_item + of_product : 0;
    }
    return give_defined(call, ldexp(product, (int)CLAMP(exponent, INT_MIN, INT_MAX)), call->args[0],
                        out, err);
}

static posi_status call_cumsum(posi_call *call, posi_value *out, posi_error *err)
{
    double *xs;
    int64_t count;
    POSI_TRY(posi_arg_numbers(call, "xs", &xs, &count, err));
    total sum = {0};
    for (int64_t i = 0; i < count; i++) {
        total_add(&sum, xs[i]);
        if (isnan(xs[i] = total_over(sum, 1)))
            return give_defined(call, xs[i], call->args[0], out, err);
    }
    return posi_list_numbers(xs, count, out, err);
}

static posi_status call_std(posi_call *call, posi_value *out, posi_error *err)
{
    double *xs;
    int64_t count;
    POSI_TRY(posi_arg_numbers(call, "xs", &xs, &count, err));
    if (count < 2)
        return posi_arg_wrong(call, "xs", "a list of at least two numbers", err);
    int exponent = posi_numbers_normalise(xs, (size_t)count);
    return give_defined(call, ldexp(gsl_stats_sd(xs, 1, count), exponent), call->args[0], out, err);
}

static posi_status call_median(posi_call *call, posi_value *out, posi_error *err)
{
    double *xs;
    int64_t count;
    POSI_TRY(posi_arg_numbers(call, "xs", &xs, &count, err));
    if (count == 0)
        return fail_empty(call, err);
    total middle = {0};
    total_add(&middle, gsl_stats_select(xs, 1, count, (count - 1) / 2));
    total_add(&middle, gsl_stats_select(xs, 1, count, count / 2));
    return give_defined(call, total_over(middle, 2), call->args[0], out, err);
}

/* Every item is checked, even after the answer is known, so that a slip cannot hide. */
static posi_status count_true(posi_call *call, int64_t *out, posi_error *err)
{
    posi_value list;
    POSI_TRY(posi_arg_list(call, "xs", &list, err));
    *out = 0;
    for (int64_t i = 0; i < posi_list_count(list); i++) {
        posi_value item = posi_list_at(list, i);
        if (!posi_is_numeric(item) || (item.number != 0 && item.number != 1)) {
            posi_arg_fail(call, "xs", err,
                          "%s() needs items that are true or false, but item %" G_GINT64_FORMAT
                          " is %s",
                          call->builtin->name, i + 1, posi_value_brief(item).text);
            return posi_error_note(err, "test each item, as in %s([x > 0 for x in xs])",
                                   call->builtin->name);
        }
        *out += item.number == 1;
    }
    return POSI_OK;
}

static posi_status call_any(posi_call *call, posi_value *out, posi_error *err)
{
    int64_t count;
    POSI_TRY(count_true(call, &count, err));
    *out = posi_bool(count > 0);
    return POSI_OK;
}

static posi_status call_all(posi_call *call, posi_value *out, posi_error *err)
{
    int64_t count;
    POSI_TRY(count_true(call, &count, err));
    *out = posi_bool(count == posi_list_count(call->args[0]));
    return POSI_OK;
}

const posi_builtin posi_builtins_numbers[] = {
    {"none", "", call_none, POSI_CONSTANT, "No value: an unseen cell, or an argument left out."},
    {"bool", "", call_bool, POSI_CONSTANT, "The set `[false, true]`."},
    {"inf", "", call_inf, POSI_CONSTANT, "Infinity."},
    {"pi", "", call_pi, POSI_CONSTANT, "3.14159..."},
    {"abs", "x", call_abs, 0, "The absolute value of a number, or of each number in a list."},
    {"exp", "x", call_exp, 0, "e to the power of a number, or of each number in a list."},
    {"log", "x, base = none", call_log, 0,
     "The logarithm of a number, or of each in a list; natural unless a base is given. `log(0)` is "
     "`-inf`."},
    {"log2", "x", call_log2, 0, "`log(x, 2)`."},
    {"log10", "x", call_log10, 0, "`log(x, 10)`."},
    {"sqrt", "x", call_sqrt, 0, "The square root of a number, or of each in a list."},
    {"sin", "x", call_sin, 0, "The sine of an angle in radians, or of each in a list."},
    {"cos", "x", call_cos, 0, "The cosine of an angle in radians, or of each in a list."},
    {"tan", "x", call_tan, 0, "The tangent of an angle in radians, or of each in a list."},
    {"erfc", "x", call_erfc, 0,
     "The complementary error function. The Gaussian tail Q(x) is `erfc(x / sqrt(2)) / 2`."},
    {"floor", "x", call_floor, 0, "Round a number, or each in a list, down."},
    {"ceil", "x", call_ceil, 0, "Round a number, or each in a list, up."},
    {"round", "x, digits = 0", call_round, 0,
     "Round a number, or each in a list, to `digits` decimals. Halves go away from zero."},
    {"clamp", "x, low, high", call_clamp, 0,
     "The nearest number to `x` from `low` to `high`; for a list, to each item."},
    {"min", "xs...", call_min, 0, "The least of a list, or of several numbers."},
    {"max", "xs...", call_max, 0, "The greatest of a list, or of several numbers."},
    {"argmin", "xs", call_argmin, 0, "The position of the least number; the first, in a tie."},
    {"argmax", "xs", call_argmax, 0, "The position of the greatest number; the first, in a tie."},
    {"sum", "xs", call_sum, 0,
     "The sum of a list; `true` counts 1. A list of lists adds element by element."},
    {"prod", "xs", call_prod, 0, "The product of a list of numbers."},
    {"cumsum", "xs", call_cumsum, 0, "The running sums of a list of numbers."},
    {"mean", "xs", call_mean, 0,
     "`sum(xs) / len(xs)`, or the expected value of a distribution over numbers."},
    {"median", "xs", call_median, 0, "The middle number, or the mean of the middle two."},
    {"std", "xs", call_std, 0, "The sample standard deviation, which divides by `len(xs) - 1`."},
    {"any", "xs", call_any, 0, "Whether some item of a list is true."},
    {"all", "xs", call_all, 0, "Whether every item of a list is true."},
    {0}};
