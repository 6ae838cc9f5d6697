// Predicts the time of small kernels in assembly, through the simulator's API.
#ifndef WT_TESTS_TIMING_PREDICTION_H
#define WT_TESTS_TIMING_PREDICTION_H

#include "tests/tools/sim/rig.h"

// Adds a launch of the program to `timing`, with `bytes` in each of `in` and `out`.
// Returns why it cannot be timed, or "".
const char *try_prediction(rig_program program, size_t bytes, wtsim_timing *timing);

wtsim_timing predict(rig_program program, size_t bytes);

// The same, after it has passed the launch's spans to `on_span`.
wtsim_timing trace(rig_program program, size_t bytes, wtsim_span_callback on_span);

// Those that do not go to the launch.
double working_cycles(wtsim_timing timing);

// What each further copy of `body` adds, when it follows the program's own code.
double cycles_per_copy(rig_program program, const char *body);

// Runs `body` this many times, counting in s20.
const char *loop_of(unsigned iterations, const char *body);

#define assert_near(value, expected, tolerance)                                                    \
    check_near(value, expected, tolerance, __FILE__, __LINE__)
void check_near(double value, double expected, double tolerance, const char *file, int line);

#endif
