// A tuning file: the schedules that were found fastest for some problems. See docs/tuning.md.
#ifndef WT_GEN_TUNING_H
#define WT_GEN_TUNING_H

#include "gen/generate.h"

#define WT_TUNING_HEADING "wavetile tuning"
enum { WT_TUNING_VERSION = 1, WT_MAX_TUNING_BYTES = 16 << 20 };

// What a schedule was tuned for.
typedef struct {
    const char *spec; // from wt_tuning_key
    const wt_target *target;
    int cus;
    int64_t sizes[WT_INDEX_COUNT];
} wt_tuning_problem;

// Places in the text are offsets in bytes.
typedef struct {
    wt_tuning_problem problem;
    wt_schedule schedule;
    int line;
    size_t start, comment, end; // `comment` is at the '#', or at the end if there is none
} wt_tuning_entry;

// A spec line and the entries under it.
typedef struct {
    char *keys[WT_TARGET_COUNT];
    size_t end; // just past its last line
} wt_tuning_section;

// All zero is a file with no entries.
typedef struct {
    wt_tuning_entry *entries; // sorted by problem
    wt_tuning_section *sections;
    int entry_count, section_count;
    size_t last_line;
} wt_tuning;

// After a failure there is nothing to free.
bool wt_tuning_parse(const char *text, size_t length, wt_tuning *tuning, wt_diagnostic *diagnostic);
void wt_tuning_free(wt_tuning *tuning);

// The spec's canonical statements on one line, without its name and hints, and with its schedule
// for the target. The caller frees it. NULL if memory ran out.
char *wt_tuning_key(const wt_spec *spec, const wt_target *target);

// NULL if the file has no such entry.
const wt_tuning_entry *wt_tuning_find(const wt_tuning *tuning, const wt_tuning_problem *problem);

// It is refused if the schedule does not fit, as one that another release chose may not.
bool wt_tuning_plan(const wt_tuning_entry *entry, const wt_spec *spec, wt_plan *plan,
                    wt_diagnostic *diagnostic);

#endif
