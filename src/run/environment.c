/* environment.c - The order of a step. */
#include "run/environment.h"

#include "base/twister.h"
#include "belief/cases.h"
#include "model/row.h"
#include "model/step.h"

static inline int32_t choose_entry(const posi_node *leaf, posi_chooser *chooser, gsl_rng *rng)
{
    return rng ? posi_leaf_draw(leaf, rng) : posi_choose(chooser, leaf->count, leaf->probs);
}

/* The chooser's generator, if the shortcuts can serve; otherwise NULL. */
static inline posi_twister *quick_stream(const posi_environment *env)
{
    return env->shortcuts && !env->lookups && !env->trace ? posi_twister_of(env->chooser->rng)
                                                          : NULL;
}

/* Draw a rule's targets, or else give its amount. Out of line, to leave the registers to the loops
 * that seldom need it. */
__attribute__((noinline)) static double draw_by_leaf(const posi_environment *env,
                                                     const posi_lookup *at)
{
    const posi_node *leaf = posi_lookup_leaf(at, env->frame);
    int32_t entry = posi_leaf_draw(leaf, env->chooser->rng);
    if (leaf->width == 0)
        return leaf->amounts[entry];
    posi_rule_assign(&env->model->rules[at->rule], leaf, entry, env->frame);
    return 0;
}

static inline void roll_targets(const posi_environment *env, const posi_agenda *agenda,
                                posi_stage stage, posi_twister *twister)
{
    int32_t *frame = env->frame;
    size_t next = twister->next;
    const posi_lookup *end = agenda->rules + agenda->first[stage + 1];
    for (const posi_lookup *at = agenda->rules + agenda->first[stage]; at < end; at++) {
        if (G_LIKELY(at->dice && next < POSI_TWISTER_WORDS)) {
            const posi_die *die = &at->dice[posi_lookup_place(at, frame)];
            frame[at->target] = posi_die_value(die, twister->words[next]);
            next += die->words;
        } else {
            twister->next = next;
            draw_by_leaf(env, at);
            next = twister->next;
        }
    }
    twister->next = next;
}

static inline double roll_amount(const posi_environment *env, const posi_agenda *agenda,
                                 posi_stage stage)
{
    double total = 0;
    const posi_lookup *end = agenda->rules + agenda->first[stage + 1];
    for (const posi_lookup *at = agenda->rules + agenda->first[stage]; at < end; at++)
        total += G_LIKELY(at->amounts) ? at->amounts[posi_lookup_place(at, env->frame)]
                                       : draw_by_leaf(env, at);
    return total;
}

/* The draws of act_by_chooser, in the same order. */
static inline void act_by_shortcuts(posi_environment *env, bool last, posi_twister *twister)
{
    const posi_layout *layout = env->model->layout;
    const posi_agenda *agenda = posi_lookups_agenda(env->shortcuts, layout, env->frame);
    if (!last || !env->skip_last_move) {
        if (agenda->keeps)
            posi_step_stay(layout, env->frame);
        roll_targets(env, agenda, POSI_STAGE_MOVE, twister);
    }
    env->frame[layout->first[POSI_ENDED]] = roll_amount(env, agenda, POSI_STAGE_UNTIL) > 0;
    env->reward = env->skip_rewards ? 0 : roll_amount(env, agenda, POSI_STAGE_REWARD);
}

/* The number of a step's first draw in its scenario. */
static inline uint64_t first_draw(const posi_environment *env)
{
    return (uint64_t)env->frame[0] * (uint64_t)env->model->nrules;
}

/* Which draw of its scenario an aimed rule makes. It is `usual` if the rule reads nothing hidden.
 */
static uint64_t aim(const posi_environment *env, int32_t rule, uint64_t usual)
{
    const posi_model *model = env->model;
    const posi_node *node = posi_hidden_part(model->layout, model->rules[rule].root, env->frame);
    return node->var == POSI_LEAF
               ? usual
               : ~((uint64_t)env->looks[node->var]++ << 32 | (uint32_t)node->var);
}

static inline void follow_scenario(const posi_environment *env, const posi_agenda *agenda,
                                   posi_stage stage)
{
    int32_t *frame = env->frame;
    uint64_t scenario = env->scenario, first = first_draw(env);
    const posi_lookup *end = agenda->rules + agenda->first[stage + 1];
    for (const posi_lookup *at = agenda->rules + agenda->first[stage]; at < end; at++) {
        const posi_node *leaf = posi_lookup_leaf(at, frame);
        uint64_t draw =
            at->aimed && leaf->count > 1 ? aim(env, at->rule, first + at->rule) : first + at->rule;
        int32_t entry = posi_leaf_entry(leaf, posi_scenario_uniform(scenario, draw));
        if (at->target >= 0)
            frame[at->target] = leaf->values[entry];
        else
            posi_rule_assign(&env->model->rules[at->rule], leaf, entry, frame);
    }
}

