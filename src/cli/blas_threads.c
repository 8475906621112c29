/* blas_threads.c - Keep OpenBLAS from starting threads, none of which the command uses.
 *
 * As it is loaded, OpenBLAS starts a thread for each processor. Under `ulimit -u` it then ends the
 * process, and under `ulimit -v` each thread asks for ever for 128 MiB of address space. That is
 * before a variable could be set, so while the libraries start the process has one processor. */
#include "config.h"

#include <sched.h>
#include <stdbool.h>

#if defined(HAVE_LAPACKE) && defined(__linux__)
static cpu_set_t allowed;
/* Volatile, or Clang would run the constructor as it compiles, on the initial value. */
static volatile bool narrowed;

static void narrow(void)
{
    cpu_set_t one;
    int here = sched_getcpu();
    if (here < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    CPU_ZERO(&one);
    CPU_SET(here, &one);
    narrowed = sched_setaffinity(0, sizeof one, &one) == 0;
}

__attribute__((section(".preinit_array"),
               used)) static void (*const before_libraries)(void) = narrow;

/* A program's constructors run after those of its shared libraries. */
__attribute__((constructor)) static void widen(void)
{
    if (narrowed)
        sched_setaffinity(0, sizeof allowed, &allowed);
}
#endif
