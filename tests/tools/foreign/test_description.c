#include <math.h>
#include <string.h>

#include "tests/tools/foreign/fixture.h"
#include "tools/foreign/description.h"

#define ARGUMENTS "'arguments': [{'buffer': 'x'}, {'buffer': null}, {'f32': 0.5}, {'i32': -2}]"
#define KERNEL "'code_object': 'gfx942.co', 'entry': 'add_scaled'"
#define SIZES "'grid': [3, 2], 'block': [64]"
#define STEP "{" KERNEL ", " SIZES ", " ARGUMENTS "}"
#define WITH_ROOT(members) "{'version': 1, " members "}"
#define WITH_BUFFERS(buffers) WITH_ROOT("'buffers': {" buffers "}, 'steps': [" STEP "]")
#define WITH_STEPS(steps) WITH_ROOT("'buffers': {'x': {'bytes': 8}}, 'steps': [" steps "]")
#define WITH_SIZES(sizes) WITH_STEPS("{" KERNEL ", " sizes ", " ARGUMENTS "}")
#define WITH_ARGUMENTS(list) WITH_STEPS("{" KERNEL ", " SIZES ", 'arguments': [" list "]}")
#define WITH_FILE(name) WITH_STEPS("{'code_object': '" name "', " SIZES "}")

static void reads_every_field(void **state) {
    (void)state;
    co_error error = {""};
    foreign_description *description = foreign_read(
        write_description(
            "\xef\xbb\xbf{'version': 1, 'target': 'gfx942:xnack-', 'compute_units': 80,\r\n"
            "'flops': 1e12, 'buffers': {'w': {'bytes': 5, 'fill': 255, 'save': '/w.bin'},\r\n"
            "'x': {'bytes': 8, 'file': 'x.bin', 'expect': {'file': 'e.bin', 'type': 'bf16', "
            "'absolute': 2, 'relative': 0.25}}}, 'steps': [{'clear': 'x'}, " STEP "]}\r\n"),
        &error);
    assert_string_equal(error.text, "");
    assert_string_equal(co_target_format(description->target).text, "gfx942:xnack-");
    assert_int_equal(description->compute_units, 80);
    assert_true(description->flops == 1e12);

    const foreign_buffer *w = &description->buffers[0], *x = &description->buffers[1];
    assert_int_equal(w->fill, 255);
    assert_string_equal(w->save, "/w.bin");
    assert_string_equal(x->file, test_scratch_path("x.bin"));
    assert_string_equal(x->tolerance.type->name, "bf16");
    assert_true(x->tolerance.absolute == 2 && x->tolerance.relative == 0.25);

    assert_int_equal(description->steps[0].kind, FOREIGN_CLEAR);
    assert_int_equal(description->steps[0].cleared_buffer, 1);
    const foreign_launch *launch = &description->steps[1].launch;
    assert_memory_equal(launch->grid, ((uint32_t[]){3, 2, 1}), sizeof launch->grid);
    assert_int_equal(launch->argument_bytes, 24);
    assert_memory_equal(launch->arguments, ((int32_t[]){0, 0, 0, 0, 0x3f000000, -2}), 24);
    assert_int_equal(launch->pointer_count, 1);
    assert_int_equal(launch->pointers[0].buffer, 1);
    foreign_free(description);
}

static void assert_refused(const char *text, const char *message) {
    co_error error = {""};
    const char *path = write_description(text);
    foreign_description *description = foreign_read(path, &error);
    foreign_free(description);
    assert_contains(error.text, message);
    assert_contains(error.text, path);
    assert_null(description);
}

static void explains_bad_descriptions(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "not valid JSON"},
        {"{'version': 1,\n'steps': [}", "launch.json:2:11: not valid JSON"},
        {"{'version': 1, 'version': 1}", "duplicate"},
        {"[]", "not a launch description"},
        {"{'version': 2, 'novelty': 0}", "use a newer wavetile"},
        {WITH_ROOT("'step': []"), "unknown key \"step\"; the keys here are"},
        {WITH_ROOT("'steps': []"), "at least one launch"},
        {WITH_STEPS("{'clear': 'x'}"), "at least one launch"},
        {WITH_STEPS("{'clear': 'y'}"), "steps[0].clear: \"y\" is not declared"},
        {WITH_STEPS("7"), "steps[0]: expected an object"},
        {WITH_ROOT("'target': 'sm_90'"), "target: "},
        {WITH_ROOT("'compute_units': 0"), "compute_units: expected an integer from 1"},
        {WITH_ROOT("'flops': -1"), "flops: expected a number"},
        {WITH_ROOT("'buffers': []"), "buffers: expected an object"},
        {WITH_BUFFERS("'x': {}"), "buffers.x.bytes: missing"},
        {WITH_BUFFERS("'x': {'bytes': 1e3}"), "buffers.x.bytes: expected an integer"},
        {WITH_BUFFERS("'x': {'bytes': 8, 'fill': 256}"), "from 0 to 255"},
        {WITH_BUFFERS("'x': {'bytes': 8, 'fill': 1, 'file': 'f'}"), "not both"},
        {WITH_BUFFERS("'x': {'bytes': 8, 'expect': {'file': 'f', 'type': 'half'}}"), " f16 bf16 "},
        {WITH_BUFFERS("'x': {'bytes': 6, 'expect': {'file': 'f', 'type': 'f32'}}"), "whole number"},
        {WITH_SIZES("'grid': [1, 1, 1, 1], 'block': [64]"), "steps[0].grid: expected [x], "},
        {WITH_SIZES("'grid': [0], 'block': [64]"), "grid[0]: expected an integer from 1"},
        {WITH_SIZES("'grid': [67108864], 'block': [64]"), "from 1 to 67108863"},
        {WITH_SIZES("'grid': [1], 'block': [64, 4]"), "256 threads, but add_scaled allows"},
        {WITH_FILE("gfx942.co"), "name one of the code object's 3 kernels: add_scaled unpack"},
        {WITH_ARGUMENTS("{'buffer': 'x'}"), "add_scaled takes 4 arguments, not 1"},
        {WITH_ARGUMENTS("{'i32': 1}, {}, {}, {}"), "takes 8 bytes here, not 4"},
        {WITH_ARGUMENTS("{'offset': 0}"), "exactly one of these keys"},
        {WITH_ARGUMENTS("{'offset': 0, 'i32': 1, 'u32': 1}"), "exactly one of these keys"},
        {WITH_ARGUMENTS("{'offset': 0, 'u8': 256}"), "arguments[0].u8: expected an integer"},
        {WITH_ARGUMENTS("{'offset': 0, 'f32': 1e39}"), "that the type can hold"},
        {WITH_ARGUMENTS("{'offset': 21, 'i32': 1}"), "ends at byte 25, but the kernel takes 24"},
        {WITH_ARGUMENTS("{'offset': 4294967295, 'i32': 1}"), "but the kernel takes 24"},
        {WITH_ARGUMENTS("{'offset': 0, 'i32': 1}, {'i32': 1}"), "every argument or for none"},
        {WITH_ARGUMENTS("{'offset': 0, 'i64': 1}, {'offset': 4, 'i32': 1}"), "byte 4 belongs"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(cases[i][0], cases[i][1]);
}

