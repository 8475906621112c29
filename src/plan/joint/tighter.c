/* tighter.c - Value iteration over one-step beliefs, from above, so that it may stop anywhere. */
#include "plan/joint/tighter.h"

#include "base/vector.h"

#include <math.h>

/* Sweeps end once none changes a value by this share of their span. */
#define TOLERANCE 1e-6
enum { ENTRY_WORK = 150 };

/* One outcome of a branch from a known state. */
typedef struct {
    int32_t outcome; /* within the branch */
    int32_t belief;
    double mass;
} lead;

struct posi_tighter {
    const posi_sites *sites;
    posi_belief_store beliefs;
    double **worth; /* by belief and choice */
    size_t **first; /* by site: [position * nbranches + branch], and one more, in `leads` */
    size_t nleads;
    lead *leads;
    double *sums, *futures, *fresh;
    posi_arena arena;
};

/* Whether some outcome from a known state leaves more than one possible. */
static bool blurs(const posi_menu *menu, const posi_transition *branch)
{
    for (int32_t i = 0; branch->count > 0 && i < menu->size; i++) {
        const size_t *first = branch->table->first + menu->states[i];
        for (size_t e = first[0]; e + 1 < first[1]; e++)
            if (branch->table->entries[e].signal == branch->table->entries[e + 1].signal)
                return true;
    }
    return false;
}

double posi_tighter_work(const posi_sites *sites)
{
    double work = 0;
    bool gains = false;
    for (int32_t m = 0; m < sites->nmenus && !gains; m++)
        for (int32_t b = 0; b < sites->menus[m]->nbranches && !gains; b++)
            gains = blurs(sites->menus[m], &sites->menus[m]->branches[b]);
    for (int32_t s = 0; gains && s < sites->count; s++)
        for (int32_t b = 0; b < sites->sites[s].menu->nbranches; b++)
            work += (double)sites->sites[s].menu->branches[b].nentries;
    return gains ? work * (ENTRY_WORK + 20.0 * sites->most_choices) : INFINITY;
}

/* The entries from `begin` to `end` have one signal, and `at` and `p` have room for them. */
static posi_status add_lead(posi_tighter *self, const posi_site *site,
                            const posi_transition *branch, size_t begin, size_t end, int32_t *at,
                            double *p, posi_error *err)
{
    const posi_entry *entries = branch->table->entries;
    const posi_observation *outcomes = site->menu->outcomes + branch->first;
    const posi_observation *seen = bsearch(&entries[begin].signal, outcomes, (size_t)branch->count,
                                           sizeof *seen, posi_compare_int32);
    int32_t count = (int32_t)(end - begin), id;
    for (int32_t k = 0; k < count; k++) {
        at[k] = branch->local[begin + k];
        p[k] = entries[begin + k].prob;
    }
    double mass = posi_sum(p, count);
    posi_divide(p, count, mass);
    POSI_TRY(posi_belief_store_add(&self->beliefs, site->next[seen - site->menu->outcomes],
                                   (posi_sparse_belief){count, at, p}, &id, err));
    return POSI_APPEND(self->leads, self->nleads, err,
                       (lead){(int32_t)(seen - outcomes), id, mass});
}

static posi_status list_leads(posi_tighter *self, int32_t s, int32_t *at, double *p,
                              posi_error *err)
{
    const posi_site *site = &self->sites->sites[s];
    const posi_menu *menu = site->menu;
    POSI_TRY(POSI_ARENA_NEW(&self->arena, self->first[s], (size_t)menu->size * menu->nbranches + 1,
                            err));
    size_t *first = self->first[s];
    for (int32_t i = 0; i < menu->size; i++) {
        for (const posi_transition *b = menu->branches; b < menu->branches + menu->nbranches; b++) {
            *first++ = self->nleads;
            if (b->count == 0)
                continue;
            const size_t *row = b->table->first + menu->states[i];
            for (size_t begin = row[0], end; begin < row[1]; begin = end) {
                for (end = begin + 1; end < row[1] && b->table->entries[end].signal ==
                                                          b->table->entries[begin].signal;)
                    end++;
                if (b->local[begin] >= 0)
                    POSI_TRY(add_lead(self, site, b, begin, end, at, p, err));
            }
        }
    }
    *first = self->nleads;
    return POSI_OK;
}

