/* agent.h - Run a policy against a world outside posi, one observation at a time.
 *
 * The agent goes on until it needs to see something, or has acted. The caller then gives it each
 * of its `needs` and calls posi_agent_step. When an episode ends, the next one starts.
 *
 * On an endless model it keeps its latest rows. If it has seen something impossible, it makes a new
 * belief from those as the next step begins. */
#ifndef POSI_RUN_AGENT_H
#define POSI_RUN_AGENT_H
#include "belief/filter.h"
#include "run/resume.h"

struct posi_agent {
    const posi_layout *layout;
    int64_t episode; /* from 1 */
    int64_t step; /* from 0. In a very long run, the row's own goes back before it can overflow */
    int32_t *row; /* the step so far */
    posi_stage awaits;      /* the start, the sight or the move */
    int32_t nneeds, *needs; /* the variables that it waits for */
    /* The last step's observations cannot occur in the policy's model. It carries on regardless. */
    bool surprised;
    /* The policy failed, or chose what is not legal. Only a restart goes on from there. */
    bool broken;

    posi_player *player;
    void *memory;
    gsl_rng *rng;
    posi_filter *filter; /* NULL if the model's beliefs are too large to follow */
    posi_tracked *tracked;
    posi_recent recent; /* on an endless model */
    char *text;         /* the last answer of posi.h's calls that return one */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_agent, posi_agent_free)

/* Give the value of a need, by the name that posi_agent_need has for it. */
posi_status posi_agent_give(posi_agent *agent, const char *name, posi_label value, posi_error *err);
/* Take back the values given since the last step. */
void posi_agent_retract(posi_agent *agent);

#endif
