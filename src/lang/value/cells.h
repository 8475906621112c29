/* cells.h - How each kind of object is laid out, for the files that implement values. */
#ifndef POSI_LANG_VALUE_CELLS_H
#define POSI_LANG_VALUE_CELLS_H
#include "base/index.h"
#include "lang/value/object.h"

typedef struct {
    posi_object head;
    size_t length;
    size_t characters;             /* 0 until it is asked for */
    struct posi_text_store *store; /* NULL if the bytes follow the cell */
    char *text;                    /* with a store, NULL until it is asked for */
    int32_t field; /* its index in the record where it was last a key: a guess for the next */
    bool interned; /* its text is */
} posi_string_cell;

/* The items of long lists that grew from one another. Each list is a prefix of them. */
typedef struct {
    size_t refs;
    int64_t count;
    posi_value *items;
} posi_item_store;

typedef struct {
    posi_object head;
    int64_t count, capacity; /* the capacity of a range is -1 */
    union {
        double first;           /* of a range */
        posi_item_store *store; /* of another list; NULL if it has `items` */
    };
    uint64_t hash; /* 0 until it is asked for */
    posi_value items[];
} posi_list_cell;

enum { POSI_KNOWN_KEYS = 8 };

struct posi_keys {
    size_t refs, length;
    int32_t count;
    char *text; /* the names, each with its NUL */
    size_t *starts;
    posi_index index; /* of the first index.count names */
    /* Those of the first names that a script has spelled out, interned; the others are NULL. */
    const char *known[POSI_KNOWN_KEYS];
};

typedef struct {
    posi_object head;
    posi_keys *keys;
    const posi_display *display;
    uint64_t hash; /* 0 until it is asked for */
    posi_value values[];
} posi_record_cell;

typedef struct {
    posi_object head;
    int32_t count;
    double *probs; /* in the same block, after the outcomes */
    double least;  /* of `probs`; 0 until it is asked for */
    /* 1 if the outcomes are ascending numbers, -1 if not; 0 until it is asked for. */
    int8_t ascends;
    double *sums;   /* of `probs` so far, once a long one has been drawn from */
    int32_t *guide; /* into `sums` */
    posi_value outcomes[];
} posi_distribution_cell;

typedef struct {
    posi_object head;
    posi_model *model;
    posi_value arguments;
} posi_model_cell;

typedef struct {
    posi_object head;
    const posi_handle_type *type;
    void *data;
} posi_handle_cell;

#define POSI_CELL(kind, value) ((posi_##kind##_cell *)(value).object)

/* A zeroed object with one reference, followed by `extra` bytes; NULL if memory is short. */
void *posi_cell_new(size_t size, size_t extra, posi_error *err);

static inline posi_value posi_cell_value(posi_type type, void *cell)
{
    return (posi_value){.type = type, .object = cell};
}

static inline int32_t posi_value_nesting(posi_value value)
{
    return value.type >= POSI_STRING ? value.object->nesting : 0;
}

/* Whether it may hold values that its nesting does not count. */
static inline bool posi_value_is_opaque(posi_value value)
{
    return value.type >= POSI_FUNCTION || (value.type >= POSI_STRING && value.object->opaque);
}

/* Of a list that is not a range. */
static inline posi_value *posi_list_items(posi_value list)
{
    posi_list_cell *cell = POSI_CELL(list, list);
    return G_UNLIKELY(cell->store) ? cell->store->items : cell->items;
}

/* The item at a position from 0, which is borrowed. */
static inline posi_value posi_cell_item(posi_value list, int64_t index)
{
    const posi_list_cell *cell = POSI_CELL(list, list);
    if (cell->capacity < 0)
        return posi_number(cell->first + (double)index);
    const posi_value *item = &posi_list_items(list)[index];
    return (posi_value){.type = item->type, .object = item->object};
}

/* The position from 0 that `index` names, if it is exactly one of the list's; otherwise -1. */
static inline int64_t posi_cell_position(posi_value list, posi_value index)
{
    if (G_UNLIKELY(index.type != POSI_NUMBER || !(fabs(index.number) < 0x1p53)))
        return -1;
    int64_t whole = (int64_t)index.number;
    bool inside = (uint64_t)(whole - 1) < (uint64_t)POSI_CELL(list, list)->count;
    return G_LIKELY(inside && (double)whole == index.number) ? whole - 1 : -1;
}

/* Whether a list holds its items itself, and nothing else holds it. */
static inline bool posi_list_is_own(posi_value list)
{
    const posi_list_cell *cell = POSI_CELL(list, list);
    return cell->head.refs == 1 && cell->capacity >= 0 && !cell->store;
}

/* Push none, a bool or a number, if the list is its holder's own and has room. */
static inline bool posi_cell_try_push(posi_value list, posi_value item)
{
    posi_list_cell *cell = POSI_CELL(list, list);
    if (G_UNLIKELY(item.type > POSI_NUMBER || cell->count >= cell->capacity ||
                   !posi_list_is_own(list)))
        return false;
    cell->hash = 0;
    posi_value_copy(&cell->items[cell->count++], &item);
    return true;
}

/* posi_list_push, with that case in line. */
static inline posi_status posi_cell_push(posi_value *list, posi_value item, posi_error *err)
{
    return posi_cell_try_push(*list, item) ? POSI_OK : posi_list_push(list, item, err);
}

/* posi_record_find for a string. */
int32_t posi_record_seek(posi_value record, posi_value key);

/* The same, and at once for an interned name that was last found at the same index. */
static inline int32_t posi_cell_field(posi_value record, posi_value key)
{
    const posi_string_cell *name = POSI_CELL(string, key);
    bool known = name->interned && (uint32_t)name->field < POSI_KNOWN_KEYS &&
                 POSI_CELL(record, record)->keys->known[name->field] == name->text;
    return G_LIKELY(known) ? name->field : posi_record_seek(record, key);
}

/* Whether nothing else holds a string, and it holds its bytes itself. It can then be extended. */
static inline bool posi_string_is_own(posi_value string)
{
    const posi_string_cell *cell = POSI_CELL(string, string);
    return cell->head.refs == 1 && cell->text == (const char *)(cell + 1) && !cell->store;
}

posi_status posi_string_extend(posi_value *string, posi_value more, posi_error *err);
/* A string whose text is an interned name itself. */
posi_status posi_string_of_name(const char *name, posi_value *out, posi_error *err);

/* Let go of what a dead value holds. */
void posi_string_release(posi_value string);
void posi_list_release(posi_value list);

/* Fail if `item`, inside this many containers, would be nested past the limit. */
posi_status posi_cell_check_nesting(posi_value item, int32_t containers, posi_error *err);

/* Record in a container's head that it holds `item`. */
static inline void posi_cell_note(posi_object *head, posi_value item)
{
    head->nesting = MAX(head->nesting, posi_value_nesting(item) + 1);
    head->symbolic |= posi_is_symbolic(item);
    head->opaque |= posi_value_is_opaque(item);
}

/* Make a list or a record safe to change in place, copying it if it is shared. A list then stores
 * its items. On failure the value is as it was. */
posi_status posi_list_own(posi_value *list, posi_error *err);
posi_status posi_record_own(posi_value *record, posi_error *err);
/* Call after an item that was nested `before` deep has been replaced by `item` in place. */
void posi_cell_replaced(posi_value container, int32_t before, posi_value item);
/* Let a record that nothing else holds use the keys of `other`, if they are the same. */
void posi_record_share_keys(posi_value record, posi_value other);

#endif
