/* shortcut.c - Small expressions on plain numbers, without statuses or reference counts. */
#include "lang/eval/shortcut.h"

#include "lang/value/operate.h"

#include <string.h>

/* Each part of an expression that gives up is tried again, so this bounds the waste. */
enum { MOST_NODES = 48 };

typedef double computer(const posi_shortcut *shortcut, const posi_value *slots);

/* Operands. Where `flat` is set, neither is a shortcut: the code then makes no call, and so saves
 * no registers. */

POSI_IN_LINE double number_in(const posi_value *value)
{
    return G_LIKELY(value && posi_is_numeric(*value)) ? value->number : NAN;
}

POSI_IN_LINE double number_of(const posi_operand *operand, const posi_value *slots, bool flat)
{
    if (!flat && operand->inner)
        return operand->inner->number(operand->inner, slots);
    return number_in(operand->slot >= 0 ? &slots[operand->slot] : &operand->constant);
}

/* Of an operand that has one. */
POSI_IN_LINE const posi_value *place_of(const posi_operand *operand, const posi_value *slots,
                                        bool flat)
{
    if (!flat && operand->inner)
        return operand->inner->place(operand->inner, slots);
    return operand->slot >= 0 ? &slots[operand->slot] : &operand->constant;
}

static bool has_place(const posi_operand *operand)
{
    return !operand->inner || operand->inner->place;
}

/* Operators */

POSI_IN_LINE double operate(posi_op op, const posi_shortcut *s, const posi_value *slots, bool flat)
{
    double a = number_of(&s->left, slots, flat), b = number_of(&s->right, slots, flat);
    if (op >= POSI_OP_POW && G_UNLIKELY(isunordered(a, b)))
        return NAN;
    return op <= POSI_OP_POW ? posi_calculate(op, a, b) : posi_numbers_compare(op, a, b) ? 1 : 0;
}

#define OPERATOR(name, op)                                                                         \
    static double name(const posi_shortcut *s, const posi_value *slots)                            \
    {                                                                                              \
        return operate(op, s, slots, false);                                                       \
    }                                                                                              \
    static double name##_flat(const posi_shortcut *s, const posi_value *slots)                     \
    {                                                                                              \
        return operate(op, s, slots, true);                                                        \
    }

OPERATOR(add, POSI_OP_ADD)
OPERATOR(subtract, POSI_OP_SUB)
OPERATOR(multiply, POSI_OP_MUL)
OPERATOR(divide, POSI_OP_DIV)
OPERATOR(modulo, POSI_OP_MOD)
OPERATOR(power, POSI_OP_POW)
OPERATOR(equal, POSI_OP_EQ)
OPERATOR(unequal, POSI_OP_NE)
OPERATOR(below, POSI_OP_LT)
OPERATOR(at_most, POSI_OP_LE)
OPERATOR(above, POSI_OP_GT)
OPERATOR(at_least, POSI_OP_GE)

static bool is_plain(const posi_value *value)
{
    return value && !posi_is_unset(*value) && posi_is_flat(*value);
}

/* Where both operands have places, they may also be strings, or none. */
static double same(const posi_shortcut *s, const posi_value *slots)
{
    const posi_value *a = place_of(&s->left, slots, false), *b = place_of(&s->right, slots, false);
    if (a && b && posi_is_numeric(*a) && posi_is_numeric(*b))
        return a->number == b->number ? 1 : 0;
    if (!is_plain(a) || !is_plain(b))
        return NAN;
    return a->type == b->type && (a->type == POSI_NONE || posi_value_equal(*a, *b)) ? 1 : 0;
}

static double different(const posi_shortcut *s, const posi_value *slots)
{
    return 1 - same(s, slots);
}

static double among(const posi_shortcut *s, const posi_value *slots)
{
    double x = number_of(&s->left, slots, false);
    const posi_value *list = place_of(&s->right, slots, false);
    if (isnan(x) || !list || list->type != POSI_LIST || POSI_CELL(list, *list)->capacity < 0 ||
        list->object->symbolic || list->object->opaque)
        return NAN;
    const posi_value *item = posi_list_items(*list), *end = item + POSI_CELL(list, *list)->count;
    for (; item < end; item++)
        if (item->number == x && posi_is_numeric(*item))
            return 1;
    return 0;
}

