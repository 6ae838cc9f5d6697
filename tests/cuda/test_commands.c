// The command line on sm_90: with the real NVRTC, and with a mock driver or none.
#include "gen/arithmetic.h"
#include "tests/tools/cli/program.h"

#define ON_MOCK "LD_LIBRARY_PATH=$WAVETILE_TEST_BUILD/tests/cuda "
#define EXAMPLES "$WAVETILE_TEST_SOURCE/docs/examples/"
#define LARGE " --size m=4096,n=4096,k=4096"
#define SMALL " --size m=16,n=32,k=64"

static void each_family_compiles(void **state) {
    (void)state;
    test_need("WAVETILE_TEST_NVRTC");
    static const char *const kernels[] = {
        "dense.wt --kernel linear_gelu" LARGE,
        "dense.wt --kernel hgemm_nn --size m=16,n=512,k=16384",
        "epilogues.wt --kernel f8f8s_scale_cd" LARGE,
        "epilogues.wt --kernel swiglu" LARGE,
        "quantised.wt --kernel blockscale_ab" LARGE,
        "quantised.wt --kernel w4a16 --size m=1,n=28672,k=8192",
        "quantised.wt --kernel mxfp4 --size m=64,n=64,k=256",
        "attention.wt --kernel mha_transposed_v --size h=32,sq=4096,sk=4096",
        "attention.wt --kernel paged_decode --size batch=8,h=32,sq=1,sk=8192",
    };
    for (int i = 0; i < WT_COUNT_OF(kernels); i++) {
        const json_t *result = json_of(
            succeeds("wavetile compile " EXAMPLES "%s --arch sm_90 -o k.cubin --json", kernels[i]));
        assert_contains(text_at(result, "compiler"), "NVRTC");
        assert_contains(succeeds("readelf -h k.cubin").out, "NVIDIA CUDA");
    }
}

#define DOT(a, b) "in a " a "; in b " b "; out d f32[m,n] = dot(a, b)"

#define WEIGHTS(half, narrow, scale)                                                               \
    "in a " half "[m,k]; in w " narrow "[n,k]; in s " scale "[n,k/32]; out d f32[m,n] = dot(a, w*s)"

static void each_way_to_widen_compiles_without_spills(void **state) {
    (void)state;
    test_need("WAVETILE_TEST_NVRTC");
    static const char *const specs[] = {
        DOT("f32[m,k]", "f32[n,k]") "; schedule stream_k=off",
        DOT("bf16[m,k]", "e4m3[k,n]") "; schedule stream_k=off",
        DOT("bf16[m,k]", "i8[n,k]"),
        WEIGHTS("bf16", "i4", "bf16"),
        WEIGHTS("bf16", "e2m1", "e8m0"),
        WEIGHTS("f16", "nf4", "f32"),
    };
    for (int i = 0; i < WT_COUNT_OF(specs); i++) {
        const json_t *result =
            json_of(succeeds("wavetile explain -e '%s'" LARGE " --arch sm_90 --json", specs[i]));
        assert_int_equal(integer_at(result, "launches.0.scratch_bytes"), 0);
    }
}

static void explain_reads_the_cubin_from_the_cache(void **state) {
    (void)state;
    test_need("WAVETILE_TEST_NVRTC");
    succeeds("wavetile compile " GEMM LARGE " --arch SM_90a -o k.cubin");
    const json_t *result = json_of(
        succeeds("WAVETILE_NEVER_COMPILE=1 wavetile explain " GEMM LARGE " --arch sm_90 --json"));
    assert_in_range(integer_at(result, "launches.0.vgprs"), 64, 255);
    assert_in_range(integer_at(result, "launches.0.lds_bytes"), 100 << 10, 227 << 10);
    assert_int_equal(integer_at(result, "launches.0.scratch_bytes"), 0);
    assert_true(json_is_null(value_at(result, "expected")));
}

#define ATTENTION "in q f16[sq,d]; in k f16[sk,d]; out o f16[sq,d] = attention(q, k, k); size d=256"

static void wgmma_is_the_default_where_it_applies(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {DOT("bf16[m,k]", "bf16[k,n]"), "pipeline=wgmma"},
        {DOT("e4m3[m,k]", "e5m2[n,k]"), "pipeline=wgmma"},
        {DOT("e4m3[m,k]", "e4m3[n,k]"), "tile/ring_fold.hip"}, // which adds into f32 at each step
        {DOT("f16[m,k]", "u4[n,k]"), "pipeline=wgmma"},
        {ATTENTION, "pipeline=wgmma"},
        {DOT("f64[m,k]", "f64[n,k]"), "pipeline=interleave"},
        {DOT("e4m3[m,k]", "e4m3[k,n]"), "pipeline=interleave"},
    };
    for (int i = 0; i < WT_COUNT_OF(cases); i++)
        assert_contains(succeeds("wavetile gen -e '%s' --arch sm_90", cases[i][0]).out,
                        cases[i][1]);
}

