/* upper_bound.c - The upper bound: the best mixture of known points, or the sawtooth of one. */
#include "plan/joint/upper_bound.h"

#include "base/vector.h"

#include <math.h>

static bool mixes(const posi_upper_bound *bound)
{
    return bound->size <= POSI_HULL_STATES;
}

posi_status posi_upper_bounds_init(posi_upper_bounds *all, const posi_sites *sites, posi_error *err)
{
    posi_arena *arena = &all->arena;
    double steps = posi_sites_weight(sites, 0);
    POSI_TRY(POSI_ARENA_NEW(arena, all->at, sites->count, err));
    POSI_TRY(POSI_ARENA_NEW(arena, all->informed, sites->most_choices, err));
    POSI_TRY(POSI_ARENA_NEW(arena, all->inverse, sites->most_states, err));
    POSI_TRY(POSI_ARENA_NEW(arena, all->log_probs, 2 * (size_t)sites->most_states, err));
    all->floor = sites->least_reward * steps;
    all->span = sites->most_reward * steps - all->floor;
    posi_fill(all->inverse, sites->most_states, INFINITY);
    for (; all->count < sites->count; all->count++) {
        const posi_menu *menu = sites->sites[all->count].menu;
        posi_upper_bound *bound = &all->at[all->count];
        POSI_TRY(posi_poll(err));
        bound->size = menu->size;
        bound->nchoices = menu->nchoices;
        bound->screen.size = menu->size;
        bound->matrix.rows = menu->size + 1;
        POSI_TRY(POSI_ARENA_NEW(arena, bound->corners, menu->size, err));
        POSI_TRY(POSI_ARENA_NEW(arena, bound->informed, (size_t)menu->size * menu->nchoices, err));
    }
    return POSI_OK;
}

void posi_upper_bounds_clear(posi_upper_bounds *all)
{
    for (int32_t s = 0; s < all->count; s++) {
        POSI_FREE(all->at[s].points, all->at[s].notes);
        posi_screen_clear(&all->at[s].screen);
        posi_tiled_clear(&all->at[s].matrix);
    }
    posi_arena_clear(&all->arena);
    *all = (posi_upper_bounds){0};
}

static double largest(const double *values, int32_t count)
{
    double best = values[0];
    for (int32_t i = 1; i < count; i++)
        best = MAX(best, values[i]);
    return best;
}

/* The bound is worked out afresh from the weights, so errors in them cost only tightness. */
static double mixture(posi_upper_bounds *all, const posi_upper_bound *bound,
                      posi_sparse_belief belief, double informed, posi_budget *budget)
{
    int32_t at[POSI_HULL_STATES];
    double rest[POSI_HULL_STATES] = {0}, value = 0;
    posi_combination mix;
    posi_hull_combine(&bound->matrix, belief, 1e-13 * fabs(informed), INFINITY, &mix, budget);
    for (int32_t i = 0; i < belief.count; i++)
        rest[belief.at[i]] = belief.p[i];
    for (int32_t k = 0; k < mix.count; k++) {
        const posi_bound_point *point = &bound->points[bound->notes[mix.columns[k]].point];
        bound->notes[mix.columns[k]].used = true;
        value += mix.weights[k] * point->value;
        for (int32_t i = 0; i < point->belief.count; i++)
            rest[point->belief.at[i]] -= mix.weights[k] * point->belief.p[i];
    }
    for (int32_t i = 0; i < bound->size; i++) {
        at[i] = i;
        /* Where the points overshoot, the excess earned at least the floor. */
        value += MIN(rest[i], 0) * all->floor;
        rest[i] = MAX(rest[i], 0);
    }
    posi_sparse_expect((posi_sparse_belief){bound->size, at, rest}, bound->informed,
                       bound->nchoices, all->informed);
    return value + largest(all->informed, bound->nchoices);
}

/* The search for the best single point under a belief. */
typedef struct {
    const posi_upper_bounds *all; /* holds the belief's reciprocals and informed values */
    const posi_upper_bound *bound;
    double base, value;
    double gain; /* base - value, but positive */
    size_t work;
    posi_bound_point *best;
} sawtooth;

