/* source.c - Users' text, and places in it. */
#include "base/source.h"

#include "base/limits.h"
#include "base/memory.h"
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { EXCERPT_MARGIN = 80 }; /* bytes shown on each side of a place in a long line */

static posi_status too_long(const char *name, posi_error *err)
{
    return posi_fail(err, POSI_ELIMIT, "%s is larger than the limit of %d MiB for a file", name,
                     POSI_MAX_SOURCE >> 20);
}

static bool ends_line(const posi_source *source, size_t at)
{
    char c = source->text[at];
    return c == '\n' || (c == '\r' && source->text[at + 1] != '\n');
}

/* Take over `text`, which has two NULs after its `length` bytes. */
static posi_source *adopt(const char *name, char *text, size_t length)
{
    if (length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0) {
        length -= 3;
        memmove(text, text + 3, length + 2);
    }
    posi_source *source = g_atomic_rc_box_new0(posi_source);
    *source = (posi_source){.path = g_intern_string(name), .text = text, .length = length};
    return source;
}

posi_status posi_source_new(const char *name, const char *text, size_t length, posi_source **out,
                            posi_error *err)
{
    if (length > POSI_MAX_SOURCE)
        return too_long(name, err);
    char *copy;
    POSI_TRY(POSI_NEW(copy, length + 2, err));
    if (length > 0)
        memcpy(copy, text, length);
    *out = adopt(name, copy, length);
    return POSI_OK;
}

static posi_status read_stream(int file, const char *path, posi_source **out, posi_error *err)
{
    struct stat facts;
    bool regular = fstat(file, &facts) == 0 && S_ISREG(facts.st_mode);
    if (regular && facts.st_size > POSI_MAX_SOURCE)
        return too_long(path, err);
    size_t room = regular ? (size_t)facts.st_size + 1 : 0, length = 0;
    posi_auto char *text = NULL;
    for (ssize_t got = -1; got != 0;) {
        room += length == room ? 1 << 16 : 0;
        POSI_TRY(POSI_GROW(text, room + 2, err));
        if (!regular)
            POSI_TRY(posi_wait_readable(file, err));
        got = read(file, text + length, room - length);
        if (got < 0 && errno != EINTR && errno != EAGAIN)
            return posi_fail(err, POSI_EINPUT, "cannot read %s: %s", path, g_strerror(errno));
        length += MAX(got, 0);
        if (length > POSI_MAX_SOURCE)
            return too_long(path, err);
    }
    *out = adopt(path, g_steal_pointer(&text), length);
    return POSI_OK;
}

posi_status posi_source_read(const char *path, posi_source **out, posi_error *err)
{
    /* Opening a FIFO would otherwise wait for its writer, deaf to Ctrl-C. */
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return posi_fail(err, POSI_EINPUT, "cannot read %s: %s", path, g_strerror(errno));
    posi_status status = read_stream(file, path, out, err);
    close(file);
    return status;
}

posi_source *posi_source_ref(const posi_source *source)
{
    return g_atomic_rc_box_acquire((posi_source *)source);
}

static void release(void *data)
{
    posi_source *source = data;
    posi_free(source->text);
    posi_free(source->lines);
}

void posi_source_unref(posi_source *source)
{
    if (source)
        g_atomic_rc_box_release_full(source, release);
}

/* The index has an entry for each block of bytes: the number of lines that end before it. Its size
 * is then a small fraction of the text's, however short the lines. */
enum { BLOCK = 256 };

static const uint32_t *line_index(const posi_source *shared)
{
    static GMutex lock;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    posi_source *source = (posi_source *)shared;
    g_auto(posi_error) no_room = {0};
    if (source->lines || POSI_NEW(source->lines, source->length / BLOCK + 1, &no_room) != POSI_OK)
        return source->lines;
    uint32_t count = 0;
    for (size_t at = 0; at <= source->length; at++) {
        if (at % BLOCK == 0)
            source->lines[at / BLOCK] = count;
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
    uint32_t line = index ? index[begin / BLOCK] : 0;
    for (size_t at = index ? begin - begin % BLOCK : 0; at < begin; at++)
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
