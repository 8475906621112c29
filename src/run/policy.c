/* policy.c - Policies and their players. */
#include "run/policy.h"

#include <stdatomic.h>

posi_status posi_policy_new(const posi_policy_type *type, const posi_model *model, void *data,
                            posi_policy **out, G_GNUC_UNUSED posi_error *err)
{
    static atomic_uint_fast64_t made;
    *out = g_atomic_rc_box_new(posi_policy);
    **out = (posi_policy){.type = type, .model = posi_model_ref(model), .id = ++made, .data = data};
    return POSI_OK;
}

static void release(void *data)
{
    posi_policy *policy = data;
    if (policy->type->destroy && policy->data)
        policy->type->destroy(policy->data);
    posi_model_unref(policy->model);
}
POSI_DEFINE_REFERENCES(posi_policy, release)

posi_status posi_policy_needs_model(const posi_policy *policy, posi_error *err)
{
    return posi_fail(
        err, POSI_EINPUT,
        "a learner cannot see the true model, so write %s(estimate) to give the policy "
        "a model for its beliefs",
        policy->type->name);
}

posi_status posi_player_open(const posi_policy *policy, const posi_layout *layout,
                             const posi_model *known, posi_player **out, posi_error *err)
{
    g_autoptr(posi_policy) fitted = NULL;
    if (!policy->model && policy->type->fit) {
        POSI_TRY(known ? policy->type->fit(policy, known, &fitted, err)
                       : posi_policy_needs_model(policy, err));
        policy = fitted;
    }
    if (policy->model && posi_layout_match(policy->model->layout, layout, err) != POSI_OK)
        return posi_fail(err, POSI_EINPUT,
                         "this policy was made for %s and does not fit the model being played: %s",
                         policy->model->name, err->message);
    g_autoptr(posi_player) player = g_new0(posi_player, 1);
    player->policy = posi_policy_ref(policy);
    player->layout = posi_layout_ref(layout);
    player->model = posi_model_ref(policy->model ? policy->model : known);
    if (policy->type->open)
        POSI_TRY(policy->type->open(player, err));
    *out = g_steal_pointer(&player);
    return POSI_OK;
}

void posi_player_close(posi_player *player)
{
    if (!player)
        return;
    if (player->policy->type->close)
        player->policy->type->close(player);
    posi_policy_unref(player->policy);
    posi_layout_unref(player->layout);
    posi_model_unref(player->model);
    g_free(player);
}

posi_status posi_policy_save_fields(json_t *object, json_t *fields, posi_error *err)
{
    if (json_object_update_new(object, fields) != 0 ||
        json_object_set_new(object, "version", json_integer(2)) != 0)
        return posi_fail(err, POSI_ELIMIT, "no memory to save the policy");
    return POSI_OK;
}

posi_status posi_policy_save_kind(G_GNUC_UNUSED const posi_policy *policy, json_t *object,
                                  posi_error *err)
{
    return posi_policy_save_fields(object, json_object(), err);
}

posi_status posi_policy_save_nothing(G_GNUC_UNUSED const posi_policy *policy,
                                     G_GNUC_UNUSED json_t *object, G_GNUC_UNUSED posi_error *err)
{
    return POSI_OK;
}
