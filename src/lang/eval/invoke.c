/* invoke.c - Calls. */
#include "base/limits.h"
#include "base/process.h"
#include "base/stack.h"
#include "lang/compile/builder.h"
#include "lang/compile/reduction.h"
#include "lang/eval/prepare.h"
#include "lang/value/signature.h"

/* Up to this many values stay on the C stack. */
enum { FEW = 32 };

POSI_IN_LINE posi_status run_body(posi_frame *frame, posi_value function, posi_value *out)
{
    const posi_function *code = frame->code;
    for (int32_t i = 0; i < code->ncaptures; i++)
        if (code->captures[i].slot >= code->nparams)
            frame->slots[code->captures[i].slot] =
                posi_value_ref(posi_value_closure(function)->captured[i]);
    if (code->self_slot >= 0)
        posi_frame_bind(frame, code->self_slot, posi_value_ref(function));
    for (int32_t i = 0; i < code->nparams; i++)
        if (G_UNLIKELY(posi_is_unset(frame->slots[i])))
            POSI_TRY(posi_eval(frame, code->params[i]->kids[0], &frame->slots[i]));
    if (G_UNLIKELY(code->is_model))
        return posi_builder_run(frame, out);
    if (code->body->kind != POSI_NODE_BLOCK) {
        posi_status status = posi_eval(frame, code->body, out);
        if (G_UNLIKELY(status != POSI_OK) && !posi_error_has(frame->err, POSI_CAUSE_SPLIT))
            posi_note_locals(frame, code->body);
        return status;
    }
    POSI_TRY(posi_execute_body(frame));
    posi_value_copy(out, &frame->result);
    return POSI_OK;
}

/* Run a function whose arguments are in the frame. */
POSI_IN_LINE posi_status enter(posi_frame *frame, posi_value function, const posi_span *site,
                               posi_value *out)
{
    frame->interp->depth++;
    posi_status status = run_body(frame, function, out);
    frame->interp->depth--;
    if (G_UNLIKELY(status != POSI_OK) && !posi_error_has(frame->err, POSI_CAUSE_SPLIT))
        posi_note_call(frame->err, posi_function_name(function), *site);
    return status;
}

typedef struct {
    posi_interp *interp;
    posi_value function;
    posi_arguments *arguments;
    posi_value *out;
} pending;

/* TAKES those arguments that it binds. */
static posi_status run_function(void *data, posi_error *err)
{
    if (posi_stack_low())
        return posi_stack_extend(run_function, data, err);
    const pending *call = data;
    posi_interp *interp = call->interp;
    posi_value function = call->function;
    posi_arguments *arguments = call->arguments;
    const posi_function *code = posi_value_closure(function)->code;
    if (interp->depth >= POSI_MAX_CALL_DEPTH) {
        posi_fail(err, POSI_ELIMIT, "calls are nested deeper than the limit of %d",
                  POSI_MAX_CALL_DEPTH);
        return posi_error_note(err, "check that the recursion of %s() ends, or write it as a loop",
                               posi_function_name(function));
    }
    POSI_TRY(posi_poll(err));
    posi_value few[MIN(code->nslots, FEW) + 1];
    posi_auto posi_value *many = NULL;
    if (code->nslots > FEW)
        POSI_TRY(POSI_NEW(many, (size_t)code->nslots, err));
    posi_frame frame = {interp, code, many ? many : few, .err = err};
    for (int32_t i = 0; i < code->nslots; i++)
        frame.slots[i] = posi_unset();
    posi_status status = posi_arguments_bind(code, arguments, frame.slots, err);
    if (G_LIKELY(status == POSI_OK))
        status = enter(&frame, function, &arguments->span, call->out);
    posi_values_unref(frame.slots, code->nslots);
    return status;
}

/* Run the call on a copy of its arguments. */
static posi_status attempt(void *context, posi_value *out, posi_error *err)
{
    const pending *call = context;
    posi_arguments copy = *call->arguments;
    POSI_SCRATCH(posi_value, values, (size_t)copy.count + 1, err);
    for (int32_t i = 0; i < copy.count; i++)
        values[i] = posi_value_ref(copy.values[i]);
    copy.values = values;
    posi_status status = run_function(&(pending){call->interp, call->function, &copy, out}, err);
    posi_values_unref(values, copy.count);
    return status;
}

