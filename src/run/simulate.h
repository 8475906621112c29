/* simulate.h - Play episodes of a model. */
#ifndef POSI_RUN_SIMULATE_H
#define POSI_RUN_SIMULATE_H
#include "model/episode.h"
#include "model/lookup.h"
#include "run/payoffs.h"
#include "run/policy.h"

/* Called after each step with its whole frame, what it added to the return, and its discount. */
typedef void posi_step_watcher(void *context, const int32_t *frame, double amount, double weight);

/* A workspace, for one thread. */
typedef struct {
    posi_model *model;
    posi_episode episode;      /* the latest, as the agent saw it */
    double total;              /* its discounted return */
    bool keep_frames;          /* set this to get `frames` */
    int32_t *frames;           /* its whole frames, hidden values and noise included */
    const posi_episode *trace; /* as in posi_environment */
    /* If set, `total` adds up expected rewards. The simulator frees it. */
    posi_payoffs *payoffs;
    /* If set, nature follows the `scenario`, which is for the caller to change. */
    const posi_lookups *lookups;
    uint64_t scenario;
    uint32_t *looks;
    posi_arena arena;
    bool steadier;     /* with `payoffs`: count the player's own amounts in place of those */
    bool skip_rewards; /* with `payoffs`: draw none for the episode */
    bool skip_rows;    /* keep no rows or rewards in `episode`, but only its length */
    bool ended;        /* whether an `until` ended the latest episode */
    /* Set `keep_measures` to get the model's measures: their amounts by [step * count + measure],
     * and their discounted sums. `measure_rng` is as in posi_measure_amounts, and is borrowed. */
    bool keep_measures;
    gsl_rng *measure_rng;
    double *measures, *measure_totals;
    posi_step_watcher *watcher; /* or NULL */
    void *context;
    int32_t room; /* rows reserved in `episode` */
    /* As in posi_environment. It makes them itself, after `wait` more steps. */
    const posi_lookups *shortcuts;
    int64_t wait;
    int32_t *frame;
    void *memory;
} posi_simulator;

posi_status posi_simulator_new(const posi_model *model, posi_simulator **out, posi_error *err);
void posi_simulator_free(posi_simulator *simulator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_simulator, posi_simulator_free)

/* Give it `payoffs`. With `replayed`, the sub-states will come from a trace. */
posi_status posi_simulator_expect(posi_simulator *simulator, bool replayed, posi_error *err);
/* Give it `lookups`. */
posi_status posi_simulator_use_scenarios(posi_simulator *simulator, posi_error *err);
/* Play one episode of at most `steps` steps. But for `shortcuts`, it allocates nothing once it has
 * played one as long. */
posi_status posi_simulator_play(posi_simulator *simulator, posi_player *player, int32_t steps,
                                gsl_rng *rng, posi_error *err);

#endif
