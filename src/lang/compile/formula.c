/* formula.c - Formulas as values: reading variables, and mapping functions over the cases. */
#include "lang/compile/builder.h"
#include "lang/value/operate.h"

#include <string.h>

static posi_status wrap(posi_builder *builder, const posi_node *term, posi_value *out,
                        posi_error *err)
{
    POSI_TRY(POSI_GROW(builder->terms.formulas, (size_t)term->id + 1, err));
    posi_formula **formula = &builder->terms.formulas[term->id];
    if (!*formula && !(*formula = posi_arena_alloc(&builder->arena, 1, sizeof **formula, err)))
        return POSI_ELIMIT;
    (*formula)->term = term;
    *out = (posi_value){POSI_FORMULA, .object = (posi_object *)*formula};
    return POSI_OK;
}

posi_status posi_formula_of(posi_builder *builder, const posi_node *term, posi_value *out,
                            posi_error *err)
{
    term = posi_variable_follow(builder, term);
    if (term->var != POSI_LEAF)
        return wrap(builder, term, out, err);
    if (posi_term_has(&builder->terms, term, POSI_HAS_FAULT))
        return posi_term_raise(&builder->terms, term, err);
    *out = posi_value_ref(posi_term_leaf(&builder->terms, term)->value);
    return POSI_OK;
}

posi_status posi_formula_term(posi_builder *builder, posi_value value, const posi_node **out,
                              posi_error *err)
{
    if (value.type != POSI_FORMULA)
        return posi_term_value(builder, value, out, err);
    if (posi_value_formula(value)->nparts > 0)
        return posi_lazy_term(builder, posi_value_formula(value), out, err);
    *out = posi_value_formula(value)->term;
    return POSI_OK;
}

posi_status posi_formula_catch(posi_builder *builder, posi_status status, posi_value *out,
                               posi_error *err)
{
    if (status == POSI_OK)
        return POSI_OK;
    const posi_node *fault;
    POSI_TRY(posi_term_fault(builder, status, &fault, err));
    return wrap(builder, fault, out, err);
}

typedef struct {
    posi_builder *builder;
    posi_mapper *map;
    void *context;
    posi_span span;
    int32_t count;   /* of the formulas */
    int32_t *places; /* of each among the values */
    posi_value *values;
} mapping;

static posi_status settle_mapping(void *context, const posi_node *const *nodes,
                                  const posi_node **out, posi_error *err)
{
    const mapping *m = context;
    const posi_terms *terms = &m->builder->terms;
    bool settled = true;
    for (int32_t i = 0; i < m->count && !*out; i++) {
        if (nodes[i]->var != POSI_LEAF)
            settled = false;
        else if (posi_term_has(terms, nodes[i], POSI_HAS_FAULT))
            *out = nodes[i];
        else
            m->values[m->places[i]] = posi_term_leaf(terms, nodes[i])->value;
    }
    if (!settled || *out)
        return POSI_OK;
    g_auto(posi_value) result = {0};
    posi_status status = m->map(m->context, m->values, &result, err);
    if (status == POSI_OK)
        return posi_formula_term(m->builder, result, out, err);
    posi_error_locate(err, m->span);
    return posi_term_fault(m->builder, status, out, err);
}

posi_status posi_formula_map(posi_builder *builder, int32_t count, const posi_value *values,
                             posi_mapper *map, void *context, posi_span span, posi_value *out,
                             posi_error *err)
{
    mapping m = {builder, map, context, span, .count = 0};
    POSI_SCRATCH(const posi_node *, nodes, (size_t)count * 4 + 1, err);
    m.values = memcpy(nodes + count, values, (size_t)count * sizeof *values);
    m.places = (int32_t *)(m.values + count);
    for (int32_t i = 0; i < count; i++) {
        if (values[i].type != POSI_FORMULA)
            continue;
        m.places[m.count] = i;
        POSI_TRY(posi_formula_term(builder, values[i], &nodes[m.count++], err));
    }
    if (m.count == 0)
        return map(context, values, out, err);
    const posi_node *term;
    POSI_TRY(posi_term_apply(builder, m.count, nodes, settle_mapping, &m, NULL, &term, err));
    return posi_formula_of(builder, term, out, err);
}

/* Whether a formula's leaves have one of the flags. Those of a lazy one are plain numbers. */
static bool has(const posi_builder *builder, posi_value value, int flags)
{
    return value.type == POSI_FORMULA && posi_value_formula(value)->nparts == 0 &&
           posi_term_has(&builder->terms, posi_value_formula(value)->term, flags);
}

