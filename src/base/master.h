/* master.h - The best mixture of a few policies under limits: column generation's linear program.
 * It has a row for each limit, so it needs no general solver, and GLPK stays optional. */
#ifndef POSI_BASE_MASTER_H
#define POSI_BASE_MASTER_H
#include "base/memory.h"

/* An excess within this is rounding. */
#define POSI_LIMIT_ROUNDING 1e-10

/* Each policy is a COLUMN: its value, and then for each limit its EXCESS, which is how far it goes
 * past that, in the limit's own scale. The caller provides all the arrays. */
typedef struct {
    int32_t nlimits, count;
    double *columns;
    double *weights; /* by column; at most one more than the limits are positive */
    double *prices;  /* by limit, of a unit of its excess */
    /* If no mixture meets the limits: the least that the largest excess can be. The weights then
     * attain that, and the prices, which sum to 1, say how much each limit is to blame. Else 0. */
    double excess;
    double value; /* if the limits are met */
} posi_master;

static inline double *posi_master_column(const posi_master *master, int32_t column)
{
    return master->columns + (size_t)column * (master->nlimits + 1);
}

/* Where the best prices are not unique, those of the limit `loosened` are the least; or it is -1.
 */
posi_status posi_master_solve(posi_master *master, int32_t loosened, posi_error *err);
/* The mixture of the columns. */
void posi_master_mix(const posi_master *master, double *column);

#endif
