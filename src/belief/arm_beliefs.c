/* arm_beliefs.c - Bayes' rule for one arm. */
#include "belief/arm_beliefs.h"

void posi_posteriors_clear(posi_posteriors *list)
{
    POSI_FREE(list->seen, list->probs, list->beliefs);
}

static posi_status make_room(posi_posteriors *list, posi_error *err)
{
    size_t count = (size_t)list->count + 1;
    POSI_TRY(POSI_GROW(list->seen, count, err));
    POSI_TRY(POSI_GROW(list->probs, count, err));
    POSI_TRY(POSI_GROW(list->beliefs, count * list->size, err));
    list->room = MAX(list->room, count);
    list->belief_room = MAX(list->belief_room, count * list->size);
    return POSI_OK;
}

/* Add `weight` times some draws. The latest posterior is the likeliest to match. */
static inline posi_status add_draws(posi_posteriors *list, const posi_arm_draw *draw,
                                    const posi_arm_draw *end, double weight, int32_t wanted,
                                    posi_error *err)
{
    for (; draw < end; draw++) {
        double mass = weight * draw->prob;
        if (mass == 0 || (wanted != POSI_ALL_SEEN && draw->seen != wanted))
            continue;
        int32_t at = list->count - 1;
        while (at >= 0 && list->seen[at] != draw->seen)
            at--;
        if (at < 0) {
            size_t count = (size_t)list->count + 1;
            if (count > list->room || count * list->size > list->belief_room)
                POSI_TRY(make_room(list, err));
            list->seen[at = list->count++] = draw->seen;
            list->probs[at] = 0;
            posi_fill(posi_posterior(list, at), list->size, 0);
        }
        list->probs[at] += mass;
        posi_posterior(list, at)[draw->hidden] += mass;
    }
    return POSI_OK;
}

static void begin(posi_posteriors *list, const posi_arm_table *table)
{
    list->count = 0;
    list->size = table->codes->hidden.size;
}

static posi_status normalise(posi_posteriors *list)
{
    for (int32_t i = 0; i < list->count; i++)
        posi_divide(posi_posterior(list, i), list->size, list->probs[i]);
    return POSI_OK;
}

posi_status posi_arm_starts(const posi_arm_table *table, int32_t wanted, posi_posteriors *out,
                            posi_error *err)
{
    begin(out, table);
    POSI_TRY(add_draws(out, table->starts, table->starts + table->nstarts, 1, wanted, err));
    return normalise(out);
}

posi_status posi_arm_sights(const posi_arm_moment *at, int32_t wanted, posi_posteriors *out,
                            posi_error *err)
{
    const posi_arm_draw *sights = at->table->versions[at->version].sights;
    const int32_t *first = posi_arm_cases(at->table, at->version, at->visible, at->query);
    begin(out, at->table);
    for (int32_t x = 0; x < out->size; x++)
        POSI_TRY(
            add_draws(out, sights + first[x], sights + first[x + 1], at->belief[x], wanted, err));
    return normalise(out);
}

/* The row of an act for one hidden value, or -1 if that is ruled out. */
static inline int64_t row_of(const posi_arm_moment *at, const int32_t *first, int32_t x,
                             int32_t act)
{
    const posi_arm_draw *sights = at->table->versions[at->version].sights;
    for (int32_t i = first[x]; at->belief[x] > 0 && i < first[x + 1]; i++)
        if (sights[i].seen == at->sight)
            return (int64_t)i * at->table->codes->nacts + act;
    return -1;
}

posi_status posi_arm_moves(const posi_arm_moment *at, int32_t act, int32_t wanted,
                           posi_posteriors *out, posi_error *err)
{
    const posi_arm_rules *rules = &at->table->versions[at->version];
    const int32_t *first = posi_arm_cases(at->table, at->version, at->visible, at->query);
    begin(out, at->table);
    for (int32_t x = 0; x < out->size; x++) {
        int64_t row = row_of(at, first, x, act);
        if (row >= 0)
            POSI_TRY(add_draws(out, rules->moves + rules->first_move[row],
                               rules->moves + rules->first_move[row + 1], at->belief[x], wanted,
                               err));
    }
    return normalise(out);
}

bool posi_arm_amounts(const posi_arm_moment *at, int32_t act, int32_t naveraged, double *amounts)
{
    const posi_arm_rules *rules = &at->table->versions[at->version];
    const int32_t *first = posi_arm_cases(at->table, at->version, at->visible, at->query);
    int32_t width = at->table->width;
    bool possible = false;
    posi_fill(amounts, naveraged, 0);
    for (int32_t x = 0; x < at->table->codes->hidden.size; x++) {
        int64_t row = row_of(at, first, x, act);
        if (row < 0)
            continue;
        if (rules->first_move[row] == rules->first_move[row + 1])
            return false;
        const double *own = rules->amounts + row * width;
        for (int32_t i = 0; i < width; i++)
            amounts[i] = i < naveraged ? amounts[i] + at->belief[x] * own[i] : own[i];
        possible = true;
    }
    return possible;
}
