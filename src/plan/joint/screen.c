/* screen.c - Rule out most points of the sawtooth by 16-bit logarithms. */
#include "plan/joint/screen.h"

#include "base/kernel.h"

#include <string.h>

/* The DEPTH of x is -log2(x), in steps. The limits keep every sum within 16 bits, and a state that
 * a belief lacks out of the reach of any point that has it. */
enum {
    STEPS = 512,
    SLACK = 3, /* covers the rounding of four depths */
    DEEPEST_STATE = 12000,
    MOST_REACH = 8000,
    NOT_IN_BELIEF = 22000,
    NOT_IN_POINT = 24000,
    DEEPEST_DROP = 30000
};

typedef int16_t lanes __attribute__((vector_size(2 * POSI_SCREEN_TILE), aligned(2), may_alias));

/* One state of a tile's points. After the last state come their drops. */
struct posi_screen_row {
    int16_t depths[POSI_SCREEN_TILE];
};

static int16_t depth(double x, int16_t deepest)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    double m = (double)(int64_t)(bits & 0xFFFFFFFFFFFFF) * 0x1p-52;
    /* The cubic is within 0.001 of log2(1 + m). */
    double octaves = 1023 - (int32_t)(bits >> 52) - m - m * (1 - m) * (0.4229 - 0.1592 * m);
    return (int16_t)(x > 0 ? CLAMP(octaves * STEPS + 0.5, 0, deepest) : deepest);
}

static int16_t *cell(const posi_screen *screen, int32_t column, int32_t row)
{
    size_t tile = column / POSI_SCREEN_TILE;
    return &screen->tiles[tile * (screen->size + 1) + row].depths[column % POSI_SCREEN_TILE];
}

posi_status posi_screen_add(posi_screen *screen, posi_sparse_belief point, posi_error *err)
{
    size_t tiles = screen->count / POSI_SCREEN_TILE + 1;
    POSI_TRY(POSI_GROW(screen->tiles, tiles * (screen->size + 1), err));
    int32_t column = screen->count++;
    for (int32_t row = 0; row < screen->size; row++)
        *cell(screen, column, row) = NOT_IN_POINT;
    for (int32_t i = 0; i < point.count; i++)
        *cell(screen, column, point.at[i]) = depth(point.p[i], DEEPEST_STATE);
    return POSI_OK;
}

void posi_screen_set_drop(posi_screen *screen, int32_t column, double drop)
{
    *cell(screen, column, screen->size) = depth(drop, DEEPEST_DROP);
}

void posi_screen_move(posi_screen *screen, int32_t to, int32_t from)
{
    for (int32_t row = 0; row <= screen->size; row++)
        *cell(screen, to, row) = *cell(screen, from, row);
}

void posi_screen_clear(posi_screen *screen)
{
    g_clear_pointer(&screen->tiles, posi_free);
    screen->count = 0;
}

/* The least likely states come first, to within a factor of two: they rule most points out. */
void posi_screen_describe(const posi_screen *screen, posi_sparse_belief belief,
                          posi_log_prob *log_probs)
{
    enum { BUCKETS = DEEPEST_STATE / STEPS + 1 };
    posi_log_prob *held = log_probs + screen->size;
    int32_t starts[BUCKETS] = {0}, placed = 0;
    for (int32_t i = 0, at = 0; placed < screen->size - belief.count; at++) {
        if (i < belief.count && belief.at[i] == at)
            i++;
        else
            log_probs[placed++] = (posi_log_prob){at, NOT_IN_BELIEF};
    }
    for (int32_t i = 0; i < belief.count; i++) {
        held[i] = (posi_log_prob){belief.at[i], depth(belief.p[i], DEEPEST_STATE)};
        starts[held[i].depth / STEPS]++;
    }
    for (int32_t bucket = BUCKETS - 1; bucket >= 0; bucket--) {
        placed += starts[bucket];
        starts[bucket] = placed - starts[bucket];
    }
    for (int32_t i = 0; i < belief.count; i++)
        log_probs[starts[held[i].depth / STEPS]++] = held[i];
}

POSI_KERNEL static uint32_t sift(const posi_screen *screen, const posi_log_prob *log_probs,
                                 int16_t gain, int32_t *base, size_t *rows)
{
    int32_t size = screen->size;
    for (; *base < screen->count; *base += POSI_SCREEN_TILE) {
        const lanes *tile = (const lanes *)cell(screen, *base, 0);
        lanes reach = gain - tile[size], alive = reach > 0, far = reach > MOST_REACH;
        reach = (reach & ~far) | (MOST_REACH & far);
        int32_t i = 0;
        while (i < size && POSI_ANY((posi_quad_mask)alive))
            for (int32_t end = MIN(i + 16, size); i < end; i++)
                alive &= tile[log_probs[i].at] + reach > log_probs[i].depth;
        *rows += i + 4;
        if (!POSI_ANY((posi_quad_mask)alive))
            continue;
        uint32_t passed = 0;
        for (int32_t lane = 0; lane < MIN(POSI_SCREEN_TILE, screen->count - *base); lane++)
            passed |= (uint32_t)(alive[lane] & 1) << lane;
        if (passed)
            return passed;
    }
    return 0;
}

uint32_t posi_screen_next(const posi_screen *screen, const posi_log_prob *log_probs, double gain,
                          int32_t *base, posi_budget *budget)
{
    size_t rows = 0;
    uint32_t passed =
        sift(screen, log_probs, (int16_t)(depth(gain, DEEPEST_DROP) + SLACK), base, &rows);
    budget->spent += 40 + 2.0 * (double)rows;
    return passed;
}
