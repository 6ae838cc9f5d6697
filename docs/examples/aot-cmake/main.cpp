// Runs a kernel that was compiled when this program was built, from C++ and with no workspace.
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

#include <hip/hip_runtime_api.h>

#include "kernels.h"

static void check(int failed, const char *message) {
    if (failed) {
        std::fprintf(stderr, "%s\n", message);
        std::exit(1);
    }
}

class DeviceFloats {
  public:
    DeviceFloats(std::initializer_list<float> values) {
        size_t bytes = values.size() * sizeof(float);
        check(hipMalloc(&memory, bytes), "hipMalloc failed");
        check(hipMemcpy(memory, values.begin(), bytes, hipMemcpyHostToDevice), "hipMemcpy failed");
    }
    DeviceFloats(const DeviceFloats &) = delete;
    ~DeviceFloats() { check(hipFree(memory), "hipFree failed"); }
    float *data() const { return static_cast<float *>(memory); }

  private:
    void *memory = nullptr;
};

int main() {
    kernels_error error;
    check(kernels_load(0, &error), error.message);

    DeviceFloats a{1, 2, 3, 4, 5, 6}, b{1, 0, 1, 0, -1, 0}, bias{10, 3}, d{0, 0, 0, 0};
    kernels_linear_args args{};
    args.m = args.n = 2;
    args.k = 3;
    args.a = a.data();
    args.b = b.data();
    args.bias = bias.data();
    args.d = d.data();
    check(kernels_linear_launch(0, &args, nullptr, 0, nullptr, &error), error.message);

    float result[4];
    check(hipMemcpy(result, d.data(), sizeof result, hipMemcpyDeviceToHost), "the kernel failed");
    std::printf("%g %g\n%g %g\n", result[0], result[1], result[2], result[3]);
    kernels_unload();
}
