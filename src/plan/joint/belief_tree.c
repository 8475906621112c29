/* belief_tree.c - Forward search: list the beliefs that can be reached, layer by layer. */
#include "plan/joint/belief_tree.h"

#include "plan/joint/tail.h"

#include <math.h>

/* The work of storing a belief, beyond that of reading it. */
enum { STORING = 250, LEAST_BUDGET = 5000 };

/* A branch's successors are listed together; `mass` is negated on the last. A branch that has none
 * gets one entry with no child. */
typedef struct {
    double mass;
    int32_t child;
} successor;

typedef struct {
    double value;
    size_t first;   /* of its successors */
    int32_t choice; /* the best */
    int32_t plan;   /* one more than its node in the graph, or 0 if the policy never comes here */
} node;

struct posi_belief_tree {
    posi_sites *sites;
    posi_budget *budget;
    posi_belief_store beliefs;
    node *nodes;
    successor *successors;
    size_t nsuccessors;
    int32_t front, open; /* the latest layer of beliefs, and the first of them */
    double cost;         /* of going on from it */
    posi_tail tail;
    double tail_cost; /* of its latest layer, or twice what proved too little for the next */
    posi_alpha_set *alpha_sets;
    posi_graph graph;
    double *rewards, *futures;
};

static void measure_front(posi_belief_tree *self)
{
    self->cost = 0;
    for (int32_t id = self->open; id < self->beliefs.count; id++) {
        const posi_stored_belief *stored = &self->beliefs.items[id];
        const posi_menu *menu = self->sites->sites[stored->site].menu;
        double share = (double)stored->belief.count / menu->size;
        for (int32_t b = 0; b < menu->nbranches; b++) {
            double flows = share * menu->branches[b].nentries;
            self->cost += 40 + 12 * flows + STORING * MIN(flows, menu->branches[b].count);
        }
    }
}

posi_status posi_belief_tree_new(posi_sites *sites, posi_budget *budget, posi_belief_tree **out,
                                 posi_error *err)
{
    g_autoptr(posi_belief_tree) self = NULL;
    POSI_TRY(POSI_NEW(self, 1, err));
    *self = (posi_belief_tree){.sites = sites, .budget = budget};
    POSI_TRY(posi_alpha_sets_new(sites, &self->alpha_sets, err));
    self->tail = (posi_tail){sites, self->alpha_sets, &self->graph, budget, .back = sites->nlayers};
    POSI_TRY(POSI_NEW(self->rewards, 2 * (size_t)sites->most_choices, err));
    self->futures = self->rewards + sites->most_choices;
    /* Each root has a site of its own, so it keeps its number. */
    for (int32_t r = 0, id; r < sites->nroots; r++)
        POSI_TRY(posi_belief_store_add(&self->beliefs, sites->roots[r].site, sites->roots[r].belief,
                                       &id, err));
    measure_front(self);
    *out = g_steal_pointer(&self);
    return POSI_OK;
}

void posi_belief_tree_free(posi_belief_tree *self)
{
    if (!self)
        return;
    posi_belief_store_clear(&self->beliefs);
    POSI_FREE(self->nodes, self->successors, self->rewards);
    posi_alpha_sets_free(self->sites, self->alpha_sets);
    posi_graph_clear(&self->graph);
    posi_free(self);
}

double posi_belief_tree_outlook(const posi_belief_tree *self, int32_t layers)
{
    /* At the end, each successor is held against the vectors of its site. */
    const posi_sites *sites = self->sites;
    int32_t back = self->tail.back;
    const posi_tiled *matrix =
        back < sites->nlayers ? &self->alpha_sets[sites->layers[back]].matrix : NULL;
    double scans =
        matrix ? 0.25 * matrix->count * MIN(matrix->rows + 4, STORING / 12) / STORING : 0;
    double each = MIN(self->cost, self->tail_cost);
    int32_t left = MAX(back - self->front - 1, 0);
    return left > layers ? each * layers : each * left + self->cost * (0.3 + scans);
}

static posi_status expand(posi_belief_tree *self, int32_t id, posi_error *err)
{
    posi_stored_belief stored = self->beliefs.items[id];
    const posi_site *site = &self->sites->sites[stored.site];
    const posi_menu *menu = site->menu;
    self->nodes[id].first = self->nsuccessors;
    POSI_TRY(
        POSI_GROW(self->successors, self->nsuccessors + menu->noutcomes + menu->nbranches, err));
    for (int32_t b = 0; b < menu->nbranches; b++) {
        int32_t count =
            posi_sites_push(self->sites, menu, &menu->branches[b], stored.belief, self->budget);
        if (count == 0)
            self->successors[self->nsuccessors++] = (successor){-1, -1};
        for (int32_t k = 0; k < count; k++) {
            const posi_successor *next = &self->sites->successors[k];
            successor *entry = &self->successors[self->nsuccessors++];
            entry->mass = k == count - 1 ? -next->mass : next->mass;
            POSI_TRY(posi_belief_store_add(&self->beliefs, site->next[next->outcome], next->belief,
                                           &entry->child, err));
            self->budget->spent += STORING + 8 * next->belief.count;
        }
    }
    return POSI_OK;
}

static double tail_value(posi_belief_tree *self, const posi_site *site, const posi_successor *next,
                         int32_t *plan)
{
    posi_alpha_set *set = &self->alpha_sets[site->next[next->outcome]];
    int32_t slot;
    double value =
        posi_alpha_set_value(set, next->belief, &(posi_best_vector){0}, &slot, self->budget);
    *plan = set->notes[slot].plan;
    return value;
}

