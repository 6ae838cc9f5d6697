#include "sm_90/scalars.hip"

template <class T>
WT_INLINE T wrapping(T x) {
    return x;
}

WT_INLINE u32 wrapping(i32 x) {
    return x;
}

#define WT_ELEMENTWISE(op, left)                                                                   \
    friend WT_INLINE Vector operator op(Vector x, Vector y) {                                      \
        WT_UNROLL                                                                                  \
        for (int e = 0; e < N; e++)                                                                \
            x[e] = left op y[e];                                                                   \
        return x;                                                                                  \
    }                                                                                              \
    WT_INLINE Vector &operator op## = (Vector y) {                                                 \
        return *this = *this op y;                                                                 \
    }

// As much of clang's vectors as the templates use: a scalar stands for a vector of its copies,
// operators act on each element, and integers wrap.
template <class T, int N>
struct alignas(smaller<int>(sizeof(T) * (N & -N), 16)) Vector {
    T elements[N];

    Vector() = default;

    template <class... Rest>
    WT_INLINE Vector(T first, T second, Rest... rest) : elements{first, second, (T)rest...} {}

    WT_INLINE Vector(T all) {
        WT_UNROLL
        for (T &element : elements)
            element = all;
    }

    WT_INLINE T &operator[](int e) { return elements[e]; }
    WT_INLINE T operator[](int e) const { return elements[e]; }

    WT_ELEMENTWISE(+, wrapping(x[e]))
    WT_ELEMENTWISE(-, wrapping(x[e]))
    WT_ELEMENTWISE(*, wrapping(x[e]))
    WT_ELEMENTWISE(&, x[e])
    WT_ELEMENTWISE(|, x[e])
    WT_ELEMENTWISE(^, x[e])
    WT_ELEMENTWISE(<<, wrapping(x[e]))
    WT_ELEMENTWISE(>>, x[e])
};

#define WT_ON_BOTH_HALVES(op, instruction)                                                         \
    friend WT_INLINE Vector operator op(Vector x, Vector y) {                                      \
        u32 word;                                                                                  \
        asm(instruction " %0, %1, %2;" : "=r"(word) : "r"(bits_as<u32>(x)), "r"(bits_as<u32>(y))); \
        return bits_as<Vector>(word);                                                              \
    }                                                                                              \
    WT_INLINE Vector &operator op## = (Vector y) {                                                 \
        return *this = *this op y;                                                                 \
    }

// Two f16 take one register, and one instruction.
template <>
struct alignas(4) Vector<f16, 2> {
    f16 elements[2];

    Vector() = default;
    WT_INLINE Vector(f16 first, f16 second) : elements{first, second} {}
    WT_INLINE Vector(f16 both) : elements{both, both} {}
    WT_INLINE f16 &operator[](int e) { return elements[e]; }
    WT_INLINE f16 operator[](int e) const { return elements[e]; }

    WT_ON_BOTH_HALVES(+, "add.rn.f16x2")
    WT_ON_BOTH_HALVES(-, "sub.rn.f16x2")
    WT_ON_BOTH_HALVES(*, "mul.rn.f16x2")
};
