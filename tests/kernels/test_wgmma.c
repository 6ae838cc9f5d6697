// Any operands, epilogue and schedule that wgmma takes give the right results, whether the copy
// engine can reach the operands or not. Each seed is one kernel and a few problems.
#include <math.h>
#include <string.h>

#include "tests/kernels/draw.h"

// The declarations of a, b and perhaps b2, and the products of a with each of those.
typedef struct {
    const char *inputs, *first, *second;
} products;

static products with_plain_operands(const char *a, const char *b) {
    return (products){test_format("in a %s; in b %s; in b2 %s", a, b, b), "dot(a, b)",
                      "dot(a, b2)"};
}

static const char *along_k(const char *type, const char *line, bool batched) {
    return test_format(!batched   ? "%s[%s,k]"
                       : below(4) ? "%s[batch,%s,k]"
                                  : "%s[%s,batch,k]",
                       type, line);
}

static products with_scaled_sums(bool batched) {
    const char *type = ONE_WORD("e4m3", "e4m3", "e5m2", "i8", "bf16");
    products drawn = with_plain_operands(along_k(type, "m", batched), along_k(type, "n", false));
    const char *b_scale = ONE_WORD("f32[n/128,k/128]", "f16[k/128,n]", "f32[n/4,k/256]");
    drawn.inputs = test_format("%s; in sa %s; in sb %s; in sb2 %s", drawn.inputs,
                               ONE_WORD("f32[m,k/128]", "e8m0[k/384,m]", "bf16[m/64,k/128]"),
                               b_scale, b_scale);
    drawn.first = "dot(a*sa, b*sb)";
    drawn.second = "dot(a*sa, b2*sb2)";
    return drawn;
}

static products with_narrow_weights(bool batched) {
    const char *type = ONE_WORD("f16", "bf16");
    const char *narrow = ONE_WORD("u4", "u4", "i4", "e2m1", "nf4", "i8", "u8", "e4m3", "e5m2fnuz");
    const char *form = ONE_WORD("%s", "%s*s", "(%s - z)*s", "(%s - z)*s", "%s*s - s");
    const char *scale = ONE_WORD(type, type, "f32", "e8m0");
    int group = ONE_OF(int, strcmp(scale, "e8m0") ? 16 : 32, 32, 128, 128, 192);
    products drawn =
        with_plain_operands(along_k(type, "m", batched), along_k(narrow, "n", batched && below(2)));
    drawn.inputs =
        test_format("%s; in s %s[n,k/%d]; in z u4[k/%d,n]", drawn.inputs, scale, group, group);
    drawn.first = test_format("dot(a, %s)", test_format(form, "b"));
    drawn.second = test_format("dot(a, %s)", test_format(form, "b2"));
    return drawn;
}

static products random_products(int seed, bool batched) {
    const char *half = ONE_WORD("f16", "bf16");
    switch (seed % 6) {
    case 0:
        return with_plain_operands(along_k(ONE_WORD("e4m3", "e5m2"), "m", batched),
                                   along_k(ONE_WORD("e4m3", "e5m2"), "n", batched && below(2)));
    case 1:
        return below(3)
                   ? with_scaled_sums(batched)
                   : with_plain_operands(along_k("i8", "m", batched), along_k("i8", "n", false));
    case 2:
    case 3:
        return with_narrow_weights(batched);
    default:
        return with_plain_operands(
            test_format("%s%s", half, random_dims("m", "k", batched)),
            test_format("%s%s", half, random_dims("n", "k", batched && below(2))));
    }
}

static const char *random_statements(int seed) {
    bool batched = below(3) == 0;
    products drawn = random_products(seed, batched);
    const char *sum = below(4) ? drawn.first : test_format("%s - 2*%s", drawn.first, drawn.second);
    const char *c = below(2) ? random_dims("m", "n", batched) : ONE_WORD("[m]", "[n]");
    const char *reduced =
        ONE_WORD("", "", "", "; out r f32[m] = reduce_sum(y)", "; out r f32[n] = reduce_max(y)",
                 "; out r f32[] = reduce_max(abs(y))");
    return test_format("%s; in c %s%s; let y = %s + c; out d %s%s = y%s", drawn.inputs,
                       ONE_WORD("f32", "bf16", "i8"), c, sum,
                       ONE_WORD("f32", "f32", "bf16", "e4m3"), random_dims("m", "n", batched),
                       reduced);
}

