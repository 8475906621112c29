/* agent.c - Run a policy against a world outside posi. */
#include "run/agent.h"

#include "base/process.h"
#include "base/text.h"
#include "belief/keeper.h"
#include "belief/recall.h"
#include "model/choice.h"
#include "model/query.h"
#include "model/row.h"

#include <math.h>
#include <string.h>

/* In an endless run, a row's step goes back from the second of these to the first. It does not
 * stand still, since policies that play in turn go by it. */
enum { LATE_STEP = 1 << 30, LAST_STEP = POSI_ENDLESS - 2 };

void posi_agent_free(posi_agent *agent)
{
    if (!agent)
        return;
    posi_player_close(agent->player);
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
    posi_recent_forget(&agent->recent);
    if (agent->tracked)
        agent->tracked->lost = false;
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
    if (is_endless(agent) && agent->row[0] > LAST_STEP)
        agent->row[0] = LATE_STEP;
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

/* Check the awaited cells against the model, and let the player answer them. The caller is the
 * environment here, so this is the player's half of posi_environment_play. */
static posi_status answer(posi_agent *agent, posi_error *err)
{
    posi_stage stage = agent->awaits;
    posi_chooser chooser = {.rng = agent->rng};
    if (stage == POSI_STAGE_MOVE && at_last_step(agent)) {
        start_episode(agent);
        return POSI_OK;
    }
    if (stage == POSI_STAGE_MOVE)
        agent->row[agent->layout->first[POSI_ENDED]] = 0;
    if (agent->tracked && !agent->tracked->lost) {
        POSI_TRY(posi_filter_track(agent->filter, stage, agent->tracked, agent->row, err));
        agent->surprised |= agent->tracked->lost != 0;
    }
    POSI_TRY(posi_player_answer(agent->player, stage, agent->memory, agent->row, &chooser, err));
    if (stage == POSI_STAGE_MOVE)
        POSI_TRY(next_step(agent, err));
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
    agent->layout = layout;
    agent->recent.rows.width = layout->width;
    POSI_TRY(posi_player_open(policy, layout, NULL, &agent->player, err));
    POSI_TRY(posi_random_new(seed, 0, &agent->rng, err));
    POSI_TRY(POSI_NEW(agent->row, (size_t)layout->width, err));
    POSI_TRY(POSI_NEW(agent->needs, (size_t)layout->width, err));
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

posi_status posi_agent_restart(posi_agent *agent, posi_error *err)
{
    agent->surprised = agent->broken = false;
    start_episode(agent);
    return run_until_need(agent, err);
}

const char *posi_agent_need(const posi_agent *agent, int index)
{
    if (index < 0 || index >= agent->nneeds)
        return NULL;
    const posi_var *var = &agent->layout->vars[agent->needs[index]];
    return var->kind == POSI_NEXT_VISIBLE ? agent->layout->vars[var->link].name : var->name;
}

/* The variable that a name stands for, if the agent waits for it; or -1. */
static int32_t needed(const posi_agent *agent, const char *name)
{
    const posi_layout *layout = agent->layout;
    int32_t v = posi_layout_find(layout, name);
    if (v >= 0 && layout->vars[v].kind == POSI_VISIBLE && agent->awaits == POSI_STAGE_MOVE)
        v = layout->vars[v].link;
    for (int32_t i = 0; i < agent->nneeds; i++)
        if (agent->needs[i] == v)
            return v;
    return -1;
}

static posi_status unwanted(const posi_agent *agent, const char *name, posi_error *err)
{
    posi_guess guess = {.word = name};
    for (int32_t i = 0; i < agent->nneeds; i++)
        posi_guess_offer(&guess, posi_agent_need(agent, i));
    if (guess.best)
        return posi_fail(err, POSI_EINPUT, "%s is not needed now; did you mean %s?", name,
                         guess.best);
    return posi_fail(err, POSI_EINPUT, "%s is not needed now", name);
}

static posi_status outside_set(const posi_var *var, const char *name, const char *value,
                               posi_error *err)
{
    g_autoptr(GString) set = g_string_new(NULL);
    posi_set_append(set, var->set);
    return posi_fail(err, POSI_EINPUT, "%s cannot be %s: its values are %s", name, value, set->str);
}

posi_status posi_agent_give(posi_agent *agent, const char *name, posi_label value, posi_error *err)
{
    int32_t v = needed(agent, name);
    if (v < 0)
        return unwanted(agent, name, err);
    agent->row[v] = posi_set_find(agent->layout->vars[v].set, value);
    if (agent->row[v] >= 0)
        return POSI_OK;
    g_autoptr(GString) text = g_string_new(NULL);
    posi_label_append(text, value);
    return outside_set(&agent->layout->vars[v], name, text->str, err);
}

posi_status posi_agent_see(posi_agent *agent, const char *name, const char *value, posi_error *err)
{
    int32_t v = needed(agent, name);
    if (v < 0)
        return unwanted(agent, name, err);
    const posi_var *var = &agent->layout->vars[v];
    g_autoptr(GString) text = g_string_new(NULL);
    for (int32_t i = 0; i < var->size; i++) {
        posi_label_append(g_string_truncate(text, 0), posi_set_label(var->set, i));
        if (strcmp(text->str, value) == 0) {
            agent->row[v] = i;
            return POSI_OK;
        }
    }
    char *end;
    posi_label number = {.type = POSI_LABEL_NUMBER, .number = g_ascii_strtod(value, &end)};
    if (end == value || *end != '\0' || isnan(number.number))
        return outside_set(var, name, value, err);
    return posi_agent_give(agent, name, number, err);
}

void posi_agent_retract(posi_agent *agent)
{
    for (int32_t i = 0; i < agent->nneeds; i++)
        agent->row[agent->needs[i]] = POSI_UNSEEN;
}

posi_status posi_agent_step(posi_agent *agent, bool *impossible, posi_error *err)
{
    if (agent->broken)
        return posi_fail(err, POSI_EINPUT, "the policy has failed in this episode; restart it");
    for (int32_t i = 0; i < agent->nneeds; i++)
        if (agent->row[agent->needs[i]] == POSI_UNSEEN)
            return posi_fail(err, POSI_EINPUT, "the value of %s is missing",
                             posi_agent_need(agent, i));
    POSI_TRY(check_sight(agent, err));
    agent->surprised = false;
    POSI_TRY(resume(agent, err));
    POSI_TRY(run_until_need(agent, err));
    if (impossible)
        *impossible = agent->surprised;
    return POSI_OK;
}

bool posi_agent_queried(const posi_agent *agent, const char *name)
{
    const posi_layout *layout = agent->layout;
    int32_t v = posi_layout_find(layout, name), position = v < 0 ? -1 : layout->vars[v].position;
    return position >= 0 && !agent->broken &&
           agent->row[layout->first[POSI_QUERIED] + position] > 0;
}

const char *posi_agent_choice(posi_agent *agent, const char *name)
{
    const posi_layout *layout = agent->layout;
    int32_t v = posi_layout_find(layout, name), value = POSI_UNSEEN;
    const posi_set *set = layout->ways;
    if (v >= 0 && posi_kind_is_act(layout->vars[v].kind)) {
        set = layout->vars[v].set;
        value = agent->row[v];
    } else if (layout->ways && strcmp(name, posi_probe_name(layout)) == 0) {
        value = posi_probe_get(layout, agent->row);
    }
    if (value == POSI_UNSEEN || agent->broken)
        return NULL;
    GString *text = g_string_new(NULL);
    posi_label_append(text, posi_set_label(set, value));
    g_free(agent->text);
    return agent->text = g_string_free(text, FALSE);
}
