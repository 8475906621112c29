/* qtable.h - Values of choices, in tables that take no account of the hidden state.
 *
 * Each decision has a table, with a row of ARMS for each CONTEXT, which is something that was seen.
 * If the table is LISTED, an arm is a whole choice. Otherwise it is one value of one variable, and
 * a choice scores the sum of its arms; the pick's arms are then positions with what they show. */
#ifndef POSI_LEARN_BASELINES_QTABLE_H
#define POSI_LEARN_BASELINES_QTABLE_H
#include "base/index.h"
#include "learn/ledger.h"
#include "model/choice.h"

enum { POSI_MOST_ARMS = 4096, POSI_LONGEST_WINDOW = 100, POSI_BANDIT = -1 };

typedef struct {
    double count, mean;
    double width; /* 1 / sqrt(count) */
} posi_arm_value;

typedef struct {
    int32_t nvars, *vars; /* that the decision sets */
    int32_t narms;
    bool listed;
    posi_index choices;     /* if so: by arm, the values of those */
    int32_t *first, stride; /* if not: by variable, its first arm; and the pick's to a position */
    int32_t nseen, *seen;   /* the cells of a row that are in a context */
    posi_index contexts;    /* those, and then the past */
    double *visits;         /* by context */
    posi_arm_value *values; /* by context and arm */
    posi_range range;       /* of the amounts so far */
} posi_arm_values;

typedef enum {
    POSI_EXPLORE_NEVER,
    POSI_EXPLORE_BY_BOUND,
    POSI_EXPLORE_BY_DRAW,
    POSI_EXPLORE_AT_RANDOM
} posi_exploration;

typedef struct {
    posi_layout *layout;
    /* Contexts hold the PAST, which is so many rows, and all that the step has shown. Those of a
     * POSI_BANDIT have no past and no step, and only as much of the rest as leaves them few. */
    int32_t window;
    posi_arm_values tables[2]; /* by decision */
    bool coarse;               /* a bandit's leave something out */
    posi_exploration exploration;
    double chance;     /* of exploring at random; NaN for one that falls with the visits */
    uint64_t scenario; /* settles the draws in each context */
} posi_qtable;

/* Fails, unless it is a bandit, if there are too many choices to list. */
posi_status posi_qtable_new(const posi_layout *layout, int32_t window, posi_qtable **out,
                            posi_error *err);
void posi_qtable_free(posi_qtable *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_qtable, posi_qtable_free)

/* In cells. Scratch space for the calls below has one row more. */
static inline size_t posi_qtable_past(const posi_qtable *self)
{
    return (size_t)MAX(self->window, 0) * self->layout->width;
}
/* Add a complete row to a past, which starts as zeros. */
void posi_qtable_remember(const posi_qtable *self, int32_t *past, const int32_t *row);

/* The number of a row's context, or -1. The second adds it, unless the tables are full. */
int32_t posi_qtable_find(const posi_qtable *self, posi_decision decision, const int32_t *past,
                         const int32_t *row, int32_t *scratch);
posi_status posi_qtable_add(posi_qtable *self, posi_decision decision, const int32_t *past,
                            const int32_t *row, int32_t *scratch, int32_t *context,
                            posi_error *err);

/* The arm of a row's choice in a listed table, or -1; and that of a variable's value in another. */
int32_t posi_qtable_choice(const posi_arm_values *table, const int32_t *row, int32_t *scratch);
int32_t posi_qtable_arm(const posi_qtable *self, const posi_arm_values *table, int32_t var,
                        int32_t value, const int32_t *row);
/* Move an arm's mean towards an amount, by (1 + lag) / (count + lag). */
void posi_qtable_learn(posi_arm_values *table, int32_t context, int32_t arm, double amount,
                       double lag);

posi_status posi_qtable_keep(posi_qtable *self, posi_ledger *ledger, posi_error *err);

#endif
