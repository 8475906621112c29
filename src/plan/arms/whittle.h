/* whittle.h - The Whittle indices of an arm's nodes: the payment for each step of rest at which
 * resting and being active are equally good. */
#ifndef POSI_PLAN_ARMS_WHITTLE_H
#define POSI_PLAN_ARMS_WHITTLE_H
#include "plan/arms/graph.h"
#include "plan/arms/stationary.h"

/* The model's discount or, if that is 1, the discount of a geometric horizon with the same mean.
 * Without a horizon that is 1, and the index is the limit as the discount nears 1. A policy needs
 * only the order of the indices, so it plays with a discount just below. */
double posi_whittle_discount(const posi_layout *layout);
double posi_whittle_playing_discount(const posi_layout *layout);

/* An arm is ACTIVE if it is queried; or, if it cannot be, if it uses the resources otherwise than
 * its first act does. Of several queried arms, each is taken to be the one picked. */
typedef struct {
    bool by_query;
    int32_t column; /* one that tells; 0 if the arm has no such choice */
    double resting; /* its amount at rest */
} posi_lever;

static inline bool posi_lever_is_active(posi_lever lever, const double *amounts)
{
    return lever.column > 0 && amounts[lever.column] != lever.resting;
}

/* These fail with POSI_EINPUT, giving the reason, if an index cannot schedule the arms. */
posi_status posi_whittle_check(const posi_arms *arms, posi_error *err);
posi_status posi_whittle_lever(const posi_arm_tables *tables, const posi_arm_graph *graph,
                               posi_lever *out, posi_error *err);
/* The table's column for the pick, if that is a choice among the queried arms; or 0. */
int32_t posi_pick_column(const posi_arm_tables *tables, const posi_arm_table *table);

/* One arm that is paid to rest. Start with zeros. */
typedef struct {
    const posi_arm_graph *graph;
    posi_lever lever;
    posi_stationary plan; /* its columns are the reward and the steps of activity */
    posi_stationary_work work;
    double range; /* of the rewards */
} posi_subsidy;

posi_status posi_subsidy_begin(posi_subsidy *self, const posi_arm_tables *tables,
                               const posi_arm_graph *graph, int32_t version, double discount,
                               posi_error *err);
void posi_subsidy_clear(posi_subsidy *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_subsidy, posi_subsidy_clear)

/* No index is further from 0, and those of nodes with no choice are that far. */
double posi_subsidy_limit(const posi_subsidy *self);
/* Write the index of every node. Where several payments tie, it is the highest. If the `work` is
 * too little to follow the nodes one by one, they go in batches, and the indices are near.
 * `witness` gets the first node at which a higher payment can make resting worse, or -1. */
posi_status posi_whittle_indices(posi_subsidy *self, double work, double *indices, int32_t *witness,
                                 posi_error *err);
/* Make an estimate of one node's index exact, at a discount that may be a new one. */
posi_status posi_whittle_refine(posi_subsidy *self, int32_t node, double discount, double *index,
                                posi_error *err);

#endif
