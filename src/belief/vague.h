/* vague.h - What to believe of hidden sub-states at a late step, having seen nothing. */
#ifndef POSI_BELIEF_VAGUE_H
#define POSI_BELIEF_VAGUE_H
#include "model/model.h"

/* Write a distribution of their joint value, first slowest. They are independent, and uniform; but
 * one that never changes, and whose start reads nothing, has its distribution at the start. */
void posi_vague_belief(const posi_model *model, int32_t count, const int32_t *vars, double *probs);

#endif
