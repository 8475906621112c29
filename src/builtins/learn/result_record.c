/* result_record.c - Summaries of runs as records. */
#include "builtins/learn/result_record.h"

#include "builtins/learn/results.h"
#include "builtins/plan/policy_value.h"
#include "config.h"
#include "model/digest.h"
#include "model/measures.h"

#include <math.h>
#include <string.h>

static void put_figure(posi_maker *maker, const char *key, double number)
{
    posi_put(maker, key, isnan(number) ? posi_none() : posi_number(number));
}

/* The mean and the ends of its interval, under the three names. */
static void put_interval(posi_maker *maker, const char *const names[3], const posi_tally *tally,
                         double factor)
{
    double reach = factor * posi_tally_error(tally);
    put_figure(maker, names[0], tally->mean);
    put_figure(maker, names[1], tally->mean - reach);
    put_figure(maker, names[2], tally->mean + reach);
}

static const char *const against_optimum[] = {"regret", "low", "high"};
static const char *const against_fixed[] = {"regret_fixed", "low_fixed", "high_fixed"};

static const posi_tally *measure_at(const posi_summary *summary, int32_t measure, int32_t point)
{
    return &summary->measures[(size_t)measure * summary->points.count + point];
}

static void put_measures(posi_maker *result, const posi_model *model, const posi_summary *summary)
{
    g_auto(posi_maker) means = {.err = result->err};
    g_auto(posi_maker) errors = {.err = result->err};
    for (int32_t m = 0; m < summary->nmeasures; m++) {
        const posi_tally *tally = measure_at(summary, m, summary->reached - 1);
        put_figure(&means, posi_measure_name(model, m), tally->mean);
        put_figure(&errors, posi_measure_name(model, m), posi_tally_error(tally));
    }
    if (summary->nmeasures == 0)
        return;
    posi_put_record(result, "measures", &means);
    posi_put_record(result, POSI_MEASURE_ERRORS, &errors);
}

static void put_earnings(posi_maker *maker, const posi_subject *subject,
                         const posi_summary *summary, int32_t point)
{
    if (subject->trace.count > 0 || posi_objective_is_average(subject->model))
        put_figure(maker, "earnings",
                   posi_comparators_earned(&summary->comparators, &summary->points, point) -
                       summary->regret[point].mean);
}

static void put_curve(posi_maker *result, const posi_subject *subject, const posi_summary *summary,
                      double factor)
{
    const posi_model *model = subject->model;
    g_auto(posi_maker) curve = {.err = result->err};
    for (int32_t point = 0; point < summary->reached; point++) {
        g_auto(posi_maker) row = {.err = result->err};
        posi_put_number(&row, posi_objective_is_average(model) ? "step" : "episode",
                        (double)summary->points.episodes[point]);
        put_interval(&row, against_optimum, &summary->regret[point], factor);
        put_interval(&row, against_fixed, &summary->regret_fixed[point], factor);
        put_earnings(&row, subject, summary, point);
        for (int32_t m = 0; m < summary->nmeasures; m++)
            put_figure(&row, posi_results_measure_title(posi_measure_name(model, m)),
                       measure_at(summary, m, point)->mean);
        posi_put_record(&curve, NULL, &row);
    }
    posi_put_list(result, "curve", &curve);
}

/* Whether a file can hold the value. */
static bool is_data(posi_value value)
{
    bool data = true;
    if (value.type == POSI_LIST)
        for (int64_t i = 0; data && i < posi_list_count(value); i++)
            data = is_data(posi_list_at(value, i));
    else if (value.type == POSI_RECORD)
        for (int32_t i = 0; data && i < posi_record_count(value); i++)
            data = is_data(posi_record_at(value, i));
    else if (value.type == POSI_NUMBER)
        data = isfinite(value.number);
    else
        data = value.type == POSI_NONE || value.type == POSI_BOOL || value.type == POSI_STRING;
    return data;
}

static void put_parameters(posi_maker *result, posi_value arguments)
{
    g_auto(posi_maker) parameters = {.err = result->err};
    for (int32_t i = 0; arguments.type == POSI_RECORD && i < posi_record_count(arguments); i++) {
        posi_value value = posi_record_at(arguments, i);
        if (is_data(value))
            posi_put(&parameters, posi_record_key(arguments, i), value);
        else
            posi_put_string(&parameters, posi_record_key(arguments, i),
                            posi_value_brief(value).text);
    }
    posi_put_record(result, "parameters", &parameters);
}

/* Learners that share a name are numbered, or their rows could not be told apart. */
static char *name_of(const posi_experiment *plan, int64_t index)
{
    const char *name = plan->learners[index]->name;
    int namesakes = 0, rank = 0;
    for (int64_t i = 0; i < plan->nlearners; i++) {
        namesakes += strcmp(plan->learners[i]->name, name) == 0;
        rank = i == index ? namesakes : rank;
    }
    return namesakes > 1 ? g_strdup_printf("%s %d", name, rank) : g_strdup(name);
}