posi_status posi_tighter_new(const posi_sites *sites, const posi_upper_bounds *bounds,
                             posi_budget *budget, posi_tighter **out, posi_error *err)
{
    g_autoptr(posi_tighter) self = NULL;
    POSI_TRY(POSI_NEW(self, 1, err));
    self->sites = sites;
    posi_arena *arena = &self->arena;
    POSI_SCRATCH(int32_t, at, (size_t)sites->most_states, err);
    POSI_SCRATCH(double, p, (size_t)sites->most_states, err);
    POSI_TRY(POSI_ARENA_NEW(arena, self->first, sites->count, err));
    for (int32_t s = 0; s < sites->count; s++)
        POSI_TRY(list_leads(self, s, at, p, err));
    POSI_TRY(POSI_ARENA_NEW(arena, self->worth, self->beliefs.count, err));
    for (int32_t id = 0; id < self->beliefs.count; id++) {
        const posi_stored_belief *stored = &self->beliefs.items[id];
        const posi_upper_bound *bound = &bounds->at[stored->site];
        POSI_TRY(POSI_ARENA_NEW(arena, self->worth[id], bound->nchoices, err));
        posi_sparse_expect(stored->belief, bound->informed, bound->nchoices, self->worth[id]);
    }
    POSI_TRY(
        POSI_ARENA_NEW(arena, self->sums, (size_t)sites->most_outcomes * sites->most_choices, err));
    POSI_TRY(POSI_ARENA_NEW(arena, self->futures, sites->most_choices, err));
    POSI_TRY(POSI_ARENA_NEW(arena, self->fresh, sites->most_choices, err));
    budget->spent += ENTRY_WORK * (double)self->nleads;
    *out = g_steal_pointer(&self);
    return POSI_OK;
}

void posi_tighter_free(posi_tighter *self)
{
    if (!self)
        return;
    posi_belief_store_clear(&self->beliefs);
    posi_arena_clear(&self->arena);
    POSI_FREE(self->leads, self);
}

/* The next choice is made knowing only the outcome, and the one after it knowing this state too. */
static double future_of(posi_tighter *self, int32_t s, int32_t b, posi_sparse_belief belief,
                        posi_budget *budget)
{
    const posi_sites *sites = self->sites;
    const posi_site *site = &sites->sites[s];
    const posi_transition *branch = &site->menu->branches[b];
    size_t stride = (size_t)sites->most_choices;
    posi_fill(self->sums, (int64_t)stride * branch->count, 0);
    for (int32_t k = 0; k < belief.count; k++) {
        const size_t *first = self->first[s] + (size_t)belief.at[k] * site->menu->nbranches + b;
        for (const lead *l = self->leads + first[0]; l < self->leads + first[1]; l++)
            posi_add_multiple(
                self->sums + l->outcome * stride, belief.p[k] * l->mass, self->worth[l->belief],
                (size_t)sites->sites[site->next[branch->first + l->outcome]].menu->nchoices);
        budget->spent += (double)((first[1] - first[0]) * (10 + 2 * stride));
    }
    double future = 0;
    for (int32_t o = 0; o < branch->count; o++)
        future += posi_range_of(self->sums + o * stride,
                                sites->sites[site->next[branch->first + o]].menu->nchoices)
                      .high;
    budget->spent += 20 + 3.0 * (double)stride * branch->count;
    return future;
}

/* Lower what each choice is worth at a belief, and give the most by which one fell. */
static double back_up(posi_tighter *self, int32_t s, posi_sparse_belief belief, double *worth,
                      posi_budget *budget)
{
    const posi_menu *menu = self->sites->sites[s].menu;
    double fall = 0;
    for (int32_t b = 0; b < menu->nbranches; b++)
        self->futures[b] = future_of(self, s, b, belief, budget);
    posi_sparse_expect(belief, menu->rewards, menu->nchoices, self->fresh);
    for (int32_t c = 0; c < menu->nchoices; c++) {
        double value = self->fresh[c] + menu->discount * self->futures[menu->branch_of[c]];
        fall = MAX(fall, worth[c] - value);
        worth[c] = MIN(worth[c], value);
    }
    return fall;
}

void posi_tighter_apply(posi_tighter *self, posi_upper_bounds *bounds, double work,
                        posi_budget *budget)
{
    const posi_stored_belief *items = self->beliefs.items;
    double end = budget->spent + work, fall = INFINITY;
    for (int32_t id = 0; id < self->beliefs.count && !posi_budget_over(budget); id++) {
        double known = posi_upper_bounds_value(bounds, items[id].site, items[id].belief, budget);
        for (int32_t c = 0; c < bounds->at[items[id].site].nchoices; c++)
            self->worth[id][c] = MIN(self->worth[id][c], known);
    }
    /* Beliefs of later steps have higher numbers, so with a horizon one sweep nearly does it. */
    while (fall > TOLERANCE * bounds->span && budget->spent < end) {
        fall = 0;
        for (int32_t id = self->beliefs.count - 1; id >= 0 && budget->spent < end; id--) {
            double own = back_up(self, items[id].site, items[id].belief, self->worth[id], budget);
            fall = MAX(fall, own);
            end = posi_budget_over(budget) ? 0 : end;
        }
    }
    for (int32_t s = 0; s < bounds->count && !posi_budget_over(budget); s++) {
        posi_upper_bound *bound = &bounds->at[s];
        for (int32_t i = 0; i < bound->size && !posi_budget_over(budget); i++)
            back_up(self, s, (posi_sparse_belief){1, &i, &(double){1}},
                    bound->informed + (size_t)i * bound->nchoices, budget);
        posi_upper_bounds_renew(bounds, s, budget);
    }
}
