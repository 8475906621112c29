/* learner.h - The learner interface. A learner gets a shape and its own episodes, nothing more.
 * In an unbroken run, each STRETCH of steps stands for an episode. A new policy then takes over
 * where the last one left off, and the same one goes on with its memory. */
#ifndef POSI_LEARN_LEARNER_H
#define POSI_LEARN_LEARNER_H
#include "infer/shape.h"
#include "learn/ledger.h"
#include "model/digest.h"
#include "model/episode.h"
#include "run/policy.h"

typedef struct posi_learner posi_learner;

/* What one run is given. It all outlives the run's state. */
typedef struct {
    const posi_shape *shape;
    int64_t episodes; /* K; or the steps of an unbroken run */
    int32_t every;    /* the steps in a stretch */
    gsl_rng *rng;     /* the run's stream */
    bool foreign;     /* the world is not the model, whose probabilities are placeholders */
    bool kept;        /* its state may be saved */
} posi_task;

/* A policy for the run loop, which borrows it until the learner's next call. */
typedef struct {
    const posi_policy *policy;
    /* The loop remembers the value of each policy that it has met. Set this if the learner has
     * changed this one in place since it last offered it. */
    bool changed;
    /* Instead of that: bytes that settle the policy's value within this run, under which the loop
     * remembers it. The policy's player is then kept open, so it must not copy what may change. */
    const void *key;
    size_t key_size;
} posi_offer;

/* A number that a learner adds to its result, such as `switches`. It is averaged over runs. */
typedef struct {
    const char *name; /* static text */
    double value;
} posi_extra;

enum { POSI_MAX_EXTRAS = 6 };

/* What a run ends with: a mixture of policies, of which one is drawn for each episode. The loop
 * borrows the arrays until `destroy`, and may keep references to the policies. */
typedef struct {
    int32_t count;
    posi_policy *const *policies;
    const double *weights; /* they sum to 1; NULL for equal ones */
    int32_t nextras;
    posi_extra extras[POSI_MAX_EXTRAS];
    const char *approximate; /* static text that says what was approximated, or NULL */
} posi_recommendation;

static inline double posi_recommendation_weight(const posi_recommendation *mixture, int32_t i)
{
    return mixture->weights ? mixture->weights[i] : 1.0 / mixture->count;
}

typedef struct {
    const char *name;
    /* Not a learner but a yardstick: its policies may take their beliefs from the true model. */
    bool informed;
    /* Called once per model, on the interpreter's thread, before any run: say which need is unmet,
     * warn of a missing guarantee, and set `serial` if runs must stay on this thread. Changes
     * nothing that could affect a result. May be NULL. */
    posi_status (*admit)(const posi_learner *learner, const posi_shape *shape, bool *serial,
                         posi_error *err);
    posi_status (*create)(const posi_learner *learner, const posi_task *task, void **state,
                          posi_error *err);
    /* The policy for episode k, from 0. `offer` starts zeroed. */
    posi_status (*plan)(void *state, int64_t k, posi_offer *offer, posi_error *err);
    posi_status (*update)(void *state, const posi_episode *episode, posi_error *err);
    posi_status (*recommend)(void *state, posi_recommendation *recommendation, posi_error *err);
    /* Save what it has learned; or load that, straight after `create`. NULL if it cannot. */
    posi_status (*keep)(void *state, posi_ledger *ledger, posi_error *err);
    void (*destroy)(void *state); /* also called after a failed `create` that set `state` */
    /* Add to a checksum all in the settings that can affect a result, for checkpoints. */
    posi_status (*digest)(const posi_learner *learner, GChecksum *sum, posi_error *err);
    void (*free_settings)(void *settings); /* may be NULL */
} posi_learner_type;

/* A method with its settings. Reference counted; runs on several threads share it. */
struct posi_learner {
    const posi_learner_type *type;
    char *name;    /* shown in results */
    int32_t every; /* the steps in its stretches; 0 to leave that to the caller */
    void *settings;
};

/* The steps in its stretches, given what the caller asks for. */
static inline int32_t posi_learner_every(const posi_learner *learner, int32_t asked)
{
    return learner->every > 0 ? learner->every : asked;
}

/* Takes over `settings`, also on failure. A NULL `name` means the type's. */
posi_status posi_learner_new(const posi_learner_type *type, const char *name, void *settings,
                             posi_learner **out, posi_error *err);
posi_learner *posi_learner_ref(const posi_learner *object);
void posi_learner_unref(posi_learner *object);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_learner, posi_learner_unref)

/* For `admit`: fail if the shape has no horizon. `reason` continues "since it ...". */
posi_status posi_learner_need_horizon(const posi_learner *learner, const posi_shape *shape,
                                      const char *reason, posi_error *err);

/* A SHA-256, in hex, of the type and the settings. The caller frees it with g_free. */
posi_status posi_learner_digest(const posi_learner *learner, char **out, posi_error *err);

#endif
