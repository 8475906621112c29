/* script_policy.c - Policies that call back into the interpreter.
 * A player's memory holds only what its functions may read, so that exact evaluation can merge the
 * histories that they cannot tell apart. */
#include "builtins/plan/script_policy.h"

#include "belief/keeper.h"
#include "builtins/plan/script_choice.h"
#include "builtins/plan/script_history.h"
#include "builtins/plan/script_memory.h"
#include "lang/eval/reads.h"
#include "lang/eval/reads_step.h"
#include "lang/value/array.h"
#include "lang/value/object.h"
#include "model/choice.h"

#include <math.h>
#include <string.h>

enum { NOW, HISTORY, LAST, BELIEF, MEMORY, FIELDS };
static const char *const field_names[FIELDS] = {"now", "history", "last", "belief", "memory"};
enum { QUERY, ACT, INIT, UPDATE, PARTS };
static const char *const part_names[PARTS] = {"query", "act", "init", "update"};

typedef struct {
    posi_interp *interp;
    posi_value parts[PARTS];
    bool reads[PARTS][FIELDS];
} script;

typedef struct {
    posi_rows *rows;
    posi_keys *view_keys;
    posi_script_histories histories;
    posi_script_memories memories;
    posi_keeper keeper; /* it has no model if no belief is read */
    double *probs;
    posi_value *outcomes;
} viewer;

/* A player's memory. */
typedef struct {
    int32_t history, value; /* their numbers */
    double belief[];        /* the keeper's */
} script_state;

static const script *script_of(const posi_player *player)
{
    return player->policy->data;
}

/* Whether a field has to be kept from step to step. */
static bool reads(const posi_player *player, int field)
{
    return script_of(player)->reads[QUERY][field] || script_of(player)->reads[ACT][field];
}

static bool has(const script *s, int part)
{
    return s->parts[part].type != POSI_NONE;
}

/* Whether no other memory of this player will be played again. */
static bool is_alone(const posi_player *player, const posi_chooser *chooser)
{
    return chooser->rng && !player->rehearsing;
}

static posi_status open_keeper(posi_player *player, posi_error *err)
{
    viewer *v = player->state;
    int32_t largest = 1;
    POSI_EACH (var, player->layout, POSI_HIDDEN)
        largest = MAX(largest, player->layout->vars[var].size);
    POSI_TRY(POSI_NEW(v->probs, largest, err));
    POSI_TRY(POSI_NEW(v->outcomes, largest, err));
    if (posi_keeper_init(&v->keeper, player->model, 0, INFINITY, err) != POSI_OK)
        return posi_error_note(err, "the policy may read view.belief; it keeps no belief if its "
                                    "functions use only view.now, view.last and view.history");
    if (v->keeper.particles)
        posi_warn("the exact beliefs of %s are too large, so view.belief comes from %d particles; "
                  "they may be too sure of a sub-state that seldom changes",
                  player->model->name, v->keeper.count);
    player->memory_size += v->keeper.size;
    player->step_work += v->keeper.work;
    return POSI_OK;
}

static posi_status open_script(posi_player *player, posi_error *err)
{
    const script *s = script_of(player);
    viewer *v;
    POSI_TRY(POSI_NEW(v, 1, err));
    player->state = v;
    player->memory_size = sizeof(script_state);
    player->steady_from = posi_update_steady_from(s->parts[UPDATE]);
    for (int part = QUERY; part <= ACT; part++)
        player->steady_from = MAX(player->steady_from, posi_function_steady_from(s->parts[part]));
    player->busy = true;
    player->step_work = 2000 + 100.0 * player->layout->width;
    POSI_TRY(posi_rows_new(player->layout, 0, &v->rows, err));
    POSI_TRY(posi_keys_new(field_names, has(s, INIT) ? FIELDS : MEMORY, &v->view_keys, err));
    bool believes = reads(player, BELIEF) || s->reads[INIT][BELIEF];
    return player->model && believes ? open_keeper(player, err) : POSI_OK;
}

