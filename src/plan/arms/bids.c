/* bids.c - Score an arm's options by looking one step ahead, on its graph or from its belief. */
#include "plan/arms/bids.h"

#include <math.h>

static posi_status link_belief(void *context, posi_arm_options *from, int32_t visible,
                               const double *belief, posi_arm_link link, posi_error *err)
{
    posi_bids *b = context;
    posi_corner *corners = b->tracker.corners;
    int32_t count = posi_arm_graph_locate(b->arm->graph, visible, belief, b->tracker.key, corners);
    for (int32_t i = 0; i < count; i++)
        POSI_TRY(POSI_APPEND(
            from->links, from->nlinks, err,
            (posi_arm_link){corners[i].point, link.seen, link.prob * corners[i].weight}));
    return POSI_OK;
}

/* An arm with a BINARY choice has two bids, at one decision, that are always the same but for their
 * scores. The difference of those is kept for each node that it meets. */
typedef struct posi_habit {
    size_t nodes;  /* where its table's start among the gains; 0 if its choice is not binary */
    bool by_query; /* otherwise by act */
    bool idles;    /* unless it is queried, it sees nothing and has nothing to choose */
} habit;

static void find_habit(posi_bids *b, int32_t i)
{
    const posi_followed *arm = &b->tracker.arms[i];
    const posi_arm_codes *codes = arm->codes;
    const posi_arms *arms = codes->arms;
    habit *h = &b->habits[i];
    bool plain = true;
    for (int32_t k = 0; k < codes->arm->ncharges; k++)
        plain &= codes->arm->charges[k].var < arms->model->layout->first[POSI_VISIBLE];
    h->by_query = codes->nqueries == 2;
    h->idles = arm->bit >= 0 && codes->arm->nnames + codes->arm->ncharges == 0 &&
               posi_arm_count(codes->arm, POSI_ACTION) + posi_arm_count(codes->arm, POSI_EMIT) +
                       posi_arm_count(&arms->shared, POSI_ACTION) ==
                   0;
    bool by_act = codes->nqueries == 1 && codes->sight.size == 1 && codes->nacts == 2 && plain &&
                  posi_arm_count(&arms->shared, POSI_ACTION) == 0;
    if ((h->by_query || by_act) && arm->graph->table->nversions == 1)
        h->nodes = b->tracker.steps.first_node[arm->table];
}

static posi_status make_bidders(posi_bids *b, posi_decision decision, posi_error *err)
{
    POSI_TRY(POSI_ARENA_NEW(&b->arena, b->bidders[decision], b->tracker.count, err));
    for (int32_t i = 0; i < b->tracker.count; i++) {
        const posi_followed *arm = &b->tracker.arms[i];
        const posi_arm_table *table = arm->graph->table;
        posi_bidder *bidder = &b->bidders[decision][i];
        size_t most = (size_t)(decision == POSI_QUERY ? arm->codes->nqueries : arm->codes->nacts);
        *bidder = (posi_bidder){table, table->width, .is_empty = arm->codes->arm->is_empty};
        POSI_TRY(POSI_ARENA_NEW(&b->arena, bidder->choices, most, err));
        POSI_TRY(POSI_ARENA_NEW(&b->arena, bidder->bids, most * table->width, err));
    }
    return POSI_OK;
}

posi_status posi_bids_init(posi_bids *b, posi_error *err)
{
    const posi_arm_tables *tables = b->ranking->graphs->tables;
    POSI_TRY(posi_tracker_init(&b->tracker, b->ranking->graphs, err));
    POSI_TRY(make_bidders(b, POSI_QUERY, err));
    POSI_TRY(make_bidders(b, POSI_ACT, err));
    POSI_TRY(POSI_ARENA_NEW(&b->arena, b->habits, b->tracker.count, err));
    size_t nslots = b->ranking->indices      ? 2
                    : b->ranking->relaxation ? b->ranking->relaxation->nsteps + 1
                                             : 1;
    POSI_TRY(POSI_NEW(b->gains, nslots * b->tracker.steps.first_node[tables->count], err));
    for (int32_t i = 0; i < b->tracker.count; i++)
        find_habit(b, i);
    b->expander =
        (posi_arm_expander){&b->nodes, &b->spots, posi_resource_column(tables, 0), .context = b};
    return POSI_ARENA_NEW(&b->arena, b->weights, tables->ncolumns, err);
}

void posi_bids_clear(posi_bids *b)
{
    posi_tracker_clear(&b->tracker);
    posi_arm_expander_clear(&b->expander);
    posi_arm_options_clear(&b->nodes);
    posi_arm_options_clear(&b->spots);
    posi_free(b->gains);
    posi_arena_clear(&b->arena);
}

static inline double score_act(const posi_bids *b, const posi_arm_options *from, int32_t option)
{
    const double *amounts = posi_option_amounts(from, option);
    if (!b->ahead)
        return amounts[0];
    double score = b->tracker.model->layout->discount * posi_option_mean(from, option, b->ahead);
    for (int32_t c = 0; c < from->width; c++)
        score += b->weights[b->arm->graph->table->columns[c]] * amounts[c];
    return score;
}

