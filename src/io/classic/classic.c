/* classic.c - Choose the variables of a model's classic form. */
#include "io/classic/classic.h"

#include "base/limits.h"
#include "base/sets.h"
#include "base/text.h"
#include "base/vector.h"
#include "model/choice.h"
#include "model/objective.h"
#include "model/step.h"

#include <math.h>

/* The model's drawn variables, in sets that each become one classic variable. */
typedef struct {
    posi_classic *classic;
    const posi_model *model;
    const posi_layout *layout;
    int32_t *parent;
    bool *hidden, *kept; /* by the root of a set */
    bool changed;
} sets;

static void sets_clear(sets *self)
{
    POSI_FREE(self->parent, self->hidden, self->kept);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sets, sets_clear)

static posi_kind kind_of(const sets *self, int32_t var)
{
    return self->layout->vars[var].kind;
}

static int32_t root_of(const sets *self, int32_t var)
{
    var = posi_layout_unprimed(self->layout, var);
    return posi_sets_find(self->parent, var);
}

static void keep(sets *self, int32_t var)
{
    self->changed = self->changed || !self->kept[root_of(self, var)];
    self->kept[root_of(self, var)] = true;
}

static void join(sets *self, int32_t a, int32_t b)
{
    int32_t low = MIN(root_of(self, a), root_of(self, b)),
            high = MAX(root_of(self, a), root_of(self, b));
    self->changed = self->changed || low != high;
    self->parent[high] = low;
    self->hidden[low] = self->hidden[low] || self->hidden[high];
    self->kept[low] = self->kept[low] || self->kept[high];
}

/* The variable whose set a rule belongs to, or -1 for a reward. */
static int32_t subject(const sets *self, const posi_rule *rule)
{
    if (rule->stage == POSI_STAGE_UNTIL)
        return self->layout->first[POSI_ENDED];
    return rule->ntargets ? rule->targets[0] : -1;
}

static bool is_drawn_in(posi_stage stage, posi_kind kind)
{
    if (stage == POSI_STAGE_START)
        return posi_kind_is_state(kind);
    if (stage == POSI_STAGE_SIGHT)
        return kind == POSI_EMIT;
    return posi_kind_is_next(kind) || kind == POSI_NOISE || kind == POSI_FEEDBACK;
}

/* POMDPX lets an observation read the state after the step, and a hidden variable read the new
 * values of observed ones. Any other read within a step joins two variables. */
static void follow_read(sets *self, const posi_rule *rule, int32_t read)
{
    int32_t own = subject(self, rule);
    posi_kind kind = kind_of(self, read);
    if (kind == POSI_EMIT && rule->stage != POSI_STAGE_SIGHT)
        keep(self, read);
    if (own < 0)
        return;
    if (!is_drawn_in(rule->stage, kind)) {
        const posi_classic_tie *tie = self->classic->tie_of[read];
        if (rule->stage == POSI_STAGE_MOVE && (kind != POSI_ACTION || (tie && tie->varies)))
            keep(self, own);
        return;
    }
    bool observation = !self->kept[root_of(self, own)] && posi_kind_is_next(kind);
    bool sees = self->hidden[root_of(self, own)] && !self->hidden[root_of(self, read)] &&
                (kind == POSI_VISIBLE || kind == POSI_NEXT_VISIBLE);
    if (!observation && !sees)
        join(self, own, read);
}