static posi_status open_leaf(void *builder, const posi_value *values, posi_value *out,
                             posi_error *err)
{
    return posi_formula_open(builder, values[0], out, err);
}

posi_status posi_formula_open(posi_builder *builder, posi_value value, posi_value *out,
                              posi_error *err)
{
    if (value.type == POSI_VARIABLE) {
        const posi_node *term;
        POSI_TRY(posi_variable_term(builder, posi_value_variable(value)->id, false, &term, err));
        return posi_formula_of(builder, term, out, err);
    }
    if (has(builder, value, POSI_HAS_VARIABLE))
        return posi_formula_map(builder, 1, &value, open_leaf, builder, (posi_span){0}, out, err);
    *out = posi_value_ref(value);
    return POSI_OK;
}

static posi_status read_leaf(void *builder, const posi_value *values, posi_value *out,
                             posi_error *err)
{
    return posi_formula_read(builder, values[0], out, err);
}

/* A list or a record like the context, with other items. */
static posi_status refill(void *context, const posi_value *values, posi_value *out, posi_error *err)
{
    posi_value like = *(const posi_value *)context;
    if (like.type == POSI_LIST)
        return posi_list_of(values, posi_list_count(like), out, err);
    g_auto(posi_maker) record = {.err = err};
    for (int32_t i = 0; i < posi_record_count(like); i++)
        posi_put(&record, posi_record_key(like, i), values[i]);
    return posi_make_record(&record, out);
}

posi_status posi_formula_read(posi_builder *builder, posi_value value, posi_value *out,
                              posi_error *err)
{
    if (has(builder, value, POSI_HAS_HOLDER))
        return posi_formula_map(builder, 1, &value, read_leaf, builder, (posi_span){0}, out, err);
    if (posi_is_formula(value) || !posi_is_symbolic(value))
        return posi_formula_open(builder, value, out, err);
    if (value.type == POSI_FUNCTION) {
        posi_fail(err, POSI_EINPUT,
                  "the function %s reads the variable %s, so here it can only be called",
                  posi_function_name(value), posi_formula_culprit(builder, value));
        return posi_error_note(err, "call it in a comprehension: [f(x) for x in xs]");
    }
    bool is_list = value.type == POSI_LIST;
    int32_t count = is_list ? (int32_t)posi_list_count(value) : posi_record_count(value);
    POSI_SCRATCH(posi_value, items, (size_t)count, err);
    for (int32_t i = 0; i < count; i++)
        items[i] = is_list ? posi_list_at(value, i) : posi_record_at(value, i);
    return posi_formula_map_read(builder, count, items, refill, &value, (posi_span){0}, out, err);
}

typedef posi_status preparer(posi_builder *builder, posi_value value, posi_value *out,
                             posi_error *err);

static posi_status map_after(preparer *prepare, posi_builder *builder, int32_t count,
                             const posi_value *values, posi_mapper *map, void *context,
                             posi_span span, posi_value *out, posi_error *err)
{
    POSI_SCRATCH(posi_value, ready, (size_t)count, err);
    posi_status status = POSI_OK;
    for (int32_t i = 0; i < count && status == POSI_OK; i++)
        status = prepare(builder, values[i], &ready[i], err);
    if (status == POSI_OK)
        status = posi_formula_map(builder, count, ready, map, context, span, out, err);
    posi_values_unref(ready, count);
    return status;
}

posi_status posi_formula_map_open(posi_builder *builder, int32_t count, const posi_value *values,
                                  posi_mapper *map, void *context, posi_span span, posi_value *out,
                                  posi_error *err)
{
    return map_after(posi_formula_open, builder, count, values, map, context, span, out, err);
}

posi_status posi_formula_map_read(posi_builder *builder, int32_t count, const posi_value *values,
                                  posi_mapper *map, void *context, posi_span span, posi_value *out,
                                  posi_error *err)
{
    return map_after(posi_formula_read, builder, count, values, map, context, span, out, err);
}

static posi_status truth_of(void *context G_GNUC_UNUSED, const posi_value *values, posi_value *out,
                            posi_error *err)
{
    bool truth = false;
    POSI_TRY(posi_operate_truth(values[0], &truth, err));
    *out = posi_bool(truth);
    return POSI_OK;
}

