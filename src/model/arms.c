/* arms.c - Choose the best partition, and list its arms and resources. */
#include "model/arms.h"

#include "model/budgets.h"
#include "model/choice.h"
#include "model/partition.h"

#include <stdlib.h>

enum { MOST_SELECTORS = 8 };
#define MOST_SHARED_ACTIONS 1e5

static int32_t count_sub_states(const posi_layout *layout)
{
    return posi_layout_count(layout, POSI_VISIBLE) + posi_layout_count(layout, POSI_HIDDEN);
}

static bool is_doubtful(const posi_partition *p)
{
    return p->rank > POSI_JOIN_ANY || (p->count == 1 && count_sub_states(p->model->layout) > 1);
}

/* As where each of several actions names one of a row of arms. */
static bool chooses_among_members(const posi_partition *p)
{
    const posi_var *vars = p->model->layout->vars;
    const int32_t *ends = p->ties[POSI_TIE_JOIN].ends;
    return posi_partition_blames_action(p) && posi_var_same_array(&vars[ends[0]], &vars[ends[1]]);
}

static posi_status try_partition(posi_partition *best, int32_t selector, posi_sharing sharing,
                                 posi_error *err)
{
    const posi_layout *layout = best->model->layout;
    g_auto(posi_partition) tried = {best->model, selector, .sharing = sharing};
    double shared = 1;
    POSI_EACH (var, layout, POSI_ACTION)
        shared *= posi_partition_shares(&tried, var) ? layout->vars[var].size : 1;
    if (!is_doubtful(best) || shared > MOST_SHARED_ACTIONS || (sharing && shared == 1))
        return POSI_OK;
    POSI_TRY(posi_partition_make(&tried, err));
    if (tried.count > best->count)
        POSI_SWAP(*best, tried);
    else if (selector >= 0 && best->ties[POSI_TIE_JOIN].var == selector &&
             tried.ties[POSI_TIE_JOIN].var >= 0)
        best->ties[POSI_TIE_JOIN] = tried.ties[POSI_TIE_JOIN]; /* the action only names an arm */
    return POSI_OK;
}

/* An action belongs to one arm if it can, names one if it must, and is shared as a last resort. */
static posi_status find_partition(posi_partition *best, posi_error *err)
{
    const posi_layout *layout = best->model->layout;
    int32_t tries = 0;
    POSI_TRY(posi_partition_make(best, err));
    POSI_EACH (var, layout, POSI_ACTION)
        if (layout->vars[var].member == 0 && layout->vars[var].size > 1 && tries++ < MOST_SELECTORS)
            POSI_TRY(try_partition(best, var, POSI_SHARE_NONE, err));
    POSI_TRY(try_partition(best, -1, POSI_SHARE_SINGLE, err));
    return best->rank == POSI_JOIN_POSITIONS ? try_partition(best, -1, POSI_SHARE_ALL, err)
                                             : POSI_OK;
}

typedef struct {
    int32_t order, var;
} declared;

/* Give each group its arm's number, at its least node. */
static posi_status number_arms(posi_arms *arms, const posi_partition *p, int32_t *numbers,
                               posi_error *err)
{
    const posi_layout *layout = p->model->layout;
    int32_t count = 0, positions = posi_layout_count(layout, POSI_QUERIED);
    POSI_SCRATCH(declared, states, (size_t)count_sub_states(layout) + 1, err);
    for (int32_t v = 0; v < layout->nvars; v++) {
        const posi_var *var = &layout->vars[v];
        if (posi_kind_is_state(var->kind))
            states[count++] =
                (declared){var->position >= 0 ? var->position : positions + var->order, v};
    }
    qsort(states, (size_t)count, sizeof *states, posi_compare_int32);
    posi_unset_all(numbers, p->nnodes);
    for (int32_t i = 0; i < count + p->nnodes; i++) {
        int32_t group = p->group[i < count ? states[i].var : i - count];
        if (group >= 0 && numbers[group] < 0)
            numbers[group] = arms->total++;
    }
    arms->count = p->count;
    return POSI_ARENA_NEW(&arms->arena, arms->arms, arms->total, err);
}

static posi_arm *holder_of(posi_arms *arms, const posi_partition *p, const int32_t *numbers,
                           int32_t node)
{
    int32_t group = p->group[node];
    if (group == POSI_LEFT_OUT)
        return node < p->first_token && posi_partition_shares(p, node) ? &arms->shared : NULL;
    return group >= 0 ? &arms->arms[numbers[group]] : &arms->lent[POSI_LENT - group];
}

/* An arm's variables, names and rules share one block, in that order, as the nodes do. */
static posi_status make_block(posi_arms *arms, posi_arm *arm, posi_error *err)
{
    POSI_TRY(POSI_ARENA_NEW(&arms->arena, arm->vars,
                            arm->first[POSI_KINDS] + arm->nnames + arm->nrules, err));
    arm->names = arm->vars + arm->first[POSI_KINDS];
    arm->rules = arm->names + arm->nnames;
    return POSI_OK;
}

