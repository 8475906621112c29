/* agent_names.c - An agent's needs and choices, by the names and values that its caller knows. */
#include "run/agent.h"

#include "base/text.h"
#include "model/query.h"

#include <math.h>
#include <string.h>

/* The name of a coached agent's last need; and a size at which sums of them still cannot overflow.
 */
static const char REWARD[] = "reward";
static const double LARGEST_REWARD = 1e100;

const char *posi_agent_need(const posi_agent *agent, int index)
{
    if (index == agent->nneeds && posi_agent_needs_reward(agent))
        return REWARD;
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
    for (int32_t i = 0; posi_agent_need(agent, i); i++)
        posi_guess_offer(&guess, posi_agent_need(agent, i));
    if (guess.best)
        return posi_fail(err, POSI_EINPUT, "%s is not needed now; did you mean %s?", name,
                         guess.best);
    return posi_fail(err, POSI_EINPUT, "%s is not needed now", name);
}

posi_status posi_agent_reward(posi_agent *agent, double reward, posi_error *err)
{
    if (!posi_agent_needs_reward(agent))
        return unwanted(agent, REWARD, err);
    if (!(fabs(reward) <= LARGEST_REWARD))
        return posi_fail(err, POSI_EINPUT, "the reward must be a number, of size at most %g",
                         LARGEST_REWARD);
    agent->reward = reward;
    return POSI_OK;
}

posi_status posi_agent_give(posi_agent *agent, const char *name, posi_label value, posi_error *err)
{
    if (strcmp(name, REWARD) == 0 && agent->coach)
        return posi_agent_reward(agent, value.type == POSI_LABEL_NUMBER ? value.number : NAN, err);
    int32_t v = needed(agent, name);
    if (v < 0)
        return unwanted(agent, name, err);
    return posi_var_find(&agent->layout->vars[v], name, value, &agent->row[v], err);
}

posi_status posi_agent_see(posi_agent *agent, const char *name, const char *value, posi_error *err)
{
    char *end;
    posi_label number = {.type = POSI_LABEL_NUMBER, .number = g_ascii_strtod(value, &end)};
    bool numeric = end != value && *end == '\0' && !isnan(number.number);
    if (strcmp(name, REWARD) == 0 && agent->coach)
        return posi_agent_reward(agent, numeric ? number.number : NAN, err);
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
    return numeric ? posi_agent_give(agent, name, number, err)
                   : posi_var_refuse(var, name, value, err);
}

void posi_agent_retract(posi_agent *agent)
{
    agent->reward = NAN;
    for (int32_t i = 0; i < agent->nneeds; i++)
        agent->row[agent->needs[i]] = POSI_UNSEEN;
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