static void put_regrets(posi_maker *result, const posi_summary *summary, double factor)
{
    int32_t last = summary->reached - 1;
    put_interval(result, against_optimum, &summary->regret[last], factor);
    put_figure(result, "stderr", posi_tally_error(&summary->regret[last]));
    put_figure(result, "slope", posi_summary_slope(summary, summary->regret));
    put_interval(result, against_fixed, &summary->regret_fixed[last], factor);
    put_figure(result, "stderr_fixed", posi_tally_error(&summary->regret_fixed[last]));
    put_figure(result, "slope_fixed", posi_summary_slope(summary, summary->regret_fixed));
    put_figure(result, "gap", summary->gap.mean);
    put_figure(result, "stderr_gap", posi_tally_error(&summary->gap));
    posi_put_bool(result, "exact", summary->realised.mean == 0);
    posi_put_number(result, "realised", summary->realised.mean);
    posi_put_bool(result, "gap_exact",
                  summary->gap_exact && summary->comparators.exact && !isnan(summary->gap.mean));
    posi_put_bool(result, "gap_simulated", !summary->gap_exact);
    posi_put_string(result, "approximate", summary->approximate);

    g_auto(posi_maker) optimum = {.err = result->err};
    put_figure(&optimum, "lower", summary->comparators.lower);
    put_figure(&optimum, "upper", summary->comparators.upper);
    posi_put_bool(&optimum, "exact", summary->comparators.exact);
    posi_put_bool(&optimum, "simulated", summary->comparators.simulated);
    posi_put_string(result, "comparator", posi_comparators_name(&summary->comparators));
    posi_put_record(result, "optimum", &optimum);
    put_figure(result, "best_fixed", summary->comparators.fixed);
}

static void put_result(posi_maker *list, const posi_experiment *plan, const posi_subject *subject,
                       posi_value model, const char *digest, int64_t learner,
                       const posi_summary *summary)
{
    g_auto(posi_maker) result = {.err = list->err, .display = &posi_results_display};
    g_autofree char *name = name_of(plan, learner);
    double factor = posi_interval_factor(plan->runs);
    posi_put_string(&result, "learner", name);
    posi_put_string(&result, "model", posi_value_model(model)->name);
    put_parameters(&result, posi_value_model_arguments(model));
    int32_t horizon = posi_value_model(model)->layout->horizon;
    posi_put_number(&result, "horizon", horizon == POSI_ENDLESS ? (double)INFINITY : horizon);
    posi_put_number(&result, "discount", posi_value_model(model)->layout->discount);
    bool unbroken = posi_objective_is_average(subject->model);
    posi_put_number(&result, unbroken ? "steps" : "episodes",
                    (double)summary->points.episodes[summary->reached - 1]);
    if (unbroken)
        posi_put_number(&result, "every", posi_learner_every(plan->learners[learner], plan->every));
    if (plan->seconds > 0)
        posi_put_string(&result, "stopped",
                        summary->reached < summary->points.count ? "seconds" : NULL);
    posi_put_number(&result, "runs", (double)plan->runs);
    put_regrets(&result, summary, factor);
    put_earnings(&result, subject, summary, summary->reached - 1);
    put_measures(&result, posi_value_model(model), summary);
    posi_put_bool(&result, "known_reward", plan->known_reward);
    posi_put_number(&result, "seed", (double)plan->seed);
    posi_put_string(&result, "version", PACKAGE_VERSION);
    posi_put_string(&result, "digest", digest);
    posi_put_policy(&result, "policy", summary->policy);
    put_curve(&result, subject, summary, factor);
    /* What follows the curve is the learner's own. */
    for (int32_t i = 0; i < summary->nextras; i++)
        put_figure(&result, summary->extras[i].name, summary->extras[i].value);
    posi_put_record(list, NULL, &result);
}

posi_status posi_results_new(const posi_experiment *plan, posi_value models,
                             const posi_summaries *summaries, posi_value *out, posi_error *err)
{
    g_auto(posi_maker) list = {.err = err};
    for (int64_t m = 0; m < plan->nmodels && list.status == POSI_OK; m++) {
        g_autofree char *digest = NULL;
        POSI_TRY(posi_model_digest(plan->subjects[m].model, &digest, err));
        for (int64_t i = 0; i < plan->nlearners; i++)
            put_result(&list, plan, &plan->subjects[m], posi_list_at(models, m), digest, i,
                       &summaries->items[m * plan->nlearners + i]);
    }
    return posi_make_list(&list, out);
}
