/* checkpoint.h - A folder of finished work. An entry is a file named after its key, whose first
 * line has the format's version and a checksum of the key and of all that follows. */
#ifndef POSI_TASKS_CHECKPOINT_H
#define POSI_TASKS_CHECKPOINT_H
#include "base/error.h"

/* Make the folder, and its parents, if they are missing. */
posi_status posi_checkpoint_open(const char *folder, posi_error *err);
/* The text stored under a key, which the caller frees with g_free; or NULL, with a warning if the
 * entry is damaged. `version` gets its format's: from 2, the text says if memory was short. */
char *posi_checkpoint_get(const char *folder, const char *key, int *version);
/* Atomic. A failure, such as a full disk, is only a warning: the result itself is not lost. */
void posi_checkpoint_put(const char *folder, const char *key, const char *text);

#endif
