/* factor_compile.c - From a table's overlapping entries to its decision diagram.
 * The entries are split by one variable after another. Values that no entry names are handled
 * together, and entries that a later one hides are dropped, so wildcards are never expanded. */
#include "io/classic/factor.h"

#include "base/index.h"
#include "base/process.h"
#include "base/text.h"
#include "base/vector.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Entries by number, oldest first. */
typedef struct {
    int32_t *ids;
    int32_t count;
} entries;

/* The workspace of one variable: parents in the order of diagrams, then targets. */
typedef struct {
    int32_t column, var, size;
    int32_t value; /* on the path being followed */
    int32_t *wild, nwild;
    uint64_t *named; /* value << 32 | entry, ascending */
    int32_t nnamed;
    int32_t *merged, *starts;
    const posi_node **children;
} level;

typedef struct {
    const posi_factor *factor;
    posi_draft *draft;
    const posi_source *source;
    int32_t nparents;
    level *levels;
    int32_t *reach; /* by entry: it has only wildcards from this level on */
    posi_index seen;
    const posi_node **made; /* by key of `seen` */
    int32_t *key;
    int32_t noutcomes, *outcomes;
    double *weights;
} compiler;

static void compiler_clear(compiler *self)
{
    for (int32_t i = 0; self->levels && i < self->factor->width; i++) {
        level *at = &self->levels[i];
        POSI_FREE(at->wild, at->named, at->merged, at->starts, at->children);
    }
    POSI_FREE(self->levels, self->reach);
    posi_index_clear(&self->seen);
    POSI_FREE(self->made, self->key, self->outcomes, self->weights);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(compiler, compiler_clear)

static int by_key(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static int by_var(const void *a, const void *b)
{
    return ((const level *)a)->var - ((const level *)b)->var;
}

static int32_t named_value(const level *at, int32_t i)
{
    return i < at->nnamed ? (int32_t)(at->named[i] >> 32) : at->size;
}

/* Separate the entries that name a value of this level's variable from those that do not. */
static posi_status split(const posi_factor *factor, level *at, entries list, posi_error *err)
{
    POSI_TRY(POSI_GROW(at->wild, list.count + 1, err));
    POSI_TRY(POSI_GROW(at->named, list.count + 1, err));
    POSI_TRY(POSI_GROW(at->merged, list.count + 1, err));
    at->nwild = at->nnamed = 0;
    bool sorted = true;
    for (int32_t i = 0; i < list.count; i++) {
        int32_t id = list.ids[i], value = factor->cells[(size_t)id * factor->width + at->column];
        if (value == POSI_CELL_ANY) {
            at->wild[at->nwild++] = id;
            continue;
        }
        sorted = sorted && (at->nnamed == 0 || named_value(at, at->nnamed - 1) <= value);
        at->named[at->nnamed++] = (uint64_t)value << 32 | (uint32_t)id;
    }
    if (!sorted)
        qsort(at->named, at->nnamed, sizeof *at->named, by_key);
    return posi_poll(err);
}

/* The entries that still count once the variable at `depth` has `value`. `next` is the first of
 * the named entries that has not been used, and moves past those that name `value`. */
static entries narrow(compiler *self, int32_t depth, int32_t value, int32_t *next)
{
    level *at = &self->levels[depth];
    int32_t first = *next;
    while (named_value(at, *next) == value)
        ++*next;
    int32_t named = *next, wild = at->nwild;
    int32_t *end = at->merged + wild + (named - first), *id = end;
    while (wild > 0 || named > first) {
        int32_t latest = named > first ? (int32_t)(uint32_t)at->named[named - 1] : -1;
        if (wild > 0 && at->wild[wild - 1] > latest)
            latest = at->wild[--wild];
        else
            named--;
        *--id = latest;
        if (self->reach[latest] <= depth + 1)
            break;
    }
    at->value = value;
    return (entries){id, (int32_t)(end - id)};
}

static bool all_zero(const posi_factor *factor, entries list)
{
    for (int32_t i = 0; i < list.count; i++)
        if (factor->numbers[list.ids[i]] != 0)
            return false;
    return true;
}

static posi_status add_outcome(compiler *self, double weight, posi_error *err)
{
    size_t count = self->noutcomes, width = self->factor->ntargets;
    POSI_TRY(POSI_GROW(self->outcomes, (count + 1) * width, err));
    POSI_TRY(POSI_GROW(self->weights, count + 1, err));
    for (size_t i = 0; i < width; i++)
        self->outcomes[count * width + i] = self->levels[self->nparents + i].value;
    self->weights[self->noutcomes++] = weight;
    return POSI_OK;
}

/* List the values of the targets from `depth` on that have some probability. */
static posi_status gather(compiler *self, int32_t depth, entries list, posi_error *err)
{
    if (all_zero(self->factor, list))
        return POSI_OK;
    if (depth == self->factor->width)
        return add_outcome(self, self->factor->numbers[list.ids[list.count - 1]], err);
    level *at = &self->levels[depth];
    POSI_TRY(split(self->factor, at, list, err));
    bool sparse = all_zero(self->factor, (entries){at->wild, at->nwild});
    int32_t next = 0, value = sparse ? named_value(at, 0) : 0;
    for (; value < at->size; value = sparse ? named_value(at, next) : value + 1)
        POSI_TRY(gather(self, depth + 1, narrow(self, depth, value, &next), err));
    return POSI_OK;
}

static posi_status fail_row(const compiler *self, entries list, double sum, posi_error *err)
{
    const posi_factor *factor = self->factor;
    g_autoptr(GString) row = g_string_new(NULL);
    const char *joint = " when ";
    for (int32_t i = self->nparents; i < factor->width; i++)
        g_string_append_printf(row, "%s%s", i > self->nparents ? ", " : "",
                               posi_draft_var(self->draft, factor->vars[i])->name);
    for (int32_t i = 0; i < self->nparents; i++) {
        const level *at = &self->levels[i];
        if (at->var == factor->unnamed)
            continue;
        const posi_var *var = posi_draft_var(self->draft, at->var);
        g_string_append_printf(row, "%s%s = ", joint, var->name);
        posi_label_append(row, posi_set_label(var->set, at->value));
        joint = " and ";
    }
    uint32_t offset = list.count ? factor->offsets[list.ids[list.count - 1]] : factor->offset;
    posi_span span = posi_line_span(self->source, offset);
    if (sum == 0)
        return posi_fail_at(err, span, POSI_EINPUT,
                            "%s gives no probabilities for %s; add that row", factor->title,
                            row->str);
    posi_fail_at(err, span, POSI_EINPUT, "in %s, the probabilities of %s sum to %s, not 1",
                 factor->title, row->str, posi_number_brief(sum).text);
    return posi_error_note(err, "this is the last entry to set that row, whose sum must be within "
                                "0.00001 of 1");
}

static posi_status make_leaf(compiler *self, entries list, const posi_node **out, posi_error *err)
{
    posi_forest *forest = posi_draft_forest(self->draft);
    if (self->factor->ntargets == 0) {
        double amount = list.count ? self->factor->numbers[list.ids[list.count - 1]] : 0, one = 1;
        return posi_diagram_amounts(forest, 1, &amount, &one, out, err);
    }
    self->noutcomes = 0;
    POSI_TRY(gather(self, self->nparents, list, err));
    double sum = posi_sum(self->weights, self->noutcomes);
    if (fabs(sum - 1) > POSI_SUM_TOLERANCE)
        return fail_row(self, list, sum, err);
    return posi_diagram_leaf(forest, self->factor->ntargets, self->noutcomes, self->outcomes,
                             self->weights, out, err);
}

static posi_status make_node(compiler *self, int32_t depth, entries list, const posi_node **out,
                             posi_error *err);

static posi_status make_test(compiler *self, int32_t depth, entries list, const posi_node **out,
                             posi_error *err)
{
    level *at = &self->levels[depth];
    POSI_TRY(split(self->factor, at, list, err));
    size_t most = MIN(2 * (size_t)at->nnamed + 1, (size_t)at->size);
    POSI_TRY(POSI_GROW(at->starts, most, err));
    POSI_TRY(POSI_GROW(at->children, most, err));
    const posi_node *others = NULL;
    int32_t runs = 0, next = 0;
    for (int32_t value = 0; value < at->size; runs++) {
        bool named = named_value(at, next) == value;
        const posi_node **child = named ? &at->children[runs] : &others;
        if (named || !others)
            POSI_TRY(make_node(self, depth + 1, narrow(self, depth, value, &next), child, err));
        at->children[runs] = *child;
        at->starts[runs] = value;
        value = named ? value + 1 : named_value(at, next);
    }
    return posi_diagram_test(posi_draft_forest(self->draft), at->var, runs, at->starts,
                             at->children, out, err);
}

static posi_status make_node(compiler *self, int32_t depth, entries list, const posi_node **out,
                             posi_error *err)
{
    /* Below the first few variables, exponentially many paths can lead to the same entries. */
    enum { SHARED_FROM = 4 };
    if (depth == self->nparents)
        return make_leaf(self, list, out, err);
    if (depth < SHARED_FROM)
        return make_test(self, depth, list, out, err);
    size_t bytes = (size_t)list.count * sizeof *list.ids;
    POSI_TRY(POSI_GROW(self->key, list.count + 1, err));
    self->key[0] = depth;
    memcpy(self->key + 1, list.ids, bytes);
    int32_t id;
    bool added;
    POSI_TRY(posi_index_add(&self->seen, self->key, bytes + sizeof depth, &id, &added, err));
    if (added) {
        POSI_TRY(POSI_GROW(self->made, id + 1, err));
        POSI_TRY(make_test(self, depth, list, out, err));
        self->made[id] = *out;
    }
    *out = self->made[id];
    return POSI_OK;
}

posi_status posi_factor_compile(const posi_factor *factor, posi_draft *draft,
                                const posi_source *source, const posi_node **out, posi_error *err)
{
    g_auto(compiler) self = {.factor = factor,
                             .draft = draft,
                             .source = source,
                             .nparents = factor->width - factor->ntargets};
    POSI_TRY(POSI_NEW(self.levels, factor->width + 1, err));
    for (int32_t i = 0; i < factor->width; i++)
        self.levels[i] = (level){.column = i,
                                 .var = factor->vars[i],
                                 .size = posi_draft_var(draft, factor->vars[i])->size};
    qsort(self.levels, self.nparents, sizeof *self.levels, by_var);

    POSI_SCRATCH(int32_t, all, factor->count + 1, err);
    POSI_TRY(POSI_NEW(self.reach, factor->count + 1, err));
    for (int32_t id = 0; id < factor->count; id++) {
        const int32_t *cells = factor->cells + (size_t)id * factor->width;
        int32_t reach = factor->width;
        while (reach > 0 && cells[self.levels[reach - 1].column] == POSI_CELL_ANY)
            reach--;
        self.reach[id] = reach;
        all[id] = id;
    }
    return make_node(&self, 0, (entries){all, factor->count}, out, err);
}
