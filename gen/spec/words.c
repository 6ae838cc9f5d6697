#include "gen/spec/words.h"

#include <string.h>

#include "gen/arithmetic.h"
#include "gen/spec.h"
#include "gen/target.h"

const char *const wt_index_names[WT_INDEX_COUNT] = {
    [WT_BATCH] = "batch", [WT_M] = "m",       [WT_N] = "n",      [WT_K] = "k",
    [WT_H] = "h",         [WT_SQ] = "sq",     [WT_SK] = "sk",    [WT_D] = "d",
    [WT_DV] = "dv",       [WT_PAGE] = "page", [WT_SLOT] = "slot"};

const char *const wt_causal_names[] = {[WT_TOP_LEFT] = "top_left",
                                       [WT_BOTTOM_RIGHT] = "bottom_right"};

// Lists of both end in an empty row.
struct wt_refused_words {
    const char *words; // each is followed by a space
    const char *reason;
};

struct wt_alias {
    const char *word;
    int row;
};

static const struct wt_refused_words refused_types[] = {
    {"fp8 f8 float8 ",
     "has two encodings; write e4m3 for OCP's, which gfx950 and most checkpoints use, or e4m3fnuz "
     "for gfx942's. Both work on every target"},
    {"bf8 ", "has two encodings; write e5m2 for OCP's, which gfx950 uses, or e5m2fnuz for "
             "gfx942's. Both work on every target"},
    {"fp6 f6 float6 ", "has two encodings; write e2m3 or e3m2"},
    {"fp4 f4 float4 ", "has several encodings; write e2m1 for OCP's, or nf4 for NormalFloat"},
    {0},
};

// clang-format off
static const struct wt_alias type_aliases[] = {
    {"fp64", WT_F64}, {"float64", WT_F64}, {"double", WT_F64},
    {"fp32", WT_F32}, {"float32", WT_F32}, {"float", WT_F32},
    {"fp16", WT_F16}, {"float16", WT_F16}, {"half", WT_F16},
    {"bfloat16", WT_BF16},
    {"e4m3fn", WT_E4M3}, {"float8_e4m3fn", WT_E4M3}, {"float8_e5m2", WT_E5M2},
    {"float8_e4m3fnuz", WT_E4M3FNUZ}, {"float8_e5m2fnuz", WT_E5M2FNUZ},
    {"int32", WT_I32}, {"int8", WT_I8}, {"int4", WT_I4}, {"int2", WT_I2},
    {"uint8", WT_U8}, {"uint4", WT_U4}, {"uint2", WT_U2}, {"uint1", WT_U1},
    {0},
};
// clang-format on

static const char *type_name(int row) {
    return wt_types[row].name;
}

static const char *index_name(int row) {
    return wt_index_names[row];
}

static const char *function_name(int row) {
    static const char *const others[WT_CALL_COUNT] = {
        [WT_CALL_WHERE] = "where",         [WT_CALL_SUM] = "reduce_sum",
        [WT_CALL_MAX] = "reduce_max",      [WT_CALL_DOT] = "dot",
        [WT_CALL_ATTENTION] = "attention", [WT_CALL_LOGSUMEXP] = "logsumexp"};
    return row < WT_FUNCTION_COUNT ? wt_functions[row].name : others[row];
}

static const char *option_name(int row) {
    static const char *const names[] = {
        [WT_PART_SCALE] = "scale",     [WT_PART_SOFTCAP] = "softcap", [WT_PART_BIAS] = "bias",
        [WT_PART_SINKS] = "sinks",     [WT_PART_CAUSAL] = "causal",   [WT_PART_WINDOW] = "window",
        [WT_PART_Q_LEN] = "q_len",     [WT_PART_K_LEN] = "k_len",     [WT_PART_Q_START] = "q_start",
        [WT_PART_K_START] = "k_start", [WT_PART_PAGES] = "pages"};
    return names[row];
}

static const char *target_name(int row) {
    return wt_targets[row].name;
}

const wt_vocabulary wt_type_words = {.noun = "type",
                                     .expected = "a type such as f32",
                                     .count = WT_TYPE_COUNT,
                                     .name = type_name,
                                     .refused = refused_types,
                                     .aliases = type_aliases};
const wt_vocabulary wt_index_words = {
    .noun = "index",
    .expected = "an index (batch, m, n or k; for attention batch, h, sq, sk, d, dv, page or slot)",
    .count = WT_INDEX_COUNT,
    .name = index_name};
const wt_vocabulary wt_function_words = {
    .noun = "function", .expected = "a function", .count = WT_CALL_COUNT, .name = function_name};
