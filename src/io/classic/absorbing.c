/* absorbing.c - Find the states that are spent.
 * The joint states are searched if that is affordable. Otherwise each sub-state is searched alone,
 * for values that make a state spent whatever the others are. */
#include "io/classic/absorbing.h"

#include "model/step.h"
#include "model/value_graph.h"

#include <math.h>

#define MOST_WORK 5e8
enum { MOST_STATES = 1 << 20, OUTCOME_WORK = 20 };

/* The joint values of some sub-states, the first slowest, and which can follow which. */
typedef struct {
    const posi_model *model;
    posi_budget *budget;
    int32_t nvars, *vars, size;
    posi_chain graph;
    bool *starts, *pays;
    int32_t *stamps; /* one more than the latest value that led to each */
} space;

static void space_clear(space *s)
{
    posi_chain_clear(&s->graph);
    POSI_FREE(s->vars, s->starts, s->pays, s->stamps);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(space, space_clear)

static posi_status make_room(space *s, double size, posi_error *err)
{
    if (size > MOST_STATES)
        return posi_fail(err, POSI_ELIMIT, "there are too many states to search");
    s->size = (int32_t)size;
    POSI_TRY(POSI_NEW(s->starts, (size_t)s->size, err));
    POSI_TRY(POSI_NEW(s->stamps, (size_t)s->size, err));
    return POSI_NEW(s->pays, (size_t)s->size, err);
}

static int32_t encode(const space *s, const int32_t *frame, bool next)
{
    const posi_var *vars = s->model->layout->vars;
    int32_t code = 0;
    for (const int32_t *var = s->vars; var < s->vars + s->nvars; var++)
        code = code * vars[*var].size + frame[next ? vars[*var].link : *var];
    return code;
}

static posi_status mark_start(void *context, int32_t *frame, G_GNUC_UNUSED double prob,
                              G_GNUC_UNUSED posi_error *err)
{
    space *s = context;
    s->starts[encode(s, frame, false)] = true;
    return POSI_OK;
}

static posi_status add_link(void *context, int32_t *frame, G_GNUC_UNUSED double prob,
                            posi_error *err)
{
    space *s = context;
    int32_t to = encode(s, frame, true);
    if (!posi_budget_take(s->budget, OUTCOME_WORK + 4.0 * s->model->nrules))
        return posi_fail(err, POSI_ELIMIT, "there are too many moves to search");
    if (s->stamps[to] == s->graph.count + 1)
        return POSI_OK;
    s->stamps[to] = s->graph.count + 1;
    return posi_chain_link(&s->graph, to, 1, err);
}

static posi_status list_joint(space *s, posi_error *err)
{
    const posi_model *model = s->model;
    const posi_layout *layout = model->layout;
    for (int32_t var = 0; var < layout->width; var++)
        if (posi_kind_is_state(layout->vars[var].kind))
            POSI_TRY(POSI_APPEND(s->vars, s->nvars, err, var));
    double size = posi_layout_states(layout);
    POSI_TRY(posi_budget_foresee(*s->budget,
                                 size * posi_layout_joint_size(layout, POSI_ACTION) * OUTCOME_WORK,
                                 err, "searching the states"));
    POSI_TRY(make_room(s, size, err));
    POSI_SCRATCH(int32_t, frame, (size_t)layout->nvars, err);
    POSI_TRY(posi_step_expand_stage(model, POSI_STAGE_START, frame, mark_start, s, err));
    int64_t nhidden = (int64_t)posi_layout_joint_size(layout, POSI_HIDDEN);
    for (int32_t state = 0; state < s->size; state++) {
        POSI_TRY(posi_poll(err));
        posi_layout_decode(layout, POSI_VISIBLE, state / nhidden, frame);
        posi_layout_decode(layout, POSI_HIDDEN, state % nhidden, frame);
        do {
            POSI_TRY(posi_step_expand_stage(model, POSI_STAGE_MOVE, frame, add_link, s, err));
            posi_layout_forget(layout, POSI_NEXT_VISIBLE, frame);
            posi_layout_forget(layout, POSI_NEXT_HIDDEN, frame);
            posi_layout_forget(layout, POSI_FEEDBACK, frame);
            s->pays[state] |= posi_step_reward(model, frame) != 0;
        } while (posi_layout_increment(layout, POSI_ACTION, frame));
        POSI_TRY(posi_chain_add(&s->graph, 0, err));
    }
    return POSI_OK;
}

/* Whether a diagram has an amount other than 0 where `var` has `value`. */
static bool may_pay(const posi_node *node, int32_t var, int32_t value, int32_t *stamps,
                    posi_budget *budget)
{
    if (node->var == var)
        node = posi_diagram_child(node, value);
    if (node->var == POSI_LEAF || node->var > var)
        return node->var != POSI_LEAF || node->mean != 0;
    if (stamps[node->id] == value + 1)
        return false;
    stamps[node->id] = value + 1;
    budget->spent += 4.0 * node->count;
    for (int32_t i = 0; i < node->count; i++)
        if (may_pay(node->children[i], var, value, stamps, budget))
            return true;
    return false;
}

static posi_status list_alone(space *s, int32_t var, posi_error *err)
{
    const posi_model *model = s->model;
    POSI_TRY(POSI_APPEND(s->vars, s->nvars, err, var));
    POSI_TRY(make_room(s, model->layout->vars[var].size, err));
    POSI_TRY(posi_value_graph(model, var, s->budget, &s->graph, s->starts, err));
    POSI_SCRATCH(int32_t, stamps, (size_t)posi_forest_count(model->forest), err);
    for (int32_t value = 0; value < s->size; value++) {
        POSI_TRY(posi_budget_spend(s->budget, model->nrules, err, "searching the rewards"));
        POSI_EACH_RULE (rule, model, POSI_STAGE_REWARD)
            s->pays[value] = s->pays[value] || may_pay(rule->root, var, value, stamps, s->budget);
    }
    return POSI_OK;
}

/* Extend `pays` to all that can lead to a payment, and tell whether anything else is reached. */
static posi_status find_spent(space *s, bool *reached, posi_error *err)
{
    g_auto(posi_classes) classes = {0};
    POSI_TRY(posi_chain_classes(&s->graph, &classes, err));
    POSI_SCRATCH(bool, leads, (size_t)classes.count, err);
    for (int32_t i = 0; i < s->size; i++) { /* links lead only to the same or lower classes */
        int32_t state = classes.members[i];
        leads[classes.of[state]] |= s->pays[state];
        POSI_EACH_LINK (link, &s->graph, state) {
            leads[classes.of[state]] |= leads[classes.of[link->to]];
        }
    }
    POSI_TRY(posi_value_graph_spread(&s->graph, s->starts, err));
    for (int32_t state = 0; state < s->size; state++) {
        s->pays[state] = leads[classes.of[state]];
        *reached |= s->starts[state] && !s->pays[state];
    }
    return POSI_OK;
}

/* The diagram of whether the next state is spent, below the x' that make up `code`. */
static posi_status make_until(const space *s, int32_t depth, int32_t code, const posi_node **out,
                              posi_error *err)
{
    posi_forest *forest = s->model->forest;
    if (depth == s->nvars)
        return posi_diagram_amounts(forest, 1, &(double){!s->pays[code]}, &(double){1}, out, err);
    const posi_var *var = &s->model->layout->vars[s->vars[depth]];
    POSI_SCRATCH(const posi_node *, children, (size_t)var->size, err);
    for (int32_t value = 0; value < var->size; value++)
        POSI_TRY(make_until(s, depth + 1, code * var->size + value, &children[value], err));
    return posi_diagram_test(forest, var->link, var->size, NULL, children, out, err);
}

/* Search one sub-state, or all together if `var` is -1. `*until` stays NULL if none is spent. */
static posi_status search(const posi_model *model, int32_t var, posi_budget *budget,
                          const posi_node **until, posi_error *err)
{
    g_auto(space) s = {.model = model, .budget = budget};
    bool reached = false;
    POSI_TRY(var < 0 ? list_joint(&s, err) : list_alone(&s, var, err));
    POSI_TRY(find_spent(&s, &reached, err));
    return reached ? make_until(&s, 0, 0, until, err) : POSI_OK;
}

posi_status posi_model_end_when_spent(posi_model **model, posi_place place, posi_error *err)
{
    const posi_model *old = *model;
    const posi_layout *layout = old->layout;
    posi_rule until = {POSI_STAGE_UNTIL, .place = place};
    posi_budget budget = posi_budget_new(MOST_WORK, INFINITY);
    posi_status status = search(old, -1, &budget, &until.root, err);
    POSI_TRY(posi_budget_forgive(status, err));
    budget = posi_budget_new(MOST_WORK, INFINITY);
    for (int32_t var = 0; status != POSI_OK && !until.root && var < layout->width; var++)
        if (posi_kind_is_state(layout->vars[var].kind))
            POSI_TRY(posi_budget_forgive(search(old, var, &budget, &until.root, err), err));
    if (!until.root)
        return POSI_OK;
    POSI_SCRATCH(posi_rule, rules, (size_t)old->nrules + 1, err);
    memcpy(rules, old->rules, (size_t)old->nrules * sizeof *rules);
    rules[old->nrules] = until;
    posi_model *ending;
    POSI_TRY(posi_model_new(old->name, layout, old->forest, old->nrules + 1, rules, &ending, err));
    posi_model_unref(*model);
    *model = ending;
    return POSI_OK;
}
