/* qtable.c - Lay out the tables, and find their contexts and arms. */
#include "learn/baselines/qtable.h"

/* A bandit's contexts are at most so many. Past the second, in bytes, no more are added. */
static const double FEW_CONTEXTS = 4096, MOST_BYTES = 256 << 20;

static void add_kind(const posi_layout *layout, posi_kind kind, int32_t *vars, int32_t *count)
{
    POSI_EACH (var, layout, kind)
        vars[(*count)++] = var;
}

static int32_t largest_shown(const posi_layout *layout)
{
    int32_t largest = 1;
    POSI_EACH (bit, layout, POSI_QUERIED)
        if (!layout->probe)
            largest = MAX(largest, layout->vars[layout->vars[bit].link].size);
    return largest;
}

/* Whether the context has the query and what it shows. */
static bool choose_context(posi_qtable *self, posi_decision decision, posi_arm_values *table)
{
    const posi_layout *layout = self->layout;
    bool bandit = self->window == POSI_BANDIT, acts = decision == POSI_ACT;
    double cases = posi_layout_joint_size(layout, POSI_VISIBLE) *
                   (acts ? posi_layout_joint_size(layout, POSI_EMIT) : 1);
    double sights =
        posi_choice_count(layout, POSI_QUERY, NULL) * pow(largest_shown(layout), layout->query_max);
    if (bandit && table->nvars == 0)
        return false;
    if (!bandit && layout->horizon != POSI_ENDLESS)
        add_kind(layout, POSI_STEP, table->seen, &table->nseen);
    bool basic = !bandit || cases <= FEW_CONTEXTS;
    bool whole = !bandit || cases * sights <= FEW_CONTEXTS;
    self->coarse |= !basic || (acts && !whole);
    if (basic)
        add_kind(layout, POSI_VISIBLE, table->seen, &table->nseen);
    if (basic && acts)
        add_kind(layout, POSI_EMIT, table->seen, &table->nseen);
    if (whole && acts) {
        add_kind(layout, POSI_QUERIED, table->seen, &table->nseen);
        add_kind(layout, POSI_HIDDEN, table->seen, &table->nseen);
    }
    return whole;
}

static size_t gather(int32_t count, const int32_t *vars, const int32_t *row, int32_t *cells)
{
    for (int32_t i = 0; i < count; i++)
        cells[i] = row[vars[i]];
    return (size_t)count * sizeof *cells;
}

static posi_status list_arms(const posi_layout *layout, posi_decision decision,
                             posi_arm_values *table, posi_error *err)
{
    POSI_SCRATCH(int32_t, row, 2 * (size_t)layout->width, err);
    int32_t *cells = row + layout->width, id;
    if (decision == POSI_QUERY) {
        posi_unset_all(row, layout->width);
        posi_choice_put(layout, POSI_QUERY, 0, row);
    }
    do {
        size_t size = gather(table->nvars, table->vars, row, cells);
        POSI_TRY(posi_index_add(&table->choices, cells, size, &id, NULL, err));
    } while (decision == POSI_QUERY ? posi_choice_next(layout, POSI_QUERY, row)
                                    : posi_layout_increment(layout, POSI_ACTION, row) ||
                                          posi_layout_increment(layout, POSI_PICK, row));
    table->narms = table->choices.count;
    return POSI_OK;
}

static posi_status number_arms(const posi_layout *layout, posi_arm_values *table, posi_error *err)
{
    double count = 0;
    table->stride = largest_shown(layout);
    POSI_TRY(POSI_NEW(table->first, layout->width, err));
    for (const int32_t *var = table->vars; var < table->vars + table->nvars; var++) {
        const posi_var *info = &layout->vars[*var];
        table->first[*var] = (int32_t)count;
        count += (double)info->size * (info->kind == POSI_PICK ? table->stride : 1);
        if (count > INT32_MAX)
            return posi_fail(err, POSI_ELIMIT, "%s has too many values to try each", info->name);
    }
    table->narms = (int32_t)count;
    return POSI_OK;
}

