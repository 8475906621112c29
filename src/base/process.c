/* process.c - Start-up and Ctrl-C. */
#include "base/process.h"

#include <gsl/gsl_errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>

void posi_init(void)
{
    gsl_set_error_handler_off();
}

static atomic_int terminated;

static void on_interrupt(int number)
{
    if (posi_context_flag(&posi_process_context, true)) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

/* `timeout` and launchers can send their signal twice, so only the first counts. */
static void on_termination(int number)
{
    int none = 0;
    if (atomic_compare_exchange_strong(&terminated, &none, number))
        posi_context_interrupt(&posi_process_context);
}

/* Without SA_RESTART, so that a read from a silent pipe ends too. `nohup` ignores SIGHUP. */
static void catch_termination(int number)
{
    struct sigaction before;
    if (sigaction(number, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
        sigaction(number, &(struct sigaction){.sa_handler = on_termination}, NULL);
}

static void do_nothing(int number G_GNUC_UNUSED)
{
}

void posi_interrupt_install(void)
{
    struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    catch_termination(SIGTERM);
    catch_termination(SIGHUP);
    /* gnuplot would inherit SIG_IGN, and then pass off a cut figure as whole. */
    action.sa_handler = do_nothing;
    sigaction(SIGXFSZ, &action, NULL);
}

void posi_interrupt(void)
{
    posi_context_flag(posi_own_context, true);
}

int posi_terminated(void)
{
    return atomic_load(&terminated);
}

bool posi_interrupted(void)
{
    return atomic_load_explicit(&posi_own_context->interrupted, memory_order_relaxed);
}

void posi_interrupt_clear(void)
{
    posi_context_flag(posi_own_context, false);
}

static _Thread_local double deadline = INFINITY;

static void set_deadline(double time)
{
    int change = (time < INFINITY) - (deadline < INFINITY);
    if (change != 0)
        atomic_fetch_add(&posi_alerts, change);
    deadline = time;
}

posi_deadline posi_deadline_in(double seconds)
{
    posi_deadline outer = {deadline};
    if (isfinite(seconds))
        set_deadline(fmin(deadline, posi_clock() + seconds));
    return outer;
}

posi_deadline posi_deadline_lift(void)
{
    posi_deadline outer = {deadline};
    set_deadline(INFINITY);
    return outer;
}

void posi_deadline_restore(posi_deadline *outer)
{
    set_deadline(outer->time);
}

posi_status posi_poll_alerts(posi_error *err)
{
    if (posi_interrupted())
        return posi_fail(err, POSI_EINTERRUPT, "interrupted");
    return deadline < INFINITY && posi_clock() > deadline
               ? posi_fail(err, POSI_ELIMIT, "the time is up")
               : POSI_OK;
}

/* The timeout is for a signal that comes just before poll(), or goes to another thread. */
posi_status posi_wait_readable(int descriptor, posi_error *err)
{
    enum { MILLISECONDS = 100 };
    struct pollfd wanted = {.fd = descriptor, .events = POLLIN};
    while (!posi_interrupted() && poll(&wanted, 1, MILLISECONDS) <= 0)
        continue;
    return posi_poll(err);
}
