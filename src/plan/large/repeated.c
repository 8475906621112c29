/* repeated.c - The policy that makes the same choices in every step. */
#include "plan/large/policies.h"

#include "model/row.h"

static posi_status query(posi_player *player, G_GNUC_UNUSED void *memory, int32_t *row,
                         posi_chooser *chooser, G_GNUC_UNUSED posi_error *err)
{
    posi_row_copy(player->layout, POSI_QUERIED, POSI_QUERIED, player->policy->data, row);
    posi_player_obey(player, POSI_QUERY, row, chooser);
    return POSI_OK;
}

/* After another query, its pick may not be legal. */
static posi_status act(posi_player *player, G_GNUC_UNUSED void *memory, int32_t *row,
                       posi_chooser *chooser, G_GNUC_UNUSED posi_error *err)
{
    posi_row_copy(player->layout, POSI_PICK, POSI_PICK, player->policy->data, row);
    posi_row_copy(player->layout, POSI_ACTION, POSI_ACTION, player->policy->data, row);
    if (!posi_choice_is_legal(player->layout, POSI_ACT, row))
        posi_choice_draw(player->layout, POSI_ACT, row, chooser);
    return POSI_OK;
}

static posi_status save(const posi_policy *policy, json_t *object, posi_error *err)
{
    const int32_t *row = policy->data;
    json_t *cells = json_array();
    for (int32_t var = 1; cells && var < policy->model->layout->first[POSI_VISIBLE]; var++)
        if (json_array_append_new(cells, json_integer(row[var])) != 0)
            g_clear_pointer(&cells, json_decref);
    return posi_policy_save_fields(object, json_pack("{s:o}", "choice", cells), err);
}

static const posi_policy_type type = {"repeated",   .query = query,       .act = act,
                                      .save = save, .destroy = posi_free, .takes_over = true};

posi_status posi_policy_repeated(const posi_model *model, const int32_t *row, posi_policy **out,
                                 posi_error *err)
{
    int32_t *cells;
    POSI_TRY(POSI_NEW(cells, (size_t)model->layout->width, err));
    posi_row_copy(model->layout, POSI_PICK, POSI_ACTION, row, cells);
    return posi_policy_new(&type, model, cells, out, err);
}

posi_status posi_repeated_load(const posi_model *model, const json_t *object, posi_policy **out,
                               posi_error *err)
{
    const posi_layout *layout = model->layout;
    const json_t *cells = json_object_get(object, "choice");
    POSI_SCRATCH(int32_t, row, (size_t)layout->width, err);
    bool fits = json_array_size(cells) == (size_t)layout->first[POSI_VISIBLE] - 1;
    int32_t queried = 0;
    for (int32_t var = 1; fits && var < layout->first[POSI_VISIBLE]; var++) {
        const json_t *cell = json_array_get(cells, (size_t)var - 1);
        json_int_t value = json_integer_value(cell);
        fits = json_is_integer(cell) && value >= 0 && value < layout->vars[var].size;
        row[var] = (int32_t)value;
        queried += layout->vars[var].kind == POSI_QUERIED && value > 0;
    }
    if (!fits || queried < layout->query_min || queried > layout->query_max)
        return posi_fail(err, POSI_EINPUT,
                         "the saved policy is damaged: its choice does not fit its model");
    return posi_policy_repeated(model, row, out, err);
}
