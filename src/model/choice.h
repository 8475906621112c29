/* choice.h - The agent's legal choices: count, list, draw and optimise them.
 *
 * A step has two DECISIONS: a query, and then an ACT, which is a pick with the actions. Both live
 * in the cells of a row. The legal acts depend on the row's query. Queries are listed by size and
 * then lexicographically; among acts the pick varies slowest, and the last action fastest. A
 * choice's RANK is its place in that list, from 0.
 *
 * Under `allow`s, the legal queries also depend on the row's step and visible sub-states, and the
 * legal acts on its sight too. Where a row leaves POSI_UNSEEN a cell that matters, a choice is
 * listed if it is legal for some value of that part: the step, the visible sub-states, the query or
 * the sight. Ranks count the listed choices only, and allows that tie several arrays together may
 * change their order. A case that cannot occur may have no legal choice; it then lists the first
 * choice alone, which posi_choice_is_legal denies. */
#ifndef POSI_MODEL_CHOICE_H
#define POSI_MODEL_CHOICE_H
#include "base/random.h"
#include "model/layout.h"

typedef enum { POSI_QUERY, POSI_ACT } posi_decision;

/* Whether the allows forbid any choice of a decision; and whether which they forbid depends on a
 * variable of this kind. The sight is POSI_EMIT and POSI_HIDDEN. Both take constant time. */
bool posi_choice_is_limited(const posi_layout *layout, posi_decision decision);
bool posi_choice_reads(const posi_layout *layout, posi_decision decision, posi_kind kind);
/* Whether an allow tests a variable. */
bool posi_allows_read(const posi_layout *layout, int32_t var);

/* About how many operations the allows add to a step's draws, or to a posi_choice_maximise; 0 if
 * they are few. */
double posi_choice_draw_work(const posi_layout *layout);
double posi_choice_maximise_work(const posi_layout *layout, posi_decision decision);

/* At least 1; it may be infinite. Without a row, the queries that are legal in some case, or a
 * bound on the acts of any row, which is attained unless allows read the query or the pick. */
double posi_choice_count(const posi_layout *layout, posi_decision decision, const int32_t *row);
bool posi_choice_is_legal(const posi_layout *layout, posi_decision decision, const int32_t *row);
/* Fail unless it is legal, with the step, the choice and the line of an `allow` against it. */
posi_status posi_choice_check(const posi_layout *layout, posi_decision decision, const int32_t *row,
                              posi_error *err);

/* Write the choice of a rank, in time linear in it for a query; and step on, if there is more. */
void posi_choice_put(const posi_layout *layout, posi_decision decision, int64_t rank, int32_t *row);
bool posi_choice_next(const posi_layout *layout, posi_decision decision, int32_t *row);
/* Write each in turn. `row` is evaluated anew each time. */
#define POSI_EACH_CHOICE(layout, decision, row)                                                    \
    for (bool more_choices = (posi_choice_put(layout, decision, 0, row), true); more_choices;      \
         more_choices = posi_choice_next(layout, decision, row))
/* The rank of a row's act, or -1 if it is illegal. */
int64_t posi_act_rank(const posi_layout *layout, const int32_t *row);

/* Uniformly. */
void posi_choice_draw(const posi_layout *layout, posi_decision decision, int32_t *row,
                      posi_chooser *chooser);

/* The value of the choice that has just been written. */
typedef posi_status posi_choice_score(void *context, int64_t rank, double *value, posi_error *err);
typedef struct {
    double value;
    int64_t rank;
} posi_best_choice;
/* Find the choice of highest score: the first, unless a later one beats it by a share `tie` of its
 * value. Each is written to `*row`, which `score` may move. */
posi_status posi_choice_best(const posi_layout *layout, posi_decision decision, int32_t *const *row,
                             double tie, posi_choice_score *score, void *context,
                             posi_best_choice *best, posi_error *err);

/* Write the choice with the highest sum of gains[var][value] over its variables, without listing
 * the choices, and give that sum. A NULL gains[var] is all zeros. Sums that differ by less than a
 * share POSI_CHOICE_TIE are equal. */
#define POSI_CHOICE_TIE 1e-12
double posi_choice_maximise(const posi_layout *layout, posi_decision decision,
                            const double *const *gains, int32_t *row);

/* For tables by JOINT ACTION, which is an act without its pick: the ranks of those, legal or not.
 */
static inline double posi_action_count(const posi_layout *layout)
{
    return posi_layout_joint_size(layout, POSI_ACTION);
}
static inline void posi_action_put(const posi_layout *layout, int64_t rank, int32_t *row)
{
    if (posi_layout_count(layout, POSI_ACTION) == 1) /* the usual case needs no division */
        row[layout->first[POSI_ACTION]] = (int32_t)rank;
    else
        posi_layout_decode(layout, POSI_ACTION, rank, row);
}
static inline int64_t posi_action_rank(const posi_layout *layout, const int32_t *row)
{
    return posi_layout_count(layout, POSI_ACTION) == 1
               ? row[layout->first[POSI_ACTION]]
               : posi_layout_encode(layout, POSI_ACTION, row);
}

#endif
