// The bench command, as a user meets it.
#include <string.h>

#include "tests/tools/cli/program.h"
#include "tests/tools/timing/prediction.h"

#define LARGE " --arch gfx950 --size m=4096,n=4096,k=4096"

static void predicts_a_spec(void **state) {
    (void)state;
    const json_t *result = json_of(succeeds("wavetile bench " GEMM LARGE " --json"));
    assert_string_equal(text_at(result, "source"), "simulated");
    double us = number_at(result, "us"), tflops = number_at(result, "tflops");
    assert_near(tflops, 2.0 * 4096 * 4096 * 4096 / us / 1e6, 1e-5);
    assert_near(number_at(result, "cycles"), 1000 * number_at(result, "ghz") * us, 1e-4);
    // No kernel can be faster over its whole run than in its loop.
    double loop = number_at(result, "loop_mfma_utilisation");
    assert_true(loop <= 1 && loop > tflops / (256 * 4.096 * number_at(result, "ghz")));
    assert_true(integer_at(result, "lds_conflict_cycles") >= 0);
    assert_true(number_at(result, "model_median_error") > 0);
    assert_near(number_at(result, "bytes.hbm_read"), 2 * 4096 * 4096 * 2, 0.01);

    test_result text = succeeds("wavetile bench " GEMM LARGE);
    assert_contains(text.out, test_format("%.1f us, simulated (the model's median error", us));
    assert_contains(text.out, "bound by");
}

static void the_default_loop_keeps_the_matrix_cores_busy(void **state) {
    (void)state;
    static const struct {
        const char *arch, *type;
        double least;
    } loops[] = {{"gfx942", "bf16", 0.92},
                 {"gfx950", "bf16", 0.92},
                 {"gfx942", "e4m3fnuz", 0.90},
                 {"gfx950", "e4m3", 0.90}};
    for (size_t i = 0; i < sizeof loops / sizeof *loops; i++) {
        const json_t *result = json_of(
            succeeds("wavetile bench -e 'in a %s[m,k]; in b %s[n,k]; out d bf16[m,n] = dot(a, b)' "
                     "--arch %s --size m=8192,n=8192,k=8192 --json",
                     loops[i].type, loops[i].type, loops[i].arch));
        double busy = number_at(result, "loop_mfma_utilisation");
        print_message("%s %s: %.3f of the peak\n", loops[i].arch, loops[i].type, busy);
        assert_true(busy >= loops[i].least);
        assert_int_equal(integer_at(result, "lds_conflict_cycles"), 0);
    }
}

static void one_more_row_or_column_is_no_cliff(void **state) {
    (void)state;
    static const char *const ragged[] = {"m=4097", "n=4097", "n=4095", "k=4104"};
    double whole = number_at(json_of(succeeds("wavetile bench " GEMM LARGE " --json")), "us");
    for (size_t i = 0; i < sizeof ragged / sizeof *ragged; i++) {
        const json_t *result =
            json_of(succeeds("wavetile bench " GEMM LARGE " --size %s --json", ragged[i]));
        print_message("%s: %.3f of the time\n", ragged[i], number_at(result, "us") / whole);
        assert_true(number_at(result, "us") <= 1.15 * whole);
    }
}

static void padding_is_not_useful_work(void **state) {
    (void)state;
    const char *command =
        "wavetile bench dense.wt --kernel gemm_pinned --arch gfx90a --json --size";
    double whole =
        number_at(json_of(succeeds("%s m=128,n=128,k=4096", command)), "loop_mfma_utilisation");
    const json_t *half = json_of(succeeds("%s m=64,n=128,k=4096", command));
    assert_true(number_at(half, "loop_mfma_utilisation") < 0.7 * whole);
    assert_true(json_is_null(value_at(half, "model_median_error")));
}

static void short_sequences_in_a_large_grid_have_a_main_loop(void **state) {
    (void)state;
    const char *command =
        "wavetile bench -e 'in q bf16[batch,sq,d]; in k bf16[batch,sk,d]; in len i32[batch];"
        "out o bf16[batch,sq,d] = attention(q, k, k, q_len=len); size d=128;"
        "schedule tile=128x64 waves=4 split_k=1' --arch gfx942 --set len=128 --json --size";
    const char *key = "loop_mfma_utilisation";
    double full = number_at(json_of(succeeds("%s batch=2,sq=128,sk=256", command)), key);
    assert_true(full > 0.1);
    assert_near(number_at(json_of(succeeds("%s batch=2,sq=65536,sk=256", command)), key), full,
                0.1);
}

