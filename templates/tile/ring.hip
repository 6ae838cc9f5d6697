#include "sm_90/warpgroup.hip"
#include "tile/lds_array.hip"

// A place in the ring of LDS buffers. A buffer is full once its tiles have landed, and empty once
// every consumer has multiplied them. Lanes that read it themselves each say so, and otherwise one
// of each wave.
struct Ring {
    u32 stage = 0, lap = 0;

    WT_INLINE char *buffer() const { return lds + RING_START + stage * BUFFER_BYTES; }
    WT_INLINE Signal &full() const { return ((Signal *)(lds + SIGNALS_START))[stage]; }
    WT_INLINE Signal &empty() const { return (&full())[BUFFERS]; }
    WT_INLINE void wait_until_full() const { full().wait(lap); }
    WT_INLINE void wait_until_empty() const { empty().wait(lap ^ 1); }

    WT_INLINE void release() const {
        if (LANES_READ || is_elected())
            empty().arrive();
    }

    WT_INLINE void advance() {
        lap ^= stage == BUFFERS - 1;
        stage = stage == BUFFERS - 1 ? 0 : stage + 1;
    }
};

WT_INLINE void start_ring(int fillers) {
    if (thread_index() < BUFFERS) {
        const Ring own = {(u32)thread_index()};
        own.full().start(fillers);
        own.empty().start(LANES_READ ? THREADS : THREADS / WAVE_SIZE);
    }
    share_signals();
}
