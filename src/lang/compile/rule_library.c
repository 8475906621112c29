/* rule_library.c - The library: functions that ask about a model's variables. */
#include "base/limits.h"
#include "base/numbers.h"
#include "base/text.h"
#include "lang/compile/builder.h"

#include <string.h>

static posi_status need_variable(const posi_call *call, posi_value value, posi_error *err)
{
    if (value.type == POSI_VARIABLE)
        return POSI_OK;
    posi_fail(err, POSI_EINPUT, "%s() needs a model's variable, but was given %s%s%s",
              call->builtin->name, posi_value_kind(value), posi_is_symbolic(value) ? "" : ": ",
              posi_is_symbolic(value) ? "" : posi_value_brief(value).text);
    return posi_error_note(err, "name the variable itself, as in x or xs[i], and not a formula of "
                                "it; for a position that is computed, write index(xs, v) or "
                                "categorical(M[i])");
}

/* A sub-state's place in the query, or -1. */
static posi_status query_position(const posi_call *call, posi_value value, int32_t *out,
                                  posi_error *err)
{
    POSI_TRY(need_variable(call, value, err));
    posi_builder *builder = call->interp->builder;
    const posi_var *var = posi_draft_var(builder->draft, posi_value_variable(value)->id);
    if (var->kind != POSI_HIDDEN)
        return posi_fail(err, POSI_EINPUT, "%s() needs a hidden sub-state, and %s is not one",
                         call->builtin->name, var->name);
    if (!builder->query_span.source)
        return posi_fail(err, POSI_EINPUT, "%s() needs a 'query' or a 'probe' above it",
                         call->builtin->name);
    if (builder->counts[POSI_KINDS] > 0) {
        const char *probe = posi_builder_name(builder, POSI_DRAFT_PROBE);
        posi_fail(err, POSI_EINPUT, "%s() needs a query of sub-states, but this model probes by %s",
                  call->builtin->name, probe);
        return posi_error_note(err, "read the probe itself: %s == ...", probe);
    }
    *out = var->position;
    return POSI_OK;
}

static posi_status call_queried(posi_call *call, posi_value *out, posi_error *err)
{
    int32_t position = -1;
    POSI_TRY(query_position(call, call->args[0], &position, err));
    *out = position < 0
               ? posi_bool(false)
               : posi_builder_value(call->interp->builder, posi_draft_id(POSI_QUERIED, position));
    return POSI_OK;
}

static posi_status call_picked(posi_call *call, posi_value *out, posi_error *err)
{
    int32_t position = -1;
    POSI_TRY(query_position(call, call->args[0], &position, err));
    posi_builder *builder = call->interp->builder;
    if (!builder->pick_span.source)
        return posi_fail(err, POSI_EINPUT, "picked() needs a 'pick' above it");
    const posi_node *term;
    POSI_TRY(posi_term_between(builder, posi_draft_id(POSI_PICK, 0), MAX(position, 0), position + 1,
                               &term, err));
    return posi_formula_of(builder, term, out, err);
}

typedef struct {
    posi_builder *builder;
    posi_value members;
    int32_t nbits;
    bool *asked;   /* by query position: whether it is among the members */
    bool *queried; /* by query position, on the path so far */
} subsets;

static posi_status unqueried_leaf(const subsets *s, const posi_node **out, posi_error *err)
{
    int64_t count = posi_list_count(s->members);
    POSI_TRY(posi_term_charge(s->builder, count, 0, NULL, err));
    g_auto(posi_maker) kept = {.err = err};
    for (int64_t i = 0; i < count; i++) {
        posi_value member = posi_list_at(s->members, i);
        int32_t at = posi_draft_var(s->builder->draft, posi_value_variable(member)->id)->position;
        if (at < 0 || !s->queried[at])
            posi_put(&kept, NULL, member);
    }
    g_auto(posi_value) list = {0};
    POSI_TRY(posi_make_list(&kept, &list));
    return posi_term_value(s->builder, list, out, err);
}

