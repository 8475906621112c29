/* policy.c - Play, save and load the policies that follow a sub-state. */
#include "learn/following/policy.h"
#include "model/choice.h"

#include <math.h>

static posi_status follow_open(posi_player *player, posi_error *err)
{
    const posi_follow *follow = player->policy->data;
    if (player->layout->horizon > follow->layout->horizon)
        return posi_fail(err, POSI_EINPUT,
                         "this policy was learned for %d steps, and the model has more",
                         follow->layout->horizon);
    player->memory_size = sizeof(int32_t); /* the position followed in this step */
    return posi_layout_match(follow->layout, player->layout, err);
}

static posi_status follow_query(posi_player *player, void *memory, int32_t *row,
                                posi_chooser *chooser, G_GNUC_UNUSED posi_error *err)
{
    const posi_follow *follow = player->policy->data;
    int32_t *bits = row + player->layout->first[POSI_QUERIED], *position = memory;
    int32_t member = follow->followed;
    if (member < 0)
        member = posi_choose(chooser, follow->nmembers, follow->probs);
    const int32_t *members = follow->members, count = follow->count;
    const int32_t followed = *position = members[member];
    const int32_t others = follow->together ? follow->nmembers : 0;
    for (int32_t i = 0; i < count; i++)
        bits[i] = i == followed;
    for (int32_t m = 0; m < others; m++)
        bits[members[m]] = 1;
    return POSI_OK;
}

static posi_status follow_act(posi_player *player, void *memory, int32_t *row,
                              G_GNUC_UNUSED posi_chooser *chooser, G_GNUC_UNUSED posi_error *err)
{
    const posi_follow *follow = player->policy->data;
    const posi_layout *layout = player->layout;
    int32_t *followed = memory, position = *followed;
    int32_t value = row[posi_layout_queryable(layout, position)];
    int32_t action = follow->actions[posi_follow_cell(follow, position, row[0], value)];
    if (posi_layout_count(layout, POSI_PICK) > 0)
        row[layout->first[POSI_PICK]] = position;
    posi_action_put(layout, action, row);
    *followed = 0; /* so that exact evaluation merges histories that differ only here */
    return POSI_OK;
}

static posi_status follow_save(const posi_policy *policy, json_t *object,
                               G_GNUC_UNUSED posi_error *err)
{
    const posi_follow *follow = policy->data;
    json_t *members = json_array();
    for (int32_t m = 0; m < follow->nmembers; m++) {
        int32_t position = follow->members[m];
        double prob = follow->followed < 0 ? follow->probs[m] : follow->followed == m;
        json_t *actions = json_array();
        for (size_t cell = follow->first[position]; cell < follow->first[position + 1]; cell++)
            json_array_append_new(actions, json_integer(follow->actions[cell]));
        json_array_append_new(members, json_pack("{si sf so}", "position", position + 1,
                                                 "probability", prob, "actions", actions));
    }
    json_object_set_new(object, "members", members);
    json_object_set_new(object, "together", json_boolean(follow->together));
    return POSI_OK;
}

static void follow_destroy(void *data)
{
    posi_follow *follow = data;
    posi_layout_unref(follow->layout);
    POSI_FREE(follow->sizes, follow->first, follow->actions, follow->members, follow->probs,
              follow);
}

static const posi_policy_type follow_type = {.name = "follow",
                                             .open = follow_open,
                                             .query = follow_query,
                                             .act = follow_act,
                                             .value = posi_follow_value,
                                             .save = follow_save,
                                             .destroy = follow_destroy};

posi_status posi_follow_new(const posi_layout *layout, posi_policy **out, posi_error *err)
{
    if (layout->ways)
        return posi_fail(err, POSI_EINPUT, "the model's probe has no sub-state to follow");
    g_autoptr(posi_policy) policy = NULL;
    posi_follow *follow = NULL;
    POSI_TRY(POSI_NEW(follow, 1, err));
    follow->layout = posi_layout_ref(layout);
    POSI_TRY(posi_policy_new(&follow_type, NULL, follow, &policy, err));
    int32_t count = follow->count = posi_layout_count(layout, POSI_QUERIED);
    POSI_TRY(POSI_NEW(follow->sizes, count, err));
    POSI_TRY(POSI_NEW(follow->first, count + 1, err));
    POSI_TRY(POSI_NEW(follow->members, count, err));
    POSI_TRY(POSI_NEW(follow->probs, count, err));
    double values = 0;
    for (int32_t i = 0; i < count; i++) {
        values += follow->sizes[i] = layout->vars[posi_layout_queryable(layout, i)].size;
        follow->first[i + 1] = follow->first[i] + (size_t)layout->horizon * follow->sizes[i];
    }
    POSI_TRY(posi_memory_check(values * layout->horizon * sizeof *follow->actions,
                               "an action for each step and value", err));
    POSI_TRY(POSI_NEW(follow->actions, follow->first[count], err));
    *out = g_steal_pointer(&policy);
    return POSI_OK;
}

static bool load_member(posi_follow *follow, json_t *member)
{
    json_int_t position = 0;
    json_t *actions = NULL;
    double prob = 0;
    if (json_unpack(member, "{sI sF so}", "position", &position, "probability", &prob, "actions",
                    &actions) != 0 ||
        position < 1 || position > follow->count || prob < 0)
        return false;
    for (int32_t m = 0; m < follow->nmembers; m++)
        if (follow->members[m] == position - 1)
            return false;
    size_t first = follow->first[position - 1], cells = follow->first[position] - first;
    if (json_array_size(actions) != cells)
        return false;
    double nactions = MIN(posi_action_count(follow->layout), INT32_MAX);
    for (size_t cell = 0; cell < cells; cell++) {
        const json_t *item = json_array_get(actions, cell);
        json_int_t action = json_integer_value(item);
        if (!json_is_integer(item) || action < 0 || (double)action >= nactions)
            return false;
        follow->actions[first + cell] = (int32_t)action;
    }
    if (prob == 1)
        follow->followed = follow->nmembers;
    follow->members[follow->nmembers] = (int32_t)position - 1;
    follow->probs[follow->nmembers++] = prob;
    return true;
}

posi_status posi_follow_load(const posi_model *model, const json_t *object, posi_policy **out,
                             posi_error *err)
{
    if (!model)
        return posi_fail(err, POSI_EINPUT, "a policy that follows a sub-state needs its `model`");
    const posi_layout *layout = model->layout;
    g_autoptr(posi_policy) policy = NULL;
    POSI_TRY(posi_follow_new(layout, &policy, err));
    posi_follow *follow = policy->data;
    follow->together = json_is_true(json_object_get(object, "together"));
    follow->followed = -1;
    const json_t *members = json_object_get(object, "members");
    double total = 0;
    bool sound = !layout->probe;
    for (size_t m = 0; sound && m < json_array_size(members); m++) {
        sound = load_member(follow, json_array_get(members, m));
        total += sound ? follow->probs[m] : 0;
    }
    int32_t queried = follow->together ? follow->nmembers : 1;
    if (!sound || fabs(total - 1) > 1e-9 || queried < layout->query_min ||
        queried > layout->query_max)
        return posi_fail(err, POSI_EINPUT, "the policy's `members` do not fit its model");
    *out = g_steal_pointer(&policy);
    return POSI_OK;
}
