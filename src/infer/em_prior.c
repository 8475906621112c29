/* em_prior.c - The priors on the rows of tables, and draws from their posteriors.
 *
 * Unless the user gives a concentration, each rule's prior is drawn too. If the rows that were used
 * are nearly certain, those that were not are then often drawn so, and are worth trying. */
#include "infer/em.h"

#include <gsl/gsl_randist.h>
#include <gsl/gsl_sf_gamma.h>

/* A rule's prior is a Dirichlet with one of these; or, as one more, that of SHIFTS. Under that,
 * most rows have so much weight around what the others suggest, and the rest have the last of
 * these. */
static const double CONCENTRATIONS[] = {1, 0.3, 0.1};
enum { SHIFTS = G_N_ELEMENTS(CONCENTRATIONS) };
static const double SUGGESTED_SHARE = 0.9, SUGGESTED_WEIGHT = 3;

/* The rows of one rule. */
typedef struct {
    posi_em *em;
    int32_t first, end;
    double eta;
    bool may_shift;
    double *centre; /* the pseudocounts of one row, under shifts */
} table;

static void table_clear(table *t)
{
    posi_free(t->centre);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(table, table_clear)

static posi_status next_table(table *t, posi_error *err)
{
    posi_em *em = t->em;
    const posi_tables_row *rows = em->tables->rows;
    for (t->first = t->end; t->end < em->tables->nrows && rows[t->end].rule == rows[t->first].rule;)
        t->end++;
    t->may_shift = isnan(em->pseudocounts.prior) && em->shifts.group[t->first] >= 0;
    if (!t->may_shift)
        return POSI_OK;
    POSI_TRY(POSI_GROW(t->centre, rows[t->first].count, err));
    return posi_shifts_pool(&em->shifts, t->first, t->end, em->uses, err);
}

/* The log-probability of a row's counts, in one order, under a Dirichlet prior. Its pseudocounts
 * are all `concentration`; or, if that is 0, the table's `centre`. */
static double evidence(const table *t, int32_t r, double concentration)
{
    const posi_tables_row *row = &t->em->tables->rows[r];
    const double *uses = t->em->uses + row->first;
    bool even = concentration > 0;
    double sum = 0, total = 0, none = even ? gsl_sf_lngamma(concentration) : 0;
    for (int32_t i = 0; i < row->count; i++)
        if (uses[i] > 0) {
            sum += gsl_sf_lngamma((even ? concentration : t->centre[i]) + t->eta * uses[i]) -
                   (even ? none : gsl_sf_lngamma(t->centre[i]));
            total += t->eta * uses[i];
        }
    double whole = even ? concentration * row->count : SUGGESTED_WEIGHT;
    return total > 0 ? sum + gsl_sf_lngamma(whole) - gsl_sf_lngamma(whole + total) : 0;
}

/* Under shifts: set `centre`, and give the chance that the row has it. Its evidence is added to
 * `sum`. */
static double weigh_suggestion(const table *t, int32_t r, double *sum)
{
    posi_shifts_suggest(&t->em->shifts, r, t->em->uses, t->centre);
    posi_divide(t->centre, t->em->tables->rows[r].count, 1 / SUGGESTED_WEIGHT);
    double with = log(SUGGESTED_SHARE) + evidence(t, r, 0);
    double without = log1p(-SUGGESTED_SHARE) + evidence(t, r, CONCENTRATIONS[SHIFTS - 1]);
    double either = fmax(with, without) + log1p(exp(-fabs(with - without)));
    *sum += either;
    return exp(with - either);
}

/* The likeliest prior; or with an `rng`, a draw. */
static size_t choose_prior(const table *t, gsl_rng *rng)
{
    double best = -INFINITY;
    size_t chosen = 0;
    for (size_t prior = 0; prior < (size_t)SHIFTS + t->may_shift; prior++) {
        /* With Gumbel noise, the greatest log-weight is a draw. */
        double weight = rng ? -log(-log(gsl_rng_uniform_pos(rng))) : 0;
        for (int32_t r = t->first; r < t->end; r++)
            if (prior == SHIFTS)
                weigh_suggestion(t, r, &weight);
            else
                weight += evidence(t, r, CONCENTRATIONS[prior]);
        chosen = weight > best ? prior : chosen;
        best = fmax(best, weight);
    }
    return chosen;
}

posi_status posi_em_draw(posi_em *em, double eta, double *point, posi_error *err)
{
    gsl_rng *rng = em->base.rng;
    g_auto(table) t = {em, .eta = eta};
    while (t.end < em->tables->nrows) {
        POSI_TRY(next_table(&t, err));
        bool given = !isnan(em->pseudocounts.prior);
        size_t prior = given ? 0 : choose_prior(&t, rng);
        double even = given ? em->pseudocounts.prior : CONCENTRATIONS[MIN(prior, SHIFTS - 1)];
        for (int32_t r = t.first; r < t.end; r++) {
            const posi_tables_row *row = &em->tables->rows[r];
            bool suggested =
                prior == SHIFTS && gsl_rng_uniform(rng) < weigh_suggestion(&t, r, &(double){0});
            for (int32_t i = 0; i < row->count; i++)
                point[row->first + i] = gsl_ran_gamma(
                    rng, (suggested ? t.centre[i] : even) + eta * em->uses[row->first + i], 1);
        }
    }
    return POSI_OK;
}

posi_status posi_em_generalise(posi_em *em, double *point, posi_error *err)
{
    g_auto(table) t = {em, .eta = 1};
    while (t.end < em->tables->nrows) {
        POSI_TRY(next_table(&t, err));
        if (!t.may_shift || choose_prior(&t, NULL) != SHIFTS)
            continue;
        for (int32_t r = t.first; r < t.end; r++) {
            const posi_tables_row *row = &em->tables->rows[r];
            double total = posi_em_row_sum(row, em->uses) + SUGGESTED_WEIGHT;
            if (weigh_suggestion(&t, r, &(double){0}) < 0.5)
                continue;
            for (int32_t i = 0; i < row->count; i++)
                point[row->first + i] = (t.centre[i] + em->uses[row->first + i]) / total;
        }
    }
    return POSI_OK;
}
