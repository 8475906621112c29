/* advice.c - Say why a solution's gap is wide, and what would help. */
#include "plan/advice.h"

#include "plan/solve.h"

/* A gap of this share of the value calls for advice; or the second, if nothing was too large. */
#define WIDE 0.1
#define VERY_WIDE 0.25

static const char *cause_of(const posi_solution *solution, const posi_arms *arms)
{
    if (*solution->obstacle)
        return solution->obstacle;
    return arms && posi_arms_suffice(arms) ? "the arms have too many joint states to search, and "
                                             "planning them apart bounds the value loosely"
                                           : "the beliefs that can arise were too many to search";
}

static const char *remedy_for(const posi_solution *solution)
{
    if (solution->unproved)
        return "The policy could not be simulated enough, so the lower bound is only the least "
               "that any policy earns: give more `seconds`, or call evaluate";
    if (solution->stopped == POSI_STOP_MEMORY)
        return "More --memory would help";
    if (!solution->simulated || solution->margin > (solution->upper - solution->lower) / 4)
        return "More `seconds` would narrow the gap";
    return "Most of the gap may be in the upper bound, which fewer or smaller sub-states would "
           "tighten; online(m) may earn more than this policy";
}

char *posi_solution_advice(const posi_model *model, const posi_solution *solution)
{
    double wide = *solution->obstacle || solution->unproved ? WIDE : VERY_WIDE;
    if (solution->stopped == POSI_STOP_GAP || solution->stopped == POSI_STOP_INTERRUPT ||
        !posi_bounds_are_wide(model, solution->lower, solution->upper, wide))
        return NULL;
    g_autoptr(posi_arms) arms = NULL;
    g_auto(posi_error) ignored = {0};
    posi_arms_find(model, &arms, &ignored);
    bool joined = arms && arms->fused && solution->simulated &&
                  posi_layout_count(model->layout, POSI_QUERIED) > 2;
    return g_strdup_printf(
        "%s. %s%s", cause_of(solution, arms), remedy_for(solution),
        joined ? ". Arms can be planned apart, and check(m) names the rule that joins them here"
               : "");
}
