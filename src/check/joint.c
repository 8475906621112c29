/* joint.c - Move weights on joint states through a step, within a budget of work. */
#include "check/joint.h"

#include "model/choice.h"
#include "model/row.h"

#include <math.h>
#include <stdlib.h>

enum { STATE_WORK = 100, REQUEST_WORK = 100, OUTCOME_WORK = 60, SAMPLES = 8 };

static posi_status refuse(const posi_model *model, posi_error *err)
{
    double queries = posi_choice_count(model->layout, POSI_QUERY, NULL);
    g_autofree char *under = NULL;
    if (queries > 1)
        under =
            g_strdup_printf(" under %s queries", isfinite(queries) ? posi_number_brief(queries).text
                                                                   : "more than 1e+308");
    return posi_fail(err, POSI_ELIMIT, "following the %s joint states of %s%s is too much work",
                     posi_power_text(posi_log10_states(model->layout)).text, model->name,
                     under ? under : "");
}

posi_status posi_joint_foresee(const posi_joint *joint, double work, posi_error *err)
{
    return work <= posi_budget_left(joint->budget) ? POSI_OK : refuse(joint->model, err);
}

posi_status posi_joint_foresee_each(const posi_joint *joint, double work, posi_error *err)
{
    return posi_joint_foresee(joint, work * (1 + joint->budget->repeats), err);
}

posi_status posi_joint_spend(posi_joint *joint, double work, posi_error *err)
{
    POSI_TRY(posi_joint_foresee(joint, work, err));
    return posi_budget_spend(joint->budget, work, err, "following the joint states");
}

posi_status posi_joint_init(posi_joint *joint, const posi_model *model, posi_budget *budget,
                            posi_error *err)
{
    const posi_layout *layout = model->layout;
    *joint = (posi_joint){.model = model, .budget = budget};
    double states = pow(10, posi_log10_states(layout));
    POSI_TRY(posi_joint_foresee(
        joint, 10 * STATE_WORK * states * posi_choice_count(layout, POSI_QUERY, NULL), err));
    POSI_TRY(posi_joint_spend(joint, STATE_WORK * states, err));
    POSI_TRY(POSI_NEW(joint->frame, layout->nvars, err));
    POSI_TRY(posi_flat_new(model, &joint->flat, err));
    posi_entry *all;
    POSI_TRY(POSI_ARENA_NEW(&joint->arena, all, joint->flat->nstates, err));
    for (int32_t state = 0; state < joint->flat->nstates; state++)
        all[state] = (posi_entry){0, state, 1};
    joint->all = (posi_weights){all, (size_t)joint->flat->nstates};
    return POSI_OK;
}

void posi_joint_clear(posi_joint *joint)
{
    posi_flat_unref(joint->flat);
    POSI_FREE(joint->frame, joint->tables, joint->effects, joint->sums);
    posi_index_clear(&joint->moments);
    posi_arena_clear(&joint->arena);
    *joint = (posi_joint){0};
}

/* About what a stage's table costs to make, from the first outcomes of a few states. */
static double table_work(posi_joint *joint, posi_moment moment, posi_stage stage)
{
    const posi_model *model = joint->model;
    int32_t *frame = joint->frame, nstates = joint->flat->nstates;
    int32_t samples = MIN(SAMPLES, nstates);
    frame[0] = moment.step;
    posi_flat_put_query(joint->flat, moment.query, frame);
    posi_choice_put(joint->model->layout, POSI_ACT, moment.act, frame);
    double outcomes = 0;
    for (int64_t i = 0; i < samples; i++) {
        posi_flat_put_state(joint->flat, (int32_t)(i * (nstates - 1) / MAX(samples - 1, 1)), frame);
        double count = 1;
        for (int32_t r = model->first[POSI_STAGE_SIGHT]; r < model->first[stage + 1]; r++) {
            const posi_rule *rule = &model->rules[r];
            const posi_node *leaf = posi_diagram_walk(rule->root, frame);
            count *= rule->stage == stage ? leaf->count : 1;
            for (int32_t t = 0; t < rule->ntargets; t++)
                frame[rule->targets[t]] = leaf->values[t];
        }
        outcomes += count / samples;
    }
    return nstates * (STATE_WORK + outcomes * (OUTCOME_WORK + 2.0 * model->layout->nvars));
}

