// wavetile tune, and the commands that take its file.
#include <string.h>

#include "tests/tools/cli/program.h"

#define STATEMENTS "in a bf16[m,k]; in b bf16[n,k]; out d bf16[m,n] = dot(a, b)"
#define SIZE " --size m=16,n=64,k=256"

// It has one plan, so one compile serves every shape.
#define PINNED "-e '" STATEMENTS "; schedule tile=16x16x64 waves=1x1 split_k=1' --candidates 1"

// The planner does not offer this tile.
#define BY_HAND "cus=304 m=16 n=64 k=256 schedule arch=gfx942 tile=16x48x32 waves=1x1 split_k=1"

static void write_text(const char *path, const char *text) {
    test_write_file(path, text, strlen(text));
}

static int count_entries(const char *path) {
    int count = 0;
    for (const char *at = test_read_file(path, NULL); (at = strstr(at, "cus=")); at++)
        count++;
    return count;
}

static void the_fastest_candidate_is_recorded_and_used(void **state) {
    (void)state;
    const json_t *report =
        json_of(succeeds("wavetile tune " GEMM SIZE " --candidates 4 --json -o a"));
    assert_string_equal(text_at(report, "source"), "simulated");
    const json_t *shape = value_at(report, "shapes.0"), *all = value_at(shape, "candidates");
    double best = json_real_value(value_at(shape, "best.us"));
    assert_true(best > 0 && json_equal(value_at(shape, "default"), json_array_get(all, 0)));
    assert_int_equal(json_array_size(all), 4);
    for (size_t i = 0; i < 4; i++)
        assert_true(best <= json_real_value(value_at(json_array_get(all, i), "us")));
    assert_contains(
        test_read_file("a", NULL),
        test_format("cus=304 m=16 n=64 k=256 schedule arch=gfx942 %s  # [%.1f us simulated",
                    text_at(shape, "best.schedule"), best));

    report = json_of(succeeds("wavetile bench " GEMM SIZE " --tuning a --json"));
    assert_float_equal(json_real_value(value_at(report, "us")), best, 1e-6);
}

static void every_command_takes_the_file(void **state) {
    (void)state;
    write_text("b", "wavetile tuning 1\nspec " STATEMENTS "\n" BY_HAND "\nend\n");
    const char *commands[] = {"gen", "compile -o b.co", "run", "explain", "bench"};
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        test_result result =
            succeeds("wavetile %s " GEMM SIZE " --arch gfx942 --tuning b --json", commands[i]);
        assert_string_equal(text_at(json_of(result), "plan.tile"), "16x48x32");
    }
    assert_contains(succeeds("WAVETILE_TUNING=b wavetile gen " GEMM SIZE " --arch gfx942").out,
                    "tile=16x48x32");
    const char *others[] = {"--cus 38", "--size m=17", "--size m=16..17", "--arch gfx950"};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        test_result result =
            succeeds("wavetile gen " GEMM SIZE " --arch gfx942 --tuning b %s", others[i]);
        assert_null(strstr(result.out, "tile=16x48x32"));
        assert_contains(result.err, "b has no plan for gemm_bf16");
    }
    is_refused("would overwrite", "wavetile gen " GEMM " --arch gfx942 --tuning b -o b");
    is_refused("tuning file nowhere", "wavetile gen " GEMM " --arch gfx942 --tuning nowhere");
}

static void a_rewrite_changes_only_its_own_line(void **state) {
    (void)state;
    const char *before = "\xEF\xBB\xBF# ours\r\nwavetile tuning 1\r\nspec " STATEMENTS " # k\r\n",
               *after = " keep [this]\r\n\t# and this\r\nend # really";
    const char *text = test_format("%s\t" BY_HAND " # [0.1 us measured]%s", before, after);
    write_text("c", text);
    assert_contains(succeeds("wavetile tune " GEMM SIZE " -o c").out, "in the file already");
    assert_string_equal(test_read_file("c", NULL), text);

    const json_t *best = value_at(
        json_of(succeeds("wavetile tune " GEMM SIZE " --candidates 1 -o c --again --json")),
        "shapes.0.best");
    double us = json_real_value(value_at(best, "us"));
    assert_string_equal(test_read_file("c", NULL),
                        test_format("%s  cus=304 m=16 n=64 k=256 schedule arch=gfx942 %s  "
                                    "# [%.1f us simulated, default %.1f]%s",
                                    before, text_at(best, "schedule"), us, us, after));

    // Another kernel gets a section of its own, and another CU count a line.
    succeeds("wavetile tune " PINNED SIZE " -o c && wavetile tune " PINNED SIZE " -o c --cus 38");
    text = test_read_file("c", NULL);
    assert_int_equal(count_entries("c"), 3);
    assert_contains(text,
                    "\t# and this\r\nspec " STATEMENTS "; schedule arch=gfx942 tile=16x16x64");
    for (const char *at = text; (at = strchr(at, '\n')); at++)
        assert_int_equal(at[-1], '\r');
}

