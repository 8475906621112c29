/* cases.h - Bayes' rule for one group of hidden variables.
 *
 * A CASE gives each variable of a group a value, and has a weight, which is a mass (see mass.h).
 * A rule or a query turns each case into those that can follow, and puts before their values the
 * cells that the agent sees. The cases that agree with what was seen are then the posterior, and
 * their total weight is its probability. filter.c keeps one sight, and branches.c all of them. */
#ifndef POSI_BELIEF_CASES_H
#define POSI_BELIEF_CASES_H
#include "base/budget.h"
#include "model/model.h"

typedef struct {
    double weight;
    int32_t cells[]; /* `nseen` that were seen, then `nvars` values by slot */
} posi_case;

/* Start with zeros, and release `bytes` with posi_free. */
typedef struct {
    size_t count, size, room; /* the last two in bytes: of a case, and of the block */
    int32_t nseen, nvars;
    char *bytes;
    posi_budget *budget; /* if set, it pays for each case */
} posi_cases;

static inline posi_case *posi_case_at(const posi_cases *cases, size_t i)
{
    return (posi_case *)(cases->bytes + i * cases->size);
}

static inline int32_t *posi_case_values(const posi_cases *cases, size_t i)
{
    return posi_case_at(cases, i)->cells + cases->nseen;
}

/* Empty the list, for cases of this form. */
static inline void posi_cases_begin(posi_cases *cases, int32_t nseen, int32_t nvars)
{
    cases->count = 0;
    cases->size = sizeof(posi_case) + (size_t)(nseen + nvars + 1) / 2 * 8;
    cases->nseen = nseen;
    cases->nvars = nvars;
}

/* Add a case whose values are all POSI_UNSEEN. */
posi_status posi_cases_add(posi_cases *cases, double weight, posi_error *err);
/* The weight of `count` cases together, and the same after which they are scaled to sum to 1. */
double posi_cases_weight(const posi_cases *cases, size_t first, size_t count);
double posi_cases_normalise(posi_cases *cases, size_t first, size_t count);

/* What is left of a diagram once the row's seen cells, which it tests first, are followed. */
static inline const posi_node *posi_hidden_part(const posi_layout *layout, const posi_node *node,
                                                const int32_t *row)
{
    while (node->var != POSI_LEAF && node->var < layout->first[POSI_HIDDEN])
        node = posi_diagram_child(node, row[node->var]);
    return node;
}

/* The group that a rule touches, given that part of it; the empty one if there is none. */
static inline int32_t posi_touched_group(const posi_model *model, const posi_rule *rule,
                                         const posi_node *hidden)
{
    const posi_structure *s = &model->structure;
    for (int32_t t = 0; hidden->var == POSI_LEAF && t < rule->ntargets; t++)
        if (s->group_of[rule->targets[t]] >= 0)
            return s->group_of[rule->targets[t]];
    return hidden->var == POSI_LEAF ? s->ngroups : s->group_of[hidden->var];
}

/* Follow each case with each outcome of a rule: w(case, outcome) = w(case) P(outcome | case).
 * Unless `given` is POSI_UNSEEN, the rule's first target is known to have that value.
 * An `until` leaves the cases that go on, and adds the weight of the rest to `ending`. */
posi_status posi_cases_draw(const posi_model *model, const posi_rule *rule, const posi_node *hidden,
                            int32_t given, const posi_cases *from, posi_cases *to, double *ending,
                            posi_error *err);
/* Let each case show the value in one slot, as a query does. */
posi_status posi_cases_show(int32_t slot, const posi_cases *from, posi_cases *to, posi_error *err);
/* The failure of a list, or of its user, whose budget has run out. */
posi_status posi_cases_too_many(posi_error *err);

#endif
