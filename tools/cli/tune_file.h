// The tuning file that tune writes. Each call reads it anew, so that what a person or another run
// put there meanwhile is kept. Each returns an exit status, and leaves a file that it refuses
// alone.
#ifndef WT_TOOLS_CLI_TUNE_FILE_H
#define WT_TOOLS_CLI_TUNE_FILE_H

#include "gen/tuning.h"
#include "tools/cli/command.h"

// Refuses, before any slow work, a file that cannot be written or that is no sound tuning file.
int tune_file_check(const cli_arguments *arguments, const char *path);

// Whether the file has a schedule for the problem that this release can use.
int tune_file_has(const char *path, const wt_spec *spec, const wt_tuning_problem *problem,
                  bool *has);

// Adds or replaces the problem's line. `note` goes into its comment.
int tune_file_record(const char *path, const wt_spec *spec, const wt_tuning_problem *problem,
                     const wt_plan *plan, const char *note);

#endif
