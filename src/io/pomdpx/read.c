/* read.c - A POMDPX document's variables and sections. */
#include "config.h"
#include "io/model_file.h"

#ifdef HAVE_LIBXML2
#include "base/limits.h"
#include "io/decimal.h"
#include "io/names.h"
#include "io/pomdpx/syntax.h"

#include <libxml/parser.h>
#include <pthread.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlDoc, xmlFreeDoc)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlParserCtxt, xmlFreeParserCtxt)

static void posi_pomdpx_clear(posi_pomdpx *self)
{
    posi_tabular_clear(&self->model);
    posi_index_clear(&self->names);
    posi_index_clear(&self->fields);
    POSI_FREE(self->lines, self->vars, self->text, self->words);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_pomdpx, posi_pomdpx_clear)

/* Variables */

static posi_status add_value(const posi_pomdpx *self, const xmlNode *node, posi_index *values,
                             const char *name, posi_error *err)
{
    int32_t id;
    bool added;
    if (strcmp(name, "*") == 0 || strcmp(name, "-") == 0)
        return POSI_XML_REFUSE(node, "%s stands for all values, so it cannot name one", name);
    POSI_TRY(posi_index_add(values, name, strlen(name) + 1, &id, &added, err));
    return added ? POSI_OK : POSI_XML_REFUSE(node, "the value %s is listed twice", name);
}

static posi_status read_set(posi_pomdpx *self, xmlNode *variable, char prefix, posi_set **out,
                            posi_error *err)
{
    POSI_TRY(posi_xml_only(self, variable, (const char *[]){"ValueEnum", "NumValues", NULL}, err));
    xmlNode *node = xmlFirstElementChild(variable);
    if (!node || xmlNextElementSibling(node))
        return POSI_XML_REFUSE(variable, "<%s> needs one <ValueEnum> or <NumValues>",
                               variable->name);
    POSI_TRY(posi_xml_split(self, node, err));
    guint64 size = self->nwords;
    bool counted = posi_xml_is(node, "NumValues");
    if (counted &&
        (size != 1 || !g_ascii_string_to_unsigned(self->words[0], 10, 1, G_MAXUINT64, &size, NULL)))
        return POSI_XML_REFUSE(node, "<NumValues> needs one whole number, at least 1");
    if (size > POSI_MAX_SET)
        return posi_fail_at(err, posi_xml_span(self, node), POSI_ELIMIT,
                            "this variable has more than %d values, the limit", POSI_MAX_SET);
    g_auto(posi_index) values = {0};
    for (int32_t i = 0; i < (int32_t)size; i++) {
        char name[16];
        g_snprintf(name, sizeof name, "%c%d", prefix, i);
        POSI_TRY(add_value(self, node, &values, counted ? name : self->words[i], err));
    }
    if (posi_names_set(&values, out, err) != POSI_OK)
        return posi_error_locate(err, posi_xml_span(self, node));
    return POSI_OK;
}

/* Record the name that an attribute gives, as that of a reward until it is told otherwise. */
static posi_status add_name(posi_pomdpx *self, xmlNode *node, const char *attribute, int32_t *id,
                            posi_error *err)
{
    const char *name;
    bool added;
    POSI_TRY(posi_xml_attribute(self, node, attribute, &name, err));
    POSI_TRY(posi_index_add(&self->names, name, strlen(name) + 1, id, &added, err));
    if (!added)
        return POSI_XML_REFUSE(node, "two variables are called %s", name);
    POSI_TRY(POSI_GROW(self->vars, *id + 1, err));
    self->vars[*id] = -1;
    return POSI_OK;
}

static posi_status declare(posi_pomdpx *self, xmlNode *node, posi_kind kind, char prefix,
                           const char *name, int32_t *var, posi_error *err)
{
    g_autoptr(posi_set) set = NULL;
    int32_t id;
    POSI_TRY(read_set(self, node, prefix, &set, err));
    POSI_TRY(posi_names_add(&self->fields, POSI_NAMES_FIELD, name, &id, err));
    return posi_draft_declare(self->model.draft, kind, posi_names_get(&self->fields, id), 0, set,
                              posi_span_place(posi_xml_span(self, node)), var, err);
}

