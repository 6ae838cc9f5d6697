// Every code of every narrow type, as an epilogue input, an operand, a scale and an output. The
// values are the reference's, which its own tests hold to a published table.
#include <float.h>
#include <math.h>

#include "tests/kernels/trial.h"

#define EMPTY_PRODUCT "in a f16[m,k]; in b f16[n,k]; out d f32[m,n] = dot(a, b)\n"
#define SMALL_TILE "schedule tile=32x32x64 split_k=1"

static bool is_fp8(wt_type type) {
    return type >= WT_E4M3 && type <= WT_E5M2FNUZ;
}

static uint64_t code_count(wt_type type) {
    return 1ULL << wt_types[type].bits;
}

// Zeros of either sign differ here, as they do not in a verdict.
static void expect_same(const char *what, double given, double got, double expected) {
    if (isnan(expected) ? !isnan(got) : got != expected || !signbit(got) != !signbit(expected))
        fail_msg("on %s, %s: %a gave %a, not %a", the.device.target->name, what, given, got,
                 expected);
}

static void load_every_code(const char *arch, const char *dims) {
    const char *text = EMPTY_PRODUCT SMALL_TILE;
    for (wt_type type = WT_I8; type < WT_TYPE_COUNT; type++) {
        const char *name = wt_types[type].name;
        text = test_format("%s\nin x_%s %s%s; out %s f32[m,n] = x_%s", text, name, name, dims, name,
                           name);
    }
    trial_open(arch, 0, text, NULL);
    enum { M = 19, N = 257 }; // odd, so that each code comes at each place in a byte
    trial_sizes(1, M, N, 0);
    trial_fill(REF_RANDOM, 1);
    for (wt_type type = WT_I8; type < WT_TYPE_COUNT; type++) {
        const char *input = test_format("x_%s", wt_types[type].name);
        size_t count =
            ref_element_count(&the.problem.values, harness_find_parameter(the.kernel.spec, input));
        for (size_t i = 0; i < count; i++)
            trial_set_code(input, i, i % code_count(type));
    }
    assert_int_equal(trial_run_and_check().exact, (1 + WT_TYPE_COUNT - WT_I8) * M * N);
    for (wt_type type = WT_I8; type < WT_TYPE_COUNT; type++) {
        for (size_t i = 0; i < N; i++) {
            double value =
                ref_decode(type, (dims[1] == 'n' && dims[2] == ',' ? i * M : i) % code_count(type));
            expect_same(wt_types[type].name, value, trial_get(wt_types[type].name, i), value);
        }
    }
}

static void every_code_loads_in_the_epilogue(void **state) {
    (void)state;
    for (int target = 0; target < trial_target_count(); target++) {
        load_every_code(wt_targets[target].name, "[m,n]");
        if (test_long() || target == WT_GFX942)
            load_every_code(wt_targets[target].name, "[n,m]");
        if (test_long())
            load_every_code(wt_targets[target].name, "[n]");
    }
}

// Each code of each fp8 type, the tie above it, that tie's neighbours, and what lies beyond.
static int list_values_to_store(wt_type from, double *values) {
    static const double beyond[] = {1000, 1e5, 1e30, FLT_MAX, INFINITY, NAN, FLT_TRUE_MIN, 1e-20};
    int count = 0;
    for (; count < WT_COUNT_OF(beyond); count++)
        values[count] = beyond[count];
    for (wt_type type = WT_E4M3; is_fp8(type); type++) {
        for (int code = 0; isfinite(ref_decode(type, code)); code++) {
            double value = ref_decode(type, code), next = ref_decode(type, code + 1);
            double tie =
                value + (isfinite(next) ? next - value : value - ref_decode(type, code - 1)) / 2;
            values[count++] = value;
            values[count++] = tie;
            values[count++] = from == WT_F64 ? nextafter(tie, 0) : nextafterf((float)tie, 0);
            values[count++] = from == WT_F64 ? nextafter(tie, 1e9) : nextafterf((float)tie, 1e9F);
        }
    }
    for (int i = 0; i < count; i++)
        values[count + i] = -values[i];
    return 2 * count;
}

