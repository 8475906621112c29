/* flat.c - The joint states and choices of a model, and the cache of its tables. */
#include "model/flat.h"

#include "base/index.h"
#include "base/vector.h"
#include "model/step.h"
#include "model/table.h"

#include <math.h>
#include <string.h>

enum { MAX_STATES = 1 << 26, MAX_CHOICES = 1 << 22 };
/* Up to so many joint states, leaving some out gains too little. */
enum { FEW_STATES = 1024 };

typedef enum { SIGHTS, MOVES, REWARDS } request;

typedef struct {
    posi_table *table;
    double *rewards;
} product;

struct posi_flat_cache {
    posi_index queries; /* keys are the queried bits */
    /* If allows limit the acts: keys are the cells of the pick, the query and the actions. */
    posi_index acts;
    int32_t *first_act; /* by query */
    bool reads_sight;
    bool *emit_matters; /* by variable: a rule after the act reads this emission */

    GMutex lock;         /* guards the rest */
    posi_index moments;  /* requests already made... */
    int32_t *product_of; /* ...and their answers, plus 1 */
    posi_index meanings; /* numbers the products by the rules that they come from */
    product *products;
    int32_t ntables, *frame, *key;
};

static void release(void *data)
{
    posi_flat *flat = data;
    struct posi_flat_cache *cache = flat->cache;
    for (int32_t i = 0; i < cache->meanings.count; i++) {
        posi_table_free(cache->products[i].table);
        posi_free(cache->products[i].rewards);
    }
    posi_index_clear(&cache->queries);
    posi_index_clear(&cache->acts);
    posi_index_clear(&cache->moments);
    posi_index_clear(&cache->meanings);
    POSI_FREE(cache->first_act, cache->emit_matters, cache->product_of, cache->products,
              cache->frame, cache->key);
    g_mutex_clear(&cache->lock);
    g_free(cache);
    POSI_FREE(flat->nacts, flat->start);
    posi_state_lists_clear(&flat->lists);
    posi_model_unref(flat->model);
}
POSI_DEFINE_REFERENCES(posi_flat, release)

static posi_status check_count(const posi_model *model, double count, int limit, const char *what,
                               posi_error *err)
{
    if (count <= limit)
        return POSI_OK;
    g_autofree char *size =
        isfinite(count) ? g_strdup_printf("%.4g", count) : g_strdup("more than 10^308");
    return posi_fail(err, POSI_ELIMIT, "%s has %s %s, past the limit of %d that can be listed",
                     model->name, size, what, limit);
}

static size_t choice_cells(const posi_layout *layout)
{
    return (size_t)(layout->first[POSI_VISIBLE] - layout->first[POSI_PICK]);
}

/* The acts that are legal in some case after the row's query, which is the newest. */
static posi_status list_acts(posi_flat *flat, int32_t *row, posi_error *err)
{
    const posi_layout *layout = flat->model->layout;
    struct posi_flat_cache *cache = flat->cache;
    size_t size = choice_cells(layout) * sizeof *row;
    double count = posi_choice_count(layout, POSI_ACT, row);
    POSI_TRY(check_count(flat->model, cache->acts.count + count, MAX_CHOICES,
                         "or more legal combinations of query, pick and actions", err));
    POSI_TRY(posi_memory_check(count * (double)size, "the legal acts", err));
    POSI_TRY(POSI_GROW(cache->first_act, (size_t)flat->nqueries + 1, err));
    cache->first_act[flat->nqueries] = cache->acts.count;
    POSI_EACH_CHOICE (layout, POSI_ACT, row) {
        int32_t id;
        POSI_TRY(
            posi_index_add(&cache->acts, row + layout->first[POSI_PICK], size, &id, NULL, err));
    }
    return posi_poll(err);
}

