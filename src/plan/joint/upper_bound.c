#include "plan/joint/upper_bound.h"

#include <math.h>

static bool mixes(const posi_ceiling *ceiling)
{
    return ceiling->size <= POSI_HULL_STATES;
}

posi_status posi_ceilings_init(posi_ceilings *all, const posi_sites *sites, posi_error *err)
{
    posi_arena *arena = &all->arena;
    double steps = posi_sites_weight(sites, 0);
    POSI_TRY(POSI_ARENA_NEW(arena, all->at, sites->count, err));
    POSI_TRY(POSI_ARENA_NEW(arena, all->informed, sites->most_choices, err));
    POSI_TRY(POSI_ARENA_NEW(arena, all->inverse, sites->most_states, err));
    POSI_TRY(POSI_ARENA_NEW(arena, all->soundings, 2 * (size_t)sites->most_states, err));
    all->floor = sites->least_reward * steps;
    all->span = sites->most_reward * steps - all->floor;
    for (int32_t i = 0; i < sites->most_states; i++)
        all->inverse[i] = INFINITY;
    for (; all->count < sites->count; all->count++) {
        const posi_menu *menu = sites->sites[all->count].menu;
        posi_ceiling *ceiling = &all->at[all->count];
        ceiling->size = menu->size;
        ceiling->nchoices = menu->nchoices;
        ceiling->sieve.size = menu->size;
        ceiling->bank.rows = menu->size + 1;
        POSI_TRY(POSI_ARENA_NEW(arena, ceiling->corners, menu->size, err));
        POSI_TRY(
            POSI_ARENA_NEW(arena, ceiling->informed, (size_t)menu->size * menu->nchoices, err));
    }
    return POSI_OK;
}

void posi_ceilings_clear(posi_ceilings *all)
{
    for (int32_t s = 0; s < all->count; s++) {
        posi_free(all->at[s].points);
        posi_free(all->at[s].notes);
        posi_sieve_clear(&all->at[s].sieve);
        posi_bank_clear(&all->at[s].bank);
    }
    posi_arena_clear(&all->arena);
    *all = (posi_ceilings){0};
}

static double largest(const double *values, int32_t count)
{
    double best = values[0];
    for (int32_t i = 1; i < count; i++)
        best = MAX(best, values[i]);
    return best;
}

/* The bound is worked out afresh from the weights, so errors in them cost only tightness. */
static double mixture(posi_ceilings *all, const posi_ceiling *ceiling, posi_sparse belief,
                      double informed, posi_meter *meter)
{
    int32_t at[POSI_HULL_STATES];
    double rest[POSI_HULL_STATES] = {0}, value = 0;
    posi_mix mix;
    posi_hull_mix(&ceiling->bank, belief, 1e-13 * fabs(informed), INFINITY, &mix, meter);
    for (int32_t i = 0; i < belief.count; i++)
        rest[belief.at[i]] = belief.p[i];
    for (int32_t k = 0; k < mix.count; k++) {
        const posi_point *point = &ceiling->points[ceiling->notes[mix.columns[k]].point];
        ceiling->notes[mix.columns[k]].used = true;
        value += mix.weights[k] * point->value;
        for (int32_t i = 0; i < point->belief.count; i++)
            rest[point->belief.at[i]] -= mix.weights[k] * point->belief.p[i];
    }
    for (int32_t i = 0; i < ceiling->size; i++) {
        at[i] = i;
        /* Where the points overshoot, the excess earned at least the floor. */
        value += MIN(rest[i], 0) * all->floor;
        rest[i] = MAX(rest[i], 0);
    }
    posi_sparse_weigh((posi_sparse){ceiling->size, at, rest}, ceiling->informed, ceiling->nchoices,
                      all->informed);
    return value + largest(all->informed, ceiling->nchoices);
}

/* The search for the best single point under a belief. */
typedef struct {
    const posi_ceilings *all; /* holds the belief's reciprocals and informed values */
    const posi_ceiling *ceiling;
    double base, value;
    double gain; /* base - value, but positive */
    size_t work;
    posi_point *best;
} sawtooth;

