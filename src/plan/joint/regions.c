/* regions.c - The states that are possible at each site. */
#include "plan/joint/regions.h"

#include "base/vector.h"

#include <stdlib.h>

/* Tables that are routed together. Their entries are numbered in one sequence and fall into
 * groups, one for each thing that the agent can see. */
typedef struct {
    posi_flat *flat;
    int32_t ntables, ngroups;
    const posi_table **tables;
    size_t nentries;
    int32_t *group;    /* by entry, or -1; ends up holding the region */
    posi_index listed; /* ids of the tables */
    posi_index sets;   /* the distinct sets of states that the groups have */
    int32_t *set_of;   /* by group */
} batch;

static void batch_clear(batch *self)
{
    POSI_FREE(self->tables, self->set_of);
    posi_index_clear(&self->listed);
    posi_index_clear(&self->sets);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(batch, batch_clear)

static size_t table_size(const batch *self, const posi_table *table)
{
    return table->first[self->flat->nstates];
}

static posi_status batch_add(batch *self, const posi_table *table, posi_error *err)
{
    int32_t id;
    bool added;
    POSI_TRY(posi_index_add(&self->listed, &table->id, sizeof table->id, &id, &added, err));
    if (added) {
        POSI_TRY(POSI_APPEND(self->tables, self->ntables, err, table));
        self->nentries += table_size(self, table);
    }
    return posi_flat_poll(self->flat, err);
}

/* Signals that show the same values are one group, whichever act led to them. */
static posi_status group_moves(batch *self, posi_error *err)
{
    g_auto(posi_index) contents = {0};
    posi_auto int32_t *group_of = NULL;
    int32_t *group = self->group;
    for (int32_t t = 0; t < self->ntables; t++) {
        const posi_table *table = self->tables[t];
        POSI_TRY(POSI_GROW(group_of, table->nsignals, err));
        for (int32_t z = 0; z < table->nsignals; z++) {
            group_of[z] = -1;
            if (!posi_table_ends(table, z))
                POSI_TRY(posi_index_add(&contents, table->shown + (size_t)z * table->ncells,
                                        table->ncells * sizeof(int32_t), &group_of[z], NULL, err));
        }
        for (size_t e = 0; e < table_size(self, table); e++)
            *group++ = group_of[table->entries[e].signal];
    }
    self->ngroups = contents.count;
    return POSI_OK;
}

/* A sight does not repeat the visible value, so each of those has groups of its own. */
static posi_status group_sights(batch *self, posi_error *err)
{
    const posi_table *table = self->tables[0];
    size_t nhidden = self->flat->nhidden;
    posi_auto int32_t *after = NULL; /* by signal: one more than its latest group */
    POSI_TRY(POSI_NEW(after, table->nsignals, err));
    for (int32_t visible = 0; visible < self->flat->nvisible; visible++) {
        int32_t earlier = self->ngroups;
        size_t end = table->first[(visible + 1) * nhidden];
        for (size_t e = table->first[visible * nhidden]; e < end; e++) {
            int32_t signal = table->entries[e].signal;
            if (after[signal] <= earlier)
                after[signal] = ++self->ngroups;
            self->group[e] = after[signal] - 1;
        }
    }
    return POSI_OK;
}

static posi_status collect_sets(batch *self, posi_error *err)
{
    POSI_SCRATCH(size_t, ends, (size_t)self->ngroups + 2, err);
    POSI_SCRATCH(int32_t, states, self->nentries + 1, err);
    POSI_SCRATCH(int32_t, marks, self->flat->nstates, err);
    POSI_TRY(POSI_NEW(self->set_of, (size_t)self->ngroups + 1, err));
    for (size_t e = 0; e < self->nentries; e++)
        if (self->group[e] >= 0)
            ends[self->group[e] + 2]++;
    for (int32_t g = 0; g < self->ngroups; g++)
        ends[g + 2] += ends[g + 1];
    const int32_t *group = self->group;
    for (int32_t t = 0; t < self->ntables; t++)
        for (size_t e = 0; e < table_size(self, self->tables[t]); e++, group++)
            if (*group >= 0)
                states[ends[*group + 1]++] = self->tables[t]->entries[e].state;

    for (int32_t g = 0; g < self->ngroups; g++) {
        int32_t *set = states + ends[g];
        size_t size = 0;
        for (size_t i = ends[g]; i < ends[g + 1]; i++) {
            if (marks[states[i]] <= g) {
                marks[states[i]] = g + 1;
                set[size++] = states[i];
            }
        }
        qsort(set, size, sizeof *set, posi_compare_int32);
        POSI_TRY(posi_index_add(&self->sets, set, size * sizeof *set, &self->set_of[g], NULL, err));
    }
    return posi_flat_poll(self->flat, err);
}

/* Sets larger than this are widened to all the hidden states. Regions share no vectors, so sets
 * that overlap much are better merged. `overlap` is how often they may cover the states. */
static size_t widening_size(const batch *self, double overlap)
{
    size_t quarter = self->flat->nhidden / 4;
    double all = 0, small = 0;
    for (int32_t set = 0; set < self->sets.count; set++) {
        size_t size = posi_index_key_size(&self->sets, set) / sizeof(int32_t);
        all += size;
        small += size <= quarter ? size : 0;
    }
    if (all <= overlap * self->flat->nstates)
        return SIZE_MAX;
    return small <= 8.0 * self->flat->nstates ? quarter : 0;
}

static posi_status name_regions(batch *self, posi_regions *regions, double overlap,
                                int32_t *region_of, posi_error *err)
{
    int32_t nhidden = self->flat->nhidden;
    size_t largest = widening_size(self, overlap);
    POSI_SCRATCH(int32_t, whole, nhidden, err);
    for (int32_t set = 0; set < self->sets.count; set++) {
        const int32_t *states = posi_index_key(&self->sets, set);
        size_t size = posi_index_key_size(&self->sets, set) / sizeof *states;
        if (size > largest) {
            for (int32_t i = 0; i < nhidden; i++)
                whole[i] = states[0] / nhidden * nhidden + i;
            states = whole;
            size = nhidden;
        }
        POSI_TRY(posi_index_add(&regions->sets, states, size * sizeof *states, &region_of[set],
                                NULL, err));
    }
    return POSI_OK;
}

static int32_t position(const int32_t *states, int32_t size, int32_t state)
{
    if (states[size - 1] - states[0] == size - 1)
        return state - states[0];
    return (
        int32_t)((const int32_t *)bsearch(&state, states, size, sizeof state, posi_compare_int32) -
                 states);
}

static posi_status route(batch *self, posi_regions *regions, bool moves, posi_error *err)
{
    int32_t *region = posi_arena_alloc(&regions->arena, self->nentries, 2 * sizeof *region, err);
    POSI_NEED(region);
    int32_t *local = region + self->nentries;
    self->group = region;
    POSI_TRY(moves ? group_moves(self, err) : group_sights(self, err));
    POSI_TRY(collect_sets(self, err));
    POSI_SCRATCH(int32_t, region_of, (size_t)self->sets.count + 1, err);
    POSI_TRY(name_regions(self, regions, moves ? 1.25 : 8, region_of, err));

    for (int32_t t = 0; t < self->ntables; t++) {
        const posi_table *table = self->tables[t];
        POSI_TRY(POSI_GROW(regions->routes, table->id + 1, err));
        regions->routes[table->id] = (posi_route){region, local};
        for (size_t e = 0; e < table_size(self, table); e++, region++, local++) {
            *local = -1;
            if (*region < 0)
                continue;
            *region = region_of[self->set_of[*region]];
            *local = position(posi_region_states(regions, *region),
                              posi_region_size(regions, *region), table->entries[e].state);
        }
    }
    return POSI_OK;
}

static posi_status route_sight(posi_regions *regions, posi_flat *flat, const posi_table *table,
                               posi_error *err)
{
    POSI_TRY(POSI_GROW(regions->routes, table->id + 1, err));
    if (regions->routes[table->id].region)
        return POSI_OK;
    g_auto(batch) alone = {.flat = flat};
    POSI_TRY(batch_add(&alone, table, err));
    return route(&alone, regions, false, err);
}

static posi_status list_moves(batch *moves, posi_moment moment, int32_t nsights, posi_error *err)
{
    for (moment.sight = 0; moment.sight < nsights; moment.sight++) {
        for (moment.act = 0; moment.act < moves->flat->nacts[moment.query]; moment.act++) {
            const posi_table *table;
            POSI_TRY(posi_flat_moves(moves->flat, moment, &table, err));
            POSI_TRY(batch_add(moves, table, err));
        }
    }
    return POSI_OK;
}

posi_status posi_regions_build(posi_regions *regions, posi_flat *flat, bool sights, int32_t steps,
                               int32_t move_steps, posi_error *err)
{
    const posi_structure *structure = &flat->model->structure;
    g_auto(batch) moves = {.flat = flat};
    for (int32_t i = 0; i < structure->nphases && structure->phases[i] < steps; i++) {
        posi_moment moment = {.step = structure->phases[i]};
        for (; moment.query < flat->nqueries; moment.query++) {
            int32_t nsights = 1;
            if (sights) {
                const posi_table *table;
                POSI_TRY(posi_flat_sights(flat, moment.step, moment.query, &table, err));
                POSI_TRY(route_sight(regions, flat, table, err));
                nsights = posi_flat_reads_sight(flat) ? table->nsignals : 1;
            }
            if (moment.step < move_steps)
                POSI_TRY(list_moves(&moves, moment, nsights, err));
        }
    }
    return moves.ntables ? route(&moves, regions, true, err) : POSI_OK;
}

void posi_regions_clear(posi_regions *regions)
{
    posi_index_clear(&regions->sets);
    posi_free(regions->routes);
    posi_arena_clear(&regions->arena);
    regions->routes = NULL;
}
