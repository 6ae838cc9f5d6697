// Compiles a kernel for device 0, and runs it once.
#include <stdio.h>
#include <stdlib.h>

#include <hip/hip_runtime_api.h>
#include <wavetile.h>

static const char spec[] = "in  a    f32[m,k]\n"
                           "in  b    f32[n,k]\n"
                           "in  bias f32[n]\n"
                           "out d    f32[m,n] = relu(dot(a, b) + bias)\n";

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
    // Once, at start-up.
    wt_error error;
    wt_context *context = wt_context_create(NULL, &error);
    check(!context, error.message);
    wt_kernel *kernel = wt_kernel_create(context, spec, NULL, &error);
    check(!kernel, error.message);
    check(wt_prepare(kernel, 0, "m=2 n=2 k=3", &error), error.message);

    const float a[2][3] = {{1, 2, 3}, {4, 5, 6}}, b[2][3] = {{1, 0, 1}, {0, -1, 0}};
    const float bias[2] = {10, 3};
    float d[2][2];
    void *tensors[] = {on_device(a, sizeof a), on_device(b, sizeof b), on_device(bias, sizeof bias),
                       on_device(NULL, sizeof d)};
    const wt_problem problem = {
        .size = sizeof problem,
        .sizes = (int64_t[]){2, 2, 3}, // m, n, k
        .size_count = 3,
        .tensors = (const void *const *)tensors, // in the spec's order
        .tensor_count = 4,
    };

    // For each problem.
    wt_choice choice;
    check(wt_select(kernel, 0, &problem, &choice, &error), error.message);
    void *workspace = choice.workspace_bytes ? on_device(NULL, choice.workspace_bytes) : NULL;
    check(wt_launch(&choice, &problem, workspace, NULL, &error), error.message);

    check(hipMemcpy(d, tensors[3], sizeof d, hipMemcpyDeviceToHost), "the kernel failed");
    printf("%g %g\n%g %g\n", d[0][0], d[0][1], d[1][0], d[1][1]);

    for (int i = 0; i < 4; i++)
        check(hipFree(tensors[i]), "hipFree failed");
    check(hipFree(workspace), "hipFree failed");
    wt_kernel_destroy(kernel);
    wt_context_destroy(context);
    return 0;
}
