/* trace.c - Make the models of a function of some numbers without running it. */
#include "lang/compile/trace.h"

#include "base/process.h"
#include "lang/compile/allow.h"
#include "model/simplify.h"

/* What a leaf of the kept diagrams stands for. */
typedef struct {
    const posi_node *fixed; /* a leaf, if its value is not traced */
    /* Otherwise the value, what that stood for in the run, and its outcomes as they were lowered.
     */
    posi_value traced, first;
    int32_t width, *members;
    double *amounts;
    bool pays; /* the amounts are rewards, and may change */
} blank;

struct posi_trace {
    posi_tape *tape;
    posi_model *model;    /* of the traced run */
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

void posi_trace_free(posi_trace *trace)
{
    if (!trace)
        return;
    for (int32_t i = 0; i < trace->nblanks; i++)
        posi_value_unref(trace->blanks[i].first);
    posi_tape_free(trace->tape);
    posi_model_unref(trace->model);
    posi_forest_unref(trace->drafted);
    posi_forest_unref(trace->forest);
    posi_arena_clear(&trace->arena);
    POSI_FREE(trace->rules, trace->blanks, trace->nodes, trace);
}

/* Keeping the rules */

typedef struct {
    posi_trace *trace;
    posi_builder *builder;
    const posi_stated *rule;
} keeper;

static int32_t renumber(void *context, int32_t var)
{
    const keeper *k = context;
    return k->trace->model->layout->first[posi_draft_kind(var)] + posi_draft_rank(var);
}

static posi_status open_blank(const keeper *k, posi_value traced, blank *b, posi_error *err)
{
    posi_value value = posi_tape_current(traced);
    size_t count = (size_t)posi_outcome_count(value);
    *b = (blank){
        .traced = traced, .width = k->rule->ntargets, .pays = k->rule->stage == POSI_STAGE_REWARD};
    POSI_TRY(POSI_ARENA_NEW(&k->trace->arena, b->members, count * (size_t)b->width, err));
    POSI_TRY(POSI_ARENA_NEW(&k->trace->arena, b->amounts, count, err));
    POSI_TRY(posi_lower_outcomes(k->builder, k->rule, value, b->members, b->amounts, err));
    b->first = posi_value_ref(value);
    return POSI_OK;
}

/* A fault that the finished model has passed cannot occur, and gets no leaf. */
static posi_status keep_leaf(void *context, posi_forest *forest, const posi_node *leaf,
                             const posi_node **out, posi_error *err)
{
    const keeper *k = context;
    posi_trace *trace = k->trace;
    posi_value value = posi_term_leaf(&k->builder->terms, leaf)->value;
    POSI_TRY(POSI_GROW(trace->blanks, (size_t)trace->nblanks + 1, err));
    int32_t index = trace->nblanks++;
    blank *b = &trace->blanks[index];
    if (posi_tape_within(value) && (!posi_is_traced(value) || k->rule->measure))
        return posi_tape_spoil(trace->tape, err);
    if (posi_is_traced(value)) {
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
    posi_trace *trace = k->trace;
    const posi_stated *stated = k->rule;
    posi_rule rule = {stated->stage, stated->ntargets, .place = posi_span_place(stated->span)};
    posi_rewrite how = {.rename = renumber, .leaf = keep_leaf, .context = k};
    POSI_TRY(posi_diagram_rebuild(trace->forest, stated->source, &how, &rule.root, err));
    if (!rule.root)
        return posi_tape_spoil(trace->tape, err);
    if (stated->measure) /* it has no traced leaf, so all the models share it */
        return POSI_OK;
    int32_t *targets;
    POSI_TRY(POSI_ARENA_NEW(&trace->arena, targets, (size_t)rule.ntargets, err));
    for (int32_t i = 0; i < rule.ntargets; i++)
        targets[i] = renumber(k, stated->targets[i]);
    rule.targets = targets;
    g_auto(posi_listing) list = {0};
    POSI_TRY(posi_diagram_nodes(rule.root, &list.nodes, &list.count, err));
    for (int32_t i = 0; i < list.count; i++) {
        trace->widest = MAX(trace->widest, list.nodes[i]->count);
        POSI_TRY(POSI_APPEND(trace->nodes, trace->nnodes, err, list.nodes[i]));
    }
    return POSI_APPEND(trace->rules, trace->nrules, err, rule);
}

posi_status posi_trace_keep(posi_trace *trace, posi_builder *builder, const posi_model *model,
                            posi_error *err)
{
    if (trace->model)
        return posi_tape_spoil(trace->tape, err);
    trace->model = posi_model_ref(model);
    trace->drafted = posi_forest_ref(posi_draft_forest(builder->draft));
    for (const posi_stated *rule = builder->rules; rule < builder->rules + builder->nrules; rule++)
        if (rule->stage != POSI_STAGE_ALLOW &&
            keep_rule(&(keeper){trace, builder, rule}, err) != POSI_OK)
            return posi_tape_spoil(trace->tape, err);
    return POSI_OK;
}

/* The function's warnings are left to its plain runs. */
static posi_status run_traced(posi_interp *interp, posi_model_function *function, void *context,
                              int32_t count, posi_trace *trace, posi_error *err)
{
    POSI_SCRATCH(posi_value, inputs, (size_t)count, err);
    memcpy(inputs, posi_tape_inputs(trace->tape), (size_t)count * sizeof *inputs);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    GPtrArray *outer = posi_warn_divert(warnings);
    g_auto(posi_value) result = {0};
    interp->tape = trace->tape;
    interp->trace = trace;
    posi_status status = function(context, inputs, &result, err);
    interp->tape = NULL;
    interp->trace = NULL;
    posi_warn_divert(outer);
    POSI_TRY(status);
    return posi_tape_is_spoiled(trace->tape) || posi_value_model(result) != trace->model
               ? posi_tape_spoil(trace->tape, err)
               : POSI_OK;
}

static posi_status make_trace(posi_interp *interp, posi_model_function *function, void *context,
                              int32_t count, const double *point, posi_trace **out, posi_error *err)
{
    g_autoptr(posi_trace) trace = NULL;
    g_autoptr(posi_model) model = NULL;
    POSI_TRY(POSI_NEW(trace, 1, err));
    trace->reward_reads = -1;
    POSI_TRY(posi_forest_new(&trace->forest, err));
    POSI_TRY(posi_tape_new(interp, count, point, &trace->tape, err));
    POSI_TRY(run_traced(interp, function, context, count, trace, err));
    POSI_TRY(posi_trace_model(trace, point, &model, err));
    *out = model ? g_steal_pointer(&trace) : NULL;
    return POSI_OK;
}

posi_status posi_trace_new(posi_interp *interp, posi_model_function *function, void *context,
                           int32_t count, const double *point, posi_trace **out, posi_error *err)
{
    g_auto(posi_error) ignored = {0};
    *out = NULL;
    if (interp->tape ||
        make_trace(interp, function, context, count, point, out, &ignored) == POSI_OK)
        return POSI_OK;
    return posi_poll(err);
}

/* Filling them in */

/* Take any new amounts from what the blank now stands for. False if its outcomes have changed. */
static bool update(blank *b)
{
    posi_value value = posi_tape_current(b->traced);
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
    posi_value value = posi_tape_current(b->traced);
    int32_t width = leaf ? leaf->width : b->width;
    int32_t count = leaf ? leaf->count : posi_outcome_count(value);
    const double *probs = leaf ? leaf->probs : posi_outcome_probs(value);
    return width ? posi_diagram_leaf(forest, width, count, leaf ? leaf->values : b->members, probs,
                                     out, err)
                 : posi_diagram_amounts(forest, count, leaf ? leaf->amounts : b->amounts, probs,
                                        out, err);
}

static posi_status assemble(const posi_trace *trace, posi_model **out, posi_error *err)
{
    size_t nnodes = (size_t)posi_forest_count(trace->forest);
    POSI_SCRATCH(const posi_node *, made, nnodes + (size_t)trace->widest, err);
    POSI_SCRATCH(posi_rule, rules, (size_t)trace->nrules, err);
    const posi_node **children = made + nnodes;
    g_autoptr(posi_forest) forest = NULL;
    POSI_TRY(posi_forest_new(&forest, err));
    for (int32_t n = 0; n < trace->nnodes; n++) {
        const posi_node *node = trace->nodes[n];
        for (int32_t i = 0; node->var != POSI_LEAF && i < node->count; i++)
            children[i] = made[node->children[i]->id];
        POSI_TRY(node->var == POSI_LEAF
                     ? fill(&trace->blanks[node->values[0]], forest, &made[node->id], err)
                     : posi_diagram_test(forest, node->var, node->count, node->starts, children,
                                         &made[node->id], err));
    }
    for (int32_t r = 0; r < trace->nrules; r++) {
        rules[r] = trace->rules[r];
        rules[r].root = made[rules[r].root->id];
    }
    return posi_model_new(trace->model->name, trace->model->layout, forest, trace->nrules, rules,
                          out, err);
}

posi_status posi_trace_model(posi_trace *trace, const double *point, posi_model **out,
                             posi_error *err)
{
    *out = NULL;
    POSI_TRY(posi_poll(err));
    if (!posi_tape_replay(trace->tape, point))
        return POSI_OK;
    for (int32_t i = 0; i < trace->nblanks; i++)
        if (trace->blanks[i].traced.type != POSI_NONE && !update(&trace->blanks[i]))
            return POSI_OK;
    g_autoptr(posi_model) model = NULL;
    POSI_TRY(assemble(trace, &model, err));
    /* Where amounts happen to be equal, a reward reads less, and may be split into other parts. */
    int64_t reads = 0;
    POSI_EACH_RULE (rule, model, POSI_STAGE_REWARD)
        reads += rule->nreads;
    if (trace->reward_reads >= 0 && reads != trace->reward_reads)
        return POSI_OK;
    trace->reward_reads = reads;
    POSI_TRY(posi_model_simplify(&model, false, err));
    model->reads_step = trace->model->reads_step;
    model->measures = posi_clauses_ref(trace->model->measures);
    *out = g_steal_pointer(&model);
    return POSI_OK;
}
