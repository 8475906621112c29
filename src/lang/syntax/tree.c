/* tree.c - Building nodes, and the slips that show in a node's shape. */
#include "lang/syntax/parser.h"

#include "base/source.h"

#include <string.h>

const char *posi_op_text(posi_op op)
{
    static const char *const texts[] = {"",   "+",  "-", "*",  "/", "%",  "^",
                                        "==", "!=", "<", "<=", ">", ">=", "in"};
    return texts[op];
}

static void clear_tree(void *block)
{
    posi_tree *tree = block;
    if (tree->release)
        tree->release(tree->prepared);
    posi_arena_clear(&tree->arena);
    posi_source_unref(tree->source);
}
POSI_DEFINE_REFERENCES(posi_tree, clear_tree)

static posi_syntax *refuse(posi_parser *parser, posi_span span, const char *cause,
                           const char *advice)
{
    posi_fail_at(parser->err, span, POSI_EINPUT, "%s", cause);
    posi_error_note(parser->err, "%s", advice);
    return NULL;
}

/* Whether a kind counts towards the nesting limit. The others cannot contain themselves without
 * one that does, or parentheses. A block counts when it is closed, since a file is one too. */
static bool nests(posi_node_kind kind)
{
    switch (kind) {
    case POSI_NODE_LIST:
    case POSI_NODE_RECORD:
    case POSI_NODE_DISTRIBUTION:
    case POSI_NODE_CHOICE:
    case POSI_NODE_NOT:
    case POSI_NODE_NEGATE:
    case POSI_NODE_CALL:
    case POSI_NODE_INDEX:
    case POSI_NODE_FIELD:
    case POSI_NODE_PRIME:
        return true;
    default:
        return false;
    }
}

static posi_syntax *deepen(posi_parser *parser, posi_syntax *node, int32_t nesting)
{
    node->nesting = (int16_t)CLAMP(nesting, node->nesting, POSI_MAX_NESTING + 1);
    if (node->nesting <= POSI_MAX_NESTING)
        return node;
    posi_syntax_too_deep(parser, node->span);
    return NULL;
}

posi_status posi_node_append(posi_arena *arena, posi_syntax *node, posi_syntax *kid,
                             posi_error *err)
{
    /* The capacity is not stored: it is the count rounded up to a power of two, and at least 2. */
    int32_t count = node->count;
    if (count != 1 && (count & (count - 1)) == 0) {
        posi_syntax **kids;
        POSI_TRY(POSI_ARENA_NEW(arena, kids, MAX(2, 2 * (size_t)count), err));
        if (count)
            memcpy(kids, node->kids, count * sizeof *kids);
        node->kids = kids;
    }
    node->kids[node->count++] = kid;
    return POSI_OK;
}

static bool ends_in_bare_return(const posi_syntax *node)
{
    if (node->kind != POSI_NODE_BLOCK || node->count == 0)
        return false;
    const posi_syntax *last = node->kids[node->count - 1];
    return last->kind == POSI_NODE_RETURN && last->count == 0;
}

posi_syntax *posi_node_add(posi_parser *parser, posi_syntax *node, posi_syntax *kid)
{
    if (!node || !kid)
        return NULL;
    if (ends_in_bare_return(node))
        return refuse(parser, kid->span, "this never runs, because of the 'return' before it",
                      "the value of a 'return' starts on the same line");
    if (posi_node_append(&parser->tree->arena, node, kid, parser->err) != POSI_OK)
        return NULL;
    node->constant &= kid->constant;
    return deepen(parser, node, kid->nesting + nests(node->kind));
}

posi_syntax *posi_node_add_pair(posi_parser *parser, posi_syntax *node, posi_syntax *first,
                                posi_syntax *second)
{
    return posi_node_add(parser, posi_node_add(parser, node, first), second);
}

posi_syntax *posi_node_new(posi_parser *parser, posi_node_kind kind, posi_span span,
                           posi_syntax *first, posi_syntax *second)
{
    posi_syntax *node = posi_arena_alloc(&parser->tree->arena, 1, sizeof *node, parser->err);
    if (!node)
        return NULL;
    *node = (posi_syntax){.kind = kind, .span = span, .slot = -1, .nesting = nests(kind)};
    node->constant = kind <= POSI_NODE_STRING || kind == POSI_NODE_LIST || kind == POSI_NODE_NEGATE;
    if (first)
        node = posi_node_add(parser, node, first);
    return second ? posi_node_add(parser, node, second) : node;
}