static posi_status find_sets(sets *self, posi_error *err)
{
    int32_t nvars = self->layout->nvars;
    POSI_TRY(POSI_NEW(self->parent, nvars, err));
    POSI_TRY(POSI_NEW(self->hidden, nvars, err));
    POSI_TRY(POSI_NEW(self->kept, nvars, err));
    for (int32_t var = 0; var < nvars; var++) {
        posi_kind kind = kind_of(self, var);
        self->parent[var] = var;
        self->hidden[var] = kind == POSI_HIDDEN;
        self->kept[var] = posi_kind_is_state(kind) || kind == POSI_ENDED ||
                          (kind == POSI_EMIT && self->classic->ties_read[var]);
    }
    do {
        self->changed = false;
        for (int32_t r = 0; r < self->model->nrules; r++) {
            const posi_rule *rule = &self->model->rules[r];
            for (int32_t i = 1; i < rule->ntargets; i++)
                join(self, rule->targets[0], rule->targets[i]);
            for (int32_t i = 0; i < rule->nreads; i++)
                follow_read(self, rule, rule->reads[i]);
        }
    } while (self->changed);
    return POSI_OK;
}

static posi_status add_var(posi_classic *self, posi_classic_role role, int32_t size, int32_t *var,
                           posi_error *err)
{
    POSI_TRY(POSI_GROW(self->vars, self->nvars + 1, err));
    self->vars[self->nvars] = (posi_classic_var){.role = role, .size = size, .visible = true};
    *var = self->nvars++;
    return POSI_OK;
}

static posi_status add_member(posi_classic *self, int32_t var, int32_t member, posi_error *err)
{
    posi_classic_var *to = &self->vars[var];
    const posi_var *vars = self->model->layout->vars;
    if ((double)to->size * vars[member].size > POSI_MAX_SET) {
        posi_fail(err, POSI_ELIMIT,
                  "the format needs %s, %s and the others that are drawn with "
                  "them as one variable, which would pass the limit of %d values",
                  vars[to->members[0]].name, vars[member].name, POSI_MAX_SET);
        return posi_error_note(err, "a .posi file keeps them apart");
    }
    POSI_TRY(POSI_APPEND(to->members, to->nmembers, err, member));
    to->size *= vars[member].size;
    return POSI_OK;
}

/* Add the variables of a kind whose sets are `kept` in the state, or those whose sets are not. */
static posi_status add_sets(const sets *self, posi_kind kind, bool kept, posi_classic_role role,
                            posi_error *err)
{
    posi_classic *classic = self->classic;
    POSI_EACH (var, self->layout, kind) {
        int32_t root = root_of(self, var), *holder = &classic->holder[root];
        if (self->kept[root] != kept)
            continue;
        if (*holder < 0)
            POSI_TRY(add_var(classic, role, 1, holder, err));
        classic->vars[*holder].visible = !self->hidden[root];
        classic->holder[var] = *holder;
        if (posi_kind_is_state(kind))
            classic->holder[self->layout->vars[var].link] = *holder;
        POSI_TRY(add_member(classic, *holder, var, err));
    }
    return POSI_OK;
}

static posi_status list_queries(posi_classic *self, posi_error *err)
{
    const posi_layout *layout = self->model->layout;
    double count = posi_choice_count(layout, POSI_QUERY, NULL);
    if (count > POSI_MAX_SET) {
        posi_fail(err, POSI_ELIMIT,
                  "the format needs an action for each of the %s queries, and "
                  "the limit is %d",
                  posi_number_brief(count).text, POSI_MAX_SET);
        return posi_error_note(err, "a .posi file has no such need");
    }
    POSI_SCRATCH(int32_t, row, layout->nvars, err);
    posi_unset_all(row, layout->nvars);
    POSI_TRY(POSI_NEW(self->queries, (size_t)count * layout->query_max + 1, err));
    POSI_EACH_CHOICE (layout, POSI_QUERY, row) {
        int32_t *positions = self->queries + (size_t)self->nqueries++ * layout->query_max, used = 0;
        POSI_EACH (bit, layout, POSI_QUERIED)
            if (row[bit])
                positions[used++] = bit - layout->first[POSI_QUERIED];
        while (used < layout->query_max)
            positions[used++] = -1;
    }
    return POSI_OK;
}

