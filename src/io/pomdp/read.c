/* read.c - What the statements of a .pomdp file mean. */
#include "base/limits.h"
#include "base/process.h"
#include "base/text.h"
#include "base/vector.h"
#include "io/classic/factor.h"
#include "io/names.h"
#include "io/pomdp/syntax.h"

#include <string.h>

typedef posi_pomdp_word word;
typedef posi_pomdp_statement statement;

enum { STATES, ACTIONS, OBSERVATIONS, DOMAINS, MOST_FIELDS = 4 };
static const char *const singular[DOMAINS] = {"state", "action", "observation"};

typedef struct {
    posi_index names; /* without NULs; empty if only a count was given */
    posi_set *set;
    posi_place place;
    int32_t size, var;
} domain;

/* What a T, O or R statement indexes. */
typedef struct {
    posi_factor *factor;
    int32_t nfields;
    int32_t domains[MOST_FIELDS], columns[MOST_FIELDS];
    const char *form;
} table;

typedef enum {
    DIALECT_CASE,
    DIALECT_COLON,
    DIALECT_NUMBER,
    DIALECT_RESERVED,
    DIALECT_ORDER,
    DIALECT_OO,
    DIALECT_OTHER /* reported each time */
} dialect;

typedef struct {
    const posi_source *source;
    posi_tabular model;
    domain domains[DOMAINS];
    table t, o, oo, r;
    posi_factor *first;
    double *start, *numbers;
    bool has_discount, has_values, has_start, has_entries, has_reset, costs;
    unsigned warned;
} reader;

static void reader_clear(reader *self)
{
    posi_tabular_clear(&self->model);
    for (int i = 0; i < DOMAINS; i++) {
        posi_index_clear(&self->domains[i].names);
        posi_set_unref(self->domains[i].set);
    }
    POSI_FREE(self->start, self->numbers);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reader, reader_clear)

static posi_span span_of(const reader *self, word w)
{
    return (posi_span){self->source, w.begin, w.end};
}

/* The arguments of %.*s. */
#define SPELT(w) (int)MIN((w).end - (w).begin, 100), self->source->text + (w).begin
#define REFUSE(w, ...) posi_fail_at(err, span_of(self, w), POSI_EINPUT, __VA_ARGS__)

static void warn(reader *self, dialect kind, word w, const char *message)
{
    if (kind == DIALECT_OTHER || !(self->warned & 1U << kind))
        posi_warn_at(span_of(self, w), "%s", message);
    self->warned |= 1U << kind;
}

static bool is_keyword(reader *self, word w, const char *keyword)
{
    const char *text = self->source->text + w.begin;
    size_t length = w.end - w.begin;
    if (length != strlen(keyword) || g_ascii_strncasecmp(text, keyword, length) != 0)
        return false;
    if (memcmp(text, keyword, length) != 0)
        warn(self, DIALECT_CASE, w, "reading this as a keyword, despite its letter case");
    return true;
}

static bool is_number(word w)
{
    return w.kind == POSI_POMDP_INTEGER || w.kind == POSI_POMDP_NUMBER;
}

static posi_status fail_name(const reader *self, int which, word w, posi_error *err)
{
    const domain *values = &self->domains[which];
    g_autofree char *name = g_strndup(self->source->text + w.begin, w.end - w.begin);
    posi_guess guess = {.word = name};
    for (int32_t i = 0; i < values->names.count; i++)
        posi_guess_offer(&guess, posi_set_label(values->set, i).string);
    REFUSE(w, "there is no %s called %.*s", singular[which], SPELT(w));
    return guess.best ? posi_error_note(err, "did you mean %s?", guess.best) : err->status;
}

static posi_status find_value(const reader *self, int which, word w, int32_t *value,
                              posi_error *err)
{
    const domain *values = &self->domains[which];
    *value = POSI_CELL_ANY;
    if (w.kind == POSI_POMDP_NAME) {
        *value = posi_index_find(&values->names, self->source->text + w.begin, w.end - w.begin);
        return *value < 0 ? fail_name(self, which, w, err) : POSI_OK;
    }
    if (w.kind == POSI_POMDP_NUMBER)
        return REFUSE(w, "expected the %s's name, its index or *, not %.*s", singular[which],
                      SPELT(w));
    if (w.kind == POSI_POMDP_STAR)
        return POSI_OK;
    if (w.number >= values->size)
        return REFUSE(w, "there is no %s %.*s; they are numbered from 0 to %d", singular[which],
                      SPELT(w), values->size - 1);
    *value = (int32_t)w.number;
    return POSI_OK;
}

