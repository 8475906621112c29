/* variable.c - A model's variables as values: what they can be, and the terms that read them. */
#include "base/limits.h"
#include "lang/compile/builder.h"

int32_t posi_variable_size(posi_builder *builder, int32_t id)
{
    if (posi_draft_kind(id) != POSI_STEP)
        return posi_draft_var(builder->draft, id)->size;
    builder->reads_step = true;
    int32_t steps = posi_declare_steps(builder);
    return steps > 0 ? steps : POSI_ENDLESS;
}

posi_label posi_variable_label(const posi_builder *builder, int32_t id, int32_t index)
{
    const posi_set *set = posi_draft_var(builder->draft, id)->set;
    return set ? posi_set_label(set, index) : (posi_label){POSI_LABEL_NUMBER, .number = index + 1};
}

const posi_variable *posi_variable_survey(const posi_builder *builder, int32_t id)
{
    posi_variable *variable = posi_builder_variable(builder, id);
    if (variable->types)
        return variable;
    const posi_var *var = posi_draft_var(builder->draft, id);
    double last = -INFINITY;
    variable->ascends = true;
    for (int32_t i = 0; i < (var->set ? var->size : 1); i++) {
        posi_label label = posi_variable_label(builder, id, i);
        bool numeric = label.type == POSI_LABEL_BOOL || label.type == POSI_LABEL_NUMBER;
        variable->types |= 1 << (numeric ? POSI_LABEL_NUMBER : label.type);
        variable->ascends = variable->ascends && numeric && label.number > last;
        last = numeric ? label.number : last;
    }
    return variable;
}

const posi_node *posi_variable_follow(const posi_builder *builder, const posi_node *node)
{
    while (node->var != POSI_LEAF && posi_builder_variable(builder, node->var)->pinned >= 0)
        node = posi_diagram_child(node, posi_builder_variable(builder, node->var)->pinned);
    return node;
}

static posi_status fail_on_step(posi_builder *builder, posi_error *err)
{
    int32_t steps = posi_declare_steps(builder);
    if (steps == 0) {
        posi_fail(err, POSI_EINPUT, "'step' is read before the horizon is known");
        return posi_error_note(err, "move the 'horizon' statement above this one");
    }
    if (steps == POSI_ENDLESS)
        posi_fail(err, POSI_EINPUT, "under horizon inf, 'step' can only be compared with a number");
    else
        posi_fail(err, POSI_ELIMIT,
                  "past a horizon of %d, the limit, 'step' can only be compared with a number",
                  POSI_MAX_SET);
    return posi_error_note(err, "write a test such as step <= 3; for a cycle, count it in a "
                                "visible sub-state");
}

posi_status posi_variable_term(posi_builder *builder, int32_t id, bool positions,
                               const posi_node **out, posi_error *err)
{
    posi_variable *variable = posi_builder_variable(builder, id);
    if (!positions && variable->values) {
        *out = variable->values;
        return POSI_OK;
    }
    int32_t size = posi_variable_size(builder, id);
    if (posi_draft_kind(id) == POSI_STEP && size > POSI_MAX_SET)
        return fail_on_step(builder, err);
    POSI_SCRATCH(const posi_node *, children, (size_t)size, err);
    for (int32_t i = 0; i < size; i++) {
        g_auto(posi_value) value = posi_number(i + 1);
        if (!positions)
            POSI_TRY(posi_value_from_label(posi_variable_label(builder, id, i), &value, err));
        POSI_TRY(posi_term_value(builder, value, &children[i], err));
    }
    if (posi_draft_kind(id) == POSI_QUERIED && builder->query_max == 0)
        children[1] = NULL;
    else if (posi_draft_kind(id) == POSI_QUERIED &&
             builder->query_min == builder->counts[POSI_QUERIED])
        children[0] = NULL;
    POSI_TRY(posi_term_join(builder, id, size, NULL, children, out, err));
    if (!positions)
        variable->values = *out;
    return POSI_OK;
}
