/* signature.c - Matching a call's arguments to the parameters of a function. */
#include "lang/value/signature.h"

#include "base/text.h"
#include "lang/value/cells.h"

#include <string.h>

void posi_signature_free(posi_signature *signature)
{
    if (!signature)
        return;
    posi_values_unref(signature->defaults, signature->count);
    g_strfreev(signature->names);
    g_free(signature->defaults);
    g_free(signature);
}

static posi_status read_default(const char *text, posi_value *out, posi_error *err)
{
    if (*text == '"')
        return posi_string_new(text + 1, (ssize_t)strlen(text) - 2, out, err);
    if (strcmp(text, "none") == 0 || strcmp(text, "...") == 0)
        *out = posi_none();
    else if (strcmp(text, "true") == 0 || strcmp(text, "false") == 0)
        *out = posi_bool(*text == 't');
    else
        *out = posi_number(g_ascii_strtod(text, NULL));
    return POSI_OK;
}

static posi_status read_parameters(const char *text, posi_signature *signature, posi_error *err)
{
    signature->names = g_strsplit(text, ", ", -1);
    signature->count = (int32_t)g_strv_length(signature->names);
    g_assert(signature->count <= POSI_MAX_PARAMETERS);
    signature->defaults = g_new0(posi_value, signature->count);
    signature->rest = signature->others = -1;
    for (int32_t i = 0; i < signature->count; i++) {
        char *name = signature->names[i], *equals = strstr(name, " = ");
        if (g_str_has_suffix(name, "..."))
            *(equals ? &signature->others : &signature->rest) = i;
        else if (equals)
            POSI_TRY(read_default(equals + 3, &signature->defaults[i], err));
        else
            signature->defaults[i] = posi_unset();
        name[strcspn(name, " .")] = '\0';
    }
    return POSI_OK;
}

posi_status posi_closure_from_builtin(const posi_builtin *builtin, posi_value *out, posi_error *err)
{
    posi_closure *closure = posi_cell_new(sizeof *closure, 0, err);
    POSI_NEED(closure);
    g_auto(posi_value) function = posi_cell_value(POSI_FUNCTION, closure);
    closure->builtin = builtin;
    closure->signature = g_new0(posi_signature, 1);
    POSI_TRY(read_parameters(builtin->parameters, closure->signature, err));
    *out = posi_value_steal(&function);
    return POSI_OK;
}

/* Either kind of function, for the messages that they share. */
typedef struct {
    const posi_closure *builtin;
    const posi_function *code;
    const posi_arguments *arguments;
} callee;

static const char *callee_name(callee f)
{
    return !f.code ? f.builtin->builtin->name : f.code->name ? f.code->name : "fn";
}

static int32_t parameter_count(callee f)
{
    return f.code ? f.code->nparams : f.builtin->signature->count;
}

static const char *parameter_name(callee f, int32_t index)
{
    return f.code ? f.code->params[index]->name : f.builtin->signature->names[index];
}

static posi_span argument_span(const posi_arguments *arguments, int32_t index)
{
    return arguments->spans ? arguments->spans[index] : arguments->span;
}

static int32_t count_positional(const posi_arguments *arguments)
{
    int32_t count = arguments->count;
    while (arguments->names && count > 0 && arguments->names[count - 1])
        count--;
    return count;
}

static posi_status show_usage(callee f, posi_error *err)
{
    g_autoptr(GString) text = g_string_new(f.code ? "" : f.builtin->builtin->parameters);
    for (int32_t i = 0; f.code && i < f.code->nparams; i++)
        g_string_append_printf(text, "%s%s%s", i ? ", " : "", parameter_name(f, i),
                               f.code->params[i]->count ? " = ..." : "");
    return posi_error_note(err, "it is called as %s(%s)", callee_name(f), text->str);
}

static posi_status too_many(callee f, int32_t most, posi_error *err)
{
    int32_t given = count_positional(f.arguments);
    posi_fail_at(err, argument_span(f.arguments, most), POSI_EINPUT,
                 "too many arguments: %s() takes %d, but %d %s given", callee_name(f), most, given,
                 given == 1 ? "is" : "are");
    return show_usage(f, err);
}

static posi_status unknown(callee f, int32_t argument, posi_error *err)
{
    posi_guess guess = {.word = f.arguments->names[argument]};
    for (int32_t i = 0; i < parameter_count(f); i++)
        if (f.code || i != f.builtin->signature->rest)
            posi_guess_offer(&guess, parameter_name(f, i));
    posi_fail_at(err, argument_span(f.arguments, argument), POSI_EINPUT,
                 "%s() has no parameter '%s'", callee_name(f), guess.word);
    return guess.best ? posi_error_note(err, "did you mean '%s'?", guess.best) : show_usage(f, err);
}

