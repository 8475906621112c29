/* span.h - Places in users' text. */
#ifndef POSI_BASE_SPAN_H
#define POSI_BASE_SPAN_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { POSI_LINE_BLOCK = 256 };

/* Reference counted and immutable; see source.h. */
typedef struct {
    const char *path; /* interned: it outlives the source */
    char *text;       /* no byte-order mark; two NULs follow it, as Flex's yy_scan_buffer needs */
    size_t length;
    /* If not NULL, room for an entry for each POSI_LINE_BLOCK bytes: the number of lines that end
     * before them. That is a small share of the text, however short the lines. */
    uint32_t *lines;
    bool indexed; /* the first call that needs a line fills them in */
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

/* From `offset` to the end of its line. */
posi_span posi_line_span(const posi_source *source, uint32_t offset);
/* Lines end in LF, CRLF or CR. Columns count characters. Both start at 1. Constant time. */
posi_place posi_span_place(posi_span span);
/* "file:line:column"; the caller frees it with g_free. */
char *posi_span_text(posi_span span);
/* The span's first line, numbered and underlined; the caller frees it with g_free. */
char *posi_span_excerpt(posi_span span);

#endif