/* For each signal of a move, the first that differs from it only in the next visible values. */
static posi_status find_alike(const posi_layout *layout, const posi_table *table, int32_t *alike,
                              posi_error *err)
{
    g_auto(posi_index) keys = {0};
    POSI_SCRATCH(int32_t, key, table->ncells, err);
    POSI_SCRATCH(int32_t, first, table->nsignals, err);
    for (int32_t signal = 0; signal < table->nsignals; signal++) {
        int32_t id;
        bool added;
        for (int32_t i = 0; i < table->ncells; i++)
            if (layout->vars[table->cells[i]].kind != POSI_NEXT_VISIBLE)
                key[i] = table->shown[(size_t)signal * table->ncells + i];
        POSI_TRY(posi_index_add(&keys, key, table->ncells * sizeof *key, &id, &added, err));
        if (added)
            first[id] = signal;
        alike[signal] = first[id];
    }
    return POSI_OK;
}

/* Replace a move table by a copy whose signals leave the visible values to the next sight. */
static posi_status hide_next_visible(posi_joint *joint, const posi_table **moves, posi_error *err)
{
    const posi_table *table = *moves;
    POSI_SCRATCH(int32_t, alike, table->nsignals, err);
    POSI_TRY(find_alike(joint->model->layout, table, alike, err));
    size_t count = table->first[joint->flat->nstates];
    posi_table *copy = posi_arena_copy(&joint->arena, table, sizeof *table, err);
    posi_entry *entries = posi_arena_alloc(&joint->arena, count, sizeof *entries, err);
    POSI_NEED(copy && entries);
    for (size_t i = 0; i < count; i++) {
        posi_entry entry = table->entries[i];
        entries[i] =
            (posi_entry){alike[entry.signal],
                         posi_table_ends(table, entry.signal) ? 0 : entry.state, entry.prob};
    }
    for (const size_t *first = table->first; first < table->first + joint->flat->nstates; first++)
        qsort(entries + first[0], first[1] - first[0], sizeof *entries, posi_entry_compare);
    copy->entries = entries;
    *moves = copy;
    return POSI_OK;
}

static posi_status fetch_table(posi_joint *joint, posi_moment moment, posi_stage stage,
                               const posi_table **out, posi_error *err)
{
    double work = table_work(joint, moment, stage);
    POSI_TRY(posi_joint_spend(joint, 10.0 * SAMPLES * joint->model->layout->nvars, err));
    /* Queries often share their moves. */
    POSI_TRY(stage == POSI_STAGE_SIGHT ? posi_joint_foresee_each(joint, work, err)
                                       : posi_joint_foresee(joint, work, err));
    POSI_TRY(stage == POSI_STAGE_SIGHT
                 ? posi_flat_sights(joint->flat, moment.step, moment.query, out, err)
                 : posi_flat_moves(joint->flat, moment, out, err));
    int32_t id = (*out)->id;
    POSI_TRY(POSI_GROW(joint->tables, (size_t)id + 1, err));
    if (!joint->tables[id]) {
        POSI_TRY(posi_joint_spend(joint, work, err));
        if (stage == POSI_STAGE_MOVE && joint->flat->nvisible > 1)
            POSI_TRY(hide_next_visible(joint, out, err));
        joint->tables[id] = *out;
    }
    *out = joint->tables[id];
    return POSI_OK;
}

/* Where the answer to a request is kept; it has no items at first. A sight is kept as the one
 * effect of a moment whose own sight is -1. */
static posi_status find_request(posi_joint *joint, posi_moment moment, posi_effects **kept,
                                posi_error *err)
{
    int32_t id;
    moment.step = posi_model_phase(joint->model, moment.step);
    if (moment.sight > 0 && !posi_flat_reads_sight(joint->flat))
        moment.sight = 0;
    POSI_TRY(posi_joint_spend(joint, REQUEST_WORK, err));
    POSI_TRY(POSI_GROW(joint->effects, (size_t)joint->moments.count + 1, err));
    POSI_TRY(posi_index_add(&joint->moments, &moment, sizeof moment, &id, NULL, err));
    *kept = &joint->effects[id];
    return POSI_OK;
}

