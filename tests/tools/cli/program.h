// Runs the wavetile program as a user would, in a scratch folder that holds dense.wt.
#ifndef WT_TESTS_TOOLS_CLI_PROGRAM_H
#define WT_TESTS_TOOLS_CLI_PROGRAM_H

#include <jansson.h>

#include "tests/support/support.h"

// Arguments that name a kernel of dense.wt.
#define GEMM "dense.wt --kernel gemm_bf16"
#define HGEMM "dense.wt --kernel hgemm_nn"

// Before a command, this makes the simulator look like real GPUs.
#define ON_GPUS "WAVETILE_HIP_LIBRARY=$WAVETILE_TEST_BUILD/tests/tools/cli/libdisguised.so "

// A group set-up for cmocka. After it, test_shell finds `wavetile` on the PATH.
int enter_scratch_folder(void **state);

// Each runs a shell command, and fails the test unless it ends as the name says.
test_result succeeds(const char *format, ...) __attribute__((format(printf, 1, 2)));

// With status 1, and `message` in what it printed to standard error.
test_result fails(const char *message, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// With status 2, `message` on standard error, and nothing on standard output.
test_result is_refused(const char *message, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// The whole of standard output as JSON, valid until the next call.
const json_t *json_of(test_result result);

// These follow a path such as "record.launches.0.entry", and fail the test if it leads nowhere.
const json_t *value_at(const json_t *root, const char *path);
const char *text_at(const json_t *root, const char *path);
bool flag_at(const json_t *root, const char *path);
long long integer_at(const json_t *root, const char *path);
double number_at(const json_t *root, const char *path);

#endif
