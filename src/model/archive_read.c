/* archive_read.c - Read a compiled model from JSON, trusting nothing in it. */
#include "model/archive.h"

#include "base/limits.h"
#include "base/text.h"
#include "model/draft.h"
#include "model/legality.h"
#include "model/query.h"

#include <math.h>
#include <string.h>

static posi_status damaged(const char *part, posi_error *err)
{
    return posi_fail(err, POSI_EINPUT, "the saved model is damaged: bad or missing %s", part);
}

static posi_status read_int(const json_t *json, int32_t low, int64_t high, const char *part,
                            int32_t *out, posi_error *err)
{
    json_int_t value = json_integer_value(json);
    *out = (int32_t)CLAMP(value, low, high);
    return json_is_integer(json) && value >= low && value <= high ? POSI_OK : damaged(part, err);
}

static posi_status read_field(const json_t *object, const char *key, int32_t low, int64_t high,
                              int32_t *out, posi_error *err)
{
    return read_int(json_object_get(object, key), low, high, key, out, err);
}

/* A field that lists whole numbers from 0 to below `bound`. `*out` is grown to fit. */
static posi_status read_ints(const json_t *object, const char *key, int64_t bound, int32_t **out,
                             int32_t *count, posi_error *err)
{
    const json_t *array = json_object_get(object, key);
    if (!json_is_array(array))
        return damaged(key, err);
    *count = (int32_t)json_array_size(array);
    POSI_TRY(POSI_GROW(*out, (size_t)*count, err));
    for (int32_t i = 0; i < *count; i++)
        POSI_TRY(read_int(json_array_get(array, i), 0, bound - 1, key, &(*out)[i], err));
    return POSI_OK;
}

static posi_status read_reals(const json_t *object, const char *key, double **out, int32_t *count,
                              posi_error *err)
{
    const json_t *array = json_object_get(object, key);
    *count = (int32_t)json_array_size(array);
    POSI_TRY(POSI_GROW(*out, (size_t)*count, err));
    for (int32_t i = 0; i < *count; i++) {
        if (!json_is_number(json_array_get(array, i)))
            return damaged(key, err);
        (*out)[i] = json_number_value(json_array_get(array, i));
    }
    return *count > 0 ? POSI_OK : damaged(key, err);
}

/* Jansson's own limit on nesting bounds the recursion. */
posi_status posi_label_unpack(const json_t *json, posi_arena *arena, posi_label *out,
                              posi_error *err)
{
    const json_t *infinite = json_object_get(json, "infinite");
    *out = (posi_label){.type = POSI_LABEL_NUMBER, .number = json_number_value(json)};
    if (json_is_null(json)) {
        out->type = POSI_LABEL_NONE;
    } else if (json_is_boolean(json)) {
        *out = (posi_label){.type = POSI_LABEL_BOOL, .number = json_is_true(json)};
    } else if (json_is_string(json)) {
        *out = (posi_label){.type = POSI_LABEL_STRING, .string = json_string_value(json)};
    } else if (json_is_array(json)) {
        size_t count = json_array_size(json);
        posi_label *items;
        POSI_TRY(POSI_ARENA_NEW(arena, items, count, err));
        *out = (posi_label){POSI_LABEL_LIST, (int32_t)count, .items = items};
        for (size_t i = 0; i < count; i++)
            POSI_TRY(posi_label_unpack(json_array_get(json, i), arena, &items[i], err));
    } else if (infinite) {
        out->number = copysign(INFINITY, json_number_value(infinite));
    } else if (!json_is_number(json)) {
        return posi_fail(err, POSI_EINPUT, "a JSON object is not a value that a set can hold");
    }
    return POSI_OK;
}

static posi_status read_set(const json_t *values, posi_set **out, posi_error *err)
{
    if (!json_is_array(values))
        return damaged("values", err);
    g_auto(posi_arena) arena = {0};
    posi_label list;
    POSI_TRY(posi_label_unpack(values, &arena, &list, err));
    return posi_set_new(list.items, list.count, out, err);
}

