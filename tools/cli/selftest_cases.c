// One kernel for each path through the generator.
#include "tools/cli/selftest.h"

#define DENSE(in, out) "in a " in "[m,k]; in b " in "[n,k]; out d " out "[m,n] = dot(a, b)"
#define W4A16                                                                                      \
    "in a f16[m,k]; in w u4[n,k]; in z u4[k/128,n]; in s f16[n,k/128]; "                           \
    "out d f16[m,n] = dot(a, (w - z)*s)"
#define ROW_SCALED(type)                                                                           \
    "in a " type "[batch,m,k]; in b " type "[batch,n,k]; in sa f32[batch,m]; in sb f32[batch,n]; " \
    "out d bf16[batch,m,n] = dot(a, b)*sa*sb"
#define MICROSCALED(first, second)                                                                 \
    "in a " first "[m,k]; in sa e8m0[m,k/32]; in b " second "[n,k]; in sb e8m0[n,k/32]; "          \
    "out d bf16[m,n] = dot(a*sa, b*sb)"

// Full sizes, then small ones.
#define SQUARE "m=4096,n=4096,k=4096", "m=301,n=267,k=808"
#define HALF_SQUARE "m=2048,n=4096,k=2048", "m=301,n=267,k=408"
#define BATCHED "batch=4,m=2048,n=2048,k=4096", "batch=2,m=141,n=267,k=808"
#define DECODE "m=16,n=14336,k=4096", "m=19,n=267,k=2600"

const selftest_case selftest_cases[] = {
    {"ping_pong", DENSE("bf16", "bf16") "; schedule pipeline=ping_pong", SQUARE, 0},
    {"interleave", DENSE("f16", "f16") "; schedule pipeline=interleave", SQUARE, 0},
    {"streaming", DENSE("bf16", "bf16") "; schedule pipeline=streaming", DECODE, 0},
    {"split_k", DENSE("bf16", "bf16") "; schedule split_k=8", "m=512,n=512,k=16384",
     "m=77,n=139,k=2600", 0},
    {"stream_k", DENSE("bf16", "bf16") "; schedule stream_k=on", "m=2304,n=4352,k=4096",
     "m=301,n=267,k=808", 0},
    {"transposed",
     "in alpha f32; in beta f32; in a f16[k,m]; in b f16[k,n]; in c f16[n,m]; "
     "out d f16[n,m] = alpha*dot(a, b) + beta*c",
     "m=4096,n=4096,k=4096", "m=302,n=266,k=807", 0},
    {"f32", DENSE("f32", "f32"), HALF_SQUARE, 0},
    {"f64", DENSE("f64", "f64"), HALF_SQUARE, 1U << WT_GFX908},
    {"i8", DENSE("i8", "i32"), SQUARE, 0},
    {"fp8", ROW_SCALED("e4m3"), BATCHED, 0},
    {"fp8_fnuz", ROW_SCALED("e4m3fnuz"), BATCHED, 0},
    {"gelu_amax",
     "in a bf16[m,k]; in b bf16[n,k]; in bias f32[n]; let t = gelu(dot(a, b) + bias); "
     "out d e4m3[m,n] = t; out amax f32[] = reduce_max(abs(t))",
     HALF_SQUARE, 0},
    {"bias_gradients",
     "in a bf16[m,k]; in b bf16[n,k]; in aux bf16[m,n]; let t = dot(a, b)*gelu_tanh_grad(aux); "
     "out d bf16[m,n] = t; out dt f32[n] = reduce_sum(t); out db f32[n] = reduce_sum(b)",
     HALF_SQUARE, 0},
    {"two_dots",
     "in a bf16[m,k]; in gate bf16[n,k]; in up bf16[n,k]; "
     "out d bf16[m,n] = silu(dot(a, gate))*dot(a, up)",
     HALF_SQUARE, 0},
    {"w8a16", "in a bf16[m,k]; in b e4m3[k,n]; out d bf16[m,n] = dot(a, b)", HALF_SQUARE, 0},
    {"w4a16", W4A16, HALF_SQUARE, 0},
    {"w4a16_decode", W4A16, DECODE, 0},
    {"nf4", "in a bf16[m,k]; in w nf4[n,k]; in s f32[n,k/64]; out d bf16[m,n] = dot(a, w*s)",
     DECODE, 0},
    {"w4a8",
     "in a i8[m,k]; in sa f32[m]; in w u4[n,k]; in s f16[n,k/128]; "
     "out d f16[m,n] = dot(a, (w - 8)*s)*sa",
     HALF_SQUARE, 0},
    {"w2a8", "in a i8[m,k]; in w i2[n,k]; out d i32[m,n] = dot(a, w)", DECODE, 0},
    {"block_scales",
     "in a e4m3[m,k]; in sa f32[m,k/128]; in b e4m3[n,k]; in sb f32[n/128,k/128]; "
     "out d bf16[m,n] = dot(a*sa, b*sb)",
     SQUARE, 0},
    {"mxfp4", MICROSCALED("e2m1", "e2m1"), SQUARE, 0},
    {"mxfp8_fp6", MICROSCALED("e4m3", "e2m3"), HALF_SQUARE, 0},
    {"prefill",
     "in q bf16[batch,sq,h,d]; in k bf16[batch,sk,h/4,d]; in v bf16[batch,sk,h/4,d]; size d=128; "
     "let p = attention(q, k, v, causal=bottom_right); "
     "out o bf16[batch,sq,h,d] = p; out lse f32[batch,h,sq] = logsumexp(p)",
     "batch=1,h=32,sq=4096,sk=4096", "batch=2,h=4,sq=141,sk=267", 0},
    {"packed_window",
     "in q f16[sq,h,d]; in k f16[sk,h,d]; in v f16[sk,h,d]; in sink f32[h]; size d=64; "
     "in qs i32[batch+1]; in ks i32[batch+1]; out o f16[sq,h,d] = attention(q, k, v, q_start=qs, "
     "k_start=ks, causal=bottom_right, window=200, softcap=30, sinks=sink)",
     "batch=8,h=32,sq=8192,sk=8192", "batch=3,h=2,sq=301,sk=808", 0},
    {"paged_fp8",
     "in q bf16[batch,sq,h,d]; in k e4m3[page,slot,h/4,d]; in v e4m3[page,slot,h/4,d]; "
     "in ks f32[]; in vs f32[]; in table i32[batch,sk/16]; in len i32[batch]; size d=128 slot=16; "
     "out o bf16[batch,sq,h,d] = attention(q, k*ks, v*vs, pages=table, k_len=len)",
     "batch=16,h=32,sq=1,sk=4096", "batch=3,h=8,sq=1,sk=808", 0},
    {0},
};