static void try_point(sawtooth *saw, posi_point *point)
{
    double drop = point->base - point->value, most = 0;
    for (int32_t i = 0; i < point->belief.count; i++) {
        double ratio = point->belief.p[i] * saw->all->inverse[point->belief.at[i]];
        most = MAX(most, ratio);
        saw->work += 3;
        if (most * saw->gain >= drop)
            return;
    }
    double weight = 1 / most, rest = -G_MAXDOUBLE;
    for (int32_t c = 0; c < saw->ceiling->nchoices; c++)
        rest = MAX(rest, saw->all->informed[c] - weight * point->informed[c]);
    if (weight * point->value + rest < saw->value) {
        saw->value = weight * point->value + rest;
        saw->best = point;
    }
    saw->gain = MAX(saw->gain, saw->base - saw->value);
}

/* Beliefs this sparse are kept in lists, and no point in the sieve can fit under them. */
static bool is_sparse(const posi_ceiling *ceiling, posi_sparse belief)
{
    return ceiling->size > 64 && belief.count < ceiling->size / 8;
}

static double best_tooth(posi_ceilings *all, const posi_ceiling *ceiling, posi_sparse belief,
                         double informed, posi_meter *meter)
{
    double least_gain = MAX(1e-13 * fabs(informed), G_MINDOUBLE);
    sawtooth saw = {all, ceiling, informed, informed, least_gain, 0, NULL};
    for (int32_t i = 0; i < belief.count; i++)
        all->inverse[belief.at[i]] = 1 / belief.p[i];
    for (int32_t i = 0; ceiling->anchors && i < belief.count; i++)
        for (int32_t k = ceiling->anchors[belief.at[i]] - 1; k >= 0; k = ceiling->points[k].next) {
            try_point(&saw, &ceiling->points[k]);
            saw.work += 10;
        }
    if (ceiling->sieve.count > 0 && !is_sparse(ceiling, belief)) {
        posi_sieve_sound(&ceiling->sieve, belief, all->soundings);
        saw.work += 10 * (size_t)ceiling->size;
        for (int32_t base = 0; base < ceiling->sieve.count; base += POSI_SIEVE_TILE) {
            uint32_t passed = posi_sieve_next(&ceiling->sieve, all->soundings, saw.gain / all->span,
                                              &base, meter);
            for (; passed; passed &= passed - 1)
                try_point(&saw,
                          &ceiling->points[ceiling->notes[base + __builtin_ctz(passed)].point]);
        }
    }
    for (int32_t i = 0; i < belief.count; i++)
        all->inverse[belief.at[i]] = INFINITY;
    meter->work += saw.work + 6.0 * belief.count;
    if (saw.best && saw.best->column >= 0)
        ceiling->notes[saw.best->column].used = true;
    return saw.value;
}

double posi_ceilings_value(posi_ceilings *all, int32_t site, posi_sparse belief, posi_meter *meter)
{
    const posi_ceiling *ceiling = &all->at[site];
    posi_sparse_weigh(belief, ceiling->informed, ceiling->nchoices, all->informed);
    meter->work += 20 + 2.0 * belief.count * ceiling->nchoices;
    double informed = largest(all->informed, ceiling->nchoices);
    if (ceiling->npoints == 0)
        return informed;
    double value = mixes(ceiling) ? mixture(all, ceiling, belief, informed, meter)
                                  : best_tooth(all, ceiling, belief, informed, meter);
    return value < informed ? value : informed;
}

static posi_status anchor(posi_ceilings *all, posi_ceiling *ceiling, posi_point *point,
                          posi_error *err)
{
    posi_sparse belief = point->belief;
    if (!ceiling->anchors)
        POSI_TRY(POSI_ARENA_NEW(&all->arena, ceiling->anchors, ceiling->size, err));
    int32_t top = 0;
    for (int32_t i = 1; i < belief.count; i++)
        top = belief.p[i] > belief.p[top] ? i : top;
    point->next = ceiling->anchors[belief.at[top]] - 1;
    ceiling->anchors[belief.at[top]] = ceiling->npoints + 1;
    return POSI_OK;
}

