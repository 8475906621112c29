/* tables.c - The class of all models with one shape. */
#include "infer/tables.h"

#include "base/limits.h"
#include "base/vector.h"
#include "model/allowed.h"
#include "model/legality.h"
#include "model/simplify.h"

enum { MAX_CONDITIONS = 10 * POSI_MAX_TABLE_ENTRIES };

typedef struct {
    const posi_shape *shape;
    posi_tables *tables;
    posi_forest *forest;
    int32_t *frame;
    posi_allowed allowed;
    int32_t *known; /* a frame with only what the row being built is given */
    int32_t nconditions;
    /* The rule being built. */
    posi_rule rule;
    int32_t number, noutcomes;
    int32_t *values, *reads;
    double *weights;
    bool may_strand; /* some of its outcomes may leave no legal act */
    bool picked;     /* of the queryable sub-states it reads only the picked one */
} builder;

static void builder_clear(builder *b)
{
    g_clear_pointer(&b->forest, posi_forest_unref);
    POSI_FREE(b->frame, b->known, b->values, b->reads, b->weights);
    posi_allowed_clear(&b->allowed);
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

/* The value of a named probe that a row's conditions settle, or -1. */
static int32_t settled_way(const posi_tables *tables, const posi_tables_row *row)
{
    const posi_layout *layout = tables->skeleton->layout;
    int32_t left = posi_layout_count(layout, POSI_QUERIED), sum = left * (left - 1) / 2;
    for (int32_t at = row->given; at >= 0; at = tables->conditions[at].before) {
        posi_tables_condition condition = tables->conditions[at];
        if (layout->vars[condition.var].kind != POSI_QUERIED)
            continue;
        if (condition.value == 1)
            return condition.var - layout->first[POSI_QUERIED];
        sum -= condition.var - layout->first[POSI_QUERIED];
        left--;
    }
    return left == 1 ? sum : -1;
}

void posi_tables_append_given(GString *text, const posi_tables *tables, const posi_tables_row *row)
{
    const posi_layout *layout = tables->skeleton->layout;
    int32_t way = layout->ways ? settled_way(tables, row) : -1;
    g_autoptr(GString) part = g_string_new(NULL);
    size_t start = text->len;
    bool named = false;
    for (int32_t at = row->given; at >= 0; at = tables->conditions[at].before) {
        posi_tables_condition condition = tables->conditions[at];
        if (way >= 0 && layout->vars[condition.var].kind == POSI_QUERIED) {
            if (named)
                continue;
            condition = (posi_tables_condition){layout->first[POSI_QUERIED] + way, 1, 0};
            named = true;
        }
        posi_layout_append(g_string_truncate(part, 0), layout, condition.var, condition.value);
        g_string_insert(text, (gssize)start,
                        g_string_append(part, text->len > start ? ", " : "")->str);
    }
}

static posi_status too_large(const builder *b, posi_error *err)
{
    g_autoptr(GString) name = g_string_new(NULL);
    append_targets(name, b->shape->layout, &b->rule);
    if (b->shape->layout->horizon == POSI_ENDLESS && b->rule.nreads > 0 && b->rule.reads[0] == 0)
        return posi_fail(err, POSI_ELIMIT,
                         "the rule for %.60s reads `step`, so without a horizon its table has no "
                         "end; use a family or a list of models, or count in a visible sub-state",
                         name->str);
    return posi_fail(err, POSI_ELIMIT,
                     "with the table for %.60s, which reads %d variables, this shape has more than "
                     "%d free probabilities; use a family or a list of models, which has fewer",
                     name->str, b->rule.nreads, POSI_MAX_TABLE_ENTRIES);
}

static posi_status make_leaf(builder *b, const posi_node **out, posi_error *err)
{
    bool until = b->rule.stage == POSI_STAGE_UNTIL;
    double amounts[] = {until ? 0 : b->tables->reward_low, until ? 1 : b->tables->reward_high};
    return b->rule.ntargets > 0 ? posi_diagram_leaf(b->forest, b->rule.ntargets, b->noutcomes,
                                                    b->values, b->weights, out, err)
                                : posi_diagram_amounts(b->forest, 2, amounts, b->weights, out, err);
}

/* Give no weight to the emissions that the true model cannot have, as its query is legal. */
static posi_status drop_stranding(builder *b, posi_error *err)
{
    for (int32_t i = 0; i < b->noutcomes; i++) {
        bool strands;
        for (int32_t t = 0; t < b->rule.ntargets; t++)
            b->known[b->rule.targets[t]] = b->values[(size_t)i * b->rule.ntargets + t];
        POSI_TRY(posi_allowed_strands(&b->allowed, b->known, &strands, err));
        b->weights[i] = !strands;
    }
    for (int32_t t = 0; t < b->rule.ntargets; t++)
        b->known[b->rule.targets[t]] = POSI_UNSEEN;
    return POSI_OK;
}

static posi_status add_row(builder *b, int32_t given, const posi_node **out, posi_error *err)
{
    posi_tables *tables = b->tables;
    if (tables->size + b->noutcomes > POSI_MAX_TABLE_ENTRIES)
        return too_large(b, err);
    posi_fill(b->weights, b->noutcomes, 1);
    if (b->may_strand)
        POSI_TRY(drop_stranding(b, err));
    /* Equal leaves are merged, so each row gets odds that no other, and no known reward, has. */
    int32_t first = 0;
    while (first < b->noutcomes - 1 && b->weights[first] == 0)
        first++;
    b->weights[first] = G_PI + G_SQRT2 + tables->nrows;
    POSI_TRY(make_leaf(b, out, err));
    if ((*out)->count == 1)
        return POSI_OK;
    POSI_TRY(POSI_APPEND(tables->rows, tables->nrows, err,
                         (posi_tables_row){b->number, given, tables->size, (*out)->count, *out}));
    tables->size += (*out)->count;
    return POSI_OK;
}

/* How many queried bits the row being built is given with this value. */
static int32_t count_bits(const builder *b, int32_t value)
{
    int32_t count = 0;
    POSI_EACH (bit, b->shape->layout, POSI_QUERIED)
        count += b->known[bit] == value;
    return count;
}

/* Whether some legal choice is left, now that `var` is given too. */
static posi_status may_occur(builder *b, int32_t var, bool *occurs, posi_error *err)
{
    const posi_layout *layout = b->shape->layout;
    posi_kind kind = layout->vars[var].kind;
    *occurs = true;
    if (b->rule.stage == POSI_STAGE_START || (!layout->legality && !layout->ways))
        return POSI_OK;
    if (kind == POSI_QUERIED)
        *occurs = count_bits(b, 1) <= layout->query_max &&
                  count_bits(b, 0) <= posi_layout_count(layout, POSI_QUERIED) - layout->query_min;
    if (!*occurs || !(posi_allows_read(layout, var) || kind == POSI_STEP || kind == POSI_QUERIED ||
                      kind == POSI_VISIBLE))
        return POSI_OK;
    return posi_allowed_ever(&b->allowed, b->rule.stage == POSI_STAGE_SIGHT ? POSI_QUERY : POSI_ACT,
                             b->known, occurs, err);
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

/* Whether a named probe's bit is 0, since an earlier one is 1. */
static bool is_other_way(const builder *b, int32_t var)
{
    const posi_layout *layout = b->shape->layout;
    return layout->ways && layout->vars[var].kind == POSI_QUERIED && count_bits(b, 1) > 0;
}

static posi_status add_rows(builder *b, int32_t read, int32_t given, const posi_node **out,
                            posi_error *err)
{
    for (; read < b->rule.nreads && ((b->picked && is_unpicked(b, b->rule.reads[read])) ||
                                     is_other_way(b, b->rule.reads[read]));
         read++)
        b->frame[b->rule.reads[read]] = POSI_UNSEEN;
    if (read == b->rule.nreads)
        return add_row(b, given, out, err);
    int32_t var = b->rule.reads[read], size = b->shape->layout->vars[var].size;
    if (size > POSI_MAX_TABLE_ENTRIES)
        return too_large(b, err);
    POSI_SCRATCH(const posi_node *, children, size, err);
    for (int32_t value = 0; value < size; value++) {
        bool occurs;
        b->frame[var] = b->known[var] = value;
        POSI_TRY(may_occur(b, var, &occurs, err));
        if (!occurs) {
            /* Even odds belong to no row. They leave an illegal query every emission. */
            posi_fill(b->weights, b->noutcomes, 1);
            POSI_TRY(make_leaf(b, &children[value], err));
            continue;
        }
        if (b->nconditions == MAX_CONDITIONS)
            return too_large(b, err);
        POSI_TRY(POSI_APPEND(b->tables->conditions, b->nconditions, err,
                             (posi_tables_condition){var, value, given}));
        POSI_TRY(add_rows(b, read + 1, b->nconditions - 1, &children[value], err));
    }
    b->known[var] = POSI_UNSEEN;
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
    for (int32_t i = 0; i < b->noutcomes; i++)
        posi_vars_decode(layout, rule->ntargets, rule->targets, i,
                         b->values + (size_t)i * rule->ntargets);
    /* A row that is given an emission may be one that never occurs, so nothing is known of it. */
    b->may_strand = false;
    for (int32_t i = 0; i < rule->ntargets && rule->stage == POSI_STAGE_SIGHT; i++)
        b->may_strand |= posi_allows_read(layout, rule->targets[i]) &&
                         posi_rule_first_read(layout, rule, POSI_EMIT) < 0;
    if (b->may_strand)
        POSI_TRY(posi_allowed_aim(&b->allowed, rule, err));
    *out = *rule;
    bool constant = outcomes == 1 || (rule->stage == POSI_STAGE_REWARD &&
                                      b->tables->reward_low == b->tables->reward_high);
    return constant ? add_row(b, -1, &out->root, err) : add_rows(b, 0, -1, &out->root, err);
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

static posi_status note_known(builder *b, posi_error *err)
{
    const posi_layout *layout = b->shape->layout;
    for (int32_t i = 0; i < b->rule.ntargets; i++) {
        POSI_TRY(POSI_GROW(b->tables->known, layout->nvars, err));
        b->tables->known[posi_layout_unprimed(layout, b->rule.targets[i])] = true;
        b->tables->has_private_noise |= posi_layout_count(layout, POSI_NOISE) > 0;
    }
    return POSI_OK;
}

static posi_status build_skeleton(builder *b, const char *name, posi_error *err)
{
    const posi_shape *shape = b->shape;
    POSI_SCRATCH(posi_rule, rules, shape->nrules, err);
    for (int32_t r = 0; r < shape->nrules; r++) {
        b->rule = shape->rules[r];
        bool reward = b->rule.stage == POSI_STAGE_REWARD;
        b->picked = shape->picked_reward.holds && shape->layout->query_max > 0 &&
                    !shape->layout->ways &&
                    (reward || (b->rule.for_reward && selects_state(shape->layout, &b->rule)));
        if (b->rule.root) {
            POSI_TRY(note_known(b, err));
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

/* The skeleton emits whatever a model of the class may. */
static posi_status check_queries(const posi_model *skeleton, posi_error *err)
{
    const posi_layout *layout = skeleton->layout;
    if (!posi_allows_read_kind(layout, POSI_EMIT))
        return POSI_OK;
    posi_layout own = *layout;
    bool within = false;
    own.legality = NULL;
    posi_status status = posi_legality_new(skeleton, layout->legality->allows, &own.legality, err);
    if (status == POSI_OK)
        status = posi_queries_within(layout, &own, &within, err);
    posi_legality_unref(own.legality);
    if (within || (status != POSI_OK && status != POSI_EINPUT))
        return status;
    posi_error_clear(err);
    posi_fail(err, POSI_EINPUT,
              "free tables cannot keep this model's legal choices: some emissions together leave "
              "no allowed act, and only its probabilities rule them out");
    return posi_error_note(err, "allow some act after any emissions, or use a family or a list of "
                                "models");
}

posi_status posi_tables_new(const posi_shape *shape, const char *name, posi_tables **out,
                            posi_error *err)
{
    g_autoptr(posi_tables) tables = NULL;
    POSI_TRY(POSI_NEW(tables, 1, err));
    tables->known_reward = shape->known_reward;
    tables->has_private_noise = shape->reward_noise >= 0;
    tables->reward_low = shape->reward_low;
    tables->reward_high = shape->reward_high;
    g_auto(builder) b = {.shape = shape, .tables = tables, .allowed.layout = shape->layout};
    POSI_TRY(posi_forest_new(&b.forest, err));
    POSI_TRY(POSI_NEW(b.frame, shape->layout->nvars, err));
    POSI_TRY(POSI_NEW(b.known, shape->layout->nvars, err));
    posi_unset_all(b.known, shape->layout->nvars);
    POSI_TRY(build_skeleton(&b, name, err));
    POSI_TRY(check_queries(tables->skeleton, err));
    int32_t nodes = posi_forest_count(b.forest);
    POSI_TRY(POSI_NEW(tables->parameter_of, nodes, err));
    posi_unset_all(tables->parameter_of, nodes);
    for (int32_t row = 0; row < tables->nrows; row++)
        tables->parameter_of[tables->rows[row].leaf->id] = tables->rows[row].first;
    *out = g_steal_pointer(&tables);
    return POSI_OK;
}

void posi_tables_free(posi_tables *tables)
{
    if (!tables)
        return;
    g_clear_pointer(&tables->skeleton, posi_model_unref);
    POSI_FREE(tables->known, tables->parameter_of, tables->rows, tables->conditions, tables);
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
    if (tables->has_private_noise)
        POSI_TRY(posi_model_simplify(&model, false, err));
    *out = g_steal_pointer(&model);
    return POSI_OK;
}