static void store_every_value(const char *arch, wt_type from) {
    const char *operands = from == WT_F64 ? "f64" : "f16";
    const char *text = test_format("in a %s[m,k]; in b %s[n,k]; out d f32[m,n] = dot(a, b)\n"
                                   "in x %s[n]; " SMALL_TILE,
                                   operands, operands, wt_types[from].name);
    for (wt_type type = WT_E4M3; is_fp8(type); type++)
        text =
            test_format("%s\nout %s %s[m,n] = x", text, wt_types[type].name, wt_types[type].name);
    trial_open(arch, 0, text, NULL);
    static double values[8192];
    int count = list_values_to_store(from, values);
    trial_sizes(1, 1, count, 0);
    trial_fill(REF_RANDOM, 1);
    for (int i = 0; i < count; i++)
        trial_set("x", i, values[i]);
    trial_run_and_check();
    for (wt_type type = WT_E4M3; is_fp8(type); type++) {
        for (int i = 0; i < count; i++) {
            double given = trial_get("x", i);
            expect_same(wt_types[type].name, given, trial_get(wt_types[type].name, i),
                        ref_decode(type, ref_encode(type, given)));
        }
    }
}

static void fp8_stores_round_and_saturate(void **state) {
    (void)state;
    for (int target = 0; target < trial_target_count(); target++)
        store_every_value(wt_targets[target].name, WT_F32);
    store_every_value("gfx942", WT_F64);
    store_every_value("gfx950", WT_I32);
}

// The second launch has only two f64 sums to a lane, which fill less than a word of bytes.
static void shared_f64_sums_are_stored_as_every_type(void **state) {
    (void)state;
    static const char *const types[] = {"f32", "f16",  "bf16", "i32",      "i8",
                                        "u8",  "e4m3", "e5m2", "e4m3fnuz", "e5m2fnuz"};
    const char *text = "in a f64[m,k]; in b f64[n,k]; schedule tile=32x32x16 split_k=2";
    for (int i = 0; i < WT_COUNT_OF(types); i++)
        text = test_format("%s\nout %s %s[m,n] = dot(a, b)", text, types[i], types[i]);
    for (int target = WT_GFX942; target <= WT_GFX950; target++) {
        trial_open(wt_targets[target].name, 0, text, NULL);
        trial_sizes(1, 5, 37, 50);
        trial_expect_right(1);
    }
}

// Each line of the operand is 0 but for one code, so that NaN and infinities stay apart. Every code
// comes at each of 8 neighbouring k.
static void multiply_every_code(const char *arch, wt_type type, wt_type other, int variant) {
    enum { K = 72, PLACES = 8, OTHER_LINES = 3 };
    bool in_a = variant & 1, along_k = !(variant & 2);
    const char *line = in_a ? "m" : "n";
    trial_open(arch, 0,
               test_format("in x %s[%s,%s]; in y %s[%s,k]; out d f32[m,n] = dot(%s)",
                           wt_types[type].name, along_k ? line : "k", along_k ? "k" : line,
                           wt_types[other].name, in_a ? "n" : "m", in_a ? "x, y" : "y, x"),
               variant & 4 ? "m=16 n=4096 k=4096" : "m=256 n=256 k=128");
    int64_t lines = (int64_t)code_count(type) * PLACES;
    trial_sizes(1, in_a ? lines : OTHER_LINES, in_a ? OTHER_LINES : lines, K);
    trial_fill(REF_SMALL_INTEGERS, 1);
    for (int64_t i = 0; i < lines; i++) {
        int64_t code = i / PLACES, place = (i + code * PLACES) % K;
        for (int64_t k = 0; k < K; k++)
            trial_set_code("x", along_k ? i * K + k : k * lines + i,
                           k == place ? (uint64_t)code : ref_encode(type, 0));
    }
    ref_verdict verdict = trial_run_and_check();
    assert_int_equal(verdict.unbounded, 0);
    bool may_flush = the.device.target->flushes_16_bit_inputs && other == WT_F16;
    assert_true(verdict.exact == verdict.compared || type == WT_NF4 || may_flush);
}

// Unless the long sweep is asked for, only a pair of fp8 meets every target.
static void every_code_is_multiplied(void **state) {
    (void)state;
    for (wt_type type = WT_I8; type < WT_TYPE_COUNT; type++) {
        const wt_type others[] = {type, WT_F16, WT_BF16, WT_E4M3, WT_I8};
        for (int i = 0; i < WT_COUNT_OF(others) * WT_AMD_TARGET_COUNT; i++) {
            int pair = i / WT_AMD_TARGET_COUNT, target = i % WT_AMD_TARGET_COUNT;
            bool is_chosen = pair < 3 && ((type + pair) % WT_AMD_TARGET_COUNT == (unsigned)target ||
                                          (pair == 0 && is_fp8(type)));
            if (wt_types_pair(type, others[pair]) && (is_chosen || test_long()))
                multiply_every_code(wt_targets[target].name, type, others[pair],
                                    pair == 0 ? 0 : (int)(type / 4 + type) + i);
        }
    }
}

