/* modules.c - Files and the names that they share: imports, globals and --set. */
#include "config.h"

#include "base/text.h"
#include "lang/eval/modules.h"

#include "base/context.h"
#include "base/limits.h"
#include "base/source.h"
#include "lang/eval/prepare.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    posi_tree *tree;
    GHashTable *scope; /* NULL until it has run */
} module;

/* A file whose names are being checked, and the chain of those that import it. */
typedef struct importer {
    posi_interp *interp;
    const struct importer *outer;
    const posi_source *source;
    const char *real; /* NULL for text that is not a file */
    int depth;
} importer;

static void free_value(void *value)
{
    posi_value_clear(value);
    g_free(value);
}

GHashTable *posi_scope_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, free_value);
}

void posi_scope_set(GHashTable *scope, const char *name, posi_value value)
{
    posi_value *held = g_new(posi_value, 1);
    *held = posi_value_ref(value);
    g_hash_table_insert(scope, (void *)name, held);
}

static GPtrArray *scope_names(GHashTable *scope)
{
    GPtrArray *names = g_ptr_array_new();
    GHashTableIter each;
    if (!scope)
        return names;
    g_hash_table_iter_init(&each, scope);
    for (void *name; g_hash_table_iter_next(&each, &name, NULL);)
        g_ptr_array_add(names, name);
    return names;
}

static void free_module(void *data)
{
    module *file = data;
    g_clear_pointer(&file->scope, g_hash_table_unref);
    posi_tree_unref(file->tree);
    g_free(file);
}

static posi_status add_override(GPtrArray *overrides, const char *setting, posi_error *err)
{
    const char *equals = strchr(setting, '=');
    g_autofree char *name = g_strstrip(g_strndup(setting, equals ? equals - setting : 0));
    if (!equals || !*name || !equals[1]) {
        posi_fail(err, POSI_EINPUT, "--set needs NAME=EXPR, but it is given '%s'", setting);
        return posi_error_note(err, "write it without spaces, as in --set H=3");
    }
    posi_override added = {posi_intern(name), .text = equals + 1};
    for (guint i = 0; i < overrides->len; i++)
        if (((const posi_override *)overrides->pdata[i])->name == added.name)
            return posi_fail(err, POSI_EINPUT, "--set gives '%s' a value twice", name);
    g_ptr_array_add(overrides, g_memdup2(&added, sizeof added));
    return POSI_OK;
}

posi_status posi_modules_new(const char *const *overrides, struct posi_modules **out,
                             posi_error *err)
{
    g_autoptr(GPtrArray) parsed = g_ptr_array_new_with_free_func(g_free);
    for (; overrides && *overrides; overrides++)
        POSI_TRY(add_override(parsed, *overrides, err));
    *out = g_new(struct posi_modules, 1);
    **out = (struct posi_modules){
        .globals = posi_scope_new(),
        .files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_module),
        .imports = g_hash_table_new(NULL, NULL),
        .params = g_hash_table_new(NULL, NULL),
        .overrides = g_steal_pointer(&parsed)};
    return POSI_OK;
}

void posi_modules_override(struct posi_modules *modules, const char *name, posi_value value)
{
    posi_override added = {posi_intern(name), .value = value};
    g_ptr_array_add(modules->overrides, g_memdup2(&added, sizeof added));
}

void posi_modules_free(struct posi_modules *modules)
{
    if (!modules)
        return;
    g_hash_table_unref(modules->globals);
    g_hash_table_unref(modules->files);
    g_hash_table_unref(modules->imports);
    g_hash_table_unref(modules->params);
    g_ptr_array_unref(modules->overrides);
    g_free(modules);
}

static gboolean has_not_run(void *path G_GNUC_UNUSED, void *file, void *unused G_GNUC_UNUSED)
{
    return !((const module *)file)->scope;
}

void posi_modules_tidy(struct posi_modules *modules)
{
    g_hash_table_remove_all(modules->imports);
    g_hash_table_foreach_remove(modules->files, has_not_run, NULL);
}

char **posi_model_folders(void)
{
    const char *path = g_getenv("POSI_PATH");
    g_auto(GStrv) listed = g_strsplit(path ? path : "", G_SEARCHPATH_SEPARATOR_S, -1);
    g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
    g_strv_builder_addv(folders, (const char **)listed);
    g_strv_builder_add(folders,
                       posi_own_context->models ? posi_own_context->models : POSI_MODEL_DIR);
    return g_strv_builder_end(folders);
}

static char *file_in(const char *folder, const char *file)
{
    bool alone = g_path_is_absolute(file) || strcmp(folder, ".") == 0;
    g_autofree char *path = alone ? g_strdup(file) : g_build_filename(folder, file, NULL);
    return *folder && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&path) : NULL;
}

