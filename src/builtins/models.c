/* models.c - models(), which lists the library: the .posi files in POSI_PATH and in the installed
 * folder. */
#include "base/source.h"
#include "lang/eval/interp.h"

#include <string.h>

static const char extension[] = ".posi";

/* The text of the comment on the first line, if there is one. */
static char *first_comment(const char *path)
{
    g_auto(posi_error) err = {0};
    g_autoptr(posi_source) source = NULL;
    if (posi_source_read(path, &source, &err) != POSI_OK)
        return g_utf8_make_valid(err.message, -1);
    const char *text = source->text + strspn(source->text, " \t\r\n");
    if (*text != '#')
        return g_strdup("");
    text += strspn(text, "# \t");
    return g_utf8_make_valid(text, (gssize)strcspn(text, "\r\n"));
}

static int compare_names(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    return strcmp(a, b);
}

static gboolean put_model(void *name, void *path, void *table)
{
    g_auto(posi_maker) row = {.err = ((posi_maker *)table)->err};
    g_autofree char *description = first_comment(path);
    g_autofree char *shown = g_filename_display_name(path);
    posi_put_string(&row, "name", name);
    posi_put_string(&row, "description", description);
    posi_put_string(&row, "path", shown);
    posi_put_record(table, NULL, &row);
    return false;
}

/* A name that an earlier folder has stays with that folder, as it does for `import`. */
static void add_folder(GTree *paths, const char *folder)
{
    g_autoptr(GDir) listing = *folder ? g_dir_open(folder, 0, NULL) : NULL;
    for (const char *file; listing && (file = g_dir_read_name(listing));) {
        if (!g_str_has_suffix(file, extension))
            continue;
        g_autofree char *name = g_utf8_make_valid(file, (gssize)(strlen(file) - strlen(extension)));
        if (!g_tree_lookup(paths, name))
            g_tree_insert(paths, g_steal_pointer(&name), g_build_filename(folder, file, NULL));
    }
}

static posi_status call_models(posi_call *call G_GNUC_UNUSED, posi_value *out, posi_error *err)
{
    g_auto(GStrv) searched = posi_model_folders();
    g_autoptr(GTree) paths = g_tree_new_full(compare_names, NULL, g_free, g_free);
    for (char **folder = searched; *folder; folder++)
        add_folder(paths, *folder);
    if (g_tree_nnodes(paths) == 0) {
        posi_fail(err, POSI_EINPUT, "there are no models in %s, nor in POSI_PATH",
                  searched[g_strv_length(searched) - 1]);
        return posi_error_note(err, "run `make install`, or set POSI_PATH to the folder models/");
    }
    g_auto(posi_maker) table = {.err = err};
    g_tree_foreach(paths, put_model, &table);
    return posi_make_list(&table, out);
}

const posi_builtin posi_builtins_models[] = {
    {"models", "", call_models, POSI_READS_FILES,
     "A table of the files that can be imported by name, with each one's description and path."},
    {0}};
