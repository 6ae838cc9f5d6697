#include "sm_90/signal.hip"

// Starts to copy the first `bytes` of a piece to LDS, and zeros for the rest. Both ends are
// aligned.
WT_INLINE void start_copy(char *to, const void *from, int bytes) {
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(lds_address(to)),
                 "l"(from), "r"(bytes)
                 : "memory");
}

// Counts as one arrival, once this lane's copies so far have landed.
WT_INLINE void arrive_after_copies(Signal &landed) {
    asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(lds_address(&landed))
                 : "memory");
}

WT_INLINE void finish_copies() {
    asm volatile("cp.async.wait_all;" ::: "memory");
}