posi_syntax *posi_node_leaf(posi_parser *parser, posi_node_kind kind, const posi_token *token)
{
    posi_syntax *node = posi_node_new(parser, kind, token->span, NULL, NULL);
    if (node && (kind == POSI_NODE_NUMBER || kind == POSI_NODE_BOOL))
        node->number = token->number;
    else if (node)
        node->text = token->text;
    return node;
}

posi_syntax *posi_node_labelled(posi_parser *parser, posi_node_kind kind, posi_span span,
                                const char *name, posi_syntax *kid)
{
    posi_syntax *node = posi_node_new(parser, kind, span, kid, NULL);
    if (node)
        node->name = name;
    return node;
}

posi_syntax *posi_node_join(posi_parser *parser, posi_syntax *head, const posi_syntax *rest)
{
    for (int32_t i = 0; rest && i < rest->count; i++)
        head = posi_node_add(parser, head, rest->kids[i]);
    return head;
}

posi_syntax *posi_node_index(posi_parser *parser, posi_span span, posi_syntax *container,
                             const posi_syntax *indices)
{
    for (int32_t i = 0; container && i < indices->count; i++) {
        container = posi_node_new(parser, POSI_NODE_INDEX, span, container, indices->kids[i]);
        if (container)
            container->before_comma = i + 1 < indices->count;
    }
    return container;
}

posi_syntax *posi_node_parenthesise(posi_parser *parser, posi_syntax *node, posi_span span)
{
    node->parenthesised = true;
    node->span = span;
    return deepen(parser, node, node->nesting + 1);
}

static bool is_bare(const posi_syntax *node, posi_node_kind kind)
{
    return node->kind == kind && !node->parenthesised;
}

posi_syntax *posi_node_binary(posi_parser *parser, posi_node_kind kind, posi_op op,
                              posi_syntax *left, posi_syntax *right)
{
    posi_span span = {left->span.source, left->span.begin, right->span.end};
    right->op = op;
    /* `not` binds more loosely than a comparison, so a bare one on the left is a `not in`. */
    if (kind == POSI_NODE_COMPARE && (is_bare(left, kind) || is_bare(left, POSI_NODE_NOT)))
        return refuse(parser, span, "comparisons cannot be chained",
                      "join them with 'and', as in 0 < x and x < 3");
    if (kind == POSI_NODE_RANGE && is_bare(left, kind))
        return refuse(parser, span, "a range has only two ends",
                      "for another step than 1, write range(low, high, step)");
    if (!is_bare(left, kind))
        return posi_node_new(parser, kind, span, left, right);
    left->span = span;
    return posi_node_add(parser, left, right);
}

/* Refuse a name that two of `nodes` share. `what` is "field", "argument" or "parameter". */
static bool check_distinct(posi_parser *parser, posi_syntax *const *nodes, int32_t count,
                           const char *what)
{
    if (count < 2)
        return true;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (int32_t i = 0; i < count; i++)
        if (!g_hash_table_add(seen, (void *)nodes[i]->name)) {
            posi_fail_at(parser->err, nodes[i]->span, POSI_EINPUT, "the %s '%s' is repeated", what,
                         nodes[i]->name);
            posi_error_note(parser->err, "remove or rename one of the two");
            return false;
        }
    return true;
}

static posi_syntax *check_call(posi_parser *parser, posi_syntax *call)
{
    int32_t first = 1;
    while (first < call->count && call->kids[first]->kind != POSI_NODE_NAMED)
        first++;
    for (int32_t i = first; i < call->count; i++)
        if (call->kids[i]->kind != POSI_NODE_NAMED)
            return refuse(parser, call->kids[i]->span,
                          "an argument without a name follows one with a name",
                          "name this one too, or move it forward; to compare, write '=='");
    return check_distinct(parser, call->kids + first, call->count - first, "argument") ? call
                                                                                       : NULL;
}

