/* radio.c - Plan with libposi, then drive the policy against two channels simulated here.
 *
 *     cc radio.c -o radio $(pkg-config --cflags --libs posi)
 *     ./radio $(pkg-config --variable=modeldir posi)/channels.posi */
#include <posi.h>
#include <stdio.h>
#include <stdlib.h>

enum { CHANNELS = 2, SLOTS = 6, EPISODES = 20000 };
static const char *const names[CHANNELS] = {"ch[1]", "ch[2]"};
static const double stay[CHANNELS] = {0.9, 0.7}, recover[CHANNELS] = {0.1, 0.3};
static const char expression[] = "Channels(stay = [0.9, 0.7], recover = [0.1, 0.3], sensed = 1)";

static posi_error err;

static void must(posi_status status)
{
    if (status == POSI_OK)
        return;
    char *text = posi_error_text(&err);
    fputs(text, stderr);
    free(text);
    exit((int)status);
}

static bool chance(double p)
{
    return drand48() < p;
}

/* The number of packets that get through in one episode. */
static int play(posi_agent *agent)
{
    bool idle[CHANNELS] = {chance(0.5), chance(0.5)};
    int delivered = 0;
    for (int slot = 0; slot < SLOTS; slot++) {
        for (int i = 0; i < CHANNELS; i++)
            if (posi_agent_queried(agent, names[i]))
                must(posi_agent_see(agent, names[i], idle[i] ? "idle" : "busy", &err));
        must(posi_agent_step(agent, NULL, &err)); /* it picks a channel */
        delivered += idle[atoi(posi_agent_choice(agent, "c")) - 1];
        must(posi_agent_step(agent, NULL, &err)); /* it moves on, and chooses the next query */
        for (int i = 0; i < CHANNELS; i++)
            idle[i] = chance(idle[i] ? stay[i] : recover[i]);
    }
    return delivered;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: %s PATH/channels.posi\n", argv[0]);
        return 2;
    }
    posi_model *model;
    posi_conditions conditions;
    posi_bounds bounds;
    posi_policy *policy;
    posi_agent *agent;
    must(posi_model_load(argv[1], expression, SLOTS, &model, &err));
    must(posi_model_check(model, 1, &conditions, &err));
    must(posi_model_solve(model, 0, 0, &bounds, &policy, &err));
    must(posi_agent_new(policy, 1, &agent, &err));

    double delivered = 0;
    for (int episode = 0; episode < EPISODES; episode++)
        delivered += play(agent);
    printf("revealing %s\n", conditions.revealing ? "yes" : "no");
    printf("planned %.4f\n", bounds.lower);
    printf("delivered %.4f\n", delivered / EPISODES);

    posi_agent_free(agent);
    posi_policy_free(policy);
    posi_model_free(model);
    return 0;
}
