/* arm_beliefs.h - Bayes' rule for one arm, from its table. A belief is a distribution over its
 * hidden values. */
#ifndef POSI_BELIEF_ARM_BELIEFS_H
#define POSI_BELIEF_ARM_BELIEFS_H
#include "model/arm_tables.h"

enum { POSI_ALL_SEEN = -1 };

/* What may be seen, each with its chance and the belief that it leaves. Start with zeros. */
typedef struct {
    int32_t count, size; /* the second of a belief */
    int32_t *seen;
    double *probs, *beliefs;
    size_t room, belief_room;
} posi_posteriors;

void posi_posteriors_clear(posi_posteriors *list);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_posteriors, posi_posteriors_clear)

static inline double *posi_posterior(const posi_posteriors *list, int32_t i)
{
    return list->beliefs + (size_t)i * list->size;
}

/* Where an arm is within a step. Each call below reads only as much of it as it needs. */
typedef struct {
    const posi_arm_table *table;
    int32_t version, visible, query, sight;
    const double *belief;
} posi_arm_moment;

/* These list the posteriors, or only the one after `wanted`, which may be impossible. The first is
 * for the visible values at the start. */
posi_status posi_arm_starts(const posi_arm_table *table, int32_t wanted, posi_posteriors *out,
                            posi_error *err);
posi_status posi_arm_sights(const posi_arm_moment *at, int32_t wanted, posi_posteriors *out,
                            posi_error *err);
/* From a belief that has taken in the sight. */
posi_status posi_arm_moves(const posi_arm_moment *at, int32_t act, int32_t wanted,
                           posi_posteriors *out, posi_error *err);
/* Whether an act is legal there; if so, write its expected amounts, by the table's columns. The
 * first `naveraged` may depend on the hidden value. */
bool posi_arm_amounts(const posi_arm_moment *at, int32_t act, int32_t naveraged, double *amounts);

#endif