static posi_status repeated(callee f, int32_t argument, posi_error *err)
{
    posi_fail_at(err, argument_span(f.arguments, argument), POSI_EINPUT,
                 "the argument '%s' of %s() is given twice, by position and by name",
                 f.arguments->names[argument], callee_name(f));
    return show_usage(f, err);
}

static posi_status missing(callee f, int32_t parameter, posi_error *err)
{
    posi_fail_at(err, f.arguments->span, POSI_EINPUT, "%s() needs the argument '%s'",
                 callee_name(f), parameter_name(f, parameter));
    return show_usage(f, err);
}

static int32_t find_parameter(callee f, const char *name)
{
    for (int32_t i = 0; i < parameter_count(f); i++)
        if (posi_same_name(parameter_name(f, i), name))
            return i;
    return -1;
}

posi_status posi_arguments_bind(const posi_function *code, posi_arguments *arguments,
                                posi_value *slots, posi_error *err)
{
    callee f = {.code = code, .arguments = arguments};
    int32_t positional = count_positional(arguments);
    if (positional > code->nparams)
        return too_many(f, code->nparams, err);
    for (int32_t i = 0; i < arguments->count; i++) {
        int32_t slot = i < positional ? i : find_parameter(f, arguments->names[i]);
        if (slot < 0)
            return unknown(f, i, err);
        if (i >= positional && !posi_is_unset(slots[slot]))
            return repeated(f, i, err);
        posi_value_copy(&slots[slot], &arguments->values[i]);
        arguments->values[i] = posi_none();
    }
    for (int32_t i = positional; i < code->nparams; i++)
        if (posi_is_unset(slots[i]) && code->params[i]->count == 0)
            return missing(f, i, err);
    return POSI_OK;
}

/* Fill `args`, which start unset and end owned. */
static posi_status match(callee f, posi_value *args, posi_span *spans, posi_error *err)
{
    const posi_signature *signature = f.builtin->signature;
    const posi_arguments *given = f.arguments;
    int32_t positional = count_positional(given), rest = signature->rest,
            others = signature->others;
    int32_t plain = rest >= 0 ? rest : others >= 0 ? others : signature->count;
    if (rest < 0 && positional > plain)
        return too_many(f, plain, err);
    for (int32_t i = 0; i < MIN(positional, plain); i++) {
        args[i] = posi_value_ref(given->values[i]);
        spans[i] = argument_span(given, i);
    }
    if (rest >= 0)
        POSI_TRY(posi_list_of(given->values + MIN(positional, rest), MAX(positional - rest, 0),
                              &args[rest], err));
    if (others >= 0)
        POSI_TRY(posi_make_record(&(posi_maker){.err = err}, &args[others]));
    for (int32_t i = positional; i < given->count; i++) {
        int32_t slot = find_parameter(f, given->names[i]);
        if (slot >= 0 && slot != rest && slot != others) {
            if (!posi_is_unset(args[slot]))
                return repeated(f, i, err);
            args[slot] = posi_value_ref(given->values[i]);
            spans[slot] = argument_span(given, i);
        } else if (others >= 0) {
            POSI_TRY(posi_record_set(&args[others], given->names[i],
                                     posi_value_ref(given->values[i]), err));
        } else {
            return unknown(f, i, err);
        }
    }
    for (int32_t i = 0; i < signature->count; i++) {
        if (posi_is_unset(args[i]))
            args[i] = posi_value_ref(signature->defaults[i]);
        if (posi_is_unset(args[i]))
            return missing(f, i, err);
    }
    return POSI_OK;
}

posi_status posi_builtin_run(posi_call *call, posi_value *out, posi_error *err)
{
    posi_value result = {0};
    posi_status status = call->builtin->run(call, &result, err);
    if (call->arena.chunk)
        posi_arena_clear(&call->arena);
    if (status != POSI_OK) {
        posi_error_locate(err, call->span);
        return status;
    }
    posi_value_copy(out, &result);
    return POSI_OK;
}

posi_status posi_builtin_call(posi_interp *interp, posi_value function,
                              const posi_arguments *arguments, posi_value *out, posi_error *err)
{
    const posi_closure *closure = posi_value_closure(function);
    int32_t count = closure->signature->count;
    posi_value args[count + 1];
    posi_span spans[count + 1];
    for (int32_t i = 0; i <= count; i++) {
        args[i] = posi_unset();
        spans[i] = (posi_span){0};
    }
    posi_call call = {.interp = interp,
                      .builtin = closure->builtin,
                      .span = arguments->span,
                      .args = args,
                      .signature = closure->signature,
                      .spans = spans,
                      .ahead = arguments->ahead};
    posi_status status =
        match((callee){.builtin = closure, .arguments = arguments}, args, spans, err);
    if (status == POSI_OK)
        status = posi_builtin_run(&call, out, err);
    else
        posi_error_locate(err, arguments->span);
    posi_values_unref(args, count);
    return status;
}
