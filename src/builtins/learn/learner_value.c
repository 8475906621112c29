/* learner_value.c - Learners as values of the language. */
#include "builtins/learn/learner_value.h"

#include <string.h>

static void destroy(void *data)
{
    posi_learner_unref(data);
}

static void describe(GString *text, const void *data)
{
    const posi_learner *learner = data;
    g_string_append_printf(text, "<learner %s>", learner->name);
}

static posi_status digest(posi_digest *into, const void *data, posi_error *err)
{
    g_autofree char *text = NULL;
    POSI_TRY(posi_learner_digest(data, &text, err));
    posi_digest_bytes(into, text, strlen(text));
    return POSI_OK;
}

static const posi_handle_type learner_handle = {"a learner", destroy, describe, digest};

posi_status posi_value_from_learner(posi_call *call, posi_learner *learner, posi_value *out,
                                    posi_error *err)
{
    const char *name = NULL;
    POSI_TRY(posi_arg_string(call, "name", &name, err));
    if (name) {
        g_free(learner->name);
        learner->name = g_strdup(name);
    }
    return posi_handle_new(&learner_handle, posi_learner_ref(learner), out, err);
}

posi_learner *posi_value_learner(posi_value value)
{
    return posi_handle_data(value, &learner_handle);
}
