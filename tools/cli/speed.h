// A time, with its rates and where its cycles go, as JSON and as text. docs/json.md has the keys.
#ifndef WT_TOOLS_CLI_SPEED_H
#define WT_TOOLS_CLI_SPEED_H

#include <jansson.h>

#include "tools/harness/bench.h"

typedef struct {
    harness_timing timing;
    double flops; // useful ones; 0 if they are not known
    double bytes; // of the inputs and outputs
} cli_speed;

wt_status cli_speed_of_problem(harness_problem *problem, cli_speed *speed, wt_error *error);

json_t *cli_json_speed(const cli_speed *speed);

// Prints rows of a label and a value. `row` is the label's format, such as "%-9s ".
void cli_print_speed(const cli_speed *speed, const char *row);

#endif
