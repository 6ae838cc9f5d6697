#include "gen/spec/lists.h"

#include <string.h>

bool wt_list_key(wt_lexer *lexer, const wt_vocabulary *keys, wt_location given_at[], int *key,
                 wt_diagnostic *diagnostic) {
    wt_location at = lexer->token.at;
    if (!wt_take_word(lexer, keys, key, diagnostic))
        return false;
    if (given_at[*key].line)
        return wt_refuse(diagnostic, at, "%s is given twice; keep one", keys->name(*key));
    given_at[*key] = at;
    return wt_accept(lexer, "=") || wt_unexpected(lexer, diagnostic, "'=' and a value");
}

bool wt_list_continues(wt_lexer *lexer) {
    wt_accept(lexer, ",");
    return !wt_at_statement_end(lexer);
}

bool wt_list_has_room(wt_parser *parser, int count, const char *keyword) {
    return count < WT_MAX_TUNING_STATEMENTS ||
           wt_refuse(parser->diagnostic, parser->lexer.token.at,
                     "a kernel may have at most %d %s statements", WT_MAX_TUNING_STATEMENTS,
                     keyword);
}

bool wt_list_start(wt_lexer *lexer, const char *text, wt_diagnostic *diagnostic) {
    size_t length = strlen(text);
    if (length > WT_MAX_SPEC_BYTES)
        return wt_refuse(diagnostic, WT_NOWHERE, "this text is larger than the limit of 1 MiB");
    wt_lexer_start(lexer, text, length);
    return true;
}

bool wt_list_finish(wt_lexer *lexer, bool ok, const char *expected, wt_diagnostic *diagnostic) {
    while (ok && lexer->token.kind == WT_TOKEN_SEPARATOR)
        wt_take(lexer);
    if (ok && lexer->token.kind != WT_TOKEN_END)
        ok = wt_unexpected(lexer, diagnostic, expected);
    if (!ok)
        diagnostic->at = WT_NOWHERE;
    return ok;
}
