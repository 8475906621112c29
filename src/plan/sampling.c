/* sampling.c - The value of a policy by simulation. */
#include "base/process.h"
#include "base/tally.h"
#include "plan/evaluate.h"
#include "plan/simulate.h"

#include <math.h>

int32_t posi_evaluate_steps(const posi_layout *layout, double share)
{
    if (layout->discount >= 1)
        return layout->horizon;
    double steps = layout->discount > 0 ? ceil(log(share) / log(layout->discount)) : 1;
    return (int32_t)fmin(fmax(steps, 1), MIN(layout->horizon, POSI_ENDLESS - 1));
}

double posi_evaluate_weight(const posi_layout *layout, int32_t first)
{
    double discount = layout->discount, steps = (double)layout->horizon - first;
    if (discount >= 1 || steps <= 0)
        return steps;
    double share = layout->horizon == POSI_ENDLESS ? 1 : -expm1(steps * log(discount));
    return pow(discount, first) * share / (1 - discount);
}

double posi_evaluate_episode_work(const posi_model *model, const posi_player *player)
{
    double step = 10.0 * model->layout->nvars + 4.0 * (double)player->memory_size;
    return (step + player->step_work) * posi_evaluate_steps(model->layout, POSI_SIMULATED_SHARE);
}

void posi_worth_merge(posi_worth *into, posi_worth more)
{
    double a = (double)into->episodes, b = (double)more.episodes, count = a + b;
    double change = more.value - into->value;
    double squares = pow(into->error, 2) * a * (a - 1) + pow(more.error, 2) * b * (b - 1) +
                     change * change * a * b / count;
    into->value += change * b / count;
    into->error = sqrt(squares / (count - 1) / count);
    into->episodes += more.episodes;
}

/* The mean and its standard error over `count` samples. */
static posi_status sample(const posi_model *model, posi_player *player, const posi_episode *traces,
                          int64_t count, int64_t rounds, gsl_rng *rng, posi_worth *out,
                          posi_error *err)
{
    g_autoptr(posi_simulator) simulator = NULL;
    POSI_TRY(posi_simulator_new(model, &simulator, err));
    int32_t steps = posi_evaluate_steps(model->layout, POSI_SIMULATED_SHARE);
    posi_tally tally = {0};
    for (int64_t i = 0; i < count; i++) {
        double total = 0;
        simulator->trace = traces ? &traces[i] : NULL;
        for (int64_t round = 0; round < rounds; round++) {
            POSI_TRY(posi_poll(err));
            POSI_TRY(posi_simulator_play(simulator, player,
                                         traces ? MIN(steps, traces[i].length) : steps, rng, err));
            total += simulator->total / (double)rounds;
        }
        posi_tally_add(&tally, total);
    }
    *out = (posi_worth){
        .value = tally.mean, .error = posi_tally_error(&tally), .episodes = count * rounds};
    return POSI_OK;
}

posi_status posi_evaluate_sampled(const posi_model *model, posi_player *player, int64_t episodes,
                                  gsl_rng *rng, posi_worth *out, posi_error *err)
{
    return sample(model, player, NULL, episodes, 1, rng, out, err);
}

posi_status posi_evaluate_replayed(const posi_model *model, posi_player *player,
                                   const posi_episode *traces, int64_t count, int64_t rounds,
                                   gsl_rng *rng, posi_worth *out, posi_error *err)
{
    return sample(model, player, traces, count, rounds, rng, out, err);
}
