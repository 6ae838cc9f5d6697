#include "tile/lead.hip"
#include "tile/pair_source.hip"
#include "tile/read.hip"

template <class X, class Y>
struct Stager<Pair<X, Y>> {
    Stager<X> x;
    Stager<Y> y;

    WT_INLINE Stager(const Work &work, Run run) : x(work, run), y(work, run) {}
    WT_INLINE void fetch_lead() { x.fetch_lead(), y.fetch_lead(); }
    WT_INLINE void advance() { x.advance(), y.advance(); }
    WT_INLINE void land_scales() { x.land_scales(), y.land_scales(); }
    WT_INLINE void advance_scales() { x.advance_scales(), y.advance_scales(); }
    WT_INLINE int tiles_to_load() const { return x.tiles_to_load(); }
    WT_INLINE int cut_elements() const { return x.cut_elements() + y.cut_elements(); }

    WT_INLINE void refill(int pass, int buffer) {
        pass < X::PASSES ? x.refill(pass, buffer) : y.refill(pass - X::PASSES, buffer);
    }
};

template <class X, class Y>
WT_INLINE void copy_cut_elements(const Stager<Pair<X, Y>> &pair) {
    copy_cut_elements(pair.x);
    copy_cut_elements(pair.y);
}

template <class X, class Y>
struct Reader<Pair<X, Y>> {
    const Stager<Pair<X, Y>> &stager;
    const Reader<X> x = {stager.x};
    const Reader<Y> y = {stager.y};

    WT_INLINE auto read(int buffer, int fragment, int slice) const {
        return fragment < X::FRAGMENTS ? x.read(buffer, fragment, slice)
                                       : y.read(buffer, fragment - X::FRAGMENTS, slice);
    }
};
