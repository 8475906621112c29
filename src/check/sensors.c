/* sensors.c - One-step constants from the rules themselves, without the joint states. */
#include "check/sensors.h"

#include "base/limits.h"
#include "base/sets.h"
#include "base/vector.h"
#include "model/step.h"

#include <math.h>
#include <stdlib.h>

enum { KNOWN_BYTES = 64 << 20, DIRECT_ROWS = 1 << 16, VARIABLE_WORK = 200, OUTCOME_WORK = 30 };

/* A TRACE describes rules as the frame leaves them: each open variable that is tested, and the
 * complement of the id of each node that a fixed one leads to. Equal traces mean equal rules. */
typedef struct posi_tracer {
    int32_t *trace;
    size_t length;
    const posi_node **stack;
    uint64_t *visited; /* by node: the visit that last met it */
    uint64_t visit;
} posi_tracer;

posi_status posi_sensors_init(posi_sensors *sensors, const posi_model *model, bool feedback,
                              posi_constant_finder *finder, posi_error *err)
{
    const posi_layout *layout = model->layout;
    *sensors = (posi_sensors){.model = model,
                              .finder = finder,
                              .seen = feedback ? POSI_NEXT_VISIBLE : POSI_VISIBLE,
                              .signal = feedback ? POSI_FEEDBACK : POSI_EMIT,
                              .hidden = feedback ? POSI_NEXT_HIDDEN : POSI_HIDDEN};
    POSI_TRY(POSI_NEW(sensors->whole.vars, layout->nvars, err));
    POSI_TRY(POSI_NEW(sensors->frame, layout->nvars, err));
    POSI_TRY(POSI_NEW(sensors->readers, layout->nvars, err));
    POSI_TRY(POSI_NEW(sensors->parent, layout->nvars, err));
    POSI_TRY(POSI_NEW(sensors->tracer, 1, err));
    POSI_TRY(POSI_NEW(sensors->tracer->visited, posi_forest_count(model->forest), err));
    for (int32_t var = 0; var < layout->nvars; var++) {
        posi_kind kind = layout->vars[var].kind;
        sensors->frame[var] = POSI_UNSEEN;
        if (kind == POSI_QUERIED || kind == sensors->seen || kind == sensors->signal ||
            kind == sensors->hidden)
            sensors->whole.vars[sensors->whole.count++] = var;
    }
    return POSI_OK;
}

void posi_sensors_clear(posi_sensors *sensors)
{
    if (sensors->tracer)
        POSI_FREE(sensors->tracer->trace, sensors->tracer->stack, sensors->tracer->visited);
    POSI_FREE(sensors->tracer, sensors->whole.vars, sensors->frame, sensors->readers,
              sensors->parent, sensors->constants);
    posi_index_clear(&sensors->known);
}

void posi_parts_clear(posi_parts *parts)
{
    POSI_FREE(parts->items, parts->storage);
    *parts = (posi_parts){0};
}

static posi_status record(posi_tracer *tracer, int32_t item, posi_error *err)
{
    return POSI_APPEND(tracer->trace, tracer->length, err, item);
}

/* Append a rule's trace. */
static posi_status trace_rule(posi_sensors *sensors, const posi_rule *rule, posi_error *err)
{
    posi_tracer *tracer = sensors->tracer;
    size_t height = 0, began = tracer->length, edges = 0;
    tracer->visit++;
    POSI_TRY(POSI_GROW(tracer->stack, 1, err));
    tracer->stack[height++] = rule->root;
    for (; height > 0; edges++) {
        const posi_node *child = tracer->stack[--height];
        const posi_node *node = posi_diagram_walk(child, sensors->frame);
        if (node != child || tracer->length == began)
            POSI_TRY(record(tracer, ~node->id, err));
        if (node->var == POSI_LEAF || tracer->visited[node->id] == tracer->visit)
            continue;
        tracer->visited[node->id] = tracer->visit;
        POSI_TRY(record(tracer, node->var, err));
        POSI_TRY(POSI_GROW(tracer->stack, height + node->count, err));
        for (int32_t i = 0; i < node->count; i++)
            tracer->stack[height++] = node->children[i];
    }
    sensors->finder->budget.spent += 20 * (double)edges;
    return POSI_OK;
}

