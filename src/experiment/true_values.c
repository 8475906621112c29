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

void posi_true_values_free(posi_true_values *true_values)
{
    if (!true_values)
        return;
    for (int i = 0; i < OPEN_PLAYERS; i++)
        g_clear_pointer(&true_values->players[i], posi_player_close);
    posi_index_clear(&true_values->keys);
    POSI_FREE(true_values->verdicts, true_values);
}

void posi_true_values_renew(posi_true_values *true_values)
{
    true_values->allowance = FIRST_ALLOWANCE;
    if (true_values->valuation == POSI_VALUES_REALISED)
        true_values->valuation = POSI_VALUES_AFFORDABLE;
}

/* Bring the offer's player to the front. */
static posi_status find_player(posi_true_values *a, const posi_offer *offer, posi_error *err)
{
    int at = 0;
    while (at < OPEN_PLAYERS - 1 && a->players[at] && a->players[at]->policy != offer->policy)
        at++;
    posi_player *player = a->players[at];
    for (; at > 0; at--)
        a->players[at] = a->players[at - 1];
    a->players[0] = player;
    if (player && player->policy == offer->policy && !offer->changed)
        return POSI_OK;
    g_clear_pointer(&a->players[0], posi_player_close);
    return posi_player_open(offer->policy, a->model->layout, a->informed ? a->model : NULL,
                            &a->players[0], err);
}

static posi_status find_verdict(posi_true_values *a, const posi_offer *offer, struct verdict **out,
                                posi_error *err)
{
    /* An odd length keeps a policy's identity apart from the keys of learners. */
    struct {
        uint64_t id;
        char odd;
    } identity = {offer->policy->id, 0};
    const void *key = offer->key ? offer->key : &identity;
    size_t size = offer->key ? offer->key_size : sizeof identity.id + 1;
    if (a->keys.count >= MAX_VALUES || a->key_bytes > MAX_KEY_BYTES + size) {
        posi_index_reset(&a->keys);
        a->key_bytes = 0;
    }
    int32_t id = 0;
    bool added = false;
    POSI_TRY(posi_index_add(&a->keys, key, size, &id, &added, err));
    if (added) {
        POSI_TRY(POSI_GROW(a->verdicts, id + 1, err));
        a->key_bytes += size;
    }
    *out = &a->verdicts[id];
    if (added || offer->changed)
        **out = (struct verdict){.value = NAN};
    return POSI_OK;
}

static posi_status insist(posi_true_values *a, posi_player *player, struct verdict *verdict,
                          posi_error *err)
{
    POSI_TRY(posi_evaluate_exact(a->model, player, INSISTENT_ATTEMPT, &verdict->reached,
                                 &verdict->value, err));
    if (verdict->reached)
        return POSI_OK;
    posi_fail(err, POSI_ELIMIT, "a policy of this learner has too many histories to value exactly");
    return posi_error_note(err, "without `exact = true`, realised returns stand in");
}

/* An evaluation does not say what it cost, so each attempt is charged in full. They grow until one
 * succeeds, and the next policy starts a little lower. */
static posi_status evaluate(posi_true_values *a, posi_player *player, struct verdict *verdict,
                            posi_error *err)
{
    const posi_policy *policy = player->policy;
    bool found = false;
    double value = NAN;
    if (policy->type->value)
        POSI_TRY(policy->type->value(policy, a->model, &found, &value, err));
    if (!found && a->valuation == POSI_VALUES_EXACT)
        return insist(a, player, verdict, err);
    while (!found && a->attempt <= a->allowance) {
        a->allowance -= a->attempt;
        POSI_TRY(posi_evaluate_exact(a->model, player, a->attempt, &found, &value, err));
        if (!found && a->attempt >= GREATEST_ATTEMPT) {
            verdict->reached = true;
            return POSI_OK;
        }
        a->attempt = CLAMP(a->attempt * (found ? 0.97 : 2), LEAST_ATTEMPT, GREATEST_ATTEMPT);
    }
    *verdict = (struct verdict){found, found ? value : NAN};
    return POSI_OK;
}

posi_status posi_true_values_take(posi_true_values *a, const posi_offer *offer,
                                  posi_player **player, double *value, posi_error *err)
{
    POSI_TRY(find_player(a, offer, err));
    *player = a->players[0];
    *value = NAN;
    if (a->valuation == POSI_VALUES_REALISED)
        return POSI_OK;
    a->allowance += ALLOWANCE_PER_EPISODE;
    struct verdict *verdict = NULL;
    POSI_TRY(find_verdict(a, offer, &verdict, err));
    if (!verdict->reached)
        POSI_TRY(evaluate(a, *player, verdict, err));
    *value = verdict->value;
    return POSI_OK;
}