posi_status posi_formula_test(posi_builder *builder, posi_value value, posi_span span,
                              posi_value *out, posi_error *err)
{
    g_auto(posi_value) opened = {0};
    POSI_TRY(posi_formula_open(builder, value, &opened, err));
    if (opened.type != POSI_FORMULA)
        return truth_of(NULL, &opened, out, err);
    if (posi_value_formula(opened)->nparts > 0 || has(builder, opened, POSI_HAS_NON_BOOL))
        return posi_formula_map(builder, 1, &opened, truth_of, NULL, span, out, err);
    *out = opened;
    return POSI_OK;
}

posi_status posi_formula_choose(posi_builder *builder, posi_value test, posi_value yes,
                                posi_value no, posi_value *out, posi_error *err)
{
    if (test.type == POSI_BOOL) {
        *out = posi_value_ref(test.number != 0 ? yes : no);
        return POSI_OK;
    }
    posi_value lazy = {0};
    POSI_TRY(posi_lazy_choose(builder, test, yes, no, &lazy, err));
    if (lazy.type != POSI_NONE) {
        *out = lazy;
        return POSI_OK;
    }
    const posi_node *a, *b, *term;
    POSI_TRY(posi_formula_term(builder, yes, &a, err));
    POSI_TRY(posi_formula_term(builder, no, &b, err));
    POSI_TRY(posi_term_choose(builder, posi_value_formula(test)->term, a, b, &term, err));
    return posi_formula_of(builder, term, out, err);
}

typedef struct {
    posi_builder *builder;
    posi_op op;
    posi_span span;
} operation;

static posi_status operate_on_leaves(void *context, const posi_value *values, posi_value *out,
                                     posi_error *err)
{
    const operation *o = context;
    if (posi_is_symbolic(values[0]) || posi_is_symbolic(values[1]))
        return posi_formula_operate(o->builder, o->op, values[0], values[1], o->span, out, err);
    return posi_operate(o->op, values[0], values[1], out, err);
}

posi_status posi_formula_combine(posi_builder *builder, posi_op op, const posi_node *left,
                                 const posi_node *right, posi_span span, const posi_node **out,
                                 posi_error *err)
{
    posi_terms *terms = &builder->terms;
    posi_value values[2];
    mapping m = {
        builder, operate_on_leaves, &(operation){builder, op, span}, span, 2, (int32_t[]){0, 1},
        values};
    /* Counting n variables takes n^2 steps if partial sums are remembered, and n^3 if not. */
    bool shared = op == POSI_OP_ADD && !posi_term_has(terms, left, POSI_HAS_NON_NUMBER) &&
                  !posi_term_has(terms, right, POSI_HAS_NON_NUMBER);
    return posi_term_apply(builder, 2, (const posi_node *[]){left, right}, settle_mapping, &m,
                           shared ? &terms->sums : NULL, out, err);
}

/* Keep each item of the result a formula of its own. */
static posi_status operate_on_lists(operation *o, posi_value left, posi_value right,
                                    posi_value *out, posi_error *err)
{
    bool both = left.type == right.type, scales = o->op == POSI_OP_MUL || o->op == POSI_OP_DIV;
    posi_value list = left.type == POSI_LIST ? left : right;
    posi_value other = left.type == POSI_LIST ? right : left;
    bool fits = both ? o->op <= POSI_OP_SUB && posi_list_count(left) == posi_list_count(right)
                     : scales && (posi_acts_as_number(other) || other.type == POSI_FORMULA);
    if (!fits)
        return posi_operate(o->op, left, right, out, err);
    g_auto(posi_value) results = {0};
    POSI_TRY(posi_list_new(posi_list_count(list), &results, err));
    for (int64_t i = 0; i < posi_list_count(list); i++) {
        posi_value result, pair[] = {left.type == POSI_LIST ? posi_list_at(left, i) : left,
                                     right.type == POSI_LIST ? posi_list_at(right, i) : right};
        POSI_TRY(operate_on_leaves(o, pair, &result, err));
        POSI_TRY(posi_list_push(&results, result, err));
    }
    *out = posi_value_steal(&results);
    return POSI_OK;
}

