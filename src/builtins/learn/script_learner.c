/* script_learner.c - Learners that call back into the interpreter. */
#include "builtins/learn/script_learner.h"

#include "builtins/data/episodes.h"
#include "builtins/learn/learner_value.h"
#include "builtins/plan/policy_value.h"
#include "experiment/experiment.h"

typedef struct {
    posi_interp *interp;
    posi_value parts; /* a record of the functions; or the fixed policy */
} settings;

typedef struct {
    const settings *settings;
    bool draws; /* `draw` has been given the run's stream, in place of `outer_stream` */
    gsl_rng *outer_stream;
    posi_value memory;
    posi_policy *policy;
    posi_rows *rows;
    int64_t episode;
    bool unbroken;
} scripted;

static posi_status admit(const posi_learner *learner, const posi_shape *shape, bool *serial,
                         posi_error *err)
{
    if (learner->every > 0 && !posi_shape_is_unbroken(shape))
        return posi_fail(
            err, POSI_EINPUT,
            "%s has `every`, which is for an unbroken run, and this model has episodes",
            learner->name);
    const posi_policy *fixed = posi_value_policy(((const settings *)learner->settings)->parts);
    *serial = !fixed || fixed->serial;
    return POSI_OK;
}

static posi_status create(const posi_learner *learner, const posi_task *task, void **state,
                          posi_error *err)
{
    const settings *own = learner->settings;
    scripted *self = NULL;
    POSI_TRY(POSI_NEW(self, 1, err));
    *state = self;
    self->settings = own;
    self->unbroken = posi_shape_is_unbroken(task->shape);
    POSI_TRY(admit(learner, task->shape, &self->draws, err));
    if (self->draws)
        self->outer_stream = posi_interp_swap_stream(own->interp, task->rng);
    if (posi_value_policy(own->parts)) {
        self->policy = posi_policy_ref(posi_value_policy(own->parts));
        return POSI_OK;
    }
    POSI_TRY(posi_rows_new(task->shape->layout, POSI_ROWS_USUAL, &self->rows, err));
    posi_value init = posi_record_get(own->parts, "init");
    if (init.type == POSI_NONE)
        return POSI_OK;
    g_auto(posi_value) shape = {0};
    POSI_TRY(posi_value_from_shape(task, &shape, err));
    return posi_interp_call(own->interp, init, 1, &shape, NULL, &self->memory, err);
}

/* Make the policy that a function returns the current one. */
static posi_status ask_policy(scripted *self, const char *part, int32_t count,
                              const posi_value *args, posi_error *err)
{
    g_auto(posi_value) answer = {0};
    POSI_TRY(posi_interp_call(self->settings->interp, posi_record_get(self->settings->parts, part),
                              count, args, NULL, &answer, err));
    if (!posi_value_policy(answer)) {
        posi_fail(err, POSI_EINPUT, "a learner's `%s` must return a policy, but it returned %s",
                  part, posi_value_kind(answer));
        return posi_error_note(err, "such as random(), policy(query = ..., act = ...) or "
                                    "solve(estimate).policy");
    }
    g_clear_pointer(&self->policy, posi_policy_unref);
    self->policy = posi_policy_ref(posi_value_policy(answer));
    return POSI_OK;
}

static bool has_part(const scripted *self, const char *part)
{
    return self->rows && posi_record_get(self->settings->parts, part).type != POSI_NONE;
}

static posi_status plan(void *state, int64_t k, posi_offer *offer, posi_error *err)
{
    scripted *self = state;
    self->episode = k + 1;
    posi_value args[] = {self->memory, posi_number((double)self->episode)};
    if (self->rows)
        POSI_TRY(ask_policy(self, "plan", 2, args, err));
    offer->policy = self->policy;
    return POSI_OK;
}

