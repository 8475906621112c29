/* formula_call.c - Library functions of variables. */
#include "lang/compile/builder.h"

#include <string.h>

typedef struct {
    posi_builder *builder;
    posi_value function;
    posi_arguments arguments;
} lifted;

static const char *name_of(const lifted *call)
{
    return posi_value_closure(call->function)->builtin->name;
}

static posi_status call_case(void *context, const posi_value *values, posi_value *out,
                             posi_error *err)
{
    const lifted *call = context;
    posi_arguments arguments = call->arguments;
    arguments.values = (posi_value *)values;
    return posi_interp_builtin(call->builder->frame->interp, call->function, &arguments, out, err);
}

/* Make `rest`, the result for the items after `item`, into that for `item` too. */
static posi_status fold_item(const lifted *call, posi_value item, posi_value rest, posi_value *out,
                             posi_error *err)
{
    const char *name = name_of(call);
    posi_span span = call->arguments.span;
    if (strcmp(name, "min") == 0 || strcmp(name, "max") == 0) {
        lifted pair = {call->builder, call->function, {2, .span = span}};
        return posi_formula_map_read(call->builder, 2, (posi_value[]){item, rest}, call_case, &pair,
                                     span, out, err);
    }
    bool any = strcmp(name, "any") == 0;
    if (!any && strcmp(name, "all") != 0)
        return posi_formula_operate(call->builder,
                                    strcmp(name, "prod") == 0 ? POSI_OP_MUL : POSI_OP_ADD, item,
                                    rest, span, out, err);
    posi_value test;
    POSI_TRY(posi_formula_test(call->builder, item, span, &test, err));
    return posi_formula_choose(call->builder, test, any ? posi_bool(true) : rest,
                               any ? rest : posi_bool(false), out, err);
}

/* From the last item back, since each new test then goes on top of the diagram so far. */
static posi_status fold(void *context, const posi_value *values, posi_value *out, posi_error *err)
{
    const lifted *call = context;
    posi_value list = values[0];
    if (list.type != POSI_LIST || !posi_is_symbolic(list) || posi_list_count(list) == 1)
        return posi_formula_map_read(call->builder, 1, values, call_case, context,
                                     call->arguments.span, out, err);
    int64_t count = posi_list_count(list), left = count;
    bool all = strcmp(name_of(call), "all") == 0;
    g_auto(posi_value) result = all || strcmp(name_of(call), "any") == 0
                                    ? posi_bool(all)
                                    : posi_value_ref(posi_list_at(list, --left));
    while (left > 0) {
        g_auto(posi_value) rest = posi_value_steal(&result);
        POSI_TRY(fold_item(call, posi_list_at(list, --left), rest, &result, err));
    }
    if (strcmp(name_of(call), "mean") == 0)
        return posi_formula_operate(call->builder, POSI_OP_DIV, result, posi_number((double)count),
                                    call->arguments.span, out, err);
    *out = posi_value_steal(&result);
    return POSI_OK;
}

posi_status posi_formula_call(posi_builder *builder, posi_value function,
                              const posi_arguments *arguments, posi_value *out, posi_error *err)
{
    static const char *const folds[] = {"sum", "mean", "prod", "any", "all", "min", "max", NULL};
    lifted call = {builder, function, *arguments};
    int flags = posi_value_closure(function)->builtin->flags;
    for (int32_t i = 0; (flags & POSI_HAS_EFFECTS) && i < arguments->count; i++) {
        if (!posi_is_symbolic(arguments->values[i]))
            continue;
        posi_fail(err, POSI_EINPUT, "%s() cannot depend on the variable %s", name_of(&call),
                  posi_formula_culprit(builder, arguments->values[i]));
        return posi_error_note(err, "the body runs once, before any variable has a value; "
                                    "simulate(m, random(), hidden = true) shows their values");
    }
    if (flags & POSI_TAKES_FORMULAS)
        return call_case(&call, arguments->values, out, err);
    if (flags & POSI_NAMES_VARIABLES)
        return posi_formula_map(builder, arguments->count, arguments->values, call_case, &call,
                                arguments->span, out, err);
    if (flags & POSI_KEEPS_VARIABLES)
        return posi_formula_map_open(builder, arguments->count, arguments->values, call_case, &call,
                                     arguments->span, out, err);
    if (arguments->count == 1 && g_strv_contains(folds, name_of(&call)))
        return posi_formula_map_open(builder, arguments->count, arguments->values, fold, &call,
                                     arguments->span, out, err);
    return posi_formula_map_read(builder, arguments->count, arguments->values, call_case, &call,
                                 arguments->span, out, err);
}
