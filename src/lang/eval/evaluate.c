/* evaluate.c - Expressions. */
#include "lang/compile/builder.h"
#include "lang/eval/prepare.h"
#include "lang/value/cells.h"
#include "lang/value/operate.h"

void posi_eval_failed(const posi_frame *frame, posi_span span)
{
    if (!posi_error_has(frame->err, POSI_CAUSE_SPLIT))
        posi_error_locate(frame->err, span);
}

static posi_status located(const posi_frame *frame, posi_status status, posi_span span)
{
    if (status != POSI_OK)
        posi_eval_failed(frame, span);
    return status;
}

/* Give a new reference to `value`. */
static inline posi_status share(posi_value value, posi_value *out)
{
    posi_value_copy(out, &value);
    posi_value_ref(value);
    return POSI_OK;
}

static inline posi_value prepared(const posi_syntax *node)
{
    return *(const posi_value *)node->prepared;
}

static posi_span joined(const posi_syntax *first, const posi_syntax *last)
{
    return (posi_span){first->span.source, first->span.begin, last->span.end};
}

posi_status posi_fail_unset(const char *name, posi_error *err)
{
    posi_fail(err, POSI_EINPUT, "'%s' has no value here", name);
    return posi_error_note(err, "the statement that defines it has not run; give it a first value "
                                "before the 'if' or the loop");
}

static posi_status eval_name(posi_frame *frame, const posi_syntax *node, posi_value *out)
{
    if (node->prepared)
        return share(prepared(node), out);
    posi_value value = node->slot >= 0 ? frame->slots[node->slot] : posi_unset();
    if (posi_is_unset(value)) {
        const posi_value *known = g_hash_table_lookup(frame->interp->library, node->name);
        if (!known)
            return posi_fail_unset(node->name, frame->err);
        value = *known;
    }
    return share(value, out);
}

static posi_status eval_list(posi_frame *frame, const posi_syntax *node, posi_value *out)
{
    if (node->prepared)
        return share(prepared(node), out);
    g_auto(posi_value) list = {0};
    POSI_TRY(posi_list_new(node->count, &list, frame->err));
    for (int32_t i = 0; i < node->count; i++) {
        posi_value item = {0};
        const posi_syntax *kid = node->kids[i];
        if (node->kind == POSI_NODE_MEMBERS && kid->kind == POSI_NODE_NAME) {
            POSI_TRY(posi_string_new(kid->name, -1, &item, frame->err));
            posi_frame_bind(frame, kid->slot, posi_value_ref(item));
        } else {
            POSI_TRY(posi_eval(frame, kid, &item));
        }
        POSI_TRY(posi_cell_push(&list, item, frame->err));
    }
    *out = posi_value_steal(&list);
    return POSI_OK;
}

/* The records that a node makes share their keys. */
static posi_status eval_prepared_record(posi_frame *frame, const posi_syntax *node, posi_value *out)
{
    posi_value fields[node->count];
    for (int32_t i = 0; i < node->count; i++) {
        posi_status status = posi_eval(frame, node->kids[i]->kids[0], &fields[i]);
        if (status != POSI_OK) {
            posi_values_unref(fields, i);
            return status;
        }
    }
    return posi_record_new(posi_record_keys(prepared(node)), fields, out, frame->err);
}

static posi_status eval_record(posi_frame *frame, const posi_syntax *node, posi_value *out)
{
    if (node->prepared)
        return eval_prepared_record(frame, node, out);
    g_auto(posi_maker) record = {.err = frame->err};
    for (int32_t i = 0; i < node->count && record.status == POSI_OK; i++) {
        posi_value field = {0};
        POSI_TRY(posi_eval(frame, node->kids[i]->kids[0], &field));
        posi_put_taken(&record, node->kids[i]->name, field);
    }
    return posi_make_record(&record, out);
}

posi_status posi_eval_as_test(posi_frame *frame, const posi_syntax *node, posi_value value,
                              posi_value *out)
{
    posi_builder *builder = frame->interp->builder;
    posi_status status = posi_formula_test(builder, value, node->span, out, frame->err);
    posi_value_unref(value);
    /* A recursion ends only if each branch knows which way its tests went. */
    if (status == POSI_OK && out->type == POSI_FORMULA && builder->recursions > 0)
        status = posi_formula_settle(builder, out, frame->err);
    return located(frame, status, node->span);
}

/* In `cases`, each test that depends on variables is followed by the value where it holds. */
static posi_status choose_among(posi_frame *frame, posi_value cases, posi_value *result)
{
    for (int64_t i = posi_list_count(cases) - 2; i >= 0; i -= 2) {
        g_auto(posi_value) otherwise = posi_value_steal(result);
        POSI_TRY(posi_formula_choose(frame->interp->builder, posi_list_at(cases, i),
                                     posi_list_at(cases, i + 1), otherwise, result, frame->err));
    }
    return POSI_OK;
}

