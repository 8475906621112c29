/* table.h - The library: every builtin, by area. */
#ifndef POSI_BUILTINS_TABLE_H
#define POSI_BUILTINS_TABLE_H
#include "lang/value/call.h"

/* Ends in NULL. Each area's array ends in an entry without a name. */
extern const posi_builtin *const posi_builtin_areas[];

#endif
