/* interp.c - An interpreter: its library, its globals, and the ways to run a program. */
#include "base/limits.h"
#include "base/source.h"
#include "base/stack.h"
#include "base/text.h"
#include "lang/eval/modules.h"

#include <string.h>

/* No run of an experiment has this number. */
static const uint64_t script_stream = UINT32_MAX - 1;

static posi_status add_builtin(posi_interp *interp, const posi_builtin *builtin, posi_error *err)
{
    g_auto(posi_value) function = {0};
    g_auto(posi_value) constant = {0};
    const char *name = posi_intern(builtin->name);
    if (g_hash_table_contains(interp->library, name))
        return posi_fail(err, POSI_EINPUT, "the library defines '%s' twice", name);
    POSI_TRY(posi_closure_from_builtin(builtin, &function, err));
    if (builtin->flags & POSI_CONSTANT)
        POSI_TRY(posi_builtin_call(interp, function, &(posi_arguments){0}, &constant, err));
    posi_scope_set(interp->library, name, builtin->flags & POSI_CONSTANT ? constant : function);
    return POSI_OK;
}

posi_status posi_interp_new(const posi_builtin *const *areas, const posi_settings *settings,
                            posi_interp **out, posi_error *err)
{
    g_autoptr(posi_interp) interp = g_new0(posi_interp, 1);
    interp->settings = settings ? *settings : (posi_settings){.seed = 1};
    interp->library = posi_scope_new();
    POSI_TRY(posi_modules_new(interp->settings.overrides, &interp->modules, err));
    POSI_TRY(posi_random_new(interp->settings.seed, script_stream, &interp->own_stream, err));
    for (; *areas; areas++)
        for (const posi_builtin *builtin = *areas; builtin->name; builtin++)
            POSI_TRY(add_builtin(interp, builtin, err));
    *out = g_steal_pointer(&interp);
    return POSI_OK;
}

void posi_interp_free(posi_interp *interp)
{
    if (!interp)
        return;
    posi_modules_free(interp->modules);
    g_hash_table_unref(interp->library);
    gsl_rng_free(interp->own_stream);
    g_free(interp);
}

const posi_settings *posi_interp_settings(const posi_interp *interp)
{
    return &interp->settings;
}

void posi_interp_seed(posi_interp *interp, uint64_t seed)
{
    interp->settings.seed = seed;
    posi_random_restart(interp->own_stream, seed, script_stream);
}

void posi_interp_open_prompt(posi_interp *interp)
{
    interp->settings.prompt = true;
}

gsl_rng *posi_interp_swap_stream(posi_interp *interp, gsl_rng *stream)
{
    gsl_rng *before = interp->stream;
    interp->stream = stream;
    return before;
}

posi_length posi_interp_swap_length(posi_interp *interp, posi_length length)
{
    posi_length before = interp->length;
    interp->length = length;
    return before;
}

uint64_t posi_interp_draws(const posi_interp *interp)
{
    return interp->draws;
}

void posi_interp_define(posi_interp *interp, const char *name, posi_value value)
{
    posi_scope_set(interp->modules->globals, posi_intern(name), value);
}

static bool find_in(GHashTable *scope, const char *name, posi_value *out)
{
    const posi_value *value = g_hash_table_lookup(scope, posi_intern(name));
    if (value)
        *out = *value;
    return value != NULL;
}

bool posi_interp_library(const posi_interp *interp, const char *name, posi_value *out)
{
    return find_in(interp->library, name, out);
}

bool posi_interp_lookup(const posi_interp *interp, const char *name, posi_value *out)
{
    return find_in(interp->modules->globals, name, out) || posi_interp_library(interp, name, out);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

GPtrArray *posi_interp_names(const posi_interp *interp)
{
    GPtrArray *names = g_ptr_array_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, interp->library);
    for (void *name; g_hash_table_iter_next(&each, &name, NULL);)
        g_ptr_array_add(names, name);
    g_hash_table_iter_init(&each, interp->modules->globals);
    for (void *name; g_hash_table_iter_next(&each, &name, NULL);)
        if (!g_hash_table_contains(interp->library, name))
            g_ptr_array_add(names, name);
    g_ptr_array_sort(names, compare_names);
    return names;
}

