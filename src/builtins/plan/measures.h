/* measures.h - A policy's measures as fields of a result, and as columns. */
#ifndef POSI_BUILTINS_PLAN_MEASURES_H
#define POSI_BUILTINS_PLAN_MEASURES_H
#include "lang/value/value.h"
#include "run/evaluate.h"

/* If the model has measures, put the record `measures`; and, if any was simulated, the record
 * `measures_stderr`. A total that has no limit is none, with a warning; all are if none was found.
 */
void posi_put_measures(posi_maker *result, const posi_model *model, const posi_evaluation *worth);
/* Append a line for each measure of such a result, each after a line break. */
void posi_show_measures(GString *text, posi_value result);

/* Give a row a column for each measure. It will follow the rows of `table`, whose keys it shares.
 */
posi_status posi_add_measures(const posi_model *model, const double *amounts, posi_value table,
                              posi_value *row, posi_error *err);

#endif
