/* landmarks.h - Find a memory that suits a belief, for a policy that keeps no belief.
 *
 * A LANDMARK is a memory with which the policy may begin a step in its own model, with the belief
 * that goes with it there. They are found by playing, so the memory must be plain data. */
#ifndef POSI_RUN_LANDMARKS_H
#define POSI_RUN_LANDMARKS_H
#include "run/policy.h"

typedef struct posi_landmarks posi_landmarks;

/* Of a player whose policy has a model. The work is bounded, and the result is always the same. */
posi_status posi_landmarks_new(posi_player *player, posi_landmarks **out, posi_error *err);
void posi_landmarks_free(posi_landmarks *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_landmarks, posi_landmarks_free)

/* Copy the memory of the landmark whose belief is nearest to that of the recent rows, among those
 * with the row's visible values and rules. If there is none, leave the memory as it is. */
posi_status posi_landmarks_nearest(posi_landmarks *self, const posi_handover *from, void *memory,
                                   posi_error *err);

#endif