/* Whether a query is legal depends on what it may show, and so on what the emissions read. */
static posi_status find_query_reads(posi_classic *self, posi_error *err)
{
    const posi_model *model = self->model;
    const posi_layout *layout = model->layout;
    POSI_TRY(POSI_NEW(self->queries_read, layout->nvars, err));
    if (!posi_choice_reads(layout, POSI_QUERY, POSI_VISIBLE))
        return POSI_OK;
    POSI_TRY(posi_clauses_reads(layout->legality->allows, self->queries_read, err));
    POSI_EACH_RULE (rule, model, POSI_STAGE_SIGHT)
        for (int32_t i = 0; i < rule->nreads; i++)
            self->queries_read[rule->reads[i]] = true;
    return POSI_OK;
}

static posi_status add_action(posi_classic *self, int32_t action, posi_error *err)
{
    posi_classic_tie *tie = self->tie_of[action];
    if (!tie) {
        POSI_TRY(add_var(self, POSI_ROLE_ACTION, 1, &self->holder[action], err));
        return add_member(self, self->holder[action], action, err);
    }
    if (tie->var < 0)
        POSI_TRY(add_var(self, POSI_ROLE_ACTION, 1, &tie->var, err));
    self->holder[action] = tie->var;
    return POSI_APPEND(self->vars[tie->var].members, self->vars[tie->var].nmembers, err, action);
}

static posi_status add_actions(posi_classic *self, posi_error *err)
{
    const posi_layout *layout = self->model->layout;
    POSI_TRY(list_queries(self, err));
    POSI_TRY(find_query_reads(self, err));
    if (self->nqueries > 1)
        POSI_TRY(add_var(self, POSI_ROLE_QUERY, self->nqueries, &self->query, err));
    if (posi_layout_count(layout, POSI_PICK) && layout->query_max > 1)
        POSI_TRY(add_var(self, POSI_ROLE_SLOT, layout->query_max, &self->slot, err));
    POSI_EACH (var, layout, POSI_ACTION)
        POSI_TRY(add_action(self, var, err));
    for (int32_t i = 0; i < self->nties; i++)
        if (self->ties[i].var >= 0)
            POSI_TRY(posi_classic_list_tie(self, &self->ties[i], err));
    int32_t placeholder;
    return self->nvars ? POSI_OK : add_var(self, POSI_ROLE_ACTION, 1, &placeholder, err);
}

static bool acting_reads_query(const posi_classic *self)
{
    const posi_model *model = self->model;
    for (int32_t var = model->layout->first[POSI_PICK]; var < model->layout->first[POSI_ACTION];
         var++)
        if (self->ties_read[var])
            return true;
    for (int32_t r = model->first[POSI_STAGE_MOVE]; r < model->nrules; r++)
        for (int32_t i = 0; i < model->rules[r].nreads; i++) {
            posi_kind kind = model->layout->vars[model->rules[r].reads[i]].kind;
            if (kind == POSI_PICK || kind == POSI_QUERIED)
                return true;
        }
    return false;
}

/* Whether the agent has to be shown a visible sub-state before its first choice. */
static bool needs_beginning(const sets *self, bool has_visible)
{
    POSI_EACH (var, self->layout, POSI_VISIBLE) {
        const posi_node *root = self->model->rules[self->model->rule_of[var]].root;
        bool sure = root->var == POSI_LEAF && root->count == 1;
        if (!sure && (!has_visible || self->hidden[root_of(self, var)]))
            return true;
    }
    return false;
}