/* Tests that depend on variables are added to `cases`; the result is the value where all fail. */
static posi_status eval_cases(posi_frame *frame, const posi_syntax *node, posi_value *cases,
                              posi_value *out)
{
    posi_builder *builder = frame->interp->builder;
    for (int32_t i = 0; i + 1 < node->count; i += 2) {
        posi_value test = {0}, value = {0};
        POSI_TRY(posi_eval_test(frame, node->kids[i], &test));
        if (test.type == POSI_BOOL) {
            if (test.number != 0)
                return posi_eval(frame, node->kids[i + 1], out);
            continue;
        }
        if (cases->type == POSI_NONE)
            POSI_TRY(posi_list_new(2, cases, frame->err));
        struct posi_guard *outer = builder->guard;
        POSI_TRY(posi_formula_assume(builder, test, true, frame->err));
        posi_status status = posi_eval(frame, node->kids[i + 1], &value);
        builder->guard = outer;
        POSI_TRY(posi_formula_catch(builder, status, &value, frame->err));
        g_auto(posi_value) held = value;
        POSI_TRY(posi_list_push(cases, test, frame->err));
        POSI_TRY(posi_list_push(cases, posi_value_steal(&held), frame->err));
        POSI_TRY(posi_formula_assume(builder, test, false, frame->err));
    }
    return posi_eval(frame, node->kids[node->count - 1], out);
}

G_GNUC_NO_INLINE static posi_status eval_choice_in_model(posi_frame *frame, const posi_syntax *node,
                                                         posi_value *out)
{
    g_auto(posi_value) cases = {0}, result = {0};
    posi_builder *builder = frame->interp->builder;
    struct posi_guard *outer = builder->guard;
    posi_status status = eval_cases(frame, node, &cases, &result);
    if (cases.type != POSI_NONE) {
        builder->guard = outer;
        POSI_TRY(posi_formula_catch(builder, status, &result, frame->err));
        status = choose_among(frame, cases, &result);
    }
    POSI_TRY(status);
    *out = posi_value_steal(&result);
    return POSI_OK;
}

static posi_status eval_choice(posi_frame *frame, const posi_syntax *node, posi_value *out)
{
    if (frame->interp->builder)
        return eval_choice_in_model(frame, node, out);
    const posi_syntax *chosen = node->kids[node->count - 1];
    POSI_TRY(posi_eval_branch(frame, node, &chosen));
    return posi_eval(frame, chosen, out);
}

/* `and` and `or`. The operands are bools or formulas, which own nothing. */
static posi_status eval_logic(posi_frame *frame, const posi_syntax *node, posi_value *out)
{
    posi_builder *builder = frame->interp->builder;
    bool decisive = node->kind == POSI_NODE_OR;
    posi_value so_far = posi_bool(!decisive), stop = posi_bool(decisive);
    for (int32_t i = 0; i < node->count; i++) {
        posi_value next = {0};
        if (so_far.type == POSI_BOOL) {
            POSI_TRY(posi_eval_test(frame, node->kids[i], &so_far));
        } else {
            struct posi_guard *outer = builder->guard;
            POSI_TRY(posi_formula_assume(builder, so_far, !decisive, frame->err));
            posi_status status = posi_eval_test(frame, node->kids[i], &next);
            builder->guard = outer;
            POSI_TRY(posi_formula_catch(builder, status, &next, frame->err));
            POSI_TRY(posi_formula_choose(builder, so_far, decisive ? stop : next,
                                         decisive ? next : stop, &so_far, frame->err));
        }
        if (so_far.type == POSI_BOOL && so_far.number == decisive)
            break;
    }
    posi_value_copy(out, &so_far);
    return POSI_OK;
}

static posi_status eval_not(posi_frame *frame, const posi_syntax *node, posi_value *out)
{
    posi_value test = {0};
    POSI_TRY(posi_eval_test(frame, node->kids[0], &test));
    if (test.type == POSI_BOOL)
        return share(posi_bool(test.number == 0), out);
    return posi_formula_choose(frame->interp->builder, test, posi_bool(false), posi_bool(true), out,
                               frame->err);
}

posi_status posi_eval_operate(posi_frame *frame, posi_op op, posi_value left, posi_value right,
                              posi_span span, posi_value *out)
{
    posi_status status =
        posi_is_symbolic(left) || posi_is_symbolic(right)
            ? posi_formula_operate(frame->interp->builder, op, left, right, span, out, frame->err)
            : posi_operate(op, left, right, out, frame->err);
    return located(frame, status, span);
}

