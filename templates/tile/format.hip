#include "target/types.hip"

// A format says how an operand's elements get from memory to the matrix unit. They may be recoded
// on their way into LDS and widened on their way out, and have scales. These go as they are.
template <class T>
struct Plain {
    using Element = T; // in memory and in LDS; for a packed type, a byte
    static constexpr int BITS = 8 * sizeof(T), STAGED_BITS = BITS;
    static constexpr bool WIDENED = false, SCALED = false, FOLDED = false;
    struct FragmentScales {};

    template <int ELEMENTS, class Stored>
    static WT_INLINE Stored recode(Stored words) {
        return words;
    }

    // What LDS holds for one element of a row that has `count`.
    static WT_INLINE T staged_at(const T *row, i64 index, i64 count) {
        return index < count ? row[index] : T{};
    }
};