const wt_vocabulary wt_option_words = {.noun = "option",
                                       .expected = "an option such as causal=bottom_right",
                                       .count = WT_PART_Q,
                                       .name = option_name};
const wt_vocabulary wt_target_words = {.noun = "target",
                                       .expected = "a target such as gfx942",
                                       .count = WT_TARGET_COUNT,
                                       .name = target_name};

wt_token wt_word(const char *word) {
    return (wt_token){.kind = WT_TOKEN_NAME, .text = word, .length = (int)strlen(word)};
}

enum { MAX_EDITS = 2 };

// Whether this many insertions, deletions, changes and swaps turn x into y, whatever their case.
static bool within_edits(const char *x, int x_length, const char *y, int y_length, int edits) {
    while (x_length > 0 && y_length > 0 && wt_lower(*x) == wt_lower(*y))
        x++, y++, x_length--, y_length--;
    if (x_length == 0 || y_length == 0)
        return x_length + y_length <= edits;
    if (edits-- == 0)
        return false;
    bool swapped = x_length > 1 && y_length > 1 && wt_lower(x[0]) == wt_lower(y[1]) &&
                   wt_lower(x[1]) == wt_lower(y[0]);
    return within_edits(x + 1, x_length - 1, y, y_length, edits) ||
           within_edits(x, x_length, y + 1, y_length - 1, edits) ||
           within_edits(x + 1, x_length - 1, y + 1, y_length - 1, edits) ||
           (swapped && within_edits(x + 2, x_length - 2, y + 2, y_length - 2, edits));
}

void wt_choices_add(wt_choices *choices, wt_token known) {
    wt_token wrong = choices->wrong;
    int most = wt_min(MAX_EDITS, wt_max(wrong.length, known.length) / 3);
    if (choices->nearest.length)
        most = wt_min(most, choices->distance - 1);
    for (; most >= 0 && within_edits(wrong.text, wrong.length, known.text, known.length, most);
         most--) {
        choices->nearest = known;
        choices->distance = most;
    }

    size_t used = strlen(choices->list), room = sizeof choices->list - used;
    if (used && choices->list[used - 1] == '.')
        return;
    if (known.length + sizeof ", , ..." > room)
        known = wt_word("...");
    snprintf(choices->list + used, room, "%s%.*s", used ? ", " : "", known.length, known.text);
}

bool wt_refuse_choice(const wt_choices *choices, const char *noun, wt_diagnostic *diagnostic) {
    wt_token wrong = choices->wrong, nearest = choices->nearest;
    if (nearest.length)
        return wt_refuse(diagnostic, wrong.at,
                         "unknown %s '%.*s'; did you mean '%.*s'? The choices are %s", noun,
                         WT_SHOW(wrong), nearest.length, nearest.text, choices->list);
    return wt_refuse(diagnostic, wrong.at, "unknown %s '%.*s'; the choices are %s", noun,
                     WT_SHOW(wrong), choices->list);
}

static bool lists(const char *words, wt_token token) {
    for (; *words; words = strchr(words, ' ') + 1)
        if (strchr(words, ' ') - words == token.length &&
            within_edits(words, token.length, token.text, token.length, 0))
            return true;
    return false;
}

static bool refuse_word(wt_token token, const wt_vocabulary *vocabulary,
                        wt_diagnostic *diagnostic) {
    wt_choices choices = {.wrong = token};
    for (int row = 0; row < vocabulary->count; row++)
        wt_choices_add(&choices, wt_word(vocabulary->name(row)));
    for (const struct wt_refused_words *refused = vocabulary->refused; refused && refused->words;
         refused++)
        if (lists(refused->words, token))
            return wt_refuse(diagnostic, token.at, "the %s '%.*s' %s", vocabulary->noun,
                             WT_SHOW(token), refused->reason);
    return wt_refuse_choice(&choices, vocabulary->noun, diagnostic);
}

static int find_word(wt_token token, const wt_vocabulary *vocabulary) {
    for (int row = 0; row < vocabulary->count; row++)
        if (wt_token_is(token, vocabulary->name(row)))
            return row;
    for (const struct wt_alias *alias = vocabulary->aliases; alias && alias->word; alias++)
        if (wt_token_is(token, alias->word))
            return alias->row;
    return -1;
}

bool wt_take_word(wt_lexer *lexer, const wt_vocabulary *vocabulary, int *row,
                  wt_diagnostic *diagnostic) {
    *row = find_word(lexer->token, vocabulary);
    if (lexer->token.kind != WT_TOKEN_NAME)
        return wt_unexpected(lexer, diagnostic, vocabulary->expected);
    if (*row < 0)
        return refuse_word(lexer->token, vocabulary, diagnostic);
    wt_take(lexer);
    return true;
}
