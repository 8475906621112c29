/* upper_bound.h - The upper bound at a site: the informed bound, lowered by POINTS.
 *
 * The optimal value is convex and scales with the belief. So if a belief b is a sum of points p_i
 * with weights w_i and a rest r, none of them negative, V(b) <= sum of w_i V(p_i) + informed(r).
 * The sawtooth takes the best single point. A belief over few states gets the best mixture. */
#ifndef POSI_PLAN_JOINT_UPPER_BOUND_H
#define POSI_PLAN_JOINT_UPPER_BOUND_H
#include "plan/joint/hull.h"
#include "plan/joint/screen.h"
#include "plan/joint/sites.h"

typedef struct {
    posi_sparse_belief belief;
    double value;
    double base;      /* what the value is compared with when choosing points */
    double *informed; /* by choice, for the sawtooth */
    int32_t column;   /* in the matrix or the screen, or -1 */
    int32_t next;     /* if the belief is sparse: the next point with its anchor, or -1 */
} posi_bound_point;

typedef struct {
    int32_t point;
    bool used; /* in a bound, since the last pruning */
} posi_column_note;

typedef struct {
    int32_t size, nchoices;
    double *informed; /* [position * nchoices + choice] */
    double *corners;  /* by position: the largest of those */
    int32_t npoints;
    int32_t clock; /* counts the changes */
    posi_bound_point *points;
    posi_tiled matrix;  /* for mixtures: a point's belief, then how far it is below its base */
    posi_screen screen; /* for the sawtooth */
    int32_t kept;       /* columns, by the last pruning */
    posi_column_note *notes;
    int32_t *anchors; /* by position: 1 + the first sparse point that is likeliest there */
} posi_upper_bound;

/* The upper bounds of all the sites, and a workspace. */
typedef struct {
    int32_t count;
    posi_upper_bound *at;
    double floor; /* no policy earns less than this, which is not positive */
    double span;  /* no two values differ by more */
    double *informed, *inverse;
    posi_log_prob *log_probs;
    posi_arena arena;
} posi_upper_bounds;

/* The informed bounds start as zeros. Clear them even after a failure. */
posi_status posi_upper_bounds_init(posi_upper_bounds *all, const posi_sites *sites,
                                   posi_error *err);
void posi_upper_bounds_clear(posi_upper_bounds *all);

double posi_upper_bounds_value(posi_upper_bounds *all, int32_t site, posi_sparse_belief belief,
                               posi_budget *budget);
/* Record a bound at a belief whose arrays last. `point` is -1 the first time, and gets a number. */
posi_status posi_upper_bounds_add(posi_upper_bounds *all, int32_t site, posi_sparse_belief belief,
                                  double value, int32_t *point, posi_error *err);
/* After a site's `informed` has been lowered. */
void posi_upper_bounds_renew(posi_upper_bounds *all, int32_t site, posi_budget *budget);

#endif
