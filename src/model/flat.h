/* flat.h - A model as sparse matrices over its joint states, for algorithms that need them.
 *
 * State s = visible * nhidden + hidden, each part numbered by posi_layout_encode, or by a list
 * of the values that can occur. Queries and acts are numbered in the order of choice.h, over all
 * that are legal in some case. Tables are built on first use, never change, and live as long as the
 * flat form. Two requests give the same pointer when the rules concerned, with the step and the
 * choices fixed, are the same. A request takes a lock and a hash look-up, so inner loops keep the
 * pointers. */
#ifndef POSI_MODEL_FLAT_H
#define POSI_MODEL_FLAT_H
#include "base/budget.h"
#include "model/choice.h"
#include "model/reachable.h"

/* One outcome from a state. */
typedef struct {
    int32_t signal; /* what the agent sees of it, numbered from 0 within the table */
    int32_t state;  /* the state afterwards; for a sight, the same state */
    double prob;
} posi_entry;

/* By signal, then state, then probability, which fixes the order in which equals are summed. */
static inline int posi_entry_compare(const void *x, const void *y)
{
    const posi_entry *a = x, *b = y;
    if (a->signal != b->signal)
        return a->signal - b->signal;
    return a->state != b->state ? a->state - b->state : (a->prob > b->prob) - (a->prob < b->prob);
}

/* State s has entries[first[s] .. first[s + 1] - 1], sorted by signal, then state, and summing to
 * 1. Signal z shows the values shown[z * ncells ..] of the variables cells[0 .. ncells - 1]. */
typedef struct {
    int32_t id; /* 0, 1, 2... within the flat form */
    size_t *first;
    posi_entry *entries;
    int32_t nsignals, ncells;
    int32_t *cells, *shown;
    struct posi_signals *lookup;
} posi_table;

/* Reference counted, and safe to share between threads. */
typedef struct {
    posi_model *model;
    int32_t nvisible, nhidden, nstates, nqueries;
    posi_state_lists lists;
    int32_t *nacts; /* by query */
    double *start;  /* by state */
    /* Building a table fails after its deadline. It starts with none, and may be changed only while
     * the flat form is not shared. */
    posi_budget budget;
    struct posi_flat_cache *cache;
} posi_flat;

/* Fails at once with POSI_ELIMIT, giving the size, if the states or choices are too many. */
posi_status posi_flat_new(const posi_model *model, posi_flat **out, posi_error *err);
/* The same over these lists, which it takes over, also on failure. They hold the start. A move that
 * would leave them, which the caller knows cannot occur, stays in its state. */
posi_status posi_flat_over(const posi_model *model, posi_state_lists *lists, posi_flat **out,
                           posi_error *err);
/* Over the states that can be reached, if that leaves out at least half of many and the budget is
 * enough to find them; otherwise over all. It fails if they are more than the `most` that there is
 * time for. */
posi_status posi_flat_reachable(const posi_model *model, double most, posi_budget budget,
                                posi_flat **out, posi_error *err);
/* Of another model that has the same states. */
posi_status posi_flat_like(const posi_flat *flat, const posi_model *model, posi_flat **out,
                           posi_error *err);
static inline bool posi_flat_is_listed(const posi_flat *flat)
{
    return flat->lists.visible.count > 0 || flat->lists.hidden.count > 0;
}
posi_flat *posi_flat_ref(const posi_flat *object);
void posi_flat_unref(posi_flat *object);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_flat, posi_flat_unref)

/* Fail on Ctrl-C, or with POSI_ELIMIT after the deadline. */
posi_status posi_flat_poll(const posi_flat *flat, posi_error *err);

/* A moment within a step. `sight` is a signal of the query's sight table; it matters only if the
 * move or a reward reads an emission, which posi_flat_reads_sight tells. */
typedef struct {
    int32_t step, query, sight, act;
} posi_moment;

bool posi_flat_reads_sight(const posi_flat *flat);

/* What a query shows: its signals set the emissions and, unless it probes, the queried values. */
posi_status posi_flat_sights(posi_flat *flat, int32_t step, int32_t query, const posi_table **out,
                             posi_error *err);
/* What an act brings about: its signals set the next visible sub-states, the feedback and
 * POSI_ENDED. Entries that end the episode are included, with the state that was drawn. */
posi_status posi_flat_moves(posi_flat *flat, posi_moment moment, const posi_table **out,
                            posi_error *err);
/* The expected reward, by state. */
posi_status posi_flat_rewards(posi_flat *flat, posi_moment moment, const double **out,
                              posi_error *err);

/* Judged by a few rows of each table. */
typedef struct {
    double entries; /* in all the tables; other things that are kept count by their size */
    double visits;  /* to an entry, in trying every choice in every state */
} posi_flat_size;
posi_status posi_flat_weigh(posi_flat *flat, posi_flat_size *size, posi_error *err);

/* Write a state to a frame; or, which is quicker, to one that holds the state before it. */
void posi_flat_put_state(const posi_flat *flat, int32_t state, int32_t *frame);
void posi_flat_next_state(const posi_flat *flat, int32_t state, int32_t *frame);
/* Write the joint value of the visible or the hidden sub-states; and read it back, also from their
 * x' (-1 if it is not listed). */
void posi_flat_put_part(const posi_flat *flat, posi_kind kind, int32_t part, int32_t *frame);
int32_t posi_flat_get_part(const posi_flat *flat, posi_kind kind, const int32_t *frame);

/* Write a query to a row; and read it back (-1 if it is illegal). */
void posi_flat_put_query(const posi_flat *flat, int32_t query, int32_t *row);
int32_t posi_flat_get_query(const posi_flat *flat, const int32_t *row);
/* The same for an act on that query, which the row holds. Whether it is legal in the row's case is
 * for choice.h to say: where it is not, a table's rows are distributions, but mean nothing. */
void posi_flat_put_act(const posi_flat *flat, int32_t query, int32_t act, int32_t *row);
int32_t posi_flat_get_act(const posi_flat *flat, int32_t query, const int32_t *row);

/* Write a signal to a row; and read it back (-1 if no state gives it). */
void posi_table_put(const posi_table *table, int32_t signal, int32_t *row);
int32_t posi_table_get(const posi_table *table, const int32_t *row);
/* Whether a signal of a move table ends the episode. */
bool posi_table_ends(const posi_table *table, int32_t signal);

#endif
