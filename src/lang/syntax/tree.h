/* tree.h - The syntax tree: parsing, and the check of names that gives each name a slot. */
#ifndef POSI_LANG_SYNTAX_TREE_H
#define POSI_LANG_SYNTAX_TREE_H
#include "base/memory.h"
#include "base/text.h"

/* Beside each kind are its kids. `x?` may be absent (count is smaller); no kid is ever NULL. */
typedef enum {
    POSI_NODE_NUMBER,           /* .number */
    POSI_NODE_BOOL,             /* .number, 0 or 1 */
    POSI_NODE_STRING,           /* .text: UTF-8 without NUL, escapes resolved */
    POSI_NODE_NAME,             /* .name, .slot */
    POSI_NODE_LIST,             /* items... */
    POSI_NODE_RECORD,           /* NAMED..., with distinct names */
    POSI_NODE_DISTRIBUTION,     /* outcome, probability, outcome, probability... */
    POSI_NODE_LIST_FOR,         /* item, clauses...; the first clause is a CLAUSE_FOR */
    POSI_NODE_DISTRIBUTION_FOR, /* outcome, probability, clauses... */
    POSI_NODE_CLAUSE_FOR,       /* NAME (a slot of its own), items */
    POSI_NODE_CLAUSE_IF,        /* test */
    POSI_NODE_MEMBERS, /* items...: `{a, b}` after `set S =` or the `:` of a declaration. Each
                        * item that is a NAME is bound to its spelling; others are evaluated */
    POSI_NODE_NAMED,   /* .name; value: a named argument or a field */
    POSI_NODE_LAMBDA,  /* .function */
    POSI_NODE_CHOICE,  /* test, value, test, value..., otherwise: if ... then ... else */
    POSI_NODE_OR,      /* two or more operands */
    POSI_NODE_AND,     /* two or more operands */
    POSI_NODE_NOT,     /* operand */
    POSI_NODE_COMPARE, /* left, right; right->op is one of EQ NE LT LE GT GE IN.
                        * `x not in xs` is a NOT of an IN */
    POSI_NODE_RANGE,   /* low, high */
    POSI_NODE_SUM,     /* two or more operands; each but the first has .op ADD or SUB */
    POSI_NODE_PRODUCT, /* likewise, with MUL, DIV or MOD */
    POSI_NODE_POWER,   /* likewise, with POW; to be folded from the right */
    POSI_NODE_NEGATE,  /* operand */
    POSI_NODE_CALL,    /* function, positional..., NAMED... (distinct names) */
    POSI_NODE_INDEX,   /* .before_comma; container, index. x[i, j] is two of them */
    POSI_NODE_FIELD,   /* .name; record */
    POSI_NODE_PRIME,   /* variable: x' */

    /* Statements. A CALL is one too. */
    POSI_NODE_BLOCK,  /* statements... */
    POSI_NODE_LET,    /* NAME, value */
    POSI_NODE_PARAM,  /* NAME, value; only at the top level, outside blocks */
    POSI_NODE_SET,    /* NAME, MEMBERS or any expression */
    POSI_NODE_ASSIGN, /* target, value; the target is a NAME under any INDEXes and FIELDs */
    POSI_NODE_DEFINE, /* NAME, LAMBDA: `fn f` or `model M` */
    POSI_NODE_IF,     /* test, BLOCK, test, BLOCK..., BLOCK? */
    POSI_NODE_FOR,    /* NAME, items, BLOCK */
    POSI_NODE_WHILE,  /* test, BLOCK */
    POSI_NODE_RETURN, /* value?; only in a `fn` */
    POSI_NODE_ASSERT, /* test, message? */
    POSI_NODE_IMPORT, /* .text; a NAME for each name that it binds (added by posi_tree_resolve).
                       * Only at the top level, outside blocks */

    /* Only in a model's own body. `declared` is a NAME, under any INDEXes. */
    POSI_NODE_HORIZON,     /* value */
    POSI_NODE_DISCOUNT,    /* value */
    POSI_NODE_STATE,       /* declared, set */
    POSI_NODE_VISIBLE,     /* declared, set */
    POSI_NODE_ACTION,      /* declared, set */
    POSI_NODE_EMIT,        /* declared, set, rule */
    POSI_NODE_NOISE,       /* declared, set, rule */
    POSI_NODE_FEEDBACK,    /* declared, set, rule */
    POSI_NODE_START,       /* target (any expression), rule */
    POSI_NODE_NEXT,        /* target (any expression), rule */
    POSI_NODE_QUERY,       /* count (any expression, perhaps a RANGE), sub-states */
    POSI_NODE_PROBE,       /* count, sub-states */
    POSI_NODE_NAMED_PROBE, /* NAME, set */
    POSI_NODE_PICK,        /* NAME */
    POSI_NODE_REWARD,      /* rule */
    POSI_NODE_UNTIL        /* rule */
} posi_node_kind;

typedef enum {
    POSI_OP_NONE,
    POSI_OP_ADD,
    POSI_OP_SUB,
    POSI_OP_MUL,
    POSI_OP_DIV,
    POSI_OP_MOD,
    POSI_OP_POW,
    POSI_OP_EQ,
    POSI_OP_NE,
    POSI_OP_LT,
    POSI_OP_LE,
    POSI_OP_GT,
    POSI_OP_GE,
    POSI_OP_IN
} posi_op;

