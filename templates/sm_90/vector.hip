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

// Two 16-bit floats take one register, and one instruction.
#define WT_TWO_HALVES(T)                                                                           \
    template <>                                                                                    \
    struct alignas(4) Vector<T, 2> {                                                               \
        T elements[2];                                                                             \
                                                                                                   \
        Vector() = default;                                                                        \
        WT_INLINE Vector(T first, T second) : elements{first, second} {}                           \
        WT_INLINE Vector(T both) : elements{both, both} {}                                         \
        WT_INLINE T &operator[](int e) { return elements[e]; }                                     \
        WT_INLINE T operator[](int e) const { return elements[e]; }                                \
                                                                                                   \
        WT_ON_BOTH_HALVES(+, "add.rn." #T "x2")                                                    \
        WT_ON_BOTH_HALVES(-, "sub.rn." #T "x2")                                                    \
        WT_ON_BOTH_HALVES(*, "mul.rn." #T "x2")                                                    \
                                                                                                   \
        friend WT_INLINE Vector fused(Vector x, Vector y, Vector z) {                              \
            u32 word;                                                                              \
            asm("fma.rn." #T "x2 %0, %1, %2, %3;"                                                  \
                : "=r"(word)                                                                       \
                : "r"(bits_as<u32>(x)), "r"(bits_as<u32>(y)), "r"(bits_as<u32>(z)));               \
            return bits_as<Vector>(word);                                                          \
        }                                                                                          \
    }

WT_TWO_HALVES(f16);
WT_TWO_HALVES(bf16);
