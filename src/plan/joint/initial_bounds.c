/* initial_bounds.c - Blind policies from below, and Hauskrecht's fast informed bound from above. */
#include "plan/joint/initial_bounds.h"

#include "base/vector.h"

#include <math.h>

enum { MOST_BLIND = 16 };

/* How one sweep changed the values. */
typedef struct {
    double rise, fall, largest;
} changes;

typedef struct iteration {
    posi_sites *sites;
    posi_budget *budget;
    void (*update)(const struct iteration *self, int32_t site, changes *seen);
    double *scratch;
    posi_upper_bound *bounds; /* for the upper bound */
    int32_t repeated;         /* for a lower bound, with the three below */
    int32_t *chosen;          /* by site, in place of `repeated`; or NULL */
    double **values;
    posi_strided *after;
} iteration;

static void assign(double *place, double value, changes *seen)
{
    seen->rise = MAX(seen->rise, value - *place);
    seen->fall = MAX(seen->fall, *place - value);
    seen->largest = MAX(seen->largest, fabs(value));
    *place = value;
}

/* For a finite horizon: go back from the last site until the budget runs out, and return how many
 * sites are left. */
static int32_t recede(const iteration *self)
{
    changes ignored = {0};
    int32_t left = self->sites->count;
    while (left > 0 && !posi_budget_over(self->budget))
        self->update(self, --left, &ignored);
    return left;
}

/* For an endless one: sweep to a fixed point. `miss` gets how far above and below the values it may
 * still lie. A query is not discounted, so its sites go last: the sweep is then a contraction. */
static void iterate(const iteration *self, double tolerance, double precision, double allowance,
                    changes *miss)
{
    const posi_sites *sites = self->sites;
    double discount = sites->flat->model->layout->discount, end = self->budget->spent + allowance;
    do {
        *miss = (changes){0};
        for (int asks = 0; asks < 2; asks++)
            for (int32_t s = sites->count - 1; s >= 0; s--)
                if ((sites->sites[s].menu->query < 0) == asks)
                    self->update(self, s, miss);
        /* After a change of e, the fixed point of a contraction is within e g / (1 - g). */
        miss->rise *= discount / (1 - discount);
        miss->fall *= discount / (1 - discount);
    } while (MAX(miss->rise, miss->fall) > MAX(tolerance, precision * miss->largest) &&
             self->budget->spent < end && !posi_budget_over(self->budget));
}

static int32_t blind_choice(const iteration *self, int32_t s)
{
    return self->chosen ? self->chosen[s] : self->repeated % self->sites->sites[s].menu->nchoices;
}

/* Write what a choice is worth in each state to the scratch space. */
static void pull(const iteration *self, const posi_site *site, int32_t choice)
{
    const posi_transition *branch = &site->menu->branches[site->menu->branch_of[choice]];
    for (int32_t o = branch->first; o < branch->first + branch->count; o++)
        self->after[o] = (posi_strided){self->values[site->next[o]], 1};
    posi_sites_pull(self->sites, site->menu, choice, self->after, self->scratch, self->budget);
}

static void update_blind(const iteration *self, int32_t s, changes *seen)
{
    const posi_site *site = &self->sites->sites[s];
    pull(self, site, blind_choice(self, s));
    for (int32_t i = 0; i < site->menu->size; i++)
        assign(&self->values[s][i], self->scratch[i], seen);
}

/* Backward induction, at a site of one state. */
static void update_seeing(const iteration *self, int32_t s, G_GNUC_UNUSED changes *seen)
{
    const posi_site *site = &self->sites->sites[s];
    for (int32_t c = 0; c < site->menu->nchoices; c++) {
        pull(self, site, c);
        if (c == 0 || *self->scratch > *self->values[s]) {
            *self->values[s] = *self->scratch;
            self->chosen[s] = c;
        }
    }
}

/* Each site gets a node, in order, so their numbers are known before they exist. */
static posi_status add_blind_vectors(const iteration *self, double margin,
                                     posi_alpha_set *alpha_sets, posi_graph *graph, posi_error *err)
{
    int32_t base = graph->count, plan;
    for (int32_t s = 0; s < self->sites->count; s++) {
        const posi_site *site = &self->sites->sites[s];
        const posi_menu *menu = site->menu;
        int32_t choice = blind_choice(self, s);
        const posi_transition *branch = &menu->branches[menu->branch_of[choice]];
        POSI_TRY(posi_poll(err));
        POSI_TRY(posi_site_plan(site, choice, branch->count, graph, &plan, err));
        posi_edge *edge = posi_numbered_edges(graph, plan);
        for (int32_t o = branch->first; o < branch->first + branch->count; o++)
            *edge++ = (posi_edge){menu->outcomes[o].signal, base + site->next[o]};

        double *values = self->values[s];
        for (int32_t i = 0; i < menu->size; i++) {
            self->scratch[i] = values[i] - margin;
            values[i] = 0;
        }
        posi_alpha_set *set = &alpha_sets[s];
        int32_t replacement = posi_tiled_above(&set->matrix, 0, self->scratch, 1, self->budget);
        if (replacement >= 0) {
            graph->nodes[plan].replacement = set->notes[replacement].plan;
        } else {
            POSI_TRY(posi_alpha_set_add(set, self->scratch, plan, err));
            set->notes[set->matrix.count - 1].pinned = true;
        }
    }
    return POSI_OK;
}

