/* likelihood.h - The likelihood of episodes under models that share their variables.
 * It covers all that was seen and the rewards; the policy's own probabilities are left out. */
#ifndef POSI_INFER_LIKELIHOOD_H
#define POSI_INFER_LIKELIHOOD_H
#include "infer/forward.h"

enum { POSI_LOG_VIEWS = 4 };

/* Episodes that are kept, to be scored under one model after another.
 * Start with `posi_log log = {0}`. */
typedef struct {
    int64_t count;
    posi_episode *episodes;
    size_t cells; /* that it holds */
    bool trimmed; /* it has forgotten some */
    /* Some model's likelihood had to leave rewards out, so all now do, to stay comparable. Scores
     * from before this was set are void. */
    bool unrewarded;
    /* The episodes as chains, for the latest few signatures. */
    struct {
        posi_chains *chains;
        int64_t count;
    } views[POSI_LOG_VIEWS];
    int64_t nviews; /* ever made */
    posi_forward forward;
    posi_arena arena;
} posi_log;

/* Copies the episode. */
posi_status posi_log_add(posi_log *log, const posi_episode *episode, posi_error *err);
/* Take back the episode that has just been added. */
void posi_log_retract(posi_log *log);
/* If it holds more than so many cells, forget the older half. */
posi_status posi_log_trim(posi_log *log, size_t cells, posi_error *err);
posi_status posi_log_score(posi_log *log, const posi_model *model, posi_score *score,
                           posi_error *err);
void posi_log_clear(posi_log *log);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_log, posi_log_clear)

/* The scores of fixed models, brought up to date one episode at a time. Episodes are not kept. */
typedef struct posi_running_likelihoods posi_running_likelihoods;

/* Borrows the models, but not the array. */
posi_status posi_running_likelihoods_new(int32_t count, posi_model *const *models,
                                         posi_running_likelihoods **out, posi_error *err);
void posi_running_likelihoods_free(posi_running_likelihoods *likelihoods);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_running_likelihoods, posi_running_likelihoods_free)
/* Add the episode's likelihood under each model to its score. */
posi_status posi_running_likelihoods_add(posi_running_likelihoods *likelihoods,
                                         const posi_episode *episode, posi_score *scores,
                                         posi_error *err);

#endif