posi_status posi_formula_operate(posi_builder *builder, posi_op op, posi_value left,
                                 posi_value right, posi_span span, posi_value *out, posi_error *err)
{
    if (op > POSI_OP_POW)
        return posi_formula_compare(builder, op, left, right, span, out, err);
    g_auto(posi_value) a = {0}, b = {0};
    POSI_TRY(posi_formula_open(builder, left, &a, err));
    POSI_TRY(posi_formula_open(builder, right, &b, err));
    bool numeric = !has(builder, a, POSI_HAS_NON_NUMBER) && !has(builder, b, POSI_HAS_NON_NUMBER);
    if (numeric && (a.type == POSI_LIST || b.type == POSI_LIST))
        return operate_on_lists(&(operation){builder, op, span}, a, b, out, err);
    if (a.type != POSI_FORMULA && b.type != POSI_FORMULA)
        return posi_operate(op, a, b, out, err);
    posi_value lazy = {0};
    POSI_TRY(posi_lazy_operate(builder, op, a, b, span, &lazy, err));
    if (lazy.type != POSI_NONE) {
        *out = lazy;
        return POSI_OK;
    }
    const posi_node *x, *y, *term;
    POSI_TRY(posi_formula_term(builder, a, &x, err));
    POSI_TRY(posi_formula_term(builder, b, &y, err));
    POSI_TRY(posi_formula_combine(builder, op, x, y, span, &term, err));
    return posi_formula_of(builder, term, out, err);
}

static posi_status prime_leaf(void *context, const posi_value *values, posi_value *out,
                              posi_error *err)
{
    const operation *o = context;
    return posi_formula_prime(o->builder, values[0], o->span, out, err);
}

posi_status posi_formula_prime(posi_builder *builder, posi_value value, posi_span span,
                               posi_value *out, posi_error *err)
{
    if (has(builder, value, POSI_HAS_VARIABLE | POSI_HAS_HOLDER))
        return posi_formula_map(builder, 1, &value, prime_leaf, &(operation){builder, .span = span},
                                span, out, err);
    if (value.type == POSI_LIST && (posi_is_symbolic(value) || posi_list_count(value) == 0)) {
        g_auto(posi_maker) list = {.err = err};
        for (int64_t i = 0; i < posi_list_count(value); i++) {
            posi_value item;
            POSI_TRY(posi_formula_prime(builder, posi_list_at(value, i), span, &item, err));
            posi_put_taken(&list, NULL, item);
        }
        return posi_make_list(&list, out);
    }
    if (value.type != POSI_VARIABLE) {
        posi_fail(err, POSI_EINPUT, "only a sub-state has a next value x', and this is %s",
                  posi_value_kind(value));
        return posi_error_note(err, value.type == POSI_LIST
                                        ? "for a matrix's transpose, write transpose(M)"
                                        : "put the mark on each sub-state that the formula reads");
    }
    const posi_var *var = posi_draft_var(builder->draft, posi_value_variable(value)->id);
    if (!posi_kind_is_state(var->kind)) {
        posi_fail(err, POSI_EINPUT, "%s is not a sub-state, so there is no %s'", var->name,
                  var->name);
        return posi_error_note(err, "only what 'state' or 'visible' declares has a next value");
    }
    *out = posi_builder_value(builder, var->link);
    return POSI_OK;
}

/* A part of a symbolic value that is symbolic too. */
static posi_value symbolic_part(posi_value value)
{
    if (value.type == POSI_FORMULA) {
        const posi_formula *lazy = posi_value_formula(value);
        return posi_is_symbolic(lazy->test)   ? lazy->test
               : posi_is_symbolic(lazy->left) ? lazy->left
                                              : lazy->right;
    }
    int64_t count = value.type == POSI_LIST     ? posi_list_count(value)
                    : value.type == POSI_RECORD ? posi_record_count(value)
                                                : posi_value_closure(value)->code->ncaptures;
    for (int32_t i = 0; i < count; i++) {
        posi_value part = value.type == POSI_LIST     ? posi_list_at(value, i)
                          : value.type == POSI_RECORD ? posi_record_at(value, i)
                                                      : posi_value_closure(value)->captured[i];
        if (posi_is_symbolic(part))
            return part;
    }
    return posi_none();
}

const char *posi_formula_culprit(posi_builder *builder, posi_value value)
{
    for (; posi_is_symbolic(value); value = symbolic_part(value)) {
        if (value.type == POSI_VARIABLE)
            return posi_builder_name(builder, posi_value_variable(value)->id);
        if (value.type != POSI_FORMULA || posi_value_formula(value)->nparts > 0)
            continue;
        int32_t var = posi_value_formula(value)->term->var;
        if (var != POSI_LEAF)
            return posi_builder_name(builder, var);
    }
    return "that it holds";
}
