/* stationary.c - Policy iteration for one arm.
 *
 * A policy's cycles pass through few HUBS as a rule: the beliefs just after a query. In depth-first
 * order every other vertex is a combination of those, so only a small system remains. It is solved
 * without subtraction, as by Grassmann, Taksar and Heyman, which keeps the digits near discount 1.
 * With many hubs the general solver of chains takes over. */
#include "plan/arms/stationary.h"

#include "base/chain.h"

#include <math.h>

enum { UNMET = -3, ON_PATH = -2, PLAIN = -1, MOST_HUBS = 64, MOST_ROUNDS = 200 };
enum { VERTEX_WORK = 25, OPTION_WORK = 10 };

void posi_stationary_work_clear(posi_stationary_work *work)
{
    POSI_FREE(work->order, work->hub_of, work->stack, work->rows, work->hubs, work->net);
}

void posi_stationary_clear(posi_stationary *self)
{
    POSI_FREE(self->policy, self->values);
}

/* List the vertices so that each comes after those that it leads to, but for hubs. Count those. */
static int32_t find_hubs(const posi_stationary *s, posi_stationary_work *w)
{
    const posi_arm_options *from = &s->from;
    int32_t nhubs = 0, listed = 0, *hub_of = w->hub_of, *top = w->stack;
    for (int32_t v = 0; v < from->nvertices; v++)
        hub_of[v] = UNMET;
    for (int32_t root = 0; root < from->nvertices; root++) {
        /* The stack has each vertex on the path, and its next link. */
        for (int32_t entered = hub_of[root] == UNMET ? root : -1; entered >= 0 || top > w->stack;) {
            if (entered >= 0) {
                hub_of[entered] = ON_PATH;
                *top++ = entered;
                *top++ = from->options[s->policy[entered]].first;
            }
            int32_t v = top[-2], end = from->options[s->policy[v] + 1].first;
            for (entered = -1; entered < 0 && top[-1] < end;) {
                int32_t to = from->links[top[-1]++].to;
                if (hub_of[to] == ON_PATH)
                    hub_of[to] = nhubs++;
                entered = hub_of[to] == UNMET ? to : -1;
            }
            if (entered < 0) {
                hub_of[v] = MAX(hub_of[v], PLAIN);
                w->order[listed++] = v;
                top -= 2;
            }
        }
    }
    return nhubs;
}

/* A vertex's row: its chance of coming next to each hub, that of ending first, and its amounts. */
__attribute__((always_inline)) static inline void
reduce(const posi_stationary *s, posi_stationary_work *w, int32_t nhubs, int32_t width)
{
    const posi_arm_options *from = &s->from;
    size_t length = (size_t)nhubs + 1 + width;
    for (int32_t i = 0; i < from->nvertices; i++) {
        int32_t v = w->order[i], option = s->policy[v];
        double *row = w->rows + v * length, factor = posi_stationary_factor(s, option);
        for (int32_t k = 0; k < nhubs; k++)
            row[k] = 0;
        row[nhubs] = 1 - factor;
        for (int32_t c = 0; c < width; c++)
            row[nhubs + 1 + c] = posi_option_amounts(from, option)[c];
        POSI_EACH_ARM_LINK (link, from, option) {
            const double *later = w->rows + link->to * length;
            double chance = factor * link->prob;
            if (w->hub_of[link->to] >= 0)
                row[w->hub_of[link->to]] += chance;
            else
                for (size_t k = 0; k < length; k++)
                    row[k] += chance * later[k];
        }
        if (w->hub_of[v] >= 0)
            memcpy(w->hubs + w->hub_of[v] * length, row, length * sizeof *row);
    }
}

/* Leave each hub's values in place of its amounts. */
static void solve_hubs(double *hubs, int32_t nhubs, int32_t width)
{
    size_t length = (size_t)nhubs + 1 + width;
    for (int32_t k = 0; k < nhubs; k++) {
        double *own = hubs + k * length, *rest = own + k + 1;
        posi_divide(rest, (int64_t)length - k - 1, posi_sum(rest, nhubs - k));
        for (double *other = own + length; other < hubs + nhubs * length; other += length)
            for (size_t j = (size_t)k + 1; other[k] != 0 && j < length; j++)
                other[j] += other[k] * own[j];
    }
    for (int32_t k = nhubs - 1; k >= 0; k--)
        for (int32_t j = k + 1; j < nhubs; j++)
            for (size_t c = (size_t)nhubs + 1; c < length; c++)
                hubs[k * length + c] += hubs[k * length + j] * hubs[j * length + c];
}

__attribute__((always_inline)) static inline void
find_values(posi_stationary *s, posi_stationary_work *w, int32_t nhubs, int32_t width)
{
    size_t length = (size_t)nhubs + 1 + width;
    reduce(s, w, nhubs, width);
    solve_hubs(w->hubs, nhubs, width);
    for (int32_t v = 0; v < s->from.nvertices; v++) {
        const double *row = w->rows + v * length;
        for (int32_t c = 0; c < width; c++) {
            double value = row[nhubs + 1 + c];
            for (int32_t k = 0; k < nhubs; k++)
                value += row[k] * w->hubs[k * length + nhubs + 1 + c];
            s->values[(size_t)v * width + c] = value;
        }
    }
}

