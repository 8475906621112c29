/* choice.c - The agent's legal choices. */
#include "model/choice.h"

#include "base/vector.h"
#include "model/illegal.h"
#include "model/menu.h"

#include <gsl/gsl_sf_gamma.h>
#include <math.h>
#include <stdlib.h>

bool posi_choice_is_limited(const posi_layout *layout, posi_decision decision)
{
    return layout->legality && layout->legality->masks->of[decision].limits;
}

bool posi_choice_reads(const posi_layout *layout, posi_decision decision, posi_kind kind)
{
    return layout->legality && layout->legality->masks->of[decision].kinds[kind];
}

bool posi_allows_read(const posi_layout *layout, int32_t var)
{
    return layout->legality && layout->legality->masks->reads[var];
}

double posi_choice_maximise_work(const posi_layout *layout, posi_decision decision)
{
    enum { FEW_EDGES = 200, EDGE_WORK = 5 };
    double edges = layout->legality ? layout->legality->masks->of[decision].edges : 0;
    return edges > FEW_EDGES ? EDGE_WORK * edges : 0;
}

/* A menu that depends on the case is laid out anew, which takes a few passes. */
double posi_choice_draw_work(const posi_layout *layout)
{
    double work = 0;
    for (posi_decision decision = POSI_QUERY; layout->legality && decision <= POSI_ACT; decision++)
        if (layout->legality->masks->of[decision].ngiven > 0)
            work += 3 * posi_choice_maximise_work(layout, decision);
    return work;
}

/* NULL if the allows leave every choice, or none. */
static posi_case_menu *menu_of(const posi_layout *layout, posi_decision decision,
                               const int32_t *row)
{
    return posi_choice_is_limited(layout, decision) ? posi_menu_open(layout, decision, row) : NULL;
}

/* The sum of C(n, k) over the sizes. Rounding each partial product keeps it a whole number. */
static double count_queries(const posi_layout *layout)
{
    int32_t n = posi_layout_count(layout, POSI_QUERIED);
    double total = 0;
    for (int32_t k = layout->query_min; k <= layout->query_max && isfinite(total); k++) {
        double ways = 1;
        for (int32_t i = 0; i < MIN(k, n - k) && isfinite(ways); i++)
            ways = round(ways * (n - i) / (i + 1));
        total += ways;
    }
    return total;
}

static int32_t query_size(const posi_layout *layout, const int32_t *row)
{
    int32_t size = 0;
    POSI_EACH (bit, layout, POSI_QUERIED)
        size += row[bit];
    return size;
}

static int32_t count_picks(const posi_layout *layout, const int32_t *row)
{
    if (posi_layout_count(layout, POSI_PICK) == 0)
        return 1;
    int32_t size = row ? query_size(layout, row) : layout->query_max;
    return MAX(size, 1);
}

double posi_choice_count(const posi_layout *layout, posi_decision decision, const int32_t *row)
{
    if (posi_choice_is_limited(layout, decision)) {
        if (!row)
            return layout->legality->masks->of[decision].most;
        const posi_case_menu *menu = posi_menu_open(layout, decision, row);
        return menu ? posi_menu_count(menu) : 1;
    }
    return decision == POSI_QUERY ? count_queries(layout)
                                  : count_picks(layout, row) * posi_action_count(layout);
}

static bool within_sets(const posi_layout *layout, posi_kind kind, const int32_t *row)
{
    POSI_EACH (var, layout, kind)
        if (row[var] < 0 || row[var] >= layout->vars[var].size)
            return false;
    return true;
}

/* Legal, but for the allows. */
static bool is_choice(const posi_layout *layout, posi_decision decision, const int32_t *row)
{
    if (decision == POSI_QUERY)
        return within_sets(layout, POSI_QUERIED, row) &&
               query_size(layout, row) >= layout->query_min &&
               query_size(layout, row) <= layout->query_max;
    POSI_EACH (pick, layout, POSI_PICK) {
        bool none = row[pick] == posi_layout_count(layout, POSI_QUERIED);
        if (!within_sets(layout, POSI_PICK, row) ||
            (none ? query_size(layout, row) > 0 : !row[layout->first[POSI_QUERIED] + row[pick]]))
            return false;
    }
    return within_sets(layout, POSI_ACTION, row);
}

bool posi_choice_is_legal(const posi_layout *layout, posi_decision decision, const int32_t *row)
{
    return is_choice(layout, decision, row) &&
           (!posi_choice_is_limited(layout, decision) || posi_menu_has(layout, decision, row));
}

