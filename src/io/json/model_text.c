/* model_text.c - A compiled model as versioned JSON, to pass between processes. */
#include "base/process.h"
#include "io/json/document.h"

static const char FORMAT[] = "posi-model";

posi_status posi_model_to_json(const posi_model *model, char **out, posi_error *err)
{
    json_t *packed;
    POSI_TRY(posi_model_pack(model, &packed, err));
    g_autoptr(json_t) document = posi_document_new(FORMAT, posi_archive_version(packed));
    json_object_set_new(document, "model", packed);
    return posi_document_text(document, "model", "pass its source instead", out, err);
}

posi_status posi_model_from_json(const char *text, posi_model **out, posi_error *err)
{
    g_autoptr(posi_source) source = NULL;
    g_autoptr(json_t) document = NULL;
    posi_init();
    POSI_TRY(posi_source_new("<json>", text, strlen(text), &source, err));
    POSI_TRY(posi_document_read(source, "model", &document, err));
    if (g_strcmp0(json_string_value(json_object_get(document, "format")), FORMAT) != 0)
        return posi_fail(err, POSI_EINPUT, "this is not a model in the format %s", FORMAT);
    POSI_TRY(posi_document_check_version(document, "model", POSI_ARCHIVE_VERSION, err));
    return posi_model_unpack(json_object_get(document, "model"), out, err);
}
