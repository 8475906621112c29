/* env.c - `posi env`: play nature over JSON lines, one line out for each line in. */
#include "cli/cli.h"

#include "base/process.h"
#include "base/tally.h"
#include "base/text.h"
#include "base/vector.h"
#include "cli/env_choices.h"
#include "cli/json_lines.h"
#include "cli/lines.h"
#include "model/measures.h"
#include "model/objective.h"
#include "run/env/env.h"
#include "run/environment.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

typedef struct {
    const posi_model *model;
    posi_env_length length;
    posi_environment nature;
    posi_chooser chooser;
    posi_arena arena;
    int32_t *row, *spare;
    int64_t episode, step; /* from 1 */
    bool looked;           /* this step's query has been made */
    bool awaited;          /* the agent answers every line, as one that sends `need` does */
    char *complaint;       /* in the last reply, or NULL */

    int32_t nsums; /* the reward, and then each measure */
    double weight, *amounts, *sums;
    posi_tally *tallies;
    int64_t steps; /* in the episodes that those count */
} server;

static void server_clear(server *s)
{
    gsl_rng_free(s->chooser.rng);
    posi_arena_clear(&s->arena);
    g_free(s->complaint);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(server, server_clear)

/* The order of play */

static void open_step(server *s)
{
    s->step++;
    posi_environment_open(&s->nature, s->row);
    s->looked = posi_layout_count(s->model->layout, POSI_QUERIED) == 0;
    if (s->looked)
        posi_environment_query(&s->nature, s->row);
}

static void begin_episode(server *s)
{
    s->episode++;
    s->step = 0;
    s->weight = 1;
    memset(s->sums, 0, (size_t)s->nsums * sizeof *s->sums);
    posi_environment_reset(&s->nature);
    open_step(s);
}

static void count_episode(server *s, int64_t steps)
{
    double divisor = posi_objective_is_average(s->model) ? (double)steps : 1;
    for (int32_t i = 0; i < s->nsums; i++)
        posi_tally_add(&s->tallies[i], s->sums[i] / divisor);
    s->steps += steps;
}

static bool is_over(const server *s)
{
    return s->nature.done || s->step == s->length.steps;
}

static void move(server *s)
{
    posi_environment_act(&s->nature, s->row);
    s->amounts[0] = s->nature.reward;
    if (s->nsums > 1)
        posi_measure_amounts(s->model, s->nature.frame, NULL, s->amounts + 1);
    for (int32_t i = 0; i < s->nsums; i++)
        s->sums[i] += s->weight * s->amounts[i];
    s->weight *= s->model->layout->discount;
}

static void go_on(server *s)
{
    if (is_over(s)) {
        count_episode(s, s->step);
        begin_episode(s);
    } else {
        posi_environment_go_on(&s->nature);
        open_step(s);
    }
}

/* Replies */

static bool is_shown(posi_kind kind, bool acted)
{
    return acted ? kind == POSI_FEEDBACK || kind == POSI_NEXT_VISIBLE
                 : kind == POSI_VISIBLE || kind == POSI_EMIT || kind == POSI_HIDDEN;
}

/* All that the agent has just come to see. */
static json_t *describe(const server *s, bool acted)
{
    const posi_layout *layout = s->model->layout;
    json_t *reply = json_object();
    for (int32_t var = layout->first[POSI_VISIBLE]; var < layout->width; var++)
        if (s->row[var] != POSI_UNSEEN && is_shown(layout->vars[var].kind, acted))
            json_object_set_new(reply, layout->vars[posi_layout_unprimed(layout, var)].name,
                                posi_json_cell(layout, s->row, var));
    if (!acted)
        return reply;
    json_object_set_new(reply, "reward", json_real(s->amounts[0]));
    for (int32_t i = 1; i < s->nsums; i++)
        json_object_set_new(reply, posi_measure_name(s->model, i - 1), json_real(s->amounts[i]));
    return reply;
}

/* Keep only what is needed.
 * After an early end, a policy needs nothing, and a learner what there is. */
static posi_status narrow(const server *s, const json_t *needs, bool early, json_t **reply,
                          posi_error *err)
{
    g_autoptr(json_t) kept = json_object();
    for (size_t i = 0; i < json_array_size(needs); i++) {
        const char *name = json_string_value(json_array_get(needs, i));
        json_t *value = name ? json_object_get(*reply, name) : NULL;
        if (value) {
            json_object_set(kept, name, value);
        } else if (!early) {
            posi_fail(err, POSI_EINPUT,
                      "the agent needs %s, which %s does not show at this point of step %" PRId64,
                      name ? name : "something with no name", s->model->name, s->step);
            return posi_error_note(err, "give both the same model, with the same horizon");
        }
    }
    if (early && !json_object_get(kept, "reward"))
        json_object_clear(kept);
    POSI_SWAP(*reply, kept);
    return POSI_OK;
}

/* Lines */

static posi_status check_keys(json_t *line, posi_error *err)
{
    static const char *const known[] = {"query", "act",     "need",    "episode",
                                        "step",  "learned", "warning", NULL};
    const char *key;
    json_t *value;
    json_object_foreach (line, key, value)
        if (!g_strv_contains(known, key))
            return posi_fail(err, POSI_EINPUT,
                             "a line has no field `%s`; the choices go in `query` and `act`", key);
    value = json_object_get(line, "need");
    return !value || json_is_array(value)
               ? POSI_OK
               : posi_fail(err, POSI_EINPUT, "`need` must be a list of names");
}

static bool agrees(const json_t *line, const char *key, int64_t own)
{
    const json_t *given = json_object_get(line, key);
    return !given || json_number_value(given) == (double)own;
}

static posi_status take_query(server *s, json_t *query, posi_error *err)
{
    const posi_layout *layout = s->model->layout;
    posi_copy_cells(s->spare, s->row, layout->width);
    POSI_TRY(posi_env_read_query(layout, query, s->spare, err));
    if (s->looked)
        return memcmp(s->spare, s->row, (size_t)layout->width * sizeof *s->row) == 0
                   ? POSI_OK
                   : posi_fail(err, POSI_EINPUT, "this step has had its query; send its `act`");
    posi_copy_cells(s->row, s->spare, layout->width);
    posi_environment_query(&s->nature, s->row);
    s->looked = true;
    return POSI_OK;
}

static posi_status take_choices(server *s, json_t *line, posi_error *err)
{
    json_t *query = json_object_get(line, "query"), *act = json_object_get(line, "act");
    POSI_TRY(check_keys(line, err));
    if (!agrees(line, "episode", s->episode) || !agrees(line, "step", s->step))
        return posi_fail(err, POSI_EINPUT,
                         "the agent is out of step with %s, which is at step %" PRId64
                         " of episode %" PRId64 "; give both the same horizon",
                         s->model->name, s->step, s->episode);
    if (query)
        POSI_TRY(take_query(s, query, err));
    if (!act)
        return POSI_OK;
    if (!s->looked)
        return posi_fail(err, POSI_EINPUT, "a step has its `query` before its `act`");
    posi_copy_cells(s->spare, s->row, s->model->layout->width);
    POSI_TRY(posi_env_read_act(s->model->layout, act, s->spare, err));
    posi_copy_cells(s->row, s->spare, s->model->layout->width);
    move(s);
    return POSI_OK;
}

static posi_status complain(server *s, const char *problem, posi_error *err)
{
    g_autoptr(json_t) reply = json_object();
    s->complaint = g_strdup(problem);
    posi_json_line_complain(reply, problem);
    return posi_json_line_write(reply, err);
}

static posi_status take_line(server *s, const char *text, size_t length, posi_error *err)
{
    g_autofree char *earlier = g_steal_pointer(&s->complaint);
    g_auto(posi_error) problem = {0};
    g_autoptr(json_t) line = NULL;
    if (posi_json_line_read(text, length, &line, &problem) != POSI_OK)
        return complain(s, problem.message, err);
    /* Each would answer the other's complaint for ever. */
    const char *refusal = json_string_value(json_object_get(line, "error"));
    if (refusal && earlier)
        return posi_fail(err, POSI_EINPUT, "%s", earlier);
    if (refusal)
        return posi_fail(err, POSI_EINPUT, "the agent refused a reply: %s", refusal);
    if (json_is_string(json_object_get(line, "warning")))
        posi_warn("the agent says: %s", json_string_value(json_object_get(line, "warning")));
    if (take_choices(s, line, &problem) != POSI_OK)
        return problem.status == POSI_EINPUT ? complain(s, problem.message, err)
                                             : posi_error_move(err, &problem);

    const json_t *needs = json_object_get(line, "need");
    bool acted = json_object_get(line, "act"), over = acted && is_over(s);
    bool early = over && (s->step < s->model->layout->horizon ||
                          s->row[s->model->layout->first[POSI_ENDED]] > 0);
    g_autoptr(json_t) reply = describe(s, acted);
    if (needs)
        POSI_TRY(narrow(s, needs, early, &reply, err));
    if (needs ? early : over)
        json_object_set_new(reply, "episode", json_string("end"));
    s->awaited = needs;
    if (acted)
        go_on(s);
    return posi_json_line_write(reply, err);
}

static posi_status converse(server *s, posi_error *err)
{
    g_auto(posi_lines) lines = {0};
    const char *line = NULL;
    size_t length = 0;
    while (s->length.episodes == 0 || s->episode <= s->length.episodes) {
        POSI_TRY(posi_lines_next(&lines, INFINITY, &line, &length, err));
        if (!line)
            return POSI_OK;
        POSI_TRY(take_line(s, line, length, err));
    }
    /* The agent would be killed for writing to a pipe that has no reader. */
    return s->awaited ? posi_lines_next(&lines, INFINITY, &line, &length, err) : POSI_OK;
}

static posi_value mean_of(const posi_tally *tally)
{
    return tally->count > 0 ? posi_number(tally->mean) : posi_none();
}

static posi_status summarise(server *s, posi_value *out, posi_error *err)
{
    if (s->step > 1 && posi_objective_is_average(s->model) && s->length.steps == 0)
        count_episode(s, s->step - 1);
    else if (s->step > 1)
        posi_warn("the last episode is left out, since it stopped at step %" PRId64, s->step);
    g_auto(posi_maker) result = {.err = err}, measures = {.err = err};
    posi_put(&result, "value", mean_of(s->tallies));
    posi_put(&result, "stderr", posi_finite_or_none(posi_tally_error(s->tallies)));
    posi_put_number(&result, "episodes", s->tallies->count);
    posi_put_number(&result, "steps", (double)s->steps);
    posi_put_string(&result, "objective", posi_objective_name(s->model));
    for (int32_t i = 1; i < s->nsums; i++)
        posi_put(&measures, posi_measure_name(s->model, i - 1), mean_of(&s->tallies[i]));
    if (s->nsums > 1)
        posi_put_record(&result, "measures", &measures);
    return posi_make_record(&result, out);
}

posi_status posi_cli_env(const posi_model *model, posi_env_length length, uint64_t seed,
                         posi_value *summary, posi_error *err)
{
    const posi_layout *layout = model->layout;
    const posi_model *rules = posi_model_written(model);
    if (length.episodes == 0 && length.steps > 0 && posi_objective_is_average(model))
        length.episodes = 1;
    if (length.steps == 0 && layout->horizon == POSI_ENDLESS && layout->discount < 1)
        length.steps = posi_objective_steps(layout, POSI_SIMULATED_SHARE);
    g_auto(server) s = {model, length, .nsums = 1 + posi_measure_count(model)};
    s.nature = (posi_environment){rules, NULL, &s.chooser, .steps = layout->horizon};
    POSI_TRY(posi_random_new(seed, POSI_ENV_NATURE, &s.chooser.rng, err));
    POSI_TRY(POSI_ARENA_NEW(&s.arena, s.nature.frame, rules->layout->nvars, err));
    POSI_TRY(POSI_ARENA_NEW(&s.arena, s.row, layout->width, err));
    POSI_TRY(POSI_ARENA_NEW(&s.arena, s.spare, layout->width, err));
    POSI_TRY(POSI_ARENA_NEW(&s.arena, s.amounts, s.nsums, err));
    POSI_TRY(POSI_ARENA_NEW(&s.arena, s.sums, s.nsums, err));
    POSI_TRY(POSI_ARENA_NEW(&s.arena, s.tallies, s.nsums, err));
    /* However it ends, what was played is reported. */
    signal(SIGPIPE, SIG_IGN);
    begin_episode(&s);
    g_auto(posi_error) ending = {0};
    posi_status status = converse(&s, &ending);
    posi_interrupt_clear();
    if (status == POSI_OK || s.episode + s.step > 2)
        POSI_TRY(summarise(&s, summary, err));
    return status == POSI_OK ? POSI_OK : posi_error_move(err, &ending);
}
