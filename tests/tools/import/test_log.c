// How `wavetile import` reads logs. test_formula.py checks what its kernels compute.
#include <string.h>

#include "gen/arithmetic.h"
#include "gen/spec.h"
#include "tests/tools/cli/program.h"

#define BENCH "hipblaslt-bench "
#define LOGGED                                                                                     \
    BENCH "--api_method c -m 48 -n 32 -k 64 --lda 64 --ldb 64 --ldc 48 --ldd 48  --stride_a 0 "    \
          "--stride_b 0 --stride_c 0 --stride_d 0  --alpha 1.000000 --beta 0.000000 --transA T "   \
          "--transB N --batch_count 1 --scaleA 0 --scaleB 0  --bias_vector --bias_source d "       \
          "--a_type bf16_r --b_type bf16_r --c_type bf16_r --d_type bf16_r --scale_type f32_r "    \
          "--bias_type f32_r   --compute_type f32_r --algo_method index --solution_index -7 "      \
          "--activation_type relu"

static void write_log(const char *text) {
    test_write_file("log", text, strlen(text));
}

static const char *spec_of(const char *text) {
    write_log(text);
    test_result result = succeeds("wavetile import log");
    assert_string_equal(result.err, "");
    return result.out;
}

static wt_spec parsed(const char *text, const char *name) {
    wt_spec spec;
    wt_diagnostic diagnostic;
    if (!wt_spec_parse(text, strlen(text), name, &spec, &diagnostic))
        fail_msg("line %d: %s", diagnostic.at.line, diagnostic.message);
    return spec;
}

static void lines_from_public_reports_give_specs_that_run(void **state) {
    (void)state;
    static const struct {
        const char *name;
        int calls;
    } expected[] = {
        {"gemm_nn_f32", 4},
        {"gemm_nt_f16", 1},
        {"gemm_nt_e4m3fnuz_e5m2fnuz_bf16", 1},
        {"gemm_nn_f16", 1},
        {"gemm_nn_bf16", 1},
        {"gemm_tn_f32", 1},
        {"gemm_nn_e4m3fnuz_f16_e4m3fnuz_bias_f32", 1},
        {"gemm_nn_e4m3fnuz", 1},
        {"gemm_nn_f32_relu", 1},
    };
    const json_t *result = json_of(succeeds("wavetile import %s --fp8 fnuz -o reports.wt --json",
                                            test_source_path("tests/tools/import/reports.log")));
    assert_int_equal(json_array_size(value_at(result, "left_out")), 0);
    assert_int_equal(json_array_size(value_at(result, "kernels")), WT_COUNT_OF(expected));
    const char *spec = test_read_file("reports.wt", NULL);
    assert_contains(spec, "hint m=1 n=256 k=256\nhint m=4 n=9530399 k=4\nhint m=256 n=256 k=1\n");
    assert_contains(spec, "This kernel does not.\nkernel gemm_tn_f32\n");
    for (int i = 0; i < WT_COUNT_OF(expected); i++) {
        assert_string_equal(text_at(result, test_format("kernels.%d.name", i)), expected[i].name);
        assert_int_equal(integer_at(result, test_format("kernels.%d.calls", i)), expected[i].calls);
        succeeds("wavetile run reports.wt --kernel %s --device sim --size m=37,n=45,k=70",
                 expected[i].name);
    }
}

static void the_manual_shows_real_output(void **state) {
    (void)state;
    succeeds("mkdir -p docs/examples && cp %s docs/examples",
             test_source_path("docs/examples/hipblaslt.log"));
    succeeds("%s", strchr(strstr(succeeds("wavetile import -h").out, "example:"), '\n'));
    const char *page = test_read_file(test_source_path("docs/porting.md"), NULL);
    const char *commands = strstr(page, "```sh\nwavetile import") + strlen("```sh\n");
    succeeds("set -e\n%.*s", (int)(strstr(commands, "```") - commands), commands);
    assert_contains(page, test_format("```wt\n%s```", test_read_file("model.wt", NULL)));
}

