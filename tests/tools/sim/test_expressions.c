// Compiled arithmetic gives the same bits on the simulator as on the host.
#include <dlfcn.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tests/tools/sim/rig.h"

enum { SAMPLES = 1024, UNIFORM_SAMPLES = 128, MAX_EXPRESSIONS = 256 };

static uint64_t inputs[SAMPLES][3], expected[SAMPLES * MAX_EXPRESSIONS];
static const char *(*name_of)(unsigned index);
static unsigned count;

// Random bits, small integers, numbers near 1 in each format, and the formats' edges.
static uint64_t interesting_bits(void) {
    static const uint64_t edges[] = {
        0,          1,          UINT64_MAX, 1ULL << 63, 0x80000000,     0x7fffffff,
        0x8000,     0x7fff,     0x7c00,     0x7bff,     0x7f800000,     0xff800000,
        0x7f7fffff, 0x00800000, 0x3f808000, 0x477ff000, 0x7ffULL << 52, 1ULL << 52};
    uint64_t bits = (uint64_t)rig_random() << 32 | rig_random();
    switch (rig_random() % 5) {
    case 0:
        return edges[bits % COUNT(edges)];
    case 1:
        return bits >> rig_random() % 64;
    case 2:
        return (bits & 0x80ff8fff83ff8fff) | 0x4000400040004000;
    default:
        return bits;
    }
}

static int evaluate_on_host(void **state) {
    (void)state;
    const char *path = test_scratch_path("expressions.so");
    test_result built = test_shell(
        "clang-22 -x c++ -O1 -fexcess-precision=16 -ffp-contract=off -shared -fPIC '%s' -o '%s' -lm --rtlib=compiler-rt",
        test_source_path("tests/tools/sim/kernels/expressions.hip"), path);
    assert_string_equal(built.err, "");
    void *library = dlopen(path, RTLD_NOW);
    assert_non_null(library);
    void (*on_host)(uint64_t *, const uint64_t *) = dlsym(library, "on_host");
    name_of = dlsym(library, "name_of");
    while (name_of(count))
        count++;
    assert_in_range(count, 100, MAX_EXPRESSIONS);
    for (size_t sample = 0; sample < SAMPLES; sample++) {
        for (size_t i = 0; i < 3; i++)
            inputs[sample][i] = interesting_bits();
        on_host(&expected[sample * count], inputs[sample]);
    }
    return 0;
}

static unsigned count_differences(const uint64_t *results, size_t samples, const char *kernel) {
    unsigned differences = 0;
    for (unsigned i = 0; i < count; i++) {
        for (size_t sample = 0, at = i; sample < samples; sample++, at += count) {
            if (results[at] == expected[at])
                continue;
            const uint64_t *in = inputs[sample];
            print_error("%s: %s of %" PRIx64 ", %" PRIx64 ", %" PRIx64 " is %" PRIx64
                        ", not %" PRIx64 "\n",
                        kernel, name_of(i), in[0], in[1], in[2], results[at], expected[at]);
            differences++;
            break;
        }
    }
    return differences;
}

static void device_and_host_agree(void **state) {
    const char *target = *state;
    const struct {
        const char *name;
        unsigned workgroups, threads;
    } kernels[] = {{"by_thread", SAMPLES / 64, 64}, {"by_workgroup", UNIFORM_SAMPLES, 1}};
    hipModule_t module = NULL;
    void *in = NULL, *out = NULL, *parameters[] = {&out, &in};
    const wtsim_api *sim = rig_reset(target);
    assert_hip(hipModuleLoad(&module, rig_compile("expressions.hip", target, "")));
    assert_hip(hipHostMalloc(&in, sizeof inputs, 0));
    assert_hip(hipHostMalloc(&out, sizeof expected, 0));
    memcpy(in, inputs, sizeof inputs);
    unsigned differences = 0;
    for (size_t i = 0; i < COUNT(kernels); i++) {
        hipFunction_t function = NULL;
        memset(out, 0xee, sizeof expected);
        assert_hip(hipModuleGetFunction(&function, module, kernels[i].name));
        assert_hip(hipModuleLaunchKernel(function, kernels[i].workgroups, 1, 1, kernels[i].threads,
                                         1, 1, 0, NULL, parameters, NULL));
        if (hipDeviceSynchronize()) {
            print_error("%s\n", sim->last_fault());
            differences++;
        } else {
            differences += count_differences(
                out, (size_t)kernels[i].workgroups * kernels[i].threads, kernels[i].name);
        }
    }
    assert_hip(hipHostFree(in));
    assert_hip(hipHostFree(out));
    assert_hip(hipModuleUnload(module));
    assert_int_equal(differences, 0);
}

int main(void) {
    struct CMUnitTest tests[COUNT(rig_targets)];
    for (size_t i = 0; i < COUNT(tests); i++)
        tests[i] =
            (struct CMUnitTest){.name = test_format("device_and_host_agree_on_%s", rig_targets[i]),
                                .test_func = device_and_host_agree,
                                .initial_state = (void *)rig_targets[i]};
    return cmocka_run_group_tests(tests, evaluate_on_host, NULL);
}
