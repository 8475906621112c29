/* bids.h - Score each arm's queries, and then its acts, as a ranking says. */
#ifndef POSI_PLAN_ARMS_BIDS_H
#define POSI_PLAN_ARMS_BIDS_H
#include "plan/arms/allot.h"
#include "plan/arms/ranking.h"
#include "plan/arms/tracker.h"

/* A workspace, for one thread. Set the first member, and start the rest with zeros. */
typedef struct {
    const posi_ranking *ranking;
    posi_tracker tracker;
    posi_bidder *bidders[2]; /* by decision, and by the tracker's arms */
    struct posi_habit *habits;
    double *gains;        /* by step, as far as steps differ, and by the nodes of all the graphs */
    const double *prices; /* of the step; NULL if there are none */
    /* If `accounts` is set, under prices, this adds up what the graphs promise beyond the bids. */
    bool accounts;
    double shortfall;
    /* For an arm that is off its graph. */
    posi_arm_expander expander;
    posi_arm_options nodes, spots;
    /* For the arm at hand. */
    const posi_followed *arm;
    const double *ahead; /* NULL if only this step counts */
    double *weights;
    bool indexed;
    posi_arena arena;
} posi_bids;

posi_status posi_bids_init(posi_bids *bids, posi_error *err);
void posi_bids_clear(posi_bids *bids);

/* Fill in the bidders. The memory is not lost, but an impossible sight loses it. */
posi_status posi_bids_make(posi_bids *bids, posi_decision decision, posi_arm_memory *memory,
                           const int32_t *row, posi_error *err);

#endif
