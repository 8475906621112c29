/* agent.c - Run a policy against a world outside posi. */
#include "run/agent.h"

#include "base/process.h"
#include "base/text.h"
#include "belief/keeper.h"
#include "belief/recall.h"
#include "model/choice.h"
#include "model/row.h"
#include "run/environment.h"

#include <math.h>
#include <string.h>

void posi_agent_free(posi_agent *agent)
{
    if (!agent)
        return;
    posi_player_close(agent->player);
    posi_policy_unref(agent->offered);
    if (agent->coach)
        agent->coach->free(agent->coach);
    posi_filter_free(agent->filter);
    posi_recent_clear(&agent->recent);
    gsl_rng_free(agent->rng);
    POSI_FREE(agent->row, agent->needs, agent->memory, agent->tracked);
    g_free(agent->text);
    g_free(agent);
}

static bool at_last_step(const posi_agent *agent)
{
    return agent->row[0] + 1 == agent->layout->horizon;
}

static void need_all(posi_agent *agent, posi_kind kind)
{
    POSI_EACH (v, agent->layout, kind)
        agent->needs[agent->nneeds++] = v;
}

static void await(posi_agent *agent, posi_stage what)
{
    const posi_layout *layout = agent->layout;
    agent->awaits = what;
    agent->nneeds = 0;
    agent->reward = NAN;
    if (what == POSI_STAGE_START) {
        need_all(agent, POSI_VISIBLE);
    } else if (what == POSI_STAGE_SIGHT) {
        POSI_EACH (bit, layout, POSI_QUERIED)
            if (posi_row_shown(layout, agent->row, bit) >= 0)
                agent->needs[agent->nneeds++] = layout->vars[bit].link;
        need_all(agent, POSI_EMIT);
    } else {
        need_all(agent, POSI_FEEDBACK);
        if (!at_last_step(agent))
            need_all(agent, POSI_NEXT_VISIBLE);
    }
}

static void start_episode(posi_agent *agent)
{
    agent->episode++;
    agent->step = 0;
    agent->spaces = 0;
    posi_recent_forget(&agent->recent);
    if (agent->tracked)
        agent->tracked->lost = false;
    if (agent->player)
        memset(agent->memory, 0, agent->player->memory_size);
    posi_row_open(agent->layout, 0, NULL, agent->row);
    await(agent, POSI_STAGE_START);
}

static bool is_endless(const posi_agent *agent)
{
    return agent->layout->horizon == POSI_ENDLESS;
}

/* Make the complete row the next step's. */
static posi_status next_step(posi_agent *agent, posi_error *err)
{
    if (is_endless(agent))
        POSI_TRY(posi_recent_add(&agent->recent, agent->row, NAN, err));
    posi_row_shift(agent->layout, agent->row);
    agent->step++;
    agent->row[0] = posi_step_renumber(agent->row[0]);
    return POSI_OK;
}

/* As a step begins, regain whichever is lost: the belief that notices, and the player's. */
static posi_status recover(posi_agent *agent, posi_chooser *chooser, posi_error *err)
{
    posi_episode recent = posi_recent_view(&agent->recent);
    if (agent->tracked && agent->tracked->lost)
        POSI_TRY(posi_filter_recall(agent->filter, &recent, agent->row, agent->tracked, err));
    return posi_player_recover(agent->player, agent->memory, &recent, agent->row, chooser, err);
}

/* One stray number would otherwise spoil a mean for good. */
static double clamp_reward(posi_agent *agent)
{
    posi_range range = agent->coach->rewards;
    double within =
        range.high > range.low ? CLAMP(agent->reward, range.low, range.high) : agent->reward;
    agent->clamped = fabs(within - agent->reward) > 1e-6 * (range.high - range.low);
    if (agent->clamped)
        posi_warn("a reward was outside the model's range, %s to %s, and counts as the nearer end; "
                  "widen the model's rewards if it was right",
                  posi_number_brief(range.low).text, posi_number_brief(range.high).text);
    return within;
}

/* Tell the coach of the complete row, unless it is still to come; and of the episode's end. */
static posi_status report(posi_agent *agent, bool complete, bool last, bool ended, posi_error *err)
{
    if (complete)
        agent->row[agent->layout->first[POSI_ENDED]] = ended;
    if (complete && agent->coach)
        POSI_TRY(agent->coach->note(agent->coach, agent->row, clamp_reward(agent), err));
    return last && agent->coach ? agent->coach->end(agent->coach, err) : POSI_OK;
}

