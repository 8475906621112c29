/* farm.h - Independent tasks, spread over threads and ranks, and kept in checkpoints.
 *
 * Results, and the warnings that they gave, are collected in the order of the tasks, wherever and
 * whenever they were computed. A result is plain bytes, and becomes JSON only to TRAVEL: to a
 * checkpoint, or to another rank. */
#ifndef POSI_TASKS_FARM_H
#define POSI_TASKS_FARM_H
#include "base/error.h"

#include <jansson.h>

typedef struct posi_progress posi_progress;

/* A task calls this now and then, with the fraction of it that is done. It fails once there is no
 * point in going on. `progress` may be NULL. */
posi_status posi_progress_report(posi_progress *progress, double fraction, posi_error *err);

typedef struct {
    const char *label; /* beside the progress bar */
    int64_t count;
    int32_t threads;        /* 0 for one on each processor */
    const char *checkpoint; /* a folder, or NULL */
    void *context;
    /* Add to a checksum all that settles the result. Called only if results travel. */
    void (*identify)(void *context, int64_t task, GChecksum *sum);
    /* Whether the task must stay on the calling thread. May be NULL. */
    bool (*serial)(void *context, int64_t task);
    /* Whether a result in a checkpoint of version 1 may have been short of memory. May be NULL. */
    bool (*doubtful)(const json_t *result);
    size_t result_size;
    /* Fill in a result. If other threads leave it too little memory, it is called again. */
    posi_status (*work)(void *context, int64_t task, posi_progress *progress, void *result,
                        posi_error *err);
    /* Add the result to a JSON object, and read it back exactly. */
    void (*encode)(void *context, int64_t task, const void *result, json_t *object);
    posi_status (*decode)(void *context, int64_t task, json_t *object, void *result,
                          posi_error *err);
    /* Called on every rank, on the calling thread. */
    posi_status (*collect)(void *context, int64_t task, const void *result, posi_error *err);
} posi_farm;

/* Whether results may be collected by a process other than the one that computed them. */
bool posi_farm_travels(const char *checkpoint);
/* All ranks call this together. */
posi_status posi_farm_run(const posi_farm *farm, posi_error *err);

#endif
