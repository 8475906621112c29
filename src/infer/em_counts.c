/* em_counts.c - Likelihoods and counts of the episodes in the window, and of those that have left
 * it. */
#include "infer/em.h"

/* The window holds distinct chains with at most so many links, and so much work for a likelihood;
 * but enough for a fresh fit. */
static const double WINDOW_LINKS = 4e6, WINDOW_WORK = 6e7;
enum { LINKS_FOR_A_PARAMETER = 4 };

/* After a pass over the chains. */
static void add_retired(posi_em *em, const double *point, posi_score *score)
{
    em->base.work = em->forward.work;
    for (int32_t i = 0; em->base.retired && i < em->base.size; i++)
        score->log += em->base.retired[i] > 0 ? em->base.retired[i] * log(point[i]) : 0;
}

posi_status posi_em_score(posi_estimator *e, const double *point, posi_score *out, posi_error *err)
{
    posi_em *em = (posi_em *)e;
    POSI_TRY(posi_em_weigh(em, point, err));
    *out = (posi_score){0};
    POSI_TRY(posi_forward_score(&em->forward, em->chains, &em->transfer, out, err));
    add_retired(em, point, out);
    return POSI_OK;
}

posi_status posi_em_count(posi_em *em, const double *point, gsl_rng *rng, posi_score *out,
                          posi_error *err)
{
    POSI_TRY(posi_em_weigh(em, point, err));
    memset(em->uses, 0, sizeof *em->uses * em->base.size);
    *out = (posi_score){0};
    POSI_TRY(posi_forward_count(&em->forward, em->chains, &em->transfer, point, rng, em->uses, out,
                                err));
    add_retired(em, point, out);
    if (em->forward.end == 0)
        em->density = em->forward.work / ((double)em->chains->stored + 1);
    if (em->base.retired)
        posi_add_multiple(em->uses, 1, em->base.retired, em->base.size);
    return POSI_OK;
}

posi_status posi_em_trim(posi_estimator *e, const double *point, posi_error *err)
{
    posi_em *em = (posi_em *)e;
    const posi_chains *chains = em->chains;
    double window = fmax(fmin(WINDOW_WORK / fmax(em->density, 1), WINDOW_LINKS),
                         (double)LINKS_FOR_A_PARAMETER * e->size);
    if ((double)chains->stored <= window)
        return POSI_OK;
    int32_t first = chains->chains.count, length;
    for (double kept = 0; first > 0 && kept < 0.75 * window; first--) {
        posi_chains_list(&chains->chains, first - 1, &length);
        kept += chains->repeats[first - 1] > 0 ? length : 0;
    }
    if (first > 0) {
        em->forward.end = first;
        posi_status status = posi_em_count(em, point, NULL, &(posi_score){0}, err);
        em->forward.end = 0;
        POSI_TRY(status);
        POSI_TRY(POSI_GROW(e->retired, e->size, err));
        memcpy(e->retired, em->uses, sizeof *em->uses * e->size);
    }
    return posi_chains_keep(em->chains, first, err);
}
