/* general.c - Price limits with whatever planners suit the model. */
#include "base/vector.h"
#include "model/measures.h"
#include "model/objective.h"
#include "plan/arms/lagrange.h"
#include "plan/arms/priced.h"
#include "plan/limits/problem.h"
#include "plan/named/mixture.h"
#include "plan/solve.h"
#include "run/evaluate.h"
#include "run/one_way.h"

#include <math.h>

/* For the exact values of one policy; and for simulating it, if those are out of reach. */
#define EXACT_WORK 1e10
#define SIMULATED_WORK 1e9

typedef struct {
    posi_pricer base;
    int32_t count;
    posi_policy **policies;
} pricer;

/* A confidence bound on each entry of the column, on the side that is safe. */
static posi_status simulate(const posi_problem *problem, posi_player *player,
                            const posi_solve_options *options, int32_t number, double *column,
                            posi_error *err)
{
    int32_t width = problem->count + 1;
    double work = fmin(SIMULATED_WORK, options->seconds > 0 ? 1e9 * options->seconds : INFINITY);
    /* With many arms, the margin for rare runs is the wide one, and more runs narrow it. */
    double each;
    int32_t steps = posi_returns_length(
        problem->model, player, posi_policy_is_priced(player->policy) ? 0 : INFINITY, false, &each);
    double episodes = work / width / each;
    POSI_SCRATCH(double, weights, width, err);
    for (int32_t k = 0; k < width; k++) {
        g_autoptr(posi_model) alone = NULL;
        g_autoptr(gsl_rng) rng = NULL;
        g_auto(posi_returns) sample = {.steps = steps};
        posi_confidence_bound bound;
        posi_fill(weights, width, 0);
        weights[k] = k == 0 || problem->limits[k - 1].at_least ? 1 : -1;
        POSI_TRY(posi_problem_priced(problem, weights, &alone, err));
        POSI_TRY(posi_random_new(options->seed, 2 + (uint64_t)number * width + k, &rng, err));
        POSI_TRY(posi_returns_add(&sample, alone, player,
                                  (int64_t)fmax(episodes, POSI_FEW_EPISODES), rng, err));
        POSI_TRY(posi_returns_bound(&sample, &bound, err));
        column[k] = weights[k] * bound.lower;
    }
    return POSI_OK;
}

static posi_status search(posi_pricer *base, const double *weights,
                          const posi_solve_options *options, int32_t number, double *column,
                          posi_solution *found, posi_error *err)
{
    pricer *self = (pricer *)base;
    const posi_problem *problem = base->problem;
    g_autoptr(posi_model) priced = NULL;
    g_autoptr(posi_player) player = NULL;
    POSI_TRY(posi_problem_priced(problem, weights, &priced, err));
    if (base->patience > 0) {
        g_autoptr(posi_model) endless = g_steal_pointer(&priced);
        POSI_TRY(posi_model_with(endless, base->patience, 1, &priced, err));
    }
    if (base->by_arms)
        POSI_TRY(posi_solver_excuse(posi_relax_alone(priced, options, found, err), err));
    if (!found->policy)
        POSI_TRY(posi_solve(priced, options, found, err));
    POSI_TRY(POSI_GROW(self->policies, (size_t)number + 1, err));
    self->count = MAX(self->count, number + 1);
    posi_policy_unref(self->policies[number]);
    self->policies[number] = g_steal_pointer(&found->policy);

    POSI_TRY(
        posi_player_open(self->policies[number], problem->model->layout, priced, &player, err));
    POSI_SCRATCH(double, values, (size_t)posi_measure_count(priced) + 1, err);
    /* If the planner could not find the policy's value, more work will seldom do. */
    bool exact = false;
    if (!found->simulated)
        POSI_TRY(posi_evaluate_exact_all(problem->model, player, EXACT_WORK, &exact, values, err));
    found->simulated = !exact;
    for (int32_t k = 0; exact && k <= problem->count; k++)
        column[k] = values[k == 0 ? 0 : 1 + problem->limits[k - 1].measure];
    if (!exact)
        POSI_TRY(simulate(problem, player, options, number, column, err));
    posi_problem_column(problem, column);
    return POSI_OK;
}