/* As a step begins. A new policy takes over, unless the episode is new too. */
static posi_status consult(posi_agent *agent, posi_chooser *chooser, posi_error *err)
{
    const posi_policy *policy = NULL;
    if (agent->coach)
        POSI_TRY(agent->coach->plan(agent->coach, &policy, err));
    if (!policy || policy == agent->offered)
        return POSI_OK;
    g_autoptr(posi_player) player = NULL;
    POSI_TRY(posi_player_open(policy, agent->layout, NULL, &player, err));
    POSI_TRY(posi_grow(&agent->memory, player->memory_size, 1, err));
    memset(agent->memory, 0, player->memory_size);
    POSI_SWAP(agent->player, player);
    posi_policy_unref(agent->offered);
    agent->offered = posi_policy_ref(policy);
    posi_episode recent = posi_recent_view(&agent->recent);
    return agent->step == 0 ? POSI_OK
                            : posi_player_take_over(agent->player, agent->memory, &recent,
                                                    agent->row, chooser, err);
}

/* Check the awaited cells against the model, and let the player answer them. The caller is the
 * environment here, so this is the player's half of posi_environment_play. */
static posi_status answer(posi_agent *agent, posi_error *err)
{
    posi_stage stage = agent->awaits;
    posi_chooser chooser = {.rng = agent->rng};
    if (stage == POSI_STAGE_MOVE)
        POSI_TRY(report(agent, true, at_last_step(agent), false, err));
    if (stage == POSI_STAGE_MOVE && at_last_step(agent)) {
        start_episode(agent);
        return POSI_OK;
    }
    if (stage == POSI_STAGE_START)
        POSI_TRY(consult(agent, &chooser, err));
    bool was_lost = posi_player_is_lost(agent->player, agent->memory);
    if (agent->tracked && !agent->tracked->lost) {
        POSI_TRY(posi_filter_track(agent->filter, stage, agent->tracked, agent->row, err));
        agent->surprised |= agent->tracked->lost != 0;
    }
    POSI_TRY(posi_player_answer(agent->player, stage, agent->memory, agent->row, &chooser, err));
    if (agent->coach && !was_lost)
        agent->surprised |= posi_player_is_lost(agent->player, agent->memory);
    if (stage == POSI_STAGE_MOVE) {
        POSI_TRY(next_step(agent, err));
        POSI_TRY(consult(agent, &chooser, err));
    }
    if (stage != POSI_STAGE_SIGHT && is_endless(agent))
        POSI_TRY(recover(agent, &chooser, err));
    if (stage != POSI_STAGE_SIGHT)
        POSI_TRY(posi_player_query(agent->player, agent->memory, agent->row, &chooser, err));
    await(agent, stage == POSI_STAGE_SIGHT ? POSI_STAGE_MOVE : POSI_STAGE_SIGHT);
    return POSI_OK;
}

static posi_status resume(posi_agent *agent, posi_error *err)
{
    posi_status status = answer(agent, err);
    agent->broken = status != POSI_OK;
    return status;
}

/* A legal query leaves a legal act after every sight that can occur, but not after others. */
static posi_status check_sight(posi_agent *agent, posi_error *err)
{
    const posi_layout *layout = agent->layout;
    if (agent->awaits != POSI_STAGE_SIGHT || !layout->legality)
        return POSI_OK;
    posi_choice_put(layout, POSI_ACT, 0, agent->row);
    bool legal = posi_choice_is_legal(layout, POSI_ACT, agent->row);
    posi_layout_forget(layout, POSI_PICK, agent->row);
    posi_layout_forget(layout, POSI_ACTION, agent->row);
    return legal ? POSI_OK
                 : posi_fail(err, POSI_EINPUT,
                             "that observation is impossible in the policy's model, and no act is "
                             "legal after it");
}

static posi_status run_until_need(posi_agent *agent, posi_error *err)
{
    while (agent->nneeds == 0 && agent->awaits != POSI_STAGE_MOVE)
        POSI_TRY(resume(agent, err));
    return POSI_OK;
}

