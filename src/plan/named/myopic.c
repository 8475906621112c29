/* myopic.c - The myopic and Whittle policies.
 * The myopic one tries every query and sight where they are few, and otherwise ranks the arms.
 * It tries every act too, unless they are many and the reward is separable. */
#include "base/index.h"
#include "base/process.h"
#include "belief/recall.h"
#include "model/choice.h"
#include "plan/arms/ranker.h"
#include "plan/named/policies.h"
#include "plan/named/readings.h"
#include "plan/named/separable.h"

#include <math.h>
#include <string.h>

#define TIE 1e-12
/* Acts to try in a decision: below the first that is quickest, and above the second too slow. */
#define FEW_TRIALS 1e3
#define MAX_TRIALS 1e7
#define APPROXIMATE_TRIALS 1e5
enum { MAX_REMEMBERED_BYTES = 16 << 20 };

typedef struct {
    posi_ranking *ranking; /* NULL if it is the policy's */
    posi_ranker *ranker;   /* NULL if choices are tried in turn */
    posi_filter *filter;
    posi_separable *separable; /* NULL if acts are tried in turn */
    bool many_readings;
    posi_readings *readings; /* of the last step, once they are needed */
    int32_t *row;
    double *belief;
    /* The best query, by its rank, for each phase, visible values and belief met so far. */
    char *key;
    posi_index met;
    int64_t *ranks;
} greedy;

static const posi_policy_type myopic_type, whittle_type;

/* `out` is NULL if the acts of `layout` are better listed, or have to be. */
static posi_status separate(const posi_model *model, const posi_layout *layout,
                            posi_separable **out, posi_error *err)
{
    double most = layout->legality ? FEW_TRIALS : MAX_TRIALS;
    return posi_choice_count(layout, POSI_ACT, NULL) > most ? posi_separable_new(model, out, err)
                                                            : POSI_OK;
}

/* An upper bound on the acts that one choice of a query has to try. */
static double count_trials(const posi_layout *layout, const posi_separable *separable)
{
    double largest = 1;
    POSI_EACH (bit, layout, POSI_QUERIED)
        if (!layout->probe)
            largest = fmax(largest, layout->vars[layout->vars[bit].link].size);
    double acts =
        separable ? posi_separable_trials(separable) : posi_choice_count(layout, POSI_ACT, NULL);
    double queries = posi_choice_count(layout, POSI_QUERY, NULL);
    if (queries == 1)
        return acts;
    return queries * (layout->probe ? 1 : pow(largest, layout->query_max)) *
           posi_layout_joint_size(layout, POSI_EMIT) * acts;
}

static posi_status too_many_trials(double trials, posi_error *err)
{
    return posi_fail(err, POSI_ELIMIT,
                     "myopic() would try up to %.3g acts at each step; the limit is %g", trials,
                     MAX_TRIALS);
}

/* The ranking by which the myopic policy plays; NULL if it tries every choice. */
static posi_status rank_myopically(const posi_model *model, posi_ranking **out, posi_error *err)
{
    g_autoptr(posi_separable) separable = NULL;
    POSI_TRY(separate(model, model->layout, &separable, err));
    double trials = count_trials(model->layout, separable);
    if (trials <= FEW_TRIALS && !separable)
        return POSI_OK;
    g_auto(posi_error) refusal = {0};
    g_autoptr(posi_ranking) ranking = NULL;
    if (posi_ranking_by_reward(model, &ranking, &refusal) == POSI_EINTERRUPT)
        return posi_error_move(err, &refusal);
    if (!ranking && trials > MAX_TRIALS) {
        too_many_trials(trials, err);
        if (!separable && posi_choice_count(model->layout, POSI_ACT, NULL) > MAX_TRIALS)
            posi_error_note(err, "it need not list the acts if each term of the reward depends on "
                                 "at most one action");
        return posi_error_note(err, "it has a short cut for arms, but %s", refusal.message);
    }
    if (ranking && (posi_ranking_is_myopic(ranking) || trials > APPROXIMATE_TRIALS))
        *out = g_steal_pointer(&ranking);
    return POSI_OK;
}

static posi_status make_ranking(const posi_policy_type *type, const posi_model *model,
                                posi_ranking **out, posi_error *err)
{
    return type == &whittle_type ? posi_ranking_by_index(model, out, err)
                                 : rank_myopically(model, out, err);
}

static void warn_if_ranked(const posi_policy *policy, const posi_ranking *ranking,
                           const posi_model *model)
{
    if (ranking && policy->type == &myopic_type && !posi_ranking_is_myopic(ranking))
        posi_warn("%s has too many choices for myopic() to compare, so it ranks the "
                  "arms one by one, which may miss the best choice",
                  model->name);
}

void posi_myopic_warn(const posi_policy *policy)
{
    warn_if_ranked(policy, policy->data, policy->model);
}

static size_t key_size(const posi_player *player)
{
    return player->memory_size +
           sizeof(int32_t) * (1 + posi_layout_count(player->layout, POSI_VISIBLE));
}

