/* shape.h - All that a learner is told about the true model. */
#ifndef POSI_INFER_SHAPE_H
#define POSI_INFER_SHAPE_H
#include "model/objective.h"

typedef struct {
    posi_layout *layout; /* it says which choices are legal */
    /* The model's rules, by stage, with their targets and reads. `root` is NULL, except in the
     * rewards if they are known: those are copies, in a forest that holds nothing else. Noise that
     * known rewards read keeps its rule, since its probabilities are not told. Only the shape of
     * a class may have the roots of other rules: see posi_shape_knowing. */
    int32_t nrules;
    posi_rule *rules;
    int32_t first[POSI_STAGES + 1];
    posi_forest *forest;
    bool known_reward;
    int32_t reward_noise;           /* the rule of some noise that known rewards read, or -1 */
    double reward_low, reward_high; /* of one step */
    posi_trait independent, picked_reward, factored;
    posi_arena arena;
} posi_shape;

posi_status posi_shape_new(const posi_model *model, bool known_reward, posi_shape **out,
                           posi_error *err);
/* The same, but it also keeps the rules of some variables, given as flags. An x' counts as its
 * sub-state. Noise that those rules read is not summed out into them, unless it is known too. */
posi_status posi_shape_knowing(const posi_model *model, bool known_reward, const bool *known,
                               posi_shape **out, posi_error *err);
void posi_shape_free(posi_shape *shape);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_shape, posi_shape_free)

static inline bool posi_shape_may_end(const posi_shape *shape)
{
    return shape->first[POSI_STAGE_UNTIL] < shape->first[POSI_STAGES];
}

/* Whether it is learned in one unbroken run. */
static inline bool posi_shape_is_unbroken(const posi_shape *shape)
{
    return posi_objective_is_undiscounted(shape->layout) && !posi_shape_may_end(shape);
}

/* What a step may earn. An episode that ends early earns 0 from then on. */
static inline void posi_shape_earnings(const posi_shape *shape, double *low, double *high)
{
    *low = posi_shape_may_end(shape) ? MIN(shape->reward_low, 0) : shape->reward_low;
    *high = posi_shape_may_end(shape) ? MAX(shape->reward_high, 0) : shape->reward_high;
}

#endif