/* What robot_0 and robot_1 have in common; for other pairs, the first name. */
static char *state_name(const char *before, const char *after)
{
    const char *tail = strrchr(before, '_');
    size_t stem = tail ? (size_t)(tail - before) : 0;
    return stem && strncmp(before, after, stem + 1) == 0 ? g_strndup(before, stem)
                                                         : g_strdup(before);
}

static posi_status read_state(posi_pomdpx *self, xmlNode *node, posi_error *err)
{
    int32_t before, after;
    POSI_TRY(add_name(self, node, "vnamePrev", &before, err));
    POSI_TRY(add_name(self, node, "vnameCurr", &after, err));
    const char *seen = "false";
    for (const xmlAttr *attribute = node->properties; attribute; attribute = attribute->next) {
        const char *name = (const char *)attribute->name;
        if (strcmp(name, "fullyObs") == 0)
            POSI_TRY(posi_xml_attribute(self, node, name, &seen, err));
        else if (!attribute->ns && strcmp(name, "vnamePrev") != 0 && strcmp(name, "vnameCurr") != 0)
            return POSI_XML_REFUSE(
                node, "<StateVar> takes vnamePrev, vnameCurr and fullyObs, not %s", name);
    }
    bool visible = g_ascii_strcasecmp(seen, "true") == 0 || strcmp(seen, "1") == 0;
    if (!visible && g_ascii_strcasecmp(seen, "false") != 0 && strcmp(seen, "0") != 0)
        return POSI_XML_REFUSE(node, "fullyObs must be true or false, not %s", seen);
    if (visible && strcmp(seen, "true") != 0)
        posi_warn_at(posi_xml_span(self, node), "reading %s as true, which SARSOP does not", seen);
    g_autofree char *name =
        state_name(posi_names_get(&self->names, before), posi_names_get(&self->names, after));
    POSI_TRY(declare(self, node, visible ? POSI_VISIBLE : POSI_HIDDEN, 's', name,
                     &self->vars[before], err));
    self->vars[after] = posi_draft_var(self->model.draft, self->vars[before])->link;
    return POSI_OK;
}

static posi_status read_variables(posi_pomdpx *self, xmlNode *root, posi_error *err)
{
    static const char *const kinds[] = {"StateVar", "ObsVar", "ActionVar", "RewardVar", NULL};
    xmlNode *section;
    POSI_TRY(posi_xml_child(self, root, "Variable", true, &section, err));
    POSI_TRY(posi_xml_only(self, section, kinds, err));
    POSI_XML_EACH (node, section) {
        if (posi_xml_is(node, "StateVar")) {
            POSI_TRY(read_state(self, node, err));
            continue;
        }
        int32_t id;
        POSI_TRY(add_name(self, node, "vname", &id, err));
        const char *name = posi_names_get(&self->names, id);
        if (posi_xml_is(node, "ObsVar"))
            POSI_TRY(declare(self, node, POSI_FEEDBACK, 'o', name, &self->vars[id], err));
        else if (posi_xml_is(node, "ActionVar"))
            POSI_TRY(declare(self, node, POSI_ACTION, 'a', name, &self->vars[id], err));
    }
    return POSI_OK;
}

/* Sections */

enum {
    BEFORE = 1 << POSI_VISIBLE | 1 << POSI_HIDDEN,
    AFTER = 1 << POSI_NEXT_VISIBLE | 1 << POSI_NEXT_HIDDEN,
    OBSERVED = 1 << POSI_FEEDBACK,
    ANY_KIND = BEFORE | AFTER | OBSERVED | 1 << POSI_ACTION
};

typedef struct {
    const char *name, *target;
    posi_stage stage;
    unsigned targets, parents; /* sets of kinds */
} section_type;

