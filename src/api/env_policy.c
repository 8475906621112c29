/* env_policy.c - A function from an environment's observations to its actions, as a policy.
 * Its memory is the observation, so an exact value merges the histories that show the same. */
#include "api/datum.h"
#include "builtins/plan/policy_value.h"
#include "builtins/plan/script_choice.h"
#include "model/episode.h"
#include "run/env/actions.h"
#include "run/env/env.h"

typedef struct {
    posi_interp *interp;
    posi_value function;
    posi_spaces *spaces;
    bool strict;
} responder;

typedef struct {
    bool warned;
    int64_t action[];
} workspace;

static const posi_spaces *spaces_of(const posi_player *player)
{
    return ((const responder *)player->policy->data)->spaces;
}

static posi_status open_player(posi_player *player, posi_error *err)
{
    const posi_spaces *spaces = spaces_of(player);
    if (player->layout->horizon > spaces->layout->horizon) {
        posi_fail(err, POSI_EINPUT,
                  "the policy's observations count only %d steps, and these episodes are longer",
                  spaces->layout->horizon);
        return posi_error_note(err, "make the policy from an environment of this model");
    }
    player->memory_size = (size_t)spaces->shape.width * sizeof(int32_t);
    player->steady_from = spaces->last_step;
    player->busy = true;
    player->step_work = 2000 + 100.0 * spaces->shape.width;
    size_t size = sizeof(workspace) + (size_t)spaces->shape.action_width * sizeof(int64_t);
    return posi_grow(&player->state, size, 1, err);
}

static void close_player(posi_player *player)
{
    posi_free(player->state);
}

static posi_status read_action(const posi_spaces *spaces, posi_value answer, int64_t *action,
                               posi_error *err)
{
    bool listed = posi_actions_are_listed(spaces);
    int32_t width = spaces->shape.action_width;
    bool fits = listed || (answer.type == POSI_LIST && posi_list_count(answer) == width);
    for (int32_t i = 0; fits && i < width; i++) {
        posi_value cell = listed ? answer : posi_list_at(answer, i);
        fits = cell.type == POSI_NUMBER && fabs(cell.number) < 0x1p53 &&
               cell.number == floor(cell.number);
        action[i] = fits ? (int64_t)cell.number : 0;
    }
    if (fits)
        return posi_actions_check(spaces, action, err);
    if (listed)
        return posi_fail(err, POSI_EINPUT, "the policy's action must be a whole number, not %s",
                         posi_value_brief(answer).text);
    return posi_fail(err, POSI_EINPUT, "the policy's action must be %d whole numbers, not %s",
                     width, posi_value_brief(answer).text);
}

static posi_status decide(posi_player *player, posi_decision decision, const int32_t *observation,
                          int32_t *row, posi_chooser *chooser, posi_error *err)
{
    const responder *own = player->policy->data;
    if (decision < own->spaces->first || decision > own->spaces->last)
        return POSI_OK;
    g_auto(posi_maker) cells = {.err = err};
    g_auto(posi_value) answer = {0};
    posi_value argument;
    for (int32_t i = 0; i < own->spaces->shape.width; i++)
        posi_put_number(&cells, NULL, observation[i]);
    POSI_TRY(posi_make_list(&cells, &argument));
    POSI_TRY(posi_script_call(own->interp, own->function, 1, &argument, chooser, &answer, err));
    posi_value drawn = answer;
    POSI_TRY(posi_script_settle(&drawn, chooser, err));
    workspace *w = player->state;
    const posi_layout *layout = own->spaces->layout;
    POSI_TRY(read_action(own->spaces, drawn, w->action, err));
    if (posi_actions_put(own->spaces, decision, w->action, row))
        return POSI_OK;
    if (own->strict)
        return posi_actions_refuse(own->spaces, decision, w->action, row, err);
    posi_choice_put(layout, decision, 0, row);
    if (!w->warned && (w->warned = posi_choice_count(layout, decision, row) > 1))
        posi_warn(
            "the policy has chosen actions that are not legal, and the first legal one stands "
            "for each; a strict environment's policy says which");
    return POSI_OK;
}

static posi_status begin(posi_player *player, void *memory, int32_t *row,
                         posi_chooser *chooser G_GNUC_UNUSED, posi_error *err G_GNUC_UNUSED)
{
    posi_spaces_observe(spaces_of(player), POSI_STAGE_START, row, memory);
    return POSI_OK;
}

static posi_status query(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                         posi_error *err)
{
    return decide(player, POSI_QUERY, memory, row, chooser, err);
}

static posi_status act(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                       posi_error *err)
{
    posi_spaces_observe(spaces_of(player), POSI_STAGE_SIGHT, row, memory);
    return decide(player, POSI_ACT, memory, row, chooser, err);
}

static posi_status advance(posi_player *player, void *memory, int32_t *row,
                           posi_chooser *chooser G_GNUC_UNUSED, posi_error *err G_GNUC_UNUSED)
{
    posi_spaces_observe(spaces_of(player), POSI_STAGE_MOVE, row, memory);
    return POSI_OK;
}

static posi_status resume(posi_player *player, void *memory, const posi_handover *from,
                          posi_error *err)
{
    const posi_episode *recent = from->recent;
    if (recent->length == 0)
        return begin(player, memory, from->row, from->chooser, err);
    for (posi_stage stage = POSI_STAGE_START; stage <= POSI_STAGE_MOVE; stage++)
        posi_spaces_observe(spaces_of(player), stage, posi_episode_row(recent, recent->length - 1),
                            memory);
    return POSI_OK;
}

static void destroy(void *data)
{
    g_autofree responder *own = data;
    posi_value_unref(own->function);
    posi_spaces_unref(own->spaces);
}

static const posi_policy_type external_type = {.name = "external",
                                               .open = open_player,
                                               .close = close_player,
                                               .begin = begin,
                                               .query = query,
                                               .act = act,
                                               .advance = advance,
                                               .destroy = destroy,
                                               .resume = resume};

posi_status posi_env_policy(const posi_env *env, posi_session *session, posi_datum function,
                            posi_datum *out, posi_error *err)
{
    if (posi_datum_type_of(function) != POSI_IS_FUNCTION)
        return posi_fail(err, POSI_EINPUT, "a function of an observation is wanted, and not %s",
                         posi_datum_kind(function));
    const posi_spaces *spaces = posi_env_spaces(env);
    responder own = {posi_session_interp(session), posi_value_ref(posi_value_of(function)),
                     posi_spaces_ref(spaces), posi_env_is_strict(env)};
    g_autoptr(posi_policy) policy = NULL;
    POSI_TRY(
        posi_policy_new(&external_type, spaces->model, g_memdup2(&own, sizeof own), &policy, err));
    policy->serial = true;
    return posi_datum_of_policy(policy, out, err);
}
