/* sums.c - Guess the weights of a sum, and test them on the diagram.
 *
 * For any weights, one pass gives the least and the greatest sum of a legal case, and shows which
 * ways of being illegal fall outside those. The guesses are the variables' own values, together and
 * then array by array. Failing those, values that legal cases take equally often must weigh the
 * same, and cutting planes find the weights that best separate the legal from the illegal. */
#include "model/sums.h"

#include "base/master.h"
#include "base/process.h"

#include <math.h>
#include <stdlib.h>

enum { YES, NO, MOST_EDGES = 1 << 25, MOST_CLASSES = 24, CUTS_FOR_A_CLASS = 30 };
#define SAME_ODDS 1e-7
#define NEVER 1e3 /* the log-odds of a value that no case takes */
#define ROUNDING 1e-9

typedef struct {
    int32_t from, to, slot; /* the last is that of the value's weight */
} edge;

/* Of the paths from the root to a vertex. */
typedef struct {
    double sum[2];   /* the least and the greatest */
    int32_t last[2]; /* the edges by which those arrive */
} arrival;

/* The diagram, with an edge for each value. Its vertices are YES, NO, and then the tests, the root
 * last. Edges are listed from the root down. */
typedef struct {
    const posi_layout *layout;
    posi_sums *sums;
    int32_t nvertices, nedges, nslots;
    int32_t *level; /* by vertex: the place of its variable in `vars` */
    edge *edges;
    bool *explained; /* by edge into NO: some bound rules out all its paths */
    arrival *arrivals;
    double (*rest)[2]; /* by level: the least and the greatest sum from there on */
} reading;

static void reading_clear(reading *r)
{
    POSI_FREE(r->level, r->edges, r->explained, r->arrivals, r->rest);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reading, reading_clear)

static void drop_bounds(posi_sums *sums)
{
    while (sums->count > 0)
        posi_free(sums->bounds[--sums->count].weights);
}

void posi_sums_clear(posi_sums *sums)
{
    drop_bounds(sums);
    POSI_FREE(sums->vars, sums->first, sums->bounds);
}

static posi_status list_vars(reading *r, const posi_listing *list, posi_error *err)
{
    posi_sums *s = r->sums;
    int32_t count = 0;
    POSI_TRY(POSI_NEW(s->vars, list->count, err));
    for (int32_t i = 0; i < list->count; i++)
        if (list->nodes[i]->var != POSI_LEAF)
            s->vars[count++] = list->nodes[i]->var;
    qsort(s->vars, (size_t)count, sizeof *s->vars, posi_compare_int32);
    POSI_TRY(POSI_NEW(s->first, (size_t)count + 1, err));
    for (int32_t i = 0; i < count; i++) {
        if (i > 0 && s->vars[i] == s->vars[s->nvars - 1])
            continue;
        s->vars[s->nvars++] = s->vars[i];
        s->first[s->nvars] = r->nslots += r->layout->vars[s->vars[i]].size;
    }
    return POSI_OK;
}