static posi_status open_greedy(posi_player *player, posi_error *err)
{
    const posi_policy *policy = player->policy;
    if (!player->model)
        return posi_policy_needs_model(policy, err);
    greedy *g;
    POSI_TRY(POSI_NEW(g, 1, err));
    player->state = g;
    if (!policy->model) {
        POSI_TRY(make_ranking(policy->type, player->model, &g->ranking, err));
        warn_if_ranked(policy, g->ranking, player->model);
    }
    const posi_ranking *ranking = policy->model ? policy->data : g->ranking;
    if (ranking)
        return posi_ranker_new(ranking, &g->ranker, player, err);
    POSI_TRY(posi_filter_new(player->model, &g->filter, err));
    POSI_TRY(separate(player->model, player->layout, &g->separable, err));
    double trials = count_trials(player->layout, g->separable);
    if (trials > MAX_TRIALS) /* the model being played allows more than the policy's own */
        return too_many_trials(trials, err);
    g->many_readings = posi_readings_suit(player->model);
    player->memory_size = posi_tracked_size(g->filter);
    player->step_work = posi_filter_work(g->filter) +
                        trials * (20.0 * player->model->nrules + 4.0 * (double)player->memory_size);
    if (g->separable)
        player->step_work += trials / posi_separable_trials(g->separable) *
                             (posi_choice_draw_work(player->layout) +
                              posi_choice_maximise_work(player->layout, POSI_ACT));
    POSI_TRY(POSI_NEW(g->row, player->layout->width, err));
    POSI_TRY(POSI_NEW(g->belief, posi_filter_size(g->filter) + 1, err));
    return POSI_NEW(g->key, key_size(player), err);
}

static void close_greedy(posi_player *player)
{
    greedy *g = player->state;
    if (!g)
        return;
    posi_ranker_free(g->ranker);
    posi_ranking_free(g->ranking);
    g_clear_pointer(&g->filter, posi_filter_free);
    posi_readings_free(g->readings);
    posi_separable_free(g->separable);
    posi_index_clear(&g->met);
    POSI_FREE(g->row, g->belief, g->key, g->ranks, g);
}

typedef struct {
    const posi_player *player;
    int32_t *row;
    const double *belief;
} outlook;

static posi_status score_act(void *context, G_GNUC_UNUSED int64_t rank, double *reward,
                             G_GNUC_UNUSED posi_error *err)
{
    const outlook *from = context;
    const greedy *g = from->player->state;
    *reward = posi_filter_reward(g->filter, from->row, from->belief);
    return POSI_OK;
}

/* Write it to the row. */
static posi_status best_act(outlook from, double *reward, posi_error *err)
{
    const posi_layout *layout = from.player->layout;
    const greedy *g = from.player->state;
    if (g->separable) {
        *reward = posi_separable_best(g->separable, layout, g->filter, from.belief, from.row);
        return posi_poll(err);
    }
    posi_best_choice best;
    POSI_TRY(posi_choice_best(layout, POSI_ACT, &from.row, TIE, score_act, &from, &best, err));
    posi_choice_put(layout, POSI_ACT, best.rank, from.row);
    *reward = best.value;
    return posi_poll(err);
}

/* The mean, over what the query may show, of the best act's reward. */
static posi_status score_query(void *context, G_GNUC_UNUSED int64_t rank, double *value,
                               posi_error *err)
{
    const outlook *from = context;
    const greedy *g = from->player->state;
    g_auto(posi_chooser) sights = {0};
    *value = 0;
    do {
        double log_prob, reward;
        memcpy(g->row, from->row, sizeof(int32_t) * from->player->layout->width);
        memcpy(g->belief, from->belief, sizeof(double) * posi_filter_size(g->filter));
        POSI_TRY(posi_filter_update(g->filter, POSI_STAGE_SIGHT, g->row, &sights, g->belief,
                                    &log_prob, err));
        POSI_TRY(best_act((outlook){from->player, g->row, g->belief}, &reward, err));
        *value += posi_chooser_weight(&sights) * reward;
    } while (posi_chooser_next(&sights));
    return POSI_OK;
}

static posi_status recall_query(const posi_player *player, const posi_tracked *memory, int32_t *row,
                                int64_t *rank, posi_error *err)
{
    greedy *g = player->state;
    const posi_layout *layout = player->layout;
    int32_t step = row[layout->first[POSI_STEP]];
    /* Another model's allows may change at other steps. */
    bool foreign = layout->legality && layout->legality != player->model->layout->legality;
    int32_t phase = foreign ? step : posi_model_phase(player->model, step);
    memcpy(g->key, memory, player->memory_size);
    memcpy(g->key + player->memory_size, &phase, sizeof phase);
    memcpy(g->key + player->memory_size + sizeof phase, row + layout->first[POSI_VISIBLE],
           sizeof(int32_t) * posi_layout_count(layout, POSI_VISIBLE));
    int32_t id = posi_index_find(&g->met, g->key, key_size(player));
    if (id >= 0) {
        *rank = g->ranks[id];
        return POSI_OK;
    }
    posi_best_choice best;
    POSI_TRY(posi_choice_best(layout, POSI_QUERY, &row, TIE, score_query,
                              &(outlook){player, row, memory->belief}, &best, err));
    if (g->met.count * key_size(player) > MAX_REMEMBERED_BYTES)
        posi_index_reset(&g->met);
    POSI_TRY(POSI_GROW(g->ranks, g->met.count + 1, err));
    g->ranks[g->met.count] = *rank = best.rank;
    return posi_index_add(&g->met, g->key, key_size(player), &id, NULL, err);
}

