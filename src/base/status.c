/* status.c - The clock, and the status line. */
#include "base/status.h"

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

double posi_clock(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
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