static posi_status lay_out(reading *r, const posi_node *root, posi_error *err)
{
    const posi_sums *s = r->sums;
    g_auto(posi_listing) list = {0};
    POSI_TRY(posi_diagram_nodes(root, &list.nodes, &list.count, err));
    double nedges = 0;
    int32_t least = root->id;
    for (int32_t i = 0; i < list.count; i++) {
        if (list.nodes[i]->var == POSI_LEAF)
            continue;
        nedges += r->layout->vars[list.nodes[i]->var].size;
        least = MIN(least, list.nodes[i]->id);
    }
    if (nedges > MOST_EDGES)
        return posi_fail(err, POSI_ELIMIT, "an allow is too large to read as a sum");
    POSI_TRY(list_vars(r, &list, err));
    POSI_SCRATCH(int32_t, vertex_of, (size_t)(root->id - least) + 1, err);
    POSI_TRY(POSI_NEW(r->level, (size_t)list.count + 2, err));
    POSI_TRY(POSI_NEW(r->edges, (size_t)nedges, err));
    r->level[YES] = r->level[NO] = s->nvars;
    r->nvertices = 2;
    edge *e = r->edges + (r->nedges = (int32_t)nedges);
    for (int32_t i = 0; i < list.count; i++) {
        const posi_node *node = list.nodes[i];
        if (node->var == POSI_LEAF)
            continue;
        int32_t from = vertex_of[node->id - least] = r->nvertices++;
        int32_t level = r->level[from] = posi_last_at_most(s->vars, s->nvars, node->var);
        for (int32_t slot = s->first[level]; slot < s->first[level + 1]; slot++) {
            const posi_node *child = posi_diagram_child(node, slot - s->first[level]);
            *--e = (edge){from,
                          child->var != POSI_LEAF ? vertex_of[child->id - least]
                          : child->mean != 0      ? YES
                                                  : NO,
                          slot};
        }
    }
    POSI_TRY(POSI_NEW(r->explained, r->nedges, err));
    POSI_TRY(POSI_NEW(r->arrivals, r->nvertices, err));
    return POSI_NEW(r->rest, (size_t)s->nvars + 1, err);
}

/* The slot of a level's lightest value if `side` is 0, and otherwise of its heaviest. */
static int32_t extreme_slot(const reading *r, const double *weights, int32_t level, int side)
{
    int32_t best = r->sums->first[level];
    for (int32_t slot = best + 1; slot < r->sums->first[level + 1]; slot++)
        if (side ? weights[slot] > weights[best] : weights[slot] < weights[best])
            best = slot;
    return best;
}

static double sum_through(const reading *r, const double *weights, const edge *e, int side)
{
    return r->arrivals[e->from].sum[side] + weights[e->slot] +
           r->rest[r->level[e->from] + 1][side] - r->rest[r->level[e->to]][side];
}

static void weigh_paths(reading *r, const double *weights)
{
    for (int32_t level = r->sums->nvars - 1; level >= 0; level--)
        for (int side = 0; side < 2; side++)
            r->rest[level][side] =
                r->rest[level + 1][side] + weights[extreme_slot(r, weights, level, side)];
    for (int32_t vertex = 0; vertex + 1 < r->nvertices; vertex++)
        r->arrivals[vertex] = (arrival){.sum = {INFINITY, -INFINITY}};
    for (int32_t i = 0; i < r->nedges; i++) {
        arrival *to = &r->arrivals[r->edges[i].to];
        for (int side = 0; side < 2; side++) {
            double sum = sum_through(r, weights, &r->edges[i], side);
            if (side ? sum > to->sum[side] : sum < to->sum[side]) {
                to->sum[side] = sum;
                to->last[side] = i;
            }
        }
    }
}

/* Keep the bounds on the sum with these weights, if they rule anything out. */
static posi_status try_weights(reading *r, const double *weights, posi_error *err)
{
    posi_sums *s = r->sums;
    weigh_paths(r, weights);
    double low = r->arrivals[YES].sum[0], high = r->arrivals[YES].sum[1];
    double slack = ROUNDING * (r->rest[0][1] - r->rest[0][0]);
    if (low <= r->rest[0][0] + slack && high >= r->rest[0][1] - slack)
        return posi_poll(err);
    s->exact = true;
    for (int32_t i = 0; i < r->nedges; i++)
        if (r->edges[i].to == NO)
            s->exact &= r->explained[i] |=
                sum_through(r, weights, &r->edges[i], 0) > high + slack ||
                sum_through(r, weights, &r->edges[i], 1) < low - slack;
    POSI_TRY(POSI_APPEND(s->bounds, s->count, err, (posi_sum_bound){NULL, low, high}));
    POSI_TRY(POSI_NEW(s->bounds[s->count - 1].weights, r->nslots, err));
    memcpy(s->bounds[s->count - 1].weights, weights, sizeof *weights * r->nslots);
    return POSI_OK;
}

/* The sum of the variables from level `first` up to `end`. A value that is no number counts by its
 * place in its set. */
