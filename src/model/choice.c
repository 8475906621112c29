/* choice.c - The agent's legal choices. */
#include "model/choice.h"

#include <gsl/gsl_sf_gamma.h>
#include <math.h>

double posi_query_count(const posi_layout *layout)
{
    int32_t n = posi_layout_count(layout, POSI_QUERIED);
    double total = 0;
    for (int32_t k = layout->query_min; k <= layout->query_max && isfinite(total); k++) {
        double ways = 1;
        for (int32_t i = 0; i < MIN(k, n - k) && isfinite(ways); i++)
            ways = round(ways * (n - i) / (i + 1));
        total += ways;
    }
    return total;
}

static void fill(int32_t *bits, int32_t from, int32_t ones, int32_t n)
{
    for (int32_t i = from; i < n; i++)
        bits[i] = i - from < ones;
}

void posi_query_first(const posi_layout *layout, int32_t *row)
{
    fill(row + layout->first[POSI_QUERIED], 0, layout->query_min,
         posi_layout_count(layout, POSI_QUERIED));
}

bool posi_query_next(const posi_layout *layout, int32_t *row)
{
    int32_t *bits = row + layout->first[POSI_QUERIED];
    int32_t n = posi_layout_count(layout, POSI_QUERIED), at = n - 1, stuck = 0;
    for (; at >= 0 && bits[at]; at--)
        stuck++;
    while (at >= 0 && !bits[at])
        at--;
    /* Move the last position that can move, or else start on the next size. */
    if (at < 0 && stuck >= layout->query_max)
        return false;
    if (at >= 0)
        bits[at] = 0;
    fill(bits, at + 1, stuck + 1, n);
    return true;
}

/* Each size is as likely as it has subsets. */
static int32_t choose_size(const posi_layout *layout, int32_t n, posi_chooser *chooser)
{
    int32_t count = layout->query_max - layout->query_min + 1;
    if (count == 1)
        return layout->query_min;
    g_autofree double *probs = g_new(double, count);
    double peak = gsl_sf_lnchoose(n, CLAMP(n / 2, layout->query_min, layout->query_max)), total = 0;
    for (int32_t i = 0; i < count; i++)
        total += probs[i] = exp(gsl_sf_lnchoose(n, layout->query_min + i) - peak);
    for (int32_t i = 0; i < count; i++)
        probs[i] /= total;
    return layout->query_min + posi_choose(chooser, count, probs);
}

void posi_query_uniform(const posi_layout *layout, int32_t *row, posi_chooser *chooser)
{
    int32_t *bits = row + layout->first[POSI_QUERIED];
    int32_t n = posi_layout_count(layout, POSI_QUERIED), wanted = choose_size(layout, n, chooser);
    /* Selection sampling reaches each subset by one path, as enumeration needs. */
    for (int32_t i = 0; i < n; i++) {
        double take = (double)wanted / (n - i);
        bits[i] = wanted == n - i ||
                  (wanted > 0 && posi_choose(chooser, 2, (double[]){take, 1 - take}) == 0);
        wanted -= bits[i];
    }
}

static int32_t pick_count(const posi_layout *layout, const int32_t *row)
{
    int32_t count = 0;
    if (posi_layout_count(layout, POSI_PICK) > 0)
        POSI_EACH (bit, layout, POSI_QUERIED)
            count += row[bit];
    return MAX(count, 1);
}

/* The first queried position from `from` on, or the number of positions. */
static int32_t queried_from(const posi_layout *layout, const int32_t *row, int32_t from)
{
    int32_t n = posi_layout_count(layout, POSI_QUERIED);
    while (from < n && !row[layout->first[POSI_QUERIED] + from])
        from++;
    return MIN(from, n);
}

double posi_act_count(const posi_layout *layout, const int32_t *row)
{
    return pick_count(layout, row) * posi_layout_joint_size(layout, POSI_ACTION);
}

void posi_act_first(const posi_layout *layout, int32_t *row)
{
    POSI_EACH (pick, layout, POSI_PICK)
        row[pick] = queried_from(layout, row, 0);
    POSI_EACH (action, layout, POSI_ACTION)
        row[action] = 0;
}

bool posi_act_next(const posi_layout *layout, int32_t *row)
{
    for (int32_t v = layout->first[POSI_ACTION + 1] - 1; v >= layout->first[POSI_ACTION]; v--) {
        if (++row[v] < layout->vars[v].size)
            return true;
        row[v] = 0;
    }
    POSI_EACH (pick, layout, POSI_PICK) {
        int32_t next = queried_from(layout, row, row[pick] + 1);
        if (next < posi_layout_count(layout, POSI_QUERIED)) {
            row[pick] = next;
            return true;
        }
    }
    return false;
}

void posi_act_uniform(const posi_layout *layout, int32_t *row, posi_chooser *chooser)
{
    POSI_EACH (pick, layout, POSI_PICK) {
        row[pick] = queried_from(layout, row, 0);
        for (int32_t skip = posi_choose(chooser, pick_count(layout, row), NULL); skip > 0; skip--)
            row[pick] = queried_from(layout, row, row[pick] + 1);
    }
    POSI_EACH (action, layout, POSI_ACTION)
        row[action] = posi_choose(chooser, layout->vars[action].size, NULL);
}