static posi_status add_states(const sets *self, posi_error *err)
{
    posi_classic *classic = self->classic;
    const posi_model *model = self->model;
    int32_t phases = 1 + classic->two_phases + 2 * classic->begins, placeholder;
    int32_t last = MIN(posi_step_last_change(model), self->layout->horizon - 1);
    if (last >= POSI_MAX_SET)
        return posi_fail(err, POSI_ELIMIT,
                         "the format needs the step in the state, and a rule "
                         "changes after step %d; the limit is %d values",
                         last, POSI_MAX_SET);
    if (phases > 1)
        POSI_TRY(add_var(classic, POSI_ROLE_PHASE, phases, &classic->phase, err));
    if (last > 0)
        POSI_TRY(add_var(classic, POSI_ROLE_CLOCK, last + 1, &classic->clock, err));
    if (classic->nqueries > 1 && acting_reads_query(classic))
        POSI_TRY(add_var(classic, POSI_ROLE_ASKED, classic->nqueries, &classic->asked, err));
    POSI_TRY(add_sets(self, POSI_EMIT, true, POSI_ROLE_KEPT, err));
    POSI_TRY(add_sets(self, POSI_VISIBLE, true, POSI_ROLE_BLOCK, err));
    POSI_TRY(add_sets(self, POSI_HIDDEN, true, POSI_ROLE_BLOCK, err));
    POSI_TRY(add_sets(self, POSI_FEEDBACK, true, POSI_ROLE_BLOCK, err));
    if (posi_model_may_end(model))
        POSI_TRY(add_sets(self, POSI_ENDED, true, POSI_ROLE_BLOCK, err));
    return classic->nvars > classic->first_state
               ? POSI_OK
               : add_var(classic, POSI_ROLE_BLOCK, 1, &placeholder, err);
}

static posi_status add_observations(const sets *self, posi_error *err)
{
    posi_classic *classic = self->classic;
    const posi_layout *layout = self->layout;
    int32_t var;
    for (int32_t i = 0; !layout->probe && i < posi_layout_count(layout, POSI_QUERIED); i++) {
        POSI_TRY(add_var(classic, POSI_ROLE_SHOWN, 1, &var, err));
        POSI_TRY(add_member(classic, var, posi_layout_queryable(layout, i), err));
        classic->vars[var].size++;
    }
    for (int32_t block = classic->first_state; block < classic->first_observation; block++) {
        var = -1;
        for (int32_t i = 0; !classic->vars[block].visible && i < classic->vars[block].nmembers;
             i++) {
            int32_t member = classic->vars[block].members[i];
            if (kind_of(self, member) == POSI_HIDDEN)
                continue;
            if (var < 0)
                POSI_TRY(add_var(classic, POSI_ROLE_REVEAL, 1, &var, err));
            POSI_TRY(add_member(classic, var, member, err));
        }
    }
    POSI_TRY(add_sets(self, POSI_EMIT, false, POSI_ROLE_EMIT, err));
    POSI_TRY(add_sets(self, POSI_FEEDBACK, false, POSI_ROLE_FEEDBACK, err));
    return classic->nvars > classic->first_observation
               ? POSI_OK
               : add_var(classic, POSI_ROLE_REVEAL, 1, &var, err);
}

static posi_status assign_rules(const sets *self, posi_error *err)
{
    posi_classic *classic = self->classic;
    int32_t var;
    for (int32_t r = 0; r < self->model->nrules; r++) {
        int32_t own = subject(self, &self->model->rules[r]);
        if (own < 0)
            POSI_TRY(add_var(classic, POSI_ROLE_REWARD, 1, &var, err));
        else
            var = classic->holder[root_of(self, own)];
        /* Noise that only rewards read has no variable. */
        if (var >= 0)
            POSI_TRY(POSI_APPEND(classic->vars[var].rules, classic->vars[var].nrules, err, r));
    }
    return classic->nvars > classic->first_reward
               ? POSI_OK
               : add_var(classic, POSI_ROLE_REWARD, 1, &var, err);
}

