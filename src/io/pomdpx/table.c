/* table.c - The two forms of a POMDPX Parameter: entries, and decision diagrams. */
#include "config.h"
#ifdef HAVE_LIBXML2
#include "io/pomdpx/syntax.h"

#include "base/limits.h"
#include "base/process.h"
#include "base/text.h"
#include "io/decimal.h"

#include <string.h>

typedef struct {
    posi_pomdpx *file;
    posi_factor *factor;
    int32_t *cells; /* of the entry or the path being read */
    double *numbers;
    posi_index ids; /* of the templates */
    xmlNode **templates;
    size_t visits;
} filler;

static void filler_clear(filler *fill)
{
    POSI_FREE(fill->cells, fill->numbers);
    posi_index_clear(&fill->ids);
    posi_free(fill->templates);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(filler, filler_clear)

static const posi_var *column_var(const filler *fill, int32_t column)
{
    return posi_draft_var(fill->file->model.draft, fill->factor->vars[column]);
}

static posi_status find_value(const filler *fill, const xmlNode *node, int32_t column,
                              const char *name, int32_t *value, posi_error *err)
{
    const posi_pomdpx *self = fill->file;
    const posi_var *var = column_var(fill, column);
    *value = posi_set_find(var->set, (posi_label){.type = POSI_LABEL_STRING, .string = name});
    if (*value >= 0)
        return POSI_OK;
    /* The schema allows an index, which is clear unless the names could be taken for indices. */
    guint64 index;
    posi_guess guess = {.word = name};
    if (!g_ascii_isdigit(*posi_set_label(var->set, 0).string) &&
        g_ascii_string_to_unsigned(name, 10, 0, var->size - 1, &index, NULL)) {
        posi_warn("%s gives values by their index; counting from 0", self->source->path);
        *value = (int32_t)index;
        return POSI_OK;
    }
    for (int32_t i = 0; i < var->size; i++)
        posi_guess_offer(&guess, posi_set_label(var->set, i).string);
    POSI_XML_REFUSE(node, "%s has no value %s", var->name, name);
    return guess.best ? posi_error_note(err, "did you mean %s?", guess.best) : err->status;
}

/* Read the words that were split last into `numbers`. */
static posi_status read_numbers(filler *fill, const xmlNode *node, double wanted, posi_error *err)
{
    const posi_pomdpx *self = fill->file;
    POSI_TRY(POSI_GROW(fill->numbers, self->nwords + 1, err));
    for (size_t i = 0; i < self->nwords; i++) {
        const char *word = self->words[i];
        double *number = &fill->numbers[i];
        if (!posi_decimal_read(word, strlen(word), '.', number))
            return POSI_XML_REFUSE(node, "expected a number such as 0.25, not %s", word);
        if (fill->factor->ntargets && (*number < 0 || *number > 1 + POSI_SUM_TOLERANCE))
            return POSI_XML_REFUSE(node, "the probability %s is not between 0 and 1", word);
    }
    if ((double)self->nwords != wanted)
        return POSI_XML_REFUSE(node, "<%s> needs %s number%s here, but has %zu", node->name,
                               posi_number_brief(wanted).text, wanted == 1 ? "" : "s",
                               self->nwords);
    return POSI_OK;
}

static posi_status read_instance(filler *fill, xmlNode *node, posi_error *err)
{
    posi_pomdpx *self = fill->file;
    POSI_TRY(posi_xml_split(self, node, err));
    if (self->nwords != (size_t)fill->factor->width)
        return POSI_XML_REFUSE(
            node, "<Instance> needs %d words, one for each parent%s, but has %zu",
            fill->factor->width, fill->factor->ntargets ? " and then the variable" : "",
            self->nwords);
    for (int32_t i = 0; i < fill->factor->width; i++) {
        const char *word = self->words[i];
        if (strcmp(word, "*") == 0 || strcmp(word, "-") == 0)
            fill->cells[i] = *word == '*' ? POSI_CELL_ANY : POSI_CELL_EACH;
        else
            POSI_TRY(find_value(fill, node, i, word, &fill->cells[i], err));
    }
    return POSI_OK;
}

static posi_status read_identity(filler *fill, const xmlNode *node, uint32_t offset,
                                 posi_error *err)
{
    const posi_pomdpx *self = fill->file;
    int32_t count = 0, sizes[2] = {0};
    for (int32_t i = 0; i < fill->factor->width; i++)
        if (fill->cells[i] == POSI_CELL_EACH)
            sizes[count++ % 2] = column_var(fill, i)->size;
    if (count != 2 || sizes[0] != sizes[1])
        return POSI_XML_REFUSE(node, "identity needs two - in <Instance>, for variables with "
                                     "equally many values");
    return posi_factor_set_identity(fill->factor, fill->cells, sizes[0], offset, err);
}

static posi_status read_entry(filler *fill, xmlNode *entry, posi_error *err)
{
    posi_pomdpx *self = fill->file;
    posi_factor *factor = fill->factor;
    const char *name = factor->ntargets ? "ProbTable" : "ValueTable";
    xmlNode *instance, *table = xmlLastElementChild(entry);
    if (!factor->ntargets && table && posi_xml_is(table, "ProbTable")) {
        posi_warn("%s has a <ProbTable> in a reward; reading it as <ValueTable>",
                  self->source->path);
        name = "ProbTable";
    }
    POSI_TRY(posi_xml_only(self, entry, (const char *[]){"Instance", name, NULL}, err));
    POSI_TRY(posi_xml_child(self, entry, "Instance", true, &instance, err));
    POSI_TRY(posi_xml_child(self, entry, name, true, &table, err));
    POSI_TRY(read_instance(fill, instance, err));
    POSI_TRY(posi_xml_split(self, table, err));
    uint32_t offset = posi_xml_span(self, instance).begin;
    const char *keyword = self->nwords == 1 && factor->ntargets ? self->words[0] : "";
    if (strcmp(keyword, "identity") == 0)
        return read_identity(fill, table, offset, err);
    if (strcmp(keyword, "uniform") == 0) {
        double outcomes = 1;
        for (int32_t i = factor->width - factor->ntargets; i < factor->width; i++)
            outcomes *= column_var(fill, i)->size;
        return posi_factor_set(factor, fill->cells, 1 / outcomes, offset, err);
    }
    const posi_draft *draft = self->model.draft;
    POSI_TRY(read_numbers(fill, table, posi_factor_block_size(factor, draft, fill->cells), err));
    return posi_factor_set_block(factor, draft, fill->cells, fill->numbers, offset, err);
}

/* Decision diagrams: each path becomes an entry. */

static posi_status find_column(const filler *fill, const xmlNode *node, int32_t var,
                               int32_t *column, posi_error *err)
{
    const posi_pomdpx *self = fill->file;
    for (*column = 0; *column < fill->factor->width; ++*column)
        if (fill->factor->vars[*column] == var)
            return POSI_OK;
    return POSI_XML_REFUSE(node, "%s is in neither the <Var> nor the <Parent> of this table",
                           var < 0 ? "a reward" : posi_draft_var(self->model.draft, var)->name);
}

/* The column of the variable that `node` names, which the path must not have tested yet. */
static posi_status open_column(const filler *fill, xmlNode *node, int32_t *column, posi_error *err)
{
    posi_pomdpx *self = fill->file;
    const char *name;
    int32_t var;
    POSI_TRY(posi_xml_attribute(self, node, "var", &name, err));
    POSI_TRY(posi_pomdpx_find(self, node, name, &var, err));
    POSI_TRY(find_column(fill, node, var, column, err));
    if (fill->cells[*column] != POSI_CELL_ANY)
        return POSI_XML_REFUSE(node, "%s is tested twice on one path", name);
    return POSI_OK;
}

static posi_status read_persistent(filler *fill, const xmlNode *node, int32_t column,
                                   uint32_t offset, posi_error *err)
{
    const posi_pomdpx *self = fill->file;
    const posi_var *var = column_var(fill, column);
    if (!posi_kind_is_next(var->kind))
        return POSI_XML_REFUSE(node, "only a state variable's vnameCurr can be persistent");
    int32_t before;
    POSI_TRY(find_column(fill, node, var->link, &before, err));
    int32_t known = fill->cells[before];
    for (int32_t value = MAX(known, 0); value < (known < 0 ? var->size : known + 1); value++) {
        fill->cells[before] = fill->cells[column] = value;
        POSI_TRY(posi_factor_set(fill->factor, fill->cells, 1, offset, err));
    }
    fill->cells[before] = known;
    return POSI_OK;
}

static posi_status read_diagram(filler *fill, xmlNode *parent, int32_t depth, posi_error *err);

static posi_status read_abbreviation(filler *fill, xmlNode *node, int32_t depth, posi_error *err)
{
    posi_pomdpx *self = fill->file;
    const char *word;
    POSI_TRY(posi_xml_only(self, node, (const char *[]){NULL}, err));
    POSI_TRY(posi_xml_attribute(self, node, "type", &word, err));
    g_autofree char *type = g_strdup(word);
    if (strcmp(type, "template") == 0) {
        POSI_TRY(posi_xml_attribute(self, node, "idref", &word, err));
        int32_t id = posi_index_find(&fill->ids, word, strlen(word));
        if (id < 0)
            return POSI_XML_REFUSE(node, "this <Parameter> has no <SubDAGTemplate> %s", word);
        return read_diagram(fill, fill->templates[id], depth + 1, err);
    }
    int32_t column;
    uint32_t offset = posi_xml_span(self, node).begin;
    POSI_TRY(open_column(fill, node, &column, err));
    if (strcmp(type, "deterministic") == 0) {
        POSI_TRY(posi_xml_attribute(self, node, "val", &word, err));
        POSI_TRY(find_value(fill, node, column, word, &fill->cells[column], err));
        POSI_TRY(posi_factor_set(fill->factor, fill->cells, 1, offset, err));
    } else if (strcmp(type, "uniform") == 0) {
        double share = 1.0 / column_var(fill, column)->size;
        POSI_TRY(posi_factor_set(fill->factor, fill->cells, share, offset, err));
    } else if (strcmp(type, "persistent") == 0) {
        POSI_TRY(read_persistent(fill, node, column, offset, err));
    } else {
        return POSI_XML_REFUSE(node,
                               "a <SubDAG> is deterministic, persistent, uniform or "
                               "template, not %s",
                               type);
    }
    fill->cells[column] = POSI_CELL_ANY;
    return POSI_OK;
}

static posi_status read_test(filler *fill, xmlNode *node, int32_t depth, posi_error *err)
{
    posi_pomdpx *self = fill->file;
    g_auto(posi_index) taken = {0};
    int32_t column, id;
    POSI_TRY(open_column(fill, node, &column, err));
    POSI_TRY(posi_xml_only(self, node, (const char *[]){"Edge", NULL}, err));
    POSI_XML_EACH (edge, node) {
        const char *name;
        bool added;
        POSI_TRY(posi_xml_attribute(self, edge, "val", &name, err));
        POSI_TRY(find_value(fill, edge, column, name, &fill->cells[column], err));
        POSI_TRY(posi_index_add(&taken, &fill->cells[column], sizeof id, &id, &added, err));
        if (!added)
            return POSI_XML_REFUSE(edge, "this <Node> already has an <Edge> for %s", name);
        POSI_TRY(read_diagram(fill, edge, depth + 1, err));
    }
    fill->cells[column] = POSI_CELL_ANY;
    return POSI_OK;
}

static posi_status read_diagram(filler *fill, xmlNode *parent, int32_t depth, posi_error *err)
{
    /* Templates that use one another can stand for exponentially many paths. */
    enum { MOST_VISITS = 1 << 22 };
    posi_pomdpx *self = fill->file;
    POSI_TRY(posi_poll(err));
    if (depth > POSI_MAX_NESTING || ++fill->visits > MOST_VISITS)
        return posi_fail_at(err, posi_xml_span(self, parent), POSI_ELIMIT,
                            "with its templates written out, this diagram passes the limit of %d "
                            "levels or %d edges",
                            POSI_MAX_NESTING, MOST_VISITS);
    POSI_TRY(
        posi_xml_only(self, parent, (const char *[]){"Node", "Terminal", "SubDAG", NULL}, err));
    xmlNode *node = xmlFirstElementChild(parent);
    if (!node || xmlNextElementSibling(node))
        return POSI_XML_REFUSE(parent, "<%s> needs one <Node>, <Terminal> or <SubDAG>",
                               parent->name);
    if (posi_xml_is(node, "Node"))
        return read_test(fill, node, depth, err);
    if (posi_xml_is(node, "SubDAG"))
        return read_abbreviation(fill, node, depth, err);
    POSI_TRY(posi_xml_split(self, node, err));
    POSI_TRY(read_numbers(fill, node, 1, err));
    return posi_factor_set(fill->factor, fill->cells, fill->numbers[0],
                           posi_xml_span(self, node).begin, err);
}

static posi_status read_dag(filler *fill, xmlNode *node, posi_error *err)
{
    posi_pomdpx *self = fill->file;
    xmlNode *dag;
    POSI_TRY(posi_xml_only(self, node, (const char *[]){"DAG", "SubDAGTemplate", NULL}, err));
    POSI_TRY(posi_xml_child(self, node, "DAG", true, &dag, err));
    POSI_XML_EACH (child, node) {
        if (child == dag)
            continue;
        const char *name;
        int32_t id;
        bool added;
        POSI_TRY(posi_xml_attribute(self, child, "id", &name, err));
        POSI_TRY(posi_index_add(&fill->ids, name, strlen(name), &id, &added, err));
        if (!added)
            return POSI_XML_REFUSE(child, "there is already a <SubDAGTemplate> %s", name);
        POSI_TRY(POSI_GROW(fill->templates, id + 1, err));
        fill->templates[id] = child;
    }
    for (int32_t i = 0; i < fill->factor->width; i++)
        fill->cells[i] = POSI_CELL_ANY;
    return read_diagram(fill, dag, 0, err);
}

posi_status posi_pomdpx_parameter(posi_pomdpx *self, xmlNode *node, posi_factor *factor,
                                  posi_error *err)
{
    g_auto(filler) fill = {.file = self, .factor = factor};
    POSI_TRY(POSI_NEW(fill.cells, factor->width + 1, err));
    const char *type = "TBL";
    if (xmlHasProp(node, (const xmlChar *)"type"))
        POSI_TRY(posi_xml_attribute(self, node, "type", &type, err));
    if (strcmp(type, "DD") == 0)
        return read_dag(&fill, node, err);
    if (strcmp(type, "TBL") != 0)
        return POSI_XML_REFUSE(node, "a <Parameter> must have the type TBL or DD, not %s", type);
    POSI_TRY(posi_xml_only(self, node, (const char *[]){"Entry", NULL}, err));
    POSI_XML_EACH (entry, node) {
        POSI_TRY(posi_poll(err));
        POSI_TRY(read_entry(&fill, entry, err));
    }
    return POSI_OK;
}
#endif
