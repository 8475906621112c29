/* part.h - One group of hidden sub-states with the visible ones, as a small MDP over beliefs.
 *
 * The other groups are held at their least rewarding values, so they are never worth a visit.
 * Beliefs are the points of a grid. A step OPENS at a node for a visible value and a point; if the
 * model has sights, each query leads from there to nodes for its acts. */
#ifndef POSI_PLAN_LARGE_PART_H
#define POSI_PLAN_LARGE_PART_H
#include "model/flat.h"
#include "plan/arms/grid.h"

enum { POSI_LARGEST_PART = 16 }; /* joint values of a group, and so also its sub-states */

typedef struct {
    int32_t node;
    double prob;
} posi_part_edge;

/* Its edges end where the next option's begin. Those that end the episode are left out. */
typedef struct {
    int32_t choice; /* as the flat form numbers them */
    double reward;
    size_t first;
} posi_part_option;

/* Start with zeros. */
typedef struct {
    posi_flat *flat;
    posi_grid grid;
    int32_t nopenings, count; /* nodes; those that open come first */
    size_t *first;            /* by node, and one more: its options */
    size_t noptions, nedges;
    posi_part_option *options;
    posi_part_edge *edges;
} posi_group_part;

/* The node at which a step opens, if the query is -1; or at which its act is chosen. */
static inline int32_t posi_part_node(const posi_layout *layout, const posi_grid *grid,
                                     int32_t nvisible, int32_t query, int32_t visible,
                                     int32_t point)
{
    return ((posi_layout_has_sights(layout) ? query + 1 : 0) * nvisible + visible) * grid->count +
           point;
}

/* Fail with POSI_EINPUT unless a model can be cut into parts. */
posi_status posi_parts_suit(const posi_model *model, posi_error *err);
/* By variable: the value of a hidden one at which the rewards can be least. */
posi_status posi_parts_hold(const posi_model *model, int32_t *held, posi_error *err);
/* The group may be the empty one. Clear the part even after a failure. */
posi_status posi_part_build(const posi_model *model, int32_t group, const int32_t *held,
                            posi_budget *budget, posi_group_part *out, posi_error *err);
void posi_group_part_clear(posi_group_part *part);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_group_part, posi_group_part_clear)

/* The points on the grid of a group's beliefs, at most. */
static inline double posi_part_points(const posi_group *group)
{
    return 6 * group->size * group->size + 1;
}

#endif
