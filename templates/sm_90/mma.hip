#include "target/types.hip"

// mma.sync multiplies 16 rows by 8 columns. The templates' fragments have 8 lines, so it takes one
// of columns, x, and two of rows, y and z.
#define WT_MMA(name, T, sum_register, instruction)                                                 \
    WT_INLINE void name(Words<8> x, Words<8> y, Words<8> z, Vector<T, 2> &y_sum,                   \
                        Vector<T, 2> &z_sum) {                                                     \
        asm("mma.sync.aligned." instruction                                                        \
            " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                     \
            : sum_register(y_sum[0]), sum_register(y_sum[1]), sum_register(z_sum[0]),              \
              sum_register(z_sum[1])                                                               \
            : "r"(y[0]), "r"(z[0]), "r"(y[1]), "r"(z[1]), "r"(x[0]), "r"(x[1]));                   \
    }

// Half as deep, for scales in groups of 16.
#define WT_SHORT_MMA(name, T, sum_register, instruction)                                           \
    WT_INLINE void name(u32 x, u32 y, u32 z, Vector<T, 2> &y_sum, Vector<T, 2> &z_sum) {           \
        asm("mma.sync.aligned." instruction " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};" \
            : sum_register(y_sum[0]), sum_register(y_sum[1]), sum_register(z_sum[0]),              \
              sum_register(z_sum[1])                                                               \
            : "r"(y), "r"(z), "r"(x));                                                             \
    }

#define WT_MMA_OF_BYTES(name, T, sum_register, types)                                              \
    WT_MMA(name, T, sum_register, "m16n8k32.row.col." types)                                       \
    WT_SHORT_MMA(name, T, sum_register, "m16n8k16.row.col." types)

WT_MMA(mma_f16, f32, "+f", "m16n8k16.row.col.f32.f16.f16.f32")
WT_MMA(mma_bf16, f32, "+f", "m16n8k16.row.col.f32.bf16.bf16.f32")
WT_MMA_OF_BYTES(mma_i8, i32, "+r", "s32.s8.s8.s32")
WT_MMA_OF_BYTES(mma_fp8_fp8, f32, "+f", "f32.e4m3.e4m3.f32")
WT_MMA_OF_BYTES(mma_fp8_bf8, f32, "+f", "f32.e5m2.e4m3.f32")
WT_MMA_OF_BYTES(mma_bf8_fp8, f32, "+f", "f32.e4m3.e5m2.f32")
WT_MMA_OF_BYTES(mma_bf8_bf8, f32, "+f", "f32.e5m2.e5m2.f32")

// The matrix unit would round f32 operands to 11 bits, so those are multiplied as f64 too.
template <class T>
WT_INLINE void mma_f64(f64 x, f64 y, f64 z, Vector<T, 2> &y_sum, Vector<T, 2> &z_sum) {
    f64 sums[] = {y_sum[0], y_sum[1], z_sum[0], z_sum[1]};
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64"
        " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
        : "d"(y), "d"(z), "d"(x));
    y_sum = {(T)sums[0], (T)sums[1]};
    z_sum = {(T)sums[2], (T)sums[3]};
}
