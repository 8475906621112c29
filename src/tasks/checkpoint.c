/* checkpoint.c - Store and find finished work. */
#include "tasks/checkpoint.h"

#include "base/file.h"

#include <errno.h>
#include <string.h>

enum { VERSION_WRITTEN = 2 };

posi_status posi_checkpoint_open(const char *folder, posi_error *err)
{
    if (g_mkdir_with_parents(folder, 0777) == 0)
        return POSI_OK;
    return posi_fail(err, POSI_EINPUT, "cannot keep checkpoints in %s: %s", folder,
                     g_strerror(errno));
}

static char *entry_path(const char *folder, const char *key)
{
    g_autofree char *name = g_strconcat(key, ".checkpoint", NULL);
    return g_build_filename(folder, name, NULL);
}

static char *entry_of(int version, const char *key, const char *text)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(sum, (const guchar *)key, -1);
    g_checksum_update(sum, (const guchar *)text, -1);
    return g_strdup_printf("posi-checkpoint %d %s\n%s", version, g_checksum_get_string(sum), text);
}

char *posi_checkpoint_get(const char *folder, const char *key, int *version)
{
    g_autofree char *path = entry_path(folder, key);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return NULL;
    g_autofree char *entry = NULL;
    const char *line_end =
        g_file_get_contents(path, &entry, NULL, NULL) ? strchr(entry, '\n') : NULL;
    for (*version = VERSION_WRITTEN; line_end && *version >= 1; --*version) {
        g_autofree char *sound = entry_of(*version, key, line_end + 1);
        if (strcmp(entry, sound) == 0)
            return g_strdup(line_end + 1);
    }
    posi_warn("the checkpoint %s is damaged or from another version, so its work is done again",
              path);
    return NULL;
}

void posi_checkpoint_put(const char *folder, const char *key, const char *text)
{
    g_autofree char *path = entry_path(folder, key);
    g_autofree char *entry = entry_of(VERSION_WRITTEN, key, text);
    g_auto(posi_error) err = {0};
    if (posi_file_write(path, entry, strlen(entry), &err) == POSI_OK)
        return;
    /* Without the entry's name, the warning is given once however many entries fail. */
    const char *cause = strrchr(err.message, ':');
    posi_warn("cannot store checkpoints in %s%s; the work goes on, but would have to be done again",
              folder, cause ? cause : "");
}
