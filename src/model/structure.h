/* structure.h - Read a model's structure from its diagrams. Private to the model layer. */
#ifndef POSI_MODEL_STRUCTURE_H
#define POSI_MODEL_STRUCTURE_H
#include "model/model.h"

/* Each fills in its part of `model->structure`, given the rules and what they read. */
posi_status posi_structure_traits(posi_model *model, posi_error *err);
posi_status posi_structure_groups(posi_model *model, posi_error *err);
posi_status posi_structure_reward_range(posi_model *model, posi_error *err);

#endif
