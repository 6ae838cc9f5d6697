// The shapes of Composable Kernel's, hipBLASLt's and BitBLAS's own tests, each run once, and
// batches that lie far apart. Only a long sweep takes the large shapes.
#include <inttypes.h>

#include "tests/kernels/sweep.h"

static int left_out;

static bool is_affordable(int64_t batch, int64_t m, int64_t n, int64_t k) {
    bool is_taken = test_long() || batch * m * n * k <= 1 << 23;
    left_out += !is_taken;
    return is_taken;
}

// On the kernel that is open.
static void run_shape(int64_t batch, int64_t m, int64_t n, int64_t k) {
    if (!is_affordable(batch, m, n, k))
        return;
    trial_sizes(batch, m, n, k);
    sweep_run(REF_SMALL_INTEGERS);
}

// On the plan that is best for it.
static void plan_and_run(int target, const char *text, int64_t batch, int64_t m, int64_t n,
                         int64_t k) {
    const char *hint = test_format("m=%" PRId64 " n=%" PRId64 " k=%" PRId64, m, n, k);
    if (is_affordable(batch, m, n, k) && sweep_open(target, text, NULL, hint))
        run_shape(batch, m, n, k);
}

static void finish(void) {
    if (left_out)
        print_message("%d large shapes were skipped; WAVETILE_TEST_LONG=1 runs them\n", left_out);
    left_out = 0;
    sweep_finish();
}

#define ROWWISE                                                                                    \
    "in a e4m3fnuz[batch,m,k]; in b e4m3fnuz[batch,n,k]; in d0 f32[batch,n]; in d1 f32[batch,m];"  \
    "out e bf16[batch,m,n] = dot(a, b)*d0*d1;"
#define AB_QUANT(type, b)                                                                          \
    "in a " type "[m,k]; in b " type b "; in sa f32[m,k/128]; in sb f32[n,k/128];"                 \
    "out c f16[m,n] = dot(a*sa, b*sb);"

static void batched_and_block_scaled(void **state) {
    (void)state;
    plan_and_run(GFX942, ROWWISE, 2, 1280, 1536, 1664);
    plan_and_run(GFX950, AB_QUANT("e4m3", "[n,k]"), 1, 1024, 1024, 1024);
    plan_and_run(GFX942, AB_QUANT("e5m2fnuz", "[k,n]"), 1, 1024, 832, 832);
    static const int decode[][4] = {
        {32, 64, 1024, 2}, {32, 256, 2048, 2}, {64, 64, 4096, 2},  {32, 64, 1536, 3},
        {32, 64, 3072, 3}, {32, 64, 2048, 4},  {32, 128, 4096, 4}, {32, 64, 2560, 5},
        {32, 64, 3072, 6}, {32, 64, 4096, 8},  {48, 192, 4096, 8}, {32, 128, 3328, 9},
    };
    for (int i = 0; i < WT_COUNT_OF(decode); i++) {
        const char *text = i % 2 ? AB_QUANT("e4m3", "[n,k]") : AB_QUANT("e4m3fnuz", "[n,k]");
        plan_and_run(i % 2 ? GFX950 : GFX942,
                     test_format("%s schedule split_k=%d", text, decode[i][3]), 1, decode[i][0],
                     decode[i][1], decode[i][2]);
    }
    finish();
}

static void mixed_precision(void **state) {
    (void)state;
    static const int ms[] = {1, 2, 3, 4, 5, 6, 127, 255, 312, 799, 1573};
    static const int ks[] = {128, 192, 256, 640, 704};
    // Composable Kernel refuses the last, and with a[k,m] most of the others.
    static const int others[][3] = {
        {256, 256, 64}, {128, 1024, 432}, {512, 1024, 512}, {2048, 2048, 2048}, {512, 1025, 513}};
    const char *text = "in a bf16[k,m]; in b e4m3[k,n]; out c f16[m,n] = dot(a, b)";
    if (sweep_open(GFX950, text, NULL, "m=1024 n=1024 k=640"))
        for (int i = 0; i < WT_COUNT_OF(ms) * WT_COUNT_OF(ks); i++)
            run_shape(1, ms[i / WT_COUNT_OF(ks)], 1024, ks[i % WT_COUNT_OF(ks)]);
    text = "in a e4m3fnuz[m,k]; in b f16[k,n]; out c f16[m,n] = dot(a, b); schedule split_k=2";
    if (sweep_open(GFX942, text, NULL, "m=2048 n=2048 k=2048"))
        for (int i = 0; i < WT_COUNT_OF(others); i++)
            run_shape(1, others[i][0], others[i][1], others[i][2]);
    finish();
}