/* The rule of which `var` is the first signal, or NULL. */
static const posi_rule *rule_led_by(const posi_sensors *sensors, int32_t var)
{
    if (sensors->model->layout->vars[var].kind != sensors->signal)
        return NULL;
    const posi_rule *rule = &sensors->model->rules[sensors->model->rule_of[var]];
    return rule->targets[0] == var ? rule : NULL;
}

/* The queried bit that shows a sub-state, or -1. */
static int32_t shown_by(const posi_sensors *sensors, int32_t var)
{
    const posi_layout *layout = sensors->model->layout;
    const posi_var *about = &layout->vars[var];
    if (about->kind != POSI_HIDDEN || about->position < 0 || layout->probe)
        return -1;
    return layout->first[POSI_QUERIED] + about->position;
}

bool posi_sensors_sees(const posi_sensors *sensors, int32_t var)
{
    int32_t bit = shown_by(sensors, var);
    return bit >= 0 ? sensors->frame[bit] == 1
                    : sensors->model->layout->vars[var].kind == sensors->seen;
}

/* Join an open variable with those that its rule sets or reads, or with its open queried bit. */
static posi_status connect(posi_sensors *sensors, int32_t var, posi_error *err)
{
    int32_t bit = shown_by(sensors, var);
    if (bit >= 0 && sensors->frame[bit] < 0)
        posi_sets_join(sensors->parent, var, bit);
    const posi_rule *rule = rule_led_by(sensors, var);
    if (!rule)
        return POSI_OK;
    for (int32_t i = 1; i < rule->ntargets; i++)
        posi_sets_join(sensors->parent, var, rule->targets[i]);
    posi_tracer *tracer = sensors->tracer;
    tracer->length = 0;
    POSI_TRY(trace_rule(sensors, rule, err));
    /* Count each variable once: the sign marks those already counted. */
    for (size_t i = 0; i < tracer->length; i++) {
        int32_t read = tracer->trace[i];
        if (read >= 0 && sensors->readers[read] >= 0) {
            sensors->readers[read] = ~(sensors->readers[read] + 1);
            posi_sets_join(sensors->parent, var, read);
        }
    }
    for (size_t i = 0; i < tracer->length; i++) {
        int32_t read = tracer->trace[i];
        if (read >= 0 && sensors->readers[read] < 0)
            sensors->readers[read] = ~sensors->readers[read];
    }
    return POSI_OK;
}

static int compare_parts(const void *first, const void *second)
{
    const posi_part *a = first, *b = second;
    return a->count != b->count ? a->count - b->count : a->vars[0] - b->vars[0];
}

posi_status posi_sensors_split(posi_sensors *sensors, posi_part part, posi_parts *parts,
                               posi_error *err)
{
    POSI_TRY(posi_budget_spend(&sensors->finder->budget, VARIABLE_WORK * (part.count + 2.0), err,
                               "trying every query and seen value of the sensors"));
    POSI_SCRATCH(int32_t, open, part.count, err);
    POSI_TRY(POSI_NEW(parts->items, part.count, err));
    POSI_TRY(POSI_NEW(parts->storage, part.count, err));
    int32_t nopen = 0, *parent = sensors->parent;
    for (int32_t i = 0; i < part.count; i++) {
        int32_t var = part.vars[i];
        if (sensors->frame[var] < 0) {
            open[nopen++] = parent[var] = var;
            sensors->readers[var] = 0;
        }
    }
    for (int32_t i = 0; i < nopen; i++)
        POSI_TRY(connect(sensors, open[i], err));

    /* A parent comes before its child, so it already holds the number of their part. */
    for (int32_t i = 0; i < nopen; i++) {
        int32_t var = open[i];
        parent[var] = parent[var] == var ? parts->count++ : parent[parent[var]];
        parts->items[parent[var]].count++;
    }
    for (int32_t p = 0, used = 0; p < parts->count; p++) {
        int32_t count = parts->items[p].count;
        parts->items[p] = (posi_part){0, parts->storage + used};
        used += count;
    }
    for (int32_t i = 0; i < nopen; i++) {
        posi_part *home = &parts->items[parent[open[i]]];
        home->vars[home->count++] = open[i];
    }
    qsort(parts->items, parts->count, sizeof *parts->items, compare_parts);
    return POSI_OK;
}

