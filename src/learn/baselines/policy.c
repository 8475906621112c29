/* policy.c - Play, save and load the policy that chooses by tables of values. */
#include "learn/baselines/policy.h"

#include <gsl/gsl_randist.h>

/* In spans of the amounts: what an arm that was never tried is hoped to gain. */
static const double UNTRIED = 1e3;

/* A player's memory is the past. */
typedef struct {
    int32_t *scratch;
    double *scores; /* by arm */
    const double **gains;
    double *picks;
    gsl_rng *rng; /* of a kind that starts quickly */
} workspace;

static posi_status open_tabular(posi_player *player, posi_error *err)
{
    const posi_qtable *self = player->policy->data;
    size_t width = (size_t)self->layout->width;
    workspace *w;
    POSI_TRY(posi_layout_match(self->layout, player->layout, err));
    POSI_TRY(POSI_NEW(w, 1, err));
    player->state = w;
    player->memory_size = sizeof(int32_t) * posi_qtable_past(self);
    player->step_work = 20.0 * (self->tables[POSI_QUERY].narms + self->tables[POSI_ACT].narms);
    if (self->window != POSI_BANDIT && self->layout->horizon != POSI_ENDLESS)
        player->steady_from = self->layout->horizon;
    POSI_TRY(POSI_NEW(w->scratch, posi_qtable_past(self) + width, err));
    POSI_TRY(POSI_NEW(
        w->scores, (size_t)MAX(self->tables[POSI_QUERY].narms, self->tables[POSI_ACT].narms), err));
    POSI_TRY(POSI_NEW(w->gains, width, err));
    POSI_TRY(POSI_NEW(w->picks, width, err));
    w->rng = gsl_rng_alloc(gsl_rng_taus2);
    return w->rng ? POSI_OK : posi_fail(err, POSI_ELIMIT, "there is no memory for a policy");
}

static void close_tabular(posi_player *player)
{
    workspace *w = player->state;
    if (!w)
        return;
    g_clear_pointer(&w->rng, gsl_rng_free);
    POSI_FREE(w->scratch, w->scores, (void *)w->gains, w->picks, w);
}

static void score_arms(const posi_qtable *self, posi_decision decision, int32_t context,
                       workspace *w)
{
    static const posi_arm_value untried = {0};
    const posi_arm_values *table = &self->tables[decision];
    const posi_arm_value *value =
        context < 0 ? &untried : table->values + (size_t)context * table->narms;
    double low = context < 0 ? 0 : table->range.low;
    double span = table->range.high > table->range.low ? table->range.high - table->range.low : 1;
    double hope = low + span * (self->exploration == POSI_EXPLORE_NEVER ? -1 : UNTRIED), reach = 0;
    if (self->exploration == POSI_EXPLORE_BY_BOUND && context >= 0)
        reach = span * sqrt(2 * log(table->visits[context] + 1));
    if (self->exploration != POSI_EXPLORE_BY_DRAW) {
        for (int32_t arm = 0; arm < table->narms; arm++, value += context >= 0)
            w->scores[arm] = value->count > 0 ? value->mean + reach * value->width : hope;
        return;
    }
    gsl_rng_set(w->rng, posi_scenario_bits(self->scenario, 2 * (uint64_t)context + decision) >> 32);
    for (int32_t arm = 0; arm < table->narms; arm++, value += context >= 0) {
        double wins = value->count * CLAMP((value->mean - low) / span, 0, 1);
        w->scores[arm] = low + span * gsl_ran_beta(w->rng, 1 + wins, 1 + value->count - wins);
    }
}

static void put_arm(const posi_arm_values *table, int32_t arm, int32_t *row)
{
    const int32_t *cells = posi_index_key(&table->choices, arm);
    for (int32_t i = 0; i < table->nvars; i++)
        row[table->vars[i]] = cells[i];
}

static void choose_listed(const posi_player *player, posi_decision decision, int32_t *row,
                          posi_chooser *chooser)
{
    const posi_arm_values *table = &((const posi_qtable *)player->policy->data)->tables[decision];
    const double *scores = ((const workspace *)player->state)->scores;
    const posi_layout *layout = player->layout;
    bool limited =
        layout->legality || (decision == POSI_ACT && posi_layout_count(layout, POSI_PICK) > 0);
    int32_t best = -1;
    double most = -INFINITY;
    for (int32_t arm = 0; arm < table->narms; arm++) {
        if (limited && scores[arm] > most) {
            put_arm(table, arm, row);
            if (!posi_choice_is_legal(layout, decision, row))
                continue;
        }
        best = scores[arm] > most ? arm : best;
        most = scores[arm] > most ? scores[arm] : most;
    }
    if (best >= 0)
        put_arm(table, best, row);
    else
        posi_choice_draw(layout, decision, row, chooser);
}

