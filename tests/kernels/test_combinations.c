// The types, layouts and groups that Composable Kernel, hipBLASLt and BitBLAS offer.
#include "tests/kernels/sweep.h"

#define A_LAYOUTS "A=m,k|k,m"
#define B_LAYOUTS "B=n,k|k,n"
#define F_FP8 "F=e4m3$Z|e5m2$Z"
#define XY_FP8 "X=e4m3$Z|e5m2$Z", "Y=e4m3$Z|e5m2$Z"

// Composable Kernel

static void batched_gemm(void **state) {
    (void)state;
    SWEEP("in a bf16[batch,$A]; in b bf16[batch,$B]; out e bf16[batch,$E] = dot(a, b)", A_LAYOUTS,
          B_LAYOUTS, "E=m,n|n,m");
    SWEEP("in a e4m3$Z[batch,$A]; in b e4m3$Z[batch,$B]; in d0 f32[batch,n]; in d1 f32[batch,m];"
          "out e bf16[batch,m,n] = dot(a, b)*d0*d1",
          A_LAYOUTS, B_LAYOUTS);
    SWEEP("in a bf16[batch,m,k]; in b bf16[batch,n,k]; in d0 $D; in d1 f16[batch,n];"
          "out e bf16[batch,m,n] = dot(a, b)*d0 + d1; schedule split_k=$S",
          "D=f32[batch,m,n]|bf16[batch,n,m]|e4m3$Z[m,n]|i8[batch,m]", "S=1|3");
    sweep_finish();
}

static void block_scales(void **state) {
    (void)state;
    SWEEP("$L; in sa f32[m,k/128]; in sb f32[$G,k/128]; out c f16[m,n] = dot(a*sa, b*sb)",
          "L=in a $F[m,k]; in b $F[n,k]|in a $F[k,m]; in b $F[k,n]|in a $F[m,k]; in b $F[k,n]",
          F_FP8, "G=n|n/128");

    // Row-major scales, but for the last.
    static const char a_layouts[] = "L=in a $Q[m,k]; in b $F[n,k]; in s $S[m,k/128]|"
                                    "in a $Q[m,k]; in b $F[k,n]; in s $S[m,k/128]|"
                                    "in a $Q[k,m]; in b $F[k,n]; in s $S[m,k/128]|"
                                    "in a $Q[k,m]; in b $F[n,k]; in s $S[k/128,m]";
    SWEEP("$L; out c f16[m,n] = dot(a*s, b)", a_layouts, "Q=$F", "S=f32", F_FP8);
    SWEEP("$L; out c f16[m,n] = dot((a - 8)*s, b)", a_layouts, "Q=u4", "S=$F", F_FP8);

    SWEEP("in a $F[m,k]; $W", //
          "W=in b $F[n,k]; in s f32[$G]; out c f16[m,n] = dot(a, b*s)|"
          "in b u4[n,k]; in s $F[$G]; out c f16[m,n] = dot(a, (b - 8)*s)",
          "G=n,k/64|n,k/128|n/8,k/128|n/16,k/128|n/32,k/128|n/64,k/128|n/128,k/128", F_FP8);
    SWEEP("in a $F[m,k]; in b $F[n,k]; $S; out c f16[m,n] = dot(a, b)*sa*sb",
          "S=in sa f32[m]; in sb f32[n]|in sa f32[]; in sb f32[]", F_FP8);
    SWEEP("in a $T[m,k]; in b $W[n,k]; in s e8m0[n,k/$G]; out c $T[m,n] = dot(a, b*s)",
          "W=$T|e2m1|e4m3$Z|e5m2$Z", "T=f16|bf16", "G=64|128");
    sweep_finish();
}

static void mixed_precision(void **state) {
    (void)state;
    SWEEP("$P; out c f16[m,n] = dot(a, b)",
          "P=in a f16[$A]; in b e4m3$Z[$B]|in a bf16[$A]; in b e4m3$Z[$B]|"
          "in a e4m3$Z[$A]; in b f16[$B]|in a e4m3$Z[$A]; in b bf16[$B]",
          A_LAYOUTS, B_LAYOUTS);
    sweep_finish();
}

// hipBLASLt

#define LT_INPUTS                                                                                  \
    "in alpha f32; in beta f32; in a $X[$A]; in b $Y[$B]; in c $D[n,m]; in sa f32[]; in sb f32[];" \
    "let x = alpha*sa*sb*dot(a, b);"
#define SCALE_CD                                                                                   \
    "in sc f32[]; in sd f32[]; in bias f16[m]; let y = relu(x + beta*c*sc + bias);"                \
    "out d $D[n,m] = y*sd;"

