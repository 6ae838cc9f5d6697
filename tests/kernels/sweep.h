// Runs many specs against the reference. A failure is printed, and fails the test at sweep_finish.
#ifndef WT_TESTS_KERNELS_SWEEP_H
#define WT_TESTS_KERNELS_SWEEP_H

#include "tests/kernels/trial.h"

enum { GFX908, GFX90A, GFX942, GFX950 }; // rows of wt_targets

// Loads the plan that is best at `hint`, which may be NULL. `name` is NULL for the only kernel.
bool sweep_open(int target, const char *text, const char *name, const char *hint);

// Runs the problem that trial_sizes started, and checks every output.
void sweep_run(ref_input_kind kind);

// Runs a kernel at a ragged size and at one that vectors fit. Each call takes the next of three
// plans: for a small, a large and a thin product.
void sweep_kernel(int target, const char *text, const char *name);

// The same on every target in a long sweep, and otherwise on the next in turn.
void sweep_spec(const char *text);

// In `pattern`, $A stands for each word of an axis such as "A=f16|bf16", and words may use later
// axes. $Z is "fnuz" on gfx908 and gfx942. A long sweep runs every combination on every target.
// A short one runs each word at least once, with the targets in turn.
#define SWEEP(pattern, ...) sweep_combinations(pattern, (const char *const[]){__VA_ARGS__, NULL})
void sweep_combinations(const char *pattern, const char *const *axes);

// Fails if anything has since the last call.
void sweep_finish(void);

#endif
