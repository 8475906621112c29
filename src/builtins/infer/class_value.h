/* class_value.h - Model classes as values of the language. */
#ifndef POSI_BUILTINS_INFER_CLASS_VALUE_H
#define POSI_BUILTINS_INFER_CLASS_VALUE_H
#include "infer/class.h"
#include "lang/value/call.h"

/* A list of models, a family or tables. The caller owns `out`. */
posi_status posi_arg_class(posi_call *call, const char *name, posi_class **out, posi_error *err);

/* A record of a family's parameters, with `numbers` in their places; none if not finite. */
posi_status posi_family_record(const posi_family *family, const double *numbers, posi_value *out,
                               posi_error *err);
/* Append the name of one of a family's numbers: "stay[2]". */
void posi_family_append_name(GString *text, const posi_family *family, int32_t index);
/* The family's model for these values, as its function returns it. */
posi_status posi_family_call(const posi_family *family, const double *values, posi_value *out,
                             posi_error *err);

#endif
