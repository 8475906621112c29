/* marginals.h - A belief that keeps only each hidden sub-state's own distribution.
 *
 * Each rule is applied as if what it reads were independent, as in Boyen and Koller, "Tractable
 * Inference for Complex Stochastic Processes". A step then takes time linear in the model's size,
 * however the rules tie the sub-states together. The belief is the part of a field (see flows.h)
 * for the hidden sub-states. It is never lost: what it calls impossible blurs it. */
#ifndef POSI_BELIEF_MARGINALS_H
#define POSI_BELIEF_MARGINALS_H
#include "belief/flows.h"

/* A workspace, for one thread. Start with zeros. */
typedef struct {
    posi_flows flows;
    /* After an update, for each hidden variable that the stage drew: its distribution, and that
     * before any later rule told of it. */
    double *field, *priors;
    bool scoring;    /* if the caller sets this, an update also gives... */
    double log_prob; /* ...the logarithm of the chance that the belief gave to what was seen */
    double *slopes;
    int32_t *order; /* of the rules */
} posi_marginals;

/* Borrows the model. */
posi_status posi_marginals_init(posi_marginals *self, const posi_model *model, posi_error *err);
void posi_marginals_clear(posi_marginals *self);

/* Doubles in a belief; and the place there of a hidden sub-state. */
static inline size_t posi_marginals_size(const posi_marginals *self)
{
    return (size_t)(posi_field_start(&self->flows, POSI_NEXT_HIDDEN) -
                    posi_field_start(&self->flows, POSI_HIDDEN));
}
static inline int32_t posi_marginals_place(const posi_marginals *self, int32_t var)
{
    return self->flows.offsets[var] - posi_field_start(&self->flows, POSI_HIDDEN);
}

/* About how many operations the updates of one step take. */
double posi_marginals_work(const posi_marginals *self);
/* Take in what a stage showed, as posi_filter_update does, in an episode that goes on. */
posi_status posi_marginals_update(posi_marginals *self, posi_stage stage, const int32_t *row,
                                  double *belief, posi_error *err);

/* Whether an entry of a rule's leaf agrees with the row on the targets that are seen. */
static inline bool posi_entry_fits(const posi_layout *layout, const posi_rule *rule,
                                   const int32_t *values, const int32_t *row)
{
    for (int32_t t = 0; t < rule->ntargets; t++)
        if (rule->targets[t] < layout->first[POSI_HIDDEN] && values[t] != row[rule->targets[t]])
            return false;
    return true;
}

/* The chance that a leaf of a rule agrees with the row; or, of an `until`, that it does not end. */
static inline double posi_leaf_likelihood(const posi_layout *layout, const posi_rule *rule,
                                          const posi_node *leaf, const int32_t *row)
{
    if (rule->stage == POSI_STAGE_UNTIL)
        return 1 - leaf->mean;
    double sum = 0;
    for (int32_t e = 0; e < leaf->count; e++)
        if (posi_entry_fits(layout, rule, leaf->values + (size_t)e * leaf->width, row))
            sum += leaf->probs[e];
    return sum;
}

#endif