/* A point p fits under the belief b with weight w = min b(s) / p(s). Then, by convexity,
 * V(b) <= w V(p) + the informed bound of b - w p. The loop ends once w is too small to gain. */
static void try_point(sawtooth *saw, posi_bound_point *point)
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
    for (int32_t c = 0; c < saw->bound->nchoices; c++)
        rest = MAX(rest, saw->all->informed[c] - weight * point->informed[c]);
    if (weight * point->value + rest < saw->value) {
        saw->value = weight * point->value + rest;
        saw->best = point;
    }
    saw->gain = MAX(saw->gain, saw->base - saw->value);
}

/* Beliefs this sparse are kept in lists, and no point in the screen can fit under them. */
static bool is_sparse(const posi_upper_bound *bound, posi_sparse_belief belief)
{
    return bound->size > 64 && belief.count < bound->size / 8;
}

static double best_tooth(posi_upper_bounds *all, const posi_upper_bound *bound,
                         posi_sparse_belief belief, double informed, posi_budget *budget)
{
    double least_gain = MAX(1e-13 * fabs(informed), G_MINDOUBLE);
    sawtooth saw = {all, bound, informed, informed, least_gain, 0, NULL};
    for (int32_t i = 0; i < belief.count; i++)
        all->inverse[belief.at[i]] = 1 / belief.p[i];
    for (int32_t i = 0; bound->anchors && i < belief.count; i++)
        for (int32_t k = bound->anchors[belief.at[i]] - 1; k >= 0; k = bound->points[k].next) {
            try_point(&saw, &bound->points[k]);
            saw.work += 10;
        }
    if (bound->screen.count > 0 && !is_sparse(bound, belief)) {
        posi_screen_describe(&bound->screen, belief, all->log_probs);
        saw.work += 10 * (size_t)bound->size;
        for (int32_t base = 0; base < bound->screen.count; base += POSI_SCREEN_TILE) {
            uint32_t passed = posi_screen_next(&bound->screen, all->log_probs, saw.gain / all->span,
                                               &base, budget);
            for (; passed; passed &= passed - 1)
                try_point(&saw, &bound->points[bound->notes[base + __builtin_ctz(passed)].point]);
        }
    }
    for (int32_t i = 0; i < belief.count; i++)
        all->inverse[belief.at[i]] = INFINITY;
    budget->spent += saw.work + 6.0 * belief.count;
    if (saw.best && saw.best->column >= 0)
        bound->notes[saw.best->column].used = true;
    return saw.value;
}

double posi_upper_bounds_value(posi_upper_bounds *all, int32_t site, posi_sparse_belief belief,
                               posi_budget *budget)
{
    const posi_upper_bound *bound = &all->at[site];
    posi_sparse_expect(belief, bound->informed, bound->nchoices, all->informed);
    budget->spent += 20 + 2.0 * belief.count * bound->nchoices;
    double informed = largest(all->informed, bound->nchoices);
    if (bound->npoints == 0)
        return informed;
    double value = mixes(bound) ? mixture(all, bound, belief, informed, budget)
                                : best_tooth(all, bound, belief, informed, budget);
    return value < informed ? value : informed;
}

static posi_status anchor(posi_upper_bounds *all, posi_upper_bound *bound, posi_bound_point *point,
                          posi_error *err)
{
    posi_sparse_belief belief = point->belief;
    if (!bound->anchors)
        POSI_TRY(POSI_ARENA_NEW(&all->arena, bound->anchors, bound->size, err));
    int32_t top = 0;
    for (int32_t i = 1; i < belief.count; i++)
        top = belief.p[i] > belief.p[top] ? i : top;
    point->next = bound->anchors[belief.at[top]] - 1;
    bound->anchors[belief.at[top]] = bound->npoints + 1;
    return POSI_OK;
}

static int32_t *column_count(posi_upper_bound *bound)
{
    return mixes(bound) ? &bound->matrix.count : &bound->screen.count;
}

