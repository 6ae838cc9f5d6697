#include "gen/spec/lexer.h"

#include <string.h>

static bool starts_with(const char *text, const char *end, const char *prefix) {
    size_t length = strlen(prefix);
    return (size_t)(end - text) >= length && memcmp(text, prefix, length) == 0;
}

int wt_line_ending(const char *text, const char *end) {
    if (text == end || (*text != '\n' && *text != '\r'))
        return 0;
    return starts_with(text, end, "\r\n") ? 2 : 1;
}

int wt_byte_order_mark(const char *text, const char *end) {
    return starts_with(text, end, "\xEF\xBB\xBF") ? 3 : 0;
}

static bool is_name_part(char c) {
    return (wt_lower(c) >= 'a' && wt_lower(c) <= 'z') || c == '_' || wt_is_digit(c);
}

// Joining files leaves a byte-order mark at the start of a later line.
static void start_line(wt_lexer *lexer, const char *text) {
    lexer->line++;
    lexer->next = lexer->line_start = text + wt_byte_order_mark(text, lexer->end);
}

static void skip_blanks(wt_lexer *lexer) {
    while (lexer->next < lexer->end) {
        char c = *lexer->next;
        int ending = wt_line_ending(lexer->next, lexer->end);
        if (c == '#') {
            while (lexer->next < lexer->end && !wt_line_ending(lexer->next, lexer->end))
                lexer->next++;
        } else if (c == ' ' || c == '\t' || c == '\f' || c == '\v') {
            lexer->next++;
        } else if (ending && lexer->open_brackets > 0) {
            start_line(lexer, lexer->next + ending);
        } else {
            return;
        }
    }
}

static const char *end_of_number(const char *text, const char *end) {
    for (text++; text < end; text++) {
        bool point = *text == '.' && !starts_with(text, end, "..");
        bool exponent_sign = (*text == '+' || *text == '-') && wt_lower(text[-1]) == 'e';
        if (!is_name_part(*text) && !point && !exponent_sign)
            break;
    }
    return text;
}

static wt_token_kind scan(const char *text, const char *end, const char **after) {
    *after = text + 1;
    if (*text == ';' || wt_line_ending(text, end))
        return WT_TOKEN_SEPARATOR;
    if (wt_is_digit(*text) || (*text == '.' && text + 1 < end && wt_is_digit(text[1]))) {
        *after = end_of_number(text, end);
        return WT_TOKEN_NUMBER;
    }
    if (is_name_part(*text)) {
        while (*after < end && is_name_part(**after))
            ++*after;
        return WT_TOKEN_NAME;
    }
    if ((unsigned char)*text < ' ' || (unsigned char)*text > '~') {
        while (*after < end && *after < text + 4 && (**after & 0xC0) == 0x80)
            ++*after;
        return WT_TOKEN_FOREIGN;
    }
    if (starts_with(text, end, "..") || (strchr("<>=!", *text) && starts_with(text + 1, end, "=")))
        ++*after;
    return WT_TOKEN_SYMBOL;
}

wt_token wt_take(wt_lexer *lexer) {
    wt_token taken = lexer->token;
    skip_blanks(lexer);
    const char *text = lexer->next;
    wt_token *token = &lexer->token;
    *token = (wt_token){.text = text, .at = {lexer->line, (int)(text - lexer->line_start) + 1}};
    if (text == lexer->end)
        return taken;
    token->kind = scan(text, lexer->end, &lexer->next);
    token->length = (int)(lexer->next - text);
    int ending = wt_line_ending(text, lexer->end);
    if (ending)
        start_line(lexer, text + ending);
    lexer->open_brackets += (*text == '(' || *text == '[') - (*text == ')' || *text == ']');
    return taken;
}

void wt_lexer_start(wt_lexer *lexer, const char *text, size_t length) {
    *lexer = (wt_lexer){.end = text + length};
    start_line(lexer, text);
    wt_take(lexer);
}

bool wt_token_is(wt_token token, const char *word) {
    int i = 0;
    while (i < token.length && word[i] && wt_lower(token.text[i]) == word[i])
        i++;
    return i == token.length && !word[i];
}

bool wt_accept(wt_lexer *lexer, const char *symbol) {
    if (!wt_token_is(lexer->token, symbol))
        return false;
    wt_take(lexer);
    return true;
}

// Such characters are often invisible or look like ASCII, so the message gives the number.
static bool refuse_foreign(wt_token token, wt_diagnostic *diagnostic) {
    unsigned code = (unsigned char)*token.text;
    if (token.length > 1)
        code &= 0x7FU >> token.length;
    for (int i = 1; i < token.length; i++)
        code = code << 6 | (token.text[i] & 0x3FU);
    return wt_refuse(diagnostic, token.at,
                     "the character U+%04X%s may stand only in a comment; retype it in ASCII", code,
                     code == 0xA0 ? " (a no-break space)" : "");
}

bool wt_unexpected(const wt_lexer *lexer, wt_diagnostic *diagnostic, const char *expected) {
    wt_token token = lexer->token;
    if (token.kind == WT_TOKEN_FOREIGN)
        return refuse_foreign(token, diagnostic);
    if (wt_at_statement_end(lexer) && !wt_token_is(token, ";"))
        return wt_refuse(diagnostic, token.at, "expected %s, but the %s ends here", expected,
                         token.kind == WT_TOKEN_END ? "text" : "line");
    return wt_refuse(diagnostic, token.at, "expected %s, but found '%.*s'", expected,
                     WT_SHOW(token));
}
