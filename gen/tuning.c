#include "gen/tuning.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "gen/arithmetic.h"
#include "gen/text.h"

enum { MAX_CUS = 1 << 20 };

// Problems

static bool pins_anything(const wt_schedule *schedule) {
    for (int setting = 0; setting < WT_SETTING_COUNT; setting++)
        if (schedule->value[setting][0])
            return true;
    return false;
}

// Drops the first line, and joins the others. `text` ends in a newline.
static void print_as_one_line(FILE *out, const char *text) {
    for (const char *at = strchr(text, '\n') + 1; at[1]; at++)
        if (*at == '\n')
            fputs("; ", out);
        else if (*at != ' ' || at[1] != ' ')
            fputc(*at, out);
}

char *wt_tuning_key(const wt_spec *spec, const wt_target *target) {
    char *lines = NULL, *key = NULL;
    size_t lines_length = 0, key_length = 0;
    FILE *out = open_memstream(&lines, &lines_length);
    if (!out)
        return NULL;
    wt_spec_print(out, "", spec);
    wt_schedule own = wt_spec_schedule(spec, target->id);
    if (pins_anything(&own)) {
        wt_schedule_print(out, &own);
        fputc('\n', out);
    }
    if (!wt_close_text(out, &lines))
        return NULL;
    out = open_memstream(&key, &key_length);
    if (out)
        print_as_one_line(out, lines);
    free(lines);
    return out ? wt_close_text(out, &key) : NULL;
}

static int compare_numbers(int64_t x, int64_t y) {
    return (x > y) - (x < y);
}

// An entry starts with its problem, so this compares either.
static int compare_problems(const void *first, const void *second) {
    const wt_tuning_problem *a = first, *b = second;
    int order = strcmp(a->spec, b->spec);
    order = order ? order : compare_numbers(a->target->id, b->target->id);
    order = order ? order : compare_numbers(a->cus, b->cus);
    for (int index = 0; index < WT_INDEX_COUNT && !order; index++)
        order = compare_numbers(a->sizes[index], b->sizes[index]);
    return order;
}

const wt_tuning_entry *wt_tuning_find(const wt_tuning *tuning, const wt_tuning_problem *problem) {
    if (tuning->entry_count == 0)
        return NULL;
    return bsearch(problem, tuning->entries, tuning->entry_count, sizeof *tuning->entries,
                   compare_problems);
}

bool wt_tuning_plan(const wt_tuning_entry *entry, const wt_spec *spec, wt_plan *plan,
                    wt_diagnostic *diagnostic) {
    const wt_tuning_problem *problem = &entry->problem;
    // The spec's own settings come last, so that an edited line cannot override them.
    wt_schedule schedules[] = {entry->schedule, wt_spec_schedule(spec, problem->target->id)};
    wt_spec pinned = *spec;
    pinned.schedules = schedules;
    pinned.schedule_count = WT_COUNT_OF(schedules);
    wt_request request = wt_request_at(&pinned, problem->target, problem->cus, problem->sizes);
    return wt_plan_best(&request, plan, diagnostic);
}

// Reading. A line comes without its comment, and wt_tuning_parse adds its number to a refusal.
// The line after it starts at `next`.

typedef struct {
    wt_tuning *tuning;
    wt_diagnostic *diagnostic;
    bool has_heading, has_ended;
    wt_spec spec;          // of the current section
    wt_tuning_entry entry; // holds the current line's place
} reader;

static char *skip_space(char *text) {
    return text + strspn(text, " \t");
}

static bool take_word(char **line, const char *word) {
    size_t length = strlen(word);
    if (strncasecmp(*line, word, length) != 0 || isalnum((unsigned char)(*line)[length]))
        return false;
    *line = skip_space(*line + length);
    return true;
}

// Returns 0 unless the line starts with a whole number from 1 to `most`.
static int take_number(char **line, int most) {
    long number = isdigit((unsigned char)**line) ? strtol(*line, line, 10) : 0;
    bool is_whole = !**line || isblank((unsigned char)**line);
    *line = skip_space(*line);
    return is_whole && number <= most ? (int)number : 0;
}

