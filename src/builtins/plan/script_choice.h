/* script_choice.h - Check what a policy's functions return, and write it to a row. */
#ifndef POSI_BUILTINS_PLAN_SCRIPT_CHOICE_H
#define POSI_BUILTINS_PLAN_SCRIPT_CHOICE_H
#include "base/random.h"
#include "lang/value/call.h"
#include "model/layout.h"

/* A position, a list of them, or a distribution of those. None stands for the only legal query. */
posi_status posi_script_query(const posi_layout *layout, posi_value answer, int32_t *row,
                              posi_chooser *chooser, posi_error *err);
/* A record with the pick and the actions, in which one that has a single legal value may be left
 * out. The record, or any value in it, may be a distribution. */
posi_status posi_script_act(const posi_layout *layout, posi_value answer, int32_t *row,
                            posi_chooser *chooser, posi_error *err);

/* Call one of a policy's functions, TAKING the arguments. `draw` uses the chooser's stream, and
 * under a chooser that enumerates, a function whose answer may vary fails with POSI_ELIMIT. */
posi_status posi_script_call(posi_interp *interp, posi_value function, int32_t count,
                             posi_value *arguments, const posi_chooser *chooser, posi_value *answer,
                             posi_error *err);
/* Replace a distribution with one of its outcomes, which is borrowed from it. */
posi_status posi_script_settle(posi_value *value, posi_chooser *chooser, posi_error *err);

#endif