static posi_status find_table(posi_joint *joint, posi_moment moment, posi_stage stage,
                              const posi_table **out, posi_error *err)
{
    posi_effects *kept;
    POSI_TRY(find_request(joint, moment, &kept, err));
    if (!kept->items) {
        posi_effect effect = {moment.act, 1, NULL};
        POSI_TRY(fetch_table(joint, moment, stage, &effect.table, err));
        *kept = (posi_effects){1, posi_arena_copy(&joint->arena, &effect, sizeof effect, err)};
        POSI_NEED(kept->items);
    }
    *out = kept->items->table;
    return POSI_OK;
}

posi_status posi_joint_sights(posi_joint *joint, int32_t step, int32_t query,
                              const posi_table **out, posi_error *err)
{
    return find_table(joint, (posi_moment){step, query, -1, 0}, POSI_STAGE_SIGHT, out, err);
}

posi_status posi_joint_moves(posi_joint *joint, posi_moment moment, const posi_table **out,
                             posi_error *err)
{
    return find_table(joint, moment, POSI_STAGE_MOVE, out, err);
}

static posi_status list_effects(posi_joint *joint, posi_moment moment, posi_effects *out,
                                posi_error *err)
{
    g_auto(posi_index) tables = {0};
    int32_t nacts = joint->flat->nacts[moment.query];
    POSI_SCRATCH(posi_effect, effects, nacts, err);
    for (moment.act = 0; moment.act < nacts; moment.act++) {
        const posi_table *table;
        int32_t id;
        POSI_TRY(fetch_table(joint, moment, POSI_STAGE_MOVE, &table, err));
        POSI_TRY(posi_index_add(&tables, &table->id, sizeof table->id, &id, NULL, err));
        if (!effects[id].table)
            effects[id] = (posi_effect){moment.act, 0, table};
        effects[id].copies++;
    }
    out->count = tables.count;
    out->items = posi_arena_copy(&joint->arena, effects, tables.count * sizeof *effects, err);
    return out->items ? POSI_OK : POSI_ELIMIT;
}

posi_status posi_joint_effects(posi_joint *joint, posi_moment moment, posi_effects *out,
                               posi_error *err)
{
    posi_effects *kept;
    moment.act = -1;
    POSI_TRY(find_request(joint, moment, &kept, err));
    if (!kept->items)
        POSI_TRY(list_effects(joint, moment, kept, err));
    *out = *kept;
    return POSI_OK;
}

posi_status posi_joint_push(posi_joint *joint, const posi_table *table, posi_weights from,
                            posi_spread *to, posi_error *err)
{
    POSI_TRY(posi_joint_spend(joint, REQUEST_WORK + posi_push_work(joint->flat, table, from), err));
    return posi_push(joint->flat, table, from, &joint->sums, to, err);
}

posi_status posi_joint_see(posi_joint *joint, int32_t step, int32_t query, posi_weights from,
                           posi_spread *to, posi_error *err)
{
    const posi_table *table;
    POSI_TRY(posi_joint_sights(joint, step, query, &table, err));
    return posi_joint_push(joint, table, from, to, err);
}

posi_status posi_joint_put_sight(posi_joint *joint, posi_moment moment, int32_t state, int32_t *row,
                                 posi_error *err)
{
    const posi_layout *layout = joint->model->layout;
    const posi_table *table;
    POSI_TRY(posi_joint_sights(joint, moment.step, moment.query, &table, err));
    posi_row_open(layout, moment.step, NULL, row);
    posi_flat_put_query(joint->flat, moment.query, row);
    posi_layout_decode(layout, POSI_VISIBLE, state / joint->flat->nhidden, row);
    posi_table_put(table, moment.sight, row);
    return POSI_OK;
}

posi_status posi_joint_put_move(posi_joint *joint, posi_moment moment, int32_t signal, int32_t *row,
                                posi_error *err)
{
    const posi_table *table;
    POSI_TRY(posi_joint_moves(joint, moment, &table, err));
    posi_choice_put(joint->model->layout, POSI_ACT, moment.act, row);
    posi_table_put(table, signal, row);
    return POSI_OK;
}
