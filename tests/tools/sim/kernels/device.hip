// What these kernels would otherwise take from HIP's headers.
#pragma once

#define KERNEL extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, 512))) void
#define DEVICE static inline __attribute__((device))
#define SHARED __attribute__((shared))
#define THREAD __builtin_amdgcn_workitem_id_x()
#define WORKGROUP __builtin_amdgcn_workgroup_id_x()

using u32 = unsigned;
template <class T, int N>
using vector = T __attribute__((ext_vector_type(N)));

DEVICE void synchronise() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
