// Users' programs, built against HIP's real headers.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/runtime/rig.h"
#include "tools/cli/selftest.h"

static const char *run(const char *command) {
    test_result result = test_shell("cd '%s' && %s", test_scratch_path(""), command);
    if (result.status != 0)
        fail_msg("%s\ngave status %d:\n%s%s", command, result.status, result.out, result.err);
    return result.out;
}

// Runs the manual's commands, with one change, in a folder that looks like a built checkout. They
// get no help in finding HIP or wavetile-compile.
static test_result follow_manual(const char *hip, const char *change) {
    const char *hiprtc = getenv("WAVETILE_TEST_HIPRTC"),
               *commands = test_manual_block("docs/api.md", "sh");
    test_write_file(test_scratch_path("manual.sh"), commands, strlen(commands));
    run(test_format("ln -sfn '%s' build && ln -sf '%s' '%s' . && sed -i '%s' manual.sh",
                    test_build_path(""), test_source_path("runtime"), test_source_path("docs"),
                    change));
    return test_shell("cd '%s' && unset WAVETILE_HIP_LIBRARY WAVETILE_HELPER && "
                      "export HIP_INCLUDE='%s' HIP_LIBRARY='%s' WAVETILE_CACHE_DIR=cache "
                      "WAVETILE_COMPILER=%s && set -e && "
                      "cc() { command $WAVETILE_TEST_CC -Wall -Wextra -Werror \"$@\"; } && "
                      ". ./manual.sh",
                      test_scratch_path(""), test_need("WAVETILE_TEST_HIP_INCLUDE"), hip,
                      hiprtc && *hiprtc ? "hiprtc" : "auto");
}

static void the_manuals_example_runs(void **state) {
    (void)state;
    // The static library has no helper beside it, and so shows that a hit needs none.
    static const char *const changes[] = {"", "s/-lwavetile/-l:libwavetile.a/"};
    for (int i = 0; i < 2; i++) {
        test_result result = follow_manual(test_sim_path(), changes[i]);
        assert_string_equal(result.err, "");
        assert_string_equal(result.out, test_manual_block("docs/api.md", "text"));
        assert_int_equal(result.status, 0);
    }
}

static void the_manuals_warmed_cache_serves(void **state) {
    (void)state;
    const char *page = test_read_file(test_source_path("docs/api.md"), NULL),
               *commands = strstr(page, "WAVETILE_CACHE_DIR=kernels");
    assert_non_null(commands);
    run(test_format("set -e; mkdir server; cd server; ln -s '%s' .; PATH='%s':$PATH\n"
                    "export WAVETILE_CACHE_DIR=empty\n%.*s",
                    test_source_path("docs"), test_build_path("tools"), (int)strcspn(commands, "`"),
                    commands));
}

static const char *real_hip(void) {
    const char *hiprtc = test_need("WAVETILE_TEST_HIPRTC");
    return test_format("%.*s/libamdhip64.so", (int)(strrchr(hiprtc, '/') - hiprtc), hiprtc);
}

static void the_real_hip_without_a_gpu_is_no_device(void **state) {
    (void)state;
    const char *hip = real_hip();
    if (access("/dev/kfd", F_OK) == 0)
        test_skip("needs a machine with no AMD GPU");
    // HIP has leaks of its own.
    test_result result = follow_manual(hip, "s/^..jit/ASAN_OPTIONS=detect_leaks=0 &/");
    assert_contains(result.err, "no AMD GPU was found by");
    assert_contains(result.err, "libamdhip64");
    assert_int_equal(result.status, 1);
}

static void the_header_is_c99_and_cpp(void **state) {
    (void)state;
    const char *header = test_source_path("runtime/wavetile.h");
    run(test_format("clang-22 -fsyntax-only -Wall -Werror -pedantic -x c -std=c99 '%s'", header));
    run(test_format("clang-22 -fsyntax-only -Wall -Werror -pedantic -x c++ -std=c++11 '%s'",
                    header));
}

