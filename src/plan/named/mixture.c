/* mixture.c - Play, save and load a policy that is made of others. */
#include "plan/named/mixture.h"

#include "plan/named/saved.h"
#include "run/graph/draws.h"
#include "run/resume.h"

#include <math.h>

typedef struct {
    int32_t count; /* 0 until `later` has made it */
    posi_policy **parts;
    double *weights;
    bool informed;
    posi_later later;
} mixture;

/* A player's memory is the number of the part that was drawn, and then that part's memory. */
enum { HEADER = sizeof(double) };

static posi_status make_now(mixture *deferred, posi_error *err)
{
    g_autoptr(posi_policy) found = NULL;
    POSI_TRY(deferred->later.make(deferred->later.context, &found, err));
    mixture *played = found->data;
    deferred->parts = g_steal_pointer(&played->parts);
    deferred->weights = g_steal_pointer(&played->weights);
    deferred->informed = played->informed;
    deferred->count = played->count;
    played->count = 0;
    return POSI_OK;
}

static posi_status mixture_open(posi_player *player, posi_error *err)
{
    mixture *self = player->policy->data;
    if (self->count == 0)
        POSI_TRY(make_now(self, err));
    posi_player **players = NULL;
    POSI_TRY(POSI_NEW(players, self->count, err));
    player->state = players;
    for (int32_t i = 0; i < self->count; i++) {
        POSI_TRY(posi_player_open(self->parts[i], player->layout,
                                  self->informed ? player->model : NULL, &players[i], err));
        player->memory_size = MAX(player->memory_size, HEADER + players[i]->memory_size);
        player->step_work = fmax(player->step_work, players[i]->step_work);
        player->busy |= players[i]->busy;
        player->steady_from = MAX(player->steady_from, players[i]->steady_from);
    }
    return POSI_OK;
}

static void mixture_close(posi_player *player)
{
    const mixture *self = player->policy->data;
    posi_player **players = player->state;
    for (int32_t i = 0; players && i < self->count; i++)
        g_clear_pointer(&players[i], posi_player_close);
    posi_free(players);
}

static posi_player *part_at(const posi_player *player, int32_t i)
{
    posi_player *part = ((posi_player **)player->state)[i];
    part->rehearsing = player->rehearsing;
    return part;
}

/* Pass a turn on to the part that was drawn. */
#define DELEGATE(turn)                                                                             \
    static posi_status pass_##turn(posi_player *player, void *memory, int32_t *row,                \
                                   posi_chooser *chooser, posi_error *err)                         \
    {                                                                                              \
        posi_player *part = part_at(player, *(int32_t *)memory);                                   \
        posi_turn play = part->policy->type->turn;                                                 \
        return play ? play(part, (char *)memory + HEADER, row, chooser, err) : POSI_OK;            \
    }
DELEGATE(begin)
DELEGATE(query)
DELEGATE(act)
DELEGATE(advance)

static posi_status mixture_begin(posi_player *player, void *memory, int32_t *row,
                                 posi_chooser *chooser, posi_error *err)
{
    const mixture *self = player->policy->data;
    *(int32_t *)memory = posi_choose(chooser, self->count, self->weights);
    return pass_begin(player, memory, row, chooser, err);
}

static posi_status mixture_resume(posi_player *player, void *memory, const posi_handover *from,
                                  posi_error *err)
{
    const mixture *self = player->policy->data;
    int32_t *drawn = memory;
    if (!from->recovering)
        *drawn = posi_choose(from->chooser, self->count, self->weights);
    return posi_player_resume(part_at(player, *drawn), (char *)memory + HEADER, from, err);
}

static bool mixture_is_lost(const posi_player *player, const void *memory)
{
    return posi_player_is_lost(part_at(player, *(const int32_t *)memory),
                               (const char *)memory + HEADER);
}

