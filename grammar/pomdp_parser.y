/* pomdp_parser.y - The statements of Cassandra's .pomdp format.
 * All have one shape. How many fields and numbers each one takes depends on the header, so the
 * reader checks that, and can say what is missing in the file's own names. */
%require "3.8"
%expect 0
%define api.prefix {posi_pomdp_yy}
%define api.token.prefix {POMDP_}
%define api.pure full
%define api.value.type {posi_pomdp_word}
%define parse.error custom
%parse-param {posi_pomdp_parser *parser}
%param {void *scanner}

%code requires {
#include "io/pomdp/syntax.h"
}

%code provides {
int posi_pomdp_yylex(posi_pomdp_word *word, void *scanner);
}

%code {
#include <string.h>

static void yyerror(posi_pomdp_parser *parser, void *scanner G_GNUC_UNUSED, const char *message)
{
    posi_fail(parser->err, POSI_ELIMIT, "%s: %s", parser->source->path, message);
}

static posi_status push(posi_pomdp_parser *parser, posi_pomdp_word word)
{
    posi_pomdp_statement *statement = &parser->statement;
    POSI_TRY(POSI_GROW(statement->words, statement->count + 1, parser->err));
    statement->words[statement->count++] = word;
    return POSI_OK;
}

static void begin(posi_pomdp_parser *parser, posi_pomdp_word head, posi_pomdp_word qualifier)
{
    parser->statement = (posi_pomdp_statement){head, qualifier, parser->statement.words, 0, 0};
}

#define TRY(call) if ((call) != POSI_OK) YYABORT
}

%token HEAD  /* a name that a colon follows and none precedes */
%token START /* the first word of `start include:` and `start exclude:` */
%token WORD COLON

%%

file: %empty | file statement ;

statement: head COLON fields data { TRY(parser->take(parser->context, &parser->statement, parser->err)); } ;

head: HEAD       { begin(parser, $1, (posi_pomdp_word){0}); }
    | START HEAD { begin(parser, $1, $2); }
    ;

fields: field | fields COLON field ;

field: WORD { TRY(push(parser, $1)); parser->statement.nfields++; } ;

data: %empty | data WORD { TRY(push(parser, $2)); } ;

%%

static int yyreport_syntax_error(const yypcontext_t *context, posi_pomdp_parser *parser,
                                 void *scanner G_GNUC_UNUSED)
{
    (void)yypcontext_expected_tokens;
    const char *text = parser->source->text;
    uint32_t end = parser->offset, line = end;
    while (line > 0 && !strchr("\r\n", text[line - 1]))
        line--;
    posi_span span = {parser->source, line + (uint32_t)strspn(text + line, " \t"), end};
    span.begin = MIN(span.begin, end);
    yysymbol_kind_t found = yypcontext_token(context);
    const char *cause = "this colon is not part of any statement of the .pomdp format";
    if (parser->statement.head.end == 0)
        cause = "expected a statement such as `discount: 0.95`; a comment starts with #";
    else if (found == YYSYMBOL_YYEOF)
        cause = "the file ends in the middle of a statement";
    else if (found != YYSYMBOL_COLON)
        cause = "the statement before this one has nothing after its colon";
    posi_fail_at(parser->err, span, POSI_EINPUT, "%s", cause);
    return 0;
}
