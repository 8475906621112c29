/* layout.c - A model's variables and the rules of play. */
#include "model/layout.h"

#include "base/index.h"
#include "base/limits.h"
#include "base/text.h"

#include <string.h>

/* Shared by a layout and its copies. The index numbers the names as the layout does. */
struct posi_names {
    posi_index index;
    posi_arena arena;
};

static void release_names(void *data)
{
    struct posi_names *names = data;
    posi_index_clear(&names->index);
    posi_arena_clear(&names->arena);
}

static void release(void *data)
{
    posi_layout *layout = data;
    for (int32_t v = 0; v < layout->nvars; v++)
        posi_set_unref(layout->vars[v].set);
    posi_free(layout->vars);
    posi_set_unref(layout->ways);
    posi_set_unref(layout->measures);
    posi_legality_unref(layout->legality);
    g_atomic_rc_box_release_full(layout->names, release_names);
}
POSI_DEFINE_REFERENCES(posi_layout, release)

static posi_status check_length(int32_t horizon, double discount, posi_error *err)
{
    if (!(discount >= 0 && discount <= 1))
        return posi_fail(err, POSI_EINPUT, "the discount must lie between 0 and 1, not %s",
                         posi_number_brief(discount).text);
    if (horizon < 1)
        return posi_fail(err, POSI_EINPUT, "the horizon must be at least 1, not %d", horizon);
    if (horizon != POSI_ENDLESS && horizon > POSI_MAX_HORIZON)
        return posi_fail(err, POSI_ELIMIT, "the horizon %d is past the limit of %d", horizon,
                         POSI_MAX_HORIZON);
    return POSI_OK;
}

static posi_status keep_names(struct posi_names *names, posi_var *var, posi_error *err)
{
    size_t length = strlen(var->name);
    var->name = posi_arena_text(&names->arena, var->name, length, err);
    var->base =
        var->name ? posi_arena_text(&names->arena, var->base, strlen(var->base), err) : NULL;
    POSI_NEED(var->base);
    size_t size = ((size_t)posi_var_depth(var) + 1) * sizeof *var->indices;
    if (var->indices)
        POSI_NEED(var->indices = posi_arena_copy(&names->arena, var->indices, size, err));
    int32_t key;
    bool added;
    POSI_TRY(posi_index_add(&names->index, var->name, length, &key, &added, err));
    if (!added)
        return posi_fail(err, POSI_EINPUT, "two variables are called %s", var->name);
    return POSI_OK;
}

posi_status posi_layout_new(const posi_layout *plan, posi_layout **out, posi_error *err)
{
    POSI_TRY(check_length(plan->horizon, plan->discount, err));
    posi_var *vars;
    POSI_TRY(POSI_NEW(vars, (size_t)plan->nvars, err));
    g_autoptr(posi_layout) layout = g_atomic_rc_box_new(posi_layout);
    *layout = *plan;
    layout->vars = memcpy(vars, plan->vars, (size_t)plan->nvars * sizeof *vars);
    layout->width = plan->first[POSI_NEXT_HIDDEN];
    layout->names = plan->names ? g_atomic_rc_box_acquire(plan->names)
                                : g_atomic_rc_box_new0(struct posi_names);
    posi_set_ref(layout->ways);
    posi_set_ref(layout->measures);
    posi_legality_ref(layout->legality);
    vars[0].size = plan->horizon;
    for (int32_t v = 0; v < plan->nvars; v++)
        posi_set_ref(vars[v].set);
    for (int32_t v = 0; !plan->names && v < plan->nvars; v++)
        POSI_TRY(keep_names(layout->names, &vars[v], err));
    *out = g_steal_pointer(&layout);
    return POSI_OK;
}

posi_status posi_layout_with(const posi_layout *layout, int32_t horizon, double discount,
                             posi_layout **out, posi_error *err)
{
    posi_layout plan = *layout;
    plan.horizon = horizon;
    plan.discount = discount;
    return posi_layout_new(&plan, out, err);
}

posi_status posi_layout_name_measures(posi_layout *layout, const posi_clauses *terms,
                                      posi_error *err)
{
    if (!terms)
        return POSI_OK;
    POSI_SCRATCH(posi_label, names, (size_t)terms->names.count, err);
    for (int32_t i = 0; i < terms->names.count; i++)
        names[i] = (posi_label){POSI_LABEL_STRING, .string = posi_clauses_name(terms, i)};
    return posi_set_new(names, terms->names.count, &layout->measures, err);
}

bool posi_measure_may_be_called(const char *name)
{
    static const char *const columns[] = {"episode", "step", "query", "reward", "ended", NULL};
    return *name && !strchr(name, '[') && !g_strv_contains(columns, name);
}

