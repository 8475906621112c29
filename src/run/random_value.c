/* random_value.c - Uniform choices ignore the state, so each arm is a Markov chain of its own. */
#include "run/random_value.h"

#include "base/chain.h"
#include "model/arm_tables.h"
#include "model/objective.h"

#include <math.h>

/* The chances that a given position is queried, and is picked; and that the query is empty. */
typedef struct {
    double queried, picked, empty;
} odds;

static odds uniform_odds(const posi_layout *layout)
{
    int32_t count = posi_layout_count(layout, POSI_QUERIED);
    double total = 0, queried = 0, weight = 1, empty = layout->query_min == 0;
    for (int32_t size = layout->query_min; size <= layout->query_max; size++) {
        total += weight;
        queried += weight * size;
        /* Rescale as the binomial coefficients grow, so that they never overflow. */
        weight *= (double)(count - size) / (size + 1) / total;
        queried /= total;
        empty /= total;
        total = 1;
    }
    return (odds){queried / MAX(count, 1), (1 - empty) / MAX(count, 1), empty};
}

static double chance_of(const posi_arm_codes *codes, odds o, int32_t query, int32_t act)
{
    const posi_arms *arms = codes->arms;
    posi_arm_choice choice;
    if (!posi_arm_decode(codes, query, act, &choice))
        return 0;
    double active = codes->arm->is_empty ? o.empty : codes->nqueries > 1 ? o.queried : 0;
    double chance = query > 0 ? active : 1 - active;
    if (query > 0 && !codes->arm->is_empty && arms->named[POSI_BY_PICK] >= 0)
        chance = choice.pick >= 0 ? o.picked : o.queried - o.picked;
    if (arms->selector >= 0) {
        double size = arms->model->layout->vars[arms->selector].size;
        chance *= (choice.name >= 0 ? 1 : size - codes->arm->nnames) / size;
    }
    for (int32_t i = 0; i < codes->actions.count; i++)
        chance /=
            codes->actions.digits[i].needs & ~choice.chosen ? 1 : codes->actions.digits[i].size;
    return chance;
}

/* An arm under one version of its rules. Its states are visible * nhidden + hidden. */
typedef struct {
    posi_chain chain;
    double *rewards;
} walk;

static posi_status add_state(const posi_arm_table *table, int32_t version, odds o, int32_t state,
                             walk *out, posi_error *err)
{
    const posi_arm_codes *codes = table->codes;
    const posi_arm_rules *rules = &table->versions[version];
    int32_t size = codes->hidden.size;
    for (int32_t choice = 0; choice < codes->nqueries * codes->nacts; choice++) {
        int32_t query = choice / codes->nacts, act = choice % codes->nacts;
        const int32_t *first = posi_arm_cases(table, version, state / size, query) + state % size;
        double chance = chance_of(codes, o, query, act);
        for (int32_t i = first[0]; chance > 0 && i < first[1]; i++) {
            size_t row = (size_t)i * codes->nacts + act;
            double weight = chance * rules->sights[i].prob;
            out->rewards[state] += weight * rules->amounts[row * table->width];
            for (const posi_arm_draw *move = rules->moves + rules->first_move[row];
                 move < rules->moves + rules->first_move[row + 1]; move++)
                POSI_TRY(posi_chain_link(&out->chain,
                                         move->seen / codes->per_visible * size + move->hidden,
                                         weight * move->prob, err));
        }
    }
    return posi_chain_add(&out->chain, 0, err);
}

typedef struct {
    const posi_model *model;
    const posi_arm_table *table;
    int32_t nstates;
    walk *walks; /* by version */
    double *now, *next;
} arm_chain;