static posi_status fill_arms(posi_arms *arms, const posi_partition *p, const int32_t *numbers,
                             posi_error *err)
{
    const posi_layout *layout = p->model->layout;
    for (int32_t node = 0; node < p->nnodes; node++) {
        posi_arm *arm = holder_of(arms, p, numbers, node);
        if (!arm)
            continue;
        for (posi_kind kind = POSI_KINDS; node < p->first_token && kind > layout->vars[node].kind;
             kind--)
            arm->first[kind]++;
        arm->nnames += node >= p->first_token && node < p->empty_token;
        arm->is_empty |= node == p->empty_token;
        arm->nrules += node >= p->first_rule;
    }
    for (int32_t i = 0; i < arms->total; i++)
        POSI_TRY(make_block(arms, &arms->arms[i], err));
    for (posi_chosen_by naming = 0; naming < POSI_NAMINGS; naming++)
        POSI_TRY(make_block(arms, &arms->lent[naming], err));
    POSI_TRY(make_block(arms, &arms->shared, err));
    POSI_SCRATCH(int32_t, filled, (size_t)arms->total + POSI_NAMINGS + 1, err);
    for (int32_t node = 0; node < p->nnodes; node++) {
        posi_arm *arm = holder_of(arms, p, numbers, node);
        int32_t group = p->group[node];
        if (node < p->first_token)
            arms->arm_of[node] = group >= 0 ? numbers[group] : -1;
        if (!arm || node == p->empty_token)
            continue;
        int32_t first = node >= p->first_rule    ? p->first_rule
                        : node >= p->first_token ? p->first_token
                                                 : 0;
        int32_t *count = &filled[group >= 0 ? numbers[group] : arms->total - 1 - group];
        ((int32_t *)arm->vars)[(*count)++] = node - first;
    }
    return POSI_OK;
}

/* Where the empty query is an arm, it uses the whole of the query, and is the pick. */
static posi_status add_choices(posi_arms *arms, posi_error *err)
{
    const posi_layout *layout = arms->model->layout;
    posi_range sizes = {MAX(layout->query_min, arms->picks), layout->query_max}, one = {1, 1};
    if (layout->query_max > 0)
        POSI_TRY(posi_arms_add_resource(arms, true, sizes, &arms->query, err));
    if (arms->picks && layout->query_max > 1)
        POSI_TRY(posi_arms_add_resource(arms, false, one, &arms->named[POSI_BY_PICK], err));
    if (arms->selector >= 0)
        POSI_TRY(posi_arms_add_resource(arms, false, one, &arms->named[POSI_BY_SELECTOR], err));
    return POSI_OK;
}

static posi_status split(posi_arms *arms, posi_error *err)
{
    g_auto(posi_partition) p = {arms->model, .selector = -1};
    POSI_TRY(find_partition(&p, err));
    POSI_SCRATCH(int32_t, numbers, p.nnodes, err);
    POSI_TRY(number_arms(arms, &p, numbers, err));
    POSI_TRY(fill_arms(arms, &p, numbers, err));
    memcpy(arms->ties, p.ties, sizeof p.ties);
    arms->fused = is_doubtful(&p) && (p.rank == POSI_JOIN_POSITIONS || p.count == 1);
    arms->picks = p.picks && arms->model->layout->query_max > 0;
    arms->selector = p.selector;
    arms->steered = p.steered;
    arms->foresees = p.foresees;
    POSI_TRY(add_choices(arms, err));
    POSI_TRY(posi_arms_add_budgets(arms, p.group + p.first_rule + arms->model->nrules, err));
    if (!is_doubtful(&p) && !(arms->nresources == 0 && chooses_among_members(&p)))
        arms->ties[POSI_TIE_JOIN].rule = -1;
    return POSI_OK;
}

posi_status posi_arms_find(const posi_model *model, posi_arms **out, posi_error *err)
{
    g_autoptr(posi_arms) arms = g_atomic_rc_box_new0(posi_arms);
    *arms = (posi_arms){posi_model_ref(model), .selector = -1, .query = -1, .named = {-1, -1}};
    for (posi_tie_kind kind = 0; kind < POSI_TIES; kind++)
        arms->ties[kind].rule = -1;
    POSI_TRY(POSI_ARENA_NEW(&arms->arena, arms->arm_of, model->layout->nvars, err));
    if (!model->layout->ways)
        POSI_TRY(split(arms, err));
    *out = g_steal_pointer(&arms);
    return POSI_OK;
}

static void release(void *data)
{
    posi_arms *arms = data;
    posi_model_unref(arms->model);
    posi_arena_clear(&arms->arena);
    posi_free(arms->resources);
}
POSI_DEFINE_REFERENCES(posi_arms, release)
