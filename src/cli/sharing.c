/* sharing.c - Which commands share their work between ranks. `learn` and `evaluate` have some to
 * share. */
#include "base/process.h"
#include "cli/cli.h"
#include "lang/eval/reads.h"
#include "tasks/ranks.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

static void append_word(GString *text, const char *word)
{
    g_string_append_printf(text, " %zu:%s", word ? strlen(word) : 0, word ? word : "");
}

static void append_words(GString *text, const GPtrArray *words)
{
    for (guint i = 0; words && i < words->len; i++)
        append_word(text, words->pdata[i]);
}

/* If some task never starts MPI, the others wait for ever or are ended by the launcher. MPI reports
 * neither, so this thread does. Anything in the queue dismisses it. */
static void *watch_start(void *queue)
{
    enum { PATIENCE = 10 }; /* seconds */
    double began = posi_clock();
    while (!g_async_queue_timeout_pop(queue, G_USEC_PER_SEC / 50)) {
        if (posi_interrupted() || posi_clock() - began > PATIENCE)
            posi_warn("MPI is still waiting for the job's other tasks; if only some of them learn "
                      "or evaluate, pass --no-mpi");
        if (posi_interrupted())
            _exit(128 + (posi_terminated() ? posi_terminated() : SIGINT));
    }
    return NULL;
}

static posi_status start_ranks(const char *command, posi_error *err)
{
    g_autoptr(GAsyncQueue) queue = g_async_queue_new();
    GThread *watcher = g_thread_try_new("watcher", watch_start, queue, NULL);
    posi_status status = posi_ranks_start(command, err);
    g_async_queue_push(queue, queue);
    if (watcher)
        g_thread_join(watcher);
    return status;
}

/* Ranks run the same command if they differ at most in the means that each is given. */
static posi_status join(const posi_options *options, posi_error *err)
{
    g_autofree char *folder = g_get_current_dir();
    g_autoptr(GString) command = g_string_new(folder);
    append_word(command, options->operands[0]);
    for (posi_option option = 0; option < POSI_OPTIONS; option++)
        if (option != POSI_OPTION_THREADS && option != POSI_OPTION_CHECKPOINT &&
            option != POSI_OPTION_MEMORY)
            append_word(command, options->values[option]);
    append_words(command, options->overrides);
    append_words(command, options->learners);
    return start_ranks(command->str, err);
}

static posi_status join_if_it_shares(const void *options, const posi_tree *tree, posi_error *err)
{
    bool shares = posi_tree_mentions(tree, "learn") || posi_tree_mentions(tree, "evaluate");
    return shares ? join(options, err) : POSI_OK;
}

posi_status posi_cli_share_work(posi_options *options, posi_error *err)
{
    const char *const *values = options->values, *path = options->operands[0];
    if (posi_ranks_launched() <= 1 || values[POSI_OPTION_NO_MPI] || values[POSI_OPTION_HELP] ||
        values[POSI_OPTION_VERSION])
        return POSI_OK;
    if (options->command == POSI_COMMAND_LEARN)
        return join(options, err);
    /* A launcher may give standard input to the first rank only. */
    bool reads_input = values[POSI_OPTION_INTERACTIVE] ||
                       (!values[POSI_OPTION_EVAL] && (!path || strcmp(path, "-") == 0));
    if (options->command == POSI_COMMAND_RUN && !reads_input) {
        options->settings.inspect = join_if_it_shares;
        options->settings.context = options;
    }
    return POSI_OK;
}
