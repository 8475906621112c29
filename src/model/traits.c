/* traits.c - Whether a model is independent or a restless bandit, and what its reward reads. */
#include "model/structure.h"

enum { NOTHING = -1 };

static void deny(posi_trait *trait, int32_t rule, int32_t var)
{
    if (trait->holds)
        *trait = (posi_trait){.holds = false, .rule = rule, .var = var};
}

const posi_node *posi_pick_otherwise(const posi_layout *layout, const posi_node *node,
                                     int32_t position)
{
    const posi_node *other = NULL;
    for (int32_t i = 0; i < node->count; i++) {
        if (node->starts[i] == position && posi_run_end(layout, node, i) == position + 1)
            continue;
        if (other && other != node->children[i])
            return NULL;
        other = node->children[i];
    }
    return other;
}

/* Whether a diagram's tests of the pick ask only if it is `position`. */
static bool asks_only_if_picked(const posi_layout *layout, const posi_node *node, int32_t position)
{
    if (node->var == POSI_LEAF || node->var >= layout->first[POSI_QUERIED])
        return true;
    if (layout->vars[node->var].kind == POSI_PICK)
        return posi_pick_otherwise(layout, node, position) != NULL;
    for (int32_t i = 0; i < node->count; i++)
        if (!asks_only_if_picked(layout, node->children[i], position))
            return false;
    return true;
}

/* The first variable that a rule reads beside the step, the actions and the sub-state `own`, with
 * its x' and, if `queried` allows, whether it is queried. */
static int32_t foreign_read(const posi_layout *layout, const posi_rule *rule, int32_t own,
                            bool queried)
{
    for (int32_t i = 0; i < rule->nreads; i++) {
        int32_t v = rule->reads[i];
        const posi_var *var = &layout->vars[v];
        bool allowed = var->kind == POSI_STEP || var->kind == POSI_ACTION || v == own;
        if (own >= 0 && var->link == own)
            allowed = queried || var->kind != POSI_QUERIED;
        if (own >= 0 && var->kind == POSI_PICK)
            allowed = queried && layout->query_max == 1 &&
                      asks_only_if_picked(layout, rule->root, layout->vars[own].position);
        if (!allowed)
            return v;
    }
    return NOTHING;
}

static void judge_dynamics(posi_model *model, int32_t r)
{
    const posi_layout *layout = model->layout;
    const posi_rule *rule = &model->rules[r];
    posi_structure *s = &model->structure;
    const posi_var *target = &layout->vars[rule->targets[0]];
    bool next = posi_kind_is_next(target->kind);
    if (!next && rule->stage != POSI_STAGE_START)
        return;
    int32_t own = next ? target->link : NOTHING;
    int32_t joint = rule->ntargets > 1 ? rule->targets[1] : NOTHING;
    int32_t strict = joint >= 0 ? joint : foreign_read(layout, rule, own, false);
    int32_t lenient = joint >= 0 ? joint : foreign_read(layout, rule, own, true);
    if (strict >= 0)
        deny(&s->independent, r, strict);
    if (lenient >= 0)
        deny(&s->restless, r, lenient);
}

/* What the choices tested so far say about the pick. */
typedef struct {
    int32_t picked;      /* a position, or NOTHING */
    int32_t open;        /* how many positions have not been ruled out */
    int64_t sum_of_open; /* their sum, which names the last one */
} suspicion;

typedef struct {
    const posi_layout *layout;
    /* By node below the choices: 0 if not yet known, else 2 + two of the variables beside actions
     * that it reads, which are NOTHING where there are fewer. */
    int32_t (*others)[2];
} reward_judge;

static void note_read(int32_t found[2], int32_t var)
{
    if (found[0] == NOTHING)
        found[0] = var;
    else if (found[1] == NOTHING && var != found[0])
        found[1] = var;
}

