/* stack.c - Deep recursion. */
#include "base/stack.h"

#include "base/memory.h"
#include "base/threads.h"
#include "config.h"

#include <pthread.h>

enum { SEGMENT = 32 << 20 };
/* A thread's own stack is not counted as memory, nor is a segment that has to stand in for it. */
#if defined(HAVE_PTHREAD_GETATTR_NP) || defined(HAVE_PTHREAD_GET_STACKADDR_NP)
enum { UNCOUNTED = 0 };
#else
enum { UNCOUNTED = 1 };
#endif

_Thread_local uintptr_t posi_stack_floor = UINTPTR_MAX;
static _Thread_local int segments;

/* The lowest address of this thread's stack. Where the system does not tell, a thread that we did
 * not start has no room that we can count on. */
static uintptr_t lowest_address(uintptr_t here)
{
#ifdef HAVE_PTHREAD_GETATTR_NP
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *lowest;
        size_t size;
        pthread_attr_getstack(&attributes, &lowest, &size);
        pthread_attr_destroy(&attributes);
        return (uintptr_t)lowest;
    }
#elif defined(HAVE_PTHREAD_GET_STACKADDR_NP)
    return (uintptr_t)pthread_get_stackaddr_np(pthread_self()) -
           pthread_get_stacksize_np(pthread_self());
#endif
    return segments > 0 ? here - SEGMENT : here;
}

bool posi_stack_measure(void)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    /* Even an unlimited stack is left in time, so that memory is counted. */
    if (posi_stack_floor == UINTPTR_MAX)
        posi_stack_floor = MAX(lowest_address(here), here - SEGMENT) + POSI_STACK_RESERVE;
    return here < posi_stack_floor;
}

typedef struct {
    posi_status (*work)(void *data, posi_error *err);
    void *data;
    posi_error *err;
    GPtrArray *warnings;
    posi_account *account;
    int segments;
    posi_status status;
    size_t refusals;
} errand;

static void *run_errand(void *data)
{
    errand *job = data;
    segments = job->segments;
    posi_warn_divert(job->warnings);
    posi_account_swap(job->account);
    job->status = job->work(job->data, job->err);
    job->refusals = posi_memory_refusals();
    return NULL;
}

posi_status posi_stack_extend(posi_status (*work)(void *data, posi_error *err), void *data,
                              posi_error *err)
{
    POSI_TRY(posi_memory_check((double)SEGMENT * (segments + 1 - UNCOUNTED), "recursion this deep",
                               err));
    errand job = {work,         data,    err, posi_warn_divert(NULL), posi_account_swap(NULL),
                  segments + 1, POSI_OK, 0};
    posi_warn_divert(job.warnings);
    posi_account_swap(job.account);

    pthread_t thread;
    int failure = posi_thread_start(&thread, SEGMENT, run_errand, &job);
    if (failure)
        return posi_fail(err, POSI_ELIMIT, "there is no room for recursion this deep: %s",
                         g_strerror(failure));
    pthread_join(thread, NULL);
    posi_memory_add_refusals(job.refusals);
    return job.status;
}