/* A function of variables. It may have to run several times, so the arguments are kept. */
static posi_status run_symbolic(posi_interp *interp, posi_value function, posi_arguments *arguments,
                                posi_value *out, posi_error *err)
{
    posi_builder *builder = interp->builder;
    const posi_function *code = posi_value_closure(function)->code;
    if (code->is_model)
        return posi_fail(err, POSI_EINPUT,
                         "the model %s cannot be built from the variables of another model",
                         posi_function_name(function));
    posi_caller caller = {posi_function_name(function), arguments->span, builder->caller};
    pending call = {interp, function, arguments, NULL};
    builder->caller = &caller;
    builder->recursions += code->self_slot >= 0;
    posi_status status = posi_formula_branch(builder, attempt, &call, out, err);
    builder->recursions -= code->self_slot >= 0;
    builder->caller = caller.outer;
    return status;
}

/* One of the functions that a formula chooses among. */
static posi_status invoke_chosen(void *context, const posi_value *values, posi_value *out,
                                 posi_error *err)
{
    const pending *call = context;
    return posi_interp_call(call->interp, values[0], call->arguments->count,
                            call->arguments->values, call->arguments->names, out, err);
}

/* May take arguments, leaving none in their places. */
static posi_status invoke(posi_interp *interp, posi_value function, posi_arguments *arguments,
                          posi_value *out, posi_error *err)
{
    if (function.type == POSI_FORMULA) {
        pending call = {interp, function, arguments, NULL};
        return posi_formula_map(interp->builder, 1, &function, invoke_chosen, &call,
                                arguments->span, out, err);
    }
    if (function.type != POSI_FUNCTION) {
        posi_fail(err, POSI_EINPUT, "this is %s, not a function", posi_value_kind(function));
        if (function.type == POSI_LIST)
            return posi_error_note(err, "an item of a list is written with square brackets: xs[1]");
        if (posi_is_numeric(function) || function.type == POSI_VARIABLE)
            return posi_error_note(err, "a product needs its sign: a * (b)");
        return POSI_EINPUT;
    }
    bool symbolic = posi_is_symbolic(function);
    for (int32_t i = 0; interp->builder && i < arguments->count; i++)
        symbolic |= posi_is_symbolic(arguments->values[i]);
    if (!posi_value_closure(function)->builtin)
        return symbolic ? run_symbolic(interp, function, arguments, out, err)
                        : run_function(&(pending){interp, function, arguments, out}, err);
    POSI_TRY(posi_poll(err));
    if (interp->builder)
        POSI_TRY(posi_builder_allow(interp->builder, posi_value_closure(function)->builtin, err));
    return symbolic ? posi_formula_call(interp->builder, function, arguments, out, err)
                    : posi_interp_builtin(interp, function, arguments, out, err);
}

static bool states_clause(const posi_interp *interp, posi_value function)
{
    if (!interp->builder || interp->builder->in_rule || function.type != POSI_FUNCTION)
        return false;
    const posi_builtin *builtin = posi_value_closure(function)->builtin;
    return builtin && builtin->flags & POSI_TAKES_FORMULAS;
}

G_GNUC_NO_INLINE static posi_status call_any(posi_frame *frame, const posi_syntax *node,
                                             posi_value function, posi_value *out)
{
    if (posi_reduction_applies(frame, node, function))
        return posi_reduction_eval(frame, node, function, out);
    size_t count = (size_t)node->count - 1;
    size_t each = sizeof(posi_value) + sizeof(posi_span) + sizeof(char *);
    posi_auto char *many = NULL;
    if (count > FEW)
        POSI_TRY(POSI_NEW(many, count * each, frame->err));
    posi_value *values = many ? (void *)many : g_alloca(count * each + 1);
    posi_span *spans = (posi_span *)(values + count);
    const char **names = (const char **)(spans + count);
    posi_arguments arguments = {0, values, names, spans, .span = node->span};
    posi_status status = POSI_OK;
    /* The arguments of `allow` and `measure` are rules. */
    posi_builder *stating = states_clause(frame->interp, function) ? frame->interp->builder : NULL;
    if (stating)
        stating->in_rule = true;
    for (size_t i = 0; i < count && status == POSI_OK; i++) {
        const posi_syntax *kid = node->kids[i + 1];
        names[i] = kid->kind == POSI_NODE_NAMED ? kid->name : NULL;
        spans[i] = kid->span;
        status = posi_eval(frame, names[i] ? kid->kids[0] : kid, &values[i]);
        arguments.count += status == POSI_OK;
    }
    if (stating)
        stating->in_rule = false;
    if (G_LIKELY(status == POSI_OK))
        status = invoke(frame->interp, function, &arguments, out, frame->err);
    posi_values_unref(values, arguments.count);
    return status;
}

