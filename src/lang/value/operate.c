/* operate.c - Arithmetic, comparison and conditions. */
#include "lang/value/operate.h"

#include "base/text.h"
#include "lang/value/cells.h"
#include "lang/value/tape.h"

#include <math.h>
#include <string.h>

static const double LARGEST_WHOLE = 0x1p53;

static posi_status advise_on_distribution(posi_error *err)
{
    return posi_error_note(err, "in a model, draw it first, as in noise z : Set ~ ..., and use z; "
                                "in a script, use draw(d), prob(d, v) or mean(d)");
}

static posi_status refuse(posi_op op, posi_value left, posi_value right, posi_error *err)
{
    posi_fail(err, POSI_EINPUT, "'%s' cannot be used on %s and %s: %s %s %s", posi_op_text(op),
              posi_value_kind(left), posi_value_kind(right), posi_value_brief(left).text,
              posi_op_text(op), posi_value_brief(right).text);
    int lists = (left.type == POSI_LIST) + (right.type == POSI_LIST);
    bool numeric = posi_is_numeric(left) || posi_is_numeric(right);
    if (left.type == POSI_DISTRIBUTION || right.type == POSI_DISTRIBUTION)
        return advise_on_distribution(err);
    if (left.type == POSI_POSITION || right.type == POSI_POSITION)
        return posi_error_note(err, "the outcomes of categorical() stand for members of a rule's "
                                    "set; to compute with outcomes, use weighted(xs, ps)");
    if (op == POSI_OP_IN)
        return posi_error_note(err, "'in' looks for an item in a list, or for a string in a "
                                    "string or among a record's fields");
    if (left.type == POSI_FUNCTION || right.type == POSI_FUNCTION)
        return posi_error_note(err, "to use the result of a function, call it: %s(...)",
                               posi_function_name(left.type == POSI_FUNCTION ? left : right));
    if (op == POSI_OP_ADD && lists == 1)
        return posi_error_note(err, "to add an item, write concat(xs, [x]); to add to each item, "
                                    "[x + c for x in xs]");
    if (op == POSI_OP_MUL && lists == 2)
        return posi_error_note(err, "matmul(A, B) is the matrix or dot product; item by item, "
                                    "write [xs[i] * ys[i] for i in 1..len(xs)]");
    if (lists == 1 && numeric)
        return posi_error_note(err, "to do this to each item, write [%s for x in xs]",
                               left.type == POSI_LIST ? "x ... c" : "c ... x");
    if (op == POSI_OP_ADD && (left.type == POSI_STRING || right.type == POSI_STRING))
        return posi_error_note(err, "to join text, write concat(a, b) or format(\"{} {}\", a, b); "
                                    "for a variable's position in its set, index(x)");
    if (left.type == POSI_STRING || right.type == POSI_STRING)
        return posi_error_note(err, "a named value is not a number or in any order: compare it "
                                    "with ==, or use its position, index(x)");
    if (left.type == POSI_RECORD || right.type == POSI_RECORD)
        return posi_error_note(err, "use one of the record's fields, as in r.name");
    if (left.type == POSI_NONE || right.type == POSI_NONE)
        return posi_error_note(err, "none is a value that is missing or unseen, or the result of a "
                                    "function without a return; test for it with x == none");
    return POSI_EINPUT;
}

static posi_status calculate(posi_op op, double a, double b, posi_value *out, posi_error *err)
{
    if ((b == 0 && (op == POSI_OP_DIV || op == POSI_OP_MOD)) ||
        (op == POSI_OP_POW && a == 0 && b < 0)) {
        posi_fail(err, POSI_EINPUT, "division by zero: %s %s %s", posi_number_brief(a).text,
                  posi_op_text(op), posi_number_brief(b).text);
        return posi_error_note(err, "give that case its own value: if b == 0 then ... else a / b");
    }
    double result = posi_calculate(op, a, b);
    if (isnan(result))
        return posi_fail(err, POSI_EINPUT,
                         op == POSI_OP_POW ? "(%s) %s %s is not defined"
                                           : "%s %s %s is not defined",
                         posi_number_brief(a).text, posi_op_text(op), posi_number_brief(b).text);
    *out = posi_number(result);
    return POSI_OK;
}

