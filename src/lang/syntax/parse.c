/* parse.c - One parse from start to end, and the filter between the scanner and the grammar. */
#include "base/process.h"
#include "base/source.h"
#include "grammar/script_parser.h"

#include <string.h>

enum { REFUSED = TOKEN_POSI_SCRIPT_error, END = TOKEN_YYEOF };

bool posi_token_ends_value(const posi_token *token)
{
    int kind = token->kind;
    return kind == TOKEN_NAME || kind == TOKEN_NUMBER || kind == TOKEN_STRING ||
           kind == TOKEN_BOOL || kind == ')' || kind == ']' || kind == '}' || kind == '\'';
}

static const posi_token *peek(posi_parser *parser)
{
    posi_token *token = &parser->ahead;
    if (parser->has_ahead)
        return token;
    *token = (posi_token){.span.source = parser->tree->source};
    token->kind = posi_scanner_next(token, parser->scanner);
    token->starts_line = parser->line_is_empty;
    parser->line_is_empty = false;
    parser->has_ahead = true;
    /* Trailing blank lines and comments are a poor place to point at. */
    if (token->kind == END)
        token->span.begin = token->span.end = parser->current.span.end;
    return token;
}

static void absorb_next(posi_parser *parser, int merged_kind)
{
    parser->current.kind = merged_kind;
    parser->current.span.end = parser->ahead.span.end;
    parser->has_ahead = false;
}

/* A reserved word means something else where it names a field, and in a few pairs. */
static void classify_keyword(posi_parser *parser)
{
    posi_token *token = &parser->current;
    int before = parser->previous.kind;
    if (before == '.') {
        token->kind = TOKEN_NAME;
        token->text = token->keyword;
        token->keyword = NULL;
        return;
    }
    const posi_token *next = peek(parser);
    if (next->kind == REFUSED)
        token->kind = REFUSED;
    else if (next->kind == '=' && (before == '(' || before == ',' || before == '{'))
        token->kind = TOKEN_LABEL;
    else if (token->kind == TOKEN_ELSE && next->kind == TOKEN_IF)
        absorb_next(parser, TOKEN_ELSE_IF);
    else if (token->kind == TOKEN_NOT && next->kind == TOKEN_IN)
        absorb_next(parser, TOKEN_NOT_IN);
    else if (token->kind == TOKEN_RETURN && !next->starts_line && next->kind != '}' &&
             next->kind != ';' && next->kind != END)
        token->kind = TOKEN_RETURN_VALUE;
}

static bool open_bracket(posi_parser *parser)
{
    const posi_token *token = &parser->current;
    bool follows_value = posi_token_ends_value(&parser->previous);
    if (token->kind != '{' && follows_value && token->starts_line) {
        posi_fail_at(parser->err, token->span, POSI_EINPUT,
                     "a '%c' that starts a line does not %s what is on the line above", token->kind,
                     token->kind == '(' ? "call" : "index");
        posi_error_note(parser->err, "%s",
                        parser->openers[parser->depth].is_block
                            ? "move it up to that line; a statement starts with a keyword or a name"
                            : "if it starts a new item, end the line above with a comma");
        return false;
    }
    if (parser->depth == POSI_MAX_NESTING)
        return posi_syntax_too_deep(parser, token->span);
    parser->openers[++parser->depth] =
        (posi_opener){.span = token->span, .is_list = token->kind == '[' && !follows_value};
    return true;
}

/* A closer is handed to the grammar before its opener is forgotten, so an error can name both. */
static void close_bracket(posi_parser *parser)
{
    const posi_token *closer = &parser->current;
    if (parser->depth == 0)
        return;
    const posi_opener *opener = &parser->openers[parser->depth--];
    if (!parser->misaligned.source && opener->is_block && closer->starts_line &&
        posi_parser_indent(closer->span) < posi_parser_indent(opener->span))
        parser->misaligned = opener->span;
}

static void note_binary_sign(posi_parser *parser)
{
    const posi_token *sign = &parser->current;
    const posi_opener *opener = &parser->openers[parser->depth];
    if (opener->is_block && sign->starts_line) {
        parser->leading_sign = sign->span;
        parser->leading_sign_block = opener->span.begin;
    }
    if (opener->is_list && parser->previous.span.end < sign->span.begin &&
        !g_ascii_isspace(sign->span.source->text[sign->span.end]))
        posi_parser_warn(parser, sign->span,
                         "this sign joins two values into one item of the list; for two items add "
                         "a comma, and for one put a space after the sign");
}

