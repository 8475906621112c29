/* likelihood.c - The likelihood of episodes under models that share their variables. */
#include "infer/likelihood.h"

#include "base/vector.h"

static void blank_rewards(posi_episode *episode)
{
    posi_fill(episode->rewards, episode->length, NAN);
}

posi_status posi_log_add(posi_log *log, const posi_episode *episode, posi_error *err)
{
    size_t length = episode->length;
    posi_episode copy = *episode;
    POSI_TRY(POSI_GROW(log->episodes, (size_t)log->count + 1, err));
    POSI_NEED(copy.cells = posi_arena_copy(&log->arena, episode->cells,
                                           sizeof *copy.cells * length * copy.width, err));
    POSI_NEED(copy.rewards = posi_arena_copy(&log->arena, episode->rewards,
                                             sizeof *copy.rewards * length, err));
    if (log->unrewarded)
        blank_rewards(&copy);
    log->episodes[log->count++] = copy;
    log->cells += length * copy.width;
    return POSI_OK;
}

void posi_log_retract(posi_log *log)
{
    log->count--;
    for (int i = 0; i < POSI_LOG_VIEWS; i++)
        if (log->views[i].chains && log->views[i].count > log->count) {
            posi_chains_retract(log->views[i].chains);
            log->views[i].count--;
        }
}

posi_status posi_log_trim(posi_log *log, size_t cells, posi_error *err)
{
    if (log->cells <= cells)
        return POSI_OK;
    g_auto(posi_log) old = *log;
    int64_t first = old.count;
    for (size_t kept = 0; first > 0 && kept < cells / 2; first--)
        kept += (size_t)old.episodes[first - 1].length * old.episodes[first - 1].width;
    *log = (posi_log){.unrewarded = old.unrewarded, .trimmed = old.trimmed || first > 0};
    for (int64_t i = first; i < old.count; i++)
        POSI_TRY(posi_log_add(log, &old.episodes[i], err));
    return POSI_OK;
}

static void drop_views(posi_log *log)
{
    for (int i = 0; i < POSI_LOG_VIEWS; i++)
        g_clear_pointer(&log->views[i].chains, posi_chains_free);
}

/* The whole log as chains that suit the model. */
static posi_status find_view(posi_log *log, const posi_model *model, const posi_chains **out,
                             posi_error *err)
{
    g_autoptr(GBytes) signature = NULL;
    POSI_TRY(posi_chains_signature(model, &signature, err));
    int i = 0;
    while (i < POSI_LOG_VIEWS &&
           !(log->views[i].chains && g_bytes_equal(log->views[i].chains->signature, signature)))
        i++;
    if (i == POSI_LOG_VIEWS) {
        i = (int)(log->nviews++ % POSI_LOG_VIEWS);
        g_clear_pointer(&log->views[i].chains, posi_chains_free);
        log->views[i].count = 0;
        POSI_TRY(posi_chains_new(model, &log->views[i].chains, err));
    }
    for (; log->views[i].count < log->count; log->views[i].count++)
        POSI_TRY(posi_chains_add(log->views[i].chains, &log->episodes[log->views[i].count], err));
    *out = log->views[i].chains;
    return POSI_OK;
}

static bool views_disagree(const posi_log *log)
{
    for (int i = 0; i < POSI_LOG_VIEWS && log->nviews > 1; i++)
        if (log->views[i].chains && log->views[i].chains->dropped)
            return true;
    return false;
}

posi_status posi_log_score(posi_log *log, const posi_model *model, posi_score *score,
                           posi_error *err)
{
    const posi_chains *chains;
    POSI_TRY(find_view(log, model, &chains, err));
    if (views_disagree(log)) {
        log->unrewarded = true;
        for (int64_t i = 0; i < log->count; i++)
            blank_rewards(&log->episodes[i]);
        drop_views(log);
        POSI_TRY(find_view(log, model, &chains, err));
    }
    g_auto(posi_transfer) transfer = {0};
    POSI_TRY(posi_transfer_extend(&transfer, chains, model, err));
    *score = (posi_score){0};
    return posi_forward_score(&log->forward, chains, &transfer, score, err);
}

