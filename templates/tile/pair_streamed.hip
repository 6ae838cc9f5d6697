#include "tile/pair_source.hip"
#include "tile/stream.hip"

template <class X, class Y>
struct Stream<Pair<X, Y>> {
    static constexpr int LOAD_K = Stream<X>::LOAD_K;
    Stream<X> x;
    Stream<Y> y;

    WT_INLINE Stream(const Work &work) : x(work), y(work) {}
    WT_INLINE void load(int slice, i64 k, i64 end) { x.load(slice, k, end), y.load(slice, k, end); }

    WT_INLINE auto fragment(int slice, int i) const {
        return i < X::FRAGMENTS ? x.fragment(slice, i) : y.fragment(slice, i - X::FRAGMENTS);
    }

    WT_INLINE auto fragment_by_element(i64 k, int i) {
        return i < X::FRAGMENTS ? x.fragment_by_element(k, i)
                                : y.fragment_by_element(k, i - X::FRAGMENTS);
    }
};
