/* ranker.c - Turn the arms' bids into one legal choice. */
#include "plan/arms/ranker.h"

#include "plan/arms/bids.h"

#include <math.h>

/* Legal acts that are tried in turn, where the allotted one is not among them. */
enum { FEW_ACTS = 256, KNAPSACK_WORK = 100 };

struct posi_ranker {
    posi_bids bids;
    posi_allotment allotment;
    const posi_arms *arms;
    const posi_layout *played; /* it says what is legal */
    int32_t nshared;           /* joint values of the shared actions */
    double *scores;            /* of all the bids, while some are withdrawn */
    int32_t *taken;            /* by bidder, for the best shared actions so far */
    double **gains;            /* by variable and value, under allows */
    int32_t *row;
};

static posi_status make_gains(posi_ranker *r, posi_error *err)
{
    const posi_layout *layout = r->played;
    POSI_TRY(POSI_ARENA_NEW(&r->bids.arena, r->gains, layout->width, err));
    for (int32_t var = layout->first[POSI_PICK]; var < layout->first[POSI_VISIBLE]; var++)
        POSI_TRY(POSI_ARENA_NEW(&r->bids.arena, r->gains[var], layout->vars[var].size, err));
    return POSI_OK;
}

posi_status posi_ranker_new(const posi_ranking *ranking, posi_ranker **out, posi_player *player,
                            posi_error *err)
{
    POSI_TRY(POSI_NEW(*out, 1, err));
    posi_ranker *r = *out;
    const posi_tracker *tracker = &r->bids.tracker;
    *r = (posi_ranker){
        {.ranking = ranking}, .arms = ranking->graphs->tables->arms, player->layout, 1};
    r->bids.accounts = player->steadier;
    POSI_TRY(posi_bids_init(&r->bids, err));
    r->allotment = (posi_allotment){ranking->graphs->tables, tracker->count,
                                    .bidders = r->bids.bidders[POSI_QUERY]};
    POSI_TRY(posi_allotment_init(&r->allotment, err));
    for (int32_t i = 0; i < posi_arm_count(&r->arms->shared, POSI_ACTION); i++)
        r->nshared *= r->played->vars[posi_arm_vars(&r->arms->shared, POSI_ACTION)[i]].size;
    size_t nbids = 0;
    for (int32_t i = 0; i < tracker->count; i++)
        nbids += (size_t)tracker->arms[i].codes->nacts;
    POSI_TRY(POSI_ARENA_NEW(&r->bids.arena, r->scores, r->nshared > 1 ? nbids : 0, err));
    POSI_TRY(POSI_ARENA_NEW(&r->bids.arena, r->taken, tracker->count, err));
    bool sorts = ranking->sorts[POSI_QUERY] && ranking->sorts[POSI_ACT];
    player->memory_size = tracker->size;
    player->step_work = tracker->work + (sorts ? 0 : KNAPSACK_WORK * (double)nbids) +
                        10.0 * (r->nshared - 1) * (double)nbids;
    for (posi_decision decision = POSI_QUERY; decision <= POSI_ACT; decision++)
        if (posi_arms_have(r->arms, POSI_TIE_ALLOW))
            player->step_work += posi_choice_maximise_work(r->played, decision);
    if (ranking->relaxation)
        player->steady_from = MAX(player->steady_from, ranking->relaxation->nsteps);
    return POSI_OK;
}

void posi_ranker_free(posi_ranker *r)
{
    if (!r)
        return;
    posi_allotment_clear(&r->allotment);
    posi_bids_clear(&r->bids);
    posi_free(r);
}

posi_status posi_ranker_follow(posi_ranker *r, posi_stage stage, void *memory, int32_t *row,
                               posi_error *err)
{
    return posi_tracker_update(&r->bids.tracker, stage, memory, row, err);
}

posi_status posi_ranker_resume(posi_ranker *r, void *memory, const posi_handover *from,
                               posi_error *err)
{
    return posi_tracker_recall(&r->bids.tracker, from->recent, from->row, memory, err);
}

bool posi_ranker_is_lost(G_GNUC_UNUSED const posi_player *player, const void *memory)
{
    return ((const posi_arm_memory *)memory)->lost;
}

static const posi_arm_codes *codes_of(const posi_ranker *r, int32_t i)
{
    return r->bids.tracker.arms[i].codes;
}

static posi_status allot(posi_ranker *r, posi_decision decision, double *total, posi_error *err)
{
    return posi_allot(&r->allotment, decision, r->bids.tracker.phase,
                      r->bids.ranking->sorts[decision], r->bids.indexed ? NULL : r->bids.prices,
                      total, err);
}

/* The shared actions are the slowest digits of an arm's actions. */
static int32_t shared_value(const posi_ranker *r, int32_t i, int32_t act)
{
    int32_t size = codes_of(r, i)->actions.size;
    return act % size / (size / r->nshared);
}

