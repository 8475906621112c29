/* plan.h - What the files of the planning builtins share. */
#ifndef POSI_BUILTINS_PLAN_PLAN_H
#define POSI_BUILTINS_PLAN_PLAN_H
#include "lang/value/call.h"
#include "plan/solve.h"

/* Read the arguments `gap`, `seconds` and `seed`. */
posi_status posi_arg_effort(posi_call *call, posi_solve_options *options, posi_error *err);

posi_status posi_call_solve(posi_call *call, posi_value *out, posi_error *err);
posi_status posi_call_evaluate(posi_call *call, posi_value *out, posi_error *err);
posi_status posi_call_simulate(posi_call *call, posi_value *out, posi_error *err);
posi_status posi_call_choices(posi_call *call, posi_value *out, posi_error *err);
posi_status posi_call_arrays(posi_call *call, posi_value *out, posi_error *err);
posi_status posi_call_whittle_index(posi_call *call, posi_value *out, posi_error *err);

/* Warn of a reward that a simulation never met. The format says what follows from that. */
void posi_warn_unmet(const posi_call *call, const posi_unmet *unmet, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

#endif
