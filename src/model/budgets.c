/* budgets.c - Turn the allows that span arms into resources. Sums with the same weights are one
 * resource, whichever allows and steps they come from. */
#include "model/budgets.h"

#include "base/budget.h"
#include "model/partition.h"
#include "model/sums.h"

#include <math.h>

typedef struct {
    posi_arms *arms;
    posi_index known; /* sums, by their variables and weights */
    int32_t first;    /* the resource of the first of those */
    posi_charge *charges;
    int32_t ncharges;
} budgeter;

static void budgeter_clear(budgeter *b)
{
    posi_index_clear(&b->known);
    posi_free(b->charges);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(budgeter, budgeter_clear)

posi_status posi_arms_add_resource(posi_arms *arms, bool of_query, posi_range range, int32_t *out,
                                   posi_error *err)
{
    posi_resource resource = {.of_query = of_query};
    POSI_TRY(POSI_ARENA_NEW(&arms->arena, resource.ranges, arms->model->structure.nphases, err));
    for (int32_t phase = 0; phase < arms->model->structure.nphases; phase++)
        resource.ranges[phase] = range;
    *out = arms->nresources;
    return POSI_APPEND(arms->resources, arms->nresources, err, resource);
}

/* A new resource, which may at first be used as far as its weights can go. */
static posi_status add_sum(budgeter *b, const posi_sums *sums, const double *weights,
                           posi_error *err)
{
    posi_arms *arms = b->arms;
    posi_range range = {0};
    bool of_query = true;
    for (int32_t i = 0; i < sums->nvars; i++) {
        posi_range own =
            posi_range_of(weights + sums->first[i], sums->first[i + 1] - sums->first[i]);
        if (own.low == 0 && own.high == 0)
            continue;
        range = (posi_range){range.low + own.low, range.high + own.high};
        of_query &= arms->model->layout->vars[sums->vars[i]].kind == POSI_QUERIED;
        posi_charge charge = {arms->nresources, .var = sums->vars[i]};
        POSI_NEED(charge.weights = posi_arena_copy(
                      &arms->arena, weights + sums->first[i],
                      sizeof *weights * (sums->first[i + 1] - sums->first[i]), err));
        POSI_TRY(POSI_APPEND(b->charges, b->ncharges, err, charge));
    }
    return posi_arms_add_resource(arms, of_query, range, &(int32_t){0}, err);
}

/* An arm must own each variable, and know it when it acts. */
static bool can_charge(const posi_arms *arms, const posi_sums *sums)
{
    for (int32_t i = 0; i < sums->nvars; i++)
        if (arms->arm_of[sums->vars[i]] < 0 ||
            arms->model->layout->vars[sums->vars[i]].kind == POSI_HIDDEN)
            return false;
    return true;
}

/* What an allow says in the phases from `first` up to `end`. */
static posi_status read_allow(budgeter *b, const posi_node *root, int32_t first, int32_t end,
                              bool *exact, posi_error *err)
{
    g_auto(posi_sums) sums = {0};
    *exact = false;
    POSI_TRY(posi_sums_find(b->arms->model->layout, root, &sums, err));
    if (!can_charge(b->arms, &sums))
        return POSI_OK;
    size_t nslots = sums.nvars > 0 ? (size_t)sums.first[sums.nvars] : 0;
    POSI_SCRATCH(double, key, nslots + sums.nvars + 1, err);
    for (int32_t i = 0; i < sums.nvars; i++)
        key[nslots + i] = sums.vars[i];
    for (const posi_sum_bound *bound = sums.bounds; bound != sums.bounds + sums.count; bound++) {
        int32_t id;
        bool added;
        memcpy(key, bound->weights, nslots * sizeof *key);
        POSI_TRY(
            posi_index_add(&b->known, key, (nslots + sums.nvars) * sizeof *key, &id, &added, err));
        if (added)
            POSI_TRY(add_sum(b, &sums, bound->weights, err));
        posi_range *ranges = b->arms->resources[b->first + id].ranges;
        for (int32_t phase = first; phase < end; phase++)
            ranges[phase] = (posi_range){fmax(ranges[phase].low, bound->low),
                                         fmin(ranges[phase].high, bound->high)};
    }
    *exact = sums.exact;
    return POSI_OK;
}

static const posi_node *in_phase(const posi_model *model, const posi_node *root, int32_t phase)
{
    return root->var == model->layout->first[POSI_STEP]
               ? posi_diagram_child(root, model->structure.phases[phase])
               : root;
}

static posi_status hand_out_charges(const budgeter *b, posi_error *err)
{
    posi_arms *arms = b->arms;
    for (int32_t i = 0; i < b->ncharges; i++)
        arms->arms[arms->arm_of[b->charges[i].var]].ncharges++;
    for (int32_t i = 0; i < b->ncharges; i++) {
        posi_arm *arm = &arms->arms[arms->arm_of[b->charges[i].var]];
        if (!arm->charges) {
            POSI_TRY(POSI_ARENA_NEW(&arms->arena, arm->charges, arm->ncharges, err));
            arm->ncharges = 0;
        }
        ((posi_charge *)arm->charges)[arm->ncharges++] = b->charges[i];
    }
    return POSI_OK;
}

posi_status posi_arms_add_budgets(posi_arms *arms, const int32_t *groups, posi_error *err)
{
    const posi_model *model = arms->model;
    const posi_legality *legality = model->layout->legality;
    g_auto(budgeter) b = {arms, .first = arms->nresources};
    for (int32_t c = 0; legality && c < legality->allows->count; c++) {
        const posi_node *root = legality->allows->clauses[c].root;
        int32_t nphases = groups[c] == POSI_LEFT_OUT ? model->structure.nphases : 0;
        for (int32_t first = 0, end; first < nphases; first = end) {
            const posi_node *now = in_phase(model, root, first);
            bool exact;
            for (end = first + 1; end < nphases && in_phase(model, root, end) == now;)
                end++;
            POSI_TRY(posi_budget_forgive(read_allow(&b, now, first, end, &exact, err), err));
            if (!exact && !posi_arms_have(arms, POSI_TIE_ALLOW))
                arms->ties[POSI_TIE_ALLOW] = (posi_tie){model->nrules + c, .var = -1};
        }
    }
    return hand_out_charges(&b, err);
}
