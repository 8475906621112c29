/* set.h - The values that a variable can take. Everything else refers to them by index from 0. */
#ifndef POSI_MODEL_SET_H
#define POSI_MODEL_SET_H
#include "base/memory.h"

typedef enum {
    POSI_LABEL_NONE,
    POSI_LABEL_BOOL,
    POSI_LABEL_NUMBER,
    POSI_LABEL_STRING,
    POSI_LABEL_LIST
} posi_label_type;

/* A member of a set, as the user wrote it. */
typedef struct posi_label {
    posi_label_type type;
    int32_t count; /* of a list's items */
    union {
        double number; /* 0 or 1 for a bool */
        const char *string;
        const struct posi_label *items;
    };
} posi_label;

/* Immutable and reference counted. */
typedef struct posi_set posi_set;

/* The numbers first, first + 1, ..., in constant space. */
posi_status posi_set_range(double first, int64_t size, posi_set **out, posi_error *err);
/* Copies the labels. Refuses an empty set, a repeat, and more than POSI_MAX_SET members. */
posi_status posi_set_new(const posi_label *labels, int64_t size, posi_set **out, posi_error *err);
posi_set *posi_set_ref(const posi_set *object);
void posi_set_unref(posi_set *object);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_set, posi_set_unref)

int32_t posi_set_size(const posi_set *set);
/* The label borrows from the set. */
posi_label posi_set_label(const posi_set *set, int32_t index);
/* The index of a label, or -1. Numbers match within 1e-9, or a thousandth of the least distance
 * between members if that is less; and bools as 0 and 1. O(log size). */
int32_t posi_set_find(const posi_set *set, posi_label label);
/* The same members in the same order. */
bool posi_set_equal(const posi_set *a, const posi_set *b);

/* Append a label as a message shows it: idle, 0.5, true, [1, 2]. */
void posi_label_append(GString *text, posi_label label);
/* Append a set as a message shows it, shortened if long: {busy, idle}, 0..4. */
void posi_set_append(GString *text, const posi_set *set);

#endif
