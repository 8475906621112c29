/* distribution.c - Distributions as values. */
#include "base/limits.h"
#include "base/text.h"
#include "lang/value/cells.h"

#include <gsl/gsl_interp.h>
#include <math.h>

static const double SUM_TOLERANCE = 1e-5;
/* So that 1 - 0.9 - 0.1, which rounds to just below 0, is a probability. */
static const double ROUNDING = 1e-12;

enum { MOST_SCANNED = 8 }; /* among more outcomes than this, repeats are found by hashing */

static posi_status bad_probability(posi_value outcome, double prob, posi_error *err)
{
    posi_digits digits =
        prob > 1 && prob < 1.001 ? posi_number_exact(prob) : posi_number_brief(prob);
    return posi_fail(err, POSI_EINPUT, "the probability of %s is %s, which is not between 0 and 1",
                     posi_value_brief(outcome).text, digits.text);
}

static posi_status add_up(const posi_value *outcomes, const double *probs, int64_t count,
                          double *sum, posi_error *err)
{
    double total = 0;
    for (int64_t i = 0; i < count; i++) {
        if (!(probs[i] >= -ROUNDING && probs[i] <= 1 + ROUNDING))
            return bad_probability(outcomes[i], probs[i], err);
        total += MAX(probs[i], 0);
    }
    if (fabs(total - 1) > SUM_TOLERANCE + ROUNDING) {
        posi_fail(err, POSI_EINPUT, "the probabilities sum to %s, not 1",
                  posi_number_brief(total).text);
        return posi_error_mark(err, POSI_CAUSE_BAD_SUM);
    }
    /* A sum that is off only by its own rounding would spoil probabilities that are exact. */
    *sum = fabs(total - 1) < 1e-15 ? 1 : total;
    return POSI_OK;
}

static void append(posi_distribution_cell *cell, posi_value outcome, double prob)
{
    if (prob <= 0)
        return;
    if (outcome.type >= POSI_VARIABLE)
        posi_cell_note(&cell->head, posi_value_ref(outcome));
    cell->outcomes[cell->count] = outcome;
    cell->probs[cell->count++] = prob;
}

/* The usual case, in which nothing can repeat. */
static bool ascends(const posi_distribution_cell *cell)
{
    for (int32_t i = 1; i < cell->count; i++) {
        posi_value a = cell->outcomes[i - 1], b = cell->outcomes[i];
        if (a.type == POSI_POSITION && b.type == POSI_POSITION
                ? a.position.index >= b.position.index
                : !posi_is_numeric(a) || !posi_is_numeric(b) || a.number >= b.number)
            return false;
    }
    return true;
}

/* Where `outcome` is among the first `kept` outcomes, or `kept` if it is new. A table, if there is
 * one, holds those places plus 1. */
static int32_t place_of(const posi_distribution_cell *cell, int32_t kept, posi_value outcome,
                        int32_t *table, size_t mask)
{
    if (!table) {
        int32_t place = 0;
        while (place < kept && !posi_value_equal(cell->outcomes[place], outcome))
            place++;
        return place;
    }
    size_t slot = posi_value_hash(outcome) & mask;
    while (table[slot] && !posi_value_equal(cell->outcomes[table[slot] - 1], outcome))
        slot = (slot + 1) & mask;
    if (!table[slot])
        table[slot] = kept + 1;
    return table[slot] - 1;
}

static posi_status merge_repeats(posi_distribution_cell *cell, posi_error *err)
{
    posi_auto int32_t *table = NULL;
    size_t size = (size_t)2 << g_bit_storage(cell->count);
    if (cell->count > MOST_SCANNED)
        POSI_TRY(POSI_NEW(table, size, err));
    int32_t kept = 0;
    for (int32_t i = 0; i < cell->count; i++) {
        int32_t place = place_of(cell, kept, cell->outcomes[i], table, size - 1);
        if (place == kept) {
            cell->outcomes[kept] = cell->outcomes[i];
            cell->probs[kept++] = cell->probs[i];
        } else {
            cell->probs[place] += cell->probs[i];
            posi_value_unref(cell->outcomes[i]);
        }
    }
    cell->count = kept;
    return POSI_OK;
}

