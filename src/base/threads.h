/* threads.h - Teams of threads, and library calls that Ctrl-C need not wait for. */
#ifndef POSI_BASE_THREADS_H
#define POSI_BASE_THREADS_H
#include "base/error.h"

#include <pthread.h>
#include <stdint.h>

enum { POSI_MAX_THREADS = 1024 };

/* Those `asked` for, unless that is 0; or the context's; or OMP_NUM_THREADS, which clusters set; or
 * else the processors that this process may use. */
int posi_threads_wanted(int asked);
/* With so many bytes of stack, and for the same context. Returns 0, or an errno. */
int posi_thread_start(pthread_t *thread, size_t stack, void *(*run)(void *), void *data);
/* Run `work` on `count` threads, of which the caller is one, and wait for them. If they cannot all
 * be started, none works, and the status is POSI_ELIMIT. */
posi_status posi_threads_run(int count, void (*work)(void *data), void *data, posi_error *err);

/* One of several independent items. `worker`, from 0, is never that of another running call. */
typedef posi_status posi_item_work(void *context, int32_t item, int worker, posi_error *err);
/* Do each of `count` items, on at most so many `threads`. After a failure no more are begun, and
 * the failure of the lowest item is returned. */
posi_status posi_threads_each(int threads, int32_t count, posi_item_work *work, void *context,
                              posi_error *err);

/* Run `work`, which cannot poll, on a thread of its own, and poll meanwhile. After POSI_EINTERRUPT
 * it is left to finish, and then to call `release`: so `data` must hold all that it uses, and is no
 * longer the caller's. There is no other failure. */
posi_status posi_threads_await(void (*work)(void *data), void (*release)(void *data), void *data,
                               posi_error *err);
/* Whether any such work is still going on. */
bool posi_threads_left_behind(void);

#endif
