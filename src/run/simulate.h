/* simulate.h - Play episodes of a model. */
#ifndef POSI_RUN_SIMULATE_H
#define POSI_RUN_SIMULATE_H
#include "model/episode.h"
#include "run/payoffs.h"
#include "run/policy.h"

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
    bool skip_rewards; /* with `payoffs`: draw none for the episode */
    int32_t room;      /* rows reserved in `episode` */
    int32_t *frame;
    void *memory;
} posi_simulator;

posi_status posi_simulator_new(const posi_model *model, posi_simulator **out, posi_error *err);
void posi_simulator_free(posi_simulator *simulator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_simulator, posi_simulator_free)

/* Give it `payoffs`. With `replayed`, the sub-states will come from a trace. */
posi_status posi_simulator_expect(posi_simulator *simulator, bool replayed, posi_error *err);
/* Play one episode of at most `steps` steps. Allocates nothing once it has played one as long. */
posi_status posi_simulator_play(posi_simulator *simulator, posi_player *player, int32_t steps,
                                gsl_rng *rng, posi_error *err);

#endif
