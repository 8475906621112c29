/* comprehension.c - Comprehensions, and distributions written out. */
#include "base/process.h"
#include "base/stack.h"
#include "lang/compile/builder.h"
#include "lang/value/cells.h"
#include "lang/value/operate.h"

/* From outcomes and probabilities that alternate. */
static posi_status pair_up(posi_interp *interp G_GNUC_UNUSED, int32_t nvalues,
                           const posi_value *values, posi_value *out, posi_error *err)
{
    int64_t count = nvalues / 2;
    POSI_SCRATCH(posi_value, outcomes, (size_t)count, err);
    POSI_SCRATCH(double, probs, (size_t)count, err);
    for (int64_t i = 0; i < count; i++) {
        posi_value prob = values[2 * i + 1];
        outcomes[i] = values[2 * i];
        if (!posi_is_numeric(prob))
            return posi_fail(err, POSI_EINPUT, "the probability of %s must be a number, not %s",
                             posi_value_brief(outcomes[i]).text, posi_value_kind(prob));
        probs[i] = prob.number;
    }
    return posi_distribution_new(outcomes, probs, count, out, err);
}

static posi_status make_distribution(void *context, const posi_value *values, posi_value *out,
                                     posi_error *err)
{
    int32_t count = *(const int32_t *)context;
    for (int32_t i = 0; i < count; i++) {
        posi_tape *tape = posi_tape_within(values[i]);
        if (tape)
            return posi_tape_record(tape, pair_up, count, values, out, err);
    }
    return pair_up(NULL, count, values, out, err);
}

static posi_status distribution_of(const posi_frame *frame, posi_value pairs, posi_span span,
                                   posi_value *out)
{
    int32_t count = (int32_t)posi_list_count(pairs);
    posi_auto posi_value *values = NULL;
    POSI_TRY(POSI_NEW(values, (size_t)count, frame->err));
    for (int32_t i = 0; i < count; i++)
        values[i] = posi_list_at(pairs, i);
    if (!posi_is_symbolic(pairs))
        return make_distribution(&count, values, out, frame->err);
    return posi_formula_map_read(frame->interp->builder, count, values, make_distribution, &count,
                                 span, out, frame->err);
}

POSI_IN_LINE posi_status push_values(posi_frame *frame, posi_syntax *const *nodes, int32_t count,
                                     posi_value *list)
{
    for (int32_t i = 0; i < count; i++) {
        posi_value value = {0};
        POSI_TRY(posi_eval(frame, nodes[i], &value));
        POSI_TRY(posi_cell_push(list, value, frame->err));
    }
    return POSI_OK;
}

posi_status posi_eval_distribution(posi_frame *frame, const posi_syntax *node, posi_value *out)
{
    g_auto(posi_value) pairs = {0};
    POSI_TRY(posi_list_new(node->count, &pairs, frame->err));
    POSI_TRY(push_values(frame, node->kids, node->count, &pairs));
    return distribution_of(frame, pairs, node->span, out);
}

posi_status posi_eval_items(posi_frame *frame, const posi_syntax *node, posi_value *out)
{
    g_auto(posi_value) items = {0};
    POSI_TRY(posi_eval(frame, node, &items));
    if (posi_is_formula(items))
        POSI_TRY(posi_formula_force(frame->interp->builder, &items, frame->err));
    if (items.type != POSI_LIST) {
        posi_fail_at(frame->err, node->span, POSI_EINPUT, "'for' needs a list, but this is %s",
                     posi_value_kind(items));
        if (items.type == POSI_NUMBER)
            posi_error_note(frame->err, "to count up to it, write 1..%s",
                            posi_value_brief(items).text);
        return POSI_EINPUT;
    }
    *out = posi_value_steal(&items);
    return POSI_OK;
}

typedef struct {
    posi_frame *frame;
    const posi_syntax *node;
    int32_t nhead; /* expressions before the clauses */
    posi_value list;
    posi_value *tests; /* if set, a list with the condition of each item */
} comprehension;

static posi_status run_clauses(comprehension *c, int32_t next);
POSI_IN_LINE posi_status run_clauses_here(comprehension *c, int32_t next);

