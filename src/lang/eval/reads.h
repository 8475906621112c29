/* reads.h - What a function can read of its argument, judged from its text. */
#ifndef POSI_LANG_EVAL_READS_H
#define POSI_LANG_EVAL_READS_H
#include "lang/syntax/tree.h"
#include "lang/value/value.h"

/* False only if the function uses its first parameter for nothing but reading other fields. */
bool posi_function_may_read(posi_value function, const char *field);
/* Whether the name occurs anywhere in it, other than as a field or before one. */
bool posi_tree_mentions(const posi_tree *tree, const char *name);

#endif
