/* traits.c - Whether a model is independent, and what its reward reads. */
#include "model/structure.h"

enum { NOTHING = -1 };

static void deny(posi_trait *trait, int32_t rule, int32_t var)
{
    if (trait->holds && var != NOTHING)
        *trait = (posi_trait){.holds = false, .rule = rule, .var = var};
}

/* What the choices tested so far say about the pick. */
typedef struct {
    int32_t picked;      /* a position, or NOTHING */
    int32_t open;        /* how many positions have not been ruled out */
    int64_t sum_of_open; /* their sum, which names the last one */
} known_pick;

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

static int32_t unpicked_read(reward_judge *judge, const posi_node *node, known_pick state);

static int32_t below_queried(reward_judge *judge, const posi_node *node, known_pick state)
{
    if (judge->layout->ways)
        return node->var;
    int32_t position = node->var - judge->layout->first[POSI_QUERIED];
    if (state.picked == position)
        return unpicked_read(judge, node->children[1], state);
    if (judge->layout->query_max != 1)
        return node->var;
    if (state.picked == NOTHING) {
        int32_t var = unpicked_read(judge, node->children[1], (known_pick){.picked = position});
        if (var != NOTHING)
            return var;
        state.sum_of_open -= position;
        if (--state.open == 1 && judge->layout->query_min == 1)
            state.picked = (int32_t)state.sum_of_open;
    }
    return unpicked_read(judge, node->children[0], state);
}

/* A variable that the diagram reads although it is not the picked sub-state, or NOTHING. */
static int32_t unpicked_read(reward_judge *judge, const posi_node *node, known_pick state)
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
        known_pick known = state;
        if (kind == POSI_PICK && posi_run_end(layout, node, i) == node->starts[i] + 1 &&
            node->starts[i] < posi_layout_count(layout, POSI_QUERIED))
            known.picked = node->starts[i];
        int32_t var = unpicked_read(judge, node->children[i], known);
        if (var != NOTHING)
            return var;
    }
    return NOTHING;
}

/* What a `start` or a `next` reads or sets beside its sub-state, the step and the actions. */
static int32_t foreign_var(const posi_layout *layout, const posi_rule *rule)
{
    const posi_var *target = &layout->vars[rule->targets[0]];
    if (rule->stage != POSI_STAGE_START && !posi_kind_is_next(target->kind))
        return NOTHING;
    if (rule->ntargets > 1)
        return rule->targets[1];
    for (int32_t i = 0; i < rule->nreads; i++) {
        posi_kind kind = layout->vars[rule->reads[i]].kind;
        if (rule->stage == POSI_STAGE_START ||
            (kind != POSI_STEP && kind != POSI_ACTION && rule->reads[i] != target->link))
            return rule->reads[i];
    }
    return NOTHING;
}

posi_status posi_structure_traits(posi_model *model, posi_error *err)
{
    const posi_layout *layout = model->layout;
    posi_structure *s = &model->structure;
    s->independent = s->picked_reward = (posi_trait){true, NOTHING, NOTHING};
    for (int32_t r = 0; r < model->first[POSI_STAGE_REWARD]; r++)
        deny(&s->independent, r, foreign_var(layout, &model->rules[r]));

    posi_auto int32_t(*others)[2] = NULL;
    POSI_TRY(POSI_NEW(others, (size_t)posi_forest_count(model->forest), err));
    reward_judge judge = {layout, others};
    int32_t n = posi_layout_count(layout, POSI_QUERIED);
    known_pick start = {n == 1 && layout->query_min == 1 ? 0 : NOTHING, n,
                        (int64_t)n * (n - 1) / 2};
    for (int32_t r = model->first[POSI_STAGE_REWARD]; r < model->first[POSI_STAGE_UNTIL]; r++)
        deny(&s->picked_reward, r, unpicked_read(&judge, model->rules[r].root, start));
    return POSI_OK;
}
