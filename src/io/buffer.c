/* buffer.c - The text of a file being written. */
#include "io/buffer.h"

#include "base/file.h"
#include "base/text.h"

#include <string.h>

void posi_buffer_append(posi_buffer *out, const char *text, size_t length)
{
    if (out->status != POSI_OK)
        return;
    if (out->limit && out->length + length > out->limit)
        out->status = posi_fail(out->err, POSI_ELIMIT,
                                "the file would pass %zu MiB, the limit on what posi reads back",
                                out->limit >> 20);
    else
        out->status = POSI_GROW(out->text, out->length + length + 1, out->err);
    if (out->status != POSI_OK)
        return;
    memcpy(out->text + out->length, text, length);
    out->length += length;
}

void posi_buffer_text(posi_buffer *out, const char *text)
{
    posi_buffer_append(out, text, strlen(text));
}

void posi_buffer_format(posi_buffer *out, const char *format, ...)
{
    POSI_FORMATTED(text, format);
    posi_buffer_text(out, text);
}

void posi_buffer_number(posi_buffer *out, double number)
{
    posi_buffer_text(out, posi_number_exact(number).text);
}

posi_status posi_buffer_save(const posi_buffer *out, const char *path)
{
    POSI_TRY(out->status);
    return posi_file_write(path, out->text ? out->text : "", out->length, out->err);
}

void posi_buffer_clear(posi_buffer *out)
{
    g_clear_pointer(&out->text, posi_free);
    out->length = 0;
}
