/* formula_compare.c - Comparisons that read variables, and the slips that they refuse. */
#include "base/text.h"
#include "lang/compile/threshold.h"
#include "lang/value/operate.h"

static const double NEAR = 1e-9;
/* `x in xs` compares item by item, unless xs is plain and longer than this. */
enum { SHORT_LIST = 64 };

typedef struct {
    posi_builder *builder;
    posi_op op;
    posi_span span;
    bool written;    /* the operands are as the user wrote them, and not one case of a formula */
    posi_value item; /* for `in` */
} comparison;

static int types_of(const posi_builder *builder, posi_value value)
{
    if (value.type == POSI_VARIABLE)
        return posi_variable_survey(builder, posi_value_variable(value)->id)->types;
    return posi_is_numeric(value)      ? 1 << POSI_LABEL_NUMBER
           : value.type == POSI_STRING ? 1 << POSI_LABEL_STRING
           : value.type == POSI_LIST   ? 1 << POSI_LABEL_LIST
           : value.type == POSI_NONE   ? 1 << POSI_LABEL_NONE
                                       : 0;
}

static bool may_equal(const posi_builder *builder, posi_value variable, posi_value other)
{
    const posi_var *var = posi_draft_var(builder->draft, posi_value_variable(variable)->id);
    if (other.type == POSI_STRING)
        return var->set && posi_value_find(var->set, other) >= 0;
    /* Whether a pick can be none depends on the size of the query, which is often a parameter. */
    return (types_of(builder, variable) & types_of(builder, other)) ||
           (var->kind == POSI_PICK && other.type == POSI_NONE);
}

static posi_status fail_never_equal(posi_builder *builder, posi_value variable, posi_value other,
                                    posi_error *err)
{
    const posi_var *var = posi_draft_var(builder->draft, posi_value_variable(variable)->id);
    posi_fail(err, POSI_EINPUT, "%s can never equal %s", var->name,
              other.type == POSI_VARIABLE ? posi_formula_culprit(builder, other)
                                          : posi_value_brief(other).text);
    if (!var->set)
        return posi_error_note(err, "it is a number, from 1");
    g_autoptr(GString) members = g_string_new(NULL);
    posi_set_append(members, var->set);
    posi_guess guess = {.word = other.type == POSI_STRING ? posi_string_text(other) : NULL};
    for (int32_t i = 0; guess.word && i < var->size; i++)
        if (posi_set_label(var->set, i).type == POSI_LABEL_STRING)
            posi_guess_offer(&guess, posi_set_label(var->set, i).string);
    if (guess.best)
        return posi_error_note(err, "its set is %s; did you mean %s?", members->str, guess.best);
    return posi_error_note(err, "its set is %s%s", members->str,
                           posi_is_numeric(other) ? "; for the position in it, write index(x)"
                                                  : "");
}

static posi_status list_cases(posi_builder *builder, posi_value value, const posi_node ***leaves,
                              int32_t *count, posi_error *err)
{
    const posi_node *term;
    POSI_TRY(posi_formula_term(builder, value, &term, err));
    int32_t nnodes;
    POSI_TRY(posi_diagram_nodes(term, leaves, &nnodes, err));
    *count = 0;
    for (int32_t i = 0; i < nnodes; i++)
        if ((*leaves)[i]->var == POSI_LEAF && !posi_term_leaf(&builder->terms, (*leaves)[i])->fault)
            (*leaves)[(*count)++] = (*leaves)[i];
    return POSI_OK;
}

/* If `one` is a variable, or a choice among variables, some case of it must be able to equal some
 * case of `other`. */
static posi_status check_sets(posi_builder *builder, posi_value one, posi_value other,
                              posi_error *err)
{
    if (one.type == POSI_VARIABLE && other.type != POSI_FORMULA)
        return may_equal(builder, one, other) ? POSI_OK
                                              : fail_never_equal(builder, one, other, err);
    const posi_terms *terms = &builder->terms;
    if (one.type != POSI_VARIABLE &&
        (one.type != POSI_FORMULA || posi_value_formula(one)->nparts > 0 ||
         posi_term_has(terms, posi_value_formula(one)->term, POSI_HAS_NON_VARIABLE)))
        return POSI_OK;
    posi_auto const posi_node **variables = NULL;
    posi_auto const posi_node **others = NULL;
    int32_t nvariables, nothers;
    POSI_TRY(list_cases(builder, one, &variables, &nvariables, err));
    POSI_TRY(list_cases(builder, other, &others, &nothers, err));
    for (int32_t i = 0; i < nvariables; i++)
        for (int32_t j = 0; j < nothers; j++)
            if (may_equal(builder, posi_term_leaf(terms, variables[i])->value,
                          posi_term_leaf(terms, others[j])->value))
                return POSI_OK;
    if (nvariables == 0 || nothers == 0)
        return POSI_OK;
    return fail_never_equal(builder, posi_term_leaf(terms, variables[0])->value,
                            posi_term_leaf(terms, others[0])->value, err);
}

