/* plot.c - The builtin `plot`: its arguments, the results of learners, and what cannot be drawn. */
#include "builtins/plot/plot.h"

#include "base/text.h"
#include "builtins/core/show.h"
#include "builtins/files.h"
#include "builtins/learn/results.h"
#include "experiment/comparators.h"
#include "io/formats.h"
#include "tasks/ranks.h"

#include <math.h>
#include <string.h>

/* Results of learners */

static double number_in(posi_value record, const char *key)
{
    posi_value value = posi_record_get(record, key);
    return posi_is_numeric(value) ? value.number : NAN;
}

static bool is_named(posi_value value, const char *name)
{
    return value.type == POSI_STRING && strcmp(posi_string_text(value), name) == 0;
}

static posi_status label_loss(posi_call *call, posi_value results, const char *loss,
                              posi_axis *axis, posi_error *err)
{
    const char *comparator = posi_results_comparator(results);
    g_autofree char *named = g_strconcat("the ", comparator, NULL);
    return posi_plot_text(
        call, &axis->label, err, "%s against %s", loss,
        strcmp(comparator, POSI_AGAINST_OPTIMUM) == 0     ? "the optimal policy"
        : strcmp(comparator, POSI_AGAINST_BOUND) == 0     ? "the optimum's lower bound"
        : strcmp(comparator, POSI_AGAINST_SIMULATED) == 0 ? "a simulated lower bound"
                                                          : named);
}

/* Name the comparator on the axis, and say what the intervals are. */
static posi_status label_regret(posi_call *call, posi_value results, bool fixed,
                                posi_figure *figure, posi_error *err)
{
    bool same = true, intervals = false;
    double runs = number_in(posi_results_at(results, 0), "runs");
    for (int64_t i = 0; i < posi_results_count(results); i++) {
        posi_value result = posi_results_at(results, i);
        if (fixed && isnan(number_in(result, "regret_fixed")))
            return posi_arg_fail(
                call, "y", err,
                "result %lld has no regret_fixed, since best_fixed() does not apply to its model",
                (long long)i + 1);
        same = same && number_in(result, "runs") == runs;
        intervals = intervals || !isnan(number_in(result, "low"));
    }
    if (fixed)
        figure->y.label = "regret against the best single sub-state";
    else
        POSI_TRY(label_loss(call, results, "regret", &figure->y, err));
    figure->interval = intervals ? "95% CI" : NULL;
    if (intervals && same)
        return posi_plot_text(call, &figure->interval, err, "95%% CI, %s runs",
                              posi_number_brief(runs).text);
    return POSI_OK;
}

/* The title of the column of a result's earnings or measure that `y` names, or NULL. */
static const char *find_measure(posi_value results, posi_value y)
{
    for (int64_t r = 0; r < posi_results_count(results); r++) {
        posi_value measures = posi_record_get(posi_results_at(results, r), "measures");
        if (is_named(y, "earnings") &&
            posi_record_find(posi_results_at(results, r), "earnings") >= 0)
            return "earnings";
        for (int32_t i = 0; measures.type == POSI_RECORD && i < posi_record_count(measures); i++) {
            const char *title = posi_results_measure_title(posi_record_key(measures, i));
            if (is_named(y, title))
                return title;
        }
    }
    return NULL;
}

/* A regret with its interval; or, unless it is NULL, a measure. */
static posi_status plot_curves(posi_call *call, posi_value results, bool fixed, const char *measure,
                               posi_figure *figure, posi_error *err)
{
    if (posi_results_count(results) > POSI_PLOT_MOST_SERIES)
        return posi_fail(err, POSI_ELIMIT,
                         "this would draw more than %d curves, the limit; x = draws the final "
                         "regret against a parameter",
                         POSI_PLOT_MOST_SERIES);
    g_auto(GStrv) labels = posi_results_labels(results);
    figure->nseries = (int32_t)posi_results_count(results);
    const char *unit = figure->x.label = posi_results_unit(results);
    if (!unit)
        return posi_fail(
            err, POSI_EINPUT,
            "some of these results count episodes and some steps; draw each kind apart");
    POSI_TRY(POSI_ARENA_NEW(&call->arena, figure->series, figure->nseries, err));
    for (int32_t s = 0; s < figure->nseries; s++) {
        posi_value curve = posi_record_get(posi_results_at(results, s), "curve");
        posi_series *series = &figure->series[s];
        series->count = posi_list_count(curve);
        POSI_TRY(posi_plot_text(call, &series->label, err, "%s", labels[s]));
        POSI_TRY(POSI_ARENA_NEW(&call->arena, series->points, series->count, err));
        for (int64_t i = 0; i < series->count; i++) {
            posi_value at = posi_list_at(curve, i);
            series->points[i] =
                measure ? (posi_point){number_in(at, unit), number_in(at, measure), NAN, NAN}
                        : (posi_point){number_in(at, unit),
                                       number_in(at, fixed ? "regret_fixed" : "regret"),
                                       number_in(at, fixed ? "low_fixed" : "low"),
                                       number_in(at, fixed ? "high_fixed" : "high")};
        }
    }
    if (g_strcmp0(measure, "earnings") == 0)
        return posi_plot_text(call, &figure->y.label, err, "earnings so far");
    if (measure)
        return posi_plot_text(call, &figure->y.label, err, "mean %s in %s so far", measure,
                              *unit == 's' ? "a step" : "an episode");
    return label_regret(call, results, fixed, figure, err);
}