/* Only legal queries get a leaf, so one of n costs n cases and not 2^n. */
static posi_status unqueried_from(const subsets *s, int32_t at, int32_t in, int32_t out_of,
                                  const posi_node **out, posi_error *err)
{
    *out = NULL;
    if (in > s->builder->query_max || s->nbits - out_of < s->builder->query_min)
        return POSI_OK;
    while (at < s->nbits && !s->asked[at])
        at++;
    if (at == s->nbits)
        return unqueried_leaf(s, out, err);
    const posi_node *children[2];
    for (int bit = 0; bit < 2; bit++) {
        s->queried[at] = bit;
        POSI_TRY(unqueried_from(s, at + 1, in + bit, out_of + !bit, &children[bit], err));
    }
    return posi_term_join(s->builder, posi_draft_id(POSI_QUERIED, at), 2, NULL, children, out, err);
}

/* Call `map` with the variables in the argument, which may be chosen by formulas. */
static posi_status with_variables(posi_call *call, posi_value given, posi_mapper *map,
                                  posi_value *out, posi_error *err)
{
    g_auto(posi_value) list = {0};
    POSI_TRY(posi_declare_flatten(given, &list, err));
    int32_t count = (int32_t)posi_list_count(list);
    POSI_SCRATCH(posi_value, items, (size_t)count + 1, err);
    items[0] = posi_number(count);
    for (int32_t i = 0; i < count; i++)
        items[i + 1] = posi_list_at(list, i);
    return posi_formula_map(call->interp->builder, count + 1, items, map, call, call->span, out,
                            err);
}

/* As for every mapper of with_variables, values[0] is the number of those that follow. */
static posi_status unqueried_among(void *context, const posi_value *values, posi_value *out,
                                   posi_error *err)
{
    posi_call *call = context;
    posi_builder *builder = call->interp->builder;
    int32_t count = (int32_t)values[0].number, nbits = builder ? builder->counts[POSI_QUERIED] : 0;
    if (count > POSI_MAX_RULE_DEPTH)
        return posi_fail(err, POSI_ELIMIT, "one rule reads more than the limit of %d variables",
                         POSI_MAX_RULE_DEPTH);
    g_auto(posi_value) members = {0};
    POSI_TRY(posi_list_of(values + 1, count, &members, err));
    POSI_SCRATCH(bool, marks, 2 * (size_t)nbits, err);
    for (int32_t i = 1; i <= count; i++) {
        int32_t position = -1;
        POSI_TRY(query_position(call, values[i], &position, err));
        if (position >= 0)
            marks[position] = true;
    }
    if (count == 0) {
        *out = posi_value_steal(&members);
        return POSI_OK;
    }
    const posi_node *term;
    POSI_TRY(unqueried_from(&(subsets){builder, members, nbits, marks, marks + nbits}, 0, 0, 0,
                            &term, err));
    return posi_formula_of(builder, term, out, err);
}

static posi_status call_unqueried(posi_call *call, posi_value *out, posi_error *err)
{
    return with_variables(call, call->args[0], unqueried_among, out, err);
}

static posi_status position_of(const posi_call *call, posi_value variable, posi_value *out,
                               posi_error *err)
{
    POSI_TRY(need_variable(call, variable, err));
    const posi_node *term;
    POSI_TRY(posi_variable_term(call->interp->builder, posi_value_variable(variable)->id, true,
                                &term, err));
    return posi_formula_of(call->interp->builder, term, out, err);
}

