/* episode.h - What the agent saw, chose and earned in one episode. */
#ifndef POSI_MODEL_EPISODE_H
#define POSI_MODEL_EPISODE_H
#include "base/memory.h"

/* Start with `posi_episode episode = {.width = layout->width}`.
 * A row's POSI_NEXT_VISIBLE cells repeat the next row's visible ones; in the last row they are
 * POSI_UNSEEN. In a user's log any cell may be POSI_UNSEEN, and an unknown reward is NaN. */
typedef struct {
    int32_t length, width;
    int32_t *cells;
    double *rewards; /* one per step, not discounted */
    /* It is a piece of an unbroken run, and not the first. Its rows have that run's steps. */
    bool continues;
} posi_episode;

static inline int32_t *posi_episode_row(const posi_episode *episode, int32_t step)
{
    return episode->cells + (size_t)step * (size_t)episode->width;
}

/* Make room for `steps` rows, without changing the length. */
posi_status posi_episode_reserve(posi_episode *episode, int32_t steps, posi_error *err);
void posi_episode_clear(posi_episode *episode);

#endif
