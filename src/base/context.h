/* context.h - What belongs to one caller: its interruption, its warnings and its limits.
 *
 * A thread works for the context that it has entered, or for that of the thread which started it.
 * Otherwise it works for the process's, which is the only one that the command has. */
#ifndef POSI_BASE_CONTEXT_H
#define POSI_BASE_CONTEXT_H
#include "posi.h"

#include <glib.h>
#include <stdatomic.h>

struct posi_context {
    atomic_int holders; /* its owner, and the threads that were started for it */
    atomic_bool interrupted;
    /* Blocks may outlive all holders, so `used` has a byte for those, and frees it at 0. */
    atomic_size_t used;
    atomic_size_t limit; /* 0 until the default is found */
    int threads;
    char *models; /* the folder of the library, or NULL for the installed one */
    posi_listener *listener;
    void *data;

    GMutex lock;           /* for the rest, and for accounts that are closed into another */
    GHashTable *warned;    /* the texts, or NULL */
    double common_refused; /* as in posi_account, of what was made for all tasks */
};

extern posi_context posi_process_context;
/* The calling thread's; never NULL. */
extern _Thread_local posi_context *posi_own_context;
/* How many contexts are interrupted and how many threads have a deadline, so that a poll need read
 * nothing else. */
extern atomic_int posi_alerts;

/* posi_context_free lets go again. */
posi_context *posi_context_hold(posi_context *context);
/* Raise or lower its flag, and tell whether it was up. A signal handler may call this. */
bool posi_context_flag(posi_context *context, bool up);
/* So that each can be given again. */
void posi_context_forget_warnings(posi_context *context);

static inline void posi_context_refund(posi_context *context, size_t bytes)
{
    if (G_UNLIKELY(atomic_fetch_sub(&context->used, bytes) == bytes) &&
        context != &posi_process_context)
        g_free(context);
}

#endif
