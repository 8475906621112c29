/* partial.h - Values that are known only in part before a script runs. An unset value is unknown.
 * A list may have unset items, and a string may have POSI_UNKNOWN_TEXT in place of any text. */
#ifndef POSI_LANG_EVAL_PARTIAL_H
#define POSI_LANG_EVAL_PARTIAL_H
#include "lang/value/object.h"

/* A string that really has this mark is only checked less. */
#define POSI_UNKNOWN_TEXT "…"

/* Nothing is computed from a list or a string that is longer. */
enum { POSI_PARTIAL_LONGEST = 4096 };

/* Whether all the values are wholly known, and short enough to compute with. */
bool posi_partial_are_known(const posi_value *values, int32_t count);
/* These two borrow their operands, and give an unset value where nothing is known. */
posi_value posi_partial_list(const posi_value *items, int32_t count);
/* The result of the builtin `name`, some of whose arguments are not wholly known. */
posi_value posi_partial_call(const char *name, const posi_value *arguments, int32_t count);
/* What a builtin is given ahead: a known value, a path whose suffix is known, or else none. */
posi_value posi_partial_argument(posi_value value);

#endif