static posi_status find_item(void *context, const posi_value *values, posi_value *out,
                             posi_error *err)
{
    posi_value list = values[0], wanted = values[1];
    posi_tape *tape = ((posi_call *)context)->interp->tape;
    if (tape && (posi_tape_within(list) || posi_tape_within(wanted)))
        return posi_tape_spoil(tape, err);
    if (list.type != POSI_LIST)
        return posi_arg_wrong(context, "x", "a list, when a value follows it", err);
    int64_t count = posi_list_count(list), first = 0, end = count, near = -1;
    if (posi_list_is_range(list) && count > 0) {
        double at =
            posi_is_numeric(wanted) ? rint(wanted.number - posi_list_at(list, 0).number) : 0;
        first = (int64_t)CLAMP(at, 0, (double)count - 1);
        end = first + 1;
    }
    double largest = posi_list_is_range(list);
    for (int64_t i = first; i < end && near < 0; i++) {
        near = posi_value_equal(posi_list_at(list, i), wanted) ? i : -1;
        largest = posi_value_larger(largest, posi_list_at(list, i));
    }
    for (int64_t i = first; i < end && near < 0 && posi_is_numeric(wanted); i++) {
        posi_value item = posi_list_at(list, i);
        if (posi_is_numeric(item) && posi_numbers_match(item.number, wanted.number, largest))
            near = i;
    }
    if (near < 0) {
        posi_fail(err, POSI_EINPUT, "%s is not in the list %s", posi_value_brief(wanted).text,
                  posi_value_brief(list).text);
        return posi_error_note(err, "test for it first: if v in xs then ... else ...");
    }
    *out = posi_number((double)near + 1);
    return POSI_OK;
}

static posi_status call_index(posi_call *call, posi_value *out, posi_error *err)
{
    int64_t more = posi_list_count(call->args[1]);
    if (more > 1)
        return posi_fail(err, POSI_EINPUT, "index() takes a variable, or a list and one value");
    if (more == 0)
        return position_of(call, call->args[0], out, err);
    return posi_formula_map_read(call->interp->builder, 2,
                                 (posi_value[]){call->args[0], posi_list_at(call->args[1], 0)},
                                 find_item, call, call->span, out, err);
}

static bool wants_row(const posi_call *call)
{
    return strcmp(call->builtin->name, "row") == 0;
}

/* The distribution in the matrix's row or column values[0], counted from 1. */
static posi_status line_at(void *context, const posi_value *values, posi_value *out,
                           posi_error *err)
{
    posi_call *call = context;
    posi_value matrix = values[1], categorical;
    int64_t at = (int64_t)values[0].number - 1;
    g_auto(posi_maker) column = {.err = err};
    g_auto(posi_value) line = {0};
    for (int64_t i = 0; !wants_row(call) && i < posi_list_count(matrix); i++)
        posi_put(&column, NULL, posi_list_at(posi_list_at(matrix, i), at));
    if (wants_row(call))
        line = posi_value_ref(posi_list_at(matrix, at));
    else
        POSI_TRY(posi_make_list(&column, &line));
    categorical =
        *(const posi_value *)g_hash_table_lookup(call->interp->library, posi_intern("categorical"));
    posi_arguments arguments = {1, &line, .span = call->span};
    posi_status status =
        posi_is_symbolic(line)
            ? posi_formula_call(call->interp->builder, categorical, &arguments, out, err)
            : posi_interp_builtin(call->interp, categorical, &arguments, out, err);
    if (status == POSI_EINPUT)
        posi_error_note(err, "in %s %" G_GINT64_FORMAT " of the matrix; %s", call->builtin->name,
                        at + 1,
                        wants_row(call) ? "if its columns are the distributions, use column()"
                                        : "if its rows are the distributions, use row()");
    return status;
}

