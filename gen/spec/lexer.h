// Splits a spec into tokens. It never fails: the parser refuses a token that it cannot use.
#ifndef WT_GEN_SPEC_LEXER_H
#define WT_GEN_SPEC_LEXER_H

#include <stddef.h>

#include "gen/diagnostic.h"

typedef enum {
    WT_TOKEN_END,
    WT_TOKEN_SEPARATOR, // ends a statement
    WT_TOKEN_NAME,
    WT_TOKEN_NUMBER, // with any letters that follow it, so "256x128x64" is one
    WT_TOKEN_SYMBOL,
    WT_TOKEN_FOREIGN, // a control character, or one beyond ASCII
} wt_token_kind;

typedef struct {
    wt_token_kind kind;
    const char *text;
    int length;
    wt_location at;
} wt_token;

// The arguments of "%.*s" that show a token in a message.
#define WT_SHOW(token) ((token).length < 64 ? (token).length : 64), (token).text

typedef struct {
    wt_token token; // the current one
    const char *next, *end, *line_start;
    int line;
    int open_brackets;
} wt_lexer;

void wt_lexer_start(wt_lexer *lexer, const char *text, size_t length);

// Returns the current token and moves to the next.
wt_token wt_take(wt_lexer *lexer);

// Takes the current token if it is this symbol.
bool wt_accept(wt_lexer *lexer, const char *symbol);

// Ignores letter case, in any locale. `word` is in lower case.
bool wt_token_is(wt_token token, const char *word);

// Refuses the current token, and says what was expected instead.
bool wt_unexpected(const wt_lexer *lexer, wt_diagnostic *diagnostic, const char *expected);

// The lengths of the line ending and the byte-order mark at `text`, or 0 if there is none.
int wt_line_ending(const char *text, const char *end);
int wt_byte_order_mark(const char *text, const char *end);

static inline bool wt_at_statement_end(const wt_lexer *lexer) {
    return lexer->token.kind == WT_TOKEN_END || lexer->token.kind == WT_TOKEN_SEPARATOR;
}

static inline bool wt_is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline char wt_lower(char c) {
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

#endif
