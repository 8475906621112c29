/* arm_rules.c - Run one arm's rules in every case, on a frame in which all else is 0. */
#include "model/arm_rules.h"

#include "base/process.h"
#include "model/step.h"

#include <stdlib.h>

#define MOST_ENTRIES 1e8
enum { ALLOWS = POSI_STAGES };

void posi_arm_runner_clear(posi_arm_runner *r)
{
    for (size_t i = 0; i < G_N_ELEMENTS(r->lists); i++)
        posi_free(r->lists[i].rules);
    POSI_FREE(r->frame, r->first_sight, r->first_move, r->sights, r->moves, r->amounts);
}

static const posi_model *model_of(const posi_arm_runner *r)
{
    return r->tables->arms->model;
}

static posi_status count_entries(posi_arm_runner *r, double count, posi_error *err)
{
    if ((r->entries += count) <= MOST_ENTRIES)
        return POSI_OK;
    return posi_fail(err, POSI_ELIMIT,
                     "the tables of the arms of %s would have more than %.0g entries",
                     model_of(r)->name, MOST_ENTRIES);
}

static posi_status list_rules(posi_arm_runner *r, unsigned chosen, posi_error *err)
{
    const posi_model *model = model_of(r);
    int32_t count = 0, *first = r->lists[chosen].first;
    for (int part = -1; part < POSI_NAMINGS; part++) {
        const posi_arm *arm = part < 0 ? r->table->codes->arm : &r->tables->arms->lent[part];
        if (part >= 0 && !(chosen >> part & 1))
            continue;
        POSI_TRY(POSI_GROW(r->lists[chosen].rules, (size_t)count + arm->nrules + 1, err));
        memcpy(r->lists[chosen].rules + count, arm->rules, sizeof(int32_t) * arm->nrules);
        count += arm->nrules;
    }
    qsort(r->lists[chosen].rules, (size_t)count, sizeof(int32_t), posi_compare_int32);
    for (int stage = 1; stage <= ALLOWS; stage++)
        for (first[stage] = first[stage - 1];
             first[stage] < count && r->lists[chosen].rules[first[stage]] < model->first[stage];)
            first[stage]++;
    first[ALLOWS + 1] = count;
    return POSI_OK;
}

#define EACH_RULE(rule, r, stage)                                                                  \
    for (const int32_t *(rule) =                                                                   \
             (r)->lists[(r)->chosen].rules + (r)->lists[(r)->chosen].first[stage];                 \
         (rule) < (r)->lists[(r)->chosen].rules + (r)->lists[(r)->chosen].first[(stage) + 1];      \
         (rule)++)

static posi_status expand(posi_arm_runner *r, posi_stage stage, posi_visit visit, posi_error *err)
{
    const int32_t *first = r->lists[r->chosen].first + stage;
    return posi_step_expand(model_of(r), first[1] - first[0], r->lists[r->chosen].rules + first[0],
                            r->frame, visit, r, err);
}

static void find_others(posi_arm_runner *r)
{
    const posi_arms *arms = r->tables->arms;
    const posi_layout *layout = arms->model->layout;
    const posi_arm *arm = r->table->codes->arm;
    int32_t pick = 0, name = 0, positions = posi_layout_count(layout, POSI_QUERIED);
    while (pick < posi_arm_count(arm, POSI_QUERIED) &&
           posi_arm_vars(arm, POSI_QUERIED)[pick] == layout->first[POSI_QUERIED] + pick)
        pick++;
    while (name < arm->nnames && arm->names[name] == name)
        name++;
    bool none_is_other = layout->query_min == 0 && !arm->is_empty;
    r->others[POSI_BY_PICK] = pick < positions || none_is_other || !arms->picks ? pick : -1;
    r->others[POSI_BY_SELECTOR] =
        arms->selector < 0 || name < layout->vars[arms->selector].size ? name : -1;
}

static int32_t query_size(const posi_arm_codes *codes, int32_t query)
{
    return posi_arm_query_is_empty(codes, query) ? 0 : __builtin_popcount((unsigned)query);
}

static void put_query(posi_arm_runner *r, int32_t query)
{
    const posi_arm_codes *codes = r->table->codes;
    const posi_layout *layout = model_of(r)->layout;
    int32_t other = r->others[POSI_BY_PICK];
    posi_code_write(&codes->bits, 0, posi_arm_query_is_empty(codes, query) ? 0 : query, r->frame);
    r->query = query;
    r->chosen = posi_arm_chosen_early(codes, query);
    if (layout->query_max == 1 && other >= 0 && other < posi_layout_count(layout, POSI_QUERIED))
        r->frame[layout->first[POSI_QUERIED] + other] = !r->chosen;
}

