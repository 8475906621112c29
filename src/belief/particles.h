/* particles.h - A belief as a sample of hidden states.
 *
 * Observations weigh the particles rule by rule, so their joint values are never listed. The
 * sub-states' marginals (see marginals.h) are kept beside them. Those lean each draw towards what
 * was seen, and fresh particles are drawn from them if none is left or those foresee better. So the
 * belief is never lost.
 */
#ifndef POSI_BELIEF_PARTICLES_H
#define POSI_BELIEF_PARTICLES_H
#include "model/episode.h"
#include "model/model.h"

/* A workspace, for one thread. It borrows the model. */
typedef struct posi_particles posi_particles;

posi_status posi_particles_new(const posi_model *model, int32_t count, posi_particles **out,
                               posi_error *err);
void posi_particles_free(posi_particles *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_particles, posi_particles_free)

/* Bytes in a belief, which is aligned for doubles; and the operations of a step's updates. */
size_t posi_particles_size(const posi_particles *self);
double posi_particles_work(const posi_particles *self);

/* Take in what a stage showed, in an episode that goes on. The scenario settles the draws. */
posi_status posi_particles_update(posi_particles *self, posi_stage stage, const int32_t *row,
                                  uint64_t scenario, void *belief, posi_error *err);
/* Make a belief from the latest rows alone, as in recall.h. */
posi_status posi_particles_recall(posi_particles *self, const posi_episode *recent, int32_t *row,
                                  uint64_t scenario, void *belief, posi_error *err);
/* The hidden cells of one of them, which are equally likely. */
const int32_t *posi_particle(const posi_particles *self, const void *belief, int32_t number);

#endif
