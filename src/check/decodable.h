/* decodable.h - Whether what was seen and chosen in the last m steps settles the state.
 * A window runs from the query of its first step to the sight of its last, and the step is known.
 * Only trajectories that can occur count. Everything here is thread safe. */
#ifndef POSI_CHECK_DECODABLE_H
#define POSI_CHECK_DECODABLE_H
#include "model/model.h"

/* Start with `g_auto(posi_decodable) result = {0}`. */
typedef struct {
    bool holds;
    /* If not: a window, as rows of which the last has no act, and two states that fit it. */
    int32_t nrows;
    int32_t *rows;
    int32_t *states[2]; /* frames */
} posi_decodable;

/* A window may be longer than the horizon. If there are too many joint states to follow, a few
 * drawn episodes may still give a witness; if not, this fails with POSI_ELIMIT, giving the size.
 * `effort` multiplies the limit on work; 0 means 1. */
posi_status posi_decodable_find(const posi_model *model, int32_t steps, double effort,
                                posi_decodable *result, posi_error *err);
void posi_decodable_clear(posi_decodable *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_decodable, posi_decodable_clear)

#endif
