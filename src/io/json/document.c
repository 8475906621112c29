/* document.c - Whole files of JSON, within the limits on a file and on memory. */
#include "io/json/document.h"

#include "base/file.h"
#include "base/limits.h"
#include "config.h"
#include "io/json/size.h"

#include <stdlib.h>
#include <string.h>

json_t *posi_document_new(const char *format, int version)
{
    return json_pack("{ss si ss}", "format", format, "version", version, "posi", PACKAGE_VERSION);
}

posi_status posi_document_read(const posi_source *source, const char *what, json_t **out,
                               posi_error *err)
{
    POSI_TRY(posi_memory_check(posi_json_measure(source->text, source->length).bytes, source->path,
                               err));
    json_error_t failure;
    *out = json_loadb(source->text, source->length, JSON_REJECT_DUPLICATES, &failure);
    if (*out)
        return POSI_OK;
    uint32_t at = (uint32_t)MAX(failure.position - 1, 0);
    return posi_fail_at(err, (posi_span){source, at, at + 1}, POSI_EINPUT,
                        "this is not a saved %s, which is JSON: %s", what, failure.text);
}

posi_status posi_document_text(const json_t *document, const char *what, const char *remedy,
                               char **out, posi_error *err)
{
    g_autofree char *text = json_dumps(document, JSON_COMPACT);
    if (!text)
        return posi_fail(err, POSI_ELIMIT, "no memory to save the %s", what);
    if (strlen(text) >= POSI_MAX_SOURCE)
        return posi_fail(err, POSI_ELIMIT, "the %s would pass the limit of %d MiB for a file; %s",
                         what, POSI_MAX_SOURCE >> 20, remedy);
    *out = g_steal_pointer(&text);
    return POSI_OK;
}

posi_status posi_document_write(const json_t *document, const char *path, const char *what,
                                const char *remedy, posi_error *err)
{
    g_autofree char *text = NULL;
    POSI_TRY(posi_document_text(document, what, remedy, &text, err));
    size_t length = strlen(text);
    text[length++] = '\n';
    POSI_TRY(posi_file_write(path, text, length, err));
    posi_json_warn_unreadable(path, text, length);
    return POSI_OK;
}

posi_status posi_document_check_version(const json_t *document, const char *what, int latest,
                                        posi_error *err)
{
    json_int_t version = json_integer_value(json_object_get(document, "version"));
    if (version > latest)
        return posi_fail(err, POSI_EINPUT,
                         "this %s has format version %lld, and this posi reads up to %d: "
                         "install a newer one",
                         what, (long long)version, latest);
    return version < 1
               ? posi_fail(err, POSI_EINPUT, "the saved %s is damaged: it has no version", what)
               : POSI_OK;
}