static posi_status read_numbers(reader *self, const word *words, size_t count, bool probabilities,
                                double *numbers, posi_error *err)
{
    for (size_t i = 0; i < count; i++) {
        word w = words[i];
        if (!is_number(w))
            return REFUSE(w, "expected a number, not %.*s", SPELT(w));
        if (probabilities && (w.number < 0 || w.number > 1 + POSI_SUM_TOLERANCE))
            return REFUSE(w, "the probability %.*s is not between 0 and 1", SPELT(w));
        char first = self->source->text[w.begin];
        if (first == '.' || (probabilities && (first == '+' || first == '-')))
            warn(self, DIALECT_NUMBER, w, "other solvers need this number to start with a digit");
        numbers[i] = w.number;
    }
    return POSI_OK;
}

/* The header */

static posi_status read_setting(reader *self, const statement *s, bool *seen, posi_error *err)
{
    if (s->count > 1)
        return REFUSE(s->words[1],
                      "%.*s: takes one value, so this is out of place; a statement "
                      "needs its colon",
                      SPELT(s->head));
    if (*seen)
        warn(self, DIALECT_OTHER, s->head, "this replaces the earlier setting");
    if (self->first)
        warn(self, DIALECT_ORDER, s->head, "other solvers need this in the header");
    *seen = true;
    return POSI_OK;
}

static posi_status read_discount(reader *self, const statement *s, posi_error *err)
{
    POSI_TRY(read_setting(self, s, &self->has_discount, err));
    POSI_TRY(read_numbers(self, s->words, 1, false, &self->model.discount, err));
    if (self->model.discount < 0 || self->model.discount > 1)
        return REFUSE(s->words[0], "the discount must be between 0 and 1");
    return POSI_OK;
}

static posi_status read_values(reader *self, const statement *s, posi_error *err)
{
    POSI_TRY(read_setting(self, s, &self->has_values, err));
    word w = s->words[0];
    self->costs = is_keyword(self, w, "cost") || is_keyword(self, w, "costs");
    if (is_keyword(self, w, "costs") || is_keyword(self, w, "rewards"))
        warn(self, DIALECT_OTHER, w, "reading this as the singular, which other solvers need");
    else if (!self->costs && !is_keyword(self, w, "reward"))
        return REFUSE(w, "values: takes reward or cost");
    return POSI_OK;
}

static bool lists_indices(const statement *s)
{
    for (size_t i = 0; i < s->count; i++)
        if (s->words[i].kind != POSI_POMDP_INTEGER || s->words[i].number != (double)i)
            return false;
    return s->count > 1;
}

static posi_status read_names(reader *self, const statement *s, int which, posi_error *err)
{
    domain *values = &self->domains[which];
    g_auto(posi_arena) arena = {0};
    POSI_SCRATCH(posi_label, labels, s->count, err);
    for (size_t i = 0; i < s->count; i++) {
        word w = s->words[i];
        if (w.kind != POSI_POMDP_NAME)
            return REFUSE(w, "%ss: takes one count, or names that start with a letter",
                          singular[which]);
        char *name = posi_arena_text(&arena, self->source->text + w.begin, w.end - w.begin, err);
        if (!name)
            return err->status;
        int32_t id;
        bool added;
        POSI_TRY(posi_index_add(&values->names, name, w.end - w.begin, &id, &added, err));
        if (!added)
            return REFUSE(w, "the %s %s is listed twice", singular[which], name);
        if (!posi_name_allowed(POSI_NAMES_CLASSIC, name))
            warn(self, DIALECT_RESERVED, w,
                 "other solvers reserve this word; reading it as a name");
        labels[i] = (posi_label){.type = POSI_LABEL_STRING, .string = name};
    }
    return posi_set_new(labels, (int64_t)s->count, &values->set, err);
}

