/* trace.c - Check a trace against what the model reads.
 *
 * A sub-state is NEEDED if the agent can see it, or if it bears on a sensor, a reward or the like
 * other than through a sub-state that is replayed. It is STEERED if it answers to the choices. A
 * trace cannot show how a steered one would have answered others, so those may all be left out, and
 * SIMULATED: nothing that is replayed then depends on them. */
#include "builtins/data/trace.h"

#include "model/choice.h"
#include "model/measures.h"
#include "model/objective.h"

typedef struct {
    const char *kind, *name; /* "the feedback", "ack". NULL if nothing reads it; the name may be */
    posi_place place;
} reading;

typedef struct {
    reading reader;
    int64_t missing; /* rows */
    bool steered, simulated;
    bool drives_replayed; /* of noise */
} standing;

typedef struct {
    const posi_model *model; /* as it was written */
    standing *of;            /* by variable; a sub-state's serves its x' too */
} survey;

static standing *standing_of(const survey *s, int32_t var)
{
    return &s->of[posi_layout_unprimed(s->model->layout, var)];
}

static bool is_state(const survey *s, int32_t var)
{
    posi_kind kind = s->model->layout->vars[var].kind;
    return posi_kind_is_state(kind) || posi_kind_is_next(kind);
}

static void find_steered(const survey *s)
{
    const posi_model *model = s->model;
    for (int32_t var = 1; var < model->layout->first[POSI_VISIBLE]; var++)
        s->of[var].steered = true;
    for (bool grew = true; grew;) {
        grew = false;
        for (const posi_rule *rule = model->rules; rule < model->rules + model->nrules; rule++) {
            bool steered = false;
            for (int32_t i = 0; i < rule->nreads; i++)
                steered |= standing_of(s, rule->reads[i])->steered;
            for (int32_t t = 0; steered && t < rule->ntargets; t++) {
                grew |= !standing_of(s, rule->targets[t])->steered;
                standing_of(s, rule->targets[t])->steered = true;
            }
        }
    }
}

/* Noise that both a replayed and a steered sub-state read would tie them, which a replay cannot. */
static bool shares_noise(const survey *s)
{
    const posi_model *model = s->model;
    for (int32_t r = model->nrules - 1; r >= 0; r--) {
        const posi_rule *rule = &model->rules[r];
        bool drives = false;
        for (int32_t t = 0; t < rule->ntargets; t++) {
            const standing *target = standing_of(s, rule->targets[t]);
            drives |= is_state(s, rule->targets[t]) ? !target->steered : target->drives_replayed;
        }
        for (int32_t i = 0; drives && i < rule->nreads; i++)
            s->of[rule->reads[i]].drives_replayed |= !is_state(s, rule->reads[i]);
    }
    for (const posi_rule *rule = model->rules; rule < model->rules + model->nrules; rule++)
        for (int32_t i = 0; rule->ntargets > 0 && i < rule->nreads; i++)
            if (standing_of(s, rule->targets[0])->steered && rule->reads[i] > 0 &&
                s->of[rule->reads[i]].drives_replayed)
                return true;
    return false;
}

static void find_simulated(const survey *s, int64_t nrows)
{
    int32_t width = s->model->layout->width;
    bool absent = !shares_noise(s);
    for (int32_t var = 0; var < width; var++)
        if (posi_kind_is_state(s->model->layout->vars[var].kind) && s->of[var].steered)
            absent &= s->of[var].missing == nrows;
    for (int32_t var = 0; var < width; var++)
        s->of[var].simulated =
            absent && s->of[var].steered && posi_kind_is_state(s->model->layout->vars[var].kind);
}

/* True if nothing read it before. */
static bool mark_read(const survey *s, int32_t var, reading reader)
{
    standing *own = standing_of(s, var);
    if (own->reader.kind)
        return false;
    own->reader = reader;
    return true;
}

/* In whose name a rule reads; with no kind if what it draws does not matter. */
static reading reader_of(const survey *s, const posi_rule *rule)
{
    if (rule->ntargets == 0)
        return (reading){rule->stage == POSI_STAGE_REWARD ? "the reward" : "the `until`", NULL,
                         rule->place};
    for (int32_t t = 0; t < rule->ntargets; t++) {
        const posi_var *var = &s->model->layout->vars[rule->targets[t]];
        const standing *own = standing_of(s, rule->targets[t]);
        if (var->kind == POSI_EMIT || var->kind == POSI_FEEDBACK)
            return (reading){var->kind == POSI_EMIT ? "the emission" : "the feedback", var->name,
                             rule->place};
        if (own->reader.kind && (var->kind == POSI_NOISE || own->simulated))
            return (reading){var->kind == POSI_NOISE ? "the noise" : "the rule for", var->name,
                             rule->place};
    }
    return (reading){0};
}

static posi_status find_measured(const survey *s, const posi_clauses *measures, posi_error *err)
{
    for (int32_t i = 0; measures && i < measures->count; i++) {
        const posi_clause *term = &measures->clauses[i];
        posi_auto const posi_node **nodes = NULL;
        int32_t count;
        POSI_TRY(posi_diagram_nodes(term->root, &nodes, &count, err));
        for (int32_t k = 0; k < count; k++)
            if (nodes[k]->var != POSI_LEAF)
                mark_read(
                    s, nodes[k]->var,
                    (reading){"the measure", posi_clauses_name(measures, term->name), term->place});
    }
    return POSI_OK;
}