#define MXFP4                                                                                      \
    "in a e2m1[m,k]; in sa e8m0[m,k/32]; in b e2m1[n,k]; in sb e8m0[n,k/32]\n"                     \
    "out d f32[m,n] = dot(a*sa, b*sb)"

static void fill_with(const char *name, double value) {
    int parameter = harness_find_parameter(the.kernel.spec, name);
    for (size_t i = 0; i < ref_element_count(&the.problem.values, parameter); i++)
        trial_set(name, i, value);
}

static void every_e8m0_code_scales(void **state) {
    (void)state;
    for (int target = 0; target < trial_target_count(); target++) {
        trial_open(wt_targets[target].name, 0, MXFP4, "m=32 n=64 k=256");
        for (int side = 0; side < 2; side++) {
            trial_sizes(1, side ? 1 : 256, side ? 256 : 1, 1);
            trial_fill(REF_SMALL_INTEGERS, 1);
            fill_with("a", 1);
            fill_with("b", 1);
            fill_with(side ? "sa" : "sb", 1);
            for (int code = 0; code < 256; code++)
                trial_set_code(side ? "sb" : "sa", code, code);
            trial_run_and_check();
            for (int code = 0; code < 256; code++)
                expect_same("e8m0", code, trial_get("d", code),
                            code == 255 ? NAN : ldexp(1, code - 127));
        }
    }
}

// The instruction ties each scale to its own run of k, which differs with the width of a type.
static void microscales_meet_their_own_blocks(void **state) {
    (void)state;
    static const char *const types[] = {"e2m1", "e4m3", "e2m3", "e5m2", "e3m2"};
    for (int i = 1; i < (test_long() ? 25 : 8); i++) {
        trial_open(
            "gfx950", 0,
            test_format("in a %s[m,k]; in sa e8m0[m,k/32]; in b %s[n,k]; in sb e8m0[n,k/32]\n"
                        "out d f32[m,n] = dot(a*sa, b*sb)",
                        types[i / 5], types[i % 5]),
            i % 2 ? "m=1 n=4096 k=4096" : "m=1024 n=1024 k=512");
        trial_sizes(1, 33, 47, 300);
        trial_expect_exact(i);
    }
}

// The harness fills a row's spare bits with a code above 1, which this scale takes beyond f16.
static void multiply_rows_with_spare_bits(const char *arch, const char *type, const char *hint) {
    enum { M = 3, N = 5, SCALE = 32768, ALIGNED_STRIDE = 272 };
    static const int depths[] = {1, 33, 255};
    trial_open(arch, 0,
               test_format("in a f16[m,k]; in w %s[n,k]; in s f16[n,k/32]\n"
                           "out d f32[m,n] = dot(a, w*s)",
                           type),
               hint);
    for (int i = 0; i < 2 * WT_COUNT_OF(depths); i++) {
        int k = depths[i / 2];
        trial_sizes(1, M, N, k);
        if (i % 2)
            *trial_placement("a") = *trial_placement("w") =
                (harness_placement){.stride_count = 1, .strides = {ALIGNED_STRIDE}};
        trial_fill(REF_SMALL_INTEGERS, 1);
        fill_with("a", 1);
        fill_with("w", 1);
        fill_with("s", SCALE);
        trial_run_and_check();
        for (int j = 0; j < M * N; j++)
            expect_same(type, k, trial_get("d", j), k * SCALE);
    }
}

static void spare_bits_never_reach_a_sum(void **state) {
    (void)state;
    static const char *const types[] = {"u4", "e2m1", "u2", "e2m3"};
    for (int i = 0; i < 2 * WT_COUNT_OF(types); i++)
        multiply_rows_with_spare_bits(trial_target(i + i / 4)->name, types[i / 2],
                                      i % 2 ? "m=1 n=4096 k=4096" : "m=4096 n=4096 k=4096");
}

// Faults that other libraries have had

static void open_fp8_pair(int target, wt_type type) {
    const char *name = wt_types[type].name;
    trial_open(wt_targets[target].name, 0,
               test_format("in x %s[n,k]; in y %s[m,k]; out d f32[m,n] = dot(y, x)", name, name),
               "m=256 n=256 k=128");
}