static posi_status update(void *state, const posi_episode *episode, posi_error *err)
{
    scripted *self = state;
    if (!has_part(self, "update"))
        return POSI_OK;
    g_auto(posi_value) table = {0};
    POSI_TRY(posi_list_new(episode->length, &table, err));
    POSI_TRY(
        posi_rows_append(self->rows, self->unbroken ? 1 : self->episode, episode, &table, err));
    bool remembered = self->memory.type != POSI_NONE;
    /* Handing the memory over lets the function change it in place. */
    posi_value args[] = {posi_value_steal(&self->memory), posi_value_steal(&table)};
    POSI_TRY(posi_interp_call_taking(self->settings->interp,
                                     posi_record_get(self->settings->parts, "update"), 2, args,
                                     NULL, &self->memory, err));
    if (!remembered || self->memory.type != POSI_NONE)
        return POSI_OK;
    posi_fail(err, POSI_EINPUT, "a learner's `update` must return the new memory, not none");
    return posi_error_note(err, "end it with `return memory`");
}

static posi_status recommend(void *state, posi_recommendation *recommendation, posi_error *err)
{
    scripted *self = state;
    if (has_part(self, "recommend"))
        POSI_TRY(ask_policy(self, "recommend", 1, &self->memory, err));
    recommendation->count = 1;
    recommendation->policies = &self->policy;
    return POSI_OK;
}

static void destroy(void *state)
{
    scripted *self = state;
    if (self->draws)
        posi_interp_swap_stream(self->settings->interp, self->outer_stream);
    posi_value_clear(&self->memory);
    g_clear_pointer(&self->policy, posi_policy_unref);
    g_clear_pointer(&self->rows, posi_rows_free);
    posi_free(self);
}

static posi_status digest(const posi_learner *learner, GChecksum *sum, posi_error *err)
{
    g_autofree char *text = NULL;
    POSI_TRY(posi_value_digest(((const settings *)learner->settings)->parts, &text, err));
    posi_digest_text(sum, text);
    return POSI_OK;
}

static void free_settings(void *block)
{
    posi_value_clear(&((settings *)block)->parts);
    g_free(block);
}

#define SCRIPTED(title, knows_model)                                                               \
    {                                                                                              \
        .name = (title), .informed = (knows_model), .admit = admit, .create = create,              \
        .plan = plan, .update = update, .recommend = recommend, .destroy = destroy,                \
        .digest = digest, .free_settings = free_settings                                           \
    }

static const posi_learner_type from_functions = SCRIPTED("learner", false);
static const posi_learner_type from_policy = SCRIPTED("policy", true);

static settings *settings_new(posi_interp *interp, posi_value parts)
{
    return g_memdup2(&(settings){interp, posi_value_ref(parts)}, sizeof(settings));
}

posi_status posi_learner_from_policy(posi_interp *interp, posi_value policy, posi_learner **out,
                                     posi_error *err)
{
    return posi_learner_new(&from_policy, posi_value_policy(policy)->type->name,
                            settings_new(interp, policy), out, err);
}

posi_status posi_call_learner(posi_call *call, posi_value *out, posi_error *err)
{
    static const char *const names[] = {"init", "plan", "update", "recommend"};
    if (!posi_arg_given(call, "plan"))
        return posi_fail(err, POSI_EINPUT,
                         "a learner needs `plan = fn(memory, k) ...`, which returns a policy");
    int64_t every = 0;
    POSI_TRY(posi_arg_whole(call, "every", 1, POSI_MAX_STRETCH, &every, err));
    g_auto(posi_maker) maker = {.err = err};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        posi_value function = {0};
        POSI_TRY(posi_arg_function(call, names[i], &function, err));
        posi_put(&maker, names[i], function);
    }
    g_auto(posi_value) parts = {0};
    g_autoptr(posi_learner) learner = NULL;
    POSI_TRY(posi_make_record(&maker, &parts));
    POSI_TRY(
        posi_learner_new(&from_functions, NULL, settings_new(call->interp, parts), &learner, err));
    learner->every = (int32_t)every;
    return posi_value_from_learner(call, learner, out, err);
}
