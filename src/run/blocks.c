/* blocks.c - Each block is a task of a farm, whose result is what its episodes add to a sample. */
#include "run/blocks.h"

#include "run/scores.h"
#include "tasks/farm.h"
#include "tasks/ranks.h"

#include <math.h>

#define BLOCK_WORK 2e7     /* at least, so that beginning one costs little */
#define RESULT_BYTES 3.2e7 /* of all the blocks together */
enum { MOST_BLOCKS = 512, FEWEST_BLOCKS = 8 };

/* A block's result. The arrays of a `ledger` follow it. */
typedef struct {
    posi_tally tally;
    posi_range steps;
    double played, episodes, weight, rarest;
    int64_t unfinished, nrisky, risky;
} totals;

typedef struct {
    totals *totals;
    posi_earnings *kinds;
    posi_range *met;
    uint8_t *marks, *occurrences;
} ledger;

static int32_t count_kinds(const posi_returns *sample)
{
    return sample->scores ? sample->scores->width : 0;
}

static size_t values_of(const posi_payoffs *payoffs, int32_t watched)
{
    return (size_t)payoffs->model->layout->vars[payoffs->watched[watched]].size;
}

static size_t ledger_size(const posi_returns *sample)
{
    const posi_payoffs *payoffs = sample->simulator->payoffs;
    size_t size = sizeof(totals) + sizeof(posi_earnings) * count_kinds(sample) +
                  sizeof(posi_range) * payoffs->nterms + payoffs->nmarks;
    for (int32_t i = 0; i < payoffs->nwatched; i++)
        size += values_of(payoffs, i);
    return size;
}

static ledger ledger_in(const posi_returns *sample, const void *bytes)
{
    ledger book = {.totals = (totals *)bytes};
    book.kinds = (posi_earnings *)(book.totals + 1);
    book.met = (posi_range *)(book.kinds + count_kinds(sample));
    book.marks = (uint8_t *)(book.met + sample->simulator->payoffs->nterms);
    book.occurrences = book.marks + sample->simulator->payoffs->nmarks;
    return book;
}

/* Move what adds up out of a sample. Marks and extremes stay, since they may be entered twice. */
static void withdraw(posi_returns *sample, void *bytes)
{
    posi_payoffs *payoffs = sample->simulator->payoffs;
    posi_scores *scores = sample->scores;
    ledger book = ledger_in(sample, bytes);
    *book.totals = (totals){sample->tally,   payoffs->steps,  sample->played,     payoffs->episodes,
                            payoffs->weight, payoffs->rarest, sample->unfinished, .risky = -1};
    sample->tally = (posi_tally){0};
    sample->played = payoffs->episodes = 0;
    sample->unfinished = 0;
    if (scores) {
        memcpy(book.kinds, scores->kinds, sizeof *book.kinds * scores->width);
        memset(scores->kinds, 0, sizeof *book.kinds * scores->width);
        book.totals->nrisky = scores->nrisky;
        book.totals->risky = scores->risky ? scores->risky - payoffs->model->layout->vars : -1;
        scores->nrisky = 0;
        scores->risky = NULL;
    }
    memcpy(book.met, payoffs->met, sizeof *book.met * payoffs->nterms);
    memcpy(book.marks, payoffs->marks, payoffs->nmarks);
    for (int32_t i = 0; i < payoffs->nwatched; book.occurrences += values_of(payoffs, i++)) {
        memcpy(book.occurrences, payoffs->occurrences[payoffs->watched[i]], values_of(payoffs, i));
        memset(payoffs->occurrences[payoffs->watched[i]], 0, values_of(payoffs, i));
    }
}

static void enter(posi_returns *sample, const void *bytes)
{
    posi_payoffs *payoffs = sample->simulator->payoffs;
    ledger book = ledger_in(sample, bytes);
    posi_tally_merge(&sample->tally, &book.totals->tally);
    payoffs->steps = posi_range_union(payoffs->steps, book.totals->steps);
    sample->played += book.totals->played;
    sample->unfinished += book.totals->unfinished;
    payoffs->episodes += book.totals->episodes;
    payoffs->weight = fmax(payoffs->weight, book.totals->weight);
    payoffs->rarest = fmin(payoffs->rarest, book.totals->rarest);
    for (int32_t k = 0; k < count_kinds(sample); k++) {
        posi_earnings *own = &sample->scores->kinds[k];
        posi_tally_merge(&own->tally, &book.kinds[k].tally);
        posi_tally_merge(&own->drift, &book.kinds[k].drift);
        posi_tally_merge(&own->late_drift, &book.kinds[k].late_drift);
    }
    if (book.totals->risky >= 0) {
        sample->scores->nrisky += book.totals->nrisky;
        sample->scores->risky = &payoffs->model->layout->vars[book.totals->risky];
    }
    for (int32_t t = 0; t < payoffs->nterms; t++)
        payoffs->met[t] = posi_range_union(payoffs->met[t], book.met[t]);
    for (int32_t node = 0; node < payoffs->nmarks; node++)
        payoffs->marks[node] |= book.marks[node];
    for (int32_t i = 0; i < payoffs->nwatched; i++) {
        uint8_t *own = payoffs->occurrences[payoffs->watched[i]];
        for (size_t value = 0; value < values_of(payoffs, i); value++, book.occurrences++)
            own[value] = MIN(own[value] + *book.occurrences, POSI_FEW_EPISODES);
    }
}

/* What a thread plays with. The first borrows the caller's sample and player. */
typedef struct {
    posi_returns *sample, own;
    posi_player *player;
    gsl_rng *rng;
} worker;

typedef struct {
    const posi_block_job *blocks;
    posi_returns *sample;
    uint64_t first; /* the number of the first episode */
    int64_t episodes, size;
    size_t result_size;
    int count;
    worker *workers;
    GAsyncQueue *idle;
} job;