/* Whether a `next` rule has an outcome that is possible in every case. If all have, the model
 * forgets what was done, and a policy has its own averages wherever it takes over. */
static posi_status check_forgets(const posi_rule *rule, bool *forgets, posi_error *err)
{
    posi_auto const posi_node **nodes = NULL;
    posi_auto int32_t *leaves_with = NULL;
    g_auto(posi_index) outcomes = {0};
    int32_t count, nleaves = 0, most = 0;
    POSI_TRY(posi_diagram_nodes(rule->root, &nodes, &count, err));
    for (int32_t n = 0; n < count; n++) {
        nleaves += nodes[n]->var == POSI_LEAF;
        for (int32_t i = 0, id; nodes[n]->var == POSI_LEAF && i < nodes[n]->count; i++) {
            POSI_TRY(posi_index_add(&outcomes, nodes[n]->values + (size_t)i * rule->ntargets,
                                    rule->ntargets * sizeof(int32_t), &id, NULL, err));
            POSI_TRY(POSI_GROW(leaves_with, (size_t)id + 1, err));
            leaves_with[id] += nodes[n]->probs[i] > 0;
            most = MAX(most, leaves_with[id]);
        }
    }
    *forgets = most == nleaves;
    return POSI_OK;
}

/* A priced policy plans for every state of an arm, so it needs only that no move is for good. */
static posi_status can_take_turns(const pricer *self, bool *can, posi_error *err)
{
    const posi_model *model = self->base.problem->model;
    if (self->base.by_arms) {
        posi_one_way moves = {0};
        posi_status status = posi_one_way_init(&moves, model, err);
        *can = moves.count == 0;
        posi_one_way_clear(&moves);
        return status;
    }
    POSI_EACH_RULE (rule, model, POSI_STAGE_MOVE)
        if (*can && posi_kind_is_next(model->layout->vars[rule->targets[0]].kind))
            POSI_TRY(check_forgets(rule, can, err));
    return POSI_OK;
}

static posi_status mix(posi_pricer *base, const posi_master *master, G_GNUC_UNUSED double loss,
                       posi_solution *out, posi_error *err)
{
    const pricer *self = (pricer *)base;
    const posi_problem *problem = base->problem;
    POSI_SCRATCH(double, worst, (size_t)problem->count + 1, err);
    bool fails = false;
    for (int32_t k = 0; k < master->count; k++) {
        for (int32_t i = 1; master->weights[k] > 0 && i <= problem->count; i++) {
            worst[i] = fmax(worst[i], posi_master_column(master, k)[i]);
            fails |= worst[i] > POSI_LIMIT_ROUNDING;
        }
    }
    bool in_turn = fails && posi_objective_is_average(problem->model);
    if (in_turn) {
        for (int32_t k = 0; k < master->count; k++)
            in_turn &= master->weights[k] == 0 || self->policies[k]->type->takes_over;
        if (in_turn)
            POSI_TRY(can_take_turns(self, &in_turn, err));
        if (!in_turn)
            posi_warn_of_single_runs(problem, "with so many states it is drawn once, at the start",
                                     worst);
    }
    return posi_mixture_new(problem->model, master->count, self->policies, master->weights,
                            in_turn ? POSI_MIXTURE_IN_TURN : POSI_MIXTURE_PLANNED, &out->policy,
                            err);
}

static void release(posi_pricer *base)
{
    pricer *self = (pricer *)base;
    for (int32_t k = 0; k < self->count; k++)
        posi_policy_unref(self->policies[k]);
    POSI_FREE(self->policies, self);
}

posi_status posi_pricer_general(const posi_problem *problem, bool by_arms, posi_pricer **out,
                                posi_error *err)
{
    pricer *self;
    POSI_TRY(POSI_NEW(self, 1, err));
    self->base = (posi_pricer){search, mix, release, .problem = problem, .by_arms = by_arms};
    *out = &self->base;
    return POSI_OK;
}
