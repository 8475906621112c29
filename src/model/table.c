/* table.c - Build the sparse tables of the flat form, and read their signals. */
#include "model/table.h"

#include "base/index.h"
#include "base/process.h"
#include "model/row.h"
#include "model/step.h"

#include <stdlib.h>

posi_status posi_flat_poll(const posi_flat *flat, posi_error *err)
{
    if (posi_budget_seconds(&flat->budget) < 0)
        return posi_fail(err, POSI_ELIMIT, "there is no time to list the %d joint states of %s",
                         flat->nstates, flat->model->name);
    return posi_poll(err);
}

static const posi_index *list_of(const posi_flat *flat, posi_kind kind)
{
    return kind < POSI_HIDDEN ? &flat->lists.visible : &flat->lists.hidden;
}

void posi_flat_put_part(const posi_flat *flat, posi_kind kind, int32_t part, int32_t *frame)
{
    const posi_layout *layout = flat->model->layout;
    const posi_index *list = list_of(flat, kind);
    if (list->count > 0)
        memcpy(frame + layout->first[kind], posi_index_key(list, part),
               posi_index_key_size(list, part));
    else
        posi_layout_decode(layout, kind, part, frame);
}

int32_t posi_flat_get_part(const posi_flat *flat, posi_kind kind, const int32_t *frame)
{
    const posi_layout *layout = flat->model->layout;
    const posi_index *list = list_of(flat, kind);
    return list->count > 0
               ? posi_index_find(list, frame + layout->first[kind], posi_index_key_size(list, 0))
               : (int32_t)posi_layout_encode(layout, kind, frame);
}

void posi_flat_put_state(const posi_flat *flat, int32_t state, int32_t *frame)
{
    posi_flat_put_part(flat, POSI_VISIBLE, state / flat->nhidden, frame);
    posi_flat_put_part(flat, POSI_HIDDEN, state % flat->nhidden, frame);
}

void posi_flat_next_state(const posi_flat *flat, int32_t state, int32_t *frame)
{
    if (state == 0 || posi_flat_is_listed(flat))
        posi_flat_put_state(flat, state, frame);
    else if (!posi_layout_increment(flat->model->layout, POSI_HIDDEN, frame))
        posi_layout_increment(flat->model->layout, POSI_VISIBLE, frame);
}

enum { MAX_ROW = 1 << 24 }; /* outcomes from one state, before equal ones are merged */

struct posi_signals {
    posi_index index;
};

typedef struct {
    const posi_flat *flat;
    posi_table *table;
    posi_stage stage;
    int32_t state, *signal, *spare;
    size_t count;
} builder;

void posi_table_free(posi_table *table)
{
    if (!table)
        return;
    posi_index_clear(&table->lookup->index);
    g_free(table->lookup);
    POSI_FREE(table->first, table->entries, table->cells, table->shown);
    g_free(table);
}

static posi_status add_entry(builder *b, const int32_t *frame, int32_t state, double prob,
                             posi_error *err)
{
    if (prob <= 0)
        return POSI_OK;
    posi_table *table = b->table;
    size_t n = (size_t)table->ncells;
    if (b->count - table->first[b->state] >= MAX_ROW)
        return posi_fail(err, POSI_ELIMIT,
                         "one step of %s has more than the limit of %d outcomes that can be listed",
                         b->flat->model->name, MAX_ROW);
    for (size_t i = 0; i < n; i++)
        b->signal[i] = frame[table->cells[i]];
    int32_t signal;
    bool added;
    POSI_TRY(
        posi_index_add(&table->lookup->index, b->signal, n * sizeof *frame, &signal, &added, err));
    if (added) {
        POSI_TRY(POSI_GROW(table->shown, n * (size_t)++table->nsignals, err));
        for (size_t i = 0; i < n; i++)
            table->shown[signal * n + i] = b->signal[i];
    }
    return POSI_APPEND(table->entries, b->count, err, (posi_entry){signal, state, prob});
}