posi_status posi_var_refuse(const posi_var *var, const char *name, const char *value,
                            posi_error *err)
{
    g_autoptr(GString) set = g_string_new(NULL);
    posi_set_append(set, var->set);
    return posi_fail(err, POSI_EINPUT, "%s cannot be %s: its values are %s", name, value, set->str);
}

posi_status posi_var_find(const posi_var *var, const char *name, posi_label value, int32_t *cell,
                          posi_error *err)
{
    if ((*cell = posi_set_find(var->set, value)) >= 0)
        return POSI_OK;
    g_autoptr(GString) text = g_string_new(NULL);
    posi_label_append(text, value);
    if (value.type == POSI_LABEL_STRING && g_ascii_isdigit(*value.string))
        g_string_printf(text, "the string \"%s\"", value.string);
    return posi_var_refuse(var, name, text->str, err);
}

int32_t posi_layout_find(const posi_layout *layout, const char *name)
{
    return posi_index_find(&layout->names->index, name, strlen(name));
}

double posi_layout_joint_size(const posi_layout *layout, posi_kind kind)
{
    double size = 1;
    POSI_EACH (v, layout, kind)
        size *= layout->vars[v].size;
    return size;
}

int64_t posi_layout_encode(const posi_layout *layout, posi_kind kind, const int32_t *frame)
{
    int64_t code = 0;
    POSI_EACH (v, layout, kind)
        code = code * layout->vars[v].size + frame[v];
    return code;
}

void posi_layout_decode(const posi_layout *layout, posi_kind kind, int64_t code, int32_t *frame)
{
    for (int32_t v = layout->first[kind + 1] - 1; v >= layout->first[kind]; v--) {
        frame[v] = (int32_t)(code % layout->vars[v].size);
        code /= layout->vars[v].size;
    }
}

void posi_layout_forget(const posi_layout *layout, posi_kind kind, int32_t *frame)
{
    POSI_EACH (v, layout, kind)
        frame[v] = POSI_UNSEEN;
}

void posi_layout_append(GString *text, const posi_layout *layout, int32_t var, int32_t value)
{
    const posi_var *v = &layout->vars[var];
    if (v->kind == POSI_QUERIED && layout->ways && value != POSI_UNSEEN) {
        g_string_append_printf(text, "%s %s ", v->base, value ? "=" : "!=");
        posi_label_append(text, posi_set_label(layout->ways, var - layout->first[POSI_QUERIED]));
        return;
    }
    g_string_append_printf(text, "%s = ", v->name);
    if (value == POSI_UNSEEN)
        g_string_append(text, "none");
    else if (v->set)
        posi_label_append(text, posi_set_label(v->set, value));
    else
        g_string_append_printf(text, "%d", value + 1);
}

static posi_status match_var(const posi_var *a, const posi_var *b, posi_error *err)
{
    if (strcmp(a->name, b->name) != 0)
        return posi_fail(err, POSI_EINPUT, "one model has %s where the other has %s", a->name,
                         b->name);
    if (posi_set_equal(a->set, b->set))
        return POSI_OK;
    g_autoptr(GString) text = g_string_new(NULL);
    posi_set_append(text, a->set);
    posi_set_append(g_string_append(text, " in one model and "), b->set);
    return posi_fail(err, POSI_EINPUT, "%s has the values %s in the other", a->name, text->str);
}

posi_status posi_layout_match(const posi_layout *layout, const posi_layout *other, posi_error *err)
{
    if (layout->names == other->names)
        return POSI_OK;
    static const posi_kind kinds[] = {POSI_HIDDEN,   POSI_VISIBLE, POSI_ACTION, POSI_EMIT,
                                      POSI_FEEDBACK, POSI_QUERIED, POSI_PICK};
    for (size_t k = 0; k < G_N_ELEMENTS(kinds); k++) {
        const posi_var *a = &layout->vars[layout->first[kinds[k]]];
        const posi_var *b = &other->vars[other->first[kinds[k]]];
        int32_t m = posi_layout_count(layout, kinds[k]), n = posi_layout_count(other, kinds[k]);
        for (int32_t i = 0; i < MIN(m, n); i++)
            POSI_TRY(match_var(&a[i], &b[i], err));
        if (m != n)
            return posi_fail(err, POSI_EINPUT, "one model has %s and the other does not",
                             m > n ? a[n].name : b[m].name);
    }
    if (layout->probe != other->probe)
        return posi_fail(err, POSI_EINPUT, "one model has a query and the other a probe");
    if (layout->query_min != other->query_min || layout->query_max != other->query_max)
        return posi_fail(err, POSI_EINPUT,
                         "one model queries %d..%d sub-states and the other %d..%d",
                         layout->query_min, layout->query_max, other->query_min, other->query_max);
    return POSI_OK;
}
