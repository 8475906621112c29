/* lists.c - The library: making and rearranging lists and records. */
#include "base/limits.h"
#include "base/process.h"
#include "base/text.h"
#include "lang/value/call.h"

#include <math.h>

/* Sets `out` to item `index` of the list being made. It is called for 0, 1, 2... in order. */
typedef posi_status item_maker(void *context, int64_t index, posi_value *out, posi_error *err);

/* `count` is a double because it may be far past the limit. Each item is a list of `width` values,
 * or 0 if it takes no memory of its own. */
static posi_status tabulate(double count, double width, item_maker *make, void *context,
                            posi_value *out, posi_error *err)
{
    if (count > POSI_MAX_LIST)
        return posi_fail(err, POSI_ELIMIT, "this list would have %s items; the limit is %d",
                         posi_number_brief(count).text, POSI_MAX_LIST);
    POSI_TRY(posi_memory_check(count * (width + 1) * sizeof(posi_value), "this list", err));
    g_auto(posi_value) list = {0};
    POSI_TRY(posi_list_new((int64_t)count, &list, err));
    for (int64_t i = 0; i < (int64_t)count; i++) {
        posi_value item;
        if (i % 4096 == 4095)
            POSI_TRY(posi_poll(err));
        POSI_TRY(make(context, i, &item, err));
        POSI_TRY(posi_list_push(&list, item, err));
    }
    *out = posi_value_steal(&list);
    return POSI_OK;
}

static posi_status share(posi_value value, posi_value *out)
{
    *out = posi_value_ref(value);
    return POSI_OK;
}

/* Check that each of a call's arguments, which are gathered in its first, has one type. */
static posi_status check_each(const posi_call *call, posi_type type, const char *wanted,
                              posi_error *err)
{
    for (int64_t i = 0; i < posi_list_count(call->args[0]); i++) {
        posi_value argument = posi_list_at(call->args[0], i);
        if (argument.type != type)
            return posi_fail(err, POSI_EINPUT,
                             "%s() takes %s, but argument %" G_GINT64_FORMAT " is %s: %s",
                             call->builtin->name, wanted, i + 1, posi_value_kind(argument),
                             posi_value_brief(argument).text);
    }
    return POSI_OK;
}

static posi_status call_len(posi_call *call, posi_value *out, posi_error *err)
{
    posi_value x = call->args[0];
    if (x.type != POSI_LIST && x.type != POSI_RECORD && x.type != POSI_STRING)
        return posi_arg_wrong(call, "x", "a list, a string or a record", err);
    int64_t length = x.type == POSI_LIST     ? posi_list_count(x)
                     : x.type == POSI_RECORD ? posi_record_count(x)
                                             : (int64_t)posi_string_characters(x);
    *out = posi_number((double)length);
    return POSI_OK;
}

static posi_status concat_strings(posi_call *call, posi_value *out, posi_error *err)
{
    POSI_TRY(check_each(call, POSI_STRING, "only lists or only strings", err));
    return posi_string_concat(call->args[0], out, err);
}

typedef struct {
    posi_value lists;
    int64_t list, skipped; /* the current list, and the items in those before it */
} chain;

static posi_status next_in_chain(void *context, int64_t index, posi_value *out,
                                 posi_error *err G_GNUC_UNUSED)
{
    chain *at = context;
    while (index - at->skipped == posi_list_count(posi_list_at(at->lists, at->list))) {
        at->skipped = index;
        at->list++;
    }
    return share(posi_list_at(posi_list_at(at->lists, at->list), index - at->skipped), out);
}

static posi_status extend_first(posi_value lists, posi_value *out, posi_error *err)
{
    g_auto(posi_value) joined = posi_value_ref(posi_list_at(lists, 0));
    for (int64_t i = 1; i < posi_list_count(lists); i++)
        POSI_TRY(posi_list_extend(&joined, posi_list_at(lists, i), err));
    *out = posi_value_steal(&joined);
    return POSI_OK;
}

static posi_status join_lists(posi_value lists, posi_value *out, posi_error *err)
{
    double count = 0;
    for (int64_t i = 0; i < posi_list_count(lists); i++)
        count += (double)posi_list_count(posi_list_at(lists, i));
    double first = count > 0 ? (double)posi_list_count(posi_list_at(lists, 0)) : 0;
    if (first >= POSI_LONG_LIST && count <= MIN(2 * first, POSI_MAX_LIST))
        return extend_first(lists, out, err);
    return tabulate(count, 0, next_in_chain, &(chain){.lists = lists}, out, err);
}

