/* solve.c - The builtin that solves a model, with or without limits. */
#include "base/process.h"
#include "base/text.h"
#include "builtins/plan/measures.h"
#include "builtins/plan/plan.h"
#include "builtins/plan/policy_value.h"
#include "model/measures.h"
#include "model/objective.h"
#include "plan/advice.h"
#include "plan/limits/limits.h"

#include <math.h>
#include <string.h>

/* The measures get this share of the `seconds`, or more if those are left; and at least this long.
 */
#define MEASURING_SHARE 0.12
#define LEAST_SECONDS 0.1
#define WORK_A_SECOND 5e8
/* The shortest simulation of the measures may take this much longer than was meant for them. */
#define OVERRUN_SECONDS 2

/* The word in the result's `stopped`, and what `print` says for it. */
static const char *const stops[][2] = {
    [POSI_STOP_GAP] = {"gap", "within the gap"},
    [POSI_STOP_WORK] = {"work", "at the default effort; `seconds` allows more"},
    [POSI_STOP_SECONDS] = {"seconds", "when the time was up"},
    [POSI_STOP_MEMORY] = {"memory", "at the memory limit; --memory raises it"},
    [POSI_STOP_INTERRUPT] = {"interrupt", "when it was interrupted"},
    [POSI_STOP_METHOD] = {"method", "with the best that these methods give"}};

static const char *explain_stop(const char *word)
{
    posi_stop stop = POSI_STOP_METHOD;
    while (stop > POSI_STOP_GAP && strcmp(word, stops[stop][0]) != 0)
        stop--;
    return stops[stop][1];
}

static void show_bounds(GString *text, posi_value record)
{
    double lower = posi_record_get(record, "lower").number;
    double upper = posi_record_get(record, "upper").number;
    const char *method = posi_string_text(posi_record_get(record, "method"));
    g_string_append_printf(text, "value    %s", posi_number_brief(lower).text);
    if (strcmp(posi_string_text(posi_record_get(record, "objective")), "average") == 0)
        g_string_append(text, " on average in a step");
    if (posi_record_get(record, "exact").number) {
        g_string_append_printf(text, " (exact)\nmethod   %s", method);
        return;
    }
    if (posi_record_get(record, "simulated").number)
        g_string_append_printf(text, " (a %g%% confidence bound, from simulation)",
                               100 * POSI_CONFIDENCE);
    else
        g_string_append(text, " (a lower bound)");
    g_string_append_printf(text, "\nupper    %s\ngap      %.3g", posi_number_brief(upper).text,
                           upper - lower);
    if ((lower > 0 || upper < 0) && upper - lower < 0.99 * fabs(upper))
        g_string_append_printf(text, " (%.2g%%)", 100 * (upper - lower) / fabs(upper));
    g_string_append_printf(text, "\nmethod   %s\nstopped  %s", method,
                           explain_stop(posi_string_text(posi_record_get(record, "stopped"))));
}

static void show_solution(GString *text, posi_value record)
{
    posi_value prices = posi_record_get(record, "prices");
    show_bounds(text, record);
    posi_show_measures(text, record);
    for (int32_t i = 0; prices.type == POSI_RECORD && i < posi_record_count(prices); i++)
        g_string_append_printf(text, "\n%-8s %s: %s", i == 0 ? "prices" : "",
                               posi_record_key(prices, i),
                               posi_number_brief(posi_record_at(prices, i).number).text);
}

typedef struct {
    int32_t count, nbinding;
    posi_limit *all;     /* as they were given */
    posi_limit *binding; /* without those that are infinite, and so no limit */
    double *prices;      /* of the latter */
} limit_list;

static posi_status read_limit(posi_call *call, const char *side, const posi_model *model,
                              int32_t field, limit_list *list, posi_error *err)
{
    const char *name = posi_record_key(posi_arg(call, side), field);
    posi_value amount = posi_record_at(posi_arg(call, side), field);
    posi_limit limit = {.at_least = strcmp(side, "at_least") == 0};
    POSI_TRY(posi_arg_locate(call, side, posi_measure_find(model, name, &limit.measure, err), err));
    if (!posi_is_numeric(amount) || isnan(amount.number) ||
        amount.number == (limit.at_least ? INFINITY : -INFINITY))
        return posi_arg_fail(call, side, err,
                             "the limit on %s must be a finite number, but it is %s", name,
                             posi_value_brief(amount).text);
    for (int32_t i = 0; i < list->count; i++) {
        if (list->all[i].measure != limit.measure)
            continue;
        posi_arg_fail(call, side, err, "%s has two limits, and a measure may have only one", name);
        return posi_error_note(err, "for both, give it a second name in the model's body, and "
                                    "limit each of the two");
    }
    limit.amount = amount.number;
    list->all[list->count++] = limit;
    if (isfinite(limit.amount))
        list->binding[list->nbinding++] = limit;
    return POSI_OK;
}

static posi_status read_limits(posi_call *call, const posi_model *model, limit_list *list,
                               posi_error *err)
{
    static const char *const sides[] = {"at_most", "at_least"};
    POSI_TRY(POSI_ARENA_NEW(&call->arena, list->all, posi_measure_count(model), err));
    POSI_TRY(POSI_ARENA_NEW(&call->arena, list->binding, posi_measure_count(model), err));
    POSI_TRY(POSI_ARENA_NEW(&call->arena, list->prices, posi_measure_count(model), err));
    for (size_t side = 0; side < G_N_ELEMENTS(sides); side++) {
        posi_value given = {0};
        POSI_TRY(posi_arg_record(call, sides[side], &given, err));
        for (int32_t i = 0; given.type == POSI_RECORD && i < posi_record_count(given); i++)
            POSI_TRY(read_limit(call, sides[side], model, i, list, err));
    }
    return POSI_OK;
}