/* Join operand `at` of a chain to the result before it. TAKES both. */
G_GNUC_NO_INLINE static posi_status operate_at(posi_frame *frame, const posi_syntax *node,
                                               int32_t at, posi_value left, posi_value right,
                                               posi_value *out)
{
    posi_op op = node->kind == POSI_NODE_POWER ? POSI_OP_POW : node->kids[at]->op;
    posi_status status =
        posi_eval_operate(frame, op, left, right, joined(node->kids[0], node->kids[at]), out);
    posi_value_unref(left);
    posi_value_unref(right);
    return status;
}

/* Evaluate `node`, and release `held` if that fails. */
POSI_IN_LINE posi_status eval_after(posi_frame *frame, const posi_syntax *node, posi_value held,
                                    posi_value *out)
{
    posi_status status = posi_eval(frame, node, out);
    if (G_UNLIKELY(status != POSI_OK))
        posi_value_unref(held);
    return status;
}

/* Operands from left to right, whose operators are from `first` to `last`. */
POSI_IN_LINE posi_status eval_chain(posi_frame *frame, const posi_syntax *node, posi_op first,
                                    posi_op last, posi_value *out)
{
    posi_value left, right;
    POSI_TRY(posi_eval(frame, node->kids[0], &left));
    for (int32_t i = 1; i < node->count; i++) {
        POSI_TRY(eval_after(frame, node->kids[i], left, &right));
        if (G_LIKELY(posi_is_numeric(left) && posi_is_numeric(right))) {
            posi_op op = CLAMP(node->kids[i]->op, first, last);
            double number = posi_calculate(op, left.number, right.number);
            if (G_LIKELY(!isnan(number))) {
                left = posi_number(number);
                continue;
            }
        }
        posi_value result = {0};
        POSI_TRY(operate_at(frame, node, i, left, right, &result));
        posi_value_copy(&left, &result);
    }
    posi_value_copy(out, &left);
    return POSI_OK;
}

static posi_status eval_sum(posi_frame *frame, const posi_syntax *node, posi_value *out)
{
    return eval_chain(frame, node, POSI_OP_ADD, POSI_OP_SUB, out);
}

static posi_status eval_product(posi_frame *frame, const posi_syntax *node, posi_value *out)
{
    return eval_chain(frame, node, POSI_OP_MUL, POSI_OP_MOD, out);
}

static posi_status eval_compare(posi_frame *frame, const posi_syntax *node, posi_value *out)
{
    posi_value left, right;
    POSI_TRY(posi_eval(frame, node->kids[0], &left));
    POSI_TRY(eval_after(frame, node->kids[1], left, &right));
    posi_op op = node->kids[1]->op;
    if (G_LIKELY(posi_is_numeric(left) && posi_is_numeric(right) && op != POSI_OP_IN))
        return share(posi_bool(posi_numbers_compare(op, left.number, right.number)), out);
    return operate_at(frame, node, 1, left, right, out);
}

static posi_status eval_power(posi_frame *frame, const posi_syntax *node, posi_value *out)
{
    if (node->count == 2)
        return eval_chain(frame, node, POSI_OP_POW, POSI_OP_POW, out);
    g_auto(posi_value) operands = {0};
    POSI_TRY(eval_list(frame, node, &operands));
    int32_t last = node->count - 1;
    g_auto(posi_value) result = posi_value_ref(posi_list_at(operands, last));
    for (int32_t i = last - 1; i >= 0; i--) {
        g_auto(posi_value) exponent = posi_value_steal(&result);
        POSI_TRY(posi_eval_operate(frame, POSI_OP_POW, posi_list_at(operands, i), exponent,
                                   joined(node->kids[i], node->kids[last]), &result));
    }
    *out = posi_value_steal(&result);
    return POSI_OK;
}

static posi_status eval_negate(posi_frame *frame, const posi_syntax *node, posi_value *out)
{
    g_auto(posi_value) operand = {0};
    POSI_TRY(posi_eval(frame, node->kids[0], &operand));
    if (posi_is_symbolic(operand))
        return posi_eval_operate(frame, POSI_OP_MUL, posi_number(-1), operand, node->span, out);
    return posi_operate_negate(operand, out, frame->err);
}

