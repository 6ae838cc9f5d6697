// Stand-ins for kernels made elsewhere.
#define KERNEL extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, 128))) void

// Reads a hidden argument, the workgroup's size.
KERNEL add_scaled(float *y, const float *x, float factor, int count) {
    int index = __builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() +
                __builtin_amdgcn_workitem_id_x();
    if (index < count)
        y[index] += factor * x[index];
}

struct Mixed {
    long long *out;
    signed char tiny;
    unsigned short small;
    double wide;
    long long large;
};

KERNEL unpack(Mixed mixed) {
    mixed.out[0] = mixed.tiny;
    mixed.out[1] = mixed.small;
    mixed.out[2] = (long long)mixed.wide;
    mixed.out[3] = mixed.large;
}

// With two waves and no barrier this is a race.
KERNEL reverse(float *y, int has_barrier) {
    extern __attribute__((shared)) float staged[];
    int thread = __builtin_amdgcn_workitem_id_x();
    staged[thread] = y[thread];
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
    if (has_barrier)
        __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
    y[thread] = staged[127 - thread];
}