static posi_status lay_out(posi_qtable *self, posi_decision decision, posi_error *err)
{
    const posi_layout *layout = self->layout;
    posi_arm_values *table = &self->tables[decision];
    bool acts = decision == POSI_ACT;
    table->range = (posi_range){INFINITY, -INFINITY};
    POSI_TRY(POSI_NEW(table->vars, 2 * (size_t)layout->width, err));
    table->seen = table->vars + layout->width;
    add_kind(layout, acts ? POSI_PICK : POSI_QUERIED, table->vars, &table->nvars);
    if (acts)
        add_kind(layout, POSI_ACTION, table->vars, &table->nvars);
    bool sees = choose_context(self, decision, table);
    double count = acts ? posi_layout_joint_size(layout, POSI_PICK) * posi_action_count(layout)
                        : posi_choice_count(layout, POSI_QUERY, NULL);
    table->listed = count <= POSI_MOST_ARMS;
    if (self->window == POSI_BANDIT)
        table->listed &=
            acts ? sees || posi_layout_count(layout, POSI_PICK) == 0 : layout->query_max <= 1;
    if (table->listed)
        return list_arms(layout, decision, table, err);
    if (self->window == POSI_BANDIT)
        return number_arms(layout, table, err);
    posi_fail(err, POSI_ELIMIT, "q_learning lists the %s, and there are %.3g; the limit is %d",
              acts ? "acts" : "queries", count, POSI_MOST_ARMS);
    return posi_error_note(err, "ucb() and thompson() need no list");
}

posi_status posi_qtable_new(const posi_layout *layout, int32_t window, posi_qtable **out,
                            posi_error *err)
{
    g_autoptr(posi_qtable) self = NULL;
    POSI_TRY(POSI_NEW(self, 1, err));
    self->layout = posi_layout_ref(layout);
    self->window = window;
    POSI_TRY(lay_out(self, POSI_QUERY, err));
    POSI_TRY(lay_out(self, POSI_ACT, err));
    *out = g_steal_pointer(&self);
    return POSI_OK;
}

void posi_qtable_free(posi_qtable *self)
{
    if (!self)
        return;
    for (posi_arm_values *table = self->tables; table < self->tables + 2; table++) {
        posi_index_clear(&table->choices);
        posi_index_clear(&table->contexts);
        POSI_FREE(table->vars, table->first, table->visits, table->values);
    }
    posi_layout_unref(self->layout);
    posi_free(self);
}

void posi_qtable_remember(const posi_qtable *self, int32_t *past, const int32_t *row)
{
    size_t width = (size_t)self->layout->width;
    if (self->window <= 0)
        return;
    memmove(past + width, past, sizeof *past * (posi_qtable_past(self) - width));
    memcpy(past, row, sizeof *past * width);
    past[0] = 1; /* in place of the step: that there was one */
}

static size_t context_cells(const posi_qtable *self, const posi_arm_values *table)
{
    return table->nseen + posi_qtable_past(self);
}

int32_t posi_qtable_find(const posi_qtable *self, posi_decision decision, const int32_t *past,
                         const int32_t *row, int32_t *scratch)
{
    const posi_arm_values *table = &self->tables[decision];
    if (context_cells(self, table) == 0)
        return table->contexts.count - 1;
    gather(table->nseen, table->seen, row, scratch);
    if (self->window > 0)
        memcpy(scratch + table->nseen, past, sizeof *past * posi_qtable_past(self));
    return posi_index_find(&table->contexts, scratch, sizeof *scratch * context_cells(self, table));
}

static posi_status add_context(const posi_qtable *self, posi_arm_values *table, const int32_t *key,
                               int32_t *context, posi_error *err)
{
    size_t count = (size_t)table->contexts.count + 1;
    POSI_TRY(POSI_GROW(table->visits, count, err));
    POSI_TRY(POSI_GROW(table->values, count * table->narms, err));
    return posi_index_add(&table->contexts, key, sizeof *key * context_cells(self, table), context,
                          NULL, err);
}

posi_status posi_qtable_add(posi_qtable *self, posi_decision decision, const int32_t *past,
                            const int32_t *row, int32_t *scratch, int32_t *context, posi_error *err)
{
    posi_arm_values *table = &self->tables[decision];
    *context = posi_qtable_find(self, decision, past, row, scratch);
    size_t bytes = sizeof *scratch * context_cells(self, table) +
                   sizeof *table->values * ((size_t)table->narms + 1);
    if (*context < 0 && (double)table->contexts.count * (double)bytes < MOST_BYTES)
        return add_context(self, table, scratch, context, err);
    return POSI_OK;
}

