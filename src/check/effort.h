/* effort.h - A check's budget, in units of about a nanosecond, and how sizes are written. */
#ifndef POSI_CHECK_EFFORT_H
#define POSI_CHECK_EFFORT_H
#include "base/budget.h"
#include "base/text.h"
#include "model/layout.h"

/* About a minute, times `effort`; 0 means 1. */
posi_budget posi_effort_budget(double effort);
/* Leave at most this share of a whole budget, for work that only refines an answer. */
void posi_effort_cap(posi_budget *budget, double effort, double share);

/* The base-10 logarithm of the number of joint values of a kind, and of joint states. */
double posi_log10_size(const posi_layout *layout, posi_kind kind);
double posi_log10_states(const posi_layout *layout);
/* 10^exponent to six digits, also beyond the range of a double: 5.84668e-330. */
posi_digits posi_power_text(double exponent);

#endif
