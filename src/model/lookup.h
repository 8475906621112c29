/* lookup.h - A model's rules as small arrays of leaves, for simulation.
 * A walk down a diagram takes a branch at each test, which a processor cannot predict. The place in
 * an array is a sum, with no branch. Most actions also leave most rules with nothing to do, so
 * where the actions are few, each has its own list of rules. */
#ifndef POSI_MODEL_LOOKUP_H
#define POSI_MODEL_LOOKUP_H
#include "model/model.h"

/* It adds to the place `stride` times how far a variable is above `low`, up to `span`. */
typedef struct {
    int32_t var, low, span, stride;
} posi_addend;

/* One rule. If it reads too much, its one place holds its whole diagram. */
typedef struct {
    const posi_node **nodes;
    const posi_addend *addends;
    int32_t naddends, rule;
    int32_t target; /* if it has only one; otherwise -1 */
    bool aimed; /* it draws an observation that the choices may aim at several hidden variables */
} posi_lookup;

/* The rules of stage s are rules[first[s]] .. rules[first[s + 1] - 1]. Left out are rewards and
 * `until`s that are 0, and `next` rules that keep a sub-state as it is. */
typedef struct {
    const posi_lookup *rules;
    int32_t first[POSI_STAGES + 1];
    bool keeps; /* some of the latter are left out */
} posi_agenda;

typedef struct {
    int32_t count; /* 1, or as many as the joint actions */
    posi_agenda *agendas;
} posi_lookups;

/* In the arena. */
posi_status posi_lookups_new(const posi_model *model, posi_arena *arena, const posi_lookups **out,
                             posi_error *err);

/* For the frame's actions. Up to the sight, any will do. */
static inline const posi_agenda *
posi_lookups_agenda(const posi_lookups *all, const posi_layout *layout, const int32_t *frame)
{
    int32_t rank = 0;
    for (int32_t var = layout->first[POSI_ACTION];
         all->count > 1 && var < layout->first[POSI_VISIBLE]; var++)
        rank = rank * layout->vars[var].size + frame[var];
    return &all->agendas[rank];
}

/* The frame has all that the rule reads. */
static inline const posi_node *posi_lookup_leaf(const posi_lookup *rule, const int32_t *frame)
{
    int32_t place = 0;
    for (const posi_addend *a = rule->addends; a < rule->addends + rule->naddends; a++) {
        int32_t above = MAX(frame[a->var] - a->low, 0);
        place += MIN(above, a->span) * a->stride;
    }
    return posi_diagram_walk(rule->nodes[place], frame);
}

#endif
