// The library as a file, and all that a compiled program relies on. Add to these; change none.
#include <string.h>

#include "runtime/wavetile.h"
#include "tests/support/support.h"

static const char *about_library(const char *command, const char *filter) {
    return test_shell("%s '%s' | %s", command, test_build_path("runtime/libwavetile.so"), filter)
        .out;
}

static void exports_just_the_header(void **state) {
    (void)state;
    const char *declared =
        test_shell("sed -n 's/^WT_API [^(]*\\(wt_[a-z_]*\\)(.*/\\1/p' '%s' | LC_ALL=C sort",
                   test_source_path("runtime/wavetile.h"))
            .out;
    assert_string_equal(declared,
                        "wt_context_create\nwt_context_destroy\nwt_kernel_create\n"
                        "wt_kernel_destroy\nwt_kernel_text\n"
                        "wt_launch\nwt_precompile\nwt_prepare\nwt_select\n"
                        "wt_slot_count\nwt_slot_find\nwt_slot_name\nwt_tensor_bytes\n"
                        "wt_tensor_extents\nwt_tensor_pack\nwt_version\nwt_workspace_bound\n");
    assert_string_equal(about_library("nm -D --defined-only -j", "grep -v asan | LC_ALL=C sort"),
                        declared);
}

static void links_libc_alone(void **state) {
    (void)state;
    assert_string_equal(
        about_library("objdump -p", "awk '/NEEDED/ && !/san|libdl|pthread|ld-linux/ {print $2}'"),
        "libc.so.6\n");
}

static void has_its_soname(void **state) {
    (void)state;
    assert_string_equal(about_library("objdump -p", "awk '/SONAME/ {print $2}'"),
                        "libwavetile.so.0\n");
}

static void the_static_library_defines_only_wt_names(void **state) {
    (void)state;
    const char *names = test_format("nm -gj --defined-only '%s' | grep -Ev '^$|:$|^__odr_asan'",
                                    test_build_path("runtime/libwavetile.a"));
    assert_contains(test_shell("%s", names).out, "wt_launch\n");
    assert_string_equal(test_shell("%s | sed /^wt_/d", names).out, "");
}

static void never_prints_or_exits(void **state) {
    (void)state;
    const char *used = about_library("nm -D --undefined-only -j", "sed 's/@.*//; s/.*/<&>/'");
    assert_contains(used, "<posix_spawn>");
    static const char *const banned[] = {"<exit>",   "<_exit>",  "<abort>", "<__assert_fail>",
                                         "<stdout>", "<stderr>", "<puts>",  "<printf>",
                                         "<perror>", "<fork>",   "<setenv>"};
    for (size_t i = 0; i < sizeof banned / sizeof *banned; i++)
        if (strstr(used, banned[i]))
            fail_msg("libwavetile uses %s", banned[i]);
}

#define FIELD(type, name, offset, bytes)                                                           \
    assert_true(offsetof(type, name) == (offset) &&                                                \
                sizeof(__typeof__(((type *)0)->name)) == (bytes))

static void structs_keep_their_layout(void **state) {
    (void)state;
    FIELD(wt_error, status, 0, 4);
    FIELD(wt_error, message, 4, 2044);
    assert_int_equal(sizeof(wt_error), 2048);

    FIELD(wt_options, size, 0, 8);
    FIELD(wt_options, cache_folder, 8, 8);
    FIELD(wt_options, hip_library, 16, 8);
    FIELD(wt_options, hiprtc_library, 24, 8);
    FIELD(wt_options, clang, 32, 8);
    FIELD(wt_options, helper, 40, 8);
    FIELD(wt_options, compiler, 48, 4);
    FIELD(wt_options, flags, 52, 4);
    FIELD(wt_options, log, 56, 8);
    FIELD(wt_options, log_data, 64, 8);
    FIELD(wt_options, tuning_file, 72, 8);
    FIELD(wt_options, cache_layers, 80, 8);
    FIELD(wt_options, cache_limit, 88, 8);
    FIELD(wt_options, compile_seconds, 96, 8);
    assert_int_equal(sizeof(wt_options), 104);

    FIELD(wt_problem, size, 0, 8);
    FIELD(wt_problem, sizes, 8, 8);
    FIELD(wt_problem, size_count, 16, 8);
    FIELD(wt_problem, tensors, 24, 8);
    FIELD(wt_problem, tensor_count, 32, 8);
    FIELD(wt_problem, strides, 40, 8);
    FIELD(wt_problem, stride_count, 48, 8);
    FIELD(wt_problem, scalars, 56, 8);
    FIELD(wt_problem, scalar_count, 64, 8);
    FIELD(wt_problem, max_cus, 72, 4);
    FIELD(wt_problem, limit_workspace, 76, 4);
    FIELD(wt_problem, max_workspace_bytes, 80, 8);
    assert_int_equal(sizeof(wt_problem), 88);

    FIELD(wt_choice, name, 0, 8);
    FIELD(wt_choice, workspace_bytes, 8, 8);
    FIELD(wt_choice, workspace_alignment, 16, 8);
    FIELD(wt_choice, internal_variant, 24, 8);
    FIELD(wt_choice, internal, 32, 32);
    assert_int_equal(sizeof(wt_choice), 64);
}

static void constants_keep_their_values(void **state) {
    (void)state;
    const int statuses[] = {WT_OK,          WT_BAD_REQUEST,    WT_NOT_PREPARED,  WT_NO_DEVICE,
                            WT_NO_COMPILER, WT_COMPILE_FAILED, WT_DEVICE_FAILED, WT_SYSTEM_FAILED,
                            WT_NOT_CACHED};
    const int levels[] = {WT_LOG_DEBUG, WT_LOG_INFO, WT_LOG_WARNING};
    const int compilers[] = {WT_COMPILER_AUTO, WT_COMPILER_HIPRTC, WT_COMPILER_CLANG};
    const int slots[] = {WT_SLOT_SIZE, WT_SLOT_TENSOR, WT_SLOT_STRIDE, WT_SLOT_SCALAR};
    const int flags[] = {WT_COMPILE_IN_PROCESS, WT_NO_CACHE, WT_NO_TUNING, WT_NEVER_COMPILE};
    static const int counting[] = {0, 1, 2, 3, 4, 5, 6, 7, 8}, bits[] = {1, 2, 4, 8};
    assert_memory_equal(statuses, counting, sizeof statuses);
    assert_memory_equal(levels, counting, sizeof levels);
    assert_memory_equal(compilers, counting, sizeof compilers);
    assert_memory_equal(slots, counting, sizeof slots);
    assert_memory_equal(flags, bits, sizeof flags);
    assert_int_equal(WT_DEFAULT, INT64_MIN);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exports_just_the_header),
        cmocka_unit_test(links_libc_alone),
        cmocka_unit_test(never_prints_or_exits),
        cmocka_unit_test(structs_keep_their_layout),
        cmocka_unit_test(constants_keep_their_values),
        cmocka_unit_test(has_its_soname),
        cmocka_unit_test(the_static_library_defines_only_wt_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