static posi_value item_or_self(posi_value value, int64_t index)
{
    return value.type == POSI_LIST ? posi_cell_item(value, index) : value;
}

static posi_status item_by_item(posi_op op, posi_value left, posi_value right, posi_value *out,
                                posi_error *err)
{
    int64_t count = posi_list_count(left.type == POSI_LIST ? left : right);
    if (right.type == POSI_LIST && posi_list_count(right) != count) {
        posi_fail(err, POSI_EINPUT,
                  "'%s' needs lists of one length, but these have lengths %" G_GINT64_FORMAT
                  " and %" G_GINT64_FORMAT,
                  posi_op_text(op), count, posi_list_count(right));
        return posi_error_note(err, "it works item by item; to join lists, write concat(xs, ys)");
    }
    g_auto(posi_value) list = {0};
    POSI_TRY(posi_list_new(count, &list, err));
    for (int64_t i = 0; i < count; i++) {
        posi_value a = item_or_self(left, i), b = item_or_self(right, i);
        posi_value item = posi_number(posi_is_numeric(a) && posi_is_numeric(b)
                                          ? posi_calculate(op, a.number, b.number)
                                          : NAN);
        if (isnan(item.number))
            POSI_TRY(posi_operate(op, a, b, &item, err));
        POSI_TRY(posi_cell_push(&list, item, err));
    }
    *out = posi_value_steal(&list);
    return POSI_OK;
}

/* The values are the operator and its operands. */
static posi_status operate_again(posi_interp *interp G_GNUC_UNUSED, int32_t count G_GNUC_UNUSED,
                                 const posi_value *values, posi_value *out, posi_error *err)
{
    return posi_operate((posi_op)values[0].number, values[1], values[2], out, err);
}

static posi_tape *tape_of(posi_value left, posi_value right)
{
    posi_tape *tape = posi_tape_within(left);
    return tape ? tape : posi_tape_within(right);
}

static posi_status record(posi_op op, posi_value left, posi_value right, posi_value *out,
                          posi_error *err)
{
    return posi_tape_record(tape_of(left, right), operate_again, 3,
                            (posi_value[]){posi_number(op), left, right}, out, err);
}

static posi_status arithmetic(posi_op op, posi_value left, posi_value right, posi_value *out,
                              posi_error *err)
{
    if (posi_is_numeric(left) && posi_is_numeric(right))
        return calculate(op, left.number, right.number, out, err);
    int numbers = posi_acts_as_number(left) + posi_acts_as_number(right);
    if (numbers == 2)
        return record(op, left, right, out, err);
    int lists = (left.type == POSI_LIST) + (right.type == POSI_LIST);
    if (((op == POSI_OP_ADD || op == POSI_OP_SUB) && lists == 2) ||
        ((op == POSI_OP_MUL || op == POSI_OP_DIV) && lists == 1 && numbers == 1))
        return item_by_item(op, left, right, out, err);
    return refuse(op, left, right, err);
}

static bool holds(posi_value list, posi_value item)
{
    int64_t count = posi_list_count(list);
    if (posi_list_is_range(list) && count > 0) {
        double offset = posi_is_numeric(item) ? item.number - posi_list_at(list, 0).number : -1;
        return offset >= 0 && offset < (double)count &&
               posi_list_at(list, (int64_t)offset).number == item.number;
    }
    for (int64_t i = 0; i < count; i++)
        if (posi_value_equal(posi_list_at(list, i), item))
            return true;
    return false;
}

static posi_status contains(posi_value item, posi_value within, posi_value *out, posi_error *err)
{
    if (within.type == POSI_LIST)
        *out = posi_bool(holds(within, item));
    else if (item.type == POSI_STRING && within.type == POSI_STRING)
        *out = posi_bool(strstr(posi_string_text(within), posi_string_text(item)));
    else if (item.type == POSI_STRING && within.type == POSI_RECORD)
        *out = posi_bool(posi_record_seek(within, item) >= 0);
    else
        return refuse(POSI_OP_IN, item, within, err);
    return POSI_OK;
}