/* Where the pick has no price, an arm scores its query as if it were then picked. */
static double score_query(const posi_bids *b, const posi_arm_options *nodes,
                          const posi_arm_options *spots, int32_t option)
{
    if (nodes->options[option].act >= 0)
        return score_act(b, nodes, option);
    int32_t pick =
        b->ahead ? 0 : posi_pick_column(b->ranking->graphs->tables, b->arm->graph->table);
    double score = 0;
    POSI_EACH_ARM_LINK (link, nodes, option) {
        double best[2] = {-INFINITY, -INFINITY};
        POSI_EACH_OPTION (act, spots, link->to) {
            double own = score_act(b, spots, act);
            int picked = pick > 0 && posi_option_amounts(spots, act)[pick] > 0;
            best[picked] = MAX(best[picked], own);
        }
        score += link->prob * best[best[1] > -INFINITY];
    }
    return score;
}

/* Of an arm's belief, from values by node. */
static double look_up(posi_bids *b, const double *values, const posi_arm_memory *memory, int32_t i,
                      const int32_t *row)
{
    posi_tracker *t = &b->tracker;
    if (memory->nodes[i] >= 0)
        return values[memory->nodes[i]];
    posi_arm_moment at = posi_tracker_moment(t, memory, i, row);
    double value = 0;
    for (int32_t k =
             posi_arm_graph_locate(b->arm->graph, at.visible, at.belief, t->key, t->corners);
         k-- > 0;)
        value += t->corners[k].weight * values[t->corners[k].point];
    return value;
}

static double index_of(posi_bids *b, const posi_arm_memory *memory, int32_t i, const int32_t *row)
{
    const posi_arm_graph *graph = b->arm->graph;
    size_t version = (size_t)posi_arm_version(graph->table, b->tracker.phase);
    return look_up(b, b->ranking->indices[b->arm->table] + version * graph->nnodes, memory, i, row);
}

/* What an arm's best bid falls short of the value that its graph gives to a belief between nodes.
 */
static double find_shortfall(posi_bids *b, posi_decision decision, const posi_arm_memory *memory,
                             int32_t i, const int32_t *row)
{
    const posi_bidder *bidder = &b->bidders[decision][i];
    double best = -INFINITY;
    for (int32_t k = 0; k < bidder->count; k++) {
        double score = *posi_bid(bidder, k);
        for (int32_t c = 1; c < bidder->width; c++) {
            int32_t column = bidder->table->columns[c];
            score -= (b->prices[column] + b->weights[column]) * posi_bid(bidder, k)[c];
        }
        best = fmax(best, score);
    }
    return look_up(b, b->ahead, memory, i, row) +
           b->ranking->relaxation->bounds[b->arm->table].low - best;
}

static void add_bid(posi_bidder *bidder, int32_t choice, const double *amounts, double score)
{
    double *bid = posi_bid(bidder, bidder->count);
    bidder->choices[bidder->count++] = choice;
    bid[0] = score;
    for (int32_t c = 1; c < bidder->width; c++)
        bid[c] = amounts[c];
}

static posi_status begin_scratch(posi_bids *b, bool linked, posi_error *err)
{
    b->expander.link = linked ? link_belief : NULL;
    POSI_TRY(posi_arm_options_reset(&b->nodes, b->arm->graph->table->width, err));
    return posi_arm_options_reset(&b->spots, b->arm->graph->table->width, err);
}

static posi_status bid_queries(posi_bids *b, const posi_arm_memory *memory, int32_t i,
                               const int32_t *row, posi_error *err)
{
    posi_bidder *bidder = &b->bidders[POSI_QUERY][i];
    const posi_arm_table *table = bidder->table;
    const posi_arm_options *nodes = posi_arm_graph_in(b->arm->graph, b->tracker.phase),
                           *spots = nodes;
    int32_t node = memory->nodes[i];
    if (table->codes->nqueries == 1) {
        add_bid(bidder, 0, table->asks, 0);
        return POSI_OK;
    }
    double index = b->indexed ? index_of(b, memory, i, row) : 0;
    if (node < 0) {
        POSI_TRY(begin_scratch(b, b->ahead && !b->indexed, err));
        POSI_TRY(
            posi_arm_add_node(&b->expander, posi_tracker_moment(&b->tracker, memory, i, row), err));
        nodes = &b->nodes;
        spots = &b->spots;
        node = 0;
    }
    POSI_EACH_OPTION (option, nodes, node) {
        int32_t query = nodes->options[option].query;
        add_bid(bidder, query, table->asks + (size_t)query * table->width,
                b->indexed ? query * index : score_query(b, nodes, spots, option));
    }
    return POSI_OK;
}

