/* process.h - Start-up, Ctrl-C and deadlines. The FLAG is that of the thread's context. */
#ifndef POSI_BASE_PROCESS_H
#define POSI_BASE_PROCESS_H
#include "base/context.h"
#include "base/error.h"
#include "base/status.h"

/* Turn off GSL's aborting error handler. Call before threads start; repeating it is harmless. */
void posi_init(void);

/* Make Ctrl-C, SIGTERM and SIGHUP raise the process's flag, and a write past `ulimit -f` fail like
 * any other. A second Ctrl-C, while the flag is up, ends the process. */
void posi_interrupt_install(void);
/* The signal other than Ctrl-C that has asked the process to end, or 0. It is never cleared. */
int posi_terminated(void);
bool posi_interrupted(void);
void posi_interrupt_clear(void);
/* Put the flag up again, after it was cleared to finish a result. */
void posi_interrupt(void);

/* Private. */
posi_status posi_poll_alerts(posi_error *err);

/* POSI_EINTERRUPT if the flag is up, and POSI_ELIMIT after the calling thread's deadline. Every
 * loop that can run for long calls this. */
static inline posi_status posi_poll(posi_error *err)
{
    return G_UNLIKELY(atomic_load_explicit(&posi_alerts, memory_order_relaxed))
               ? posi_poll_alerts(err)
               : POSI_OK;
}

/* `g_auto(posi_deadline) outer = posi_deadline_in(seconds)` gives the calling thread a deadline
 * until the end of the scope, unless it has an earlier one. It is for work that has nothing to
 * save. */
typedef struct {
    double time;
} posi_deadline;
posi_deadline posi_deadline_in(double seconds);
/* The same, but it takes any deadline away. */
posi_deadline posi_deadline_lift(void);
void posi_deadline_restore(posi_deadline *outer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_deadline, posi_deadline_restore)
/* Wait until a descriptor can be read, or has ended. POSI_EINTERRUPT if the flag goes up first. */
posi_status posi_wait_readable(int descriptor, posi_error *err);

#endif
