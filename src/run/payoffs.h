/* payoffs.h - Score simulated steps by their expected rewards, and note which ones were met. */
#ifndef POSI_RUN_PAYOFFS_H
#define POSI_RUN_PAYOFFS_H
#include "model/model.h"

/* Fewer episodes give no bound, and what happens less often is rare. */
enum { POSI_FEW_EPISODES = 30 };

typedef struct {
    posi_model *model;
    posi_forest *forest;
    int32_t nterms;          /* one for each reward rule */
    const posi_node **terms; /* as from posi_mean_rewards */
    posi_range *met;         /* by term */
    posi_range steps;        /* of whole steps */
    int32_t nmarks;
    uint8_t *marks; /* by node: how steps have come to it */
    /* How often each value occurred, up to POSI_FEW_EPISODES, by variable. Only for the `watched`
     * sub-states, which a term reads together with the pick or an action; NULL for the rest. */
    uint8_t **occurrences;
    int32_t nwatched, *watched;
    double episodes;
    /* What a reward of 1 in every step adds to a return. For an undiscounted total, whoever plays
     * the episodes raises it to suit their lengths. */
    double weight;
    double rarest; /* the least chance that the policy has given to a choice */
} posi_payoffs;

/* With `replayed`, the sub-states will come from a trace and not from their rules. */
posi_status posi_payoffs_new(const posi_model *model, bool replayed, posi_payoffs **out,
                             posi_error *err);
void posi_payoffs_free(posi_payoffs *payoffs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_payoffs, posi_payoffs_free)

/* The expected reward of a step, from its frame after the move and its row. */
double posi_payoffs_score(posi_payoffs *payoffs, const int32_t *frame, const int32_t *row);

/* A term's diagram without the choices that were never made, or never on sight of a common value.
 * It is whole if the policy has a choice that was too unlikely to be drawn. */
posi_status posi_payoffs_chosen(const posi_payoffs *payoffs, int32_t term, const posi_node **out,
                                posi_error *err);

#endif