static void job_clear(job *j)
{
    for (int i = 0; j->workers && i < j->count; i++) {
        posi_returns_clear(&j->workers[i].own);
        posi_player_close(i > 0 ? j->workers[i].player : NULL);
        gsl_rng_free(j->workers[i].rng);
    }
    posi_free(j->workers);
    g_async_queue_unref(j->idle);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(job, job_clear)

static posi_status equip(const job *j, worker *w, posi_error *err)
{
    const posi_player *like = j->blocks->player;
    const posi_returns *first = j->sample;
    if (!w->rng)
        POSI_TRY(posi_random_new(0, 0, &w->rng, err));
    if (!w->player)
        POSI_TRY(posi_player_open(like->policy, like->layout, like->model, &w->player, err));
    if (w->sample)
        return POSI_OK;
    posi_returns_clear(&w->own);
    w->own = (posi_returns){.steps = first->steps,
                            .measured = first->measured,
                            .steadier = first->steadier,
                            .scenarios = first->scenarios};
    POSI_TRY(posi_returns_start(&w->own, j->blocks->model, err));
    w->sample = &w->own;
    return POSI_OK;
}

static posi_status play(const job *j, worker *w, int64_t block, posi_progress *progress,
                        posi_error *err)
{
    const posi_block_job *blocks = j->blocks;
    int64_t count = MIN(j->size, j->episodes - block * j->size);
    w->sample->next = j->first + (uint64_t)(block * j->size);
    posi_random_restart(w->rng, w->sample->scenarios, w->sample->next);
    for (int64_t i = 1; i <= count; i++) {
        POSI_TRY(posi_returns_play(w->sample, blocks->model, w->player, NULL, 1, w->rng, err));
        POSI_TRY(blocks->check ? blocks->check(w->sample, err) : POSI_OK);
        if (i % (count / 16 + 1) == 0)
            POSI_TRY(posi_progress_report(progress, (double)i / (double)count, err));
    }
    return POSI_OK;
}

static posi_status play_block(void *context, int64_t block, posi_progress *progress, void *result,
                              posi_error *err)
{
    const job *j = context;
    worker *w = g_async_queue_pop(j->idle);
    posi_status status = equip(j, w, err);
    if (status == POSI_OK) {
        status = play(j, w, block, progress, err);
        withdraw(w->sample, result);
    }
    g_async_queue_push_front(j->idle, w);
    return status;
}

static bool is_serial(void *context, G_GNUC_UNUSED int64_t block)
{
    return ((const job *)context)->count == 1;
}

static void identify(void *context, int64_t block, GChecksum *sum)
{
    const job *j = context;
    g_checksum_update(sum, (const guchar *)j->blocks->sharing.job, -1);
    g_checksum_update(sum, (const guchar *)&block, sizeof block);
}

/* Ranks run one program, so they lay out a ledger alike. */
static void encode(void *context, G_GNUC_UNUSED int64_t block, const void *result, json_t *object)
{
    g_autofree char *text = g_base64_encode(result, ((const job *)context)->result_size);
    json_object_set_new(object, "ledger", json_string(text));
}

static posi_status decode(void *context, G_GNUC_UNUSED int64_t block, json_t *object, void *result,
                          posi_error *err)
{
    const char *text = json_string_value(json_object_get(object, "ledger"));
    size_t size = 0;
    g_autofree guchar *bytes = g_base64_decode(text ? text : "", &size);
    if (size != ((const job *)context)->result_size)
        return posi_fail(err, POSI_EFAILED, "another rank sent episodes of another model");
    memcpy(result, bytes, size);
    return POSI_OK;
}

static posi_status collect(void *context, G_GNUC_UNUSED int64_t block, const void *result,
                           G_GNUC_UNUSED posi_error *err)
{
    enter(((job *)context)->sample, result);
    return POSI_OK;
}

posi_status posi_blocks_play(const posi_block_job *blocks, posi_returns *sample, int64_t episodes,
                             posi_error *err)
{
    if (!sample->simulator)
        POSI_TRY(posi_returns_start(sample, blocks->model, err));
    g_auto(job) j = {blocks,
                     sample,
                     sample->next,
                     episodes,
                     .result_size = ledger_size(sample),
                     .idle = g_async_queue_new()};
    double most = CLAMP(RESULT_BYTES / (double)j.result_size, FEWEST_BLOCKS, MOST_BLOCKS);
    double work = posi_evaluate_step_work(blocks->model, blocks->player) * sample->steps;
    j.size = (int64_t)ceil(fmax((double)episodes / most, BLOCK_WORK / work));
    posi_farm farm = {"evaluating",        (episodes + j.size - 1) / j.size,
                      .context = &j,       .identify = identify,
                      .serial = is_serial, .result_size = j.result_size,
                      .work = play_block,  .encode = encode,
                      .decode = decode,    .collect = collect};
    bool alone = blocks->player->policy->serial || farm.count <= 1;
    farm.threads = j.count = alone ? 1 : (int)CLAMP(blocks->sharing.threads, 1, farm.count);
    POSI_TRY(POSI_NEW(j.workers, (size_t)j.count, err));
    j.workers[0] = (worker){sample, .player = blocks->player};
    for (int i = 0; i < j.count; i++)
        g_async_queue_push(j.idle, &j.workers[i]);

    POSI_SCRATCH(char, earlier, j.result_size, err);
    withdraw(sample, earlier);
    if (!blocks->sharing.job)
        posi_ranks_part();
    posi_status status = posi_farm_run(&farm, err);
    if (!blocks->sharing.job)
        posi_ranks_rejoin();
    enter(sample, earlier);
    sample->next = j.first + (uint64_t)episodes;
    return status;
}
