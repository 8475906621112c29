/* estimate.h - Estimate a model from a shape and episodes, for learners that need no more. */
#ifndef POSI_INFER_ESTIMATE_H
#define POSI_INFER_ESTIMATE_H
#include "base/random.h"
#include "infer/shape.h"
#include "model/episode.h"

/* Fail, saying why, if the shape's tables are too large to estimate. */
posi_status posi_estimate_admit(const posi_shape *shape, posi_error *err);

/* The most likely model of this shape, by EM from several starts. It is smoothed, so it calls no
 * history impossible. Unknown rewards are estimated too. `count` may be 0. */
posi_status posi_estimate_model(const posi_shape *shape, int64_t count,
                                const posi_episode *episodes, gsl_rng *rng, posi_model **out,
                                posi_error *err);

#endif
