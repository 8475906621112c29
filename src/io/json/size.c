/* size.c - What it takes to read a text of JSON. */
#include "io/json/size.h"

#include "base/memory.h"

#include <math.h>

/* What Jansson and malloc take for each part, beside its text; and the most for a byte of the
 * densest usual file, a list of small numbers. */
enum { ITEM = 48, STRING = 80, ARRAY = 128, OBJECT = 224, MOST_PER_BYTE = 24 };

posi_json_size posi_json_measure(const char *text, size_t length)
{
    posi_json_size size = {.bytes = (double)length};
    int64_t depth = 0;
    bool quoted = false;
    for (size_t i = 0; i < length; i++) {
        char c = text[i];
        if (quoted) {
            quoted = c != '"';
            i += c == '\\';
            continue;
        }
        quoted = c == '"';
        size.bytes += c == ',' ? ITEM : quoted ? STRING : c == '[' ? ARRAY : c == '{' ? OBJECT : 0;
        depth += (c == '[' || c == '{') - (c == ']' || c == '}');
        size.depth = MAX(size.depth, depth);
    }
    size.bytes = MIN(size.bytes, (double)length * MOST_PER_BYTE);
    return size;
}

void posi_json_warn_unreadable(const char *path, const char *text, size_t length)
{
    enum { START_UP = 1 << 20 };
    double needed = posi_json_measure(text, length).bytes + (double)length + START_UP;
    if (needed > (double)posi_memory_limit())
        posi_warn(
            "reading %s back takes more than the present memory limit: it needs --memory %.0fM",
            path, ceil(needed / 1e6));
}
