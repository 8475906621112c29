/* harvest_loop.c - OIPOL on Harvest(d = 6, seen = 2, H = 5), written for that one model, with
 * GSL's MT19937. It is the yardstick for learn(): it plays and learns, but values no
 * policy. Usage: harvest_loop EPISODES. Prints the mean return. */
#include "learn/following/exp_weights.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { D = 6, H = 5, VALUES = 3, ACTIONS = 2, CUT = 1, KAPPA = D - 1 };

static gsl_rng *rng;
static double moves[D][H][VALUES][ACTIONS][VALUES];
static struct {
    double visits, share, bonus;
} pairs[D][H][VALUES][ACTIONS];

/* The largest reward is 1, so no rescaling is needed. */
static double reward(int crop, int action)
{
    return crop * (action == CUT ? 0.5 : 0.1);
}

static void choose_actions(int plot, int actions[H][VALUES])
{
    double later[VALUES] = {0}, now[VALUES];
    for (int h = H - 1; h >= 0; h--) {
        for (int crop = 0; crop < VALUES; crop++) {
            double q[ACTIONS];
            for (int a = 0; a < ACTIONS; a++) {
                const double *to = moves[plot][h][crop][a];
                double sum = to[0] * later[0] + to[1] * later[1] + to[2] * later[2];
                q[a] = reward(crop, a) + sum * pairs[plot][h][crop][a].share +
                       pairs[plot][h][crop][a].bonus;
                q[a] = pairs[plot][h][crop][a].visits == 0 || q[a] > H ? H : q[a];
            }
            actions[h][crop] = q[1] > q[0];
            now[crop] = q[actions[h][crop]];
        }
        memcpy(later, now, sizeof now);
    }
}

static int grow(int plot, int crop, int action)
{
    if (crop == (action == CUT ? 0 : VALUES - 1))
        return crop;
    double luck = gsl_rng_uniform(rng);
    if (action == CUT)
        return luck < 0.7 ? 0 : crop;
    return crop + (luck < 0.2 + 0.6 * (plot + 1) / D);
}

/* Play an episode, count it, and give what each queried plot would have earned. */
static void play(const int queried[2], int followed, double returns[2])
{
    int actions[H][VALUES], crops[D] = {0}, next[D] = {0};
    choose_actions(queried[followed], actions);
    returns[0] = returns[1] = 0;
    for (int h = 0; h < H; h++) {
        int action = actions[h][crops[queried[followed]]];
        for (int plot = 0; plot < D && h + 1 < H; plot++)
            next[plot] = grow(plot, crops[plot], action);
        for (int m = 0; m < 2; m++) {
            int plot = queried[m], crop = crops[plot];
            returns[m] += reward(crop, action);
            moves[plot][h][crop][action][next[plot]]++;
            double share = 1 / ++pairs[plot][h][crop][action].visits;
            pairs[plot][h][crop][action].share = share;
            pairs[plot][h][crop][action].bonus = POSI_UCB_BONUS * H * sqrt(share);
        }
        memcpy(crops, next, sizeof next);
    }
}

static int draw_leader(const double global[D], double eta1)
{
    double top = global[0], total = 0, probs[D];
    for (int i = 1; i < D; i++)
        top = global[i] > top ? global[i] : top;
    for (int i = 0; i < D; i++)
        total += probs[i] = exp(global[i] - top);
    for (int i = 0; i < D; i++)
        probs[i] = (1 - eta1) * probs[i] / total + eta1 / D;
    return posi_random_index(rng, D, probs);
}

int main(int argc, char **argv)
{
    long episodes = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    if (episodes <= 0) {
        fputs("usage: harvest_loop EPISODES\n", stderr);
        return 2;
    }
    rng = gsl_rng_alloc(gsl_rng_mt19937);
    double eta1 = fmin(0.5, sqrt(D * log(D) / (double)episodes) / H);
    double eta2 = fmin(0.5, 16 * eta1 * (D - 1));
    double global[D] = {0}, local[D], total = 0;
    int queried[2] = {0}, others[KAPPA];
    for (long k = 0; k < episodes; k++) {
        int time = (int)(k % KAPPA);
        if (time == 0) {
            queried[0] = draw_leader(global, eta1);
            memcpy(local, global, sizeof global);
            for (int i = 0; i < KAPPA; i++)
                others[i] = i + (i >= queried[0]);
        }
        int at = time + (int)gsl_rng_uniform_int(rng, KAPPA - time);
        queried[1] = others[at];
        others[at] = others[time];
        double share = 1 / (1 + exp(local[queried[0]] - local[queried[1]])), returns[2];
        int followed = gsl_rng_uniform(rng) < (1 - eta2) * share + eta2 / 2;
        play(queried, followed, returns);
        total += returns[followed];
        global[queried[1]] += eta1 * (D - 1) / D * (returns[1] - returns[0]);
        for (int m = 0; m < 2; m++)
            local[queried[m]] += eta2 / 2 * returns[m];
    }
    printf("%.6f\n", total / (double)episodes);
    gsl_rng_free(rng);
    return 0;
}
