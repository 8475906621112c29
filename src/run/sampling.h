/* sampling.h - A growing sample of a policy's returns, and a confidence bound on their mean. */
#ifndef POSI_RUN_SAMPLING_H
#define POSI_RUN_SAMPLING_H
#include "base/tally.h"
#include "run/simulate.h"
#include "run/unmet.h"

/* The probability with which a lower bound from simulation holds. */
#define POSI_CONFIDENCE 0.999

/* Start with zeros. */
typedef struct {
    posi_simulator *simulator;
    posi_tally tally;
} posi_returns;

void posi_returns_clear(posi_returns *sample);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_returns, posi_returns_clear)

/* Play more episodes, always of the same model. Those before a failure stay in the sample. */
posi_status posi_returns_add(posi_returns *sample, const posi_model *model, posi_player *player,
                             int64_t episodes, gsl_rng *rng, posi_error *err);

/* The mean less the three things that may flatter it. */
typedef struct {
    double lower;
    double noise;     /* Student's margin */
    double rare;      /* for episodes worse than any drawn; it falls as one over their number */
    posi_unmet unmet; /* `most` is the part that is for losses that were never met */
} posi_confidence_bound;

posi_status posi_returns_bound(const posi_returns *sample, posi_confidence_bound *out,
                               posi_error *err);
/* Only its `rare`, which needs no induction. */
posi_status posi_returns_rare(const posi_returns *sample, double *out, posi_error *err);

#endif
