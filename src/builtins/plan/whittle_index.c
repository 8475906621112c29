/* whittle_index.c - The builtin that gives one arm's index. */
#include "builtins/plan/belief_argument.h"
#include "builtins/plan/plan.h"
#include "lang/value/array.h"
#include "plan/arms/index.h"
#include "plan/arms/whittle.h"

#include <math.h>

typedef struct {
    posi_call *call;
    const posi_layout *layout;
    const posi_arm_codes *codes;
    int32_t count;
    const double **marginals; /* by the arm's sub-states, the visible ones first */
} arm_reader;

static const posi_digit *digit_at(const posi_arm_codes *codes, int32_t i)
{
    return i < codes->visible.count ? &codes->visible.digits[i]
                                    : &codes->hidden.digits[i - codes->visible.count];
}

static const posi_var *state_at(const arm_reader *r, int32_t i)
{
    return &r->layout->vars[digit_at(r->codes, i)->var];
}

static int32_t count_members(const arm_reader *r, const char *array)
{
    int32_t count = 0;
    for (int32_t i = 0; i < r->count; i++)
        count += strcmp(state_at(r, i)->base, array) == 0;
    return count;
}

/* A sub-state goes by its array's name, unless the arm has several members of that. */
static const char *key_of(const arm_reader *r, int32_t i)
{
    const posi_var *var = state_at(r, i);
    return count_members(r, var->base) == 1 ? var->base : var->name;
}

static posi_status note_fields(const arm_reader *r, posi_error *err)
{
    g_autoptr(GString) fields = g_string_new(NULL);
    for (int32_t i = 0; i < r->count; i++)
        if (i == 0 || strcmp(state_at(r, i)->base, state_at(r, i - 1)->base) != 0)
            g_string_append_printf(fields, "%s%s = ...", i > 0 ? ", " : "", state_at(r, i)->base);
    return posi_error_note(
        err,
        "give a record such as {%s}, with a value for each visible sub-state, and "
        "a value or a distribution for each hidden one",
        fields->str);
}

/* A field for the whole of an array, as `choices` takes it. Other arms' items are passed over. */
static posi_status read_array(arm_reader *r, const char *name, posi_value value, posi_error *err)
{
    g_auto(posi_maker) maker = {.err = err};
    g_auto(posi_value) record = {0};
    posi_given *given;
    int32_t count;
    posi_put(&maker, name, value);
    POSI_TRY(posi_make_record(&maker, &record));
    POSI_TRY(posi_arg_beliefs(r->call, r->layout, record, &given, &count, err));
    for (int32_t k = 0; k < count; k++)
        for (int32_t i = 0; i < r->count; i++)
            r->marginals[i] =
                given[k].vars[0] == digit_at(r->codes, i)->var ? given[k].probs : r->marginals[i];
    return POSI_OK;
}

static int32_t array_length(const posi_layout *layout, const char *array)
{
    int32_t count = 0;
    for (int32_t v = 0; v < layout->width; v++)
        count +=
            posi_kind_is_state(layout->vars[v].kind) && strcmp(layout->vars[v].base, array) == 0;
    return count;
}

/* A field holds the belief about the arm's own member of an array, or a list for its own members,
 * or a list for the whole array. A list of probabilities is read as the first. */
static posi_status read_field(arm_reader *r, const char *name, posi_value value, posi_error *err)
{
    int32_t members = count_members(r, name), item = 0;
    bool listed = value.type == POSI_LIST && posi_list_count(value) == members && members > 1;
    for (int32_t i = 0; i < r->count; i++) {
        const posi_var *var = state_at(r, i);
        if (strcmp(name, var->name) != 0 &&
            (strcmp(name, var->base) != 0 || (members > 1 && !listed)))
            continue;
        double *probs;
        posi_status status = posi_arg_marginal(
            r->call, var, listed ? posi_list_at(value, item++) : value, &probs, err);
        if (status == POSI_EINPUT && var->member > 0 && value.type == POSI_LIST && !listed &&
            posi_array_count(value, posi_var_depth(var)) == array_length(r->layout, name)) {
            posi_error_clear(err);
            break;
        }
        POSI_TRY(status);
        r->marginals[i] = probs;
        if (!listed || item == members)
            return POSI_OK;
    }
    if (members == 0 && value.type != POSI_LIST && array_length(r->layout, name) > 0) {
        posi_arg_fail(r->call, "belief", err, "this arm has no sub-state in %s", name);
        return note_fields(r, err);
    }
    return read_array(r, name, value, err);
}