static posi_status try_values(reading *r, int32_t first, int32_t end, posi_error *err)
{
    const posi_sums *s = r->sums;
    POSI_SCRATCH(double, weights, r->nslots, err);
    for (int32_t level = first; level < end; level++) {
        const posi_var *var = &r->layout->vars[s->vars[level]];
        for (int32_t value = 0; value < var->size; value++) {
            posi_label label = posi_set_label(var->set, value);
            weights[s->first[level] + value] =
                label.type == POSI_LABEL_NUMBER && isfinite(label.number) ? label.number : value;
        }
    }
    return try_weights(r, weights, err);
}

static posi_status try_arrays(reading *r, posi_error *err)
{
    const posi_sums *s = r->sums;
    for (int32_t first = 0, end; first < s->nvars; first = end) {
        const posi_var *var = &r->layout->vars[s->vars[first]];
        for (end = first + 1; end < s->nvars; end++)
            if (!posi_var_same_array(var, &r->layout->vars[s->vars[end]]))
                break;
        if (end - first > 1 && end - first < s->nvars)
            POSI_TRY(try_values(r, first, end, err));
    }
    return POSI_OK;
}

static double log_of_sum(double a, double b)
{
    return fmax(a, b) + (isinf(fmin(a, b)) ? 0 : log1p(exp(-fabs(a - b))));
}

static int32_t values_at(const reading *r, int32_t level)
{
    return r->sums->first[level + 1] - r->sums->first[level];
}

/* By vertex, the logarithm of the chance that values drawn uniformly lead on to `leaf`. */
static double find_chances(const reading *r, int32_t leaf, double *logs)
{
    posi_fill(logs, r->nvertices, -INFINITY);
    logs[leaf] = 0;
    for (const edge *e = r->edges + r->nedges; e-- > r->edges;)
        logs[e->from] =
            log_of_sum(logs[e->from], logs[e->to] - log(values_at(r, r->level[e->from])));
    return logs[r->nvertices - 1];
}

/* How much less a value suits a legal case than its variable's best value does, as log-odds. They
 * are taken among the legal cases or the illegal ones, whichever are fewer. */
static posi_status find_odds(const reading *r, double *odds, posi_error *err)
{
    const posi_sums *s = r->sums;
    POSI_SCRATCH(double, logs, r->nvertices, err);
    POSI_SCRATCH(double, flow, r->nvertices, err);
    bool legal = find_chances(r, YES, logs) < -M_LN2;
    if (!legal)
        find_chances(r, NO, logs);
    flow[r->nvertices - 1] = 1;
    for (const edge *e = r->edges; e < r->edges + r->nedges; e++) {
        if (flow[e->from] == 0)
            continue;
        double share = exp(logs[e->to] - logs[e->from]) / values_at(r, r->level[e->from]);
        flow[e->to] += flow[e->from] * share;
        odds[e->slot] += flow[e->from] * share;
    }
    for (int32_t level = 0; level < s->nvars; level++) {
        double *own = odds + s->first[level];
        int32_t size = values_at(r, level);
        double untested = fmax(1 - posi_sum(own, size), 0) / size;
        for (int32_t x = 0; x < size; x++)
            own[x] = (legal ? -1 : 1) * fmax(log(own[x] + untested), -NEVER);
        double best = odds[extreme_slot(r, odds, level, 0)];
        for (int32_t x = 0; x < size; x++)
            own[x] = own[x] - best < SAME_ODDS ? 0 : own[x] - best;
    }
    return POSI_OK;
}

/* Number the distinct odds from 1; those of 0 are class 0. Stops past the most. */
static int32_t classify(const reading *r, const double *odds, int32_t *class_of)
{
    double met[MOST_CLASSES + 2] = {0};
    int32_t count = 0;
    for (int32_t slot = 0; slot < r->nslots && count <= MOST_CLASSES; slot++) {
        int32_t class = 0;
        while (class <= count && fabs(met[class] - odds[slot]) >= SAME_ODDS)
            class ++;
        if (class > count)
            met[++count] = odds[slot];
        class_of[slot] = class;
    }
    return count;
}