static int32_t *column_count(posi_ceiling *ceiling)
{
    return mixes(ceiling) ? &ceiling->bank.count : &ceiling->sieve.count;
}

/* Drop the columns that no bound has used. A point returns when its value next falls. */
static void prune(posi_ceiling *ceiling)
{
    ceiling->kept = 0;
    for (int32_t column = 0; column < *column_count(ceiling); column++) {
        posi_column_note note = ceiling->notes[column];
        ceiling->points[note.point].column = note.used ? ceiling->kept : -1;
        if (!note.used)
            continue;
        if (mixes(ceiling))
            posi_bank_copy(&ceiling->bank, ceiling->kept, &ceiling->bank, column);
        else
            posi_sieve_move(&ceiling->sieve, ceiling->kept, column);
        ceiling->notes[ceiling->kept++] = (posi_column_note){note.point, false};
    }
    *column_count(ceiling) = ceiling->kept;
}

static posi_status add_column(posi_ceiling *ceiling, int32_t id, posi_error *err)
{
    if (*column_count(ceiling) > 2 * ceiling->kept + 256)
        prune(ceiling);
    int32_t column = *column_count(ceiling);
    posi_sparse belief = ceiling->points[id].belief;
    POSI_TRY(POSI_GROW(ceiling->notes, (size_t)column + 1, err));
    POSI_TRY(mixes(ceiling) ? posi_bank_add(&ceiling->bank, NULL, err)
                            : posi_sieve_add(&ceiling->sieve, belief, err));
    for (int32_t i = 0; mixes(ceiling) && i < belief.count; i++)
        posi_bank_column(&ceiling->bank, column)[(size_t)belief.at[i] * POSI_TILE] = belief.p[i];
    ceiling->points[id].column = column;
    ceiling->notes[column] = (posi_column_note){id, false};
    return POSI_OK;
}

static posi_status add_point(posi_ceilings *all, posi_ceiling *ceiling, posi_sparse belief,
                             int32_t *id, posi_error *err)
{
    POSI_TRY(POSI_GROW(ceiling->points, (size_t)ceiling->npoints + 1, err));
    posi_point *point = &ceiling->points[ceiling->npoints];
    *point = (posi_point){.belief = belief, .column = -1, .next = -1};
    if (mixes(ceiling)) {
        /* A mixture's gains must add up, so they are measured from a linear function. */
        posi_sparse_weigh(belief, ceiling->corners, 1, &point->base);
    } else {
        double *informed;
        POSI_TRY(POSI_ARENA_NEW(&all->arena, informed, ceiling->nchoices, err));
        posi_sparse_weigh(belief, ceiling->informed, ceiling->nchoices, informed);
        point->informed = informed;
        point->base = largest(informed, ceiling->nchoices);
    }
    if (is_sparse(ceiling, belief))
        POSI_TRY(anchor(all, ceiling, point, err));
    *id = ceiling->npoints++;
    return POSI_OK;
}

posi_status posi_ceilings_lower(posi_ceilings *all, int32_t site, posi_sparse belief, double value,
                                int32_t *point, posi_error *err)
{
    posi_ceiling *ceiling = &all->at[site];
    if (*point < 0)
        POSI_TRY(add_point(all, ceiling, belief, point, err));
    posi_point *known = &ceiling->points[*point];
    known->value = value;
    if (known->column < 0 && !is_sparse(ceiling, belief))
        POSI_TRY(add_column(ceiling, *point, err));
    if (mixes(ceiling))
        posi_bank_column(&ceiling->bank, known->column)[(size_t)ceiling->size * POSI_TILE] =
            known->base - value;
    else if (known->column >= 0)
        posi_sieve_set_drop(&ceiling->sieve, known->column, (known->base - value) / all->span);
    ceiling->clock++;
    return POSI_OK;
}
