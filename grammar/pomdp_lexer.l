/* pomdp_lexer.l - The words of Cassandra's .pomdp format.
 * A keyword is known by its colon, so that files may use the format's reserved words as names. */
%top{
#include "config.h"
}
%option reentrant bison-bridge prefix="posi_pomdp_yy" extra-type="posi_pomdp_parser *"
%option 8bit full never-interactive nodefault noinput nounput noyywrap warn

%{
#include "grammar/pomdp_parser.h"
#include "io/decimal.h"

#include <string.h>

#define YYSTYPE posi_pomdp_word
#define YY_FATAL_ERROR(message) give_up(yyscanner, message)
#define YY_USER_ACTION                                                                             \
    *yylval = (posi_pomdp_word){.begin = yyextra->offset, .end = yyextra->offset + yyleng};        \
    yyextra->offset += yyleng;

G_GNUC_UNUSED static void yy_fatal_error(const char *message, yyscan_t scanner);
G_GNUC_NORETURN static void give_up(yyscan_t scanner, const char *message);

/* The first byte from `at` on that is neither blank nor in a comment. */
static const char *skip_blanks(const char *at)
{
    while (g_ascii_isspace(*at) || *at == '#')
        at += *at == '#' ? strcspn(at, "\r\n") : 1;
    return at;
}

static int take_word(posi_pomdp_parser *parser, posi_pomdp_word *word, posi_pomdp_kind kind)
{
    word->kind = kind;
    parser->after_colon = false;
    return POMDP_WORD;
}

static int take_name(posi_pomdp_parser *parser, posi_pomdp_word *word)
{
    const char *text = parser->source->text;
    if (parser->after_colon)
        return take_word(parser, word, POSI_POMDP_NAME);
    const char *next = skip_blanks(text + word->end);
    if (*next == ':')
        return POMDP_HEAD;
    bool qualified = word->end - word->begin == strlen("start") &&
                     !g_ascii_strncasecmp(text + word->begin, "start", strlen("start")) &&
                     (!g_ascii_strncasecmp(next, "include", strlen("include")) ||
                      !g_ascii_strncasecmp(next, "exclude", strlen("exclude"))) &&
                     *skip_blanks(next + strlen("include")) == ':';
    return qualified ? POMDP_START : take_word(parser, word, POSI_POMDP_NAME);
}

static int refuse(posi_pomdp_parser *parser, const posi_pomdp_word *word, const char *cause)
{
    posi_fail_at(parser->err, (posi_span){parser->source, word->begin, word->end}, POSI_EINPUT,
                 "%s", cause);
    return POMDP_POSI_POMDP_YYerror;
}

static int take_number(posi_pomdp_parser *parser, posi_pomdp_word *word, posi_pomdp_kind kind)
{
    const char *first = parser->source->text + word->begin;
    const char *digits = *first == '-' || *first == '+' ? skip_blanks(first + 1) : first;
    if (!posi_decimal_read(digits, word->end - word->begin - (digits - first), '.', &word->number))
        return refuse(parser, word, "this number is too large or too long");
    if (*first == '-')
        word->number = -word->number;
    return take_word(parser, word, kind);
}
%}

BLANK  [ \t\r\n\f]
NUMBER ([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?

%%

{BLANK}+|#[^\r\n]*      ;
":"                     { yyextra->after_colon = true; return POMDP_COLON; }
"*"                     { return take_word(yyextra, yylval, POSI_POMDP_STAR); }
[0-9]+                  { return take_number(yyextra, yylval, POSI_POMDP_INTEGER); }
([-+]{BLANK}*)?{NUMBER} { return take_number(yyextra, yylval, POSI_POMDP_NUMBER); }
[A-Za-z][A-Za-z0-9_-]*  { return take_name(yyextra, yylval); }

(atom|prio)[ \t]+[0-9]+[ \t]*":" {
    return refuse(yyextra, yylval, "labels for temporal logic are not part of the .pomdp format; "
                                   "state the goal with R: instead");
}
"<"[^ \t\r\n]* {
    return refuse(yyextra, yylval, "this looks like POMDPX; give the file the suffix .pomdpx");
}
[-+]?[0-9][-+0-9.eE]*,[-+0-9.eE,]* {
    return refuse(yyextra, yylval, "numbers take a decimal point, with blanks between them; "
                                   "the .pomdp format has no commas");
}
[^ \t\r\n\f:*#]+ {
    return refuse(yyextra, yylval,
                  memchr(yyextra->source->text, '\0', yyextra->source->length)
                      ? "this is not plain text; save the file as UTF-8"
                      : "this is neither a number nor a name, which is a letter followed by "
                        "letters, digits, _ and -");
}

%%

static void give_up(yyscan_t scanner, const char *message)
{
    posi_pomdp_parser *parser = yyget_extra(scanner);
    posi_fail(parser->err, POSI_ELIMIT, "%s: %s", parser->source->path, message);
    longjmp(parser->fatal, 1);
}

static posi_status run(posi_pomdp_parser *parser, char *text)
{
    if (setjmp(parser->fatal))
        return parser->err->status;
    yy_scan_buffer(text, parser->source->length + 2, parser->scanner);
    return posi_pomdp_yyparse(parser, parser->scanner) ? parser->err->status : POSI_OK;
}

posi_status posi_pomdp_parse(const posi_source *source, posi_pomdp_take take, void *context,
                             posi_error *err)
{
    /* Flex writes into its buffer, while messages quote the source. */
    posi_auto char *text = NULL;
    POSI_TRY(POSI_NEW(text, source->length + 2, err));
    memcpy(text, source->text, source->length);
    posi_pomdp_parser parser = {.source = source, .take = take, .context = context, .err = err};
    if (yylex_init_extra(&parser, &parser.scanner))
        return posi_fail(err, POSI_ELIMIT, "no memory to read %s", source->path);
    posi_status status = run(&parser, text);
    yylex_destroy(parser.scanner);
    posi_free(parser.statement.words);
    return status;
}