static void put_prices(posi_maker *result, const posi_model *model, const limit_list *list)
{
    g_auto(posi_maker) prices = {.err = result->err};
    const double *price = list->prices;
    for (const posi_limit *limit = list->all; limit < list->all + list->count; limit++)
        posi_put_number(&prices, posi_measure_name(model, limit->measure),
                        isfinite(limit->amount) ? *price++ : 0);
    posi_put_record(result, "prices", &prices);
}

/* After Ctrl-C too, since that leaves a result. There are none if they would take far too long. */
static posi_status find_measures(const posi_model *model, const posi_solution *solution,
                                 const posi_solve_options *options, double left,
                                 posi_evaluation *worth, posi_error *err)
{
    g_autoptr(posi_player) player = NULL;
    g_autoptr(gsl_rng) rng = NULL;
    bool interrupted = solution->stopped == POSI_STOP_INTERRUPT && posi_interrupted();
    POSI_TRY(posi_random_new(options->seed, 0, &rng, err));
    POSI_TRY(posi_player_open(solution->policy, model->layout, model, &player, err));
    if (interrupted)
        posi_interrupt_clear();
    posi_evaluate_options effort = {0};
    if (interrupted || options->seconds > 0) {
        double seconds = interrupted ? 4 * LEAST_SECONDS : fmax(left, LEAST_SECONDS);
        effort = (posi_evaluate_options){fmin(WORK_A_SECOND * seconds, 2e9), .seconds = seconds / 2,
                                         .most_work = WORK_A_SECOND * (seconds + OVERRUN_SECONDS)};
    }
    posi_status status = posi_evaluate(model, player, effort, rng, worth, err);
    if (interrupted)
        posi_interrupt();
    if (status != POSI_ELIMIT || effort.most_work == 0)
        return status;
    posi_warn("the measures of %s are given as none: %s. `evaluate` finds them for the policy",
              model->name, err->message);
    posi_evaluation_clear(worth);
    posi_error_clear(err);
    return POSI_OK;
}

static void warn_of_doubts(const posi_call *call, const posi_model *model,
                           const posi_solution *solution, const char *advice)
{
    if (solution->unmet.most > 0)
        posi_warn_unmet(call, &solution->unmet, "the lower bound allows %.3g for it",
                        solution->unmet.most);
    if (solution->upper == -INFINITY)
        posi_warn_at(call->span, "every policy for %s may pay for ever without ending the episode",
                     model->name);
    /* A script that reads only `value` would take a loose bound for the optimum. */
    if (advice || (solution->stopped != POSI_STOP_GAP && solution->stopped != POSI_STOP_SECONDS))
        posi_warn_at(call->span, "the optimal value of %s is only known to be from %s to %s%s%s",
                     model->name, posi_number_brief(solution->lower).text,
                     posi_number_brief(solution->upper).text, advice ? ": " : "",
                     advice ? advice : "");
}

posi_status posi_call_solve(posi_call *call, posi_value *out, posi_error *err)
{
    static const posi_display display = {.one = show_solution};
    const posi_model *model;
    posi_solve_options options = {.attended = true};
    limit_list limits = {0};
    g_auto(posi_solution) solution = {0};
    g_auto(posi_evaluation) worth = {0};
    POSI_TRY(posi_arg_model(call, "m", &model, err));
    POSI_TRY(posi_arg_effort(call, &options, err));
    POSI_TRY(read_limits(call, model, &limits, err));
    double end = posi_clock() + options.seconds;
    options.seconds *= model->measures ? 1 - MEASURING_SHARE : 1;
    POSI_TRY(limits.nbinding > 0 ? posi_solve_limited(model, limits.nbinding, limits.binding,
                                                      &options, &solution, limits.prices, err)
                                 : posi_solve(model, &options, &solution, err));
    if (model->measures)
        POSI_TRY(find_measures(model, &solution, &options, end - posi_clock(), &worth, err));
    if (posi_interp_settings(call->interp)->prompt && !posi_terminated())
        posi_interrupt_clear();
    g_autofree char *advice = posi_solution_advice(model, &solution);
    warn_of_doubts(call, model, &solution, advice);
    g_auto(posi_maker) result = {.err = err, .display = &display};
    posi_put_number(&result, "value", solution.lower);
    posi_put_number(&result, "lower", solution.lower);
    posi_put_number(&result, "upper", solution.upper);
    posi_put_number(&result, "gap", posi_gap(solution.lower, solution.upper));
    posi_put_bool(&result, "exact", solution.exact);
    posi_put_bool(&result, "simulated", solution.simulated);
    posi_put_string(&result, "method", solution.method);
    posi_put_string(&result, "stopped", stops[solution.stopped][0]);
    posi_put_policy(&result, "policy", solution.policy);
    posi_put_string(&result, "objective", posi_objective_name(model));
    if (advice)
        posi_put_string(&result, "advice", advice);
    posi_put_measures(&result, model, &worth);
    if (limits.count > 0)
        put_prices(&result, model, &limits);
    return posi_make_record(&result, out);
}
