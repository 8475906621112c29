/* allot.c - Share out the resources among the arms' bids. */
#include "plan/arms/allot.h"

#include <math.h>

enum { PRICING_ROUNDS = 4, MENDING_ROUNDS = 2 };
#define SLACK 1e-9

typedef struct posi_member_of {
    int32_t bidder, column; /* the second in its own table */
} member;

typedef struct posi_candidate {
    double gain;
    int32_t order, bidder, bid;
} candidate;

posi_status posi_allotment_init(posi_allotment *a, posi_error *err)
{
    int32_t ncolumns = a->tables->ncolumns;
    POSI_TRY(POSI_NEW(a->first, (size_t)ncolumns + 2, err));
    for (int32_t i = 0; i < a->count; i++)
        for (int32_t c = 1; c < a->bidders[i].width; c++)
            a->first[a->bidders[i].table->columns[c] + 2]++;
    for (int32_t column = 0; column < ncolumns; column++)
        a->first[column + 2] += a->first[column + 1];
    POSI_TRY(POSI_NEW(a->members, (size_t)a->first[ncolumns + 1] + 1, err));
    for (int32_t i = 0; i < a->count; i++)
        for (int32_t c = 1; c < a->bidders[i].width; c++)
            a->members[a->first[a->bidders[i].table->columns[c] + 1]++] = (member){i, c};
    POSI_TRY(POSI_NEW(a->candidates, (size_t)a->count + 1, err));
    POSI_TRY(POSI_NEW(a->prices, ncolumns, err));
    POSI_TRY(POSI_NEW(a->cutoffs, ncolumns, err));
    return POSI_NEW(a->used, ncolumns, err);
}

void posi_allotment_clear(posi_allotment *a)
{
    POSI_FREE(a->first, a->members, a->prices, a->cutoffs, a->used, a->candidates, a->heap.items);
}

static posi_range range_of(const posi_allotment *a, int32_t column)
{
    return a->tables->arms->resources[column - posi_resource_column(a->tables, 0)].ranges[a->phase];
}

static bool is_open(const posi_allotment *a, int32_t column)
{
    return posi_column_is_open(a->tables, column, a->decision);
}

/* Sorting */

static bool comes_before(const candidate *a, const candidate *b)
{
    return a->gain > b->gain || (a->gain == b->gain && a->order < b->order);
}

/* Move the `wanted` best candidates to the front, in linear time on average. */
static void select_best(candidate *items, int32_t count, int32_t wanted)
{
    for (int32_t low = 0, high = count - 1; low < high && wanted > low && wanted <= high;) {
        candidate pivot = items[(low + high) / 2];
        int32_t i = low, j = high;
        while (i <= j) {
            while (comes_before(&items[i], &pivot))
                i++;
            while (comes_before(&pivot, &items[j]))
                j--;
            if (i <= j) {
                POSI_SWAP(items[i], items[j]);
                i++;
                j--;
            }
        }
        if (wanted <= j)
            high = j;
        else
            low = i;
    }
}

/* The same choice, sooner: a processor cannot foresee a selection's branches, so most candidates
 * are first set aside without any. */
static void select_past(candidate *items, int32_t count, int32_t wanted, double *cutoff)
{
    int32_t passed = 0, spare = wanted + wanted / 2 + 1;
    for (int32_t i = 0; i < count; i++) {
        candidate item = items[i];
        items[i] = items[passed];
        items[passed] = item;
        passed += item.gain >= *cutoff;
    }
    if (passed < wanted || passed > 2 * spare) {
        passed = MIN(spare, count);
        select_best(items, count, passed);
        *cutoff = INFINITY;
        for (int32_t i = 0; i < passed; i++)
            *cutoff = MIN(*cutoff, items[i].gain);
    }
    select_best(items, passed, wanted);
}

/* Ties go to the first choice in the model's order: to the empty query and to early positions and
 * names, but to late members of an array of actions. */
