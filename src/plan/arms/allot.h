/* allot.h - Give each arm one of its choices, so that the scores have a high sum and the resources
 * keep within their ranges. That is a knapsack problem, which sorting settles exactly where each
 * arm uses one unit or none. Otherwise prices are found afresh, and then mended greedily. */
#ifndef POSI_PLAN_ARMS_ALLOT_H
#define POSI_PLAN_ARMS_ALLOT_H
#include "base/heap.h"
#include "model/arm_tables.h"
#include "model/choice.h"

/* A BID is a choice with a row of the table's columns, in which its score stands for the reward.
 * A score of -inf withdraws it. */
typedef struct {
    const posi_arm_table *table;
    int32_t width, count, taken; /* the first is the table's */
    bool is_empty;               /* it stands for the empty query */
    int32_t *choices;
    double *bids;
} posi_bidder;

static inline double *posi_bid(const posi_bidder *bidder, int32_t i)
{
    return bidder->bids + (size_t)i * bidder->width;
}

/* By more than a tie. */
static inline bool posi_score_beats(double score, double best)
{
    return score > best && (isinf(best) || score - best > POSI_CHOICE_TIE * fabs(best));
}

/* Set the first three members, and start the rest with zeros. Each bidder has its table. */
typedef struct {
    const posi_arm_tables *tables;
    int32_t count;
    posi_bidder *bidders;
    /* By column of the model. */
    int32_t *first; /* of its members */
    struct posi_member_of *members;
    double *prices, *used;
    double *cutoffs; /* a gain that somewhat more than enough bidders passed the last time */
    struct posi_candidate *candidates;
    posi_heap heap;
    posi_decision decision;
    int32_t phase;
} posi_allotment;

posi_status posi_allotment_init(posi_allotment *a, posi_error *err);
void posi_allotment_clear(posi_allotment *a);

/* Whether a column of the model is a resource that this decision settles. */
static inline bool posi_column_is_open(const posi_arm_tables *tables, int32_t column,
                                       posi_decision decision)
{
    int32_t resource = column - posi_resource_column(tables, 0);
    return resource >= 0 && tables->arms->resources[resource].of_query == (decision == POSI_QUERY);
}

/* Set each bidder's `taken`, and give the sum of the scores. The search starts from `prices`, which
 * may be NULL. It can fail to keep a range, so the caller checks the choice. */
posi_status posi_allot(posi_allotment *a, posi_decision decision, int32_t phase, bool sorts,
                       const double *prices, double *total, posi_error *err);

/* At some prices: what the bidders' best bids are worth, with the refund, less those taken. */
double posi_allotment_regret(posi_allotment *a, posi_decision decision, const double *prices);

#endif
