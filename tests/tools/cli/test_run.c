// run on seeded inputs. test_safetensors.py covers tensor files.
#include <string.h>

#include "tests/tools/cli/program.h"

#define RUN "wavetile run --device sim "
#define SMALL " --size m=33,n=47,k=94"

static void every_example_is_right_on_every_target(void **state) {
    (void)state;
    const char *kernels[] = {"gemm_bf16", "linear_gelu", "hgemm_nn", "gemm_pinned"};
    const char *targets[] = {"gfx908", "gfx90a", "gfx942", "gfx950"};
    for (int i = 0; i < 16; i++) {
        const json_t *result = json_of(succeeds(RUN "dense.wt --kernel %s --arch %s --json" SMALL,
                                                kernels[i / 4], targets[i % 4]));
        assert_contains(text_at(result, "arch"), targets[i % 4]);
        assert_string_equal(text_at(result, "checks.0.inputs"), "integers");
        assert_string_equal(text_at(result, "checks.1.inputs"), "random");
        assert_int_equal(integer_at(result, "checks.1.elements"), 33 * 47);
        assert_int_equal(integer_at(result, "checks.1.unbounded"), 0);
        if (!strstr(kernels[i / 4], "gelu"))
            assert_int_equal(integer_at(result, "checks.0.exact"), 33 * 47);
    }
}

static void without_a_gpu_it_simulates_gfx942_and_says_so(void **state) {
    (void)state;
    test_result result = succeeds("WAVETILE_HIP_LIBRARY=./none wavetile run " GEMM SMALL);
    assert_contains(result.out, "simulator (gfx942");
    assert_contains(result.err, "warning: cannot open HIP: ./none");
    assert_contains(result.out, "small integers: all 1551 exact");
    assert_contains(result.out, "\npassed\n");
    assert_null(strchr(result.err, '\r'));
    is_refused("HIP", "WAVETILE_HIP_LIBRARY=./none wavetile run --device 0 " GEMM SMALL);
}

static void a_device_is_picked_by_its_number(void **state) {
    (void)state;
    const char *run = test_format("WAVETILE_HIP_LIBRARY='%s' WAVETILE_SIM_DEVICES=gfx942,gfx90a@8 "
                                  "wavetile run " GEMM SMALL,
                                  test_sim_path());
    const json_t *result = json_of(succeeds("%s --device 1 --json", run));
    assert_contains(text_at(result, "arch"), "gfx90a");
    assert_int_equal(integer_at(result, "cus"), 8);
    assert_string_equal(text_at(result, "device"), "simulator");
    is_refused("there is no device 2", "%s --device 2", run);
    is_refused("not gfx942", "%s --device 1 --arch gfx942", run);
    is_refused("device 1 has 8", "%s --device 1 --cus 9", run);
}

static void a_gpu_that_suits_comes_before_the_simulator(void **state) {
    (void)state;
    const char *run = ON_GPUS "WAVETILE_SIM_DEVICES=gfx90a,gfx950 wavetile run " GEMM SMALL;
    assert_contains(succeeds("%s", run).out, "device    GPU 0");
    assert_contains(succeeds("%s --arch gfx950", run).out, "device    GPU 1");
    assert_contains(succeeds("%s --arch gfx942", run).out, "simulator (gfx942");
}

static void progress_shows_on_a_terminal(void **state) {
    (void)state;
    const char *screen = succeeds("script -qec '" RUN GEMM SMALL "' /dev/null").out;
    assert_contains(screen, "\rsimulating");
    assert_contains(screen, "\r\033[Kcheck");
}

