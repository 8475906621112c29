/* fingerprint.c - A digest of a value that is the same in every run. */
#include "base/limits.h"
#include "lang/value/object.h"
#include "model/digest.h"

#include <string.h>

struct posi_digest {
    GChecksum *sum;
    GHashTable *known; /* from an object to its digest, so that a shared one is read once */
    GArray *held;      /* those objects, so that no address is reused meanwhile */
    int32_t depth;
};

static void add_count(posi_digest *digest, int64_t count)
{
    g_checksum_update(digest->sum, (const guchar *)&count, sizeof count);
}

void posi_digest_bytes(posi_digest *digest, const void *bytes, size_t size)
{
    add_count(digest, (int64_t)size);
    g_checksum_update(digest->sum, bytes, (gssize)size);
}

static void add_text(posi_digest *digest, const char *text)
{
    posi_digest_bytes(digest, text, strlen(text));
}

void posi_digest_unknown(posi_digest *digest)
{
    g_autofree char *unique = g_uuid_string_random();
    add_text(digest, unique);
}

static posi_status add_function(posi_digest *digest, const posi_closure *closure, posi_error *err)
{
    if (closure->builtin) {
        add_text(digest, closure->builtin->name);
        if (closure->builtin->flags & POSI_EXTERNAL)
            posi_digest_unknown(digest);
        return POSI_OK;
    }
    posi_span span = closure->code->span;
    posi_digest_bytes(digest, span.source->text + span.begin, span.end - span.begin);
    for (int32_t i = 0; i < closure->code->ncaptures; i++)
        POSI_TRY(posi_digest_value(digest, closure->captured[i], err));
    return POSI_OK;
}

static posi_status add_handle(posi_digest *digest, posi_value handle, posi_error *err)
{
    const posi_handle_type *type = posi_handle_type_of(handle);
    if (type->digest) {
        add_text(digest, type->kind);
        return type->digest(digest, posi_handle_data(handle, type), err);
    }
    g_autoptr(GString) text = g_string_new(type->kind);
    if (type->describe)
        type->describe(text, posi_handle_data(handle, type));
    add_text(digest, text->str);
    return POSI_OK;
}

static posi_status add_contents(posi_digest *digest, posi_value value, posi_error *err)
{
    switch (value.type) {
    case POSI_LIST: {
        int64_t count = posi_list_count(value);
        add_count(digest, count);
        for (int64_t i = 0; i < (posi_list_is_range(value) ? MIN(count, 1) : count); i++)
            POSI_TRY(posi_digest_value(digest, posi_list_at(value, i), err));
        return POSI_OK;
    }
    case POSI_RECORD:
        for (int32_t i = 0; i < posi_record_count(value); i++) {
            add_text(digest, posi_record_key(value, i));
            POSI_TRY(posi_digest_value(digest, posi_record_at(value, i), err));
        }
        return POSI_OK;
    case POSI_DISTRIBUTION:
        for (int32_t i = 0; i < posi_distribution_count(value); i++) {
            posi_digest_bytes(digest, &posi_distribution_probs(value)[i], sizeof(double));
            POSI_TRY(posi_digest_value(digest, posi_distribution_outcome(value, i), err));
        }
        return POSI_OK;
    case POSI_FUNCTION:
        return add_function(digest, posi_value_closure(value), err);
    case POSI_MODEL: {
        g_autofree char *text = NULL;
        POSI_TRY(posi_model_digest(posi_value_model(value), &text, err));
        add_text(digest, text);
        return POSI_OK;
    }
    default:
        return add_handle(digest, value, err);
    }
}

static posi_status add_object(posi_digest *digest, posi_value value, posi_error *err)
{
    if (!g_hash_table_contains(digest->known, value.object)) {
        if (digest->depth > 2 * POSI_MAX_NESTING)
            return posi_fail(err, POSI_ELIMIT,
                             "functions and the values that they hold are nested past the limit "
                             "of %d",
                             2 * POSI_MAX_NESTING);
        g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
        posi_digest inner = {sum, digest->known, digest->held, digest->depth + 1};
        POSI_TRY(add_contents(&inner, value, err));
        if (value.object->refs == 1) {
            add_text(digest, g_checksum_get_string(sum));
            return POSI_OK;
        }
        g_hash_table_insert(digest->known, value.object, g_strdup(g_checksum_get_string(sum)));
        posi_value_ref(value);
        g_array_append_val(digest->held, value);
    }
    add_text(digest, g_hash_table_lookup(digest->known, value.object));
    return POSI_OK;
}

posi_status posi_digest_value(posi_digest *digest, posi_value value, posi_error *err)
{
    add_count(digest, value.type);
    if (posi_is_formula(value))
        return posi_fail(err, POSI_EINPUT, "a model's variable has no value outside its rules");
    if (value.type > POSI_STRING)
        return add_object(digest, value, err);
    if (value.type == POSI_STRING)
        posi_digest_bytes(digest, posi_string_text(value), posi_string_length(value));
    else if (value.type == POSI_POSITION)
        posi_digest_bytes(digest, &value.position, sizeof value.position);
    else if (value.type != POSI_NONE)
        posi_digest_bytes(digest, &value.number, sizeof value.number);
    return POSI_OK;
}

static void clear_held(void *value)
{
    posi_value_clear(value);
}

posi_status posi_value_digest(posi_value value, char **out, posi_error *err)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GHashTable) known = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GArray) held = g_array_new(false, false, sizeof value);
    g_array_set_clear_func(held, clear_held);
    POSI_TRY(posi_digest_value(&(posi_digest){sum, known, held, 0}, value, err));
    *out = g_strdup(g_checksum_get_string(sum));
    return POSI_OK;
}
