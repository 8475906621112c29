/* threads.h - Teams of threads, and library calls that Ctrl-C need not wait for. */
#ifndef POSI_THREADS_H
#define POSI_THREADS_H
#include "base/error.h"

enum { POSI_MAX_THREADS = 1024 };

/* OMP_NUM_THREADS, which clusters set, or else the processors that this process may use. */
int posi_threads_default(void);
/* Run `work` on `count` threads, of which the caller is one, and wait for them. If they cannot all
 * be started, none works, and the status is POSI_ELIMIT. */
posi_status posi_threads_run(int count, void (*work)(void *data), void *data, posi_error *err);

#endif
