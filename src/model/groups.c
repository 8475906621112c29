/* groups.c - Split the hidden variables into groups over which beliefs factor. */
#include "base/sets.h"
#include "model/structure.h"

/* A union-find in which the root of a group is its least variable: a sub-state, if it has any. */
typedef struct {
    posi_model *model;
    int32_t *parent;
    bool *visited; /* by node */
    int32_t rule;
} grouper;

static void join(grouper *g, int32_t a, int32_t b)
{
    int32_t x = posi_sets_find(g->parent, a), y = posi_sets_find(g->parent, b);
    posi_trait *factored = &g->model->structure.factored;
    if (x != y && MAX(x, y) < g->model->layout->first[POSI_NEXT_HIDDEN] && factored->holds)
        *factored = (posi_trait){.holds = false, .rule = g->rule, .var = b};
    g->parent[MAX(x, y)] = MIN(x, y);
}

/* Seen variables are tested first, so each hidden test below them roots what one case reads. */
static void join_cases(grouper *g, const posi_node *node)
{
    if (node->var == POSI_LEAF || g->visited[node->id])
        return;
    g->visited[node->id] = true;
    for (int32_t i = 0; i < node->count; i++) {
        const posi_node *child = node->children[i];
        if (node->var >= g->model->layout->first[POSI_HIDDEN] && child->var != POSI_LEAF)
            join(g, node->var, child->var);
        join_cases(g, child);
    }
}

static void join_rule(grouper *g, const posi_rule *rule)
{
    int32_t first_hidden = g->model->layout->first[POSI_HIDDEN], anchor = -1;
    for (int32_t i = 0; i < rule->ntargets; i++) {
        if (rule->targets[i] >= first_hidden) {
            anchor = anchor < 0 ? rule->targets[i] : anchor;
            join(g, anchor, rule->targets[i]);
        }
    }
    if (anchor < 0)
        join_cases(g, rule->root);
    for (int32_t i = 0; anchor >= 0 && i < rule->nreads; i++)
        if (rule->reads[i] >= first_hidden)
            join(g, anchor, rule->reads[i]);
}

static posi_status number_groups(grouper *g, posi_error *err)
{
    posi_model *model = g->model;
    posi_structure *s = &model->structure;
    const posi_layout *layout = model->layout;
    int32_t *group_of, *slot_of, *vars;
    posi_group *groups;
    POSI_TRY(POSI_ARENA_NEW(&model->arena, group_of, layout->nvars, err));
    POSI_TRY(POSI_ARENA_NEW(&model->arena, slot_of, layout->nvars, err));
    POSI_TRY(POSI_ARENA_NEW(&model->arena, vars, layout->nvars, err));
    for (int32_t v = 0; v < layout->nvars; v++) {
        int32_t root = posi_sets_find(g->parent, v);
        bool grouped = v >= layout->first[POSI_HIDDEN] && model->rule_of[v] >= 0;
        group_of[v] = !grouped ? -1 : root == v ? s->ngroups++ : group_of[root];
    }
    POSI_TRY(POSI_ARENA_NEW(&model->arena, groups, s->ngroups + 1, err));
    for (int32_t v = 0; v < layout->nvars; v++)
        slot_of[v] = group_of[v] < 0 ? -1 : groups[group_of[v]].nvars++;
    for (int32_t i = 0; i <= s->ngroups; vars += groups[i++].nvars)
        groups[i] = (posi_group){.vars = vars, .nvars = groups[i].nvars, .size = 1};
    for (int32_t v = 0; v < layout->nvars; v++) {
        if (group_of[v] < 0) /* in a damaged file even a sub-state may have no rule */
            continue;
        posi_group *group = &groups[group_of[v]];
        ((int32_t *)group->vars)[slot_of[v]] = v;
        group->nstates += layout->vars[v].kind == POSI_HIDDEN;
        group->size *= layout->vars[v].kind == POSI_HIDDEN ? layout->vars[v].size : 1;
    }
    s->groups = groups;
    s->group_of = group_of;
    s->slot_of = slot_of;
    return POSI_OK;
}

posi_status posi_structure_groups(posi_model *model, posi_error *err)
{
    const posi_layout *layout = model->layout;
    POSI_SCRATCH(int32_t, parent, (size_t)layout->nvars, err);
    POSI_SCRATCH(bool, visited, (size_t)posi_forest_count(model->forest), err);
    for (int32_t v = 0; v < layout->nvars; v++)
        parent[v] = layout->vars[v].kind == POSI_NEXT_HIDDEN ? layout->vars[v].link : v;

    grouper g = {.model = model, .parent = parent, .visited = visited};
    model->structure.factored = (posi_trait){true, -1, -1};
    for (g.rule = 0; g.rule < model->nrules; g.rule++)
        if (model->rules[g.rule].stage != POSI_STAGE_REWARD)
            join_rule(&g, &model->rules[g.rule]);
    return number_groups(&g, err);
}
