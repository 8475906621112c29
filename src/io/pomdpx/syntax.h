/* syntax.h - What the parts of the POMDPX reader share. Needs libxml2. */
#ifndef POSI_IO_POMDPX_SYNTAX_H
#define POSI_IO_POMDPX_SYNTAX_H
#include "base/index.h"
#include "io/classic/factor.h"

#include <libxml/tree.h>

typedef struct {
    const posi_source *source;
    uint32_t *lines; /* where each line starts, as libxml2 counts them */
    long nlines;
    posi_tabular model;
    posi_index names;  /* of the file's variables, before and after a step */
    int32_t *vars;     /* by name: the draft's variable, or -1 for a reward */
    posi_index fields; /* the variables' names in the model */
    /* The words of the text that was split last. */
    char *text, **words;
    size_t nwords;
} posi_pomdpx;

/* The elements directly inside another. */
#define POSI_XML_EACH(child, parent)                                                               \
    for (xmlNode * (child) = xmlFirstElementChild(parent); (child);                                \
         (child) = xmlNextElementSibling(child))

bool posi_xml_is(const xmlNode *node, const char *name);
posi_span posi_xml_line(const posi_pomdpx *self, long line);
posi_span posi_xml_span(const posi_pomdpx *self, const xmlNode *node);
#define POSI_XML_REFUSE(node, ...)                                                                 \
    posi_fail_at(err, posi_xml_span(self, node), POSI_EINPUT, __VA_ARGS__)

/* Refuse text directly inside `parent`, and elements that the NULL-ended `allowed` lacks. */
posi_status posi_xml_only(const posi_pomdpx *self, xmlNode *parent, const char *const *allowed,
                          posi_error *err);
/* The one child of this name. If it is not `required`, it may be missing, which gives NULL. */
posi_status posi_xml_child(const posi_pomdpx *self, xmlNode *parent, const char *name,
                           bool required, xmlNode **out, posi_error *err);
/* Split an element's text into `words`. */
posi_status posi_xml_split(posi_pomdpx *self, xmlNode *node, posi_error *err);
/* The same for a list of variables, unless all of it is one name that has blanks. */
posi_status posi_pomdpx_split_names(posi_pomdpx *self, xmlNode *node, posi_error *err);
/* A required attribute, with single blanks between its words; valid until the next split. */
posi_status posi_xml_attribute(posi_pomdpx *self, xmlNode *node, const char *name, const char **out,
                               posi_error *err);
/* The draft's variable of a name, or -1 for a reward variable. */
posi_status posi_pomdpx_find(const posi_pomdpx *self, const xmlNode *node, const char *name,
                             int32_t *var, posi_error *err);
/* Fill a table from its Parameter element. */
posi_status posi_pomdpx_parameter(posi_pomdpx *self, xmlNode *node, posi_factor *factor,
                                  posi_error *err);

#endif
