#include "tile/source.hip"

template <class X, class Y>
struct Source<Pair<X, Y>, false> {
    const Source<X> x;
    const Source<Y> y;

    WT_INLINE Source(const Work &work) : x(work), y(work) {}
    WT_INLINE bool fits_window() const { return x.fits_window() && y.fits_window(); }
};
