/* farm.c - Task t belongs to rank t mod n, where threads take the tasks one at a time. */
#include "tasks/farm.h"

#include "base/memory.h"
#include "base/process.h"
#include "base/threads.h"
#include "config.h"
#include "tasks/checkpoint.h"
#include "tasks/ranks.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

typedef struct {
    void *result;        /* if it was computed here */
    GPtrArray *warnings; /* those about its checkpoint, and then its own */
    char *text; /* if it travels: two lines of JSON, the warnings about its checkpoint and the
                   result */
} task_state;

typedef struct {
    const posi_farm *farm;
    task_state *tasks;
    int64_t *pending, npending, nparallel; /* those that threads may take come first */
    atomic_int_fast64_t next;              /* among those */
    bool travels; /* settled beforehand, since a rank at work counts as the only one */
    size_t base;  /* the memory in use before any task */
    double started;
    GMutex lock; /* for the rest */
    double done; /* in tasks */
    int64_t failed;
    posi_error failure;
} batch;

struct posi_progress {
    batch *batch;
    double fraction;
    bool in_company; /* of other threads */
    bool put_off;    /* until it can run alone, since those left it too little memory */
    bool called_off;
};

static void task_clear(task_state *task)
{
    g_clear_pointer(&task->result, g_free);
    g_clear_pointer(&task->text, g_free);
    g_clear_pointer(&task->warnings, g_ptr_array_unref);
}

static void batch_clear(batch *f)
{
    for (int64_t task = 0; f->tasks && task < f->farm->count; task++)
        task_clear(&f->tasks[task]);
    POSI_FREE(f->tasks, f->pending);
    posi_error_clear(&f->failure);
    g_mutex_clear(&f->lock);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(batch, batch_clear)

bool posi_farm_travels(const char *checkpoint)
{
    return checkpoint || posi_ranks_count() > 1;
}

posi_status posi_progress_report(posi_progress *progress, double fraction, posi_error *err)
{
    if (!progress)
        return POSI_OK;
    batch *f = progress->batch;
    g_mutex_lock(&f->lock);
    double done = f->done += fraction - progress->fraction;
    progress->called_off = f->failure.status != POSI_OK;
    g_mutex_unlock(&f->lock);
    progress->fraction = fraction;
    posi_status_bar(f->started, f->farm->label, done / (double)f->npending);
    return progress->called_off ? posi_fail(err, POSI_EINTERRUPT, "called off") : POSI_OK;
}

static char *key_of(const posi_farm *farm, int64_t task)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(sum, (const guchar *)PACKAGE_VERSION, sizeof PACKAGE_VERSION);
    g_checksum_update(sum, (const guchar *)farm->label, -1);
    farm->identify(farm->context, task, sum);
    return g_strdup(g_checksum_get_string(sum));
}

static json_t *strings_of(const GPtrArray *texts)
{
    json_t *array = json_array();
    for (guint i = 0; texts && i < texts->len; i++)
        json_array_append_new(array, json_string(texts->pdata[i]));
    return array;
}

static void warn_again(const GPtrArray *texts)
{
    for (guint i = 0; i < texts->len; i++)
        posi_warn_again(texts->pdata[i]);
}

static void keep_text(task_state *task, const char *result)
{
    json_auto_t *warnings = strings_of(task->warnings);
    g_autofree char *notices = json_dumps(warnings, JSON_COMPACT);
    task->text = g_strconcat(notices, "\n", result, "\n", NULL);
}

/* A task that was refused memory may have made do with less, so its result stands only where it
 * would be refused again. Version 1 did not record that. */
static bool stands(const batch *f, const char *text, int version)
{
    json_auto_t *result = json_loads(text, 0, NULL);
    if (version == 1)
        return !f->farm->doubtful || !f->farm->doubtful(result);
    const json_t *refused = json_object_get(result, "refused");
    return !refused ||
           json_number_value(refused) > fmax(0, (double)posi_memory_limit() - (double)f->base);
}

