/* trace.h - A table of measured states, as an argument to replay. */
#ifndef POSI_BUILTINS_DATA_TRACE_H
#define POSI_BUILTINS_DATA_TRACE_H
#include "builtins/data/episodes.h"
#include "lang/value/call.h"

/* Read it, and check that it has each sub-state that a replay needs at every step. Others may be
 * POSI_UNSEEN, and are then for the environment to draw. Clear `out` also after a failure. */
posi_status posi_arg_trace(posi_call *call, const char *name, const posi_model *model,
                           posi_episodes *out, posi_error *err);
/* Cut the table's episodes into pieces of `steps`, unless that is POSI_ENDLESS. Each piece keeps
 * the row after it, if there is one, for a reward that reads the next state. Free `pieces` with
 * posi_free. */
posi_status posi_trace_cut(const posi_model *model, const posi_episodes *table, int32_t steps,
                           posi_episode **pieces, int64_t *count, posi_error *err);

#endif