static posi_status add_outcome(void *context, int32_t *frame, double prob, posi_error *err)
{
    builder *b = context;
    if (b->stage == POSI_STAGE_SIGHT)
        return add_entry(b, frame, b->state, prob, err);
    const posi_layout *layout = b->flat->model->layout;
    int32_t visible = posi_flat_get_part(b->flat, POSI_NEXT_VISIBLE, frame);
    int32_t hidden = posi_flat_get_part(b->flat, POSI_NEXT_HIDDEN, frame);
    int32_t next = visible * b->flat->nhidden + hidden;
    double survival = posi_step_survival(b->flat->model, frame);
    if (visible < 0 || hidden < 0) {
        frame = memcpy(b->spare, frame, sizeof *frame * (size_t)layout->width);
        next = b->state;
        posi_flat_put_part(b->flat, POSI_NEXT_VISIBLE, next / b->flat->nhidden, frame);
    }
    frame[layout->first[POSI_ENDED]] = 0;
    POSI_TRY(add_entry(b, frame, next, prob * survival, err));
    frame[layout->first[POSI_ENDED]] = 1;
    return add_entry(b, frame, next, prob * (1 - survival), err);
}

/* Sort the row just made, and add up the outcomes that differ only in their noise. */
static void close_row(builder *b)
{
    posi_entry *row = b->table->entries + b->table->first[b->state];
    size_t count = b->count - b->table->first[b->state], kept = 1, ordered = 1;
    while (ordered < count && posi_entry_compare(&row[ordered - 1], &row[ordered]) <= 0)
        ordered++;
    if (ordered < count)
        qsort(row, count, sizeof *row, posi_entry_compare);
    for (size_t i = 1; i < count; i++) {
        if (row[i].signal == row[kept - 1].signal && row[i].state == row[kept - 1].state)
            row[kept - 1].prob += row[i].prob;
        else
            row[kept++] = row[i];
    }
    b->table->first[b->state + 1] = b->count -= count - kept;
}

static void list_cells(const posi_layout *layout, posi_stage stage, const int32_t *frame,
                       posi_table *table)
{
    if (stage == POSI_STAGE_MOVE) {
        for (int32_t v = layout->first[POSI_NEXT_VISIBLE]; v < layout->first[POSI_HIDDEN]; v++)
            table->cells[table->ncells++] = v;
        return;
    }
    POSI_EACH (v, layout, POSI_EMIT)
        table->cells[table->ncells++] = v;
    POSI_EACH (bit, layout, POSI_QUERIED)
        if (posi_row_shown(layout, frame, bit) >= 0)
            table->cells[table->ncells++] = layout->vars[bit].link;
}

posi_status posi_table_build(const posi_flat *flat, posi_stage stage, int32_t *frame,
                             posi_table **out, posi_error *err)
{
    const posi_layout *layout = flat->model->layout;
    g_autoptr(posi_table) table = g_new0(posi_table, 1);
    table->lookup = g_new0(struct posi_signals, 1);
    POSI_SCRATCH(int32_t, signal, 2 * (size_t)layout->width, err);
    POSI_TRY(POSI_NEW(table->cells, (size_t)layout->width, err));
    POSI_TRY(POSI_NEW(table->first, (size_t)flat->nstates + 1, err));
    list_cells(layout, stage, frame, table);

    builder b = {.flat = flat, .table = table, .stage = stage, .signal = signal};
    b.spare = signal + layout->width;
    for (size_t checked = 0; b.state < flat->nstates; b.state++) {
        posi_flat_next_state(flat, b.state, frame);
        POSI_TRY(posi_step_expand_stage(flat->model, stage, frame, add_outcome, &b, err));
        close_row(&b);
        if (b.count - checked < 1 << 18)
            continue;
        /* Judge the rest by the rows so far, so that a hopeless table is refused at once. */
        checked = b.count;
        double rest = (double)b.count / (b.state + 1) * (flat->nstates - b.state - 1);
        POSI_TRY(posi_memory_check(rest * sizeof(posi_entry), "the joint transitions", err));
        POSI_TRY(posi_flat_poll(flat, err));
    }
    *out = g_steal_pointer(&table);
    return POSI_OK;
}

void posi_table_put(const posi_table *table, int32_t signal, int32_t *row)
{
    for (int32_t i = 0; i < table->ncells; i++)
        row[table->cells[i]] = table->shown[(size_t)signal * table->ncells + i];
}

int32_t posi_table_get(const posi_table *table, const int32_t *row)
{
    int32_t few[64];
    g_autofree int32_t *many = table->ncells > 64 ? g_new(int32_t, table->ncells) : NULL;
    int32_t *signal = many ? many : few;
    for (int32_t i = 0; i < table->ncells; i++)
        signal[i] = row[table->cells[i]];
    return posi_index_find(&table->lookup->index, signal, (size_t)table->ncells * sizeof *signal);
}

bool posi_table_ends(const posi_table *table, int32_t signal)
{
    return table->shown[((size_t)signal + 1) * table->ncells - 1];
}
