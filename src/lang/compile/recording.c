/* recording.c - Make the models of a function of some numbers without running it. */
#include "lang/compile/recording.h"

#include "base/process.h"
#include "lang/compile/allow.h"
#include "model/simplify.h"

/* What a leaf of the kept diagrams stands for. */
typedef struct {
    const posi_node *fixed; /* a leaf, if its value is not recorded */
    /* Otherwise the value, what that stood for in the run, and its outcomes as they were lowered.
     */
    posi_value recorded, first;
    int32_t width, *members;
    double *amounts;
    bool pays; /* the amounts are rewards, and may change */
} blank;

struct posi_recording {
    posi_tape *tape;
    posi_model *model;    /* of the recorded run */
    posi_forest *drafted; /* holds the fixed leaves */
    /* The rules as they were stated, in the model's numbering. A leaf's value numbers its blank. */
    posi_forest *forest;
    posi_rule *rules;
    blank *blanks;
    const posi_node **nodes; /* each rule's in turn, children first */
    int32_t nrules, nblanks, nnodes;
    int32_t widest;       /* the most children of a node */
    int64_t reward_reads; /* in the run, or -1 until the first replay */
    posi_arena arena;
};

void posi_recording_free(posi_recording *recording)
{
    if (!recording)
        return;
    for (int32_t i = 0; i < recording->nblanks; i++)
        posi_value_unref(recording->blanks[i].first);
    posi_tape_free(recording->tape);
    posi_model_unref(recording->model);
    posi_forest_unref(recording->drafted);
    posi_forest_unref(recording->forest);
    posi_arena_clear(&recording->arena);
    POSI_FREE(recording->rules, recording->blanks, recording->nodes, recording);
}

/* Keeping the rules */

typedef struct {
    posi_recording *recording;
    posi_builder *builder;
    const posi_stated *rule;
} keeper;

static int32_t renumber(void *context, int32_t var)
{
    const keeper *k = context;
    return k->recording->model->layout->first[posi_draft_kind(var)] + posi_draft_rank(var);
}

static posi_status open_blank(const keeper *k, posi_value recorded, blank *b, posi_error *err)
{
    posi_value value = posi_tape_current(recorded);
    size_t count = (size_t)posi_outcome_count(value);
    *b = (blank){.recorded = recorded,
                 .width = k->rule->ntargets,
                 .pays = k->rule->stage == POSI_STAGE_REWARD};
    POSI_TRY(POSI_ARENA_NEW(&k->recording->arena, b->members, count * (size_t)b->width, err));
    POSI_TRY(POSI_ARENA_NEW(&k->recording->arena, b->amounts, count, err));
    POSI_TRY(posi_lower_outcomes(k->builder, k->rule, value, b->members, b->amounts, err));
    b->first = posi_value_ref(value);
    return POSI_OK;
}

/* A fault that the finished model has passed cannot occur, and gets no leaf. */
static posi_status keep_leaf(void *context, posi_forest *forest, const posi_node *leaf,
                             const posi_node **out, posi_error *err)
{
    const keeper *k = context;
    posi_recording *recording = k->recording;
    posi_value value = posi_term_leaf(&k->builder->terms, leaf)->value;
    POSI_TRY(POSI_GROW(recording->blanks, (size_t)recording->nblanks + 1, err));
    int32_t index = recording->nblanks++;
    blank *b = &recording->blanks[index];
    if (posi_tape_within(value) && (!posi_is_recorded(value) || k->rule->measure))
        return posi_tape_spoil(recording->tape, err);
    if (posi_is_recorded(value)) {
        POSI_TRY(open_blank(k, value, b, err));
    } else {
        posi_status status = posi_lower_leaf(k->builder, k->rule, leaf, &b->fixed, err);
        if (status == POSI_EINPUT || status == POSI_EFAILED) {
            posi_error_clear(err);
            *out = NULL;
            return POSI_OK;
        }
        POSI_TRY(status);
    }
    return posi_diagram_leaf(forest, 1, 1, &index, &(double){1}, out, err);
}

