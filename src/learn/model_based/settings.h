/* settings.h - The learners that estimate a model and plan in it, and the settings they share. */
#ifndef POSI_LEARN_MODEL_BASED_SETTINGS_H
#define POSI_LEARN_MODEL_BASED_SETTINGS_H
#include "infer/class.h"
#include "learn/learner.h"

extern const posi_learner_type posi_learner_omle_posi, posi_learner_omle, posi_learner_mops,
    posi_learner_e2d, posi_learner_psrl;

/* Each learner reads the members that concern it. */
typedef struct {
    posi_class *class;    /* NULL for all tables of the task's shape */
    double *weights;      /* a list's prior, or NULL for a uniform one */
    double concentration; /* of the Dirichlet prior on each row of tables; NaN to learn it */
    double beta;          /* the confidence set's width; NaN for the default */
    bool paper_beta;
    double alpha;  /* drop models that are less revealing; NaN keeps all */
    double gamma;  /* NaN for the default */
    double eta;    /* the power of the likelihood */
    double growth; /* refit when the data have grown by this factor; NaN for the default */
    int32_t steps; /* of uniform exploration */
    /* What e2d knows of a list, found by the first run that needs it. */
    struct posi_distances *distances;
    GMutex lock;
} posi_model_based;

/* With the defaults. Takes a new reference to the class, which may be NULL. */
posi_model_based *posi_model_based_new(const posi_class *class);
void posi_model_based_free(void *data);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_model_based, posi_model_based_free)

/* These serve as members of a posi_learner_type. */
posi_status posi_model_based_admit(const posi_learner *learner, const posi_shape *shape,
                                   bool *serial, posi_error *err);
posi_status posi_model_based_digest(const posi_learner *learner, GChecksum *sum, posi_error *err);

/* The class in which a task is learned. Tables keep no rewards that the shape does not tell;
 * nor, in an unbroken run, any `start`, since theirs then describe where each segment begins. */
posi_status posi_model_based_class(const posi_model_based *settings, const posi_shape *shape,
                                   posi_class **out, posi_error *err);
/* Whether a learner is one of these, and was given `tables`. */
bool posi_model_based_has_tables(const posi_learner *learner);

/* The width of the confidence set, for a continuous class with this many free parameters. */
double posi_model_based_beta(const posi_model_based *settings, const posi_task *task,
                             int32_t parameters);
/* The `gamma` of MOPS and E2D, or its default. */
double posi_model_based_gamma(const posi_model_based *settings, const posi_task *task);
/* What values are divided by to bring a step's reward into [0, 1]. */
double posi_model_based_unit(const posi_shape *shape);

#endif