static posi_syntax *check_choice(posi_parser *parser, posi_syntax *choice)
{
    posi_span otherwise = choice->kids[choice->count - 1]->span, sign = parser->leading_sign;
    if (sign.begin > otherwise.begin && sign.begin < otherwise.end &&
        parser->leading_sign_block <= otherwise.begin)
        return refuse(parser, sign, "this line would continue only the 'else' above it",
                      "put parentheses around the whole 'if', or around the value of its 'else'");
    return choice;
}

static posi_syntax *check_assignment(posi_parser *parser, posi_syntax *assignment)
{
    const posi_syntax *target = assignment->kids[0];
    while (target->kind == POSI_NODE_INDEX || target->kind == POSI_NODE_FIELD)
        target = target->kids[0];
    if (target->kind == POSI_NODE_NAME)
        return assignment;
    return refuse(
        parser, target->span, "the result of a call cannot be assigned to",
        "a function is defined as fn f(x) = value, and an item is changed as xs[i] = value");
}

static void check_reward(posi_parser *parser, const posi_syntax *rule)
{
    if (is_bare(rule, POSI_NODE_COMPARE) && is_bare(rule->kids[1], POSI_NODE_SUM))
        posi_parser_warn(parser, rule->kids[1]->span,
                         "the reward compares with this whole sum, so it is 0 or 1; write "
                         "(x == a) - b to subtract from the reward, or x == (a - b) to compare");
}

posi_syntax *posi_node_close(posi_parser *parser, posi_syntax *node, posi_span span)
{
    if (!node)
        return NULL;
    node->span = span;
    switch (node->kind) {
    case POSI_NODE_BLOCK:
        return deepen(parser, node, node->nesting + 1);
    case POSI_NODE_LIST_FOR: /* each clause is a loop or a test inside the one before */
        return deepen(parser, node, node->nesting + node->count - 1);
    case POSI_NODE_DISTRIBUTION_FOR:
        return deepen(parser, node, node->nesting + node->count - 2);
    case POSI_NODE_RECORD:
        return check_distinct(parser, node->kids, node->count, "field") ? node : NULL;
    case POSI_NODE_CALL:
        return check_call(parser, node);
    case POSI_NODE_CHOICE:
        return check_choice(parser, node);
    case POSI_NODE_ASSIGN:
        return check_assignment(parser, node);
    case POSI_NODE_REWARD:
        check_reward(parser, node->kids[0]);
        return node;
    default:
        return node;
    }
}

posi_syntax *posi_node_function(posi_parser *parser, posi_span span, posi_syntax *params,
                                posi_syntax *body)
{
    if (params && !check_distinct(parser, params->kids, params->count, "parameter"))
        return NULL;
    posi_syntax *node = posi_node_new(parser, POSI_NODE_LAMBDA, span, NULL, NULL);
    posi_function *function =
        node ? posi_arena_alloc(&parser->tree->arena, 1, sizeof *function, parser->err) : NULL;
    if (!function)
        return NULL;
    *function = (posi_function){.span = span,
                                .nparams = params ? params->count : 0,
                                .params = params ? params->kids : NULL,
                                .body = body,
                                .tree = parser->tree,
                                .self_slot = -1,
                                .step_slot = -1};
    node->function = function;
    int32_t inside = body->nesting + (body->kind != POSI_NODE_BLOCK);
    return deepen(parser, node, MAX(inside, params ? params->nesting + 1 : 0));
}

posi_syntax *posi_node_define(posi_parser *parser, posi_syntax *name, posi_syntax *lambda,
                              bool is_model)
{
    if (!lambda)
        return NULL;
    lambda->function->name = name->name;
    lambda->function->is_model = is_model;
    lambda->function->span.begin = MIN(lambda->span.begin, name->span.begin);
    return posi_node_new(parser, POSI_NODE_DEFINE, lambda->span, name, lambda);
}

posi_syntax *posi_node_members(posi_syntax *set)
{
    if (set->kind == POSI_NODE_LIST && set->span.source->text[set->span.begin] == '{') {
        set->kind = POSI_NODE_MEMBERS;
        set->constant = false;
    }
    return set;
}
