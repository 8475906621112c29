/* file.h - Writing a user's file. A symbolic link stands for the file that it leads to. */
#ifndef POSI_BASE_FILE_H
#define POSI_BASE_FILE_H
#include "base/error.h"

/* The folder in which the file is written. The caller frees it with g_free. */
char *posi_file_folder(const char *path);
/* Fail unless the file could be written now. Nothing is changed. */
posi_status posi_file_check(const char *path, posi_error *err);
/* Replace a file atomically: on failure the old contents remain, and nothing else does. It keeps
 * its mode, and its owner and group as far as the system allows. A read-only file is refused. */
posi_status posi_file_write(const char *path, const char *bytes, size_t length, posi_error *err);

#endif
