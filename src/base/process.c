/* process.c - Start-up, the clock, Ctrl-C and the status line. */
#include "base/process.h"

#include <gsl/gsl_errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

void posi_init(void)
{
    gsl_set_error_handler_off();
}

double posi_clock(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

static atomic_bool interrupted;
static atomic_int terminated;

static void on_interrupt(int number)
{
    if (atomic_exchange(&interrupted, true)) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

/* `timeout` and launchers can send their signal twice, so only the first counts. */
static void on_termination(int number)
{
    int none = 0;
    if (atomic_compare_exchange_strong(&terminated, &none, number))
        atomic_store(&interrupted, true);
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

int posi_terminated(void)
{
    return atomic_load(&terminated);
}

bool posi_interrupted(void)
{
    return atomic_load_explicit(&interrupted, memory_order_relaxed);
}

void posi_interrupt_clear(void)
{
    atomic_store(&interrupted, false);
}

posi_status posi_poll(posi_error *err)
{
    return posi_interrupted() ? posi_fail(err, POSI_EINTERRUPT, "interrupted") : POSI_OK;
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

static GMutex status_lock;
static double status_drawn;
static bool status_visible;

void posi_status_show(double started, const char *format, ...)
{
    double now = posi_clock();
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&status_lock);
    if (now - started < 0.5 || now - status_drawn < 0.1)
        return;
    status_drawn = now;
    if (!isatty(STDERR_FILENO))
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    /* Wrapping is turned off meanwhile, since only the last row of a wrapped line is redrawn. */
    fprintf(stderr, "\r\033[?7l%s\033[K\033[?7h", text);
    status_visible = true;
}

void posi_status_bar(double started, const char *label, double fraction)
{
    static const char done[] = "########################", rest[] = "........................";
    if (!(fraction > 0))
        return;
    fraction = MIN(fraction, 1);
    int width = (int)sizeof done - 1, filled = (int)(fraction * width);
    double seconds = (posi_clock() - started) * (1 - fraction) / fraction;
    long left = (long)MIN(seconds, 1e9);
    posi_status_show(started, "%s [%.*s%.*s] %3.0f%%, %ld:%02ld:%02ld left", label, filled, done,
                     width - filled, rest, 100 * fraction, left / 3600, left / 60 % 60, left % 60);
}

void posi_status_hide(void)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&status_lock);
    if (status_visible)
        fputs("\r\033[K", stderr);
    status_visible = false;
}