/* The slot of an argument of a script's function; -1 if it has none. */
static inline int32_t slot_for(const posi_function *code, const posi_syntax *node, int32_t argument)
{
    const posi_syntax *kid = node->kids[argument + 1];
    if (kid->kind != POSI_NODE_NAMED)
        return argument;
    for (int32_t i = 0; i < code->nparams; i++)
        if (code->params[i]->name == kid->name)
            return i;
    return -1;
}

/* Whether each parameter gets one argument or has a default, and no argument is left over. */
G_GNUC_NO_INLINE static bool arguments_fit(const posi_syntax *node, const posi_function *code)
{
    int32_t given = node->count - 1;
    if (given > code->nparams)
        return false;
    uint64_t bound = 0;
    for (int32_t i = 0; i < given; i++) {
        int32_t slot = slot_for(code, node, i);
        if (slot < 0 || bound >> slot & 1)
            return false;
        bound |= UINT64_C(1) << slot;
    }
    for (int32_t i = 0; i < code->nparams; i++)
        if (!(bound >> i & 1) && code->params[i]->count == 0)
            return false;
    return true;
}

/* A call of a script's function, where nothing can go wrong between the arguments and the body,
 * evaluates them straight into the new frame. `in_order` says that they are its first slots. */
POSI_IN_LINE posi_status call_plain(posi_frame *frame, const posi_syntax *node, posi_value function,
                                    bool in_order, posi_value *out)
{
    const posi_function *code = posi_value_closure(function)->code;
    int32_t nslots = code->nslots, given = node->count - 1;
    posi_value slots[FEW];
    for (int32_t i = in_order ? given : 0; i < nslots; i++)
        slots[i] = posi_unset();
    for (int32_t i = 0; i < given; i++) {
        const posi_syntax *kid = node->kids[i + 1];
        posi_status status =
            posi_eval(frame, !in_order && kid->kind == POSI_NODE_NAMED ? kid->kids[0] : kid,
                      &slots[in_order ? i : slot_for(code, node, i)]);
        if (G_UNLIKELY(status != POSI_OK)) {
            posi_values_unref(slots, in_order ? i : nslots);
            return status;
        }
    }
    posi_status status = posi_poll(frame->err);
    if (G_LIKELY(status == POSI_OK))
        status = enter(&(posi_frame){frame->interp, code, slots, .err = frame->err}, function,
                       &node->span, out);
    for (int32_t i = 0; i < nslots; i++)
        posi_value_unref(slots[i]);
    return status;
}

G_GNUC_NO_INLINE static posi_status call_by_names(posi_frame *frame, const posi_syntax *node,
                                                  posi_value function, posi_value *out)
{
    return arguments_fit(node, posi_value_closure(function)->code)
               ? call_plain(frame, node, function, false, out)
               : call_any(frame, node, function, out);
}

POSI_IN_LINE posi_status call_value(posi_frame *frame, const posi_syntax *node, posi_value function,
                                    posi_value *out)
{
    const posi_function *code =
        function.type == POSI_FUNCTION ? posi_value_closure(function)->code : NULL;
    if (G_UNLIKELY(!code || frame->interp->builder || code->nslots > FEW ||
                   frame->interp->depth >= POSI_MAX_CALL_DEPTH || posi_stack_low()))
        return call_any(frame, node, function, out);
    int32_t given = node->count - 1;
    return G_LIKELY(given == code->nparams && node->kids[given]->kind != POSI_NODE_NAMED)
               ? call_plain(frame, node, function, true, out)
               : call_by_names(frame, node, function, out);
}

