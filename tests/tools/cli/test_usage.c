// Help, options, and how specs come in.
#include <string.h>

#include "tests/tools/cli/program.h"

static void the_overview_lists_commands_that_each_have_help(void **state) {
    (void)state;
    const char *line = strstr(succeeds("wavetile --help").out, "commands:\n");
    const char *manual = test_read_file(test_source_path("docs/command-line.md"), NULL);
    int count = 0;
    for (line = strchr(line, '\n') + 1; *line == ' '; line = strchr(line, '\n') + 1, count++) {
        const char *name = test_format("%.*s", (int)strcspn(line + 2, " "), line + 2);
        const char *help = succeeds("wavetile %s --help", name).out;
        assert_contains(help, test_format("usage: wavetile %s", name));
        assert_contains(strstr(help, "example:"), test_format("wavetile %s", name));
        assert_string_equal(succeeds("wavetile help %s", name).out, help);
        assert_contains(manual, test_format("`%s", name));
    }
    assert_true(count >= 6);
    assert_string_equal(succeeds("wavetile --version").out, "wavetile " WAVETILE_VERSION "\n");
}

static void the_examples_work_as_printed(void **state) {
    (void)state;
    succeeds("mkdir -p docs/examples && cp dense.wt docs/examples");
    const char *commands[] = {"gen", "compile", "run", "explain", "cache"};
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
        succeeds("%s",
                 strchr(strstr(succeeds("wavetile %s -h", commands[i]).out, "example:"), '\n'));
}

static void bad_command_lines_name_the_cause(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "usage: wavetile COMMAND"},
        {"build", "no command 'build'; the commands are gen, compile, run"},
        {"gen --arch gfx942", "gen needs a spec"},
        {"gen " GEMM, "needs a target: --arch gfx908"},
        {"gen " GEMM " --arch gfx1100", "no target 'gfx1100'; the targets are gfx908"},
        {"gen " GEMM " --arch gfx90a:foo+", "foo"},
        {"gen " GEMM " --arch", "--arch needs a value"},
        {"gen " GEMM " --arch gfx942 --fast", "no option --fast; it takes --output"},
        {"gen " GEMM " --arch gfx942 -x", "no option -x"},
        {"gen " GEMM " --arch gfx942 --json=yes", "--json takes no value"},
        {"gen " GEMM " --arch gfx942 --cus 0", "--cus takes a whole number from 1"},
        {"gen " GEMM " --arch gfx942 --cus 8x", "not '8x'"},
        {"gen " GEMM " --arch gfx942 out.hip", "'out.hip' is one argument too many"},
        {"gen " GEMM " --arch gfx942 --size m=big", "in --size 'm=big'"},
        {"gen " GEMM " --arch gfx942 --size m=-1", "in --size"},
        {"gen " GEMM " --arch gfx942 --size m=99999999999999999999", "in --size"},
        {"gen " GEMM " --arch gfx942 --size batch=4", "no tensor of gemm_bf16 has that index"},
        {"gen dense.wt --arch gfx942", "linear_gelu"},
        {"gen dense.wt --kernel nope --arch gfx942", "gemm_bf16"},
        {"gen missing.wt --arch gfx942", "cannot read missing.wt: No such file"},
        {"gen . --arch gfx942", "Is a directory"},
        {"gen - --arch gfx942", "<stdin>"},
        {"gen -e a -e b --arch gfx942", "-e may be given once"},
        {"compile " GEMM " --arch gfx942", "-o FILE.co"},
        {"compile " GEMM " --arch gfx942 -o - --json", "--json needs standard output"},
        {"cache", "path, list, clear or warm"},
        {"cache purge", "no action 'purge'"},
        {"doctor now", "one argument too many"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        is_refused(cases[i][1], "wavetile %s", cases[i][0]);
}

static void an_error_in_a_spec_shows_its_place(void **state) {
    (void)state;
    succeeds("printf 'in a f16[m,k]\\nin b f16[n,k]\\nout d f16[m,n] = glu(dot(a, b))\\n' >bad.wt");
    const char *commands[] = {"gen", "compile -o x.co", "explain", "run --size m=1,n=1,k=1"};
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        test_result result = is_refused("gelu", "wavetile %s bad.wt --arch gfx942", commands[i]);
        assert_ptr_equal(strstr(result.err, "bad.wt:3:18: error: "), result.err);
        assert_contains(result.err, "out d f16[m,n] = glu(dot(a, b))\n");
    }
}

static void a_tile_that_does_not_fit_says_what_it_needs_and_has(void **state) {
    (void)state;
    succeeds("(head -4 dense.wt; echo schedule tile=256x256x128) >wide.wt");
    const char *commands[] = {"gen", "run --device sim --size m=1,n=1,k=1"};
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        test_result result = is_refused("LDS", "wavetile %s wide.wt --arch gfx942", commands[i]);
        assert_ptr_equal(strstr(result.err, "wide.wt:5:"), result.err);
        assert_contains(result.err, "131072");
        assert_contains(result.err, "65536");
    }
}

static void f64_is_refused_on_gfx908(void **state) {
    (void)state;
    is_refused("f64", "wavetile gen --arch gfx908 "
                      "-e 'in a f64[m,k]; in b f64[n,k]; out d f64[m,n] = dot(a, b)'");
}

static void endless_and_deep_specs_are_refused(void **state) {
    (void)state;
    is_refused("MiB", "yes '# more' | timeout 10 wavetile gen - --arch gfx942");
    is_refused("256", "(head -3 dense.wt; printf 'out d f32[m,n] = '; yes '(' | head -n 100000) | "
                      "timeout 10 wavetile gen - --arch gfx942");
}

static void every_way_to_give_a_spec_gives_the_same_source(void **state) {
    (void)state;
    const char *source = succeeds("wavetile gen " GEMM " --arch gfx942").out;
    assert_contains(source, "wtk_gemm_bf16");
    // It has a byte-order mark, tabs and CRLF, and no last newline.
    succeeds(
        "printf '\\357\\273\\277%%s' \"$(head -4 dense.wt | sed 's/$/\\r/; s/ /\\t/')\" >'a b.wt'");
    static const char *const ways[] = {
        "head -4 dense.wt | wavetile gen - --arch gfx942",
        "wavetile gen --arch=GFX942 -e \"$(head -4 dense.wt | tr '\\n' ';')\" -o -",
        "cp dense.wt ./-a.wt; wavetile gen --kernel gemm_bf16 --arch gfx942 -- -a.wt",
        "wavetile gen 'a b.wt' --arch gfx942",
    };
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        assert_string_equal(succeeds("%s", ways[i]).out, source);
}

static void control_characters_do_not_reach_the_terminal(void **state) {
    (void)state;
    is_refused("cannot read a?[2Jb", "wavetile gen \"$(printf 'a\\033[2Jb')\" --arch gfx942");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_overview_lists_commands_that_each_have_help),
        cmocka_unit_test(the_examples_work_as_printed),
        cmocka_unit_test(bad_command_lines_name_the_cause),
        cmocka_unit_test(an_error_in_a_spec_shows_its_place),
        cmocka_unit_test(a_tile_that_does_not_fit_says_what_it_needs_and_has),
        cmocka_unit_test(f64_is_refused_on_gfx908),
        cmocka_unit_test(endless_and_deep_specs_are_refused),
        cmocka_unit_test(every_way_to_give_a_spec_gives_the_same_source),
        cmocka_unit_test(control_characters_do_not_reach_the_terminal),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
