/* distributions.c - The library: making distributions, and drawing from them. */
#include "base/limits.h"
#include "base/numbers.h"
#include "base/vector.h"
#include "lang/eval/machine.h"

static posi_status check_count(posi_call *call, const char *name, int64_t count, posi_error *err)
{
    if (count == 0)
        return posi_arg_wrong(call, name, "a list with at least one item", err);
    if (count > POSI_MAX_LIST)
        return posi_fail(err, POSI_ELIMIT,
                         "this distribution would have %" G_GINT64_FORMAT
                         " outcomes; the limit is %d",
                         count, POSI_MAX_LIST);
    return POSI_OK;
}

static posi_status over_list(posi_value list, const double *probs, posi_value *out, posi_error *err)
{
    int64_t count = posi_list_count(list);
    POSI_SCRATCH(posi_value, outcomes, count, err);
    for (int64_t i = 0; i < count; i++)
        outcomes[i] = posi_list_at(list, i);
    return posi_distribution_new(outcomes, probs, count, out, err);
}

static posi_status call_uniform(posi_call *call, posi_value *out, posi_error *err)
{
    posi_value list;
    POSI_TRY(posi_arg_list(call, "xs", &list, err));
    int64_t count = posi_list_count(list);
    POSI_TRY(check_count(call, "xs", count, err));
    POSI_SCRATCH(double, probs, count, err);
    for (int64_t i = 0; i < count; i++)
        probs[i] = 1 / (double)count;
    return over_list(list, probs, out, err);
}

static posi_status read_probability(posi_call *call, double *out, posi_error *err)
{
    posi_value p = posi_arg(call, "p");
    if (!posi_is_numeric(p) || p.number < -1e-12 || p.number > 1 + 1e-12)
        return posi_arg_wrong(call, "p", "a number from 0 to 1", err);
    *out = CLAMP(p.number, 0, 1);
    return POSI_OK;
}

static posi_status call_bernoulli(posi_call *call, posi_value *out, posi_error *err)
{
    double p = 0;
    POSI_TRY(read_probability(call, &p, err));
    return posi_distribution_new((posi_value[]){posi_bool(false), posi_bool(true)},
                                 (double[]){1 - p, p}, 2, out, err);
}

static posi_status call_binomial(posi_call *call, posi_value *out, posi_error *err)
{
    int64_t n;
    double p = 0;
    POSI_TRY(posi_arg_whole(call, "n", 0, INT64_C(1) << 53, &n, err));
    POSI_TRY(read_probability(call, &p, err));
    POSI_TRY(check_count(call, "n", n + 1, err));
    POSI_SCRATCH(double, probs, n + 1, err);
    /* Outwards from the mode, where the terms are largest, so that only the tails can underflow. */
    int64_t mode = MIN((int64_t)((double)(n + 1) * p), n);
    double sum = probs[mode] = 1;
    for (int64_t k = mode; k < n; k++)
        sum += probs[k + 1] = probs[k] * (double)(n - k) * p / ((double)(k + 1) * (1 - p));
    for (int64_t k = mode; k > 0; k--)
        sum += probs[k - 1] = probs[k] * (double)k * (1 - p) / ((double)(n - k + 1) * p);
    for (int64_t k = 0; k <= n; k++)
        probs[k] /= sum;
    g_auto(posi_value) counts = {0};
    POSI_TRY(posi_list_range(0, n + 1, &counts, err));
    return over_list(counts, probs, out, err);
}

static posi_status call_weighted(posi_call *call, posi_value *out, posi_error *err)
{
    posi_value list;
    double *weights, sum = 0;
    int64_t count;
    POSI_TRY(posi_arg_list(call, "xs", &list, err));
    POSI_TRY(posi_arg_numbers(call, "ws", &weights, &count, err));
    if (count != posi_list_count(list))
        return posi_arg_fail(call, "ws", err,
                             "weighted() needs a weight for each outcome, but has %" G_GINT64_FORMAT
                             " for %" G_GINT64_FORMAT,
                             count, posi_list_count(list));
    for (int64_t i = 0; i < count; i++)
        if (weights[i] < 0)
            return posi_arg_wrong(call, "ws", "weights of at least 0", err);
    posi_numbers_normalise(weights, (size_t)count);
    for (int64_t i = 0; i < count; i++)
        sum += weights[i];
    if (sum == 0 || isinf(sum))
        return posi_arg_wrong(call, "ws", "weights with a finite sum above 0", err);
    posi_divide(weights, count, sum);
    return over_list(list, weights, out, err);
}

