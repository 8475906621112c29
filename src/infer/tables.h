/* tables.h - The class of all models with one shape.
 * Each rule is a table with a ROW for every joint value of what it reads, and each row is a free
 * distribution over its targets' joint values. A model is a vector of those probabilities.
 * Illegal choices have no rows, and no row can emit what would leave no legal act. */
#ifndef POSI_INFER_TABLES_H
#define POSI_INFER_TABLES_H
#include "infer/shape.h"

enum { POSI_MAX_TABLE_ENTRIES = 1000000 };

typedef struct {
    int32_t rule;
    int32_t given;         /* the last of its conditions, or -1 */
    int32_t first, count;  /* its parameters: the leaf's entries */
    const posi_node *leaf; /* in the skeleton */
} posi_tables_row;

typedef struct {
    int32_t var, value;
    int32_t before; /* the previous condition, or -1 */
} posi_tables_condition;

/* Immutable. */
typedef struct {
    /* The shape with a different leaf for each row. Its probabilities only tell the leaves apart.
     * Unknown rewards are one rule that pays the least or the greatest reward. */
    posi_model *skeleton;
    int32_t *parameter_of; /* as in posi_transfer */
    int32_t size, nrows;
    posi_tables_row *rows;
    posi_tables_condition *conditions;
    bool *
        known; /* by variable, as for posi_shape_knowing; NULL if no rule is kept but the rewards */
    bool known_reward, has_private_noise;
    double reward_low, reward_high;
} posi_tables;

/* `name` is that of the models. Fails with POSI_ELIMIT, naming the rule, past the limit above;
 * and with POSI_EINPUT if free emissions could leave no legal act. */
posi_status posi_tables_new(const posi_shape *shape, const char *name, posi_tables **out,
                            posi_error *err);
void posi_tables_free(posi_tables *tables);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_tables, posi_tables_free)

/* The model with these probabilities. */
posi_status posi_tables_model(const posi_tables *tables, const double *parameters, posi_model **out,
                              posi_error *err);
/* Append a row's targets, "ch[2]'", and what it is given, "a = send, ch[2] = idle". */
void posi_tables_append_rule(GString *text, const posi_tables *tables, const posi_tables_row *row);
void posi_tables_append_given(GString *text, const posi_tables *tables, const posi_tables_row *row);

#endif
