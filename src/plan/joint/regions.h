/* regions.h - The sets of states to which one observation confines a belief.
 *
 * Beliefs and vectors span a REGION rather than all the states. A region never mixes visible
 * values, and it also leaves out what a query or a feedback rules out, so a classic model that
 * reports part of its state gains as much as one that declares it visible. */
#ifndef POSI_PLAN_JOINT_REGIONS_H
#define POSI_PLAN_JOINT_REGIONS_H
#include "base/index.h"
#include "model/flat.h"

/* For each entry of a table: the region that its signal leads to, and the position of its state
 * there. Both are -1 if the entry ends the episode. */
typedef struct {
    const int32_t *region, *local;
} posi_route;

/* Start with `posi_regions regions = {0}`. */
typedef struct {
    posi_index sets;    /* each region's states, ascending */
    posi_route *routes; /* by table id */
    posi_arena arena;
} posi_regions;

/* Route the sight tables of the first `steps` steps if `sights` is set, and the move tables of the
 * first `move_steps`. */
posi_status posi_regions_build(posi_regions *regions, posi_flat *flat, bool sights, int32_t steps,
                               int32_t move_steps, posi_error *err);
void posi_regions_clear(posi_regions *regions);

/* Valid until a region is added. */
static inline const int32_t *posi_region_states(const posi_regions *regions, int32_t region)
{
    return posi_index_key(&regions->sets, region);
}

static inline int32_t posi_region_size(const posi_regions *regions, int32_t region)
{
    return (int32_t)(posi_index_key_size(&regions->sets, region) / sizeof(int32_t));
}

#endif
