// Finds the fastest plan for one problem: compiles and times a shortlist, and checks the winner.
#ifndef WT_TOOLS_CLI_TUNE_CONTEST_H
#define WT_TOOLS_CLI_TUNE_CONTEST_H

#include "tools/cli/command.h"
#include "tools/harness/bench.h"

typedef struct {
    wt_plan plan;
    wt_binary binary;
    harness_timing timing;
    wt_error failure; // WT_OK while it is in the running
} tune_candidate;

typedef struct {
    // The caller sets these.
    const cli_arguments *arguments;
    const harness_device *device;
    const int64_t *sizes;
    const char *label; // for progress
    int most, jobs;

    tune_candidate *candidates; // the first is the default plan
    int count;
    const tune_candidate *winner; // NULL if every candidate failed
    int64_t checked_sizes[WT_INDEX_COUNT];
} tune_contest;

// Returns an exit status. That some candidates fail is no failure of the contest.
int tune_contest_run(tune_contest *contest);
void tune_contest_free(tune_contest *contest);

#endif