// Makes room for one more item, by doubling at each power of two.
static void *grown(void *items, int count, size_t size) {
    bool is_full = count == 0 || wt_is_power_of_two(count);
    return is_full ? reallocarray(items, wt_max(1, 2 * count), size) : items;
}

static bool read_heading(reader *from, char *line) {
    from->has_heading = take_word(&line, "wavetile") && take_word(&line, "tuning");
    int version = take_number(&line, INT32_MAX);
    if (from->has_heading && version > WT_TUNING_VERSION)
        return wt_refuse(from->diagnostic, WT_NOWHERE,
                         "this tuning file has version %d, and this release reads version %d; use "
                         "a newer wavetile, or tune into another file",
                         version, WT_TUNING_VERSION);
    return (from->has_heading && version > 0 && !*line) ||
           wt_refuse(from->diagnostic, WT_NOWHERE,
                     "this is not a tuning file, which starts with '" WT_TUNING_HEADING " %d'",
                     WT_TUNING_VERSION);
}

static bool read_spec(reader *from, const char *statements, size_t next) {
    wt_tuning *tuning = from->tuning;
    wt_spec_free(&from->spec);
    if (!wt_spec_parse(statements, strlen(statements), NULL, &from->spec, from->diagnostic))
        return false;
    wt_tuning_section *sections = grown(tuning->sections, tuning->section_count, sizeof *sections);
    if (!sections)
        return wt_out_of_memory(from->diagnostic);
    tuning->sections = sections;
    wt_tuning_section *section = &sections[tuning->section_count++];
    *section = (wt_tuning_section){.end = next};
    for (int target = 0; target < WT_TARGET_COUNT; target++)
        if (!(section->keys[target] = wt_tuning_key(&from->spec, &wt_targets[target])))
            return wt_out_of_memory(from->diagnostic);
    return true;
}

static bool read_sizes(reader *from, const char *text) {
    wt_hint hint;
    if (!wt_hint_parse(text, &hint, from->diagnostic))
        return false;
    for (int index = 0; index < WT_INDEX_COUNT; index++) {
        wt_range size = hint.size[index], fixed = from->spec.fixed.size[index];
        bool is_used = from->spec.indices >> index & 1;
        if (is_used && (!size.given || size.low != size.high || size.low == 0))
            return wt_refuse(from->diagnostic, WT_NOWHERE,
                             "the line needs one size of 1 or more for %s", wt_index_names[index]);
        if (is_used ? fixed.given && fixed.low != size.low : size.given)
            return wt_refuse(from->diagnostic, WT_NOWHERE, "the spec above does not allow this %s",
                             wt_index_names[index]);
        from->entry.problem.sizes[index] = is_used ? size.low : 1;
    }
    return true;
}

static bool read_entry(reader *from, char *line, size_t next) {
    wt_tuning *tuning = from->tuning;
    wt_tuning_entry *entry = &from->entry;
    char *schedule = strcasestr(line, "schedule");
    bool has_cus = take_word(&line, "cus") && *line == '=';
    line += has_cus;
    entry->problem.cus = has_cus ? take_number(&line, MAX_CUS) : 0;
    if (!entry->problem.cus || !schedule)
        return wt_refuse(from->diagnostic, WT_NOWHERE,
                         "expected 'spec ...', 'end', or a line like 'cus=304 m=16 n=64 k=64 "
                         "schedule arch=gfx942 tile=...'");
    if (tuning->section_count == 0)
        return wt_refuse(from->diagnostic, WT_NOWHERE, "no 'spec' line comes before this one");
    if (!wt_schedule_parse(schedule, &entry->schedule, from->diagnostic) ||
        !wt_schedule_suits(&entry->schedule, &from->spec, from->diagnostic))
        return false;
    if (!wt_is_power_of_two((int)entry->schedule.targets) || !entry->schedule.value[WT_SET_TILE][0])
        return wt_refuse(from->diagnostic, WT_NOWHERE,
                         "the schedule needs a tile, and one target in arch=");
    *schedule = '\0';
    if (!read_sizes(from, line))
        return false;
    int target = wt_log2((int)entry->schedule.targets);
    entry->problem.target = &wt_targets[target];
    wt_tuning_section *section = &tuning->sections[tuning->section_count - 1];
    entry->problem.spec = section->keys[target];
    section->end = next;

    wt_tuning_entry *entries = grown(tuning->entries, tuning->entry_count, sizeof *entries);
    if (!entries)
        return wt_out_of_memory(from->diagnostic);
    tuning->entries = entries;
    entries[tuning->entry_count++] = *entry;
    return true;
}

