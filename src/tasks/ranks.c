/* ranks.c - Find a launcher, load the MPI plug-in, and keep the ranks in step. */
#include "tasks/ranks.h"

#include "base/index.h"
#include "config.h"
#include "tasks/transport.h"

#include <fcntl.h>
#include <gmodule.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* How long a failed rank leaves the first one to report the same error, in microseconds. */
enum { GRACE = 2000000 };

typedef struct {
    const posi_transport *transport; /* NULL with one rank */
    int own, count;
} company;

static company job = {.count = 1};
static company whole_job; /* while this rank is apart */
static int apart;
static int real_stderr = STDERR_FILENO;

void posi_ranks_part(void)
{
    if (apart++ == 0)
        whole_job = job;
    job = (company){.count = 1};
}

void posi_ranks_rejoin(void)
{
    if (--apart == 0)
        job = whole_job;
}

int posi_ranks_count(void)
{
    return job.count;
}

int posi_ranks_own(void)
{
    return job.own;
}

/* SLURM_NTASKS would not do: a batch script has it even where posi is started alone. */
int posi_ranks_launched(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *count = g_getenv(names[i]);
        if (count)
            return (int)strtol(count, NULL, 10);
    }
    return 1;
}

/* MPI ends the process if it is started under a launcher that serves neither PMIx nor PMI. */
static bool launcher_serves_mpi(void)
{
    return g_getenv("PMIX_RANK") || g_getenv("PMI_RANK");
}

static posi_status load_plugin(int count, const posi_transport **out, posi_error *err)
{
    const char *folder = g_getenv("POSI_PLUGIN_DIR");
    g_autofree char *path =
        g_build_filename(folder ? folder : POSI_PLUGIN_DIR, "posi-mpi.so", NULL);
    /* Not BIND_LOCAL: Open MPI's own plug-ins need to see its symbols. */
    GModule *module = g_module_open(path, G_MODULE_BIND_LAZY);
    void *symbol = NULL;
    if (!module || !g_module_symbol(module, "posi_mpi_transport", &symbol)) {
        posi_fail(err, POSI_EINPUT, "posi was started as %d ranks, but cannot load MPI: %s", count,
                  g_module_error());
        return posi_error_note(err,
                               "install libopenmpi-dev and build posi again, set "
                               "POSI_PLUGIN_DIR to the folder of posi-mpi.so, or pass --no-mpi");
    }
    g_module_make_resident(module);
    *out = symbol;
    if ((*out)->version != POSI_TRANSPORT_VERSION)
        return posi_fail(err, POSI_EINPUT, "%s belongs to another version of posi", path);
    return POSI_OK;
}

static void fall_silent(void)
{
    fflush(NULL);
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    real_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    close(nowhere);
}

static void warn_alone(int launched)
{
    posi_warn("posi was started as %d tasks, but MPI does not join them, so each does all of its "
              "own work; to share it use srun --mpi=pmix, or the mpirun of the MPI that posi was "
              "built with, and otherwise pass --no-mpi",
              launched);
}

posi_status posi_ranks_start(const char *command, posi_error *err)
{
    static bool tried;
    int launched = posi_ranks_launched();
    if (tried || launched <= 1)
        return POSI_OK;
    tried = true;
    if (launcher_serves_mpi()) {
        POSI_TRY(load_plugin(launched, &job.transport, err));
        job.transport->start(&job.own, &job.count);
    }
    if (job.count == 1)
        warn_alone(launched);
    g_auto(posi_error) different = {0};
    if (job.transport && (job.count == 1 || posi_ranks_meet(command, &different) != POSI_OK)) {
        job.transport->finish();
        job = (company){.count = 1};
    }
    if (job.own > 0)
        fall_silent();
    return POSI_OK;
}

/* Every meeting opens with this, so ranks that have parted ways still meet, and notice. */
typedef struct {
    uint64_t purpose, size;
} greeting;

static posi_status greet(const char *purpose, size_t size, greeting **out, posi_error *err)
{
    greeting own = {posi_hash(purpose, strlen(purpose)), size};
    POSI_TRY(POSI_NEW(*out, job.count, err));
    if (job.transport)
        job.transport->gather(&own, sizeof own, *out);
    else
        **out = own;
    for (int rank = 1; rank < job.count; rank++) {
        if ((*out)[rank].purpose == (*out)[0].purpose)
            continue;
        posi_fail(err, POSI_EINPUT, "ranks 0 and %d took different paths through the script", rank);
        return posi_error_note(err, "all ranks must see the same files and arguments, and "
                                    "`seconds` gives each a different result: use `gap`");
    }
    return POSI_OK;
}

posi_status posi_ranks_meet(const char *purpose, posi_error *err)
{
    posi_auto greeting *greetings = NULL;
    return greet(purpose, 0, &greetings, err);
}

posi_status posi_ranks_share(const char *purpose, const char *bytes, size_t size, char **all,
                             size_t *total, posi_error *err)
{
    posi_auto greeting *greetings = NULL;
    POSI_TRY(greet(purpose, size, &greetings, err));
    *total = 0;
    for (int rank = 0; rank < job.count; rank++)
        *total += greetings[rank].size;
    POSI_TRY(POSI_NEW(*all, *total + 1, err));
    char *at = *all;
    for (int rank = 0; rank < job.count; at += greetings[rank++].size) {
        if (rank == job.own && size > 0)
            memcpy(at, bytes, size);
        /* MPI counts in ints. */
        const size_t piece = 1 << 30;
        for (size_t sent = 0; job.transport && sent < greetings[rank].size; sent += piece)
            job.transport->broadcast(at + sent, (int)MIN(piece, greetings[rank].size - sent), rank);
    }
    return POSI_OK;
}

static void report(const posi_error *err)
{
    char *text = posi_error_text(err);
    dprintf(real_stderr, "%s", text);
    free(text);
}

int posi_ranks_finish(int status, const posi_error *err)
{
    if (!job.transport)
        return status;
    g_auto(posi_error) parted = {0};
    fflush(NULL);
    if (status == POSI_OK) {
        status = (int)posi_ranks_meet("the end", &parted);
        if (status == POSI_OK) {
            job.transport->finish();
            return POSI_OK;
        }
        err = &parted;
        if (job.own == 0)
            report(err);
    }
    if (job.own > 0) {
        /* Most errors strike every rank. If this one is still alive afterwards, it did not. */
        g_usleep(GRACE);
        if (err && err->message)
            report(err);
        dprintf(real_stderr, "note: rank %d of %d failed\n", job.own, job.count);
    }
    /* The launcher forwards the message only while the job lives. */
    g_usleep(GRACE / 20);
    job.transport->abort(status);
    return status;
}
