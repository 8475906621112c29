/* solver.h - What a planner is given: the model, the budget, and the best bounds so far. */
#ifndef POSI_PLAN_SOLVER_H
#define POSI_PLAN_SOLVER_H
#include "model/arms.h"
#include "model/flat.h"
#include "plan/effort.h"
#include "run/sampling.h"

enum { POSI_OBSTACLE_SIZE = 400 };

typedef struct {
    double lower, upper;
    bool exact;         /* they agree to 1e-9 relative */
    bool simulated;     /* `lower` is a confidence bound */
    const char *method; /* static text */
    posi_stop stopped;
    posi_unmet unmet; /* losses that were never met, if they took the most from a simulated bound */
    double margin;    /* how far a simulated bound is below its policy's mean */
    bool unproved;    /* `lower` is only what every policy earns */
    char obstacle[POSI_OBSTACLE_SIZE]; /* what was too large to search, or "" */
    posi_policy *policy;
} posi_solution;

void posi_solution_clear(posi_solution *solution);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_solution, posi_solution_clear)
/* Upper less lower; 0 if both are the same infinity. */
static inline double posi_gap(double lower, double upper)
{
    return lower == upper ? 0 : upper - lower;
}
bool posi_solution_is_exact(const posi_solution *solution);
/* Whether the gap is more than a share of the value. Past this one, a search is not closing it. */
bool posi_bounds_are_wide(const posi_model *model, double lower, double upper, double share);
#define POSI_SEARCH_GAP 0.02
/* Of a search's time: what it leaves for proving a floor that is ahead of it. */
#define POSI_PROOF_SHARE 0.4

/* Whether bounds on a model's value are near enough to be called exact. */
bool posi_bounds_meet(const posi_model *model, double lower, double upper);
/* Whether bounds on a model's value cross by more than rounding can explain. */
bool posi_bounds_cross(const posi_model *model, double lower, double upper);
/* For two sure bounds. Raise `upper` to a `lower` that is above it by rounding; fail if it is
 * further above, since one of them is then wrong. */
posi_status posi_bounds_order(const posi_model *model, double lower, double *upper,
                              posi_error *err);

/* What came of the arms' relaxation. The last two lowered the upper bound. */
typedef enum {
    POSI_UNRELAXED,
    POSI_RELAXED_IN_VAIN,
    POSI_RELAXED_IN_PART, /* the search for its prices was cut short */
    POSI_RELAXED_FULLY
} posi_relaxed;

/* By that, the method of a solution with a policy of this name. */
#define POSI_METHODS(POLICY)                                                                       \
    {                                                                                              \
        POLICY, POLICY, POLICY " and Lagrangian bound, cut short", POLICY " and Lagrangian bound"  \
    }
#define POSI_PRICED_POLICY "priced policy"

typedef struct posi_solver posi_solver;
/* Improve the solver's bounds, with `share` of its budget. After POSI_ELIMIT or POSI_EINPUT the
 * next planner takes over, and whatever was offered stands. */
typedef posi_status posi_planner(posi_solver *s, double share, posi_error *err);

struct posi_solver {
    const posi_model *model;
    posi_solve_options options;
    posi_budget budget; /* the time is for all the planners together, and the work for each */
    double began;
    double searched;                 /* the lower bound of a search that is under way, or -inf */
    double search_began, search_end; /* of the latest search, as planned */
    posi_solution best;
    double worst; /* no policy earns less */
    /* What the planners so far have found out. */
    posi_arms *arms; /* NULL unless the model has several, and no `until` */
    posi_relaxed relaxed;
    posi_policy *priced;      /* the relaxation's policy, or NULL */
    posi_flat *flat;          /* for the searches; NULL if it is too large, or not yet needed */
    bool listed;              /* one of them has given bounds */
    struct posi_floor *floor; /* NULL until the cheap policies have been tried */
    posi_policy *guide;       /* the best of them, or NULL; and about what it earns */
    double guide_value;
    bool proved; /* it has its exact value, or all the episodes that it will get */
    /* For a search that finds its model harder than it looked: this tries them. NULL if it may not.
     */
    posi_status (*secure)(posi_solver *s, posi_error *err);
};

posi_status posi_solver_excuse(posi_status status, posi_error *err);

/* A budget of `work`, and of a share of the time that is left. */
posi_budget posi_solver_budget(const posi_solver *s, double work, double share);
/* Whether the gap is small enough; and that, or there is no time to narrow it. */
bool posi_solver_is_closed(const posi_solver *s);
bool posi_solver_is_done(const posi_solver *s);

/* A policy that earns `lower`, which is kept if that is the most so far. */
void posi_solver_offer(posi_solver *s, const posi_policy *policy, double lower, bool simulated,
                       const char *method);
/* A policy of which nothing is proved. It is kept if that is so of the best so far too. */
void posi_solver_prefer(posi_solver *s, const posi_policy *policy, const char *method);
/* A sure upper bound. A simulated lower one above it is dropped. */
posi_status posi_solver_cap(posi_solver *s, double upper, posi_error *err);
/* An optimal policy and its value. */
posi_status posi_solver_settle(posi_solver *s, const posi_policy *policy, double value,
                               const char *method, posi_error *err);
/* A search calls this now and then, with its bounds and its budget. If the gap is slow to close,
 * the floor is secured. While the floor is ahead, the deadline is early, to leave time for proving
 * it. */
posi_status posi_solver_review(posi_solver *s, posi_budget *budget, double lower, double upper,
                               posi_error *err);
/* The options of a search that begins now, with a share of the time. */
posi_solve_options posi_solver_begin(posi_solver *s, double share);
/* The result of a search that listed the joint states. */
posi_status posi_solver_take(posi_solver *s, const posi_solution *found, posi_error *err);
void posi_solver_show(const posi_solver *s, double lower);
/* For a simulated lower bound that is above a sure upper one. */
void posi_solver_warn_of_chance(const posi_solver *s, double lower, double upper);

#endif