/* As in posi_var. */
static posi_status read_indices(const json_t *object, int32_t **out, posi_error *err)
{
    int32_t member, count = 0;
    POSI_TRY(read_field(object, "member", 0, POSI_MAX_VARIABLES, &member, err));
    if (json_object_get(object, "row"))
        POSI_TRY(read_ints(object, "row", POSI_MAX_VARIABLES + 1, out, &count, err));
    bool sound = count < POSI_MAX_NESTING && (member > 0 || count == 0);
    for (int32_t i = 0; i < count; i++)
        sound = sound && (*out)[i] > 0;
    if (!sound || member == 0)
        return sound ? POSI_OK : damaged("row", err);
    POSI_TRY(POSI_APPEND(*out, count, err, member));
    return POSI_APPEND(*out, count, err, 0);
}

static bool is_name(const char *name)
{
    return name && *name && !strchr(name, '[');
}

static posi_status declare(posi_draft *draft, const json_t *object, const char **pick,
                           posi_error *err)
{
    const char *word = json_string_value(json_object_get(object, "kind"));
    const char *name = json_string_value(json_object_get(object, "name"));
    const json_t *values = json_object_get(object, "values");
    posi_kind kind = 0;
    while (kind < POSI_KINDS && (!word || g_strcmp0(posi_archive_kind(kind), word) != 0))
        kind++;
    if (kind == POSI_KINDS || !is_name(name) || !json_is_array(values) ||
        (kind == POSI_PICK && *pick))
        return damaged("variable", err);
    if (kind == POSI_PICK) {
        *pick = name;
        return POSI_OK;
    }
    int32_t var;
    posi_auto int32_t *indices = NULL;
    g_autoptr(posi_set) set = NULL;
    POSI_TRY(read_indices(object, &indices, err));
    POSI_TRY(read_set(values, &set, err));
    return posi_draft_declare_at(draft, kind, name, indices, set, (posi_place){0}, &var, err);
}

static posi_status read_probe(posi_draft *draft, const json_t *object, posi_error *err)
{
    const char *name = json_string_value(json_object_get(object, "name"));
    g_autoptr(posi_set) ways = NULL;
    POSI_TRY(read_set(json_object_get(object, "values"), &ways, err));
    return is_name(name) ? posi_draft_probe(draft, name, ways, (posi_place){0}, err)
                         : damaged("probe", err);
}

static posi_status read_query(posi_draft *draft, const json_t *object, const char *pick,
                              posi_error *err)
{
    if (json_object_get(object, "values"))
        return pick ? damaged("probe", err) : read_probe(draft, object, err);
    posi_auto int32_t *of = NULL;
    int32_t count, min, max, var;
    POSI_TRY(read_ints(object, "of", posi_draft_count(draft, POSI_HIDDEN), &of, &count, err));
    POSI_TRY(read_field(object, "min", 0, count, &min, err));
    POSI_TRY(read_field(object, "max", min, count, &max, err));
    for (int32_t i = 0; i < count; i++)
        of[i] = posi_draft_id(POSI_HIDDEN, of[i]);
    bool probe = json_is_true(json_object_get(object, "probe"));
    POSI_TRY(posi_draft_query(draft, count, of, min, max, probe, err));
    return pick ? posi_draft_pick(draft, pick, (posi_place){0}, &var, err) : POSI_OK;
}