char *posi_model_path(const char *name)
{
    g_auto(GStrv) folders = posi_model_folders();
    g_autofree char *file = g_strconcat(name, ".posi", NULL);
    bool exists = g_file_test(name, G_FILE_TEST_EXISTS) && !g_file_test(name, G_FILE_TEST_IS_DIR);
    for (char **folder = folders; *folder && !exists; folder++) {
        g_autofree char *path = g_build_filename(*folder, file, NULL);
        if (**folder && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return g_strdup(name);
}

static posi_status find_file(const importer *from, const posi_syntax *statement, char **out,
                             posi_error *err)
{
    const char *name = statement->text;
    g_autofree char *file = g_strconcat(name, g_str_has_suffix(name, ".posi") ? "" : ".posi", NULL);
    g_autofree char *beside = g_path_get_dirname(from->real ? from->source->path : "");
    g_auto(GStrv) folders = posi_model_folders();
    g_autoptr(GString) searched = g_string_new(beside);
    *out = file_in(beside, file);
    for (char **folder = folders; *folder && !*out; folder++) {
        *out = file_in(*folder, file);
        if (**folder)
            g_string_append_printf(searched, ", %s", *folder);
    }
    if (*out)
        return POSI_OK;
    posi_fail_at(err, statement->span, POSI_EINPUT, "cannot find %s to import", file);
    g_autofree char *data = file_in(beside, name);
    if (data)
        return posi_error_note(err, "only .posi files are imported; load(\"%s\") reads others",
                               name);
    if (!g_path_is_absolute(file))
        posi_error_note(err, "it is in none of: %s", searched->str);
    return posi_error_note(err, "add its folder to POSI_PATH; `posi models` lists what is there");
}

static posi_status check_chain(const importer *from, const posi_syntax *statement, const char *real,
                               posi_error *err)
{
    const importer *again = from;
    while (again && g_strcmp0(again->real, real) != 0)
        again = again->outer;
    if (again) {
        posi_fail_at(err, statement->span, POSI_EINPUT, "%s imports itself%s", again->source->path,
                     again == from ? "" : ", through other files");
        return posi_error_note(
            err, again == from ? "to import a library file of the same name, rename this one"
                               : "move what the files share into one that imports neither");
    }
    if (from->depth >= POSI_MAX_IMPORT_DEPTH)
        return posi_fail_at(err, statement->span, POSI_ELIMIT,
                            "imports are nested deeper than the limit of %d",
                            POSI_MAX_IMPORT_DEPTH);
    return POSI_OK;
}

/* Of a long chain of imports, the innermost few are enough. */
static posi_status note_import(const posi_syntax *statement, posi_error *err)
{
    if (!err->place)
        return posi_error_locate(err, statement->span);
    if (err->notes && strlen(err->notes) > 800)
        return err->status;
    g_autofree char *place = posi_span_text(statement->span);
    return posi_error_note(err, "in \"%s\", imported at %s", statement->text, place);
}

static posi_status compile(const importer *file, posi_parse_mode mode, GHashTable *scope,
                           posi_tree **out, posi_error *err);

static posi_status read_import(void *context, const posi_syntax *statement, const posi_tree **out,
                               posi_error *err)
{
    const importer *from = context;
    struct posi_modules *modules = from->interp->modules;
    g_autofree char *path = NULL;
    POSI_TRY(find_file(from, statement, &path, err));
    g_autofree char *real = realpath(path, NULL);
    if (!real)
        return posi_fail_at(err, statement->span, POSI_EINPUT, "cannot read %s", path);
    POSI_TRY(check_chain(from, statement, real, err));
    module *file = g_hash_table_lookup(modules->files, real);
    if (!file) {
        g_autoptr(posi_source) source = NULL;
        posi_tree *tree;
        if (posi_source_read(path, &source, err) != POSI_OK ||
            compile(&(importer){from->interp, from, source, real, from->depth + 1},
                    POSI_PARSE_SCRIPT, NULL, &tree, err) != POSI_OK)
            return note_import(statement, err);
        file = g_new0(module, 1);
        file->tree = tree;
        g_hash_table_insert(modules->files, g_steal_pointer(&real), file);
    }
    g_hash_table_insert(modules->imports, (void *)statement, file);
    *out = file->tree;
    return POSI_OK;
}

static posi_status compile(const importer *file, posi_parse_mode mode, GHashTable *scope,
                           posi_tree **out, posi_error *err)
{
    g_autoptr(posi_tree) tree = NULL;
    g_autoptr(GPtrArray) library = scope_names(file->interp->library);
    g_autoptr(GPtrArray) globals = scope_names(scope);
    POSI_TRY(posi_tree_parse(file->source, mode, &tree, err));
    POSI_TRY(posi_tree_resolve(tree, &(posi_tree_host){library, globals, read_import, (void *)file},
                               err));
    POSI_TRY(posi_prepare(file->interp, tree, err));
    const posi_settings *settings = &file->interp->settings;
    if (settings->inspect)
        POSI_TRY(settings->inspect(settings->context, tree, err));
    const posi_syntax *body = tree->main.body;
    for (int32_t i = 0; i < body->count; i++)
        if (body->kids[i]->kind == POSI_NODE_PARAM)
            g_hash_table_add(file->interp->modules->params, (void *)body->kids[i]->kids[0]->name);
    *out = g_steal_pointer(&tree);
    return POSI_OK;
}

posi_status posi_modules_compile(posi_interp *interp, const posi_source *source,
                                 posi_parse_mode mode, GHashTable *scope, posi_tree **out,
                                 posi_error *err)
{
    g_autofree char *real = mode == POSI_PARSE_SCRIPT ? realpath(source->path, NULL) : NULL;
    return compile(&(importer){interp, NULL, source, real, 0}, mode, scope, out, err);
}

static void store_slots(const posi_tree *tree, const posi_value *slots, GHashTable *scope)
{
    for (int32_t i = 0; i < tree->main.nslots; i++)
        if (tree->main.names[i] && !posi_is_unset(slots[i]))
            posi_scope_set(scope, tree->main.names[i], slots[i]);
}

posi_status posi_modules_run(posi_interp *interp, const posi_tree *tree, GHashTable *scope,
                             posi_value *out, posi_error *err)
{
    const posi_function *top = &tree->main;
    POSI_SCRATCH(posi_value, slots, top->nslots + 1, err);
    for (int32_t i = 0; i < top->nslots; i++)
        slots[i] = posi_unset();
    for (int32_t i = 0; i < top->ncaptures; i++) {
        int32_t slot = top->captures[i].slot;
        const posi_value *value = g_hash_table_lookup(scope, top->names[slot]);
        slots[slot] = posi_value_ref(*value);
    }
    posi_status status = posi_eval_main(interp, tree, slots, out, err);
    store_slots(tree, slots, scope);
    for (int32_t i = 0; i < top->nslots; i++)
        posi_value_clear(&slots[i]);
    return status;
}

posi_status posi_interp_import(posi_interp *interp, const posi_syntax *statement, posi_value *slots,
                               posi_error *err)
{
    module *file = g_hash_table_lookup(interp->modules->imports, statement);
    if (!file->scope) {
        g_autoptr(GHashTable) scope = posi_scope_new();
        g_auto(posi_value) nothing = {0};
        if (posi_modules_run(interp, file->tree, scope, &nothing, err) != POSI_OK)
            return note_import(statement, err);
        file->scope = g_steal_pointer(&scope);
    }
    for (int32_t i = 0; i < statement->count; i++) {
        const posi_syntax *name = statement->kids[i];
        const posi_value *value = g_hash_table_lookup(file->scope, name->name);
        if (value) {
            posi_value_unref(slots[name->slot]);
            slots[name->slot] = posi_value_ref(*value);
        }
    }
    return POSI_OK;
}

static posi_status compile_override(posi_interp *interp, const posi_override *override,
                                    GHashTable *scope, posi_tree **out, posi_error *err)
{
    g_autofree char *name = g_strconcat("--set ", override->name, NULL);
    g_autoptr(posi_source) source = NULL;
    POSI_TRY(posi_source_new(name, override->text, strlen(override->text), &source, err));
    if (posi_modules_compile(interp, source, POSI_PARSE_EXPRESSION, scope, out, err) != POSI_OK)
        return posi_error_note(
            err, "a string needs quotes that the shell keeps: --set '%s=\"...\"'", override->name);
    return POSI_OK;
}

posi_status posi_override_value(posi_interp *interp, const posi_override *override,
                                GHashTable *scope, posi_value *out, posi_error *err)
{
    if (!override->text) {
        *out = posi_value_ref(override->value);
        return POSI_OK;
    }
    g_autoptr(posi_tree) tree = NULL;
    POSI_TRY(compile_override(interp, override, scope, &tree, err));
    return posi_modules_run(interp, tree, scope, out, err);
}

static const posi_override *override_of(const posi_interp *interp, const posi_syntax *statement)
{
    const GPtrArray *overrides = interp->modules->overrides;
    for (guint i = 0; i < overrides->len; i++)
        if (((const posi_override *)overrides->pdata[i])->name == statement->kids[0]->name)
            return overrides->pdata[i];
    return NULL;
}

posi_status posi_interp_override(posi_interp *interp, const posi_tree *tree,
                                 const posi_syntax *statement, const posi_value *slots,
                                 posi_value *out, posi_error *err)
{
    const posi_override *override = override_of(interp, statement);
    if (!override)
        return POSI_OK;
    g_autoptr(GHashTable) scope = posi_scope_new();
    store_slots(tree, slots, scope);
    return posi_override_value(interp, override, scope, out, err);
}

posi_status posi_interp_read_override(posi_interp *interp, const posi_tree *tree,
                                      const posi_syntax *statement, posi_tree **out,
                                      posi_error *err)
{
    const posi_override *override = override_of(interp, statement);
    if (!override)
        return POSI_OK;
    if (!override->text)
        return posi_fail(err, POSI_EINPUT, "'%s' is given a value, with no expression",
                         override->name);
    g_autoptr(GHashTable) scope = posi_scope_new();
    for (int32_t i = 0; i < tree->main.nslots; i++)
        if (tree->main.names[i])
            posi_scope_set(scope, tree->main.names[i], posi_none());
    return compile_override(interp, override, scope, out, err);
}
