/* experiment.h - The builtin `learn`. */
#ifndef POSI_BUILTINS_LEARN_EXPERIMENT_H
#define POSI_BUILTINS_LEARN_EXPERIMENT_H
#include "lang/value/call.h"

posi_status posi_call_learn(posi_call *call, posi_value *out, posi_error *err);

#endif
