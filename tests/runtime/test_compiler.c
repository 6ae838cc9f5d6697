// Finding compilers, choosing between them, and surviving them.
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/image.h"
#include "tests/runtime/rig.h"

static const char empty_kernel[] = "extern \"C\" __attribute__((global)) void empty() {}\n";

// Compiles without the cache. The binary's code is freed, and the log stays in `self`.
static wt_status compile(rig *self, wt_options options, const char *target_id, const char *source,
                         wt_binary *binary) {
    wt_plan plan;
    options.flags |= WT_NO_CACHE;
    rig_open(self, options, NULL);
    wt_status status = rig_build(self, target_id, SMALL, source, &plan, binary);
    if (!status)
        assert_true(wt_image_valid(binary->code, binary->code_bytes) &&
                    wt_image_suits(binary->code, target_id));
    wt_binary_free(binary);
    rig_close(self);
    return status;
}

static wt_status try_compile(wt_options options, const char *source) {
    return compile(&(rig){0}, options, "gfx942", source, &(wt_binary){0});
}

// A script plays the helper, so any file will do for its library.
static wt_options with_helper(const char *body) {
    const char *script = rig_script("helper", body);
    return (wt_options){.compiler = WT_COMPILER_HIPRTC, .hiprtc_library = script, .helper = script};
}

static wt_options with_clang(const char *body) {
    return (wt_options){.compiler = WT_COMPILER_CLANG, .clang = rig_script("clang", body)};
}

static void finds_the_real_hiprtc_unaided(void **state) {
    (void)state;
    test_need("WAVETILE_TEST_HIPRTC");
    static const char *const targets[] = {"gfx908", "gfx90a", "gfx942"};
    for (int i = 0; i < 3; i++) {
        rig self;
        wt_binary binary;
        assert_ok(compile(&self, (wt_options){0}, targets[i], NULL, &binary));
        assert_contains(binary.compiler, "hiprtc");
        assert_contains(binary.compiler, "clang version");
        assert_string_equal(self.warnings, "");
    }
}

static void clang_compiles_every_target(void **state) {
    (void)state;
    rig self;
    rig_open(&self, (wt_options){0}, NULL);
    wt_compiler_report report;
    wt_compiler_examine(self.context, WT_COMPILER_CLANG, &report);
    rig_close(&self);
    assert_ok(report.problem.status);
    assert_int_equal(report.targets, (1U << WT_AMD_TARGET_COUNT) - 1);
    assert_contains(report.identity, "clang version");
}

static void a_target_that_hiprtc_lacks_goes_to_clang(void **state) {
    (void)state;
    if (!strstr(test_need("WAVETILE_TEST_HIPRTC"), "/wavetile/rocm/"))
        test_skip("needs hiprtc 6.3, which crashes if it is given gfx950");
    rig self;
    wt_binary binary;
    assert_ok(compile(&self, (wt_options){0}, "gfx950", NULL, &binary));
    assert_null(strstr(binary.compiler, "hiprtc"));
    assert_contains(self.warnings, "stands in for hiprtc");
    assert_contains(self.warnings, "lacks gfx950");
    assert_fails(
        compile(&self, (wt_options){.compiler = WT_COMPILER_HIPRTC}, "gfx950", NULL, &binary),
        WT_NO_COMPILER, "lacks gfx950");
}

static void a_missing_or_broken_hiprtc_goes_to_clang(void **state) {
    (void)state;
    const char *const libraries[] = {test_scratch_path("absent.so"), rig_script("text.so", "")};
    for (int i = 0; i < 2; i++) {
        rig self;
        wt_options options = {.hiprtc_library = libraries[i]};
        assert_ok(compile(&self, options, "gfx942", empty_kernel, &(wt_binary){0}));
        assert_contains(self.warnings, libraries[i]);
    }
}

static void no_compiler_says_what_to_install(void **state) {
    (void)state;
    wt_options options = {.hiprtc_library = test_scratch_path("absent.so"),
                          .clang = test_scratch_path("absent")};
    assert_fails(try_compile(options, NULL), WT_NO_COMPILER, "Install ROCm or clang-22");
}

static const char *helper_found(const char *given) {
    rig self;
    rig_open(&self, (wt_options){.helper = given}, NULL);
    const char *path = wt_helper_path(self.context);
    path = test_format("%s", path ? path : "none");
    rig_close(&self);
    return path;
}

// test_programs.c has the library find it by its side.
static void the_helper_is_the_named_one_or_on_the_path(void **state) {
    (void)state;
    const char *named = rig_script("named", ""), *usual = rig_script("wavetile-compile", "");
    const char *absent = test_scratch_path("absent"), *path = test_format("%s", getenv("PATH"));
    setenv("PATH", test_format("%s::%s", absent, test_scratch_path(".")), 1);
    const char *first = helper_found(named), *second = helper_found(absent);
    unlink(usual);
    const char *third = helper_found(absent);
    setenv("PATH", path, 1);
    assert_string_equal(first, named);
    assert_contains(second, "/./wavetile-compile");
    assert_string_equal(third, "none");
}

