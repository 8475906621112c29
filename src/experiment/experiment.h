/* experiment.h - Every learner on every model, for several runs each. */
#ifndef POSI_EXPERIMENT_EXPERIMENT_H
#define POSI_EXPERIMENT_EXPERIMENT_H
#include "experiment/summary.h"

#define POSI_MAX_EPISODES INT64_C(1000000000000)
#define POSI_MAX_STEPS 2000000000
#define POSI_MAX_STRETCH 1000000
#define POSI_MAX_RUNS 1000000

/* A model, and what is asked of the runs on it. */
typedef struct {
    const posi_model *model; /* without a discount, unless it has a horizon */
    int64_t length;          /* episodes; or under the average objective, steps */
    posi_trace trace;
    double optimum; /* the comparator, or NaN to find one */
} posi_subject;

typedef struct {
    int64_t nmodels, nlearners;
    const posi_subject *subjects;
    const posi_learner *const *learners;
    int64_t runs;
    int32_t every;
    double seconds; /* for all of it; 0 for no limit */
    uint64_t seed;
    bool known_reward;
    posi_valuation valuation;
    /* These two change no result. */
    int32_t threads;        /* 0 for one on each processor */
    const char *checkpoint; /* a folder, or NULL */
} posi_experiment;

/* One summary for each model and learner, the learners varying fastest. */
typedef struct {
    int64_t count;
    posi_summary *items;
} posi_summaries;

/* Run r has the same random streams for every model and learner. All ranks call this together,
 * and all get the same summaries. */
posi_status posi_experiment_run(const posi_experiment *plan, posi_summaries *out, posi_error *err);
void posi_summaries_clear(posi_summaries *summaries);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_summaries, posi_summaries_clear)

#endif