static posi_status call_concat(posi_call *call, posi_value *out, posi_error *err)
{
    posi_value parts = call->args[0];
    if (posi_list_count(parts) > 0 && posi_list_at(parts, 0).type == POSI_STRING)
        return concat_strings(call, out, err);
    if (check_each(call, POSI_LIST, "only lists or only strings", err) != POSI_OK)
        return posi_error_note(err, "to add one item, write concat(xs, [x])");
    return join_lists(parts, out, err);
}

static posi_status call_flatten(posi_call *call, posi_value *out, posi_error *err)
{
    posi_value lists;
    POSI_TRY(posi_arg_list(call, "lists", &lists, err));
    for (int64_t i = 0; i < posi_list_count(lists); i++)
        if (posi_list_at(lists, i).type != POSI_LIST)
            return posi_arg_wrong(call, "lists", "a list of lists", err);
    return join_lists(lists, out, err);
}

static posi_status from_the_end(void *context, int64_t index, posi_value *out,
                                posi_error *err G_GNUC_UNUSED)
{
    const posi_value *list = context;
    return share(posi_list_at(*list, posi_list_count(*list) - 1 - index), out);
}

static posi_status call_reverse(posi_call *call, posi_value *out, posi_error *err)
{
    posi_value list;
    POSI_TRY(posi_arg_list(call, "xs", &list, err));
    return tabulate((double)posi_list_count(list), 0, from_the_end, &list, out, err);
}

static posi_status the_same(void *context, int64_t index G_GNUC_UNUSED, posi_value *out,
                            posi_error *err G_GNUC_UNUSED)
{
    return share(*(posi_value *)context, out);
}

static posi_status call_repeat(posi_call *call, posi_value *out, posi_error *err)
{
    int64_t count;
    POSI_TRY(posi_arg_whole(call, "n", 0, INT64_C(1) << 53, &count, err));
    return tabulate((double)count, 0, the_same, &call->args[0], out, err);
}

typedef struct {
    double first, last;
    int64_t intervals;
} spacing;

static posi_status evenly_spaced(void *context, int64_t index, posi_value *out,
                                 posi_error *err G_GNUC_UNUSED)
{
    const spacing *s = context;
    /* Multiplying before dividing keeps whole steps whole, and makes 3 tenths 0.3. */
    *out = posi_number(index == 0              ? s->first
                       : index == s->intervals ? s->last
                                               : s->first + (s->last - s->first) * (double)index /
                                                                (double)s->intervals);
    return POSI_OK;
}

static posi_status read_ends(posi_call *call, spacing *out, posi_error *err)
{
    POSI_TRY(posi_arg_between(call, "low", -1e290, 1e290, &out->first, err));
    return posi_arg_between(call, "high", -1e290, 1e290, &out->last, err);
}

static posi_status call_linspace(posi_call *call, posi_value *out, posi_error *err)
{
    spacing s;
    int64_t count;
    POSI_TRY(read_ends(call, &s, err));
    POSI_TRY(posi_arg_whole(call, "n", 0, INT64_C(1) << 53, &count, err));
    s.intervals = count - 1;
    return tabulate((double)count, 0, evenly_spaced, &s, out, err);
}

static posi_status call_range(posi_call *call, posi_value *out, posi_error *err)
{
    spacing s;
    double step;
    POSI_TRY(read_ends(call, &s, err));
    POSI_TRY(posi_arg_number(call, "step", &step, err));
    if (step == 0 || !isfinite(step))
        return posi_arg_wrong(call, "step", "a finite number other than 0", err);
    /* 0.3 / 0.1 is just under 3, and the end should still be reached. */
    double exact = (s.last - s.first) / step, intervals = floor(exact + 1e-9);
    if (exact - intervals > 1e-9)
        s.last = s.first + intervals * step;
    s.intervals = (int64_t)CLAMP(intervals, 0, POSI_MAX_LIST);
    return tabulate(MAX(intervals + 1, 0), 0, evenly_spaced, &s, out, err);
}

/* Lists that each hold one item from each of `lists`, or several items from the one `list`. */
typedef struct {
    posi_value lists, list;
    int64_t width, *positions;
} tuples;