posi_status posi_initial_lower(posi_sites *sites, posi_alpha_set *alpha_sets, posi_graph *graph,
                               double tolerance, posi_budget *budget, posi_error *err)
{
    g_auto(posi_arena) arena = {0};
    iteration self = {.sites = sites, .budget = budget, .update = update_blind};
    POSI_TRY(POSI_ARENA_NEW(&arena, self.scratch, sites->most_states, err));
    POSI_TRY(POSI_ARENA_NEW(&arena, self.after, sites->most_outcomes, err));
    POSI_TRY(POSI_ARENA_NEW(&arena, self.values, sites->count, err));
    for (int32_t s = 0; s < sites->count; s++)
        POSI_TRY(POSI_ARENA_NEW(&arena, self.values[s], sites->sites[s].menu->size, err));
    int32_t count = MIN(sites->most_choices, MOST_BLIND);
    /* If the state is always known, trials would take far longer to find the optimum. */
    if (!sites->endless && sites->most_states == 1) {
        POSI_TRY(POSI_ARENA_NEW(&arena, self.chosen, sites->count, err));
        self.update = update_seeing;
        count = 1;
    }
    double allowance = MIN(posi_budget_reach(budget) / 8, 1e9) / count;
    for (; self.repeated < count && (self.repeated == 0 || !posi_budget_over(budget));
         self.repeated++) {
        changes miss = {0};
        if (sites->endless) {
            iterate(&self, tolerance, 1e-3, allowance, &miss);
        } else {
            int32_t left = recede(&self);
            if (left > 0 && self.repeated > 0)
                break;
            while (left-- > 0)
                posi_fill(self.values[left], sites->sites[left].menu->size,
                          sites->least_reward * posi_sites_weight(sites, sites->sites[left].step));
        }
        POSI_TRY(add_blind_vectors(&self, miss.fall, alpha_sets, graph, err));
    }
    return POSI_OK;
}

/* The informed value of the entries begin..end-1, which have one state and one signal. */
static double best_reply(const iteration *self, const posi_upper_bound *next,
                         const posi_transition *branch, size_t begin, size_t end)
{
    const posi_entry *entries = branch->table->entries;
    if (end - begin == 1)
        return entries[begin].prob * next->corners[branch->local[begin]];
    double best = -G_MAXDOUBLE;
    for (int32_t c = 0; c < next->nchoices; c++) {
        double sum = 0;
        for (size_t e = begin; e < end; e++)
            sum += entries[e].prob * next->informed[(size_t)branch->local[e] * next->nchoices + c];
        best = MAX(best, sum);
    }
    self->budget->spent += 2.0 * next->nchoices * (end - begin);
    return best;
}

static double informed_future(const iteration *self, const posi_site *site,
                              const posi_transition *branch, int32_t state)
{
    const posi_entry *entries = branch->table->entries;
    double future = 0;
    size_t last = branch->table->first[state + 1], end;
    for (size_t begin = branch->table->first[state]; begin < last; begin = end) {
        int32_t signal = entries[begin].signal;
        for (end = begin + 1; end < last && entries[end].signal == signal;)
            end++;
        if (branch->local[begin] >= 0)
            future += best_reply(self, &self->bounds[site->next[self->sites->by_signal[signal]]],
                                 branch, begin, end);
    }
    return future;
}

static void update_informed(const iteration *self, int32_t s, changes *seen)
{
    const posi_site *site = &self->sites->sites[s];
    const posi_menu *menu = site->menu;
    size_t size = menu->size;
    for (int32_t b = 0; b < menu->nbranches; b++) {
        const posi_transition *branch = &menu->branches[b];
        posi_sites_number(self->sites, menu, branch);
        for (size_t i = 0; i < size; i++)
            self->scratch[b * size + i] =
                branch->count ? informed_future(self, site, branch, menu->states[i]) : 0;
        self->budget->spent += 20 + 6.0 * branch->nentries;
    }
    posi_upper_bound *bound = &self->bounds[s];
    changes here = *seen;
    for (size_t i = 0, k = 0; i < size; i++) {
        double best = -G_MAXDOUBLE;
        for (int32_t c = 0; c < menu->nchoices; c++, k++) {
            double future = self->scratch[menu->branch_of[c] * size + i];
            double value = menu->rewards[k] + menu->discount * future;
            assign(&bound->informed[k], value, &here);
            best = MAX(best, value);
        }
        bound->corners[i] = best;
    }
    *seen = here;
    self->budget->spent += 6.0 * size * menu->nchoices;
}

posi_status posi_initial_upper(posi_sites *sites, posi_upper_bound *bounds, double tolerance,
                               posi_budget *budget, posi_error *err)
{
    size_t largest = 1;
    for (int32_t s = 0; s < sites->count; s++)
        largest = MAX(largest, (size_t)bounds[s].size * sites->sites[s].menu->nbranches);
    POSI_SCRATCH(double, scratch, largest, err);
    iteration self = {sites, budget, update_informed, scratch, .bounds = bounds};
    changes miss = {0};
    if (sites->endless)
        iterate(&self, tolerance, 1e-6, MIN(posi_budget_reach(budget) / 2, 1e10), &miss);
    for (int32_t s = 0, left = sites->endless ? 0 : recede(&self); s < left; s++) {
        double most = sites->most_reward * posi_sites_weight(sites, sites->sites[s].step);
        posi_fill(bounds[s].corners, bounds[s].size, most);
        posi_fill(bounds[s].informed, (size_t)bounds[s].size * bounds[s].nchoices, most);
    }
    for (int32_t s = 0; s < sites->count && miss.rise > 0; s++) {
        posi_upper_bound *bound = &bounds[s];
        for (int32_t i = 0; i < bound->size; i++)
            bound->corners[i] += miss.rise;
        for (size_t k = 0; k < (size_t)bound->size * bound->nchoices; k++)
            bound->informed[k] += miss.rise;
    }
    return POSI_OK;
}