static void hipblaslt(void **state) {
    (void)state;
    const char *text =
        "in a e4m3[k,m]; in b e5m2[n,k]; in c e4m3[n,m]; in sc f32[]; in sd f32[]; in bias f16[m];"
        "let y = relu(dot(a, b) + 2*c*sc + bias); out d e4m3[n,m] = y*sd;"
        "out amax f32[] = reduce_max(abs(y)); schedule stream_k=on";
    if (sweep_open(GFX950, text, NULL, "m=129 n=129 k=129"))
        for (int small = 127; small <= 128; small++) // every mix of that size and 129, once
            for (int mix = small - 127; mix < 8; mix++)
                run_shape(1, mix & 1 ? small : 129, mix & 2 ? small : 129, mix & 4 ? small : 129);

    text = "in a e4m3fnuz[m,k]; in b e4m3fnuz[k,n]; out d f32[n,m] = dot(a, b);"
           "out db f32[n] = reduce_sum(b)";
    if (sweep_open(GFX942, text, NULL, "m=129 n=129 k=129")) {
        run_shape(1, 1, 1, 1);
        for (int size = 127; size <= 129; size++) {
            run_shape(1, 1, 1, size);
            for (int thin = 1; thin <= 3; thin++) {
                run_shape(1, thin, size, size);
                run_shape(1, size, thin, size);
            }
        }
    }
    finish();
}

static void bitblas(void **state) {
    (void)state;
    static const int shapes[][3] = {
        {128, 128, 128}, {128, 256, 256}, {256, 256, 256}, {1024, 1024, 1024}};
    const char *text = "in a f16[m,k]; in w u4[n,k]; in z u4[k/128,n]; in s f16[n,k/128];"
                       "out d f32[m,n] = dot(a, (w - z)*s)";
    if (sweep_open(GFX90A, text, NULL, "m=1024 n=1024 k=1024"))
        for (int i = 0; i < WT_COUNT_OF(shapes); i++)
            run_shape(1, shapes[i][0], shapes[i][1], shapes[i][2]);
    finish();
}

static void batch_offsets_pass_32_bits(void **state) {
    (void)state;
    static const char *const texts[] = {
        "in a i8[batch,m,k]; in w i4[batch,n,k]; in s f32[batch,n,k/64]; in d0 bf16[batch,m,n];"
        "out e f32[batch,m,n] = dot(a, w*s) + d0; out db f32[batch,m] = reduce_sum(a)",
        "in a f16[batch,m,k]; in w u4[batch,n,k]; in z u4[batch,k/128,n]; in s f16[batch,n,k/128];"
        "let y = dot(a, (w - z)*s); out e f16[batch,m,n] = y; out top f32[batch,n] = reduce_max(y)",
        ROWWISE "schedule split_k=2",
        "in a e2m1[batch,m,k]; in sa e8m0[batch,m,k/32]; in b e4m3[batch,n,k];"
        "in sb e8m0[batch,n,k/32]; out e bf16[batch,m,n] = dot(a*sa, b*sb)",
    };
    for (int i = 0; i < (test_long() ? WT_COUNT_OF(texts) : 1) * trial_target_count(); i++) {
        const char *text = texts[(i + i / trial_target_count()) % WT_COUNT_OF(texts)];
        if (!sweep_open(i % trial_target_count(), text, NULL, "m=45 n=139 k=301"))
            continue;
        // One tensor at a time, to fit in the GPU. A stride of 2^31 fits in 32 bits, and twice that
        // does not.
        for (int parameter = 0; parameter < the.kernel.spec->parameter_count; parameter++)
            for (int batch = 2; batch <= 3; batch++) {
                trial_sizes(batch, 21, 75, 141);
                the.problem.placements[parameter] = (harness_placement){
                    .stride_count = 1, .strides = {(INT64_C(1) << 32) / (batch - 1) + 1}};
                sweep_run(REF_SMALL_INTEGERS);
            }
    }
    finish();
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(batched_and_block_scaled),
        cmocka_unit_test(mixed_precision),
        cmocka_unit_test(hipblaslt),
        cmocka_unit_test(bitblas),
        cmocka_unit_test(batch_offsets_pass_32_bits),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, trial_close);
}
