/* text.c - Numbers as text, interned names, and near misses. */
#include "base/text.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

static posi_digits formatted(const char *format, double x)
{
    posi_digits digits;
    /* The C library writes the signs of zero and of NaN, which mean nothing to a reader. */
    g_ascii_formatd(digits.text, sizeof digits.text, format, isnan(x) ? fabs(x) : x + 0.0);
    return digits;
}

posi_digits posi_number_exact(double x)
{
    posi_digits digits = formatted("%.15g", x);
    if (g_ascii_strtod(digits.text, NULL) != x)
        digits = formatted("%.16g", x);
    return g_ascii_strtod(digits.text, NULL) == x ? digits : formatted("%.17g", x);
}

posi_digits posi_number_brief(double x)
{
    if (x != floor(x) || fabs(x) >= 1e15)
        return formatted("%.6g", x);
    /* printf takes several times as long. */
    posi_digits digits = {{'-'}};
    int end = x < 0;
    uint64_t whole = (uint64_t)fabs(x);
    for (uint64_t rest = whole; rest >= 10; rest /= 10)
        end++;
    for (; end >= (x < 0); whole /= 10)
        digits.text[end--] = (char)('0' + whole % 10);
    return digits;
}

enum { LONGEST_GUESS = 48 };

/* Insertions, deletions, replacements and swaps of neighbours, ignoring case. */
static int edit_distance(const char *a, int m, const char *b, int n)
{
    int cost[LONGEST_GUESS + 1][LONGEST_GUESS + 1];
    for (int i = 0; i <= m; i++) {
        for (int j = 0; j <= n; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            int differ = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
            int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN(best, cost[i - 1][j - 1] + differ);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[m][n];
}

void posi_guess_offer(posi_guess *guess, const char *candidate)
{
    size_t m = strlen(guess->word), n = strlen(candidate);
    if (m > LONGEST_GUESS || n > LONGEST_GUESS)
        return;
    int distance = edit_distance(guess->word, (int)m, candidate, (int)n);
    if (distance > (int)MAX(m, n) / 3)
        return;
    /* Ties go to the first in the alphabet, so that the order of the offers does not matter. */
    if (!guess->best || distance < guess->distance ||
        (distance == guess->distance && strcmp(candidate, guess->best) < 0)) {
        guess->best = candidate;
        guess->distance = distance;
    }
}

const char *posi_intern(const char *text)
{
    static GMutex lock;
    static GStringChunk *texts;
    g_mutex_lock(&lock);
    if (!texts)
        texts = g_string_chunk_new(4096);
    const char *copy = text ? g_string_chunk_insert_const(texts, text) : NULL;
    g_mutex_unlock(&lock);
    return copy;
}
