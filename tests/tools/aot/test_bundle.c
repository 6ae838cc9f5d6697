// wavetile aot, and programs that are built from what it writes.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/tools/cli/program.h"

#define FIRST "first.wt --tuning first.tuning --arch gfx942@8,gfx90a@104"
#define STRICT "-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror"

static int build_user(void **state) {
    if (enter_scratch_folder(state) != 0)
        return -1;
    succeeds("cp '%s'/*.wt '%s' '%s' .", test_source_path("tests/tools/aot"),
             test_source_path("tests/tools/aot/first.tuning"),
             test_source_path("tests/tools/aot/user.c"));
    succeeds("wavetile aot " FIRST " -o first");
    succeeds("wavetile aot second.wt --arch gfx942:xnack+,gfx942,gfx942:xnack- -o second");
    succeeds("$WAVETILE_TEST_CC -Wall -Wextra -Werror -pthread -I'%s' user.c first.c second.c '%s' "
             "-Wl,-rpath,\"$(dirname '%s')\",--wrap=calloc,--wrap=pthread_mutex_lock,"
             "--wrap=hipModuleLoadData -o user",
             test_source_path("tools/packaging/simulator"), test_sim_path(), test_sim_path());
    return 0;
}

static void run_user(void **state) {
    succeeds("WAVETILE_SIM_DEVICES=gfx942:sramecc+:xnack-@8,gfx90a,gfx908 ./user %s",
             (const char *)*state);
}

static void it_is_c99_and_its_header_is_cpp(void **state) {
    (void)state;
    succeeds("cc -std=c99 " STRICT " -fsyntax-only first.c second.c");
    succeeds("clang-22 -std=c2x " STRICT " -fsyntax-only first.c second.c");
    succeeds("c++ -std=gnu++11 " STRICT " -fsyntax-only -include cerrno -include first.h "
             "-include second.h -x c++ /dev/null");
}

static void it_exports_its_own_names_and_needs_only_hip_and_libc(void **state) {
    (void)state;
    assert_string_equal(succeeds("cc -c first.c && nm -gj --defined-only first.o").out,
                        "first_gemm_launch\nfirst_gemm_select\nfirst_gemm_workspace_bound\n"
                        "first_load\nfirst_unload\n");
    assert_null(strstr(succeeds("nm -u first.o").out, "wt_"));
    assert_null(strstr(succeeds("nm -u first.o").out, "hiprtc"));
}

static void the_bytes_are_the_same_with_another_folder_cache_and_core_count(void **state) {
    (void)state;
    succeeds("mkdir again && sed 's/$/\\r/' first.wt >again/saved.wt && WAVETILE_CACHE_DIR=empty "
             "wavetile aot again/saved.wt -j 1 --tuning first.tuning --cus 8 --arch GFX942 "
             "--arch gfx90a@104 -o again/first");
    succeeds("cmp first.c again/first.c && cmp first.h again/first.h");
}

static void a_unity_build_may_hold_bundles_and_hips_header(void **state) {
    (void)state;
    succeeds("cc -Wall -Wextra -Werror -fsyntax-only -D__HIP_PLATFORM_AMD__ -isystem '%s' "
             "-include hip/hip_runtime_api.h -include first.c second.c",
             test_need("WAVETILE_TEST_HIP_INCLUDE"));
}

static void the_real_hip_links_and_finds_no_gpu(void **state) {
    (void)state;
    const char *hiprtc = test_need("WAVETILE_TEST_HIPRTC");
    if (access("/dev/kfd", F_OK) == 0)
        test_skip("needs a machine with no AMD GPU");
    static const char program[] = "#include <stdio.h>\n#include \"first.h\"\n"
                                  "int main(void) {\n"
                                  "    first_error error;\n"
                                  "    if (first_load(0, &error) == FIRST_STATUS_NO_DEVICE)\n"
                                  "        puts(error.message);\n"
                                  "}\n";
    test_write_file("real.c", program, strlen(program));
    // conda-forge's HIP brings a newer libstdc++ than the one that the linker sees.
    assert_contains(succeeds("hip=$(dirname '%s') && cc real.c first.c -L\"$hip\" -lamdhip64 "
                             "-Wl,-rpath,\"$hip\",--allow-shlib-undefined -o real && ./real",
                             hiprtc)
                        .out,
                    "no AMD GPU was found");
}

