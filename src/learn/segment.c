/* segment.c - Gather stretches into segments. */
#include "learn/segment.h"

#include <string.h>

int32_t posi_segment_size(const posi_layout *layout)
{
    bool shown = layout->query_max > 0 && !layout->probe &&
                 posi_layout_count(layout, POSI_QUERIED) == posi_layout_count(layout, POSI_HIDDEN);
    return shown ? POSI_SHORT_SEGMENT : POSI_LONG_SEGMENT;
}

posi_status posi_segments_close(posi_segments *segments, posi_error *err)
{
    if (segments->open.length > 0)
        POSI_TRY(segments->take(segments->context, &segments->open, err));
    segments->open.length = 0;
    return POSI_OK;
}

posi_status posi_segments_add(posi_segments *segments, const posi_episode *stretch, posi_error *err)
{
    posi_episode *open = &segments->open;
    if (!open->cells)
        POSI_TRY(posi_episode_reserve(open, segments->size, err));
    if (!stretch->continues)
        POSI_TRY(posi_segments_close(segments, err));
    for (int32_t step = 0; step < stretch->length; step++) {
        if (open->length == 0)
            open->continues = stretch->continues || step > 0;
        memcpy(posi_episode_row(open, open->length), posi_episode_row(stretch, step),
               sizeof *open->cells * open->width);
        open->rewards[open->length++] = stretch->rewards[step];
        if (open->length == segments->size)
            POSI_TRY(posi_segments_close(segments, err));
    }
    return POSI_OK;
}