posi_status posi_choice_check(const posi_layout *layout, posi_decision decision, const int32_t *row,
                              posi_error *err)
{
    if (!is_choice(layout, decision, row))
        return posi_fail(err, POSI_EINPUT, "the choice at step %d is not legal: %s", row[0] + 1,
                         decision == POSI_QUERY ? "the query has too few positions, or too many"
                         : within_sets(layout, POSI_ACTION, row)
                             ? "the pick must be one of the queried positions"
                             : "an action is outside its set");
    return posi_choice_is_legal(layout, decision, row)
               ? POSI_OK
               : posi_illegal_choice(layout, decision == POSI_ACT, row, err);
}

static void fill(int32_t *bits, int32_t from, int32_t ones, int32_t n)
{
    for (int32_t i = from; i < n; i++)
        bits[i] = i - from < ones;
}

static bool next_query(const posi_layout *layout, int32_t *row)
{
    int32_t *bits = row + layout->first[POSI_QUERIED];
    int32_t n = posi_layout_count(layout, POSI_QUERIED), at = n - 1, stuck = 0;
    for (; at >= 0 && bits[at]; at--)
        stuck++;
    while (at >= 0 && !bits[at])
        at--;
    /* Move the last position that can move, or else start on the next size. */
    if (at < 0 && stuck >= layout->query_max)
        return false;
    if (at >= 0)
        bits[at] = 0;
    fill(bits, at + 1, stuck + 1, n);
    return true;
}

/* The first queried position from `from` on, or the number of positions. */
static int32_t queried_from(const posi_layout *layout, const int32_t *row, int32_t from)
{
    int32_t n = posi_layout_count(layout, POSI_QUERIED);
    while (from < n && !row[layout->first[POSI_QUERIED] + from])
        from++;
    return MIN(from, n);
}

static bool next_act(const posi_layout *layout, int32_t *row)
{
    if (posi_layout_increment(layout, POSI_ACTION, row))
        return true;
    POSI_EACH (pick, layout, POSI_PICK) {
        int32_t next = queried_from(layout, row, row[pick] + 1);
        if (next < posi_layout_count(layout, POSI_QUERIED)) {
            row[pick] = next;
            return true;
        }
    }
    return false;
}

bool posi_choice_next(const posi_layout *layout, posi_decision decision, int32_t *row)
{
    if (posi_choice_is_limited(layout, decision)) {
        posi_case_menu *menu = posi_menu_open(layout, decision, row);
        return menu && posi_menu_next(menu, row);
    }
    return decision == POSI_QUERY ? next_query(layout, row) : next_act(layout, row);
}

static void put_pick(const posi_layout *layout, int64_t rank, int32_t *row)
{
    POSI_EACH (pick, layout, POSI_PICK)
        for (row[pick] = queried_from(layout, row, 0); rank > 0; rank--)
            row[pick] = queried_from(layout, row, row[pick] + 1);
}

void posi_choice_put(const posi_layout *layout, posi_decision decision, int64_t rank, int32_t *row)
{
    posi_case_menu *menu = menu_of(layout, decision, row);
    if (menu) {
        posi_menu_put(menu, rank, row);
        return;
    }
    if (decision == POSI_ACT) {
        int64_t actions = rank > 0 ? (int64_t)fmin(posi_action_count(layout), 0x1p62) : 1;
        put_pick(layout, rank / actions, row);
        posi_action_put(layout, rank % actions, row);
        return;
    }
    fill(row + layout->first[POSI_QUERIED], 0, layout->query_min,
         posi_layout_count(layout, POSI_QUERIED));
    while (rank-- > 0)
        next_query(layout, row);
}

int64_t posi_act_rank(const posi_layout *layout, const int32_t *row)
{
    if (!posi_choice_is_legal(layout, POSI_ACT, row))
        return -1;
    const posi_case_menu *menu = menu_of(layout, POSI_ACT, row);
    if (menu)
        return posi_menu_rank(menu, row);
    int64_t picks = 0;
    POSI_EACH (pick, layout, POSI_PICK)
        for (int32_t position = 0; position < row[pick]; position++)
            picks += row[layout->first[POSI_QUERIED] + position];
    return picks * (int64_t)posi_action_count(layout) + posi_action_rank(layout, row);
}

/* Each size is as likely as it has subsets. Dividing by the largest C(n, k) avoids overflow. */
static int32_t choose_size(const posi_layout *layout, int32_t n, posi_chooser *chooser)
{
    int32_t count = layout->query_max - layout->query_min + 1;
    if (count == 1)
        return layout->query_min;
    g_autofree double *probs = g_new(double, count);
    double peak = gsl_sf_lnchoose(n, CLAMP(n / 2, layout->query_min, layout->query_max)), total = 0;
    for (int32_t i = 0; i < count; i++)
        total += probs[i] = exp(gsl_sf_lnchoose(n, layout->query_min + i) - peak);
    posi_divide(probs, count, total);
    return layout->query_min + posi_choose(chooser, count, probs);
}

