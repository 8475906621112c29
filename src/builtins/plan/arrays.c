/* arrays.c - arrays(): a small model's step as dense arrays over its joint states.
 *
 * A CHOICE is a query with an act on it; and with a sight, if the move, a reward or an allow reads
 * an emission. An OBSERVATION is what is seen after the act. */
#include "base/process.h"
#include "base/text.h"
#include "base/vector.h"
#include "builtins/data/cells.h"
#include "builtins/data/episodes.h"
#include "builtins/plan/plan.h"
#include "model/flat.h"
#include "model/step.h"

static const double MOST_ENTRIES = 3e7;

typedef struct {
    const posi_layout *layout;
    posi_flat *flat;
    int32_t step, *row, *key;
    size_t states;
    posi_moment *choices;
    int32_t nchoices;
    posi_index signals[2]; /* sights and observations, by their cells */
    posi_maker labels[2];  /* of those */
    posi_error *err;
} lister;

enum { SIGHTS, OBSERVATIONS };

static void lister_clear(lister *l)
{
    posi_flat_unref(l->flat);
    POSI_FREE(l->row, l->key, l->choices);
    for (int i = SIGHTS; i <= OBSERVATIONS; i++) {
        posi_index_clear(&l->signals[i]);
        posi_maker_clear(&l->labels[i]);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lister, lister_clear)

static posi_status check_size(const posi_model *model, double entries, posi_error *err)
{
    if (entries <= MOST_ENTRIES)
        return POSI_OK;
    posi_fail(err, POSI_ELIMIT,
              "an array of %s would have at least %.3g entries; the limit is %.3g", model->name,
              fmin(entries, 1e300), MOST_ENTRIES);
    return posi_error_note(err, "save(m, \"m.pomdpx\") keeps the sub-states apart");
}

/* Only a query's own sub-states are seen. */
static void put_sight(posi_maker *record, const posi_layout *layout, const int32_t *row)
{
    if (!layout->probe && layout->query_max > 0)
        posi_put_cells(record, layout, POSI_HIDDEN, row);
    posi_put_cells(record, layout, POSI_EMIT, row);
}

/* The number of a table's signal among those of all the tables. */
static posi_status number_signal(lister *l, int kind, const posi_table *table, int32_t signal,
                                 int32_t *id)
{
    const posi_layout *layout = l->layout;
    bool added;
    posi_unset_all(l->key, layout->width);
    posi_table_put(table, signal, l->key);
    POSI_TRY(posi_index_add(&l->signals[kind], l->key, (size_t)layout->width * sizeof *l->key, id,
                            &added, l->err));
    if (!added)
        return POSI_OK;
    g_auto(posi_maker) record = {.err = l->err};
    if (kind == SIGHTS) {
        put_sight(&record, layout, l->key);
    } else {
        posi_put_cells(&record, layout, POSI_NEXT_VISIBLE, l->key);
        posi_put_cells(&record, layout, POSI_FEEDBACK, l->key);
        if (posi_model_may_end(l->flat->model))
            posi_put_bool(&record, "ended", posi_table_ends(table, signal));
    }
    posi_put_record(&l->labels[kind], NULL, &record);
    return l->labels[kind].status;
}

static int compare_signals(const void *a, const void *b, void *context)
{
    const posi_table *table = context;
    const int32_t *x = table->shown + *(const int32_t *)a * table->ncells,
                  *y = table->shown + *(const int32_t *)b * table->ncells;
    for (int32_t i = 0; i < table->ncells; i++)
        if (x[i] != y[i])
            return x[i] - y[i];
    return 0;
}

/* Give each signal's number. New ones come in the order of their sets. */
static posi_status number_signals(lister *l, int kind, const posi_table *table, int32_t **ids)
{
    POSI_SCRATCH(int32_t, order, (size_t)table->nsignals, l->err);
    POSI_TRY(POSI_GROW(*ids, (size_t)table->nsignals, l->err));
    for (int32_t i = 0; i < table->nsignals; i++)
        order[i] = i;
    g_qsort_with_data(order, table->nsignals, sizeof *order, compare_signals, (void *)table);
    for (int32_t i = 0; i < table->nsignals; i++)
        POSI_TRY(number_signal(l, kind, table, order[i], &(*ids)[order[i]]));
    return posi_poll(l->err);
}

static bool tells_sights_apart(const lister *l)
{
    return posi_flat_reads_sight(l->flat) || posi_choice_reads(l->layout, POSI_ACT, POSI_EMIT);
}

/* List the choices, and number all the signals. */
static posi_status survey(lister *l)
{
    posi_auto int32_t *ids = NULL;
    const posi_table *sights, *moves;
    for (posi_moment at = {.step = l->step}; at.query < l->flat->nqueries; at.query++) {
        POSI_TRY(posi_flat_sights(l->flat, l->step, at.query, &sights, l->err));
        POSI_TRY(number_signals(l, SIGHTS, sights, &ids));
        for (at.sight = 0; at.sight < (tells_sights_apart(l) ? sights->nsignals : 1); at.sight++)
            for (at.act = 0; at.act < l->flat->nacts[at.query]; at.act++) {
                POSI_TRY(POSI_APPEND(l->choices, l->nchoices, l->err, at));
                POSI_TRY(check_size(l->flat->model, (double)(l->states * l->states) * l->nchoices,
                                    l->err));
                POSI_TRY(posi_flat_moves(l->flat, at, &moves, l->err));
                POSI_TRY(number_signals(l, OBSERVATIONS, moves, &ids));
            }
    }
    double cells = fmax((double)l->flat->nqueries * l->signals[SIGHTS].count,
                        (double)l->nchoices * l->signals[OBSERVATIONS].count);
    return check_size(l->flat->model, (double)l->states * cells, l->err);
}

static posi_status push_matrix(posi_maker *list, const double *numbers, size_t rows, size_t columns)
{
    posi_value matrix;
    POSI_TRY(posi_list_matrix(numbers, (int64_t)rows, (int64_t)columns, &matrix, list->err));
    posi_put_taken(list, NULL, matrix);
    return list->status;
}

static posi_status put_queries(lister *l, posi_maker *result)
{
    size_t count = (size_t)l->signals[SIGHTS].count;
    g_auto(posi_maker) queries = {.err = l->err}, matrices = {.err = l->err};
    posi_auto int32_t *ids = NULL;
    for (int32_t query = 0; query < l->flat->nqueries; query++) {
        const posi_table *table;
        POSI_SCRATCH(double, sight, l->states *count, l->err);
        POSI_TRY(posi_flat_sights(l->flat, l->step, query, &table, l->err));
        POSI_TRY(number_signals(l, SIGHTS, table, &ids));
        for (size_t s = 0; s < l->states; s++)
            for (size_t e = table->first[s]; e < table->first[s + 1]; e++)
                sight[s * count + (size_t)ids[table->entries[e].signal]] += table->entries[e].prob;
        POSI_TRY(push_matrix(&matrices, sight, l->states, count));
        posi_flat_put_query(l->flat, query, l->row);
        posi_put_query(&queries, NULL, l->layout, l->row);
    }
    posi_put_list(result, "queries", &queries);
    posi_put_list(result, "sights", &l->labels[SIGHTS]);
    posi_put_list(result, "sight", &matrices);
    return result->status;
}

/* Whether the choice in the row can be made in a state. */
static bool is_legal(const lister *l, posi_moment at, const posi_table *sights, int32_t state)
{
    const posi_layout *layout = l->layout;
    bool possible = !tells_sights_apart(l);
    for (size_t e = sights->first[state]; e < sights->first[state + 1]; e++)
        possible |= sights->entries[e].signal == at.sight;
    posi_flat_put_state(l->flat, state, l->row);
    return possible && posi_choice_is_legal(layout, POSI_QUERY, l->row) &&
           posi_choice_is_legal(layout, POSI_ACT, l->row);
}

static posi_status put_choices(lister *l, posi_maker *result)
{
    g_auto(posi_maker) labels = {.err = l->err}, legal = {.err = l->err}, paid = {.err = l->err};
    for (const posi_moment *at = l->choices; at < l->choices + l->nchoices; at++) {
        g_auto(posi_maker) record = {.err = l->err}, states = {.err = l->err};
        const posi_table *sights;
        const double *rewards;
        POSI_TRY(posi_flat_sights(l->flat, l->step, at->query, &sights, l->err));
        POSI_TRY(posi_flat_rewards(l->flat, *at, &rewards, l->err));
        posi_unset_all(l->row, l->layout->nvars);
        l->row[0] = l->step;
        posi_flat_put_query(l->flat, at->query, l->row);
        if (l->layout->query_max > 0)
            posi_put_query(&record, "query", l->layout, l->row);
        if (tells_sights_apart(l)) {
            posi_table_put(sights, at->sight, l->row);
            put_sight(&record, l->layout, l->row);
        }
        posi_flat_put_act(l->flat, at->query, at->act, l->row);
        posi_put_act(&record, l->layout, l->row);
        for (int32_t state = 0; state < l->flat->nstates; state++)
            posi_put_bool(&states, NULL, is_legal(l, *at, sights, state));
        posi_put_record(&labels, NULL, &record);
        posi_put_list(&legal, NULL, &states);
        posi_put_numbers(&paid, NULL, rewards, (int64_t)l->states);
    }
    posi_put_list(result, "choices", &labels);
    posi_put_list(result, "legal", &legal);
    posi_put_list(result, "reward", &paid);
    return result->status;
}

/* The chance of each next state and observation, from a state. */
static void find_outcomes(const lister *l, const posi_table *table, const int32_t *ids,
                          size_t state, double *outcomes)
{
    size_t count = (size_t)l->signals[OBSERVATIONS].count;
    memset(outcomes, 0, l->states * count * sizeof *outcomes);
    for (size_t e = table->first[state]; e < table->first[state + 1]; e++) {
        posi_entry entry = table->entries[e];
        outcomes[(size_t)entry.state * count + (size_t)ids[entry.signal]] += entry.prob;
    }
}

/* Clear `splits` if the observation depends on the old state, given the new one.
 * A state that none leads to has a uniform row. */
static posi_status split_move(const lister *l, const posi_table *table, const int32_t *ids,
                              double *transition, double *observation, bool *splits)
{
    size_t count = (size_t)l->signals[OBSERVATIONS].count;
    POSI_SCRATCH(double, outcomes, l->states *count, l->err);
    POSI_SCRATCH(bool, reached, l->states, l->err);
    for (size_t i = 0; i < l->states * count; i++)
        observation[i] = 1.0 / (double)count;
    for (size_t from = 0; from < l->states; from++) {
        POSI_TRY(posi_poll(l->err));
        find_outcomes(l, table, ids, from, outcomes);
        for (size_t to = 0; to < l->states; to++) {
            double chance = transition[from * l->states + to] =
                posi_sum(outcomes + to * count, count);
            for (size_t i = to * count; chance > 0 && i < (to + 1) * count; i++) {
                double given = outcomes[i] / chance;
                *splits &= !reached[to] || fabs(given - observation[i]) <= 1e-12 * given;
                observation[i] = given;
            }
            reached[to] |= chance > 0;
        }
    }
    return POSI_OK;
}

static posi_status put_outcomes(lister *l, posi_maker *result)
{
    size_t count = (size_t)l->signals[OBSERVATIONS].count;
    POSI_TRY(check_size(l->flat->model,
                        (double)(l->states * l->states) * l->nchoices * (double)count, l->err));
    POSI_SCRATCH(double, outcomes, l->states *count, l->err);
    g_auto(posi_maker) choices = {.err = l->err}, states = {.err = l->err};
    posi_auto int32_t *ids = NULL;
    for (const posi_moment *at = l->choices; at < l->choices + l->nchoices; at++) {
        const posi_table *table;
        POSI_TRY(posi_flat_moves(l->flat, *at, &table, l->err));
        POSI_TRY(number_signals(l, OBSERVATIONS, table, &ids));
        for (size_t state = 0; state < l->states; state++) {
            find_outcomes(l, table, ids, state, outcomes);
            POSI_TRY(push_matrix(&states, outcomes, l->states, count));
        }
        posi_put_list(&choices, NULL, &states);
    }
    posi_put_list(result, "outcome", &choices);
    return result->status;
}

static posi_status put_moves(const posi_call *call, lister *l, posi_maker *result)
{
    size_t count = (size_t)l->signals[OBSERVATIONS].count;
    POSI_SCRATCH(double, transition, l->states * l->states, l->err);
    POSI_SCRATCH(double, observation, l->states *count, l->err);
    g_auto(posi_maker) transitions = {.err = l->err}, observations = {.err = l->err};
    posi_auto int32_t *ids = NULL;
    bool splits = true;
    for (const posi_moment *at = l->choices; at < l->choices + l->nchoices; at++) {
        const posi_table *table;
        POSI_TRY(posi_flat_moves(l->flat, *at, &table, l->err));
        POSI_TRY(number_signals(l, OBSERVATIONS, table, &ids));
        POSI_TRY(split_move(l, table, ids, transition, observation, &splits));
        POSI_TRY(push_matrix(&transitions, transition, l->states, l->states));
        POSI_TRY(push_matrix(&observations, observation, l->states, count));
    }
    posi_put_list(result, "transition", &transitions);
    posi_put_list(result, "observations", &l->labels[OBSERVATIONS]);
    if (splits) {
        posi_put_list(result, "observation", &observations);
        posi_put(result, "outcome", posi_none());
        return result->status;
    }
    posi_put(result, "observation", posi_none());
    POSI_TRY(put_outcomes(l, result));
    posi_warn_at(call->span,
                 "in %s, what is seen after an act depends on the old state too, so `observation` "
                 "is none; use `outcome`, by choice, state, next state and observation",
                 l->flat->model->name);
    return POSI_OK;
}

static void put_states(const lister *l, posi_maker *result)
{
    g_auto(posi_maker) states = {.err = l->err}, record = {.err = l->err};
    for (int32_t state = 0; state < l->flat->nstates; state++) {
        posi_flat_put_state(l->flat, state, l->row);
        posi_put_cells(&record, l->layout, POSI_VISIBLE, l->row);
        posi_put_cells(&record, l->layout, POSI_HIDDEN, l->row);
        posi_put_record(&states, NULL, &record);
    }
    posi_put_list(result, "states", &states);
    posi_put_numbers(result, "start", l->flat->start, (int64_t)l->states);
}

posi_status posi_call_arrays(posi_call *call, posi_value *out, posi_error *err)
{
    const posi_model *model;
    int64_t step = 1;
    POSI_TRY(posi_arg_model(call, "m", &model, err));
    const posi_layout *layout = model->layout;
    POSI_TRY(posi_arg_whole(call, "step", 1, layout->horizon, &step, err));
    double states = posi_layout_states(layout);
    POSI_TRY(check_size(model, states * states * posi_choice_count(layout, POSI_QUERY, NULL), err));
    if (!posi_arg_given(call, "step") && posi_step_last_change(model) > 0)
        posi_warn_at(call->span,
                     "the rules of %s change with the step, and these are the arrays of "
                     "the first; `step` names another",
                     model->name);
    g_auto(lister) l = {layout, .step = (int32_t)step - 1, .states = (size_t)states,
                        .labels = {{.err = err}, {.err = err}}, .err = err};
    POSI_TRY(posi_flat_new(model, &l.flat, err));
    POSI_TRY(POSI_NEW(l.row, (size_t)layout->nvars, err));
    POSI_TRY(POSI_NEW(l.key, (size_t)layout->width, err));
    POSI_TRY(survey(&l));
    g_auto(posi_maker) result = {.err = err};
    put_states(&l, &result);
    POSI_TRY(put_queries(&l, &result));
    POSI_TRY(put_choices(&l, &result));
    POSI_TRY(put_moves(call, &l, &result));
    posi_put_number(&result, "horizon",
                    layout->horizon == POSI_ENDLESS ? (double)INFINITY : layout->horizon);
    posi_put_number(&result, "discount", layout->discount);
    return posi_make_record(&result, out);
}
