/* arm_tables.h - Each arm as a small POMDP of its own, in sparse tables. Equal arms share theirs.
 *
 * A step's amounts come in COLUMNS: the reward, any measures that were asked for, and then the use
 * of each resource. A table holds only the columns that its arm touches. Summed over the arms, they
 * are the model's. Loose ties are left out, and each arm chooses the shared actions for itself. */
#ifndef POSI_MODEL_ARM_TABLES_H
#define POSI_MODEL_ARM_TABLES_H
#include "base/index.h"
#include "model/arm_codes.h"

/* Something that may be drawn: what is seen, with the hidden value that goes with it. */
typedef struct {
    int32_t seen, hidden;
    double prob;
} posi_arm_draw;

/* The rules of some phases. A CASE is a state, a query and a sight: an entry of `sights`. A ROW is
 * case * nacts + act, and has no moves if the act is not legal there. */
typedef struct {
    const int32_t
        *first_sight; /* by (visible * nqueries + query) * nhidden + hidden, and one more */
    const posi_arm_draw *sights;
    const int32_t *first_move; /* by row, and one more */
    const posi_arm_draw *moves;
    const double *amounts; /* by row and column */
} posi_arm_rules;

typedef struct {
    const posi_arm_codes *codes; /* of the first arm that has it */
    int32_t copies;
    int32_t width, *columns; /* the number of each column among all the model's */
    double *asks;            /* by query and column: its use of the resources that it settles */
    int32_t nstarts;
    posi_arm_draw *starts; /* `seen` is the visible value */
    int32_t nversions;
    posi_arm_rules *versions;
    int32_t *version_of; /* by phase; NULL if it never reads the step */
} posi_arm_table;

static inline int32_t posi_arm_version(const posi_arm_table *table, int32_t phase)
{
    return table->version_of ? table->version_of[phase] : 0;
}

/* Where the cases of a visible value and a query start, by hidden value. */
static inline const int32_t *posi_arm_cases(const posi_arm_table *table, int32_t version,
                                            int32_t visible, int32_t query)
{
    return table->versions[version].first_sight +
           ((size_t)visible * table->codes->nqueries + query) * table->codes->hidden.size;
}

/* Zeros ask for the model as it is. */
typedef struct {
    bool shown; /* as for posi_arm_codes_make, if the arms share a reading */
    int32_t nmeasures;
    const int32_t *column_of; /* by reward rule, in order; NULL if all are the reward's */
} posi_tabulation;

typedef struct {
    posi_arms *arms;
    int32_t nmeasures, ncolumns;
    posi_arm_codes *codes; /* by arm */
    int32_t *table_of;     /* by arm */
    int32_t count;
    posi_arm_table *tables;
    posi_index stored;
    posi_arena arena;
} posi_arm_tables;

static inline int32_t posi_resource_column(const posi_arm_tables *tables, int32_t resource)
{
    return 1 + tables->nmeasures + resource;
}

/* Fails with POSI_ELIMIT if the tables are too large. */
posi_status posi_arm_tables_new(const posi_arms *arms, posi_tabulation how, posi_arm_tables **out,
                                posi_error *err);
/* The same for any model that has several arms; others fail with POSI_EINPUT. */
posi_status posi_arm_tables_of(const posi_model *model, posi_tabulation how, posi_arm_tables **out,
                               posi_error *err);
void posi_arm_tables_free(posi_arm_tables *tables);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_arm_tables, posi_arm_tables_free)

#endif
