/* choice.h - The agent's legal choices: a query, then an ACT, which is a pick with the actions.
 * Both live in the cells of a row. */
#ifndef POSI_MODEL_CHOICE_H
#define POSI_MODEL_CHOICE_H
#include "base/random.h"
#include "model/layout.h"

/* The number of queries, 1 if the model has none; it may be infinite. */
double posi_query_count(const posi_layout *layout);
/* Step through the queries, by size and then lexicographically. `next` is false after the last. */
void posi_query_first(const posi_layout *layout, int32_t *row);
bool posi_query_next(const posi_layout *layout, int32_t *row);
void posi_query_uniform(const posi_layout *layout, int32_t *row, posi_chooser *chooser);

/* The acts that the row's query allows: the pick varies slowest, the last action fastest. */
double posi_act_count(const posi_layout *layout, const int32_t *row);
void posi_act_first(const posi_layout *layout, int32_t *row);
bool posi_act_next(const posi_layout *layout, int32_t *row);
void posi_act_uniform(const posi_layout *layout, int32_t *row, posi_chooser *chooser);

#endif