/* Step t's reward arrives `delay` classic steps after weight^(t - 1) has been reached. */
static posi_status set_time(posi_classic *self, posi_error *err)
{
    const posi_layout *layout = self->model->layout;
    int delay = self->two_phases + self->begins;
    bool first_only = layout->discount == 0 && delay > 0;
    double steps = first_only ? 1 : layout->horizon, weight = first_only ? 1 : layout->discount;
    double horizon = steps * (1 + self->two_phases) + self->begins;
    self->discount = self->two_phases ? sqrt(weight) : weight;
    self->scale = 1 / pow(self->discount, delay);
    if (steps != POSI_ENDLESS && horizon > POSI_MAX_HORIZON)
        return posi_fail(err, POSI_ELIMIT, "the format needs %.0f steps; the limit is %d", horizon,
                         POSI_MAX_HORIZON);
    self->horizon = steps == POSI_ENDLESS ? POSI_ENDLESS : (int32_t)horizon;
    return POSI_OK;
}

static posi_status refuse_average(const posi_model *model, posi_error *err)
{
    posi_fail(err, POSI_EINPUT,
              "the value of %s is a long-run average, which .pomdp and POMDPX files cannot state",
              model->name);
    return posi_error_note(err, "export with(model, discount = 0.999), or convert with --discount "
                                "0.999: the value times 0.001 is then near the average. A .posi "
                                "file keeps the objective");
}

posi_status posi_classic_init(posi_classic *self, const posi_model *model, bool has_visible,
                              posi_error *err)
{
    const posi_layout *layout = model->layout;
    *self = (posi_classic){
        .model = model, .query = -1, .slot = -1, .phase = -1, .clock = -1, .asked = -1};
    g_auto(sets) drawn = {.classic = self, .model = model, .layout = layout};
    if (posi_objective_is_average(model))
        return refuse_average(model, err);
    POSI_TRY(posi_classic_find_ties(self, err));
    POSI_TRY(find_sets(&drawn, err));
    POSI_TRY(POSI_NEW(self->holder, layout->nvars, err));
    posi_unset_all(self->holder, layout->nvars);
    self->two_phases = posi_layout_has_sights(layout);
    self->begins = needs_beginning(&drawn, has_visible);
    POSI_TRY(add_actions(self, err));
    self->first_state = self->nvars;
    POSI_TRY(add_states(&drawn, err));
    self->first_observation = self->nvars;
    POSI_TRY(add_observations(&drawn, err));
    self->first_reward = self->nvars;
    POSI_TRY(assign_rules(&drawn, err));
    return set_time(self, err);
}

void posi_classic_clear(posi_classic *self)
{
    for (int32_t var = 0; var < self->nvars; var++)
        POSI_FREE(self->vars[var].members, self->vars[var].rules, self->vars[var].listed);
    for (int32_t i = 0; i < self->nties; i++)
        posi_free(self->ties[i].allows);
    POSI_FREE(self->vars, self->holder, self->queries);
    POSI_FREE(self->ties, self->tie_of, self->ties_read, self->queries_read);
    *self = (posi_classic){0};
}

int32_t posi_classic_part(const posi_classic *self, int32_t var, int32_t value, int32_t member)
{
    const posi_classic_var *whole = &self->vars[var];
    const posi_var *vars = self->model->layout->vars;
    if (whole->listed)
        return whole->listed[(size_t)value * whole->nmembers +
                             posi_last_at_most(whole->members, whole->nmembers, member)];
    for (int32_t i = whole->nmembers - 1; whole->members[i] != member; i--)
        value /= vars[whole->members[i]].size;
    return value % vars[member].size;
}

posi_phase posi_classic_phase(const posi_classic *self, int32_t value)
{
    if (self->begins && value == 0)
        return POSI_PHASE_BEGIN;
    return self->two_phases && value <= 2 * self->begins ? POSI_PHASE_QUERY : POSI_PHASE_ACT;
}

int32_t posi_classic_next_phase(const posi_classic *self, int32_t value)
{
    posi_phase phase = posi_classic_phase(self, value);
    return phase == POSI_PHASE_BEGIN ? 1 : 2 * self->begins + (phase == POSI_PHASE_QUERY);
}