/* Leave the queried bits as another arm expects them. */
static void clear_query(posi_arm_runner *r)
{
    const posi_layout *layout = model_of(r)->layout;
    int32_t other = r->others[POSI_BY_PICK];
    posi_code_write(&r->table->codes->bits, 0, 0, r->frame);
    if (other >= 0 && other < posi_layout_count(layout, POSI_QUERIED))
        r->frame[layout->first[POSI_QUERIED] + other] = 0;
}

/* Write the use of each resource by the choices in the frame, or by its query alone. */
static void charge(const posi_arm_runner *r, bool acted, double *amounts)
{
    const posi_arms *arms = r->tables->arms;
    const posi_arm_codes *codes = r->table->codes;
    const posi_charge *c = codes->arm->charges;
    for (int32_t i = 1 + r->tables->nmeasures, k = 0; i < r->table->width; i++) {
        int32_t resource = r->table->columns[i] - posi_resource_column(r->tables, 0);
        double use = 0;
        if (resource == arms->query)
            use = posi_arm_query_is_empty(codes, r->query) ? arms->model->layout->query_max
                                                           : query_size(codes, r->query);
        for (posi_chosen_by naming = 0; naming < POSI_NAMINGS; naming++)
            use += resource == arms->named[naming] && r->chosen >> naming & 1;
        for (; k < codes->arm->ncharges && c[k].resource == resource; k++)
            use += c[k].weights[r->frame[c[k].var]];
        amounts[i] = acted || arms->resources[resource].of_query ? use : 0;
    }
}

posi_status posi_arm_runner_begin(posi_arm_runner *r, posi_arm_table *table, posi_error *err)
{
    const posi_arm_codes *codes = table->codes;
    r->table = table;
    if (!r->frame)
        POSI_TRY(POSI_NEW(r->frame, model_of(r)->layout->nvars, err));
    for (unsigned chosen = 0; chosen < G_N_ELEMENTS(r->lists); chosen++)
        POSI_TRY(list_rules(r, chosen, err));
    find_others(r);
    for (int32_t query = 0; query < codes->nqueries; query++) {
        put_query(r, query);
        charge(r, false, table->asks + (size_t)query * table->width);
    }
    clear_query(r);
    return POSI_OK;
}

bool posi_arm_runner_reads_step(const posi_arm_runner *r)
{
    unsigned all = G_N_ELEMENTS(r->lists) - 1;
    for (int32_t i = 0; i < r->lists[all].first[ALLOWS + 1]; i++)
        if (posi_arms_root(model_of(r), r->lists[all].rules[i])->var ==
            model_of(r)->layout->first[POSI_STEP])
            return true;
    return false;
}

/* Outcomes that differ only in their noise tend to follow each other. */
static posi_status add_draw(posi_arm_runner *r, int32_t first, posi_arm_draw draw, posi_error *err)
{
    for (int32_t i = r->nmoves - 1; i >= MAX(first, r->nmoves - 8); i--) {
        if (r->moves[i].seen == draw.seen && r->moves[i].hidden == draw.hidden) {
            r->moves[i].prob += draw.prob;
            return count_entries(r, 1, err);
        }
    }
    POSI_TRY(POSI_APPEND(r->moves, r->nmoves, err, draw));
    return count_entries(r, 1, err);
}

static posi_status add_start(void *runner, int32_t *frame, double prob, posi_error *err)
{
    posi_arm_runner *r = runner;
    const posi_arm_codes *codes = r->table->codes;
    return add_draw(r, 0,
                    (posi_arm_draw){posi_code_read(&codes->visible, 0, frame),
                                    posi_code_read(&codes->hidden, 0, frame), prob},
                    err);
}

posi_status posi_arm_run_start(posi_arm_runner *r, posi_error *err)
{
    r->nmoves = r->frame[0] = 0;
    r->chosen = 0;
    return expand(r, POSI_STAGE_START, add_start, err);
}