static posi_status read_layout(const json_t *object, posi_layout **out, posi_error *err)
{
    const json_t *variables = json_object_get(object, "variables");
    const json_t *discount = json_object_get(object, "discount");
    if (!json_is_array(variables) || !json_is_number(discount))
        return damaged("variables or discount", err);
    int32_t horizon = POSI_ENDLESS;
    if (!json_is_null(json_object_get(object, "horizon")))
        POSI_TRY(read_field(object, "horizon", 1, POSI_MAX_HORIZON, &horizon, err));
    g_autoptr(posi_draft) draft = NULL;
    POSI_TRY(posi_draft_new("the saved model", &draft, err));
    const char *pick = NULL;
    for (size_t i = 0; i < json_array_size(variables); i++)
        POSI_TRY(declare(draft, json_array_get(variables, i), &pick, err));
    POSI_TRY(read_query(draft, json_object_get(object, "query"), pick, err));
    POSI_TRY(posi_draft_layout(draft, horizon, json_number_value(discount), out, err));

    /* The variables were listed by kind; give them back the order of their declarations. */
    posi_var *vars = (*out)->vars;
    size_t listed = 0;
    for (int32_t v = 0; v < (*out)->nvars; v++)
        if (posi_archive_kind(vars[v].kind))
            POSI_TRY(read_field(json_array_get(variables, listed++), "order", 0,
                                POSI_MAX_VARIABLES + 1, &vars[v].order, err));
    for (int32_t v = 0; v < (*out)->nvars; v++)
        if (!posi_archive_kind(vars[v].kind) && vars[v].link >= 0)
            vars[v].order = vars[vars[v].link].order;
    POSI_EACH (bit, *out, POSI_QUERIED)
        if ((*out)->ways)
            POSI_TRY(read_field(json_object_get(object, "query"), "order", 0,
                                POSI_MAX_VARIABLES + 1, &vars[bit].order, err));
    return POSI_OK;
}

typedef struct {
    const posi_layout *layout;
    posi_forest *forest;
    const posi_node **nodes;
    int32_t count;
} unpacker;

static posi_status read_test(unpacker *u, const json_t *object, posi_error *err)
{
    posi_auto int32_t *starts = NULL;
    posi_auto int32_t *to = NULL;
    int32_t var, count, nstarts;
    POSI_TRY(read_field(object, "test", 0, u->layout->nvars - 1, &var, err));
    /* A shortened horizon leaves the runs of the later steps in place. */
    int32_t size = var == 0 ? POSI_ENDLESS : u->layout->vars[var].size;
    POSI_TRY(read_ints(object, "from", size, &starts, &nstarts, err));
    POSI_TRY(read_ints(object, "to", u->count, &to, &count, err));
    POSI_SCRATCH(const posi_node *, children, (size_t)count, err);
    bool sound = count > 0 && count == nstarts;
    for (int32_t i = 0; sound && i < count; i++) {
        children[i] = u->nodes[to[i]];
        sound = (i ? starts[i] > starts[i - 1] : starts[i] == 0) &&
                (children[i]->var == POSI_LEAF || children[i]->var > var);
    }
    return sound ? posi_diagram_test(u->forest, var, count, starts, children, &u->nodes[u->count],
                                     err)
                 : damaged("test", err);
}

static posi_status read_leaf(unpacker *u, const json_t *object, posi_error *err)
{
    posi_auto double *probs = NULL;
    posi_auto double *amounts = NULL;
    posi_auto int32_t *values = NULL;
    int32_t count, cells;
    POSI_TRY(read_reals(object, "p", &probs, &count, err));
    double total = 0;
    for (int32_t i = 0; i < count; i++)
        total += probs[i] > 0 ? probs[i] : NAN;
    if (!(fabs(total - 1) <= 1e-5))
        return damaged("probabilities", err);
    const posi_node **out = &u->nodes[u->count];
    if (json_object_get(object, "amounts")) {
        POSI_TRY(read_reals(object, "amounts", &amounts, &cells, err));
        return cells == count ? posi_diagram_amounts(u->forest, count, amounts, probs, out, err)
                              : damaged("amounts", err);
    }
    POSI_TRY(read_ints(object, "values", POSI_MAX_SET, &values, &cells, err));
    if (cells == 0 || cells % count != 0)
        return damaged("values", err);
    return posi_diagram_leaf(u->forest, cells / count, count, values, probs, out, err);
}

#define KIND(name) (1u << POSI_##name)
static const unsigned MAY_SET[POSI_STAGES] = {
    [POSI_STAGE_START] = KIND(VISIBLE) | KIND(HIDDEN),
    [POSI_STAGE_SIGHT] = KIND(EMIT),
    [POSI_STAGE_MOVE] = KIND(NEXT_VISIBLE) | KIND(NEXT_HIDDEN) | KIND(FEEDBACK) | KIND(NOISE)};