static posi_status make_tuple(const tuples *t, posi_value *out, posi_error *err)
{
    g_auto(posi_value) tuple = {0};
    POSI_TRY(posi_list_new(t->width, &tuple, err));
    for (int64_t i = 0; i < t->width; i++) {
        posi_value from = t->list.type == POSI_LIST ? t->list : posi_list_at(t->lists, i);
        POSI_TRY(posi_list_push(&tuple, posi_value_ref(posi_list_at(from, t->positions[i])), err));
    }
    *out = posi_value_steal(&tuple);
    return POSI_OK;
}

static posi_status tabulate_tuples(posi_call *call, double count, item_maker *make, tuples t,
                                   posi_value *out, posi_error *err)
{
    POSI_TRY(POSI_ARENA_NEW(&call->arena, t.positions, count ? t.width + 1 : 1, err));
    return tabulate(count, (double)t.width + 3, make, &t, out, err);
}

static posi_status next_combination(void *context, int64_t index, posi_value *out, posi_error *err)
{
    tuples *t = context;
    for (int64_t i = t->width - 1; i >= 0; i--) {
        int64_t size = posi_list_count(posi_list_at(t->lists, i));
        t->positions[i] = index % size;
        index /= size;
    }
    return make_tuple(t, out, err);
}

static posi_status call_product(posi_call *call, posi_value *out, posi_error *err)
{
    if (check_each(call, POSI_LIST, "lists", err) != POSI_OK)
        return posi_error_note(err, "to multiply numbers, write prod(xs)");
    tuples t = {.lists = call->args[0], .width = posi_list_count(call->args[0])};
    double count = 1;
    for (int64_t i = 0; i < t.width; i++)
        count = MIN(count, 1e280) * (double)posi_list_count(posi_list_at(t.lists, i));
    return tabulate_tuples(call, count, next_combination, t, out, err);
}

static posi_status next_subset(void *context, int64_t index, posi_value *out, posi_error *err)
{
    tuples *t = context;
    int64_t moved = 0;
    if (index > 0) {
        moved = t->width - 1;
        while (t->positions[moved] == posi_list_count(t->list) - t->width + moved)
            moved--;
        t->positions[moved]++;
    }
    for (int64_t i = moved + 1; i < t->width; i++)
        t->positions[i] = t->positions[i - 1] + 1;
    return make_tuple(t, out, err);
}

static posi_status call_subsets(posi_call *call, posi_value *out, posi_error *err)
{
    tuples t = {0};
    POSI_TRY(posi_arg_list(call, "xs", &t.list, err));
    POSI_TRY(posi_arg_whole(call, "k", 0, POSI_MAX_LIST, &t.width, err));
    int64_t n = posi_list_count(t.list);
    /* Each partial product is a binomial coefficient, so it is exact within the limit. */
    double count = t.width <= n;
    for (int64_t i = 0; i < MIN(t.width, n - t.width) && isfinite(count); i++)
        count = count * (double)(n - i) / (double)(i + 1);
    return tabulate_tuples(call, count, next_subset, t, out, err);
}

static posi_status next_in_step(void *context, int64_t index, posi_value *out, posi_error *err)
{
    tuples *t = context;
    for (int64_t i = 0; i < t->width; i++)
        t->positions[i] = index;
    return make_tuple(t, out, err);
}

/* The columns of the call's first argument. */
static posi_status transpose(posi_call *call, posi_value *out, posi_error *err)
{
    tuples t = {.lists = call->args[0], .width = posi_list_count(call->args[0])};
    int64_t count = t.width ? posi_list_count(posi_list_at(t.lists, 0)) : 0;
    for (int64_t i = 1; i < t.width; i++) {
        int64_t length = posi_list_count(posi_list_at(t.lists, i));
        if (length != count)
            return posi_fail(
                err, POSI_EINPUT,
                "%s() needs lists of one length, but the first has length %" G_GINT64_FORMAT
                " and number %" G_GINT64_FORMAT " has length %" G_GINT64_FORMAT,
                call->builtin->name, count, i + 1, length);
    }
    return tabulate_tuples(call, (double)count, next_in_step, t, out, err);
}

static posi_status call_zip(posi_call *call, posi_value *out, posi_error *err)
{
    POSI_TRY(check_each(call, POSI_LIST, "lists", err));
    return transpose(call, out, err);
}