static posi_status list_queries(posi_flat *flat, posi_error *err)
{
    const posi_layout *layout = flat->model->layout;
    int32_t *row = flat->cache->frame;
    size_t size = (size_t)posi_layout_count(layout, POSI_QUERIED) * sizeof *row;
    POSI_TRY(posi_memory_check(posi_choice_count(layout, POSI_QUERY, NULL) * (double)size,
                               "the queries", err));
    POSI_TRY(POSI_NEW(flat->nacts, (size_t)posi_choice_count(layout, POSI_QUERY, NULL), err));
    posi_unset_all(row, layout->nvars);
    POSI_EACH_CHOICE (layout, POSI_QUERY, row) {
        int32_t q;
        POSI_TRY(posi_index_add(&flat->cache->queries, row + layout->first[POSI_QUERIED], size, &q,
                                NULL, err));
        if (posi_choice_is_limited(layout, POSI_ACT))
            POSI_TRY(list_acts(flat, row, err));
        flat->nacts[flat->nqueries++] = (int32_t)posi_choice_count(layout, POSI_ACT, row);
    }
    return POSI_OK;
}

static posi_status add_start(void *context, int32_t *frame, double probability,
                             posi_error *err G_GNUC_UNUSED)
{
    posi_flat *flat = context;
    flat->start[posi_flat_get_part(flat, POSI_VISIBLE, frame) * flat->nhidden +
                posi_flat_get_part(flat, POSI_HIDDEN, frame)] += probability;
    return POSI_OK;
}

static posi_status check_choices(const posi_model *model, posi_error *err)
{
    const posi_layout *layout = model->layout;
    /* Acts that depend on the query are counted as they are listed. */
    double acts = posi_choice_reads(layout, POSI_ACT, POSI_QUERIED)
                      ? 1
                      : posi_choice_count(layout, POSI_ACT, NULL);
    return check_count(model, posi_choice_count(layout, POSI_QUERY, NULL) * acts, MAX_CHOICES,
                       "combinations of query, pick and actions", err);
}

static double count_parts(const posi_layout *layout, posi_kind kind, const posi_index *list)
{
    return list->count > 0 ? list->count : posi_layout_joint_size(layout, kind);
}

posi_status posi_flat_over(const posi_model *model, posi_state_lists *lists, posi_flat **out,
                           posi_error *err)
{
    const posi_layout *layout = model->layout;
    g_auto(posi_state_lists) own = *lists;
    *lists = (posi_state_lists){0};
    double visible = count_parts(layout, POSI_VISIBLE, &own.visible);
    double hidden = count_parts(layout, POSI_HIDDEN, &own.hidden);
    POSI_TRY(check_count(model, visible * hidden, MAX_STATES, "joint states", err));
    POSI_TRY(check_choices(model, err));

    g_autoptr(posi_flat) flat = g_atomic_rc_box_new0(posi_flat);
    struct posi_flat_cache *cache = flat->cache = g_new0(struct posi_flat_cache, 1);
    g_mutex_init(&cache->lock);
    flat->model = posi_model_ref(model);
    POSI_SWAP(flat->lists, own);
    flat->budget = posi_budget_new(INFINITY, INFINITY);
    flat->nvisible = (int32_t)visible;
    flat->nhidden = (int32_t)hidden;
    flat->nstates = flat->nvisible * flat->nhidden;
    POSI_TRY(POSI_NEW(cache->frame, (size_t)layout->nvars, err));
    POSI_TRY(POSI_NEW(cache->key, (size_t)layout->nvars + (size_t)model->nrules + 2, err));
    POSI_TRY(POSI_NEW(cache->emit_matters, (size_t)layout->nvars, err));
    for (int32_t r = model->first[POSI_STAGE_MOVE]; r < model->nrules; r++)
        for (int32_t i = 0; i < model->rules[r].nreads; i++)
            if (layout->vars[model->rules[r].reads[i]].kind == POSI_EMIT)
                cache->reads_sight = cache->emit_matters[model->rules[r].reads[i]] = true;

    POSI_TRY(list_queries(flat, err));
    POSI_TRY(POSI_NEW(flat->start, (size_t)flat->nstates, err));
    POSI_TRY(posi_step_expand_stage(model, POSI_STAGE_START, cache->frame, add_start, flat, err));
    *out = g_steal_pointer(&flat);
    return POSI_OK;
}