static void never_saves_over_a_file_in_use(void **state) {
    (void)state;
    static const char *const buffers[] = {
        WITH_BUFFERS("'x': {'bytes': 8, 'file': 'x.bin', 'save': 'x.bin'}"),
        WITH_BUFFERS("'x': {'bytes': 8, 'save': 'e', 'expect': {'file': 'e', 'type': 'u8'}}"),
        WITH_BUFFERS("'x': {'bytes': 8, 'save': 'out'}, 'y': {'bytes': 8, 'save': 'out'}"),
        WITH_BUFFERS("'x': {'bytes': 8, 'save': './gfx942.co'}"),
        WITH_BUFFERS("'x': {'bytes': 8, 'save': 'launch.json'}"),
    };
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++)
        assert_refused(buffers[i], "has another use here");
}

static void explains_bad_code_objects(void **state) {
    (void)state;
    assert_refused(WITH_FILE("absent.co"), "absent.co: No such file");
    assert_refused(WITH_FILE("."), "not a regular file");
    assert_refused(WITH_FILE("launch.json"), "ELF");
    assert_refused(WITH_FILE("/proc/self/exe"), "not for amdgcn");
    assert_refused(WITH_ROOT("'target': 'gfx950', 'steps': [" STEP "]"),
                   "gfx942.co is for gfx942, but the description is for gfx950");
    assert_refused(WITH_STEPS(STEP ", {'code_object': 'gfx950.co'}"), "steps[1].code_object: ");

    size_t size = 0;
    const char *whole = test_read_file(test_scratch_path("gfx942.co"), &size);
    for (size_t length = 0; length < size; length += 97) {
        test_write_file(test_scratch_path("cut.co"), whole, length);
        assert_refused(WITH_FILE("cut.co"), "cut.co: ");
    }
}

static foreign_verdict compare(const char *name, const void *got, const void *expected,
                               size_t bytes, double absolute, double relative) {
    const foreign_type *type = foreign_types;
    while (strcmp(type->name, name) != 0)
        type++;
    return foreign_compare(got, expected, bytes, (foreign_tolerance){type, absolute, relative});
}

static void compares_within_the_tolerance(void **state) {
    (void)state;
    const float expected[] = {8, 8, 0, NAN, INFINITY, 1, NAN, INFINITY};
    const float got[] = {11, 11.5F, -1, NAN, INFINITY, NAN, 1, -INFINITY};
    foreign_verdict verdict = compare("f32", got, expected, sizeof got, 1, 0.25);
    assert_int_equal(verdict.elements, 8);
    assert_int_equal(verdict.wrong, 4);
    assert_int_equal(verdict.first_wrong.index, 1);
    assert_true(verdict.largest_error == 3.5);
}

static void reads_each_element_type(void **state) {
    (void)state;
    static const struct {
        const char *type;
        uint64_t bits;
        size_t bytes;
        double value;
    } cases[] = {
        {"f16", 0xc100, 2, -2.5},
        {"f16", 0x0001, 2, 0x1p-24},
        {"f16", 0x7c00, 2, INFINITY},
        {"bf16", 0xc020, 2, -2.5},
        {"i8", 0x80, 1, -128},
        {"u8", 0x80, 1, 128},
        {"i32", 0xffffffff, 4, -1},
        {"u32", 0xffffffff, 4, 4294967295.0},
        {"f64", 0x4004000000000000, 8, 2.5},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        foreign_verdict verdict =
            compare(cases[i].type, &cases[i].bits, &(uint64_t){0}, cases[i].bytes, 0, 0);
        assert_true(verdict.first_wrong.got == cases[i].value);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_field),
        cmocka_unit_test(explains_bad_descriptions),
        cmocka_unit_test(never_saves_over_a_file_in_use),
        cmocka_unit_test(explains_bad_code_objects),
        cmocka_unit_test(compares_within_the_tolerance),
        cmocka_unit_test(reads_each_element_type),
    };
    return cmocka_run_group_tests(tests, compile_kernels, NULL);
}