static void tensors_may_lie_anywhere(void **state) {
    (void)state;
    static const char *const cases[] = {
        GEMM SMALL " --stride a=95,b=6288 --stride d=49 --offset a=1,b=6144,d=3",
        GEMM SMALL " --stride a=0,b=1",
        GEMM SMALL " --stride d=1073741832 --stride a=536870920 --offset b=4294967297",
        GEMM SMALL " --stride a=4294967304,d=4294967297", // more than the device's memory
        HGEMM SMALL " --set alpha=-2,beta=0.5 --in-place d=c --stride c=40",
        HGEMM SMALL " --set beta=0", // c holds NaN
        GEMM " --size m=0,n=47,k=94",
        GEMM " --size m=33,n=47,k=0",
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_contains(succeeds(RUN "%s", cases[i]).out, "\npassed\n");
}

static void the_seed_decides_the_inputs(void **state) {
    (void)state;
    const char *run = RUN GEMM SMALL " --no-check --outputs";
    assert_contains(succeeds("%s 1.st --seed 5", run).out, "unchecked");
    succeeds("%s 2.st --seed 5 && %s 3.st --seed 6", run, run);
    succeeds("cmp 1.st 2.st && ! cmp -s 1.st 3.st");
}

#define OPERANDS "-e 'in a f16[m,k]; in b f16[n,k]; let p = dot(a, b); "

static void a_weak_check_says_so(void **state) {
    (void)state;
    const char *run = RUN OPERANDS "out d f32[m,n] = p; out big e4m3[m,n] = 1e9*(abs(p) + 1)\n"
                                   "out wild f32[] = reduce_sum(1/(p - p))'" SMALL;
    const char *text = succeeds("%s", run).out;
    assert_contains(text, "this says little of big");
    assert_contains(text, "wild was not checked: no element has a bound");
    assert_null(strstr(text, "of d:"));
    const json_t *result = json_of(succeeds("%s --json", run));
    assert_string_equal(text_at(result, "checks.1.weak_outputs.0"), "big");
    assert_string_equal(text_at(result, "checks.1.unchecked_outputs.0"), "wild");
}

static void the_wrong_one_of_several_outputs_is_named(void **state) {
    (void)state;
    const char *spec = OPERANDS "out d f32[m,n] = p; out e f32[m,n] = p + 12345.0'";
    succeeds("wavetile gen %s --arch gfx942 | sed '/^\\/\\//!s/12345/12346/' >edited.hip", spec);
    test_result result = fails("1551 of 1551 elements are wrong; the first, e[m=0,n=0]",
                               RUN "%s --source edited.hip" SMALL, spec);
    assert_null(strstr(result.err, "d["));
}

static void bad_requests_name_the_cause(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {GEMM " --size m=1,n=1", "needs a size for k"},
        {GEMM " --size m=1..4,n=1,k=1", "one size for m, not a range"},
        {GEMM " --size m=1000000000,n=1000000000,k=8", "GB of memory"},
        {GEMM SMALL " --device gpu", "sim or the number of a GPU"},
        {GEMM SMALL " --outputs -", "--outputs needs a file"},
        {GEMM SMALL " --set alpha=2", "no by-value scalar 'alpha'; it has none"},
        {HGEMM SMALL " --set gamma=2", "it has alpha, beta"},
        {HGEMM SMALL " --set alpha=two", "not 'two'"},
        {HGEMM SMALL " --set alpha=1e39", "that f32 can hold"},
        {HGEMM SMALL " --set alpha=1,5", "write it like"},
        {GEMM SMALL " --stride 17", "write it like --stride a="},
        {GEMM SMALL " --stride x=17", "no tensor 'x'; it has a, b, d"},
        {GEMM SMALL " --stride a=-94", "not '-94'"},
        {GEMM SMALL " --stride a=94,1", "a takes 1 stride, not 2"},
        {GEMM SMALL " --stride a=9000000000000000000", "overflow"},
        {GEMM SMALL " --stride d=46", "overlaps itself"},
        {GEMM SMALL " --offset a=1.5", "not '1.5'"},
        {GEMM SMALL " --in-place d=a", "same type and indices"},
        {HGEMM SMALL " --in-place d=c --offset d=1", "give --stride and --offset for c"},
        {GEMM SMALL " --source missing.hip", "cannot read missing.hip"},
        {GEMM SMALL " --source dense.wt", "has no entry wtk_gemm_bf16"},
        {GEMM " --inputs missing.st", "missing.st: cannot open it"},
        {GEMM " --inputs dense.wt", "dense.wt: "},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        is_refused(cases[i][1], RUN "%s", cases[i][0]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_example_is_right_on_every_target),
        cmocka_unit_test(without_a_gpu_it_simulates_gfx942_and_says_so),
        cmocka_unit_test(a_device_is_picked_by_its_number),
        cmocka_unit_test(a_gpu_that_suits_comes_before_the_simulator),
        cmocka_unit_test(progress_shows_on_a_terminal),
        cmocka_unit_test(tensors_may_lie_anywhere),
        cmocka_unit_test(the_seed_decides_the_inputs),
        cmocka_unit_test(a_weak_check_says_so),
        cmocka_unit_test(the_wrong_one_of_several_outputs_is_named),
        cmocka_unit_test(bad_requests_name_the_cause),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