/* Drop the columns that no bound has used. A point returns when its value next falls. */
static void prune(posi_upper_bound *bound)
{
    bound->kept = 0;
    for (int32_t column = 0; column < *column_count(bound); column++) {
        posi_column_note note = bound->notes[column];
        bound->points[note.point].column = note.used ? bound->kept : -1;
        if (!note.used)
            continue;
        if (mixes(bound))
            posi_tiled_copy(&bound->matrix, bound->kept, &bound->matrix, column);
        else
            posi_screen_move(&bound->screen, bound->kept, column);
        bound->notes[bound->kept++] = (posi_column_note){note.point, false};
    }
    *column_count(bound) = bound->kept;
}

static posi_status add_column(posi_upper_bound *bound, int32_t id, posi_error *err)
{
    if (*column_count(bound) > 2 * bound->kept + 256)
        prune(bound);
    int32_t column = *column_count(bound);
    posi_sparse_belief belief = bound->points[id].belief;
    POSI_TRY(POSI_GROW(bound->notes, (size_t)column + 1, err));
    POSI_TRY(mixes(bound) ? posi_tiled_add(&bound->matrix, NULL, err)
                          : posi_screen_add(&bound->screen, belief, err));
    for (int32_t i = 0; mixes(bound) && i < belief.count; i++)
        posi_tiled_column(&bound->matrix, column)[(size_t)belief.at[i] * POSI_TILE] = belief.p[i];
    bound->points[id].column = column;
    bound->notes[column] = (posi_column_note){id, false};
    return POSI_OK;
}

/* A mixture's gains must add up, so they are measured from a linear function. */
static void find_base(const posi_upper_bound *bound, posi_bound_point *point)
{
    if (mixes(bound)) {
        posi_sparse_expect(point->belief, bound->corners, 1, &point->base);
    } else {
        posi_sparse_expect(point->belief, bound->informed, bound->nchoices, point->informed);
        point->base = largest(point->informed, bound->nchoices);
    }
}

static void set_gain(const posi_upper_bounds *all, posi_upper_bound *bound,
                     const posi_bound_point *point)
{
    double gain = MAX(point->base - point->value, 0);
    if (point->column >= 0 && mixes(bound))
        posi_tiled_column(&bound->matrix, point->column)[(size_t)bound->size * POSI_TILE] = gain;
    else if (point->column >= 0)
        posi_screen_set_drop(&bound->screen, point->column, gain / all->span);
}

static posi_status add_point(posi_upper_bounds *all, posi_upper_bound *bound,
                             posi_sparse_belief belief, int32_t *id, posi_error *err)
{
    POSI_TRY(POSI_GROW(bound->points, (size_t)bound->npoints + 1, err));
    posi_bound_point *point = &bound->points[bound->npoints];
    *point = (posi_bound_point){.belief = belief, .column = -1, .next = -1};
    if (!mixes(bound))
        POSI_TRY(POSI_ARENA_NEW(&all->arena, point->informed, bound->nchoices, err));
    find_base(bound, point);
    if (is_sparse(bound, belief))
        POSI_TRY(anchor(all, bound, point, err));
    *id = bound->npoints++;
    return POSI_OK;
}

posi_status posi_upper_bounds_add(posi_upper_bounds *all, int32_t site, posi_sparse_belief belief,
                                  double value, int32_t *point, posi_error *err)
{
    posi_upper_bound *bound = &all->at[site];
    if (*point < 0)
        POSI_TRY(add_point(all, bound, belief, point, err));
    posi_bound_point *known = &bound->points[*point];
    known->value = value;
    if (known->column < 0 && !is_sparse(bound, belief))
        POSI_TRY(add_column(bound, *point, err));
    set_gain(all, bound, known);
    bound->clock++;
    return POSI_OK;
}

void posi_upper_bounds_renew(posi_upper_bounds *all, int32_t site, posi_budget *budget)
{
    posi_upper_bound *bound = &all->at[site];
    for (size_t i = 0; i < (size_t)bound->size; i++)
        bound->corners[i] = largest(bound->informed + i * bound->nchoices, bound->nchoices);
    for (posi_bound_point *point = bound->points; point < bound->points + bound->npoints; point++) {
        find_base(bound, point);
        set_gain(all, bound, point);
        budget->spent += 30 + (double)point->belief.count * bound->nchoices;
    }
    bound->clock++;
}
