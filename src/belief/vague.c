/* vague.c - The belief of one who has seen nothing. */
#include "belief/vague.h"

#include "base/vector.h"
#include "model/step.h"

/* The rule that draws a sub-state once and for all, from one distribution; or NULL. */
static const posi_rule *lasting_start(const posi_model *model, int32_t var)
{
    const posi_rule *start = &model->rules[model->rule_of[var]],
                    *next = &model->rules[model->rule_of[model->layout->vars[var].link]];
    return start->root->var == POSI_LEAF && posi_rule_keeps(model->layout, next, next->root) ? start
                                                                                             : NULL;
}

void posi_vague_belief(const posi_model *model, int32_t count, const int32_t *vars, double *probs)
{
    size_t filled = 1;
    probs[0] = 1;
    for (int32_t i = 0; i < count; i++) {
        const posi_rule *start = lasting_start(model, vars[i]);
        int32_t size = model->layout->vars[vars[i]].size, target = 0;
        while (start && start->targets[target] != vars[i])
            target++;
        /* From the end, so that each is read before its place is written. */
        for (size_t k = filled; k-- > 0;) {
            double weight = probs[k], *own = probs + k * (size_t)size;
            posi_fill(own, size, start ? 0 : weight / size);
            for (size_t e = 0; start && e < (size_t)start->root->count; e++)
                own[start->root->values[e * start->ntargets + target]] +=
                    weight * start->root->probs[e];
        }
        filled *= (size_t)size;
    }
}