POSI_IN_LINE double truth_of(const posi_operand *operand, const posi_value *slots)
{
    double x = number_of(operand, slots, false);
    return x * (1 - x) == 0 ? fabs(x) : NAN;
}

static double both(const posi_shortcut *s, const posi_value *slots)
{
    double first = truth_of(&s->left, slots);
    return first > 0 ? truth_of(&s->right, slots) : first;
}

static double either(const posi_shortcut *s, const posi_value *slots)
{
    double first = truth_of(&s->left, slots);
    return first < 1 ? truth_of(&s->right, slots) : first;
}

static double opposite(const posi_shortcut *s, const posi_value *slots)
{
    return 1 - truth_of(&s->left, slots);
}

static double negative(const posi_shortcut *s, const posi_value *slots)
{
    return 0 - number_of(&s->left, slots, false);
}

static double choose(const posi_shortcut *s, const posi_value *slots)
{
    double test = s->test->number(s->test, slots);
    return isnan(test) ? test : number_of(test != 0 ? &s->left : &s->right, slots, false);
}

/* Items and fields */

POSI_IN_LINE const posi_value *item_in(const posi_value *list, const posi_shortcut *s,
                                       const posi_value *slots, bool flat)
{
    if (G_UNLIKELY(!list || list->type != POSI_LIST || POSI_CELL(list, *list)->capacity < 0))
        return NULL;
    /* A bool is no index, so it must be known not to be one. */
    const posi_shortcut *inner = flat ? NULL : s->right.inner;
    posi_value computed = {POSI_NUMBER, .number = 0};
    const posi_value *index = &computed;
    if (inner && inner->type == POSI_NUMBER)
        computed.number = inner->number(inner, slots);
    else if (!(index = place_of(&s->right, slots, flat)))
        return NULL;
    int64_t at = posi_cell_position(*list, *index);
    return G_LIKELY(at >= 0) ? &posi_list_items(*list)[at] : NULL;
}

/* `key` is a string. */
POSI_IN_LINE const posi_value *field_in(const posi_value *record, const posi_value *key)
{
    int32_t at = record && record->type == POSI_RECORD ? posi_cell_field(*record, *key) : -1;
    return G_LIKELY(at >= 0) ? &POSI_CELL(record, *record)->values[at] : NULL;
}

G_GNUC_NO_INLINE static const posi_value *keyed_in(const posi_value *record, const posi_shortcut *s,
                                                   const posi_value *slots)
{
    const posi_value *key = has_place(&s->right) ? place_of(&s->right, slots, false) : NULL;
    return key && key->type == POSI_STRING ? field_in(record, key) : NULL;
}

POSI_IN_LINE const posi_value *part_in(const posi_value *whole, const posi_shortcut *s,
                                       const posi_value *slots, bool flat)
{
    return G_UNLIKELY(whole && whole->type == POSI_RECORD) ? keyed_in(whole, s, slots)
                                                           : item_in(whole, s, slots, flat);
}

#define PART(name, expression)                                                                     \
    static const posi_value *name##_place(const posi_shortcut *s, const posi_value *slots)         \
    {                                                                                              \
        return expression;                                                                         \
    }                                                                                              \
    static double name(const posi_shortcut *s, const posi_value *slots)                            \
    {                                                                                              \
        return number_in(expression);                                                              \
    }

PART(item, part_in(place_of(&s->left, slots, false), s, slots, false))
PART(item_flat, part_in(place_of(&s->left, slots, true), s, slots, true))
PART(field, field_in(place_of(&s->left, slots, false), &s->right.constant))

