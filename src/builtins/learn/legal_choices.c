/* legal_choices.c - legal_queries() and legal_acts(), for learners and policies in the language. */
#include "builtins/data/cells.h"
#include "builtins/data/episodes.h"
#include "builtins/learn/script_learner.h"
#include "model/allowed.h"

#include <string.h>

enum { MOST_CELLS = 10000000 };

static posi_status read_layout(posi_call *call, const posi_layout **out, posi_error *err)
{
    posi_value shape = posi_arg(call, "shape");
    const posi_model *model = NULL;
    if (shape.type == POSI_MODEL || shape.type == POSI_FUNCTION)
        POSI_TRY(posi_arg_model(call, "shape", &model, err));
    *out = model ? model->layout : posi_shape_value_layout(shape);
    return *out ? POSI_OK
                : posi_arg_wrong(call, "shape",
                                 "a model, or the shape that a learner's `init` is given", err);
}

static posi_status require(posi_call *call, const posi_layout *layout, const int32_t *row,
                           int32_t var, posi_error *err)
{
    if (row[var] != POSI_UNSEEN)
        return POSI_OK;
    return posi_arg_fail(call, "row", err, "the legal choices depend on %s, which the row lacks",
                         layout->vars[var].name);
}

/* A row may show nothing but its step, which a table of episodes may not. */
static posi_status read_given(posi_call *call, const posi_layout *layout, posi_value given,
                              int32_t *row, posi_error *err)
{
    for (int32_t i = 0; i < posi_record_count(given); i++)
        if (posi_record_at(given, i).type != POSI_NONE &&
            strcmp(posi_record_key(given, i), "step") != 0 &&
            strcmp(posi_record_key(given, i), "episode") != 0)
            return posi_read_row(layout, given, row, err);
    posi_value step = posi_record_get(given, "step");
    posi_unset_all(row, layout->nvars);
    if (step.type == POSI_NONE)
        return POSI_OK;
    if (step.type != POSI_NUMBER || !(step.number >= 1 && step.number <= layout->horizon) ||
        step.number != (int32_t)step.number)
        return posi_arg_fail(call, "row", err,
                             "the row's `step` must be a whole number from 1 to the horizon");
    row[0] = (int32_t)step.number - 1;
    return POSI_OK;
}

/* The row must show all that the decision depends on. */
static posi_status check_row(posi_call *call, const posi_layout *layout, posi_decision decision,
                             int32_t *row, posi_error *err)
{
    int32_t bits = layout->first[POSI_QUERIED], count;
    const int32_t *given = posi_allowed_given(layout, &count);
    for (int32_t i = 0; i < count; i++)
        POSI_TRY(require(call, layout, row, given[i], err));
    if (decision == POSI_QUERY)
        return POSI_OK;
    if (posi_layout_count(layout, POSI_QUERIED) > 0 && row[bits] == POSI_UNSEEN) {
        if (posi_choice_count(layout, POSI_QUERY, row) > 1)
            return posi_arg_fail(call, "row", err,
                                 "the legal acts depend on the `query`, which the row lacks");
        posi_choice_put(layout, POSI_QUERY, 0, row);
    }
    POSI_TRY(posi_arg_locate(call, "row", posi_choice_check(layout, POSI_QUERY, row, err), err));
    g_auto(posi_allowed) allowed = {.layout = layout};
    posi_layout_forget(layout, POSI_PICK, row);
    posi_layout_forget(layout, POSI_ACTION, row);
    POSI_TRY(posi_allowed_trace(&allowed, row, err));
    for (int32_t i = 0; i < allowed.nmet; i++) {
        const posi_var *var = &layout->vars[allowed.met[i]];
        if (!posi_kind_is_act(var->kind) && (var->kind != POSI_HIDDEN || row[bits + var->position]))
            POSI_TRY(require(call, layout, row, allowed.met[i], err));
    }
    return POSI_OK;
}

posi_status posi_call_legal(posi_call *call, posi_value *out, posi_error *err)
{
    posi_decision decision = strcmp(call->builtin->name, "legal_acts") == 0 ? POSI_ACT : POSI_QUERY;
    const posi_layout *layout;
    posi_value given = {0};
    POSI_TRY(read_layout(call, &layout, err));
    POSI_TRY(posi_arg_record(call, "row", &given, err));
    POSI_SCRATCH(int32_t, row, layout->nvars, err);
    POSI_TRY(read_given(call, layout, given, row, err));
    POSI_TRY(check_row(call, layout, decision, row, err));
    double count = posi_choice_count(layout, decision, row);
    if (count * layout->first[POSI_VISIBLE] > MOST_CELLS) {
        posi_fail(err, POSI_ELIMIT, "the %.6g legal %s are too many to list", count,
                  decision == POSI_ACT ? "acts" : "queries");
        return posi_error_note(err, "the policy random() draws among them without a list");
    }
    g_auto(posi_maker) list = {.err = err}, act = {.err = err};
    POSI_EACH_CHOICE (layout, decision, row) {
        if (decision == POSI_QUERY) {
            posi_put_query(&list, NULL, layout, row);
        } else if (posi_choice_is_legal(layout, POSI_ACT, row)) {
            posi_put_act(&act, layout, row);
            posi_put_record(&list, NULL, &act);
        }
    }
    return posi_make_list(&list, out);
}
