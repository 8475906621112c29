/* load.c - Choose a model's reader by the file's suffix. */
#include "io/load.h"

#include <string.h>

bool posi_path_has_suffix(const char *path, const char *suffix)
{
    size_t length = strlen(path), tail = strlen(suffix);
    return length >= tail && g_ascii_strcasecmp(path + length - tail, suffix) == 0;
}

bool posi_load_handles(const char *path)
{
    return posi_path_has_suffix(path, ".pomdp") || posi_path_has_suffix(path, ".pomdpx");
}

posi_status posi_load_model(const char *path, const posi_load_options *options, posi_model **out,
                            posi_error *err)
{
    if (!posi_load_handles(path))
        return posi_fail(err, POSI_EINPUT, "%s does not end in .pomdp or .pomdpx", path);
    g_autoptr(posi_source) source = NULL;
    POSI_TRY(posi_source_read(path, &source, err));
    if (posi_path_has_suffix(path, ".pomdpx"))
        return posi_pomdpx_read(source, options, out, err);
    return posi_pomdp_read(source, options, out, err);
}
