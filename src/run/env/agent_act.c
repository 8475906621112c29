/* agent_act.c - An agent that plays an environment, from its observations. */
#include "run/agent.h"
#include "run/env/actions.h"
#include "run/env/env.h"

static posi_status check_observation(const posi_spaces *spaces, const int32_t *observation,
                                     posi_error *err)
{
    for (int32_t i = 0; i < spaces->shape.width; i++)
        if (observation[i] < 0 || observation[i] >= spaces->sizes[i])
            return posi_fail(err, POSI_EINPUT,
                             "cell %d of the observation is %d, but its values run from 0 to %d", i,
                             observation[i], spaces->sizes[i] - 1);
    if (observation[0] < (int32_t)spaces->first || observation[0] > (int32_t)spaces->last)
        return posi_fail(err, POSI_EINPUT, "%s has no phase %d", spaces->model->name,
                         observation[0]);
    return observation[1] > spaces->layout->horizon
               ? posi_fail(err, POSI_EINPUT, "the episode has ended, so there is nothing to choose")
               : POSI_OK;
}

static posi_status out_of_turn(posi_error *err)
{
    posi_fail(err, POSI_EINPUT, "this observation does not follow from the agent's last action");
    return posi_error_note(err,
                           "give it each observation of an episode once, and take its actions");
}

/* Give the agent what it waits for. The observation must show the choices that it has made. */
static posi_status feed(posi_agent *agent, const posi_spaces *spaces, const int32_t *observation,
                        posi_error *err)
{
    for (int32_t var = 1; var < agent->layout->first[POSI_VISIBLE]; var++)
        if (agent->row[var] >= 0 && agent->row[var] + 1 != observation[1 + var])
            return out_of_turn(err);
    for (int32_t i = 0; i < agent->nneeds; i++)
        agent->row[agent->needs[i]] = observation[posi_spaces_cell(spaces, agent->needs[i])] - 1;
    return posi_agent_step(agent, NULL, err);
}

static posi_status begin(posi_agent *agent, const posi_spaces *spaces, const int32_t *observation,
                         posi_error *err)
{
    if (agent->coach)
        return posi_fail(err, POSI_EINPUT,
                         "a learner needs rewards too: play it with posi_agent_see");
    POSI_TRY(posi_layout_match(agent->layout, spaces->layout, err));
    if (agent->layout->horizon < spaces->layout->horizon)
        return posi_fail(
            err, POSI_EINPUT,
            "the policy was made for a horizon of %d, and the episodes of %s are longer",
            agent->layout->horizon, spaces->model->name);
    POSI_TRY(posi_agent_restart(agent, err));
    agent->spaces = spaces->id;
    return agent->awaits == POSI_STAGE_START ? feed(agent, spaces, observation, err) : POSI_OK;
}

static posi_status follow(posi_agent *agent, const posi_spaces *spaces, const int32_t *observation,
                          posi_error *err)
{
    const posi_layout *layout = spaces->layout;
    bool begins_step = observation[0] == (int32_t)spaces->first;
    /* A cell of the first decision is unseen only as an episode begins. */
    int32_t chosen = spaces->first == POSI_QUERY ? 1 + layout->first[POSI_QUERIED] : 2;
    if (observation[chosen] == 0) {
        POSI_TRY(begin(agent, spaces, observation, err));
    } else if (agent->spaces != spaces->id) {
        return out_of_turn(err);
    } else if (begins_step) {
        if (agent->awaits == POSI_STAGE_SIGHT && spaces->last == POSI_QUERY)
            POSI_TRY(feed(agent, spaces, observation, err));
        POSI_TRY(agent->awaits == POSI_STAGE_MOVE ? feed(agent, spaces, observation, err)
                                                  : out_of_turn(err));
    }
    if (observation[0] == POSI_ACT && agent->awaits == POSI_STAGE_SIGHT)
        POSI_TRY(feed(agent, spaces, observation, err));
    bool ready = observation[0] == POSI_ACT ? agent->awaits == POSI_STAGE_MOVE
                                            : agent->awaits != POSI_STAGE_START;
    return ready && observation[1] == MIN(agent->step, spaces->last_step) + 1 ? POSI_OK
                                                                              : out_of_turn(err);
}

posi_status posi_agent_act(posi_agent *agent, const posi_env *env, const int32_t *observation,
                           int64_t *action, posi_error *err)
{
    const posi_spaces *spaces = posi_env_spaces(env);
    POSI_TRY(check_observation(spaces, observation, err));
    if (spaces->layout->first[POSI_VISIBLE] == 1) { /* there is nothing to choose */
        *action = 0;
        return POSI_OK;
    }
    POSI_SCRATCH(int32_t, spare, (size_t)spaces->layout->width, err);
    POSI_TRY(follow(agent, spaces, observation, err));
    posi_actions_get(spaces, (posi_decision)observation[0], agent->row, spare, action);
    return *action >= 0
               ? POSI_OK
               : posi_fail(err, POSI_EINPUT, "the policy's choice is one that %s never allows",
                           spaces->model->name);
}
