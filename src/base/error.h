/* error.h - Errors and warnings: a place, a cause and a way out. */
#ifndef POSI_BASE_ERROR_H
#define POSI_BASE_ERROR_H
#include "base/span.h"
#include "posi.h"

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_error, posi_error_clear)

/* Return from the enclosing function if `call` fails. */
#define POSI_TRY(call)                                                                             \
    do {                                                                                           \
        posi_status posi_tried = (call);                                                           \
        if (G_UNLIKELY(posi_tried != POSI_OK))                                                     \
            return posi_tried;                                                                     \
    } while (0)

/* In a function that takes `format, ...`: declare `name` as the text that they make. */
#define POSI_FORMATTED(name, format)                                                               \
    va_list posi_arguments_;                                                                       \
    va_start(posi_arguments_, format);                                                             \
    g_autofree char *(name) = g_strdup_vprintf(format, posi_arguments_);                           \
    va_end(posi_arguments_)

/* Replace the contents of `err`, which is never NULL, and return `status`. */
#define posi_fail(err, status, ...) posi_fail_at(err, (posi_span){0}, status, __VA_ARGS__)
posi_status posi_fail_at(posi_error *err, posi_span span, posi_status status, const char *format,
                         ...) G_GNUC_PRINTF(4, 5);
/* These change an error that is already set, and return its status. */
posi_status posi_error_note(posi_error *err, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Give the error a place, unless it has one. */
posi_status posi_error_locate(posi_error *err, posi_span span);
/* Move `from` into `err`, leaving `from` clear. */
posi_status posi_error_move(posi_error *err, posi_error *from);

void posi_error_copy(posi_error *err, const posi_error *from);
/* Replace only the message, which the arguments may point into. */
posi_status posi_error_reword(posi_error *err, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The text of the last note, or NULL. The caller frees it with g_free. */
char *posi_error_last_note(const posi_error *err);

/* What code may need to know of an error beyond its status. It never reads that from the text,
 * which has users' words in it. A new message starts with none of them. */
typedef enum {
    POSI_CAUSE_SPLIT = 1,   /* not a fault: a model's code must run once for each value of a test */
    POSI_CAUSE_BAD_SUM = 2, /* the message starts "the probabilities", which do not sum to 1 */
    POSI_CAUSE_TRACED = 4   /* the notes already say what the failing code was doing */
} posi_cause;

posi_status posi_error_mark(posi_error *err, posi_cause cause);
bool posi_error_has(const posi_error *err, posi_cause cause);

/* Give the context a warning. The same text is given only once. Thread safe. */
#define posi_warn(...) posi_warn_at((posi_span){0}, __VA_ARGS__)
void posi_warn_at(posi_span span, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* While `texts` is set, this thread's warnings are added to it, without repeats, and not written.
 * The array owns them and frees them with g_free. Returns the array that was set before. */
GPtrArray *posi_warn_divert(GPtrArray *texts);
/* Issue a warning that was diverted. */
void posi_warn_again(const char *text);
/* Forget the warnings written so far, so that they can appear again. */
void posi_warn_reset(void);

#endif
