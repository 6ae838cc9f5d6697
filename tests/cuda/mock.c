#include "tests/cuda/mock.h"

#include <elf.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_VALUE = 1, NOT_INITIALISED = 3, NO_DEVICE = 100, BAD_IMAGE = 200, NO_CONTEXT = 201 };
enum { DEVICES = 3, USUAL_LDS = 48 << 10, MOST_LDS = 227 << 10 };

typedef struct {
    int device, count;
    int lds_limits[4]; // a function is the address of one
} module;

mock_state mock;
static bool initialised;
static int primary_contexts[DEVICES] = {0, 1, 2};

static int current(void) {
    return mock.depth ? mock.contexts[mock.depth - 1] : -1;
}

static int in_context(void) {
    return mock.depth ? 0 : NO_CONTEXT;
}

// NOLINTBEGIN(misc-use-internal-linkage): the runtime finds these by name
#define DRIVER(name, ...)                                                                          \
    int name(__VA_ARGS__);                                                                         \
    int name(__VA_ARGS__)

DRIVER(cuInit, unsigned flags) {
    initialised = !flags && !getenv("MOCK_NO_GPU");
    return initialised ? 0 : NO_DEVICE;
}

DRIVER(cuGetErrorString, int code, const char **text) {
    *text = code == NO_DEVICE ? "no CUDA-capable device is detected" : "a rule was broken";
    return 0;
}

DRIVER(cuDriverGetVersion, int *version) {
    *version = 12040;
    return 0;
}

DRIVER(cuDeviceGetCount, int *count) {
    *count = DEVICES;
    return initialised ? 0 : NOT_INITIALISED;
}

DRIVER(cuDeviceGet, int *device, int index) {
    *device = index;
    return initialised ? 0 : NOT_INITIALISED;
}

DRIVER(cuDeviceGetName, char *name, int bytes, int device) {
    snprintf(name, (size_t)bytes, "Mock %s", device < 2 ? "H100" : "A100");
    return 0;
}

DRIVER(cuDeviceGetAttribute, int *value, int attribute, int device) {
    *value = attribute == 16 ? 114 : attribute == 75 ? 9 - device / 2 : 0;
    return 0;
}

DRIVER(cuDevicePrimaryCtxRetain, int **context, int device) {
    *context = &primary_contexts[device];
    return 0;
}

DRIVER(cuCtxPushCurrent_v2, const int *context) {
    mock.contexts[mock.depth++] = *context;
    return 0;
}

DRIVER(cuCtxPopCurrent_v2, int **context) {
    if (!mock.depth)
        return NO_CONTEXT;
    *context = &primary_contexts[mock.contexts[--mock.depth]];
    return 0;
}

DRIVER(cuCtxSetCurrent, const int *context) {
    mock.depth -= mock.depth > 0;
    return cuCtxPushCurrent_v2(context);
}

DRIVER(cuCtxGetDevice, int *device) {
    *device = current();
    return in_context();
}

DRIVER(cuCtxSynchronize, void) {
    return in_context();
}

DRIVER(cuMemAlloc_v2, void **pointer, size_t bytes) {
    return mock.depth ? posix_memalign(pointer, 256, bytes) : NO_CONTEXT;
}

DRIVER(cuMemFree_v2, void *pointer) {
    free(pointer);
    return in_context();
}

DRIVER(cuMemcpy, void *to, const void *from, size_t bytes) {
    memcpy(to, from, bytes);
    return in_context();
}

DRIVER(cuMemsetD8_v2, void *to, unsigned char byte, size_t bytes) {
    memset(to, byte, bytes);
    return in_context();
}

DRIVER(cuModuleLoadData, module **result, const Elf64_Ehdr *image) {
    if (!mock.depth || image->e_machine != EM_CUDA)
        return mock.depth ? BAD_IMAGE : NO_CONTEXT;
    *result = calloc(1, sizeof **result);
    if (!*result)
        abort();
    (*result)->device = current();
    mock.modules++;
    return 0;
}

DRIVER(cuModuleUnload, module *loaded) {
    mock.modules -= loaded->device == current();
    free(loaded);
    return 0;
}

DRIVER(cuModuleGetFunction, int **function, module *loaded, const char *name) {
    *function = &loaded->lds_limits[loaded->count++];
    **function = USUAL_LDS;
    return strncmp(name, "wt", 2) == 0 ? 0 : INVALID_VALUE;
}

DRIVER(cuFuncSetAttribute, int *function, int attribute, int value) {
    *function = value;
    return attribute == 8 && value <= MOST_LDS ? 0 : INVALID_VALUE;
}

DRIVER(cuLaunchKernel, const int *function, unsigned x, unsigned y, unsigned z, unsigned block_x,
       unsigned block_y, unsigned block_z, unsigned lds_bytes, void *stream, void **parameters,
       void **extra) {
    if (!x || !y || !z || block_x * block_y * block_z > 1024 || (int)lds_bytes > *function || extra)
        return INVALID_VALUE;
    mock.launches++;
    if (mock.on_launch)
        mock.on_launch(current(), lds_bytes, stream, parameters);
    return in_context();
}

DRIVER(cuTensorMapEncodeTiled, mock_map *map, int type, uint32_t rank, const void *address,
       const uint64_t *extents, const uint64_t *stride_bytes, const uint32_t *box,
       const uint32_t *steps, int interleave, int swizzle, int promotion, int fill) {
    *map = (mock_map){.address = address, .rank = rank, .type = type, .swizzle = swizzle};
    bool valid = (uintptr_t)map % 64 == 0 && !interleave && promotion <= 3 && !fill;
    for (uint32_t i = 0; i < rank; i++) {
        valid &= steps[i] == 1 && box[i] >= 1 && box[i] <= 256;
        map->extents[i] = extents[i];
        map->box[i] = box[i];
        if (i > 0)
            map->stride_bytes[i - 1] = stride_bytes[i - 1];
    }
    return valid ? 0 : INVALID_VALUE;
}

// Each event holds a count of launches, which take a millisecond each.

DRIVER(cuEventCreate, int **event, unsigned flags) {
    *event = malloc(sizeof **event);
    return flags ? INVALID_VALUE : in_context();
}

DRIVER(cuEventRecord, int *event, void *stream) {
    *event = mock.launches;
    return stream ? INVALID_VALUE : 0;
}

DRIVER(cuEventElapsedTime, float *milliseconds, const int *from, const int *to) {
    *milliseconds = (float)(*to - *from);
    return 0;
}

DRIVER(cuEventDestroy_v2, int *event) {
    free(event);
    return 0;
}
// NOLINTEND(misc-use-internal-linkage)