static const unsigned MAY_READ[POSI_STAGES] = {
    [POSI_STAGE_START] = KIND(STEP) | KIND(VISIBLE) | KIND(HIDDEN),
    [POSI_STAGE_SIGHT] = KIND(STEP) | KIND(VISIBLE) | KIND(HIDDEN) | KIND(QUERIED) | KIND(EMIT),
    [POSI_STAGE_MOVE] = ~KIND(ENDED),
    [POSI_STAGE_REWARD] = ~KIND(ENDED),
    [POSI_STAGE_UNTIL] = ~KIND(ENDED)};

static bool node_fits(const posi_layout *layout, const posi_rule *rule, const posi_node *node)
{
    if (node->var != POSI_LEAF)
        return MAY_READ[rule->stage] >> layout->vars[node->var].kind & 1;
    bool fits = node->width == rule->ntargets;
    for (size_t i = 0; fits && i < (size_t)node->count * (size_t)node->width; i++)
        fits = node->values[i] < layout->vars[rule->targets[i % node->width]].size;
    for (int32_t i = 0; fits && rule->stage == POSI_STAGE_UNTIL && i < node->count; i++)
        fits = node->amounts[i] == 0 || node->amounts[i] == 1;
    return fits;
}

static posi_status read_rule(const unpacker *u, const json_t *object, posi_arena *arena,
                             posi_rule *rule, posi_error *err)
{
    posi_auto int32_t *targets = NULL;
    posi_auto const posi_node **nodes = NULL;
    int32_t stage, root, count;
    POSI_TRY(read_field(object, "stage", 0, POSI_STAGES - 1, &stage, err));
    POSI_TRY(read_field(object, "node", 0, u->count - 1, &root, err));
    POSI_TRY(read_ints(object, "targets", u->layout->nvars, &targets, &count, err));
    *rule = (posi_rule){stage, count, posi_arena_copy(arena, targets, count * sizeof *targets, err),
                        .root = u->nodes[root]};
    POSI_NEED(rule->targets);
    bool sound = (count > 0) == (MAY_SET[stage] != 0);
    for (int32_t i = 0; i < count; i++) {
        sound = sound && MAY_SET[stage] >> u->layout->vars[targets[i]].kind & 1;
        for (int32_t j = 0; sound && j < i; j++)
            sound = targets[j] != targets[i];
    }
    POSI_TRY(posi_diagram_nodes(rule->root, &nodes, &count, err));
    for (int32_t i = 0; sound && i < count; i++)
        sound = node_fits(u->layout, rule, nodes[i]);
    return sound ? POSI_OK : damaged("rule", err);
}

static posi_status read_rules(const unpacker *u, const char *name, const json_t *array,
                              posi_model **out, posi_error *err)
{
    if (!json_is_array(array) || !name)
        return damaged("name or rules", err);
    g_auto(posi_arena) arena = {0};
    int32_t count = (int32_t)json_array_size(array);
    POSI_SCRATCH(posi_rule, rules, (size_t)count, err);
    for (int32_t r = 0; r < count; r++)
        POSI_TRY(read_rule(u, json_array_get(array, r), &arena, &rules[r], err));
    POSI_TRY(posi_model_new(name, u->layout, u->forest, count, rules, out, err));
    return posi_model_check_order(*out, err);
}

