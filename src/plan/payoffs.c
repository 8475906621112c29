/* payoffs.c - Score simulated steps by their expected rewards, and note which ones were met. */
#include "plan/payoffs.h"

#include "base/index.h"
#include "model/mean_reward.h"

#include <math.h>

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
    POSI_TRY(POSI_NEW(p->reached, (size_t)posi_forest_count(p->forest), err));
    p->steps = (posi_extremes){INFINITY, -INFINITY};
    for (int32_t t = 0; t < p->nterms; t++)
        p->met[t] = p->steps;
    *out = g_steal_pointer(&p);
    return POSI_OK;
}

void posi_payoffs_free(posi_payoffs *payoffs)
{
    if (!payoffs)
        return;
    posi_model_unref(payoffs->model);
    posi_forest_unref(payoffs->forest);
    posi_free(payoffs->terms);
    posi_free(payoffs->met);
    posi_free(payoffs->reached);
    g_free(payoffs);
}

static inline void include(posi_extremes *extremes, double amount)
{
    extremes->low = MIN(extremes->low, amount);
    extremes->high = MAX(extremes->high, amount);
}

/* The step and the choices are the first variables, so their tests are the top of a diagram. */
static inline bool tests_choice(const posi_layout *layout, const posi_node *node)
{
    return (uint32_t)node->var < (uint32_t)layout->first[POSI_VISIBLE];
}

double posi_payoffs_score(posi_payoffs *payoffs, const int32_t *frame)
{
    const posi_layout *layout = payoffs->model->layout;
    double total = 0;
    for (int32_t t = 0; t < payoffs->nterms; t++) {
        const posi_node *node = payoffs->terms[t];
        while (tests_choice(layout, node)) {
            node = posi_diagram_child(node, frame[node->var]);
            payoffs->reached[node->id] = true;
        }
        double amount = posi_diagram_walk(node, frame)->mean;
        include(&payoffs->met[t], amount);
        total += amount;
    }
    include(&payoffs->steps, total);
    return total;
}

typedef struct {
    const posi_payoffs *payoffs;
    posi_index seen;
    const posi_node **made;
} pruner;

static posi_status prune(pruner *p, const posi_node *node, const posi_node **out, posi_error *err)
{
    const posi_layout *layout = p->payoffs->model->layout;
    *out = node;
    if (!tests_choice(layout, node))
        return POSI_OK;
    int32_t id;
    bool added, chosen = false;
    POSI_TRY(posi_index_add(&p->seen, &node->id, sizeof node->id, &id, &added, err));
    POSI_TRY(POSI_GROW(p->made, (size_t)id + 1, err));
    if (!added) {
        *out = p->made[id];
        return POSI_OK;
    }
    /* Every step counts, also one that no episode lasted until; all its choices count too. */
    for (int32_t i = 0; i < node->count && node->var != layout->first[POSI_STEP]; i++)
        chosen |= p->payoffs->reached[node->children[i]->id];
    posi_auto const posi_node **children = NULL;
    POSI_TRY(POSI_NEW(children, (size_t)node->count, err));
    for (int32_t i = 0; i < node->count; i++)
        if (!chosen || p->payoffs->reached[node->children[i]->id])
            POSI_TRY(prune(p, node->children[i], &children[i], err));
    POSI_TRY(posi_diagram_test(p->payoffs->forest, node->var, node->count, node->starts, children,
                               out, err));
    p->made[id] = *out;
    return POSI_OK;
}

posi_status posi_payoffs_chosen(const posi_payoffs *payoffs, int32_t term, const posi_node **out,
                                posi_error *err)
{
    pruner p = {.payoffs = payoffs};
    posi_status status = prune(&p, payoffs->terms[term], out, err);
    posi_index_clear(&p.seen);
    posi_free(p.made);
    return status;
}
