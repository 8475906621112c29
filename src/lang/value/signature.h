/* signature.h - A builtin's parameters, read once from their text. */
#ifndef POSI_LANG_VALUE_SIGNATURE_H
#define POSI_LANG_VALUE_SIGNATURE_H
#include "lang/value/object.h"

enum { POSI_MAX_PARAMETERS = 32 }; /* of a builtin */

typedef struct posi_signature {
    int32_t count;
    int32_t rest, others; /* the parameters `xs...` and `name = ...`, or -1 */
    char **names;
    posi_value *defaults; /* unset where there is none */
} posi_signature;

/* Names are short, and mostly differ in their first letters, so this is quicker than strcmp. */
static inline bool posi_same_name(const char *a, const char *b)
{
    while (*a == *b && *a) {
        a++;
        b++;
    }
    return *a == *b;
}

void posi_signature_free(posi_signature *signature);

#endif
