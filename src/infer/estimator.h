/* estimator.h - Inference over a continuous class, given the episodes so far.
 * A model is a POINT, a vector of numbers from 0 to 1: the probabilities of tables, or the places
 * of a family's parameters in their ranges. */
#ifndef POSI_INFER_ESTIMATOR_H
#define POSI_INFER_ESTIMATOR_H
#include "infer/class.h"
#include "infer/forward.h"

typedef struct posi_estimator posi_estimator;

/* How hard to maximise the likelihood, and how it went. */
typedef struct {
    int32_t iterations;
    double tolerance; /* stop once an iteration gains less */
    double height;    /* result: the log-likelihood, with the smoothing's penalty */
    bool converged;
} posi_ascent;

typedef struct {
    posi_status (*add)(posi_estimator *e, const posi_episode *episode, posi_error *err);
    /* Take back the episode that has just been added. */
    void (*retract)(posi_estimator *e);
    /* Keep the episodes within a WINDOW, so that a likelihood has a bounded cost. Tables keep the
     * expected counts, under `point`, of those that leave it. */
    posi_status (*trim)(posi_estimator *e, const double *point, posi_error *err);
    posi_status (*score)(posi_estimator *e, const double *point, posi_score *score,
                         posi_error *err);
    posi_status (*model)(posi_estimator *e, const double *point, posi_model **out, posi_error *err);
    /* Make any vector a point, changing it little. */
    void (*project)(const posi_estimator *e, double *point);
    /* Draw a point without regard to the data. */
    void (*sample_prior)(posi_estimator *e, double *point);
    /* Move the point towards a peak of the likelihood, and never down. */
    posi_status (*ascend)(posi_estimator *e, double *point, posi_ascent *ascent, posi_error *err);
    /* At a peak: fill in what the data say little of, as the prior would. May be NULL. */
    posi_status (*generalise)(posi_estimator *e, double *point, posi_error *err);
    /* Move the point by a Markov chain whose limit is the prior times the likelihood^eta. */
    posi_status (*sample_posterior)(posi_estimator *e, double eta, double *point, posi_error *err);
    /* A direction that raises the value of `member`, the point's model, and stays likely. */
    posi_status (*optimism_step)(posi_estimator *e, const double *point, posi_member *member,
                                 double *direction, posi_error *err);
    /* Standard errors at a peak: infinite where the data do not determine a number, and NaN where
     * it is at the edge of its range or too costly to find. */
    posi_status (*errors)(posi_estimator *e, const double *point, double *errors, posi_error *err);
    void (*free)(posi_estimator *e);
} posi_estimator_type;

/* A workspace, for one thread. It borrows its class and its stream. */
struct posi_estimator {
    const posi_estimator_type *type;
    int32_t size;
    gsl_rng *rng;
    double *retired; /* those counts, by parameter; NULL while there are none */
    double work;     /* of the latest likelihood, if that is known; or 0 */
};

/* Of a family's window. */
enum { POSI_WINDOW_CELLS = 1 << 23 };

/* For tables: `smoothing` is added to every count when maximising, and `prior` when sampling. If
 * that is NaN, each rule has its own, which is drawn with its rows. */
typedef struct {
    double smoothing, prior;
} posi_pseudocounts;

/* The class is a family or tables. */
posi_status posi_estimator_new(const posi_class *class, posi_pseudocounts pseudocounts,
                               gsl_rng *rng, posi_estimator **out, posi_error *err);
static inline void posi_estimator_free(posi_estimator *e)
{
    if (e)
        e->type->free(e);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_estimator, posi_estimator_free)

/* Allocate the middle of the class: uniform rows, or the centre of the box. */
posi_status posi_estimator_centre(const posi_estimator *e, double **point, posi_error *err);
/* Ascend from the point and from `starts` random ones, and leave the highest in its place.
 * `ends` is NULL, or gets the `starts` + 1 points that were compared. */
posi_status posi_estimator_maximise(posi_estimator *e, int32_t starts, double *point,
                                    posi_ascent *ascent, double *ends, posi_error *err);
/* Fit the window afresh, and move the point there unless it is near a peak that is as high. A
 * sampler or an ascent cannot leave a poor peak by itself. `poor` tells whether the point, as it
 * was, explained the episodes far worse than chance would allow. */
posi_status posi_estimator_review(posi_estimator *e, double *point, bool *poor, posi_error *err);

posi_status posi_estimator_of_family(const posi_class *class, gsl_rng *rng, posi_estimator **out,
                                     posi_error *err);

#endif
