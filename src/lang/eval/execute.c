/* execute.c - Statements. */
#include "base/process.h"
#include "base/stack.h"
#include "lang/compile/builder.h"
#include "lang/eval/assign.h"
#include "lang/eval/foresight.h"
#include "lang/value/cells.h"

typedef posi_status executor(posi_frame *frame, const posi_syntax *statement);
static executor *const executors[POSI_NODE_UNTIL + 1];

/* A model's body runs once, so its statements cannot branch on a variable. */
static posi_status refuse_in_model(const posi_frame *frame, const posi_syntax *statement,
                                   const posi_syntax *operand, posi_value value)
{
    if (!frame->code->is_model || !posi_is_formula(value))
        return POSI_OK;
    const char *word = statement->kind == POSI_NODE_IF       ? "an 'if'"
                       : statement->kind == POSI_NODE_ASSERT ? "an 'assert'"
                       : statement->kind == POSI_NODE_CALL   ? "a call as a"
                       : statement->kind == POSI_NODE_FOR    ? "a 'for'"
                                                             : "a 'while'";
    posi_fail_at(frame->err, operand->span, POSI_EINPUT,
                 "%s statement in a model cannot depend on the variable %s", word,
                 posi_formula_culprit(frame->interp->builder, value));
    return posi_error_note(frame->err,
                           "the body runs once, before any variable has a value; choose within the "
                           "rule, as in: reward if ... then ... else ..., or call a function");
}

POSI_IN_LINE posi_status decide(posi_frame *frame, const posi_syntax *statement,
                                const posi_syntax *test, bool *out)
{
    posi_value truth = {0};
    POSI_TRY(posi_eval_test(frame, test, &truth));
    if (truth.type == POSI_FORMULA) {
        POSI_TRY(refuse_in_model(frame, statement, test, truth));
        POSI_TRY(posi_formula_force(frame->interp->builder, &truth, frame->err));
    }
    *out = truth.number != 0;
    return POSI_OK;
}

G_GNUC_NO_INLINE static void explain(const posi_frame *frame, const posi_syntax *statement)
{
    if (posi_error_has(frame->err, POSI_CAUSE_SPLIT))
        return;
    posi_error_locate(frame->err, statement->span);
    posi_note_locals(frame, statement);
}

G_GNUC_NO_INLINE static posi_status run_in_model(posi_frame *frame, const posi_syntax *statement)
{
    frame->interp->builder->work = 0;
    return executors[statement->kind](frame, statement);
}

/* `x = e` or `let x = e`, outside a model's own body. */
POSI_IN_LINE posi_status run_binding(posi_frame *frame, const posi_syntax *node)
{
    posi_value value;
    POSI_TRY(posi_eval(frame, node->kids[1], &value));
    posi_frame_bind(frame, node->kids[0]->slot, value);
    return POSI_OK;
}

POSI_IN_LINE posi_status execute(posi_frame *frame, const posi_syntax *statement)
{
    posi_status status = posi_poll(frame->err);
    if (G_LIKELY(status == POSI_OK))
        status = G_UNLIKELY(frame->code->is_model) ? run_in_model(frame, statement)
                 : statement->binds                ? run_binding(frame, statement)
                                                   : executors[statement->kind](frame, statement);
    if (G_UNLIKELY(status != POSI_OK))
        explain(frame, statement);
    return status;
}

POSI_IN_LINE posi_status run_block(posi_frame *frame, const posi_syntax *block)
{
    for (int32_t i = 0, count = block->count; i < count && !frame->returning; i++)
        POSI_TRY(execute(frame, block->kids[i]));
    return POSI_OK;
}

static posi_status run_statements(posi_frame *frame, const posi_syntax *block)
{
    return run_block(frame, block);
}

static bool can_return(const posi_syntax *node)
{
    for (int32_t i = 0; node->kind >= POSI_NODE_BLOCK && i < node->count; i++)
        if (can_return(node->kids[i]))
            return true;
    return node->kind == POSI_NODE_RETURN;
}

static posi_status run_cases(posi_frame *frame, const posi_syntax *node, int32_t first);

/* Give each slot its value from `other` where the test holds, and keep its own elsewhere. */
static posi_status merge_slots(posi_frame *frame, posi_value test, const posi_value *other)
{
    posi_builder *builder = frame->interp->builder;
    for (int32_t i = 0; i < frame->code->nslots; i++) {
        posi_value sides[] = {other[i], frame->slots[i]}, merged;
        if (posi_value_identical(sides[0], sides[1]))
            continue;
        for (int side = 0; side < 2; side++)
            if (posi_is_unset(sides[side]))
                POSI_TRY(posi_formula_catch(builder,
                                            posi_fail_unset(frame->code->names[i], frame->err),
                                            &sides[side], frame->err));
        POSI_TRY(posi_formula_choose(builder, test, sides[0], sides[1], &merged, frame->err));
        posi_frame_bind(frame, i, merged);
    }
    return POSI_OK;
}

/* Run both the block of test `at` and the cases after it, and merge what they assign. A loop of n
 * such statements then costs n runs, where branching costs 2^n. */
