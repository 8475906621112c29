/* status.h - The clock, and the status line that shows progress. */
#ifndef POSI_BASE_STATUS_H
#define POSI_BASE_STATUS_H

#include <glib.h>

/* Seconds on a monotonic clock. */
double posi_clock(void);

/* The status line is on standard error, if that is a terminal. It appears once work has lasted
 * half a second, and is redrawn at most ten times a second. Thread safe.
 * `started` is the posi_clock() at which the work began. */
void posi_status_show(double started, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* A bar with the time left, for work of which `fraction` is done. */
void posi_status_bar(double started, const char *label, double fraction);
void posi_status_hide(void);

#endif