static void close_script(posi_player *player)
{
    viewer *v = player->state;
    if (!v)
        return;
    posi_script_histories_clear(&v->histories);
    posi_script_memories_clear(&v->memories);
    posi_rows_free(v->rows);
    g_clear_pointer(&v->view_keys, posi_keys_unref);
    posi_keeper_clear(&v->keeper);
    POSI_FREE(v->probs, v->outcomes, v);
}

static posi_status make_marginal(const posi_player *player, const void *belief, const int32_t *row,
                                 int32_t var, posi_value *out, posi_error *err)
{
    viewer *v = player->state;
    const posi_var *about = &player->layout->vars[var];
    if (about->kind == POSI_VISIBLE) {
        POSI_TRY(posi_rows_label(v->rows, var, row[var], v->outcomes, err));
        return posi_distribution_new(v->outcomes, &(double){1}, 1, out, err);
    }
    posi_keeper_marginal(&v->keeper, belief, var, v->probs);
    for (int32_t i = 0; i < about->size; i++) {
        v->probs[i] = fmin(v->probs[i], 1);
        POSI_TRY(posi_rows_label(v->rows, var, i, &v->outcomes[i], err));
    }
    return posi_distribution_new(v->outcomes, v->probs, about->size, out, err);
}

static posi_status make_belief(const posi_player *player, const void *belief, const int32_t *row,
                               posi_value *record, posi_error *err)
{
    static const posi_kind kinds[] = {POSI_VISIBLE, POSI_HIDDEN};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        POSI_EACH (var, player->layout, kinds[i]) {
            const posi_var *about = &player->layout->vars[var];
            posi_value marginal;
            POSI_TRY(make_marginal(player, belief, row, var, &marginal, err));
            POSI_TRY(posi_array_set_field(record, about->base, about->indices, marginal, err));
        }
    }
    return POSI_OK;
}

static posi_status fill_view(const posi_player *player, int part, const script_state *state,
                             const int32_t *row, posi_value *fields, posi_error *err)
{
    const bool *wanted = script_of(player)->reads[part];
    viewer *v = player->state;
    if (wanted[NOW])
        POSI_TRY(posi_rows_record(v->rows, 0, row, NAN, &fields[NOW], err));
    if (wanted[HISTORY])
        POSI_TRY(posi_script_histories_list(&v->histories, state->history, &fields[HISTORY], err));
    if (wanted[LAST])
        fields[LAST] = posi_value_ref(posi_script_histories_last(&v->histories, state->history));
    if (wanted[BELIEF] && v->keeper.model)
        POSI_TRY(make_belief(player, state->belief, row, &fields[BELIEF], err));
    if (wanted[MEMORY] && part != INIT && has(script_of(player), INIT))
        fields[MEMORY] = posi_value_ref(v->memories.values[state->value]);
    return POSI_OK;
}

/* `init` is given a view only if it cannot do without, or is external and may not. */
static bool takes_view(const script *s, int part)
{
    if (s->parts[part].type != POSI_FUNCTION || part == UPDATE)
        return false;
    const posi_function *code = posi_value_closure(s->parts[part])->code;
    return part != INIT || posi_function_external(s->parts[part]) ||
           (code && code->nparams > 0 && code->params[0]->count == 0);
}

static posi_status ask(const posi_player *player, int part, const script_state *state,
                       const int32_t *row, const posi_chooser *chooser, posi_value *answer,
                       posi_error *err)
{
    const script *s = script_of(player);
    if (s->parts[part].type != POSI_FUNCTION) {
        *answer = posi_value_ref(s->parts[part]);
        return POSI_OK;
    }
    posi_value fields[FIELDS] = {0}, view = {0};
    if (!takes_view(s, part))
        return posi_script_call(s->interp, s->parts[part], 0, &view, chooser, answer, err);
    posi_status status = fill_view(player, part, state, row, fields, err);
    if (status == POSI_OK)
        status = posi_record_new(((viewer *)player->state)->view_keys, fields, &view, err);
    posi_values_unref(fields, FIELDS);
    POSI_TRY(status);
    return posi_script_call(s->interp, s->parts[part], 1, &view, chooser, answer, err);
}

static posi_status blame(posi_status status, int part, const int32_t *row, posi_error *err)
{
    if (status == POSI_EINPUT)
        posi_error_note(err, "in the policy's `%s`, at step %d", part_names[part], row[0] + 1);
    return status;
}

