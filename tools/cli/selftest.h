// The parts of wavetile selftest. Its findings are JSON, whose keys docs/json.md gives.
#ifndef WT_TOOLS_CLI_SELFTEST_H
#define WT_TOOLS_CLI_SELFTEST_H

#include <jansson.h>

#include "tools/cli/command.h"

typedef struct {
    const char *name;
    const char *spec;  // on one line, with no name and no single quote
    const char *full;  // the sizes that it is planned for and timed at
    const char *small; // sizes that cut every tile, and that the simulator soon runs
    unsigned refused;  // a bit per row of wt_targets that has no such kernel
} selftest_case;

extern const selftest_case selftest_cases[]; // they end in {0}

// Runs this program again, as `command`, which ends in NULL. Returns the JSON that it printed, if
// any. Unless it succeeded in time, `failure` says what happened; otherwise that is empty.
json_t *selftest_run_child(const char *const *command, int seconds, char *failure, size_t size);

// The report, in Markdown: a heading, a row for each kernel, and what follows the table.
void selftest_print_heading(FILE *out, const json_t *findings);
void selftest_print_row(FILE *out, const json_t *findings, const json_t *kernel);
void selftest_print_ending(FILE *out, const json_t *findings);

// All of it, as a cli_writer.
bool selftest_write_report(FILE *out, const void *findings);

#endif
