#include <jansson.h>
#include <string.h>

#include "tests/tools/foreign/fixture.h"

enum { COUNT = 128 };

#define EXPECTED "'expect': {'file': 'expected.bin', 'type': 'f32'}"
#define ADD_SCALED(count)                                                                          \
    "{'code_object': 'gfx950.co', 'entry': 'add_scaled', 'grid': [3], 'block': [64], "             \
    "'arguments': [{'buffer': 'y'}, {'buffer': 'x'}, {'f32': 1.5}, {'i32': " #count "}]}"
#define DESCRIBE(y, steps)                                                                         \
    "{'version': 1, 'buffers': {'x': {'bytes': 512, 'file': 'ramp.bin'}, 'y': {'bytes': 512, " y   \
    "}}, 'steps': [" steps "]}"
#define REVERSE(has_barrier, lds_bytes)                                                            \
    DESCRIBE("'file': 'ramp.bin', " EXPECTED,                                                      \
             "{'code_object': 'gfx942.co', 'entry': 'reverse', 'grid': [1], 'block': [128], "      \
             "'dynamic_lds_bytes': " #lds_bytes ", "                                               \
             "'arguments': [{'buffer': 'y'}, {'i32': " #has_barrier "}]}")

static void write_line(const char *name, float first, float step) {
    float values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = first + step * (float)i;
    test_write_file(test_scratch_path(name), values, sizeof values);
}

static test_result launch(const char *description, const char *options) {
    write_line("ramp.bin", 0, 1);
    return test_shell("WAVETILE_SIM_LIBRARY='%s' '%s' launch '%s' %s", test_sim_path(),
                      test_build_path("tools/wavetile"), write_description(description), options);
}

static void assert_fails(test_result result, int status, const char *message) {
    assert_contains(result.err, message);
    assert_string_equal(result.out, "");
    assert_int_equal(result.status, status);
}

static void runs_steps_in_order_then_compares_and_saves(void **state) {
    (void)state;
    write_line("expected.bin", 0, 3);
    test_result result = launch(DESCRIBE("'fill': 255, 'save': 'y.bin', " EXPECTED,
                                         "{'clear': 'y'}, " ADD_SCALED(128) ", " ADD_SCALED(128)),
                                "--seed 7");
    assert_string_equal(result.err, "");
    assert_contains(result.out, "on the simulator as gfx950");
    assert_contains(result.out, "y: all 128 elements are as expected");
    assert_int_equal(result.status, 0);
    assert_int_equal(test_shell("cd '%s' && cmp y.bin expected.bin", test_scratch_path("")).status,
                     0);
}

static void reports_wrong_results(void **state) {
    (void)state;
    write_line("expected.bin", 0, 1.5F);
    test_result result = launch(DESCRIBE(EXPECTED, ADD_SCALED(100)), "");
    assert_contains(result.out, "y: 28 of 128 elements are wrong; the first is element 100, 0 "
                                "instead of 150");
    assert_int_equal(result.status, 1);

    result = launch(DESCRIBE("'fill': 255, " EXPECTED, ADD_SCALED(100)), "--json");
    json_t *root = json_loads(result.out, 0, NULL);
    int ok = 1, wrong = 0;
    assert_int_equal(json_unpack(root, "{sbs{s{sis{sn}}}}", "ok", &ok, "buffers", "y", "wrong",
                                 &wrong, "first_wrong", "got"),
                     0);
    json_decref(root);
    assert_false(ok);
    assert_int_equal(wrong, COUNT);
    assert_int_equal(result.status, 1);
}

static void fills_in_a_struct(void **state) {
    (void)state;
    test_result result = launch(
        DESCRIBE("'save': 'y.bin'",
                 "{'code_object': 'gfx942.co', 'entry': 'unpack', 'grid': [1], 'block': [1], "
                 "'arguments': [{'offset': 0, 'buffer': 'y'}, {'offset': 8, 'i8': -3}, "
                 "{'offset': 10, 'u16': 65535}, {'offset': 16, 'f64': 1e10}, "
                 "{'offset': 24, 'i64': -5000000000}]}"),
        "");
    assert_string_equal(result.err, "");
    const int64_t expected[] = {-3, 65535, 10000000000, -5000000000};
    assert_memory_equal(test_read_file(test_scratch_path("y.bin"), NULL), expected,
                        sizeof expected);
}

static void names_the_buffer_that_a_kernel_overruns(void **state) {
    (void)state;
    test_result result = launch(DESCRIBE("'save': 'overrun.bin'", ADD_SCALED(129)), "");
    assert_fails(result, 1, "past the end of ");
    assert_true(strstr(result.err, "end of x") || strstr(result.err, "end of y"));
    assert_int_not_equal(test_shell("test -e '%s'", test_scratch_path("overrun.bin")).status, 0);
}

static void checks_are_on_unless_skipped(void **state) {
    (void)state;
    write_line("expected.bin", COUNT - 1, -1);
    assert_int_equal(launch(REVERSE(1, 512), "").status, 0);
    assert_fails(launch(REVERSE(0, 512), "--skip-check never-written"), 1, "race");
    test_result result = launch(REVERSE(0, 512), "--skip-check races --skip-check never-written");
    assert_contains(result.out, "some were skipped");
}

static void refuses_bad_requests(void **state) {
    (void)state;
    const char *good = DESCRIBE("'fill': 0", ADD_SCALED(1));
    assert_fails(launch(good, "--arch gfx942"), 2, "is for gfx950, but the device is gfx942");
    assert_fails(launch(good, "--skip-check typos"), 2, "the checks are waits, races");
    assert_fails(launch(good, "--seed many"), 2, "seed");
    assert_fails(launch("{'version': 1", ""), 2, "not valid JSON");
    assert_fails(launch(DESCRIBE("'file': 'absent.bin'", ADD_SCALED(1)), ""), 2, "absent.bin");
    assert_fails(launch(DESCRIBE("'file': 'gfx942.co'", ADD_SCALED(1)), ""), 2,
                 "but buffer \"y\" has 512");
    assert_fails(launch(DESCRIBE("'save': 'absent/y.bin'", ADD_SCALED(1)), ""), 2, "absent");
    assert_fails(launch(REVERSE(1, 65540), ""), 2, "LDS");
    assert_fails(test_shell("'%s' launch", test_build_path("tools/wavetile")), 2, "description");
    assert_fails(test_shell("'%s' launch '%s'", test_build_path("tools/wavetile"),
                            test_scratch_path("gfx950.co")),
                 2, "is an ELF file; give a JSON file");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_steps_in_order_then_compares_and_saves),
        cmocka_unit_test(reports_wrong_results),
        cmocka_unit_test(fills_in_a_struct),
        cmocka_unit_test(names_the_buffer_that_a_kernel_overruns),
        cmocka_unit_test(checks_are_on_unless_skipped),
        cmocka_unit_test(refuses_bad_requests),
    };
    return cmocka_run_group_tests(tests, compile_kernels, NULL);
}
