/* episode.c - Storage for episodes. */
#include "model/episode.h"

posi_status posi_episode_reserve(posi_episode *episode, int32_t steps, posi_error *err)
{
    POSI_TRY(POSI_GROW(episode->cells, (size_t)steps * (size_t)episode->width, err));
    return POSI_GROW(episode->rewards, (size_t)steps, err);
}

void posi_episode_clear(posi_episode *episode)
{
    POSI_FREE(episode->cells, episode->rewards);
    *episode = (posi_episode){.width = episode->width};
}
