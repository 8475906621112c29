/* buffer.h - The text of a file being written, kept within the memory limit.
 * Start with `posi_buffer out = {.err = err}`. After a failure, appending does nothing, and
 * `status` tells. */
#ifndef POSI_IO_BUFFER_H
#define POSI_IO_BUFFER_H
#include "base/memory.h"

typedef struct {
    posi_error *err;
    size_t limit; /* in bytes; 0 means only the memory limit */
    posi_status status;
    char *text;
    size_t length;
} posi_buffer;

void posi_buffer_append(posi_buffer *out, const char *text, size_t length);
void posi_buffer_text(posi_buffer *out, const char *text);
void posi_buffer_format(posi_buffer *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* With full precision. */
void posi_buffer_number(posi_buffer *out, double number);
/* Replace the file atomically, unless the buffer has failed. */
posi_status posi_buffer_save(const posi_buffer *out, const char *path);
void posi_buffer_clear(posi_buffer *out);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_buffer, posi_buffer_clear)

#endif
