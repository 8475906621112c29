#include "run/graph/graph.h"

posi_status posi_graph_add(posi_graph *graph, int32_t query, int32_t act, int32_t nedges,
                           int32_t *node, posi_error *err)
{
    if (graph->count == INT32_MAX)
        return posi_fail(err, POSI_ELIMIT, "a policy graph cannot have more than 2^31 nodes");
    POSI_TRY(POSI_GROW(graph->nodes, (size_t)graph->count + 1, err));
    POSI_TRY(POSI_GROW(graph->arcs, graph->nedges + nedges + 1, err));
    *node = graph->count++;
    graph->nodes[*node] = (posi_graph_node){query, act, nedges, -1, graph->nedges};
    graph->nedges += nedges;
    return POSI_OK;
}

static int32_t last_replacement(posi_graph *graph, int32_t node)
{
    int32_t last = node;
    while (graph->nodes[last].replacement >= 0)
        last = graph->nodes[last].replacement;
    while (node != last) {
        int32_t next = graph->nodes[node].replacement;
        graph->nodes[node].replacement = last;
        node = next;
    }
    return last;
}

/* Follow a reference to its last replacement, and push that on the stack if it is new. The stack is
 * linked through `marks`, each of which is 2 more than the node below. */
static void reach(posi_graph *graph, int32_t *reference, int32_t *marks, int32_t *top)
{
    int32_t node = *reference = last_replacement(graph, *reference);
    if (!marks[node]) {
        marks[node] = *top + 2;
        *top = node;
    }
}

posi_status posi_graph_trim(posi_graph *graph, size_t count, int32_t *roots, posi_error *err)
{
    posi_auto int32_t *marks = NULL;
    POSI_TRY(POSI_NEW(marks, graph->count, err));
    int32_t top = -1, kept = 0;
    for (size_t i = 0; i < count; i++)
        reach(graph, &roots[i], marks, &top);
    while (top >= 0) {
        int32_t node = top;
        top = marks[node] - 2;
        for (int32_t i = 0; i < graph->nodes[node].nedges; i++)
            reach(graph, &posi_graph_edges(graph, node)[i].node, marks, &top);
    }
    for (int32_t node = 0; node < graph->count; node++)
        marks[node] = marks[node] ? kept++ : -1;

    size_t nedges = 0;
    for (int32_t node = 0; node < graph->count; node++) {
        if (marks[node] < 0)
            continue;
        posi_graph_node plan = graph->nodes[node];
        for (int32_t i = 0; i < plan.nedges; i++) {
            posi_edge arc = graph->arcs[plan.first + i];
            graph->arcs[nedges + i] = (posi_edge){arc.signal, marks[arc.node]};
        }
        plan.first = nedges;
        nedges += plan.nedges;
        graph->nodes[marks[node]] = plan;
    }
    graph->count = kept;
    graph->nedges = nedges;
    for (size_t i = 0; i < count; i++)
        roots[i] = marks[roots[i]];
    return POSI_OK;
}

void posi_graph_clear(posi_graph *graph)
{
    posi_free(graph->nodes);
    posi_free(graph->arcs);
    *graph = (posi_graph){0};
}
