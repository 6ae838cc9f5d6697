// C[m][n] = sum of A[m][k] * B[n][k], in bf16 with f32 results, for sizes that 128 divides.
#include "device.hip"

constexpr u32 tile = 128, depth = 32, run = 8;
using chunk = vector<short, run>;

DEVICE vector<float, 4> multiply(chunk a, chunk b, vector<float, 4> sum) {
#if defined(__gfx950__)
    using factors = vector<__bf16, run>;
    return __builtin_amdgcn_mfma_f32_16x16x32_bf16(factors(a), factors(b), sum, 0, 0, 0);
#elif defined(__gfx908__)
    sum = __builtin_amdgcn_mfma_f32_16x16x8bf16(a.s01, b.s01, sum, 0, 0, 0);
    sum = __builtin_amdgcn_mfma_f32_16x16x8bf16(a.s23, b.s23, sum, 0, 0, 0);
    sum = __builtin_amdgcn_mfma_f32_16x16x8bf16(a.s45, b.s45, sum, 0, 0, 0);
    return __builtin_amdgcn_mfma_f32_16x16x8bf16(a.s67, b.s67, sum, 0, 0, 0);
#else
    sum = __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(a.lo, b.lo, sum, 0, 0, 0);
    return __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(a.hi, b.hi, sum, 0, 0, 0);
#endif
}

KERNEL gemm(float *c, const chunk *a, const chunk *b, u32 size) {
    SHARED chunk staged[2][tile][depth / run];
    u32 lane = THREAD % 64, wave = THREAD / 64, chunks = size / run;
    u32 m = WORKGROUP * tile, n = __builtin_amdgcn_workgroup_id_y() * tile;
    vector<float, 4> sums[4][4] = {};
#pragma nounroll
    for (u32 k = 0; k < chunks; k += depth / run) {
        for (u32 half = 0; half < 2; half++) {
            u32 row = half * 64 + THREAD / 4;
            staged[0][row][THREAD % 4] = a[(m + row) * chunks + k + THREAD % 4];
            staged[1][row][THREAD % 4] = b[(n + row) * chunks + k + THREAD % 4];
        }
#ifndef NO_FIRST_BARRIER
        synchronise();
#endif
        for (u32 i = 0; i < 4; i++)
            for (u32 j = 0; j < 4; j++)
                sums[i][j] =
                    multiply(staged[0][wave / 2 * 64 + i * 16 + lane % 16][lane / 16],
                             staged[1][wave % 2 * 64 + j * 16 + lane % 16][lane / 16], sums[i][j]);
#ifndef NO_SECOND_BARRIER
        synchronise();
#endif
    }
    for (u32 i = 0; i < 4; i++)
        for (u32 j = 0; j < 4; j++)
            for (u32 r = 0; r < 4; r++)
                c[(m + wave / 2 * 64 + i * 16 + lane / 16 * 4 + r) * size + n + wave % 2 * 64 +
                  j * 16 + lane % 16] = sums[i][j][r];
}
