/* branches.h - List all that the agent may see next, with the belief that each sight leaves.
 *
 * A BRANCH is a row, followed by one number for each group of sub-states: that of its belief.
 * Equal beliefs get the same number, and what a rule does to a belief is worked out only once, so
 * a step costs a few look-ups however large the groups are. Branches live on a stack, and are known
 * by their place on it. A workspace is for one thread. */
#ifndef POSI_BELIEF_BRANCHES_H
#define POSI_BELIEF_BRANCHES_H
#include "base/budget.h"
#include "model/model.h"

typedef struct {
    const posi_model *model;
    int32_t stride; /* cells in a branch */
    size_t top;     /* lower it to drop branches */
    int32_t *cells;
    double *probs;      /* of each branch, given the one that it came from */
    posi_budget budget; /* once it is over, calls fail with POSI_ELIMIT */
    struct posi_belief_cache *beliefs;
} posi_branches;

/* Borrows the model. */
posi_status posi_branches_new(const posi_model *model, posi_budget budget, posi_branches **out,
                              posi_error *err);
void posi_branches_free(posi_branches *branches);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_branches, posi_branches_free)

/* Valid until the stack grows. */
static inline int32_t *posi_branch(const posi_branches *branches, size_t at)
{
    return branches->cells + at * (size_t)branches->stride;
}

/* Push a copy of a branch, with probability 1. */
posi_status posi_branches_copy(posi_branches *branches, size_t from, posi_error *err);
/* Push all that a stage may show after the branch `from`, as posi_filter_update takes in one.
 * The start needs no branch. A move leaves out the ways in which the episode ends. */
posi_status posi_branches_update(posi_branches *branches, posi_stage stage, size_t from,
                                 posi_error *err);
/* Push one branch for each joint value of the hidden sub-states, which its beliefs are sure of.
 * The row does not show them. */
posi_status posi_branches_reveal(posi_branches *branches, size_t from, posi_error *err);
/* The expected reward of the act in a branch's row. */
posi_status posi_branches_reward(posi_branches *branches, size_t at, double *reward,
                                 posi_error *err);

#endif
