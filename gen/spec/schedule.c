// The statement schedule.
#include <string.h>

#include "gen/spec/lists.h"
#include "gen/target.h"
#include "gen/text.h"

// The planner judges what fits. This only keeps its arithmetic from overflowing.
enum { MAX_SETTING = 4096 };

enum { ARCH = WT_SETTING_COUNT, KEY_COUNT };
enum { MAX_WORDS = 4, EVERY_TARGET = WT_BIT(WT_TARGET_COUNT) - 1 };

// A value is so many numbers, or else one of the words, which count from 1.
static const struct {
    const char *name;
    int numbers;
    const char *example;
    const char *words[MAX_WORDS + 1];
    bool only_with_dots;
    // Set where attention writes fewer numbers.
    int attention_numbers;
    const char *attention_example;
} keys[KEY_COUNT] = {
    [WT_SET_TILE] = {.name = "tile",
                     .numbers = 3,
                     .example = "256x128x64 (m, n, k)",
                     .attention_numbers = 2,
                     .attention_example = "128x64 (queries, keys)"},
    [WT_SET_WAVES] = {.name = "waves",
                      .numbers = 2,
                      .example = "2x2 (m, n)",
                      .attention_numbers = 1,
                      .attention_example = "4"},
    [WT_SET_MFMA] = {.name = "mfma", .numbers = 3, .example = "32x32x8 (m, n, k)"},
    [WT_SET_K_PACK] = {.name = "k_pack", .numbers = 1, .example = "2"},
    [WT_SET_SPLIT_K] = {.name = "split_k", .numbers = 1, .example = "4"},
    [WT_SET_WAVE_ORDER] = {.name = "wave_order",
                           .example = "m or n",
                           .words = {[WT_M] = "m", [WT_N] = "n"},
                           .only_with_dots = true},
    [WT_SET_PIPELINE] = {.name = "pipeline",
                         .example = "interleave, ping_pong, streaming or wgmma",
                         .words = {NULL, "interleave", "ping_pong", "streaming", "wgmma"}},
    [WT_SET_STREAM_K] = {.name = "stream_k", .example = "off or on", .words = {NULL, "off", "on"}},
    [WT_SET_STAGES] = {.name = "stages", .numbers = 1, .example = "2"},
    [WT_SET_REALIGN] = {.name = "realign",
                        .example = "off or on",
                        .words = {NULL, "off", "on"},
                        .only_with_dots = true},
    [ARCH] = {.name = "arch"},
};

static const char *key_name(int row) {
    return keys[row].name;
}

static const wt_vocabulary key_words = {.noun = "setting",
                                        .expected = "a setting such as tile=256x128x64",
                                        .count = KEY_COUNT,
                                        .name = key_name};

// A comma continues the list of targets unless a setting follows it.
static bool more_targets(wt_lexer *lexer) {
    if (!wt_accept(lexer, ",") || wt_at_statement_end(lexer))
        return false;
    wt_lexer ahead = *lexer;
    wt_take(&ahead);
    return !wt_token_is(ahead.token, "=");
}

static bool parse_targets(wt_lexer *lexer, unsigned *targets, wt_diagnostic *diagnostic) {
    *targets = 0;
    do {
        const wt_target *meant = wt_target_of_product(lexer->token.text, lexer->token.length);
        if (meant)
            return wt_refuse(diagnostic, lexer->token.at,
                             "'%.*s' names a product, whose target is %s; write that",
                             WT_SHOW(lexer->token), meant->name);
        int target;
        if (!wt_take_word(lexer, &wt_target_words, &target, diagnostic))
            return false;
        *targets |= WT_BIT(target);
    } while (more_targets(lexer));
    return true;
}

static bool read_shape(wt_token token, int least, int most, int values[]) {
    const char *text = token.text, *end = text + token.length;
    for (int i = 0; i < most && (i < least || text != end); i++) {
        int64_t value;
        if (i > 0 && (text == end || wt_lower(*text) != 'x'))
            return false;
        text += i > 0;
        if (!wt_digits_read(&text, end, MAX_SETTING, &value) || value == 0)
            return false;
        values[i] = (int)value;
    }
    return text == end;
}

static bool parse_value(wt_lexer *lexer, int key, int values[], wt_diagnostic *diagnostic) {
    if (!keys[key].numbers) {
        for (values[0] = 1; values[0] <= MAX_WORDS && keys[key].words[values[0]]; values[0]++)
            if (wt_accept(lexer, keys[key].words[values[0]]))
                return true;
        return wt_unexpected(lexer, diagnostic, keys[key].example);
    }
    // The kernel's family is not known yet, so wt_schedule_suits judges the count.
    const char *other = keys[key].attention_example;
    if (!read_shape(lexer->token, other ? 1 : keys[key].numbers, keys[key].numbers, values)) {
        char expected[192];
        snprintf(expected, sizeof expected, "a value like %s=%s%s%s, in whole numbers from 1 to %d",
                 keys[key].name, keys[key].example, other ? " or, for attention, " : "",
                 other ? other : "", MAX_SETTING);
        return wt_unexpected(lexer, diagnostic, expected);
    }
    wt_take(lexer);
    return true;
}