int32_t posi_sensors_pivot(const posi_sensors *sensors, posi_part part)
{
    int32_t pivot = -1;
    for (int32_t i = 0; i < part.count; i++) {
        int32_t var = part.vars[i];
        if (posi_sensors_sees(sensors, var) &&
            (pivot < 0 || sensors->readers[var] > sensors->readers[pivot]))
            pivot = var;
    }
    return pivot;
}

double posi_sensors_size(const posi_sensors *sensors, posi_part part, posi_kind kind)
{
    const posi_var *vars = sensors->model->layout->vars;
    double size = 1;
    for (int32_t i = 0; i < part.count; i++)
        if (vars[part.vars[i]].kind == kind)
            size *= vars[part.vars[i]].size;
    return size;
}

/* Write a column's values to the frame. */
static void put_column(posi_sensors *sensors, posi_part part, int64_t column)
{
    for (int32_t i = part.count - 1; i >= 0; i--) {
        const posi_var *about = &sensors->model->layout->vars[part.vars[i]];
        if (about->kind == sensors->hidden) {
            sensors->frame[part.vars[i]] = (int32_t)(column % about->size);
            column /= about->size;
        }
    }
}

/* The making of one part's matrix. Its signals are the first `nsignals` of its variables. */
typedef struct {
    posi_sensors *sensors;
    posi_part part;
    posi_sparse *matrix;
    int32_t nsignals, nrules;
    int32_t *rules, *key;
    bool direct; /* rows are joint values, rather than numbered as they appear */
    posi_index rows;
} builder;

