/* process.h - What belongs to the whole process: start-up, the clock, Ctrl-C and the status line.
 */
#ifndef POSI_BASE_PROCESS_H
#define POSI_BASE_PROCESS_H
#include "base/error.h"

/* Turn off GSL's aborting error handler. Call before threads start; repeating it is harmless. */
void posi_init(void);

/* Seconds on a monotonic clock. */
double posi_clock(void);

/* Make Ctrl-C, SIGTERM and SIGHUP raise the flag below, and a write past `ulimit -f` fail like any
 * other. A second Ctrl-C, while the flag is up, ends the process. */
void posi_interrupt_install(void);
/* The signal other than Ctrl-C that has asked the process to end, or 0. It is never cleared. */
int posi_terminated(void);
bool posi_interrupted(void);
void posi_interrupt_clear(void);
/* POSI_EINTERRUPT if the flag is up. Every loop that can run for long calls this. */
posi_status posi_poll(posi_error *err);
/* Wait until a descriptor can be read, or has ended. POSI_EINTERRUPT if the flag goes up first. */
posi_status posi_wait_readable(int descriptor, posi_error *err);

/* The status line is on standard error, if that is a terminal. It appears once work has lasted
 * half a second, and is redrawn at most ten times a second. Thread safe.
 * `started` is the posi_clock() at which the work began. */
void posi_status_show(double started, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* A bar with the time left, for work of which `fraction` is done. */
void posi_status_bar(double started, const char *label, double fraction);
void posi_status_hide(void);

#endif
