/* recording.h - Make the models of a function of some numbers without running it.
 *
 * A recording comes from one run on a tape (lang/value/tape.h). It keeps the rules' diagrams, with
 * the recorded values in their leaves. For other numbers it replays the tape and fills in those
 * leaves, which gives the model that the function would. It FITS the numbers only if the tape's
 * guards hold and each leaf keeps its outcomes, since what can occur decides which errors a model
 * has. */
#ifndef POSI_LANG_COMPILE_RECORDING_H
#define POSI_LANG_COMPILE_RECORDING_H
#include "lang/value/call.h"

typedef struct posi_recording posi_recording;

/* Call the function with these values in place of its numbers, and give the model. */
typedef posi_status posi_model_function(void *context, const posi_value *numbers, posi_value *out,
                                        posi_error *err);

/* Record a run at `point`. `out` gets NULL if the run fails or cannot be replayed, as when it has
 * an effect; it stops before that. Only Ctrl-C and a deadline are failures. */
posi_status posi_recording_new(posi_interp *interp, posi_model_function *function, void *context,
                               int32_t count, const double *point, posi_recording **out,
                               posi_error *err);
void posi_recording_free(posi_recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_recording, posi_recording_free)

/* `out` gets NULL if the recording does not fit the point. */
posi_status posi_recording_model(posi_recording *recording, const double *point, posi_model **out,
                                 posi_error *err);

#endif
