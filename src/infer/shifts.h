/* shifts.h - What the other rows of a table suggest for one of them.
 *
 * A queue, an age or a battery SHIFTS in much the same way from each of its values. Rows that were
 * never tried would otherwise seem to jump anywhere, which can look too bad ever to try. A GROUP is
 * the rows of a `next` that differ only in the sub-state's own value. */
#ifndef POSI_INFER_SHIFTS_H
#define POSI_INFER_SHIFTS_H
#include "infer/tables.h"

/* Start with zeros. */
typedef struct {
    const posi_tables *tables;
    int32_t ngroups;
    int32_t *group, *from; /* by row: its group, or -1; and that value */
    /* Of the rule at hand, by shift: for all its rows, and then for each group. */
    int32_t first_group;
    double *pooled;
} posi_shifts;

/* Borrows the tables. */
posi_status posi_shifts_find(posi_shifts *self, const posi_tables *tables, posi_error *err);
void posi_shifts_clear(posi_shifts *self);

/* Take the counts of one rule, whose rows have groups. No row weighs more than 1. */
posi_status posi_shifts_pool(posi_shifts *self, int32_t first, int32_t end, const double *uses,
                             posi_error *err);
/* Write the distribution that the others suggest for one of those rows. It rules nothing out. */
void posi_shifts_suggest(const posi_shifts *self, int32_t row, const double *uses, double *probs);

#endif
