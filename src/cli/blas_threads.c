/* blas_threads.c - Keep OpenBLAS from starting threads where they cannot fit.
 *
 * As it is loaded, OpenBLAS starts a thread for each processor, and each asks for 128 MiB of
 * address space until it gets it. Under `ulimit -v` the process then never ends. We use none of
 * those threads, but only a variable that is set before the libraries start can prevent them. So
 * under such a limit the command starts again with that variable. */
#include "config.h"

#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#if defined(HAVE_LAPACKE) && defined(__linux__)
static int is_limited(int resource)
{
    struct rlimit cap;
    return getrlimit(resource, &cap) == 0 && cap.rlim_cur != RLIM_INFINITY;
}

static void start_again(int argc, char **argv, char **environment)
{
    static char setting[] = "OPENBLAS_NUM_THREADS=1";
    size_t count = 0;
    for (; environment[count]; count++)
        if (strncmp(environment[count], setting, sizeof setting - 2) == 0)
            return;
    if (argc == 0 || (!is_limited(RLIMIT_AS) && !is_limited(RLIMIT_DATA)))
        return;
    char *longer[count + 2];
    longer[0] = setting;
    memcpy(longer + 1, environment, (count + 1) * sizeof *longer);
    execve("/proc/self/exe", argv, longer);
}

__attribute__((section(".preinit_array"), used)) static void (*const hook)(int, char **,
                                                                           char **) = start_again;
#endif