static void a_log_as_people_save_it_gives_the_same_spec(void **state) {
    (void)state;
    static const char *const forms[] = {
        LOGGED,
        "\xef\xbb\xbf" LOGGED " \r\n\r\n",
        "2025-03-05T21:10:24.2104794Z [rank3]: " LOGGED " \n",
        "(Worker pid=7) \033[36m" LOGGED "\033[0m\n",
        " 40%|####| 4/10 [00:01<00:02]\r" LOGGED "\r 50%|#####| 5/10\n",
        "{\"log\":\"" LOGGED " \\n\",\"stream\":\"stderr\"}\n",
        "{\"message\": \"" LOGGED "\", \"level\": 1}\n",
        "\"17\",\"" LOGGED "\"\n",
        "   1734 " LOGGED "\nhipblaslt-bench is slow\nhipblaslt-bench --help\n",
        "$ /opt/hipblaslt-bench-1/hipblaslt-bench/" LOGGED " 2>&1 | tee out\n",
        "`" LOGGED "` - see hipblaslt-bench - the tool\n",
        "hipblaslt-bench.exe\t--sizem=48  -n\xc2\xa0"
        "32 \\\r\n -k 64 -r BF16_R \\\n --transA t --bias_vector --bias_type s "
        "--activation_type ReLU # a comment\n",
    };
    const char *clean = spec_of(LOGGED "\n");
    assert_contains(clean, "kernel gemm_tn_bf16_relu_bias_f32\n");
    for (int i = 0; i < WT_COUNT_OF(forms); i++)
        assert_string_equal(spec_of(forms[i]), clean);

    write_log(LOGGED "\r\n");
    assert_string_equal(succeeds("iconv -t UTF-16 log | wavetile import -").out, clean);
    assert_string_equal(succeeds("tr a-z A-Z <log | wavetile import -").out, clean);
    assert_string_equal(succeeds("tr A-Z a-z <log | wavetile import -").out, clean);
    assert_string_equal(succeeds("wavetile import log -o -").out, clean);
    assert_string_equal(text_at(json_of(succeeds("wavetile import log --json")), "spec"), clean);
    assert_contains(spec_of("one \\\ntwo\n\n" LOGGED " " LOGGED), "2 calls. The one on line 4 ");
}

// Past --compute_type a line is whole for some release, unless the cut falls inside a word.
static void a_line_cut_short_is_left_out_with_a_warning(void **state) {
    (void)state;
    static const char whole[] = LOGGED;
    int first = (int)strlen(BENCH "--a"), last = (int)(strstr(whole, " --algo") - whole);
    FILE *log = fopen("log", "w");
    assert_non_null(log);
    int count = 2;
    for (int length = first; length < last; length++, count++)
        fprintf(log, "%.*s\n", length, whole);
    fprintf(log, "%.*s\n%.*s%s\n", (int)sizeof whole - 2, whole, (int)sizeof whole - 9, whole,
            whole);
    fclose(log);
    test_result result = succeeds("wavetile import log");
    assert_string_equal(result.err,
                        test_format("wavetile: warning: log:1: left out (and %d more like it): the "
                                    "command is cut short\n",
                                    count - 1));
    assert_contains(result.out, test_format("# 1 call. The one on line %d is", count));
}

static void old_and_new_spellings_agree(void **state) {
    (void)state;
    static const char *const pairs[][2] = {
        {"--scaleA s --scaleB v", "--scaleA 1 --scaleB 2"},
        {"--scaleA --scaleB", "--scaleA 1 --scaleB 1"},
        {"--scaleC --scaleD -m 8", "--scaleC 1 --scaleD 1 -m 8"},
        {"--bias_type invalid", "--scaleA 0 --scaleB 0 --scaleC 0 --scaleD 0 --aux_type f8_r"},
        {"--transA C --splitk 4 --wgm 8", "--transA T --alphai 0 --betai 0 --batch_mode 0"},
        {"--bias_vector --bias_source b", "--bias_vector --bias_type default --bias_stride 0"},
        {"--api_method c -m 8 -r f16_r", "-m 8"},
        {"-r d --compute_type d", "--precision f64_r --compute_type f64_r"},
    };
    for (int i = 0; i < WT_COUNT_OF(pairs); i++)
        assert_string_equal(spec_of(test_format(BENCH "%s", pairs[i][0])),
                            spec_of(test_format(BENCH "%s", pairs[i][1])));
}