static void find_needed(const survey *s)
{
    const posi_model *model = s->model;
    const posi_layout *layout = model->layout;
    for (int32_t var = 0; var < layout->width; var++) {
        if (layout->vars[var].kind == POSI_VISIBLE)
            s->of[var].reader = (reading){.kind = "the agent"};
        else if (layout->vars[var].position >= 0 && layout->vars[var].kind == POSI_HIDDEN &&
                 !layout->probe)
            s->of[var].reader = (reading){.kind = "the query"};
        else if (posi_allows_read(layout, var))
            mark_read(s, var, (reading){.kind = "an `allow`"});
    }
    for (bool grew = true; grew;) {
        grew = false;
        for (int32_t r = model->nrules - 1; r >= 0; r--) {
            reading reader = reader_of(s, &model->rules[r]);
            for (int32_t i = 0; reader.kind && i < model->rules[r].nreads; i++)
                grew |= mark_read(s, model->rules[r].reads[i], reader);
        }
    }
}

static posi_status refuse(posi_call *call, const char *name, const survey *s, int32_t var,
                          const posi_episodes *table, posi_error *err)
{
    const char *missing = s->model->layout->vars[var].name;
    int64_t episode = 0;
    int32_t step = 0;
    while (posi_episode_row(&table->episodes[episode], step)[var] != POSI_UNSEEN) {
        step = (step + 1) % table->episodes[episode].length;
        episode += step == 0;
    }
    posi_arg_fail(call, name, err,
                  "the trace has no value of %s at step %d of its episode number "
                  "%" G_GINT64_FORMAT,
                  missing, step + 1, episode + 1);
    reading reader = s->of[var].reader;
    g_autofree char *place =
        reader.place.path ? g_strdup_printf(" at %s:%d", reader.place.path, reader.place.line)
                          : g_strdup("");
    return posi_error_note(err,
                           "%s%s%s%s reads %s, so a trace has it at every step, as from "
                           "simulate(..., hidden = true)",
                           reader.kind, reader.name ? " " : "", reader.name ? reader.name : "",
                           place, missing);
}

static void warn_of_steering(const posi_call *call, const survey *s, int32_t var)
{
    const char *name = s->model->layout->vars[var].name;
    if (s->of[var].simulated)
        posi_warn_at(call->span,
                     "the trace lacks %s, so what answers to the choices is simulated by the "
                     "model's rules",
                     name);
    else
        posi_warn_at(call->span,
                     "%s answers to the choices in %s, but is replayed whatever they are%s", name,
                     s->model->name,
                     shares_noise(s) ? ""
                                     : "; leave all such sub-states out of the trace to simulate "
                                       "them");
}

posi_status posi_arg_trace(posi_call *call, const char *name, const posi_model *model,
                           posi_episodes *out, posi_error *err)
{
    const posi_layout *layout = model->layout;
    POSI_TRY(posi_episodes_read(layout, posi_arg(call, name), out, err));
    survey s = {posi_model_written(model), NULL};
    POSI_SCRATCH(standing, of, (size_t)s.model->layout->nvars, err);
    s.of = of;
    for (int64_t row = 0; row < out->nrows; row++)
        for (int32_t var = 0; var < layout->width; var++)
            of[var].missing += out->cells[row * layout->width + var] == POSI_UNSEEN;
    find_steered(&s);
    find_simulated(&s, out->nrows);
    POSI_TRY(find_measured(&s, model->measures, err));
    find_needed(&s);
    int32_t steered = -1;
    bool replays = false;
    for (int32_t var = 0; var < layout->width; var++)
        replays |=
            posi_kind_is_state(layout->vars[var].kind) && of[var].reader.kind && !of[var].simulated;
    for (int32_t var = 0; var < layout->width; var++) {
        if (!posi_kind_is_state(layout->vars[var].kind) || !of[var].reader.kind)
            continue;
        /* With nothing to replay, it would only be a simulation. */
        if (of[var].missing > 0 && !(of[var].simulated && replays))
            return refuse(call, name, &s, var, out, err);
        steered = steered < 0 && of[var].steered ? var : steered;
    }
    if (steered >= 0)
        warn_of_steering(call, &s, steered);
    return POSI_OK;
}

posi_status posi_trace_cut(const posi_model *model, const posi_episodes *table, int32_t steps,
                           posi_episode **pieces, int64_t *count, posi_error *err)
{
    int64_t nshort = 0, unused = 0;
    for (int64_t i = 0; i < table->count; i++) {
        const posi_episode *whole = &table->episodes[i];
        nshort += whole->length < steps;
        unused += whole->length > steps ? whole->length % steps : 0;
        for (int32_t piece = 0; piece < MAX(whole->length / steps, 1); piece++) {
            POSI_TRY(POSI_GROW(*pieces, *count + 1, err));
            (*pieces)[(*count)++] =
                (posi_episode){.length = MIN(whole->length - piece * steps - 1, steps) + 1,
                               .width = whole->width,
                               .cells = posi_episode_row(whole, piece * steps),
                               .rewards = whole->rewards + (size_t)piece * steps};
        }
    }
    if (nshort > 0 && !posi_objective_is_undiscounted(model->layout))
        posi_warn("%" G_GINT64_FORMAT " of the trace's episodes run out before step %d, and earn "
                  "nothing from there on",
                  nshort, steps);
    if (unused > 0)
        posi_warn("the trace is played in episodes of %d steps, which leaves %" G_GINT64_FORMAT
                  " of its rows unused",
                  steps, unused);
    return POSI_OK;
}
