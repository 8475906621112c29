/* sensors.h - One-step constants from the rules themselves, without the joint states.
 *
 * Once the step, the query and the seen values are fixed, the emission matrix is a Kronecker
 * product of PARTS that share no variable, and their constants multiply. A part that still reads a
 * seen variable is split again for each of its values, and takes the least result. */
#ifndef POSI_CHECK_SENSORS_H
#define POSI_CHECK_SENSORS_H
#include "check/constant.h"

/* Variables, ascending: queried bits, seen sub-states, signals, hidden sub-states. */
typedef struct {
    int32_t count;
    int32_t *vars;
} posi_part;

/* The smallest come first. */
typedef struct {
    int32_t count;
    posi_part *items;
    int32_t *storage;
} posi_parts;

typedef struct {
    const posi_model *model;
    posi_constant_finder *finder;
    /* The matrix is that of these three kinds: seen sub-states, signals, hidden sub-states. */
    posi_kind seen, signal, hidden;
    posi_part whole;
    /* Cells that are set are fixed. The caller sets the step, and the query or the act. */
    int32_t *frame;
    int32_t *readers; /* by variable: how many rules read it, in the latest split that had it */
    int32_t *parent;
    struct posi_tracer *tracer;
    posi_index known; /* parts already measured */
    double *constants;
    size_t known_bytes;
} posi_sensors;

/* For the emissions, given the state; or, with `feedback`, for the feedback given the next state,
 * whose rules must then read no noise, emission or current sub-state. */
posi_status posi_sensors_init(posi_sensors *sensors, const posi_model *model, bool feedback,
                              posi_constant_finder *finder, posi_error *err);
void posi_sensors_clear(posi_sensors *sensors);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_sensors, posi_sensors_clear)

/* Split the variables of `part` that the frame leaves open. */
posi_status posi_sensors_split(posi_sensors *sensors, posi_part part, posi_parts *parts,
                               posi_error *err);
void posi_parts_clear(posi_parts *parts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_parts, posi_parts_clear)

/* Whether the agent sees a sub-state, under the frame's query. */
bool posi_sensors_sees(const posi_sensors *sensors, int32_t var);
/* The open seen sub-state that most of the part's rules read, or -1. The part is freshly split. */
int32_t posi_sensors_pivot(const posi_sensors *sensors, posi_part part);
/* The logarithm of a part's constant, least over its seen values. Its queried bits must be set. */
posi_status posi_sensors_measure(posi_sensors *sensors, posi_part part, double *log10_alpha,
                                 posi_error *err);
/* Set every seen sub-state to its value in the weakest block, under the frame's query. */
posi_status posi_sensors_settle(posi_sensors *sensors, posi_error *err);

/* The matrix of a part without open seen variables, into an empty one. Columns are joint values,
 * first variable slowest. If it is wide, only enough columns to show that are made. */
posi_status posi_sensors_matrix(posi_sensors *sensors, posi_part part, posi_sparse *matrix,
                                posi_error *err);
/* The number of joint values of the part's variables of one kind. */
double posi_sensors_size(const posi_sensors *sensors, posi_part part, posi_kind kind);

#endif