static void arm_chain_clear(arm_chain *a)
{
    for (int32_t v = 0; a->walks && v < a->table->nversions; v++) {
        posi_chain_clear(&a->walks[v].chain);
        posi_free(a->walks[v].rewards);
    }
    POSI_FREE(a->walks, a->now, a->next);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(arm_chain, arm_chain_clear)

static posi_status solve_chain(arm_chain *a, posi_budget *budget, double *value, posi_error *err)
{
    double discount = a->model->layout->discount;
    POSI_SCRATCH(double, biases, a->nstates, err);
    posi_chain_discount(&a->walks[0].chain, 1 - discount);
    POSI_TRY(
        posi_chain_solve(&a->walks[0].chain, 1, a->walks[0].rewards, budget, a->next, biases, err));
    *value = posi_dot(a->now, discount < 1 ? biases : a->next, a->nstates);
    return POSI_OK;
}

static posi_status run_chain(arm_chain *a, posi_budget *budget, double *value, posi_error *err)
{
    int32_t nsteps = posi_objective_steps(a->model->layout, 1e-14);
    double weight = 1;
    POSI_TRY(posi_budget_spend(budget, 3.0 * nsteps * (double)a->walks[0].chain.nlinks, err,
                               "an arm's chain"));
    *value = 0;
    for (int32_t step = 0; step < nsteps; step++, weight *= a->model->layout->discount) {
        const walk *w = &a->walks[posi_arm_version(a->table, posi_model_phase(a->model, step))];
        *value += weight * posi_dot(a->now, w->rewards, a->nstates);
        posi_fill(a->next, a->nstates, 0);
        for (int32_t state = 0; state < a->nstates; state++)
            POSI_EACH_LINK (link, &w->chain, state)
                a->next[link->to] += a->now[state] * link->prob;
        POSI_SWAP(a->now, a->next);
    }
    return POSI_OK;
}

static posi_status value_arm(const posi_model *model, const posi_arm_table *table, odds o,
                             posi_budget *budget, double *value, posi_error *err)
{
    const posi_layout *layout = model->layout;
    const posi_arm_codes *codes = table->codes;
    g_auto(arm_chain) a = {model, table, .nstates = codes->visible.size * codes->hidden.size};
    bool by_chain = layout->horizon == POSI_ENDLESS && layout->discount > POSI_BRISK_DISCOUNT &&
                    table->nversions == 1;
    if (codes->nqueries > 2 || (posi_objective_is_undiscounted(layout) && !by_chain))
        return posi_fail(err, POSI_ELIMIT, "random play has no closed form here");
    POSI_TRY(POSI_NEW(a.walks, table->nversions, err));
    POSI_TRY(POSI_NEW(a.now, a.nstates, err));
    POSI_TRY(POSI_NEW(a.next, a.nstates, err));
    for (int32_t v = 0; v < table->nversions; v++) {
        POSI_TRY(POSI_NEW(a.walks[v].rewards, a.nstates, err));
        for (int32_t state = 0; state < a.nstates; state++)
            POSI_TRY(add_state(table, v, o, state, &a.walks[v], err));
    }
    for (const posi_arm_draw *start = table->starts; start < table->starts + table->nstarts;
         start++)
        a.now[start->seen * codes->hidden.size + start->hidden] += start->prob;
    return (by_chain ? solve_chain : run_chain)(&a, budget, value, err);
}

posi_status posi_random_value(const posi_model *model, double work, double *value, posi_error *err)
{
    g_autoptr(posi_arm_tables) tables = NULL;
    posi_budget budget = posi_budget_new(work, INFINITY);
    if (model->layout->legality)
        return posi_fail(err, POSI_ELIMIT, "random play has no closed form under allows");
    POSI_TRY(posi_arm_tables_of(model, (posi_tabulation){0}, &tables, err));
    odds o = uniform_odds(model->layout);
    *value = 0;
    for (const posi_arm_table *table = tables->tables; table < tables->tables + tables->count;
         table++) {
        double own;
        POSI_TRY(value_arm(model, table, o, &budget, &own, err));
        *value += table->copies * own;
    }
    return POSI_OK;
}
