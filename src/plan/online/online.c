/* online.c - Keep a belief and the guide's memory, and search at each decision. */
#include "plan/online/online.h"

#include "plan/named/contest.h"
#include "plan/named/saved.h"
#include "plan/online/search.h"
#include "plan/solver.h"
#include "run/resume.h"

#include <math.h>

enum { USUAL_SIMULATIONS = 1000 };
/* Larger groups than this are too slow to draw from, and to update at each step. */
#define EXACT_VALUES 1024
/* The work of making each guide, and of trying it; and that by which a slow one is judged. */
#define MAKING_WORK 4e9
#define TRIAL_WORK 5e7
#define PROOF_WORK 2e9

/* The memory is the guide's, and then the keeper's. */
typedef struct {
    posi_player *guide;
    posi_keeper keeper;
    posi_online_search *search;
} workspace;

static const posi_online_options *options_of(const posi_policy *policy)
{
    return policy->data;
}

static void *belief_in(const posi_player *player, void *memory)
{
    return (char *)memory + posi_player_padded_size(((const workspace *)player->state)->guide);
}

static posi_status open_online(posi_player *player, posi_error *err)
{
    const posi_online_options *options = options_of(player->policy);
    workspace *w;
    POSI_TRY(POSI_NEW(w, 1, err));
    player->state = w;
    POSI_TRY(posi_player_open(options->rollout, player->layout, player->model, &w->guide, err));
    POSI_TRY(posi_keeper_init(&w->keeper, player->model, (int32_t)options->particles, EXACT_VALUES,
                              err));
    bool timed = options->seconds > 0;
    POSI_TRY(posi_online_search_new(w->guide, &w->keeper,
                                    timed ? INFINITY : (double)options->simulations,
                                    timed ? options->seconds : INFINITY, &w->search, err));
    player->memory_size = posi_player_padded_size(w->guide) + w->keeper.size;
    player->step_work =
        w->keeper.work + posi_online_search_work(w->search) * (1 + (player->layout->query_max > 0));
    player->busy = true;
    player->steady_from = POSI_ENDLESS;
    return POSI_OK;
}

static void close_online(posi_player *player)
{
    workspace *w = player->state;
    if (!w)
        return;
    posi_online_search_free(w->search);
    posi_keeper_clear(&w->keeper);
    posi_player_close(w->guide);
    posi_free(w);
}

static posi_status take_in(posi_player *player, posi_stage stage, void *memory, int32_t *row,
                           posi_chooser *chooser, posi_error *err)
{
    workspace *w = player->state;
    POSI_TRY(posi_keeper_track(&w->keeper, stage, belief_in(player, memory), row, chooser, err));
    w->guide->rehearsing = player->rehearsing;
    return posi_player_answer(w->guide, stage, memory, row, chooser, err);
}

/* Without a belief, the guide's choice stands. */
static posi_status improve(posi_player *player, posi_decision decision, void *memory, int32_t *row,
                           const posi_chooser *chooser, double began, posi_error *err)
{
    const workspace *w = player->state;
    const void *belief = belief_in(player, memory);
    if (!chooser->rng && options_of(player->policy)->seconds > 0)
        return posi_fail(err, POSI_ELIMIT, "a search by the clock can only be simulated");
    if (posi_keeper_is_lost(&w->keeper, belief))
        return POSI_OK;
    w->guide->rehearsing = true;
    posi_status status =
        posi_online_search_decide(w->search, decision, belief, memory, row, began, err);
    w->guide->rehearsing = player->rehearsing;
    return status;
}

static posi_status begin(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                         posi_error *err)
{
    return take_in(player, POSI_STAGE_START, memory, row, chooser, err);
}

static posi_status query(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                         posi_error *err)
{
    double began = posi_clock();
    POSI_TRY(posi_player_query(((workspace *)player->state)->guide, memory, row, chooser, err));
    return improve(player, POSI_QUERY, memory, row, chooser, began, err);
}

static posi_status act(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                       posi_error *err)
{
    double began = posi_clock();
    POSI_TRY(take_in(player, POSI_STAGE_SIGHT, memory, row, chooser, err));
    return improve(player, POSI_ACT, memory, row, chooser, began, err);
}

static posi_status advance(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                           posi_error *err)
{
    return take_in(player, POSI_STAGE_MOVE, memory, row, chooser, err);
}

static posi_status resume(posi_player *player, void *memory, const posi_handover *from,
                          posi_error *err)
{
    workspace *w = player->state;
    void *belief = belief_in(player, memory);
    if (!from->recovering || posi_keeper_is_lost(&w->keeper, belief))
        POSI_TRY(
            posi_keeper_recall(&w->keeper, from->recent, from->row, belief, from->chooser, err));
    return posi_player_resume(w->guide, memory, from, err);
}

