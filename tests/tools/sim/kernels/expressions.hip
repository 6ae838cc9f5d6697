// Plain C++ that is compiled for the device and for the host, whose results must agree. LLVM
// chooses the instructions, so this tests our reading of them against its own.
using u8 = unsigned char;
using i8 = signed char;
using u16 = unsigned short;
using i16 = short;
using u32 = unsigned;
using i32 = int;
using u64 = unsigned long long;
using i64 = long long;
using f16 = _Float16;
using bf16 = __bf16;
using f32 = float;
using f64 = double;
template <class T, int N>
using vector = T __attribute__((ext_vector_type(N)));
using f16x4 = vector<f16, 4>;
using f32x2 = vector<f32, 2>;
using i16x4 = vector<i16, 4>;
using u16x4 = vector<u16, 4>;
using u8x8 = vector<u8, 8>;
using i8x8 = vector<i8, 8>;

#ifdef __HIP__
#include "device.hip"
#else
#define DEVICE static inline
#endif

#define EACH(name) __builtin_elementwise_##name

template <class T>
DEVICE T from_bits(u64 bits) {
    T value;
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}

// NaNs may differ in sign and payload.
template <class T>
DEVICE u64 to_bits(T value) {
    u64 bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    if constexpr (__is_floating_point(T))
        return value != value ? 0x7777 : bits;
    return bits;
}

DEVICE u64 to_bits(f32x2 v) {
    return to_bits(v.x) | to_bits(v.y) << 32;
}

DEVICE u64 to_bits(f16x4 v) {
    return to_bits(v.x) | to_bits(v.y) << 16 | to_bits(v.z) << 32 | to_bits(v.w) << 48;
}

// The index defeats registers, so the array lives in scratch.
DEVICE u32 through_scratch(u32 a, u32 b) {
    volatile u32 words[40];
    volatile u16 halves[8];
    for (u32 i = 0; i < 40; i++)
        words[i] = halves[i % 8] = a * i;
    return words[b % 40] + halves[a % 8];
}

DEVICE u32 indexed(u32 a, u32 b) {
    vector<u32, 32> values;
    for (u32 i = 0; i < 32; i++)
        values[i] = a * i + b;
    values[a % 32] = 7;
    return values[b % 32];
}

__attribute__((noinline)) DEVICE u32 called(u32 a, u32 b) {
    while (b) {
        u32 rest = a % b;
        a = b;
        b = rest;
    }
    return through_scratch(a, a + 1);
}

DEVICE u32 looked_up(u32 a) {
    static constexpr u16 table[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31};
    return table[a % 11];
}