static void fp8_pairs_to_each_output(void **state) {
    (void)state;
    SWEEP(LT_INPUTS "in bias f32[m]; out d $D[n,m] = x + beta*c + bias", "D=f16|bf16|f32", XY_FP8,
          A_LAYOUTS, B_LAYOUTS);
    SWEEP(LT_INPUTS SCALE_CD, "D=e4m3$Z|e5m2$Z", XY_FP8, A_LAYOUTS, B_LAYOUTS);
    sweep_finish();
}

static void either_encoding_on_any_target(void **state) {
    (void)state;
    SWEEP("in a $X[m,k]; in b $Y[n,k]; out d f32[m,n] = dot(a, b)", "X=e4m3|e5m2|e4m3fnuz|e5m2fnuz",
          "Y=e4m3|e5m2|e4m3fnuz|e5m2fnuz");
    sweep_finish();
}

#define BIAS_GRADIENT LT_INPUTS "let y = x + beta*c; out d f32[n,m] = y; out db $S;"

static void reductions_and_stream_k(void **state) {
    (void)state;
    SWEEP(LT_INPUTS SCALE_CD "out amax f32[] = reduce_max(abs(y)); schedule stream_k=$K",
          "K=on|off", "X=$D", "Y=$D", "D=e4m3$Z", A_LAYOUTS, B_LAYOUTS);
    SWEEP(BIAS_GRADIENT "schedule stream_k=$K",
          "S=f32[m] = reduce_sum(a)|f32[n] = reduce_sum(b)|f32[m] = reduce_sum(y)", "K=on|off",
          "D=f32", "X=e4m3$Z", "Y=e4m3$Z", A_LAYOUTS, B_LAYOUTS);
    SWEEP(BIAS_GRADIENT, "S=f32[n] = reduce_sum(b)", "D=f32", XY_FP8, "A=k,m", "B=k,n");
    sweep_finish();
}

#define MX "in sa e8m0[m,k/32]; in sb e8m0[n,k/32]; let y = dot(a*sa, b*sb);"

static void vector_and_mx_scales(void **state) {
    (void)state;
    sweep_spec("in a e4m3$Z[m,k]; in b e4m3$Z[n,k]; in sa f32[m]; in sb f32[n]; in av f32[m];"
               "out d bf16[n,m] = sa*sb*dot(a, b)*av");
    static const char mx[] = "in a $X[m,k]; in b $Y[n,k];" MX "out d $D[n,m] = y";
    SWEEP(mx, "X=e4m3|e5m2|e2m1", "Y=e4m3|e5m2|e2m1", "D=f32");
    SWEEP(mx, "Y=$X", "X=e2m3|e3m2", "D=f16|bf16");
    // Only gfx950 has instructions for these, so it cannot wait for its turn.
    static const char *const pairs[][2] = {{"e4m3", "e4m3"}, {"e2m1", "e5m2"}, {"e2m3", "e2m1"}};
    for (int i = 0; i < WT_COUNT_OF(pairs); i++)
        sweep_kernel(GFX950,
                     test_format("in a %s[m,k]; in b %s[n,k];" MX "out d f32[m,n] = y", pairs[i][0],
                                 pairs[i][1]),
                     NULL);
    sweep_finish();
}

// BitBLAS

static void low_bit_weights(void **state) {
    (void)state;
    SWEEP("in a $T[m,k]; in w $W[n,k]; out d f16[m,n] = dot(a, w)",
          "W=$T|e2m1|e4m3|i8|i4|u4|i2|u2|u1|nf4", "T=f16|bf16");
    SWEEP("in a i8[m,k]; in w $W[n,k]; out d $D[m,n] = dot(a, w)", "W=i8|i4|u4|i2|u2|u1",
          "D=f32|i32|f16|i8");
    SWEEP("in a $T[m,k]; in w $T[n,k]; out d $D[m,n] = dot(a, w)", "T=e4m3|e5m2|i4", "D=f32|f16");
    sweep_finish();
}

static void zero_point_modes(void **state) {
    (void)state;
    SWEEP("in a $T[m,k]; in w $W[n,k]; in s $T[n,k/128]; in z $T[n,k/128]; in zq $W[k/128,n];"
          "in bias $T[n]; out d f16[m,n] = dot(a, $M) + bias",
          "M=w*s|(w - z)*s|w*s - z|(w - zq)*s", "W=u4|u2|u1", "T=f16|bf16");
    sweep_finish();
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(batched_gemm),
        cmocka_unit_test(block_scales),
        cmocka_unit_test(mixed_precision),
        cmocka_unit_test(fp8_pairs_to_each_output),
        cmocka_unit_test(either_encoding_on_any_target),
        cmocka_unit_test(reductions_and_stream_k),
        cmocka_unit_test(vector_and_mx_scales),
        cmocka_unit_test(low_bit_weights),
        cmocka_unit_test(zero_point_modes),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, trial_close);
}