static void unpacker_clear(unpacker *u)
{
    posi_forest_unref(u->forest);
    posi_free(u->nodes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(unpacker, unpacker_clear)

static posi_status read_nodes(unpacker *u, const json_t *object, posi_error *err)
{
    const json_t *listed = json_object_get(object, "nodes");
    POSI_TRY(posi_forest_new(&u->forest, err));
    POSI_TRY(POSI_NEW(u->nodes, json_array_size(listed), err));
    for (; (size_t)u->count < json_array_size(listed); u->count++) {
        const json_t *node = json_array_get(listed, u->count);
        POSI_TRY(json_object_get(node, "test") ? read_test(u, node, err) : read_leaf(u, node, err));
    }
    return POSI_OK;
}

static bool fits_allow(const posi_layout *layout, const posi_node *node)
{
    if (node->var == POSI_LEAF)
        return node->count == 1 && node_fits(layout, &(posi_rule){.stage = POSI_STAGE_UNTIL}, node);
    const posi_var *var = &layout->vars[node->var];
    return var->kind <= POSI_EMIT || (var->position >= 0 && !layout->probe);
}

/* A measure may read what the model, as it was written, draws. */
static bool fits_measure(const posi_model *model, const posi_node *node)
{
    const posi_model *whole = posi_model_written(model);
    return node_fits(model->layout, &(posi_rule){.stage = POSI_STAGE_REWARD}, node) &&
           (node->var < model->layout->first[POSI_NOISE] || whole->rule_of[node->var] >= 0);
}

static bool is_column(const posi_layout *layout, const char *name)
{
    bool found = !posi_measure_may_be_called(name);
    for (int32_t v = 0; v < layout->nvars && !found; v++)
        found = strcmp(layout->vars[v].base, name) == 0;
    return found;
}

/* The field "allows" or "measures", if there is one. */
static posi_status read_clauses(const posi_model *model, const json_t *whole, const char *key,
                                posi_clauses **out, posi_error *err)
{
    const json_t *object = json_object_get(whole, key), *terms = json_object_get(object, "terms");
    if (!object)
        return POSI_OK;
    bool allows = strcmp(key, "allows") == 0, sound = json_array_size(terms) > 0;
    g_auto(unpacker) u = {.layout = model->layout};
    POSI_TRY(read_nodes(&u, object, err));
    for (int32_t i = 0; sound && i < u.count; i++)
        sound = allows ? fits_allow(model->layout, u.nodes[i]) : fits_measure(model, u.nodes[i]);
    for (size_t i = 0; sound && i < json_array_size(terms); i++) {
        const json_t *term = json_array_get(terms, i);
        const char *name = json_string_value(json_object_get(term, "name"));
        posi_place place = {.path = posi_intern(json_string_value(json_object_get(term, "file")))};
        int32_t root, known = *out ? (*out)->names.count : 0;
        POSI_TRY(read_field(term, "node", 0, u.count - 1, &root, err));
        POSI_TRY(read_field(term, "line", 0, INT32_MAX, &place.line, err));
        if (!name)
            return damaged(key, err);
        POSI_TRY(posi_clauses_add(out, name, u.nodes[root], NULL, place, err));
        sound = allows || (*out)->names.count == known || !is_column(model->layout, name);
    }
    return sound ? POSI_OK : damaged(key, err);
}

posi_status posi_model_unpack(const json_t *object, posi_model **out, posi_error *err)
{
    if (json_integer_value(json_object_get(object, "version")) > POSI_ARCHIVE_VERSION)
        return posi_fail(err, POSI_EINPUT, "this model was saved by a newer posi: install that");
    g_autoptr(posi_layout) layout = NULL;
    POSI_TRY(read_layout(object, &layout, err));
    g_auto(unpacker) u = {.layout = layout};
    POSI_TRY(read_nodes(&u, object, err));

    const char *name = json_string_value(json_object_get(object, "name"));
    const json_t *written = json_object_get(object, "written_rules");
    g_autoptr(posi_model) model = NULL;
    POSI_TRY(read_rules(&u, name, json_object_get(object, "rules"), &model, err));
    g_autoptr(posi_clauses) allows = NULL;
    POSI_TRY(read_clauses(model, object, "allows", &allows, err));
    if (allows)
        POSI_TRY(posi_model_restrict(&model, allows, err));
    u.layout = model->layout;
    if (!json_is_null(written))
        POSI_TRY(read_rules(&u, name, written, &model->written, err));
    POSI_TRY(read_clauses(model, object, "measures", &model->measures, err));
    POSI_TRY(posi_layout_name_measures(model->layout, model->measures, err));
    model->reads_step |= json_is_true(json_object_get(object, "reads_step"));
    *out = g_steal_pointer(&model);
    return POSI_OK;
}