static posi_status run_both(posi_frame *frame, const posi_syntax *node, int32_t at, posi_value test)
{
    posi_builder *builder = frame->interp->builder;
    struct posi_guard *outer = builder->guard;
    posi_auto posi_value *copy = NULL;
    POSI_TRY(POSI_NEW(copy, (size_t)frame->code->nslots, frame->err));
    for (int32_t i = 0; i < frame->code->nslots; i++)
        copy[i] = posi_value_ref(frame->slots[i]);
    posi_status status = POSI_OK;
    for (int holds = 1; holds >= 0 && status == POSI_OK; holds--) {
        posi_frame side = {frame->interp, frame->code, holds ? copy : frame->slots,
                           .err = frame->err};
        status = posi_formula_assume(builder, test, holds, frame->err);
        if (status == POSI_OK)
            status = holds ? run_block(&side, node->kids[at + 1]) : run_cases(&side, node, at + 2);
        builder->guard = outer;
    }
    if (status == POSI_OK)
        status = merge_slots(frame, test, copy);
    posi_values_unref(copy, frame->code->nslots);
    /* A failure belongs to one side, so branch after all. */
    if (status == POSI_EINPUT || status == POSI_EFAILED)
        return posi_formula_force(builder, &test, frame->err);
    return status;
}

G_GNUC_NO_INLINE static posi_status run_cases(posi_frame *frame, const posi_syntax *node,
                                              int32_t first)
{
    posi_builder *builder = frame->interp->builder;
    int32_t i = first;
    for (; i + 1 < node->count; i += 2) {
        posi_value test = {0};
        POSI_TRY(posi_eval_test(frame, node->kids[i], &test));
        if (test.type == POSI_FORMULA) {
            POSI_TRY(refuse_in_model(frame, node, node->kids[i], test));
            POSI_TRY(posi_formula_settle(builder, &test, frame->err));
        }
        if (test.type == POSI_FORMULA)
            return can_return(node) || posi_stack_low() ||
                           posi_term_has(&builder->terms, posi_value_formula(test)->term,
                                         POSI_HAS_FAULT)
                       ? posi_formula_force(builder, &test, frame->err)
                       : run_both(frame, node, i, test);
        if (test.number != 0)
            return run_block(frame, node->kids[i + 1]);
    }
    return i < node->count ? run_block(frame, node->kids[i]) : POSI_OK;
}

static posi_status run_if(posi_frame *frame, const posi_syntax *node)
{
    if (frame->interp->builder)
        return run_cases(frame, node, 0);
    const posi_syntax *block = NULL;
    POSI_TRY(posi_eval_branch(frame, node, &block));
    return block ? run_block(frame, block) : POSI_OK;
}

static posi_status run_while(posi_frame *frame, const posi_syntax *node)
{
    while (!frame->returning) {
        bool holds = false;
        POSI_TRY(posi_poll(frame->err));
        POSI_TRY(decide(frame, node, node->kids[0], &holds));
        if (!holds)
            break;
        POSI_TRY(run_block(frame, node->kids[1]));
    }
    return POSI_OK;
}

static posi_status run_for(posi_frame *frame, const posi_syntax *node)
{
    g_auto(posi_value) items = {0};
    posi_status status = posi_eval_items(frame, node->kids[1], &items);
    if (status != POSI_OK && frame->code->is_model &&
        posi_error_has(frame->err, POSI_CAUSE_SPLIT)) {
        posi_builder *builder = frame->interp->builder;
        return refuse_in_model(frame, node, node->kids[1],
                               posi_builder_value(builder, builder->split->var));
    }
    POSI_TRY(status);
    int64_t count = posi_list_count(items);
    int32_t slot = node->kids[0]->slot;
    const posi_syntax *body = node->kids[2];
    for (int64_t i = 0; i < count && !frame->returning; i++) {
        POSI_TRY(posi_poll(frame->err));
        posi_frame_bind(frame, slot, posi_value_ref(posi_cell_item(items, i)));
        POSI_TRY(run_block(frame, body));
    }
    return POSI_OK;
}

G_GNUC_NO_INLINE static posi_status run_let(posi_frame *frame, const posi_syntax *node)
{
    posi_value value = posi_unset();
    if (node->kind == POSI_NODE_PARAM)
        POSI_TRY(posi_interp_override(frame->interp, frame->code->tree, node, frame->slots, &value,
                                      frame->err));
    if (posi_is_unset(value))
        POSI_TRY(posi_eval(frame, node->kids[1], &value));
    posi_frame_bind(frame, node->kids[0]->slot, value);
    if (node->kind == POSI_NODE_SET) {
        g_autoptr(posi_set) set = NULL;
        POSI_TRY(posi_declare_set(value, node->kids[1]->span, &set, frame->err));
    }
    if (frame->code->is_model)
        posi_value_clear(&frame->interp->builder->drawn[node->kids[0]->slot]);
    return POSI_OK;
}

