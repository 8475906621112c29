/* files.h - What can be known of an output before there is anything to write. */
#ifndef POSI_BUILTINS_FILES_H
#define POSI_BUILTINS_FILES_H
#include "lang/value/call.h"

typedef enum { POSI_SAVES_ANYTHING, POSI_SAVES_POLICY, POSI_SAVES_DATA } posi_saved_kind;

/* Fail if the file cannot be written, unless its folder is one that --checkpoint will make. */
posi_status posi_output_check(const posi_interp *interp, const char *path, posi_error *err);
/* That, and whether the suffix suits what `save` is to be given. */
posi_status posi_save_check(const posi_interp *interp, posi_saved_kind kind, const char *path,
                            posi_error *err);

#endif
