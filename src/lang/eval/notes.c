/* notes.c - What an error says of the code that was running: names' values, and the calls. */
#include "lang/eval/frame.h"

#include <string.h>

enum { LONGEST_NOTES = 1500 };

static bool is_worth_showing(const char *name, posi_value value)
{
    if (value.type == POSI_STRING)
        return strcmp(posi_string_text(value), name) != 0;
    if (value.type == POSI_LIST)
        return !posi_is_symbolic(value);
    return posi_is_numeric(value) || value.type == POSI_FORMULA;
}

void posi_locals_gather(posi_locals *locals, const posi_frame *frame, const posi_syntax *node)
{
    if (node->constant || node->kind == POSI_NODE_BLOCK || locals->count == POSI_SHOWN_NAMES)
        return;
    if (node->kind != POSI_NODE_NAME) {
        bool binds = node->kind == POSI_NODE_LET || node->kind == POSI_NODE_FOR ||
                     node->kind == POSI_NODE_IMPORT;
        for (int32_t i = binds; i < node->count && node->kind != POSI_NODE_IMPORT; i++)
            posi_locals_gather(locals, frame, node->kids[i]);
        return;
    }
    if (node->slot < 0 || !is_worth_showing(node->name, frame->slots[node->slot]))
        return;
    for (int32_t i = 0; i < locals->count; i++)
        if (locals->names[i] == node->name)
            return;
    locals->names[locals->count] = node->name;
    locals->values[locals->count++] = frame->slots[node->slot];
}

void posi_locals_append(GString *text, const posi_locals *locals)
{
    int32_t remaining = 0, shown = 0;
    for (int32_t i = 0; i < locals->count; i++)
        remaining += !posi_is_symbolic(locals->values[i]);
    for (int32_t i = 0; i < locals->count; i++) {
        if (posi_is_symbolic(locals->values[i]))
            continue;
        remaining--;
        if (shown++ > 0)
            g_string_append(text, remaining > 0 ? ", " : " and ");
        g_string_append_printf(text, "%s = %s", locals->names[i],
                               posi_value_brief(locals->values[i]).text);
    }
}

void posi_note_locals(const posi_frame *frame, const posi_syntax *node)
{
    if (frame->err->status == POSI_EINTERRUPT || posi_error_has(frame->err, POSI_CAUSE_TRACED))
        return;
    /* An error in a block is about its own statement, not about the loop around it. */
    for (int32_t i = 0; i < node->count; i++)
        if (node->kids[i]->kind == POSI_NODE_BLOCK)
            return;
    posi_locals locals = {0};
    posi_locals_gather(&locals, frame, node);
    g_autoptr(GString) text = g_string_new(NULL);
    posi_locals_append(text, &locals);
    if (text->len > 0 && node->kind != POSI_NODE_BLOCK) {
        posi_error_note(frame->err, "with %s", text->str);
        posi_error_mark(frame->err, POSI_CAUSE_TRACED);
    }
}

void posi_note_call(posi_error *err, const char *function, posi_span site)
{
    if (!site.source || (err->notes && strlen(err->notes) > LONGEST_NOTES))
        return;
    g_autofree char *place = posi_span_text(site);
    g_autofree char *line = g_strdup_printf("in %s(), called at %s\n", function, place);
    /* Recursion would print the same line again and again. */
    if (!err->notes || !g_str_has_suffix(err->notes, line))
        posi_error_note(err, "in %s(), called at %s", function, place);
    posi_error_mark(err, POSI_CAUSE_TRACED);
}