/* The move, the reward and the end. A reward counts at its mean, since nothing depends on its draw.
 */
static inline void act_in_scenario(posi_environment *env)
{
    const posi_layout *layout = env->model->layout;
    int32_t *frame = env->frame;
    const posi_agenda *agenda = posi_lookups_agenda(env->lookups, layout, frame);
    const posi_lookup *rules = agenda->rules;
    if (agenda->keeps)
        posi_step_stay(layout, frame);
    follow_scenario(env, agenda, POSI_STAGE_MOVE);
    double reward = 0;
    for (int32_t i = agenda->first[POSI_STAGE_REWARD];
         !env->skip_rewards && i < agenda->first[POSI_STAGE_UNTIL]; i++)
        reward += posi_lookup_leaf(&rules[i], frame)->mean;
    bool ended = false;
    for (int32_t i = agenda->first[POSI_STAGE_UNTIL]; i < agenda->first[POSI_STAGES]; i++)
        ended |= posi_scenario_uniform(env->scenario, first_draw(env) + rules[i].rule) <
                 posi_lookup_leaf(&rules[i], frame)->mean;
    env->reward = reward;
    frame[layout->first[POSI_ENDED]] = ended;
}

/* Draw the targets of a START, SIGHT or MOVE stage. Sub-states come from `replayed`, if it has
 * them; their rules are drawn even so, since they may have other targets. */
static inline void draw_targets(posi_environment *env, posi_stage stage, const int32_t *replayed)
{
    if (env->lookups) {
        follow_scenario(env, env->lookups->agendas, stage);
        return;
    }
    posi_twister *twister = quick_stream(env);
    if (twister) {
        roll_targets(env, env->shortcuts->agendas, stage, twister);
        return;
    }
    const posi_model *model = env->model;
    int32_t *frame = env->frame;
    gsl_rng *rng = env->chooser->rng;
    const posi_rule *rule = model->rules + model->first[stage],
                    *end = model->rules + model->first[stage + 1];
    bool many = end - rule >= POSI_MANY_DIAGRAMS;
    /* Simulation spends most of its time in the first loop: the second without its tests. */
    for (; rng && !replayed && rule < end; rule++) {
        for (ptrdiff_t k = 3; many && end - rule > 3 * POSI_FETCH_AHEAD && k > 0; k--)
            posi_diagram_fetch(rule[k * POSI_FETCH_AHEAD].root, frame, 3 - (int)k);
        const posi_node *leaf = posi_diagram_walk(rule->root, frame);
        posi_rule_assign(rule, leaf, posi_leaf_draw(leaf, rng), frame);
    }
    for (; rule < end; rule++) {
        const posi_node *leaf = posi_diagram_walk(rule->root, frame);
        posi_rule_assign(rule, leaf, choose_entry(leaf, env->chooser, rng), frame);
        for (int32_t t = 0; replayed && t < rule->ntargets; t++) {
            int32_t v = rule->targets[t];
            int32_t state = stage == POSI_STAGE_START ? v : model->layout->vars[v].link;
            frame[v] = state >= 0 && replayed[state] != POSI_UNSEEN ? replayed[state] : frame[v];
        }
    }
}

/* The sum of a draw from each rule of the REWARD or the UNTIL stage. */
static inline double draw_amount(posi_environment *env, posi_stage stage)
{
    const posi_model *model = env->model;
    double total = 0;
    for (int32_t r = model->first[stage]; r < model->first[stage + 1]; r++) {
        const posi_node *leaf = posi_diagram_walk(model->rules[r].root, env->frame);
        total += leaf->amounts[choose_entry(leaf, env->chooser, env->chooser->rng)];
    }
    return total;
}

static inline const int32_t *trace_row(const posi_environment *env, int32_t step)
{
    return env->trace && step < env->trace->length ? posi_episode_row(env->trace, step) : NULL;
}

const posi_lookups *posi_environment_shortcuts(const posi_model *rules, posi_arena *arena)
{
    g_auto(posi_error) ignored = {0};
    const posi_lookups *shortcuts = NULL;
    if (rules->nrules < POSI_MANY_DIAGRAMS &&
        posi_lookups_new(rules, arena, &shortcuts, &ignored) == POSI_OK)
        return shortcuts;
    posi_arena_clear(arena);
    return NULL;
}

