/* prepare.h - Make once what a node would otherwise make, or look up, each time that it runs.
 *
 * A node's `prepared` is then a posi_value, unless it is NULL:
 *     NAME           of the library, its value
 *     STRING, LIST   its value, if it is a short literal
 *     FIELD          its name, as a string
 *     RECORD         a record with its keys
 *     LET, ASSIGN    of the form `x = concat(x, more)`, the function `concat`
 * and for a CALL of a library function by position, it is a posi_call_plan. Nodes get their
 * shortcuts here too. */
#ifndef POSI_LANG_EVAL_PREPARE_H
#define POSI_LANG_EVAL_PREPARE_H
#include "lang/eval/machine.h"

enum { POSI_PREPARED_FIELDS = 32 }; /* the most in a record that is prepared */

/* A call whose arguments are known to fit the builtin's parameters. */
typedef struct {
    const posi_closure *closure;
    int32_t plain;     /* how many of them go to parameters of their own, and not into `xs...` */
    posi_span spans[]; /* one for each parameter */
} posi_call_plan;

/* Call it once, after posi_tree_resolve. */
posi_status posi_prepare(const posi_interp *interp, posi_tree *tree, posi_error *err);

#endif
