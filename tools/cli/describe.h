// Plans and launch records as JSON. docs/json.md gives the keys.
#ifndef WT_TOOLS_CLI_DESCRIBE_H
#define WT_TOOLS_CLI_DESCRIBE_H

#include <jansson.h>

#include "tools/cli/command.h"

json_t *cli_json_plan(const wt_plan *plan);
json_t *cli_json_record(const wt_record *record);

// The keys that every result about a variant starts with: kernel, arch, cus and plan.
json_t *cli_json_variant(const wt_spec *spec, const wt_plan *plan, const char *arch, int cus);

#endif
