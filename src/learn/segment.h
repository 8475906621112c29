/* segment.h - Gather the stretches of an unbroken run into SEGMENTS of one length, which a
 * likelihood takes as it does episodes. */
#ifndef POSI_LEARN_SEGMENT_H
#define POSI_LEARN_SEGMENT_H
#include "model/episode.h"
#include "model/layout.h"

/* A segment's start is weighed apart from what came before, which costs a long one little. A short
 * one is for tables of sub-states that queries show exactly: its chains soon repeat, and few of
 * their steps have to be filled in. */
enum { POSI_LONG_SEGMENT = 1024, POSI_SHORT_SEGMENT = 32 };

typedef struct {
    int32_t size;
    posi_status (*take)(void *context, const posi_episode *full, posi_error *err);
    void *context;
    posi_episode open; /* the steps so far. Set its width, and release it */
} posi_segments;

/* The size for tables with this layout. */
int32_t posi_segment_size(const posi_layout *layout);
posi_status posi_segments_add(posi_segments *segments, const posi_episode *stretch,
                              posi_error *err);
/* Take the open segment as it is, unless it is empty. */
posi_status posi_segments_close(posi_segments *segments, posi_error *err);

#endif