posi_status posi_operate(posi_op op, posi_value left, posi_value right, posi_value *out,
                         posi_error *err)
{
    if (op <= POSI_OP_POW)
        return arithmetic(op, left, right, out, err);
    if (tape_of(left, right))
        return record(op, left, right, out, err);
    if (posi_is_undrawn(left) || posi_is_undrawn(right))
        return refuse(op, left, right, err);
    if (op == POSI_OP_IN)
        return contains(left, right, out, err);
    if (op == POSI_OP_EQ || op == POSI_OP_NE) {
        *out = posi_bool(posi_value_equal(left, right) == (op == POSI_OP_EQ));
        return POSI_OK;
    }
    /* Strings have no order here: with {low, medium, high}, the alphabet's would be a trap. */
    if (!posi_is_numeric(left) || !posi_is_numeric(right))
        return refuse(op, left, right, err);
    *out = posi_bool(posi_numbers_compare(op, left.number, right.number));
    return POSI_OK;
}

posi_status posi_operate_negate(posi_value operand, posi_value *out, posi_error *err)
{
    if (posi_acts_as_number(operand) || operand.type == POSI_LIST)
        return arithmetic(POSI_OP_MUL, posi_number(-1), operand, out, err);
    posi_fail(err, POSI_EINPUT, "'-' cannot be used on %s: %s", posi_value_kind(operand),
              posi_value_brief(operand).text);
    return operand.type == POSI_DISTRIBUTION ? advise_on_distribution(err) : POSI_EINPUT;
}

static posi_status range_end(posi_value end, double *out, posi_error *err)
{
    if (posi_is_numeric(end) && fabs(end.number) >= LARGEST_WHOLE) {
        posi_fail(err, POSI_ELIMIT, "a range cannot reach %s; the limit is 2^53 - 1",
                  posi_value_brief(end).text);
        return posi_error_note(err, "for a loop without a fixed end, use 'while'");
    }
    if (posi_is_numeric(end) && posi_is_whole(end.number)) {
        *out = rint(end.number) + 0.0;
        return POSI_OK;
    }
    posi_fail(err, POSI_EINPUT, "the ends of a range are whole numbers, but this is %s: %s",
              posi_value_kind(end), posi_value_brief(end).text);
    if (end.type == POSI_NUMBER)
        return posi_error_note(err, "round it with floor(x), or write range(low, high, step)");
    return end.type == POSI_LIST ? posi_error_note(err, "for its length, write len(xs)")
                                 : POSI_EINPUT;
}

posi_status posi_operate_range(posi_value low, posi_value high, posi_value *out, posi_error *err)
{
    double first = 0, last = 0;
    POSI_TRY(range_end(low, &first, err));
    POSI_TRY(range_end(high, &last, err));
    if (last - first >= LARGEST_WHOLE)
        return posi_fail(err, POSI_ELIMIT, "this range is longer than the limit of 2^53");
    return posi_list_range(first, (int64_t)(last - first) + 1, out, err);
}

posi_status posi_operate_truth(posi_value value, bool *out, posi_error *err)
{
    if (posi_is_numeric(value) && (value.number == 0 || value.number == 1)) {
        *out = value.number != 0;
        return POSI_OK;
    }
    posi_fail(err, POSI_EINPUT, "a condition must be true or false, but this is %s%s%s",
              posi_value_kind(value), value.type == POSI_NONE ? "" : ": ",
              value.type == POSI_NONE ? "" : posi_value_brief(value).text);
    if (value.type == POSI_DISTRIBUTION)
        return advise_on_distribution(err);
    if (value.type == POSI_LIST)
        return posi_error_note(err, "write all(xs), any(xs) or len(xs) > 0");
    if (value.type == POSI_RECORD)
        return posi_error_note(err, "test one of its fields, as in r.holds");
    return posi_error_note(err, "write each comparison in full: x == a or x == b; or x in [a, b]");
}