static void a_bundle_for_sm_90_uses_the_cuda_driver(void **state) {
    (void)state;
    test_result made = test_shell("wavetile aot " GEMM " --arch sm_90 -o hopper");
    if (made.status == 1 && strstr(made.err, "no compiler"))
        test_skip("needs NVRTC");
    assert_string_equal(made.err, "");
    succeeds("cc -std=c99 " STRICT
             " -fsyntax-only hopper.c && ! grep -q hipModuleLoadData hopper.c");
    succeeds("$WAVETILE_TEST_CC -Wall -Wextra -Werror -I. '%s' hopper.c -o hopper && ./hopper",
             test_source_path("tests/tools/aot/cuda_user.c"));
}

#define ODD_SPEC "'a #b/$c d:(1)+\303\251.wt'"
#define MAKE_ODD                                                                                   \
    "wavetile aot " ODD_SPEC " --tuning made.tuning --arch gfx90a -o made --depfile made.d"

static void make_and_ninja_see_each_input_through_the_depfile(void **state) {
    (void)state;
    succeeds("mkdir 'a #b' && cp first.wt " ODD_SPEC " && cp first.tuning made.tuning");
    test_write_file("odd.sh", MAKE_ODD, strlen(MAKE_ODD));
    succeeds("printf 'include made.d\\nmade.c: ; false\\n' >Makefile && "
             "printf 'rule aot\\n command = sh odd.sh\\n depfile = made.d\\n deps = gcc\\n"
             "build made.c made.h: aot\\n' >build.ninja && ninja -d keepdepfile");
    succeeds("make -q made.c");
    assert_contains(succeeds("ninja -d keepdepfile -n").out, "no work to do");
    static const char *const inputs[] = {ODD_SPEC, "made.tuning"};
    for (int i = 0; i < 2; i++) {
        fails("", "touch -d tomorrow %s && make -q made.c", inputs[i]);
        assert_contains(succeeds("ninja -d keepdepfile -n && touch -d yesterday %s", inputs[i]).out,
                        "sh odd.sh");
    }
    fails("", "rm made.tuning && make -q made.c"); // status 2 would say that it lacks a rule
}

static void it_replaces_its_own_files_and_no_others(void **state) {
    (void)state;
    succeeds("cp first.c kept.c && : >kept.h && wavetile aot " FIRST " -o kept");
    succeeds("! cmp -s first.c kept.c && grep -q kept_load kept.h");
    is_refused("user.c is there already", "wavetile aot " FIRST " -o user");
    succeeds("cmp user.c '%s' && test ! -e user.h", test_source_path("tests/tools/aot/user.c"));
}

static void kernels_come_from_several_specs_and_may_be_picked(void **state) {
    (void)state;
    const json_t *result = json_of(
        succeeds("wavetile aot dense.wt - -e \"$(cat second.wt)\" <first.wt --kernel gemm,load "
                 "--arch gfx942:xnack- --size m=2 -o picked --json"));
    assert_string_equal(text_at(result, "header"), "picked.h");
    assert_string_equal(text_at(result, "variants.0.kernel"), "gemm");
    assert_string_equal(text_at(result, "variants.0.target"), "gfx942:xnack-");
    assert_string_equal(succeeds("grep -o 'picked_.*_launch' picked.h").out,
                        "picked_status picked_gemm_launch\npicked_status picked_load_launch\n");
}

static void a_kernel_needs_no_name(void **state) {
    (void)state;
    succeeds("tail -n +2 first.wt | wavetile aot - --arch gfx942@8 -o plain && "
             "grep -q plain_unnamed_launch plain.h");
}

static void the_helps_example_is_under_500_kb(void **state) {
    (void)state;
    succeeds("mkdir -p docs/examples && cp dense.wt docs/examples");
    succeeds("%s", strchr(strstr(succeeds("wavetile aot -h").out, "example:"), '\n'));
    succeeds("cc -c kernels.c && test $(wc -c <kernels.o) -lt 500000");
}