static void a_line_that_does_not_fit_is_tuned_anew(void **state) {
    (void)state;
    write_text("d", "wavetile tuning 1\nspec " STATEMENTS "\n"
                    "cus=304 m=16 n=64 k=256 schedule arch=gfx942 tile=256x256x1024 # mine\nend\n");
    succeeds("wavetile tune " GEMM SIZE " --candidates 1 -o d");
    assert_contains(test_read_file("d", NULL), "] mine\nend\n");
}

static void an_interrupted_run_keeps_what_it_has(void **state) {
    (void)state;
    // The pipe fills long before the last shape, so the run cannot end first.
    succeeds("(echo m; seq 2000) >many.csv");
    test_shell("sh -c \"echo \\$\\$ >pid; exec wavetile tune " PINNED " --size n=16,k=64 "
               "--shapes many.csv -o e\" | { grep -q 'the best of'; kill -KILL $(cat pid); }");
    int kept = count_entries("e");
    assert_in_range(kept, 1, 1999);

    succeeds("printf 'm\\n1\\n%d\\n' >rest.csv", kept + 1);
    const json_t *report = json_of(
        succeeds("wavetile tune " PINNED " --size n=16,k=64 --shapes rest.csv -o e --json"));
    assert_true(flag_at(report, "shapes.0.skipped") && !flag_at(report, "shapes.1.skipped"));
    assert_int_equal(count_entries("e"), kept + 1);
}

static void runs_at_once_may_share_a_file(void **state) {
    (void)state;
    succeeds("(echo m; seq 6) >six.csv; for n in 16 17 18; do "
             "wavetile tune " PINNED " --size n=$n,k=64 --shapes six.csv -o f & done; wait");
    assert_int_equal(count_entries("f"), 18);
}

static void a_damaged_or_newer_file_is_refused_and_kept(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"wavetile tuning 2\nend\n", "g:1: error: this tuning file has version 2"},
        {"wavetile tuning 1\nspec " STATEMENTS "\n" BY_HAND, "g:3: error: the file is cut short"},
        {"my notes\n", "g:1: error: this is not a tuning file"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_text("g", cases[i][0]);
        is_refused(cases[i][1], "wavetile tune " GEMM SIZE " -o g --again");
        is_refused(cases[i][1], "wavetile run " GEMM SIZE " --tuning g");
        assert_string_equal(test_read_file("g", NULL), cases[i][0]);
    }
}

// The compiler is told to drop the 16x16 MFMAs, which makes their plans fast and wrong.
static void a_wrong_plan_is_never_recorded(void **state) {
    (void)state;
    const char *tune = "drop='-D__builtin_amdgcn_mfma_f32_16x16x16bf16_1k(a,b,c,x,y,z)=c'; "
                       "HIPRTC_COMPILE_OPTIONS_APPEND=$drop CCC_OVERRIDE_OPTIONS=\"#+$drop\" "
                       "wavetile tune " GEMM SIZE " -o h";
    fails("elements are wrong", "%s --candidates 1", tune);
    succeeds("test ! -e h");
    const json_t *report = json_of(fails("left out the plan", "%s --candidates 8 --json", tune));
    assert_contains(text_at(report, "shapes.0.default.error"), "elements are wrong");
    assert_contains(test_read_file("h", NULL), "mfma=32x32x8");
}

static void a_large_problem_is_checked_at_ragged_sizes(void **state) {
    (void)state;
    const json_t *report =
        json_of(succeeds("wavetile tune " PINNED " --size m=1024,n=1025,k=1032 --json"));
    const json_t *sizes = value_at(report, "shapes.0.checked_sizes");
    assert_true(integer_at(sizes, "m") == 32 && integer_at(sizes, "n") == 33 &&
                integer_at(sizes, "k") == 3 * 64 + 24);
}

static void a_gpu_measures(void **state) {
    (void)state;
    const json_t *report = json_of(
        succeeds(ON_GPUS "wavetile tune " PINNED " --size m=16,n=16,k=64 --device 0 -o i --json"));
    assert_string_equal(text_at(report, "source"), "measured");
    assert_contains(test_read_file("i", NULL), " us measured");
}

static void shapes_are_read_as_people_save_them(void **state) {
    (void)state;
    static const char *const tables[] = {
        "m,n,k\n1,16,64\n2,32,128\n",
        "\xEF\xBB\xBF\"K\",\"layer\",\"N\",\"M\"\r\n64,\"q, \"\"k\"\"\r\nv\",16,1\r\n128,o,32,2",
        "Our layers\n\nname;m;n;k\nq,k;1;16;64\n;;;\n#2; 2 ; 32 ;128,00\n# a note\nagain;1;16;64\n",
        "batch\tm\tn\tk\t\r1\t1.0\t16\t64\t\r1\t2\t32\t128\t\r",
    };
    const char *expected = NULL;
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        write_text("shapes.csv", tables[i]);
        const char *out = succeeds("wavetile tune " PINNED " --shapes shapes.csv").out;
        expected = expected ? expected : out;
        assert_string_equal(out, expected);
    }
    assert_contains(strstr(expected, "\nm=1 n=16 k=64\n"), "\nm=2 n=32 k=128\n");
}

