// Installs wavetile, moves it, and uses it with no help from the build tree.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/tools/cli/program.h"

static const char answer[] = "14 1\n20 0\n"; // of each example
static const char *plain_path;

// Moves an installation to the folder `name`, and works in a copy of its examples from now on.
static void settle_in(const char *installed, const char *name) {
    const char *prefix = test_scratch_path(name), *work = test_format("%s-examples", prefix);
    succeeds("mv %s '%s' && cp -r '%s/share/doc/wavetile/docs/examples' '%s'", installed, prefix,
             prefix, work);
    assert_int_equal(chdir(work), 0);
    setenv("PREFIX", prefix, 1);
    setenv("PATH", test_format("%s/bin:%s", prefix, plain_path), 1);
    setenv("PKG_CONFIG_PATH", succeeds("find \"$PREFIX\" -name pkgconfig -printf %%p").out, 1);
    setenv("WAVETILE_CACHE_DIR", test_format("%s/cache", work), 1);
}

static int install_this_build(void **state) {
    (void)state;
    unsetenv("WAVETILE_HELPER");
    unsetenv("WAVETILE_SIM_LIBRARY");
    unsetenv("LD_LIBRARY_PATH"); // Meson puts the build's libraries there
    const char *hiprtc = getenv("WAVETILE_TEST_HIPRTC");
    setenv("WAVETILE_HIPRTC_LIBRARY", hiprtc ? hiprtc : "", 1);
    plain_path = test_format("%s", getenv("PATH"));
    // A program that links the libraries needs their sanitizers.
    const char *compiler = test_need("WAVETILE_TEST_CC");
    const char *sanitizers = strstr(compiler, " -fsanitize=");
    setenv("CC", test_format("cc%s", sanitizers ? sanitizers : ""), 1);
    setenv("CXX", test_format("c++%s", sanitizers ? sanitizers : ""), 1);
    const char *staged = test_scratch_path("staged");
    succeeds("meson install -C '%s' --no-rebuild --destdir '%s'", test_build_path(""), staged);
    settle_in(test_format("\"$(dirname \"$(find '%s' -name bin)\")\"", staged), "moved");
    return 0;
}

static void the_program_checks_a_kernel(void **state) {
    (void)state;
    assert_contains(succeeds("wavetile run dense.wt --kernel linear_gelu --device sim "
                             "--size m=16,n=64,k=128 --json")
                        .out,
                    "\"wrong\": 0");
    const char *found = succeeds("wavetile doctor || true").out;
    assert_contains(found, test_format("%s/bin/wavetile-compile", getenv("PREFIX")));
    assert_null(strstr(found, test_build_path("runtime")));
    assert_null(strstr(found, test_build_path("tools")));
}

static void the_jit_example_runs(void **state) {
    (void)state;
    succeeds("make -C jit SIMULATOR=1");
    // The library finds its helper without the PATH.
    test_result result =
        succeeds("PATH='%s' WAVETILE_COMPILER=%s jit/jit", plain_path,
                 *succeeds("printf %%s \"$WAVETILE_TEST_HIPRTC\"").out ? "hiprtc" : "auto");
    assert_string_equal(result.out, answer);
}

static void assert_runs_without_wavetile(const char *program) {
    assert_string_equal(succeeds("PATH='%s' %s", plain_path, program).out, answer);
    assert_null(strstr(succeeds("ldd %s", program).out, "libwavetile.so"));
}

static void the_meson_example_runs(void **state) {
    (void)state;
    succeeds("meson setup by-meson aot-meson -Dsimulator=true && ninja -C by-meson");
    assert_runs_without_wavetile("by-meson/linear");
}

static void the_cmake_example_runs_and_follows_its_spec(void **state) {
    (void)state;
    succeeds("cmake -S aot-cmake -B by-cmake -DSIMULATOR=ON && cmake --build by-cmake");
    assert_runs_without_wavetile("by-cmake/linear");
    succeeds("sed -i 's/relu(/-(/' aot-cmake/kernels.wt && cmake --build by-cmake");
    assert_string_equal(succeeds("by-cmake/linear").out, "-14 -1\n-20 2\n");
}

static void the_man_page_has_every_commands_help(void **state) {
    (void)state;
    test_result page =
        succeeds("groff -man -Tascii -ww -P-cbu \"$PREFIX/share/man/man1/wavetile.1\"");
    assert_string_equal(page.err, "");
    assert_contains(page.out, "wavetile doctor [--json]");
    assert_contains(page.out, "       -o, --output DIR/NAME\n              write DIR/NAME.c");
    assert_contains(page.out, "wavetile aot docs/examples/dense.wt --kernel gemm_bf16 \\\n");
}

