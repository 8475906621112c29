/* frame.h - The evaluator: a running function, and what its parts call each other for. */
#ifndef POSI_LANG_EVAL_FRAME_H
#define POSI_LANG_EVAL_FRAME_H
#include "lang/eval/machine.h"
#include "lang/eval/shortcut.h"

typedef struct posi_frame {
    posi_interp *interp;
    const posi_function *code;
    posi_value *slots;
    posi_error *err;
    bool returning;
    posi_value result;
} posi_frame;

/* Private: the handler of each kind of expression, and what gives its error a place. */
typedef posi_status posi_evaluator(posi_frame *frame, const posi_syntax *node, posi_value *out);
extern posi_evaluator *const posi_evaluators[];
__attribute__((cold)) void posi_eval_failed(const posi_frame *frame, posi_span span);
/* TAKES `value`. */
posi_status posi_eval_as_test(posi_frame *frame, const posi_syntax *node, posi_value value,
                              posi_value *out);

/* Every error from this and those below has a place. It is in line, so that a name or a number
 * costs no call and stays in registers, and each caller's jump is predicted by itself. */
POSI_IN_LINE posi_status posi_eval(posi_frame *frame, const posi_syntax *node, posi_value *out)
{
    posi_value found;
    if (posi_shortcut_try(node, frame->slots, &found)) {
        posi_value_copy(out, &found);
        posi_value_ref(found);
        return POSI_OK;
    }
    posi_value result;
    posi_status status = posi_evaluators[node->kind](frame, node, &result);
    if (G_UNLIKELY(status != POSI_OK)) {
        posi_eval_failed(frame, node->span);
        return status;
    }
    posi_value_copy(out, &result);
    return POSI_OK;
}

/* A condition: a bool, or a formula of bools. */
POSI_IN_LINE posi_status posi_eval_test(posi_frame *frame, const posi_syntax *node, posi_value *out)
{
    posi_value value;
    POSI_TRY(posi_eval(frame, node, &value));
    if (G_UNLIKELY(value.type != POSI_BOOL)) {
        posi_value test = {0};
        POSI_TRY(posi_eval_as_test(frame, node, value, &test));
        value = test;
    }
    posi_value_copy(out, &value);
    return POSI_OK;
}

/* Outside a model, of a CHOICE or an IF: the kid that the first test to hold leads to; or else the
 * last, if it has no test. Otherwise `out` is left alone. */
POSI_IN_LINE posi_status posi_eval_branch(posi_frame *frame, const posi_syntax *node,
                                          const posi_syntax **out)
{
    int32_t i = 0;
    for (; i + 1 < node->count; i += 2) {
        posi_value test;
        POSI_TRY(posi_eval_test(frame, node->kids[i], &test));
        if (test.number != 0) {
            *out = node->kids[i + 1];
            return POSI_OK;
        }
    }
    if (i < node->count)
        *out = node->kids[i];
    return POSI_OK;
}

/* What a `for` runs over. It is a list even if it depends on variables: see posi_formula_force. */
posi_status posi_eval_items(posi_frame *frame, const posi_syntax *node, posi_value *out);
posi_status posi_eval_operate(posi_frame *frame, posi_op op, posi_value left, posi_value right,
                              posi_span span, posi_value *out);
posi_status posi_eval_distribution(posi_frame *frame, const posi_syntax *node, posi_value *out);
posi_status posi_eval_comprehension(posi_frame *frame, const posi_syntax *node, posi_value *out);
/* In a model: every item that a list's comprehension may have, and the condition on which it has
 * each. An item may be a fault. It may unwind to branch. */
posi_status posi_eval_candidates(posi_frame *frame, const posi_syntax *node, posi_value *items,
                                 posi_value *tests);
posi_status posi_eval_call(posi_frame *frame, const posi_syntax *node, posi_value *out);
/* Run the BLOCK of the frame's function or model. */
posi_status posi_execute_body(posi_frame *frame);
posi_status posi_fail_unset(const char *name, posi_error *err);

/* Replace a slot's value with one that it TAKES. */
POSI_IN_LINE void posi_frame_bind(posi_frame *frame, int32_t slot, posi_value value)
{
    posi_value old;
    posi_value_copy(&old, &frame->slots[slot]);
    posi_value_copy(&frame->slots[slot], &value);
    posi_value_unref(old);
}

/* The names that a piece of code reads, with their values, for a note to an error. */
enum { POSI_SHOWN_NAMES = 6 };
typedef struct {
    int32_t count;
    const char *names[POSI_SHOWN_NAMES];
    posi_value values[POSI_SHOWN_NAMES];
} posi_locals;

/* The values are borrowed from the frame. */
void posi_locals_gather(posi_locals *locals, const posi_frame *frame, const posi_syntax *node);
/* Append "i = 2 and p = 0.8", leaving out what depends on variables. */
void posi_locals_append(GString *text, const posi_locals *locals);
/* Add "with i = 2" to the frame's error, unless an inner statement has done so. */
void posi_note_locals(const posi_frame *frame, const posi_syntax *node);
/* Add "in f(), called at ...", unless the notes are already long. */
void posi_note_call(posi_error *err, const char *function, posi_span site);

#endif