static posi_status run_assign(posi_frame *frame, const posi_syntax *node)
{
    if (node->prepared && !frame->interp->builder)
        return posi_assign_append(frame, node);
    return node->kids[0]->kind == POSI_NODE_NAME ? run_let(frame, node)
                                                 : posi_assign_part(frame, node);
}

static posi_status run_assert(posi_frame *frame, const posi_syntax *node)
{
    const posi_syntax *test = node->kids[0];
    g_auto(posi_value) left = {0}, right = {0}, truth = {0}, message = {0};
    bool holds = false, compares = test->kind == POSI_NODE_COMPARE && !frame->interp->builder;
    if (compares) {
        POSI_TRY(posi_eval(frame, test->kids[0], &left));
        POSI_TRY(posi_eval(frame, test->kids[1], &right));
        POSI_TRY(posi_eval_operate(frame, test->kids[1]->op, left, right, test->span, &truth));
        holds = truth.number != 0;
    } else {
        POSI_TRY(decide(frame, node, test, &holds));
    }
    if (holds)
        return POSI_OK;
    if (node->count > 1)
        POSI_TRY(posi_eval(frame, node->kids[1], &message));
    posi_brief brief = posi_value_brief(message);
    posi_fail_at(frame->err, test->span, POSI_EFAILED, "assertion failed%s%s",
                 node->count > 1 ? ": " : "",
                 message.type == POSI_STRING ? posi_string_text(message)
                 : node->count > 1           ? brief.text
                                             : "");
    if (compares)
        posi_error_note(frame->err, "the left side is %s and the right side is %s",
                        posi_value_brief(left).text, posi_value_brief(right).text);
    return POSI_EFAILED;
}

static posi_status run_return(posi_frame *frame, const posi_syntax *node)
{
    if (node->count > 0)
        POSI_TRY(posi_eval(frame, node->kids[0], &frame->result));
    frame->returning = true;
    return POSI_OK;
}

static posi_status run_call(posi_frame *frame, const posi_syntax *node)
{
    g_auto(posi_value) result = {0};
    POSI_TRY(posi_eval(frame, node, &result));
    if (result.type != POSI_FORMULA)
        return POSI_OK;
    /* The call is there to check something, so its faults must not be dropped with its result. */
    POSI_TRY(refuse_in_model(frame, node, node, result));
    return posi_formula_force(frame->interp->builder, &result, frame->err);
}

static posi_status run_import(posi_frame *frame, const posi_syntax *node)
{
    return posi_interp_import(frame->interp, node, frame->slots, frame->err);
}

static executor *const executors[POSI_NODE_UNTIL + 1] = {
    [POSI_NODE_CALL] = run_call,
    [POSI_NODE_BLOCK] = run_statements,
    [POSI_NODE_LET] = run_assign,
    [POSI_NODE_PARAM] = run_let,
    [POSI_NODE_SET] = run_let,
    [POSI_NODE_ASSIGN] = run_assign,
    [POSI_NODE_DEFINE] = run_let,
    [POSI_NODE_IF] = run_if,
    [POSI_NODE_FOR] = run_for,
    [POSI_NODE_WHILE] = run_while,
    [POSI_NODE_RETURN] = run_return,
    [POSI_NODE_ASSERT] = run_assert,
    [POSI_NODE_IMPORT] = run_import,
    [POSI_NODE_HORIZON] = posi_declare_horizon,
    [POSI_NODE_DISCOUNT] = posi_declare_discount,
    [POSI_NODE_STATE] = posi_declare_variables,
    [POSI_NODE_VISIBLE] = posi_declare_variables,
    [POSI_NODE_ACTION] = posi_declare_variables,
    [POSI_NODE_EMIT] = posi_declare_variables,
    [POSI_NODE_NOISE] = posi_declare_variables,
    [POSI_NODE_FEEDBACK] = posi_declare_variables,
    [POSI_NODE_START] = posi_rules_add_transition,
    [POSI_NODE_NEXT] = posi_rules_add_transition,
    [POSI_NODE_QUERY] = posi_declare_query,
    [POSI_NODE_PROBE] = posi_declare_query,
    [POSI_NODE_NAMED_PROBE] = posi_declare_probe,
    [POSI_NODE_PICK] = posi_declare_pick,
    [POSI_NODE_REWARD] = posi_rules_add_amount,
    [POSI_NODE_UNTIL] = posi_rules_add_amount};

posi_status posi_execute_body(posi_frame *frame)
{
    posi_status status = run_block(frame, frame->code->body);
    if (G_UNLIKELY(status != POSI_OK))
        explain(frame, frame->code->body);
    return status;
}

posi_status posi_eval_main(posi_interp *interp, const posi_tree *tree, posi_value *slots,
                           posi_value *out, posi_error *err)
{
    posi_frame frame = {interp, &tree->main, slots, .err = err};
    POSI_TRY(posi_foresee(&frame));
    if (tree->main.body->kind != POSI_NODE_BLOCK)
        return posi_eval(&frame, tree->main.body, out);
    POSI_TRY(run_block(&frame, tree->main.body));
    *out = posi_none();
    return POSI_OK;
}
