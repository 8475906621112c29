/* write.c - A model as a .posi file: its names, declarations and statements. */
#include "io/model_file.h"
#include "io/names.h"
#include "io/source/writer.h"
#include "model/query.h"

#include <math.h>
#include <string.h>

typedef posi_source_writer writer;

static void writer_clear(writer *self)
{
    posi_index_clear(&self->names);
    posi_index_clear(&self->bare);
    POSI_FREE(self->stem, self->member);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(writer, writer_clear)

static const posi_var *var_of(const writer *self, int32_t var)
{
    return &self->model->layout->vars[var];
}

static bool is_range(const posi_set *set)
{
    posi_label first = posi_set_label(set, 0);
    for (int32_t i = 0; i < posi_set_size(set); i++) {
        posi_label label = posi_set_label(set, i);
        if (label.type != POSI_LABEL_NUMBER || label.number != floor(first.number) + i)
            return false;
    }
    return isfinite(first.number);
}

static void write_set(const writer *self, const posi_set *set)
{
    enum { LINE = 80 };
    int32_t size = posi_set_size(set);
    posi_buffer_text(self->out, " : ");
    if (is_range(set)) {
        posi_source_label(self, posi_set_label(set, 0));
        posi_buffer_text(self->out, "..");
        posi_source_label(self, posi_set_label(set, size - 1));
        return;
    }
    bool bare = true;
    for (int32_t i = 0; i < size; i++)
        bare = bare && posi_source_is_bare(self, posi_set_label(set, i));
    size_t line = self->out->length;
    for (int32_t i = 0; i < size; i++) {
        bool full = self->out->length - line > LINE;
        line = full ? self->out->length : line;
        posi_buffer_text(self->out, i == 0 ? (bare ? "{" : "[") : full ? ",\n    " : ", ");
        posi_source_label(self, posi_set_label(set, i));
    }
    posi_buffer_text(self->out, bare ? "}" : "]");
}

/* Names */

/* The variables in the order in which the file declares them. */
static int32_t list_declared(const writer *self, int32_t *order)
{
    static const posi_kind plain[] = {POSI_VISIBLE, POSI_HIDDEN, POSI_PICK, POSI_ACTION};
    const posi_model *model = self->model;
    int32_t count = 0;
    if (model->layout->ways)
        order[count++] = model->layout->first[POSI_QUERIED];
    for (size_t i = 0; i < G_N_ELEMENTS(plain); i++)
        POSI_EACH (var, model->layout, plain[i])
            order[count++] = var;
    for (int32_t r = model->first[POSI_STAGE_SIGHT]; r < model->nrules; r++)
        for (int32_t i = 0; i < model->rules[r].ntargets; i++)
            if (!posi_kind_is_next(var_of(self, model->rules[r].targets[i])->kind))
                order[count++] = model->rules[r].targets[i];
    return count;
}

/* An array stays one if the members of each row are declared in order, as the language demands. */
static posi_status name_variables(writer *self, const int32_t *order, int32_t count,
                                  posi_error *err)
{
    g_auto(posi_index) bases = {0}, rows = {0};
    posi_auto struct {
        int32_t stem;
        bool broken, named;
    } *arrays = NULL;
    POSI_TRY(POSI_NEW(arrays, count + 1, err));
    POSI_SCRATCH(int32_t, lengths, count + 1, err);
    for (int pass = 0; pass < 2; pass++) {
        for (int32_t i = 0, id, row; i < count; i++) {
            const posi_var *var = var_of(self, order[i]);
            POSI_TRY(posi_index_add(&bases, var->base, strlen(var->base), &id, NULL, err));
            if (pass == 0 && var->member) {
                size_t length = (size_t)(strrchr(var->name, '[') - var->name);
                POSI_TRY(posi_index_add(&rows, var->name, length, &row, NULL, err));
                arrays[id].broken |= var->member != ++lengths[row];
            }
            if (pass == 0)
                continue;
            if (arrays[id].broken || !arrays[id].named)
                POSI_TRY(posi_names_add(&self->names, POSI_NAMES_SOURCE,
                                        arrays[id].broken ? var->name : var->base, &arrays[id].stem,
                                        err));
            arrays[id].named = true;
            self->stem[order[i]] = arrays[id].stem;
            self->member[order[i]] = arrays[id].broken ? 0 : var->member;
        }
    }
    return POSI_OK;
}

static bool is_free(const writer *self, posi_label label)
{
    return label.type == POSI_LABEL_STRING && g_str_is_ascii(label.string) &&
           posi_name_allowed(POSI_NAMES_SOURCE, label.string) &&
           (posi_source_is_bare(self, label) ||
            posi_index_find(&self->names, label.string, strlen(label.string) + 1) < 0);
}

/* Bind the members of a set to their names, if all of them can be. */
static posi_status name_members(writer *self, const posi_set *set, posi_error *err)
{
    int32_t size = posi_set_size(set), id;
    for (int32_t i = 0; i < size; i++)
        if (!is_free(self, posi_set_label(set, i)))
            return POSI_OK;
    for (int32_t i = 0; i < size; i++) {
        const char *name = posi_set_label(set, i).string;
        POSI_TRY(posi_index_add(&self->bare, name, strlen(name) + 1, &id, NULL, err));
        POSI_TRY(posi_index_add(&self->names, name, strlen(name) + 1, &id, NULL, err));
    }
    return POSI_OK;
}

/* Statements */

/* Whether `next` comes later in the same array as `var`, with the first index slowest. */
static bool follows(const writer *self, int32_t var, int32_t next)
{
    if (!self->member[var] || !self->member[next] || self->stem[next] != self->stem[var])
        return false;
    const int32_t *a = var_of(self, var)->indices, *b = var_of(self, next)->indices;
    for (; *a && *a == *b; a++)
        b++;
    return *a < *b;
}

/* How many of the `count` variables, from the first, one declaration with ranges can name. They
 * lie in one row, or else fill a box that starts at the array's first member. */
static int32_t count_together(const writer *self, const int32_t *vars, int32_t count)
{
    const posi_var *first = var_of(self, vars[0]);
    int32_t depth = posi_var_depth(first), together = 1;
    int32_t *widest = g_newa(int32_t, depth + 1);
    bool from_start = true;
    for (int32_t i = 0; i < depth; i++)
        from_start &= (widest[i] = first->indices[i]) == 1;
    for (int32_t n = 1; n < count && follows(self, vars[n - 1], vars[n]) &&
                        posi_set_equal(first->set, var_of(self, vars[n])->set);
         n++) {
        const int32_t *last = var_of(self, vars[n])->indices;
        double box = 1;
        for (int32_t i = 0; i < depth; i++)
            box *= last[i];
        bool in_row = memcmp(first->indices, last, (size_t)(depth - 1) * sizeof *last) == 0;
        for (int32_t i = 0; i < depth; i++)
            widest[i] = MAX(widest[i], last[i]);
        if (in_row ? last[depth - 1] == first->member + n
                   : from_start && box == n + 1 &&
                         memcmp(widest, last, (size_t)depth * sizeof *last) == 0)
            together = n + 1;
        else if (!from_start)
            break;
    }
    return together;
}

static void declare(const writer *self, int32_t first, int32_t last)
{
    static const char *const words[POSI_KINDS] = {
        [POSI_ACTION] = "action", [POSI_VISIBLE] = "visible",   [POSI_HIDDEN] = "state",
        [POSI_EMIT] = "emit",     [POSI_FEEDBACK] = "feedback", [POSI_NOISE] = "noise"};
    posi_buffer_format(self->out, "  %s ", words[var_of(self, first)->kind]);
    posi_source_members(self, first, last);
    write_set(self, var_of(self, first)->set);
}

static posi_status declare_kind(writer *self, posi_kind kind, posi_error *err)
{
    const posi_layout *layout = self->model->layout;
    int32_t count = posi_layout_count(layout, kind);
    POSI_SCRATCH(int32_t, vars, count + 1, err);
    for (int32_t i = 0; i < count; i++)
        vars[i] = layout->first[kind] + i;
    for (int32_t i = 0, together; i < count; i += together) {
        together = count_together(self, vars + i, count - i);
        POSI_TRY(name_members(self, var_of(self, vars[i])->set, err));
        declare(self, vars[i], vars[i + together - 1]);
        posi_buffer_text(self->out, "\n");
    }
    return POSI_OK;
}

static posi_status write_probe(writer *self, posi_error *err)
{
    const posi_layout *layout = self->model->layout;
    POSI_TRY(name_members(self, layout->ways, err));
    posi_buffer_format(self->out, "  probe %s",
                       posi_names_get(&self->names, self->stem[layout->first[POSI_QUERIED]]));
    write_set(self, layout->ways);
    posi_buffer_text(self->out, "\n");
    return POSI_OK;
}

static void write_query(const writer *self)
{
    const posi_layout *layout = self->model->layout;
    int32_t count = posi_layout_count(layout, POSI_QUERIED);
    if (count == 0)
        return;
    int32_t first = posi_layout_queryable(layout, 0), members = 0;
    POSI_EACH (var, layout, POSI_HIDDEN)
        members += self->stem[var] == self->stem[first];
    bool whole = members == count && self->member[first];
    for (int32_t i = 1; whole && i < count; i++)
        whole =
            follows(self, posi_layout_queryable(layout, i - 1), posi_layout_queryable(layout, i));
    posi_buffer_format(self->out, "  %s %d", layout->probe ? "probe" : "query", layout->query_min);
    if (layout->query_max > layout->query_min)
        posi_buffer_format(self->out, "..%d", layout->query_max);
    if (whole) {
        posi_buffer_format(self->out, " of %s\n", posi_names_get(&self->names, self->stem[first]));
        return;
    }
    for (int32_t i = 0; i < count; i++) {
        posi_buffer_text(self->out, i ? ", " : " of [");
        posi_source_var(self, posi_layout_queryable(layout, i));
    }
    posi_buffer_text(self->out, "]\n");
}

static bool declares(const writer *self, const posi_rule *rule)
{
    return rule->stage != POSI_STAGE_START && rule->ntargets &&
           !posi_kind_is_next(var_of(self, rule->targets[0])->kind);
}

static void write_head(const writer *self, const posi_rule *rule, int32_t part)
{
    if (rule->ntargets == 0) {
        posi_buffer_text(self->out, rule->stage == POSI_STAGE_REWARD ? "  reward" : "  until");
        return;
    }
    if (declares(self, rule)) {
        declare(self, rule->targets[MAX(part, 0)],
                rule->targets[part < 0 ? rule->ntargets - 1 : part]);
    } else {
        bool start = rule->stage == POSI_STAGE_START;
        posi_buffer_text(self->out, start ? "  start " : "  next ");
        for (int32_t i = 0; i < rule->ntargets; i++) {
            posi_buffer_text(self->out, i ? ", " : rule->ntargets > 1 ? "[" : "");
            posi_source_var(self, start ? rule->targets[i] : var_of(self, rule->targets[i])->link);
        }
        posi_buffer_text(self->out, rule->ntargets > 1 ? "]" : "");
    }
    posi_buffer_text(self->out, " ~");
}

/* A declaration draws several variables at once only if they are a range of one array. */
static posi_status write_stage(writer *self, posi_stage stage, posi_error *err)
{
    const posi_model *model = self->model;
    for (int32_t r = model->first[stage]; r < model->first[stage + 1]; r++) {
        const posi_rule *rule = &model->rules[r];
        bool whole = !declares(self, rule) ||
                     count_together(self, rule->targets, rule->ntargets) == rule->ntargets;
        posi_buffer_text(self->out, r == model->first[stage] ? "\n" : "");
        for (int32_t part = 0; part < (whole ? 1 : rule->ntargets); part++) {
            POSI_TRY(posi_source_rule(self, rule, whole ? -1 : part, write_head, err));
            posi_buffer_text(self->out, "\n");
        }
    }
    return POSI_OK;
}

static void write_call(const writer *self, G_GNUC_UNUSED const posi_rule *rule,
                       G_GNUC_UNUSED int32_t part)
{
    posi_buffer_text(self->out, self->measure ? "  measure(" : "  allow(");
    if (!self->measure)
        return;
    if (g_str_is_ascii(self->measure) && posi_name_allowed(POSI_NAMES_SOURCE, self->measure))
        posi_buffer_text(self->out, self->measure);
    else
        posi_source_label(self, (posi_label){POSI_LABEL_STRING, .string = self->measure});
    posi_buffer_text(self->out, " =");
}

/* An allow is written as an `until` is, and a measure's term as a reward. */
static posi_status write_clauses(writer *self, const posi_clauses *clauses, posi_stage like,
                                 posi_error *err)
{
    for (int32_t c = 0; clauses && c < clauses->count; c++) {
        const posi_clause *clause = &clauses->clauses[c];
        posi_rule rule = {like, .root = clause->root};
        self->measure = like == POSI_STAGE_REWARD ? posi_clauses_name(clauses, clause->name) : NULL;
        posi_buffer_text(self->out, c == 0 ? "\n" : "");
        POSI_TRY(posi_source_rule(self, &rule, -1, write_call, err));
        posi_buffer_text(self->out, ")\n");
    }
    return POSI_OK;
}

/* Keep the file's own names from hiding the library's functions, or clashing with a measure. */
static posi_status reserve_names(writer *self, const posi_model *model, posi_error *err)
{
    int32_t id;
    if (model->layout->legality)
        POSI_TRY(posi_names_add(&self->names, POSI_NAMES_SOURCE, "allow", &id, err));
    if (model->measures)
        POSI_TRY(posi_names_add(&self->names, POSI_NAMES_SOURCE, "measure", &id, err));
    for (int32_t i = 0; model->measures && i < model->measures->names.count; i++) {
        const char *name = posi_clauses_name(model->measures, i);
        POSI_TRY(posi_index_add(&self->names, name, strlen(name) + 1, &id, NULL, err));
    }
    return POSI_OK;
}

static posi_status write_model(writer *self, const posi_model *model, posi_error *err)
{
    const posi_layout *layout = self->model->layout;
    int32_t id;
    POSI_TRY(posi_names_add(&self->names, POSI_NAMES_SOURCE, model->name, &id, err));
    posi_buffer_format(self->out, "# posi export, version 1\nmodel %s() {\n",
                       posi_names_get(&self->names, id));
    if (layout->horizon != POSI_ENDLESS)
        posi_buffer_format(self->out, "  horizon %d\n", layout->horizon);
    else if (layout->discount == 1)
        posi_buffer_text(self->out, "  horizon inf\n");
    if (layout->discount != 1) {
        posi_buffer_text(self->out, "  discount ");
        posi_buffer_number(self->out, layout->discount);
        posi_buffer_text(self->out, "\n");
    }
    POSI_TRY(declare_kind(self, POSI_VISIBLE, err));
    POSI_TRY(declare_kind(self, POSI_HIDDEN, err));
    if (layout->ways)
        POSI_TRY(write_probe(self, err));
    else
        write_query(self);
    POSI_TRY(write_stage(self, POSI_STAGE_START, err));
    POSI_TRY(write_stage(self, POSI_STAGE_SIGHT, err));
    posi_buffer_text(self->out, "\n");
    POSI_EACH (var, layout, POSI_PICK)
        posi_buffer_format(self->out, "  pick %s\n", posi_names_get(&self->names, self->stem[var]));
    POSI_TRY(declare_kind(self, POSI_ACTION, err));
    if (layout->legality)
        POSI_TRY(write_clauses(self, layout->legality->allows, POSI_STAGE_UNTIL, err));
    for (posi_stage stage = POSI_STAGE_MOVE; stage < POSI_STAGES; stage++)
        POSI_TRY(write_stage(self, stage, err));
    POSI_TRY(write_clauses(self, model->measures, POSI_STAGE_REWARD, err));
    posi_buffer_text(self->out, "}\n");
    return self->out->status;
}

posi_status posi_source_write(const posi_model *model, posi_buffer *out, posi_error *err)
{
    g_auto(writer) self = {.model = posi_model_written(model), .out = out};
    int32_t nvars = model->layout->nvars;
    POSI_SCRATCH(int32_t, order, nvars, err);
    POSI_TRY(POSI_NEW(self.stem, nvars, err));
    POSI_TRY(POSI_NEW(self.member, nvars, err));
    POSI_TRY(reserve_names(&self, model, err));
    POSI_TRY(name_variables(&self, order, list_declared(&self, order), err));
    return write_model(&self, model, err);
}
