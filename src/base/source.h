/* source.h - Users' text, and places in it. */
#ifndef POSI_BASE_SOURCE_H
#define POSI_BASE_SOURCE_H
#include "posi.h"

#include <glib.h>
#include <stdint.h>

/* Reference counted and immutable. */
typedef struct {
    const char *path; /* interned: it outlives the source */
    char *text;       /* no byte-order mark; two NULs follow it, as Flex's yy_scan_buffer needs */
    size_t length;
    uint32_t *lines; /* an index, built by the first call that needs a line */
} posi_source;

/* Bytes begin..end-1 of a source, which the span borrows. A NULL source means no place. */
typedef struct {
    const posi_source *source;
    uint32_t begin, end;
} posi_span;

/* A line that can be remembered after its source is gone. A NULL path means no place. */
typedef struct {
    const char *path;
    int32_t line;
} posi_place;

/* Read a file or a pipe of at most POSI_MAX_SOURCE bytes. The bytes are not validated. */
posi_status posi_source_read(const char *path, posi_source **out, posi_error *err);
posi_status posi_source_new(const char *name, const char *text, size_t length, posi_source **out,
                            posi_error *err);
posi_source *posi_source_ref(const posi_source *source);
void posi_source_unref(posi_source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_source, posi_source_unref)

/* Lines end in LF, CRLF or CR. Columns count characters. Both start at 1. Constant time. */
posi_place posi_span_place(posi_span span);
/* "file:line:column"; the caller frees it with g_free. */
char *posi_span_text(posi_span span);
/* The span's first line, numbered and underlined; the caller frees it with g_free. */
char *posi_span_excerpt(posi_span span);

#endif
