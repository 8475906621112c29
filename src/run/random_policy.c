/* random_policy.c - The policy that plays at random. */
#include "run/random_policy.h"

#include "model/choice.h"

static posi_status random_query(posi_player *player, void *memory G_GNUC_UNUSED, int32_t *row,
                                posi_chooser *chooser, posi_error *err G_GNUC_UNUSED)
{
    posi_choice_draw(player->layout, POSI_QUERY, row, chooser);
    return POSI_OK;
}

static posi_status random_act(posi_player *player, void *memory G_GNUC_UNUSED, int32_t *row,
                              posi_chooser *chooser, posi_error *err G_GNUC_UNUSED)
{
    posi_choice_draw(player->layout, POSI_ACT, row, chooser);
    return POSI_OK;
}

static posi_status open_random(posi_player *player, posi_error *err G_GNUC_UNUSED)
{
    player->step_work = posi_choice_draw_work(player->layout);
    return POSI_OK;
}

static const posi_policy_type type = {.name = "random",
                                      .open = open_random,
                                      .query = random_query,
                                      .act = random_act,
                                      .save = posi_policy_save_nothing,
                                      .takes_over = true};

posi_status posi_policy_random(posi_policy **out, posi_error *err)
{
    return posi_policy_new(&type, NULL, NULL, out, err);
}

bool posi_policy_is_random(const posi_policy *policy)
{
    return policy->type == &type;
}
