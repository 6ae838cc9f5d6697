// Each elementwise function keeps to its error bound, and the test prints how much of it is used.
// The simulator rounds exp2, log2, roots and reciprocals to nearest, where a GPU may give either
// neighbour of the true value. So the functions also run on the host, always given the farther one.
#include <dlfcn.h>
#include <string.h>

#include "gen/arithmetic.h"
#include "tests/kernels/bounds.h"
#include "tests/tools/sim/rig.h"

enum { THREADS = 256 };

static const char *write_source(const char *name, const char *before, const char *after) {
    const char *includes = "", *calls = "";
    for (int f = 0; f < WT_FUNCTION_COUNT; f++) {
        const wt_function_info *function = &wt_functions[f];
        includes = test_format("%s#include \"epilogue/%s.hip\"\n", includes, function->name);
        calls = test_format("%s    out[%d + i] = %s(%.*s);\n", calls, f * COUNT, function->name,
                            10 * function->arity - 2, "x[i + 0], x[i + 1], x[i + 2]");
    }
    // The emitter inlines each template once, which a guard stands in for.
    assert_int_equal(test_shell("cd '%s' && for file in */*.hip; do mkdir -p '%s'/${file%%/*} && "
                                "sed '1i #pragma once' $file >'%s'/$file; done",
                                test_source_path("templates"), test_scratch_path("."),
                                test_scratch_path("."))
                         .status,
                     0);
    const char *text = test_format(
        "%s\nnamespace own {\n%sWT_INLINE void apply(f32 *out, const f32 *x, int i) {\n%s}\n}\n%s\n",
        before, includes, calls, after);
    test_write_file(test_scratch_path(name), text, strlen(text));
    return test_scratch_path(name);
}

static const char *compile(const char *source, const char *options) {
    const char *path = test_format("%s.out", source);
    test_result built =
        test_shell("clang-22 %s -std=c++17 -O3 -ffp-contract=off -I'%s' '%s' -o '%s'", options,
                   test_scratch_path("."), source, path);
    assert_string_equal(built.err, "");
    return path;
}

static void run_in_simulator(void *function) {
    void *in = NULL, *out = NULL, *parameters[] = {&out, &in};
    assert_hip(hipMalloc(&in, sizeof swept));
    assert_hip(hipMalloc(&out, sizeof results));
    assert_hip(hipMemcpy(in, swept, sizeof swept, hipMemcpyHostToDevice));
    assert_hip(hipModuleLaunchKernel(function, COUNT / THREADS, 1, 1, THREADS, 1, 1, 0, NULL,
                                     parameters, NULL));
    assert_hip(hipMemcpy(results, out, sizeof results, hipMemcpyDeviceToHost));
    assert_hip(hipFree(in));
    assert_hip(hipFree(out));
}

static void bounds_hold_in_the_simulator(void **state) {
    (void)state;
    const char *source = write_source(
        "device.hip", "",
        test_format("extern \"C\" __attribute__((global)) void test(float *out, const float *x) {\n"
                    "    own::apply(out, x, __builtin_amdgcn_workgroup_id_x() * %d +\n"
                    "                       __builtin_amdgcn_workitem_id_x());\n}",
                    THREADS));
    for (int i = 0; i < WT_COUNT_OF(rig_targets); i++) {
        hipModule_t module = NULL;
        hipFunction_t function = NULL;
        rig_reset(rig_targets[i]);
        assert_hip(hipModuleLoad(
            &module, compile(source, test_format("-x hip --offload-arch=%s --cuda-device-only "
                                                 "--no-gpu-bundle-output -nogpuinc -nogpulib",
                                                 rig_targets[i]))));
        assert_hip(hipModuleGetFunction(&function, module, "test"));
        sweep_bounds(rig_targets[i], test_long() ? 128 : 1, rig_random, run_in_simulator, function);
        assert_hip(hipModuleUnload(module));
    }
}

static const char worst_hardware[] =
    "static float flush(float x) { return __builtin_fabsf(x) < 0x1p-126f ? 0 * x : x; }\n"
    "static float farther(double x) {\n"
    "    float near = (float)x;\n"
    "    if (near == x || !__builtin_isnormal(near)) return flush(near);\n"
    "    return flush(__builtin_nextafterf(near, x > near ? __builtin_inff() : -__builtin_inff()));\n"
    "}\n"
    "#define __builtin_amdgcn_exp2f(x) farther(__builtin_exp2(flush(x)))\n"
    "#define __builtin_amdgcn_logf(x) farther(__builtin_log2(flush(x)))\n"
    "#define __builtin_amdgcn_rcpf(x) farther(1.0 / flush(x))\n"
    "#define __builtin_amdgcn_sqrtf(x) farther(__builtin_sqrt(flush(x)))\n"
    "#define __builtin_amdgcn_rsqf(x) farther(1 / __builtin_sqrt(flush(x)))\n";

static void run_on_host(void *function) {
    void (*apply)(float *, const float *, int) = function;
    for (int i = 0; i < COUNT; i++)
        apply(results[0], swept, i);
}

static void bounds_hold_with_the_worst_rounding(void **state) {
    (void)state;
    const char *source = write_source(
        "host.hip", worst_hardware,
        "extern \"C\" void test(float *out, const float *x, int i) { own::apply(out, x, i); }");
    void *library =
        dlopen(compile(source, "-x c++ -Wno-ignored-attributes -shared -fPIC -lm"), RTLD_NOW);
    assert_non_null(library);
    sweep_bounds("worst rounding", test_long() ? 512 : 4, rig_random, run_on_host,
                 dlsym(library, "test"));
    dlclose(library);
}

// HIP's header and libc declare min, abs, exp and the like too.
static void the_names_do_not_clash_with_hip(void **state) {
    (void)state;
    const char *include = test_need("WAVETILE_TEST_HIP_INCLUDE");
    compile(write_source("program.hip", "#include <hip/hip_runtime.h>\n#include <cmath>",
                         "__global__ void test(float *out, float *x) { own::apply(out, x, 0); }"),
            test_format("-x hip --offload-arch=gfx942 -nogpuinc -nogpulib -c -Wall -isystem '%s'",
                        include));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bounds_hold_in_the_simulator),
        cmocka_unit_test(bounds_hold_with_the_worst_rounding),
        cmocka_unit_test(the_names_do_not_clash_with_hip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
