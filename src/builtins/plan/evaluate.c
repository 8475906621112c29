/* evaluate.c - The builtin `evaluate`. */
#include "base/text.h"
#include "base/threads.h"
#include "builtins/data/trace.h"
#include "builtins/plan/measures.h"
#include "builtins/plan/plan.h"
#include "builtins/plan/play.h"
#include "lang/eval/interp.h"
#include "model/digest.h"
#include "model/objective.h"
#include "tasks/ranks.h"

#include <math.h>

static posi_status replay(posi_call *call, const posi_game *g, posi_evaluation *worth,
                          posi_error *err)
{
    const posi_layout *layout = g->model->layout;
    g_auto(posi_episodes) table = {0};
    posi_auto posi_episode *pieces = NULL;
    int64_t count = 0;
    int32_t steps = g->steps > 0 ? g->steps
                    : posi_objective_is_undiscounted(layout)
                        ? POSI_ENDLESS
                        : posi_objective_steps(layout, POSI_SIMULATED_SHARE);
    POSI_TRY(posi_arg_trace(call, "trace", g->model, &table, err));
    POSI_TRY(posi_trace_cut(g->model, &table, steps, &pieces, &count, err));
    int64_t rounds = count > 0 && g->episodes > count ? (g->episodes - 1) / count + 1 : 1;
    return posi_evaluate_replayed(g->model, g->player, pieces, count, rounds, steps, g->rng, worth,
                                  err);
}

static posi_status check_steps(posi_call *call, const posi_game *g, posi_error *err)
{
    int32_t horizon = g->model->layout->horizon;
    if (g->steps > 0 && horizon != POSI_ENDLESS && g->steps != horizon) {
        posi_arg_fail(call, "steps", err,
                      "`steps` is for endless models, and %s has a horizon of %d", g->model->name,
                      horizon);
        return posi_error_note(err, "for another, evaluate with(m, horizon = %d)", g->steps);
    }
    if (g->steps > 0 && g->steps < POSI_SHORTEST_RUN && posi_objective_is_average(g->model) &&
        !posi_arg_given(call, "trace"))
        return posi_arg_fail(call, "steps", err,
                             "a run needs at least %d steps to show a long-run average",
                             POSI_SHORTEST_RUN);
    return POSI_OK;
}

/* Warn if what was never met may matter more than the standard error, and than 1% of the value. */
static void doubt(const posi_call *call, const posi_evaluation *worth, const posi_unmet *unmet,
                  const char *direction)
{
    double unknown = unmet->most - unmet->least;
    if (unknown > fmax(worth->error, 0.01 * fabs(worth->value)))
        posi_warn_unmet(call, unmet,
                        "the true value may be up to %.3g %s, and more `episodes` may tell",
                        unknown, direction);
}

/* Warn if the simulated steps may be too few for the objective. */
static void doubt_steps(const posi_call *call, const posi_game *g, const posi_evaluation *worth)
{
    const posi_model *model = g->model;
    g_autofree char *cut = posi_arg_given(call, "trace")
                               ? g_strdup("where their trace did")
                               : g_strdup_printf("after %d steps", worth->steps);
    if (worth->unfinished > 0)
        posi_warn_at(call->span,
                     "%" G_GINT64_FORMAT " of %" G_GINT64_FORMAT " episodes had not ended %s, and "
                     "count only what they had earned by then",
                     worth->unfinished, worth->episodes, cut);
    if (worth->one_way)
        posi_warn_at(call->span,
                     "after %d steps, %s could still change in a way that cannot be undone, so the "
                     "long-run average may be far from this; more `steps` may tell",
                     worth->steps, worth->one_way->name);
    else if (worth->drifting)
        posi_warn_at(call->span,
                     "after %d steps the runs were still drifting, so the long-run average may be "
                     "far from this; more `steps` may tell",
                     worth->steps);
    if (worth->episodes == 0 || g->steps == 0 || posi_objective_is_undiscounted(model->layout))
        return;
    double later =
        posi_objective_weight(model->layout, g->steps) * posi_model_largest_reward(model);
    if (later > fmax(worth->error, POSI_SIMULATED_SHARE * fabs(worth->value)))
        posi_warn_at(call->span, "the steps after the first %d are left out, and may be worth %.3g",
                     g->steps, later);
}

