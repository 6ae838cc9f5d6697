// Allocating, copying and filling memory.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "tools/sim/hip/stream.h"

static uint64_t bytes_available(int device) {
    uint64_t available = sim_chip_of(hip.devices[device].device.target.processor)->memory_bytes;
    const sim_allocation *allocation = NULL;
    for (size_t i = 0; (allocation = sim_allocation_at(i)); i++)
        if (allocation->device == device && !allocation->is_internal)
            available -= MIN(allocation->size, available);
    return available;
}

static hipError_t allocate(const char *call, void **pointer, size_t bytes, bool on_host) {
    static unsigned count;
    HIP_ENTER();
    HIP_TRY(hip_check_pointer(pointer));
    *pointer = NULL;
    HIP_TRY(hip_refuse_unless_relaxed(call));
    if (!bytes)
        return hipSuccess;
    uint64_t available = bytes_available(hip_current_device);
    if (!on_host && !hip.overcommits && bytes > available)
        return hip_fail(hipErrorOutOfMemory,
                        "%zu bytes are wanted, and device %d has %" PRIu64 " left", bytes,
                        hip_current_device, available);
    char name[32];
    snprintf(name, sizeof name, "allocation %u", ++count);
    const sim_allocation *allocation =
        sim_allocate(bytes, on_host ? SIM_ON_HOST : hip_current_device, name);
    if (!allocation)
        return hip_fail(hipErrorOutOfMemory, "the host cannot map %zu bytes", bytes);
    *pointer = (void *)(uintptr_t)allocation->address;
    return hipSuccess;
}

static hipError_t release(const char *call, void *pointer) {
    HIP_ENTER();
    if (!pointer)
        return hipSuccess;
    HIP_TRY(hip_refuse_unless_relaxed(call));
    sim_allocation *allocation = sim_find_allocation((uintptr_t)pointer, 1);
    if (!allocation || allocation->address != (uintptr_t)pointer || allocation->is_internal)
        return hip_fail(hipErrorInvalidValue, "%s: no allocation starts at %p", call, pointer);
    sim_free(allocation);
    return hipSuccess;
}

hipError_t hipMalloc(void **pointer, size_t bytes) {
    return allocate("hipMalloc", pointer, bytes, false);
}

hipError_t hipHostMalloc(void **pointer, size_t bytes, unsigned flags) {
    (void)flags; // all pinned memory is mapped and coherent here
    return allocate("hipHostMalloc", pointer, bytes, true);
}

hipError_t hipFree(void *pointer) {
    return release("hipFree", pointer);
}

hipError_t hipHostFree(void *pointer) {
    return release("hipHostFree", pointer);
}

hipError_t hipMemGetInfo(size_t *available, size_t *total) {
    HIP_ENTER();
    if (available)
        *available = bytes_available(hip_current_device);
    if (total)
        *total = sim_chip_of(hip.devices[hip_current_device].device.target.processor)->memory_bytes;
    return hipSuccess;
}

// As in HIP, the address says which side a pointer is on, whatever the direction claims.
static hipError_t find_bytes(const void *pointer, size_t size, uint8_t **bytes) {
    uint64_t address = (uintptr_t)pointer;
    const sim_allocation *allocation = sim_find_allocation(address, size);
    *bytes = allocation ? allocation->bytes + (address - allocation->address) : (uint8_t *)address;
    if (allocation ||
        (pointer && !sim_is_device_address(address) && !sim_find_allocation(address, 1)))
        return hipSuccess;
    return hip_fail(hipErrorInvalidValue, "out of bounds: %zu bytes at %p, %s", size, pointer,
                    sim_describe_address(address, size).text);
}

static hipError_t copy(const hip_work *work) {
    uint8_t *to = NULL, *from = NULL;
    HIP_TRY(find_bytes(work->to, work->bytes, &to));
    HIP_TRY(find_bytes(work->from, work->bytes, &from));
    memmove(to, from, work->bytes);
    return hipSuccess;
}

static hipError_t fill(const hip_work *work) {
    uint8_t *to = NULL;
    HIP_TRY(find_bytes(work->to, work->bytes, &to));
    if (!sim_find_allocation((uintptr_t)work->to, work->bytes))
        return hip_fail(hipErrorInvalidValue, "%p is not memory that HIP allocated", work->to);
    if (work->byte)
        memset(to, work->byte, work->bytes);
    else
        sim_clear(to, work->bytes);
    return hipSuccess;
}

static hipError_t submit(hipStream_t stream, hip_work work) {
    HIP_ENTER();
    HIP_TRY(hip_resolve_stream(&stream));
    return work.bytes ? hip_submit(stream, &work) : hipSuccess;
}

static hipError_t perform_now(const char *call, hip_work work) {
    HIP_ENTER();
    HIP_TRY(hip_refuse_in_any_capture(call, hipErrorStreamCaptureImplicit));
    HIP_TRY(hip_take_fault(hip_current_device));
    return work.bytes ? work.perform(&work) : hipSuccess;
}

hipError_t hipMemcpy(void *to, const void *from, size_t bytes, hipMemcpyKind kind) {
    (void)kind;
    return perform_now("hipMemcpy", (hip_work){copy, .to = to, .from = from, .bytes = bytes});
}

hipError_t hipMemcpyAsync(void *to, const void *from, size_t bytes, hipMemcpyKind kind,
                          hipStream_t stream) {
    (void)kind;
    return submit(stream, (hip_work){copy, .to = to, .from = from, .bytes = bytes});
}

hipError_t hipMemset(void *to, int byte, size_t bytes) {
    return perform_now("hipMemset", (hip_work){fill, .to = to, .byte = byte, .bytes = bytes});
}

hipError_t hipMemsetAsync(void *to, int byte, size_t bytes, hipStream_t stream) {
    return submit(stream, (hip_work){fill, .to = to, .byte = byte, .bytes = bytes});
}
