/* reads.h - What a rule reads, according to which arm is chosen. Private to arms.h. */
#ifndef POSI_MODEL_READS_H
#define POSI_MODEL_READS_H
#include "model/arms.h"

/* A workspace. Set the first two members, and start the rest with zeros. */
typedef struct {
    const posi_model *model;
    int32_t selector; /* or -1 */
    /* From posi_reads_list: the variables, without the step and those that name an arm. */
    int32_t count, *vars;
    /* From posi_reads_single_out, by naming: whether it is tested, and the values singled out. */
    bool tested[POSI_NAMINGS];
    int32_t nsingled[POSI_NAMINGS], *singled[POSI_NAMINGS];
    int32_t stamp, *node_stamps, *var_stamps, *value_stamps[POSI_NAMINGS];
} posi_reads;

posi_status posi_reads_begin(posi_reads *reads, posi_error *err);
void posi_reads_clear(posi_reads *reads);

/* How many values a naming has. Those of the pick are the query positions, and then any `none`. */
int32_t posi_reads_size(const posi_reads *reads, posi_chosen_by naming);
/* With a naming fixed at a value. */
void posi_reads_list(posi_reads *reads, const posi_node *root, posi_chosen_by naming,
                     int32_t value);
/* A test SINGLES OUT the values that it treats unlike most, or all of them if no way has most. This
 * also lists all that the diagram reads. */
void posi_reads_single_out(posi_reads *reads, const posi_node *root);
/* Straight after that: the first value that was not singled out, or the number of values. */
int32_t posi_reads_usual(const posi_reads *reads, posi_chosen_by naming);
/* Whether some leaf has several outcomes. */
posi_status posi_diagram_is_chancy(const posi_node *root, bool *chancy, posi_error *err);

#endif
