/* graph.h - An arm's beliefs, as a finite decision process.
 *
 * Beliefs are listed breadth first. Under exact queries they recur or settle, and the graph is
 * CLOSED. Otherwise those past a limit are replaced by mixtures of a grid's points. The arm then
 * knows more than it should, so the graph's values are upper bounds. */
#ifndef POSI_PLAN_ARMS_GRAPH_H
#define POSI_PLAN_ARMS_GRAPH_H
#include "plan/arms/grid.h"
#include "plan/arms/options.h"

/* Binary digits in which equal beliefs agree: for a bound, and where only a policy is wanted. */
enum { POSI_FINE_BELIEFS = 40, POSI_COARSE_BELIEFS = 26 };

typedef struct {
    int32_t exact, grid; /* about the most nodes of each sort */
    int32_t digits;
    bool open; /* give it a grid in any case, for beliefs that come from elsewhere */
    /* If set, the only start. */
    const double *belief;
    int32_t visible;
} posi_graph_plan;

typedef struct {
    const posi_arm_table *table;
    int32_t nnodes, nstarts, digits;
    double *beliefs;   /* by node */
    int32_t *visibles; /* by node */
    posi_arm_link *starts;
    /* By version of the table's rules. The nodes are the first vertices, and the spots follow. */
    posi_arm_options *versions;
    /* Step t < nlayers can meet only the first layers[t * (nversions + 1)] nodes, and the first
     * layers[t * (nversions + 1) + 1 + version] spots. */
    int32_t nlayers, *layers;
    /* Unless it is closed. */
    posi_grid grid;
    int32_t *grid_at; /* by visible value: the node of the grid's first point, or -1 */
    posi_index keys;
    int32_t *node_of; /* by key */
} posi_arm_graph;

static inline bool posi_arm_graph_is_closed(const posi_arm_graph *graph)
{
    return !graph->grid_at;
}

static inline const double *posi_arm_graph_belief(const posi_arm_graph *graph, int32_t node)
{
    return graph->beliefs + (size_t)node * graph->table->codes->hidden.size;
}

static inline const posi_arm_options *posi_arm_graph_in(const posi_arm_graph *graph, int32_t phase)
{
    return &graph->versions[posi_arm_version(graph->table, phase)];
}

/* Start with zeros. Borrows the table. */
posi_status posi_arm_graph_make(const posi_arm_tables *tables, const posi_arm_table *table,
                                posi_graph_plan plan, posi_arm_graph *out, posi_error *err);
void posi_arm_graph_clear(posi_arm_graph *graph);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_arm_graph, posi_arm_graph_clear)

/* In a graph that is not closed: the node with this belief, or -1. `key` is scratch space for
 * POSI_KEY_HEAD more numbers than the belief has. */
enum { POSI_KEY_HEAD = 3 };
int32_t posi_arm_graph_find(const posi_arm_graph *graph, int32_t visible, const double *belief,
                            uint64_t *key);
/* That node, or else the mixture of nodes that stands for the belief. Gives how many there are:
 * none for a visible value that cannot occur. */
int32_t posi_arm_graph_locate(const posi_arm_graph *graph, int32_t visible, const double *belief,
                              uint64_t *key, posi_corner *corners);

/* The graphs of all a model's arms, by table. */
typedef struct {
    posi_arm_tables *tables;
    int32_t nodes; /* the effort that they were made with */
    posi_arm_graph *graphs;
} posi_arm_graphs;

/* Takes over the tables, also on failure. No graph gets many more than `nodes`, unless its states
 * are more. With `playing`, they follow any beliefs that a shared reading leaves. */
posi_status posi_arm_graphs_new(posi_arm_tables *tables, int32_t nodes, int32_t digits,
                                bool playing, int threads, posi_arm_graphs **out, posi_error *err);
void posi_arm_graphs_free(posi_arm_graphs *graphs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_arm_graphs, posi_arm_graphs_free)
/* The `nodes` that each can have, if a node costs so much of the work. */
int32_t posi_arm_graphs_afford(const posi_arm_tables *tables, double work, double node_work);

#endif
