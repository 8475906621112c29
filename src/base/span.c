/* span.c - Places in users' text. */
#include "base/span.h"

#include <string.h>

enum { EXCERPT_MARGIN = 80 }; /* bytes shown on each side of a place in a long line */

posi_span posi_line_span(const posi_source *source, uint32_t offset)
{
    return (posi_span){source, offset, offset + (uint32_t)strcspn(source->text + offset, "\r\n")};
}

static bool ends_line(const posi_source *source, size_t at)
{
    char c = source->text[at];
    return c == '\n' || (c == '\r' && source->text[at + 1] != '\n');
}

static const uint32_t *line_index(const posi_source *shared)
{
    static GMutex lock;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    posi_source *source = (posi_source *)shared;
    if (source->indexed || !source->lines)
        return source->lines;
    source->indexed = true;
    uint32_t count = 0;
    for (size_t at = 0; at <= source->length; at++) {
        if (at % POSI_LINE_BLOCK == 0)
            source->lines[at / POSI_LINE_BLOCK] = count;
        count += ends_line(source, at);
    }
    return source->lines;
}

posi_place posi_span_place(posi_span span)
{
    if (!span.source)
        return (posi_place){0};
    const uint32_t *index = line_index(span.source);
    size_t begin = MIN(span.begin, span.source->length);
    uint32_t line = index ? index[begin / POSI_LINE_BLOCK] : 0;
    for (size_t at = index ? begin - begin % POSI_LINE_BLOCK : 0; at < begin; at++)
        line += ends_line(span.source, at);
    return (posi_place){span.source->path, (int32_t)line + 1};
}

static bool starts_character(char byte)
{
    return (byte & 0xC0) != 0x80;
}

static size_t line_start(const posi_source *source, size_t at)
{
    while (at > 0 && !ends_line(source, at - 1))
        at--;
    return at;
}

char *posi_span_text(posi_span span)
{
    if (!span.source)
        return g_strdup("an unknown place");
    size_t begin = MIN(span.begin, span.source->length), column = 1;
    for (size_t at = line_start(span.source, begin); at < begin; at++)
        column += starts_character(span.source->text[at]);
    return g_strdup_printf("%s:%d:%zu", span.source->path, posi_span_place(span).line, column);
}

/* Append bytes so that a terminal shows them as text, and return the columns that they take. */
static size_t append_shown(GString *out, const char *bytes, size_t length)
{
    g_autofree char *valid = g_utf8_make_valid(bytes, (gssize)length);
    size_t columns = 0;
    for (const char *p = valid; *p; p = g_utf8_next_char(p)) {
        gunichar c = g_utf8_get_char(p);
        g_string_append_unichar(out, g_unichar_iscntrl(c) ? ' ' : c);
        columns += g_unichar_iszerowidth(c) ? 0 : 1 + (size_t)g_unichar_iswide(c);
    }
    return columns;
}

char *posi_span_excerpt(posi_span span)
{
    if (!span.source)
        return g_strdup("");
    const char *text = span.source->text;
    size_t begin = MIN(span.begin, span.source->length), start = line_start(span.source, begin);
    size_t from = begin - start > EXCERPT_MARGIN ? begin - EXCERPT_MARGIN : start, to = begin;
    while (from > start && from < begin && !starts_character(text[from]))
        from++;
    while (to < span.source->length && text[to] != '\n' && text[to] != '\r' &&
           (to < begin + 2 * EXCERPT_MARGIN - (begin - from) || !starts_character(text[to])))
        to++;
    size_t end = CLAMP(span.end, begin, to);
    bool cut = to < span.source->length && text[to] != '\n' && text[to] != '\r';

    GString *out = g_string_new(NULL);
    g_string_printf(out, "%5d ", posi_span_place(span).line);
    int gutter = (int)out->len;
    g_string_append(out, from > start ? "| ..." : "| ");
    size_t before = append_shown(out, text + from, begin - from) + (from > start ? 3 : 0);
    size_t width = append_shown(out, text + begin, end - begin);
    append_shown(out, text + end, to - end);
    g_string_append_printf(out, "%s\n%*s| %*s^", cut ? "..." : "", gutter, "", (int)before, "");
    for (size_t i = 1; i < width; i++)
        g_string_append_c(out, '~');
    return g_string_free(g_string_append_c(out, '\n'), FALSE);
}
