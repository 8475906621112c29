/* threshold.h - Compare a long sum with a bound, without making the sum. */
#ifndef POSI_LANG_COMPILE_THRESHOLD_H
#define POSI_LANG_COMPILE_THRESHOLD_H
#include "lang/compile/builder.h"

/* For any comparison but != and `in`. `out` is NULL unless one side is a long sum of whole numbers
 * whose parts read different variables. */
posi_status posi_threshold_compare(posi_builder *builder, posi_op op, posi_value left,
                                   posi_value right, const posi_node **out, posi_error *err);

/* Pass on the `status` of such a comparison that was made in full, with advice if it is too large.
 */
posi_status posi_threshold_advise(posi_value left, posi_value right, posi_status status,
                                  posi_error *err);

#endif