static void builder_clear(builder *b)
{
    POSI_FREE(b->rules, b->key);
    posi_index_clear(&b->rows);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(builder, builder_clear)

static posi_status add_outcome(void *context, int32_t *frame, double probability, posi_error *err)
{
    builder *b = context;
    const posi_var *vars = b->sensors->model->layout->vars;
    int32_t row = 0;
    for (int32_t i = 0; i < b->nsignals; i++) {
        int32_t var = b->part.vars[i];
        b->key[i] = frame[var];
        if (b->direct)
            row = row * vars[var].size + frame[var];
    }
    if (!b->direct)
        POSI_TRY(posi_index_add(&b->rows, b->key, b->nsignals * sizeof *b->key, &row, NULL, err));
    return posi_sparse_add(b->matrix, row, probability, err);
}

/* About how many outcomes the frame's column has: the count along the rules' first outcomes. */
static double column_length(const builder *b)
{
    int32_t *frame = b->sensors->frame;
    double length = 1;
    for (int32_t i = 0; i < b->nrules; i++) {
        const posi_rule *rule = &b->sensors->model->rules[b->rules[i]];
        const posi_node *leaf = posi_diagram_walk(rule->root, frame);
        length *= leaf->count;
        for (int32_t t = 0; t < rule->ntargets; t++)
            frame[rule->targets[t]] = leaf->values[t];
    }
    return length;
}

static posi_status add_columns(builder *b, double rows, double columns, posi_error *err)
{
    posi_sensors *sensors = b->sensors;
    const posi_var *vars = sensors->model->layout->vars;
    double outcome_work = OUTCOME_WORK * (b->nrules + 1.0), column_work = 20.0 * b->part.count;
    put_column(sensors, b->part, 0);
    double cells = columns * column_length(b);
    POSI_TRY(posi_budget_foresee(sensors->finder->budget,
                                 columns > INT32_MAX ? INFINITY
                                                     : cells * outcome_work + columns * column_work,
                                 err, "the %.6g × %.6g matrix of the sensors that are tied to %s",
                                 rows, columns, vars[b->part.vars[b->part.count - 1]].name));
    POSI_TRY(posi_memory_check(cells * sizeof(posi_cell), "the emission matrix", err));
    POSI_TRY(posi_sparse_reserve(b->matrix, (size_t)cells, err));
    for (int32_t column = 0; column < (int32_t)columns; column++) {
        put_column(sensors, b->part, column);
        POSI_TRY(posi_budget_spend(&sensors->finder->budget,
                                   column_length(b) * outcome_work + column_work, err,
                                   "a %.6g × %.6g emission matrix", rows, columns));
        POSI_TRY(posi_step_expand(sensors->model, b->nrules, b->rules, sensors->frame, add_outcome,
                                  b, err));
        POSI_TRY(posi_sparse_end_column(b->matrix, err));
    }
    return POSI_OK;
}

posi_status posi_sensors_matrix(posi_sensors *sensors, posi_part part, posi_sparse *matrix,
                                posi_error *err)
{
    const posi_model *model = sensors->model;
    double rows = posi_sensors_size(sensors, part, sensors->signal);
    double columns = fmin(posi_sensors_size(sensors, part, sensors->hidden), rows + 1);
    g_auto(builder) b = {.sensors = sensors, .part = part, .matrix = matrix};
    b.direct = rows <= DIRECT_ROWS;
    POSI_TRY(POSI_NEW(b.rules, part.count, err));
    POSI_TRY(POSI_NEW(b.key, part.count, err));
    for (int32_t i = 0; i < part.count; i++) {
        b.nsignals += model->layout->vars[part.vars[i]].kind == sensors->signal;
        if (rule_led_by(sensors, part.vars[i]))
            b.rules[b.nrules++] = model->rule_of[part.vars[i]];
    }
    qsort(b.rules, b.nrules, sizeof *b.rules, posi_compare_int32);
    posi_status status = add_columns(&b, rows, columns, err);
    for (int32_t i = 0; i < part.count; i++)
        sensors->frame[part.vars[i]] = POSI_UNSEEN;
    return status;
}

static posi_status measure_parts(posi_sensors *sensors, posi_part part, int32_t depth,
                                 double *log10_alpha, posi_error *err);

/* The least constant over the values of a seen variable, and a value that gives it. */
static posi_status measure_values(posi_sensors *sensors, posi_part part, int32_t var, int32_t depth,
                                  double *least, int32_t *weakest, posi_error *err)
{
    if (depth > POSI_MAX_NESTING)
        return posi_fail(err, POSI_ELIMIT, "the sensors tie together more than %d seen sub-states",
                         POSI_MAX_NESTING);
    int32_t size = part.count == 1 ? 1 : sensors->model->layout->vars[var].size;
    *least = INFINITY;
    *weakest = 0;
    for (int32_t value = 0; value < size && !(*least == -INFINITY); value++) {
        double constant;
        sensors->frame[var] = value;
        posi_status status = measure_parts(sensors, part, depth + 1, &constant, err);
        sensors->frame[var] = POSI_UNSEEN;
        POSI_TRY(status);
        if (constant < *least) {
            *least = constant;
            *weakest = value;
        }
    }
    return POSI_OK;
}

/* All that a connected part's constant depends on. The caller frees it with posi_free. */
static posi_status describe(posi_sensors *sensors, posi_part part, int32_t **key, size_t *size,
                            posi_error *err)
{
    posi_tracer *tracer = sensors->tracer;
    tracer->length = 0;
    POSI_TRY(record(tracer, part.count, err));
    for (int32_t i = 0; i < part.count; i++)
        POSI_TRY(record(tracer, 2 * part.vars[i] + posi_sensors_sees(sensors, part.vars[i]), err));
    for (int32_t i = 0; i < part.count; i++) {
        const posi_rule *rule = rule_led_by(sensors, part.vars[i]);
        if (rule)
            POSI_TRY(trace_rule(sensors, rule, err));
    }
    *size = tracer->length * sizeof **key;
    *key = g_steal_pointer(&tracer->trace);
    return POSI_OK;
}

static posi_status measure_connected(posi_sensors *sensors, posi_part part, int32_t depth,
                                     double *log10_alpha, posi_error *err)
{
    posi_auto int32_t *key = NULL;
    size_t size;
    POSI_TRY(describe(sensors, part, &key, &size, err));
    int32_t id = posi_index_find(&sensors->known, key, size);
    if (id >= 0) {
        *log10_alpha = sensors->constants[id];
        return POSI_OK;
    }
    int32_t pivot = posi_sensors_pivot(sensors, part), weakest;
    if (pivot >= 0) {
        POSI_TRY(measure_values(sensors, part, pivot, depth, log10_alpha, &weakest, err));
    } else {
        g_auto(posi_sparse) matrix = {0};
        POSI_TRY(posi_sensors_matrix(sensors, part, &matrix, err));
        POSI_TRY(posi_constant_find(sensors->finder, &matrix, log10_alpha, NULL, err));
    }
    if (sensors->known_bytes > MIN(KNOWN_BYTES, posi_memory_limit() / 16))
        return POSI_OK;
    sensors->known_bytes += size;
    POSI_TRY(POSI_GROW(sensors->constants, (size_t)sensors->known.count + 1, err));
    POSI_TRY(posi_index_add(&sensors->known, key, size, &id, NULL, err));
    sensors->constants[id] = *log10_alpha;
    return POSI_OK;
}

/* Small parts come first, so a zero among them spares the large ones. */
static posi_status measure_parts(posi_sensors *sensors, posi_part part, int32_t depth,
                                 double *log10_alpha, posi_error *err)
{
    g_auto(posi_parts) parts = {0};
    POSI_TRY(posi_sensors_split(sensors, part, &parts, err));
    *log10_alpha = 0;
    for (int32_t p = 0; p < parts.count && isfinite(*log10_alpha); p++) {
        double factor;
        POSI_TRY(measure_connected(sensors, parts.items[p], depth, &factor, err));
        *log10_alpha += factor;
    }
    return POSI_OK;
}

posi_status posi_sensors_measure(posi_sensors *sensors, posi_part part, double *log10_alpha,
                                 posi_error *err)
{
    return measure_parts(sensors, part, 0, log10_alpha, err);
}

/* Follow the choices of measure_parts, until a part is zero. */
static posi_status settle_parts(posi_sensors *sensors, posi_part whole, int32_t depth, bool *zero,
                                posi_error *err)
{
    g_auto(posi_parts) parts = {0};
    POSI_TRY(posi_sensors_split(sensors, whole, &parts, err));
    for (int32_t p = 0; p < parts.count && !*zero; p++) {
        posi_part part = parts.items[p];
        int32_t pivot = posi_sensors_pivot(sensors, part), weakest;
        double constant;
        if (pivot < 0) {
            POSI_TRY(measure_connected(sensors, part, depth, &constant, err));
            *zero = !isfinite(constant);
            continue;
        }
        POSI_TRY(measure_values(sensors, part, pivot, depth, &constant, &weakest, err));
        sensors->frame[pivot] = weakest;
        POSI_TRY(settle_parts(sensors, part, depth + 1, zero, err));
    }
    return POSI_OK;
}

posi_status posi_sensors_settle(posi_sensors *sensors, posi_error *err)
{
    bool zero = false;
    POSI_TRY(settle_parts(sensors, sensors->whole, 0, &zero, err));
    for (int32_t i = 0; i < sensors->whole.count; i++) {
        int32_t var = sensors->whole.vars[i];
        if (posi_sensors_sees(sensors, var))
            sensors->frame[var] = MAX(sensors->frame[var], 0);
    }
    return POSI_OK;
}
