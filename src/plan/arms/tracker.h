/* tracker.h - A policy's memory of each arm: its node, or its belief where the graph has no node.
 *
 * It follows the row, whoever made the choices. Where a reading tells of several arms, the beliefs
 * are the marginals of the model's filter, unless that would be too large. Once the model calls the
 * history impossible, the memory is LOST, and otherwise all zero. */
#ifndef POSI_PLAN_ARMS_TRACKER_H
#define POSI_PLAN_ARMS_TRACKER_H
#include "belief/recall.h"
#include "plan/arms/steps.h"

/* An arm that has a choice, or uses a budget. */
typedef struct {
    const posi_arm_codes *codes;
    const posi_arm_graph *graph;
    int32_t table;
    int32_t bit;   /* its queried bit, if it has just one; or -1 */
    size_t belief; /* where in the memory; 0 if it needs no room */
} posi_followed;

typedef struct {
    int64_t lost;
    int32_t nodes[]; /* -1 off the graph */
} posi_arm_memory;

/* A workspace, for one thread. Start with zeros. */
typedef struct {
    const posi_model *model;
    int32_t selector;
    int32_t count;
    posi_followed *arms;
    size_t size; /* of the memory */
    double work; /* of a step, beyond the look-ups */
    posi_filter *filter;
    size_t filtered; /* where its memory is */
    int32_t phase;
    bool empty; /* the row's query is */
    posi_steps steps;
    int32_t *named[POSI_NAMINGS]; /* by value: the arm, or -1 */
    posi_posteriors sights, moves;
    double *joint, *marginal;
    uint64_t *key;
    posi_corner *corners;
} posi_tracker;

posi_status posi_tracker_init(posi_tracker *t, const posi_arm_graphs *graphs, posi_error *err);
void posi_tracker_clear(posi_tracker *t);

/* Take in a stage, as posi_filter_track does. The sight is checked arm by arm, below. */
posi_status posi_tracker_update(posi_tracker *t, posi_stage stage, posi_arm_memory *memory,
                                int32_t *row, posi_error *err);
/* Make a memory from the latest rows alone, as in recall.h. */
posi_status posi_tracker_recall(posi_tracker *t, const posi_episode *recent, int32_t *row,
                                posi_arm_memory *memory, posi_error *err);
void posi_tracker_lose(const posi_tracker *t, posi_arm_memory *memory);

/* An arm before its query. The belief lasts until the next call. */
posi_arm_moment posi_tracker_moment(posi_tracker *t, const posi_arm_memory *memory, int32_t i,
                                    const int32_t *row);
/* The updates do this too. */
void posi_tracker_note_query(posi_tracker *t, const int32_t *row);
/* After that: an arm's query. */
static inline int32_t posi_tracker_query(const posi_tracker *t, int32_t arm, const int32_t *row)
{
    const posi_arm_codes *codes = t->arms[arm].codes;
    return t->empty && codes->arm->is_empty ? codes->bits.size
                                            : posi_code_read(&codes->bits, 0, row);
}
/* After the update for the sight. On the graph: an arm's options, from `first` up to the result,
 * which are none if the sight is impossible. Off it: its moment, which then has a NULL belief. */
int32_t posi_tracker_options(const posi_tracker *t, int32_t i, int32_t node, const int32_t *row,
                             int32_t *first);
posi_status posi_tracker_sight(posi_tracker *t, const posi_arm_memory *memory, int32_t i,
                               const int32_t *row, posi_arm_moment *out, posi_error *err);

#endif
