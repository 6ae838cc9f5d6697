#include "target/types.hip"

// Global memory serves a vector only at a multiple of its size, or of a piece. Elsewhere it goes
// element by element. The compiler would split a plain vector access to merge it with those.
template <int BYTES>
WT_INLINE Words<BYTES> load_aligned(const void *from) {
    Words<BYTES> to;
    if constexpr (BYTES == 16)
        asm volatile("ld.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                     : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                     : "l"(from)
                     : "memory");
    else if constexpr (BYTES == 8)
        asm volatile("ld.global.v2.u32 {%0, %1}, [%2];"
                     : "=r"(to[0]), "=r"(to[1])
                     : "l"(from)
                     : "memory");
    else
        asm volatile("ld.global.u32 %0, [%1];" : "=r"(to[0]) : "l"(from) : "memory");
    return to;
}

template <int BYTES>
WT_INLINE void store_aligned(void *to, Words<BYTES> from) {
    if constexpr (BYTES == 16)
        asm volatile("st.global.v4.u32 [%4], {%0, %1, %2, %3};" ::"r"(from[0]), "r"(from[1]),
                     "r"(from[2]), "r"(from[3]), "l"(to)
                     : "memory");
    else if constexpr (BYTES == 8)
        asm volatile("st.global.v2.u32 [%2], {%0, %1};" ::"r"(from[0]), "r"(from[1]), "l"(to)
                     : "memory");
    else
        asm volatile("st.global.u32 [%1], %0;" ::"r"(from[0]), "l"(to) : "memory");
}

template <class T, int N>
struct InPieces {
    static constexpr int BYTES = alignof(Vector<T, N>), COUNT = sizeof(Vector<T, N>) / BYTES;
    static constexpr bool IS_WORTHWHILE = N > 1 && BYTES >= 4;
    Words<BYTES> of[COUNT];
};

template <int N, class T>
WT_INLINE Vector<T, N> load_vector(const T *from) {
    using Pieces = InPieces<T, N>;
    Vector<T, N> values;
    const auto load_elements = [&] {
        WT_UNROLL
        for (int e = 0; e < N; e++)
            values[e] = from[e];
        return values;
    };
    if constexpr (Pieces::IS_WORTHWHILE) {
        // Both ways end in words. Elements would be taken apart at once, and so be waited for.
        Pieces pieces;
        if (__builtin_expect((u64)from % Pieces::BYTES == 0, true)) {
            WT_UNROLL
            for (int i = 0; i < Pieces::COUNT; i++)
                pieces.of[i] = load_aligned<Pieces::BYTES>((const char *)from + i * Pieces::BYTES);
        } else {
            pieces = bits_as<Pieces>(load_elements());
        }
        return bits_as<Vector<T, N>>(pieces);
    } else {
        return load_elements();
    }
}

template <int N, class T>
WT_INLINE void store_vector(T *to, Vector<T, N> values) {
    using Pieces = InPieces<T, N>;
    if constexpr (Pieces::IS_WORTHWHILE) {
        Pieces pieces = bits_as<Pieces>(values);
        if (__builtin_expect((u64)to % Pieces::BYTES == 0, true)) {
            WT_UNROLL
            for (int i = 0; i < Pieces::COUNT; i++)
                store_aligned<Pieces::BYTES>((char *)to + i * Pieces::BYTES, pieces.of[i]);
            return;
        }
        // Taking the elements back out lets one instruction round each pair of them.
        WT_UNROLL
        for (int i = 0; i < sizeof pieces / 4; i++)
            asm("" : "+r"(pieces.of[i * 4 / Pieces::BYTES][i % (Pieces::BYTES / 4)]));
        values = bits_as<Vector<T, N>>(pieces);
    }
    WT_UNROLL
    for (int e = 0; e < N; e++)
        to[e] = values[e];
}