static void an_error_comes_with_the_log(void **state) {
    (void)state;
    assert_fails(try_compile((wt_options){0}, "\nnonsense x;"), WT_COMPILE_FAILED,
                 ":2:1: error: unknown type name 'nonsense'");
    assert_fails(try_compile((wt_options){.compiler = WT_COMPILER_CLANG}, "\nnonsense x;"),
                 WT_COMPILE_FAILED, ":2:1: error: unknown type name 'nonsense'");
}

static void a_crash_is_an_error(void **state) {
    (void)state;
    const struct {
        const char *script, *message;
    } rows[] = {
        {"ulimit -c 0; kill -SEGV $$", "crashed (Segmentation fault)"},
        {"echo half; kill -KILL $$", "crashed (Killed)"},
        {"exit 1", "exited with status 1"},
        {"exit 0", "wrote no log"},
        {"echo nonsense", "not a code object"},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        assert_fails(try_compile(with_helper(rows[i].script), NULL), WT_COMPILE_FAILED,
                     rows[i].message);
        assert_fails(try_compile(with_clang(rows[i].script), NULL), WT_COMPILE_FAILED,
                     rows[i].message);
    }
}

static void a_compiler_that_hangs_is_stopped(void **state) {
    (void)state;
    wt_options options = with_clang("exec sleep 1000");
    options.compile_seconds = 1;
    assert_fails(try_compile(options, NULL), WT_COMPILE_FAILED, "stopped after 1 s");
}

static void a_real_crash_of_hiprtc_is_an_error(void **state) {
    (void)state;
    test_need("WAVETILE_TEST_HIPRTC");
    assert_fails(try_compile((wt_options){.compiler = WT_COMPILER_HIPRTC},
                             "#pragma clang __debug llvm_fatal_error\n"),
                 WT_COMPILE_FAILED, "llvm_fatal_error");
}

static void works_in_a_daemon(void **state) {
    (void)state;
    int input = dup(STDIN_FILENO);
    close(STDIN_FILENO);
    signal(SIGCHLD, SIG_IGN);
    wt_status usual = try_compile((wt_options){0}, empty_kernel);
    wt_status clang = try_compile((wt_options){.compiler = WT_COMPILER_CLANG}, empty_kernel);
    wt_status wrong = try_compile((wt_options){0}, "nonsense x;");
    signal(SIGCHLD, SIG_DFL);
    assert_int_equal(dup2(input, STDIN_FILENO), STDIN_FILENO);
    close(input);
    assert_int_equal(usual, WT_OK);
    assert_int_equal(clang, WT_OK);
    assert_fails(wrong, WT_COMPILE_FAILED, "nonsense");
}

static void works_with_no_room_for_scratch_files(void **state) {
    (void)state;
    if (access("/dev/shm", W_OK) != 0)
        test_skip("needs /dev/shm");
    const char *usual = getenv("TMPDIR");
    usual = test_format("%s", usual ? usual : "/tmp");
    setenv("TMPDIR", test_scratch_path("absent"), 1);
    wt_status any = try_compile((wt_options){0}, empty_kernel);
    wt_status clang = try_compile((wt_options){.compiler = WT_COMPILER_CLANG}, empty_kernel);
    setenv("TMPDIR", usual, 1);
    assert_ok(any);
    assert_ok(clang);
}

static void a_cut_image_is_invalid(void **state) {
    (void)state;
    rig self;
    wt_plan plan;
    wt_binary binary;
    rig_open(&self, (wt_options){0}, NULL);
    assert_ok(rig_build(&self, "gfx942", SMALL, empty_kernel, &plan, &binary));
    for (size_t size = 1; size < binary.code_bytes; size += 61) {
        void *cut = memcpy(test_malloc(size), binary.code, size);
        assert_false(wt_image_valid(cut, size));
        test_free(cut);
    }
    assert_false(wt_image_suits(binary.code, "gfx950"));
    wt_binary_free(&binary);
    rig_close(&self);
}

// It comes last, since hiprtc then stays in the process.
static void compiles_in_process_when_asked(void **state) {
    (void)state;
    test_need("WAVETILE_TEST_HIPRTC");
    wt_options options = {.compiler = WT_COMPILER_HIPRTC, .helper = rig_script("fail", "exit 1")};
    assert_fails(try_compile(options, empty_kernel), WT_COMPILE_FAILED, "status 1");
    options.flags = WT_COMPILE_IN_PROCESS;
    assert_ok(try_compile(options, empty_kernel));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_real_hiprtc_unaided),
        cmocka_unit_test(clang_compiles_every_target),
        cmocka_unit_test(a_target_that_hiprtc_lacks_goes_to_clang),
        cmocka_unit_test(a_missing_or_broken_hiprtc_goes_to_clang),
        cmocka_unit_test(no_compiler_says_what_to_install),
        cmocka_unit_test(the_helper_is_the_named_one_or_on_the_path),
        cmocka_unit_test(an_error_comes_with_the_log),
        cmocka_unit_test(a_crash_is_an_error),
        cmocka_unit_test(a_compiler_that_hangs_is_stopped),
        cmocka_unit_test(a_real_crash_of_hiprtc_is_an_error),
        cmocka_unit_test(works_in_a_daemon),
        cmocka_unit_test(works_with_no_room_for_scratch_files),
        cmocka_unit_test(a_cut_image_is_invalid),
        cmocka_unit_test(compiles_in_process_when_asked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
