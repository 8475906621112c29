/* qmdp.c - The policy that users call qmdp(), and what stands in for it on larger models. */
#include "model/submodel.h"
#include "plan/large/policies.h"
#include "plan/named/policies.h"

#include <math.h>

#define MOST_WORK 5e9

/* Whether a choice can change a later state, or the end of the episode. */
static posi_status check_steering(const posi_model *model, bool *steers, posi_error *err)
{
    const posi_layout *layout = model->layout;
    POSI_SCRATCH(bool, kept, (size_t)model->nrules + 1, err);
    for (int32_t r = 0; r < model->first[POSI_STAGE_SIGHT]; r++)
        kept[r] = true;
    posi_rules_close(model, kept);
    for (int32_t r = 0; r < model->nrules; r++)
        for (posi_kind kind = POSI_PICK; kept[r] && kind <= POSI_ACTION; kind++)
            *steers |= posi_rule_first_read(layout, &model->rules[r], kind) >= 0;
    return POSI_OK;
}

static posi_status fit(G_GNUC_UNUSED const posi_policy *policy, const posi_model *model,
                       posi_policy **out, posi_error *err)
{
    return posi_policy_qmdp_or_near(model, out, err);
}

posi_status posi_policy_qmdp_or_near(const posi_model *model, posi_policy **out, posi_error *err)
{
    static const posi_policy_type unfitted = {"qmdp", .save = posi_policy_save_kind, .fit = fit};
    if (!model)
        return posi_policy_new(&unfitted, NULL, NULL, out, err);
    posi_budget budget = posi_budget_new(MOST_WORK, INFINITY);
    posi_status status = posi_policy_qmdp(model, &budget, out, err);
    if (status != POSI_ELIMIT)
        return status;
    g_autofree char *reason = g_strdup(err->message);
    posi_error_clear(err);
    bool steers = false;
    POSI_TRY(check_steering(model, &steers, err));
    /* Otherwise what follows this step is worth the same after every choice. */
    if (!steers)
        POSI_TRY(posi_budget_forgive(posi_policy_myopic(model, out, err), err));
    if (*out) {
        g_auto(posi_error) refusal = {0};
        g_autoptr(posi_player) player = NULL;
        if (posi_player_open(*out, model->layout, NULL, &player, &refusal) == POSI_OK &&
            player->step_work < MOST_WORK / 100) {
            posi_myopic_warn(*out);
            return POSI_OK;
        }
        g_clear_pointer(out, posi_policy_unref);
    }
    posi_warn("qmdp() cannot plan over the states of %s, so it plays the mean-field policy, which "
              "may choose otherwise: %s",
              model->name, reason);
    return posi_policy_mean_field(model, steers ? POSI_USUAL_LOOK_AHEAD : 1, out, err);
}
