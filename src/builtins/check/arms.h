/* arms.h - A model's arms, as `info` gives them and `check` prints them. */
#ifndef POSI_BUILTINS_CHECK_ARMS_H
#define POSI_BUILTINS_CHECK_ARMS_H
#include "lang/value/value.h"
#include "model/arms.h"

/* Put `arms`, if there are several or they compete; and `ties`, if there are any. */
void posi_put_arms(posi_maker *info, const posi_arms *arms);
/* Append a section from those fields, if the record has either. */
void posi_show_arms(GString *text, posi_value info);

#endif