static bool parse_settings(wt_lexer *lexer, wt_schedule *schedule, wt_diagnostic *diagnostic) {
    *schedule = (wt_schedule){.targets = EVERY_TARGET};
    wt_location given_at[KEY_COUNT] = {0};
    do {
        int key;
        if (!wt_list_key(lexer, &key_words, given_at, &key, diagnostic))
            return false;
        if (key == ARCH ? !parse_targets(lexer, &schedule->targets, diagnostic)
                        : !parse_value(lexer, key, schedule->value[key], diagnostic))
            return false;
    } while (wt_list_continues(lexer));
    memcpy(schedule->at, given_at, sizeof schedule->at);
    return true;
}

bool wt_parse_schedule(wt_parser *parser) {
    if (!wt_list_has_room(parser, parser->spec.schedule_count, "schedule"))
        return false;
    wt_schedule *schedule = &parser->schedules[parser->spec.schedule_count++];
    return parse_settings(&parser->lexer, schedule, parser->diagnostic);
}

bool wt_schedule_parse(const char *text, wt_schedule *schedule, wt_diagnostic *diagnostic) {
    *schedule = (wt_schedule){.targets = EVERY_TARGET};
    wt_lexer lexer;
    if (!wt_list_start(&lexer, text, diagnostic))
        return false;
    wt_accept(&lexer, "schedule");
    bool ok = wt_at_statement_end(&lexer) || parse_settings(&lexer, schedule, diagnostic);
    memset(schedule->at, 0, sizeof schedule->at);
    return wt_list_finish(&lexer, ok, "one schedule, such as tile=256x128x64 waves=2x2",
                          diagnostic);
}

bool wt_schedule_suits(wt_schedule *schedule, const wt_spec *spec, wt_diagnostic *diagnostic) {
    bool attention = wt_spec_is_attention(spec);
    if (attention && schedule->value[WT_SET_WAVES][1] == 1)
        schedule->value[WT_SET_WAVES][1] = 0;
    for (int key = 0; key < WT_SETTING_COUNT; key++) {
        const int *values = schedule->value[key];
        int count = !!values[0] + !!values[1] + !!values[2];
        if (count > 0 && attention && keys[key].only_with_dots)
            return wt_refuse(diagnostic, schedule->at[key], "attention has no setting %s; drop it",
                             keys[key].name);
        if (count > 0 && keys[key].attention_numbers &&
            count != (attention ? keys[key].attention_numbers : keys[key].numbers))
            return wt_refuse(diagnostic, schedule->at[key],
                             "a kernel with %s takes a value like %s=%s",
                             attention ? "attention" : "dot", keys[key].name,
                             attention ? keys[key].attention_example : keys[key].example);
    }
    return true;
}

void wt_settings_text(const wt_schedule *schedule, char text[WT_MAX_SETTINGS_TEXT]) {
    text[0] = '\0';
    for (int key = 0; key < WT_SETTING_COUNT; key++) {
        const int *values = schedule->value[key];
        if (!values[0])
            continue;
        wt_append(text, WT_MAX_SETTINGS_TEXT, " ", "%s=%s", keys[key].name,
                  keys[key].numbers ? "" : keys[key].words[values[0]]);
        for (int i = 0; i < keys[key].numbers && values[i]; i++)
            wt_append(text, WT_MAX_SETTINGS_TEXT, i ? "x" : "", "%d", values[i]);
    }
}

void wt_schedule_print(FILE *out, const wt_schedule *schedule) {
    fputs("schedule", out);
    const char *separator = " arch=";
    for (int target = 0; target < WT_TARGET_COUNT && schedule->targets != EVERY_TARGET; target++) {
        if (!(schedule->targets & WT_BIT(target)))
            continue;
        fprintf(out, "%s%s", separator, wt_targets[target].name);
        separator = ",";
    }
    char settings[WT_MAX_SETTINGS_TEXT];
    wt_settings_text(schedule, settings);
    fprintf(out, "%s%s", settings[0] ? " " : "", settings);
}

wt_schedule wt_spec_schedule(const wt_spec *spec, int target) {
    wt_schedule merged = {.targets = WT_BIT(target)};
    for (int i = 0; i < spec->schedule_count; i++) {
        const wt_schedule *schedule = &spec->schedules[i];
        for (int setting = 0; setting < WT_SETTING_COUNT; setting++) {
            if (!(schedule->targets & merged.targets) || !schedule->value[setting][0])
                continue;
            memcpy(merged.value[setting], schedule->value[setting], sizeof merged.value[setting]);
            merged.at[setting] = schedule->at[setting];
        }
    }
    return merged;
}