static void the_manual_has_no_dead_link(void **state) {
    (void)state;
    const char *list = succeeds("grep -rPo --include='*.md' '\\]\\(\\K(?!https?:)[^)#]+' "
                                "\"$PREFIX/share/doc/wavetile\" | sed 's|[^/]*[.]md:||'")
                           .out;
    assert_contains(list, "docs/examples/jit/jit.c\n");
    for (const char *end; (end = strchr(list, '\n')); list = end + 1)
        if (access(test_format("%.*s", (int)(end - list), list), F_OK) != 0)
            fail_msg("a link leads to %.*s, which is not installed", (int)(end - list), list);
}

static const char *completions(const char *line) {
    return succeeds("bash -c '. \"$PREFIX/share/bash-completion/completions/wavetile\"; "
                    "COMP_WORDS=(wavetile %s); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); "
                    "_wavetile wavetile \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"; "
                    "echo \"${COMPREPLY[@]}\"'",
                    line)
        .out;
}

static void bash_completes_commands_options_and_targets(void **state) {
    (void)state;
    assert_string_equal(completions("ao"), "aot\n");
    assert_string_equal(completions("aot x.wt --dep"), "--depfile\n");
    assert_string_equal(completions("aot --out"), "--output\n");
    assert_string_equal(completions("aot --arch gfx942,gfx90"), "gfx942,gfx908 gfx942,gfx90a\n");
    assert_string_equal(completions("gen --arch = gfx95"), "gfx950\n");
    assert_string_equal(completions("run dense.wt --kernel gemm"), "gemm_bf16 gemm_pinned\n");
    assert_string_equal(completions("cache w"), "warm\n");
    assert_string_equal(completions("aot den"), "\n");
}

// Each of the rest builds wavetile anew, from the last commit.

static const char *clone_source(const char *name) {
    if (!test_long())
        test_skip("builds wavetile again; set WAVETILE_TEST_LONG=1");
    unsetenv("CC");
    unsetenv("CXX");
    unsetenv("PKG_CONFIG_PATH");
    setenv("PATH", plain_path, 1);
    const char *clone = test_scratch_path(name);
    succeeds("git clone -q '%s' '%s'", test_source_path(""), clone);
    return clone;
}

static void an_archive_installs_and_outlives_its_build(void **state) {
    const char *clone = clone_source("for-archive"), *prefix = test_scratch_path("prefix");
    succeeds(
        "cd '%s' && meson setup build -Dtests=disabled && "
        "meson dist -C build --no-tests --formats gztar && tar xf build/meson-dist/*.tar.gz && "
        "cd wavetile-*/ && meson setup build --buildtype=plain -Dtests=disabled --prefix '%s' "
        "--libdir lib && meson install -C build && rm -rf '%s'",
        clone, prefix, clone);
    settle_in(prefix, "from-archive");
    the_program_checks_a_kernel(state);
    the_jit_example_runs(state);
    the_meson_example_runs(state);
    the_cmake_example_runs_and_follows_its_spec(state);
}

static void a_wrap_with_a_git_url_builds_and_installs(void **state) {
    const char *clone = clone_source("for-wrap"), *prefix = test_scratch_path("prefix");
    const char *wrap = test_manual_block("docs/install.md", "ini");
    assert_int_equal(chdir(test_scratch_path("")), 0);
    succeeds("cp -r '%s/docs/examples/aot-meson' user && mkdir user/subprojects", clone);
    test_write_file("user/subprojects/wavetile.wrap", wrap, strlen(wrap));
    succeeds("sed -i 's|^url = .*|url = file://%s|' user/subprojects/wavetile.wrap", clone);
    succeeds("cp '%s/docs/examples/jit/jit.c' user && echo \"executable('jit', 'jit.c', "
             "dependencies: [hip, dependency('wavetile')])\" >>user/meson.build",
             clone);
    succeeds("meson setup user/build user -Dsimulator=true --buildtype=plain --prefix '%s' && "
             "ninja -C user/build linear && ninja -C user/build",
             prefix);
    assert_runs_without_wavetile("user/build/linear");
    assert_string_equal(succeeds("user/build/jit").out, answer);

    succeeds("meson install -C user/build && rm -rf user '%s'", clone);
    settle_in(prefix, "from-git");
    the_program_checks_a_kernel(state);
    the_jit_example_runs(state);
    the_meson_example_runs(state);
    the_cmake_example_runs_and_follows_its_spec(state);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_program_checks_a_kernel),
        cmocka_unit_test(the_jit_example_runs),
        cmocka_unit_test(the_meson_example_runs),
        cmocka_unit_test(the_cmake_example_runs_and_follows_its_spec),
        cmocka_unit_test(the_man_page_has_every_commands_help),
        cmocka_unit_test(the_manual_has_no_dead_link),
        cmocka_unit_test(bash_completes_commands_options_and_targets),
        cmocka_unit_test(an_archive_installs_and_outlives_its_build),
        cmocka_unit_test(a_wrap_with_a_git_url_builds_and_installs),
    };
    return cmocka_run_group_tests(tests, install_this_build, NULL);
}