/* All the arms must agree on the shared actions, so each value of those is tried in turn. */
static posi_status allot_shared(posi_ranker *r, posi_error *err)
{
    posi_bidder *bidders = r->allotment.bidders;
    double best = -INFINITY, total;
    for (int32_t value = 0; value <= r->nshared; value++) {
        double *score = r->scores;
        for (int32_t i = 0; i < r->allotment.count; i++) {
            for (int32_t k = 0; k < bidders[i].count; k++, score++) {
                double *bid = posi_bid(&bidders[i], k);
                *score = value == 0 ? *bid : *score;
                *bid = value == r->nshared || shared_value(r, i, bidders[i].choices[k]) == value
                           ? *score
                           : -INFINITY;
            }
            bidders[i].taken = r->taken[i];
        }
        if (value == r->nshared)
            break;
        POSI_TRY(allot(r, POSI_ACT, &total, err));
        if (value > 0 && !posi_score_beats(total, best))
            continue;
        best = total;
        for (int32_t i = 0; i < r->allotment.count; i++)
            r->taken[i] = bidders[i].taken;
    }
    return POSI_OK;
}

static void write_query(const posi_ranker *r, int32_t *row)
{
    POSI_EACH (bit, r->played, POSI_QUERIED)
        row[bit] = 0;
    for (int32_t i = 0; i < r->allotment.count; i++) {
        const posi_bidder *bidder = &r->allotment.bidders[i];
        int32_t query = bidder->choices[bidder->taken];
        if (query > 0 && !posi_arm_query_is_empty(codes_of(r, i), query))
            posi_code_write(&codes_of(r, i)->bits, 0, query, row);
    }
}

static posi_arm_choice choice_of(const posi_ranker *r, int32_t i, int32_t bid, const int32_t *row)
{
    posi_arm_choice choice;
    posi_arm_decode(codes_of(r, i), posi_tracker_query(&r->bids.tracker, i, row),
                    r->allotment.bidders[i].choices[bid], &choice);
    return choice;
}

/* What no arm decides takes its first value. */
static void write_act(const posi_ranker *r, int32_t *row)
{
    const posi_layout *layout = r->played;
    POSI_EACH (pick, layout, POSI_PICK)
        for (row[pick] = 0; row[pick] < posi_layout_count(layout, POSI_QUERIED) &&
                            !row[layout->first[POSI_QUERIED] + row[pick]];)
            row[pick]++;
    POSI_EACH (action, layout, POSI_ACTION)
        row[action] = 0;
    for (int32_t i = 0; i < r->allotment.count; i++) {
        const posi_bidder *bidder = &r->allotment.bidders[i];
        if (bidder->choices[bidder->taken] == 0)
            continue;
        posi_arm_choice choice = choice_of(r, i, bidder->taken, row);
        posi_arm_write_act(codes_of(r, i), &choice, row);
    }
}

/* A value of an arm's variable gains what its best bid with that value scores. The pick and the
 * selector gain what being chosen adds to the arm's best bid. */
static void add_gains(posi_ranker *r, posi_decision decision, int32_t i, const int32_t *row)
{
    const posi_bidder *bidder = &r->allotment.bidders[i];
    const posi_code *code =
        decision == POSI_QUERY ? &codes_of(r, i)->bits : &codes_of(r, i)->actions;
    double worst = INFINITY, unchosen[POSI_NAMINGS];
    for (int32_t k = 0; k < bidder->count; k++)
        worst = fmin(worst, *posi_bid(bidder, k));
    for (const posi_digit *digit = code->digits; digit < code->digits + code->count; digit++) {
        for (int32_t value = 0; value < digit->size && !digit->needs; value++) {
            double best = worst;
            for (int32_t k = 0; k < bidder->count; k++)
                if (posi_digit_of(digit, bidder->choices[k]) == value)
                    best = fmax(best, *posi_bid(bidder, k));
            r->gains[digit->var][value] += best - worst;
        }
    }
    posi_fill(unchosen, POSI_NAMINGS, worst);
    for (int pass = 0; pass < 2 && decision == POSI_ACT; pass++) {
        for (int32_t k = 0; k < bidder->count; k++) {
            posi_arm_choice choice = choice_of(r, i, k, row);
            int32_t vars[] = {
                posi_layout_count(r->played, POSI_PICK) > 0 ? r->played->first[POSI_PICK] : -1,
                r->arms->selector};
            int32_t values[] = {choice.pick, choice.name};
            for (posi_chosen_by naming = 0; naming < POSI_NAMINGS; naming++) {
                double score = *posi_bid(bidder, k);
                if (values[naming] < 0)
                    unchosen[naming] = fmax(unchosen[naming], score);
                else if (pass == 1 && vars[naming] >= 0)
                    r->gains[vars[naming]][values[naming]] =
                        fmax(r->gains[vars[naming]][values[naming]], score - unchosen[naming]);
            }
        }
    }
}

