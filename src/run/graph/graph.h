/* graph.h - Policy graphs, which is how the searches on the joint state give their answer.
 */
#ifndef POSI_RUN_GRAPH_GRAPH_H
#define POSI_RUN_GRAPH_GRAPH_H
#include "model/flat.h"
#include "run/policy.h"

typedef struct {
    int32_t signal, node;
} posi_edge;

/* A node that makes a query has an `act` of -1, and an arc for each sight, to a node that acts on
 * that query. A node that acts has an arc for each signal of its move. Node arcs ascend by signal.
 */
typedef struct {
    int32_t query, act;
    int32_t nedges;
    int32_t
        replacement; /* a later node that is as good in every state and replaces this one, or -1 */
    size_t first;
} posi_graph_node;

/* Start with `posi_graph graph = {0}`. */
typedef struct {
    int32_t count;
    size_t nedges;
    posi_graph_node *nodes;
    posi_edge *arcs;
} posi_graph;

/* Add a node. The caller then fills in its arcs. */
posi_status posi_graph_add(posi_graph *graph, int32_t query, int32_t act, int32_t nedges,
                           int32_t *node, posi_error *err);

static inline posi_edge *posi_graph_edges(const posi_graph *graph, int32_t node)
{
    return graph->arcs + graph->nodes[node].first;
}

/* Keep only what the `count` nodes in `roots` lead to, with replacements in place of the nodes that
 * they replace, and give the roots their new numbers. On failure nothing changes. */
posi_status posi_graph_trim(posi_graph *graph, size_t count, int32_t *roots, posi_error *err);
void posi_graph_clear(posi_graph *graph);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_graph, posi_graph_clear)

/* The policy that follows a graph from `start`, a node with an arc for each first visible value.
 * It takes over the graph. Its memory is a node and the set of states that are still possible. */
posi_status posi_graph_policy(posi_graph *graph, int32_t start, const posi_flat *flat,
                              posi_policy **out, posi_error *err);
/* Make again a saved policy of the kind "graph". */
posi_status posi_graph_load(const posi_model *model, const json_t *object, posi_policy **out,
                            posi_error *err);

#endif
