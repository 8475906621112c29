/* player.h - Play, save and load a policy graph, in either coding.
 *
 * A CODING says how rows become choices and labels: numbered.h gives each a number, and labelled.h
 * lists its cells. Off the graph, that is after what its model calls impossible or after a choice
 * that it did not make, the policy chooses uniformly. */
#ifndef POSI_RUN_GRAPH_PLAYER_H
#define POSI_RUN_GRAPH_PLAYER_H
#include "model/choice.h"
#include "run/graph/graph.h"
#include "run/policy.h"

enum { POSI_OFF_GRAPH = -1 };

typedef struct posi_graph_policy posi_graph_policy;

/* A player's memory starts with the number of a node, and is otherwise zero when off the graph. */
typedef struct {
    const char *name; /* the kind of saved policy */
    bool saves_start; /* otherwise the start is the last node */
    /* Write the choice of a node to the row. False if it does not make this decision. */
    bool (*choose)(const posi_player *player, const int32_t *choice, posi_decision decision,
                   int32_t *row);
    /* Go from `*memory` to the node that the row leads to, after a stage. */
    posi_status (*follow)(const posi_player *player, posi_stage stage, int32_t *memory,
                          const int32_t *row, posi_error *err);
    /* For a saved node: set the cells of its choice and labels, given its first number; and, once
     * all are read, check it against the model. Each returns what is wrong, or NULL. */
    const char *(*form)(const posi_graph_policy *self, int32_t first, posi_graph_node *form);
    const char *(*fault)(const posi_graph_policy *self, const posi_layout *layout, int32_t node);
    const char *misshapen; /* what is wrong with a node of the wrong length */
    void (*release)(void *context);
    bool may_draw; /* its nodes have room for that */
    /* Add fields of its own to a saved policy; false if there is no memory. May be NULL. */
    bool (*describe)(const posi_graph_policy *self, json_t *object);
} posi_graph_coding;

struct posi_graph_policy {
    const posi_graph_coding *coding;
    void *context;                    /* the coding's own */
    size_t memory_size, scratch_size; /* each player's `state` starts with the scratch space */
    posi_graph graph;
    int32_t start;         /* a node with an edge for each first value of the visible sub-states */
    posi_policy_type type; /* the player's functions under the coding's name; filled in here */
};

/* Both take over all that `parts` has, also on failure. The second reads its graph and start. */
posi_status posi_graph_policy_new(posi_graph_policy parts, const posi_model *model,
                                  posi_policy **out, posi_error *err);
posi_status posi_graph_policy_load(posi_graph_policy parts, const posi_model *model,
                                   const json_t *object, posi_policy **out, posi_error *err);

#endif
