/* lines.h - Lines of standard input, for a reader that has other things to do while it waits. */
#ifndef POSI_CLI_LINES_H
#define POSI_CLI_LINES_H
#include "base/memory.h"

/* Start with zeros. */
typedef struct {
    char *bytes;
    size_t start, searched, end; /* of what has been read, and not yet handed out */
    bool finished;
} posi_lines;

static inline void posi_lines_clear(posi_lines *lines)
{
    posi_free(lines->bytes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_lines, posi_lines_clear)

/* The next line, with its line break if it has one; it lasts until the next call. `line` is NULL
 * once the input is `finished`, or if none has come by `deadline`, which is on posi_clock() and may
 * be infinite. */
posi_status posi_lines_next(posi_lines *lines, double deadline, const char **line, size_t *length,
                            posi_error *err);

#endif
