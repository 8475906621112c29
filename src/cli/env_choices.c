/* env_choices.c - The choices in a line that `posi env` reads. */
#include "cli/env_choices.h"

#include "builtins/plan/script_choice.h"
#include "cli/json_lines.h"
#include "model/choice.h"

posi_status posi_env_read_query(const posi_layout *layout, json_t *query, int32_t *row,
                                posi_error *err)
{
    if (posi_layout_count(layout, POSI_QUERIED) == 0)
        return posi_fail(err, POSI_EINPUT, "the model has no query");
    g_auto(posi_arena) arena = {0};
    g_auto(posi_value) value = {0};
    posi_label label;
    POSI_TRY(posi_label_unpack(query, &arena, &label, err));
    POSI_TRY(posi_value_from_label(label, &value, err));
    POSI_TRY(posi_script_query(layout, value, row, &(posi_chooser){0}, err));
    return posi_choice_check(layout, POSI_QUERY, row, err);
}

typedef struct {
    const posi_layout *layout;
    int32_t *row;
} acting;

static posi_status take_cell(void *context, const char *name, posi_label value, posi_error *err)
{
    const acting *a = context;
    int32_t var = posi_layout_find(a->layout, name);
    if (var < 0 || !posi_kind_is_act(a->layout->vars[var].kind))
        return posi_fail(err, POSI_EINPUT, "%s is not the model's pick or action", name);
    return posi_var_find(&a->layout->vars[var], name, value, &a->row[var], err);
}

posi_status posi_env_read_act(const posi_layout *layout, json_t *act, int32_t *row, posi_error *err)
{
    if (!json_is_object(act))
        return posi_fail(err, POSI_EINPUT, "`act` must be an object with the pick and each action");
    posi_layout_forget(layout, POSI_PICK, row);
    posi_layout_forget(layout, POSI_ACTION, row);
    const char *name;
    json_t *value;
    json_object_foreach (act, name, value)
        POSI_TRY(posi_json_cells(layout, name, value, take_cell, &(acting){layout, row}, err));
    for (int32_t var = 1; var < layout->first[POSI_VISIBLE]; var++)
        if (row[var] == POSI_UNSEEN)
            return posi_fail(err, POSI_EINPUT, "the value of %s is missing",
                             layout->vars[var].name);
    return posi_choice_check(layout, POSI_ACT, row, err);
}