static int advance(posi_parser *parser)
{
    posi_token *token = &parser->current;
    if (token->kind == ')' || token->kind == ']' || token->kind == '}')
        close_bracket(parser);
    parser->previous = *token;
    *token = *peek(parser);
    parser->has_ahead = false;
    token->starts_statement =
        token->starts_line || parser->previous.kind == '{' || parser->previous.kind == ';';
    if (token->keyword)
        classify_keyword(parser);
    if ((token->kind == '(' || token->kind == '[' || token->kind == '{') && !open_bracket(parser))
        return REFUSED;
    if ((token->kind == '+' || token->kind == '-') && posi_token_ends_value(&parser->previous))
        note_binary_sign(parser);
    if (++parser->ntokens % 65536 == 0 && posi_poll(parser->err) != POSI_OK)
        return REFUSED;
    return token->kind;
}

int posi_script_lex(POSI_SCRIPT_STYPE *value, posi_span *span, posi_parser *parser)
{
    if (!parser->started) {
        parser->started = true;
        *span = (posi_span){.source = parser->tree->source};
        return parser->mode == POSI_PARSE_SCRIPT ? TOKEN_SCRIPT : TOKEN_EXPRESSION;
    }
    int kind = advance(parser);
    value->TOKEN_NAME = parser->current;
    *span = parser->current.span;
    return kind;
}

static posi_status check_encoding(const posi_source *source, posi_error *err)
{
    const char *bad;
    if (g_utf8_validate_len(source->text, source->length, &bad))
        return POSI_OK;
    uint32_t at = (uint32_t)(bad - source->text);
    posi_fail_at(err, (posi_span){source, at, at + 1}, POSI_EINPUT,
                 "this is not UTF-8 text: it has the byte 0x%02X here", (unsigned char)*bad);
    return posi_error_note(err, "if it is a script, save it with the encoding UTF-8");
}

/* Run `job` on a parser that is ready to scan `source`, and hand over the tree if it succeeds. */
static posi_status with_parser(const posi_source *source, posi_parse_mode mode,
                               int (*job)(posi_parser *), posi_tree **out, posi_error *err)
{
    *out = NULL;
    POSI_TRY(check_encoding(source, err));
    POSI_SCRATCH(char, text, source->length + 2, err);
    POSI_SCRATCH(posi_parser, parser, 1, err);
    memcpy(text, source->text, source->length);

    g_autoptr(posi_tree) tree = g_atomic_rc_box_new0(posi_tree);
    tree->source = posi_source_ref(source);
    tree->main = (posi_function){.span = {source, 0, (uint32_t)source->length},
                                 .tree = tree,
                                 .self_slot = -1,
                                 .step_slot = -1};
    parser->tree = tree;
    parser->err = err;
    parser->mode = mode;
    parser->line_is_empty = parser->openers[0].is_block = true;

    posi_scanner_open(parser, text);
    int failed = job(parser);
    posi_scanner_close(parser);
    if (failed)
        return err->status;
    *out = g_steal_pointer(&tree);
    return POSI_OK;
}

static int parse_and_warn(posi_parser *parser)
{
    if (posi_script_parse(parser))
        return 1;
    for (int32_t i = 0; i < parser->nwarnings; i++)
        posi_warn_at(parser->warnings[i].span, "%s", parser->warnings[i].text);
    return 0;
}

posi_status posi_tree_parse(const posi_source *source, posi_parse_mode mode, posi_tree **out,
                            posi_error *err)
{
    return with_parser(source, mode, parse_and_warn, out, err);
}

static int stop_at_end(posi_parser *parser)
{
    bool ran_out = posi_script_parse(parser) && parser->current.kind == END;
    /* A last name alone is a finished expression, though as a statement it would need more. */
    bool wants_more =
        parser->depth > 0 || !posi_token_ends_value(&parser->previous) || parser->lacks_else;
    return ran_out && wants_more && parser->previous.kind != END ? 0 : 1;
}

bool posi_tree_unfinished(const posi_source *source)
{
    for (posi_parse_mode mode = POSI_PARSE_SCRIPT; mode <= POSI_PARSE_EXPRESSION; mode++) {
        g_auto(posi_error) err = {0};
        g_autoptr(posi_tree) tree = NULL;
        with_parser(source, mode, stop_at_end, &tree, &err);
        if (tree)
            return true;
    }
    return false;
}

bool posi_tree_is_expression(const posi_source *source)
{
    g_auto(posi_error) err = {0};
    g_autoptr(posi_tree) tree = NULL;
    return with_parser(source, POSI_PARSE_EXPRESSION, posi_script_parse, &tree, &err) == POSI_OK;
}
