// Reads expressions into draft nodes. Only nesting recurses, and WT_MAX_NESTING bounds it.
#include <string.h>

#include "gen/spec/operators.h"
#include "gen/spec/parser.h"

static bool parse_operations(wt_parser *parser, int depth, int precedence, int *node);

bool wt_add_draft_node(wt_parser *parser, wt_node node, int *added) {
    *added = parser->draft_count;
    if (*added == WT_MAX_DRAFT_NODES)
        return wt_refuse(parser->diagnostic, node.at,
                         "a kernel may be written with at most %d operations and numbers; name "
                         "repeated parts with let",
                         WT_MAX_DRAFT_NODES);
    parser->draft[parser->draft_count++] = (wt_draft_node){.node = node};
    return true;
}

static bool parse_number(wt_parser *parser, bool negative, int *node) {
    wt_token token = wt_take(&parser->lexer);
    return wt_add_draft_node(parser, (wt_node){.kind = WT_NODE_NUMBER, .at = token.at}, node) &&
           wt_literal_read(token, negative, &parser->draft[*node].literal, parser->diagnostic);
}

// Not inlined, like add_operation, to keep its locals out of the frames that recurse.
__attribute__((noinline)) static bool close_parenthesis(wt_parser *parser, wt_location opened) {
    if (wt_accept(&parser->lexer, ")"))
        return true;
    char expected[96];
    snprintf(expected, sizeof expected, "an operator, or a ')' for the '(' at %d:%d", opened.line,
             opened.column);
    return wt_unexpected(&parser->lexer, parser->diagnostic, expected);
}

bool wt_check_is_value(wt_parser *parser, int node) {
    const wt_node *value = &parser->draft[node].node;
    return value->kind != WT_NODE_COMPARE ||
           wt_refuse(parser->diagnostic, value->at,
                     "a comparison is no number, and stands only as the first argument of where; "
                     "write where(x %s y, 1, 0), and nest where for several",
                     wt_comparison_names[value->comparison]);
}

__attribute__((noinline)) static bool add_operation(wt_parser *parser, wt_node_kind kind,
                                                    wt_location at, const int operands[], int count,
                                                    int *node) {
    for (int i = kind == WT_NODE_WHERE; i < count; i++)
        if (!wt_check_is_value(parser, operands[i]))
            return false;
    wt_node operation = {.kind = kind, .operand_count = count, .at = at};
    memcpy(operation.operands, operands, count * sizeof *operands);
    return wt_add_draft_node(parser, operation, node);
}

static int arity_of(int call) {
    if (call < WT_FUNCTION_COUNT)
        return wt_functions[call].arity;
    return call == WT_CALL_WHERE ? 3 : call == WT_CALL_DOT ? 2 : 1;
}

static bool add_call(wt_parser *parser, int call, wt_location at, const int operands[],
                     const wt_location operands_at[], int *node) {
    if (call == WT_CALL_DOT)
        return wt_add_dot(parser, operands, operands_at, at, node);
    if (call == WT_CALL_LOGSUMEXP)
        return wt_add_logsumexp(parser, operands[0], operands_at[0], at, node);
    if (call == WT_CALL_WHERE && parser->draft[operands[0]].node.kind != WT_NODE_COMPARE)
        return wt_refuse(parser->diagnostic, operands_at[0],
                         "the first argument of where is a comparison, as in where(x != 0, a, b), "
                         "with one of < <= > >= == !=");
    wt_node_kind kind = call == WT_CALL_WHERE ? WT_NODE_WHERE : WT_NODE_CALL;
    if (!add_operation(parser, kind, at, operands, arity_of(call), node))
        return false;
    if (call < WT_FUNCTION_COUNT)
        parser->draft[*node].node.function = call;
    else if (call != WT_CALL_WHERE)
        parser->draft[*node].reduction = call == WT_CALL_SUM ? WT_REDUCE_SUM : WT_REDUCE_MAX;
    return true;
}

static const char *advice_on_arguments(int call) {
    if (call == WT_CALL_SUM || call == WT_CALL_MAX)
        return ", and reduces over the indices that its output lacks";
    return call == WT_MAX ? "; the largest element of a tensor is reduce_max(x)" : "";
}