static const section_type sections[] = {
    {"InitialStateBelief", "a vnamePrev", POSI_STAGE_START, BEFORE, BEFORE},
    {"StateTransitionFunction", "a vnameCurr", POSI_STAGE_MOVE, AFTER, ANY_KIND},
    {"ObsFunction", "an ObsVar", POSI_STAGE_MOVE, OBSERVED, ANY_KIND},
    {"RewardFunction", "a RewardVar", POSI_STAGE_REWARD, 0, ANY_KIND}};

typedef struct {
    int32_t count, vars[POSI_MAX_NESTING];
} columns;

/* Add the variables that `node` names, which must be of `kinds`; with no kinds, rewards. */
static posi_status read_columns(posi_pomdpx *self, xmlNode *node, const section_type *type,
                                unsigned kinds, columns *list, posi_error *err)
{
    POSI_TRY(posi_pomdpx_split_names(self, node, err));
    bool parents = posi_xml_is(node, "Parent");
    if (parents && self->nwords == 1 && strcmp(self->words[0], "null") == 0)
        return POSI_OK;
    if (!parents && self->nwords == 0)
        return POSI_XML_REFUSE(node, "<Var> must name %s", type->target);
    for (size_t i = 0; i < self->nwords; i++) {
        const char *name = self->words[i];
        int32_t var;
        POSI_TRY(posi_pomdpx_find(self, node, name, &var, err));
        if (var < 0 && !kinds)
            continue;
        if (var < 0 || !(kinds & 1U << posi_draft_kind(var)))
            return parents
                       ? POSI_XML_REFUSE(node, "%s cannot be a parent in <%s>", name, type->name)
                       : POSI_XML_REFUSE(node, "in <%s>, <Var> must name %s, which %s is not",
                                         type->name, type->target, name);
        for (int32_t k = 0; k < list->count; k++)
            if (list->vars[k] == var)
                return POSI_XML_REFUSE(node, "%s is named twice in this table", name);
        if (list->count == POSI_MAX_NESTING)
            return posi_fail_at(err, posi_xml_span(self, node), POSI_ELIMIT,
                                "this table has more than %d variables, the limit", list->count);
        list->vars[list->count++] = var;
    }
    return POSI_OK;
}

static posi_status read_factor(posi_pomdpx *self, xmlNode *node, const section_type *type,
                               posi_error *err)
{
    xmlNode *var, *parent, *parameter;
    POSI_TRY(posi_xml_only(self, node, (const char *[]){"Var", "Parent", "Parameter", NULL}, err));
    POSI_TRY(posi_xml_child(self, node, "Var", true, &var, err));
    POSI_TRY(posi_xml_child(self, node, "Parent", true, &parent, err));
    POSI_TRY(posi_xml_child(self, node, "Parameter", true, &parameter, err));
    columns list = {0};
    POSI_TRY(read_columns(self, parent, type, type->parents, &list, err));
    int32_t nparents = list.count;
    POSI_TRY(read_columns(self, var, type, type->targets, &list, err));
    posi_factor *factor;
    POSI_TRY(posi_tabular_add(&self->model, type->stage, list.count, list.count - nparents,
                              list.vars, &factor, err));
    factor->title = type->name;
    factor->offset = posi_xml_span(self, var).begin;
    return posi_pomdpx_parameter(self, parameter, factor, err);
}

/* A document whose state is all observed may leave out the initial belief. */
static posi_status start_uniformly(posi_pomdpx *self, posi_error *err)
{
    posi_warn("%s has no <InitialStateBelief>; taking every state as equally likely",
              self->source->path);
    for (int32_t rank = 0; rank < posi_draft_count(self->model.draft, POSI_VISIBLE); rank++) {
        int32_t var = posi_draft_id(POSI_VISIBLE, rank), any = POSI_CELL_ANY;
        posi_factor *factor;
        POSI_TRY(posi_tabular_add(&self->model, POSI_STAGE_START, 1, 1, &var, &factor, err));
        POSI_TRY(posi_factor_set(factor, &any, 1.0 / posi_draft_var(self->model.draft, var)->size,
                                 0, err));
    }
    return POSI_OK;
}

