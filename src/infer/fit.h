/* fit.h - Maximum likelihood over a class, from episodes in which anything may be missing. */
#ifndef POSI_INFER_FIT_H
#define POSI_INFER_FIT_H
#include "infer/class.h"
#include "model/episode.h"

typedef struct {
    int64_t count;
    const posi_episode *episodes;
} posi_sample;

typedef struct {
    int32_t starts;     /* at least 1: the centre of the class, then random points */
    int32_t iterations; /* of the last ascent */
    double tolerance;   /* an ascent stops once an iteration gains less */
    double smoothing;   /* for tables: added to every count */
    const double *from; /* a point to start from in place of the centre, or NULL */
    gsl_rng *rng;
} posi_fit_options;

#define POSI_FIT_DEFAULTS .starts = 10, .iterations = 500, .tolerance = 1e-6, .smoothing = 0.01

/* Start with `g_auto(posi_fitted) fitted = {0}`. */
typedef struct {
    posi_model *model;
    double log_likelihood; /* -inf if the model calls some episode impossible */
    bool converged;
    /* For a list: the best member, and as `point` every member's log-likelihood.
     * Otherwise `point` and `errors` are as in estimator.h. */
    int32_t member, size;
    double *point, *errors;
    double *uses; /* for tables: each entry's expected count */
    /* With the errors: a number that is `twin_value` at another peak of about the same height; or
     * -1 if no start found one. */
    int32_t twin;
    double twin_value;
} posi_fitted;

/* With `errors` false those are left NULL. Time is linear in the sample's size. */
posi_status posi_fit(const posi_class *class, posi_sample sample, posi_fit_options options,
                     bool errors, posi_fitted *out, posi_error *err);
void posi_fitted_clear(posi_fitted *fitted);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_fitted, posi_fitted_clear)

/* The first episode, and its first step, that the model calls impossible; -1 if there is none. */
posi_status posi_fit_first_impossible(const posi_model *model, posi_sample sample, int64_t *episode,
                                      int32_t *step, posi_error *err);

/* The episodes that the test below looks at, at most. */
enum { POSI_MISFIT_EPISODES = 4000 };

/* Test whether no model of a list or a family fits. Free tables of the shape are fitted to half of
 * the sample; if the true model is in the class, they beat its best member on the other half by a
 * factor of 1000 with probability at most 1/1000 (Wasserman, Ramdas and Balakrishnan, Universal
 * Inference). `misfit` stays false where that would be slow. `from` is a family's best point. */
posi_status posi_fit_test(const posi_class *class, const posi_shape *shape, posi_sample sample,
                          const double *from, gsl_rng *rng, bool *misfit, posi_error *err);

/* Fail, saying why, if the shape's tables are too large to estimate. */
posi_status posi_fit_admit(const posi_shape *shape, posi_error *err);

/* The most likely model of this shape, by EM from several starts. It is smoothed, so it calls no
 * history impossible. Unknown rewards are estimated too. `count` may be 0. */
posi_status posi_fit_shape(const posi_shape *shape, int64_t count, const posi_episode *episodes,
                           gsl_rng *rng, posi_model **out, posi_error *err);

#endif