static bool is_over_time(posi_value results, posi_value x)
{
    const char *unit = posi_results_unit(results);
    return x.type == POSI_NONE || is_named(x, unit ? unit : "episode");
}

/* Regret against episodes or steps; or with other columns, the table that summary() gives. */
static posi_status plot_results(posi_call *call, posi_value results, posi_plot_columns columns,
                                posi_figure *figure, posi_error *err)
{
    bool heat = columns.z.type != POSI_NONE, fixed = is_named(columns.y, "regret_fixed");
    bool regret = !heat && columns.error.type == POSI_NONE &&
                  (fixed || columns.y.type == POSI_NONE || is_named(columns.y, "regret"));
    if (!heat && is_over_time(results, columns.x)) {
        const char *measure =
            columns.error.type == POSI_NONE ? find_measure(results, columns.y) : NULL;
        if ((regret || measure) &&
            (columns.by.type == POSI_NONE || is_named(columns.by, "learner")))
            return plot_curves(call, results, fixed, measure, figure, err);
        posi_fail(
            err, POSI_EINPUT,
            "against episodes, each result has one curve: y = \"regret\" or y = \"regret_fixed\"");
        if (posi_record_find(posi_results_at(results, 0), "measures") >= 0)
            posi_error_note(err, "y may also name a measure's column of the curve");
        return posi_error_note(err, "to draw other columns of summary(results), name one with x =");
    }
    g_auto(posi_value) table = {0};
    g_auto(posi_value) names = {0};
    g_auto(posi_value) interval = {0};
    g_auto(posi_maker) list = {.err = err};
    posi_put_string(&list, NULL, "learner");
    posi_put_string(&list, NULL, "regret");
    POSI_TRY(posi_make_list(&list, &names));
    posi_put_string(&list, NULL, fixed ? "low_fixed" : "low");
    posi_put_string(&list, NULL, fixed ? "high_fixed" : "high");
    POSI_TRY(posi_make_list(&list, &interval));
    if (!heat && columns.by.type == POSI_NONE && !is_named(columns.x, "learner"))
        columns.by = posi_list_at(names, 0);
    columns.y = columns.y.type == POSI_NONE && !heat ? posi_list_at(names, 1) : columns.y;
    columns.error = regret ? interval : columns.error;
    POSI_TRY(posi_results_table(results, &table, err));
    POSI_TRY(posi_plot_table(call, table, columns, figure, err));
    if (regret)
        return label_regret(call, results, fixed, figure, err);
    posi_value drawn = heat ? columns.z : columns.y;
    if (!is_named(drawn, "regret") && !is_named(drawn, "gap"))
        return POSI_OK;
    return label_loss(call, results, posi_string_text(drawn), heat ? &figure->z : &figure->y, err);
}

/* What can be drawn */

typedef struct {
    int64_t drawn, left_out, longest;
    bool repeats, whole;
} survey;

static void survey_series(const posi_figure *figure, posi_series *series, survey *found)
{
    found->longest = MAX(found->longest, series->count);
    for (int64_t i = 0; i < series->count; i++) {
        posi_point *point = &series->points[i];
        if (!posi_axis_holds(&figure->x, point->x) || !posi_axis_holds(&figure->y, point->y)) {
            found->left_out += !isnan(point->y);
            point->y = NAN;
            continue;
        }
        found->drawn++;
        found->whole = found->whole && point->x == floor(point->x);
        found->repeats = found->repeats || (i > 0 && point->x == point[-1].x);
    }
}

