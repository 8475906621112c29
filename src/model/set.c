/* set.c - The values that a variable can take. */
#include "model/set.h"

#include "base/limits.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double NUMBER_TOLERANCE = 1e-9;

struct posi_set {
    int32_t size;
    double first;              /* of a range */
    posi_label *labels;        /* NULL for a range */
    const posi_label **sorted; /* for searching */
    double slack;              /* how far from a member a number that stands for it may be */
    posi_arena arena;
};

static posi_status check_size(int64_t size, posi_error *err)
{
    if (size < 1)
        return posi_fail(err, POSI_EINPUT,
                         "this set is empty; a variable needs at least one value");
    if (size > POSI_MAX_SET)
        return posi_fail(err, POSI_ELIMIT, "this set has %lld values, past the limit of %d",
                         (long long)size, POSI_MAX_SET);
    return POSI_OK;
}

posi_status posi_set_range(double first, int64_t size, posi_set **out, posi_error *err)
{
    POSI_TRY(check_size(size, err));
    *out = g_atomic_rc_box_new0(posi_set);
    **out = (posi_set){.size = (int32_t)size, .first = first, .slack = NUMBER_TOLERANCE};
    return POSI_OK;
}

static posi_label_type sort_class(posi_label label)
{
    return label.type == POSI_LABEL_BOOL ? POSI_LABEL_NUMBER : label.type;
}

/* Numbers are equal within `slack`, or within the tolerance; below 1 that is relative. */
static int compare(posi_label a, posi_label b, double slack)
{
    if (sort_class(a) != sort_class(b))
        return sort_class(a) < sort_class(b) ? -1 : 1;
    switch (sort_class(a)) {
    case POSI_LABEL_NUMBER:
        if (a.number == b.number ||
            fabs(a.number - b.number) <=
                fmax(slack, NUMBER_TOLERANCE * fmin(fmax(fabs(a.number), fabs(b.number)), 1)))
            return 0;
        return a.number < b.number ? -1 : 1;
    case POSI_LABEL_STRING:
        return strcmp(a.string, b.string);
    case POSI_LABEL_LIST:
        for (int32_t i = 0; i < a.count && i < b.count; i++) {
            int order = compare(a.items[i], b.items[i], slack);
            if (order != 0)
                return order;
        }
        return a.count - b.count;
    default:
        return 0;
    }
}

static int compare_pointed(const void *a, const void *b)
{
    return compare(**(const posi_label *const *)a, **(const posi_label *const *)b, 0);
}

static posi_status copy_labels(posi_arena *arena, const posi_label *labels, int32_t count,
                               posi_label **out, posi_error *err)
{
    posi_label *copies = *out = posi_arena_copy(arena, labels, count * sizeof *labels, err);
    POSI_NEED(copies);
    for (posi_label *copy = copies; copy < copies + count; copy++) {
        if (copy->type == POSI_LABEL_STRING) {
            POSI_NEED(copy->string =
                          posi_arena_text(arena, copy->string, strlen(copy->string), err));
        } else if (copy->type == POSI_LABEL_LIST) {
            posi_label *items;
            POSI_TRY(copy_labels(arena, copy->items, copy->count, &items, err));
            copy->items = items;
        }
    }
    return POSI_OK;
}

posi_status posi_set_new(const posi_label *labels, int64_t size, posi_set **out, posi_error *err)
{
    POSI_TRY(check_size(size, err));
    g_autoptr(posi_set) set = g_atomic_rc_box_new0(posi_set);
    set->size = (int32_t)size;
    POSI_TRY(copy_labels(&set->arena, labels, set->size, &set->labels, err));
    POSI_TRY(POSI_ARENA_NEW(&set->arena, set->sorted, (size_t)size, err));
    for (int32_t i = 0; i < set->size; i++)
        set->sorted[i] = &set->labels[i];
    qsort(set->sorted, (size_t)size, sizeof *set->sorted, compare_pointed);
    set->slack = NUMBER_TOLERANCE;
    for (int32_t i = 1; i < set->size; i++) {
        posi_label low = *set->sorted[i - 1], high = *set->sorted[i];
        if (sort_class(low) == POSI_LABEL_NUMBER && sort_class(high) == POSI_LABEL_NUMBER)
            set->slack = fmin(set->slack, (high.number - low.number) / 1000);
        if (compare(low, high, 0) == 0) {
            g_autoptr(GString) text = g_string_new(NULL);
            posi_label_append(text, *set->sorted[i]);
            return posi_fail(err, POSI_EINPUT, "this set repeats %s; list each value once",
                             text->str);
        }
    }
    *out = g_steal_pointer(&set);
    return POSI_OK;
}

