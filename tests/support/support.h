// What every test needs: cmocka, files, scratch folders and child programs.
#ifndef WT_TESTS_SUPPORT_H
#define WT_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

// Strings from the test_ functions live until the process ends; nobody frees them.
const char *test_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

const char *test_source_path(const char *relative);
const char *test_build_path(const char *relative);

// The simulator's library: $WAVETILE_SIM_LIBRARY, where tools/check names an optimised one, or else
// this build's.
const char *test_sim_path(void);

// The value of an optional variable such as WAVETILE_TEST_PYTHON. Skips the test if it has none.
const char *test_need(const char *variable);

// A path in a folder that is removed when the process ends.
const char *test_scratch_path(const char *relative);

// The contents end in a zero byte, which `size` (optional) does not count.
const char *test_read_file(const char *path, size_t *size);
void test_write_file(const char *path, const void *bytes, size_t size);

// A page's first block in a language, without its fences.
const char *test_manual_block(const char *page, const char *language);

// Ends the running test as skipped, and says why.
void test_skip(const char *reason);

// The path of a table in the reference_data folder. Skips the test if there is none.
const char *test_data_path(const char *name);

// Whether the long sweeps were asked for, with WAVETILE_TEST_LONG=1.
bool test_long(void);

typedef struct {
    int status; // the exit status, or 128 plus the signal
    const char *out, *err;
} test_result;

// Runs a shell command with no standard input.
test_result test_shell(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define assert_contains(text, part) test_assert_contains(text, part, __FILE__, __LINE__)
void test_assert_contains(const char *text, const char *part, const char *file, int line);

#endif