static posi_status read_domain(reader *self, const statement *s, int which, posi_error *err)
{
    domain *values = &self->domains[which];
    if (values->set)
        return REFUSE(s->head, "the %ss are declared twice", singular[which]);
    if (self->first)
        return REFUSE(s->head, "move %ss: above start:, T:, O: and R:", singular[which]);
    bool counted = s->count == 1 && s->words[0].kind == POSI_POMDP_INTEGER;
    double size = counted ? s->words[0].number : (double)s->count;
    if (size < 1)
        return REFUSE(s->words[0], "there must be at least one %s", singular[which]);
    if (size > POSI_MAX_SET)
        return posi_fail_at(err, span_of(self, s->head), POSI_ELIMIT,
                            "there are more than %d %ss, the limit", POSI_MAX_SET, singular[which]);
    values->size = (int32_t)size;
    values->place = posi_span_place(span_of(self, s->head));
    if (lists_indices(s))
        warn(self, DIALECT_OTHER, s->head, "reading this list of numerals as their count");
    else if (!counted)
        return read_names(self, s, which, err);
    return posi_set_range(0, values->size, &values->set, err);
}

static posi_status declare(reader *self, int which, posi_kind kind, const char *name,
                           posi_error *err)
{
    domain *values = &self->domains[which];
    return posi_draft_declare(self->model.draft, kind, name, 0, values->set, values->place,
                              &values->var, err);
}

static posi_status add_table(reader *self, posi_stage stage, int32_t width, const int32_t *vars,
                             const char *title, posi_factor **out, posi_error *err)
{
    POSI_TRY(
        posi_tabular_add(&self->model, stage, width, stage != POSI_STAGE_REWARD, vars, out, err));
    (*out)->title = title;
    return POSI_OK;
}

/* End the header. Without observations the file is an MDP, whose state is visible. */
static posi_status begin_body(reader *self, word where, posi_error *err)
{
    if (self->first)
        return POSI_OK;
    for (int which = STATES; which <= ACTIONS; which++)
        if (!self->domains[which].set)
            return REFUSE(where, "the header has no %ss: line, which must come first",
                          singular[which]);
    bool hidden = self->domains[OBSERVATIONS].set;
    POSI_TRY(declare(self, STATES, hidden ? POSI_HIDDEN : POSI_VISIBLE, "s", err));
    POSI_TRY(declare(self, ACTIONS, POSI_ACTION, "a", err));
    if (hidden)
        POSI_TRY(declare(self, OBSERVATIONS, POSI_FEEDBACK, "o", err));
    int32_t s = self->domains[STATES].var, size = self->domains[STATES].size;
    int32_t vars[] = {self->domains[ACTIONS].var, s, posi_draft_var(self->model.draft, s)->link,
                      self->domains[OBSERVATIONS].var};
    self->t = (table){NULL, 3, {ACTIONS, STATES, STATES}, {0, 1, 2}, "T: action : state : next"};
    self->o = (table){
        NULL, 3, {ACTIONS, STATES, OBSERVATIONS}, {0, 2, 3}, "O: action : next : observation"};
    self->r =
        (table){NULL,
                3 + hidden,
                {ACTIONS, STATES, STATES, OBSERVATIONS},
                {0, 1, 2, 3},
                hidden ? "R: action : state : next : observation" : "R: action : state : next"};
    self->oo = self->r;
    self->oo.form = "OO: action : state : next : observation";
    POSI_TRY(add_table(self, POSI_STAGE_START, 1, &s, "start", &self->first, err));
    POSI_TRY(add_table(self, POSI_STAGE_MOVE, 3, vars, "T", &self->t.factor, err));
    POSI_TRY(add_table(self, POSI_STAGE_REWARD, 3 + hidden, vars, "R", &self->r.factor, err));
    if (hidden) {
        POSI_TRY(add_table(self, POSI_STAGE_MOVE, 4, vars, "O", &self->o.factor, err));
        self->o.factor->unnamed = s;
        self->oo.factor = self->o.factor;
    }
    POSI_TRY(POSI_NEW(self->start, size, err));
    for (int32_t i = 0; i < size; i++)
        self->start[i] = 1.0 / size;
    return POSI_OK;
}

/* The start belief */