posi_status posi_flat_new(const posi_model *model, posi_flat **out, posi_error *err)
{
    return posi_flat_over(model, &(posi_state_lists){0}, out, err);
}

posi_status posi_flat_reachable(const posi_model *model, double most, posi_budget budget,
                                posi_flat **out, posi_error *err)
{
    double all = posi_layout_states(model->layout);
    if (all <= FEW_STATES)
        return posi_flat_new(model, out, err);
    POSI_TRY(check_choices(model, err));
    g_auto(posi_state_lists) lists = {0};
    posi_status status =
        posi_reachable_find(model, fmin(all / 2, fmin(most, MAX_STATES)), &budget, &lists, err);
    if (status != POSI_OK)
        posi_state_lists_clear(&lists);
    POSI_TRY(posi_budget_forgive(status, err));
    if (status != POSI_OK && all > most && all <= MAX_STATES)
        return posi_fail(err, POSI_ELIMIT,
                         "%s has %.4g joint states, too many to list at this effort", model->name,
                         all);
    return posi_flat_over(model, &lists, out, err);
}

static posi_status copy_list(const posi_index *from, posi_index *to, posi_error *err)
{
    for (int32_t i = 0, id; i < from->count; i++)
        POSI_TRY(posi_index_add(to, posi_index_key(from, i), posi_index_key_size(from, i), &id,
                                NULL, err));
    return POSI_OK;
}

posi_status posi_flat_like(const posi_flat *flat, const posi_model *model, posi_flat **out,
                           posi_error *err)
{
    g_auto(posi_state_lists) lists = {0};
    POSI_TRY(copy_list(&flat->lists.visible, &lists.visible, err));
    POSI_TRY(copy_list(&flat->lists.hidden, &lists.hidden, err));
    return posi_flat_over(model, &lists, out, err);
}

bool posi_flat_reads_sight(const posi_flat *flat)
{
    return flat->cache->reads_sight;
}

void posi_flat_put_query(const posi_flat *flat, int32_t query, int32_t *row)
{
    const posi_index *queries = &flat->cache->queries;
    memcpy(row + flat->model->layout->first[POSI_QUERIED], posi_index_key(queries, query),
           posi_index_key_size(queries, query));
}

int32_t posi_flat_get_query(const posi_flat *flat, const int32_t *row)
{
    const posi_index *queries = &flat->cache->queries;
    return posi_index_find(queries, row + flat->model->layout->first[POSI_QUERIED],
                           posi_index_key_size(queries, 0));
}

void posi_flat_put_act(const posi_flat *flat, int32_t query, int32_t act, int32_t *row)
{
    const posi_layout *layout = flat->model->layout;
    if (!flat->cache->first_act) {
        posi_choice_put(layout, POSI_ACT, act, row);
        return;
    }
    const int32_t *cells = posi_index_key(&flat->cache->acts, flat->cache->first_act[query] + act);
    memcpy(row + layout->first[POSI_PICK], cells, choice_cells(layout) * sizeof *row);
}

int32_t posi_flat_get_act(const posi_flat *flat, int32_t query, const int32_t *row)
{
    const posi_layout *layout = flat->model->layout;
    if (!flat->cache->first_act)
        return (int32_t)posi_act_rank(layout, row);
    int32_t act = posi_index_find(&flat->cache->acts, row + layout->first[POSI_PICK],
                                  choice_cells(layout) * sizeof *row) -
                  flat->cache->first_act[query];
    return act >= 0 && act < flat->nacts[query] ? act : -1;
}

