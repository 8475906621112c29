/* family_models.c - A family's models, with as few runs of its function as is safe. */
#include "builtins/infer/family_models.h"

#include "lang/eval/machine.h"
#include "model/digest.h"

#include <string.h>

enum { RECENT = 4, RECORDINGS = 4, FIRST_AUDIT = 16, AUDIT_GROWTH = 8 };

struct posi_family_models {
    posi_interp *interp;
    posi_model_function *function;
    void *context;
    int32_t size;

    posi_model *recent[RECENT];
    double *points; /* of each */
    int32_t oldest;

    posi_recording *recordings[RECORDINGS]; /* the latest to fit is first */
    int64_t runs, attempts, next_attempt;
    int64_t replays, next_audit;
};

posi_status posi_family_models_new(posi_interp *interp, posi_model_function *function,
                                   void *context, int32_t size, posi_family_models **out,
                                   posi_error *err)
{
    g_autoptr(posi_family_models) models = NULL;
    POSI_TRY(POSI_NEW(models, 1, err));
    /* The first run is for the class's example, which may be all that is ever wanted. */
    *models = (posi_family_models){interp, function,          context,
                                   size,   .next_attempt = 2, .next_audit = FIRST_AUDIT};
    POSI_TRY(POSI_NEW(models->points, RECENT * (size_t)size, err));
    *out = g_steal_pointer(&models);
    return POSI_OK;
}

static void drop_recordings(posi_family_models *models)
{
    for (int i = 0; i < RECORDINGS; i++)
        g_clear_pointer(&models->recordings[i], posi_recording_free);
}

void posi_family_models_free(posi_family_models *models)
{
    if (!models)
        return;
    for (int i = 0; i < RECENT; i++)
        posi_model_unref(models->recent[i]);
    drop_recordings(models);
    POSI_FREE(models->points, models);
}

posi_status posi_family_models_run(const posi_family_models *models, const double *point,
                                   posi_value *out, posi_error *err)
{
    POSI_SCRATCH(posi_value, numbers, (size_t)models->size, err);
    for (int32_t i = 0; i < models->size; i++)
        numbers[i] = posi_finite_or_none(point[i]);
    return models->function(models->context, numbers, out, err);
}

/* `replayed` may be NULL. */
static posi_status agree(const posi_model *replayed, const posi_model *model, bool *same,
                         posi_error *err)
{
    g_autofree char *first = NULL;
    g_autofree char *second = NULL;
    if (replayed)
        POSI_TRY(posi_model_digest(replayed, &first, err));
    POSI_TRY(posi_model_digest(model, &second, err));
    *same = g_strcmp0(first, second) == 0;
    return POSI_OK;
}

static void put_first(posi_family_models *models, int at)
{
    for (; at > 0; at--)
        POSI_SWAP(models->recordings[at], models->recordings[at - 1]);
}

/* A recording is kept only if it gives the function's own model at its point. Attempts grow rarer,
 * and quickly so if they fail, so that they cost little beside the runs. */
static posi_status attempt_recording(posi_family_models *models, const double *point,
                                     const posi_model *model, posi_error *err)
{
    g_autoptr(posi_recording) recording = NULL;
    g_autoptr(posi_model) replayed = NULL;
    bool same = false;
    POSI_TRY(posi_recording_new(models->interp, models->function, models->context, models->size,
                                point, &recording, err));
    if (recording) {
        POSI_TRY(posi_recording_model(recording, point, &replayed, err));
        POSI_TRY(agree(replayed, model, &same, err));
    }
    models->attempts++;
    models->next_attempt = same ? models->runs + models->attempts : 8 * models->runs;
    if (same) {
        POSI_SWAP(models->recordings[RECORDINGS - 1], recording);
        put_first(models, RECORDINGS - 1);
    }
    return POSI_OK;
}

static posi_status replay(posi_family_models *models, const double *point, posi_model **out,
                          posi_error *err)
{
    for (int i = 0; i < RECORDINGS && models->recordings[i] && !*out; i++) {
        POSI_TRY(posi_recording_model(models->recordings[i], point, out, err));
        if (*out)
            put_first(models, i);
    }
    return POSI_OK;
}

/* As a second line of defence, ever rarer replays are checked against the function, and a
 * difference ends all recording. `pure` is cleared if the model may not be used again. */
static posi_status make(posi_family_models *models, const double *point, posi_model **out,
                        bool *pure, posi_error *err)
{
    g_autoptr(posi_model) replayed = NULL;
    POSI_TRY(replay(models, point, &replayed, err));
    if (replayed && ++models->replays < models->next_audit) {
        *out = g_steal_pointer(&replayed);
        return POSI_OK;
    }
    g_auto(posi_value) result = {0};
    uint64_t impure_calls = models->interp->impure_calls;
    POSI_TRY(posi_family_models_run(models, point, &result, err));
    *pure = models->interp->impure_calls == impure_calls;
    bool same = true;
    if (replayed) {
        models->next_audit *= AUDIT_GROWTH;
        POSI_TRY(agree(replayed, posi_value_model(result), &same, err));
    } else if (*pure && ++models->runs >= models->next_attempt) {
        POSI_TRY(attempt_recording(models, point, posi_value_model(result), err));
    }
    if (!same) {
        drop_recordings(models);
        models->next_attempt = INT64_MAX;
    }
    *out = posi_model_ref(posi_value_model(result));
    return POSI_OK;
}

posi_status posi_family_models_get(posi_family_models *models, const double *point,
                                   posi_model **out, posi_error *err)
{
    size_t size = (size_t)models->size, bytes = size * sizeof *point;
    for (int i = 0; i < RECENT; i++)
        if (models->recent[i] && memcmp(models->points + i * size, point, bytes) == 0) {
            *out = posi_model_ref(models->recent[i]);
            return POSI_OK;
        }
    bool pure = true;
    POSI_TRY(make(models, point, out, &pure, err));
    if (pure) {
        posi_model_unref(models->recent[models->oldest]);
        models->recent[models->oldest] = posi_model_ref(*out);
        memcpy(models->points + models->oldest * size, point, bytes);
        models->oldest = (models->oldest + 1) % RECENT;
    }
    return POSI_OK;
}
