/* confidence.c - Search the confidence set of a continuous class for a model of high value.
 * From the centre, and from random points of the set, follow the gradient of the value to the set's
 * edge. The random points let the search see policies that the centre's would never try. */
#include "learn/model_based/confidence.h"

#include "base/vector.h"
#include "check/revealing.h"

#include <string.h>

enum { RANDOM_STARTS = 2, BISECTIONS = 7 };

typedef struct {
    const posi_confidence_set *set;
    posi_estimator *e;
    double peak;
    double *start, *end, *direction, *trial;
    posi_member *best;
    bool revealing;
} search;

static void search_clear(search *s)
{
    posi_free(s->start);
    g_clear_pointer(&s->best, posi_member_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(search, search_clear)

/* Go from `from` along the direction, for at most its length, while losing at most `loss`.
 * The distance that the data allow spans many orders of magnitude, so its logarithm is bisected. */
static posi_status advance(search *s, const double *from, double loss, double *to, posi_error *err)
{
    double near = 1e-4, far = 1, distance = far;
    memcpy(to, from, sizeof *to * s->e->size);
    for (int i = 0; i <= BISECTIONS && near < far; i++) {
        posi_score score;
        for (int32_t j = 0; j < s->e->size; j++)
            s->trial[j] = from[j] + distance * s->direction[j];
        s->e->type->project(s->e, s->trial);
        POSI_TRY(s->e->type->score(s->e, s->trial, &score, err));
        bool inside = posi_score_rank(score) >= s->peak - loss;
        if (inside)
            memcpy(to, s->trial, sizeof *to * s->e->size);
        *(inside ? &near : &far) = distance;
        distance = sqrt(near * far);
    }
    return POSI_OK;
}

/* Solve the point's model, and keep it if it is the best so far. */
static posi_status consider(search *s, const double *point, posi_member **out, posi_error *err)
{
    g_autoptr(posi_model) model = NULL;
    bool revealing = true;
    POSI_TRY(s->e->type->model(s->e, point, &model, err));
    *out = posi_member_new(model, s->set->work);
    (*out)->quick = s->set->quick;
    POSI_TRY(posi_member_solve(*out, err));
    if (!isnan(s->set->alpha))
        POSI_TRY(posi_revealing_holds(model, 1, s->set->alpha, &revealing, err));
    if (!s->best || revealing > s->revealing ||
        (revealing == s->revealing && (*out)->value > s->best->value)) {
        g_clear_pointer(&s->best, posi_member_unref);
        s->best = posi_member_ref(*out);
        s->revealing = revealing;
    }
    return POSI_OK;
}

static posi_status ascend(search *s, const double *start, posi_error *err)
{
    g_autoptr(posi_member) first = NULL, last = NULL;
    POSI_TRY(consider(s, start, &first, err));
    POSI_TRY(s->e->type->optimism_step(s->e, start, first, s->direction, err));
    double longest = 0;
    for (int32_t i = 0; i < s->e->size; i++)
        longest = fmax(longest, fabs(s->direction[i]));
    if (longest == 0)
        return POSI_OK;
    posi_divide(s->direction, s->e->size, longest);
    POSI_TRY(advance(s, start, s->set->beta, s->end, err));
    return consider(s, s->end, &last, err);
}

posi_status posi_confidence_search(const posi_confidence_set *set, posi_member **out,
                                   posi_error *err)
{
    posi_estimator *e = set->estimator;
    g_auto(search) s = {.set = set, .e = e};
    POSI_TRY(POSI_NEW(s.start, 4 * (size_t)e->size, err));
    s.end = s.start + e->size;
    s.direction = s.end + e->size;
    s.trial = s.direction + e->size;
    posi_score score;
    POSI_TRY(e->type->score(e, set->centre, &score, err));
    s.peak = posi_score_rank(score);
    POSI_TRY(ascend(&s, set->centre, err));
    for (int start = 0; start < RANDOM_STARTS; start++) {
        memcpy(s.direction, set->centre, sizeof *s.direction * e->size);
        POSI_TRY(e->type->sample_posterior(e, 1, s.direction, err));
        for (int32_t i = 0; i < e->size; i++)
            s.direction[i] -= set->centre[i];
        POSI_TRY(advance(&s, set->centre, set->beta / 2, s.start, err));
        POSI_TRY(ascend(&s, s.start, err));
    }
    if (!s.revealing)
        posi_warn("at times no model was found that both fits the episodes and is revealing with "
                  "alpha = %g; a less revealing one was played",
                  set->alpha);
    *out = g_steal_pointer(&s.best);
    return POSI_OK;
}