/* Count by class the values of the lightest illegal case, less those of the heaviest legal one. */
static void find_cut(const reading *r, const double *weights, const int32_t *class_of, double *cut)
{
    for (int side = 0; side < 2; side++) {
        for (int32_t vertex = side ? YES : NO; vertex != r->nvertices - 1;) {
            const edge *e = &r->edges[r->arrivals[vertex].last[side]];
            for (int32_t level = r->level[e->from]; level < r->level[vertex]; level++)
                cut[class_of[level == r->level[e->from] ? e->slot
                                                        : extreme_slot(r, weights, level, side)]] +=
                    side ? -1 : 1;
            vertex = e->from;
        }
    }
    cut[0] = 0;
}

/* Replace the odds by the weights that leave the widest margin, scaled to make it 1, if there are
 * any. They are the prices of the mixture of cuts whose largest entry is least. */
static posi_status separate(reading *r, double *odds, posi_error *err)
{
    POSI_SCRATCH(int32_t, class_of, r->nslots, err);
    int32_t count = classify(r, odds, class_of), most = CUTS_FOR_A_CLASS * count;
    if (count == 0 || count > MOST_CLASSES)
        return POSI_OK;
    POSI_SCRATCH(double, weights, r->nslots, err);
    POSI_SCRATCH(double, block, (size_t)most *(count + 2) + count, err);
    posi_master master = {count, .prices = block, .weights = block + count,
                          .columns = block + count + most};
    memcpy(weights, odds, sizeof *odds * r->nslots);
    while (master.count < most) {
        POSI_TRY(posi_poll(err));
        weigh_paths(r, weights);
        double margin = r->arrivals[NO].sum[0] - r->arrivals[YES].sum[1];
        if (master.count > 0 && margin >= master.excess * (1 - SAME_ODDS)) {
            for (int32_t slot = 0; slot < r->nslots; slot++) {
                double weight = weights[slot] / margin;
                odds[slot] = fabs(weight - round(weight)) < SAME_ODDS ? round(weight) : weight;
            }
            break;
        }
        find_cut(r, weights, class_of, posi_master_column(&master, master.count++));
        POSI_TRY(posi_master_solve(&master, -1, err));
        if (master.excess == 0)
            break;
        for (int32_t slot = 0; slot < r->nslots; slot++)
            weights[slot] = class_of[slot] ? master.prices[class_of[slot] - 1] : 0;
    }
    return POSI_OK;
}

static posi_status try_odds(reading *r, posi_error *err)
{
    POSI_SCRATCH(double, odds, r->nslots, err);
    POSI_TRY(find_odds(r, odds, err));
    POSI_TRY(separate(r, odds, err));
    return try_weights(r, odds, err);
}

/* Forget the bounds before the latest, and what they explained. */
static posi_status keep_latest(reading *r, posi_error *err)
{
    posi_auto double *weights = g_steal_pointer(&r->sums->bounds[r->sums->count - 1].weights);
    drop_bounds(r->sums);
    memset(r->explained, 0, (size_t)r->nedges);
    return try_weights(r, weights, err);
}

posi_status posi_sums_find(const posi_layout *layout, const posi_node *root, posi_sums *out,
                           posi_error *err)
{
    out->exact = root->var == POSI_LEAF;
    if (out->exact)
        return POSI_OK;
    g_auto(reading) r = {.layout = layout, .sums = out};
    POSI_TRY(lay_out(&r, root, err));
    POSI_TRY(try_values(&r, 0, out->nvars, err));
    if (!out->exact)
        POSI_TRY(try_arrays(&r, err));
    if (out->exact)
        return POSI_OK;
    /* Weights that explain it all make the other bounds needless. */
    int32_t before = out->count;
    memset(r.explained, 0, (size_t)r.nedges);
    POSI_TRY(try_odds(&r, err));
    return out->exact && before > 0 ? keep_latest(&r, err) : POSI_OK;
}
