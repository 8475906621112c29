/* script_choice.c - The answers of a policy written in the language. */
#include "builtins/plan/script_choice.h"

#include "base/text.h"
#include "lang/value/array.h"
#include "model/choice.h"
#include "model/query.h"

#include <math.h>
#include <string.h>

posi_status posi_script_call(posi_interp *interp, posi_value function, int32_t count,
                             posi_value *arguments, const posi_chooser *chooser, posi_value *answer,
                             posi_error *err)
{
    const posi_external *external = posi_function_external(function);
    if (!chooser->rng && external && !external->pure) {
        posi_values_unref(arguments, count);
        return posi_fail(
            err, POSI_ELIMIT,
            "a policy with an external function that is not pure can only be simulated");
    }
    uint64_t draws = posi_interp_draws(interp);
    gsl_rng *outer = posi_interp_swap_stream(interp, chooser->rng);
    posi_status status =
        posi_interp_call_taking(interp, function, count, arguments, NULL, answer, err);
    posi_interp_swap_stream(interp, outer);
    if (status == POSI_OK && !chooser->rng && posi_interp_draws(interp) != draws)
        return posi_fail(err, POSI_ELIMIT, "a policy that calls draw() can only be simulated");
    return status;
}

posi_status posi_script_settle(posi_value *value, posi_chooser *chooser, posi_error *err)
{
    if (value->type != POSI_DISTRIBUTION)
        return POSI_OK;
    int32_t index = 0;
    if (chooser->rarest)
        *chooser->rarest = fmin(*chooser->rarest, posi_distribution_least(*value));
    if (chooser->rng)
        POSI_TRY(posi_distribution_draw(*value, chooser->rng, &index, err));
    else
        index =
            posi_choose(chooser, posi_distribution_count(*value), posi_distribution_probs(*value));
    *value = posi_distribution_outcome(*value, index);
    return POSI_OK;
}

static posi_status add_position(const posi_layout *layout, posi_value position, int32_t *row,
                                posi_error *err)
{
    int32_t count = posi_layout_count(layout, POSI_QUERIED);
    if (position.type != POSI_NUMBER || position.number != floor(position.number) ||
        position.number < 1 || position.number > count)
        return posi_fail(err, POSI_EINPUT,
                         "the policy's query has %s, but positions run from 1 to %d",
                         posi_value_brief(position).text, count);
    int32_t *bit = &row[layout->first[POSI_QUERIED] + (int32_t)position.number - 1];
    if (*bit)
        return posi_fail(err, POSI_EINPUT, "the policy's query has the position %g twice",
                         position.number);
    *bit = 1;
    return POSI_OK;
}

static posi_status read_probe(const posi_layout *layout, posi_value answer, int32_t *row,
                              posi_error *err)
{
    int32_t way = posi_value_find(layout->ways, answer);
    if (way >= 0) {
        posi_probe_put(layout, way, row);
        return POSI_OK;
    }
    g_autoptr(GString) set = g_string_new(NULL);
    posi_set_append(set, layout->ways);
    return posi_fail(err, POSI_EINPUT, "the policy's query is %s, but it must be a value of %s: %s",
                     posi_value_brief(answer).text, posi_probe_name(layout), set->str);
}

posi_status posi_script_query(const posi_layout *layout, posi_value answer, int32_t *row,
                              posi_chooser *chooser, posi_error *err)
{
    POSI_TRY(posi_script_settle(&answer, chooser, err));
    if (answer.type == POSI_NONE && posi_choice_count(layout, POSI_QUERY, row) == 1) {
        posi_choice_put(layout, POSI_QUERY, 0, row);
        return POSI_OK;
    }
    if (layout->ways)
        return read_probe(layout, answer, row, err);
    if (answer.type == POSI_NONE) {
        posi_fail(err, POSI_EINPUT, "the policy gives no query, but the model needs one");
        return posi_error_note(err, "its `query` must return a position or a list of them");
    }
    int64_t size = answer.type == POSI_LIST ? posi_list_count(answer) : 1;
    if (size < layout->query_min || size > layout->query_max)
        return posi_fail(err, POSI_EINPUT, "the policy's query is %s, but the model queries %s %d",
                         posi_value_brief(answer).text,
                         layout->query_min == layout->query_max ? "exactly"
                         : size < layout->query_min             ? "at least"
                                                                : "at most",
                         size < layout->query_min ? layout->query_min : layout->query_max);
    POSI_EACH (bit, layout, POSI_QUERIED)
        row[bit] = 0;
    for (int64_t i = 0; i < size; i++)
        POSI_TRY(add_position(layout, answer.type == POSI_LIST ? posi_list_at(answer, i) : answer,
                              row, err));
    return POSI_OK;
}

