/* script_policy.c - Policies that call back into the interpreter.
 * A player's memory holds only what its functions may read, so that exact evaluation can merge the
 * histories that they cannot tell apart. */
#include "builtins/plan/script_policy.h"

#include "base/index.h"
#include "belief/keeper.h"
#include "builtins/data/episodes.h"
#include "builtins/plan/script_choice.h"
#include "lang/eval/reads.h"
#include "lang/eval/reads_step.h"
#include "lang/value/array.h"
#include "model/choice.h"

#include <math.h>
#include <string.h>

enum { NOW, HISTORY, LAST, BELIEF, FIELDS };
static const char *const field_names[FIELDS] = {"now", "history", "last", "belief"};
enum { QUERY, ACT, PARTS };
static const char *const part_names[PARTS] = {"query", "act"};

typedef struct {
    posi_interp *interp;
    posi_value parts[PARTS];
    bool reads[PARTS][FIELDS];
} script;

/* The histories of an episode form a tree. They are numbered from 1; 0 is the empty one. */
typedef struct {
    int32_t parent;
    posi_value row;
} history;

typedef struct {
    posi_rows *rows;
    posi_keys *view_keys;
    posi_index known; /* by parent and row */
    history *histories;
    int32_t *key;
    posi_value listed; /* the rows of the history `listed_id` */
    int32_t listed_id;
    posi_keeper keeper; /* it has no model if no belief is kept */
    double *probs;
    posi_value *outcomes;
} viewer;

/* The memory: the number of a history, and then the keeper's. */
static void *belief_in(void *memory)
{
    return (int64_t *)memory + 1;
}

static bool reads(const posi_player *player, int field)
{
    const script *s = player->policy->data;
    return s->reads[QUERY][field] || s->reads[ACT][field];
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
    viewer *v;
    POSI_TRY(POSI_NEW(v, 1, err));
    player->state = v;
    player->memory_size = sizeof(int64_t);
    for (int part = 0; part < PARTS; part++) {
        int32_t steady = posi_function_steady_from(((script *)player->policy->data)->parts[part]);
        player->steady_from = MAX(player->steady_from, steady);
    }
    player->busy = true;
    player->step_work = 2000 + 100.0 * player->layout->width;
    POSI_TRY(posi_rows_new(player->layout, 0, &v->rows, err));
    POSI_TRY(posi_keys_new(field_names, FIELDS, &v->view_keys, err));
    POSI_TRY(POSI_NEW(v->key, player->layout->width + 1, err));
    return player->model && reads(player, BELIEF) ? open_keeper(player, err) : POSI_OK;
}

static void forget_histories(viewer *v)
{
    for (int32_t id = 1; id <= v->known.count; id++)
        posi_value_clear(&v->histories[id].row);
    posi_index_reset(&v->known);
    posi_value_clear(&v->listed);
}

static void close_script(posi_player *player)
{
    viewer *v = player->state;
    if (!v)
        return;
    forget_histories(v);
    posi_rows_free(v->rows);
    g_clear_pointer(&v->view_keys, posi_keys_unref);
    posi_keeper_clear(&v->keeper);
    posi_index_clear(&v->known);
    POSI_FREE(v->histories, v->key, v->probs, v->outcomes, v);
}

