/* summary.h - What the runs of one learner on one model add up to. */
#ifndef POSI_EXPERIMENT_SUMMARY_H
#define POSI_EXPERIMENT_SUMMARY_H
#include "base/tally.h"
#include "experiment/run.h"

/* With fewer runs, `print` says that intervals may cover less; doc/experiments.md measures it. */
enum { POSI_FEW_RUNS = 100 };

/* How many standard errors a 95% interval reaches to each side, by Student's t; NaN for one run. */
double posi_interval_factor(int64_t runs);

typedef struct {
    posi_comparators comparators;
    posi_points points;
    int32_t reached; /* the points that every run had time for */
    posi_tally regret[POSI_MAX_POINTS], regret_fixed[POSI_MAX_POINTS]; /* by point */
    posi_tally gap, realised;
    int32_t nmeasures;
    posi_tally *measures; /* as in an outcome */
    bool gap_exact;
    int32_t nextras;
    posi_extra extras[POSI_MAX_EXTRAS]; /* means */
    const char *approximate;
    posi_policy *policy; /* that the first run recommends */
} posi_summary;

void posi_summary_add(posi_summary *summary, const posi_outcome *outcome);
/* The least-squares slope of log mean regret against log episodes, from a tenth of those
 * reached on. NaN if the regret is not positive there, or there is only one point. */
double posi_summary_slope(const posi_summary *summary, const posi_tally *regret);

#endif
