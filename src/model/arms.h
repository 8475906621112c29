/* arms.h - Split a model into ARMS, and find what ties them together.
 *
 * An arm is one sub-state, with its x' and its queried bit. The visible ones come first. All arms
 * may read the step and the actions. A model is a restless bandit if no rule has a TIE: a variable
 * that it reads or sets, and that is neither shared nor its own arm's. The model's traits and the
 * arms' tables both rest on this. */
#ifndef POSI_MODEL_ARMS_H
#define POSI_MODEL_ARMS_H
#include "model/model.h"

enum { POSI_NO_ARM = -1, POSI_NO_TIE = -1 };

/* What an arm's rules may read of the choices besides the actions. Each includes those before. */
typedef enum {
    POSI_IGNORES_QUERY,
    POSI_KNOWS_QUERIED, /* whether the arm is queried */
    POSI_KNOWS_PICKED   /* whether it is the pick */
} posi_arm_view;

/* The arm that a variable belongs to, or POSI_NO_ARM. */
int32_t posi_arm_of(const posi_layout *layout, int32_t var);
/* The arm that a rule sets; or, if it sets nothing, the first that it reads; or POSI_NO_ARM. */
int32_t posi_arm_of_rule(const posi_layout *layout, const posi_rule *rule);
/* The first tie of a `start`, a `next` or a reward, or POSI_NO_TIE. */
int32_t posi_arm_tie(const posi_layout *layout, const posi_rule *rule, posi_arm_view view);

/* If a node that tests the pick has one child for all picks but `position`, that child; or NULL. */
const posi_node *posi_pick_otherwise(const posi_layout *layout, const posi_node *node,
                                     int32_t position);

#endif
