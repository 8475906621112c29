/* flows.c - Diagrams under independent distributions of their variables. */
#include "belief/flows.h"

#include "base/index.h"

#include <stdlib.h>

#define MOST_VALUES 1e8

posi_status posi_flows_init(posi_flows *flows, const posi_model *model, posi_error *err)
{
    const posi_layout *layout = model->layout;
    flows->model = model;
    POSI_TRY(POSI_ARENA_NEW(&flows->arena, flows->offsets, layout->nvars + 1, err));
    POSI_TRY(POSI_ARENA_NEW(&flows->arena, flows->circuits, posi_forest_count(model->forest), err));
    for (int32_t var = 1; var < layout->nvars; var++) {
        flows->offsets[var + 1] = flows->offsets[var] + layout->vars[var].size;
        if (flows->offsets[var + 1] > MOST_VALUES)
            return posi_fail(err, POSI_ELIMIT,
                             "the variables of %s have more than %g values, which is too many to "
                             "keep a chance for each",
                             model->name, MOST_VALUES);
    }
    return POSI_OK;
}

void posi_flows_clear(posi_flows *flows)
{
    POSI_FREE(flows->masses, flows->values);
    posi_arena_clear(&flows->arena);
}

/* The child of a test that takes the most values in a row. */
static const posi_node *usual_child(const posi_layout *layout, const posi_node *node)
{
    int32_t best = 0;
    for (int32_t i = 1; i < node->count; i++)
        if (posi_run_end(layout, node, i) - node->starts[i] >
            posi_run_end(layout, node, best) - node->starts[best])
            best = i;
    return node->children[best];
}

/* Tests by their variables, which puts parents first; and then the leaves. */
static int compare_nodes(const void *x, const void *y)
{
    const posi_node *a = *(const posi_node *const *)x, *b = *(const posi_node *const *)y;
    if (a->var != b->var)
        return (uint32_t)a->var < (uint32_t)b->var ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

static int32_t number_of(const posi_listing *list, const posi_node *node)
{
    const posi_node **found =
        bsearch(&node, list->nodes, (size_t)list->count, sizeof(void *), compare_nodes);
    return (int32_t)(found - list->nodes);
}

posi_status posi_flows_lay_out(posi_flows *flows, const posi_node *root, posi_error *err)
{
    const posi_layout *layout = flows->model->layout;
    g_auto(posi_listing) list = {0};
    posi_circuit *c;
    size_t runs = 0;
    POSI_TRY(posi_diagram_nodes(root, &list.nodes, &list.count, err));
    qsort(list.nodes, (size_t)list.count, sizeof(void *), compare_nodes);
    POSI_TRY(POSI_GROW(flows->masses, (size_t)list.count, err));
    POSI_TRY(POSI_GROW(flows->values, (size_t)list.count, err));
    POSI_TRY(POSI_ARENA_NEW(&flows->arena, c, 1, err));
    for (; list.nodes[c->ngates]->var != POSI_LEAF; c->ngates++)
        runs += (size_t)list.nodes[c->ngates]->count - 1;
    c->nleaves = list.count - c->ngates;
    POSI_TRY(POSI_ARENA_NEW(&flows->arena, c->gates, c->ngates, err));
    POSI_TRY(POSI_ARENA_NEW(&flows->arena, c->wires, runs, err));
    POSI_NEED(c->nodes =
                  posi_arena_copy(&flows->arena, list.nodes, sizeof(void *) * list.count, err));
    c->leaves = c->nodes + c->ngates;
    POSI_TRY(POSI_ARENA_NEW(&flows->arena, c->vars, c->ngates, err));
    for (int32_t g = 0; g < c->ngates; g++) {
        const posi_node *node = list.nodes[g], *usual = usual_child(layout, node);
        int32_t offset = flows->offsets[node->var], before = c->nwires;
        if (g == 0 || node->var != list.nodes[g - 1]->var)
            c->vars[c->nvars++] = node->var;
        for (int32_t i = 0; i < node->count; i++)
            if (node->children[i] != usual)
                c->wires[c->nwires++] =
                    (posi_wire){offset + node->starts[i], offset + posi_run_end(layout, node, i),
                                number_of(&list, node->children[i])};
        c->gates[g] = (posi_gate){number_of(&list, usual), c->nwires - before};
    }
    flows->circuits[root->id] = c;
    return POSI_OK;
}

static inline double chance_of(const posi_wire *wire, const double *field)
{
    double chance = field[wire->from];
    for (int32_t at = wire->from + 1; at < wire->to; at++)
        chance += field[at];
    return chance;
}

void posi_circuit_push(const posi_circuit *circuit, const double *field, double *masses)
{
    const posi_wire *wire = circuit->wires;
    masses[0] = 1;
    posi_fill(masses + 1, circuit->ngates + circuit->nleaves - 1, 0);
    for (int32_t g = 0; g < circuit->ngates; g++) {
        const posi_wire *end = wire + circuit->gates[g].nwires;
        double mass = masses[g], rest = 1;
        for (; wire < end; wire++) {
            double chance = chance_of(wire, field);
            masses[wire->child] += mass * chance;
            rest -= chance;
        }
        masses[circuit->gates[g].usual] += mass * MAX(rest, 0);
    }
}

double posi_circuit_pull(const posi_circuit *circuit, const double *field, const double *masses,
                         bool tolls, double *values, double *slopes)
{
    const posi_wire *wire = circuit->wires + circuit->nwires;
    for (int32_t g = circuit->ngates - 1; g >= 0; g--) {
        double usual = values[circuit->gates[g].usual], value = usual, mass = masses[g];
        for (int32_t i = circuit->gates[g].nwires; i > 0; i--) {
            double gain = values[(--wire)->child] - usual;
            for (int32_t at = wire->from; at < wire->to; at++) {
                value += field[at] * gain;
                slopes[at] += mass * gain;
            }
        }
        values[g] = tolls ? values[g] + value : value;
    }
    return values[0];
}
