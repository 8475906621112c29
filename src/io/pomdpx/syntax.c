/* syntax.c - Elements, attributes and words of a POMDPX document. */
#include "config.h"
#ifdef HAVE_LIBXML2
#include "io/pomdpx/syntax.h"

#include "base/text.h"
#include "io/names.h"

#include <string.h>

bool posi_xml_is(const xmlNode *node, const char *name)
{
    return strcmp((const char *)node->name, name) == 0;
}

posi_span posi_xml_line(const posi_pomdpx *self, long line)
{
    /* A whole document may be one line, so the span stops
     * early to keep this quick. */
    enum { LONGEST = 200 };
    const posi_source *source = self->source;
    uint32_t begin = self->lines[CLAMP(line, 1, self->nlines) - 1], end = begin;
    while (end - begin < LONGEST && !strchr("\r\n", source->text[end]))
        end++;
    while (begin < end && g_ascii_isspace(source->text[begin]))
        begin++;
    return (posi_span){source, begin, end};
}

posi_span posi_xml_span(const posi_pomdpx *self, const xmlNode *node)
{
    return posi_xml_line(self, xmlGetLineNo(node));
}

posi_status posi_xml_only(const posi_pomdpx *self, xmlNode *parent, const char *const *allowed,
                          posi_error *err)
{
    for (xmlNode *child = parent->children; child; child = child->next) {
        if (child->type == XML_TEXT_NODE && !xmlIsBlankNode(child))
            return POSI_XML_REFUSE(parent, "<%s> holds text outside its elements", parent->name);
        if (child->type != XML_ELEMENT_NODE || g_strv_contains(allowed, (const char *)child->name))
            continue;
        g_autofree char *list = g_strjoinv(", ", (char **)allowed);
        return POSI_XML_REFUSE(child, "<%s> cannot hold <%s>; it takes %s", parent->name,
                               child->name, list);
    }
    return POSI_OK;
}

posi_status posi_xml_child(const posi_pomdpx *self, xmlNode *parent, const char *name,
                           bool required, xmlNode **out, posi_error *err)
{
    *out = NULL;
    POSI_XML_EACH (child, parent) {
        if (!posi_xml_is(child, name))
            continue;
        if (*out)
            return POSI_XML_REFUSE(child, "<%s> has a second <%s>", parent->name, name);
        *out = child;
    }
    if (required && !*out)
        return POSI_XML_REFUSE(parent, "<%s> needs a <%s>", parent->name, name);
    return POSI_OK;
}

/* Join the text nodes from `first` on, which comments may separate, and split that at blanks. */
static posi_status split_text(posi_pomdpx *self, const xmlNode *owner, const xmlNode *first,
                              posi_error *err)
{
    size_t length = 0;
    for (const xmlNode *part = first; part; part = part->next) {
        if (part->type == XML_ELEMENT_NODE)
            return POSI_XML_REFUSE(part, "<%s> takes text, not <%s>", owner->name, part->name);
        if (part->type != XML_TEXT_NODE)
            continue;
        size_t size = strlen((const char *)part->content);
        POSI_TRY(POSI_GROW(self->text, length + size + 1, err));
        memcpy(self->text + length, part->content, size + 1);
        length += size;
    }
    self->nwords = 0;
    for (size_t i = 0; i < length; i++) {
        if (g_ascii_isspace(self->text[i])) {
            self->text[i] = '\0';
        } else if (i == 0 || self->text[i - 1] == '\0') {
            POSI_TRY(POSI_APPEND(self->words, self->nwords, err, self->text + i));
        }
    }
    return POSI_OK;
}

posi_status posi_xml_split(posi_pomdpx *self, xmlNode *node, posi_error *err)
{
    return split_text(self, node, node->children, err);
}

/* Make the words one, with a blank between each two. */
static void join_words(posi_pomdpx *self)
{
    if (self->nwords < 2)
        return;
    char *end = self->words[0] + strlen(self->words[0]);
    for (size_t i = 1; i < self->nwords; i++) {
        size_t length = strlen(self->words[i]);
        *end++ = ' ';
        memmove(end, self->words[i], length + 1);
        end += length;
    }
    self->nwords = 1;
}

posi_status posi_pomdpx_split_names(posi_pomdpx *self, xmlNode *node, posi_error *err)
{
    POSI_TRY(posi_xml_split(self, node, err));
    if (self->nwords < 2)
        return POSI_OK;
    join_words(self);
    bool declared = posi_index_find(&self->names, self->words[0], strlen(self->words[0]) + 1) >= 0;
    return declared ? POSI_OK : posi_xml_split(self, node, err);
}

posi_status posi_xml_attribute(posi_pomdpx *self, xmlNode *node, const char *name, const char **out,
                               posi_error *err)
{
    const xmlAttr *attribute = xmlHasProp(node, (const xmlChar *)name);
    POSI_TRY(split_text(self, node, attribute ? attribute->children : NULL, err));
    if (self->nwords == 0)
        return POSI_XML_REFUSE(node, "<%s> needs the attribute %s", node->name, name);
    join_words(self);
    *out = self->words[0];
    return POSI_OK;
}

posi_status posi_pomdpx_find(const posi_pomdpx *self, const xmlNode *node, const char *name,
                             int32_t *var, posi_error *err)
{
    int32_t id = posi_index_find(&self->names, name, strlen(name) + 1);
    if (id >= 0) {
        *var = self->vars[id];
        return POSI_OK;
    }
    POSI_XML_REFUSE(node, "<Variable> declares no %s", name);
    posi_guess guess = {.word = name};
    for (id = 0; id < self->names.count; id++) {
        const char *declared = posi_names_get(&self->names, id);
        if (g_str_has_prefix(declared, name) && declared[strlen(name)] == ' ')
            return posi_error_note(
                err, "blanks separate the names in a list; if this is \"%s\", rename it", declared);
        posi_guess_offer(&guess, declared);
    }
    return guess.best ? posi_error_note(err, "did you mean %s?", guess.best) : err->status;
}
#endif
