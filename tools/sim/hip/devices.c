// Devices and their properties.
#include <stdio.h>
#include <string.h>

#include "tools/sim/hip/stream.h"

// The release whose behaviour this follows, 6.3.
enum { RUNTIME_VERSION = 60300000 };

hipError_t hipInit(unsigned flags) {
    HIP_ENTER();
    return flags ? hip_fail(hipErrorInvalidValue, "hipInit takes no flags") : hipSuccess;
}

hipError_t hipRuntimeGetVersion(int *version) {
    HIP_LOCK();
    HIP_TRY(hip_check_pointer(version));
    *version = RUNTIME_VERSION;
    return hipSuccess;
}

hipError_t hipDriverGetVersion(int *version) {
    return hipRuntimeGetVersion(version);
}

hipError_t hipGetDeviceCount(int *count) {
    HIP_LOCK();
    HIP_TRY(hip_check_pointer(count));
    *count = hip.device_count;
    return hip_check_device(0);
}

hipError_t hipGetDevice(int *device) {
    HIP_ENTER();
    HIP_TRY(hip_check_pointer(device));
    *device = hip_current_device;
    return hipSuccess;
}

hipError_t hipSetDevice(int device) {
    HIP_LOCK();
    HIP_TRY(hip_check_device(device));
    hip_current_device = device;
    return hipSuccess;
}

hipError_t hipDeviceSynchronize(void) {
    HIP_ENTER();
    HIP_TRY(hip_refuse_in_any_capture("hipDeviceSynchronize", hipErrorStreamCaptureUnsupported));
    return hip_take_fault(hip_current_device);
}

// hipDeviceProp_t was laid out anew in ROCm 6.
typedef enum { OLD_LAYOUT, NEW_LAYOUT } layout;

typedef struct {
    int attribute;     // its hipDeviceAttribute_t
    size_t offsets[2]; // in each layout
    size_t size;
    uint64_t value;
} property;

// False once `index` is past the last.
static bool get_property(const sim_device *device, size_t index, property *found) {
    enum { MAX_THREADS = SIM_MAX_WAVES * SIM_LANES, SIMDS = 4 };
    const sim_chip *chip = sim_chip_of(device->target.processor);
    const property properties[] = {
        {84, {256, 288}, sizeof(size_t), chip->memory_bytes},
        {74, {264, 296}, sizeof(size_t), chip->lds_bytes},
        {87, {276, 308}, sizeof(int), SIM_LANES},
        {56, {280, 320}, sizeof(int), MAX_THREADS},
        {26, {284, 324}, sizeof(int), MAX_THREADS},
        {27, {288, 328}, sizeof(int), MAX_THREADS},
        {28, {292, 332}, sizeof(int), MAX_THREADS},
        {29, {296, 336}, sizeof(int), INT32_MAX},
        {30, {300, 340}, sizeof(int), UINT16_MAX},
        {31, {304, 344}, sizeof(int), UINT16_MAX},
        {5, {308, 348}, sizeof(int), chip->clock_khz},
        {63, {336, 388}, sizeof(int), device->compute_units},
        {19, {340, 616}, sizeof(int), chip->l2_bytes},
        {57, {344, 624}, sizeof(int), chip->max_waves_per_simd * SIMDS * SIM_LANES},
    };
    if (index < SIM_COUNT(properties))
        *found = properties[index];
    return index < SIM_COUNT(properties);
}

hipError_t hipDeviceGetAttribute(int *value, int attribute, int device) {
    HIP_LOCK();
    HIP_TRY(hip_check_device(device));
    HIP_TRY(hip_check_pointer(value));
    property p;
    for (size_t i = 0; get_property(&hip.devices[device].device, i, &p); i++) {
        if (p.attribute == attribute) {
            *value = p.value > INT32_MAX ? INT32_MAX : (int)p.value;
            return hipSuccess;
        }
    }
    return hip_fail(hipErrorInvalidValue, "the simulator lacks device attribute %d", attribute);
}

static hipError_t get_properties(char *properties, int index, layout which) {
    enum { NAME_BYTES = 256 };
    static const size_t sizes[] = {792, 1472}, target_offsets[] = {396, 1160};
    HIP_LOCK();
    HIP_TRY(hip_check_device(index));
    HIP_TRY(hip_check_pointer(properties));
    const sim_device *device = &hip.devices[index].device;
    memset(properties, 0, sizes[which]);
    snprintf(properties, NAME_BYTES, "Simulated %s",
             sim_chip_of(device->target.processor)->product);
    snprintf(properties + target_offsets[which], NAME_BYTES, "%s",
             co_target_format(device->target).text);
    property p;
    for (size_t i = 0; get_property(device, i, &p); i++)
        memcpy(properties + p.offsets[which], &p.value, p.size);
    return hipSuccess;
}

hipError_t hipGetDeviceProperties(void *properties, int device) {
    return get_properties(properties, device, OLD_LAYOUT);
}

hipError_t hipGetDevicePropertiesR0600(void *properties, int device) {
    return get_properties(properties, device, NEW_LAYOUT);
}
