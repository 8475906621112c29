/* stack.c - Deep recursion. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT: for pthread_getattr_np */
#endif
#include "base/stack.h"

#include "base/memory.h"

#include <pthread.h>

enum { SEGMENT = 32 << 20 };

_Thread_local uintptr_t posi_stack_floor = UINTPTR_MAX;
static _Thread_local int segments;

bool posi_stack_measure(void)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    pthread_attr_t attributes;
    if (posi_stack_floor == UINTPTR_MAX && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *lowest;
        size_t size;
        pthread_attr_getstack(&attributes, &lowest, &size);
        pthread_attr_destroy(&attributes);
        /* Even an unlimited stack is left in time, so that memory is counted. */
        posi_stack_floor = MAX((uintptr_t)lowest, here - SEGMENT) + POSI_STACK_RESERVE;
    }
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
    POSI_TRY(posi_memory_check((double)SEGMENT * (segments + 1), "recursion this deep", err));
    errand job = {work,         data,    err, posi_warn_divert(NULL), posi_account_swap(NULL),
                  segments + 1, POSI_OK, 0};
    posi_warn_divert(job.warnings);
    posi_account_swap(job.account);

    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SEGMENT);
    int failure = pthread_create(&thread, &attributes, run_errand, &job);
    pthread_attr_destroy(&attributes);
    if (failure)
        return posi_fail(err, POSI_ELIMIT, "there is no room for recursion this deep: %s",
                         g_strerror(failure));
    pthread_join(thread, NULL);
    posi_memory_add_refusals(job.refusals);
    return job.status;
}
