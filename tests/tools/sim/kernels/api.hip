// Kernels for the tests of HIP's API.
#include "device.hip"

KERNEL add(u32 *to, char times, unsigned long long index) {
    to[index] += times * 10;
}

// The sizes come from hidden arguments and from the dispatch packet.
KERNEL identify(u32 *out) {
    u32 x = THREAD, y = __builtin_amdgcn_workitem_id_y(), z = __builtin_amdgcn_workitem_id_z();
    u32 thread =
        x + __builtin_amdgcn_workgroup_size_x() * (y + __builtin_amdgcn_workgroup_size_y() * z);
    u32 group =
        WORKGROUP + 2 * (__builtin_amdgcn_workgroup_id_y() + 3 * __builtin_amdgcn_workgroup_id_z());
    out[group * 105 + thread] =
        group << 20 | __builtin_amdgcn_grid_size_z() << 12 | z << 8 | y << 4 | x;
}
