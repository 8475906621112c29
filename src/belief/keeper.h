/* keeper.h - A policy's belief: exact (see filter.h) where that fits, and otherwise particles. */
#ifndef POSI_BELIEF_KEEPER_H
#define POSI_BELIEF_KEEPER_H
#include "belief/filter.h"
#include "belief/particles.h"

enum { POSI_USUAL_PARTICLES = 1000 };

/* A workspace, for one thread. It borrows the model. Start with zeros. */
typedef struct {
    const posi_model *model;
    posi_filter *filter; /* one of these two is set */
    posi_particles *particles;
    int32_t count; /* of particles */
    size_t size;   /* of a memory, in bytes: a whole number of doubles */
    double work;   /* of a step */
} posi_keeper;

/* As posi_filter_new, but it also fails if a group of several sub-states has more than `most` joint
 * values; or has many, and a trial of some steps is slow. */
posi_status posi_quick_filter_new(const posi_model *model, double most, posi_filter **out,
                                  posi_error *err);
/* With that many `particles`, unless it is 0. Then the belief is exact if such a filter can be had.
 */
posi_status posi_keeper_init(posi_keeper *self, const posi_model *model, int32_t particles,
                             double most, posi_error *err);
void posi_keeper_clear(posi_keeper *self);

/* As posi_filter_track. Particles need a chooser that draws, and otherwise fail with POSI_ELIMIT.
 */
posi_status posi_keeper_track(posi_keeper *self, posi_stage stage, void *memory, int32_t *row,
                              posi_chooser *chooser, posi_error *err);
/* Make a belief from the latest rows alone, as in recall.h. The chooser is as above. */
posi_status posi_keeper_recall(posi_keeper *self, const posi_episode *recent, int32_t *row,
                               void *memory, posi_chooser *chooser, posi_error *err);
/* Whether the model has called the history impossible. The two calls below then mean nothing. */
static inline bool posi_keeper_is_lost(const posi_keeper *self, const void *memory)
{
    return self->filter && ((const posi_tracked *)memory)->lost;
}
/* Write the distribution of one hidden sub-state. */
void posi_keeper_marginal(const posi_keeper *self, const void *memory, int32_t var, double *probs);
/* Write to a frame the hidden state that a scenario draws. */
void posi_keeper_draw(const posi_keeper *self, const void *memory, uint64_t scenario,
                      int32_t *frame);

#endif