/* Every variable of the kinds that a section draws needs a table among those from `first` on. */
static posi_status check_complete(const posi_pomdpx *self, const xmlNode *node,
                                  const section_type *type, int32_t first, posi_error *err)
{
    g_auto(posi_index) drawn = {0};
    int32_t id;
    for (int32_t f = first; f < self->model.count; f++) {
        const posi_factor *factor = self->model.list[f];
        for (int32_t i = factor->width - factor->ntargets; i < factor->width; i++)
            POSI_TRY(posi_index_add(&drawn, &factor->vars[i], sizeof id, &id, NULL, err));
    }
    for (id = 0; id < self->names.count; id++) {
        int32_t var = self->vars[id];
        if (var >= 0 && type->targets & 1U << posi_draft_kind(var) &&
            posi_index_find(&drawn, &var, sizeof var) < 0)
            return POSI_XML_REFUSE(node, "%s needs a <CondProb> in <%s>",
                                   posi_names_get(&self->names, id), type->name);
    }
    return POSI_OK;
}

static posi_status read_section(posi_pomdpx *self, xmlNode *root, const section_type *type,
                                posi_error *err)
{
    xmlNode *section;
    int32_t first = self->model.count;
    POSI_TRY(posi_xml_child(self, root, type->name, false, &section, err));
    if (section) {
        POSI_TRY(posi_xml_only(self, section,
                               (const char *[]){type->targets ? "CondProb" : "Func", NULL}, err));
        POSI_XML_EACH (node, section)
            POSI_TRY(read_factor(self, node, type, err));
    } else if (type->stage == POSI_STAGE_START &&
               !posi_draft_count(self->model.draft, POSI_HIDDEN)) {
        POSI_TRY(start_uniformly(self, err));
    } else if (type->stage == POSI_STAGE_REWARD) {
        posi_warn("%s has no <RewardFunction>, so every reward is 0", self->source->path);
    }
    return check_complete(self, section ? section : root, type, first, err);
}

static posi_status read_document(posi_pomdpx *self, xmlNode *root, posi_error *err)
{
    const char *const parts[] = {
        "Description",    "Discount",       "Variable",       sections[0].name,
        sections[1].name, sections[2].name, sections[3].name, NULL};
    if (!posi_xml_is(root, "pomdpx"))
        return POSI_XML_REFUSE(root, "the root element is <%s>, not <pomdpx>", root->name);
    POSI_TRY(posi_xml_only(self, root, parts, err));
    xmlNode *node;
    double *discount = &self->model.discount;
    POSI_TRY(posi_xml_child(self, root, "Discount", true, &node, err));
    POSI_TRY(posi_xml_split(self, node, err));
    if (self->nwords != 1 ||
        !posi_decimal_read(self->words[0], strlen(self->words[0]), '.', discount) ||
        *discount < 0 || *discount > 1)
        return POSI_XML_REFUSE(node, "<Discount> needs a number between 0 and 1, such as 0.95");
    POSI_TRY(read_variables(self, root, err));
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        POSI_TRY(read_section(self, root, &sections[i], err));
    return POSI_OK;
}

/* XML */

typedef struct {
    const posi_pomdpx *file;
    posi_error *err;
    bool failed;
} parse_state;

static void fail_parse(xmlParserCtxt *parser, int line, const char *message)
{
    parse_state *state = parser->_private;
    if (state->failed)
        return;
    state->failed = true;
    posi_fail_at(state->err, posi_xml_line(state->file, line), POSI_EINPUT, "%s", message);
}

/* The error's pointer is const only from libxml2 2.12 on. */
static void on_error(void *parser, void *reported)
{
    const xmlError *error = reported;
    if (error->level != XML_ERR_FATAL)
        return;
    g_autofree char *cause = g_utf8_make_valid(error->message ? error->message : "", -1);
    g_autofree char *message =
        g_strdup_printf("this is not well-formed XML: %s", g_strchomp(cause));
    fail_parse(parser, error->line, message);
}

