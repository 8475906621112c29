/* transport.h - What the MPI plug-in offers to ranks.c, as the symbol `posi_mpi_transport`.
 * The plug-in uses nothing of posi's. A failure inside MPI ends the job. */
#ifndef POSI_TASKS_TRANSPORT_H
#define POSI_TASKS_TRANSPORT_H

enum { POSI_TRANSPORT_VERSION = 1 };

typedef struct {
    int version;
    void (*start)(int *own, int *count);
    /* Give `size` bytes to every rank. `all` gets that many from each, in order. */
    void (*gather)(const void *bytes, int size, void *all);
    /* Copy `size` bytes from the rank `from` to all others. */
    void (*broadcast)(void *bytes, int size, int from);
    void (*finish)(void);
    /* End every rank, with this exit status. */
    void (*abort)(int status);
} posi_transport;

#endif
