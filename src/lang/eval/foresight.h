/* foresight.h - Before a script runs: try out the calls that will write its results. */
#ifndef POSI_LANG_EVAL_FORESIGHT_H
#define POSI_LANG_EVAL_FORESIGHT_H
#include "lang/eval/frame.h"

/* Fail if a builtin with POSI_CHECKS_AHEAD refuses a call that the top level in `frame` cannot end
 * without making. The frame is left as it is, and nothing of the script has any effect. */
posi_status posi_foresee(const posi_frame *frame);

#endif
