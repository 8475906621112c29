/* write.c - A model as POMDPX, in the part of the format that SARSOP reads.
 * Each table is gone through twice: to find its parents and its size, and to write it. */
#include "base/limits.h"
#include "base/process.h"
#include "base/text.h"
#include "base/vector.h"
#include "io/classic/classic.h"
#include "io/model_file.h"
#include "io/names.h"

#include <math.h>

enum { ENTRY_BYTES = 64, DENSE_ROW = 16 };
/* No solver can multiply out more action variables, and a table has room for these. */
enum { MOST_ACTIONS = 64 };
static const double SARSOP_ZERO = 1e-6, ROUNDING = 1e-14;

typedef struct {
    int32_t var;
    bool start;
    int32_t nparents, *parents; /* cells, ascending */
} table;

typedef struct {
    posi_classic classic;
    posi_buffer *out; /* NULL while measuring */
    posi_index names; /* of the variables */
    int32_t *name_of; /* by cell */
    posi_index *values;
    int32_t ntables, *cells;
    table *tables;
    bool *is_parent; /* by cell */
    posi_classic_row row;
    double entries, rows;
    double smallest; /* of the sizes of the numbers, other than 0 */
} writer;

static void writer_clear(writer *self)
{
    for (int32_t var = 0; self->values && var < self->classic.nvars; var++)
        posi_index_clear(&self->values[var]);
    for (int32_t i = 0; i < self->ntables; i++)
        posi_free(self->tables[i].parents);
    posi_index_clear(&self->names);
    POSI_FREE(self->name_of, self->values, self->cells, self->tables, self->is_parent);
    posi_classic_row_clear(&self->row);
    posi_classic_clear(&self->classic);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(writer, writer_clear)

static bool is_state(const writer *self, int32_t var)
{
    return var >= self->classic.first_state && var < self->classic.first_observation;
}

static const char *cell_name(const writer *self, int32_t cell)
{
    return posi_names_get(&self->names, self->name_of[cell]);
}

static posi_status name_var(writer *self, int32_t var, posi_error *err)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (int after = 0; after <= is_state(self, var); after++) {
        posi_classic_name(&self->classic, var, g_string_truncate(name, 0));
        if (is_state(self, var))
            g_string_append(name, after ? "_1" : "_0");
        /* As a parent, this name would mean that there are none. */
        if (g_str_equal(name->str, "null"))
            g_string_append_c(name, '_');
        POSI_TRY(posi_names_add(&self->names, POSI_NAMES_CLASSIC, name->str,
                                &self->name_of[posi_classic_cell(var, after)], err));
    }
    for (int32_t value = 0, id;
         var < self->classic.first_reward && value < self->classic.vars[var].size; value++) {
        posi_classic_value_name(&self->classic, var, value, g_string_truncate(name, 0));
        POSI_TRY(posi_names_add(&self->values[var], POSI_NAMES_CLASSIC, name->str, &id, err));
    }
    return POSI_OK;
}

static void begin_entry(const writer *self, const table *of, const char *own)
{
    posi_buffer_text(self->out, "        <Entry><Instance>");
    for (int32_t i = 0; i < of->nparents; i++) {
        int32_t cell = of->parents[i], value = self->cells[cell];
        posi_buffer_text(self->out, i ? " " : "");
        posi_buffer_text(self->out,
                         value < 0 ? "*" : posi_names_get(&self->values[cell / 2], value));
    }
    posi_buffer_text(self->out, own && of->nparents ? " " : "");
    posi_buffer_text(self->out, own ? own : "");
    posi_buffer_text(self->out, own ? "</Instance><ProbTable>" : "</Instance><ValueTable>");
}

static bool is_dense(const writer *self, const table *of)
{
    return of->start || self->classic.vars[of->var].size <= (int64_t)DENSE_ROW * self->row.count;
}

static posi_status write_row(const writer *self, const table *of)
{
    const posi_classic_row *row = &self->row;
    if (of->var >= self->classic.first_reward) {
        begin_entry(self, of, NULL);
        posi_buffer_number(self->out, row->amount);
        posi_buffer_text(self->out, "</ValueTable></Entry>\n");
    } else if (is_dense(self, of)) {
        begin_entry(self, of, "-");
        for (int32_t value = 0, i = 0; value < self->classic.vars[of->var].size; value++) {
            posi_buffer_text(self->out, value ? " " : "");
            if (i < row->count && row->outcomes[i].value == value)
                posi_buffer_number(self->out, row->outcomes[i++].prob);
            else
                posi_buffer_text(self->out, "0");
        }
        posi_buffer_text(self->out, "</ProbTable></Entry>\n");
    } else {
        for (int32_t i = 0; i < row->count; i++) {
            begin_entry(self, of, posi_names_get(&self->values[of->var], row->outcomes[i].value));
            posi_buffer_number(self->out, row->outcomes[i].prob);
            posi_buffer_text(self->out, "</ProbTable></Entry>\n");
        }
    }
    return self->out->status;
}