static posi_status furnish(posi_agent *agent, const posi_layout *layout, uint64_t seed,
                           posi_error *err)
{
    agent->layout = layout;
    agent->recent.rows.width = layout->width;
    POSI_TRY(posi_random_new(seed, 0, &agent->rng, err));
    POSI_TRY(POSI_NEW(agent->row, (size_t)layout->width, err));
    return POSI_NEW(agent->needs, (size_t)layout->width, err);
}

posi_status posi_agent_coached(posi_coach *coach, uint64_t seed, posi_agent **out, posi_error *err)
{
    g_autoptr(posi_agent) agent = g_new0(posi_agent, 1);
    agent->coach = coach;
    POSI_TRY(furnish(agent, coach->layout, seed, err));
    POSI_TRY(posi_agent_restart(agent, err));
    *out = g_steal_pointer(&agent);
    return POSI_OK;
}

posi_status posi_agent_new(const posi_policy *policy, uint64_t seed, posi_agent **out,
                           posi_error *err)
{
    posi_init();
    if (!policy->model) {
        posi_fail(err, POSI_EINPUT,
                  "this %s policy was not made for any one model, so it does "
                  "not know what it will see",
                  policy->type->name);
        return posi_error_note(err, "make it from a model, as in solve(m).policy or myopic(m)");
    }
    const posi_layout *layout = policy->model->layout;
    g_autoptr(posi_agent) agent = g_new0(posi_agent, 1);
    POSI_TRY(furnish(agent, layout, seed, err));
    POSI_TRY(posi_player_open(policy, layout, NULL, &agent->player, err));
    POSI_TRY(posi_grow(&agent->memory, agent->player->memory_size, 1, err));
    g_auto(posi_error) too_large = {0};
    if (posi_quick_filter_new(policy->model, INFINITY, &agent->filter, &too_large) == POSI_OK)
        POSI_TRY(posi_grow(&agent->tracked, posi_tracked_size(agent->filter), 1, err));
    else
        posi_warn("impossible observations will go unnoticed: %s", too_large.message);
    POSI_TRY(posi_agent_restart(agent, err));
    *out = g_steal_pointer(&agent);
    return POSI_OK;
}

/* An episode's last step has no next visible values. */
static posi_status check_needs(const posi_agent *agent, bool last, posi_error *err)
{
    for (int32_t i = 0; i < agent->nneeds; i++)
        if (agent->row[agent->needs[i]] == POSI_UNSEEN &&
            !(last && agent->layout->vars[agent->needs[i]].kind == POSI_NEXT_VISIBLE))
            return posi_fail(err, POSI_EINPUT, "the value of %s is missing",
                             posi_agent_need(agent, i));
    return posi_agent_needs_reward(agent) && isnan(agent->reward)
               ? posi_fail(err, POSI_EINPUT, "the value of reward is missing")
               : POSI_OK;
}

/* Where an `until` may have ended it, a learner must be told of the step that did. */
static posi_status end_episode(posi_agent *agent, posi_error *err)
{
    bool may_end = agent->coach->may_end;
    bool complete =
        posi_agent_needs_reward(agent) && !agent->broken && (may_end || !isnan(agent->reward));
    if (complete && check_needs(agent, may_end || !is_endless(agent), err) != POSI_OK)
        return posi_error_note(err, "a learner needs it before the episode ends");
    posi_status status = report(agent, complete, true, may_end, err);
    agent->broken |= status != POSI_OK;
    return status;
}

posi_status posi_agent_restart(posi_agent *agent, posi_error *err)
{
    agent->clamped = false;
    if (agent->coach)
        POSI_TRY(end_episode(agent, err));
    agent->surprised = agent->broken = false;
    start_episode(agent);
    return run_until_need(agent, err);
}

posi_status posi_agent_step(posi_agent *agent, bool *impossible, posi_error *err)
{
    if (agent->broken)
        return posi_fail(err, POSI_EINPUT, "the policy has failed in this episode; restart it");
    POSI_TRY(check_needs(agent, false, err));
    POSI_TRY(check_sight(agent, err));
    agent->surprised = agent->clamped = false;
    POSI_TRY(resume(agent, err));
    POSI_TRY(run_until_need(agent, err));
    if (impossible)
        *impossible = agent->surprised;
    return POSI_OK;
}