/* How many values of an ascending variable are below `bound`. */
static int32_t count_below(posi_builder *builder, int32_t id, double bound)
{
    int32_t low = 0, high = posi_variable_size(builder, id);
    while (low < high) {
        int32_t middle = low + (high - low) / 2;
        if (posi_variable_label(builder, id, middle).number < bound)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static posi_status compare(comparison *c, posi_value left, posi_value right, posi_value *out,
                           posi_error *err);

static posi_status compare_case(void *context, const posi_value *values, posi_value *out,
                                posi_error *err)
{
    comparison inner = *(const comparison *)context;
    inner.written = false;
    return compare(&inner, values[0], values[1], out, err);
}

static posi_status compare_plain(void *context, const posi_value *values, posi_value *out,
                                 posi_error *err)
{
    return posi_operate(((const comparison *)context)->op, values[0], values[1], out, err);
}

/* A variable and a plain value, by runs of values: `c == i` must not cost a branch for each. */
static posi_status compare_variable(comparison *c, posi_value pair[2], posi_value *out,
                                    posi_error *err)
{
    int side = pair[0].type != POSI_VARIABLE;
    int32_t id = posi_value_variable(pair[side])->id, low = 0, high = POSI_ENDLESS;
    posi_value other = pair[!side];
    if (posi_tape_within(other))
        return posi_tape_spoil(posi_tape_within(other), err);
    const posi_set *set = posi_draft_var(c->builder->draft, id)->set;
    int32_t found = set ? posi_value_find(set, other) : -1;
    if (c->op == POSI_OP_EQ && (set || !posi_is_numeric(other))) {
        low = MAX(found, 0);
        high = found + 1;
    } else if (posi_is_numeric(other) && posi_variable_survey(c->builder, id)->ascends) {
        int32_t below = found >= 0 ? found : count_below(c->builder, id, other.number - NEAR);
        int32_t up_to = found >= 0 ? found + 1 : count_below(c->builder, id, other.number + NEAR);
        bool strict = c->op == POSI_OP_LT || c->op == POSI_OP_GT;
        if (c->op == POSI_OP_EQ) {
            low = below;
            high = up_to;
        } else if ((c->op == POSI_OP_LT || c->op == POSI_OP_LE) != side) {
            high = strict ? below : up_to;
        } else {
            low = strict ? up_to : below;
        }
    } else {
        if (found >= 0 && posi_is_numeric(other))
            pair[!side] = posi_number(posi_set_label(set, found).number);
        return posi_formula_map_read(c->builder, 2, pair, compare_plain, c, c->span, out, err);
    }
    const posi_node *term;
    POSI_TRY(posi_term_between(c->builder, id, low, high, &term, err));
    return posi_formula_of(c->builder, term, out, err);
}

static posi_status equal_lists(comparison *c, posi_value left, posi_value right, posi_value *out,
                               posi_error *err)
{
    int64_t count = posi_list_count(left), other = posi_list_count(right);
    if (count != other && c->written && count > 0 && other > 0)
        return posi_fail(err, POSI_EINPUT,
                         "a list of %" G_GINT64_FORMAT " can never equal one of %" G_GINT64_FORMAT,
                         count, other);
    posi_value all = posi_bool(count == other);
    for (int64_t i = count - 1; i >= 0 && count == other; i--) {
        posi_value same;
        POSI_TRY(compare(c, posi_list_at(left, i), posi_list_at(right, i), &same, err));
        POSI_TRY(posi_formula_choose(c->builder, same, all, posi_bool(false), &all, err));
    }
    *out = all;
    return POSI_OK;
}

/* Neither is a variable or a formula, but one holds some. */
static posi_status compare_holders(comparison *c, posi_value pair[2], posi_value *out,
                                   posi_error *err)
{
    if (c->op == POSI_OP_EQ && pair[0].type == POSI_LIST && pair[1].type == POSI_LIST)
        return equal_lists(c, pair[0], pair[1], out, err);
    if (c->op == POSI_OP_EQ && pair[0].type == POSI_RECORD && pair[1].type == POSI_RECORD)
        return posi_formula_map_read(c->builder, 2, pair, compare_plain, c, c->span, out, err);
    int side = !posi_is_symbolic(pair[0]);
    if (c->written && pair[side].type == POSI_LIST && pair[!side].type != POSI_NONE) {
        posi_fail(err, POSI_EINPUT, "a list of variables, such as %s, cannot be compared with %s",
                  posi_formula_culprit(c->builder, pair[side]), posi_value_brief(pair[!side]).text);
        return posi_error_note(err, "name one member, as in xs[1], or write "
                                    "all([x == v for x in xs]) or any(...)");
    }
    return compare_plain(c, pair, out, err);
}

/* Any comparison but != and `in`. */
static posi_status compare(comparison *c, posi_value left, posi_value right, posi_value *out,
                           posi_error *err)
{
    posi_value pair[] = {left, right};
    if ((!posi_is_symbolic(left) && !posi_is_symbolic(right)) || posi_is_undrawn(left) ||
        posi_is_undrawn(right))
        return compare_plain(c, pair, out, err);
    if (c->written && c->op == POSI_OP_EQ) {
        POSI_TRY(check_sets(c->builder, left, right, err));
        POSI_TRY(check_sets(c->builder, right, left, err));
    }
    const posi_node *bounded;
    POSI_TRY(posi_threshold_compare(c->builder, c->op, left, right, &bounded, err));
    if (bounded)
        return posi_formula_of(c->builder, bounded, out, err);
    if (left.type == POSI_FORMULA || right.type == POSI_FORMULA)
        return posi_threshold_advise(
            left, right, posi_formula_map(c->builder, 2, pair, compare_case, c, c->span, out, err),
            err);
    if (left.type != POSI_VARIABLE && right.type != POSI_VARIABLE)
        return compare_holders(c, pair, out, err);
    if (!posi_is_symbolic(left) || !posi_is_symbolic(right))
        return compare_variable(c, pair, out, err);
    /* Read the variable that diagrams test first; the other is then compared with plain values. */
    int side = left.type != POSI_VARIABLE ||
               (right.type == POSI_VARIABLE &&
                (posi_value_variable(left)->id == posi_draft_id(POSI_STEP, 0) ||
                 (posi_value_variable(right)->id != posi_draft_id(POSI_STEP, 0) &&
                  posi_value_variable(right)->id < posi_value_variable(left)->id)));
    g_auto(posi_value) opened = {0};
    POSI_TRY(posi_formula_open(c->builder, pair[side], &opened, err));
    pair[side] = opened;
    return posi_formula_map(c->builder, 2, pair, compare_case, c, c->span, out, err);
}

static posi_status in_range(comparison *c, posi_value range, posi_value *out, posi_error *err)
{
    int32_t id = posi_value_variable(c->item)->id;
    double first = posi_list_at(range, 0).number, end = first + (double)posi_list_count(range);
    const posi_node *term;
    POSI_TRY(posi_term_between(c->builder, id, count_below(c->builder, id, first),
                               count_below(c->builder, id, end), &term, err));
    return posi_formula_of(c->builder, term, out, err);
}

static posi_status contains(void *context, const posi_value *values, posi_value *out,
                            posi_error *err)
{
    comparison *c = context;
    posi_value within = values[0], any = posi_bool(false);
    int64_t count = within.type == POSI_LIST ? posi_list_count(within) : 0;
    if (count > 0 && posi_list_is_range(within) && c->item.type == POSI_VARIABLE &&
        posi_value_variable(c->item)->id == posi_draft_id(POSI_STEP, 0))
        return in_range(c, within, out, err);
    if (within.type != POSI_LIST || posi_is_undrawn(c->item) ||
        (count > SHORT_LIST && !posi_is_symbolic(within)))
        return posi_formula_map_read(c->builder, 2, (posi_value[]){c->item, within}, compare_plain,
                                     c, c->span, out, err);
    comparison each = *c;
    each.op = POSI_OP_EQ;
    for (int64_t i = count - 1; i >= 0; i--) {
        posi_value same;
        POSI_TRY(compare(&each, c->item, posi_list_at(within, i), &same, err));
        POSI_TRY(posi_formula_choose(c->builder, same, posi_bool(true), any, &any, err));
    }
    *out = any;
    return POSI_OK;
}

posi_status posi_formula_compare(posi_builder *builder, posi_op op, posi_value left,
                                 posi_value right, posi_span span, posi_value *out, posi_error *err)
{
    comparison c = {builder, op == POSI_OP_NE ? POSI_OP_EQ : op, span, true, left};
    if (op == POSI_OP_IN) {
        g_auto(posi_value) within = {0};
        POSI_TRY(posi_formula_open(builder, right, &within, err));
        c.written = !posi_is_formula(right);
        return posi_formula_map(builder, 1, &within, contains, &c, span, out, err);
    }
    if (op != POSI_OP_NE)
        return compare(&c, left, right, out, err);
    posi_value same;
    POSI_TRY(compare(&c, left, right, &same, err));
    return posi_formula_choose(builder, same, posi_bool(false), posi_bool(true), out, err);
}