static posi_status mixture_value(const posi_policy *policy, const posi_model *model, bool *found,
                                 double *value, posi_error *err)
{
    const mixture *self = policy->data;
    /* A part without a model of its own would take its beliefs from the one being played. */
    *found = self->count > 0 && (!self->informed || model == policy->model);
    *value = 0;
    for (int32_t i = 0; *found && i < self->count; i++) {
        const posi_policy *part = self->parts[i];
        double own = 0;
        *found = false;
        if (part->type->value)
            POSI_TRY(part->type->value(part, model, found, &own, err));
        *value += self->weights[i] * own;
    }
    return POSI_OK;
}

/* In turn, a player's memory is that of each part, end to end. */
static posi_status turns_open(posi_player *player, posi_error *err)
{
    const mixture *self = player->policy->data;
    POSI_TRY(mixture_open(player, err));
    posi_player **players = player->state;
    player->memory_size = 0;
    player->step_work *= self->count;
    player->steady_from = POSI_ENDLESS;
    for (int32_t i = 0; i < self->count; i++)
        player->memory_size += posi_player_padded_size(players[i]);
    return POSI_OK;
}

/* The part whose turn it is goes last, and so overrules the others' choices. */
#define ALL_IN_TURN(turn)                                                                          \
    static posi_status all_##turn(posi_player *player, void *memory, int32_t *row,                 \
                                  posi_chooser *chooser, posi_error *err)                          \
    {                                                                                              \
        const mixture *self = player->policy->data;                                                \
        posi_player **players = player->state;                                                     \
        int32_t active = posi_part_in_turn(self->count, self->weights, row[0]);                    \
        for (int last = 0; last < 2; last++) {                                                     \
            char *own = memory;                                                                    \
            for (int32_t i = 0; i < self->count; own += posi_player_padded_size(players[i++])) {   \
                posi_turn play = players[i]->policy->type->turn;                                   \
                if (play && (i == active) == last)                                                 \
                    POSI_TRY(play(part_at(player, i), own, row, chooser, err));                    \
            }                                                                                      \
        }                                                                                          \
        return POSI_OK;                                                                            \
    }
ALL_IN_TURN(begin)
ALL_IN_TURN(query)
ALL_IN_TURN(act)
ALL_IN_TURN(advance)

static posi_status all_resume(posi_player *player, void *memory, const posi_handover *from,
                              posi_error *err)
{
    const mixture *self = player->policy->data;
    posi_player **players = player->state;
    char *own = memory;
    for (int32_t i = 0; i < self->count; own += posi_player_padded_size(players[i++]))
        POSI_TRY(posi_player_resume(players[i], own, from, err));
    return POSI_OK;
}

static bool any_is_lost(const posi_player *player, const void *memory)
{
    const mixture *self = player->policy->data;
    posi_player **players = player->state;
    const char *own = memory;
    for (int32_t i = 0; i < self->count; own += posi_player_padded_size(players[i++]))
        if (posi_player_is_lost(players[i], own))
            return true;
    return false;
}

static posi_status mixture_save(const posi_policy *policy, json_t *object, posi_error *err)
{
    const mixture *self = policy->data;
    json_t *parts = json_array();
    json_object_set_new(object, "informed", json_boolean(self->informed));
    json_object_set_new(object, "parts", parts);
    bool saved = self->count > 0;
    for (int32_t i = 0; saved && i < self->count; i++) {
        json_t *part = NULL;
        saved = self->parts[i]->type->save != NULL;
        if (saved) {
            POSI_TRY(posi_policy_pack(self->parts[i], &part, err));
            json_array_append_new(parts,
                                  json_pack("{sf so}", "weight", self->weights[i], "policy", part));
        }
    }
    return saved ? POSI_OK
                 : posi_fail(err, POSI_EINPUT, "a policy written in the language cannot be saved");
}

static void mixture_destroy(void *data)
{
    mixture *self = data;
    for (int32_t i = 0; i < self->count; i++)
        posi_policy_unref(self->parts[i]);
    POSI_FREE(self->parts, self->weights);
    if (self->later.free)
        self->later.free(self->later.context);
    posi_free(self);
}

#define MIXTURE_TYPE(kind)                                                                         \
    {                                                                                              \
        .name = (kind), .open = mixture_open, .close = mixture_close, .begin = mixture_begin,      \
        .query = pass_query, .act = pass_act, .advance = pass_advance, .value = mixture_value,     \
        .save = mixture_save, .destroy = mixture_destroy, .resume = mixture_resume,                \
        .is_lost = mixture_is_lost                                                                 \
    }
