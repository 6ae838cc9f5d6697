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

__attribute__((noinline)) static bool add_operation(wt_parser *parser, wt_node_kind kind,
                                                    wt_location at, const int operands[], int count,
                                                    int *node) {
    wt_node operation = {.kind = kind, .operand_count = count, .at = at};
    memcpy(operation.operands, operands, count * sizeof *operands);
    return wt_add_draft_node(parser, operation, node);
}

static bool parse_call(wt_parser *parser, int depth, int *node) {
    wt_lexer *lexer = &parser->lexer;
    wt_location at = lexer->token.at;
    int function;
    if (!wt_take_word(lexer, &wt_function_words, &function, parser->diagnostic))
        return false;
    wt_location opened = wt_take(lexer).at, operands_at[WT_MAX_ARITY];
    int arity = function == WT_CALL_DOT ? 2 : wt_functions[function].arity;
    int operands[WT_MAX_ARITY], count = 0;
    while (count < arity && !wt_token_is(lexer->token, ")")) {
        if (count > 0 && !wt_accept(lexer, ","))
            return wt_unexpected(lexer, parser->diagnostic, "',' and another argument");
        operands_at[count] = lexer->token.at;
        if (!parse_operations(parser, depth + 1, 0, &operands[count++]))
            return false;
    }
    if (count < arity || wt_token_is(lexer->token, ","))
        return wt_refuse(parser->diagnostic, lexer->token.at, "%s takes %d argument%s",
                         wt_function_words.name(function), arity, arity == 1 ? "" : "s");
    wt_node_kind kind = function == WT_CALL_DOT ? WT_NODE_DOT : WT_NODE_CALL;
    if (!close_parenthesis(parser, opened) ||
        !add_operation(parser, kind, at, operands, count, node))
        return false;
    if (kind == WT_NODE_CALL) {
        parser->draft[*node].node.function = function;
        return true;
    }
    if (!wt_check_dot(parser, &parser->draft[*node].node, operands_at))
        return false;
    parser->first_dot = *node;
    return true;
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
    if (strchr("<>", *token.text) || wt_token_is(token, "==") || wt_token_is(token, "!="))
        return wt_refuse(parser->diagnostic, token.at,
                         "the comparison '%.*s' belongs in where, which is not yet supported; the "
                         "operators are + - * /",
                         WT_SHOW(token));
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
    }
}

bool wt_parse_expression(wt_parser *parser, int *node) {
    if (!parse_operations(parser, 0, 0, node))
        return false;
    return wt_at_statement_end(&parser->lexer) ||
           wt_unexpected(&parser->lexer, parser->diagnostic,
                         "an operator (+ - * /) or the end of the statement");
}
