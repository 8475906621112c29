/* tables.c - The class of all models with one shape. */
#include "infer/tables.h"

#include "base/limits.h"
#include "base/vector.h"
#include "model/simplify.h"

typedef struct {
    const posi_shape *shape;
    posi_tables *tables;
    posi_forest *forest;
    int32_t *frame;
    /* The rule being built. */
    posi_rule rule;
    int32_t number, noutcomes;
    int32_t *values, *reads;
    double *weights;
    bool picked; /* of the queryable sub-states it reads only the picked one */
} builder;

static void builder_clear(builder *b)
{
    g_clear_pointer(&b->forest, posi_forest_unref);
    POSI_FREE(b->frame, b->values, b->reads, b->weights);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(builder, builder_clear)

static void append_targets(GString *text, const posi_layout *layout, const posi_rule *rule)
{
    if (rule->ntargets == 0)
        g_string_append(text, rule->stage == POSI_STAGE_UNTIL ? "until" : "reward");
    if (rule->stage == POSI_STAGE_START)
        g_string_append(text, "start ");
    for (int32_t i = 0; i < rule->ntargets; i++)
        g_string_append_printf(text, i > 0 ? ", %s" : "%s", layout->vars[rule->targets[i]].name);
}

void posi_tables_append_rule(GString *text, const posi_tables *tables, const posi_tables_row *row)
{
    append_targets(text, tables->skeleton->layout, &tables->skeleton->rules[row->rule]);
}

/* A table's nodes are all new, and were made in order, so the path to a leaf takes the first child
 * that is not older than the leaf. */
void posi_tables_append_given(GString *text, const posi_tables *tables, const posi_tables_row *row)
{
    const posi_node *root = tables->skeleton->rules[row->rule].root;
    for (const posi_node *node = root; node->var != POSI_LEAF;) {
        int32_t low = 0, high = node->count - 1;
        while (low < high) {
            int32_t middle = (low + high) / 2;
            if (node->children[middle]->id < row->leaf)
                low = middle + 1;
            else
                high = middle;
        }
        g_string_append(text, node != root ? ", " : "");
        posi_layout_append(text, tables->skeleton->layout, node->var, low);
        node = node->children[low];
    }
}

static posi_status too_large(const builder *b, posi_error *err)
{
    g_autoptr(GString) name = g_string_new(NULL);
    append_targets(name, b->shape->layout, &b->rule);
    return posi_fail(err, POSI_ELIMIT,
                     "with the table for %.60s, which reads %d variables, this shape has more than "
                     "%d free probabilities; use a family or a list of models, which has fewer",
                     name->str, b->rule.nreads, POSI_MAX_TABLE_ENTRIES);
}

static posi_status add_row(builder *b, const posi_node **out, posi_error *err)
{
    posi_tables *tables = b->tables;
    if (tables->size + b->noutcomes > POSI_MAX_TABLE_ENTRIES)
        return too_large(b, err);
    /* Equal leaves are merged, so each row gets odds that no other, and no known reward, has. */
    b->weights[0] = G_PI + G_SQRT2 + tables->nrows;
    bool until = b->rule.stage == POSI_STAGE_UNTIL;
    double amounts[] = {until ? 0 : tables->reward_low, until ? 1 : tables->reward_high};
    POSI_TRY(b->rule.ntargets > 0
                 ? posi_diagram_leaf(b->forest, b->rule.ntargets, b->noutcomes, b->values,
                                     b->weights, out, err)
                 : posi_diagram_amounts(b->forest, 2, amounts, b->weights, out, err));
    if ((*out)->count == 1)
        return POSI_OK;
    POSI_TRY(POSI_APPEND(tables->rows, tables->nrows, err,
                         (posi_tables_row){b->number, (*out)->id, tables->size, b->noutcomes}));
    tables->size += b->noutcomes;
    return POSI_OK;
}

/* Whether a reward of the picked sub-state has no use for a variable, given the earlier ones.
 * Without a pick, the one queried sub-state stands for it. */
static bool is_unpicked(const builder *b, int32_t var)
{
    const posi_layout *layout = b->shape->layout;
    const posi_var *info = &layout->vars[var];
    int32_t bits = layout->first[POSI_QUERIED];
    if (info->kind == POSI_QUERIED)
        return var > bits && b->frame[var - 1] != 0;
    if (info->kind != POSI_HIDDEN)
        return false;
    if (posi_layout_count(layout, POSI_PICK) > 0)
        return b->frame[layout->first[POSI_PICK]] != info->position;
    return b->frame[bits + info->position] != 1;
}

static posi_status add_rows(builder *b, int32_t read, const posi_node **out, posi_error *err)
{
    for (; read < b->rule.nreads && b->picked && is_unpicked(b, b->rule.reads[read]); read++)
        b->frame[b->rule.reads[read]] = POSI_UNSEEN;
    if (read == b->rule.nreads)
        return add_row(b, out, err);
    int32_t var = b->rule.reads[read], size = b->shape->layout->vars[var].size;
    if (size > POSI_MAX_TABLE_ENTRIES)
        return too_large(b, err);
    POSI_SCRATCH(const posi_node *, children, size, err);
    for (int32_t value = 0; value < size; value++) {
        b->frame[var] = value;
        POSI_TRY(add_rows(b, read + 1, &children[value], err));
    }
    return posi_diagram_test(b->forest, var, size, NULL, children, out, err);
}

static posi_status add_table(builder *b, posi_rule *out, posi_error *err)
{
    const posi_layout *layout = b->shape->layout;
    const posi_rule *rule = &b->rule;
    double outcomes = rule->ntargets > 0 ? 1 : 2;
    for (int32_t i = 0; i < rule->ntargets; i++)
        outcomes *= layout->vars[rule->targets[i]].size;
    if (outcomes > POSI_MAX_TABLE_ENTRIES || rule->nreads > POSI_MAX_RULE_DEPTH)
        return too_large(b, err);
    b->noutcomes = (int32_t)outcomes;
    POSI_TRY(POSI_GROW(b->values, (size_t)b->noutcomes * rule->ntargets + 1, err));
    POSI_TRY(POSI_GROW(b->weights, b->noutcomes, err));
    for (int32_t i = 0; i < b->noutcomes; i++) {
        b->weights[i] = 1;
        posi_vars_decode(layout, rule->ntargets, rule->targets, i,
                         b->values + (size_t)i * rule->ntargets);
    }
    *out = *rule;
    bool constant = outcomes == 1 || (rule->stage == POSI_STAGE_REWARD &&
                                      b->tables->reward_low == b->tables->reward_high);
    return constant ? add_row(b, &out->root, err) : add_rows(b, 0, &out->root, err);
}

/* Let the rule being built read all that the shape's rules from `first` up to `end` do, and if it
 * is `picked` whatever names the pick. */
static posi_status merge_reads(builder *b, int32_t first, int32_t end, posi_error *err)
{
    const posi_layout *layout = b->shape->layout;
    POSI_SCRATCH(bool, is_read, layout->nvars, err);
    POSI_TRY(POSI_GROW(b->reads, layout->nvars, err));
    for (const posi_rule *rule = b->shape->rules + first; rule < b->shape->rules + end; rule++)
        for (int32_t i = 0; i < rule->nreads; i++)
            is_read[rule->reads[i]] = true;
    bool has_pick = posi_layout_count(layout, POSI_PICK) > 0;
    b->rule.reads = b->reads;
    b->rule.nreads = 0;
    for (int32_t var = 0; var < layout->nvars; var++) {
        posi_kind kind = layout->vars[var].kind;
        if (b->picked && (kind == POSI_PICK || kind == POSI_QUERIED))
            is_read[var] = kind == POSI_PICK || !has_pick;
        if (is_read[var])
            b->reads[b->rule.nreads++] = var;
    }
    return POSI_OK;
}

/* Whether a rule reads several sub-states, and a choice that may select one of them. */
static bool selects_state(const posi_layout *layout, const posi_rule *rule)
{
    int32_t states = 0, choices = 0;
    for (int32_t i = 0; i < rule->nreads; i++) {
        posi_kind kind = layout->vars[rule->reads[i]].kind;
        states += kind == POSI_HIDDEN;
        choices += kind == POSI_PICK || kind == POSI_QUERIED;
    }
    return states > 1 && choices > 0;
}

static posi_status build_skeleton(builder *b, const char *name, posi_error *err)
{
    const posi_shape *shape = b->shape;
    POSI_SCRATCH(posi_rule, rules, shape->nrules, err);
    for (int32_t r = 0; r < shape->nrules; r++) {
        b->rule = shape->rules[r];
        bool reward = b->rule.stage == POSI_STAGE_REWARD;
        b->picked = shape->picked_reward.holds && shape->layout->query_max > 0 &&
                    (reward || (b->rule.for_reward && selects_state(shape->layout, &b->rule)));
        if (reward && shape->known_reward) {
            rules[b->number] = b->rule;
            POSI_TRY(
                posi_diagram_rebuild(b->forest, b->rule.root, NULL, &rules[b->number++].root, err));
        } else if (!reward || r == shape->first[POSI_STAGE_REWARD]) {
            if (reward || b->picked)
                POSI_TRY(merge_reads(b, r, reward ? shape->first[POSI_STAGE_UNTIL] : r + 1, err));
            POSI_TRY(add_table(b, &rules[b->number], err));
            b->number++;
        }
    }
    return posi_model_new(name, shape->layout, b->forest, b->number, rules, &b->tables->skeleton,
                          err);
}

posi_status posi_tables_new(const posi_shape *shape, const char *name, posi_tables **out,
                            posi_error *err)
{
    g_autoptr(posi_tables) tables = NULL;
    POSI_TRY(POSI_NEW(tables, 1, err));
    tables->known_reward = shape->known_reward;
    tables->has_reward_noise = shape->reward_noise >= 0;
    tables->reward_low = shape->reward_low;
    tables->reward_high = shape->reward_high;
    g_auto(builder) b = {.shape = shape, .tables = tables};
    POSI_TRY(posi_forest_new(&b.forest, err));
    POSI_TRY(POSI_NEW(b.frame, shape->layout->nvars, err));
    POSI_TRY(build_skeleton(&b, name, err));
    int32_t nodes = posi_forest_count(b.forest);
    POSI_TRY(POSI_NEW(tables->parameter_of, nodes, err));
    posi_unset_all(tables->parameter_of, nodes);
    for (int32_t row = 0; row < tables->nrows; row++)
        tables->parameter_of[tables->rows[row].leaf] = tables->rows[row].first;
    *out = g_steal_pointer(&tables);
    return POSI_OK;
}

void posi_tables_free(posi_tables *tables)
{
    if (!tables)
        return;
    g_clear_pointer(&tables->skeleton, posi_model_unref);
    POSI_FREE(tables->parameter_of, tables->rows, tables);
}

typedef struct {
    const posi_tables *tables;
    const double *parameters;
} filling;

static posi_status fill_leaf(void *context, posi_forest *forest, const posi_node *leaf,
                             const posi_node **out, posi_error *err)
{
    const filling *f = context;
    int32_t first = f->tables->parameter_of[leaf->id];
    const double *probs = first < 0 ? leaf->probs : f->parameters + first;
    if (leaf->width == 0)
        return posi_diagram_amounts(forest, leaf->count, leaf->amounts, probs, out, err);
    return posi_diagram_leaf(forest, leaf->width, leaf->count, leaf->values, probs, out, err);
}

posi_status posi_tables_model(const posi_tables *tables, const double *parameters, posi_model **out,
                              posi_error *err)
{
    const posi_model *skeleton = tables->skeleton;
    g_autoptr(posi_forest) forest = NULL;
    POSI_TRY(posi_forest_new(&forest, err));
    POSI_SCRATCH(posi_rule, rules, skeleton->nrules, err);
    for (int32_t r = 0; r < skeleton->nrules; r++) {
        filling f = {tables, parameters};
        posi_rewrite how = {.leaf = fill_leaf, .context = &f};
        rules[r] = skeleton->rules[r];
        POSI_TRY(posi_diagram_rebuild(forest, rules[r].root, &how, &rules[r].root, err));
    }
    g_autoptr(posi_model) model = NULL;
    POSI_TRY(posi_model_new(skeleton->name, skeleton->layout, forest, skeleton->nrules, rules,
                            &model, err));
    /* Planners need the structure that summing the noise out brings back. */
    if (tables->has_reward_noise)
        POSI_TRY(posi_model_simplify(&model, false, err));
    *out = g_steal_pointer(&model);
    return POSI_OK;
}