/* Without a document type there are no entities to fetch or expand. */
static void on_doctype(void *context, const xmlChar *name G_GNUC_UNUSED,
                       const xmlChar *public_id G_GNUC_UNUSED,
                       const xmlChar *system_id G_GNUC_UNUSED)
{
    xmlParserCtxt *parser = context;
    fail_parse(parser, parser->input->line,
               "posi reads no document types or entities; remove <!DOCTYPE>");
    xmlStopParser(parser);
}

static posi_status parse(posi_pomdpx *self, xmlDoc **out, posi_error *err)
{
    const posi_source *source = self->source;
    /* libxml2 allocates for itself: a tree takes up to about this many bytes per byte of text. */
    enum { TREE_BYTES = 12 };
    POSI_TRY(posi_memory_check((double)source->length * TREE_BYTES, source->path, err));
    /* XML allows nothing before its declaration, but editors leave blank lines there. */
    uint32_t first = (uint32_t)strspn(source->text, " \t\r\n");
    for (const char *at = source->text + first; at; at = at ? at + 1 : NULL) {
        POSI_TRY(POSI_APPEND(self->lines, self->nlines, err, (uint32_t)(at - source->text)));
        at = strchr(at, '\n');
    }
    if (source->text[first] == '#' || g_ascii_isalpha(source->text[first]))
        return posi_fail_at(
            err, posi_line_span(source, first), POSI_EINPUT,
            "this is not XML; if it is in Cassandra's format, give the file the suffix .pomdp");
    /* Older versions set themselves up on first use, which is not safe in threads. */
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    pthread_once(&started, xmlInitParser);
    g_autoptr(xmlParserCtxt) parser = xmlNewParserCtxt();
    if (!parser)
        return posi_fail(err, POSI_ELIMIT, "no memory to read %s", source->path);
    parse_state state = {self, err, false};
    parser->_private = &state;
    parser->sax->serror = (xmlStructuredErrorFunc)on_error;
    parser->sax->internalSubset = on_doctype;
    *out =
        xmlCtxtReadMemory(parser, source->text + first, (int)(source->length - first), NULL, NULL,
                          XML_PARSE_NONET | XML_PARSE_NOCDATA | XML_PARSE_HUGE |
                              XML_PARSE_BIG_LINES | XML_PARSE_COMPACT);
    if (!*out)
        fail_parse(parser, 1, "this is not an XML document");
    return state.failed ? err->status : POSI_OK;
}

/* From the tree, in which libxml2 has decoded the comments. */
static void read_horizon(posi_pomdpx *self, const xmlNode *first)
{
    for (const xmlNode *node = first; node; node = node->next)
        if (node->type == XML_COMMENT_NODE && node->content)
            posi_tabular_read_horizon(&self->model, (const char *)node->content);
}

posi_status posi_pomdpx_read(const posi_source *source, const posi_load_options *options,
                             posi_model **out, posi_error *err)
{
    g_auto(posi_pomdpx) self = {.source = source};
    g_autoptr(xmlDoc) document = NULL;
    POSI_TRY(parse(&self, &document, err));
    POSI_TRY(posi_tabular_begin(&self.model, source, err));
    POSI_TRY(read_document(&self, xmlDocGetRootElement(document), err));
    read_horizon(&self, document->children);
    g_clear_pointer(&document, xmlFreeDoc);
    return posi_tabular_finish(&self.model, source, options, out, err);
}

#else

posi_status posi_pomdpx_read(const posi_source *source,
                             const posi_load_options *options G_GNUC_UNUSED,
                             posi_model **out G_GNUC_UNUSED, posi_error *err)
{
    return posi_fail(err, POSI_EINPUT,
                     "reading %s needs libxml2; install libxml2-dev and build posi again",
                     source->path);
}

#endif