static posi_status solve_by_hubs(posi_stationary *s, posi_stationary_work *w, int32_t nhubs,
                                 posi_error *err)
{
    int32_t width = s->from.width;
    size_t length = (size_t)nhubs + 1 + width;
    POSI_TRY(POSI_GROW(w->rows, s->from.nvertices * length, err));
    POSI_TRY(POSI_GROW(w->hubs, nhubs * length + 1, err));
    /* The usual sizes, as constants that the compiler can unroll. */
    if (width == 2 && nhubs == 1)
        find_values(s, w, 1, 2);
    else if (width == 2 && nhubs == 2)
        find_values(s, w, 2, 2);
    else
        find_values(s, w, nhubs, width);
    s->spent += s->from.nvertices * (VERTEX_WORK + 2.0 * nhubs * width) +
                (double)length * (s->from.nlinks + nhubs * nhubs / 2.0);
    return POSI_OK;
}

static posi_status solve_as_chain(posi_stationary *s, posi_stationary_work *w, posi_error *err)
{
    const posi_arm_options *from = &s->from;
    size_t size = (size_t)from->nvertices * from->width;
    g_auto(posi_chain) chain = {0};
    posi_budget budget = posi_budget_new(INFINITY, INFINITY);
    POSI_TRY(POSI_GROW(w->rows, 2 * size, err));
    for (int32_t v = 0; v < from->nvertices; v++) {
        double factor = posi_stationary_factor(s, s->policy[v]);
        POSI_EACH_ARM_LINK (link, from, s->policy[v])
            if (factor * link->prob > 0)
                POSI_TRY(posi_chain_link(&chain, link->to, factor * link->prob, err));
        POSI_TRY(posi_chain_add(&chain, 1 - factor, err));
        memcpy(w->rows + (size_t)v * from->width, posi_option_amounts(from, s->policy[v]),
               sizeof(double) * from->width);
    }
    POSI_TRY(
        posi_chain_solve(&chain, from->width, w->rows, &budget, w->rows + size, s->values, err));
    s->spent += budget.spent + (double)VERTEX_WORK * from->nlinks;
    return POSI_OK;
}

posi_status posi_stationary_evaluate(posi_stationary *s, posi_stationary_work *w, posi_error *err)
{
    size_t count = (size_t)s->from.nvertices;
    if (!s->policy) {
        POSI_TRY(POSI_NEW(s->values, count * s->from.width, err));
        POSI_TRY(POSI_NEW(s->policy, count, err));
        for (size_t v = 0; v < count; v++)
            for (s->policy[v] = s->from.first[v]; s->barred && s->barred[s->policy[v]];)
                s->policy[v]++;
    }
    POSI_TRY(POSI_GROW(w->order, count, err));
    POSI_TRY(POSI_GROW(w->hub_of, count, err));
    POSI_TRY(POSI_GROW(w->stack, 2 * count, err));
    int32_t nhubs = find_hubs(s, w);
    POSI_TRY(nhubs <= MOST_HUBS ? solve_by_hubs(s, w, nhubs, err) : solve_as_chain(s, w, err));
    return posi_poll(err);
}

/* From the last vertex to the first, so that what one gains is seen by those that lead to it. */
static bool improve(posi_stationary *s, const double *weights, double *net)
{
    const posi_arm_options *from = &s->from;
    bool changed = false;
    for (int32_t v = 0; v < from->nvertices; v++)
        net[v] = posi_dot(weights, s->values + (size_t)v * from->width, from->width);
    for (int32_t v = from->nvertices - 1; v >= 0; v--) {
        double best = -INFINITY, present = 0, size = 0;
        int32_t chosen = s->policy[v];
        POSI_EACH_OPTION (option, from, v) {
            double worth = posi_dot(weights, posi_option_amounts(from, option), from->width) +
                           posi_stationary_factor(s, option) * posi_option_mean(from, option, net);
            present = option == s->policy[v] ? worth : present;
            if (worth > best && !(s->barred && s->barred[option])) {
                best = worth;
                chosen = option;
            }
        }
        for (int32_t c = 0; best > present && c < from->width; c++)
            size += fabs(weights[c] * s->values[(size_t)v * from->width + c]);
        bool better = best - present > POSI_VALUE_ROUNDING * (size + fabs(best));
        s->policy[v] = better ? chosen : s->policy[v];
        net[v] = better ? best : present;
        changed |= better;
    }
    s->spent += (double)OPTION_WORK * from->noptions + 3.0 * from->nlinks;
    return changed;
}

posi_status posi_stationary_optimise(posi_stationary *s, const double *weights,
                                     posi_stationary_work *w, posi_error *err)
{
    if (!s->policy)
        POSI_TRY(posi_stationary_evaluate(s, w, err));
    POSI_TRY(POSI_GROW(w->net, s->from.nvertices, err));
    for (int32_t round = 0; round < MOST_ROUNDS && improve(s, weights, w->net); round++)
        POSI_TRY(posi_stationary_evaluate(s, w, err));
    return POSI_OK;
}