static void draw_query(const posi_layout *layout, int32_t *row, posi_chooser *chooser)
{
    int32_t *bits = row + layout->first[POSI_QUERIED];
    int32_t n = posi_layout_count(layout, POSI_QUERIED), wanted = choose_size(layout, n, chooser);
    /* Selection sampling reaches each subset by one path, as enumeration needs. */
    for (int32_t i = 0; i < n; i++) {
        double take = (double)wanted / (n - i);
        bits[i] = wanted == n - i ||
                  (wanted > 0 && posi_choose(chooser, 2, (double[]){take, 1 - take}) == 0);
        wanted -= bits[i];
    }
}

void posi_choice_draw(const posi_layout *layout, posi_decision decision, int32_t *row,
                      posi_chooser *chooser)
{
    if (posi_choice_is_limited(layout, decision)) {
        const posi_case_menu *menu = posi_menu_open(layout, decision, row);
        if (menu)
            posi_menu_draw(menu, row, chooser);
        else
            posi_choice_put(layout, decision, 0, row);
        return;
    }
    if (decision == POSI_QUERY) {
        draw_query(layout, row, chooser);
        return;
    }
    if (posi_layout_count(layout, POSI_PICK) > 0)
        put_pick(layout, posi_choose(chooser, count_picks(layout, row), NULL), row);
    POSI_EACH (action, layout, POSI_ACTION)
        row[action] = posi_choose(chooser, layout->vars[action].size, NULL);
}

posi_status posi_choice_best(const posi_layout *layout, posi_decision decision, int32_t *const *row,
                             double tie, posi_choice_score *score, void *context,
                             posi_best_choice *best, posi_error *err)
{
    int64_t rank = 0;
    POSI_EACH_CHOICE (layout, decision, *row) {
        double value;
        POSI_TRY(score(context, rank, &value, err));
        if (rank == 0 || value > best->value + tie * fabs(best->value))
            *best = (posi_best_choice){value, rank};
        rank++;
    }
    return POSI_OK;
}

static double gain_of(const double *const *gains, int32_t var, int32_t value)
{
    return gains[var] ? gains[var][value] : 0;
}

typedef struct {
    double loss; /* first, for posi_compare_doubles */
    int32_t bit;
} candidate;

static double maximise_query(const posi_layout *layout, const double *const *gains, int32_t *row)
{
    int32_t count = 0;
    double total = 0;
    g_autofree candidate *bits = g_new(candidate, posi_layout_count(layout, POSI_QUERIED) + 1);
    POSI_EACH (bit, layout, POSI_QUERIED)
        bits[count++] = (candidate){gain_of(gains, bit, 0) - gain_of(gains, bit, 1), bit};
    qsort(bits, (size_t)count, sizeof *bits, posi_compare_doubles);
    for (int32_t i = 0; i < count; i++) {
        row[bits[i].bit] = i < layout->query_min || (i < layout->query_max && bits[i].loss < 0);
        total += gain_of(gains, bits[i].bit, row[bits[i].bit]);
    }
    return total;
}

static double maximise_act(const posi_layout *layout, const double *const *gains, int32_t *row)
{
    double total = 0;
    posi_choice_put(layout, POSI_ACT, 0, row);
    for (int32_t var = layout->first[POSI_PICK]; var < layout->first[POSI_VISIBLE]; var++) {
        posi_kind kind = layout->vars[var].kind;
        if (!posi_kind_is_act(kind) || !gains[var])
            continue;
        int32_t end =
            kind == POSI_PICK ? posi_layout_count(layout, POSI_QUERIED) : layout->vars[var].size;
        for (int32_t value = row[var] + 1; value < end; value++) {
            double best = gains[var][row[var]];
            if ((kind == POSI_ACTION || row[layout->first[POSI_QUERIED] + value]) &&
                gains[var][value] > best + POSI_CHOICE_TIE * fabs(best))
                row[var] = value;
        }
        total += gains[var][row[var]];
    }
    return total;
}

double posi_choice_maximise(const posi_layout *layout, posi_decision decision,
                            const double *const *gains, int32_t *row)
{
    posi_case_menu *menu = menu_of(layout, decision, row);
    if (menu)
        return posi_menu_maximise(menu, gains, row);
    return (decision == POSI_QUERY ? maximise_query : maximise_act)(layout, gains, row);
}
