/* result_record.h - Make the records that `learn` returns. */
#ifndef POSI_BUILTINS_LEARN_RESULT_RECORD_H
#define POSI_BUILTINS_LEARN_RESULT_RECORD_H
#include "experiment/experiment.h"
#include "lang/value/value.h"

/* A list with a result for each summary. `models` lists the experiment's models as values. */
posi_status posi_results_new(const posi_experiment *plan, posi_value models,
                             const posi_summaries *summaries, posi_value *out, posi_error *err);

#endif
