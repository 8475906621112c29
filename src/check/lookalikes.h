/* lookalikes.h - The witness of a revealing constant: two beliefs that are hard to tell apart.
 * Both functions take a result with its `worst` constant, and fill in its `witness`. */
#ifndef POSI_CHECK_LOOKALIKES_H
#define POSI_CHECK_LOOKALIKES_H
#include "check/joint.h"
#include "check/sensors.h"

/* For one step. The beliefs differ only in the weakest of the parts that the sensors fall into. */
posi_status posi_lookalikes_by_parts(posi_sensors *sensors, posi_revealing *result,
                                     posi_error *err);
/* From the worst window matrix, whose columns are `states`. */
posi_status posi_lookalikes_by_states(posi_joint *joint, posi_constant_finder *finder,
                                      posi_revealing_options options, posi_weights states,
                                      const posi_sparse *window, posi_revealing *result,
                                      posi_error *err);

#endif