static posi_status list_rewards(posi_flat *flat, int32_t *frame, double **out, posi_error *err)
{
    POSI_TRY(posi_flat_poll(flat, err));
    POSI_TRY(POSI_NEW(*out, (size_t)flat->nstates, err));
    for (int32_t s = 0; s < flat->nstates; s++) {
        posi_flat_next_state(flat, s, frame);
        (*out)[s] = posi_step_reward(flat->model, frame);
    }
    return POSI_OK;
}

/* Describe what the rules come to under the frame's choices, and return the key's size. The choices
 * are tested first, so the node at which each walk stops stands for the rest of its rule. */
static size_t write_meaning(posi_flat *flat, request kind, int32_t query)
{
    const posi_model *model = flat->model;
    struct posi_flat_cache *cache = flat->cache;
    bool wanted[POSI_STAGES] = {[POSI_STAGE_SIGHT] = kind == SIGHTS,
                                [POSI_STAGE_MOVE] = kind == MOVES,
                                [POSI_STAGE_UNTIL] = kind == MOVES,
                                [POSI_STAGE_REWARD] = kind == REWARDS};
    for (int32_t r = model->first[POSI_STAGE_REWARD]; r < model->first[POSI_STAGE_UNTIL]; r++)
        wanted[POSI_STAGE_MOVE] |= kind == REWARDS && posi_rule_reads_move(model, &model->rules[r]);
    int32_t *key = cache->key;
    *key++ = kind;
    *key++ = kind == SIGHTS && !model->layout->probe ? query : 0;
    for (const posi_rule *rule = model->rules; rule < model->rules + model->nrules; rule++)
        if (wanted[rule->stage])
            *key++ = posi_diagram_walk(rule->root, cache->frame)->id;
    POSI_EACH (v, model->layout, POSI_EMIT)
        if (cache->emit_matters[v])
            *key++ = cache->frame[v];
    return (size_t)(key - cache->key) * sizeof *key;
}

/* Of the move, with the frame's choices in a state. */
static double count_outcomes(const posi_flat *flat, int32_t state, int32_t *frame)
{
    const int32_t *first = flat->model->first;
    double count = 1;
    posi_flat_put_state(flat, state, frame);
    for (posi_stage stage = POSI_STAGE_SIGHT; stage <= POSI_STAGE_MOVE; stage++)
        count = posi_step_outcomes(flat->model, first[stage], first[stage + 1] - first[stage], NULL,
                                   frame);
    return count;
}

posi_status posi_flat_weigh(posi_flat *flat, posi_flat_size *size, posi_error *err)
{
    enum { ROWS = 8, STRIDE = 7919 };
    struct posi_flat_cache *cache = flat->cache;
    g_auto(posi_index) tables = {0};
    posi_auto double *entries = NULL;
    double states = flat->nstates;
    *size = (posi_flat_size){0};
    for (int32_t query = 0, id; query < flat->nqueries; query++) {
        size->entries += states * ((flat->nqueries > 1) + flat->nacts[query] / 8.0);
        for (int32_t act = 0; act < flat->nacts[query]; act++) {
            bool added;
            posi_unset_all(cache->frame, flat->model->layout->nvars);
            cache->frame[0] = 0;
            posi_flat_put_query(flat, query, cache->frame);
            posi_flat_put_act(flat, query, act, cache->frame);
            POSI_TRY(posi_index_add(&tables, cache->key, write_meaning(flat, REWARDS, query), &id,
                                    &added, err));
            size->entries += added ? states / 2 : 0;
            POSI_TRY(posi_index_add(&tables, cache->key, write_meaning(flat, MOVES, query), &id,
                                    &added, err));
            POSI_TRY(POSI_GROW(entries, (size_t)id + 1, err));
            for (int64_t i = 0; added && i < ROWS; i++) {
                int64_t state = (i * flat->nstates / ROWS + (i + id) * STRIDE) % flat->nstates;
                entries[id] += count_outcomes(flat, (int32_t)state, cache->frame) * states / ROWS;
            }
            size->entries += added ? entries[id] : 0;
            size->visits += entries[id];
            POSI_TRY(posi_flat_poll(flat, err));
        }
    }
    return POSI_OK;
}