static posi_status count_row(writer *self, const table *of, posi_error *err)
{
    enum { NUMBERS_PER_ENTRY = 8 };
    double count = self->row.count;
    for (int32_t i = 0; i < self->row.count; i++)
        self->smallest = MIN(self->smallest, self->row.outcomes[i].prob);
    /* A mean that should be 0 may miss it by rounding. */
    if (fabs(self->row.amount) > ROUNDING * posi_model_largest_reward(self->classic.model))
        self->smallest = MIN(self->smallest, fabs(self->row.amount));
    self->entries += of->var >= self->classic.first_reward ? 1
                     : is_dense(self, of)                  ? 1 + count / NUMBERS_PER_ENTRY
                                                           : count;
    if (self->entries * ENTRY_BYTES > POSI_MAX_SOURCE)
        return posi_classic_too_large(".pomdpx", self->entries, err);
    return POSI_OK;
}

/* Count or write the rows that agree with the cells set so far. */
static posi_status visit(writer *self, const table *of, int32_t depth, posi_error *err)
{
    POSI_TRY(posi_poll(err));
    if (depth >= POSI_MAX_NESTING || ++self->rows * DENSE_ROW > POSI_MAX_MODEL_SIZE)
        return posi_classic_too_large(".pomdpx", self->rows, err);
    POSI_TRY(
        posi_classic_find_row(&self->classic, of->var, of->start, self->cells, &self->row, err));
    int32_t cell = self->row.needs;
    if (cell < 0 && self->row.count == 0 && self->row.amount == 0)
        return POSI_OK;
    if (cell < 0)
        return self->out ? write_row(self, of) : count_row(self, of, err);
    self->is_parent[cell] = true;
    for (int32_t value = 0; value < self->classic.vars[cell / 2].size; value++) {
        self->cells[cell] = value;
        POSI_TRY(visit(self, of, depth + 1, err));
    }
    self->cells[cell] = POSI_UNSEEN;
    return POSI_OK;
}

/* SARSOP averages a reward over only those outcomes of the step that it lists, so it has to list
 * the outcomes that they depend on as well. */
static void mark_ancestors(writer *self, int32_t cell)
{
    int32_t var = cell / 2, first = self->classic.first_state;
    if (is_state(self, var) ? cell == posi_classic_cell(var, false) : var < first)
        return;
    const table *of = &self->tables[self->classic.first_observation - first + var - first];
    for (int32_t i = 0; i < of->nparents; i++)
        if (of->parents[i] == posi_classic_cell(of->parents[i] / 2, true)) {
            self->is_parent[of->parents[i]] = true;
            mark_ancestors(self, of->parents[i]);
        }
}

/* Mark the parents that a table does not read, but that SARSOP needs. Only the start may have none.
 * Between them the transitions must list every state's old value and every action. */
static void mark_idle_parents(writer *self, int32_t var)
{
    const posi_classic *classic = &self->classic;
    self->is_parent[0] = true;
    if (is_state(self, var))
        self->is_parent[posi_classic_cell(var, false)] = true;
    for (int32_t action = 0; var == classic->first_state && action < MIN(var, MOST_ACTIONS);
         action++)
        self->is_parent[posi_classic_cell(action, false)] = true;
    for (int32_t cell = 0; var >= classic->first_reward && cell < 2 * classic->first_reward; cell++)
        if (self->is_parent[cell])
            mark_ancestors(self, cell);
}

static posi_status measure(writer *self, int32_t var, bool start, posi_error *err)
{
    POSI_TRY(POSI_GROW(self->tables, self->ntables + 1, err));
    table *of = &self->tables[self->ntables++];
    *of = (table){.var = var, .start = start};
    POSI_TRY(visit(self, of, 0, err));
    if (!start)
        mark_idle_parents(self, var);
    for (int32_t cell = 0; cell < 2 * self->classic.nvars; cell++) {
        if (!self->is_parent[cell])
            continue;
        POSI_TRY(POSI_APPEND(of->parents, of->nparents, err, cell));
        self->is_parent[cell] = false;
    }
    return POSI_OK;
}

static void write_variables(const writer *self, int32_t first, int32_t end, const char *element)
{
    for (int32_t var = first; var < end; var++) {
        const char *name = cell_name(self, posi_classic_cell(var, false));
        if (is_state(self, var))
            posi_buffer_format(self->out,
                               "    <%s vnamePrev=\"%s\" vnameCurr=\"%s\" fullyObs=\"%s\">",
                               element, name, cell_name(self, posi_classic_cell(var, true)),
                               self->classic.vars[var].visible ? "true" : "false");
        else
            posi_buffer_format(self->out, "    <%s vname=\"%s\">", element, name);
        for (int32_t value = 0; value < self->values[var].count; value++) {
            posi_buffer_text(self->out, value ? " " : "\n      <ValueEnum>");
            posi_buffer_text(self->out, posi_names_get(&self->values[var], value));
        }
        posi_buffer_format(self->out, "%s</%s>\n",
                           self->values[var].count ? "</ValueEnum>\n    " : "", element);
    }
}

