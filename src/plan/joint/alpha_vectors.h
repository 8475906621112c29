/* alpha_vectors.h - The lower bound at a site: alpha vectors, each with a plan that earns it.
 *
 * A plan is a node of the policy graph. It outlives its vector for as long as another plan leads
 * to it, so pruning never weakens a policy. */
#ifndef POSI_PLAN_JOINT_ALPHA_VECTORS_H
#define POSI_PLAN_JOINT_ALPHA_VECTORS_H
#include "plan/joint/sites.h"
#include "plan/joint/tiled_matrix.h"
#include "run/graph/numbered.h"

typedef struct {
    int32_t plan;
    int32_t born; /* the alpha set's clock once it was added, so this ascends with the slot */
    bool used;    /* it was the best somewhere since the last pruning */
    bool pinned;  /* only a vector that is as good everywhere may remove it */
} posi_slot_note;

/* Start with `posi_alpha_set set = {.matrix.rows = size}`. */
typedef struct {
    posi_tiled matrix;
    posi_slot_note *notes;
    int32_t general; /* the slot with the largest sum, for outcomes that a belief rules out */
    double general_sum;
    int32_t clock; /* additions so far */
    int32_t kept;  /* by the last pruning */
} posi_alpha_set;

/* The best vector for one belief, as of a time. With it, only newer vectors need a look. Zeroed, it
 * knows nothing. */
typedef struct {
    int32_t born, clock;
} posi_best_vector;

posi_status posi_alpha_set_add(posi_alpha_set *set, const double *values, int32_t plan,
                               posi_error *err);
/* The bound at a belief; `slot` gets the vector that gives it. The alpha set must not be empty. */
double posi_alpha_set_value(posi_alpha_set *set, posi_sparse_belief belief,
                            posi_best_vector *recall, int32_t *slot, posi_budget *budget);
/* Drop the vectors that were not used. A plan gets a replacement if a recent vector is as good in
 * every state, which is what closes the loops of an endless policy. */
void posi_alpha_set_prune(posi_alpha_set *set, posi_graph *graph, posi_budget *budget);

/* An empty alpha set for each site. */
posi_status posi_alpha_sets_new(const posi_sites *sites, posi_alpha_set **out, posi_error *err);
void posi_alpha_sets_free(const posi_sites *sites, posi_alpha_set *alpha_sets);
/* Add the plan that makes `choice` at a site, and follows slot `slots[o]` of the next alpha set
 * after each outcome o of the choice's branch. */
posi_status posi_alpha_sets_plan(const posi_alpha_set *alpha_sets, const posi_site *site,
                                 int32_t choice, const int32_t *slots, posi_graph *graph,
                                 int32_t *plan, posi_error *err);
/* Add a node for a choice at a site, with room for `nedges` edges. */
posi_status posi_site_plan(const posi_site *site, int32_t choice, int32_t nedges, posi_graph *graph,
                           int32_t *plan, posi_error *err);

#endif
