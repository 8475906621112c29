/* ranks.h - Several processes, started by mpirun or srun, that all run the same script.
 *
 * Until they have joined there is one rank, every call here returns at once, and MPI is not loaded.
 * The calls that meet the other ranks belong on the interpreter's thread. If the ranks come to
 * different meetings, as when a script branches on a timed search, they fail rather than wait. */
#ifndef POSI_TASKS_RANKS_H
#define POSI_TASKS_RANKS_H
#include "base/error.h"

/* How many processes a launcher says that it started; 1 if there is none. */
int posi_ranks_launched(void);
/* For a command that has work to share, before it prints anything; only the first call counts. If
 * every rank gives the same `command` they join, and on all but the first, standard output and
 * standard error are then discarded. Otherwise each goes on as the only rank. */
posi_status posi_ranks_start(const char *command, posi_error *err);
/* For `main`, last, once any error has been printed; `err` may be NULL or clear. Returns the exit
 * status. With several ranks a failure does not return: it ends the whole job. */
int posi_ranks_finish(int status, const posi_error *err);

int posi_ranks_count(void);
/* From 0. */
int posi_ranks_own(void);

/* Between these two, this rank does work that the others do not, and counts as the only one.
 * The calls nest. */
void posi_ranks_part(void);
void posi_ranks_rejoin(void);

/* Wait until every rank has come to the meeting called `purpose`. Whoever writes a user's file
 * meets, writes if posi_ranks_own() is 0, and meets again, so that every rank can read it back. */
posi_status posi_ranks_meet(const char *purpose, posi_error *err);
/* Meet, and hand `size` bytes to everyone. `all` gets those of each rank in order, and `total`
 * their number. The caller frees `all` with posi_free. */
posi_status posi_ranks_share(const char *purpose, const char *bytes, size_t size, char **all,
                             size_t *total, posi_error *err);

#endif
