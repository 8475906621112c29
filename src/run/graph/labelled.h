/* labelled.h - A policy as a graph, whose memory is the number of one node.
 *
 * A node makes a choice, and has an edge for each thing that may be seen after it. Off the graph,
 * that is after what its model calls impossible or after a choice that it did not make, the policy
 * chooses uniformly. Equal nodes are stored once. */
#ifndef POSI_RUN_GRAPH_LABELLED_H
#define POSI_RUN_GRAPH_LABELLED_H
#include "run/policy.h"

typedef enum { POSI_NODE_START, POSI_NODE_QUERY, POSI_NODE_ACT, POSI_NODE_KINDS } posi_node_kind;

typedef struct posi_controller posi_controller;

posi_status posi_controller_new(const posi_layout *layout, posi_controller **out, posi_error *err);
void posi_controller_free(posi_controller *controller);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_controller, posi_controller_free)

/* Nodes are made children first: add the edges, each from a row that holds what was seen, and then
 * the node, which takes the last `nedges` edges that no node has taken. The start comes last. */
posi_status posi_controller_edge(posi_controller *controller, posi_node_kind kind,
                                 const int32_t *row, int32_t child, posi_error *err);
posi_status posi_controller_node(posi_controller *controller, posi_node_kind kind,
                                 const int32_t *row, size_t nedges, int32_t *node, posi_error *err);
/* Takes over the controller, also on failure. */
posi_status posi_controller_policy(posi_controller *controller, const posi_model *model,
                                   posi_policy **out, posi_error *err);

/* Make a saved policy of the kind "controller" again. */
posi_status posi_controller_load(const posi_model *model, const json_t *object, posi_policy **out,
                                 posi_error *err);

#endif