static posi_status read_marginals(arm_reader *r, posi_error *err)
{
    posi_value belief = posi_arg(r->call, "belief");
    POSI_TRY(POSI_ARENA_NEW(&r->call->arena, r->marginals, r->count, err));
    if (belief.type != POSI_RECORD && r->count == 1)
        return posi_arg_marginal(r->call, state_at(r, 0), belief, (double **)r->marginals, err);
    for (int32_t i = 0; belief.type == POSI_RECORD && i < posi_record_count(belief); i++)
        POSI_TRY(read_field(r, posi_record_key(belief, i), posi_record_at(belief, i), err));
    for (int32_t i = 0; i < r->count; i++) {
        if (r->marginals[i])
            continue;
        posi_arg_fail(r->call, "belief", err, "this arm has %d sub-states, and the belief lacks %s",
                      r->count, state_at(r, i)->name);
        return note_fields(r, err);
    }
    return POSI_OK;
}

static posi_status join_marginals(const arm_reader *r, int32_t *visible, double *belief,
                                  posi_error *err)
{
    const posi_arm_codes *codes = r->codes;
    *visible = 0;
    posi_fill(belief, codes->hidden.size, 1);
    for (int32_t i = 0; i < r->count; i++) {
        const posi_digit *digit = digit_at(codes, i);
        int32_t value = 0;
        for (int32_t x = 0; i >= codes->visible.count && x < codes->hidden.size; x++)
            belief[x] *= r->marginals[i][posi_digit_of(digit, x)];
        if (i >= codes->visible.count)
            continue;
        while (r->marginals[i][value] == 0)
            value++;
        if (r->marginals[i][value] < 1)
            return posi_arg_fail(
                r->call, "belief", err,
                "%s is visible, so its index needs its value and not a distribution",
                state_at(r, i)->name);
        *visible += value * digit->stride;
    }
    return POSI_OK;
}

/* In the form of a belief: probabilities for an arm of one sub-state, and otherwise a record. */
static posi_status put_witness(posi_maker *result, const arm_reader *r,
                               const posi_index_result *found)
{
    const posi_arm_codes *codes = r->codes;
    g_auto(posi_maker) record = {.err = result->err};
    for (int32_t i = 0; i < r->count; i++) {
        const posi_digit *digit = digit_at(codes, i);
        posi_maker *into = r->count == 1 ? result : &record;
        const char *key = r->count == 1 ? "witness" : key_of(r, i);
        if (i < codes->visible.count) {
            posi_put_label(
                into, key,
                posi_set_label(state_at(r, i)->set, posi_digit_of(digit, found->visible)));
            continue;
        }
        POSI_SCRATCH(double, probs, digit->size, result->err);
        for (int32_t x = 0; x < codes->hidden.size; x++)
            probs[posi_digit_of(digit, x)] += found->belief[x];
        posi_put_numbers(into, key, probs, digit->size);
    }
    if (r->count > 1)
        posi_put_record(result, "witness", &record);
    return POSI_OK;
}

posi_status posi_call_whittle_index(posi_call *call, posi_value *out, posi_error *err)
{
    const posi_model *model;
    g_autoptr(posi_arm_tables) tables = NULL;
    int64_t position = 1;
    POSI_TRY(posi_arg_model(call, "m", &model, err));
    POSI_TRY(posi_index_tables(model, &tables, err));
    /* The arms are listed in the order of their query positions. */
    POSI_TRY(posi_arg_whole(call, "position", 1, tables->arms->count, &position, err));
    const posi_arm_codes *codes = &tables->codes[position - 1];
    arm_reader r = {call, model->layout, codes,
                    .count = codes->visible.count + codes->hidden.count};
    POSI_SCRATCH(double, belief, 2 * (size_t)codes->hidden.size, err);
    posi_index_result found = {.belief = belief + codes->hidden.size};
    int32_t visible;
    POSI_TRY(read_marginals(&r, err));
    POSI_TRY(join_marginals(&r, &visible, belief, err));
    POSI_TRY(posi_whittle_index(tables, (int32_t)position - 1, visible, belief, &found, err));
    g_auto(posi_maker) result = {.err = err};
    posi_put_number(&result, "index", found.index);
    posi_put_bool(&result, "indexable", found.indexable);
    if (found.indexable)
        posi_put(&result, "witness", posi_none());
    else
        POSI_TRY(put_witness(&result, &r, &found));
    posi_put_number(&result, "discount", posi_whittle_discount(model->layout));
    if (!isnan(found.error))
        posi_put_number(&result, "error", found.error);
    return posi_make_record(&result, out);
}