static char *recall(batch *f, int64_t task)
{
    g_autofree char *key = key_of(f->farm, task);
    GPtrArray *outer = posi_warn_divert(f->tasks[task].warnings);
    int version = 0;
    g_autofree char *stored = posi_checkpoint_get(f->farm->checkpoint, key, &version);
    posi_warn_divert(outer);
    return stored && stands(f, stored, version) ? g_steal_pointer(&stored) : NULL;
}

/* Take this rank's tasks from the checkpoints, and list the others, the serial ones last. */
static posi_status find_pending(batch *f, posi_error *err)
{
    const posi_farm *farm = f->farm;
    for (int serial = 0; serial < 2; serial++) {
        f->nparallel = f->npending;
        for (int64_t task = posi_ranks_own(); task < farm->count; task += posi_ranks_count()) {
            if ((farm->serial && farm->serial(farm->context, task)) != serial)
                continue;
            POSI_TRY(posi_poll(err));
            f->tasks[task].warnings = g_ptr_array_new_with_free_func(g_free);
            g_autofree char *stored = farm->checkpoint ? recall(f, task) : NULL;
            if (stored)
                keep_text(&f->tasks[task], stored);
            else
                f->pending[f->npending++] = task;
        }
    }
    return POSI_OK;
}

/* `object` is NULL unless the result travels. */
static posi_status work(batch *f, int64_t task, posi_progress *progress, void *result,
                        json_t *object, posi_error *err)
{
    posi_account account;
    posi_account_open(&account, f->base, progress->in_company);
    posi_status status = f->farm->work(f->farm->context, task, progress, result, err);
    if (status == POSI_OK && object)
        f->farm->encode(f->farm->context, task, result, object);
    if (account.crowded)
        status = posi_account_check(err);
    posi_account_close(&account);
    progress->put_off = account.crowded && progress->in_company;
    if (object && isfinite(account.refused))
        json_object_set_new(object, "refused", json_real(account.refused));
    return status;
}

/* Make the text in which a result travels, and write its checkpoint. */
static posi_status send_off(batch *f, int64_t task, const json_t *object, posi_error *err)
{
    task_state *state = &f->tasks[task];
    g_autofree char *text = json_dumps(object, JSON_COMPACT);
    if (!text)
        return posi_fail(err, POSI_ELIMIT, "out of memory");
    if (f->farm->checkpoint) {
        g_autofree char *key = key_of(f->farm, task);
        GPtrArray *outer = posi_warn_divert(state->warnings);
        posi_checkpoint_put(f->farm->checkpoint, key, text);
        posi_warn_divert(outer);
    }
    /* A full disk cannot wait until the end. Each warning is shown only once. */
    warn_again(state->warnings);
    keep_text(state, text);
    return POSI_OK;
}

static posi_status compute(batch *f, int64_t task, posi_progress *progress, posi_error *err)
{
    POSI_TRY(posi_progress_report(progress, 0, err));
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autofree void *result = g_malloc0(f->farm->result_size);
    json_auto_t *object = f->travels ? json_object() : NULL;
    GPtrArray *outer = posi_warn_divert(warnings);
    posi_status status = work(f, task, progress, result, object, err);
    posi_warn_divert(outer);
    POSI_TRY(status);
    if (object) {
        json_object_set_new(object, "warnings", strings_of(warnings));
        POSI_TRY(send_off(f, task, object, err));
    }
    g_ptr_array_extend_and_steal(f->tasks[task].warnings, g_steal_pointer(&warnings));
    f->tasks[task].result = g_steal_pointer(&result);
    return posi_progress_report(progress, 1, err);
}

static void attempt(batch *f, int64_t task, bool in_company)
{
    posi_progress progress = {.batch = f, .in_company = in_company};
    g_auto(posi_error) err = {0};
    if (compute(f, task, &progress, &err) == POSI_OK || progress.called_off)
        return;
    g_mutex_lock(&f->lock);
    if (progress.put_off) {
        f->done -= progress.fraction;
    } else if (f->failure.status == POSI_OK || task < f->failed) {
        f->failed = task;
        posi_error_move(&f->failure, &err);
    }
    g_mutex_unlock(&f->lock);
}

