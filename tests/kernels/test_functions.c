// Each elementwise function keeps to its error bound, and the test prints how much of it is used.
// The simulator rounds exp2, log2, roots and reciprocals to nearest, where a GPU may give either
// neighbour of the true value. So the functions also run on the host, always given the farther one.
#include <dlfcn.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "gen/arithmetic.h"
#include "tests/tools/sim/rig.h"
#include "tools/reference/functions.h"

enum { COUNT = 1 << 15, THREADS = 256 };

// Result i of each function has the arguments x[i], x[i + 1] and x[i + 2].
static float x[COUNT + 2], results[WT_FUNCTION_COUNT][COUNT];

static const float specials[] = {
    0,        -0.0F,   NAN,      1,       -1,       INFINITY,     -INFINITY,     NAN,
    INFINITY, FLT_MAX, -FLT_MAX, FLT_MIN, -FLT_MIN, FLT_TRUE_MIN, -FLT_TRUE_MIN, 3,
    -3,       0.625F,  88.7F,    88.8F,   -87.4F,   -103.9F,      -104,          1 - 0x1p-24F,
};

// A third each: any bits at all, the range where activations bend, and the neighbours of 1.
static void draw_arguments(void) {
    for (int i = 0; i < COUNT + 2; i++) {
        uint32_t bits = rig_random();
        float spread = (float)(int32_t)bits * 0x1p-31F;
        memcpy(&x[i], &bits, sizeof bits);
        if (i % 3 == 1)
            x[i] = spread * (i % 4 ? 6 : 110);
        if (i % 3 == 2)
            x[i] = 1 + ldexpf(spread, -(i % 22));
    }
    memcpy(x, specials, sizeof specials);
}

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

static ref_estimate expected_at(wt_function function, int i) {
    if (function == WT_RELU_GRAD)
        return ref_exact(isnan(x[i]) ? NAN : (float)(x[i] > 0));
    if (function == WT_RSQRT && x[i] == 0) // here the zero's sign is known
        return ref_exact(1 / x[i]);
    ref_estimate arguments[] = {ref_exact(x[i]), ref_exact(x[i + 1]), ref_exact(x[i + 2])};
    return ref_call(WT_F32, function, arguments);
}

static void judge(const char *where, double worst[WT_FUNCTION_COUNT]) {
    for (wt_function f = 0; f < WT_FUNCTION_COUNT; f++) {
        for (int i = 0; i < COUNT; i++) {
            ref_estimate expected = expected_at(f, i);
            double got = results[f][i];
            if (got == expected.value || (isnan(got) && isnan(expected.value)))
                continue;
            double ratio = fabs(got - expected.value) / expected.error;
            if (!(ratio <= 1) || isinf(expected.error))
                fail_msg("%s: %s(%a) is %a, not %a to within %a", where, wt_functions[f].name, x[i],
                         got, expected.value, expected.error);
            if (fabs(got) >= FLT_MIN) // underflow has its own share of the bound
                worst[f] = fmax(worst[f], ratio);
        }
    }
}

static void sweep(const char *where, int rounds, void (*run)(void *), void *function) {
    double worst[WT_FUNCTION_COUNT] = {0};
    for (int round = 0; round < rounds; round++) {
        draw_arguments();
        run(function);
        judge(where, worst);
    }
    print_message("%s, %d arguments, share of the bound:", where, rounds * COUNT);
    for (int f = 0; f < WT_FUNCTION_COUNT; f++)
        if (worst[f] > 0)
            print_message(" %s %.2f", wt_functions[f].name, worst[f]);
    print_message("\n");
}

static void run_in_simulator(void *function) {
    void *in = NULL, *out = NULL, *parameters[] = {&out, &in};
    assert_hip(hipMalloc(&in, sizeof x));
    assert_hip(hipMalloc(&out, sizeof results));
    assert_hip(hipMemcpy(in, x, sizeof x, hipMemcpyHostToDevice));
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
        sweep(rig_targets[i], test_long() ? 128 : 1, run_in_simulator, function);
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
        apply(results[0], x, i);
}

static void bounds_hold_with_the_worst_rounding(void **state) {
    (void)state;
    const char *source = write_source(
        "host.hip", worst_hardware,
        "extern \"C\" void test(float *out, const float *x, int i) { own::apply(out, x, i); }");
    void *library =
        dlopen(compile(source, "-x c++ -Wno-ignored-attributes -shared -fPIC -lm"), RTLD_NOW);
    assert_non_null(library);
    sweep("worst rounding", test_long() ? 512 : 4, run_on_host, dlsym(library, "test"));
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