static bool read_line(reader *from, char *line, size_t next) {
    wt_tuning *tuning = from->tuning;
    if (!*line)
        return true;
    if (!from->has_heading)
        return read_heading(from, line);
    if (from->has_ended)
        return wt_refuse(from->diagnostic, WT_NOWHERE, "only comments may follow the line 'end'");
    char *rest = line;
    if (take_word(&rest, "end") && !*rest) {
        tuning->last_line = from->entry.start;
        from->has_ended = true;
        return true;
    }
    return take_word(&line, "spec") ? read_spec(from, line, next) : read_entry(from, line, next);
}

// Cuts up `text`, which ends in an uncounted zero byte.
static bool read_lines(reader *from, char *text, size_t length) {
    wt_tuning_entry *place = &from->entry;
    size_t next = strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    do {
        place->line++;
        place->start = next;
        place->comment = next + strcspn(text + next, "#\r\n");
        place->end = next + strcspn(text + next, "\r\n");
        if (place->end < length && !text[place->end])
            return wt_refuse(from->diagnostic, WT_NOWHERE,
                             "the line has a zero byte, as UTF-16 and binary data do; a tuning "
                             "file is UTF-8");
        next = place->end + 1 + (strncmp(text + place->end, "\r\n", 2) == 0);
        text[place->comment] = '\0';
        if (!read_line(from, skip_space(text + place->start), next))
            return false;
    } while (next < length);
    if (!from->has_heading)
        return read_heading(from, text + length);
    return from->has_ended ||
           wt_refuse(from->diagnostic, WT_NOWHERE,
                     "the file is cut short: its last line should be 'end'. Add that to keep the "
                     "lines that are whole");
}

// A problem that came twice would make the choice depend on the order of lines.
static bool sort_entries(wt_tuning *tuning, wt_diagnostic *diagnostic) {
    wt_tuning_entry *entries = tuning->entries;
    if (tuning->entry_count > 1)
        qsort(entries, tuning->entry_count, sizeof *entries, compare_problems);
    for (int i = 1; i < tuning->entry_count; i++)
        if (compare_problems(&entries[i - 1], &entries[i]) == 0)
            return wt_refuse(diagnostic,
                             (wt_location){wt_max(entries[i - 1].line, entries[i].line), 1},
                             "line %d is for the same problem; keep one of the two",
                             wt_min(entries[i - 1].line, entries[i].line));
    return true;
}

bool wt_tuning_parse(const char *text, size_t length, wt_tuning *tuning,
                     wt_diagnostic *diagnostic) {
    *tuning = (wt_tuning){0};
    if (length > WT_MAX_TUNING_BYTES)
        return wt_refuse(diagnostic, (wt_location){1, 1}, "a tuning file has at most 16 MiB");
    char *copy = calloc(length + 1, 1);
    if (!copy)
        return wt_out_of_memory(diagnostic);
    reader from = {.tuning = tuning, .diagnostic = diagnostic};
    bool ok = read_lines(&from, memcpy(copy, text, length), length);
    if (!ok)
        diagnostic->at = (wt_location){from.entry.line, 1};
    ok = ok && sort_entries(tuning, diagnostic);
    wt_spec_free(&from.spec);
    free(copy);
    if (!ok)
        wt_tuning_free(tuning);
    return ok;
}

void wt_tuning_free(wt_tuning *tuning) {
    for (int i = 0; i < tuning->section_count; i++)
        for (int target = 0; target < WT_TARGET_COUNT; target++)
            free(tuning->sections[i].keys[target]);
    free(tuning->sections);
    free(tuning->entries);
    *tuning = (wt_tuning){0};
}