/* Make each bidder take the row's choice, and add up the scores. A choice that it did not bid is
 * legal only in another model, and counts as its worst. */
static double take_row(const posi_ranker *r, posi_decision decision, const int32_t *row)
{
    double total = 0;
    for (int32_t i = 0; i < r->allotment.count; i++) {
        posi_bidder *bidder = &r->allotment.bidders[i];
        int32_t choice = posi_tracker_query(&r->bids.tracker, i, row);
        if (decision == POSI_ACT)
            choice = posi_arm_read_act(codes_of(r, i), choice, row, &(unsigned){0});
        bidder->taken = 0;
        for (int32_t k = 1; k < bidder->count && bidder->choices[bidder->taken] != choice; k++)
            if (bidder->choices[k] == choice ||
                *posi_bid(bidder, k) < *posi_bid(bidder, bidder->taken))
                bidder->taken = k;
        total += *posi_bid(bidder, bidder->taken);
    }
    return total;
}

static posi_status score_act(void *context, G_GNUC_UNUSED int64_t rank, double *total,
                             G_GNUC_UNUSED posi_error *err)
{
    const posi_ranker *r = context;
    *total = take_row(r, POSI_ACT, r->row);
    return POSI_OK;
}

static posi_status choose_legally(posi_ranker *r, posi_decision decision, int32_t *row,
                                  posi_error *err)
{
    const posi_layout *layout = r->played;
    if (decision == POSI_ACT && posi_choice_count(layout, POSI_ACT, row) <= FEW_ACTS) {
        posi_best_choice best;
        r->row = row;
        POSI_TRY(
            posi_choice_best(layout, POSI_ACT, &row, POSI_CHOICE_TIE, score_act, r, &best, err));
        posi_choice_put(layout, POSI_ACT, best.rank, row);
        return POSI_OK;
    }
    for (int32_t var = layout->first[POSI_PICK]; var < layout->first[POSI_VISIBLE]; var++)
        posi_fill(r->gains[var], layout->vars[var].size, 0);
    for (int32_t i = 0; i < r->allotment.count; i++)
        add_gains(r, decision, i, row);
    posi_choice_maximise(layout, decision, (const double *const *)r->gains, row);
    return POSI_OK;
}

/* An act that has only one value may still use a resource, through what is visible. */
static bool takes_bids(const posi_ranker *r, posi_decision decision)
{
    const posi_layout *layout = r->played;
    if (decision == POSI_QUERY)
        return posi_layout_count(layout, POSI_QUERIED) > 0;
    return posi_layout_count(layout, POSI_PICK) + posi_layout_count(layout, POSI_ACTION) > 0 ||
           r->arms->nresources > 1;
}

/* Sorting keeps every range. A query must also leave a legal act. */
static bool is_surely_legal(const posi_ranker *r, posi_decision decision)
{
    const posi_legality *legality = r->played->legality;
    return r->bids.ranking->sorts[decision] && legality == r->arms->model->layout->legality &&
           (!legality || (decision == POSI_ACT && !posi_arms_have(r->arms, POSI_TIE_ALLOW)));
}

posi_status posi_ranker_choose(posi_ranker *r, posi_decision decision, void *memory, int32_t *row,
                               posi_chooser *chooser, posi_error *err)
{
    const posi_layout *layout = r->played;
    const posi_arm_memory *arms = memory;
    if (decision == POSI_QUERY)
        r->bids.shortfall = 0;
    if (decision == POSI_ACT)
        POSI_TRY(posi_ranker_follow(r, POSI_STAGE_SIGHT, memory, row, err));
    if (!takes_bids(r, decision))
        return POSI_OK;
    r->allotment.bidders = r->bids.bidders[decision];
    POSI_TRY(posi_bids_make(&r->bids, decision, memory, row, err));
    if (arms->lost) {
        posi_choice_draw(layout, decision, row, chooser);
        return POSI_OK;
    }
    POSI_TRY(decision == POSI_ACT && r->nshared > 1 ? allot_shared(r, err)
                                                    : allot(r, decision, &(double){0}, err));
    (decision == POSI_QUERY ? write_query : write_act)(r, row);
    if (is_surely_legal(r, decision) || posi_choice_is_legal(layout, decision, row))
        return POSI_OK;
    if (!r->gains)
        POSI_TRY(make_gains(r, err));
    POSI_TRY(choose_legally(r, decision, row, err));
    posi_tracker_note_query(&r->bids.tracker, row);
    take_row(r, decision, row);
    return POSI_OK;
}

double posi_ranker_regret(posi_ranker *r)
{
    double regret = r->bids.shortfall;
    for (posi_decision decision = POSI_QUERY; decision <= POSI_ACT; decision++) {
        r->allotment.bidders = r->bids.bidders[decision];
        if (takes_bids(r, decision))
            regret += posi_allotment_regret(&r->allotment, decision, r->bids.prices);
    }
    return regret;
}