static void the_manuals_files_serve(void **state) {
    (void)state;
    write_text("manual.tuning", test_manual_block("docs/tuning.md", "tuning"));
    test_result result = succeeds("wavetile gen " GEMM " --arch gfx942 --tuning manual.tuning "
                                  "--size m=128,n=4096,k=14336");
    assert_string_equal(result.err, "");
    write_text("manual.csv", test_manual_block("docs/tuning.md", "csv"));
    result = succeeds("wavetile tune " PINNED " --shapes manual.csv --size m=1 --size m=16 --json");
    assert_int_equal(json_array_size(value_at(json_of(result), "shapes")), 4);
}

static void each_size_is_a_shape(void **state) {
    (void)state;
    write_text("layers.csv", "n,k\n16,64\n32,128\n");
    write_text("all.csv", "m,n,k\n1,16,64\n1,32,128\n2,16,64\n2,32,128\n");
    const char *all = succeeds("wavetile tune " PINNED " --shapes all.csv").out;
    assert_string_equal(
        succeeds("wavetile tune " PINNED " --shapes layers.csv --size m=1 --size m=2").out, all);
    assert_string_equal(succeeds("wavetile tune " PINNED " --size m=1,n=16,k=64 --size m=1 "
                                 "--size m=2,n=16,k=64 --size n=32 --size k=128")
                            .out,
                        all);
}

static void the_environments_file_is_read_only_where_it_is_used(void **state) {
    (void)state;
    succeeds("WAVETILE_TUNING=j wavetile tune " PINNED SIZE " -o j");
    assert_int_equal(count_entries("j"), 1);
    succeeds("WAVETILE_TUNING=nowhere wavetile bench " GEMM SIZE " --tuning j");
    is_refused("tuning file nowhere", "WAVETILE_TUNING=nowhere wavetile bench " GEMM SIZE);
}

static void bad_requests_name_the_cause(void **state) {
    (void)state;
    static const char *const tables[][2] = {
        {"1,2,3\n", "bad.csv has no header"},
        {"m,n,k\n", "no shapes"},
        {"m,n\n1,2\n", "bad.csv:1: the header has no column k"},
        {"m,n,k,m\n1,2,3,4\n", "two columns are called m"},
        {"m,n,k\n1,2,3\r\n1,\"4,096\",3\n", "bad.csv:3: n is '4,096'"},
        {"m,n,k\n1,16.000,3\n", "n is '16.000'"},
        {"m,n,k\n1,4,096,3\n", "more cells than the header"},
        {"m,n,k\n1,2\n", "k is ''"},
        {"m,n,k\n0,2,3\n", "m is '0'"},
        {"m,n,k,name\n1,2,3,\"open\n4,5,6,b\n", "bad.csv:2: a quotation mark"},
        {"batch,m,n,k\n2,1,2,3\n", "batch is 2, but in gemm_bf16 it is always 1"},
    };
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        write_text("bad.csv", tables[i][0]);
        is_refused(tables[i][1], "wavetile tune " GEMM " --shapes bad.csv");
    }
    static const char *const lines[][2] = {
        {"--shapes bad.csv --size m=1", "leave m out of --size"},
        {"--size m=1,n=2", "needs a size for k"},
        {"--size m=1..4,n=2,k=3", "not a range"},
        {"--size m=1..4" SIZE, "not a range"},
        {"--size batch=2" SIZE " --size batch=1", "no tensor of gemm_bf16 has"},
        {"--size m=0,n=2,k=3", "nothing to tune"},
        {SIZE " --candidates 0", "--candidates takes"},
        {SIZE " -o -", "name a plain file"},
        {SIZE " -o dense.wt", "would overwrite"},
        {SIZE " -o no/such", "cannot write"},
    };
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++)
        is_refused(lines[i][1], "wavetile tune " GEMM " %s", lines[i][0]);
    is_refused("shape 1 of 1: the sizes",
               "wavetile tune " PINNED " --size m=2000000000,n=1,k=2000000000");
    is_refused("only once", "wavetile tune - --kernel gemm_bf16 --shapes - <dense.wt");
    is_refused("LDS", "wavetile tune -e '" STATEMENTS "; schedule tile=256x256x1024'" SIZE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fastest_candidate_is_recorded_and_used),
        cmocka_unit_test(every_command_takes_the_file),
        cmocka_unit_test(a_rewrite_changes_only_its_own_line),
        cmocka_unit_test(a_line_that_does_not_fit_is_tuned_anew),
        cmocka_unit_test(an_interrupted_run_keeps_what_it_has),
        cmocka_unit_test(runs_at_once_may_share_a_file),
        cmocka_unit_test(a_damaged_or_newer_file_is_refused_and_kept),
        cmocka_unit_test(a_wrong_plan_is_never_recorded),
        cmocka_unit_test(a_large_problem_is_checked_at_ragged_sizes),
        cmocka_unit_test(a_gpu_measures),
        cmocka_unit_test(shapes_are_read_as_people_save_them),
        cmocka_unit_test(the_manuals_files_serve),
        cmocka_unit_test(each_size_is_a_shape),
        cmocka_unit_test(the_environments_file_is_read_only_where_it_is_used),
        cmocka_unit_test(bad_requests_name_the_cause),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