posi_value *posi_shortcut_own(const posi_shortcut *shortcut, posi_value *slots)
{
    const posi_operand *left = &shortcut->left;
    posi_value *whole = left->slot >= 0 ? &slots[left->slot]
                        : left->inner   ? posi_shortcut_own(left->inner, slots)
                                        : NULL;
    if (whole && whole->type == POSI_LIST && posi_list_is_own(*whole)) {
        POSI_CELL(list, *whole)->hash = 0;
        return (posi_value *)item_in(whole, shortcut, slots, false);
    }
    if (!whole || whole->type != POSI_RECORD || whole->object->refs > 1)
        return NULL;
    const posi_value *place = shortcut->place == field_place
                                  ? field_in(whole, &shortcut->right.constant)
                                  : keyed_in(whole, shortcut, slots);
    if (place) {
        POSI_CELL(record, *whole)->hash = 0;
        POSI_CELL(record, *whole)->display = NULL;
    }
    return (posi_value *)place;
}

/* The library's commonest functions */

static double apply(const posi_shortcut *s, const posi_value *slots)
{
    return s->function(number_of(&s->left, slots, false));
}

static double length(const posi_shortcut *s, const posi_value *slots)
{
    const posi_value *list = place_of(&s->left, slots, false);
    return list && list->type == POSI_LIST ? (double)POSI_CELL(list, *list)->count : NAN;
}

static double lesser(const posi_shortcut *s, const posi_value *slots)
{
    double a = number_of(&s->left, slots, false), b = number_of(&s->right, slots, false);
    return isnan(b) || b < a ? b : a;
}

static double greater(const posi_shortcut *s, const posi_value *slots)
{
    double a = number_of(&s->left, slots, false), b = number_of(&s->right, slots, false);
    return isnan(b) || b > a ? b : a;
}

/* Making them. Each of these leaves `number` NULL if there is no shortcut. */

static bool read_operand(const posi_syntax *node, posi_operand *out)
{
    *out = (posi_operand){node->slot, .inner = node->shortcut};
    if (node->kind == POSI_NODE_NUMBER || node->kind == POSI_NODE_BOOL)
        out->constant =
            node->kind == POSI_NODE_BOOL ? posi_bool(node->number != 0) : posi_number(node->number);
    else if (node->prepared && node->kind <= POSI_NODE_LIST)
        out->constant = *(const posi_value *)node->prepared;
    else
        return node->slot >= 0 || node->shortcut;
    return true;
}

static bool is_flat(const posi_shortcut *s)
{
    return !s->left.inner && !s->right.inner;
}

static posi_type type_of(const posi_operand *operand)
{
    return operand->inner ? operand->inner->type : operand->constant.type;
}

static void set_operator(posi_op op, posi_shortcut *s)
{
    static computer *const operators[][2] = {
        [POSI_OP_ADD] = {add, add_flat},           [POSI_OP_SUB] = {subtract, subtract_flat},
        [POSI_OP_MUL] = {multiply, multiply_flat}, [POSI_OP_DIV] = {divide, divide_flat},
        [POSI_OP_MOD] = {modulo, modulo_flat},     [POSI_OP_POW] = {power, power_flat},
        [POSI_OP_EQ] = {equal, equal_flat},        [POSI_OP_NE] = {unequal, unequal_flat},
        [POSI_OP_LT] = {below, below_flat},        [POSI_OP_LE] = {at_most, at_most_flat},
        [POSI_OP_GT] = {above, above_flat},        [POSI_OP_GE] = {at_least, at_least_flat}};
    bool numeric = type_of(&s->left) == POSI_NUMBER || type_of(&s->right) == POSI_NUMBER;
    s->type = op <= POSI_OP_POW ? POSI_NUMBER : POSI_BOOL;
    if (op == POSI_OP_IN)
        s->number = has_place(&s->right) ? among : NULL;
    else if ((op == POSI_OP_EQ || op == POSI_OP_NE) && !numeric && has_place(&s->left) &&
             has_place(&s->right))
        s->number = op == POSI_OP_EQ ? same : different;
    else
        s->number = operators[op][is_flat(s)];
}

