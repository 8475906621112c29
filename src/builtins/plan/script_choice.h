/* script_choice.h - Check what a policy's functions return, and write it to a row. */
#ifndef POSI_BUILTINS_PLAN_SCRIPT_CHOICE_H
#define POSI_BUILTINS_PLAN_SCRIPT_CHOICE_H
#include "base/random.h"
#include "lang/value/value.h"
#include "model/layout.h"

/* A position, a list of them, or a distribution of those. None stands for the only legal query. */
posi_status posi_script_query(const posi_layout *layout, posi_value answer, int32_t *row,
                              posi_chooser *chooser, posi_error *err);
/* A record with the pick and the actions, in which one that has a single legal value may be left
 * out. The record, or any value in it, may be a distribution. */
posi_status posi_script_act(const posi_layout *layout, posi_value answer, int32_t *row,
                            posi_chooser *chooser, posi_error *err);

#endif