static void sort_resource(posi_allotment *a, int32_t column)
{
    const posi_arms *arms = a->tables->arms;
    int32_t resource = column - posi_resource_column(a->tables, 0), count = 0, worthwhile = 0;
    bool late = a->decision == POSI_ACT && resource != arms->named[POSI_BY_PICK] &&
                resource != arms->named[POSI_BY_SELECTOR];
    for (const member *m = a->members + a->first[column]; m < a->members + a->first[column + 1];
         m++) {
        posi_bidder *bidder = &a->bidders[m->bidder];
        double best[2] = {-INFINITY, -INFINITY};
        int32_t bids[2] = {0, 0};
        for (int32_t i = 0; i < bidder->count; i++) {
            const double *bid = posi_bid(bidder, i);
            int use = bid[m->column] != 0;
            if (posi_score_beats(bid[0], best[use])) {
                best[use] = bid[0];
                bids[use] = i;
            }
        }
        bidder->taken = bids[best[0] == -INFINITY];
        if (isinf(best[1]))
            continue;
        int32_t order = bidder->is_empty ? -1 : late ? -m->bidder : m->bidder;
        a->candidates[count++] = (candidate){best[1] - best[0], order, m->bidder, bids[1]};
        worthwhile += best[1] > best[0];
    }
    posi_range range = range_of(a, column);
    int32_t wanted = MIN((int32_t)CLAMP(worthwhile, range.low, range.high), count);
    select_past(a->candidates, count, wanted, &a->cutoffs[column]);
    for (int32_t i = 0; i < wanted; i++)
        a->bidders[a->candidates[i].bidder].taken = a->candidates[i].bid;
}

/* Pricing and mending */

/* A bid's score, less what it pays for all the columns but one. Closed ones have no price. */
static double net_score(const posi_allotment *a, const posi_bidder *bidder, int32_t i, int32_t but)
{
    const double *bid = posi_bid(bidder, i);
    double score = bid[0];
    for (int32_t c = 1; c < bidder->width; c++)
        score -= c == but ? 0 : a->prices[bidder->table->columns[c]] * bid[c];
    return score;
}

static void take_best(const posi_allotment *a, posi_bidder *bidder)
{
    double best = -INFINITY;
    bidder->taken = 0;
    for (int32_t i = 0; i < bidder->count; i++) {
        double score = net_score(a, bidder, i, 0);
        if (posi_score_beats(score, best)) {
            best = score;
            bidder->taken = i;
        }
    }
}

static void count_use(posi_allotment *a, const posi_bidder *bidder, double sign)
{
    for (int32_t c = 1; c < bidder->width; c++)
        a->used[bidder->table->columns[c]] += sign * posi_bid(bidder, bidder->taken)[c];
}

/* How far a use is outside its range. */
static double excess(const posi_allotment *a, int32_t column, double used)
{
    posi_range range = range_of(a, column);
    double slack = SLACK * fmax(fabs(range.low), fabs(range.high));
    return fmax(fmax(used - range.high, range.low - used) - slack, 0);
}

/* A push on the use of one resource, up if `sign` is 1 and down if it is -1. */
typedef struct {
    int32_t column;
    double sign;
    bool forced;  /* until it is within its range; otherwise for as long as that gains */
    bool mending; /* no move may take a resource further from its range, and nothing has a price */
} push;

static bool does_harm(const posi_allotment *a, const push *p, const posi_bidder *bidder, int32_t i)
{
    for (int32_t c = 1; c < bidder->width; c++) {
        int32_t column = bidder->table->columns[c];
        double change = posi_bid(bidder, i)[c] - posi_bid(bidder, bidder->taken)[c];
        if (is_open(a, column) && (p->mending || column == p->column) &&
            !(p->forced && column == p->column) &&
            excess(a, column, a->used[column] + change) > excess(a, column, a->used[column]))
            return true;
    }
    return false;
}

/* The bid that moves a member's use at the least loss for each unit, or -1. */
static int32_t best_move(const posi_allotment *a, const push *p, const member *m, double *loss)
{
    const posi_bidder *bidder = &a->bidders[m->bidder];
    double present = net_score(a, bidder, bidder->taken, m->column);
    double needed = p->forced && p->mending ? excess(a, p->column, a->used[p->column]) : INFINITY;
    int32_t best = -1;
    *loss = p->forced ? INFINITY : 0;
    for (int32_t i = 0; i < bidder->count; i++) {
        double units =
            p->sign * (posi_bid(bidder, i)[m->column] - posi_bid(bidder, bidder->taken)[m->column]);
        if (units <= 0)
            continue;
        double each = (present - net_score(a, bidder, i, m->column)) / fmin(units, needed);
        if (each < *loss && !(p->mending && does_harm(a, p, bidder, i))) {
            *loss = each;
            best = i;
        }
    }
    return best;
}

static bool is_beyond(const posi_allotment *a, int32_t column, double sign)
{
    double used = a->used[column];
    return excess(a, column, used) > 0 && (used > range_of(a, column).high) == (sign < 0);
}

/* Make the moves in order. The last that is forced, or the first that does not fit, is the price.
 */
