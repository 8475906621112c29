/* payoffs.c - Score simulated steps by their expected rewards, and note which ones were met. */
#include "run/payoffs.h"

#include "base/index.h"
#include "model/mean_reward.h"
#include "model/objective.h"

#include <math.h>

/* A node is BLIND if a step came to it without having seen the variable that it tests. */
enum { REACHED = 1, BLIND = 2 };

static posi_status watch(posi_payoffs *p, const posi_rule *rule, posi_error *err)
{
    bool acts = false;
    for (int32_t i = 0; i < rule->nreads; i++) {
        const posi_var *var = &p->model->layout->vars[rule->reads[i]];
        uint8_t **counts = &p->occurrences[rule->reads[i]];
        acts |= posi_kind_is_act(var->kind);
        if (acts && !*counts && (var->kind == POSI_VISIBLE || var->position >= 0)) {
            POSI_TRY(POSI_NEW(*counts, (size_t)var->size, err));
            p->watched[p->nwatched++] = rule->reads[i];
        }
    }
    return POSI_OK;
}

posi_status posi_payoffs_new(const posi_model *model, bool replayed, posi_payoffs **out,
                             posi_error *err)
{
    g_autoptr(posi_payoffs) p = g_new0(posi_payoffs, 1);
    p->model = posi_model_ref(model);
    p->nterms = model->first[POSI_STAGE_UNTIL] - model->first[POSI_STAGE_REWARD];
    POSI_TRY(posi_forest_new(&p->forest, err));
    POSI_TRY(POSI_NEW(p->terms, (size_t)p->nterms, err));
    POSI_TRY(POSI_NEW(p->met, (size_t)p->nterms, err));
    POSI_TRY(posi_mean_rewards(model, replayed, p->forest, p->terms, err));
    p->nmarks = posi_forest_count(p->forest);
    POSI_TRY(POSI_NEW(p->marks, (size_t)p->nmarks, err));
    POSI_TRY(POSI_NEW(p->occurrences, (size_t)model->layout->nvars, err));
    POSI_TRY(POSI_NEW(p->watched, (size_t)model->layout->nvars, err));
    p->rarest = 1;
    p->weight =
        posi_objective_is_undiscounted(model->layout) ? 1 : posi_objective_weight(model->layout, 0);
    p->steps = (posi_range){INFINITY, -INFINITY};
    for (int32_t t = 0; t < p->nterms; t++) {
        p->met[t] = p->steps;
        POSI_TRY(watch(p, &model->rules[model->first[POSI_STAGE_REWARD] + t], err));
    }
    *out = g_steal_pointer(&p);
    return POSI_OK;
}

void posi_payoffs_free(posi_payoffs *payoffs)
{
    if (!payoffs)
        return;
    posi_model_unref(payoffs->model);
    posi_forest_unref(payoffs->forest);
    POSI_FREE(payoffs->terms, payoffs->met, payoffs->marks);
    for (int32_t i = 0; i < payoffs->nwatched; i++)
        posi_free(payoffs->occurrences[payoffs->watched[i]]);
    POSI_FREE(payoffs->occurrences, payoffs->watched);
    g_free(payoffs);
}

/* The step and the choices are the first variables, so their tests are the top of a diagram. */
static inline bool tests_choice(const posi_layout *layout, const posi_node *node)
{
    return (uint32_t)node->var < (uint32_t)layout->first[POSI_VISIBLE];
}

/* Nearly every mark is there already, and writing it again would make the next term wait. */
static inline void mark(uint8_t *restrict marks, const posi_node *node, uint8_t how)
{
    if (G_UNLIKELY(!(marks[node->id] & how)))
        marks[node->id] |= how;
}

static inline double score_term(uint8_t *restrict marks, const posi_layout *layout,
                                const posi_node *node, const int32_t *frame, const int32_t *row)
{
    while (tests_choice(layout, node)) {
        node = posi_diagram_child(node, frame[node->var]);
        mark(marks, node, REACHED);
    }
    if (node->var == POSI_LEAF)
        return node->mean;
    if (node->var >= layout->width || row[node->var] == POSI_UNSEEN)
        mark(marks, node, BLIND);
    node = posi_diagram_child(node, frame[node->var]);
    mark(marks, node, REACHED);
    return posi_diagram_walk(node, frame)->mean;
}