static posi_status call_categorical(posi_call *call, posi_value *out, posi_error *err)
{
    double *probs;
    int64_t count, kept = 0;
    POSI_TRY(posi_arg_numbers(call, "ps", &probs, &count, err));
    POSI_TRY(check_count(call, "ps", count, err));
    POSI_SCRATCH(posi_value, outcomes, count, err);
    for (int32_t i = 0; i < count; i++)
        if (probs[i] != 0) {
            outcomes[kept] = (posi_value){.type = POSI_POSITION, .position = {i, (int32_t)count}};
            probs[kept++] = probs[i];
        }
    return posi_distribution_new(outcomes, probs, kept, out, err);
}

static posi_status call_prob(posi_call *call, posi_value *out, posi_error *err)
{
    posi_value d = call->args[0], wanted = call->args[1];
    if (wanted.type == POSI_DISTRIBUTION)
        return posi_arg_wrong(call, "v", "an outcome", err);
    if (d.type != POSI_DISTRIBUTION) {
        /* A plain value is a sure outcome, as in a rule; a list is more likely to be a slip. */
        if (d.type > POSI_STRING)
            return posi_arg_wrong(call, "d", "a distribution", err);
        *out = posi_number(posi_value_equal(d, wanted));
        return POSI_OK;
    }
    int32_t found = wanted.type == POSI_NUMBER ? posi_distribution_search(d, wanted.number) : -1;
    if (found >= 0) {
        *out = posi_number(posi_distribution_probs(d)[found]);
        return POSI_OK;
    }
    double prob = 0, largest = 0;
    for (int32_t i = 0; i < posi_distribution_count(d); i++)
        largest = posi_value_larger(largest, posi_distribution_outcome(d, i));
    for (int32_t i = 0; i < posi_distribution_count(d); i++) {
        posi_value outcome = posi_distribution_outcome(d, i);
        if (outcome.type == POSI_POSITION && wanted.type != POSI_POSITION) {
            posi_arg_fail(call, "d", err,
                          "these outcomes are positions in a set, so prob() cannot look for %s",
                          posi_value_brief(wanted).text);
            return posi_error_note(err, "read the probability from the list or the matrix, or "
                                        "name the outcomes with weighted(xs, ps)");
        }
        bool near = posi_is_numeric(outcome) && posi_is_numeric(wanted) &&
                    posi_numbers_match(outcome.number, wanted.number, largest);
        if (posi_value_equal(outcome, wanted)) {
            prob = posi_distribution_probs(d)[i];
            break;
        }
        prob += near ? posi_distribution_probs(d)[i] : 0;
    }
    *out = posi_number(prob);
    return POSI_OK;
}

static posi_status call_draw(posi_call *call, posi_value *out, posi_error *err)
{
    posi_interp *interp = call->interp;
    posi_value d = call->args[0];
    if (d.type != POSI_DISTRIBUTION) {
        posi_arg_wrong(call, "d", "a distribution", err);
        return posi_error_note(err, "for one of a list's items, write draw(uniform(xs))");
    }
    interp->draws++;
    int32_t index = 0;
    POSI_TRY(posi_distribution_draw(d, interp->stream ? interp->stream : interp->own_stream, &index,
                                    err));
    posi_value outcome = posi_distribution_outcome(d, index);
    *out = outcome.type == POSI_POSITION ? posi_number(outcome.position.index + 1)
                                         : posi_value_ref(outcome);
    return POSI_OK;
}

const posi_builtin posi_builtins_distributions[] = {
    {"uniform", "xs", call_uniform, 0, "The distribution that gives each item an equal chance."},
    {"bernoulli", "p", call_bernoulli, 0,
     "`true` with probability `p`, and otherwise `false`. They also match 1 and 0."},
    {"binomial", "n, p", call_binomial, 0,
     "The distribution of the number of successes in `n` trials, each with probability `p`."},
    {"weighted", "xs, ws", call_weighted, 0,
     "The distribution that gives each item a chance in proportion to its weight."},
    {"categorical", "ps", call_categorical, 0,
     "A distribution from probabilities in the order of the set that a rule is for. With a joint "
     "target, the first variable changes slowest."},
    {"prob", "d, v", call_prob, 0, "The probability that the distribution `d` gives to `v`."},
    {"draw", "d", call_draw, POSI_HAS_EFFECTS,
     "A random outcome of a distribution; of `categorical`, a position from 1. It follows the "
     "seed, and is an error in a rule."},
    {0}};
