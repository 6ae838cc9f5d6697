// Runs a kernel that was compiled when this program was built.
#include <stdio.h>
#include <stdlib.h>

#include <hip/hip_runtime_api.h>

#include "kernels.h"

static void check(int failed, const char *message) {
    if (failed) {
        fprintf(stderr, "%s\n", message);
        exit(1);
    }
}

static void *on_device(const void *host, size_t bytes) {
    void *device = NULL;
    check(hipMalloc(&device, bytes), "hipMalloc failed");
    if (host)
        check(hipMemcpy(device, host, bytes, hipMemcpyHostToDevice), "hipMemcpy failed");
    return device;
}

int main(void) {
    kernels_error error;
    check(kernels_load(0, &error), error.message);

    const float a[2][3] = {{1, 2, 3}, {4, 5, 6}}, b[2][3] = {{1, 0, 1}, {0, -1, 0}};
    const float bias[2] = {10, 3};
    float d[2][2];
    void *memory[] = {on_device(a, sizeof a), on_device(b, sizeof b), on_device(bias, sizeof bias),
                      on_device(NULL, sizeof d)};
    const kernels_linear_args args = {
        .m = 2, .n = 2, .k = 3, .a = memory[0], .b = memory[1], .bias = memory[2], .d = memory[3]};

    // One workspace serves every problem up to this size.
    size_t bytes = 0;
    check(kernels_linear_workspace_bound(0, &args, &bytes, &error), error.message);
    void *workspace = bytes ? on_device(NULL, bytes) : NULL;
    check(kernels_linear_launch(0, &args, workspace, bytes, NULL, &error), error.message);

    check(hipMemcpy(d, args.d, sizeof d, hipMemcpyDeviceToHost), "the kernel failed");
    printf("%g %g\n%g %g\n", d[0][0], d[0][1], d[1][0], d[1][1]);

    for (int i = 0; i < 4; i++)
        check(hipFree(memory[i]), "hipFree failed");
    check(hipFree(workspace), "hipFree failed");
    kernels_unload();
    return 0;
}
