/* trace.h - A table of measured states, as an argument to replay. */
#ifndef POSI_BUILTINS_DATA_TRACE_H
#define POSI_BUILTINS_DATA_TRACE_H
#include "builtins/data/episodes.h"
#include "lang/value/call.h"

/* Read it, and check that it has each sub-state that a replay needs at every step. Others may be
 * POSI_UNSEEN, and are then for the environment to draw. Clear `out` also after a failure. */
posi_status posi_arg_trace(posi_call *call, const char *name, const posi_model *model,
                           posi_episodes *out, posi_error *err);

#endif
