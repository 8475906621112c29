/* step.h - Run a model's rules on a frame: draw them, or sum over their outcomes. */
#ifndef POSI_MODEL_STEP_H
#define POSI_MODEL_STEP_H
#include "base/random.h"
#include "model/model.h"

#include <gsl/gsl_interp.h>

/* The entry of a leaf that a number from 0 up to 1 draws, in logarithmic time. */
static inline int32_t posi_leaf_entry(const posi_node *leaf, double uniform)
{
    if (leaf->count <= 2) /* with no branch; a lone entry has the probability 1 */
        return uniform >= leaf->probs[0];
    return leaf->count > POSI_LONG_LEAF
               ? (int32_t)gsl_interp_bsearch(leaf->probs + leaf->count, uniform, 0,
                                             (size_t)leaf->count)
               : posi_index_at(uniform, leaf->count, leaf->probs);
}

static inline int32_t posi_leaf_draw(const posi_node *leaf, gsl_rng *rng)
{
    return leaf->count == 1 ? 0 : posi_leaf_entry(leaf, gsl_rng_uniform(rng));
}

/* Set a rule's targets to an entry of its leaf. It has at least one, and seldom more. */
static inline void posi_rule_assign(const posi_rule *rule, const posi_node *leaf, int32_t entry,
                                    int32_t *frame)
{
    const int32_t count = rule->ntargets, *values = leaf->values + (size_t)entry * count;
    frame[rule->targets[0]] = values[0];
    for (int32_t t = 1; t < count; t++)
        frame[rule->targets[t]] = values[t];
}

/* Whether what is left of a rule only carries one sub-state over to its x'. */
static inline bool posi_rule_keeps(const posi_layout *layout, const posi_rule *rule,
                                   const posi_node *node)
{
    if (node->depth != 1 || rule->ntargets != 1 ||
        layout->vars[node->var].link != rule->targets[0] ||
        node->count != layout->vars[node->var].size)
        return false;
    for (int32_t k = 0; k < node->count; k++)
        if (node->children[k]->count > 1 || node->children[k]->values[0] != k)
            return false;
    return true;
}

/* Give each x' the value of its sub-state. */
void posi_step_stay(const posi_layout *layout, int32_t *frame);
/* Make each x' the current value, and count the step. */
void posi_step_shift(const posi_layout *layout, int32_t *frame);
/* After the move: the probability that no `until` ends the episode. */
double posi_step_survival(const posi_model *model, const int32_t *frame);

/* The step from which a model's rules and its allows are the same at every step. */
int32_t posi_step_last_change(const posi_model *model);
/* The same for some clauses, which may be NULL. */
int32_t posi_clauses_last_change(const posi_clauses *clauses);

typedef posi_status (*posi_visit)(void *context, int32_t *frame, double probability,
                                  posi_error *err);
/* Call `visit` for each joint outcome of `count` rules, given by their numbers in ascending order.
 * Their targets are overwritten. Stops at the first failure. */
posi_status posi_step_expand(const posi_model *model, int32_t count, const int32_t *rules,
                             int32_t *frame, posi_visit visit, void *context, posi_error *err);
/* About how many outcomes that would visit: as if every path had as many as the first, which is
 * left in the frame. Without `rules`, they are the `count` from `first` on. */
double posi_step_outcomes(const posi_model *model, int32_t first, int32_t count,
                          const int32_t *rules, int32_t *frame);
/* The same as posi_step_expand for all the rules of a START, SIGHT or MOVE stage. */
posi_status posi_step_expand_stage(const posi_model *model, posi_stage stage, int32_t *frame,
                                   posi_visit visit, void *context, posi_error *err);

/* The mean amount of a reward diagram. Unassigned targets of the move are summed over, only as far
 * as the diagram needs them; all else that is read must be assigned. The frame is restored.
 * With `average`, hidden sub-states may be unassigned too: when `var` is needed, it returns the
 * mean of `node` over its values, by assigning each in turn and calling this again. */
typedef double (*posi_step_average)(void *context, int32_t var, const posi_node *node,
                                    int32_t *frame);
double posi_step_expect(const posi_model *model, const posi_node *root, int32_t *frame,
                        posi_step_average average, void *context);
/* The sum of that over the rewards. */
double posi_step_reward(const posi_model *model, int32_t *frame);

#endif
