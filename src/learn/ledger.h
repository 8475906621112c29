/* ledger.h - What a learner has learned, as the fields of a JSON object. Each call either saves a
 * field or loads it, so that one function serves both ways. Loading checks all that it reads. */
#ifndef POSI_LEARN_LEDGER_H
#define POSI_LEARN_LEDGER_H
#include "base/vector.h"
#include "infer/likelihood.h"

#include <jansson.h>

typedef struct {
    json_t *object;
    bool loading;
} posi_ledger;

#define POSI_ANY_NUMBER ((posi_range){-1e300, 1e300})
#define POSI_ANY_COUNT ((posi_range){0, 1e18})

/* The failure of a field that is not as it was saved. */
posi_status posi_ledger_refuse(const char *name, posi_error *err);
/* How many items a saved list has. */
size_t posi_ledger_count(const posi_ledger *ledger, const char *name);

/* A ledger for an object within this one. */
posi_status posi_ledger_part(posi_ledger *ledger, const char *name, posi_ledger *part,
                             posi_error *err);
/* Numbers in a range. One that is infinite is not saved, and loading leaves its place as it is. */
posi_status posi_ledger_numbers(posi_ledger *ledger, const char *name, double *numbers,
                                size_t count, posi_range range, posi_error *err);
posi_status posi_ledger_count_of(posi_ledger *ledger, const char *name, int64_t *count,
                                 posi_error *err);
posi_status posi_ledger_cells(posi_ledger *ledger, const char *name, int32_t *cells, size_t count,
                              posi_error *err);
/* Text that must be the same when it is loaded. `same` tells whether it was. */
posi_status posi_ledger_mark(posi_ledger *ledger, const char *name, const char *text, bool *same,
                             posi_error *err);
/* The episodes of a log, and then the `last` one unless that is empty. Loading adds them all to the
 * log. */
posi_status posi_ledger_log(posi_ledger *ledger, const char *name, const posi_layout *layout,
                            posi_log *log, const posi_episode *last, posi_error *err);

#endif
