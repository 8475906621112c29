/* effort.h - The limit on a check's work, and how its sizes are written.
 * Work is counted from sizes, in units of about a nanosecond, so it is the same in every run. */
#ifndef POSI_CHECK_EFFORT_H
#define POSI_CHECK_EFFORT_H
#include "base/text.h"
#include "model/layout.h"

typedef struct {
    double left;
    /* While queries are measured in turn, how many follow this one. Each will cost about as much,
     * so work that is too large for all of them can be refused at the first. */
    double later;
} posi_budget;

/* About a minute, times `effort`; 0 means 1. */
posi_budget posi_budget_new(double effort);
/* Leave at most this share of a whole budget, for work that only refines an answer. */
void posi_budget_cap(posi_budget *budget, double effort, double share);
/* Take `work` and poll for Ctrl-C; or take nothing and fail with POSI_ELIMIT. The format gives the
 * subject of "... is too much work". */
posi_status posi_budget_spend(posi_budget *budget, double work, posi_error *err, const char *format,
                              ...) G_GNUC_PRINTF(4, 5);
/* For work that may be left undone: clear a refusal and succeed; pass any other status on. */
posi_status posi_budget_forgive(posi_status status, posi_error *err);

/* The base-10 logarithm of the number of joint values of a kind, and of joint states. */
double posi_log10_size(const posi_layout *layout, posi_kind kind);
double posi_log10_states(const posi_layout *layout);
/* 10^exponent to six digits, also beyond the range of a double: 5.84668e-330. */
posi_digits posi_power_text(double exponent);

#endif
