/* lines.c - Read standard input by lines. stdio would hide from poll() what it has buffered. */
#include "cli/lines.h"

#include "base/process.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK = 1 << 16 };

static posi_status read_more(posi_lines *lines, posi_error *err)
{
    if (lines->start > 0)
        memmove(lines->bytes, lines->bytes + lines->start, lines->end - lines->start);
    lines->searched = lines->end -= lines->start;
    lines->start = 0;
    POSI_TRY(POSI_GROW(lines->bytes, lines->end + BLOCK + 1, err));
    POSI_TRY(posi_wait_readable(STDIN_FILENO, err));
    ssize_t count = read(STDIN_FILENO, lines->bytes + lines->end, BLOCK);
    if (count < 0 && errno != EINTR)
        return posi_fail(err, POSI_EINPUT, "cannot read standard input");
    lines->finished = count == 0;
    lines->end += (size_t)MAX(count, 0);
    lines->bytes[lines->end] = '\0';
    return POSI_OK;
}

posi_status posi_lines_next(posi_lines *lines, double deadline, const char **line, size_t *length,
                            posi_error *err)
{
    for (*line = NULL;;) {
        size_t left = lines->end - lines->searched;
        const char *stop = left > 0 ? memchr(lines->bytes + lines->searched, '\n', left) : NULL;
        if (stop || lines->finished) {
            lines->searched = stop ? (size_t)(stop + 1 - lines->bytes) : lines->end;
            *length = lines->searched - lines->start;
            *line = *length > 0 ? lines->bytes + lines->start : NULL;
            lines->start = lines->searched;
            return POSI_OK;
        }
        struct pollfd input = {STDIN_FILENO, POLLIN, 0};
        if (isfinite(deadline) &&
            poll(&input, 1, (int)ceil(1000 * CLAMP(deadline - posi_clock(), 0, 1000))) == 0)
            return POSI_OK;
        POSI_TRY(read_more(lines, err));
    }
}