static void the_type_fixes_the_encoding_on_every_target(void **state) {
    (void)state;
    for (int i = 0; i < 2 * WT_AMD_TARGET_COUNT; i++) {
        open_fp8_pair(i / 2, i % 2 ? WT_E4M3FNUZ : WT_E4M3);
        trial_sizes(1, 1, 1, 1);
        trial_fill(REF_RANDOM, 1);
        trial_set_code("x", 0, 0x38);
        trial_set_code("y", 0, 0x38);
        trial_run_and_check();
        assert_true(trial_get("d", 0) == (i % 2 ? 0.25 : 1));
    }
}

static void a_product_saturates_as_e4m3_and_keeps_nan(void **state) {
    (void)state;
    for (int target = test_long() ? 0 : WT_GFX942; target < WT_AMD_TARGET_COUNT; target++) {
        trial_open(wt_targets[target].name, 0,
                   "in a f16[m,k]; in b f16[n,k]; out ocp e4m3[m,n] = dot(a, b)\n"
                   "out fnuz e4m3fnuz[m,n] = dot(a, b); " SMALL_TILE,
                   NULL);
        trial_sizes(1, 1, 3, 1);
        trial_fill(REF_RANDOM, 1);
        trial_set("a", 0, 1000);
        for (int i = 0; i < 3; i++)
            trial_set("b", i, (double[]){1, -1, NAN}[i]);
        trial_run_and_check();
        assert_true(trial_get("ocp", 0) == 448 && trial_get("ocp", 1) == -448);
        assert_true(trial_get("fnuz", 0) == 240 && trial_get("fnuz", 1) == -240);
        assert_true(isnan(trial_get("ocp", 2)) && isnan(trial_get("fnuz", 2)));
    }
}

static void expect_32_from_ones(const char *const *inputs) {
    trial_sizes(1, 16, 16, 32);
    trial_fill(REF_RANDOM, 1);
    for (; *inputs; inputs++)
        fill_with(*inputs, 1);
    trial_run_and_check();
    for (int i = 0; i < 16 * 16; i++)
        assert_true(trial_get("d", i) == 32);
}

static void a_target_without_the_instruction_widens(void **state) {
    (void)state;
    open_fp8_pair(WT_GFX90A, WT_E4M3);
    expect_32_from_ones((const char *[]){"x", "y", NULL});
    trial_open("gfx942", 0, MXFP4, "m=32 n=64 k=256");
    expect_32_from_ones((const char *[]){"a", "b", "sa", "sb", NULL});
}

static void mxfp4_takes_any_k_and_few_rows(void **state) {
    (void)state;
    static const int sizes[][3] = {{32, 32, 32}, {32, 32, 288}, {1, 64, 256},
                                   {2, 64, 256}, {8, 64, 256},  {31, 64, 256}};
    static const char *const variants[][2] = {{"gfx942", "m=32 n=64 k=256"},
                                              {"gfx950", "m=32 n=64 k=256"},
                                              {"gfx950", "m=1 n=4096 k=4096"},
                                              {"gfx950", "m=4096 n=4096 k=4096"}};
    for (int v = 0; v < WT_COUNT_OF(variants); v++) {
        trial_open(variants[v][0], 0, MXFP4, variants[v][1]);
        for (int i = 0; i < WT_COUNT_OF(sizes); i++) {
            trial_sizes(1, sizes[i][0], sizes[i][1], sizes[i][2]);
            trial_expect_right(i);
            trial_expect_exact(i);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_code_loads_in_the_epilogue),
        cmocka_unit_test(fp8_stores_round_and_saturate),
        cmocka_unit_test(shared_f64_sums_are_stored_as_every_type),
        cmocka_unit_test(every_code_is_multiplied),
        cmocka_unit_test(every_e8m0_code_scales),
        cmocka_unit_test(microscales_meet_their_own_blocks),
        cmocka_unit_test(spare_bits_never_reach_a_sum),
        cmocka_unit_test(the_type_fixes_the_encoding_on_every_target),
        cmocka_unit_test(a_product_saturates_as_e4m3_and_keeps_nan),
        cmocka_unit_test(a_target_without_the_instruction_widens),
        cmocka_unit_test(mxfp4_takes_any_k_and_few_rows),
    };
    return cmocka_run_group_tests(tests, NULL, trial_close);
}
