/* archive_write.c - Write a compiled model as JSON. doc/policies.md describes the form.
 * Jansson gives NULL when memory runs out, and passes a NULL part on as a failure. */
#include "model/archive.h"

static json_t *append(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *integers(const int32_t *values, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        array = append(array, json_integer(values[i]));
    return array;
}

static json_t *reals(const double *values, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        array = append(array, json_real(values[i]));
    return array;
}

json_t *posi_label_pack(posi_label label)
{
    switch (label.type) {
    case POSI_LABEL_BOOL:
        return json_boolean(label.number != 0);
    case POSI_LABEL_NUMBER:
        if (ABS(label.number) < 1e15 && label.number == (double)(json_int_t)label.number)
            return json_integer((json_int_t)label.number);
        if (ABS(label.number) > DBL_MAX)
            return json_pack("{s:i}", "infinite", label.number > 0 ? 1 : -1);
        return json_real(label.number);
    case POSI_LABEL_STRING:
        return json_string(label.string);
    case POSI_LABEL_LIST: {
        json_t *array = json_array();
        for (int32_t i = 0; i < label.count; i++)
            array = append(array, posi_label_pack(label.items[i]));
        return array;
    }
    default:
        return json_null();
    }
}

const char *posi_archive_kind(posi_kind kind)
{
    static const char *const words[POSI_KINDS] = {
        [POSI_PICK] = "pick",  [POSI_ACTION] = "action",     [POSI_VISIBLE] = "visible",
        [POSI_EMIT] = "emit",  [POSI_FEEDBACK] = "feedback", [POSI_HIDDEN] = "state",
        [POSI_NOISE] = "noise"};
    return words[kind];
}

static json_t *pack_variables(const posi_layout *layout)
{
    json_t *all = json_array();
    for (const posi_var *var = layout->vars; var < layout->vars + layout->nvars; var++) {
        if (!posi_archive_kind(var->kind))
            continue;
        json_t *values = json_array();
        for (int32_t i = 0; i < var->size; i++)
            values = append(values, posi_label_pack(posi_set_label(var->set, i)));
        all = append(all, json_pack("{s:s, s:s, s:i, s:i, s:o}", "kind",
                                    posi_archive_kind(var->kind), "name", var->base, "member",
                                    var->member, "order", var->order, "values", values));
    }
    return all;
}

static json_t *pack_query(const posi_layout *layout)
{
    json_t *of = json_array();
    POSI_EACH (bit, layout, POSI_QUERIED)
        of = append(of, json_integer(layout->vars[bit].link - layout->first[POSI_HIDDEN]));
    return json_pack("{s:o, s:i, s:i, s:b}", "of", of, "min", layout->query_min, "max",
                     layout->query_max, "probe", layout->probe);
}

typedef struct {
    json_t *nodes;
    int32_t *numbers; /* by id: the place in `nodes`, plus 1 */
} packer;

static int32_t pack_node(packer *p, const posi_node *node)
{
    if (p->numbers[node->id])
        return p->numbers[node->id] - 1;
    size_t n = (size_t)node->count;
    json_t *packed;
    if (node->var != POSI_LEAF) {
        json_t *children = json_array();
        for (size_t i = 0; i < n; i++)
            children = append(children, json_integer(pack_node(p, node->children[i])));
        packed = json_pack("{s:i, s:o, s:o}", "test", node->var, "from", integers(node->starts, n),
                           "to", children);
    } else {
        packed = json_pack("{s:o, s:o}", node->width ? "values" : "amounts",
                           node->width ? integers(node->values, n * (size_t)node->width)
                                       : reals(node->amounts, n),
                           "p", reals(node->probs, n));
    }
    p->nodes = append(p->nodes, packed);
    p->numbers[node->id] = MAX((int32_t)json_array_size(p->nodes), 1);
    return p->numbers[node->id] - 1;
}

static json_t *pack_rules(packer *p, const posi_model *model)
{
    json_t *all = json_array();
    for (const posi_rule *rule = model->rules; rule < model->rules + model->nrules; rule++)
        all = append(all, json_pack("{s:i, s:o, s:i}", "stage", rule->stage, "targets",
                                    integers(rule->targets, (size_t)rule->ntargets), "node",
                                    pack_node(p, rule->root)));
    return all;
}

posi_status posi_model_pack(const posi_model *model, json_t **out, posi_error *err)
{
    enum { BYTES_PER_ENTRY = 300 }; /* what Jansson's values take, generously */
    const posi_layout *layout = model->layout;
    double entries = (double)posi_forest_size(model->forest);
    for (int32_t v = 1; v < layout->nvars; v++)
        entries += layout->vars[v].size;
    POSI_TRY(posi_memory_check(entries * BYTES_PER_ENTRY, "saving the model", err));
    POSI_SCRATCH(int32_t, numbers, (size_t)posi_forest_count(model->forest), err);

    packer p = {json_array(), numbers};
    json_t *rules = pack_rules(&p, model);
    json_t *written = model->written ? pack_rules(&p, model->written) : json_null();
    *out = json_pack(
        "{s:s, s:o, s:f, s:b, s:o, s:o, s:o, s:o, s:o}", "name", model->name, "horizon",
        layout->horizon == POSI_ENDLESS ? json_null() : json_integer(layout->horizon), "discount",
        layout->discount, "reads_step", model->reads_step, "variables", pack_variables(layout),
        "query", pack_query(layout), "rules", rules, "written_rules", written, "nodes", p.nodes);
    return *out ? POSI_OK : posi_fail(err, POSI_ELIMIT, "no memory to save %s", model->name);
}
