/* error.c - Errors and warnings. */
#include "base/error.h"

#include "base/context.h"
#include "base/status.h"

#include <stdio.h>
#include <string.h>

void posi_error_clear(posi_error *err)
{
    g_free(err->message);
    g_free(err->place);
    g_free(err->excerpt);
    g_free(err->notes);
    *err = (posi_error){0};
}

/* Programs allocate posi_error, so it cannot grow. The causes are a byte after the message. */
static char *with_causes(char *message, int causes)
{
    size_t size = strlen(message) + 1;
    message = g_realloc(message, size + 1);
    message[size] = (char)causes;
    return message;
}

static char *causes_of(const posi_error *err)
{
    return err->message + strlen(err->message) + 1;
}

posi_status posi_error_mark(posi_error *err, posi_cause cause)
{
    if (err->message)
        *causes_of(err) = (char)(*causes_of(err) | cause);
    return err->status;
}

bool posi_error_has(const posi_error *err, posi_cause cause)
{
    return err->message && (*causes_of(err) & cause);
}

posi_status posi_error_reword(posi_error *err, const char *format, ...)
{
    POSI_FORMATTED(message, format);
    message = with_causes(message, *causes_of(err) & POSI_CAUSE_TRACED);
    g_free(err->message);
    err->message = g_steal_pointer(&message);
    return err->status;
}

posi_status posi_fail_at(posi_error *err, posi_span span, posi_status status, const char *format,
                         ...)
{
    POSI_FORMATTED(message, format); /* first, since the arguments may point into the old error */
    posi_error_clear(err);
    *err = (posi_error){.status = status, .message = with_causes(g_steal_pointer(&message), 0)};
    return posi_error_locate(err, span);
}

posi_status posi_error_set(posi_error *err, posi_status status, const char *message)
{
    return posi_fail(err, status, "%s", message);
}

posi_status posi_error_note(posi_error *err, const char *format, ...)
{
    POSI_FORMATTED(note, format);
    g_autofree char *earlier = err->notes;
    err->notes = g_strconcat(earlier ? earlier : "", "note: ", note, "\n", NULL);
    return err->status;
}

char *posi_error_last_note(const posi_error *err)
{
    return err->notes ? g_strchomp(g_strdup(g_strrstr(err->notes, "note: ") + strlen("note: ")))
                      : NULL;
}

void posi_error_copy(posi_error *err, const posi_error *from)
{
    posi_error_clear(err);
    *err = (posi_error){from->status, with_causes(g_strdup(from->message), *causes_of(from)),
                        g_strdup(from->place), g_strdup(from->excerpt), g_strdup(from->notes)};
}

posi_status posi_error_locate(posi_error *err, posi_span span)
{
    if (span.source && !err->place) {
        err->place = posi_span_text(span);
        err->excerpt = posi_span_excerpt(span);
    }
    return err->status;
}

posi_status posi_error_move(posi_error *err, posi_error *from)
{
    posi_error_clear(err);
    *err = *from;
    *from = (posi_error){0};
    return err->status;
}

static char *render(const posi_error *err, const char *severity)
{
    g_autofree char *text =
        g_strconcat(err->place ? err->place : "posi", ": ", severity, ": ",
                    err->message ? err->message : "none", "\n", err->excerpt ? err->excerpt : "",
                    err->notes ? err->notes : "", NULL);
    return g_utf8_make_valid(text, -1);
}

char *posi_error_text(const posi_error *err)
{
    return render(err, "error");
}

static _Thread_local GPtrArray *diverted;

GPtrArray *posi_warn_divert(GPtrArray *texts)
{
    GPtrArray *before = diverted;
    diverted = texts;
    return before;
}

void posi_warn_again(const char *text)
{
    if (diverted) {
        if (!g_ptr_array_find_with_equal_func(diverted, text, g_str_equal, NULL))
            g_ptr_array_add(diverted, g_strdup(text));
        return;
    }
    posi_context *context = posi_own_context;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&context->lock);
    if (!context->warned)
        context->warned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!g_hash_table_add(context->warned, g_strdup(text)))
        return;
    posi_status_hide();
    if (context->listener)
        context->listener(context->data, POSI_NOTICE_WARNING, text);
    else
        fputs(text, stderr);
}

void posi_warn_at(posi_span span, const char *format, ...)
{
    POSI_FORMATTED(message, format);
    g_auto(posi_error) warning = {0};
    posi_fail_at(&warning, span, POSI_OK, "%s", message);
    g_autofree char *text = render(&warning, "warning");
    posi_warn_again(text);
}

void posi_warn_reset(void)
{
    posi_context_forget_warnings(posi_own_context);
}
