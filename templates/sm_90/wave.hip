#include "target/types.hip"

// Addresses take more registers here than the planner counts, so its occupancy is not imposed.
#define WT_KERNEL(threads, waves_per_simd) extern "C" __global__ void __launch_bounds__(threads, 1)

// More than 48 KiB must come from the launch.
#define WT_SHARED_BYTES(name, bytes) extern __shared__ __align__(1024) char name[]

constexpr u32 ALL_LANES = ~0u;

WT_INLINE int thread_index() {
    return threadIdx.x;
}

// The matrix unit gives each line to four neighbouring threads, and the templates to lanes that
// are eight apart. So a lane's number is its thread's, with the two low bits moved to the top.
WT_INLINE int lane_index() {
    return threadIdx.x / 4 % 8 + threadIdx.x % 4 * 8;
}

WT_INLINE constexpr int thread_of_lane(int lane) {
    return (lane & 7) * 4 + (lane >> 3 & 3);
}

WT_INLINE int uniform(int value) {
    return value;
}

WT_INLINE int wave_index() {
    return threadIdx.x / WAVE_SIZE;
}

WT_INLINE u32 workgroup_index() {
    return blockIdx.y * GRID_WIDTH + blockIdx.x;
}

// The assembler orders instructions and registers itself, and takes no hints.
WT_INLINE void pin() {}

template <class T>
WT_INLINE T settled(T value) {
    return value;
}

template <class T>
WT_INLINE void keep_whole(T &) {}

template <bool FAVOURED>
WT_INLINE void favour_wave() {}

constexpr int ANY_LOADS = 0, NO_WAIT = 0;

// Waits for the THREADS threads that multiply. Producers, if there are any, take no part. Waves may
// come from different places in the code.
template <int PENDING = ANY_LOADS>
WT_INLINE void barrier() {
    asm volatile("barrier.sync 1, %0;" ::"n"(THREADS) : "memory");
}
