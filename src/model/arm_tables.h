/* arm_tables.h - A restless bandit as small dense tables, one set for each sub-state.
 * A step's reward is the sum over the arms of the entry for their role, plus `idle` if no arm is
 * picked. */
#ifndef POSI_MODEL_ARM_TABLES_H
#define POSI_MODEL_ARM_TABLES_H
#include "base/vector.h"
#include "model/model.h"

typedef enum { POSI_RESTING, POSI_SENSED, POSI_PICKED, POSI_ROLES } posi_role;

typedef struct {
    int32_t var, size;
    int32_t position; /* in the query, or -1 */
    int32_t like;     /* the first arm with the same tables, which may be this one */
    int32_t copies;   /* arms that are `like` this one */
    double *start, *moves, *rewards;
} posi_arm;

typedef struct {
    posi_model *model;
    int32_t count;
    posi_arm *arms;
    posi_arm **queryable; /* by position */
    int32_t nphases, nactions;
    /* Each is 1 unless some `next` reads the step, or an action. */
    int32_t move_phases, move_actions;
    bool picks;    /* one queried arm is picked, and that can matter */
    bool all_act;  /* actions change the rewards of arms that are not picked */
    bool informed; /* the agent learns of hidden sub-states other than by exact queries */
    bool foresees; /* feedback tells of the next state */
    double *idle;  /* by phase and action */
    posi_arena arena;
} posi_arms;

/* Fails with POSI_EINPUT, saying which rule is to blame, if the model is no restless bandit, and
 * with POSI_ELIMIT if the tables are too large. `until` rules are left out. */
posi_status posi_arms_new(const posi_model *model, posi_arms **out, posi_error *err);
void posi_arms_free(posi_arms *arms);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_arms, posi_arms_free)

/* The transition matrix, row by row. The matrices of successive actions follow each other. */
static inline double *posi_arm_move(const posi_arms *arms, const posi_arm *arm, int32_t phase,
                                    bool queried, int32_t action)
{
    size_t table = (size_t)(arms->move_phases > 1 ? phase : 0) * 2 + queried;
    table = table * arms->move_actions + (arms->move_actions > 1 ? action : 0);
    return arm->moves + table * arm->size * arm->size;
}

/* The reward by the arm's value. */
static inline double *posi_arm_reward(const posi_arms *arms, const posi_arm *arm, int32_t phase,
                                      posi_role role, int32_t action)
{
    size_t table = ((size_t)phase * POSI_ROLES + role) * arms->nactions + action;
    return arm->rewards + table * arm->size;
}

/* For short vectors, where a call to BLAS would cost more than the sum. */
static inline double posi_arm_mean(int32_t size, const double *belief, const double *values)
{
    if (size == 2)
        return belief[0] * values[0] + belief[1] * values[1];
    return posi_dot(belief, values, size);
}

/* Add `weight` times the belief after a move to `next`. */
void posi_arm_propagate(int32_t size, const double *belief, const double *move, double weight,
                        double *next);

/* The beliefs that an arm passes through while it rests, from each of some first ones. */
typedef struct {
    int32_t size, nheads, length;
    bool settled;    /* the last beliefs no longer change */
    double *beliefs; /* by node, which is age * nheads + head; the caller fills in age 0 */
} posi_belief_chains;

posi_status posi_belief_chains_begin(posi_belief_chains *chains, int32_t size, int32_t nheads,
                                     posi_error *err);
/* Add ages up to `length`, or until no probability changes by more than `tolerance`. */
posi_status posi_belief_chains_grow(posi_belief_chains *chains, const double *move, int32_t length,
                                    double tolerance, posi_error *err);
void posi_belief_chains_clear(posi_belief_chains *chains);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_belief_chains, posi_belief_chains_clear)

static inline double *posi_belief_chains_at(const posi_belief_chains *chains, int32_t node)
{
    return chains->beliefs + (size_t)node * chains->size;
}

#endif