static posi_status fetch(posi_flat *flat, request kind, posi_moment moment, product *out,
                         posi_error *err);

/* Find or make the answer to a request that is new, and give its number. */
static posi_status produce(posi_flat *flat, request kind, posi_moment moment, int32_t *id,
                           posi_error *err)
{
    const posi_layout *layout = flat->model->layout;
    struct posi_flat_cache *cache = flat->cache;
    product sights = {0}, made = {0};
    if (kind != SIGHTS && cache->reads_sight)
        POSI_TRY(fetch(flat, SIGHTS, moment, &sights, err));
    int32_t *frame = cache->frame;
    posi_unset_all(frame, layout->nvars);
    frame[0] = moment.step;
    posi_flat_put_query(flat, moment.query, frame);
    if (kind != SIGHTS)
        posi_flat_put_act(flat, moment.query, moment.act, frame);
    if (sights.table)
        posi_table_put(sights.table, moment.sight, frame);
    posi_layout_forget(layout, POSI_HIDDEN, frame);

    size_t size = write_meaning(flat, kind, moment.query);
    *id = posi_index_find(&cache->meanings, cache->key, size);
    if (*id >= 0)
        return POSI_OK;
    POSI_TRY(POSI_GROW(cache->products, (size_t)cache->meanings.count + 1, err));
    POSI_TRY(kind == REWARDS
                 ? list_rewards(flat, frame, &made.rewards, err)
                 : posi_table_build(flat, kind == SIGHTS ? POSI_STAGE_SIGHT : POSI_STAGE_MOVE,
                                    frame, &made.table, err));
    if (posi_index_add(&cache->meanings, cache->key, size, id, NULL, err) != POSI_OK) {
        posi_table_free(made.table);
        posi_free(made.rewards);
        return err->status;
    }
    if (made.table)
        made.table->id = cache->ntables++;
    cache->products[*id] = made;
    return POSI_OK;
}

static posi_status fetch(posi_flat *flat, request kind, posi_moment moment, product *out,
                         posi_error *err)
{
    struct posi_flat_cache *cache = flat->cache;
    int32_t key[] = {kind, posi_model_phase(flat->model, moment.step), moment.query,
                     kind != SIGHTS && cache->reads_sight ? moment.sight : 0,
                     kind != SIGHTS ? moment.act : 0};
    int32_t asked, id;
    POSI_TRY(posi_index_add(&cache->moments, key, sizeof key, &asked, NULL, err));
    POSI_TRY(POSI_GROW(cache->product_of, (size_t)asked + 1, err));
    if (cache->product_of[asked] == 0) {
        POSI_TRY(produce(flat, kind, moment, &id, err));
        cache->product_of[asked] = id + 1;
    }
    *out = cache->products[cache->product_of[asked] - 1];
    return POSI_OK;
}

static product fetch_locked(posi_flat *flat, request kind, posi_moment moment, posi_status *status,
                            posi_error *err)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&flat->cache->lock);
    product found = {0};
    *status = fetch(flat, kind, moment, &found, err);
    return found;
}

posi_status posi_flat_sights(posi_flat *flat, int32_t step, int32_t query, const posi_table **out,
                             posi_error *err)
{
    posi_status status;
    *out =
        fetch_locked(flat, SIGHTS, (posi_moment){.step = step, .query = query}, &status, err).table;
    return status;
}

posi_status posi_flat_moves(posi_flat *flat, posi_moment moment, const posi_table **out,
                            posi_error *err)
{
    posi_status status;
    *out = fetch_locked(flat, MOVES, moment, &status, err).table;
    return status;
}

posi_status posi_flat_rewards(posi_flat *flat, posi_moment moment, const double **out,
                              posi_error *err)
{
    posi_status status;
    *out = fetch_locked(flat, REWARDS, moment, &status, err).rewards;
    return status;
}