static void an_open_fp8_encoding_needs_the_flag(void **state) {
    (void)state;
    write_log(LOGGED "\n" BENCH "--a_type f8_r --b_type bf8_r\n");
    assert_contains(is_refused("log:2: --a_type f8_r: ", "wavetile import log").err, "--fp8 fnuz");
    assert_contains(succeeds("wavetile import log --fp8 ocp").out, "gemm_nn_e4m3_e5m2_f16\n");
    assert_contains(succeeds("wavetile import log --fp8 FNUZ").out, "_e4m3fnuz_e5m2fnuz_f16\n");
    assert_contains(spec_of(BENCH "--a_type f8_r --b_type f8_fnuz_r"), "_e4m3_e4m3fnuz_f16\n");
    assert_contains(spec_of(BENCH "-r f8_r --batch_mode 0"), "kernel gemm_nn_e4m3\n");
}

static void what_has_no_spec_is_named_and_the_rest_is_kept(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"--grouped_gemm -m 1 -m 2", "--grouped_gemm"},
        {"--batch_mode 1", "--batch_mode 1"},
        {"--swizzleA -m 1", "--swizzleA"},
        {"--scaleB 1001", "--scaleB 1001"},
        {"--scaleA 3", "--scaleA 3"},
        {"--scaleC 2", "--scaleC 2"},
        {"-r f32_c", "--precision f32_c"},
        {"--betai 0.5", "--betai 0.5"},
        {"--a_type f32_r", "--a_type and --b_type"},
        {"--d_type f4_r", "--d_type"},
        {"--use_e --aux_type f6_r", "--aux_type"},
        {"--gradient --bias_vector --bias_type f4_r", "--bias_type"},
        {"-r f64_r --activation_type gelu", "--activation_type"},
        {"--compute_type f64_r", "--compute_type f64_r"},
        {"--activation_type mish", "--activation_type mish"},
        {"--gradient --use_e", "--activation_type"},
        {"--gradient --use_e --activation_type swish", "--activation_type swish"},
        {"--gradient --activation_type gelu", "--use_e"},
        {"--gradient --bias_vector --batch_count 2", "--batch_count 2"},
        {"--transB X", "--transB X"},
        {"-m $M", "-m $M"},
        {"-n -1", "-n -1"},
        {"-k 9223372036854775808", "-k 9223372036854775808"},
        {"-m -n 4", "-m"},
        {"--alpha 1,5", "--alpha 1,5"},
        {"--yaml calls.yaml", "--yaml calls.yaml"},
        {"--sparse_%s%n 1", "--sparse_%s%n"},
    };
    const char *clean = spec_of(LOGGED);
    for (int i = 0; i < WT_COUNT_OF(cases); i++) {
        write_log(test_format(LOGGED "\nother\n" BENCH "%s\n", cases[i][0]));
        const char *message = test_format("error: log:3: left out: %s", cases[i][1]);
        assert_string_equal(fails(message, "wavetile import log").out, clean);
    }
    const json_t *result = json_of(fails("log:3", "wavetile import log --json"));
    assert_int_equal(integer_at(result, "left_out.0.line"), 3);
}

static void bad_requests_write_nothing(void **state) {
    (void)state;
    is_refused("import needs a log", "wavetile import");
    is_refused("cannot read missing: No such file", "wavetile import missing");
    is_refused("Is a directory", "wavetile import .");
    is_refused("<stdin> has no hipblaslt-bench command", "wavetile import -");
    is_refused("HIPBLASLT_LOG_MASK=32", "wavetile import dense.wt");
    write_log(BENCH "--swizzleB");
    is_refused("--fp8 takes ocp or fnuz", "wavetile import log --fp8 e4m3");
    is_refused("would overwrite the input", "wavetile import log -o log");
    is_refused("no call is left", "echo old >kept.wt; wavetile import log -o kept.wt");
    assert_string_equal(test_read_file("kept.wt", NULL), "old\n");
}

