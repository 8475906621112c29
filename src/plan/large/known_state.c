/* known_state.c - Value iteration over the states of a model's sites. */
#include "plan/large/known_state.h"

#include "model/objective.h"

#include <math.h>

/* Sweeps end when their changes agree to this share of the largest reward, or after so many. */
#define TOLERANCE 1e-6
enum { FEW_SWEEPS = 30, MOST_SWEEPS = 5000 };
/* An average takes this share of each change, which stops a periodic chain from cycling. */
#define DAMPING 0.7
/* A total is discounted by this, so that of two ways to one end the shorter wins. */
#define HASTE (1 - 1e-6)

typedef struct {
    posi_known_state *self;
    posi_budget *budget;
    double **values, *scratch;
    posi_strided *after;
} iteration;

static void look_ahead(const iteration *it, int32_t s)
{
    const posi_site *site = &it->self->sites->sites[s];
    const posi_menu *menu = site->menu;
    for (int32_t o = 0; o < menu->noutcomes; o++)
        it->after[o] = (posi_strided){it->values[site->next[o]], 1};
    for (int32_t c = 0; c < menu->nchoices; c++) {
        posi_sites_pull(it->self->sites, menu, c, it->after, it->scratch, it->budget);
        for (size_t i = 0; i < (size_t)menu->size; i++)
            it->self->worth[s][i * menu->nchoices + c] = it->scratch[i];
    }
}

/* Move a site's values by a share of the way to those of its best choices. */
static void settle(const iteration *it, int32_t s, double scale, double share, posi_range *changes)
{
    const posi_menu *menu = it->self->sites->sites[s].menu;
    for (size_t i = 0; i < (size_t)menu->size; i++) {
        double best = posi_range_of(it->self->worth[s] + i * menu->nchoices, menu->nchoices).high;
        double change = scale * best - it->values[s][i];
        posi_range_include(changes, change);
        it->values[s][i] += share * change;
    }
}

/* A whole step for every site, from the values with which steps began before. */
static posi_status sweep(const iteration *it, posi_range *changes, posi_error *err)
{
    const posi_sites *sites = it->self->sites;
    const posi_model *model = sites->flat->model;
    bool nested = sites->nested;
    bool average = posi_objective_is_average(model);
    double scale = posi_objective_is_undiscounted(model->layout) && !average ? HASTE : 1;
    for (int asks = 0; asks <= nested; asks++) {
        for (int32_t s = 0; s < sites->count; s++) {
            if ((sites->sites[s].menu->query < 0) == asks)
                look_ahead(it, s);
            POSI_TRY(posi_budget_check(it->budget, "planning with the state known", err));
        }
        for (int32_t s = 0; s < sites->count; s++) {
            if ((sites->sites[s].menu->query < 0) != asks)
                continue;
            if (asks == nested)
                settle(it, s, scale, average ? DAMPING : 1, changes);
            else
                settle(it, s, 1, 1, &(posi_range){0});
        }
    }
    return POSI_OK;
}

/* The first choice is made before the state is known. */
static double first_value(const iteration *it)
{
    const posi_sites *sites = it->self->sites;
    double value = 0;
    for (const posi_root *root = sites->roots; root < sites->roots + sites->nroots; root++) {
        int32_t count = sites->sites[root->site].menu->nchoices;
        posi_sparse_expect(root->belief, it->self->worth[root->site], count, it->scratch);
        value += root->mass * posi_range_of(it->scratch, count).high;
    }
    return value;
}

/* No later sweep changes a value by more than the last did, times the discount. */
static posi_status iterate(const iteration *it, posi_error *err)
{
    const posi_model *model = it->self->sites->flat->model;
    double discount = model->layout->discount;
    posi_range changes;
    int32_t sweeps = 0;
    do {
        changes = posi_model_may_end(model) ? (posi_range){0} : (posi_range){INFINITY, -INFINITY};
        POSI_TRY(sweep(it, &changes, err));
    } while (changes.high - changes.low > TOLERANCE * posi_model_largest_reward(model) &&
             ++sweeps < MOST_SWEEPS);
    if (discount < 1)
        it->self->upper = first_value(it) + changes.high * discount / (1 - discount);
    else if (posi_objective_is_average(model))
        it->self->upper = changes.high;
    else /* costs only mount up */
        it->self->upper = it->self->sites->most_reward > 0 ? INFINITY : first_value(it);
    return POSI_OK;
}

static posi_status recede(const iteration *it, posi_error *err)
{
    for (int32_t s = it->self->sites->count - 1; s >= 0; s--) {
        look_ahead(it, s);
        settle(it, s, 1, 1, &(posi_range){0});
        POSI_TRY(posi_budget_check(it->budget, "planning with the state known", err));
    }
    it->self->upper = first_value(it);
    return POSI_OK;
}

posi_status posi_known_state_solve(const posi_model *model, posi_budget *budget,
                                   posi_known_state **out, posi_error *err)
{
    g_autoptr(posi_known_state) self = NULL;
    g_auto(posi_arena) arena = {0};
    g_autoptr(posi_flat) flat = NULL;
    posi_flat_size size;
    POSI_TRY(posi_sites_states(model, budget, &flat, &size, err));
    POSI_TRY(posi_budget_foresee(posi_budget_new(posi_budget_reach(budget), INFINITY),
                                 4 * size.visits * MIN(model->layout->horizon, FEW_SWEEPS), err,
                                 "planning over its %d states", flat->nstates));
    POSI_TRY(POSI_NEW(self, 1, err));
    POSI_TRY(posi_sites_new(model, flat, model->layout->horizon == POSI_ENDLESS, budget,
                            &self->sites, err));
    const posi_sites *sites = self->sites;
    iteration it = {.self = self, .budget = budget};
    double work = 0;
    for (int32_t s = 0; s < sites->count; s++)
        work += 16.0 * sites->sites[s].menu->size * sites->sites[s].menu->nchoices;
    POSI_TRY(posi_budget_spend(budget, work, err, "planning with the state known"));
    POSI_TRY(POSI_ARENA_NEW(&self->arena, self->worth, sites->count, err));
    POSI_TRY(POSI_ARENA_NEW(&arena, it.values, sites->count, err));
    POSI_TRY(POSI_ARENA_NEW(&arena, it.scratch, MAX(sites->most_states, sites->most_choices), err));
    POSI_TRY(POSI_ARENA_NEW(&arena, it.after, sites->most_outcomes, err));
    for (int32_t s = 0; s < sites->count; s++) {
        const posi_menu *menu = sites->sites[s].menu;
        POSI_TRY(POSI_ARENA_NEW(&arena, it.values[s], menu->size, err));
        POSI_TRY(
            POSI_ARENA_NEW(&self->arena, self->worth[s], (size_t)menu->size * menu->nchoices, err));
    }
    POSI_TRY(sites->endless ? iterate(&it, err) : recede(&it, err));
    *out = g_steal_pointer(&self);
    return POSI_OK;
}

void posi_known_state_free(posi_known_state *self)
{
    if (!self)
        return;
    posi_sites_free(self->sites);
    posi_arena_clear(&self->arena);
    posi_free(self);
}