static void take_tasks(void *data)
{
    batch *f = data;
    for (int64_t i; (i = atomic_fetch_add(&f->next, 1)) < f->nparallel;)
        attempt(f, f->pending[i], true);
}

static posi_status do_pending(batch *f, posi_error *err)
{
    int threads = (int)MIN(f->nparallel, posi_threads_wanted(f->farm->threads));
    f->started = posi_clock();
    posi_ranks_part();
    posi_status status = threads > 1 ? posi_threads_run(threads, take_tasks, f, err) : POSI_OK;
    for (int64_t i = 0; status == POSI_OK && i < f->npending; i++)
        if (!f->tasks[f->pending[i]].result)
            attempt(f, f->pending[i], false);
    posi_ranks_rejoin();
    posi_status_hide();
    return f->failure.status == POSI_OK ? status : posi_error_move(err, &f->failure);
}

/* A name for the meeting that differs between ranks unless they have the same tasks. */
static char *purpose_of(const posi_farm *farm)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (int64_t task = 0; task < farm->count; task++)
        farm->identify(farm->context, task, sum);
    return g_strdup(g_checksum_get_string(sum));
}

static posi_status exchange(batch *f, posi_error *err)
{
    const int ranks = posi_ranks_count();
    g_autoptr(GString) own = g_string_new(NULL);
    for (int64_t task = posi_ranks_own(); task < f->farm->count; task += ranks)
        g_string_append_len(own, f->tasks[task].text, (gssize)strlen(f->tasks[task].text) + 1);
    g_autofree char *purpose = purpose_of(f->farm);
    posi_auto char *all = NULL;
    size_t size = 0;
    POSI_TRY(posi_ranks_share(purpose, own->str, own->len, &all, &size, err));
    const char *text = all;
    for (int rank = 0; rank < ranks; rank++)
        for (int64_t task = rank; task < f->farm->count; task += ranks, text += strlen(text) + 1)
            if (!f->tasks[task].text)
                f->tasks[task].text = g_strdup(text);
    return POSI_OK;
}

static void warn_of(const json_t *warnings)
{
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (json_is_string(json_array_get(warnings, i)))
            posi_warn_again(json_string_value(json_array_get(warnings, i)));
}

static posi_status collect(batch *f, int64_t task, posi_error *err)
{
    const posi_farm *farm = f->farm;
    task_state *state = &f->tasks[task];
    if (state->result) {
        warn_again(state->warnings);
    } else {
        json_auto_t *notices = json_loads(state->text, JSON_DISABLE_EOF_CHECK, NULL);
        json_auto_t *object = json_loads(strchr(state->text, '\n'), 0, NULL);
        warn_of(notices);
        warn_of(json_object_get(object, "warnings"));
        state->result = g_malloc0(farm->result_size);
        POSI_TRY(farm->decode(farm->context, task, object, state->result, err));
    }
    POSI_TRY(farm->collect(farm->context, task, state->result, err));
    task_clear(state);
    return POSI_OK;
}

posi_status posi_farm_run(const posi_farm *farm, posi_error *err)
{
    g_auto(batch) f = {.farm = farm, .travels = posi_farm_travels(farm->checkpoint)};
    g_mutex_init(&f.lock);
    POSI_TRY(POSI_NEW(f.tasks, farm->count, err));
    POSI_TRY(POSI_NEW(f.pending, farm->count, err));
    if (farm->checkpoint)
        POSI_TRY(posi_checkpoint_open(farm->checkpoint, err));
    f.base = posi_memory_used();
    POSI_TRY(find_pending(&f, err));
    POSI_TRY(do_pending(&f, err));
    if (posi_ranks_count() > 1)
        POSI_TRY(exchange(&f, err));
    for (int64_t task = 0; task < farm->count; task++)
        POSI_TRY(collect(&f, task, err));
    return POSI_OK;
}
