/* advice.c - Say why a solution's gap is wide, and what would help. */
#include "plan/advice.h"

#include "plan/solve.h"

/* A gap of this share of the value calls for advice. */
#define WIDE 0.1

static const char *cause_of(const posi_model *model, const posi_solution *solution)
{
    if (*solution->obstacle)
        return solution->obstacle;
    g_autoptr(posi_arms) arms = NULL;
    g_auto(posi_error) ignored = {0};
    return posi_arms_find(model, &arms, &ignored) == POSI_OK && posi_arms_suffice(arms)
               ? "the arms have too many joint states to search, and planning them apart bounds "
                 "the value loosely"
               : "the beliefs that can arise were too many to search";
}

static const char *remedy_for(const posi_solution *solution)
{
    if (solution->unproved)
        return "The policy could not be simulated enough, so the lower bound is only the least "
               "that any policy earns: give more `seconds`, or call evaluate";
    if (solution->stopped == POSI_STOP_MEMORY)
        return "More --memory would help";
    if (!solution->simulated || solution->margin > (solution->upper - solution->lower) / 2)
        return "More `seconds` would narrow the gap";
    return "Either bound may be the loose one: online(m), or a rule of your own as its `rollout`, "
           "may earn more, and a model with fewer or smaller sub-states gets a closer upper bound";
}

char *posi_solution_advice(const posi_model *model, const posi_solution *solution)
{
    if (solution->stopped == POSI_STOP_GAP || solution->stopped == POSI_STOP_INTERRUPT ||
        !posi_bounds_are_wide(model, solution->lower, solution->upper, WIDE))
        return NULL;
    return g_strdup_printf("%s. %s", cause_of(model, solution), remedy_for(solution));
}
