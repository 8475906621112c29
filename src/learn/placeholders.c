/* placeholders.c - A shape tells the distributions that are written in its rewards; and equal
 * numbers, as in bernoulli(if idle then 0.5 else 0.5), leave no trace of the read. */
#include "learn/placeholders.h"

#include "base/process.h"
#include "model/reads.h"

static bool is_read(const posi_shape *shape, int32_t var)
{
    for (const posi_rule *rule = shape->rules; rule < shape->rules + shape->nrules; rule++)
        for (int32_t i = 0; i < rule->nreads; i++)
            if (rule->reads[i] == var)
                return true;
    return false;
}

static void warn_of_lost_reads(const posi_shape *shape, const bool *known)
{
    const posi_layout *layout = shape->layout;
    for (int32_t v = 0; v < layout->first[POSI_VISIBLE]; v++)
        if (posi_kind_is_act(layout->vars[v].kind) && layout->vars[v].size > 1 &&
            !is_read(shape, v)) {
            posi_warn("nothing in the model depends on %s, so the learner will not look for its "
                      "effect. If it may have one, give the model numbers that differ",
                      layout->vars[v].name);
            return;
        }
    for (int32_t r = shape->first[POSI_STAGE_MOVE]; r < shape->first[POSI_STAGE_REWARD]; r++) {
        const posi_var *var = &layout->vars[shape->rules[r].targets[0]];
        if (layout->horizon > 1 && posi_kind_is_next(var->kind) && var->size > 1 &&
            shape->rules[r].nreads == 0 && !(known && known[var->link])) {
            posi_warn("in the model, %s depends on nothing, so the learner will not look for a "
                      "memory in it. If it may have one, give the model rows that differ",
                      var->name);
            return;
        }
    }
}

posi_status posi_placeholders_warn(const posi_task *task, const bool *known, posi_error *err)
{
    const posi_shape *shape = task->shape;
    bool chancy = false,
         only_rewards = shape->first[POSI_STAGE_REWARD] == 0 && !posi_shape_may_end(shape);
    for (int32_t r = shape->first[POSI_STAGE_REWARD];
         shape->known_reward && !chancy && r < shape->first[POSI_STAGE_UNTIL]; r++)
        POSI_TRY(posi_diagram_is_chancy(shape->rules[r].root, &chancy, err));
    /* On a trace, the rewards do come from the model. */
    if (chancy && (task->kept || only_rewards))
        posi_warn(
            "a distribution that is written in a `reward` is told to the learner, which takes "
            "it for the truth; draw it as `noise` or `feedback` to have it learned");
    if (task->foreign)
        warn_of_lost_reads(shape, known);
    return POSI_OK;
}
