/* lookup.h - A model's rules as small arrays of leaves, for simulation.
 * A walk down a diagram takes a branch at each test, which a processor cannot predict. The place in
 * an array is a sum, with no branch. Most acts also leave most rules with nothing to do, so
 * where the acts are few, each has its own list of rules. */
#ifndef POSI_MODEL_LOOKUP_H
#define POSI_MODEL_LOOKUP_H
#include "model/model.h"

/* It adds to the place `stride` times how far a variable is above `low`, up to `span`. */
typedef struct {
    int32_t var, low, span, stride;
} posi_addend;

enum { POSI_DIE_FACES = 4 };

/* A short leaf with one target, as a twister's word draws it: with no branch, and to the same value
 * as by posi_leaf_draw. */
typedef struct {
    uint32_t last[POSI_DIE_FACES - 1]; /* the greatest word that draws each entry */
    uint32_t words;                    /* how many it takes: 0 if it is certain, or else 1 */
    int32_t values[POSI_DIE_FACES];
} posi_die;

/* One rule. If it reads too much, its one place holds its whole diagram. */
typedef struct {
    const posi_node **nodes;
    /* Beside the nodes, or NULL: their dice; and their amounts, if each is certain. */
    const posi_die *dice;
    const double *amounts;
    const posi_addend *addends;
    int32_t naddends, rule;
    int32_t nwhole; /* `naddends`, if each spans all the values of its variable; otherwise 0 */
    int32_t var;    /* of the first addend */
    int32_t target; /* if it has only one; otherwise -1 */
    bool aimed; /* it draws an observation that the choices may aim at several hidden variables */
} posi_lookup;

/* The rules of stage s are rules[first[s]] .. rules[first[s + 1] - 1]. Left out are rewards and
 * `until`s that are always 0, and `next` rules that keep a sub-state as it is. */
typedef struct {
    const posi_lookup *rules;
    int32_t first[POSI_STAGES + 1];
    bool keeps; /* some of the latter are left out */
} posi_agenda;

typedef struct {
    int32_t count; /* 1, or as many as the joint actions, or that for each pick */
    int32_t pick;  /* its variable, in that last case; otherwise -1 */
    posi_agenda *agendas;
} posi_lookups;

/* The `count` that they will have. Each list adds to the time that they take to make. */
int32_t posi_lookups_count(const posi_model *model);
/* In the arena. */
posi_status posi_lookups_new(const posi_model *model, posi_arena *arena, const posi_lookups **out,
                             posi_error *err);

/* For the frame's act. Up to the sight, any will do. */
static inline const posi_agenda *
posi_lookups_agenda(const posi_lookups *all, const posi_layout *layout, const int32_t *frame)
{
    if (all->count == 1)
        return all->agendas;
    int32_t rank = all->pick >= 0 ? frame[all->pick] : 0;
    POSI_EACH (var, layout, POSI_ACTION)
        rank = rank * layout->vars[var].size + frame[var];
    return &all->agendas[rank];
}

/* The frame has all that the rule reads. */
static inline int32_t posi_lookup_place(const posi_lookup *rule, const int32_t *frame)
{
    if (G_LIKELY(rule->nwhole == 1))
        return frame[rule->var];
    if (rule->nwhole == 2)
        return frame[rule->var] + frame[rule->addends[1].var] * rule->addends[1].stride;
    int32_t place = 0;
    for (const posi_addend *a = rule->addends; a < rule->addends + rule->naddends; a++) {
        int32_t above = MAX(frame[a->var] - a->low, 0);
        place += MIN(above, a->span) * a->stride;
    }
    return place;
}

static inline const posi_node *posi_lookup_leaf(const posi_lookup *rule, const int32_t *frame)
{
    return posi_diagram_walk(rule->nodes[posi_lookup_place(rule, frame)], frame);
}

static inline int32_t posi_die_value(const posi_die *die, uint32_t word)
{
    const uint32_t *last = die->last;
    return die->values[(size_t)(word > last[0]) + (word > last[1]) + (word > last[2])];
}

#endif