static posi_status settle(posi_call *call, posi_figure *figure, posi_error *err)
{
    enum { FEW_POINTS = 25 };
    const char *style = NULL;
    POSI_TRY(posi_arg_string(call, "style", &style, err));
    if (style && (figure->cells ||
                  !g_strv_contains((const char *[]){"lines", "points", "both", NULL}, style)))
        return posi_arg_wrong(
            call, "style",
            figure->cells ? "left out for a heat map" : "\"lines\", \"points\" or \"both\"", err);
    if ((figure->x.log && figure->x.nnames) || (figure->y.log && figure->y.nnames) ||
        (figure->z.log && !figure->cells))
        return posi_arg_wrong(call, "log",
                              figure->cells ? "\"z\" for a heat map" : "an axis of numbers", err);
    survey found = {.whole = true};
    for (int32_t s = 0; s < figure->nseries; s++)
        survey_series(figure, &figure->series[s], &found);
    for (int64_t i = 0; figure->cells && i < (int64_t)figure->x.nnames * figure->y.nnames; i++) {
        bool drawn = posi_axis_holds(&figure->z, figure->cells[i]);
        found.drawn += drawn;
        found.left_out += !drawn && !isnan(figure->cells[i]);
        figure->cells[i] = drawn ? figure->cells[i] : NAN;
    }
    const char *cause = figure->x.log || figure->y.log || figure->z.log
                            ? "not positive on a log axis, or outside 1e-100 to 1e100"
                            : "infinite or beyond 1e100";
    if (found.drawn == 0)
        return posi_fail(err, POSI_EINPUT, "there is nothing to draw: every point is none or %s",
                         cause);
    if (found.left_out > 0)
        posi_warn_at(call->span, "leaving out %lld of %lld points, which are %s",
                     (long long)found.left_out, (long long)found.left_out + found.drawn, cause);
    if (found.repeats && !style)
        posi_warn_at(call->span,
                     "several rows of a group have the same x, so they are drawn as points; by = "
                     "tells groups apart, and style = \"points\" keeps this quiet");
    if (figure->nseries > POSI_FIGURE_LOOKS)
        posi_warn_at(call->span, "leaving out the legend, since only %d curves can look different",
                     POSI_FIGURE_LOOKS);
    figure->x.whole = found.whole;
    figure->lines = style ? strcmp(style, "points") != 0 : !found.repeats && figure->x.nnames == 0;
    figure->marks = style ? strcmp(style, "lines") != 0
                          : !figure->lines || (found.longest <= FEW_POINTS && !figure->bands);
    figure->bands = !figure->marks && found.longest > 1;
    return POSI_OK;
}

/* The call */

static posi_status read_log(posi_call *call, posi_figure *figure, posi_error *err)
{
    posi_value log = posi_arg(call, "log");
    const char *axes = log.type == POSI_STRING ? posi_string_text(log) : "";
    if (log.type == POSI_BOOL && log.number != 0)
        axes = figure->cells ? "z" : "xy";
    if (axes[strspn(axes, "xyz")] || (log.type != POSI_STRING && log.type > POSI_BOOL))
        return posi_arg_wrong(call, "log", "\"x\", \"y\", \"xy\" or \"z\"", err);
    figure->x.log = strchr(axes, 'x');
    figure->y.log = strchr(axes, 'y');
    figure->z.log = strchr(axes, 'z');
    return POSI_OK;
}

static posi_status read_data(posi_call *call, posi_figure *figure, posi_error *err)
{
    static const char *const names[] = {"x", "y", "z", "by", "error"};
    posi_value data = posi_arg(call, "data");
    posi_plot_columns columns = {posi_arg(call, "x"), posi_arg(call, "y"), posi_arg(call, "z"),
                                 posi_arg(call, "by"), posi_arg(call, "error")};
    if (posi_value_is_results(data)) {
        POSI_TRY(plot_results(call, data, columns, figure, err));
        figure->bands = is_over_time(data, columns.x);
        return POSI_OK;
    }
    if (data.type != POSI_LIST || posi_list_count(data) == 0)
        return posi_arg_wrong(call, "data",
                              "results of learn(), a table, a matrix or a list of numbers", err);
    if (posi_list_count(data) > POSI_PLOT_MOST_POINTS)
        return posi_fail(err, POSI_ELIMIT, "there are more than %d points, the limit of a plot",
                         POSI_PLOT_MOST_POINTS);
    if (posi_list_at(data, 0).type == POSI_RECORD)
        return posi_plot_table(call, data, columns, figure, err);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (posi_arg_given(call, names[i]))
            return posi_arg_fail(
                call, names[i], err,
                "%s names a column, and only a table has those: [{n = 1, value = 0.5}, ...]",
                names[i]);
    return posi_plot_numbers(call, figure, err);
}

