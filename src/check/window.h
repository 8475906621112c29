/* window.h - Window matrices in full, with a name for each row. */
#ifndef POSI_CHECK_WINDOW_H
#define POSI_CHECK_WINDOW_H
#include "check/joint.h"
#include "check/sparse.h"

/* All that is chosen and seen in a step, numbered as in flat.h. */
typedef struct {
    int32_t query, visible, sight;
    int32_t act, signal; /* both -1 in the last step of a window */
} posi_event;

/* A TEST names a row. It has an event for each step, or fewer if the last one ends the episode. */
typedef struct {
    const posi_event *events;
    int32_t count;
} posi_test;

/* Rows that no state can give are left out. Start with `g_auto(posi_window) window = {0}`. */
typedef struct {
    posi_sparse matrix;
    posi_index tests;
} posi_window;

/* The window of `length` steps, at most POSI_MAX_WINDOW + 1, with a column for each of `states`. */
posi_status posi_window_build(posi_joint *joint, int32_t step, int32_t query, int32_t length,
                              posi_weights states, posi_window *window, posi_error *err);
void posi_window_clear(posi_window *window);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_window, posi_window_clear)

posi_test posi_window_test(const posi_window *window, int32_t row);
/* The test's row, or -1. */
int32_t posi_window_row(const posi_window *window, posi_test test);
/* A column of the pseudo-inverse of a window over all states, as weights in `room`. */
posi_weights posi_window_preimage(const posi_sparse *inverse, int32_t row, posi_entry *room);
/* Write an event to a row of an episode. */
posi_status posi_event_put(posi_joint *joint, int32_t step, posi_event event, int32_t *row,
                           posi_error *err);

#endif
