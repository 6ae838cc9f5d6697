// A user's program with a bundle for sm_90, and a mock of the CUDA driver that checks how it is
// called. Device 0 is an sm_80, and device 1 an sm_90. Nothing is computed.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hopper.h"

#define CHECK(condition)                                                                           \
    ((condition) ? 0                                                                               \
                 : (fprintf(stderr, "line %d: %s\n%s\n", __LINE__, #condition, error.message),     \
                    exit(1), 1))

enum { FIRST_HANDLE = 100, NO_DEVICE = 100, OUT_OF_RESOURCES = 701 };

static hopper_error error;
static int init_result, launch_result, retained[2], modules, launches, depth;
static void *current;

// A function's handle points to the dynamic shared memory that it may have.
static int limits[64], function_count;

int cuInit(unsigned flags) {
    return CHECK(flags == 0) + init_result;
}
int cuGetErrorString(int code, const char **text) {
    *text = code == NO_DEVICE ? "none here" : "too much";
    return 0;
}
int cuDeviceGetCount(int *count) {
    *count = 2;
    return 0;
}
int cuDeviceGet(int *device, int index) {
    *device = FIRST_HANDLE + index;
    return 0;
}
int cuDeviceGetName(char *name, int bytes, int device) {
    snprintf(name, (size_t)bytes, "mock %d", device);
    return 0;
}
int cuDeviceGetAttribute(int *value, int attribute, int device) {
    *value = attribute == 16 ? 132 : attribute == 75 ? 8 + device - FIRST_HANDLE : 0;
    return 0;
}
int cuDevicePrimaryCtxRetain(void **context, int device) {
    *context = &retained[device - FIRST_HANDLE];
    retained[device - FIRST_HANDLE]++;
    return 0;
}
int cuDevicePrimaryCtxRelease_v2(int device) {
    return CHECK(depth == 0 && retained[device - FIRST_HANDLE]-- > 0);
}
int cuCtxPushCurrent_v2(void *context) {
    current = context;
    return CHECK(depth++ == 0 && *(int *)context > 0);
}
int cuCtxPopCurrent_v2(void **context) {
    *context = current;
    current = NULL;
    return CHECK(depth-- == 1);
}
int cuModuleLoadData(void **module, const void *image) {
    *module = &modules;
    modules++;
    return CHECK(current == &retained[1] && memcmp(image, "\177ELF", 4) == 0);
}
int cuModuleUnload(void *module) {
    return CHECK(current == &retained[1] && module == &modules && modules-- > 0);
}
int cuModuleGetFunction(void **function, void *module, const char *name) {
    *function = &limits[function_count++];
    return CHECK(function_count < 64 && module == &modules && strstr(name, "_gemm_bf16"));
}
int cuFuncSetAttribute(void *function, int attribute, int value) {
    *(int *)function = value;
    return CHECK(attribute == 8);
}
int cuTensorMapEncodeTiled(void *map) {
    return CHECK(current == &retained[1] && (uintptr_t)map % 64 == 0);
}
int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   void *stream, void **parameters, void **extra) {
    launches++;
    CHECK(grid_x * grid_y * grid_z > 0 && block_x * block_y * block_z % 32 == 0);
    CHECK(current == &retained[1] && stream == &launches && parameters && !extra);
    return CHECK((int)shared_bytes <= *(int *)function) + launch_result;
}

int main(void) {
    init_result = NO_DEVICE;
    CHECK(hopper_load(0, &error) == HOPPER_STATUS_NO_DEVICE);
    CHECK(strstr(error.message, "no NVIDIA GPU was found (none here)"));
    init_result = 0;
    CHECK(hopper_load(0, &error) == HOPPER_STATUS_BAD_REQUEST && retained[0] == 0);
    CHECK(strstr(error.message, "is mock 100 (sm_80), but hopper has code only for sm_90"));
    CHECK(!hopper_load(1, &error) && !hopper_load(1, &error) && retained[1] == 1 && modules > 0);

    hopper_gemm_bf16_args args = {.m = 4096, .n = 4096, .k = 4096};
    args.a = (void *)0x10000000;
    args.b = (void *)0x20000000;
    args.d = (void *)0x30000000;
    CHECK(!hopper_gemm_bf16_launch(1, &args, NULL, 0, &launches, &error) && launches == 1);
    launch_result = OUT_OF_RESOURCES;
    CHECK(hopper_gemm_bf16_launch(1, &args, NULL, 0, &launches, &error) ==
          HOPPER_STATUS_DEVICE_FAILED);
    CHECK(strstr(error.message, "cuLaunchKernel failed: too much (CUDA error 701)"));

    hopper_unload();
    return CHECK(depth == 0 && retained[1] == 0 && modules == 0);
}