static posi_status call_transpose(posi_call *call, posi_value *out, posi_error *err)
{
    posi_value rows;
    POSI_TRY(posi_arg_list(call, "M", &rows, err));
    for (int64_t i = 0; i < posi_list_count(rows); i++)
        if (posi_list_at(rows, i).type != POSI_LIST)
            return posi_arg_wrong(call, "M", "a matrix, which is a list of rows", err);
    return transpose(call, out, err);
}

static posi_status call_merge(posi_call *call, posi_value *out, posi_error *err)
{
    if (check_each(call, POSI_RECORD, "records", err) != POSI_OK)
        return posi_error_note(err, "to join lists, write concat(xs, ys)");
    g_auto(posi_maker) merged = {.err = err};
    for (int64_t i = 0; i < posi_list_count(call->args[0]); i++) {
        posi_value record = posi_list_at(call->args[0], i);
        for (int32_t j = 0; j < posi_record_count(record); j++)
            posi_put(&merged, posi_record_key(record, j), posi_record_at(record, j));
    }
    return posi_make_record(&merged, out);
}

static posi_status key_at(void *context, int64_t index, posi_value *out, posi_error *err)
{
    posi_value x = *(posi_value *)context;
    if (x.type == POSI_DISTRIBUTION)
        return share(posi_distribution_outcome(x, (int32_t)index), out);
    return posi_string_new(posi_record_key(x, (int32_t)index), -1, out, err);
}

static posi_status value_at(void *context, int64_t index, posi_value *out,
                            posi_error *err G_GNUC_UNUSED)
{
    posi_value x = *(posi_value *)context;
    if (x.type == POSI_DISTRIBUTION)
        return share(posi_number(posi_distribution_probs(x)[index]), out);
    return share(posi_record_at(x, (int32_t)index), out);
}

static posi_status list_entries(posi_call *call, item_maker *make, posi_value *out, posi_error *err)
{
    posi_value x = call->args[0];
    if (x.type != POSI_RECORD && x.type != POSI_DISTRIBUTION)
        return posi_arg_wrong(call, "x", "a record or a distribution", err);
    int32_t count = x.type == POSI_RECORD ? posi_record_count(x) : posi_distribution_count(x);
    return tabulate(count, 0, make, &x, out, err);
}

static posi_status call_keys(posi_call *call, posi_value *out, posi_error *err)
{
    return list_entries(call, key_at, out, err);
}

static posi_status call_values(posi_call *call, posi_value *out, posi_error *err)
{
    return list_entries(call, value_at, out, err);
}

const posi_builtin posi_builtins_lists[] = {
    {"len", "x", call_len, POSI_KEEPS_VARIABLES,
     "The number of items in a list, characters in a string or fields in a record."},
    {"concat", "xs...", call_concat, POSI_KEEPS_VARIABLES, "Lists, or strings, joined end to end."},
    {"flatten", "lists", call_flatten, 0, "The lists in a list, joined end to end."},
    {"reverse", "xs", call_reverse, POSI_KEEPS_VARIABLES,
     "A list from its last item to its first."},
    {"repeat", "x, n", call_repeat, POSI_KEEPS_VARIABLES, "A list of `n` copies of `x`."},
    {"range", "low, high, step = 1", call_range, 0,
     "`low`, `low + step` and so on, as far as `high` inclusive. The step may be negative."},
    {"linspace", "low, high, n", call_linspace, 0,
     "`n` evenly spaced numbers from `low` to `high`, both included."},
    {"product", "xs...", call_product, POSI_KEEPS_VARIABLES,
     "The Cartesian product: every list with one item from each argument, the first changing "
     "slowest."},
    {"subsets", "xs, k", call_subsets, POSI_KEEPS_VARIABLES,
     "Every list of `k` of the items, in their order."},
    {"zip", "xs...", call_zip, POSI_KEEPS_VARIABLES,
     "The first items of lists of one length, then their second items, and so on."},
    {"transpose", "M", call_transpose, 0, "The columns of a matrix, as rows."},
    {"merge", "records...", call_merge, POSI_KEEPS_VARIABLES,
     "One record with the fields of all. Where a name repeats, the later value wins."},
    {"keys", "x", call_keys, 0, "The names of a record's fields, or a distribution's outcomes."},
    {"values", "x", call_values, 0,
     "The values of a record's fields, or a distribution's probabilities, in the order of `keys`."},
    {0}};
