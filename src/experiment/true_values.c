/* true_values.c - Exact values of a run's policies. */
#include "experiment/true_values.h"

#include "base/index.h"
#include "run/evaluate.h"

#include <math.h>

/* In posi_evaluate_exact's operations. */
static const double FIRST_ALLOWANCE = 1e9, ALLOWANCE_PER_EPISODE = 1e4;
static const double LEAST_ATTEMPT = 1e3, GREATEST_ATTEMPT = 4e8, INSISTENT_ATTEMPT = 1e11;

/* Past either, all values are forgotten, which keeps memory flat. */
enum { MAX_VALUES = 8192, MAX_KEY_BYTES = 512 << 10 };
enum { OPEN_PLAYERS = 8 };

struct posi_true_values {
    const posi_model *model;
    bool informed;
    posi_valuation valuation;
    double allowance;
    double attempt; /* the work that the next policy is thought to need */
    posi_index keys;
    size_t key_bytes;
    struct verdict {
        bool reached; /* false while the allowance has not sufficed to try */
        double value;
    } * verdicts;
    posi_player *players[OPEN_PLAYERS]; /* the latest first */
};

posi_status posi_true_values_new(const posi_model *model, bool informed, posi_valuation valuation,
                                 posi_true_values **out, posi_error *err)
{
    POSI_TRY(POSI_NEW(*out, 1, err));
    **out = (posi_true_values){.model = model,
                               .informed = informed,
                               .valuation = valuation,
                               .allowance = FIRST_ALLOWANCE,
                               .attempt = LEAST_ATTEMPT};
    return POSI_OK;
}

void posi_true_values_free(posi_true_values *values)
{
    if (!values)
        return;
    for (int i = 0; i < OPEN_PLAYERS; i++)
        g_clear_pointer(&values->players[i], posi_player_close);
    posi_index_clear(&values->keys);
    POSI_FREE(values->verdicts, values);
}

void posi_true_values_renew(posi_true_values *values, double share)
{
    values->allowance = share * FIRST_ALLOWANCE;
    if (values->valuation == POSI_VALUES_REALISED)
        values->valuation = POSI_VALUES_AFFORDABLE;
}

/* Bring the offer's player to the front. */
static posi_status find_player(posi_true_values *values, const posi_offer *offer, posi_error *err)
{
    int at = 0;
    while (at < OPEN_PLAYERS - 1 && values->players[at] &&
           values->players[at]->policy != offer->policy)
        at++;
    posi_player *player = values->players[at];
    for (; at > 0; at--)
        values->players[at] = values->players[at - 1];
    values->players[0] = player;
    if (player && player->policy == offer->policy && !offer->changed)
        return POSI_OK;
    g_clear_pointer(&values->players[0], posi_player_close);
    return posi_player_open(offer->policy, values->model->layout,
                            values->informed ? values->model : NULL, &values->players[0], err);
}

static posi_status find_verdict(posi_true_values *values, const posi_offer *offer,
                                struct verdict **out, posi_error *err)
{
    /* An odd length keeps a policy's identity apart from the keys of learners. */
    struct {
        uint64_t id;
        char odd;
    } identity = {offer->policy->id, 0};
    const void *key = offer->key ? offer->key : &identity;
    size_t size = offer->key ? offer->key_size : sizeof identity.id + 1;
    if (values->keys.count >= MAX_VALUES || values->key_bytes > MAX_KEY_BYTES + size) {
        posi_index_reset(&values->keys);
        values->key_bytes = 0;
    }
    int32_t id = 0;
    bool added = false;
    POSI_TRY(posi_index_add(&values->keys, key, size, &id, &added, err));
    if (added) {
        POSI_TRY(POSI_GROW(values->verdicts, id + 1, err));
        values->key_bytes += size;
    }
    *out = &values->verdicts[id];
    if (added || offer->changed)
        **out = (struct verdict){.value = NAN};
    return POSI_OK;
}

static posi_status insist(posi_true_values *values, posi_player *player, struct verdict *verdict,
                          posi_error *err)
{
    POSI_TRY(posi_evaluate_exact(values->model, player, INSISTENT_ATTEMPT, &verdict->reached,
                                 &verdict->value, err));
    if (verdict->reached)
        return POSI_OK;
    posi_fail(err, POSI_ELIMIT, "a policy of this learner has too many histories to value exactly");
    return posi_error_note(err, "without `exact = true`, realised returns stand in");
}

/* An evaluation does not say what it cost, so each attempt is charged in full. They grow until one
 * succeeds, and the next policy starts a little lower. */
static posi_status evaluate(posi_true_values *values, posi_player *player, struct verdict *verdict,
                            posi_error *err)
{
    const posi_policy *policy = player->policy;
    bool found = false;
    double value = NAN;
    if (policy->type->value)
        POSI_TRY(policy->type->value(policy, values->model, &found, &value, err));
    if (!found && values->valuation == POSI_VALUES_EXACT)
        return insist(values, player, verdict, err);
    while (!found && values->attempt <= values->allowance) {
        values->allowance -= values->attempt;
        POSI_TRY(posi_evaluate_exact(values->model, player, values->attempt, &found, &value, err));
        if (!found && values->attempt >= GREATEST_ATTEMPT) {
            verdict->reached = true;
            return POSI_OK;
        }
        values->attempt =
            CLAMP(values->attempt * (found ? 0.97 : 2), LEAST_ATTEMPT, GREATEST_ATTEMPT);
    }
    *verdict = (struct verdict){found, found ? value : NAN};
    return POSI_OK;
}

posi_status posi_true_values_take(posi_true_values *values, const posi_offer *offer,
                                  posi_player **player, double *value, posi_error *err)
{
    POSI_TRY(find_player(values, offer, err));
    *player = values->players[0];
    *value = NAN;
    if (values->valuation == POSI_VALUES_REALISED)
        return POSI_OK;
    values->allowance += ALLOWANCE_PER_EPISODE;
    struct verdict *verdict = NULL;
    POSI_TRY(find_verdict(values, offer, &verdict, err));
    if (!verdict->reached)
        POSI_TRY(evaluate(values, *player, verdict, err));
    *value = verdict->value;
    return POSI_OK;
}