static posi_status take_part(void *context, const posi_value *values, posi_value *out,
                             posi_error *err)
{
    const posi_syntax *node = context;
    if (node->kind == POSI_NODE_RANGE)
        return posi_operate_range(values[0], values[1], out, err);
    if (node->kind == POSI_NODE_FIELD)
        return posi_operate_field(values[0], node->name, out, err);
    if (node->before_comma && values[1].type == POSI_LIST) {
        posi_fail_at(err, node->kids[1]->span, POSI_EINPUT,
                     "only the last index may be a list, but this one is %s",
                     posi_value_brief(values[1]).text);
        return posi_error_note(err, "for a column, write [x[i, j] for i in rows]");
    }
    return posi_operate_index(values[0], values[1], out, err);
}

/* low..high, xs[i] and r.name, from their operands. TAKES both. */
G_GNUC_NO_INLINE static posi_status access_any(posi_frame *frame, const posi_syntax *node,
                                               posi_value whole, posi_value part, posi_value *out)
{
    g_auto(posi_value) first = whole, second = part;
    if (!posi_is_formula(first) && !posi_is_symbolic(second))
        return take_part((void *)node, (posi_value[]){first, second}, out, frame->err);
    posi_builder *builder = frame->interp->builder;
    g_auto(posi_value) opened = {0}, key = {0};
    POSI_TRY(posi_formula_open(builder, first, &opened, frame->err));
    POSI_TRY(posi_formula_read(builder, second, &key, frame->err));
    return posi_formula_map(builder, 2, (posi_value[]){opened, key}, take_part, (void *)node,
                            node->span, out, frame->err);
}

/* low..high and xs[i] */
static posi_status eval_index(posi_frame *frame, const posi_syntax *node, posi_value *out)
{
    posi_value first, second;
    POSI_TRY(posi_eval(frame, node->kids[0], &first));
    POSI_TRY(eval_after(frame, node->kids[1], first, &second));
    int64_t at = node->kind == POSI_NODE_INDEX && first.type == POSI_LIST
                     ? posi_cell_position(first, second)
                     : -1;
    if (at < 0)
        return access_any(frame, node, first, second, out);
    share(posi_cell_item(first, at), out);
    posi_value_unref(first);
    return POSI_OK;
}

static posi_status eval_field(posi_frame *frame, const posi_syntax *node, posi_value *out)
{
    posi_value record;
    POSI_TRY(posi_eval(frame, node->kids[0], &record));
    int32_t at = record.type == POSI_RECORD ? posi_cell_field(record, prepared(node)) : -1;
    if (G_UNLIKELY(at < 0))
        return access_any(frame, node, record, posi_none(), out);
    share(POSI_CELL(record, record)->values[at], out);
    posi_value_unref(record);
    return POSI_OK;
}

static posi_status eval_prime(posi_frame *frame, const posi_syntax *node, posi_value *out)
{
    g_auto(posi_value) operand = {0};
    POSI_TRY(posi_eval(frame, node->kids[0], &operand));
    return posi_formula_prime(frame->interp->builder, operand, node->span, out, frame->err);
}

static posi_status eval_string(posi_frame *frame, const posi_syntax *node, posi_value *out)
{
    return node->prepared ? share(prepared(node), out)
                          : posi_string_new(node->text, -1, out, frame->err);
}

static posi_status eval_lambda(posi_frame *frame, const posi_syntax *node, posi_value *out)
{
    return posi_closure_new(node->function, frame->slots, out, frame->err);
}

posi_evaluator *const posi_evaluators[] = {[POSI_NODE_NAME] = eval_name,
                                           [POSI_NODE_STRING] = eval_string,
                                           [POSI_NODE_LIST] = eval_list,
                                           [POSI_NODE_RECORD] = eval_record,
                                           [POSI_NODE_DISTRIBUTION] = posi_eval_distribution,
                                           [POSI_NODE_LIST_FOR] = posi_eval_comprehension,
                                           [POSI_NODE_DISTRIBUTION_FOR] = posi_eval_comprehension,
                                           [POSI_NODE_MEMBERS] = eval_list,
                                           [POSI_NODE_LAMBDA] = eval_lambda,
                                           [POSI_NODE_CHOICE] = eval_choice,
                                           [POSI_NODE_OR] = eval_logic,
                                           [POSI_NODE_AND] = eval_logic,
                                           [POSI_NODE_NOT] = eval_not,
                                           [POSI_NODE_COMPARE] = eval_compare,
                                           [POSI_NODE_RANGE] = eval_index,
                                           [POSI_NODE_SUM] = eval_sum,
                                           [POSI_NODE_PRODUCT] = eval_product,
                                           [POSI_NODE_POWER] = eval_power,
                                           [POSI_NODE_NEGATE] = eval_negate,
                                           [POSI_NODE_CALL] = posi_eval_call,
                                           [POSI_NODE_INDEX] = eval_index,
                                           [POSI_NODE_FIELD] = eval_field,
                                           [POSI_NODE_PRIME] = eval_prime};
