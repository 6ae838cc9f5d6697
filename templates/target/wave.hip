#include "target/types.hip"

#define WT_KERNEL(threads, waves_per_simd)                                                         \
    extern "C" __attribute__((global, amdgpu_flat_work_group_size(threads, threads),               \
                              amdgpu_waves_per_eu(waves_per_simd))) void
#define WT_SHARED_BYTES(name, bytes) static __attribute__((shared, aligned(16))) char name[bytes]

// Opaque, so that what is derived from it is computed where it is used. Otherwise the compiler
// hoists it all out of the outer loops and keeps it in registers throughout the main loop.
WT_INLINE int thread_index() {
    int thread = __builtin_amdgcn_workitem_id_x();
    asm volatile("" : "+v"(thread));
    __builtin_assume(thread >= 0 && thread < THREADS);
    return thread;
}

WT_INLINE int lane_index() {
    return thread_index() % WAVE_SIZE;
}

// For a value that is the same in all lanes, where the compiler might keep it in each.
WT_INLINE int uniform(int value) {
    return __builtin_amdgcn_readfirstlane(value);
}

WT_INLINE int wave_index() {
    const int wave = uniform(__builtin_amdgcn_workitem_id_x() / WAVE_SIZE);
    __builtin_assume(wave >= 0 && wave < THREADS / WAVE_SIZE);
    return wave;
}

WT_INLINE u32 workgroup_index() {
    return __builtin_amdgcn_workgroup_id_y() * GRID_WIDTH + __builtin_amdgcn_workgroup_id_x();
}

// No instruction moves across this point.
WT_INLINE void pin() {
    __builtin_amdgcn_sched_barrier(0);
}

// The value is made here, and by itself: not further down, nor by a packed f32 instruction, which
// cannot run beside an MFMA.
template <class T>
WT_INLINE T settled(T value) {
    asm volatile("" : "+v"(value));
    return value;
}

// For sums that leave a loop. Without it, LLVM may hang or crash when compiling for gfx908.
template <class T>
WT_INLINE void keep_whole(T &sums) {
#if defined(__gfx908__)
    asm("" : "+a"(sums));
#endif
}

// When two waves of a SIMD are both ready, the more favoured one issues, or else the older.
template <int FAVOUR>
WT_INLINE void favour_wave() {
    __builtin_amdgcn_s_setprio(FAVOUR);
}

constexpr int ANY_LOADS = 63, NO_WAIT = -64;

// Waits for this wave's LDS accesses and for all but its latest PENDING loads, then for the other
// waves. The compiler does not know which reads a direct-to-LDS load feeds, so we do the counting.
template <int PENDING = ANY_LOADS>
WT_INLINE void barrier() {
    constexpr int vmcnt = smaller(PENDING, ANY_LOADS), any_exports = 7 << 4;
    pin();
    asm volatile("" ::: "memory");
    if constexpr (PENDING != NO_WAIT)
        __builtin_amdgcn_s_waitcnt(vmcnt % 16 | vmcnt / 16 << 14 | any_exports); // and lgkmcnt(0)
    __builtin_amdgcn_s_barrier();
    asm volatile("" ::: "memory");
    pin();
}
