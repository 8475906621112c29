/* problem.h - A model with limits on its measures, and the searches that price them. */
#ifndef POSI_PLAN_LIMITS_PROBLEM_H
#define POSI_PLAN_LIMITS_PROBLEM_H
#include "base/master.h"
#include "plan/solver.h"

typedef struct {
    int32_t measure;
    bool at_least; /* otherwise at most */
    double amount;
} posi_limit;

typedef struct {
    const posi_model *model;
    int32_t count;
    const posi_limit *limits;
    /* By limit: its excess is (measure - amount) / scale, so this is negative for `at_least`. */
    double *scales;
} posi_problem;

static inline double posi_excess(const posi_problem *problem, int32_t limit, double measure)
{
    return (measure - problem->limits[limit].amount) / problem->scales[limit];
}

/* Turn a value and the limits' measures into a column, and back for one limit. */
static inline void posi_problem_column(const posi_problem *problem, double *values)
{
    for (int32_t i = 0; i < problem->count; i++)
        values[1 + i] = posi_excess(problem, i, values[1 + i]);
}
static inline double posi_problem_measure(const posi_problem *problem, int32_t limit, double excess)
{
    return problem->limits[limit].amount + excess * problem->scales[limit];
}

/* The model that pays `weights[0]` times the reward, and `weights[1 + i]` times the measure of each
 * limit i. */
posi_status posi_problem_priced(const posi_problem *problem, const double *weights,
                                posi_model **out, posi_error *err);
/* Append "collisions = 0.3 (at most 0.2), ..." for the limits of a column; or only those that it
 * fails. */
void posi_problem_append(GString *text, const posi_problem *problem, const double *column,
                         bool only_failed);

/* A PRICER finds policies for priced models, and keeps them by the numbers of their columns. */
typedef struct posi_pricer posi_pricer;
struct posi_pricer {
    /* Solve the priced model. `found` gets no policy, and is `simulated` if the column is: that
     * then bounds the policy's value from below, and its excesses from above. */
    posi_status (*search)(posi_pricer *self, const double *weights,
                          const posi_solve_options *options, int32_t number, double *column,
                          posi_solution *found, posi_error *err);
    /* Give `out` a policy for the master's mixture. It may take up to `loss` from `out->lower`. */
    posi_status (*mix)(posi_pricer *self, const posi_master *master, double loss,
                       posi_solution *out, posi_error *err);
    void (*free)(posi_pricer *self);
    const posi_problem *problem;
    /* For a total until the end. Unless it is 0, a search plans for only this many steps, after
     * which its policy chooses uniformly; and its bounds mean nothing. */
    int32_t patience;
    bool by_arms; /* the model is too large for any planner but that of its arms */
};

/* For any model: each search is a call of posi_solve or, `by_arms`, of their relaxation alone. */
posi_status posi_pricer_general(const posi_problem *problem, bool by_arms, posi_pricer **out,
                                posi_error *err);
/* For an average: the searches share their beliefs, and the mixture is drawn again and again.
 * Fails with POSI_ELIMIT if the joint states cannot be listed. */
posi_status posi_pricer_average(const posi_problem *problem, const posi_solve_options *options,
                                posi_pricer **out, posi_error *err);

/* For an average whose limits a single run may fail, as in the column `worst`. */
void posi_warn_of_single_runs(const posi_problem *problem, const char *cause, const double *worst);

#endif
