// One kernel on a simulated GPU. Whatever goes wrong fails the running test, with the spec.
//
// With WAVETILE_TEST_GPU=N, GPU number N takes the place of every target that a test names.
#ifndef WT_TESTS_KERNELS_TRIAL_H
#define WT_TESTS_KERNELS_TRIAL_H

#include "gen/arithmetic.h"
#include "tests/support/support.h"
#include "tools/harness/problem.h"

typedef struct {
    harness_device device;
    harness_kernel kernel;
    harness_problem problem;
    uint64_t seed; // of the last fill
    wt_error error;
} trial;

// There is one at a time, so opening one closes the last.
extern trial the;

#define must(call) trial_must((call), __FILE__, __LINE__)
void trial_must(wt_status status, const char *file, int line);

// The targets to go through: those of the simulator, or the GPU's alone. `turn` wraps around.
int trial_target_count(void);
const wt_target *trial_target(int turn);

// Skips the test on a GPU.
void trial_need_simulator(void);

// Makes the simulator run the workgroups in another order. A GPU does so unasked.
void trial_shuffle(uint64_t seed);

// Loads the plan that is best at `hint`. On a GPU, the planner replaces a schedule that was written
// for another target, and WT_BAD_REQUEST means that the GPU's target has no such kernel.
wt_status trial_load(const char *hint);

// `cus` may be 0 for the target's default, and `name` NULL for the only kernel.
void trial_parse(const char *arch, int cus, const char *text, const char *name);

// Parses, and loads the plan that is best at `hint`, which may be NULL.
void trial_open(const char *arch, int cus, const char *text, const char *hint);
void trial_prepare(const char *hint);
int trial_close(void **state);

// Each starts a dense problem. A size that the spec fixes may be left 0.
void trial_start(const int64_t given[WT_INDEX_COUNT]);
void trial_sizes(int64_t batch, int64_t m, int64_t n, int64_t k);
harness_placement *trial_placement(const char *name);
void trial_set_scalar(const char *name, double value);

// Elements of the dense tensors. Fill before setting any.
void trial_set(const char *name, size_t index, double value);
void trial_set_code(const char *name, size_t index, uint64_t code);
double trial_get(const char *name, size_t index);

void trial_fill(ref_input_kind kind, uint64_t seed);
ref_verdict trial_run_and_check(void);

// Fills with small integers, runs, and requires every element to be exact.
void trial_expect_exact(uint64_t seed);

// Runs on small integers and on random values, and requires every element to have a bound.
void trial_expect_right(uint64_t seed);

#endif
