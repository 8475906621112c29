/* twister.c - The recurrence and the tempering of MT19937, in loops that a compiler vectorises. */
#include "base/twister.h"

enum { N = POSI_TWISTER_WORDS / 2, MIDDLE = 397, USUAL_SEED = 4357 };

static void refill(posi_twister *twister)
{
    uint32_t *x = twister->words;
    for (int i = 0; i < N; i++) {
        uint32_t joined = (x[i] & 0x80000000U) | (x[i + 1] & 0x7FFFFFFFU);
        x[i + N] = x[i + MIDDLE] ^ joined >> 1 ^ (-(joined & 1) & 0x9908B0DFU);
    }
    for (int i = 0; i < N; i++) {
        uint32_t word = x[i] = x[i + N];
        word ^= word >> 11;
        word ^= word << 7 & 0x9D2C5680U;
        word ^= word << 15 & 0xEFC60000U;
        x[i + N] = word ^ word >> 18;
    }
    twister->next = N;
}

static void start(void *state, unsigned long seed)
{
    posi_twister *twister = state;
    uint32_t word = seed ? (uint32_t)seed : USUAL_SEED;
    for (uint32_t i = 0; i < N; i++) {
        twister->words[i] = word;
        word = 1812433253U * (word ^ word >> 30) + i + 1;
    }
    twister->next = POSI_TWISTER_WORDS;
}

static unsigned long take(void *state)
{
    posi_twister *twister = state;
    if (twister->next >= POSI_TWISTER_WORDS)
        refill(twister);
    return twister->words[twister->next++];
}

static double take_uniform(void *state)
{
    return posi_twister_uniform((uint32_t)take(state));
}

const gsl_rng_type posi_twister_type = {.name = "mt19937",
                                        .max = UINT32_MAX,
                                        .size = sizeof(posi_twister),
                                        .set = start,
                                        .get = take,
                                        .get_double = take_uniform};