static void times_every_kernel_of_a_launch(void **state) {
    (void)state;
    const json_t *result = json_of(
        succeeds("wavetile bench -e 'in a bf16[m,k]; in b bf16[n,k]; out d bf16[m,n] = dot(a, b);"
                 "schedule split_k=4' --arch gfx942 --size m=256,n=256,k=8192 --json"));
    assert_int_equal(integer_at(result, "steps"), 2);
}

static void an_empty_problem_takes_no_time(void **state) {
    (void)state;
    assert_contains(succeeds("wavetile bench " GEMM " --size m=0,n=8,k=8").out,
                    "nothing is launched");
    assert_true(number_at(json_of(succeeds("wavetile bench " GEMM " --size m=0,n=8,k=8 --json")),
                          "us") == 0);
}

static void measures_on_a_gpu(void **state) {
    (void)state;
    const json_t *result =
        json_of(succeeds(ON_GPUS "wavetile bench " HGEMM " --size m=16,n=16,k=16 --json"));
    assert_string_equal(text_at(result, "source"), "measured");
    assert_true(number_at(result, "us_p10") > 0);
    assert_true(number_at(result, "us_p10") <= number_at(result, "us"));
    assert_true(number_at(result, "us") <= number_at(result, "us_p90"));
    assert_int_equal(integer_at(result, "copies"), 100);
    assert_true(json_is_null(value_at(result, "loop_mfma_utilisation")));
}

static void write_description(const char *name, const char *first_step, const char *code) {
    const char *text = test_format(
        "{\"version\": 1, \"flops\": 1e6, \"buffers\": {\"x\": {\"bytes\": 4096, \"fill\": 1}},"
        "\"steps\": [%s {\"code_object\": \"%s\", \"entry\": \"test\", \"grid\": [1], \"block\": [64],"
        "\"arguments\": [{\"buffer\": \"x\"}, {\"buffer\": \"x\"}]}]}",
        first_step, rig_assemble((rig_program){.code = code}));
    test_write_file(name, text, strlen(text));
}

static void times_a_launch_description(void **state) {
    (void)state;
    // The buffer's contents make it sleep 257 times, for 64 * 100 cycles at 2.1 GHz.
    write_description(
        "sleep.json", "",
        "s_load_dword s22, s[6:7], 0; s_waitcnt lgkmcnt(0); s_and_b32 s22, s22, 0xffff;"
        "1:; s_sleep 100; s_sub_i32 s22, s22, 1; s_cmp_gt_i32 s22, 0; s_cbranch_scc1 1b");
    const json_t *result = json_of(succeeds("wavetile bench --launch sleep.json --json"));
    assert_near(number_at(result, "us"), 257 * 6400 / 2100.0, 0.01);

    write_description("clear.json", "{\"clear\": \"x\"},", "");
    result = json_of(succeeds("wavetile bench --launch clear.json --json"));
    assert_int_equal(integer_at(result, "steps"), 2);
    assert_contains(succeeds(ON_GPUS "wavetile bench --launch clear.json").out, "us, measured");

    write_description("endless.json", "", "1:; s_branch 1b");
    fails("cannot be timed", "wavetile bench --launch endless.json");
    is_refused("gfx950", "wavetile bench --launch clear.json --arch gfx950");
}

static void refuses_bad_requests(void **state) {
    (void)state;
    is_refused("needs a spec", "wavetile bench");
    is_refused("--size", "wavetile bench " GEMM);
    is_refused("missing.json", "wavetile bench --launch missing.json");
    is_refused("dense.wt", "wavetile bench --launch dense.wt");
    is_refused("does not go with --launch", "wavetile bench --launch x.json --size m=1");
    is_refused("one argument too many", "wavetile bench dense.wt --launch x.json");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(predicts_a_spec),
        cmocka_unit_test(the_default_loop_keeps_the_matrix_cores_busy),
        cmocka_unit_test(one_more_row_or_column_is_no_cliff),
        cmocka_unit_test(padding_is_not_useful_work),
        cmocka_unit_test(short_sequences_in_a_large_grid_have_a_main_loop),
        cmocka_unit_test(times_every_kernel_of_a_launch),
        cmocka_unit_test(an_empty_problem_takes_no_time),
        cmocka_unit_test(measures_on_a_gpu),
        cmocka_unit_test(times_a_launch_description),
        cmocka_unit_test(refuses_bad_requests),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
