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

typedef int16_t lanes __attribute__((vector_size(2 * POSI_SIEVE_TILE), aligned(2), may_alias));

/* One state of a tile's points. After the last state come their drops. */
struct posi_mesh {
    int16_t depths[POSI_SIEVE_TILE];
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

static int16_t *cell(const posi_sieve *sieve, int32_t column, int32_t row)
{
    size_t tile = column / POSI_SIEVE_TILE;
    return &sieve->tiles[tile * (sieve->size + 1) + row].depths[column % POSI_SIEVE_TILE];
}

posi_status posi_sieve_add(posi_sieve *sieve, posi_sparse point, posi_error *err)
{
    size_t tiles = sieve->count / POSI_SIEVE_TILE + 1;
    POSI_TRY(POSI_GROW(sieve->tiles, tiles * (sieve->size + 1), err));
    int32_t column = sieve->count++;
    for (int32_t row = 0; row < sieve->size; row++)
        *cell(sieve, column, row) = NOT_IN_POINT;
    for (int32_t i = 0; i < point.count; i++)
        *cell(sieve, column, point.at[i]) = depth(point.p[i], DEEPEST_STATE);
    return POSI_OK;
}

void posi_sieve_set_drop(posi_sieve *sieve, int32_t column, double drop)
{
    *cell(sieve, column, sieve->size) = depth(drop, DEEPEST_DROP);
}

void posi_sieve_move(posi_sieve *sieve, int32_t to, int32_t from)
{
    for (int32_t row = 0; row <= sieve->size; row++)
        *cell(sieve, to, row) = *cell(sieve, from, row);
}

void posi_sieve_clear(posi_sieve *sieve)
{
    g_clear_pointer(&sieve->tiles, posi_free);
    sieve->count = 0;
}

/* The least likely states come first, to within a factor of two: they rule most points out. */
void posi_sieve_sound(const posi_sieve *sieve, posi_sparse belief, posi_sounding *soundings)
{
    enum { BUCKETS = DEEPEST_STATE / STEPS + 1 };
    posi_sounding *held = soundings + sieve->size;
    int32_t starts[BUCKETS] = {0}, placed = 0;
    for (int32_t i = 0, at = 0; placed < sieve->size - belief.count; at++) {
        if (i < belief.count && belief.at[i] == at)
            i++;
        else
            soundings[placed++] = (posi_sounding){at, NOT_IN_BELIEF};
    }
    for (int32_t i = 0; i < belief.count; i++) {
        held[i] = (posi_sounding){belief.at[i], depth(belief.p[i], DEEPEST_STATE)};
        starts[held[i].depth / STEPS]++;
    }
    for (int32_t bucket = BUCKETS - 1; bucket >= 0; bucket--) {
        placed += starts[bucket];
        starts[bucket] = placed - starts[bucket];
    }
    for (int32_t i = 0; i < belief.count; i++)
        soundings[starts[held[i].depth / STEPS]++] = held[i];
}

POSI_KERNEL static uint32_t sift(const posi_sieve *sieve, const posi_sounding *soundings,
                                 int16_t gain, int32_t *base, size_t *rows)
{
    int32_t size = sieve->size;
    for (; *base < sieve->count; *base += POSI_SIEVE_TILE) {
        const lanes *tile = (const lanes *)cell(sieve, *base, 0);
        lanes reach = gain - tile[size], alive = reach > 0, far = reach > MOST_REACH;
        reach = (reach & ~far) | (MOST_REACH & far);
        int32_t i = 0;
        while (i < size && POSI_ANY((posi_quad_mask)alive))
            for (int32_t end = MIN(i + 16, size); i < end; i++)
                alive &= tile[soundings[i].at] + reach > soundings[i].depth;
        *rows += i + 4;
        if (!POSI_ANY((posi_quad_mask)alive))
            continue;
        uint32_t passed = 0;
        for (int32_t lane = 0; lane < MIN(POSI_SIEVE_TILE, sieve->count - *base); lane++)
            passed |= (uint32_t)(alive[lane] & 1) << lane;
        if (passed)
            return passed;
    }
    return 0;
}

uint32_t posi_sieve_next(const posi_sieve *sieve, const posi_sounding *soundings, double gain,
                         int32_t *base, posi_meter *meter)
{
    size_t rows = 0;
    uint32_t passed =
        sift(sieve, soundings, (int16_t)(depth(gain, DEEPEST_DROP) + SLACK), base, &rows);
    meter->work += 40 + 2.0 * (double)rows;
    return passed;
}
