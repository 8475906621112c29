/* choices.c - Which choices to try at a decision, and when to believe in one. */
#include "plan/online/choices.h"

#include "model/row.h"

#include <math.h>

enum { FEW_CHOICES = 64, FIRST_CHOICES = 8, FEW_TRIALS = 12 };
/* In standard errors: how far ahead a challenger must be, and how far a trial looks above a mean.
 */
#define CLEARLY 1.25
#define HOPE 2.0
/* A challenger's variance starts from this many trials' worth of that of all of them. */
#define PRIOR_TRIALS 4.0

static size_t choice_size(const posi_layout *layout)
{
    return sizeof(int32_t) * (size_t)layout->first[POSI_VISIBLE];
}

void posi_challenger_put(const posi_challenger *one, const posi_layout *layout, int32_t *row)
{
    if (one)
        posi_row_copy(layout, POSI_PICK, POSI_ACTION, one->cells, row);
}

bool posi_challenger_is_in(const posi_challenger *one, const posi_layout *layout,
                           const int32_t *row)
{
    return memcmp(one->cells + 1, row + 1, choice_size(layout) - sizeof *row) == 0;
}

static posi_status add(posi_challengers *all, const posi_layout *layout, const int32_t *row,
                       posi_arena *arena, posi_error *err)
{
    posi_challenger **end = &all->first;
    for (; *end; end = &(*end)->next)
        if (posi_challenger_is_in(*end, layout, row))
            return POSI_OK;
    POSI_NEED(*end = posi_arena_alloc(arena, 1, sizeof **end + choice_size(layout), err));
    memcpy((*end)->cells, row, choice_size(layout));
    all->count++;
    return POSI_OK;
}

static int32_t any_of(gsl_rng *rng, int32_t count)
{
    return (int32_t)gsl_rng_uniform_int(rng, (unsigned long)count);
}

/* Give one variable another value; and if that is not legal, give a second one its old value. So a
 * query moves a position, and two actions that must differ change places. */
static bool vary(const posi_layout *layout, posi_decision decision, int32_t *row, gsl_rng *rng)
{
    posi_kind kind = decision == POSI_QUERY ? POSI_QUERIED : POSI_ACTION;
    int32_t first = layout->first[kind], count = posi_layout_count(layout, kind);
    int32_t picks = decision == POSI_ACT ? posi_layout_count(layout, POSI_PICK) : 0;
    int32_t which = any_of(rng, count + picks);
    int32_t var = which < count ? first + which : layout->first[POSI_PICK];
    int32_t old = row[var], size = layout->vars[var].size;
    row[var] = (old + 1 + any_of(rng, MAX(size - 1, 1))) % size;
    if (posi_choice_is_legal(layout, decision, row))
        return true;
    int32_t nalike = 0, other = var;
    for (int32_t v = first; v < first + count; v++)
        if (v != var && row[v] == row[var] && any_of(rng, ++nalike) == 0)
            other = v;
    row[other] = old;
    return other != var && posi_choice_is_legal(layout, decision, row);
}

posi_status posi_challengers_widen(posi_challengers *all, const posi_layout *layout,
                                   posi_decision decision, const int32_t *row, int32_t *spare,
                                   gsl_rng *rng, posi_arena *arena, posi_error *err)
{
    if (all->complete || all->count >= FIRST_CHOICES + 2 * sqrt(all->trials))
        return POSI_OK;
    memcpy(spare, row, sizeof *row * (size_t)layout->width);
    double count = posi_choice_count(layout, decision, spare);
    if (count <= FEW_CHOICES) {
        POSI_EACH_CHOICE (layout, decision, spare)
            POSI_TRY(add(all, layout, spare, arena, err));
    } else {
        posi_challenger_put(all->best, layout, spare);
        if (any_of(rng, 4) == 0 || !vary(layout, decision, spare, rng))
            posi_choice_draw(layout, decision, spare, &(posi_chooser){.rng = rng});
        POSI_TRY(add(all, layout, spare, arena, err));
    }
    all->complete = all->count >= count;
    return POSI_OK;
}

static double pooled_variance(const posi_challengers *all)
{
    double sum = 0, count = 0;
    for (const posi_challenger *c = all->first; c; c = c->next) {
        sum += c->count > 1 ? c->variance : 0;
        count += c->count > 1;
    }
    return count > 0 ? sum / count : 0;
}

/* Weights that rise evenly are worth three quarters as many equal ones. */
static double error_of(const posi_challenger *c, double pooled)
{
    double variance = (c->count * c->variance + PRIOR_TRIALS * pooled) / (c->count + PRIOR_TRIALS);
    return sqrt(variance / (0.75 * c->count));
}

/* One in four goes to the least tried, so that none is given up for good. */
int32_t posi_challengers_pick(const posi_challengers *all, int32_t most, gsl_rng *rng,
                              posi_challenger **out)
{
    double pooled = pooled_variance(all);
    int32_t count = 0;
    for (; count < MIN(most, all->count); count++) {
        bool fairly = any_of(rng, 4) == 0;
        double best = -INFINITY;
        out[count] = NULL;
        for (posi_challenger *c = all->first; c; c = c->next) {
            bool taken = false;
            for (int32_t i = 0; i < count; i++)
                taken |= out[i] == c;
            double score = fairly         ? -c->count
                           : c->count < 2 ? G_MAXDOUBLE / (1 + c->count)
                                          : c->mean + HOPE * error_of(c, pooled);
            if (!taken && (!out[count] || score > best)) {
                best = score;
                out[count] = c;
            }
        }
    }
    return count;
}

const posi_challenger *posi_challengers_follow(const posi_challengers *all, gsl_rng *rng)
{
    posi_challenger *one = all->first;
    int32_t way = any_of(rng, 3);
    if (way == 0)
        return all->best;
    if (way == 1)
        posi_challengers_pick(all, 1, rng, &one);
    for (int32_t skipped = way == 2 ? any_of(rng, all->count) : 0; skipped > 0; skipped--)
        one = one->next;
    return one;
}

void posi_challenger_add(posi_challenger *one, double gain)
{
    double share = 2 / (++one->count + 1), step = gain - one->mean;
    one->mean += share * step;
    one->variance = (1 - share) * (one->variance + share * step * step);
}

bool posi_challengers_are_settled(const posi_challengers *all)
{
    double pooled = pooled_variance(all), best = all->best ? all->best->mean : 0;
    for (const posi_challenger *c = all->first; c; c = c->next) {
        bool same = c->mean == best && c->variance == 0;
        if (c->count < FEW_TRIALS ||
            (c != all->best && !same && c->mean + HOPE * error_of(c, pooled) > best))
            return false;
    }
    return all->complete;
}

void posi_challengers_judge(posi_challengers *all)
{
    double pooled = pooled_variance(all), best = 0;
    all->trials++;
    all->best = NULL;
    for (const posi_challenger *c = all->first; c; c = c->next) {
        double sure = c->count < FEW_TRIALS ? 0 : c->mean - CLEARLY * error_of(c, pooled);
        if (sure > best) {
            best = sure;
            all->best = c;
        }
    }
}
