// Lists of KEY=VALUE, which the statements size, hint and schedule share.
#ifndef WT_GEN_SPEC_LISTS_H
#define WT_GEN_SPEC_LISTS_H

#include "gen/spec/parser.h"

// Reads "KEY=". `given_at` has a place for each key, and refuses one that comes twice.
bool wt_list_key(wt_lexer *lexer, const wt_vocabulary *keys, wt_location given_at[], int *key,
                 wt_diagnostic *diagnostic);

// Moves past an optional comma, and says whether another item follows.
bool wt_list_continues(wt_lexer *lexer);

// Refuses another `keyword` statement if the kernel's `count` of them is the limit.
bool wt_list_has_room(wt_parser *parser, int count, const char *keyword);

// For a list that is a text of its own, and so has no place in a spec. `ok` says whether reading
// it succeeded, and `expected` describes the whole text.
bool wt_list_start(wt_lexer *lexer, const char *text, wt_diagnostic *diagnostic);
bool wt_list_finish(wt_lexer *lexer, bool ok, const char *expected, wt_diagnostic *diagnostic);

#endif