int32_t posi_qtable_choice(const posi_arm_values *table, const int32_t *row, int32_t *scratch)
{
    if (table->narms == 1)
        return 0;
    return posi_index_find(&table->choices, scratch,
                           gather(table->nvars, table->vars, row, scratch));
}

int32_t posi_qtable_arm(const posi_qtable *self, const posi_arm_values *table, int32_t var,
                        int32_t value, const int32_t *row)
{
    const posi_layout *layout = self->layout;
    if (layout->vars[var].kind != POSI_PICK)
        return table->first[var] + value;
    bool shows = !layout->probe && value < posi_layout_count(layout, POSI_QUERIED);
    return table->first[var] + value * table->stride +
           (shows ? MAX(row[posi_layout_queryable(layout, value)], 0) : 0);
}

void posi_qtable_learn(posi_arm_values *table, int32_t context, int32_t arm, double amount,
                       double lag)
{
    posi_arm_value *value = &table->values[(size_t)context * table->narms + arm];
    value->count++;
    value->mean += (amount - value->mean) * (1 + lag) / (value->count + lag);
    value->width = 1 / sqrt(value->count);
    posi_range_include(&table->range, amount);
}

static posi_status keep_contexts(const posi_qtable *self, posi_arm_values *table,
                                 posi_ledger *ledger, posi_error *err)
{
    size_t cells = context_cells(self, table);
    size_t count =
        ledger->loading ? posi_ledger_count(ledger, "visits") : (size_t)table->contexts.count;
    if (ledger->loading && (posi_ledger_count(ledger, "contexts") != count * cells ||
                            posi_ledger_count(ledger, "means") != count * table->narms))
        return posi_ledger_refuse("contexts", err);
    POSI_SCRATCH(int32_t, keys, count * cells + 1, err);
    for (size_t i = 0; i < count && !ledger->loading; i++)
        memcpy(keys + i * cells, posi_index_key(&table->contexts, (int32_t)i),
               sizeof *keys * cells);
    POSI_TRY(posi_ledger_cells(ledger, "contexts", keys, count * cells, err));
    for (size_t i = 0; i < count && ledger->loading; i++) {
        int32_t context;
        POSI_TRY(add_context(self, table, keys + i * cells, &context, err));
        if ((size_t)context != i)
            return posi_ledger_refuse("contexts", err);
    }
    return posi_ledger_numbers(ledger, "visits", table->visits, count, POSI_ANY_COUNT, err);
}

static posi_status keep_values(posi_arm_values *table, posi_ledger *ledger, posi_error *err)
{
    size_t count = (size_t)table->contexts.count * table->narms;
    POSI_SCRATCH(double, counts, 2 * count + 1, err);
    double *means = counts + count, range[] = {table->range.low, table->range.high};
    for (size_t i = 0; i < count; i++) {
        counts[i] = table->values[i].count;
        means[i] = table->values[i].mean;
    }
    POSI_TRY(posi_ledger_numbers(ledger, "counts", counts, count, POSI_ANY_COUNT, err));
    POSI_TRY(posi_ledger_numbers(ledger, "means", means, count, POSI_ANY_NUMBER, err));
    POSI_TRY(posi_ledger_numbers(ledger, "range", range, 2, POSI_ANY_NUMBER, err));
    for (size_t i = 0; i < count && ledger->loading; i++)
        table->values[i] = (posi_arm_value){counts[i], means[i], 1 / sqrt(fmax(counts[i], 1))};
    if (ledger->loading)
        table->range = (posi_range){range[0], range[1]};
    return POSI_OK;
}

posi_status posi_qtable_keep(posi_qtable *self, posi_ledger *ledger, posi_error *err)
{
    for (posi_decision decision = POSI_QUERY; decision <= POSI_ACT; decision++) {
        posi_ledger part;
        POSI_TRY(posi_ledger_part(ledger, decision == POSI_QUERY ? "query" : "act", &part, err));
        POSI_TRY(keep_contexts(self, &self->tables[decision], &part, err));
        POSI_TRY(keep_values(&self->tables[decision], &part, err));
    }
    return POSI_OK;
}