static posi_status read_figure(posi_call *call, posi_figure *figure, posi_error *err)
{
    POSI_TRY(read_data(call, figure, err));
    POSI_TRY(read_log(call, figure, err));
    POSI_TRY(posi_arg_string(call, "title", &figure->title, err));
    POSI_TRY(posi_arg_string(call, "xlabel", &figure->x.label, err));
    POSI_TRY(posi_arg_string(call, "ylabel", &figure->y.label, err));
    POSI_TRY(posi_arg_string(call, "zlabel", &figure->z.label, err));
    POSI_TRY(posi_arg_between(call, "width", 2, 30, &figure->width, err));
    POSI_TRY(posi_arg_between(call, "height", 2, 30, &figure->height, err));
    return settle(call, figure, err);
}

/* Results may have taken hours, so a failure to draw them shows them. */
static posi_status rescue(posi_value data, posi_error *err)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(posi_error) ignored = {0};
    if (!posi_value_is_results(data) || posi_show(text, data, &ignored) != POSI_OK)
        return err->status;
    return posi_error_note(err, "the results were\n%s", text->str);
}

static posi_status draw(posi_call *call, const posi_figure *figure, const char *path,
                        posi_error *err)
{
    g_auto(posi_buffer) drawn = {.err = err};
    POSI_TRY(posi_figure_draw(figure, path, &drawn, err));
    if (path)
        return posi_buffer_save(&drawn, path);
    g_autofree char *valid = g_utf8_make_valid(drawn.text, (gssize)drawn.length);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(valid), "\n", -1);
    g_autoptr(GString) text = g_string_new(NULL);
    for (char **line = lines; *line; line++)
        g_string_append_printf(text, "%s%s", text->len ? "\n" : "", g_strchomp(*line));
    if (!posi_interp_settings(call->interp)->json)
        return posi_print_line(text, err);
    g_printerr("%s\n", text->str);
    return POSI_OK;
}

static posi_status check_suffix(const char *path, posi_error *err)
{
    if (!path || posi_format_of(path)->kind == POSI_FILE_FIGURE)
        return POSI_OK;
    return posi_fail(err, POSI_EINPUT, "the suffix picks the format, and that of %s must be %s",
                     path, posi_format_suffixes(POSI_FILE_FIGURE).text);
}

posi_status posi_plot_check(const posi_interp *interp, const char *path, posi_error *err)
{
    POSI_TRY(check_suffix(path, err));
    if (path)
        POSI_TRY(posi_output_check(interp, path, err));
    return posi_ranks_own() == 0 ? posi_figure_check_program(err) : POSI_OK;
}

static posi_status plot(posi_call *call, posi_error *err)
{
    const char *path = NULL;
    posi_figure figure = {0};
    POSI_TRY(posi_arg_string(call, "path", &path, err));
    if (call->ahead)
        return posi_arg_locate(call, "path", posi_plot_check(call->interp, path, err), err);
    POSI_TRY(posi_arg_locate(call, "path", check_suffix(path, err), err));
    POSI_TRY(read_figure(call, &figure, err));
    POSI_TRY(posi_ranks_meet("plot", err));
    if (posi_ranks_own() == 0)
        POSI_TRY(draw(call, &figure, path, err));
    return posi_ranks_meet("plot", err);
}

static posi_status call_plot(posi_call *call, posi_value *out, posi_error *err)
{
    *out = posi_none();
    return plot(call, err) == POSI_OK ? POSI_OK : rescue(posi_arg(call, "data"), err);
}

const posi_builtin posi_builtins_plot[] = {
    {"plot",
     "data, path = none, x = none, y = none, by = none, error = none, log = none, title = none, "
     "z = none, style = none, xlabel = none, ylabel = none, zlabel = none, width = 6, height = 4",
     call_plot, POSI_HAS_EFFECTS | POSI_CHECKS_AHEAD,
     "Draw results of learn(), a table, a matrix or a list, as .svg, .pdf or .png, or in the "
     "terminal without a path. x, y, by and error name columns; z makes a heat map."},
    {0}};