/* Complete `args`, of which `count` have been evaluated, and update that count. */
static inline posi_status fill_plan(const posi_call_plan *plan, posi_value *args, int32_t *count,
                                    posi_error *err)
{
    const posi_signature *signature = plan->closure->signature;
    posi_value rest = {0};
    if (signature->rest >= 0) {
        POSI_TRY(posi_list_of(args + plan->plain, *count - plan->plain, &rest, err));
        posi_values_unref(args + plan->plain, *count - plan->plain);
    }
    for (*count = plan->plain; *count < signature->count; ++*count)
        args[*count] =
            *count == signature->rest ? rest : posi_value_ref(signature->defaults[*count]);
    return POSI_OK;
}

G_GNUC_NO_INLINE static posi_status call_planned(posi_frame *frame, const posi_syntax *node,
                                                 posi_value *out)
{
    const posi_call_plan *plan = node->prepared;
    const posi_closure *closure = plan->closure;
    posi_value args[POSI_MAX_PARAMETERS];
    frame->interp->impure_calls += posi_builtin_is_impure(closure->builtin);
    posi_status status = POSI_OK;
    int32_t count = 0;
    while (count + 1 < node->count &&
           (status = posi_eval(frame, node->kids[count + 1], &args[count])) == POSI_OK)
        count++;
    if (G_LIKELY(status == POSI_OK))
        status = posi_poll(frame->err);
    if (G_LIKELY(status == POSI_OK))
        status = fill_plan(plan, args, &count, frame->err);
    if (G_LIKELY(status == POSI_OK))
        status = posi_builtin_run(&(posi_call){frame->interp, closure->builtin, node->span, args,
                                               closure->signature, .spans = plan->spans},
                                  out, frame->err);
    posi_values_unref(args, count);
    return status;
}

posi_status posi_eval_call(posi_frame *frame, const posi_syntax *node, posi_value *out)
{
    posi_status status;
    if (node->prepared && !frame->interp->builder && !frame->interp->tape) {
        status = call_planned(frame, node, out);
    } else {
        posi_value function;
        POSI_TRY(posi_eval(frame, node->kids[0], &function));
        status = call_value(frame, node, function, out);
        posi_value_unref(function);
    }
    /* A search that was interrupted returns what it has, and no script may compute with that. */
    if (status == POSI_OK && (status = posi_poll(frame->err)) != POSI_OK)
        posi_value_clear(out);
    return status;
}

posi_status posi_interp_call_taking(posi_interp *interp, posi_value function, int32_t count,
                                    posi_value *args, const char *const *names, posi_value *out,
                                    posi_error *err)
{
    posi_arguments arguments = {count, args, .names = names};
    posi_status status = invoke(interp, function, &arguments, out, err);
    for (int32_t i = 0; i < count; i++)
        posi_value_clear(&args[i]);
    return status;
}

posi_status posi_interp_call(posi_interp *interp, posi_value function, int32_t count,
                             const posi_value *args, const char *const *names, posi_value *out,
                             posi_error *err)
{
    posi_value few[FEW];
    posi_auto posi_value *many = NULL;
    if (count > FEW)
        POSI_TRY(POSI_NEW(many, (size_t)count, err));
    posi_value *copies = many ? many : few;
    for (int32_t i = 0; i < count; i++)
        copies[i] = posi_value_ref(args[i]);
    return posi_interp_call_taking(interp, function, count, copies, names, out, err);
}

posi_status posi_interp_model(posi_interp *interp, posi_value value, posi_value *out,
                              posi_error *err)
{
    g_auto(posi_value) model = {0};
    if (value.type == POSI_FUNCTION && !posi_function_builtin(value))
        POSI_TRY(posi_interp_call(interp, value, 0, NULL, NULL, &model, err));
    else
        model = posi_value_ref(value);
    if (model.type != POSI_MODEL)
        return posi_fail(err, POSI_EINPUT, "a model is wanted here, but this %s %s",
                         value.type == model.type ? "is" : "function gives",
                         posi_value_kind(model));
    *out = posi_value_steal(&model);
    return POSI_OK;
}