static void choose_by_parts(const posi_player *player, posi_decision decision, int32_t *row)
{
    const posi_qtable *self = player->policy->data;
    const posi_arm_values *table = &self->tables[decision];
    const posi_layout *layout = player->layout;
    workspace *w = player->state;
    memset((void *)w->gains, 0, sizeof *w->gains * layout->width);
    for (const int32_t *var = table->vars; var < table->vars + table->nvars; var++) {
        w->gains[*var] = w->scores + table->first[*var];
        /* In a query of one size, the positions compete only with each other. */
        if (decision == POSI_QUERY && layout->query_min == layout->query_max)
            w->scores[table->first[*var]] = 0;
        if (layout->vars[*var].kind != POSI_PICK)
            continue;
        for (int32_t value = 0; value < layout->vars[*var].size; value++)
            w->picks[value] = w->scores[posi_qtable_arm(self, table, *var, value, row)];
        w->gains[*var] = w->picks;
    }
    posi_choice_maximise(layout, decision, w->gains, row);
}

static bool dithers(const posi_qtable *self, const posi_arm_values *table, int32_t context,
                    posi_chooser *chooser)
{
    if (self->exploration != POSI_EXPLORE_AT_RANDOM)
        return false;
    double visits = context < 0 ? 0 : table->visits[context];
    double chance =
        isnan(self->chance) ? sqrt(table->narms / (4 * visits + table->narms)) : self->chance;
    return posi_choose(chooser, 2, (double[]){1 - chance, chance});
}

static void decide(const posi_player *player, posi_decision decision, const int32_t *past,
                   int32_t *row, posi_chooser *chooser)
{
    const posi_qtable *self = player->policy->data;
    const posi_arm_values *table = &self->tables[decision];
    workspace *w = player->state;
    if (table->nvars == 0)
        return;
    int32_t context = posi_qtable_find(self, decision, past, row, w->scratch);
    if (dithers(self, table, context, chooser)) {
        posi_choice_draw(player->layout, decision, row, chooser);
        return;
    }
    score_arms(self, decision, context, w);
    if (table->listed)
        choose_listed(player, decision, row, chooser);
    else
        choose_by_parts(player, decision, row);
}

static posi_status query(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                         G_GNUC_UNUSED posi_error *err)
{
    decide(player, POSI_QUERY, memory, row, chooser);
    return POSI_OK;
}

static posi_status act(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                       G_GNUC_UNUSED posi_error *err)
{
    decide(player, POSI_ACT, memory, row, chooser);
    return POSI_OK;
}

static posi_status advance(posi_player *player, void *memory, int32_t *row,
                           G_GNUC_UNUSED posi_chooser *chooser, G_GNUC_UNUSED posi_error *err)
{
    posi_qtable_remember(player->policy->data, memory, row);
    return POSI_OK;
}

static posi_status save(const posi_policy *policy, json_t *object, posi_error *err)
{
    posi_qtable *self = policy->data;
    POSI_TRY(posi_policy_save_fields(object, json_pack("{si}", "window", self->window), err));
    return posi_qtable_keep(self, &(posi_ledger){object, false}, err);
}

static void destroy(void *data)
{
    posi_qtable_free(data);
}

static const posi_policy_type type = {.name = "tabular",
                                      .open = open_tabular,
                                      .close = close_tabular,
                                      .query = query,
                                      .act = act,
                                      .advance = advance,
                                      .save = save,
                                      .destroy = destroy,
                                      .takes_over = true};

posi_status posi_qtable_policy_new(const posi_layout *layout, int32_t window, posi_policy **out,
                                   posi_error *err)
{
    posi_qtable *self;
    POSI_TRY(posi_qtable_new(layout, window, &self, err));
    return posi_policy_new(&type, NULL, self, out, err);
}

posi_status posi_qtable_load(const posi_model *model, const json_t *object, posi_policy **out,
                             posi_error *err)
{
    const json_t *given = json_object_get(object, "window");
    json_int_t window = json_integer_value(given);
    g_autoptr(posi_policy) policy = NULL;
    if (!model)
        return posi_fail(err, POSI_EINPUT, "a tabular policy needs its `model`");
    if (!json_is_integer(given) || window < POSI_BANDIT || window > POSI_LONGEST_WINDOW)
        return posi_ledger_refuse("window", err);
    POSI_TRY(posi_qtable_policy_new(model->layout, (int32_t)window, &policy, err));
    POSI_TRY(posi_qtable_keep(policy->data, &(posi_ledger){(json_t *)object, true}, err));
    *out = g_steal_pointer(&policy);
    return POSI_OK;
}
