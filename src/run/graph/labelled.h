/* labelled.h - Policy graphs whose choices and labels are cells of the row, for models that are too
 * large to number. They are saved as the kind "controller".
 *
 * Each node is of the stage that its edges wait for: the start, the sight after a query, or the
 * move after an act. */
#ifndef POSI_RUN_GRAPH_LABELLED_H
#define POSI_RUN_GRAPH_LABELLED_H
#include "base/index.h"
#include "run/graph/player.h"

/* Nodes are made children first, and equal ones only once. */
typedef struct {
    posi_graph_policy parts;
    posi_index known;
    int32_t *pending; /* edges that no node has taken */
    size_t npending;
} posi_labelled_builder;

/* On a builder that is all zeros. */
posi_status posi_labelled_begin(posi_labelled_builder *builder, const posi_layout *layout,
                                posi_error *err);
void posi_labelled_clear(posi_labelled_builder *builder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_labelled_builder, posi_labelled_clear)
/* Add the edges, each from a row that holds what was seen, and then the node, from one that holds
 * its choice. It takes the last `nedges` pending edges. The start comes last. */
posi_status posi_labelled_edge(posi_labelled_builder *builder, posi_stage stage, const int32_t *row,
                               int32_t child, posi_error *err);
posi_status posi_labelled_node(posi_labelled_builder *builder, posi_stage stage, const int32_t *row,
                               size_t nedges, int32_t *node, posi_error *err);
/* The policy takes over the builder's graph. */
posi_status posi_labelled_policy(posi_labelled_builder *builder, const posi_model *model,
                                 posi_policy **out, posi_error *err);
posi_status posi_labelled_load(const posi_model *model, const json_t *object, posi_policy **out,
                               posi_error *err);

#endif
