/* policy_file.h - Saved policies. posi_policy_save and posi_policy_load are in posi.h. */
#ifndef POSI_IO_JSON_POLICY_FILE_H
#define POSI_IO_JSON_POLICY_FILE_H
#include "run/policy.h"

/* The value of a policy file's "format" field. */
#define POSI_POLICY_FORMAT "posi-policy"

/* The policy in a file's JSON. Kinds from higher layers must have been registered. */
posi_status posi_policy_from_document(const json_t *document, posi_policy **out, posi_error *err);
/* The same from a file's text. */
posi_status posi_policy_read(const posi_source *source, posi_policy **out, posi_error *err);

#endif