static void generate(const char *text, const char *name, const char *arch, const char *hint) {
    wt_diagnostic diagnostic;
    wt_spec spec;
    wt_plan plan;
    wt_request request = {.spec = &spec, .target = wt_target_find(arch, &diagnostic), .cus = 64};
    if (!wt_spec_parse(text, strlen(text), name, &spec, &diagnostic) ||
        !wt_hint_parse(hint, &request.hint, &diagnostic) ||
        !wt_plan_best(&request, &plan, &diagnostic))
        fail_msg("%s", diagnostic.message);
    char *source = wt_emit(&spec, &plan);
    test_write_file(test_scratch_path(test_format("%s.hip", name)), source, strlen(source));
    free(source);
    wt_spec_free(&spec);
}

// Neither may clash with HIP's header, with the other or with the program's own names.
static void two_outputs_of_gen_share_a_program(void **state) {
    (void)state;
    static const char program[] =
        "#include <hip/hip_runtime.h>\n"
        "#include \"linear_gelu.hip\"\n"
        "#include \"hgemm_nn.hip\"\n"
        "struct Arguments { int u32, gemm; };\n"
        "__global__ void mine(Arguments *given) { given->u32 = given->gemm; }\n"
        "int main() {\n"
        "    hipFuncAttributes found;\n"
        "    return hipFuncGetAttributes(&found, (void *)wtn_linear_gelu::wtk_linear_gelu) ||\n"
        "           hipFuncGetAttributes(&found, (void *)wtn_hgemm_nn::wtk_hgemm_nn);\n"
        "}\n";
    const char *include = test_need("WAVETILE_TEST_HIP_INCLUDE"), *hip = real_hip();
    test_write_file(test_scratch_path("program.hip"), program, strlen(program));
    const char *dense = test_read_file(test_source_path("docs/examples/dense.wt"), NULL);
    static const char *const targets[] = {"gfx942", "gfx950"};
    for (int i = 0; i < 2; i++) {
        generate(dense, "linear_gelu", targets[i], "m=256 n=256 k=256");
        generate(dense, "hgemm_nn", targets[i], "m=256 n=256 k=256");
        // conda-forge's HIP brings a newer libstdc++ than the one that the linker sees.
        run(test_format("clang++-22 -std=c++17 -O3 -Wall -Werror -nogpuinc -nogpulib -no-hip-rt "
                        "--offload-arch=%s -isystem '%s' program.hip -o program "
                        "-Wl,--allow-shlib-undefined,'%s'",
                        targets[i], include, hip));
        const char *descriptors = run("strings program | grep '^wtk_.*[.]kd$'");
        assert_contains(descriptors, "wtk_linear_gelu.kd\n");
        assert_contains(descriptors, "wtk_hgemm_nn.kd\n");
    }
}

// A program's pass for the host sees the templates too, and there no constant may call a function
// of the device.
static void every_kind_of_kernel_may_be_included(void **state) {
    (void)state;
    const char *include = test_need("WAVETILE_TEST_HIP_INCLUDE");
    for (int target = WT_GFX942; target <= WT_GFX950; target++) {
        const char *arch = wt_targets[target].name, *program = "#include <hip/hip_runtime.h>\n";
        for (const selftest_case *it = selftest_cases; it->name; it++) {
            generate(test_format("kernel %s; %s", it->name, it->spec), it->name, arch, it->full);
            program = test_format("%s#include \"%s.hip\"\n", program, it->name);
        }
        generate("kernel realigned; in a f16[m,k]; in b f16[n,k]; out d f16[m,n] = dot(a, b)\n"
                 "schedule arch=gfx950 realign=on",
                 "realigned", arch, "k=4104");
        program = test_format("%s#include \"realigned.hip\"\n", program);
        test_write_file(test_scratch_path("all.hip"), program, strlen(program));
        run(test_format("clang++-22 -std=c++17 -fsyntax-only -Wall -Werror -nogpuinc -nogpulib "
                        "--offload-arch=%s -isystem '%s' all.hip",
                        arch, include));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_manuals_example_runs),
        cmocka_unit_test(the_manuals_warmed_cache_serves),
        cmocka_unit_test(the_real_hip_without_a_gpu_is_no_device),
        cmocka_unit_test(the_header_is_c99_and_cpp),
        cmocka_unit_test(two_outputs_of_gen_share_a_program),
        cmocka_unit_test(every_kind_of_kernel_may_be_included),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