// clang-format off
#define INTEGER(X, U, I, bits) \
    X(U, U(a + b - c)) X(U, U(1U * a * b + c)) X(U, b ? a / b ^ a % b : 0) \
    X(I, b &&b != -1 ? a / b ^ a % b : 0) X(U, U(a / 7 + b % 12)) X(I, a / 5 ^ b % 8) \
    X(U, U(U(1U * a << b % bits) | a >> c % bits)) X(I, a >> U(b) % bits) \
    X(U, U((a & b) | (~a & c))) X(U, U(~(a ^ b) & (c | 5))) X(U, a < b ? c : a) \
    X(I, a >= b || b == c) X(I, EACH(min)(EACH(max)(a, b), c)) \
    X(U, EACH(max)(EACH(max)(a, b), c)) X(I, EACH(add_sat)(a, b)) X(U, EACH(sub_sat)(a, b)) \
    X(I, EACH(abs)(I(a | 1))) \
    X(U, __builtin_popcountg(a) + __builtin_clzg(b, bits) * __builtin_ctzg(c, bits)) \
    X(U, __builtin_bswap##bits(a)) X(U, __builtin_bitreverse##bits(a)) \
    X(U, __builtin_rotateright##bits(a, b)) X(U, a >> 3 & 0x1f) X(I, I(1U * U(a) << 5) >> 9) \
    X(U, f32(a)) X(I, f32(a)) X(U, f64(a)) X(I, f64(a))

#define FLOAT(X, F) \
    X(F, F(a + b)) X(F, F(a * -b)) X(F, F(EACH(abs)(a) - b)) X(F, F(a / b)) \
    X(F, F(EACH(min)(F(a + 1), F(b + 1)))) X(F, F(EACH(max)(F(a + 1), F(0.5)))) \
    X(F, F(EACH(floor)(a))) X(F, F(EACH(ceil)(a))) X(F, F(EACH(trunc)(a))) X(F, F(EACH(rint)(a))) \
    X(F, F(EACH(copysign)(a, b))) X(F, F(EACH(sqrt)(a))) X(F, a < b ? c : a) X(F, !(a >= b)) \
    X(F, __builtin_isinf(a) + 2 * __builtin_isnormal(b)) X(F, f32(a)) X(F, f64(a)) \
    X(F, EACH(abs)(f64(a)) < 2e9 ? i32(a) : 0) X(F, EACH(abs)(f64(a)) < 9e18 ? i64(a) : 0)

#define EXPRESSIONS(X) \
    INTEGER(X, u16, i16, 16) INTEGER(X, u32, i32, 32) INTEGER(X, u64, i64, 64) FLOAT(X, f16) \
    FLOAT(X, f32) FLOAT(X, f64) X(f32, __builtin_fmaf(a, b, c)) X(f64, __builtin_fma(a, b, c)) \
    X(f32, f16(a)) X(f32, bf16(a)) X(f64, f16(a)) X(f16, __builtin_fmaf(a, b, c)) \
    X(bf16, f32(a) * f32(b)) X(f32, EACH(min)(EACH(max)(a + 0.0F, 0.0F), 1.0F) + 1) \
    X(f32, __builtin_ldexpf(a, from_bits<i8>(to_bits(b)))) X(u32, u64(a) * b + c) \
    X(i32, i64(a) * b + c) X(u32, u32(u64(a) * b >> 32)) \
    X(u64, u64((unsigned __int128)a * b >> 64)) X(u32, (a & 0xffffff) * (b & 0xffffff) + c) \
    X(u32, (a >> 8 & 0xff) + (b >> 16)) X(u32, i8(a >> 16) * i16(b)) X(u32, f32(a >> 8 & 0xff)) \
    X(u32, (a & 0xff00ff00) | (b >> 16 & 0xff) | (c << 8 & 0xff0000)) X(i16, f16(a)) \
    X(f16x4, a * b + c) X(f16x4, -a.yxwz * b.xxzz) X(f32x2, a * b - c.yx) \
    X(f32x2, EACH(fma)(a, b.xx, f32x2{2, 0.5F})) X(f16x4, a + f16(1)) \
    X(f32x2, to_bits(__builtin_convertvector(f32x2(a).xyyx, f16x4))) X(u16x4, a * b + c) \
    X(i16x4, EACH(max)(a, b) >> 3) X(u16x4, EACH(add_sat)(a, b.wzyx) - 3) \
    X(u8x8, a + b.s73625140) X(i8x8, EACH(min)(a, b) ^ c) X(u8x8, a >> 3) \
    X(u32, through_scratch(a, b)) X(u32, indexed(a, b)) X(u32, called(a, b)) X(u32, looked_up(a))
// clang-format on

#define EVALUATE(T, ...)                                                                           \
    {                                                                                              \
        [[maybe_unused]] T a = from_bits<T>(in[0]), b = from_bits<T>(in[1]),                       \
                           c = from_bits<T>(in[2]);                                                \
        *out++ = to_bits(__VA_ARGS__);                                                             \
    }
#define NAME(T, ...) #T ": " #__VA_ARGS__,

constexpr const char *names[] = {EXPRESSIONS(NAME)};
constexpr u32 count = sizeof names / sizeof *names;

__attribute__((always_inline)) DEVICE void evaluate(u64 *__restrict out,
                                                    const u64 *__restrict in){EXPRESSIONS(EVALUATE)}

#ifdef __HIP__
KERNEL by_thread(u64 *out, const u64 *in) {
    u32 sample = WORKGROUP * 64 + THREAD;
    evaluate(out + sample * count, in + sample * 3);
}

// The operands are uniform here, so the scalar unit does what it can.
KERNEL by_workgroup(u64 *__restrict out, const u64 *__restrict in) {
    evaluate(out + WORKGROUP * count, in + WORKGROUP * 3);
}
#else
extern "C" const char *name_of(u32 index) {
    return index < count ? names[index] : nullptr;
}

extern "C" void on_host(u64 *out, const u64 *in) {
    evaluate(out, in);
}
#endif
