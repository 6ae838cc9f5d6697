// The statements size and hint.
#include <inttypes.h>

#include "gen/spec/lists.h"

static bool parse_extent(wt_lexer *lexer, int64_t *extent, wt_diagnostic *diagnostic) {
    const char *text = lexer->token.text, *end = text + lexer->token.length;
    if (!wt_digits_read(&text, end, INT64_MAX, extent) || text != end)
        return wt_unexpected(lexer, diagnostic, "a size, as a whole number from 0 to 2^63 - 1");
    wt_take(lexer);
    return true;
}

static bool parse_ranges(wt_lexer *lexer, wt_hint *hint, wt_location given_at[WT_INDEX_COUNT],
                         wt_diagnostic *diagnostic) {
    *hint = (wt_hint){0};
    do {
        int index;
        wt_range range = {.given = true};
        if (!wt_list_key(lexer, &wt_index_words, given_at, &index, diagnostic) ||
            !parse_extent(lexer, &range.low, diagnostic))
            return false;
        range.high = range.low;
        if (wt_accept(lexer, "..") && !parse_extent(lexer, &range.high, diagnostic))
            return false;
        if (range.low > range.high)
            return wt_refuse(diagnostic, given_at[index],
                             "this range is empty; write %s=%" PRId64 "..%" PRId64,
                             wt_index_names[index], range.high, range.low);
        hint->size[index] = range;
    } while (wt_list_continues(lexer));
    return true;
}

bool wt_hint_parse(const char *text, wt_hint *hint, wt_diagnostic *diagnostic) {
    *hint = (wt_hint){0};
    wt_lexer lexer;
    if (!wt_list_start(&lexer, text, diagnostic))
        return false;
    wt_location given_at[WT_INDEX_COUNT] = {0};
    bool ok = wt_at_statement_end(&lexer) || parse_ranges(&lexer, hint, given_at, diagnostic);
    return wt_list_finish(&lexer, ok, "one list of sizes, such as m=64,n=4096", diagnostic);
}

static bool parse_sizes(wt_parser *parser, wt_hint *sizes, wt_location given_at[WT_INDEX_COUNT]) {
    if (!parse_ranges(&parser->lexer, sizes, given_at, parser->diagnostic))
        return false;
    for (int index = 0; index < WT_INDEX_COUNT; index++)
        if (!parser->sized_at[index].line)
            parser->sized_at[index] = given_at[index];
    return true;
}

static bool check_hint_can_occur(wt_parser *parser, const wt_hint *hint, wt_index index,
                                 wt_location at) {
    wt_range fixed = parser->spec.fixed.size[index], hinted = hint->size[index];
    if (!fixed.given || !hinted.given || (hinted.low <= fixed.low && fixed.low <= hinted.high))
        return true;
    return wt_refuse(parser->diagnostic, at,
                     "a size statement fixes %s at %" PRId64 ", which a hint leaves out; drop %s "
                     "from one of them",
                     wt_index_names[index], fixed.low, wt_index_names[index]);
}

bool wt_parse_size(wt_parser *parser) {
    wt_hint sizes;
    wt_location given_at[WT_INDEX_COUNT] = {0};
    if (!parse_sizes(parser, &sizes, given_at))
        return false;
    for (int index = 0; index < WT_INDEX_COUNT; index++) {
        wt_range range = sizes.size[index], *fixed = &parser->spec.fixed.size[index];
        if (!range.given)
            continue;
        if (range.low != range.high)
            return wt_refuse(parser->diagnostic, given_at[index],
                             "size fixes %s at one value; use hint for a range",
                             wt_index_names[index]);
        if (fixed->given)
            return wt_refuse(parser->diagnostic, given_at[index],
                             "%s is already fixed at %" PRId64 "; keep one size for it",
                             wt_index_names[index], fixed->low);
        *fixed = range;
        for (int i = 0; i < parser->spec.hint_count; i++)
            if (!check_hint_can_occur(parser, &parser->hints[i], index, given_at[index]))
                return false;
    }
    return true;
}

bool wt_parse_hint(wt_parser *parser) {
    if (!wt_list_has_room(parser, parser->spec.hint_count, "hint"))
        return false;
    wt_hint *hint = &parser->hints[parser->spec.hint_count++];
    wt_location given_at[WT_INDEX_COUNT] = {0};
    if (!parse_sizes(parser, hint, given_at))
        return false;
    for (int index = 0; index < WT_INDEX_COUNT; index++)
        if (!check_hint_can_occur(parser, hint, index, given_at[index]))
            return false;
    return true;
}
