/* arms.h - Split a model into ARMS, and find what they share.
 *
 * An arm is a group of variables that the rules tie together. Arms compete for RESOURCES: the size
 * of the query, the pick, the SELECTOR, which is an action that names an arm, and BUDGETS, which
 * are allows that bound a sum. An arm's rules may ask whether it is CHOSEN, as the pick or by the
 * selector; with at most one query, being queried is being picked. What only the chosen arm
 * touches, such as one acknowledgement for all channels, is LENT to that arm.
 *
 * Whatever else ties two groups JOINS them into one arm, but for the LOOSE ties below. Those leave
 * each arm its own moves and rewards, so that bounds and policies survive them; indices do not. */
#ifndef POSI_MODEL_ARMS_H
#define POSI_MODEL_ARMS_H
#include "model/model.h"

typedef enum { POSI_BY_PICK, POSI_BY_SELECTOR, POSI_NAMINGS } posi_chosen_by;

/* Here the allows are numbered after the model's rules. */
typedef struct {
    const int32_t *vars;           /* ascending; without the pick and the selector */
    int32_t first[POSI_KINDS + 1]; /* kind k has vars[first[k]] .. vars[first[k + 1] - 1] */
    int32_t nrules, nnames, ncharges;
    const int32_t *rules; /* ascending */
    const int32_t *names; /* the values of the selector that name it */
    const struct posi_charge *charges;
    bool is_empty; /* it stands for the empty query */
} posi_arm;

/* What an arm uses of a budget through one variable. An arm's charges ascend by resource. */
typedef struct posi_charge {
    int32_t resource, var;
    const double *weights; /* by value */
} posi_charge;

static inline int32_t posi_arm_count(const posi_arm *arm, posi_kind kind)
{
    return arm->first[kind + 1] - arm->first[kind];
}

static inline const int32_t *posi_arm_vars(const posi_arm *arm, posi_kind kind)
{
    return arm->vars + arm->first[kind];
}

/* The most that a use within the range can cost at a price. */
static inline double posi_range_refund(posi_range range, double price)
{
    return price * (price > 0 ? range.high : range.low);
}

typedef struct {
    bool of_query;      /* the query alone settles its use */
    posi_range *ranges; /* by phase: what all the arms together may use */
} posi_resource;

typedef enum {
    POSI_TIE_JOIN,    /* the likeliest slip among the joins; the rest are loose */
    POSI_TIE_ACTION,  /* several arms read one action that names none of them */
    POSI_TIE_READING, /* an `emit` or `feedback` tells of several arms, and changes none */
    POSI_TIE_ALLOW,   /* an allow over several arms that is not a budget */
    POSI_TIE_UNTIL,
    POSI_TIES
} posi_tie_kind;

typedef struct {
    int32_t rule;    /* -1 if there is no such tie */
    int32_t var;     /* what the rule reads or sets; or -1 */
    int32_t ends[2]; /* of a join: a sub-state of each side */
} posi_tie;

/* Immutable and reference counted. */
typedef struct {
    posi_model *model;
    /* The first `count` have sub-states, and are the ones that users see: in the order of their
     * query positions, and then of their declarations. The rest only choose or pay. */
    int32_t count, total;
    posi_arm *arms;
    posi_arm lent[POSI_NAMINGS];
    posi_arm shared; /* the actions of a POSI_TIE_ACTION */
    int32_t *arm_of; /* by variable; -1 unless an arm owns it */
    bool picks;      /* some rule asks which arm is picked */
    int32_t selector;

    int32_t nresources;
    posi_resource *resources;
    int32_t query, named[POSI_NAMINGS]; /* those resources; each, and the selector, may be -1 */

    posi_tie ties[POSI_TIES];
    bool fused;    /* a join leaves one arm, or one with two query positions */
    bool steered;  /* a `next` reads a shared action */
    bool foresees; /* a shared reading may tell of the next state */
    posi_arena arena;
} posi_arms;

/* Under a named probe there are none. Time is about linear in the diagrams' size. */
posi_status posi_arms_find(const posi_model *model, posi_arms **out, posi_error *err);
posi_arms *posi_arms_ref(const posi_arms *object);
void posi_arms_unref(posi_arms *object);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_arms, posi_arms_unref)

/* Whether the model is a restless bandit: arms that are not fused, and that compete. */
static inline bool posi_arms_are_restless(const posi_arms *arms)
{
    return arms->count > 0 && !arms->fused && arms->nresources > 0;
}

static inline bool posi_arms_have(const posi_arms *arms, posi_tie_kind kind)
{
    return arms->ties[kind].rule >= 0;
}

/* The diagram of a rule or an allow. */
static inline const posi_node *posi_arms_root(const posi_model *model, int32_t rule)
{
    return rule < model->nrules
               ? model->rules[rule].root
               : model->layout->legality->allows->clauses[rule - model->nrules].root;
}

#endif
