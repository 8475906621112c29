/* file.c - Writing a user's file. g_file_set_contents would replace a link, drop the mode and
 * overwrite a read-only file. */
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

enum { MOST_LINKS = 40 }; /* after which the system, too, reports a loop */

/* Where the links lead, whether or not there is a file yet. */
static char *follow_links(const char *path)
{
    char *target = g_strdup(path);
    for (int i = 0; i < MOST_LINKS; i++) {
        g_autofree char *next = g_file_read_link(target, NULL);
        if (!next)
            break;
        g_autofree char *folder = g_path_get_dirname(target);
        g_free(target);
        target = g_path_is_absolute(next) ? g_strdup(next) : g_build_filename(folder, next, NULL);
    }
    return target;
}

char *posi_file_folder(const char *path)
{
    g_autofree char *target = follow_links(path);
    return g_path_get_dirname(target);
}

static posi_status fail_system(const char *path, int number, posi_error *err)
{
    return posi_fail(err, POSI_EINPUT, "cannot write %s: %s", path, g_strerror(number));
}

static posi_status check_existing(const char *path, const struct stat *facts, posi_error *err)
{
    /* Renaming over a device or a pipe would destroy it. */
    if (!S_ISREG(facts->st_mode))
        return posi_fail(err, POSI_EINPUT, "cannot write %s: it exists and is not a plain file",
                         path);
    /* The mode counts for the superuser too, whom `access` lets write anything. */
    if ((facts->st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) && access(path, W_OK) == 0)
        return POSI_OK;
    posi_fail(err, POSI_EINPUT, "cannot write %s: it is read-only", path);
    return posi_error_note(err, "choose another name, or allow it with chmod u+w");
}

posi_status posi_file_check(const char *path, posi_error *err)
{
    struct stat facts;
    if (stat(path, &facts) == 0)
        POSI_TRY(check_existing(path, &facts, err));
    else if (errno != ENOENT && errno != ENOTDIR)
        return fail_system(path, errno, err);
    g_autofree char *folder = posi_file_folder(path);
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return posi_fail(err, POSI_EINPUT, "cannot write %s: there is no folder %s", path, folder);
    if (access(folder, W_OK | X_OK) != 0)
        return posi_fail(err, POSI_EINPUT, "cannot write %s in the folder %s: %s", path, folder,
                         g_strerror(errno));
    return POSI_OK;
}

/* Only the superuser can give a file away, and some file systems have neither owners nor modes.
 * Where the group cannot be kept, the new group gets no more than everyone had. */
static void inherit(int file, const struct stat *old)
{
    mode_t mode = old->st_mode & (S_IRWXU | S_IRWXG | S_IRWXO);
    if (fchown(file, old->st_uid, old->st_gid) != 0 && fchown(file, (uid_t)-1, old->st_gid) != 0)
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    fchmod(file, mode);
}

/* Fill and close the file. `old` is what it will replace, or NULL. Returns 0, or an errno. */
static int fill(int file, const struct stat *old, const char *bytes, size_t length)
{
    if (old)
        inherit(file, old);
    int failure = 0;
    for (size_t done = 0; done < length && !failure;) {
        ssize_t written = write(file, bytes + done, MIN(length - done, (size_t)INT_MAX));
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            failure = errno;
    }
    if (!failure && old && g_fsync(file) != 0)
        failure = errno;
    return close(file) != 0 && !failure ? errno : failure;
}

posi_status posi_file_write(const char *path, const char *bytes, size_t length, posi_error *err)
{
    POSI_TRY(posi_file_check(path, err));
    g_autofree char *target = follow_links(path);
    g_autofree char *folder = g_path_get_dirname(target);
    g_autofree char *temporary = g_build_filename(folder, ".posi-XXXXXX", NULL);
    struct stat old;
    bool replaces = stat(target, &old) == 0;
    int file = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, replaces ? 0600 : 0666);
    if (file < 0)
        return fail_system(path, errno, err);
    int failure = fill(file, replaces ? &old : NULL, bytes, length);
    if (!failure && g_rename(temporary, target) == 0)
        return POSI_OK;
    fail_system(path, failure ? failure : errno, err);
    g_unlink(temporary);
    return POSI_EINPUT;
}