static const posi_policy_type types[] = {
    [POSI_MIXTURE_PLANNED] = MIXTURE_TYPE("mixture"),
    [POSI_MIXTURE_IN_TURN] = {"turns", turns_open, mixture_close, all_begin, all_query, all_act,
                              all_advance, .save = mixture_save, .destroy = mixture_destroy,
                              .resume = all_resume, .is_lost = any_is_lost},
    [POSI_MIXTURE_LEARNED] = MIXTURE_TYPE("learned"),
    [POSI_MIXTURE_INFORMED] = MIXTURE_TYPE("learned")};

static posi_status make_empty(const posi_model *model, size_t room, posi_mixture_kind kind,
                              posi_policy **out, posi_error *err)
{
    mixture *self = NULL;
    POSI_TRY(POSI_NEW(self, 1, err));
    self->informed = kind == POSI_MIXTURE_INFORMED;
    POSI_TRY(posi_policy_new(&types[kind], model, self, out, err));
    if (room == 0)
        return POSI_OK;
    POSI_TRY(POSI_NEW(self->parts, room, err));
    return POSI_NEW(self->weights, room, err);
}

static void add_part(posi_policy *policy, const posi_policy *part, double weight)
{
    mixture *self = policy->data;
    self->weights[self->count] = weight;
    self->parts[self->count++] = posi_policy_ref(part);
    policy->serial |= part->serial;
}

posi_status posi_mixture_new(const posi_model *model, int32_t count, posi_policy *const *parts,
                             const double *weights, posi_mixture_kind kind, posi_policy **out,
                             posi_error *err)
{
    g_autoptr(posi_policy) policy = NULL;
    POSI_TRY(make_empty(model, (size_t)count, kind, &policy, err));
    for (int32_t i = 0; i < count; i++) {
        double weight = weights ? weights[i] : 1.0 / count;
        if (weight > 0)
            add_part(policy, parts[i], weight);
    }
    *out = g_steal_pointer(&policy);
    return POSI_OK;
}

posi_status posi_mixture_load(const posi_model *model, const json_t *object, posi_policy **out,
                              posi_error *err)
{
    if (!model)
        return posi_fail(err, POSI_EINPUT, "a mixture of policies needs its `model`");
    const json_t *parts = json_object_get(object, "parts");
    g_autoptr(posi_policy) policy = NULL;
    posi_mixture_kind kind = json_is_true(json_object_get(object, "informed"))
                                 ? POSI_MIXTURE_INFORMED
                                 : POSI_MIXTURE_LEARNED;
    for (posi_mixture_kind planned = 0; planned < POSI_MIXTURE_LEARNED; planned++)
        if (g_strcmp0(json_string_value(json_object_get(object, "kind")), types[planned].name) == 0)
            kind = planned;
    POSI_TRY(make_empty(model, json_array_size(parts), kind, &policy, err));
    double total = 0;
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const json_t *item = json_array_get(parts, i);
        double weight = json_number_value(json_object_get(item, "weight"));
        g_autoptr(posi_policy) part = NULL;
        POSI_TRY(posi_policy_unpack(json_object_get(item, "policy"), model, &part, err));
        add_part(policy, part, weight);
        total += weight > 0 ? weight : NAN;
    }
    if (!(fabs(total - 1) < 1e-6))
        return posi_fail(err, POSI_EINPUT,
                         "the weights of a policy's `parts` must be positive and sum to 1");
    *out = g_steal_pointer(&policy);
    return POSI_OK;
}

posi_status posi_mixture_later(const posi_model *model, posi_later later, posi_policy **out,
                               posi_error *err)
{
    if (make_empty(model, 0, POSI_MIXTURE_LEARNED, out, err) != POSI_OK) {
        later.free(later.context);
        return err->status;
    }
    (*out)->serial = true;
    ((mixture *)(*out)->data)->later = later;
    return POSI_OK;
}