static posi_status read_start_states(reader *self, const statement *s, bool include,
                                     posi_error *err)
{
    int32_t size = self->domains[STATES].size, count = 0;
    for (int32_t i = 0; i < size; i++)
        self->start[i] = !include;
    for (size_t k = 0; k < s->count; k++) {
        int32_t state;
        POSI_TRY(find_value(self, STATES, s->words[k], &state, err));
        if (state == POSI_CELL_ANY)
            return REFUSE(s->words[k], "list the states here, or write start: uniform");
        self->start[state] = include;
    }
    for (int32_t i = 0; i < size; i++)
        count += self->start[i] > 0;
    if (count == 0)
        return REFUSE(s->head, "this leaves no state to start in");
    posi_divide(self->start, size, count);
    return POSI_OK;
}

static posi_status read_start(reader *self, const statement *s, posi_error *err)
{
    POSI_TRY(begin_body(self, s->head, err));
    if (self->has_start)
        return REFUSE(s->head, "there is already a start: statement; keep one");
    if (self->has_reset)
        return REFUSE(s->head, "move start: above the T: statements that reset to it");
    if (self->has_entries)
        warn(self, DIALECT_ORDER, s->head, "other solvers need start: above T:, O: and R:");
    self->has_start = true;
    self->first->offset = s->head.begin;
    const domain *states = &self->domains[STATES];
    word w = s->words[0];
    if (s->qualifier.end)
        return read_start_states(self, s, is_keyword(self, s->qualifier, "include"), err);
    if (s->count == 1 && is_keyword(self, w, "uniform")) {
        if (posi_index_find(&states->names, self->source->text + w.begin, w.end - w.begin) >= 0)
            return REFUSE(w, "a state has this name too; rename it, or use start include:");
        return POSI_OK;
    }
    if (!is_number(w) && s->count > 1)
        warn(self, DIALECT_OTHER, s->head, "reading several names after start: as start include:");
    if (!is_number(w) ||
        (s->count == 1 && w.kind == POSI_POMDP_INTEGER && (states->size > 1 || w.number == 0)))
        return read_start_states(self, s, true, err);
    if (s->count != (size_t)states->size)
        return REFUSE(s->head, "start: needs %d probabilities, one for each state, but has %zu",
                      states->size, s->count);
    return read_numbers(self, s->words, s->count, true, self->start, err);
}

/* T, O and R */

static posi_status read_keyword(reader *self, const table *to, const statement *s,
                                const int32_t *cells, posi_error *err)
{
    word w = s->words[s->nfields];
    size_t open = to->nfields - s->nfields;
    int32_t size = self->domains[to->domains[to->nfields - 1]].size;
    uint32_t offset = s->head.begin;
    if (to != &self->r && open > 0 && is_keyword(self, w, "uniform"))
        return posi_factor_set(to->factor, cells, 1.0 / size, offset, err);
    if (to != &self->r && open == 2 && size == self->domains[STATES].size &&
        is_keyword(self, w, "identity")) {
        if (to != &self->t)
            warn(self, DIALECT_OTHER, w, "other solvers take identity only in T:");
        return posi_factor_set_identity(to->factor, cells, size, offset, err);
    }
    if (to == &self->t && open == 1 && is_keyword(self, w, "reset")) {
        self->has_reset = true;
        return posi_factor_set_block(to->factor, self->model.draft, cells, self->start, offset,
                                     err);
    }
    REFUSE(w, "expected a number, not %.*s", SPELT(w));
    return posi_error_note(err, "uniform stands for a row or a matrix of T or O, identity for a "
                                "square matrix, and reset for a row of T");
}

