#include "target/wave.hip"

WT_INLINE u32 lds_address(const void *in_lds) {
    return __cvta_generic_to_shared(in_lds);
}

// A counter in LDS. A phase ends when all its arrivals and the bytes that they announced have come.
struct Signal {
    u64 state;

    WT_INLINE void start(int arrivals) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(lds_address(this)),
                     "r"(arrivals));
    }

    WT_INLINE void arrive() {
        asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(lds_address(this))
                     : "memory");
    }

    WT_INLINE void announce(int bytes) {
        asm volatile(
            "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(lds_address(this)),
            "r"(bytes)
            : "memory");
    }

    // For the end of the latest phase of this parity. Phase -1 has ended from the start.
    WT_INLINE void wait(u32 parity) {
        asm volatile("{.reg .pred ended; again:"
                     "mbarrier.try_wait.parity.shared::cta.b64 ended, [%0], %1;"
                     "@!ended bra again;}" ::"r"(lds_address(this)),
                     "r"(parity)
                     : "memory");
    }
};

// Waits for all threads, which may then use the signals that were started before.
WT_INLINE void share_signals() {
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    __syncthreads();
}