static int random_edge(void) {
    return below(3) ? 32 * (1 + below(8)) : 32;
}

static const char *random_schedule(void) {
    return test_format("schedule pipeline=wgmma tile=%dx%dx%d %s %s", random_edge(), random_edge(),
                       64 << below(3), ONE_WORD("", "", "stages=2", "stages=3"),
                       ONE_WORD("split_k=1", "split_k=1", "split_k=1", "split_k=2", "split_k=5"));
}

// Gives the operands addresses and strides that the copy engine can use.
static void align_operands(void) {
    enum { GRAIN = 16 };
    const wt_spec *spec = the.kernel.spec;
    const int64_t *sizes = the.problem.values.sizes;
    for (int i = 0; i < the.kernel.plan.operand_count; i++) {
        int parameter = the.kernel.plan.operands[i].parameter;
        const wt_parameter *tensor = &spec->parameters[parameter];
        harness_placement *at = &the.problem.placements[parameter];
        int64_t stride = (int64_t)ref_row_bytes(tensor, sizes) / wt_type_bytes(tensor->type);
        *at = (harness_placement){.stride_count = tensor->rank - 1,
                                  .offset = GRAIN * (int64_t)below(3)};
        for (int d = tensor->rank - 2; d >= 0; d--) {
            at->strides[d] = (stride / GRAIN + 1) * GRAIN;
            stride = at->strides[d] * ref_extent(tensor, sizes, d);
        }
    }
}

static void test_one_kernel(int seed) {
    const wt_target *target = trial_target(0);
    const char *statements = random_statements(seed), *text = NULL;
    for (int tries = 0; !text || !is_planned(target, text); tries++) {
        assert_true(tries < 10000);
        text = test_format("%s\n%s", statements, random_schedule());
    }
    trial_open(target->name, 1 + below(5), text, NULL);
    for (int i = 0; i < 6; i++) {
        start_random_problem();
        if (i % 3 != 2)
            align_operands();
        trial_expect_right((uint64_t)seed);
    }
}

static void need_sm_90(void) {
    if (trial_target(0)->id != WT_SM_90)
        test_skip("needs WAVETILE_TEST_GPU to name an sm_90 GPU");
}

static void results_are_right(void **unused) {
    (void)unused;
    need_sm_90();
    for_each_seed(96, 1000, test_one_kernel);
}

typedef struct {
    const char *text;
    bool has_zeros, has_scales, has_offsets;
    int zero;
} weight_form;

// With the identity for a, d shows each weight as the matrix unit got it.
static void expect_weights_rounded_once(wt_type half, const char *narrow, weight_form form,
                                        const char *tile) {
    enum { K = 256, N = 256, GROUP = 32 };
    const char *name = wt_types[half].name;
    trial_open("sm_90", 0,
               test_format("in a %s[m,k]; in w %s[n,k]; in z i4[n,k/32]; in s %s[n,k/32]; "
                           "in o %s[n,k/32]; out d f32[m,n] = dot(a, %s); "
                           "schedule pipeline=wgmma tile=%s",
                           name, narrow, name, name, form.text, tile),
               NULL);
    trial_sizes(1, K, N, K);
    trial_fill(REF_RANDOM, 1);
    for (int i = 0; i < K * K; i++)
        trial_set("a", i, i / K == i % K);
    trial_run_and_check();
    for (int i = 0; i < N * K; i++) {
        double centred =
            trial_get("w", i) - (form.has_zeros ? trial_get("z", i / GROUP) : form.zero);
        double exact = centred * (form.has_scales ? trial_get("s", i / GROUP) : 1) -
                       (form.has_offsets ? trial_get("o", i / GROUP) : 0);
        double got = trial_get("d", i % K * N + i / K);
        if (got != ref_decode(half, ref_encode(half, exact)))
            fail_msg("%s of %s in %s: %a became %a", form.text, narrow, name, exact, got);
    }
}

