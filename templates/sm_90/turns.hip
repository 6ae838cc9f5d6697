#include "sm_90/warpgroup.hip"

// Two warpgroups take turns to start their products, so that one's other work hides behind the
// other's products. The first has the first turn, and the second the last.
struct Turns {
    static constexpr int FIRST_BARRIER = 3;
    const int own = warpgroup_index();

    WT_INLINE Turns() {
        if (own == 1)
            pass();
    }

    WT_INLINE void wait() const {
        if constexpr (WARPGROUPS == 2)
            asm volatile("bar.sync %0, %1;" ::"r"(FIRST_BARRIER + own), "n"(THREADS) : "memory");
    }

    WT_INLINE void pass() const {
        if constexpr (WARPGROUPS == 2)
            asm volatile("bar.arrive %0, %1;" ::"r"(FIRST_BARRIER + 1 - own), "n"(THREADS)
                         : "memory");
    }

    WT_INLINE void pass_last() const {
        if (own == 0)
            pass();
    }
};