static void other_reads(reward_judge *judge, const posi_node *node, int32_t found[2])
{
    int32_t *memo = judge->others[node->id];
    if (memo[0] == 0) {
        int32_t own[2] = {NOTHING, NOTHING};
        if (node->var != POSI_LEAF && judge->layout->vars[node->var].kind != POSI_ACTION)
            own[0] = node->var;
        for (int32_t i = 0; node->var != POSI_LEAF && i < node->count; i++)
            other_reads(judge, node->children[i], own);
        memo[0] = own[0] + 2;
        memo[1] = own[1] + 2;
    }
    note_read(found, memo[0] - 2);
    note_read(found, memo[1] - 2);
}

static int32_t unpicked_read(reward_judge *judge, const posi_node *node, suspicion state);

static int32_t below_queried(reward_judge *judge, const posi_node *node, suspicion state)
{
    int32_t position = node->var - judge->layout->first[POSI_QUERIED];
    if (state.picked == position)
        return unpicked_read(judge, node->children[1], state);
    if (judge->layout->query_max != 1)
        return node->var;
    if (state.picked == NOTHING) {
        int32_t var = unpicked_read(judge, node->children[1], (suspicion){.picked = position});
        if (var != NOTHING)
            return var;
        state.sum_of_open -= position;
        if (--state.open == 1 && judge->layout->query_min == 1)
            state.picked = (int32_t)state.sum_of_open;
    }
    return unpicked_read(judge, node->children[0], state);
}

/* A variable that the diagram reads although it is not the picked sub-state, or NOTHING. */
static int32_t unpicked_read(reward_judge *judge, const posi_node *node, suspicion state)
{
    const posi_layout *layout = judge->layout;
    if (node->var == POSI_LEAF || node->var >= layout->first[POSI_ACTION]) {
        int32_t found[2] = {NOTHING, NOTHING};
        other_reads(judge, node, found);
        bool picked = state.picked >= 0 && found[0] == posi_layout_queryable(layout, state.picked);
        return found[picked];
    }
    posi_kind kind = layout->vars[node->var].kind;
    if (kind == POSI_QUERIED)
        return below_queried(judge, node, state);
    for (int32_t i = 0; i < node->count; i++) {
        suspicion known = state;
        if (kind == POSI_PICK && posi_run_end(layout, node, i) == node->starts[i] + 1 &&
            node->starts[i] < posi_layout_count(layout, POSI_QUERIED))
            known.picked = node->starts[i];
        int32_t var = unpicked_read(judge, node->children[i], known);
        if (var != NOTHING)
            return var;
    }
    return NOTHING;
}

/* The first sub-state that a rule reads, or whose queried bit or x' it reads. */
static int32_t subject_of(const posi_layout *layout, const posi_rule *rule)
{
    for (int32_t i = 0; i < rule->nreads; i++) {
        const posi_var *var = &layout->vars[rule->reads[i]];
        if (var->link >= 0)
            return var->kind == POSI_HIDDEN || var->kind == POSI_VISIBLE ? rule->reads[i]
                                                                         : var->link;
    }
    return NOTHING;
}

posi_status posi_structure_traits(posi_model *model, posi_error *err)
{
    const posi_layout *layout = model->layout;
    posi_structure *s = &model->structure;
    s->independent = s->restless = s->picked_reward = (posi_trait){true, NOTHING, NOTHING};
    for (int32_t r = 0; r < model->first[POSI_STAGE_REWARD]; r++)
        judge_dynamics(model, r);

    posi_auto int32_t(*others)[2] = NULL;
    POSI_TRY(POSI_NEW(others, (size_t)posi_forest_count(model->forest), err));
    reward_judge judge = {layout, others};
    int32_t n = posi_layout_count(layout, POSI_QUERIED);
    suspicion start = {n == 1 && layout->query_min == 1 ? 0 : NOTHING, n, (int64_t)n * (n - 1) / 2};
    for (int32_t r = model->first[POSI_STAGE_REWARD]; r < model->first[POSI_STAGE_UNTIL]; r++) {
        const posi_rule *rule = &model->rules[r];
        int32_t var = unpicked_read(&judge, rule->root, start);
        if (var == NOTHING)
            continue;
        deny(&s->picked_reward, r, var);
        var = foreign_read(layout, rule, subject_of(layout, rule), true);
        if (var != NOTHING)
            deny(&s->restless, r, var);
    }
    return POSI_OK;
}
