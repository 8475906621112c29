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
    int32_t nvars = model->layout->nvars, first_hidden = model->layout->first[POSI_HIDDEN];
    int32_t *block = posi_arena_alloc(&model->arena, 3 * (size_t)nvars + 2, sizeof *block, err);
    if (!block)
        return POSI_ELIMIT;
    int32_t *group_of = block, *vars = block + nvars, *first = vars + nvars;
    /* A counting sort: first[g + 2] counts, and first[g + 1] is then the cursor of group g. */
    for (int32_t v = 0; v < nvars; v++) {
        group_of[v] = -1;
        if (v < first_hidden || model->rule_of[v] < 0)
            continue;
        int32_t root = posi_sets_find(g->parent, v);
        group_of[v] = root == v ? s->ngroups++ : group_of[root];
        first[group_of[v] + 2]++;
    }
    for (int32_t i = 0; i < s->ngroups; i++)
        first[i + 2] += first[i + 1];
    for (int32_t v = first_hidden; v < nvars; v++)
        if (group_of[v] >= 0)
            vars[first[group_of[v] + 1]++] = v;
    s->group_of = group_of;
    s->group_first = first;
    s->group_vars = vars;
    return POSI_OK;
}

posi_status posi_structure_groups(posi_model *model, posi_error *err)
{
    const posi_layout *layout = model->layout;
    posi_auto int32_t *parent = NULL;
    posi_auto bool *visited = NULL;
    POSI_TRY(POSI_NEW(parent, (size_t)layout->nvars, err));
    POSI_TRY(POSI_NEW(visited, (size_t)posi_forest_count(model->forest), err));
    for (int32_t v = 0; v < layout->nvars; v++)
        parent[v] = layout->vars[v].kind == POSI_NEXT_HIDDEN ? layout->vars[v].link : v;

    grouper g = {.model = model, .parent = parent, .visited = visited};
    model->structure.factored = (posi_trait){true, -1, -1};
    for (g.rule = 0; g.rule < model->nrules; g.rule++)
        if (model->rules[g.rule].stage != POSI_STAGE_REWARD)
            join_rule(&g, &model->rules[g.rule]);
    return number_groups(&g, err);
}
