/* learner_file.h - What a learner has learned, as versioned JSON. posi_agent_save writes it. */
#ifndef POSI_IO_JSON_LEARNER_FILE_H
#define POSI_IO_JSON_LEARNER_FILE_H
#include "base/source.h"
#include "learn/pupil.h"

#define POSI_LEARNER_FORMAT "posi-learner"

/* Into a pupil that is new. */
posi_status posi_pupil_read(posi_pupil *pupil, const posi_source *source, uint64_t seed,
                            posi_error *err);
/* The same if the file exists. Either way, fail unless it could be saved there. */
posi_status posi_pupil_resume(posi_pupil *pupil, const char *path, uint64_t seed, posi_error *err);

#endif
