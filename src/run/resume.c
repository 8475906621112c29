/* resume.c - Hand a run over to a player, and keep the rows that this needs. */
#include "run/resume.h"

#include <string.h>

static posi_episode latest(const posi_episode *rows)
{
    int32_t older = rows->length - POSI_RECENT_STEPS;
    if (older <= 0)
        return *rows;
    return (posi_episode){POSI_RECENT_STEPS, rows->width, posi_episode_row(rows, older),
                          rows->rewards ? rows->rewards + older : NULL, true};
}

bool posi_player_is_lost(const posi_player *player, const void *memory)
{
    const posi_policy_type *type = player->policy->type;
    return type->is_lost && type->is_lost(player, memory);
}

posi_status posi_player_resume(posi_player *player, void *memory, const posi_handover *from,
                               posi_error *err)
{
    const posi_policy_type *type = player->policy->type;
    if (from->recovering && !posi_player_is_lost(player, memory))
        return POSI_OK;
    if (!from->recovering && player->memory_size > 0)
        memset(memory, 0, player->memory_size);
    return type->resume ? type->resume(player, memory, from, err) : POSI_OK;
}

posi_status posi_player_take_over(posi_player *player, void *memory, const posi_episode *recent,
                                  int32_t *row, posi_chooser *chooser, posi_error *err)
{
    if (row[0] > 0)
        return posi_player_resume(player, memory, &(posi_handover){recent, row, chooser, false},
                                  err);
    if (player->memory_size > 0)
        memset(memory, 0, player->memory_size);
    POSI_TRY(posi_player_answer(player, POSI_STAGE_START, memory, row, chooser, err));
    return posi_player_recover(player, memory, recent, row, chooser, err);
}

posi_status posi_player_recover(posi_player *player, void *memory, const posi_episode *recent,
                                int32_t *row, posi_chooser *chooser, posi_error *err)
{
    posi_episode rows = latest(recent);
    return posi_player_resume(player, memory, &(posi_handover){&rows, row, chooser, true}, err);
}

/* The rows stay in order, in room for twice as many as are wanted. */
posi_status posi_recent_add(posi_recent *recent, const int32_t *row, double reward, posi_error *err)
{
    posi_episode *rows = &recent->rows;
    size_t size = sizeof *row * (size_t)rows->width;
    if (rows->length == 2 * POSI_RECENT_STEPS) {
        posi_episode kept = latest(rows);
        memcpy(rows->cells, kept.cells, size * POSI_RECENT_STEPS);
        memcpy(rows->rewards, kept.rewards, sizeof reward * POSI_RECENT_STEPS);
        rows->length = POSI_RECENT_STEPS;
    }
    if (rows->length < POSI_RECENT_STEPS + 1)
        POSI_TRY(posi_episode_reserve(rows, 2 * rows->length + 1, err));
    memcpy(posi_episode_row(rows, rows->length), row, size);
    rows->rewards[rows->length++] = reward;
    return POSI_OK;
}

posi_episode posi_recent_view(const posi_recent *recent)
{
    return latest(&recent->rows);
}

void posi_recent_clear(posi_recent *recent)
{
    posi_episode_clear(&recent->rows);
}