static void strides_are_shown_as_options_of_run(void **state) {
    (void)state;
    const char *spec = spec_of(BENCH "-m 5 -n 6 -k 7 --batch_count 3 --lda 9 --stride_b 0 --ldc 2 "
                                     "--ldd 8 --stride_d 0 --alpha 0.5 --beta -2");
    const char *options = "--size batch=3,m=5,n=6,k=7 --set alpha=0.5,beta=-2 --stride a=63,9 "
                          "--stride b=0,7 --stride d=48,8\n";
    assert_contains(spec, options);
    succeeds("wavetile import log | wavetile run - --device sim %s", options);
}

static void many_sizes_merge_into_ranges_that_cover_them(void **state) {
    (void)state;
    succeeds("awk 'BEGIN { for (i = 0; i < 30000; i++) {"
             "  print \"" BENCH "-m \" 1024 * (1 + i %% 3) \" -n \" 1 + i \" -k 4096\";"
             "  print \"" BENCH "-r s -m \" 1 + i %% 997 \" -n \" 1 + i %% 991 \" -k \" 1 + i;"
             "  print \"" BENCH "--swizzleA\"; print \"" BENCH "-m x\" i %% 100 } }' >log");
    test_result result = fails("log:3: left out (and 29999 more like it)", "wavetile import log");
    assert_contains(result.err, "15300 more calls are left out");
    assert_contains(result.out, "x\nhint m=1024 n=1..29998 k=4096\nhint m=2048 n=2..29999 k=4096\n"
                                "hint m=3072 n=3..30000 k=4096\n\n");
    assert_contains(result.out, "x\nhint m=1..997 n=1..991 k=1..30000\n");
}

// Each of these words doubles the operations, and makes their names and texts as long as can be.
static void the_most_operations_still_fit_one_spec(void **state) {
    (void)state;
    static const char *const words[] = {
        "--transA T",          "--transB T", "--scaleA 2", "--scaleB 2", "--scaleC",
        "--scaleAlpha_vector", "--scaleD",   "--amaxD",    "--use_e",
    };
    FILE *log = fopen("log", "w");
    assert_non_null(log);
    for (int operation = 0; operation < 1 << WT_COUNT_OF(words); operation++)
        for (int size = 0; size < 40; size++) {
            fprintf(log,
                    BENCH "-r f8_fnuz_r --c_type bf8_fnuz_r --b_type bf8_fnuz_r --bias_vector "
                          "--activation_type sigmoid --batch_count 1000000 -m 1000000000000 "
                          "-k 1000000000000 -n 10000000000%02d",
                    size);
            for (int i = 0; i < WT_COUNT_OF(words); i++)
                fprintf(log, " %s", operation >> i & 1 ? words[i] : "");
            fputc('\n', log);
        }
    fputs(LOGGED, log);
    fclose(log);
    const json_t *result = json_of(fails("room for 512", "wavetile import log --json"));
    wt_spec last = parsed(text_at(result, "spec"), text_at(result, "kernels.511.name"));
    assert_contains(last.name, "_bias_f16_amax");
    assert_int_equal(last.hint_count, 1);
    assert_int_equal(last.hints[0].size[WT_N].high, 1000000000039);
    wt_spec_free(&last);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_from_public_reports_give_specs_that_run),
        cmocka_unit_test(the_manual_shows_real_output),
        cmocka_unit_test(a_log_as_people_save_it_gives_the_same_spec),
        cmocka_unit_test(a_line_cut_short_is_left_out_with_a_warning),
        cmocka_unit_test(old_and_new_spellings_agree),
        cmocka_unit_test(an_open_fp8_encoding_needs_the_flag),
        cmocka_unit_test(what_has_no_spec_is_named_and_the_rest_is_kept),
        cmocka_unit_test(bad_requests_write_nothing),
        cmocka_unit_test(strides_are_shown_as_options_of_run),
        cmocka_unit_test(many_sizes_merge_into_ranges_that_cover_them),
        cmocka_unit_test(the_most_operations_still_fit_one_spec),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