static posi_status add_move(void *runner, int32_t *frame, double prob, posi_error *err)
{
    posi_arm_runner *r = runner;
    const posi_model *model = model_of(r);
    const posi_arm_codes *codes = r->table->codes;
    double *amounts = r->amounts + (size_t)r->nrows * r->table->width;
    EACH_RULE (rule, r, POSI_STAGE_REWARD)
        amounts[r->column_of ? r->column_of[*rule - model->first[POSI_STAGE_REWARD]] : 0] +=
            prob * posi_diagram_walk(model->rules[*rule].root, frame)->mean;
    return add_draw(r, r->first_move[r->nrows],
                    (posi_arm_draw){posi_code_read(&codes->outcome, r->chosen, frame),
                                    posi_code_read(&codes->next_hidden, 0, frame), prob},
                    err);
}

/* Write an act to the frame, and tell whether it is legal there. */
static bool put_act(posi_arm_runner *r, int32_t act)
{
    const posi_arm_codes *codes = r->table->codes;
    posi_arm_choice choice;
    if (!posi_arm_decode(codes, r->query, act, &choice))
        return false;
    if (choice.pick < 0 && (choice.pick = r->others[POSI_BY_PICK]) < 0)
        return false;
    if (choice.name < 0 && codes->arms->selector >= 0 &&
        (choice.name = r->others[POSI_BY_SELECTOR]) < 0)
        return false;
    posi_arm_write_act(codes, &choice, r->frame);
    r->chosen = choice.chosen;
    EACH_RULE (rule, r, ALLOWS)
        if (posi_diagram_walk(posi_arms_root(model_of(r), *rule), r->frame)->mean == 0)
            return false;
    return true;
}

static posi_status add_case(void *runner, int32_t *frame, double prob, posi_error *err)
{
    posi_arm_runner *r = runner;
    const posi_arm_codes *codes = r->table->codes;
    size_t width = (size_t)r->table->width, rows = (size_t)r->nrows + codes->nacts;
    unsigned early = posi_arm_chosen_early(codes, r->query);
    POSI_TRY(count_entries(r, (double)codes->nacts * (double)width, err));
    POSI_TRY(POSI_APPEND(r->sights, r->nsights, err,
                         (posi_arm_draw){posi_code_read(&codes->sight, early, frame),
                                         posi_code_read(&codes->hidden, 0, frame), prob}));
    POSI_TRY(POSI_GROW(r->first_move, rows + 1, err));
    POSI_TRY(POSI_GROW(r->amounts, rows * width, err));
    for (int32_t act = 0; act < codes->nacts; act++) {
        double *amounts = r->amounts + r->nrows * width;
        posi_fill(amounts, (int64_t)width, 0);
        if (put_act(r, act)) {
            charge(r, true, amounts);
            POSI_TRY(expand(r, POSI_STAGE_MOVE, add_move, err));
        }
        r->first_move[++r->nrows] = r->nmoves;
    }
    return POSI_OK;
}

static bool has_legal_size(const posi_arm_runner *r, int32_t query)
{
    const posi_layout *layout = model_of(r)->layout;
    const posi_arm_codes *codes = r->table->codes;
    int32_t size = query_size(codes, query);
    int32_t elsewhere = posi_layout_count(layout, POSI_QUERIED) - codes->bits.count;
    return size <= layout->query_max && size + elsewhere >= layout->query_min;
}

posi_status posi_arm_run_step(posi_arm_runner *r, int32_t step, posi_error *err)
{
    const posi_arm_codes *codes = r->table->codes;
    double count = (double)codes->visible.size * codes->nqueries * codes->hidden.size;
    /* Refuse at once what is sure to be too much. */
    POSI_TRY(count_entries(r, count * codes->nacts, err));
    r->entries -= count * (codes->nacts - 1);
    POSI_TRY(POSI_GROW(r->first_sight, (size_t)count + 1, err));
    POSI_TRY(POSI_GROW(r->first_move, 1, err));
    r->frame[0] = step;
    r->nsights = r->nmoves = r->nrows = r->nfirsts = 0;
    for (int32_t visible = 0; visible < codes->visible.size; visible++) {
        POSI_TRY(posi_poll(err));
        posi_code_write(&codes->visible, 0, visible, r->frame);
        for (int32_t query = 0; query < codes->nqueries; query++) {
            for (int32_t hidden = 0; hidden < codes->hidden.size; hidden++) {
                put_query(r, query);
                posi_code_write(&codes->hidden, 0, hidden, r->frame);
                if (has_legal_size(r, query))
                    POSI_TRY(expand(r, POSI_STAGE_SIGHT, add_case, err));
                r->first_sight[++r->nfirsts] = r->nsights;
            }
        }
    }
    clear_query(r);
    return POSI_OK;
}