static posi_status refuse_field(const posi_layout *layout, const char *name, posi_error *err)
{
    posi_guess guess = {.word = name};
    for (int32_t var = 0; var < layout->first[POSI_VISIBLE]; var++) {
        if (posi_kind_is_act(layout->vars[var].kind) && strcmp(layout->vars[var].base, name) == 0)
            return POSI_OK;
        if (posi_kind_is_act(layout->vars[var].kind))
            posi_guess_offer(&guess, layout->vars[var].base);
    }
    posi_fail(err, POSI_EINPUT,
              "the policy's act has `%s`, which is not the model's pick or action", name);
    if (g_strcmp0(name, posi_probe_name(layout)) == 0)
        return posi_error_note(err, "the probe is chosen before the act: policy(query = ...)");
    return guess.best ? posi_error_note(err, "did you mean `%s`?", guess.best) : err->status;
}

/* Whether `list` has more items than the array that `var` is the last member of. The members of two
 * arrays may have been declared in turn. */
static bool has_surplus(const posi_layout *layout, int32_t var, posi_value list)
{
    const posi_var *v = &layout->vars[var];
    for (int32_t later = var + 1; later < layout->first[POSI_VISIBLE]; later++)
        if (strcmp(layout->vars[later].base, v->base) == 0)
            return false;
    int64_t members = 0;
    POSI_EACH (other, layout, POSI_ACTION)
        members += strcmp(layout->vars[other].base, v->base) == 0;
    return posi_array_count(list, posi_var_depth(v)) != members;
}

static posi_status read_choice(const posi_layout *layout, int32_t var, posi_value given,
                               int32_t *row, posi_chooser *chooser, posi_error *err)
{
    const posi_var *v = &layout->vars[var];
    posi_value value;
    if (!posi_array_find(given, v->indices, &value) ||
        (v->indices && has_surplus(layout, var, given)))
        return posi_fail(err, POSI_EINPUT,
                         "the policy's `%s` is %s, but it must be a list%s with a value for each "
                         "member",
                         v->base, posi_value_brief(given).text,
                         posi_var_depth(v) > 1 ? " of lists," : "");
    POSI_TRY(posi_script_settle(&value, chooser, err));
    if ((row[var] = posi_value_find(v->set, value)) >= 0)
        return POSI_OK;
    g_autoptr(GString) set = g_string_new(NULL);
    posi_set_append(set, v->set);
    return posi_fail(err, POSI_EINPUT, "the policy's `%s` is %s, which is not in its set %s",
                     v->name, posi_value_brief(value).text, set->str);
}

/* Check the pick against the query, or fill it in if the query leaves no choice. */
static posi_status settle_pick(const posi_layout *layout, int32_t var, int32_t *row,
                               posi_error *err)
{
    const int32_t *bits = row + layout->first[POSI_QUERIED];
    int32_t count = posi_layout_count(layout, POSI_QUERIED), size = 0, only = count;
    for (int32_t i = 0; i < count; i++) {
        size += bits[i];
        only = bits[i] ? i : only;
    }
    if (row[var] == POSI_UNSEEN && size <= 1)
        row[var] = only;
    if (row[var] == POSI_UNSEEN || (row[var] < count ? bits[row[var]] : size == 0))
        return POSI_OK;
    g_autoptr(GString) text = g_string_new(NULL);
    posi_layout_append(text, layout, var, row[var]);
    posi_fail(err, POSI_EINPUT, "the policy picks %s, which is not in its query", text->str);
    return posi_error_note(err, "a pick is one of the positions in view.now.query");
}

posi_status posi_script_act(const posi_layout *layout, posi_value answer, int32_t *row,
                            posi_chooser *chooser, posi_error *err)
{
    POSI_TRY(posi_script_settle(&answer, chooser, err));
    if (answer.type != POSI_RECORD && answer.type != POSI_NONE) {
        posi_fail(err, POSI_EINPUT, "the policy's act must be a record, but it is %s",
                  posi_value_brief(answer).text);
        return posi_error_note(err, "name the pick and each action, as in {c = 2, a = \"send\"}");
    }
    int32_t nfields = answer.type == POSI_RECORD ? posi_record_count(answer) : 0;
    for (int32_t i = 0; i < nfields; i++)
        POSI_TRY(refuse_field(layout, posi_record_key(answer, i), err));
    if (nfields == 0 && layout->legality && posi_choice_count(layout, POSI_ACT, row) == 1) {
        posi_choice_put(layout, POSI_ACT, 0, row);
        return POSI_OK;
    }
    for (int32_t var = 0; var < layout->first[POSI_VISIBLE]; var++) {
        const posi_var *v = &layout->vars[var];
        if (!posi_kind_is_act(v->kind))
            continue;
        int32_t field = nfields > 0 ? posi_record_find(answer, v->base) : -1;
        row[var] = v->size == 1 ? 0 : POSI_UNSEEN;
        if (field >= 0)
            POSI_TRY(read_choice(layout, var, posi_record_at(answer, field), row, chooser, err));
        if (v->kind == POSI_PICK)
            POSI_TRY(settle_pick(layout, var, row, err));
        if (row[var] != POSI_UNSEEN)
            continue;
        posi_fail(err, POSI_EINPUT, "the policy does not choose `%s`", v->base);
        return posi_error_note(err, "its `act` must return a record such as {%s = ...}", v->base);
    }
    return POSI_OK;
}