static void set_part(const posi_syntax *node, posi_shortcut *s)
{
    if (!has_place(&s->left))
        return;
    if (node->kind == POSI_NODE_FIELD) {
        s->right.constant = *(const posi_value *)node->prepared;
        s->number = field;
        s->place = field_place;
    } else if (has_place(&s->right) || type_of(&s->right) == POSI_NUMBER) {
        s->number = is_flat(s) ? item_flat : item;
        s->place = is_flat(s) ? item_flat_place : item_place;
    }
}

static void set_call(const posi_syntax *node, posi_shortcut *s)
{
    static const struct {
        const char *name;
        int32_t count;
        computer *number;
        double (*function)(double x);
    } library[] = {{"len", 1, length, NULL}, {"min", 2, lesser, NULL}, {"max", 2, greater, NULL},
                   {"abs", 1, apply, fabs},  {"sqrt", 1, apply, sqrt}, {"floor", 1, apply, floor},
                   {"ceil", 1, apply, ceil}, {"exp", 1, apply, exp},   {"log", 1, apply, log}};
    for (size_t i = 0; node->prepared && i < G_N_ELEMENTS(library); i++)
        if (strcmp(library[i].name, node->kids[0]->name) == 0 &&
            library[i].count == node->count - 1) {
            s->number =
                library[i].number != length || has_place(&s->left) ? library[i].number : NULL;
            s->function = library[i].function;
            s->type = POSI_NUMBER;
        }
}

/* `s` has its operands. In a chain, the right one is the node's kid `at`. */
static void set_code(const posi_syntax *node, int32_t at, posi_shortcut *s)
{
    switch (node->kind) {
    case POSI_NODE_SUM:
    case POSI_NODE_PRODUCT:
    case POSI_NODE_COMPARE:
        set_operator(node->kids[at]->op, s);
        break;
    case POSI_NODE_POWER:
        if (node->count == 2)
            set_operator(POSI_OP_POW, s);
        break;
    case POSI_NODE_AND:
    case POSI_NODE_OR:
    case POSI_NODE_NOT:
        s->number = node->kind == POSI_NODE_AND  ? both
                    : node->kind == POSI_NODE_OR ? either
                                                 : opposite;
        s->type = POSI_BOOL;
        break;
    case POSI_NODE_NEGATE:
        s->number = negative;
        s->type = POSI_NUMBER;
        break;
    case POSI_NODE_CHOICE:
        s->test = node->kids[0]->shortcut;
        s->number = node->count == 3 && s->test && s->test->type == POSI_BOOL ? choose : NULL;
        if (type_of(&s->left) == type_of(&s->right) && type_of(&s->left) <= POSI_NUMBER)
            s->type = type_of(&s->left);
        break;
    case POSI_NODE_INDEX:
    case POSI_NODE_FIELD:
        set_part(node, s);
        break;
    case POSI_NODE_CALL:
        set_call(node, s);
        break;
    default:
        break;
    }
}

posi_status posi_shortcut_add(posi_arena *arena, posi_syntax *node, posi_error *err)
{
    int32_t first = node->kind == POSI_NODE_CALL || node->kind == POSI_NODE_CHOICE, size = 1;
    for (int32_t i = 0; i < node->count && size <= MOST_NODES; i++)
        size += node->kids[i]->shortcut ? node->kids[i]->shortcut->size : 1;
    posi_operand left;
    if (size > MOST_NODES || node->count <= first || !read_operand(node->kids[first], &left))
        return POSI_OK;
    /* A chain leans to the left, with a shortcut for each operator. */
    for (int32_t at = first + 1; at < MAX(node->count, first + 2); at++) {
        posi_shortcut s = {.size = size, .left = left, .right.slot = -1};
        if (at < node->count && !read_operand(node->kids[at], &s.right))
            return POSI_OK;
        set_code(node, at, &s);
        if (!s.number)
            return POSI_OK;
        left = (posi_operand){-1, .inner = posi_arena_copy(arena, &s, sizeof s, err)};
        POSI_NEED(left.inner);
    }
    node->shortcut = left.inner;
    return POSI_OK;
}
