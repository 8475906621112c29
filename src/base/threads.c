/* threads.c - Teams of threads, and library calls that Ctrl-C need not wait for. */
#include "base/threads.h"

#include "base/memory.h"
#include "base/process.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { STACK = 8 << 20 };

int posi_threads_wanted(int asked)
{
    if (asked > 0)
        return asked;
    if (posi_own_context->threads > 0)
        return MIN(posi_own_context->threads, POSI_MAX_THREADS);
    const char *setting = g_getenv("OMP_NUM_THREADS");
    long count = setting ? strtol(setting, NULL, 10) : 0;
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (count < 1 && sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        count = CPU_COUNT(&allowed);
#endif
    return (int)MIN(count >= 1 ? count : g_get_num_processors(), POSI_MAX_THREADS);
}

typedef struct {
    void *(*run)(void *data);
    void *data;
    posi_context *context;
} beginning;

static void *begin(void *data)
{
    g_autofree beginning *b = data;
    posi_context_enter(b->context);
    void *result = b->run(b->data);
    posi_context_free(b->context);
    return result;
}

int posi_thread_start(pthread_t *thread, size_t stack, void *(*run)(void *), void *data)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack);
    beginning *b = g_new(beginning, 1);
    *b = (beginning){run, data, posi_context_hold(posi_own_context)};
    int failure = pthread_create(thread, &attributes, begin, b);
    pthread_attr_destroy(&attributes);
    if (failure) {
        b->context->holders--;
        g_free(b);
    }
    return failure;
}

typedef struct {
    void (*work)(void *data);
    void *data;
    GMutex gate; /* held while threads are being started */
    int failure;
} team;

static void *take_part(void *data)
{
    team *t = data;
    g_mutex_lock(&t->gate);
    bool complete = t->failure == 0;
    g_mutex_unlock(&t->gate);
    if (complete)
        t->work(t->data);
    return NULL;
}

posi_status posi_threads_run(int count, void (*work)(void *data), void *data, posi_error *err)
{
    g_autofree pthread_t *threads = g_new(pthread_t, count);
    team t = {.work = work, .data = data};
    int started = 1;
    g_mutex_init(&t.gate);
    g_mutex_lock(&t.gate);
    while (started < count &&
           (t.failure = posi_thread_start(&threads[started], STACK, take_part, &t)) == 0)
        started++;
    g_mutex_unlock(&t.gate);
    take_part(&t);
    for (int i = 1; i < started; i++)
        pthread_join(threads[i], NULL);
    g_mutex_clear(&t.gate);
    if (t.failure == 0)
        return POSI_OK;
    posi_fail(err, POSI_ELIMIT, "only %d of %d threads could be started: %s", started, count,
              g_strerror(t.failure));
    return posi_error_note(err,
                           "ask for fewer with --threads, or raise `ulimit -u` or `ulimit -v`");
}

typedef struct {
    posi_item_work *work;
    void *context;
    int32_t count;
    atomic_int next, workers;
    GMutex lock; /* for the rest */
    int32_t failed;
    posi_error *err;
    size_t refusals; /* of memory, on the other threads */
    pthread_t caller;
} item_list;

static void take_items(void *data)
{
    item_list *list = data;
    g_auto(posi_error) err = {0};
    int worker = list->workers++, item;
    while ((item = list->next++) < list->count &&
           list->work(list->context, item, worker, &err) == POSI_OK)
        continue;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&list->lock);
    list->next = list->count;
    list->refusals += pthread_equal(pthread_self(), list->caller) ? 0 : posi_memory_refusals();
    if (item < list->failed) {
        list->failed = item;
        posi_error_move(list->err, &err);
    }
}

posi_status posi_threads_each(int threads, int32_t count, posi_item_work *work, void *context,
                              posi_error *err)
{
    item_list list = {work, context, count, .failed = count, .err = err, .caller = pthread_self()};
    g_mutex_init(&list.lock);
    posi_status status = posi_threads_run(CLAMP(threads, 1, MAX(count, 1)), take_items, &list, err);
    g_mutex_clear(&list.lock);
    posi_memory_add_refusals(list.refusals);
    return list.failed < count ? err->status : status;
}

typedef struct {
    void (*work)(void *data), (*release)(void *data);
    void *data;
    bool done, abandoned;
} errand;

static GMutex errand_lock;
static GCond errand_done;
static atomic_int left_behind;

static void *run_errand(void *data)
{
    errand *job = data;
    job->work(job->data);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&errand_lock);
    job->done = true;
    g_cond_broadcast(&errand_done);
    if (job->abandoned) {
        job->release(job->data);
        g_free(job);
        left_behind--;
    }
    return NULL;
}

/* False if it is abandoned, and so belongs to its thread. */
static bool wait_for(errand *job)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&errand_lock);
    while (!job->done && !posi_interrupted())
        g_cond_wait_until(&errand_done, &errand_lock,
                          g_get_monotonic_time() + 20 * G_TIME_SPAN_MILLISECOND);
    job->abandoned = !job->done;
    left_behind += job->abandoned;
    return job->done;
}

posi_status posi_threads_await(void (*work)(void *data), void (*release)(void *data), void *data,
                               posi_error *err)
{
    errand *job = g_new(errand, 1);
    *job = (errand){.work = work, .release = release, .data = data};
    pthread_t thread;
    if (posi_thread_start(&thread, STACK, run_errand, job) != 0) {
        /* The thread only makes Ctrl-C prompt, which is no reason to refuse the work. */
        work(data);
    } else if (wait_for(job)) {
        pthread_join(thread, NULL);
    } else {
        pthread_detach(thread);
        return posi_fail(err, POSI_EINTERRUPT, "interrupted");
    }
    g_free(job);
    return POSI_OK;
}

bool posi_threads_left_behind(void)
{
    return left_behind > 0;
}
