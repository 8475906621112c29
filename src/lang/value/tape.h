/* tape.h - Record what a run computes from a few numbers, and compute that again from others.
 *
 * The run is given RECORDED values in place of the numbers. Each step that takes one is written on
 * the tape, and the numbers and distributions in its result are recorded in turn. All else in a
 * result, such as the answer to a comparison or the length of a list, is a GUARD: a replay holds
 * only if that comes out as it did, so that the run would have gone the same way.
 *
 * A recorded value is a handle, so code that does not know of tapes refuses it and cannot take it
 * for a constant. Only equality accepts any handle: whatever compares values on a script's behalf
 * must record that, or spoil the tape. A recorded value may be released, but not used, after its
 * tape. */
#ifndef POSI_LANG_VALUE_TAPE_H
#define POSI_LANG_VALUE_TAPE_H
#include "lang/value/object.h"

typedef struct posi_tape posi_tape;

/* A tape whose inputs are now `point`. */
posi_status posi_tape_new(posi_interp *interp, int32_t count, const double *point, posi_tape **out,
                          posi_error *err);
void posi_tape_free(posi_tape *tape);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_tape, posi_tape_free)
/* The recorded values that stand for them. */
const posi_value *posi_tape_inputs(const posi_tape *tape);

/* What a recorded value stands for in the latest run or replay; any other value is itself. */
posi_value posi_tape_current(posi_value value);
/* In a run: the tape of a recorded value that is `value`, or is in its lists and records; or NULL.
 */
posi_tape *posi_tape_search(posi_value value);

static inline posi_tape *posi_tape_within(posi_value value)
{
    bool may = value.type == POSI_HANDLE || (value.type >= POSI_STRING && value.object->opaque);
    return G_UNLIKELY(may) ? posi_tape_search(value) : NULL;
}

static inline bool posi_is_recorded(posi_value value)
{
    return value.type == POSI_HANDLE && posi_tape_search(value);
}

/* A number or a bool, or what stands for a number. */
static inline bool posi_acts_as_number(posi_value value)
{
    return posi_is_numeric(value.type == POSI_HANDLE ? posi_tape_current(value) : value);
}

/* A step's result must follow from its values alone, none of which is recorded. */
typedef posi_status posi_tape_step(posi_interp *interp, int32_t count, const posi_value *values,
                                   posi_value *out, posi_error *err);
/* Take a step on what `values` stand for, and write it down. Any failure spoils the tape. */
posi_status posi_tape_record(posi_tape *tape, posi_tape_step *step, int32_t count,
                             const posi_value *values, posi_value *out, posi_error *err);

/* The run does something that cannot be replayed. This fails, with a status that ends it. */
posi_status posi_tape_spoil(posi_tape *tape, posi_error *err);
bool posi_tape_is_spoiled(const posi_tape *tape);

/* After the run, take all the steps again from other inputs. False if a step fails or a guard does
 * not hold. */
bool posi_tape_replay(posi_tape *tape, const double *point);

#endif
