/* payoffs.h - Score simulated steps by their expected rewards, and note which ones were met. */
#ifndef POSI_PAYOFFS_H
#define POSI_PAYOFFS_H
#include "model/model.h"

/* The least and the greatest of some amounts; infinite, and the wrong way round, while empty. */
typedef struct {
    double low, high;
} posi_extremes;

typedef struct {
    posi_model *model;
    posi_forest *forest;
    int32_t nterms;          /* one for each reward rule */
    const posi_node **terms; /* as from posi_mean_rewards */
    posi_extremes *met;      /* by term */
    posi_extremes steps;     /* of whole steps */
    bool *reached;           /* by node: whether a step's choices led to it */
} posi_payoffs;

/* With `replayed`, the sub-states will come from a trace and not from their rules. */
posi_status posi_payoffs_new(const posi_model *model, bool replayed, posi_payoffs **out,
                             posi_error *err);
void posi_payoffs_free(posi_payoffs *payoffs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_payoffs, posi_payoffs_free)

/* The expected reward of a step, from its frame after the move. */
double posi_payoffs_score(posi_payoffs *payoffs, const int32_t *frame);

/* A term's diagram without the choices that were never made. */
posi_status posi_payoffs_chosen(const posi_payoffs *payoffs, int32_t term, const posi_node **out,
                                posi_error *err);

#endif