static bool is_lost(const posi_player *player, const void *memory)
{
    const workspace *w = player->state;
    return posi_keeper_is_lost(&w->keeper, belief_in(player, (void *)memory)) ||
           posi_player_is_lost(w->guide, memory);
}

static posi_status save(const posi_policy *policy, json_t *object, posi_error *err)
{
    const posi_online_options *options = options_of(policy);
    json_t *rollout = json_null();
    if (options->rollout && posi_policy_pack(options->rollout, &rollout, err) != POSI_OK)
        return posi_error_note(err, "it is the `rollout` of online()");
    return posi_policy_save_fields(object,
                                   json_pack("{s:I, s:f, s:I, s:o}", "simulations",
                                             (json_int_t)options->simulations, "seconds",
                                             options->seconds, "particles",
                                             (json_int_t)options->particles, "rollout", rollout),
                                   err);
}

static void destroy(void *data)
{
    posi_policy_unref((posi_policy *)((posi_online_options *)data)->rollout);
    g_free(data);
}

static posi_status fit(const posi_policy *policy, const posi_model *model, posi_policy **out,
                       posi_error *err)
{
    return posi_policy_online(model, *options_of(policy), out, err);
}

static const posi_policy_type type = {"online",
                                      open_online,
                                      close_online,
                                      begin,
                                      query,
                                      act,
                                      advance,
                                      .save = save,
                                      .destroy = destroy,
                                      .fit = fit,
                                      .resume = resume,
                                      .is_lost = is_lost};

/* A contest by work and with a fixed seed, so that the same model always gets the same guide. */
static posi_status choose_guide(const posi_model *model, posi_policy **out, posi_error *err)
{
    g_auto(posi_contest) contest = {model, 0, posi_budget_new(PROOF_WORK, INFINITY),
                                    POSI_USUAL_OVERTIME, .bar = -INFINITY};
    for (posi_cheap kind = 0; kind < POSI_CHEAP_KINDS; kind++) {
        g_autoptr(posi_policy) policy = NULL;
        posi_placing verdict;
        POSI_TRY(posi_solver_excuse(
            posi_contest_try(&contest, kind, posi_budget_new(MAKING_WORK, INFINITY),
                             posi_budget_new(TRIAL_WORK, INFINITY), &policy, &verdict, err),
            err));
        /* If none can be tried, the most promising will have to do. */
        if (policy && (verdict == POSI_AHEAD || (!*out && kind >= POSI_MEAN_FIELD_SHORT)))
            POSI_SWAP(*out, policy);
    }
    return *out ? POSI_OK
                : posi_fail(err, POSI_ELIMIT, "there is no memory to play %s", model->name);
}

posi_status posi_policy_online(const posi_model *model, posi_online_options options,
                               posi_policy **out, posi_error *err)
{
    g_autoptr(posi_policy) guide = posi_policy_ref(options.rollout);
    if (model && !guide)
        POSI_TRY(choose_guide(model, &guide, err));
    if (options.simulations == 0 && options.seconds == 0)
        options.simulations = USUAL_SIMULATIONS;
    options.rollout = g_steal_pointer(&guide);
    POSI_TRY(posi_policy_new(&type, model, g_memdup2(&options, sizeof options), out, err));
    (*out)->serial = options.rollout && options.rollout->serial;
    return POSI_OK;
}

posi_status posi_online_load(const posi_model *model, const json_t *object, posi_policy **out,
                             posi_error *err)
{
    json_int_t simulations = -1, particles = -1;
    double seconds = -1;
    json_t *packed = NULL;
    json_unpack((json_t *)object, "{s:I, s:F, s:I, s:o}", "simulations", &simulations, "seconds",
                &seconds, "particles", &particles, "rollout", &packed);
    if (!packed || simulations < 0 || simulations > POSI_MOST_SIMULATIONS || seconds < 0 ||
        (simulations > 0) == (seconds > 0) || particles < 0 || particles > POSI_MOST_PARTICLES)
        return posi_fail(err, POSI_EINPUT,
                         "the saved policy is damaged: it needs `simulations` or `seconds`, "
                         "`particles` and `rollout`");
    g_autoptr(posi_policy) rollout = NULL;
    if (!json_is_null(packed))
        POSI_TRY(posi_policy_unpack(packed, model, &rollout, err));
    return posi_policy_online(
        model, (posi_online_options){simulations, seconds, particles, rollout}, out, err);
}