static void four_bit_weights_are_rounded_once(void **unused) {
    (void)unused;
    need_sm_90();
    static const weight_form forms[] = {
        {.text = "w"},
        {.text = "(w - z)*s", .has_zeros = true, .has_scales = true},
        {.text = "(w - 63)*s", .has_scales = true, .zero = 63},
        {.text = "w*s - o", .has_scales = true, .has_offsets = true},
    };
    static const char *const types[] = {"u4", "i4", "e2m1"};
    for (int i = 0; i < 4 * WT_COUNT_OF(forms) * WT_COUNT_OF(types); i++)
        expect_weights_rounded_once(i & 1 ? WT_BF16 : WT_F16, types[i / 4 / WT_COUNT_OF(forms)],
                                    forms[i / 4 % WT_COUNT_OF(forms)],
                                    i & 2 ? "32x128x128" : "64x128x128");
}

static void every_e8m0_code_scales_an_e2m1_weight(void **unused) {
    (void)unused;
    need_sm_90();
    enum { CODES = 256, NOT_A_NUMBER = 255, BIAS = 127 };
    static const double weights[] = {0.5, -1.5};
    trial_open("sm_90", 0,
               "in a bf16[m,k]; in w e2m1[n,k]; in s e8m0[n,k/32]; out d f32[m,n] = dot(a, w*s)",
               "m=1 n=4096 k=4096");
    trial_sizes(1, 1, CODES, 1);
    for (int i = 0; i < WT_COUNT_OF(weights); i++) {
        trial_fill(REF_SMALL_INTEGERS, 1);
        trial_set("a", 0, 1);
        for (int code = 0; code < CODES; code++) {
            trial_set("w", code, weights[i]);
            trial_set_code("s", code, code);
        }
        trial_run_and_check();
        for (int code = 0; code < NOT_A_NUMBER; code++)
            assert_true(trial_get("d", code) == ldexp(weights[i], code - BIAS));
        assert_true(isnan(trial_get("d", NOT_A_NUMBER)));
    }
}

// The output is the last parameter.
static void expect_equal_bits_each_time(void) {
    enum { REPEATS = 10, IN_A_ROW = 4 };
    int output = the.kernel.spec->parameter_count - 1;
    const harness_buffer *buffer = &the.problem.buffers[output];
    size_t bytes = buffer->row_count * buffer->row_bytes;
    void *first = memcpy(test_malloc(bytes), the.problem.values.tensors[output], bytes);
    int different = 0;
    for (int i = 0; i < REPEATS; i++) {
        for (int j = 0; j < IN_A_ROW; j++)
            must(harness_launch(&the.problem, NULL, &the.error));
        must(harness_collect(&the.problem, &the.error));
        different += memcmp(first, the.problem.values.tensors[output], bytes) != 0;
    }
    test_free(first);
    assert_int_equal(different, 0);
}

// A buffer that is refilled too soon shows only with every CU busy, and then only now and then.
static void a_busy_ring_loses_nothing(void **unused) {
    (void)unused;
    need_sm_90();
    static const char four_bits[] =
        "in a f16[m,k]; in w u4[n,k]; in z u4[k/128,n]; in s f16[n,k/128]; "
        "out d f16[m,n] = dot(a, (w - z)*s)";
    static const struct {
        const char *spec, *tile;
        int m, n;
    } cases[] = {
        {four_bits, "32x256x256", 16, 28672},
        {four_bits, "32x256x128", 1, 28672},
        {four_bits, "128x128x128", 512, 4096},
        {"in a bf16[m,k]; in b bf16[n,k]; out d f32[m,n] = dot(a, b)", "128x256x64", 1024, 4096},
        {"in a e4m3[m,k]; in sa f32[m,k/128]; in b e4m3[n,k]; in sb f32[n/128,k/128]; "
         "out d f32[m,n] = dot(a*sa, b*sb)",
         "128x128x128", 1024, 4096},
    };
    for (int i = 0; i < WT_COUNT_OF(cases); i++) {
        trial_open("sm_90", 0,
                   test_format("%s; schedule tile=%s split_k=1", cases[i].spec, cases[i].tile),
                   NULL);
        trial_sizes(1, cases[i].m, cases[i].n, 8192);
        trial_expect_exact(1);
        expect_equal_bits_each_time();
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_are_right),
        cmocka_unit_test(four_bit_weights_are_rounded_once),
        cmocka_unit_test(every_e8m0_code_scales_an_e2m1_weight),
        cmocka_unit_test(a_busy_ring_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, trial_close);
}
