// What commands say: results on standard output, and messages and progress on standard error.
#ifndef WT_TOOLS_CLI_REPORT_H
#define WT_TOOLS_CLI_REPORT_H

#include <jansson.h>

#include "tools/cli/command.h"

// These print an error and return the exit status that goes with it.
void cli_print_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define CLI_REFUSE(...) (cli_print_error(__VA_ARGS__), CLI_BAD_REQUEST)
#define CLI_FAIL(...) (cli_print_error(__VA_ARGS__), CLI_FAILED)
int cli_fail(const wt_error *error);
int cli_fail_spec(const cli_arguments *arguments, const wt_diagnostic *diagnostic);

void cli_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

// A wt_log_function that prints each different warning once.
void cli_log(void *unused, wt_log_level level, const char *message);

// Prints the value and releases it. Returns an exit status.
int cli_print_json(json_t *value);

// A string from outside, such as a path, with '?' for each byte past ASCII if it is not UTF-8.
// NULL gives null.
json_t *cli_json_text(const char *text);

// The sizes of the indices that the spec has: {"m": 64, ...}, and "m=64 n=...".
json_t *cli_json_sizes(const wt_spec *spec, const int64_t sizes[WT_INDEX_COUNT]);
void cli_print_sizes(const wt_spec *spec, const int64_t sizes[WT_INDEX_COUNT]);

// The plan's main choices, in a schedule's words.
void cli_print_plan(const wt_plan *plan);

// How much of a compiler's identity to show: all but the vendor's note in parentheses.
int cli_compiler_length(const char *identity);

// One line that is rewritten in place, if standard error is a terminal. A negative fraction shows
// the label alone. Errors and results clear it themselves, but for those printed with printf.
void cli_progress(const char *label, double fraction);
void cli_progress_clear(void);

// For wtsim_api.on_progress and ref_progress, with the label as their pointer.
void cli_progress_workgroups(void *label, uint64_t done, uint64_t workgroups);
void cli_progress_fraction(void *label, double fraction);

#endif