static bool has_parameter(posi_value function, const char *name)
{
    for (int32_t i = 0; function.type == POSI_FUNCTION && i < posi_function_arity(function); i++)
        if (strcmp(posi_function_parameter(function, i), name) == 0)
            return true;
    return false;
}

static posi_status fail_override(const posi_interp *interp, const posi_override *override,
                                 posi_value model, posi_error *err)
{
    const char *name = override->name;
    bool of_model = model.type == POSI_FUNCTION;
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    g_autoptr(GList) params = g_hash_table_get_keys(interp->modules->params);
    for (const GList *param = params; param; param = param->next)
        g_ptr_array_add(known, param->data);
    for (int32_t i = 0; of_model && i < posi_function_arity(model); i++)
        g_ptr_array_add(known, (void *)posi_function_parameter(model, i));
    g_ptr_array_sort(known, compare_names);

    posi_fail(err, POSI_EINPUT, "%s names '%s', which is not a param%s%s",
              override->text ? "--set" : "the call", name, of_model ? " or a parameter of " : "",
              of_model ? posi_function_name(model) : "");
    posi_guess guess = {.word = name};
    for (guint i = 0; i < known->len; i++)
        posi_guess_offer(&guess, known->pdata[i]);
    if (guess.best)
        return posi_error_note(err, "did you mean '%s'?", guess.best);
    if (known->len > 0) {
        g_ptr_array_add(known, NULL);
        g_autofree char *list = g_strjoinv(", ", (char **)known->pdata);
        posi_error_note(err, "these can be set: %s", list);
    }
    return posi_error_note(err, "to let %s change a value, write: param %s = ...",
                           override->text ? "--set" : "a call", name);
}

/* Each override must name a `param`, or a parameter of `model` if that is a function. Only the
 * first script is held to this, not what is typed at the prompt after it. */
static posi_status check_overrides(const posi_interp *interp, posi_value model, posi_error *err)
{
    struct posi_modules *modules = interp->modules;
    if (modules->overrides_checked)
        return POSI_OK;
    modules->overrides_checked = true;
    for (guint i = 0; i < modules->overrides->len; i++) {
        const posi_override *override = modules->overrides->pdata[i];
        if (!g_hash_table_contains(modules->params, override->name) &&
            !has_parameter(model, override->name))
            return fail_override(interp, override, model, err);
    }
    return POSI_OK;
}

typedef enum { RUN_SCRIPT, RUN_EXPRESSION, RUN_DEFINITIONS } run_kind;

typedef struct {
    posi_interp *interp;
    run_kind kind;
    const posi_source *source;
    const char *wanted; /* text whose names count among the definitions */
    GPtrArray *models;  /* if set, it gets the names of the file's own models */
    posi_value *out;    /* for an expression */
    GHashTable *scope;  /* NULL means the global one */
    bool functions;     /* they all count among the definitions, in place of `wanted` */
} job;

static void list_models(const posi_tree *tree, GPtrArray *names)
{
    const posi_syntax *body = tree->main.body;
    for (int32_t i = 0; i < body->count; i++) {
        const posi_syntax *node = body->kids[i];
        if (node->kind == POSI_NODE_DEFINE && node->kids[1]->function->is_model &&
            !g_ptr_array_find(names, node->kids[0]->name, NULL))
            g_ptr_array_add(names, (void *)node->kids[0]->name);
    }
}

static char *function_names(const posi_tree *tree)
{
    const posi_syntax *body = tree->main.body;
    GString *names = g_string_new(NULL);
    for (int32_t i = 0; i < body->count; i++)
        if (body->kids[i]->kind == POSI_NODE_DEFINE)
            g_string_append_printf(names, " %s", body->kids[i]->kids[0]->name);
    return g_string_free(names, false);
}

