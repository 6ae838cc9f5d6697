// Times the steps of a launch description, all together.
#ifndef WT_TOOLS_CLI_BENCH_LAUNCH_H
#define WT_TOOLS_CLI_BENCH_LAUNCH_H

#include "tools/cli/speed.h"
#include "tools/foreign/description.h"

wt_status cli_bench_launch(const foreign_description *description, const harness_device *device,
                           cli_speed *speed, wt_error *error);

#endif
