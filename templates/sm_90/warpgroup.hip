#include "sm_90/signal.hip"

// A warpgroup is four waves that multiply 64 rows together, straight from LDS. The last one of a
// workgroup, beyond its THREADS, holds the producers.
constexpr int WARPGROUP_THREADS = 4 * WAVE_SIZE, WARPGROUP_ROWS = 64;
constexpr int WARPGROUPS = THREADS / WARPGROUP_THREADS;

// Tells the compiler that all lanes have this value, which wgmma needs to know. All must call it.
WT_INLINE int agreed(int value) {
    return __shfl_sync(ALL_LANES, value, 0);
}

WT_INLINE int warpgroup_index() {
    return agreed(threadIdx.x / WARPGROUP_THREADS);
}

// Opaque, so that what is derived from it is not hoisted into the few registers that producers
// have.
WT_INLINE u32 producer_index() {
    u32 thread = threadIdx.x;
    asm volatile("" : "+r"(thread));
    return thread % WARPGROUP_THREADS;
}

WT_INLINE int producer_wave() {
    return agreed(threadIdx.x / WAVE_SIZE % 4);
}

WT_INLINE u32 workgroup_count() {
    return gridDim.x;
}

// Waits for the lanes of a wave, and holds in one of them.
WT_INLINE bool is_elected() {
    u32 elected;
    asm volatile("{.reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p;}"
                 : "=r"(elected));
    return elected;
}

// All waves start with as many registers. Producers then give some up, if others need more.
WT_INLINE void give_registers() {
    if constexpr (CONSUMER_REGISTERS > PRODUCER_REGISTERS)
        asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(PRODUCER_REGISTERS));
}

WT_INLINE void take_registers() {
    if constexpr (CONSUMER_REGISTERS > PRODUCER_REGISTERS)
        asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(CONSUMER_REGISTERS));
}

// Waits until what all producers have stored in LDS can be seen by wgmma.
WT_INLINE void publish_stores() {
    asm volatile("fence.proxy.async.shared::cta; bar.sync 2, %0;" ::"n"(WARPGROUP_THREADS)
                 : "memory");
}

// The copy engine and wgmma reach LDS by a way of their own, which no signal or barrier orders with
// lanes' accesses. This does, for the accesses that the lane has made or waited for.
WT_INLINE void order_with_engines() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// In LDS, the number of each 128 bytes flips that of the pieces in its rows.
template <class Op>
WT_INLINE u32 swizzled(u32 offset) {
    return offset ^ (offset >> 3 & (Op::ROW_BYTES - PIECE_BYTES));
}

// Names an operand's lines in LDS from `line` on, at one k. Its rows have 128 bytes.
template <class Op>
WT_INLINE u64 descriptor(const char *buffer, int line, int k) {
    constexpr u32 eight_rows = 8 * Op::ROW_BYTES, box = Op::DEPTH * Op::ROW_BYTES, swizzle_128 = 1;
    const int further =
        Op::ALONG_K ? k / Op::DEPTH * Op::LINES * Op::ROW_BYTES + k % Op::DEPTH * Op::BITS / 8
                    : k * Op::ROW_BYTES;
    const u32 start = (lds_address(buffer) + line * Op::ROW_BYTES) >> 4 & 0x3fff;
    return bits_as<u64>(Words<8>{start + ((Op::LDS_START + further) >> 4 | box >> 4 << 16),
                                 eight_rows >> 4 | swizzle_128 << 30});
}

// The four lanes of a row take turns at a piece's pairs of elements.
template <int BITS>
WT_INLINE Words<4> own_elements(Piece piece) {
    const u32 choice = BITS == 4 ? 0x40 + threadIdx.x % 4 * 0x11 : 0x10 + threadIdx.x % 4 * 0x22;
    return __byte_perm(__byte_perm(piece[0], piece[1], choice),
                       __byte_perm(piece[2], piece[3], choice), 0x5410);
}

// Products run in the background, in batches.
WT_INLINE void open_batch() {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

WT_INLINE void close_batch() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int PENDING>
WT_INLINE void wait_for_batches() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING) : "memory");
}

// Keeps the compiler from moving a use of these across the start or the end of a batch.
template <class T, int WIDTH, int N>
WT_INLINE void hold(Vector<T, WIDTH> (&vectors)[N]) {
    WT_UNROLL
    for (int i = 0; i < WIDTH * N; i++) {
        if constexpr (__is_same(T, f32))
            asm volatile("" : "+f"(vectors[i / WIDTH][i % WIDTH])::"memory");
        else
            asm volatile("" : "+r"(vectors[i / WIDTH][i % WIDTH])::"memory");
    }
}

// A lane gets two neighbouring columns of each fragment. The four lanes of a row trade them, so
// that each has all eight of one fragment in four.
template <class T, int N>
WT_INLINE void gather_columns(Vector<T, 2> (&sums)[N]) {
    WT_UNROLL
    for (int i = 0; i < 2 * N; i++) {
        const int bit = i / 4 % 2 + 1, pair = i / 2 % 2, e = i % 2;
        T &low = sums[i / 8 * 4 + pair * (3 - bit)][e];
        T &high = sums[i / 8 * 4 + pair * (3 - bit) + bit][e];
        const bool keeps_high = threadIdx.x & bit;
        const T traded = __shfl_xor_sync(ALL_LANES, keeps_high ? low : high, bit);
        low = keeps_high ? traded : low;
        high = keeps_high ? high : traded;
    }
}