static void bad_requests_name_the_cause_and_write_nothing(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"first.wt --arch gfx942", "-o DIR/NAME"},
        {"first.wt -o no", "needs targets"},
        {"--arch gfx942 -o no", "needs a spec"},
        {"first.wt --arch , -o no", "--arch needs at least one"},
        {"first.wt --arch gfx942,gfx1100 -o no", "no target 'gfx1100'"},
        {"first.wt --arch gfx942,sm_90 -o no", "gfx942 and sm_90 need different drivers"},
        {"first.wt --arch gfx942@0 -o no", "from 1 to 1024, not '0'"},
        {"first.wt --arch gfx942 -o no.c", "without .c"},
        {"first.wt --arch gfx942 -o no-good", "not 'no-good'"},
        {"first.wt --arch gfx942 -o ./", "not ''"},
        {"first.wt --arch gfx942 -o wt", "are wavetile's"},
        {"first.wt --arch gfx942 -o missing/no", "cannot write 'missing/no.c'"},
        {"first.wt --arch gfx942 -o no --depfile first.wt", "would overwrite the input"},
        {"first.wt --arch gfx942 -o no --depfile ../work/no.h", "a file of its own"},
        {"first.wt --arch gfx942 -o math", "would hide libc's <math.h>"},
        {"'x;date.wt' --arch gfx942 -o no --depfile no.d", "would misread its ';'"},
        {"first.wt --tuning a=b --arch gfx942 -o no --depfile no.d", "would misread its '='"},
        {"\"$(printf 'a\\nb')\" --arch gfx942 -o no --depfile no.d", "cannot name a"},
        {FIRST " -o no --depfile first.tuning", "would overwrite the input"},
        {"first.wt first.wt --arch gfx942 -o no", "both have a kernel called gemm"},
        {"first.wt second.wt --kernel gem --arch gfx942 -o no", "the kernels are gemm, load"},
        {"second.wt --size n=3 --arch gfx942 -o no", "--size gives n"},
        {"first.wt --size batch=3 --arch gfx942 -o no", "--size gives batch"},
        {"first.wt --tuning missing --arch gfx942 -o no", "cannot read the tuning file"},
        {"first.wt --arch gfx942 -j 0 -o no", "--jobs takes a whole number"},
        {"-e 'kernel' --arch gfx942 -o no", "<text>:1:7: error: "},
        {"-e '' --arch gfx942 -o no", "the spec is empty"},
        {"-e \"$(sed s/f32/f64/ first.wt)\" --arch gfx942,gfx908 -o no", "f64"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        is_refused(cases[i][1], "wavetile aot %s", cases[i][0]);
    fails("no compiler", "WAVETILE_CACHE_DIR=none WAVETILE_COMPILER=clang WAVETILE_CLANG=/missing "
                         "wavetile aot first.wt --arch gfx942 -o no");
    succeeds("test ! -e no.c && test ! -e no.h");
}

#define USER_CASE(title, word) {.name = #title, .test_func = run_user, .initial_state = (word)}

int main(void) {
    const struct CMUnitTest tests[] = {
        USER_CASE(each_device_gets_its_code_and_the_current_one_stays, "devices"),
        USER_CASE(tuning_and_limits_steer_the_choice, "limits"),
        USER_CASE(a_launch_is_safe_in_capture, "capture"),
        USER_CASE(a_capture_survives_the_first_call, "first-call"),
        USER_CASE(the_next_target_serves_if_hip_refuses_one, "refused"),
        USER_CASE(threads_may_load_and_launch_at_once, "threads"),
        USER_CASE(errors_name_the_cause, "errors"),
        USER_CASE(any_names_serve_and_bundles_share_a_program, "names"),
        cmocka_unit_test(it_is_c99_and_its_header_is_cpp),
        cmocka_unit_test(it_exports_its_own_names_and_needs_only_hip_and_libc),
        cmocka_unit_test(the_bytes_are_the_same_with_another_folder_cache_and_core_count),
        cmocka_unit_test(a_unity_build_may_hold_bundles_and_hips_header),
        cmocka_unit_test(the_real_hip_links_and_finds_no_gpu),
        cmocka_unit_test(a_bundle_for_sm_90_uses_the_cuda_driver),
        cmocka_unit_test(make_and_ninja_see_each_input_through_the_depfile),
        cmocka_unit_test(it_replaces_its_own_files_and_no_others),
        cmocka_unit_test(kernels_come_from_several_specs_and_may_be_picked),
        cmocka_unit_test(a_kernel_needs_no_name),
        cmocka_unit_test(the_helps_example_is_under_500_kb),
        cmocka_unit_test(bad_requests_name_the_cause_and_write_nothing),
    };
    return cmocka_run_group_tests(tests, build_user, NULL);
}