/* `objective` is NULL where it goes without saying. */
static void show_value(GString *text, posi_value record, const char *objective)
{
    posi_value error = posi_record_get(record, "stderr"), steps = posi_record_get(record, "steps");
    g_string_append_printf(text, "value  %s (%s%s",
                           posi_number_brief(posi_record_get(record, "value").number).text,
                           objective ? objective : "", objective ? ", " : "");
    double episodes = posi_record_get(record, "episodes").number;
    bool runs = steps.type != POSI_NONE && posi_record_find(record, "unfinished") < 0;
    if (posi_record_get(record, "exact").number) {
        g_string_append(text, "exact");
    } else {
        g_string_append_printf(text, "from %.0f %s%s", episodes, runs ? "run" : "episode",
                               episodes == 1 ? "" : "s");
        if (runs)
            g_string_append_printf(text, " of %.0f steps", steps.number);
        if (error.type != POSI_NONE)
            g_string_append_printf(text, ", with standard error %.2g", error.number);
    }
    g_string_append_c(text, ')');
    posi_show_measures(text, record);
}

static void show_plain(GString *text, posi_value record)
{
    show_value(text, record, NULL);
}

static void show_total(GString *text, posi_value record)
{
    show_value(text, record, "total until the end");
}

static void show_average(GString *text, posi_value record)
{
    show_value(text, record, "long-run average");
}

static posi_status make_result(const posi_model *model, const posi_evaluation *worth,
                               posi_value *out, posi_error *err)
{
    static const posi_display displays[] = {
        {.one = show_plain}, {.one = show_total}, {.one = show_average}};
    bool undiscounted = posi_objective_is_undiscounted(model->layout);
    bool average = posi_objective_is_average(model);
    g_auto(posi_maker) result = {.err = err, .display = &displays[undiscounted + average]};
    posi_put_number(&result, "value", worth->value);
    posi_put_bool(&result, "exact", worth->exact);
    posi_put(&result, "stderr", isnan(worth->error) ? posi_none() : posi_number(worth->error));
    posi_put_number(&result, "episodes", (double)worth->episodes);
    posi_put_string(&result, "objective", posi_objective_name(model));
    bool cut = worth->episodes > 0 && worth->steps != POSI_ENDLESS;
    if (undiscounted)
        posi_put(&result, "steps", cut ? posi_number(worth->steps) : posi_none());
    if (undiscounted && !average)
        posi_put_number(&result, "unfinished", (double)worth->unfinished);
    posi_put_measures(&result, model, worth);
    return posi_make_record(&result, out);
}

/* Leave `job` NULL unless several ranks are making the same call. After a timed search, each may
 * have a policy of its own. */
static posi_status name_job(posi_call *call, const posi_game *g, char **job, posi_error *err)
{
    if (posi_ranks_count() == 1)
        return POSI_OK;
    g_autofree char *model = NULL, *policy = NULL;
    g_auto(posi_error) nameless = {0};
    POSI_TRY(posi_model_digest(g->model, &model, err));
    if (posi_value_digest(posi_arg(call, "policy"), &policy, &nameless) != POSI_OK)
        policy = g_strdup_printf("of rank %d", posi_ranks_own());
    g_autofree char *name = g_strdup_printf("%s %s %" G_GINT64_FORMAT " %d %" G_GUINT64_FORMAT,
                                            model, policy, g->episodes, g->steps, g->seed);
    posi_auto char *all = NULL;
    size_t size = strlen(name) + 1, total;
    POSI_TRY(posi_ranks_share("evaluate", name, size, &all, &total, err));
    if (total == size * posi_ranks_count() && memcmp(all, all + size, total - size) == 0)
        *job = g_steal_pointer(&name);
    return POSI_OK;
}

static posi_status play(posi_call *call, const posi_game *g, posi_evaluation *worth,
                        posi_error *err)
{
    g_autofree char *job = NULL;
    POSI_TRY(name_job(call, g, &job, err));
    posi_evaluate_options options = {
        .episodes = g->episodes,
        .steps = g->steps,
        .sharing = {posi_threads_wanted(posi_interp_settings(call->interp)->threads), job}};
    return posi_evaluate(g->model, g->player, options, g->rng, worth, err);
}

posi_status posi_call_evaluate(posi_call *call, posi_value *out, posi_error *err)
{
    g_auto(posi_game) g = {0};
    g_auto(posi_evaluation) worth = {0};
    POSI_TRY(posi_game_read(call, &g, err));
    POSI_TRY(check_steps(call, &g, err));
    POSI_TRY((posi_arg_given(call, "trace") ? replay : play)(call, &g, &worth, err));
    doubt(call, &worth, &worth.losses, "lower");
    doubt(call, &worth, &worth.gains, "higher");
    doubt_steps(call, &g, &worth);
    return make_result(g.model, &worth, out, err);
}

void posi_warn_unmet(const posi_call *call, const posi_unmet *unmet, const char *format, ...)
{
    POSI_FORMATTED(effect, format);
    g_autofree char *place =
        unmet->place.path ? g_strdup_printf(" at %s:%d", unmet->place.path, unmet->place.line)
                          : g_strdup("");
    posi_warn_at(call->span,
                 "the reward%s can be %s in a case that no simulated episode reached; %s", place,
                 posi_number_brief(unmet->amount).text, effect);
}
