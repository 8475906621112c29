/* model_files.c - Find a file's model and build it; and a builtin's argument that stands for one.
 */
#include "base/limits.h"
#include "base/text.h"
#include "lang/eval/job.h"

static bool is_model(posi_value value)
{
    return value.type == POSI_MODEL ||
           (value.type == POSI_FUNCTION && posi_function_is_model(value));
}

/* Add the names of all the scope's models, imported ones too. */
static void list_all_models(GHashTable *scope, GPtrArray *names)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, scope);
    for (void *name, *value; g_hash_table_iter_next(&each, &name, &value);)
        if (is_model(*(posi_value *)value) && !g_ptr_array_find(names, name, NULL))
            g_ptr_array_add(names, name);
    g_ptr_array_sort(names, posi_compare_names);
}

/* `models` holds the file's own. If it has none, one that it imports will do. */
static posi_status choose_model(GHashTable *scope, const char *path, const char *name,
                                GPtrArray *models, posi_value *out, posi_error *err)
{
    if (name || models->len == 0)
        list_all_models(scope, models);
    if (!name && models->len == 1)
        name = models->pdata[0];
    const posi_value *found = g_hash_table_lookup(scope, posi_intern(name));
    if (found && (found->type == POSI_MODEL || found->type == POSI_FUNCTION)) {
        *out = posi_value_ref(*found);
        return POSI_OK;
    }
    if (models->len == 0) {
        posi_fail(err, POSI_EINPUT, "%s defines no model", path);
        return posi_error_note(err, "write one as: model Name { ... }");
    }
    g_ptr_array_add(models, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)models->pdata);
    if (name)
        posi_fail(err, POSI_EINPUT, "%s has no model called '%s'", path, name);
    else
        posi_fail(err, POSI_EINPUT, "%s has several models", path);
    return posi_error_note(err, "choose with --model from: %s", list);
}

/* Call `function` with the overrides that name its parameters. */
static posi_status call_with_overrides(posi_interp *interp, GHashTable *scope, posi_value function,
                                       posi_value *out, posi_error *err)
{
    const GPtrArray *overrides = interp->modules->overrides;
    g_autofree const char **names = g_new0(const char *, overrides->len + 1);
    g_autofree posi_value *args = g_new0(posi_value, overrides->len + 1);
    int32_t count = 0;
    posi_status status = POSI_OK;
    for (guint i = 0; i < overrides->len && status == POSI_OK; i++) {
        const posi_override *override = overrides->pdata[i];
        if (!posi_function_has_parameter(function, override->name))
            continue;
        names[count] = override->name;
        status = posi_override_value(interp, override, scope, &args[count++], err);
    }
    if (status == POSI_OK)
        status = posi_interp_call(interp, function, count, args, names, out, err);
    while (count > 0)
        posi_value_clear(&args[--count]);
    return status;
}

static posi_status find_model(posi_job j, posi_origin origin, const char *name, posi_value *out,
                              posi_error *err)
{
    g_autoptr(GPtrArray) models = j.models = g_ptr_array_new();
    POSI_TRY(posi_job_run(j, origin.path, origin.text, err));
    return choose_model(j.scope, origin.path, name, models, out, err);
}

static posi_status build_model(posi_interp *interp, GHashTable *scope, posi_value found,
                               posi_length length, posi_value *out, posi_error *err)
{
    if (found.type == POSI_MODEL) {
        *out = posi_value_ref(found);
        return POSI_OK;
    }
    g_auto(posi_value) result = {0};
    length.function = found;
    posi_length outer = posi_interp_swap_length(interp, length);
    posi_status status = call_with_overrides(interp, scope, found, &result, err);
    posi_interp_swap_length(interp, outer);
    POSI_TRY(status);
    if (result.type != POSI_MODEL)
        return posi_fail(err, POSI_EINPUT, "%s() gives %s, not a model", posi_function_name(found),
                         posi_value_kind(result));
    *out = posi_value_steal(&result);
    return POSI_OK;
}

posi_status posi_interp_find_model(posi_interp *interp, posi_origin origin, const char *name,
                                   const char *wanted, posi_value *out, posi_error *err)
{
    g_autofree char *names = g_strjoin(" ", name ? name : "", wanted, NULL);
    g_auto(posi_value) found = {0};
    posi_job j = {interp, POSI_RUN_DEFINITIONS, .wanted = names, .scope = interp->modules->globals};
    POSI_TRY(find_model(j, origin, name, &found, err));
    POSI_TRY(posi_overrides_check(interp, found, err));
    *out = posi_value_steal(&found);
    return POSI_OK;
}

posi_status posi_interp_build_model(posi_interp *interp, posi_value found, posi_length length,
                                    posi_value *out, posi_error *err)
{
    return build_model(interp, interp->modules->globals, found, length, out, err);
}

posi_status posi_interp_load_model(posi_interp *interp, const char *path, posi_length length,
                                   posi_value *out, posi_error *err)
{
    if (interp->modules->loading >= POSI_MAX_IMPORT_DEPTH) {
        posi_fail(err, POSI_ELIMIT, "loads are nested deeper than the limit of %d",
                  POSI_MAX_IMPORT_DEPTH);
        return posi_error_note(err, "check whether %s loads itself, perhaps through other files",
                               path);
    }
    g_autoptr(GHashTable) scope = posi_scope_new();
    g_auto(posi_value) found = {0};
    interp->modules->loading++;
    posi_status status = find_model((posi_job){interp, POSI_RUN_DEFINITIONS, .scope = scope},
                                    (posi_origin){path, NULL}, NULL, &found, err);
    if (status == POSI_OK)
        status = build_model(interp, scope, found, length, out, err);
    interp->modules->loading--;
    return status;
}

posi_status posi_arg_model(posi_call *call, const char *name, const posi_model **out,
                           posi_error *err)
{
    posi_value *argument = &call->args[posi_arg_position(call, name)];
    if (argument->type == POSI_FUNCTION) {
        posi_value model;
        POSI_TRY(posi_arg_locate(call, name,
                                 posi_interp_model(call->interp, *argument, &model, err), err));
        posi_value_unref(*argument);
        *argument = model;
    }
    if (argument->type == POSI_MODEL) {
        *out = posi_value_model(*argument);
        return POSI_OK;
    }
    if (posi_arg_left_out(call, name))
        return POSI_OK;
    posi_arg_wrong(call, name, "a model", err);
    return argument->type == POSI_STRING
               ? posi_error_note(err, "to read a model from a file, write load(%s)",
                                 posi_value_brief(*argument).text)
               : POSI_EINPUT;
}

posi_status posi_arg_model_to_change(posi_call *call, const char *name, const posi_model **out,
                                     posi_error *err)
{
    posi_length length = {posi_arg(call, "horizon"), posi_arg(call, "discount"),
                          posi_arg(call, name)};
    posi_length outer = posi_interp_swap_length(call->interp, length);
    posi_status status = posi_arg_model(call, name, out, err);
    posi_interp_swap_length(call->interp, outer);
    return status;
}
