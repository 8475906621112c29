/* agent.h - Run a policy against a world outside posi, one observation at a time.
 *
 * The agent goes on until it needs to see something, or has acted. The caller then gives it each
 * of its `needs` and calls posi_agent_step. When an episode ends, the next one starts.
 *
 * On an endless model it keeps its latest rows. If it has seen something impossible, it makes a new
 * belief from those as the next step begins. */
#ifndef POSI_RUN_AGENT_H
#define POSI_RUN_AGENT_H
#include "base/vector.h"
#include "belief/filter.h"
#include "run/resume.h"

/* What gives an agent its policies, and is told how they fare. */
typedef struct posi_coach {
    const posi_layout *layout;
    bool may_end; /* the model has an `until` */
    posi_range
        rewards; /* that the model can pay. One outside a range that is not a point is moved in */
    /* As each step begins: the policy from here on, which is lent; or NULL for the same. */
    posi_status (*plan)(struct posi_coach *self, const posi_policy **policy, posi_error *err);
    posi_status (*note)(struct posi_coach *self, const int32_t *row, double reward,
                        posi_error *err);
    posi_status (*end)(struct posi_coach *self, posi_error *err); /* of an episode */
    void (*free)(struct posi_coach *self);
} posi_coach;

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

    posi_coach *coach; /* or NULL. With one, it also waits for each move's reward */
    double reward;     /* NaN until that is given */
    bool clamped;      /* the last step's was outside the coach's range */
    posi_policy *offered;
    posi_player *player;
    void *memory;
    gsl_rng *rng;
    posi_filter *filter; /* NULL if the model's beliefs are too large to follow */
    posi_tracked *tracked;
    posi_recent recent; /* on an endless model */
    uint64_t spaces;    /* the `id` of those in which posi_agent_act began this episode, or 0 */
    char *text;         /* the last answer of posi.h's calls that return one */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_agent, posi_agent_free)

static inline bool posi_agent_needs_reward(const posi_agent *agent)
{
    return agent->coach && agent->awaits == POSI_STAGE_MOVE;
}

/* Takes over the coach, also on failure. */
posi_status posi_agent_coached(posi_coach *coach, uint64_t seed, posi_agent **out, posi_error *err);
/* Give the value of a need, by the name that posi_agent_need has for it. */
posi_status posi_agent_give(posi_agent *agent, const char *name, posi_label value, posi_error *err);
/* Take back the values given since the last step. */
void posi_agent_retract(posi_agent *agent);

#endif