posi_status posi_distribution_new(const posi_value *outcomes, const double *probs, int64_t count,
                                  posi_value *out, posi_error *err)
{
    double sum = 1;
    POSI_TRY(add_up(outcomes, probs, count, &sum, err));
    int64_t room = 0;
    for (int64_t i = 0; i < count; i++)
        if (probs[i] > 0)
            room +=
                outcomes[i].type == POSI_DISTRIBUTION ? posi_distribution_count(outcomes[i]) : 1;
    if (room > POSI_MAX_LIST)
        return posi_fail(err, POSI_ELIMIT,
                         "this distribution would have %" G_GINT64_FORMAT
                         " outcomes; the limit is %d",
                         room, POSI_MAX_LIST);
    posi_distribution_cell *cell =
        posi_cell_new(sizeof *cell, room * (sizeof(posi_value) + sizeof(double)), err);
    POSI_NEED(cell);
    g_auto(posi_value) result = posi_cell_value(POSI_DISTRIBUTION, cell);
    cell->head.nesting = 1;
    cell->probs = (double *)(cell->outcomes + room);
    for (int64_t i = 0; i < count; i++) {
        if (outcomes[i].type != POSI_DISTRIBUTION) {
            append(cell, outcomes[i], probs[i] / sum);
            continue;
        }
        const posi_distribution_cell *inner = POSI_CELL(distribution, outcomes[i]);
        for (int32_t j = 0; j < inner->count; j++)
            append(cell, inner->outcomes[j], probs[i] / sum * inner->probs[j]);
    }
    POSI_TRY(posi_cell_check_nesting(result, 0, err));
    if (!ascends(cell))
        POSI_TRY(merge_repeats(cell, err));
    if (cell->count == 1)
        cell->probs[0] = 1;
    *out = posi_value_steal(&result);
    return POSI_OK;
}

int32_t posi_distribution_count(posi_value distribution)
{
    return POSI_CELL(distribution, distribution)->count;
}

posi_value posi_distribution_outcome(posi_value distribution, int32_t index)
{
    return POSI_CELL(distribution, distribution)->outcomes[index];
}

const double *posi_distribution_probs(posi_value distribution)
{
    return POSI_CELL(distribution, distribution)->probs;
}

double posi_distribution_least(posi_value distribution)
{
    posi_distribution_cell *cell = POSI_CELL(distribution, distribution);
    if (cell->least == 0) {
        cell->least = 1;
        for (int32_t i = 0; i < cell->count; i++)
            if (cell->probs[i] > 0)
                cell->least = MIN(cell->least, cell->probs[i]);
    }
    return cell->least;
}

static int by_number(const void *number, const void *outcome)
{
    double x = *(const double *)number, y = ((const posi_value *)outcome)->number;
    return (x > y) - (x < y);
}

int32_t posi_distribution_search(posi_value distribution, double number)
{
    posi_distribution_cell *cell = POSI_CELL(distribution, distribution);
    const posi_value *outcomes = cell->outcomes;
    if (cell->ascends == 0) {
        int32_t i = 0;
        while (i < cell->count && outcomes[i].type == POSI_NUMBER &&
               (i == 0 || outcomes[i - 1].number < outcomes[i].number))
            i++;
        cell->ascends = i == cell->count ? 1 : -1;
    }
    const posi_value *found = cell->ascends > 0 ? bsearch(&number, outcomes, (size_t)cell->count,
                                                          sizeof *outcomes, by_number)
                                                : NULL;
    return found ? (int32_t)(found - outcomes) : -1;
}

/* A power of two, so that scaling by it is exact. */
static int32_t count_guides(const posi_distribution_cell *cell)
{
    return 1 << g_bit_storage((gulong)cell->count / 16);
}

/* Of g guides, the k-th is the outcome on which the uniform number k / g falls. A search between
 * two neighbours touches little memory, however long the list. */
static posi_status add_sums(posi_distribution_cell *cell, posi_error *err)
{
    int32_t guides = count_guides(cell);
    POSI_TRY(POSI_GROW(cell->guide, (size_t)guides + 1, err));
    POSI_TRY(POSI_NEW(cell->sums, (size_t)cell->count + 1, err));
    for (int32_t i = 0; i < cell->count; i++)
        cell->sums[i + 1] = cell->sums[i] + cell->probs[i];
    for (int32_t k = 0, i = 0; k <= guides; k++) {
        while (i + 1 < cell->count && cell->sums[i + 1] <= (double)k / guides)
            i++;
        cell->guide[k] = i;
    }
    return POSI_OK;
}

posi_status posi_distribution_draw(posi_value distribution, gsl_rng *rng, int32_t *out,
                                   posi_error *err)
{
    posi_distribution_cell *cell = POSI_CELL(distribution, distribution);
    if (cell->count < POSI_LONG_LIST) {
        *out = posi_random_index(rng, cell->count, cell->probs);
        return POSI_OK;
    }
    if (!cell->sums)
        POSI_TRY(add_sums(cell, err));
    double u = gsl_rng_uniform(rng);
    const int32_t *guide = cell->guide + (size_t)(u * count_guides(cell));
    *out = (int32_t)gsl_interp_bsearch(cell->sums, u, (size_t)guide[0], (size_t)guide[1] + 1);
    return POSI_OK;
}