static bool keeps_belief(const posi_player *player)
{
    return ((const viewer *)player->state)->keeper.model && reads(player, BELIEF);
}

static posi_status track(const posi_player *player, posi_stage stage, script_state *state,
                         int32_t *row, posi_chooser *chooser, posi_error *err)
{
    viewer *v = player->state;
    return keeps_belief(player)
               ? posi_keeper_track(&v->keeper, stage, state->belief, row, chooser, err)
               : POSI_OK;
}

static bool is_lost(const posi_player *player, const void *memory)
{
    return posi_keeper_is_lost(&((const viewer *)player->state)->keeper,
                               ((const script_state *)memory)->belief);
}

static posi_status decide(posi_player *player, int part, void *memory, int32_t *row,
                          posi_chooser *chooser, posi_error *err)
{
    if (is_lost(player, memory)) {
        posi_choice_draw(player->layout, part == QUERY ? POSI_QUERY : POSI_ACT, row, chooser);
        return POSI_OK;
    }
    g_auto(posi_value) answer = {0};
    posi_status status = ask(player, part, memory, row, chooser, &answer, err);
    if (status == POSI_OK)
        status = (part == QUERY ? posi_script_query : posi_script_act)(player->layout, answer, row,
                                                                       chooser, err);
    const script *s = script_of(player);
    /* A function that passes its view on may read any field, even one with no name. */
    if (status == POSI_EINPUT && !has(s, INIT) && s->reads[part][MEMORY] &&
        !posi_function_may_read(s->parts[part], ""))
        posi_error_note(err, "a view has a `memory` only if the policy has `init`");
    return blame(status, part, row, err);
}

/* Make what `init` or `update` gave the memory's value, and take it. Only a listing needs equal
 * values to merge. */
static posi_status keep(const posi_player *player, int part, posi_value *value, script_state *state,
                        const posi_chooser *chooser, posi_error *err)
{
    posi_script_memories *memories = &((viewer *)player->state)->memories;
    if (value->type == POSI_NONE)
        return posi_fail(err, POSI_EINPUT, "`%s` must return the %s memory, but it gave none",
                         part_names[part], part == INIT ? "first" : "new");
    if (is_alone(player, chooser))
        posi_script_memories_forget(memories);
    return (chooser->rng ? posi_script_memories_add : posi_script_memories_merge)(
        memories, posi_value_steal(value), &state->value, err);
}

/* The state has all that `init` reads. What only `init` reads is then dropped. */
static posi_status initialise(const posi_player *player, script_state *state, const int32_t *row,
                              const posi_chooser *chooser, posi_error *err)
{
    viewer *v = player->state;
    if (!has(script_of(player), INIT))
        return POSI_OK;
    g_auto(posi_value) value = {0};
    v->memories.work = 0;
    POSI_TRY(blame(ask(player, INIT, state, row, chooser, &value, err), INIT, row, err));
    POSI_TRY(blame(keep(player, INIT, &value, state, chooser, err), INIT, row, err));
    if (!reads(player, BELIEF))
        memset(state->belief, 0, v->keeper.size);
    if (!reads(player, HISTORY) && !reads(player, LAST))
        state->history = 0;
    return POSI_OK;
}

/* Where nothing else can need the old value, `update` gets the only hold on it, and so can change
 * it in place. */
static posi_status update(const posi_player *player, script_state *state, const int32_t *row,
                          const posi_chooser *chooser, posi_error *err)
{
    viewer *v = player->state;
    posi_value arguments[2] = {0}, *old = &v->memories.values[state->value];
    g_auto(posi_value) value = {0};
    POSI_TRY(posi_rows_record(v->rows, 0, row, NAN, &arguments[1], err));
    arguments[0] = is_alone(player, chooser) ? posi_value_steal(old) : posi_value_ref(*old);
    const script *s = script_of(player);
    POSI_TRY(posi_script_call(s->interp, s->parts[UPDATE], 2, arguments, chooser, &value, err));
    return keep(player, UPDATE, &value, state, chooser, err);
}