static posi_status read_entries(reader *self, const table *to, statement s, posi_error *err)
{
    if (!to->factor)
        return REFUSE(s.head, "the header has no observations: line, which must come first");
    self->has_entries = true;
    if (to->factor->count == 0)
        to->factor->offset = s.head.begin;
    size_t full = to->nfields;
    if (s.nfields == full + 1 && s.count == s.nfields) {
        s.nfields--;
        warn(self, DIALECT_COLON, s.words[full],
             "ignoring the colon before this number and "
             "others like it, which other solvers refuse");
    }
    if (s.nfields > full || s.nfields + 2 < full)
        return REFUSE(s.head, "expected from %zu to %zu of the fields in %s, not %zu", full - 2,
                      full, to->form, s.nfields);
    int32_t cells[MOST_FIELDS] = {POSI_CELL_ANY, POSI_CELL_ANY, POSI_CELL_ANY, POSI_CELL_ANY};
    size_t wanted = 1, count = s.count - s.nfields;
    for (size_t i = 0; i < s.nfields; i++)
        POSI_TRY(find_value(self, to->domains[i], s.words[i], &cells[to->columns[i]], err));
    for (size_t i = s.nfields; i < full; i++) {
        cells[to->columns[i]] = POSI_CELL_EACH;
        wanted *= self->domains[to->domains[i]].size;
    }
    const word *data = s.words + s.nfields;
    if (count == 1 && data->kind == POSI_POMDP_NAME)
        return read_keyword(self, to, &s, cells, err);
    POSI_TRY(POSI_GROW(self->numbers, count + 1, err));
    POSI_TRY(read_numbers(self, data, count, to != &self->r, self->numbers, err));
    if (count != wanted) {
        REFUSE(s.head, "this statement needs %zu number%s, but has %zu", wanted,
               wanted == 1 ? "" : "s", count);
        return posi_error_note(err, "there is one for each value of the fields left out of %s",
                               to->form);
    }
    if (count == 1)
        return posi_factor_set(to->factor, cells, self->numbers[0], s.head.begin, err);
    return posi_factor_set_block(to->factor, self->model.draft, cells, self->numbers, s.head.begin,
                                 err);
}

static const table *find_table(reader *self, word head)
{
    if (is_keyword(self, head, "T"))
        return &self->t;
    if (is_keyword(self, head, "O"))
        return &self->o;
    if (is_keyword(self, head, "R"))
        return &self->r;
    if (!is_keyword(self, head, "OO"))
        return NULL;
    warn(self, DIALECT_OO, head,
         "reading OO: as action : state : next : observation, which other "
         "solvers refuse");
    if (self->o.factor)
        self->o.factor->unnamed = -1;
    return &self->oo;
}

static posi_status read_statement(void *context, const statement *s, posi_error *err)
{
    static const char *const heads[] = {"states",   "actions", "observations",
                                        "discount", "values",  "start"};
    reader *self = context;
    POSI_TRY(posi_poll(err));
    const table *to = find_table(self, s->head);
    if (to) {
        POSI_TRY(begin_body(self, s->head, err));
        return read_entries(self, to, *s, err);
    }
    size_t which = 0;
    while (which < G_N_ELEMENTS(heads) && !is_keyword(self, s->head, heads[which]))
        which++;
    if (which == G_N_ELEMENTS(heads)) {
        REFUSE(s->head, "%.*s: is not a statement of the .pomdp format", SPELT(s->head));
        return posi_error_note(err, "those are discount, values, states, actions, observations, "
                                    "start, T, O and R; a comment starts with #");
    }
    if (s->nfields > 1)
        return REFUSE(s->head, "%s: has no value, or a second colon", heads[which]);
    if (which < DOMAINS)
        return read_domain(self, s, (int)which, err);
    if (is_keyword(self, s->head, "start"))
        return read_start(self, s, err);
    return is_keyword(self, s->head, "values") ? read_values(self, s, err)
                                               : read_discount(self, s, err);
}

posi_status posi_pomdp_read(const posi_source *source, const posi_load_options *options,
                            posi_model **out, posi_error *err)
{
    g_auto(reader) self = {.source = source, .model.discount = 1};
    POSI_TRY(posi_tabular_begin(&self.model, source, err));
    POSI_TRY(posi_pomdp_parse(source, read_statement, &self, err));
    POSI_TRY(begin_body(&self, (word){0}, err));
    POSI_TRY(posi_factor_set_block(self.first, self.model.draft, (int32_t[]){POSI_CELL_EACH},
                                   self.start, self.first->offset, err));
    posi_factor *rewards = self.r.factor;
    for (int32_t i = 0; self.costs && i < rewards->count; i++)
        rewards->numbers[i] = 0 - rewards->numbers[i];
    if (!self.has_discount && !(options && options->has_discount))
        posi_warn("%s has no discount: line; taking 1", source->path);
    if (rewards->count == 0)
        posi_warn("%s has no R: statement, so every reward is 0", source->path);
    else if (!self.has_values)
        posi_warn("%s has no values: line; taking the R: numbers as rewards", source->path);
    posi_tabular_read_horizon(&self.model, source->text);
    return posi_tabular_finish(&self.model, source, options, out, err);
}
