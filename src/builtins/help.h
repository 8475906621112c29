/* help.h - Help, from the table of builtins. Nothing here ends with a line break. */
#ifndef POSI_BUILTINS_HELP_H
#define POSI_BUILTINS_HELP_H
#include "lang/value/call.h"

/* Explain a global name, a library name or a reserved word. */
posi_status posi_help_name(GString *text, const posi_interp *interp, const char *name,
                           posi_error *err);
/* The whole library reference, which is kept as doc/library.md. */
void posi_help_markdown(GString *text);

#endif
