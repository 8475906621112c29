/* mpi_plugin.c - The only code that links to MPI. It is loaded when ranks have work to share. */
#include "tasks/transport.h"

#include <mpi.h>
#include <stddef.h>
#include <time.h>

static void start(int *own, int *count)
{
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, own);
    MPI_Comm_size(MPI_COMM_WORLD, count);
}

static void gather(const void *bytes, int size, void *all)
{
    /* A blocking call would spin, on a core that a rank still at work may share. */
    const struct timespec pause = {.tv_nsec = 500000};
    MPI_Request request;
    MPI_Iallgather(bytes, size, MPI_BYTE, all, size, MPI_BYTE, MPI_COMM_WORLD, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;)
        nanosleep(&pause, NULL);
}

static void broadcast(void *bytes, int size, int from)
{
    MPI_Bcast(bytes, size, MPI_BYTE, from, MPI_COMM_WORLD);
}

static void finish(void)
{
    MPI_Finalize();
}

static void abort_all(int status)
{
    MPI_Abort(MPI_COMM_WORLD, status);
}

const posi_transport posi_mpi_transport = {.version = POSI_TRANSPORT_VERSION,
                                           .start = start,
                                           .gather = gather,
                                           .broadcast = broadcast,
                                           .finish = finish,
                                           .abort = abort_all};
