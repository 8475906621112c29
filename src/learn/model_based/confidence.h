/* confidence.h - Search the confidence set of a continuous class for a model of high value.
 * The problem is not convex, so what is found is in the set but need not be its best. */
#ifndef POSI_LEARN_MODEL_BASED_CONFIDENCE_H
#define POSI_LEARN_MODEL_BASED_CONFIDENCE_H
#include "infer/estimator.h"

typedef struct {
    posi_estimator *estimator;
    const double *centre; /* the most likely point */
    double beta;          /* the log-likelihood that a model may fall short of it by */
    double alpha;         /* prefer models that are this revealing, unless it is NaN */
    double work;          /* for planning each model */
    bool quick;           /* as in posi_member */
} posi_confidence_set;

/* The caller owns the member, which is solved. */
posi_status posi_confidence_search(const posi_confidence_set *set, posi_member **out,
                                   posi_error *err);

#endif
