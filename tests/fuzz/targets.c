/* targets.c - libFuzzer's entry to each reader of users' files. POSI_FUZZ names the reader:
 * script, pomdp, pomdpx, policy or learner. tests/fuzz/run builds and runs it. */
#include "base/process.h"
#include "base/source.h"
#include "builtins/learn/learner_value.h"
#include "builtins/table.h"
#include "experiment/policy_kinds.h"
#include "io/formats.h"
#include "io/json/learner_file.h"
#include "io/json/policy_file.h"
#include "lang/eval/interp.h"
#include "run/agent.h"
#include "run/evaluate.h"
#include "run/random_policy.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MEMORY = 64 << 20, NANOSECONDS = 25000000 };

static const char *reader;
static GArray *library;
static timer_t timer;

/* A script may loop for ever, so each input is stopped as by Ctrl-C. Work that does not heed that
 * shows as a timeout. */
static void interrupt_after(long nanoseconds)
{
    timer_settime(timer, 0, &(struct itimerspec){{0, nanoseconds}, {0, nanoseconds}}, NULL);
}

/* A script goes on after an interrupted solve(), so it may need another. */
static void on_timer(int number G_GNUC_UNUSED)
{
    if (!posi_interrupted())
        raise(SIGINT);
}

/* Whatever a reader accepts must be safe to play. */
static posi_status play(const posi_policy *policy, const posi_model *model, posi_error *err)
{
    g_autoptr(posi_model) brief = NULL;
    g_autoptr(posi_player) player = NULL;
    g_autoptr(gsl_rng) rng = NULL;
    posi_evaluation worth;
    POSI_TRY(posi_model_with(model, MIN(model->layout->horizon, 6), model->layout->discount, &brief,
                             err));
    POSI_TRY(posi_player_open(policy, brief->layout, brief, &player, err));
    POSI_TRY(posi_random_new(1, 0, &rng, err));
    return posi_evaluate_sampled(brief, player, 4, rng, &worth, err);
}

static posi_status read_model(const posi_source *source, posi_error *err)
{
    g_autoptr(posi_model) model = NULL;
    g_autoptr(posi_policy) policy = NULL;
    posi_load_options options = {.horizon = source->length % 2 ? 3 : 0};
    POSI_TRY((strcmp(reader, "pomdp") == 0 ? posi_pomdp_read : posi_pomdpx_read)(source, &options,
                                                                                 &model, err));
    POSI_TRY(posi_policy_random(&policy, err));
    return play(policy, model, err);
}

/* Arbitrary observations, since impossible ones take other paths. */
static posi_status drive(posi_agent *agent, posi_error *err)
{
    for (int32_t turn = 0; turn < 12; turn++) {
        for (int32_t i = 0; i < agent->nneeds; i++)
            agent->row[agent->needs[i]] = turn / 3 % agent->layout->vars[agent->needs[i]].size;
        agent->reward = turn % 2;
        POSI_TRY(posi_agent_step(agent, NULL, err));
    }
    return POSI_OK;
}

/* The file names its learner. The model is that of tests/fuzz/radio.posi. */
static posi_status read_learner(const posi_source *source, posi_error *err)
{
    static const char *const names[] = {"psrl", "omle_posi",  "oipol",
                                        "ucb",  "q_learning", "explore_commit"};
    size_t which = 0;
    while (which + 1 < G_N_ELEMENTS(names) && !strstr(source->text, names[which]))
        which++;
    g_autoptr(posi_interp) interp = NULL;
    g_auto(posi_value) model = {0};
    g_autoptr(posi_pupil) pupil = NULL;
    g_autoptr(posi_agent) agent = NULL;
    POSI_TRY(posi_interp_new(posi_builtin_areas, NULL, &interp, err));
    POSI_TRY(posi_interp_run_text(interp, "<model>", "import \"radio\"", err));
    POSI_TRY(posi_interp_evaluate(interp, "<model>", "Radio()", &model, err));
    POSI_TRY(posi_pupil_evaluate(interp, model, "<learner>", names[which], 8, 1, &pupil, err));
    POSI_TRY(posi_pupil_read(pupil, source, 1, err));
    POSI_TRY(posi_agent_coached(&((posi_pupil *)g_steal_pointer(&pupil))->coach, 1, &agent, err));
    return drive(agent, err);
}

static posi_status read_policy(const posi_source *source, posi_error *err)
{
    g_autoptr(posi_policy) policy = NULL;
    g_autoptr(posi_agent) agent = NULL;
    POSI_TRY(posi_policy_read(source, &policy, err));
    POSI_TRY(posi_agent_new(policy, 1, &agent, err));
    POSI_TRY(drive(agent, err));
    return play(policy, policy->model, err);
}

static posi_status run_script(const posi_source *source, posi_error *err)
{
    const posi_builtin *const areas[] = {(const posi_builtin *)library->data, NULL};
    g_autoptr(posi_interp) interp = NULL;
    POSI_TRY(posi_interp_new(areas, &(posi_settings){.seed = 1, .threads = 1}, &interp, err));
    return posi_interp_run_text(interp, "<input>", source->text, err);
}

int LLVMFuzzerInitialize(int *argc G_GNUC_UNUSED, char ***argv G_GNUC_UNUSED)
{
    /* A mutated script must not touch files, nor start programs. */
    static const char *const barred[] = {"save", "plot", "load", "read_csv", "read_matrix", NULL};
    reader = g_getenv("POSI_FUZZ") ? g_getenv("POSI_FUZZ") : "script";
    library = g_array_new(true, true, sizeof(posi_builtin));
    for (const posi_builtin *const *area = posi_builtin_areas; *area; area++)
        for (const posi_builtin *builtin = *area; builtin->name; builtin++)
            if (!g_strv_contains(barred, builtin->name))
                g_array_append_val(library, *builtin);
    posi_init();
    posi_register_policy_kinds();
    posi_memory_set_limit(MEMORY);
    posi_interrupt_install();
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = on_timer, .sa_flags = SA_RESTART}, NULL);
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGVTALRM};
    return timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_auto(posi_error) err = {0};
    g_autoptr(posi_source) source = NULL;
    posi_status status = posi_source_new("<input>", (const char *)bytes, size, &source, &err);
    interrupt_after(NANOSECONDS);
    if (status == POSI_OK)
        status = strcmp(reader, "script") == 0    ? run_script(source, &err)
                 : strcmp(reader, "learner") == 0 ? read_learner(source, &err)
                 : strcmp(reader, "policy") == 0  ? read_policy(source, &err)
                                                  : read_model(source, &err);
    interrupt_after(0);
    posi_interrupt_clear();
    posi_warn_reset();
    if (status != POSI_OK && (!err.message || err.status != status))
        abort(); /* a failure must say why */
    free(posi_error_text(&err));
    return 0;
}