static posi_status compile_and_run(void *data, posi_error *err)
{
    const job *j = data;
    g_autoptr(posi_tree) tree = NULL;
    g_auto(posi_value) nothing = {0};
    posi_parse_mode mode = j->kind == RUN_EXPRESSION ? POSI_PARSE_EXPRESSION : POSI_PARSE_SCRIPT;
    POSI_TRY(posi_modules_compile(j->interp, j->source, mode, j->scope, &tree, err));
    if (j->kind == RUN_SCRIPT)
        POSI_TRY(check_overrides(j->interp, posi_none(), err));
    g_autofree char *functions = j->functions ? function_names(tree) : NULL;
    if (j->kind == RUN_DEFINITIONS)
        POSI_TRY(posi_tree_keep_definitions(tree, functions ? functions : j->wanted, err));
    if (j->models)
        list_models(tree, j->models);
    return posi_modules_run(j->interp, tree, j->scope, j->out ? j->out : &nothing, err);
}

/* Run `text`, or the file called `name` if there is none. */
static posi_status run(job j, const char *name, const char *text, posi_error *err)
{
    g_autoptr(posi_source) source = NULL;
    POSI_TRY(text ? posi_source_new(name, text, strlen(text), &source, err)
                  : posi_source_read(name, &source, err));
    struct posi_modules *modules = j.interp->modules;
    j.source = source;
    j.scope = j.scope ? j.scope : modules->globals;
    modules->running++;
    posi_status status =
        posi_stack_low() ? posi_stack_extend(compile_and_run, &j, err) : compile_and_run(&j, err);
    if (--modules->running == 0)
        posi_modules_tidy(modules);
    return status;
}

posi_status posi_interp_run_file(posi_interp *interp, const char *path, posi_error *err)
{
    return run((job){.interp = interp, .kind = RUN_SCRIPT}, path, NULL, err);
}

posi_status posi_interp_run_text(posi_interp *interp, const char *name, const char *text,
                                 posi_error *err)
{
    return run((job){.interp = interp, .kind = RUN_SCRIPT}, name, text, err);
}

posi_status posi_interp_evaluate(posi_interp *interp, const char *name, const char *text,
                                 posi_value *out, posi_error *err)
{
    return run((job){.interp = interp, .kind = RUN_EXPRESSION, .out = out}, name, text, err);
}

posi_status posi_interp_run_definitions(posi_interp *interp, const char *path, const char *wanted,
                                        posi_error *err)
{
    job j = {.interp = interp, .kind = RUN_DEFINITIONS, .wanted = wanted};
    return run(j, path, NULL, err);
}

posi_status posi_interp_definitions(posi_interp *interp, posi_origin origin, posi_value *out,
                                    posi_error *err)
{
    job j = {.interp = interp, .kind = RUN_DEFINITIONS, .functions = true};
    POSI_TRY(run(j, origin.path, origin.text, err));
    POSI_TRY(check_overrides(interp, posi_none(), err));
    g_autoptr(GPtrArray) names = posi_interp_names(interp);
    g_auto(posi_maker) record = {.err = err};
    posi_value value;
    for (guint i = 0; i < names->len; i++)
        if (find_in(interp->modules->globals, names->pdata[i], &value))
            posi_put(&record, names->pdata[i], value);
    return posi_make_record(&record, out);
}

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
    g_ptr_array_sort(names, compare_names);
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
        if (!has_parameter(function, override->name))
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

static posi_status find_model(job j, posi_origin origin, const char *name, posi_value *out,
                              posi_error *err)
{
    g_autoptr(GPtrArray) models = j.models = g_ptr_array_new();
    POSI_TRY(run(j, origin.path, origin.text, err));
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
    job j = {interp, RUN_DEFINITIONS, .wanted = names, .scope = interp->modules->globals};
    POSI_TRY(find_model(j, origin, name, &found, err));
    POSI_TRY(check_overrides(interp, found, err));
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
    posi_status status = find_model((job){interp, RUN_DEFINITIONS, .scope = scope},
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

posi_status posi_arg_seed(posi_call *call, uint64_t *out, posi_error *err)
{
    int64_t seed = -1;
    POSI_TRY(posi_arg_whole(call, "seed", 0, INT64_C(1) << 53, &seed, err));
    *out = seed < 0 ? posi_interp_settings(call->interp)->seed : (uint64_t)seed;
    return POSI_OK;
}
