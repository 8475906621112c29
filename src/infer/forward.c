/* forward.c - The scaled forward algorithm, and the backward pass that shares out counts.
 * Scaling keeps a vector's sum in range, but not its least entries, which later evidence may need.
 * So a chain in which one grows faint is done again with masses, which is slower. */
#include "infer/forward.h"

#include "base/process.h"

#include <gsl/gsl_randist.h>
#include <string.h>

/* Rescaling only below this saves a logarithm on nearly every step. */
static const double RESCALE_BELOW = 1e-20;

typedef struct {
    const int32_t *links;
    int32_t length, states;
    double repeats;
    bool faint; /* its numbers are masses */
} chain;

void posi_forward_clear(posi_forward *forward)
{
    POSI_FREE(forward->alphas, forward->scales, forward->counts, forward->masses,
              forward->arc_counts, forward->arc_masses);
    *forward = (posi_forward){0};
}

/* The first chain from `id` on that counts, or -1. */
static int32_t next_chain(const posi_forward *f, const posi_chains *chains, int32_t id)
{
    int32_t end = f->end > 0 ? f->end : chains->chains.count;
    while (id < end && chains->repeats[id] == 0)
        id++;
    return id < end ? id : -1;
}

static chain get_chain(const posi_chains *chains, const posi_transfer *transfer, int32_t id)
{
    chain c = {.repeats = chains->repeats[id]};
    c.links = posi_chains_list(&chains->chains, id, &c.length);
    c.states = transfer->extents[c.links[0]].states;
    return c;
}

/* Multiply a vector by a link's matrix, and return the sum; or NaN if plain numbers may not do. */
static inline double carry(const posi_transfer *t, int32_t link, chain c, const double *now,
                           double *next)
{
    const posi_transfer_entry *arc = t->arcs + t->extents[link].arc,
                              *end = t->arcs + t->extents[link + 1].arc;
    double sum = 0;
    memset(next, 0, sizeof *next * c.states);
    if (c.faint) {
        for (; arc < end; arc++)
            posi_mass_add(&next[arc->to], posi_mass_times(now[arc->from], arc->weight));
        for (int32_t s = 0; s < c.states; s++)
            posi_mass_add(&sum, next[s]);
        return sum;
    }
    bool faint = t->extents[link].faint;
    for (; arc < end; arc++)
        next[arc->to] += now[arc->from] * arc->weight;
    for (int32_t s = 0; s < c.states; s++) {
        sum += next[s];
        faint |= posi_is_faint(next[s]);
    }
    return faint ? NAN : sum;
}

/* Whether a loop over links or chains should give up, for its caller's poll to report. */
static inline bool is_stopped(int32_t round)
{
    return round % 64 == 63 && posi_interrupted();
}

/* Add a chain to the score, and return the sum of its last vector, 0 if it is impossible. With
 * `keep`, every vector and the number that it was divided by are stored; else two take turns. */
static double filter(posi_forward *f, const posi_transfer *t, chain *c, bool keep,
                     posi_score *score)
{
    double *now = f->alphas, *next = now + c->states, sum = 1, log_scale = 0;
    memset(now, 0, sizeof *now * c->states);
    now[0] = 1;
    for (int32_t i = 0; i < c->length; i++) {
        f->work += (double)(t->extents[c->links[i] + 1].arc - t->extents[c->links[i]].arc);
        sum = carry(t, c->links[i], *c, now, next);
        if (isnan(sum) && !c->faint) {
            c->faint = true;
            return filter(f, t, c, keep, score);
        }
        if (sum == 0 || is_stopped(i)) {
            score->impossible += c->repeats;
            return 0;
        }
        if (keep)
            f->scales[i] = sum < RESCALE_BELOW ? sum : 1;
        if (sum < RESCALE_BELOW) {
            for (int32_t s = 0; s < c->states; s++)
                next[s] = posi_mass_over(next[s], sum);
            log_scale += posi_mass_log(sum);
            sum = 1;
        }
        double *spare = keep ? next + c->states : now;
        now = next;
        next = spare;
    }
    score->log += c->repeats * (log_scale + log(sum));
    return sum;
}

