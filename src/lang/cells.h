/* cells.h - How each kind of object is laid out, for the files that implement values. */
#ifndef POSI_CELLS_H
#define POSI_CELLS_H
#include "base/index.h"
#include "lang/object.h"

typedef struct {
    posi_object head;
    size_t length;
    char text[];
} posi_string_cell;

typedef struct {
    posi_object head;
    int64_t count, capacity; /* the capacity of a range is -1 */
    double first;            /* of a range */
    uint64_t hash;           /* 0 until it is asked for */
    posi_value items[];
} posi_list_cell;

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

/* Fail if `item`, inside this many containers, would be nested past the limit. */
posi_status posi_cell_check_nesting(posi_value item, int32_t containers, posi_error *err);

/* Record in a container's head that it holds `item`. */
static inline void posi_cell_note(posi_object *head, posi_value item)
{
    head->nesting = MAX(head->nesting, posi_value_nesting(item) + 1);
    head->symbolic |= posi_is_symbolic(item);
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