static posi_status write_table(writer *self, const table *of, posi_error *err)
{
    bool reward = of->var >= self->classic.first_reward;
    const char *element = reward ? "Func" : "CondProb";
    posi_buffer_format(
        self->out, "    <%s>\n      <Var>%s</Var>\n      <Parent>%s", element,
        cell_name(self, posi_classic_cell(of->var, !of->start && is_state(self, of->var))),
        of->nparents ? "" : "null");
    for (int32_t i = 0; i < of->nparents; i++)
        posi_buffer_format(self->out, "%s%s", i ? " " : "", cell_name(self, of->parents[i]));
    posi_buffer_text(self->out, "</Parent>\n      <Parameter type=\"TBL\">\n");
    self->row.amount = 0;
    if (reward)
        POSI_TRY(write_row(self, of));
    POSI_TRY(visit(self, of, 0, err));
    posi_buffer_format(self->out, "      </Parameter>\n    </%s>\n", element);
    return self->out->status;
}

static posi_status write_section(writer *self, const char *name, int32_t count, const table **next,
                                 posi_error *err)
{
    posi_buffer_format(self->out, "  <%s>\n", name);
    for (int32_t i = 0; i < count; i++)
        POSI_TRY(write_table(self, (*next)++, err));
    posi_buffer_format(self->out, "  </%s>\n", name);
    return POSI_OK;
}

static posi_status write_document(writer *self, posi_error *err)
{
    const posi_classic *classic = &self->classic;
    posi_buffer_text(self->out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!--\n");
    posi_classic_describe(classic, "  ", self->out);
    posi_buffer_text(self->out, "-->\n<pomdpx version=\"1.0\">\n  <Discount>");
    posi_buffer_number(self->out, classic->discount);
    posi_buffer_text(self->out, "</Discount>\n  <Variable>\n");
    write_variables(self, classic->first_state, classic->first_observation, "StateVar");
    write_variables(self, classic->first_observation, classic->first_reward, "ObsVar");
    write_variables(self, 0, classic->first_state, "ActionVar");
    write_variables(self, classic->first_reward, classic->nvars, "RewardVar");
    posi_buffer_text(self->out, "  </Variable>\n");
    const table *next = self->tables;
    int32_t nstates = classic->first_observation - classic->first_state;
    POSI_TRY(write_section(self, "InitialStateBelief", nstates, &next, err));
    POSI_TRY(write_section(self, "StateTransitionFunction", nstates, &next, err));
    POSI_TRY(write_section(self, "ObsFunction", classic->first_reward - classic->first_observation,
                           &next, err));
    POSI_TRY(
        write_section(self, "RewardFunction", classic->nvars - classic->first_reward, &next, err));
    posi_buffer_text(self->out, "</pomdpx>\n");
    return self->out->status;
}

posi_status posi_pomdpx_write(const posi_model *model, posi_buffer *out, posi_error *err)
{
    g_auto(writer) self = {.smallest = INFINITY};
    const posi_classic *classic = &self.classic;
    POSI_TRY(posi_classic_init(&self.classic, model, true, err));
    size_t ncells = 2 * (size_t)classic->nvars;
    POSI_TRY(POSI_NEW(self.cells, ncells, err));
    POSI_TRY(POSI_NEW(self.is_parent, ncells, err));
    POSI_TRY(POSI_NEW(self.name_of, ncells, err));
    POSI_TRY(POSI_NEW(self.values, classic->nvars, err));
    posi_unset_all(self.cells, ncells);
    for (int32_t var = classic->first_state; var < classic->first_observation; var++)
        POSI_TRY(measure(&self, var, true, err));
    for (int32_t var = classic->first_state; var < classic->nvars; var++)
        POSI_TRY(measure(&self, var, false, err));
    for (int32_t var = 0; var < classic->nvars; var++)
        POSI_TRY(name_var(&self, var, err));
    self.out = out;
    self.rows = 0;
    POSI_TRY(write_document(&self, err));
    posi_classic_warn(classic, "SARSOP and the POMDPX schema refuse");
    if (self.smallest <= SARSOP_ZERO)
        posi_warn("the export has a probability or a reward as small as %s, and SARSOP reads any "
                  "up to %g in POMDPX as 0; in a .pomdp file, only those below 1e-10",
                  posi_number_brief(self.smallest).text, SARSOP_ZERO);
    return POSI_OK;
}
