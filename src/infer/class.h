/* class.h - Model classes: a list, a family with continuous parameters, or all tables of a shape.
 * All models of a class have the same variables and allows. */
#ifndef POSI_INFER_CLASS_H
#define POSI_INFER_CLASS_H
#include "infer/member.h"
#include "infer/tables.h"

enum { POSI_MAX_FAMILY_SIZE = 1000 };

typedef enum { POSI_CLASS_LIST, POSI_CLASS_FAMILY, POSI_CLASS_TABLES } posi_class_kind;

/* Models from a box of numbers. `make` may call the interpreter, so it is used on one thread. */
typedef struct {
    int32_t size;
    const double *low, *high; /* these three belong to the context */
    const char *digest;
    posi_status (*make)(void *context, const double *values, posi_model **out, posi_error *err);
    void (*free_context)(void *context);
    void *context;
} posi_family;

/* Reference counted, and safe to share between threads. */
typedef struct {
    posi_class_kind kind;
    posi_model *example; /* has the class's variables */
    int32_t count;
    posi_model **models;
    posi_member **members;
    posi_family family;
    posi_tables *tables;
    posi_clauses *measures; /* of the model that tables() was given. Only a fit's result has them */
} posi_class;

/* At least one model. Fails, naming the first difference, unless their variables and allows agree.
 */
posi_status posi_class_list(int32_t count, posi_model *const *models, posi_class **out,
                            posi_error *err);
/* Takes over the family's context, also on failure. */
posi_status posi_class_family(posi_family family, posi_class **out, posi_error *err);
/* Keeps nothing of the shape but its variables, its reads and the rules that it tells. */
posi_status posi_class_tables(const posi_shape *shape, const char *name, posi_class **out,
                              posi_error *err);
posi_class *posi_class_ref(const posi_class *object);
void posi_class_unref(posi_class *object);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_class, posi_class_unref)

/* Whether it is all the tables of a shape, and so fits whatever has that shape. */
static inline bool posi_class_is_free(const posi_class *class)
{
    return class->tables && !class->tables->known;
}

/* The value that lies `share` of the way through a parameter's range. */
double posi_family_value(const posi_family *family, int32_t i, double share);
/* A family's model at a point of the unit box. It makes no query that the example forbids. */
posi_status posi_class_make(const posi_class *class, const double *point, posi_model **out,
                            posi_error *err);
/* Fail unless the models can stand for one with this layout: same variables, horizon, discount
 * and legal choices. */
posi_status posi_class_match(const posi_class *class, const posi_layout *layout, posi_error *err);
/* Whether the members of a list, or two unlike members of a family, have the same rewards. */
posi_status posi_class_rewards_agree(const posi_class *class, bool *agree, posi_error *err);
posi_status posi_class_digest(const posi_class *class, GChecksum *sum, posi_error *err);

#endif
