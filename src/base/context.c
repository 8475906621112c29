/* context.c - What belongs to one caller. */
#include "base/context.h"

#include <math.h>

posi_context posi_process_context = {.common_refused = INFINITY};
_Thread_local posi_context *posi_own_context = &posi_process_context;
atomic_int posi_alerts;

posi_context *posi_context_new(void)
{
    posi_context *context = g_new(posi_context, 1);
    *context = (posi_context){.holders = 1, .used = 1, .common_refused = INFINITY};
    g_mutex_init(&context->lock);
    return context;
}

posi_context *posi_context_hold(posi_context *context)
{
    context->holders++;
    return context;
}

void posi_context_free(posi_context *context)
{
    if (posi_own_context == context)
        posi_context_enter(NULL);
    if (!context || --context->holders > 0 || context == &posi_process_context)
        return;
    posi_context_reset(context);
    g_mutex_clear(&context->lock);
    g_free(context->models);
    posi_context_refund(context, 1);
}

posi_context *posi_context_enter(posi_context *context)
{
    posi_context *before = posi_own_context;
    posi_own_context = context ? context : &posi_process_context;
    return before == &posi_process_context ? NULL : before;
}

bool posi_context_flag(posi_context *context, bool up)
{
    bool before = atomic_exchange(&context->interrupted, up);
    posi_alerts += up - before;
    return before;
}

void posi_context_interrupt(posi_context *context)
{
    posi_context_flag(context, true);
}

void posi_context_forget_warnings(posi_context *context)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&context->lock);
    g_clear_pointer(&context->warned, g_hash_table_unref);
}

void posi_context_reset(posi_context *context)
{
    posi_context_flag(context, false);
    posi_context_forget_warnings(context);
}

void posi_context_listen(posi_context *context, posi_listener *listener, void *data)
{
    context->listener = listener;
    context->data = data;
}

void posi_context_limit(posi_context *context, size_t bytes, int threads)
{
    context->limit = MIN(bytes, SIZE_MAX / 4);
    context->threads = MAX(threads, 0);
}

void posi_context_set_models(posi_context *context, const char *folder)
{
    g_free(context->models);
    context->models = g_strdup(folder);
}
