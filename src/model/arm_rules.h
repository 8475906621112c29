/* arm_rules.h - Run one arm's rules in every case. Private to arm_tables.h. */
#ifndef POSI_MODEL_ARM_RULES_H
#define POSI_MODEL_ARM_RULES_H
#include "model/arm_tables.h"

/* A workspace. Set the first two members, and start the rest with zeros. */
typedef struct {
    const posi_arm_tables *tables;
    const int32_t *column_of; /* as in posi_tabulation */
    const posi_arm_table *table;
    double entries; /* made so far, for all the arms */
    int32_t *frame;
    /* By the namings that have chosen the arm: its rules with those lent to it, by stage. The
     * allows come last. */
    struct {
        int32_t *rules, first[POSI_STAGES + 2];
    } lists[1 << POSI_NAMINGS];
    int32_t others[POSI_NAMINGS]; /* a value that does not name the arm, or -1 */
    int32_t query;
    unsigned chosen;
    /* What the latest call made, as in posi_arm_rules. The starts are among the moves. */
    int32_t nsights, nmoves, nrows, nfirsts;
    int32_t *first_sight, *first_move;
    posi_arm_draw *sights, *moves;
    double *amounts;
} posi_arm_runner;

void posi_arm_runner_clear(posi_arm_runner *runner);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_arm_runner, posi_arm_runner_clear)

/* Turn to an arm, whose table has its codes and columns, and fill in the table's `asks`. */
posi_status posi_arm_runner_begin(posi_arm_runner *runner, posi_arm_table *table, posi_error *err);
bool posi_arm_runner_reads_step(const posi_arm_runner *runner);
posi_status posi_arm_run_start(posi_arm_runner *runner, posi_error *err);
posi_status posi_arm_run_step(posi_arm_runner *runner, int32_t step, posi_error *err);

#endif