static void find_futures(posi_belief_tree *self, int32_t id, const posi_site *site)
{
    const posi_menu *menu = site->menu;
    size_t entry = self->nodes[id].first;
    for (int32_t b = 0, plan; b < menu->nbranches; b++) {
        double sum = 0;
        if (id >= self->open) {
            int32_t count = posi_sites_push(self->sites, menu, &menu->branches[b],
                                            self->beliefs.items[id].belief, self->budget);
            const posi_successor *next = self->sites->successors;
            for (int32_t k = 0; k < count; k++)
                sum += next[k].mass * tail_value(self, site, &next[k], &plan);
        } else {
            successor next;
            do {
                next = self->successors[entry++];
                sum += next.child < 0 ? 0 : fabs(next.mass) * self->nodes[next.child].value;
            } while (next.mass > 0);
        }
        self->futures[b] = menu->discount * sum;
    }
}

static void evaluate(posi_belief_tree *self, int32_t id)
{
    const posi_stored_belief *stored = &self->beliefs.items[id];
    const posi_site *site = &self->sites->sites[stored->site];
    const posi_menu *menu = site->menu;
    find_futures(self, id, site);
    posi_sparse_expect(stored->belief, menu->rewards, menu->nchoices, self->rewards);
    self->budget->spent += 20 + 2.0 * stored->belief.count * menu->nchoices;
    node *at = &self->nodes[id];
    for (int32_t c = 0; c < menu->nchoices; c++) {
        double value = self->rewards[c] + self->futures[menu->branch_of[c]];
        if (c == 0 || value > at->value) {
            at->value = value;
            at->choice = c;
        }
    }
}

/* Give a belief its plan. Until the children have theirs, an edge holds -1 - the child. */
static posi_status add_plan(posi_belief_tree *self, int32_t id, posi_error *err)
{
    const posi_stored_belief *stored = &self->beliefs.items[id];
    const posi_site *site = &self->sites->sites[stored->site];
    node *at = &self->nodes[id];
    int32_t b = site->menu->branch_of[at->choice], plan;
    int32_t count = posi_sites_push(self->sites, site->menu, &site->menu->branches[b],
                                    stored->belief, self->budget);
    POSI_TRY(posi_site_plan(site, at->choice, count, &self->graph, &plan, err));
    at->plan = plan + 1;
    size_t entry = at->first;
    while (id < self->open && b > 0)
        b -= self->successors[entry++].mass < 0;
    for (int32_t k = 0; k < count; k++) {
        const posi_successor *next = &self->sites->successors[k];
        posi_edge *edge = &posi_numbered_edges(&self->graph, plan)[k];
        edge->signal = site->menu->outcomes[next->outcome].signal;
        if (id >= self->open) {
            tail_value(self, site, next, &edge->node);
        } else {
            int32_t child = self->successors[entry + k].child;
            edge->node = -1 - child;
            self->nodes[child].plan = 1;
        }
    }
    return POSI_OK;
}

static posi_status finish(posi_belief_tree *self, posi_solution *out, posi_error *err)
{
    const posi_sites *sites = self->sites;
    posi_graph *graph = &self->graph;
    for (int32_t id = self->beliefs.count - 1; id >= 0; id--) {
        if (posi_budget_over(self->budget))
            return POSI_OK;
        evaluate(self, id);
    }
    int32_t start;
    POSI_TRY(posi_numbered_add(graph, 0, -1, sites->nroots, &start, err));
    double value = 0;
    for (int32_t r = 0; r < sites->nroots; r++) {
        posi_numbered_edges(graph, start)[r] = (posi_edge){sites->roots[r].visible, -1 - r};
        self->nodes[r].plan = 1;
        value += sites->roots[r].mass * self->nodes[r].value;
    }
    for (int32_t id = 0; id < self->beliefs.count; id++)
        if (self->nodes[id].plan)
            POSI_TRY(add_plan(self, id, err));
    for (int32_t plan = start; plan < graph->count; plan++) {
        posi_edge *edges = posi_numbered_edges(graph, plan);
        for (int32_t i = 0; i < graph->nodes[plan].nedges; i++)
            if (edges[i].node < 0)
                edges[i].node = self->nodes[-1 - edges[i].node].plan - 1;
    }
    POSI_TRY(posi_numbered_policy(graph, start, sites->flat, &out->policy, err));
    out->lower = value;
    out->upper = value + self->tail.loss;
    out->method = "forward search";
    return POSI_OK;
}

posi_status posi_belief_tree_step(posi_belief_tree *self, double gap, posi_solution *out,
                                  posi_error *err)
{
    int32_t end = self->beliefs.count, back = self->tail.back, nlayers = self->sites->nlayers;
    POSI_TRY(POSI_GROW(self->nodes, end, err));
    if (self->front + 1 >= back)
        return finish(self, out, err);
    /* Whichever end is cheaper goes on. */
    if (self->tail_cost <= self->cost) {
        double allowance = MIN(self->cost, 8 * self->tail_cost) + LEAST_BUDGET;
        double before = self->budget->spent;
        POSI_TRY(posi_tail_extend(&self->tail, gap / nlayers, allowance, err));
        self->tail_cost = self->tail.back < back ? self->budget->spent - before : 2 * allowance;
        return POSI_OK;
    }
    for (; self->open < end; self->open++) {
        if (posi_budget_over(self->budget))
            return POSI_OK;
        POSI_TRY(expand(self, self->open, err));
    }
    self->front++;
    measure_front(self);
    return POSI_OK;
}
