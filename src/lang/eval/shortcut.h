/* shortcut.h - Small expressions on plain numbers, without statuses or reference counts.
 *
 * An expression that only reads names, items and fields, and computes with them, has no effect. So
 * it can first be tried by a SHORTCUT, which gives up at anything but the plain case: a list in a
 * sum, a model's variable, a division by zero. The evaluator then runs it from the start, and
 * alone decides what such cases mean. A shortcut gives up with NaN, which arithmetic passes on. */
#ifndef POSI_LANG_EVAL_SHORTCUT_H
#define POSI_LANG_EVAL_SHORTCUT_H
#include "lang/value/cells.h"

#define POSI_IN_LINE static inline __attribute__((always_inline))

typedef struct posi_shortcut posi_shortcut;

/* A name's slot, if that is not -1; or else a shortcut, if that is not NULL; or else a constant. */
typedef struct {
    int32_t slot;
    const posi_shortcut *inner;
    posi_value constant;
} posi_operand;

struct posi_shortcut {
    /* The result, with a bool as 0 or 1. */
    double (*number)(const posi_shortcut *shortcut, const posi_value *slots);
    posi_type type; /* of the result; POSI_NONE if it depends on the values */
    int32_t size;   /* in nodes */
    /* Only for an item or a field: where it lies, whatever it is; or NULL. */
    const posi_value *(*place)(const posi_shortcut *shortcut, const posi_value *slots);
    posi_operand left, right;
    union {
        const posi_shortcut *test; /* of a choice */
        double (*function)(double x);
    };
};

/* Give a node a shortcut if it can have one. Its kids have theirs, and it is prepared. */
posi_status posi_shortcut_add(posi_arena *arena, posi_syntax *node, posi_error *err);

/* The place of an item or a field, if nothing else holds the containers on the way to it; or NULL.
 * It may be changed in any way that leaves what those note of their items as it is. */
posi_value *posi_shortcut_own(const posi_shortcut *shortcut, posi_value *slots);

/* The node's value, which is borrowed, if it is a name's, a literal's or a shortcut's. */
POSI_IN_LINE bool posi_shortcut_try(const posi_syntax *node, const posi_value *slots,
                                    posi_value *out)
{
    const posi_shortcut *shortcut = node->shortcut;
    const posi_value *place;
    if (node->slot >= 0) {
        place = &slots[node->slot];
    } else if (!shortcut) {
        out->type = node->kind == POSI_NODE_NUMBER ? POSI_NUMBER : POSI_BOOL;
        out->number = node->number;
        return node->kind <= POSI_NODE_BOOL;
    } else if (G_LIKELY(shortcut->type != POSI_NONE)) {
        double number = shortcut->number(shortcut, slots);
        out->type = shortcut->type;
        out->number = number;
        return G_LIKELY(!isnan(number));
    } else if (!shortcut->place || !(place = shortcut->place(shortcut, slots))) {
        return false;
    }
    posi_value_copy(out, place);
    return G_LIKELY(place->type != POSI_NONE);
}

#endif
