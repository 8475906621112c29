/* model.c - A model's variables and sets, and an environment's choices, through posi.h. */
#include "api/datum.h"
#include "builtins/data/cells.h"
#include "builtins/data/episodes.h"
#include "model/archive.h"
#include "model/measures.h"
#include "run/env/actions.h"
#include "run/env/env.h"

bool posi_model_variable(const posi_model *model, int32_t index, posi_variable_entry *out)
{
    if (index < 0 || index >= model->layout->nvars)
        return false;
    const posi_var *var = &model->layout->vars[index];
    const char *kind = posi_archive_kind(var->kind) ? posi_archive_kind(var->kind)
                       : var->kind == POSI_STEP     ? "step"
                       : var->kind == POSI_QUERIED  ? "queried"
                       : var->kind == POSI_ENDED    ? "ended"
                                                    : "next";
    *out = (posi_variable_entry){var->name, kind, var->size};
    return true;
}

posi_status posi_model_set(const posi_model *model, int32_t variable, posi_datum *out,
                           posi_error *err)
{
    if (variable < 0 || variable >= model->layout->nvars)
        return posi_fail(err, POSI_EINPUT, "%s has no variable %d: they run from 0 to %d",
                         model->name, variable, model->layout->nvars - 1);
    const posi_var *var = &model->layout->vars[variable];
    posi_value list;
    if (var->kind == POSI_STEP)
        return posi_datum_give(posi_list_range(1, var->size, &list, err), &list, out);
    g_auto(posi_maker) values = {.err = err};
    for (int32_t i = 0; i < var->size; i++)
        posi_put_label(&values, NULL, posi_set_label(var->set, i));
    return posi_datum_give(posi_make_list(&values, &list), &list, out);
}

const char *posi_model_measure(const posi_model *model, int32_t index)
{
    return index >= 0 && index < posi_measure_count(model) ? posi_measure_name(model, index) : NULL;
}

posi_status posi_env_choice(const posi_env *env, int64_t action, posi_datum *out, posi_error *err)
{
    const posi_spaces *spaces = posi_env_spaces(env);
    if (!posi_actions_are_listed(spaces))
        return posi_fail(err, POSI_EINPUT,
                         "the choices of %s are too many to list, so an action is a row",
                         spaces->model->name);
    POSI_TRY(posi_actions_check(spaces, &action, err));
    POSI_SCRATCH(int32_t, row, (size_t)spaces->layout->width, err);
    g_auto(posi_maker) choice = {.err = err};
    posi_decision decision = action < spaces->shape.queries ? POSI_QUERY : POSI_ACT;
    posi_actions_put(spaces, decision, &action, row);
    if (decision == POSI_QUERY)
        posi_put_query(&choice, "query", spaces->layout, row);
    else
        posi_put_act(&choice, spaces->layout, row);
    posi_value record;
    return posi_datum_give(posi_make_record(&choice, &record), &record, out);
}
