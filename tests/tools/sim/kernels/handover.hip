// Workgroups that pass data to each other, with fences that the compiler writes.
#include "device.hip"

#define SCOPE __MEMORY_SCOPE_DEVICE

// Split-K's ending: the last workgroup to arrive adds up what all have written.
KERNEL last_one_sums(u32 *out, u32 *partial) {
    SHARED u32 arrived;
    partial[WORKGROUP * 128 + THREAD] = WORKGROUP + THREAD;
    synchronise();
    if (THREAD == 0)
        arrived = __scoped_atomic_fetch_add(&out[128], 1, ORDER, SCOPE);
    synchronise();
    if (arrived != 15)
        return;
    u32 sum = 0;
    for (u32 i = 0; i < 16; i++)
        sum += partial[i * 128 + THREAD];
    out[THREAD] = sum;
}

// Stream-K's: each waits for its neighbour, and the whole workgroup goes round the loop.
KERNEL chain(u32 *out, u32 *flags) {
    SHARED u32 ready;
    if (WORKGROUP > 0) {
        do {
            synchronise();
            if (THREAD == 0)
                ready = __scoped_atomic_load_n(&flags[WORKGROUP - 1], __ATOMIC_ACQUIRE, SCOPE);
            synchronise();
        } while (!ready);
    }
    out[THREAD] += WORKGROUP;
    synchronise();
    if (THREAD == 0)
        __scoped_atomic_store_n(&flags[WORKGROUP], 1, __ATOMIC_RELEASE, SCOPE);
}

// It finishes only if all 64 workgroups fit on the device together.
KERNEL all_meet(u32 *out, u32 *) {
    if (THREAD == 0) {
        __scoped_atomic_fetch_add(out, 1, __ATOMIC_RELAXED, SCOPE);
        while (__scoped_atomic_load_n(out, __ATOMIC_RELAXED, SCOPE) < 64)
            __builtin_amdgcn_s_sleep(1);
    }
    synchronise();
}

// Its count of tries makes every pass of the loop different.
KERNEL counts_tries(u32 *out, u32 *) {
    u32 tries = 0;
    if (THREAD == 0)
        __scoped_atomic_fetch_add(out, 1, __ATOMIC_RELAXED, SCOPE);
    while (__scoped_atomic_load_n(out, __ATOMIC_RELAXED, SCOPE) < 8)
        tries++;
    out[1 + WORKGROUP] = tries;
}