double posi_payoffs_score(posi_payoffs *payoffs, const int32_t *frame, const int32_t *row)
{
    const posi_layout *layout = payoffs->model->layout;
    double total = 0;
    for (int32_t t = 0; t < payoffs->nterms; t++) {
        double amount = score_term(payoffs->marks, layout, payoffs->terms[t], frame, row);
        posi_range_include(&payoffs->met[t], amount);
        total += amount;
    }
    posi_range_include(&payoffs->steps, total);
    for (int32_t i = 0; i < payoffs->nwatched; i++) {
        int32_t var = payoffs->watched[i];
        uint8_t *count = &payoffs->occurrences[var][frame[var]];
        *count += *count < POSI_FEW_EPISODES;
    }
    payoffs->episodes += frame[0] == 0;
    return total;
}

typedef struct {
    const posi_payoffs *payoffs;
    posi_index seen;
    const posi_node **made;
} pruner;

static bool is_reached(const pruner *p, const posi_node *node)
{
    return p->payoffs->marks[node->id] & REACHED;
}

/* Whether the policy sees the values of a run, often enough, and never makes the act that leads to
 * `node` when it does. */
static bool is_avoided(const pruner *p, const posi_node *node, int32_t run)
{
    const uint8_t *counts = p->payoffs->occurrences[node->var];
    int32_t end = posi_run_end(p->payoffs->model->layout, node, run), count = 0;
    for (int32_t value = node->starts[run]; value < end; value++)
        count += counts[value];
    return count >= POSI_FEW_EPISODES && !is_reached(p, node->children[run]);
}

/* Below the choices, only the first test is pruned: common values can be rare together. */
static posi_status prune_sight(pruner *p, const posi_node *node, const posi_node **out,
                               posi_error *err)
{
    if (node->var == POSI_LEAF || p->payoffs->marks[node->id] != REACHED ||
        !p->payoffs->occurrences[node->var])
        return POSI_OK;
    POSI_SCRATCH(const posi_node *, children, (size_t)node->count, err);
    for (int32_t i = 0; i < node->count; i++)
        children[i] = is_avoided(p, node, i) ? NULL : node->children[i];
    return posi_diagram_test(p->payoffs->forest, node->var, node->count, node->starts, children,
                             out, err);
}

/* `acted` says whether the path to the node tests the pick or an action. */
static posi_status prune(pruner *p, const posi_node *node, bool acted, const posi_node **out,
                         posi_error *err);

static posi_status prune_choice(pruner *p, const posi_node *node, bool acted, const posi_node **out,
                                posi_error *err)
{
    const posi_layout *layout = p->payoffs->model->layout;
    bool chosen = false;
    /* Every step counts, also one that no episode lasted until; all its choices count too. */
    for (int32_t i = 0; i < node->count && node->var != layout->first[POSI_STEP]; i++)
        chosen |= is_reached(p, node->children[i]);
    POSI_SCRATCH(const posi_node *, children, (size_t)node->count, err);
    for (int32_t i = 0; i < node->count; i++)
        if (!chosen || is_reached(p, node->children[i]))
            POSI_TRY(prune(p, node->children[i],
                           acted || posi_kind_is_act(layout->vars[node->var].kind), &children[i],
                           err));
    return posi_diagram_test(p->payoffs->forest, node->var, node->count, node->starts, children,
                             out, err);
}

static posi_status prune(pruner *p, const posi_node *node, bool acted, const posi_node **out,
                         posi_error *err)
{
    int32_t id, key[] = {node->id, acted};
    bool added;
    POSI_TRY(posi_index_add(&p->seen, key, sizeof key, &id, &added, err));
    POSI_TRY(POSI_GROW(p->made, (size_t)id + 1, err));
    *out = added ? node : p->made[id];
    if (added && tests_choice(p->payoffs->model->layout, node))
        POSI_TRY(prune_choice(p, node, acted, out, err));
    else if (added && acted)
        POSI_TRY(prune_sight(p, node, out, err));
    p->made[id] = *out;
    return POSI_OK;
}

posi_status posi_payoffs_chosen(const posi_payoffs *payoffs, int32_t term, const posi_node **out,
                                posi_error *err)
{
    *out = payoffs->terms[term];
    if (payoffs->rarest < 1 && payoffs->rarest * payoffs->episodes < POSI_FEW_EPISODES)
        return POSI_OK;
    pruner p = {.payoffs = payoffs};
    posi_status status = prune(&p, payoffs->terms[term], false, out, err);
    posi_index_clear(&p.seen);
    posi_free(p.made);
    return status;
}