static bool parse_call(wt_parser *parser, int depth, int *node) {
    wt_lexer *lexer = &parser->lexer;
    wt_location at = lexer->token.at;
    int function;
    if (!wt_take_word(lexer, &wt_function_words, &function, parser->diagnostic))
        return false;
    wt_location opened = wt_take(lexer).at, operands_at[WT_MAX_ARITY] = {0};
    if (function == WT_CALL_ATTENTION)
        return wt_parse_attention(parser, depth, at, node);
    int arity = arity_of(function);
    int operands[WT_MAX_ARITY] = {0}, count = 0;
    while (count < arity && !wt_token_is(lexer->token, ")")) {
        if (count > 0 && !wt_accept(lexer, ","))
            return wt_unexpected(lexer, parser->diagnostic, "',' and another argument");
        operands_at[count] = lexer->token.at;
        if (!wt_parse_argument(parser, depth, &operands[count++]))
            return false;
    }
    if (count < arity || wt_token_is(lexer->token, ","))
        return wt_refuse(parser->diagnostic, lexer->token.at, "%s takes %d argument%s%s",
                         wt_function_words.name(function), arity, arity == 1 ? "" : "s",
                         advice_on_arguments(function));
    return close_parenthesis(parser, opened) &&
           add_call(parser, function, at, operands, operands_at, node);
}

// No word is reserved, so only the parenthesis tells a function from a name.
__attribute__((noinline)) static bool at_call(const wt_lexer *lexer) {
    wt_lexer ahead = *lexer;
    wt_take(&ahead);
    return wt_token_is(ahead.token, "(");
}

static bool parse_operand(wt_parser *parser, int depth, int *node) {
    wt_lexer *lexer = &parser->lexer;
    wt_location at = lexer->token.at;
    if (depth > WT_MAX_NESTING)
        return wt_refuse(parser->diagnostic, at,
                         "an expression may nest at most %d levels deep; name its parts with let",
                         WT_MAX_NESTING);
    if (lexer->token.kind == WT_TOKEN_NUMBER)
        return parse_number(parser, false, node);
    if (lexer->token.kind == WT_TOKEN_NAME)
        return at_call(lexer) ? parse_call(parser, depth, node)
                              : wt_look_up(parser, wt_take(lexer), node);
    if (wt_accept(lexer, "("))
        return parse_operations(parser, depth + 1, 0, node) && close_parenthesis(parser, at);
    if (!wt_accept(lexer, "-"))
        return wt_unexpected(lexer, parser->diagnostic, "a name, a number, a function or '('");
    if (lexer->token.kind == WT_TOKEN_NUMBER)
        return parse_number(parser, true, node);
    return parse_operand(parser, depth + 1, node) &&
           add_operation(parser, WT_NODE_NEGATE, at, node, 1, node);
}

// Explains what people write after an operand out of habit from other languages.
static bool check_after_operand(wt_parser *parser) {
    wt_token token = parser->lexer.token;
    if (token.kind != WT_TOKEN_SYMBOL)
        return true;
    if (wt_token_is(token, "="))
        return wt_refuse(parser->diagnostic, token.at,
                         "'=' only defines a name; write == to compare, or start a new statement");
    if (*token.text == '&' || *token.text == '|' || *token.text == '?')
        return wt_refuse(parser->diagnostic, token.at,
                         "there is no operator '%c'; choose with where(x < y, a, b), and nest it "
                         "for several conditions",
                         *token.text);
    if (*token.text == '@')
        return wt_refuse(parser->diagnostic, token.at, "write a matrix product as dot(a, b)");
    if (*token.text == '[')
        return wt_refuse(parser->diagnostic, token.at,
                         "a tensor's indices stand only where it is declared; use its name alone");
    return true;
}

// Reads operands joined by operators that bind more tightly than `precedence`.
static bool parse_operations(wt_parser *parser, int depth, int precedence, int *node) {
    if (!parse_operand(parser, depth, node))
        return false;
    for (;;) {
        const wt_operator *next = wt_operators;
        while (next->symbol && !wt_token_is(parser->lexer.token, next->symbol))
            next++;
        if (!next->symbol || next->precedence <= precedence)
            return check_after_operand(parser);
        wt_location at = wt_take(&parser->lexer).at;
        int operands[2] = {*node};
        if (!parse_operations(parser, depth, next->precedence, &operands[1]) ||
            !add_operation(parser, next->kind, at, operands, 2, node))
            return false;
        parser->draft[*node].node.comparison = next->comparison;
    }
}

bool wt_parse_argument(wt_parser *parser, int depth, int *node) {
    return parse_operations(parser, depth + 1, 0, node);
}

bool wt_parse_expression(wt_parser *parser, int *node) {
    if (!parse_operations(parser, 0, 0, node))
        return false;
    return wt_at_statement_end(&parser->lexer) ||
           wt_unexpected(&parser->lexer, parser->diagnostic,
                         "an operator (+ - * /) or the end of the statement");
}
