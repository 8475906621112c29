/* results.h - What `learn` returns: one result record, or a list of them. */
#ifndef POSI_BUILTINS_LEARN_RESULTS_H
#define POSI_BUILTINS_LEARN_RESULTS_H
#include "lang/value/value.h"

#include <jansson.h>

/* The display that marks a record as a result. */
extern const posi_display posi_results_display;

/* Whether the value is a result, or a list of at least one and of nothing else. The other
 * functions take such a value as `results`. */
bool posi_value_is_results(posi_value value);
int64_t posi_results_count(posi_value results);
/* A record with at least `learner`, `model`, `parameters`, `runs`, `exact` and `curve`. The curve's
 * columns are episode or step, regret, low, high, regret_fixed, low_fixed and high_fixed, perhaps
 * earnings, and then one for each of the model's measures. If it has any, the record has `measures`
 * and this field too. */
posi_value posi_results_at(posi_value results, int64_t index);
#define POSI_MEASURE_ERRORS "measures_stderr"
/* "step" or "episode", if all the curves have that column; otherwise NULL. */
const char *posi_results_unit(posi_value results);

/* The title of a measure's column: its name, with the prefix `measure_` if another column could
 * have that. The text is never freed. */
const char *posi_results_measure_title(const char *name);

/* The `comparator` that the results share. If they differ, POSI_AGAINST_BOUND, which is true of
 * all unless one is simulated; then that. If one of them is no bound at all, it is this text. */
#define POSI_AGAINST_SEVERAL "comparator of each result"
const char *posi_results_comparator(posi_value results);

/* For a legend: the learner, and the model and parameters that differ between the results.
 * The caller frees the array of labels with g_strfreev. */
char **posi_results_labels(posi_value results);

/* Tidy tables, with the model's parameters as columns: a row for each result, or for each point of
 * each curve. */
posi_status posi_results_table(posi_value results, posi_value *out, posi_error *err);
posi_status posi_results_curves(posi_value results, posi_value *out, posi_error *err);

/* A result from a plain record, which is checked as a file's is. */
posi_status posi_result_from_record(posi_value record, posi_value *out, posi_error *err);

/* A document whose "format" is POSI_RESULTS_FORMAT, and back. `path` is for messages. */
#define POSI_RESULTS_FORMAT "posi-results"
posi_status posi_results_to_json(posi_value results, json_t **out, posi_error *err);
posi_status posi_results_from_json(json_t *document, const char *path, posi_value *out,
                                   posi_error *err);

#endif