posi_status posi_forward_score(posi_forward *forward, const posi_chains *chains,
                               const posi_transfer *transfer, posi_score *score, posi_error *err)
{
    forward->work = 0;
    for (int32_t id = 0; (id = next_chain(forward, chains, id)) >= 0 && !is_stopped(id); id++) {
        chain c = get_chain(chains, transfer, id);
        POSI_TRY(POSI_GROW(forward->alphas, 2 * (size_t)c.states, err));
        filter(forward, transfer, &c, false, score);
    }
    return posi_poll(err);
}

/* Take from `*count` the share of an option with `weight`, out of options that weigh `*mass`
 * together. Successive binomial draws make up a multinomial one. */
static inline double take(double *count, double *mass, double weight, gsl_rng *rng)
{
    if (*count == 0 || weight == 0)
        return 0;
    if (!rng)
        return *count * (weight / *mass);
    double taken = *count;
    if (weight < *mass * (1 - 1e-9)) {
        if (*count == 1)
            taken = gsl_rng_uniform(rng) * *mass < weight;
        else
            taken = gsl_ran_binomial(rng, weight / *mass, (unsigned)*count);
    }
    *count -= taken;
    *mass -= weight;
    return taken;
}

/* A link of a chain, the vectors on either side of it, and the counts there. */
typedef struct {
    int32_t link;
    const double *alpha, *next_alpha;
    double scale;
    double *after, *before;
} step;

static void share_step(posi_forward *f, const posi_transfer *t, step s, bool faint, gsl_rng *rng)
{
    for (size_t a = t->extents[s.link].arc; a < t->extents[s.link + 1].arc; a++) {
        const posi_transfer_entry *arc = &t->arcs[a];
        double weight = s.alpha[arc->from] * arc->weight;
        if (faint)
            weight = posi_mass_share(posi_mass_times(s.alpha[arc->from], arc->weight),
                                     posi_mass_times(s.next_alpha[arc->to], s.scale));
        double taken = take(&s.after[arc->to], &f->masses[arc->to], weight, rng);
        f->arc_counts[a] += taken;
        s.before[arc->from] += taken;
    }
}

/* The same for the expected counts of plain numbers. This is EM's inner loop. */
static void expect_step(posi_forward *f, const posi_transfer *t, step s, int32_t states)
{
    double *restrict shares = f->masses, *restrict counts = f->arc_counts;
    for (int32_t to = 0; to < states; to++)
        shares[to] = s.after[to] > 0 ? s.after[to] / shares[to] : 0;
    for (size_t a = t->extents[s.link].arc, end = t->extents[s.link + 1].arc; a < end;) {
        int32_t from = t->arcs[a].from;
        double alpha = s.alpha[from], sum = 0;
        for (; a < end && t->arcs[a].from == from; a++) {
            double taken = alpha * t->arcs[a].weight * shares[t->arcs[a].to];
            counts[a] += taken;
            sum += taken;
        }
        s.before[from] += sum;
    }
}

/* Share the chain's repeats among its last states, and then among the arcs that lead there. */
static void share_among_arcs(posi_forward *f, const posi_transfer *t, chain c, double sum,
                             gsl_rng *rng)
{
    const double *alpha = f->alphas + (size_t)c.length * c.states;
    double *after = f->counts, *before = after + c.states;
    for (int32_t s = 0; s < c.states; s++)
        after[s] = take(&c.repeats, &sum, posi_mass_plain(alpha[s]), rng);
    for (int32_t i = c.length - 1; i >= 0 && !is_stopped(i); i--) {
        for (int32_t s = 0; s < c.states; s++) {
            f->masses[s] = c.faint ? 1 : alpha[s] * f->scales[i];
            before[s] = 0;
        }
        alpha -= c.states;
        step here = {c.links[i], alpha, alpha + c.states, f->scales[i], after, before};
        if (c.faint || rng)
            share_step(f, t, here, c.faint, rng);
        else
            expect_step(f, t, here, c.states);
        POSI_SWAP(after, before);
    }
}