static posi_status keep_rule(keeper *k, posi_error *err)
{
    posi_recording *recording = k->recording;
    const posi_stated *stated = k->rule;
    posi_rule rule = {stated->stage, stated->ntargets, .place = posi_span_place(stated->span)};
    posi_rewrite how = {.rename = renumber, .leaf = keep_leaf, .context = k};
    POSI_TRY(posi_diagram_rebuild(recording->forest, stated->source, &how, &rule.root, err));
    if (!rule.root)
        return posi_tape_spoil(recording->tape, err);
    if (stated->measure) /* it has no recorded leaf, so all the models share it */
        return POSI_OK;
    int32_t *targets;
    POSI_TRY(POSI_ARENA_NEW(&recording->arena, targets, (size_t)rule.ntargets, err));
    for (int32_t i = 0; i < rule.ntargets; i++)
        targets[i] = renumber(k, stated->targets[i]);
    rule.targets = targets;
    g_auto(posi_listing) list = {0};
    POSI_TRY(posi_diagram_nodes(rule.root, &list.nodes, &list.count, err));
    for (int32_t i = 0; i < list.count; i++) {
        recording->widest = MAX(recording->widest, list.nodes[i]->count);
        POSI_TRY(POSI_APPEND(recording->nodes, recording->nnodes, err, list.nodes[i]));
    }
    return POSI_APPEND(recording->rules, recording->nrules, err, rule);
}

posi_status posi_recording_keep(posi_recording *recording, posi_builder *builder,
                                const posi_model *model, posi_error *err)
{
    if (recording->model)
        return posi_tape_spoil(recording->tape, err);
    recording->model = posi_model_ref(model);
    recording->drafted = posi_forest_ref(posi_draft_forest(builder->draft));
    for (const posi_stated *rule = builder->rules; rule < builder->rules + builder->nrules; rule++)
        if (rule->stage != POSI_STAGE_ALLOW &&
            keep_rule(&(keeper){recording, builder, rule}, err) != POSI_OK)
            return posi_tape_spoil(recording->tape, err);
    return POSI_OK;
}

/* The function's warnings are left to its plain runs. */
static posi_status run_recorded(posi_interp *interp, posi_model_function *function, void *context,
                                int32_t count, posi_recording *recording, posi_error *err)
{
    POSI_SCRATCH(posi_value, inputs, (size_t)count, err);
    memcpy(inputs, posi_tape_inputs(recording->tape), (size_t)count * sizeof *inputs);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    GPtrArray *outer = posi_warn_divert(warnings);
    g_auto(posi_value) result = {0};
    interp->tape = recording->tape;
    interp->recording = recording;
    posi_status status = function(context, inputs, &result, err);
    interp->tape = NULL;
    interp->recording = NULL;
    posi_warn_divert(outer);
    POSI_TRY(status);
    return posi_tape_is_spoiled(recording->tape) || posi_value_model(result) != recording->model
               ? posi_tape_spoil(recording->tape, err)
               : POSI_OK;
}

static posi_status make_recording(posi_interp *interp, posi_model_function *function, void *context,
                                  int32_t count, const double *point, posi_recording **out,
                                  posi_error *err)
{
    g_autoptr(posi_recording) recording = NULL;
    g_autoptr(posi_model) model = NULL;
    POSI_TRY(POSI_NEW(recording, 1, err));
    recording->reward_reads = -1;
    POSI_TRY(posi_forest_new(&recording->forest, err));
    POSI_TRY(posi_tape_new(interp, count, point, &recording->tape, err));
    POSI_TRY(run_recorded(interp, function, context, count, recording, err));
    POSI_TRY(posi_recording_model(recording, point, &model, err));
    *out = model ? g_steal_pointer(&recording) : NULL;
    return POSI_OK;
}

posi_status posi_recording_new(posi_interp *interp, posi_model_function *function, void *context,
                               int32_t count, const double *point, posi_recording **out,
                               posi_error *err)
{
    g_auto(posi_error) ignored = {0};
    *out = NULL;
    if (interp->tape ||
        make_recording(interp, function, context, count, point, out, &ignored) == POSI_OK)
        return POSI_OK;
    return posi_poll(err);
}

