/* reduction.c - In a model: sum, len, max and the like of a comprehension.
 * With n tests that depend on variables, the list itself has 2^n cases. So every item stays in it,
 * and where its test fails it is a value that does not change the result. */
#include "lang/compile/reduction.h"

#include "lang/compile/builder.h"

#include <string.h>

typedef enum { LEN, SUM, MEAN, PROD, ANY, ALL, LEAST, GREATEST, REDUCERS } reducer;

static const struct {
    const char *name, *parameter;
    double neutral;
} reducers[] = {[LEN] = {"len", "x", 0},           [SUM] = {"sum", "xs", 0},
                [MEAN] = {"mean", "xs", 0},        [PROD] = {"prod", "xs", 1},
                [ANY] = {"any", "xs", 0},          [ALL] = {"all", "xs", 1},
                [LEAST] = {"min", NULL, INFINITY}, [GREATEST] = {"max", NULL, -INFINITY}};

typedef struct {
    posi_frame *frame;
    const posi_syntax *call;
    reducer kind;
    posi_value items, tests; /* an item is in the list where its test holds */
} reduction;

static reducer reducer_of(posi_value function)
{
    const posi_builtin *builtin = posi_function_builtin(function);
    reducer kind = 0;
    while (kind < REDUCERS && !(builtin && strcmp(builtin->name, reducers[kind].name) == 0))
        kind++;
    return kind;
}

static const posi_syntax *operand_of(const posi_syntax *call)
{
    return call->kids[1]->kind == POSI_NODE_NAMED ? call->kids[1]->kids[0] : call->kids[1];
}

bool posi_reduction_applies(const posi_frame *frame, const posi_syntax *node, posi_value function)
{
    if (!frame->interp->builder || node->count != 2 || operand_of(node)->kind != POSI_NODE_LIST_FOR)
        return false;
    reducer kind = reducer_of(function);
    return kind < REDUCERS && (node->kids[1]->kind != POSI_NODE_NAMED ||
                               g_strcmp0(node->kids[1]->name, reducers[kind].parameter) == 0);
}

static posi_status apply(const reduction *r, reducer kind, posi_value list, posi_value *out)
{
    posi_interp *interp = r->frame->interp;
    posi_value function = {0};
    posi_interp_library(interp, reducers[kind].name, &function);
    posi_arguments arguments = {1, &list, .spans = &r->call->kids[1]->span, .span = r->call->span};
    return posi_is_symbolic(list)
               ? posi_formula_call(interp->builder, function, &arguments, out, r->frame->err)
               : posi_interp_builtin(interp, function, &arguments, out, r->frame->err);
}

/* Counting */

static posi_status give_first(void *context G_GNUC_UNUSED, const posi_value *values,
                              posi_value *out, posi_error *err G_GNUC_UNUSED)
{
    *out = values[0];
    return POSI_OK;
}

/* Make `count`, a number or a formula of numbers, faulty wherever `item` is. */
static posi_status keep_faults(const reduction *r, posi_value item, posi_value *count)
{
    posi_builder *builder = r->frame->interp->builder;
    bool list = item.type == POSI_LIST;
    if (posi_is_symbolic(item) && (list || item.type == POSI_RECORD))
        for (int32_t i = 0; i < (list ? posi_list_count(item) : posi_record_count(item)); i++)
            POSI_TRY(keep_faults(r, list ? posi_list_at(item, i) : posi_record_at(item, i), count));
    if (item.type != POSI_FORMULA)
        return POSI_OK;
    posi_auto const posi_node **parts = NULL;
    int32_t nparts = 0;
    POSI_TRY(posi_lazy_parts(builder, item, &parts, &nparts, r->frame->err));
    for (int32_t i = 0; i < nparts; i++) {
        if (!posi_term_has(&builder->terms, parts[i], POSI_HAS_FAULT))
            continue;
        g_auto(posi_value) part = {0};
        POSI_TRY(posi_formula_of(builder, parts[i], &part, r->frame->err));
        POSI_TRY(posi_formula_map(builder, 2, (posi_value[]){*count, part}, give_first, NULL,
                                  r->call->span, count, r->frame->err));
    }
    return POSI_OK;
}

static posi_status count_items(const reduction *r, posi_value *out)
{
    posi_builder *builder = r->frame->interp->builder;
    g_auto(posi_value) counts = {0};
    POSI_TRY(posi_list_new(posi_list_count(r->items), &counts, r->frame->err));
    for (int64_t i = 0; i < posi_list_count(r->items); i++) {
        posi_value count = posi_number(1), test = posi_list_at(r->tests, i);
        posi_status status = keep_faults(r, posi_list_at(r->items, i), &count);
        POSI_TRY(posi_formula_catch(builder, status, &count, r->frame->err));
        POSI_TRY(posi_formula_choose(builder, test, count, posi_number(0), &count, r->frame->err));
        POSI_TRY(posi_list_push(&counts, count, r->frame->err));
    }
    return apply(r, SUM, counts, out);
}

/* Filling in */

/* The value, with the variables in its lists read, one by one. */
static posi_status open_all(const reduction *r, posi_value value, posi_value *out)
{
    if (value.type != POSI_LIST || !posi_is_symbolic(value))
        return posi_formula_open(r->frame->interp->builder, value, out, r->frame->err);
    g_auto(posi_maker) list = {.err = r->frame->err};
    for (int64_t i = 0; i < posi_list_count(value); i++) {
        posi_value opened = {0};
        POSI_TRY(open_all(r, posi_list_at(value, i), &opened));
        posi_put_taken(&list, NULL, opened);
    }
    return posi_make_list(&list, out);
}