static void schedules_that_do_not_fit_give_the_reason(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {DOT("f32[m,k]", "f32[n,k]"), "pipeline=wgmma", "cannot take f32 or f64 operands"},
        {DOT("f16[m,k]", "u2[n,k]"), "pipeline=wgmma", "operands of 1, 2 or 6 bits"},
        {DOT("f16[m,k]", "f16[n,k]"), "pipeline=wgmma stream_k=on", "wgmma has no mfma"},
        {DOT("f16[m,k]", "f16[n,k]"), "pipeline=wgmma tile=128x128x32", "k must be 64"},
        {DOT("f16[m,k]", "f16[n,k]"), "tile=128x256x64 stages=5", "has room for 4"},
        {"in a f16[m,k]; in b i8[n,k]; in u i8[n,k]; out d f16[m,n] = dot(a, b - 8)*dot(a, u - 8)",
         "stages=2", "at least 3 stages"},
        {DOT("f16[m,k]", "f16[n,k]"), "stages=16 waves=8x1", "none has room for 16 stages; drop"},
        {"in a f16[m,k]; in b f16[n,k,batch]; out d f32[batch,m,n] = dot(a, b)", "pipeline=wgmma",
         "last index is batch"},
        {ATTENTION, "stages=9", "none has room for 9 stages; drop stages=9"},
        {ATTENTION, "waves=8 stages=9", "none has room for 9 stages; drop stages=9"},
        {ATTENTION, "pipeline=ping_pong", "only pipeline=wgmma"},
        {ATTENTION, "tile=32x64", "64 or 128 queries"},
        {ATTENTION, "tile=128x128", "use 64 keys"},
    };
    for (int i = 0; i < WT_COUNT_OF(cases); i++)
        is_refused(cases[i][2], "wavetile gen -e '%s; schedule %s' --arch sm_90", cases[i][0],
                   cases[i][1]);
    is_refused("gfx942 has no wgmma", "wavetile gen -e '%s; schedule pipeline=wgmma' --arch gfx942",
               ATTENTION);
}

static void what_is_missing_is_named(void **state) {
    (void)state;
    is_refused("the simulator runs only AMD's targets",
               "wavetile run " GEMM SMALL " --arch sm_90 --device sim");
    is_refused("sm_90 has no simulator", "wavetile explain " GEMM " --arch sm_90 --html");
    is_refused("sm_90 has no kernel for layout=blocked_v1", "wavetile gen -e '%s' --arch sm_90",
               DOT("f16[m,k]", "u4[n,k] layout=blocked_v1"));
    is_refused("sm_90 has no features", "wavetile gen " GEMM " --arch sm_90:xnack-");
    static const char *const commands[] = {"run " GEMM SMALL, "bench " GEMM SMALL,
                                           "tune " GEMM SMALL " -o t.tuning", "selftest"};
    for (int i = 0; i < WT_COUNT_OF(commands); i++)
        is_refused("no NVIDIA GPU was found", ON_MOCK "MOCK_NO_GPU=1 wavetile %s --arch sm_90",
                   commands[i]);
    is_refused("device 0 is sm_90, not gfx942",
               ON_MOCK "wavetile run " GEMM SMALL " --arch gfx942 --device 0");
    fails("nvrtc was not found at ./none",
          "WAVETILE_CACHE_DIR=empty WAVETILE_NVRTC_LIBRARY=./none wavetile compile " GEMM
          " --arch sm_90 -o k.cubin");
    fails("clang does not compile for sm_90",
          "WAVETILE_COMPILER=clang wavetile compile " GEMM " --arch sm_90 -o k.cubin");
}

// The mock runs no kernel, so a check must fail.
static void the_gpu_is_found_unasked(void **state) {
    (void)state;
    test_need("WAVETILE_TEST_NVRTC");
    test_result run = test_shell(ON_MOCK "wavetile run " GEMM SMALL);
    assert_int_equal(run.status, 1);
    assert_contains(run.out, "GPU 0, Mock H100 (sm_90, 114 CUs)");
    assert_contains(run.err, "512 of 512 elements are wrong");
    const json_t *result = json_of(succeeds(ON_MOCK "wavetile bench " GEMM SMALL " --json"));
    assert_string_equal(text_at(result, "source"), "measured");
    assert_int_equal((int)number_at(result, "us"), 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_family_compiles),
        cmocka_unit_test(each_way_to_widen_compiles_without_spills),
        cmocka_unit_test(explain_reads_the_cubin_from_the_cache),
        cmocka_unit_test(wgmma_is_the_default_where_it_applies),
        cmocka_unit_test(schedules_that_do_not_fit_give_the_reason),
        cmocka_unit_test(what_is_missing_is_named),
        cmocka_unit_test(the_gpu_is_found_unasked),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