/* Filling them in */

/* Take any new amounts from what the blank now stands for. False if its outcomes have changed. */
static bool update(blank *b)
{
    posi_value value = posi_tape_current(b->recorded);
    int32_t count = posi_outcome_count(value);
    if (count != posi_outcome_count(b->first))
        return false;
    for (int32_t i = 0; i < count; i++) {
        posi_value outcome = posi_outcome_at(value, i);
        if (b->pays && posi_is_numeric(outcome) && isfinite(outcome.number))
            b->amounts[i] = outcome.number;
        else if (!posi_value_identical(outcome, posi_outcome_at(b->first, i)))
            return false;
    }
    return true;
}

static posi_status fill(const blank *b, posi_forest *forest, const posi_node **out, posi_error *err)
{
    const posi_node *leaf = b->fixed;
    posi_value value = posi_tape_current(b->recorded);
    int32_t width = leaf ? leaf->width : b->width;
    int32_t count = leaf ? leaf->count : posi_outcome_count(value);
    const double *probs = leaf ? leaf->probs : posi_outcome_probs(value);
    return width ? posi_diagram_leaf(forest, width, count, leaf ? leaf->values : b->members, probs,
                                     out, err)
                 : posi_diagram_amounts(forest, count, leaf ? leaf->amounts : b->amounts, probs,
                                        out, err);
}

static posi_status assemble(const posi_recording *recording, posi_model **out, posi_error *err)
{
    size_t nnodes = (size_t)posi_forest_count(recording->forest);
    POSI_SCRATCH(const posi_node *, made, nnodes + (size_t)recording->widest, err);
    POSI_SCRATCH(posi_rule, rules, (size_t)recording->nrules, err);
    const posi_node **children = made + nnodes;
    g_autoptr(posi_forest) forest = NULL;
    POSI_TRY(posi_forest_new(&forest, err));
    for (int32_t n = 0; n < recording->nnodes; n++) {
        const posi_node *node = recording->nodes[n];
        for (int32_t i = 0; node->var != POSI_LEAF && i < node->count; i++)
            children[i] = made[node->children[i]->id];
        POSI_TRY(node->var == POSI_LEAF
                     ? fill(&recording->blanks[node->values[0]], forest, &made[node->id], err)
                     : posi_diagram_test(forest, node->var, node->count, node->starts, children,
                                         &made[node->id], err));
    }
    for (int32_t r = 0; r < recording->nrules; r++) {
        rules[r] = recording->rules[r];
        rules[r].root = made[rules[r].root->id];
    }
    return posi_model_new(recording->model->name, recording->model->layout, forest,
                          recording->nrules, rules, out, err);
}

posi_status posi_recording_model(posi_recording *recording, const double *point, posi_model **out,
                                 posi_error *err)
{
    *out = NULL;
    POSI_TRY(posi_poll(err));
    if (!posi_tape_replay(recording->tape, point))
        return POSI_OK;
    for (int32_t i = 0; i < recording->nblanks; i++)
        if (recording->blanks[i].recorded.type != POSI_NONE && !update(&recording->blanks[i]))
            return POSI_OK;
    g_autoptr(posi_model) model = NULL;
    POSI_TRY(assemble(recording, &model, err));
    /* Where amounts happen to be equal, a reward reads less, and may be split into other parts. */
    int64_t reads = 0;
    POSI_EACH_RULE (rule, model, POSI_STAGE_REWARD)
        reads += rule->nreads;
    if (recording->reward_reads >= 0 && reads != recording->reward_reads)
        return POSI_OK;
    recording->reward_reads = reads;
    POSI_TRY(posi_model_simplify(&model, false, err));
    model->reads_step = recording->model->reads_step;
    model->measures = posi_clauses_ref(recording->model->measures);
    *out = g_steal_pointer(&model);
    return POSI_OK;
}
