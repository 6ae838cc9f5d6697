// Looks up the words of the language, and says what would work in place of a wrong one.
#ifndef WT_GEN_SPEC_WORDS_H
#define WT_GEN_SPEC_WORDS_H

#include "gen/functions.h"
#include "gen/spec/lexer.h"

// The known words that were compared with a wrong one. Start it as {.wrong = token}.
typedef struct {
    wt_token wrong;
    wt_token nearest; // empty if none is near
    int distance;
    char list[320]; // "a, b, c", ending in "..." if they did not all fit
} wt_choices;

void wt_choices_add(wt_choices *choices, wt_token known);

// Refuses the wrong word as "unknown NOUN", with the nearest choice and the list of all.
bool wt_refuse_choice(const wt_choices *choices, const char *noun, wt_diagnostic *diagnostic);

typedef struct {
    const char *noun, *expected;
    int count;
    const char *(*name)(int row);
    const struct wt_refused_words *refused; // words that have a refusal of their own
    const struct wt_alias *aliases;
} wt_vocabulary;

// The rows of wt_function_words are those of wt_functions, then these.
enum {
    WT_CALL_WHERE = WT_FUNCTION_COUNT,
    WT_CALL_SUM,
    WT_CALL_MAX,
    WT_CALL_DOT,
    WT_CALL_ATTENTION,
    WT_CALL_LOGSUMEXP,
    WT_CALL_COUNT,
};

// What a call of attention is made of. The rows of wt_option_words come first.
typedef enum {
    WT_PART_SCALE,
    WT_PART_SOFTCAP,
    WT_PART_BIAS,
    WT_PART_SINKS,
    WT_PART_CAUSAL,
    WT_PART_WINDOW,
    WT_PART_Q_LEN,
    WT_PART_K_LEN,
    WT_PART_Q_START,
    WT_PART_K_START,
    WT_PART_PAGES,
    WT_PART_Q,
    WT_PART_K,
    WT_PART_V,
    WT_PART_Q_SCALE,
    WT_PART_K_SCALE,
    WT_PART_V_SCALE,
    WT_PART_RESULT,
    WT_PART_COUNT,
} wt_part;

extern const char *const wt_causal_names[]; // by wt_causal

extern const wt_vocabulary wt_type_words, wt_index_words, wt_function_words, wt_option_words,
    wt_target_words;

// Takes the current token and gives its row, or refuses it.
bool wt_take_word(wt_lexer *lexer, const wt_vocabulary *vocabulary, int *row,
                  wt_diagnostic *diagnostic);

// A token for a word that is not in the text.
wt_token wt_word(const char *word);

#endif
