/* backup.h - One step of an arm's values backwards, and of its probabilities forwards.
 *
 * With SMOOTHING, options within that much of each other are mixed, and their value is raised by at
 * most a quarter of it. Values then have continuous slopes, and are still upper bounds. */
#ifndef POSI_PLAN_ARMS_BACKUP_H
#define POSI_PLAN_ARMS_BACKUP_H
#include "plan/arms/graph.h"

/* Its reciprocal is finite. */
#define POSI_NO_SMOOTHING 0x1p-1000

/* The smooth maximum of two values. `share` gets the weight of the second. */
static inline double posi_smooth_max(double first, double second, double smoothing, double *share)
{
    double lead = second - first + smoothing, mixed = CLAMP(lead, 0, 2 * smoothing);
    *share = mixed * (0.5 / smoothing);
    return lead >= 2 * smoothing ? second : first + 0.5 * mixed * *share;
}

/* The part of a graph that one step can meet. */
typedef struct {
    const posi_arm_options *from;
    int32_t nnodes, first_spot, end_spot;
} posi_arm_layer;

posi_arm_layer posi_arm_layer_at(const posi_arm_graph *graph, int32_t phase, int32_t step);

/* `ahead` is by vertex, and has the next step's discounted values of the nodes; `now` gets those of
 * this step. Unless it is NULL, `shares` gets each option's weight against those before it. */
void posi_arm_back_up(posi_arm_layer layer, const double *weights, double smoothing, double *ahead,
                      double *now, float *shares);
/* Move the probabilities in `now` to `ahead`, which is by vertex and 0, and add up the `amounts`.
 * `now` and the spots are left 0. */
void posi_arm_run_forward(posi_arm_layer layer, const float *shares, double *now, double *ahead,
                          double *amounts);

#endif