static bool may_be_list(const reduction *r, posi_value value)
{
    if (value.type != POSI_FORMULA)
        return value.type == POSI_LIST;
    const posi_formula *formula = posi_value_formula(value);
    return formula->nparts == 0 &&
           posi_term_has(&r->frame->interp->builder->terms, formula->term, POSI_HAS_LIST);
}

/* Whether neither is ever a list, or both are lists of one length whose items are alike in turn. */
static bool alike(const reduction *r, posi_value a, posi_value b)
{
    if (a.type != POSI_LIST || b.type != POSI_LIST)
        return !may_be_list(r, a) && !may_be_list(r, b);
    bool same = posi_list_count(a) == posi_list_count(b);
    for (int64_t i = 0; same && i < posi_list_count(a); i++)
        same = alike(r, posi_list_at(a, i), posi_list_at(b, i));
    return same;
}

static bool can_fill(const reduction *r)
{
    posi_value first = posi_list_at(r->items, 0);
    bool can = first.type != POSI_LIST || r->kind == SUM || r->kind == MEAN;
    for (int64_t i = 0; can && i < posi_list_count(r->items); i++)
        can = alike(r, first, posi_list_at(r->items, i));
    return can;
}

/* The item, with each number in it neutral where the test fails. */
static posi_status fill(const reduction *r, posi_value test, posi_value item, posi_value *out)
{
    posi_builder *builder = r->frame->interp->builder;
    if (item.type != POSI_LIST) {
        double neutral = reducers[r->kind].neutral;
        bool truth = r->kind == ANY || r->kind == ALL;
        return posi_formula_choose(builder, test, item,
                                   truth ? posi_bool(neutral != 0) : posi_number(neutral), out,
                                   r->frame->err);
    }
    g_auto(posi_maker) list = {.err = r->frame->err};
    for (int64_t i = 0; i < posi_list_count(item); i++) {
        posi_value filled = {0};
        POSI_TRY(fill(r, test, posi_list_at(item, i), &filled));
        posi_put_taken(&list, NULL, filled);
    }
    return posi_make_list(&list, out);
}

/* Where no test holds, the result is that of an empty list: 0, or an error. */
static posi_status unless_empty(const reduction *r, posi_value result, posi_value *out)
{
    posi_builder *builder = r->frame->interp->builder;
    g_auto(posi_value) empty = {0};
    posi_value some = {0}, otherwise = {0};
    POSI_TRY(apply(r, ANY, r->tests, &some));
    POSI_TRY(posi_list_new(0, &empty, r->frame->err));
    posi_status status = apply(r, r->kind, empty, &otherwise);
    POSI_TRY(posi_formula_catch(builder, status, &otherwise, r->frame->err));
    return posi_formula_choose(builder, some, result, otherwise, out, r->frame->err);
}

static posi_status reduce_filled(const reduction *r, posi_value *out)
{
    g_auto(posi_value) filled = {0}, result = {0};
    POSI_TRY(posi_list_new(posi_list_count(r->items), &filled, r->frame->err));
    for (int64_t i = 0; i < posi_list_count(r->items); i++) {
        posi_value item = {0};
        POSI_TRY(fill(r, posi_list_at(r->tests, i), posi_list_at(r->items, i), &item));
        POSI_TRY(posi_list_push(&filled, item, r->frame->err));
    }
    POSI_TRY(apply(r, r->kind == MEAN ? SUM : r->kind, filled, &result));
    if (r->kind == MEAN) {
        g_auto(posi_value) total = posi_value_steal(&result), count = {0};
        POSI_TRY(apply(r, SUM, r->tests, &count));
        POSI_TRY(posi_eval_operate(r->frame, POSI_OP_DIV, total, count, r->call->span, &result));
    }
    if (r->kind == MEAN || r->kind == LEAST || r->kind == GREATEST ||
        posi_list_at(filled, 0).type == POSI_LIST)
        return unless_empty(r, result, out);
    *out = posi_value_steal(&result);
    return POSI_OK;
}

/* Branch on each test that is not settled: items of mixed shapes have no neutral value. */
static posi_status reduce_cases(const reduction *r, posi_value *out)
{
    g_auto(posi_maker) kept = {.err = r->frame->err};
    g_auto(posi_value) list = {0};
    for (int64_t i = 0; i < posi_list_count(r->items); i++) {
        posi_value test = posi_list_at(r->tests, i);
        POSI_TRY(posi_formula_force(r->frame->interp->builder, &test, r->frame->err));
        if (test.number != 0)
            posi_put(&kept, NULL, posi_list_at(r->items, i));
    }
    POSI_TRY(posi_make_list(&kept, &list));
    return apply(r, r->kind, list, out);
}

static posi_status attempt(void *context, posi_value *out, posi_error *err G_GNUC_UNUSED)
{
    reduction r = *(const reduction *)context;
    g_auto(posi_value) items = {0}, tests = {0}, opened = {0};
    POSI_TRY(posi_eval_candidates(r.frame, operand_of(r.call), &items, &tests));
    r.items = items;
    r.tests = tests;
    if (r.kind == LEN && (posi_is_symbolic(items) || posi_is_symbolic(tests)))
        return count_items(&r, out);
    if (!posi_is_symbolic(tests))
        return reduce_cases(&r, out);
    POSI_TRY(open_all(&r, items, &opened));
    r.items = opened;
    return can_fill(&r) ? reduce_filled(&r, out) : reduce_cases(&r, out);
}

posi_status posi_reduction_eval(posi_frame *frame, const posi_syntax *node, posi_value function,
                                posi_value *out)
{
    reduction r = {frame, node, .kind = reducer_of(function)};
    return posi_formula_branch(frame->interp->builder, attempt, &r, out, frame->err);
}
