#define WT_INLINE __attribute__((device, always_inline)) inline
#define WT_UNROLL _Pragma("unroll")
#define WT_ROLLED _Pragma("clang loop unroll(disable) vectorize(disable) interleave(disable)")

using i8 = signed char;
using u8 = unsigned char;
using i16 = short;
using u16 = unsigned short;
using i32 = int;
using u32 = unsigned;
using i64 = long long;
using u64 = unsigned long long;
using f16 = _Float16;
using bf16 = __bf16;
using f32 = float;
using f64 = double;

template <class T, int N>
using Vector = T __attribute__((ext_vector_type(N)));

// The registers that hold so many bytes.
template <int BYTES>
using Words = Vector<u32, (BYTES + 3) / 4>;

// What a lane moves at once.
constexpr int PIECE_BYTES = 16;
using Piece = Words<PIECE_BYTES>;

template <class To, class From>
WT_INLINE To bits_as(From from) {
    return __builtin_bit_cast(To, from);
}

template <class T>
WT_INLINE constexpr T smaller(T x, T y) {
    return x < y ? x : y;
}
