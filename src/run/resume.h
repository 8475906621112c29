/* resume.h - Let a player go on from the middle of an endless run.
 *
 * In each call, `recent` holds the latest complete rows, oldest first, whoever made their choices.
 * There may be none. They have their true step numbers, and their next visible cells. `row` has
 * been opened for the step about to begin; afterwards the player can be asked for its query.
 *
 * The player's belief comes from those rows alone, as in belief/recall.h. It may still be lost
 * afterwards, if its policy has no plan for the row's visible values. */
#ifndef POSI_RUN_RESUME_H
#define POSI_RUN_RESUME_H
#include "run/policy.h"

enum { POSI_RECENT_STEPS = 100 };

/* Set all of the memory. The time is constant for a policy that keeps no belief and no history. */
posi_status posi_player_take_over(posi_player *player, void *memory, const posi_episode *recent,
                                  int32_t *row, posi_chooser *chooser, posi_error *err);
/* Whether its model has called the history impossible, or it is off its graph, so that it chooses
 * at random. Constant time. */
bool posi_player_is_lost(const posi_player *player, const void *memory);
/* A player that is lost regains a belief, from at most POSI_RECENT_STEPS rows, and keeps whatever
 * else it remembers. One that is not lost is left alone. */
posi_status posi_player_recover(posi_player *player, void *memory, const posi_episode *recent,
                                int32_t *row, posi_chooser *chooser, posi_error *err);
/* Either, for a policy that holds others. */
posi_status posi_player_resume(posi_player *player, void *memory, const posi_handover *from,
                               posi_error *err);

/* The latest rows of a run. Start with `posi_recent recent = {.rows.width = layout->width}`. */
typedef struct {
    posi_episode rows;
} posi_recent;

/* Copy in a complete row, and its reward or NaN. On average the time is that of the copy. */
posi_status posi_recent_add(posi_recent *recent, const int32_t *row, double reward,
                            posi_error *err);
/* The last POSI_RECENT_STEPS of them, or all if they are fewer. It borrows them until the next is
 * added. */
posi_episode posi_recent_view(const posi_recent *recent);
static inline void posi_recent_forget(posi_recent *recent)
{
    recent->rows.length = 0;
}
void posi_recent_clear(posi_recent *recent);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_recent, posi_recent_clear)

#endif