static posi_status begin(posi_player *player, void *memory, int32_t *row,
                         G_GNUC_UNUSED posi_chooser *chooser, posi_error *err)
{
    const greedy *g = player->state;
    return g->ranker ? posi_ranker_follow(g->ranker, POSI_STAGE_START, memory, row, err)
                     : posi_filter_track(g->filter, POSI_STAGE_START, memory, row, err);
}

static posi_status query(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                         posi_error *err)
{
    const greedy *g = player->state;
    if (g->ranker)
        return posi_ranker_choose(g->ranker, POSI_QUERY, memory, row, chooser, err);
    if (((const posi_tracked *)memory)->lost) {
        posi_choice_draw(player->layout, POSI_QUERY, row, chooser);
    } else {
        int64_t rank = 0;
        if (player->layout->query_max > 0 &&
            posi_choice_count(player->layout, POSI_QUERY, NULL) > 1)
            POSI_TRY(recall_query(player, memory, row, &rank, err));
        posi_choice_put(player->layout, POSI_QUERY, rank, row);
    }
    return POSI_OK;
}

static posi_status act(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                       posi_error *err)
{
    const greedy *g = player->state;
    if (g->ranker)
        return posi_ranker_choose(g->ranker, POSI_ACT, memory, row, chooser, err);
    posi_tracked *tracked = memory;
    POSI_TRY(posi_filter_track(g->filter, POSI_STAGE_SIGHT, tracked, row, err));
    if (tracked->lost) {
        posi_choice_draw(player->layout, POSI_ACT, row, chooser);
        return POSI_OK;
    }
    return best_act((outlook){player, row, tracked->belief}, &(double){0}, err);
}

static posi_status advance(posi_player *player, void *memory, int32_t *row,
                           G_GNUC_UNUSED posi_chooser *chooser, posi_error *err)
{
    const greedy *g = player->state;
    return g->ranker ? posi_ranker_follow(g->ranker, POSI_STAGE_MOVE, memory, row, err)
                     : posi_filter_track(g->filter, POSI_STAGE_MOVE, memory, row, err);
}

static posi_status resume(posi_player *player, void *memory, const posi_handover *from,
                          posi_error *err)
{
    const greedy *g = player->state;
    return g->ranker ? posi_ranker_resume(g->ranker, memory, from, err)
                     : posi_filter_recall(g->filter, from->recent, from->row, memory, err);
}

static bool is_lost(const posi_player *player, const void *memory)
{
    const greedy *g = player->state;
    return g->ranker ? posi_ranker_is_lost(player, memory) : ((const posi_tracked *)memory)->lost;
}

static posi_status last_reward(posi_player *player, const void *memory, double *reward,
                               posi_budget *budget, posi_error *err)
{
    greedy *g = player->state;
    if (!g->many_readings)
        return POSI_OK;
    if (!g->readings)
        POSI_TRY(posi_readings_new(player->model, player->model->layout->horizon - 1, &g->readings,
                                   err));
    *reward = posi_readings_value(g->readings, ((const posi_tracked *)memory)->belief, budget);
    return POSI_OK;
}

static void destroy(void *data)
{
    posi_ranking_free(data);
}

#define GREEDY_TYPE(NAME)                                                                          \
    {                                                                                              \
        .name = (NAME), .open = open_greedy, .close = close_greedy, .begin = begin,                \
        .query = query, .act = act, .advance = advance, .save = posi_policy_save_nothing,          \
        .last_reward = last_reward, .destroy = destroy, .takes_over = true, .resume = resume,      \
        .is_lost = is_lost                                                                         \
    }

static const posi_policy_type myopic_type = GREEDY_TYPE("myopic");
static const posi_policy_type whittle_type = GREEDY_TYPE("whittle");

static posi_status make_policy(const posi_policy_type *type, const posi_model *model,
                               posi_policy **out, posi_error *err)
{
    posi_ranking *ranking = NULL;
    if (model)
        POSI_TRY(make_ranking(type, model, &ranking, err));
    return posi_policy_new(type, model, ranking, out, err);
}

posi_status posi_policy_myopic(const posi_model *model, posi_policy **out, posi_error *err)
{
    return make_policy(&myopic_type, model, out, err);
}

posi_status posi_policy_whittle(const posi_model *model, posi_policy **out, posi_error *err)
{
    return make_policy(&whittle_type, model, out, err);
}