/* The best act at rest scores 0, and the best active one the index. */
static void score_by_index(posi_bidder *bidder, posi_lever lever, double index)
{
    double best[2] = {-INFINITY, -INFINITY};
    for (int32_t k = 0; k < bidder->count; k++) {
        const double *bid = posi_bid(bidder, k);
        best[posi_lever_is_active(lever, bid)] =
            fmax(best[posi_lever_is_active(lever, bid)], bid[0]);
    }
    for (int32_t k = 0; k < bidder->count; k++) {
        double *bid = posi_bid(bidder, k);
        bool active = posi_lever_is_active(lever, bid);
        bid[0] = bid[0] - best[active] + active * index;
    }
}

static posi_status bid_acts(posi_bids *b, const posi_arm_memory *memory, int32_t i,
                            const int32_t *row, posi_error *err)
{
    posi_bidder *bidder = &b->bidders[POSI_ACT][i];
    const posi_arm_options *from = posi_arm_graph_in(b->arm->graph, b->tracker.phase);
    int32_t first = 0, end;
    if (memory->nodes[i] >= 0) {
        end = posi_tracker_options(&b->tracker, i, memory->nodes[i], row, &first);
    } else {
        posi_arm_moment at;
        POSI_TRY(posi_tracker_sight(&b->tracker, memory, i, row, &at, err));
        POSI_TRY(
            begin_scratch(b, b->ahead && (bidder->table->codes->nacts > 1 || b->accounts), err));
        if (at.belief)
            POSI_TRY(posi_arm_add_spot(&b->expander, &at, err));
        from = &b->spots;
        end = from->noptions;
    }
    for (int32_t option = first; option < end; option++)
        add_bid(bidder, from->options[option].act, posi_option_amounts(from, option),
                score_act(b, from, option));
    const posi_lever *lever = b->indexed ? &b->ranking->levers[b->arm->table] : NULL;
    if (lever && !lever->by_query && lever->column > 0)
        score_by_index(bidder, *lever, index_of(b, memory, i, row));
    return POSI_OK;
}

/* Gains start as +0, so one that is 0 is kept as -0. */
static bool is_known(double gain)
{
    return gain != 0 || signbit(gain);
}

/* The bids must not depend on whether their gain was known. */
static double keep_gain(posi_bidder *bidder)
{
    double gain = *posi_bid(bidder, 1) - *posi_bid(bidder, 0);
    *posi_bid(bidder, 0) = 0;
    return *posi_bid(bidder, 1) = gain != 0 ? gain : -0.0;
}

posi_status posi_bids_make(posi_bids *b, posi_decision decision, posi_arm_memory *memory,
                           const int32_t *row, posi_error *err)
{
    const posi_relaxation *relaxation = b->ranking->relaxation;
    const posi_arm_tables *tables = b->ranking->graphs->tables;
    const posi_model *model = b->tracker.model;
    int32_t step = row[model->layout->first[POSI_STEP]];
    /* An index prices the future, and at the last step there is none. */
    bool last = b->ranking->indices && step + 1 == model->layout->horizon;
    b->tracker.phase = posi_model_phase(model, step);
    b->indexed = b->ranking->indices && !last;
    b->prices = relaxation && !last ? posi_relaxation_prices(relaxation, step) : NULL;
    for (int32_t column = 0; b->prices && column < tables->ncolumns; column++)
        b->weights[column] = column == 0                                     ? 1
                             : posi_column_is_open(tables, column, decision) ? 0
                                                                             : -b->prices[column];
    size_t slot = b->ranking->indices ? last : relaxation ? MIN(step, relaxation->nsteps) : 0;
    double *gains = b->gains + slot * b->tracker.steps.first_node[tables->count];
    for (int32_t i = 0; i < b->tracker.count && !memory->lost; i++) {
        posi_bidder *bidder = &b->bidders[decision][i];
        const habit *h = &b->habits[i];
        bool binary = h->nodes && h->by_query == (decision == POSI_QUERY) && memory->nodes[i] >= 0;
        double *gain = binary ? &gains[h->nodes + memory->nodes[i]] : NULL;
        b->arm = &b->tracker.arms[i];
        if (gain && bidder->count == 2 && is_known(*gain)) {
            *posi_bid(bidder, 0) = 0;
            *posi_bid(bidder, 1) = *gain;
            continue;
        }
        bidder->count = 0;
        if (decision == POSI_ACT && h->idles && !row[b->arm->bit]) {
            add_bid(bidder, 0, bidder->table->asks, 0);
            continue;
        }
        b->ahead = b->prices ? posi_relaxation_ahead(relaxation, b->arm->table, step) : NULL;
        POSI_TRY((decision == POSI_QUERY ? bid_queries : bid_acts)(b, memory, i, row, err));
        if (bidder->count == 0)
            posi_tracker_lose(&b->tracker, memory);
        else if (b->accounts && memory->nodes[i] < 0 &&
                 (b->arm->codes->nqueries > 1) == (decision == POSI_QUERY))
            b->shortfall += find_shortfall(b, decision, memory, i, row);
        if (gain && bidder->count == 2)
            *gain = keep_gain(bidder);
    }
    return POSI_OK;
}