/* Make `listed` the rows of a history. While an episode is played that adds one row a step. */
static posi_status list_history(viewer *v, int32_t id, posi_error *err)
{
    posi_auto int32_t *path = NULL;
    int32_t length = 0, at = id;
    for (; at != 0 && (v->listed.type == POSI_NONE || at != v->listed_id);
         at = v->histories[at].parent) {
        POSI_TRY(POSI_APPEND(path, length, err, at));
    }
    g_auto(posi_value) list = posi_value_steal(&v->listed);
    if (at == 0) {
        posi_value_clear(&list);
        POSI_TRY(posi_list_new(length, &list, err));
    }
    while (length > 0)
        POSI_TRY(posi_list_push(&list, posi_value_ref(v->histories[path[--length]].row), err));
    v->listed = posi_value_steal(&list);
    v->listed_id = id;
    return POSI_OK;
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

/* Add a marginal to the record; the members of an array come in order. */
static posi_status add_marginal(posi_value *record, const posi_var *var, posi_value marginal,
                                posi_error *err)
{
    if (var->member == 0)
        return posi_record_set(record, var->base, posi_value_ref(marginal), err);
    /* Take the list out of the record, so that it grows in place. */
    g_auto(posi_value) list = {0};
    if (record->type == POSI_RECORD)
        list = posi_value_ref(posi_record_get(*record, var->base));
    POSI_TRY(posi_record_set(record, var->base, posi_none(), err));
    POSI_TRY(posi_array_add(&list, var->indices, posi_value_ref(marginal), err));
    return posi_record_set(record, var->base, posi_value_steal(&list), err);
}

static posi_status make_belief(const posi_player *player, const void *belief, const int32_t *row,
                               posi_value *record, posi_error *err)
{
    static const posi_kind kinds[] = {POSI_VISIBLE, POSI_HIDDEN};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        POSI_EACH (var, player->layout, kinds[i]) {
            g_auto(posi_value) marginal = {0};
            POSI_TRY(make_marginal(player, belief, row, var, &marginal, err));
            POSI_TRY(add_marginal(record, &player->layout->vars[var], marginal, err));
        }
    }
    return POSI_OK;
}

static posi_status fill_view(const posi_player *player, const bool *wanted, void *memory,
                             const int32_t *row, posi_value *fields, posi_error *err)
{
    viewer *v = player->state;
    int32_t id = (int32_t) * (int64_t *)memory;
    if (wanted[NOW])
        POSI_TRY(posi_rows_record(v->rows, 0, row, NAN, &fields[NOW], err));
    if (wanted[HISTORY]) {
        POSI_TRY(list_history(v, id, err));
        fields[HISTORY] = posi_value_ref(v->listed);
    }
    if (wanted[LAST] && id > 0)
        fields[LAST] = posi_value_ref(v->histories[id].row);
    if (wanted[BELIEF] && v->keeper.model)
        POSI_TRY(make_belief(player, belief_in(memory), row, &fields[BELIEF], err));
    return POSI_OK;
}

static posi_status ask(const posi_player *player, int part, void *memory, const int32_t *row,
                       const posi_chooser *chooser, posi_value *answer, posi_error *err)
{
    const script *s = player->policy->data;
    if (s->parts[part].type != POSI_FUNCTION) {
        *answer = posi_value_ref(s->parts[part]);
        return POSI_OK;
    }
    posi_value fields[FIELDS] = {0};
    g_auto(posi_value) view = {0};
    posi_status status = fill_view(player, s->reads[part], memory, row, fields, err);
    if (status == POSI_OK)
        status = posi_record_new(((viewer *)player->state)->view_keys, fields, &view, err);
    posi_values_unref(fields, FIELDS);
    POSI_TRY(status);
    uint64_t draws = posi_interp_draws(s->interp);
    gsl_rng *outer = posi_interp_swap_stream(s->interp, chooser->rng);
    status = posi_interp_call(s->interp, s->parts[part], 1, &view, NULL, answer, err);
    posi_interp_swap_stream(s->interp, outer);
    if (status == POSI_OK && !chooser->rng && posi_interp_draws(s->interp) != draws)
        return posi_fail(err, POSI_ELIMIT, "a policy that calls draw() can only be simulated");
    return status;
}

static posi_status track(const posi_player *player, posi_stage stage, void *memory, int32_t *row,
                         posi_chooser *chooser, posi_error *err)
{
    viewer *v = player->state;
    return v->keeper.model
               ? posi_keeper_track(&v->keeper, stage, belief_in(memory), row, chooser, err)
               : POSI_OK;
}