/* "+", "==", "in"... */
const char *posi_op_text(posi_op op);

typedef struct posi_syntax posi_syntax;
typedef struct posi_function posi_function;

/* Names are interned with posi_intern, so equal names are equal pointers.
 * `none` is a library name, like `inf`. A tree is at most about 8 * POSI_MAX_NESTING nodes deep. */
struct posi_syntax {
    uint8_t kind;       /* a posi_node_kind */
    uint8_t op;         /* the posi_op that joins this node to the operand before it */
    bool parenthesised; /* the span then includes the parentheses */
    bool constant;      /* a literal, or a NEGATE or LIST of constants */
    int32_t count;
    int32_t slot; /* of a NAME, in the enclosing function's frame; -1 for a library name, and
                   * for every other kind */
    int16_t nesting;
    bool binds; /* of a statement, once it is prepared: it only gives a name a value */
    posi_span span;
    union {
        double number;
        const char *text;
        const char *name;
        posi_function *function;
        bool before_comma;
    };
    posi_syntax **kids;
    const void *prepared;                 /* what the evaluator has made for it ahead, or NULL */
    const struct posi_shortcut *shortcut; /* likewise */
};

/* The NAME in what a statement declares. */
static inline posi_syntax *posi_node_declared(const posi_syntax *declared)
{
    while (declared->kind == POSI_NODE_INDEX)
        declared = declared->kids[0];
    return (posi_syntax *)declared;
}

/* A value that is copied into a function's frame. */
typedef struct {
    int32_t slot;  /* in this function */
    int32_t outer; /* in the enclosing function, when this one is defined; -1 in a file's `main`,
                    * where the value comes from the host by name */
} posi_capture;

/* A function, a model or a whole file. A call runs in a frame of `nslots` values, one for each name
 * that it binds or captures; parameter i is in slot i. A slot may be unset when it is read or
 * captured (`if a { let x = 1 }`); reading it then gives the library's value of that name, if there
 * is one, and is an error otherwise. */
struct posi_function {
    const char *name; /* NULL if it has none */
    bool is_model;
    posi_span span;
    int32_t nparams;
    posi_syntax **params; /* NAMEs. A default is the NAME's one kid; it is evaluated in the new
                           * frame and can read the captures and the earlier parameters */
    posi_syntax *body;    /* a BLOCK, or the expression after `=` */
    const struct posi_tree *tree; /* which owns it */

    /* Set by posi_tree_resolve. */
    int32_t nslots;
    const char **names; /* of each slot; NULL for a comprehension's variable */
    int32_t ncaptures;
    posi_capture *captures;
    int32_t self_slot; /* holds the function itself; -1 if the body never names it */
    int32_t step_slot; /* holds a model's `step`; -1 in other functions */
};

/* Reference counted. It owns its nodes and a reference to its source. */
typedef struct posi_tree {
    posi_source *source;
    posi_function main; /* the top level */
    posi_arena arena;
    void *prepared; /* owns what the nodes' own point to */
    void (*release)(void *prepared);
} posi_tree;

typedef enum {
    POSI_PARSE_SCRIPT,    /* main.body is a BLOCK */
    POSI_PARSE_EXPRESSION /* main.body is an expression, as for --set and at the prompt */
} posi_parse_mode;

/* Parse `source`, in time and memory linear in its length. Warnings are written on success. */
posi_status posi_tree_parse(const posi_source *source, posi_parse_mode mode, posi_tree **out,
                            posi_error *err);
posi_tree *posi_tree_ref(const posi_tree *object);
void posi_tree_unref(posi_tree *object);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_tree, posi_tree_unref)

/* Whether more lines could continue `source`: a bracket is open, or it ends in an operator. */
bool posi_tree_unfinished(const posi_source *source);
bool posi_tree_is_expression(const posi_source *source);
/* The reserved words, ending with NULL. */
extern const char *const posi_keywords[];

/* What a file can see besides its own names. The arrays hold interned names and are borrowed. */
typedef struct {
    GPtrArray *library;
    GPtrArray *globals; /* set by earlier input at the prompt; may be NULL */
    /* Find, parse and resolve (but do not run) the file that `statement` imports. The host owns
     * `*out`; the names that it brings in are the non-NULL entries of (*out)->main.names. */
    posi_status (*import)(void *context, const posi_syntax *statement, const posi_tree **out,
                          posi_error *err);
    void *context;
} posi_tree_host;

/* Check that each name is defined before it is read and that each statement is in a place where it
 * is allowed, and fill in the slots. Also refuses, in a model, one name for two of: a variable, a
 * pick, a set member, anything else; and a variable called `step` or `episode`. Call it once. */
posi_status posi_tree_resolve(posi_tree *tree, const posi_tree_host *host, posi_error *err);

/* Drop the top-level statements of a resolved script that its definitions do not need: keep each
 * import, param, set and model, and whatever sets a name that those, or the text `wanted` (which
 * may be NULL), read. */
posi_status posi_tree_keep_definitions(posi_tree *tree, const char *wanted, posi_error *err);

#endif