static posi_status add_row(const posi_player *player, int32_t parent, const int32_t *row,
                           script_state *state, posi_error *err)
{
    viewer *v = player->state;
    return posi_script_histories_add(&v->histories, v->rows, parent, row, player->layout->width,
                                     &state->history, err);
}

static posi_status begin(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                         posi_error *err)
{
    viewer *v = player->state;
    script_state *state = memory;
    posi_script_histories_forget(&v->histories);
    /* `init` needs a belief even if the model rules out this start. */
    if (v->keeper.model && script_of(player)->reads[INIT][BELIEF])
        POSI_TRY(
            posi_keeper_recall(&v->keeper, &(posi_episode){0}, row, state->belief, chooser, err));
    POSI_TRY(initialise(player, state, row, chooser, err));
    return track(player, POSI_STAGE_START, state, row, chooser, err);
}

static posi_status query(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                         posi_error *err)
{
    return decide(player, QUERY, memory, row, chooser, err);
}

static posi_status act(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                       posi_error *err)
{
    POSI_TRY(track(player, POSI_STAGE_SIGHT, memory, row, chooser, err));
    return decide(player, ACT, memory, row, chooser, err);
}

static posi_status advance(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                           posi_error *err)
{
    script_state *state = memory;
    POSI_TRY(track(player, POSI_STAGE_MOVE, state, row, chooser, err));
    if (has(script_of(player), UPDATE))
        POSI_TRY(blame(update(player, state, row, chooser, err), UPDATE, row, err));
    if (reads(player, HISTORY))
        return add_row(player, state->history, row, state, err);
    if (!reads(player, LAST))
        return POSI_OK;
    if (is_alone(player, chooser))
        posi_script_histories_forget(&((viewer *)player->state)->histories);
    return add_row(player, 0, row, state, err);
}

static posi_status resume(posi_player *player, void *memory, const posi_handover *from,
                          posi_error *err)
{
    const bool *at_first = script_of(player)->reads[INIT];
    const posi_episode *recent = from->recent;
    viewer *v = player->state;
    script_state *state = memory;
    if (v->keeper.model)
        POSI_TRY(
            posi_keeper_recall(&v->keeper, recent, from->row, state->belief, from->chooser, err));
    if (from->recovering)
        return POSI_OK;
    int32_t wanted = reads(player, HISTORY) || at_first[HISTORY]
                         ? recent->length
                         : reads(player, LAST) || at_first[LAST];
    posi_script_histories_forget(&v->histories);
    for (int32_t i = MAX(recent->length - wanted, 0); i < recent->length; i++)
        POSI_TRY(add_row(player, state->history, posi_episode_row(recent, i), state, err));
    return initialise(player, state, from->row, from->chooser, err);
}

static void destroy(void *data)
{
    script *s = data;
    posi_values_unref(s->parts, PARTS);
    g_free(s);
}

static const posi_policy_type script_type = {.name = "script",
                                             .open = open_script,
                                             .close = close_script,
                                             .begin = begin,
                                             .query = query,
                                             .act = act,
                                             .advance = advance,
                                             .destroy = destroy,
                                             .resume = resume,
                                             .is_lost = is_lost};

posi_status posi_script_policy_new(posi_interp *interp, posi_script_parts parts,
                                   const posi_model *model, posi_policy **out, posi_error *err)
{
    script s = {.interp = interp, .parts = {parts.query, parts.act, parts.init, parts.update}};
    for (int part = 0; part < PARTS; part++) {
        posi_value_ref(s.parts[part]);
        for (int field = 0; field < FIELDS && takes_view(&s, part); field++)
            s.reads[part][field] = posi_function_may_read(s.parts[part], field_names[field]);
    }
    POSI_TRY(posi_policy_new(&script_type, model, g_memdup2(&s, sizeof s), out, err));
    (*out)->serial = true;
    return POSI_OK;
}

posi_status posi_script_policy_digest(posi_digest *digest, const posi_policy *policy,
                                      posi_error *err)
{
    const script *s = policy->data;
    if (policy->serial && policy->type != &script_type)
        posi_digest_unknown(digest);
    for (int part = 0; policy->type == &script_type && part < (has(s, INIT) ? PARTS : INIT); part++)
        POSI_TRY(posi_digest_value(digest, s->parts[part], err));
    return POSI_OK;
}