/* The same for one draw of plain numbers, which need only look at the arcs into one state. */
static void draw_arcs(posi_forward *f, const posi_transfer *t, chain c, double sum, gsl_rng *rng)
{
    const double *alpha = f->alphas + (size_t)c.length * c.states;
    int32_t state = posi_index_at(gsl_rng_uniform(rng) * sum, c.states, alpha);
    for (int32_t i = c.length - 1; i >= 0 && !is_stopped(i); i--) {
        const posi_extent *extent = &t->extents[c.links[i]];
        double rest = gsl_rng_uniform(rng) * alpha[state] * f->scales[i];
        size_t taken = extent->arc;
        alpha -= c.states;
        for (size_t a = extent->arc; a < extent[1].arc && rest >= 0; a++) {
            if (t->arcs[a].to != state)
                continue;
            double weight = alpha[t->arcs[a].from] * t->arcs[a].weight;
            taken = weight > 0 ? a : taken;
            rest -= weight;
        }
        f->arc_counts[taken]++;
        state = t->arcs[taken].from;
    }
}

static void share_among_paths(posi_forward *f, const posi_transfer *t, const double *parameters,
                              gsl_rng *rng, double *uses)
{
    const posi_extent *end = &t->extents[t->nlinks];
    const int32_t *factors = t->factors;
    for (size_t a = 0; a < end->arc; a++)
        f->arc_masses[a] = posi_is_faint(t->arcs[a].weight) ? 1 : t->arcs[a].weight;
    for (const posi_path *path = t->paths; path < t->paths + end->path; path++) {
        double weight = posi_path_weight(path, &factors, parameters),
               whole = t->arcs[path->arc].weight;
        weight = posi_is_faint(whole) ? posi_mass_share(weight, whole) : posi_mass_plain(weight);
        double taken = take(&f->arc_counts[path->arc], &f->arc_masses[path->arc], weight, rng);
        for (int32_t i = 1; i <= path->nfactors && taken > 0; i++)
            uses[factors[-i]] += taken;
    }
    f->work += (double)end->factor;
}

posi_status posi_forward_count(posi_forward *forward, const posi_chains *chains,
                               const posi_transfer *transfer, const double *parameters,
                               gsl_rng *rng, double *uses, posi_score *score, posi_error *err)
{
    size_t narcs = transfer->extents[transfer->nlinks].arc;
    forward->work = 0;
    POSI_TRY(POSI_GROW(forward->arc_counts, narcs + 1, err));
    POSI_TRY(POSI_GROW(forward->arc_masses, narcs + 1, err));
    memset(forward->arc_counts, 0, sizeof *forward->arc_counts * narcs);
    for (int32_t id = 0; (id = next_chain(forward, chains, id)) >= 0 && !is_stopped(id); id++) {
        chain c = get_chain(chains, transfer, id);
        POSI_TRY(POSI_GROW(forward->alphas, ((size_t)c.length + 1) * c.states, err));
        POSI_TRY(POSI_GROW(forward->scales, c.length, err));
        POSI_TRY(POSI_GROW(forward->counts, 2 * (size_t)c.states, err));
        POSI_TRY(POSI_GROW(forward->masses, c.states, err));
        double sum = filter(forward, transfer, &c, true, score);
        if (sum > 0)
            (rng && c.repeats == 1 && !c.faint ? draw_arcs : share_among_arcs)(forward, transfer, c,
                                                                               sum, rng);
    }
    if (narcs > 0)
        share_among_paths(forward, transfer, parameters, rng, uses);
    return posi_poll(err);
}