static posi_status decide(posi_player *player, int part, void *memory, int32_t *row,
                          posi_chooser *chooser, posi_error *err)
{
    const viewer *v = player->state;
    if (posi_keeper_is_lost(&v->keeper, belief_in(memory))) {
        posi_choice_draw(player->layout, part == QUERY ? POSI_QUERY : POSI_ACT, row, chooser);
        return POSI_OK;
    }
    g_auto(posi_value) answer = {0};
    posi_status status = ask(player, part, memory, row, chooser, &answer, err);
    if (status == POSI_OK)
        status = (part == QUERY ? posi_script_query : posi_script_act)(player->layout, answer, row,
                                                                       chooser, err);
    if (status == POSI_EINPUT)
        posi_error_note(err, "in the policy's `%s`, at step %d", part_names[part],
                        row[player->layout->first[POSI_STEP]] + 1);
    return status;
}

static posi_status begin(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                         posi_error *err)
{
    forget_histories(player->state);
    return track(player, POSI_STAGE_START, memory, row, chooser, err);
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

static posi_status remember(posi_player *player, void *memory, const int32_t *row, posi_error *err)
{
    viewer *v = player->state;
    if (!reads(player, HISTORY) && !reads(player, LAST))
        return POSI_OK;
    int32_t id, width = player->layout->width;
    bool added;
    memcpy(v->key, row, sizeof *row * width);
    v->key[width] = reads(player, HISTORY) ? (int32_t) * (int64_t *)memory : 0;
    POSI_TRY(POSI_GROW(v->histories, v->known.count + 2, err));
    POSI_TRY(posi_index_add(&v->known, v->key, sizeof *row * (width + 1), &id, &added, err));
    *(int64_t *)memory = ++id;
    v->histories[id].parent = v->key[width];
    return added ? posi_rows_record(v->rows, 0, row, NAN, &v->histories[id].row, err) : POSI_OK;
}

static posi_status advance(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                           posi_error *err)
{
    POSI_TRY(track(player, POSI_STAGE_MOVE, memory, row, chooser, err));
    return remember(player, memory, row, err);
}

static posi_status resume(posi_player *player, void *memory, const posi_handover *from,
                          posi_error *err)
{
    viewer *v = player->state;
    const posi_episode *recent = from->recent;
    if (v->keeper.model)
        POSI_TRY(posi_keeper_recall(&v->keeper, recent, from->row, belief_in(memory), from->chooser,
                                    err));
    if (from->recovering)
        return POSI_OK;
    forget_histories(v);
    for (int32_t i = reads(player, HISTORY) ? 0 : MAX(recent->length - 1, 0); i < recent->length;
         i++)
        POSI_TRY(remember(player, memory, posi_episode_row(recent, i), err));
    return POSI_OK;
}

static bool is_lost(const posi_player *player, const void *memory)
{
    return posi_keeper_is_lost(&((const viewer *)player->state)->keeper, belief_in((void *)memory));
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

posi_status posi_script_policy_new(posi_interp *interp, posi_value query, posi_value act,
                                   const posi_model *model, posi_policy **out, posi_error *err)
{
    script s = {.interp = interp, .parts = {posi_value_ref(query), posi_value_ref(act)}};
    for (int part = 0; part < PARTS; part++)
        for (int field = 0; field < FIELDS; field++)
            s.reads[part][field] = s.parts[part].type == POSI_FUNCTION &&
                                   posi_function_may_read(s.parts[part], field_names[field]);
    POSI_TRY(posi_policy_new(&script_type, model, g_memdup2(&s, sizeof s), out, err));
    (*out)->serial = true;
    return POSI_OK;
}

posi_status posi_script_policy_digest(posi_digest *digest, const posi_policy *policy,
                                      posi_error *err)
{
    for (int part = 0; policy->type == &script_type && part < PARTS; part++)
        POSI_TRY(posi_digest_value(digest, ((const script *)policy->data)->parts[part], err));
    return POSI_OK;
}
