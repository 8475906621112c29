/* em_errors.c - Standard errors of fitted tables, from differences of the likelihood's gradient.
 * EM's counts give that gradient exactly. Rows that no unseen value ties together fall into
 * separate SETS, and one pass over the data serves a parameter from each. */
#include "base/sets.h"
#include "infer/em.h"
#include "infer/information.h"

#include <string.h>

/* Free parameters in one set: its eigenvalues cost the cube of this. */
enum { MAX_SET = 600 };
static const double MIN_USES = 2.5;

typedef struct {
    posi_em *em;
    const double *point;
    int32_t *row_of; /* by parameter */
    /* By parameter: its place in its set's matrix, or -1 if it is not varied. */
    int32_t *slot;
    /* By row: its set, named by one of its rows; and the parameter that makes up the sum. */
    int32_t *set, *largest;
    int32_t *sizes; /* by set */
    posi_information *infos;
    double *moved;
} study;

static void study_clear(study *s)
{
    for (int32_t r = 0; s->infos && r < s->em->tables->nrows; r++)
        posi_information_clear(&s->infos[r]);
    POSI_FREE(s->row_of, s->slot, s->set, s->largest, s->sizes, s->infos, s->moved);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(study, study_clear)

/* Join the rows that one block's links use, or one link with several paths and no block. */
static posi_status find_sets(study *s, posi_error *err)
{
    const posi_transfer *t = &s->em->transfer;
    const posi_chains *chains = s->em->chains;
    posi_auto int32_t *anchors = NULL; /* by block: one more than a row that it uses */
    POSI_TRY(POSI_NEW(anchors, chains->blocks.count, err));
    for (int32_t link = 0; link < t->nlinks; link++) {
        const posi_extent *begin = &t->extents[link], *end = begin + 1;
        if (begin->states == 1 && end->path - begin->path == 1)
            continue;
        int32_t own = 0;
        int32_t *anchor =
            begin->states > 1 ? &anchors[posi_chains_link(chains, link)->block] : &own;
        for (size_t f = begin->factor; f < end->factor; f++) {
            int32_t row = s->row_of[t->factors[f]];
            *anchor = *anchor > 0 ? *anchor : row + 1;
            posi_sets_join(s->set, row, *anchor - 1);
        }
    }
    for (int32_t r = 0; r < s->em->tables->nrows; r++)
        s->set[r] = posi_sets_find(s->set, r);
    return POSI_OK;
}

/* Vary all of a used row but its largest entry and those that the data put at 0. */
static void choose_parameters(study *s, int32_t r, double *errors)
{
    const posi_tables_row *row = &s->em->tables->rows[r];
    double uses = posi_em_row_sum(row, s->em->uses);
    s->largest[r] = row->first;
    for (int32_t i = row->first; i < row->first + row->count; i++)
        if (s->point[i] > s->point[s->largest[r]])
            s->largest[r] = i;
    for (int32_t i = row->first; i < row->first + row->count; i++) {
        bool unused = uses < 1 - 1e-9, at_edge = s->em->uses[i] < fmin(0.5, uses / 100);
        errors[i] = unused ? INFINITY : NAN;
        s->slot[i] = unused || at_edge || i == s->largest[r] ? -1 : s->sizes[s->set[r]]++;
    }
}

static bool is_varied(const study *s, int32_t i)
{
    return s->slot[i] >= 0 && s->sizes[s->set[s->row_of[i]]] <= MAX_SET;
}

/* Add to column `slot` of every set one side of a central difference. */
static posi_status add_difference(study *s, int32_t slot, double sign, posi_error *err)
{
    static const double STEP = 1e-4;
    int32_t size = s->em->base.size;
    posi_auto double *steps = NULL; /* by set */
    POSI_TRY(POSI_NEW(steps, s->em->tables->nrows, err));
    memcpy(s->moved, s->point, sizeof *s->moved * size);
    for (int32_t i = 0; i < size; i++)
        if (s->slot[i] == slot && is_varied(s, i)) {
            double step = steps[s->set[s->row_of[i]]] = sign * STEP * s->point[i];
            s->moved[i] += step;
            s->moved[s->largest[s->row_of[i]]] -= step;
        }
    posi_score score;
    POSI_TRY(posi_em_count(s->em, s->moved, NULL, &score, err));
    for (int32_t i = 0; i < size; i++) {
        int32_t set = s->set[s->row_of[i]], largest = s->largest[s->row_of[i]];
        if (!is_varied(s, i) || steps[set] == 0)
            continue;
        double slope = s->em->uses[i] / s->moved[i] - s->em->uses[largest] / s->moved[largest];
        s->infos[set].matrix[(size_t)s->slot[i] * s->sizes[set] + slot] -= slope / (2 * steps[set]);
    }
    return POSI_OK;
}

static posi_status find_information(study *s, posi_error *err)
{
    int32_t nrows = s->em->tables->nrows, widest = 0;
    for (int32_t set = 0; set < nrows; set++) {
        if (s->sizes[set] > MAX_SET)
            posi_warn("unseen values tie together more than %d probabilities, so these have no "
                      "standard errors and are not checked for being determined",
                      MAX_SET);
        else if (s->sizes[set] > 0) {
            POSI_TRY(posi_information_init(&s->infos[set], s->sizes[set], err));
            widest = MAX(widest, s->sizes[set]);
        }
    }
    for (int32_t slot = 0; slot < widest; slot++) {
        POSI_TRY(add_difference(s, slot, 1, err));
        POSI_TRY(add_difference(s, slot, -1, err));
    }
    for (int32_t set = 0; set < nrows; set++)
        if (s->infos[set].size > 0)
            POSI_TRY(posi_information_decompose(&s->infos[set], err));
    return POSI_OK;
}

static void read_errors(const study *s, int32_t r, double *errors)
{
    const posi_tables_row *row = &s->em->tables->rows[r];
    const posi_information *info = &s->infos[s->set[r]];
    int32_t count = 0, last = 0;
    for (int32_t i = row->first; i < row->first + row->count; i++)
        if (is_varied(s, i)) {
            errors[i] = posi_information_error(info, s->slot[i], 1);
            last = s->slot[i];
            count++;
        }
    if (count > 0)
        errors[s->largest[r]] = posi_information_error(info, last - count + 1, count);
    /* Even if so few uses all agree, they rule out almost no value. */
    if (posi_em_row_sum(row, s->em->uses) < MIN_USES)
        for (int32_t i = row->first; i < row->first + row->count; i++)
            errors[i] = INFINITY;
}

posi_status posi_em_errors(posi_estimator *e, const double *point, double *errors, posi_error *err)
{
    g_auto(study) s = {.em = (posi_em *)e, .point = point};
    const posi_tables *tables = s.em->tables;
    POSI_TRY(POSI_NEW(s.row_of, e->size, err));
    POSI_TRY(POSI_NEW(s.slot, e->size, err));
    POSI_TRY(POSI_NEW(s.moved, e->size, err));
    POSI_TRY(POSI_NEW(s.set, tables->nrows, err));
    POSI_TRY(POSI_NEW(s.largest, tables->nrows, err));
    POSI_TRY(POSI_NEW(s.sizes, tables->nrows, err));
    POSI_TRY(POSI_NEW(s.infos, tables->nrows, err));
    for (int32_t r = 0; r < tables->nrows; r++) {
        s.set[r] = r;
        for (int32_t i = 0; i < tables->rows[r].count; i++)
            s.row_of[tables->rows[r].first + i] = r;
    }
    posi_score score;
    POSI_TRY(posi_em_count(s.em, point, NULL, &score, err));
    POSI_TRY(find_sets(&s, err));
    for (int32_t r = 0; r < tables->nrows; r++)
        choose_parameters(&s, r, errors);
    POSI_TRY(find_information(&s, err));
    for (int32_t r = 0; r < tables->nrows; r++)
        read_errors(&s, r, errors);
    return POSI_OK;
}