void posi_log_clear(posi_log *log)
{
    drop_views(log);
    posi_free(log->episodes);
    posi_forward_clear(&log->forward);
    posi_arena_clear(&log->arena);
    *log = (posi_log){0};
}

typedef struct {
    const posi_model *model;
    int32_t view;
    posi_transfer transfer;
} entrant;

struct posi_running_likelihoods {
    int32_t count, nviews;
    entrant *entrants;
    posi_chains **views; /* one for each signature */
    double *no_rewards;
    posi_forward forward;
};

posi_status posi_running_likelihoods_new(int32_t count, posi_model *const *models,
                                         posi_running_likelihoods **out, posi_error *err)
{
    g_autoptr(posi_running_likelihoods) likelihoods = NULL;
    g_auto(posi_index) signatures = {0};
    POSI_TRY(POSI_NEW(likelihoods, 1, err));
    POSI_TRY(POSI_NEW(likelihoods->entrants, count, err));
    POSI_TRY(POSI_NEW(likelihoods->views, count, err));
    likelihoods->count = count;
    for (int32_t i = 0; i < count; i++) {
        entrant *e = &likelihoods->entrants[i];
        g_autoptr(GBytes) signature = NULL;
        bool added;
        e->model = models[i];
        POSI_TRY(posi_chains_signature(e->model, &signature, err));
        POSI_TRY(posi_index_add(&signatures, g_bytes_get_data(signature, NULL),
                                g_bytes_get_size(signature), &e->view, &added, err));
        if (added)
            POSI_TRY(posi_chains_new(e->model, &likelihoods->views[likelihoods->nviews++], err));
    }
    *out = g_steal_pointer(&likelihoods);
    return POSI_OK;
}

void posi_running_likelihoods_free(posi_running_likelihoods *likelihoods)
{
    if (!likelihoods)
        return;
    for (int32_t i = 0; i < likelihoods->count; i++)
        posi_transfer_clear(&likelihoods->entrants[i].transfer);
    for (int32_t i = 0; i < likelihoods->nviews; i++)
        posi_chains_free(likelihoods->views[i]);
    POSI_FREE(likelihoods->entrants, likelihoods->views, likelihoods->no_rewards);
    posi_forward_clear(&likelihoods->forward);
    posi_free(likelihoods);
}

static posi_status cut(posi_running_likelihoods *likelihoods, const posi_episode *episode,
                       bool *dropped, posi_error *err)
{
    for (int32_t i = 0; i < likelihoods->nviews; i++) {
        posi_chains_forget(likelihoods->views[i]);
        POSI_TRY(posi_chains_add(likelihoods->views[i], episode, err));
        *dropped |= likelihoods->views[i]->dropped;
    }
    return POSI_OK;
}

posi_status posi_running_likelihoods_add(posi_running_likelihoods *likelihoods,
                                         const posi_episode *episode, posi_score *scores,
                                         posi_error *err)
{
    bool dropped = false;
    POSI_TRY(cut(likelihoods, episode, &dropped, err));
    /* A model that is spared some rewards would win for that alone. */
    if (dropped && likelihoods->nviews > 1) {
        POSI_TRY(POSI_GROW(likelihoods->no_rewards, episode->length, err));
        posi_episode blank = *episode;
        blank.rewards = likelihoods->no_rewards;
        blank_rewards(&blank);
        POSI_TRY(cut(likelihoods, &blank, &dropped, err));
    }
    for (int32_t i = 0; i < likelihoods->count; i++) {
        entrant *e = &likelihoods->entrants[i];
        const posi_chains *chains = likelihoods->views[e->view];
        POSI_TRY(posi_transfer_extend(&e->transfer, chains, e->model, err));
        POSI_TRY(posi_forward_score(&likelihoods->forward, chains, &e->transfer, &scores[i], err));
    }
    return POSI_OK;
}