/* The clauses from `next` on, for a test that holds only for some values of the variables. */
static posi_status run_guarded(comprehension *c, int32_t next, posi_value test)
{
    posi_builder *builder = c->frame->interp->builder;
    posi_error *err = c->frame->err;
    int64_t first = posi_list_count(c->list);
    struct posi_guard *outer = builder->guard;
    POSI_TRY(posi_formula_assume(builder, test, true, err));
    posi_status status = run_clauses(c, next);
    builder->guard = outer;
    if (status != POSI_OK) {
        posi_value fault = {0};
        POSI_TRY(posi_formula_catch(builder, status, &fault, err));
        POSI_TRY(posi_list_push(&c->list, fault, err));
        POSI_TRY(posi_list_push(c->tests, posi_bool(true), err));
    }
    for (int64_t i = first; i < posi_list_count(c->list); i++) {
        posi_value both = {0}, place = posi_number((double)i + 1);
        POSI_TRY(posi_formula_choose(builder, test, posi_list_at(*c->tests, i), posi_bool(false),
                                     &both, err));
        POSI_TRY(posi_operate_store(c->tests, &place, 1, both, err));
    }
    return POSI_OK;
}

typedef struct {
    comprehension *c;
    int32_t clause;
} loop;

static posi_status run_loop(void *data, posi_error *err)
{
    if (posi_stack_low())
        return posi_stack_extend(run_loop, data, err);
    comprehension *c = ((loop *)data)->c;
    int32_t next = ((loop *)data)->clause;
    posi_frame *frame = c->frame;
    const posi_syntax *clause = c->node->kids[next];
    g_auto(posi_value) items = {0};
    POSI_TRY(posi_eval_items(frame, clause->kids[1], &items));
    int64_t count = posi_list_count(items);
    if (next == c->nhead && next + 1 == c->node->count) {
        /* The length is known, so one that is too long is refused before the work. */
        posi_value_clear(&c->list);
        POSI_TRY(posi_list_new(count * c->nhead, &c->list, frame->err));
    }
    for (int64_t i = 0; i < count; i++) {
        POSI_TRY(posi_poll(frame->err));
        posi_frame_bind(frame, clause->kids[0]->slot, posi_value_ref(posi_cell_item(items, i)));
        POSI_TRY(run_clauses_here(c, next + 1));
    }
    posi_frame_bind(frame, clause->kids[0]->slot, posi_unset());
    return POSI_OK;
}

POSI_IN_LINE posi_status run_clauses_here(comprehension *c, int32_t next)
{
    posi_frame *frame = c->frame;
    for (; next < c->node->count; next++) {
        const posi_syntax *clause = c->node->kids[next];
        if (clause->kind == POSI_NODE_CLAUSE_FOR)
            return run_loop(&(loop){c, next}, frame->err);
        posi_value test = {0};
        POSI_TRY(posi_eval_test(frame, clause->kids[0], &test));
        if (test.type == POSI_FORMULA && c->tests)
            return run_guarded(c, next + 1, test);
        if (test.type == POSI_FORMULA)
            POSI_TRY(posi_formula_force(frame->interp->builder, &test, frame->err));
        if (test.number == 0)
            return POSI_OK;
    }
    POSI_TRY(push_values(frame, c->node->kids, c->nhead, &c->list));
    return c->tests ? posi_list_push(c->tests, posi_bool(true), frame->err) : POSI_OK;
}

static posi_status run_clauses(comprehension *c, int32_t next)
{
    return run_clauses_here(c, next);
}

static posi_status attempt(void *context, posi_value *out, posi_error *err)
{
    comprehension c = *(comprehension *)context;
    POSI_TRY(posi_list_new(0, &c.list, err));
    posi_status status = run_clauses(&c, c.nhead);
    g_auto(posi_value) list = c.list;
    POSI_TRY(status);
    if (c.nhead == 1) {
        *out = posi_value_steal(&list);
        return POSI_OK;
    }
    status = distribution_of(c.frame, list, c.node->span, out);
    return status == POSI_OK ? status : posi_error_locate(err, c.node->span);
}

posi_status posi_eval_comprehension(posi_frame *frame, const posi_syntax *node, posi_value *out)
{
    comprehension c = {frame, node, .nhead = node->kind == POSI_NODE_LIST_FOR ? 1 : 2};
    return posi_formula_branch(frame->interp->builder, attempt, &c, out, frame->err);
}

posi_status posi_eval_candidates(posi_frame *frame, const posi_syntax *node, posi_value *items,
                                 posi_value *tests)
{
    g_auto(posi_value) conditions = {0};
    POSI_TRY(posi_list_new(0, &conditions, frame->err));
    POSI_TRY(attempt(&(comprehension){frame, node, 1, .tests = &conditions}, items, frame->err));
    *tests = posi_value_steal(&conditions);
    return POSI_OK;
}
