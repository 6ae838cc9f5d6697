// A user's file is replaced whole or not at all.
#include <string.h>

#include "tests/tools/cli/program.h"

#define GEN "wavetile gen " GEMM " --arch gfx942"

static void assert_kept(void) {
    assert_string_equal(test_read_file("out/kept", NULL), "precious\n");
    assert_string_equal(succeeds("ls -A out").out, "kept\n");
}

static void a_failure_leaves_the_file_as_it_was(void **state) {
    (void)state;
    succeeds("mkdir out && echo precious >out/kept");
    is_refused("error", "wavetile gen -e 'in a' --arch gfx942 -o out/kept");
    is_refused("gfx9", "wavetile compile " GEMM " --arch gfx9 -o out/kept");
    is_refused("size", "wavetile run " GEMM " --outputs out/kept");
    fails("clang", "WAVETILE_CACHE_DIR=empty WAVETILE_COMPILER=clang WAVETILE_CLANG=./none "
                   "wavetile compile " GEMM " --arch gfx942 -o out/kept");
    assert_kept();
    // The write itself stops after the first block.
    fails("cannot write 'out/kept': File too large", "ulimit -f 1; " GEN " -o out/kept");
    assert_kept();
}

static void an_input_is_never_the_output(void **state) {
    (void)state;
    const char *before = test_read_file("dense.wt", NULL);
    succeeds("ln -s dense.wt alias.wt");
    is_refused("would overwrite the input", GEN " -o ./dense.wt");
    is_refused("would overwrite the input", "wavetile compile " GEMM " --arch gfx942 -o alias.wt");
    is_refused("would overwrite the input",
               "wavetile gen - --kernel gemm_bf16 --arch gfx942 -o dense.wt <dense.wt");
    is_refused("would overwrite the input",
               "echo x >x.st; wavetile run " GEMM " --inputs x.st --outputs x.st");
    assert_string_equal(test_read_file("dense.wt", NULL), before);
}

static void a_place_that_cannot_be_written_is_refused(void **state) {
    (void)state;
    is_refused("No such file", GEN " -o nowhere/a.hip");
    is_refused("Is a directory", GEN " -o .");
    is_refused("Is a directory", GEN " -o new/");
    is_refused("Not a directory", GEN " -o dense.wt/a.hip");
    is_refused("cannot write ''", GEN " -o ''");
    fails("standard output: No space left", GEN " >/dev/full");
}

static void links_pipes_and_permissions_survive(void **state) {
    (void)state;
    const char *source = succeeds(GEN).out;
    succeeds("echo old >real && chmod 640 real && ln -s real link && " GEN " -o link");
    assert_string_equal(test_read_file("real", NULL), source);
    assert_string_equal(succeeds("readlink link; stat -c %%a real").out, "real\n640\n");

    succeeds("mkdir deep && ln -s later deep/link && " GEN " -o deep/link && test -L deep/link");
    assert_string_equal(test_read_file("deep/later", NULL), source);

    assert_string_equal(succeeds("umask 027; " GEN " -o fresh; stat -c %%a fresh").out, "640\n");
    assert_string_equal(
        succeeds("mkfifo pipe; timeout 20 cat pipe & " GEN " -o pipe && wait && test -p pipe").out,
        source);
    assert_string_equal(succeeds("echo first; " GEN " -o /dev/stdout").out,
                        test_format("first\n%s", source));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failure_leaves_the_file_as_it_was),
        cmocka_unit_test(an_input_is_never_the_output),
        cmocka_unit_test(a_place_that_cannot_be_written_is_refused),
        cmocka_unit_test(links_pipes_and_permissions_survive),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