static posi_status fail_shape(const posi_call *call, const posi_value *values, int64_t has,
                              double needs, posi_error *err)
{
    g_autoptr(GString) names = g_string_new(NULL);
    int32_t count = (int32_t)values[0].number;
    for (int32_t i = 1; i <= MIN(count, 5); i++)
        g_string_append_printf(names, "%s%s", i > 1 ? ", " : "",
                               i < 5 ? posi_formula_culprit(call->interp->builder, values[i])
                                     : "...");
    posi_arg_fail(call, "M", err, "the matrix has %" G_GINT64_FORMAT " %s%s, but %s %s %.15g %s",
                  has, call->builtin->name, has == 1 ? "" : "s",
                  count ? names->str : "no variables", count == 1 ? "has" : "have", needs,
                  count == 1 ? "values" : "joint values");
    return posi_error_note(err,
                           "it needs one %s for each value, in the order of the sets, with the "
                           "first variable changing slowest",
                           call->builtin->name);
}

static posi_status line_for(void *context, const posi_value *values, posi_value *out,
                            posi_error *err)
{
    posi_call *call = context;
    posi_builder *builder = call->interp->builder;
    posi_value matrix = call->args[0];
    int32_t count = (int32_t)values[0].number;
    double needs = 1;
    for (int32_t i = 1; i <= count; i++) {
        POSI_TRY(need_variable(call, values[i], err));
        needs *= posi_variable_size(builder, posi_value_variable(values[i])->id);
    }
    for (int64_t i = 0; i < (wants_row(call) ? 1 : posi_list_count(matrix)); i++) {
        int64_t has = posi_list_count(wants_row(call) ? matrix : posi_list_at(matrix, i));
        if ((double)has != needs)
            return fail_shape(call, values, has, needs, err);
    }
    posi_value code = posi_number(1);
    double stride = 1;
    for (int32_t i = count; i >= 1; i--) {
        posi_value part;
        POSI_TRY(position_of(call, values[i], &part, err));
        POSI_TRY(posi_formula_operate(builder, POSI_OP_SUB, part, posi_number(1), call->span, &part,
                                      err));
        POSI_TRY(posi_formula_operate(builder, POSI_OP_MUL, part, posi_number(stride), call->span,
                                      &part, err));
        POSI_TRY(posi_formula_operate(builder, POSI_OP_ADD, part, code, call->span, &code, err));
        stride *= posi_variable_size(builder, posi_value_variable(values[i])->id);
    }
    return posi_formula_map(builder, 2, (posi_value[]){code, matrix}, line_at, call, call->span,
                            out, err);
}

static posi_status call_line(posi_call *call, posi_value *out, posi_error *err)
{
    posi_value matrix = call->args[0];
    bool shaped = matrix.type == POSI_LIST && posi_list_count(matrix) > 0;
    for (int64_t i = 0; shaped && i < posi_list_count(matrix); i++) {
        posi_value row = posi_list_at(matrix, i);
        shaped = row.type == POSI_LIST || (posi_is_formula(row) && wants_row(call));
    }
    if (!shaped)
        return posi_arg_wrong(call, "M", "a matrix, which is a list of rows", err);
    return with_variables(call, call->args[1], line_for, out, err);
}

const posi_builtin posi_builtins_rules[] = {
    {"row", "M, vars...", call_line, POSI_NAMES_VARIABLES,
     "In a rule: `categorical` of the row of `M` for the current values of the variables, the "
     "first "
     "changing slowest."},
    {"column", "M, vars...", call_line, POSI_NAMES_VARIABLES, "Like `row`, with a column of `M`."},
    {"queried", "x", call_queried, POSI_NAMES_VARIABLES,
     "In a rule: whether the sub-state `x` is queried in this step."},
    {"picked", "x", call_picked, POSI_NAMES_VARIABLES,
     "In a rule: whether the sub-state `x` is picked in this step."},
    {"unqueried", "xs", call_unqueried, POSI_NAMES_VARIABLES,
     "In a rule: those of the sub-states `xs` that are not queried in this step."},
    {"index", "x, v...", call_index, POSI_NAMES_VARIABLES,
     "`index(x)` is the position, from 1, of a variable's value in its set. `index(xs, v)` is that "
     "of `v` in a list."},
    {0}};