void posi_environment_reset(posi_environment *env)
{
    env->frame[0] = 0;
    env->done = false;
    draw_targets(env, POSI_STAGE_START, trace_row(env, 0));
}

void posi_environment_open(const posi_environment *env, int32_t *row)
{
    const posi_layout *layout = env->model->layout;
    posi_unset_all(row, layout->width);
    row[0] = env->frame[0];
    posi_row_copy(layout, POSI_VISIBLE, POSI_VISIBLE, env->frame, row);
}

void posi_environment_query(posi_environment *env, int32_t *row)
{
    const posi_layout *layout = env->model->layout;
    int32_t *frame = env->frame;
    const int32_t first = layout->first[POSI_QUERIED], end = layout->first[POSI_ACTION];
    if (layout->probe)
        posi_row_copy(layout, POSI_QUERIED, POSI_QUERIED, row, frame);
    else
        for (int32_t bit = first; bit < end; bit++) {
            /* POSI_UNSEEN unless queried: with no branch, which a processor could not predict. */
            int32_t var = layout->vars[bit].link, queried = frame[bit] = row[bit];
            row[var] = frame[var] | (queried - 1) >> 31;
        }
    if (env->model->first[POSI_STAGE_SIGHT] == env->model->first[POSI_STAGE_MOVE])
        return;
    draw_targets(env, POSI_STAGE_SIGHT, NULL);
    posi_row_copy(layout, POSI_EMIT, POSI_EMIT, frame, row);
}

static inline void act_by_chooser(posi_environment *env, bool last)
{
    const posi_layout *layout = env->model->layout;
    int32_t *frame = env->frame;
    if (!last || !env->skip_last_move)
        draw_targets(env, POSI_STAGE_MOVE, trace_row(env, frame[0] + 1));
    /* These two draws are independent. Their order fixes a seed's episodes, and a list's sums. */
    bool listing = !env->chooser->rng;
    env->reward = listing && !env->skip_rewards ? draw_amount(env, POSI_STAGE_REWARD) : 0;
    frame[layout->first[POSI_ENDED]] = draw_amount(env, POSI_STAGE_UNTIL) > 0;
    if (!listing && !env->skip_rewards)
        env->reward = draw_amount(env, POSI_STAGE_REWARD);
}

void posi_environment_act(posi_environment *env, int32_t *row)
{
    const posi_layout *layout = env->model->layout;
    int32_t *frame = env->frame;
    bool last = frame[0] + 1 == env->steps;
    if (posi_layout_count(layout, POSI_PICK) > 0)
        frame[layout->first[POSI_PICK]] = row[layout->first[POSI_PICK]];
    POSI_EACH (var, layout, POSI_ACTION)
        frame[var] = row[var];
    posi_twister *twister = quick_stream(env);
    if (twister)
        act_by_shortcuts(env, last, twister);
    else if (env->lookups)
        act_in_scenario(env);
    else
        act_by_chooser(env, last);
    env->done = last || frame[layout->first[POSI_ENDED]];
    posi_row_copy(layout, env->done ? POSI_FEEDBACK : POSI_NEXT_VISIBLE, POSI_ENDED, frame, row);
}

void posi_environment_go_on(posi_environment *env)
{
    posi_step_shift(env->model->layout, env->frame);
    env->frame[0] = posi_step_renumber(env->frame[0]);
}

posi_status posi_environment_begin(posi_environment *env, posi_player *player, void *memory,
                                   int32_t *row, posi_error *err)
{
    memset(memory, 0, player->memory_size);
    posi_environment_reset(env);
    posi_environment_open(env, row);
    return posi_player_answer(player, POSI_STAGE_START, memory, row, env->chooser, err);
}

__attribute__((flatten)) posi_status posi_environment_play(posi_environment *env,
                                                           posi_player *player, void *memory,
                                                           int32_t *row, posi_error *err)
{
    posi_environment_open(env, row);
    POSI_TRY(posi_player_query(player, memory, row, env->chooser, err));
    posi_environment_query(env, row);
    POSI_TRY(posi_player_answer(player, POSI_STAGE_SIGHT, memory, row, env->chooser, err));
    posi_environment_act(env, row);
    return env->done ? POSI_OK
                     : posi_player_answer(player, POSI_STAGE_MOVE, memory, row, env->chooser, err);
}