static void release(void *set)
{
    posi_arena_clear(&((posi_set *)set)->arena);
}
POSI_DEFINE_REFERENCES(posi_set, release)

int32_t posi_set_size(const posi_set *set)
{
    return set->size;
}

posi_label posi_set_label(const posi_set *set, int32_t index)
{
    return set->labels ? set->labels[index]
                       : (posi_label){.type = POSI_LABEL_NUMBER, .number = set->first + index};
}

typedef struct {
    posi_label label;
    double slack;
} search_key;

static int compare_key(const void *key, const void *member)
{
    const search_key *sought = key;
    return compare(sought->label, **(const posi_label *const *)member, sought->slack);
}

static int32_t search(const posi_set *set, search_key key)
{
    const posi_label **found =
        bsearch(&key, set->sorted, (size_t)set->size, sizeof *set->sorted, compare_key);
    return found ? (int32_t)(*found - set->labels) : -1;
}

int32_t posi_set_find(const posi_set *set, posi_label label)
{
    if (set->labels) {
        int32_t index = search(set, (search_key){label, 0});
        return index >= 0 ? index : search(set, (search_key){label, set->slack});
    }
    if (sort_class(label) != POSI_LABEL_NUMBER)
        return -1;
    double index = round(label.number - set->first);
    bool inside = index >= 0 && index < set->size;
    return inside && compare(label, posi_set_label(set, (int32_t)index), set->slack) == 0
               ? (int32_t)index
               : -1;
}

bool posi_set_equal(const posi_set *a, const posi_set *b)
{
    if (a == b)
        return true;
    if (!a || !b || a->size != b->size)
        return false;
    for (int32_t i = 0; i < a->size; i++)
        if (compare(posi_set_label(a, i), posi_set_label(b, i), fmin(a->slack, b->slack)) != 0)
            return false;
    return true;
}

void posi_label_append(GString *text, posi_label label)
{
    switch (label.type) {
    case POSI_LABEL_NONE:
        g_string_append(text, "none");
        break;
    case POSI_LABEL_BOOL:
        g_string_append(text, label.number != 0 ? "true" : "false");
        break;
    case POSI_LABEL_NUMBER:
        g_string_append(text, posi_number_exact(label.number).text);
        break;
    case POSI_LABEL_STRING:
        g_string_append(text, label.string);
        break;
    case POSI_LABEL_LIST:
        g_string_append_c(text, '[');
        for (int32_t i = 0; i < label.count; i++)
            posi_label_append(g_string_append(text, i ? ", " : ""), label.items[i]);
        g_string_append_c(text, ']');
        break;
    }
}

void posi_set_append(GString *text, const posi_set *set)
{
    enum { SHOWN = 8 };
    posi_label last = posi_set_label(set, set->size - 1);
    if (!set->labels) {
        posi_label_append(text, posi_set_label(set, 0));
        posi_label_append(g_string_append(text, ".."), last);
        return;
    }
    g_string_append_c(text, '{');
    for (int32_t i = 0; i < set->size - 1 && i < SHOWN; i++) {
        posi_label_append(text, set->labels[i]);
        g_string_append(text, ", ");
    }
    posi_label_append(g_string_append(text, set->size - 1 > SHOWN ? "..., " : ""), last);
    g_string_append_c(text, '}');
}