static posi_status apply(posi_allotment *a, push p, posi_error *err)
{
    double loss, price = 0;
    a->heap.count = 0;
    for (int32_t at = a->first[p.column]; at < a->first[p.column + 1]; at++)
        if (best_move(a, &p, &a->members[at], &loss) >= 0)
            POSI_TRY(posi_heap_push(&a->heap, loss, at, err));
    while (a->heap.count > 0 && (!p.forced || is_beyond(a, p.column, p.sign))) {
        posi_heap_item *top = a->heap.items;
        posi_bidder *bidder = &a->bidders[a->members[top->id].bidder];
        int32_t move = best_move(a, &p, &a->members[top->id], &loss);
        if (move < 0) {
            posi_heap_pop(&a->heap);
        } else if (loss > top->key) {
            top->key = loss;
            posi_heap_sink(&a->heap);
        } else if (does_harm(a, &p, bidder, move)) {
            price = -p.sign * loss;
            break;
        } else {
            count_use(a, bidder, -1);
            bidder->taken = move;
            count_use(a, bidder, 1);
            price = p.forced ? -p.sign * loss : 0;
        }
    }
    a->prices[p.column] = p.mending ? 0 : price;
    return POSI_OK;
}

static posi_status balance(posi_allotment *a, int32_t column, bool mending, posi_error *err)
{
    double price = a->prices[column];
    for (int sign = -1; sign <= 1; sign += 2) {
        if (!is_beyond(a, column, sign))
            continue;
        POSI_TRY(apply(a, (push){column, sign, true, mending}, err));
        price = 0;
    }
    for (int sign = -1; sign <= 1; sign += 2)
        if (mending || sign * price > 0)
            POSI_TRY(apply(a, (push){column, sign, false, mending}, err));
    return POSI_OK;
}

/* Counts the open columns. */
static int32_t set_prices(posi_allotment *a, const double *prices)
{
    int32_t nopen = 0;
    for (int32_t column = 1; column < a->tables->ncolumns; column++) {
        nopen += is_open(a, column);
        a->prices[column] = prices && is_open(a, column) ? prices[column] : 0;
    }
    return nopen;
}

static posi_status search(posi_allotment *a, const double *prices, posi_error *err)
{
    int32_t ncolumns = a->tables->ncolumns, nopen = set_prices(a, prices);
    posi_fill(a->used, ncolumns, 0);
    for (int32_t i = 0; i < a->count; i++) {
        take_best(a, &a->bidders[i]);
        count_use(a, &a->bidders[i], 1);
    }
    int32_t pricing = nopen > 1 ? PRICING_ROUNDS : 1, mending = nopen > 1 ? MENDING_ROUNDS : 1;
    for (int32_t round = 0; round < pricing + mending; round++) {
        if (round == pricing)
            posi_fill(a->prices, ncolumns, 0);
        for (int32_t column = 1; column < ncolumns; column++)
            if (is_open(a, column))
                POSI_TRY(balance(a, column, round >= pricing, err));
    }
    return POSI_OK;
}

posi_status posi_allot(posi_allotment *a, posi_decision decision, int32_t phase, bool sorts,
                       const double *prices, double *total, posi_error *err)
{
    a->decision = decision;
    a->phase = phase;
    if (sorts) {
        for (int32_t i = 0; i < a->count; i++)
            a->bidders[i].taken = -1;
        for (int32_t column = 1; column < a->tables->ncolumns; column++)
            if (is_open(a, column))
                sort_resource(a, column);
    } else {
        POSI_TRY(search(a, prices, err));
    }
    *total = 0;
    for (posi_bidder *bidder = a->bidders; bidder != a->bidders + a->count; bidder++) {
        if (bidder->taken < 0) /* it has no part in these resources */
            take_best(a, bidder);
        *total += *posi_bid(bidder, bidder->taken);
    }
    return POSI_OK;
}

double posi_allotment_regret(posi_allotment *a, posi_decision decision, const double *prices)
{
    double regret = 0;
    a->decision = decision;
    set_prices(a, prices);
    for (int32_t column = 1; column < a->tables->ncolumns; column++)
        if (is_open(a, column))
            regret += posi_range_refund(range_of(a, column), prices[column]);
    for (const posi_bidder *bidder = a->bidders; bidder != a->bidders + a->count; bidder++) {
        double best = -INFINITY;
        for (int32_t i = 0; i < bidder->count; i++) {
            double score = net_score(a, bidder, i, 0);
            best = MAX(best, score);
        }
        regret += best - *posi_bid(bidder, bidder->taken);
    }
    return regret;
}
