// HIP's API: devices, memory, launches, streams, events and graphs.
#include <pthread.h>
#include <string.h>
#include <sys/resource.h>

#include "tests/tools/sim/rig.h"

typedef struct {
    hipModule_t module;
    hipFunction_t function;
    uint32_t *words;
} adder;

enum { WORDS = 4 };

static adder open_adder(const char *target) {
    adder a = {0};
    assert_hip(
        hipModuleLoadData(&a.module, test_read_file(rig_compile("api.hip", target, ""), NULL)));
    assert_hip(hipModuleGetFunction(&a.function, a.module, "add"));
    assert_hip(hipMalloc((void **)&a.words, WORDS * sizeof *a.words));
    return a;
}

static void close_adder(adder a) {
    assert_hip(hipFree(a.words));
    assert_hip(hipModuleUnload(a.module));
}

static hipError_t add(adder a, char times, uint64_t index, hipStream_t stream) {
    return hipModuleLaunchKernel(a.function, 1, 1, 1, 1, 1, 1, 0, stream,
                                 (void *[]){&a.words, &times, &index}, NULL);
}

static uint32_t word(adder a, uint64_t index) {
    uint32_t value = 0;
    assert_hip(hipMemcpy(&value, a.words + index, sizeof value, hipMemcpyDeviceToHost));
    return value;
}

static const char *fault(void) {
    return wtsim_get_api()->last_fault();
}

static void devices_describe_themselves_in_both_layouts(void **state) {
    (void)state;
    const wtsim_api *sim = rig_reset("gfx90a:xnack+, gfx950@80");
    _Alignas(8) char properties[2048];
    int value = 0;
    assert_hip(hipGetDeviceCount(&value));
    assert_int_equal(value, 2);
    assert_hip(hipGetDeviceProperties(properties, 0));
    assert_string_equal(properties + 396, "gfx90a:sramecc+:xnack+");
    assert_memory_equal(properties + 336, &(int){110}, sizeof(int));
    assert_hip(hipGetDevicePropertiesR0600(properties, 1));
    assert_string_equal(properties, "Simulated MI355X");
    assert_string_equal(properties + 1160, "gfx950:sramecc+:xnack-");
    assert_memory_equal(properties + 388, &(int){80}, sizeof(int));
    assert_hip(hipDeviceGetAttribute(&value, 74, 1));
    assert_int_equal(value, 160 * 1024);
    assert_int_equal(hipSetDevice(2), hipErrorInvalidDevice);
    assert_int_equal(hipGetLastError(), hipErrorInvalidDevice);
    assert_int_equal(hipGetLastError(), hipSuccess);

    assert_false(sim->set_devices("gfx1100"));
    assert_contains(fault(), "gfx1100");
    assert_false(sim->set_devices("gfx942@0"));
    rig_reset("");
    assert_int_equal(hipGetDeviceCount(&value), hipErrorNoDevice);
    assert_int_equal(value, 0);
}

static void *read_device(void *device) {
    hipGetDevice(device);
    return NULL;
}

static void modules_streams_and_memory_belong_to_one_device(void **state) {
    (void)state;
    rig_reset("gfx90a,gfx942,gfx942");
    adder first = open_adder("gfx90a");
    hipStream_t stream = NULL;
    hipModule_t module = NULL;
    hipFunction_t function = NULL;
    assert_hip(hipStreamCreate(&stream));
    assert_hip(hipSetDevice(1));
    assert_int_equal(hipModuleLoad(&module, rig_compile("api.hip", "gfx90a", "")),
                     hipErrorNoBinaryForGpu);
    assert_contains(fault(), "is for gfx90a, and device 1 is gfx942");
    adder second = open_adder("gfx942");
    assert_int_equal(add(second, 1, 0, stream), hipErrorInvalidDevice);
    assert_int_equal(add(first, 1, 0, stream), hipErrorInvalidHandle);
    assert_hip(add(second, 2, 0, NULL));
    assert_int_equal(word(second, 0), 20);

    pthread_t thread;
    int device = -1;
    pthread_create(&thread, NULL, read_device, &device);
    pthread_join(thread, NULL);
    assert_int_equal(device, 0);

    assert_hip(add((adder){.function = second.function, .words = first.words}, 1, 0, NULL));
    assert_hip(hipSetDevice(2));
    assert_hip(hipDeviceSynchronize());
    assert_hip(hipSetDevice(1));
    assert_int_equal(hipDeviceSynchronize(), hipErrorLaunchFailure);
    assert_contains(fault(), "which is on device 0");
    assert_hip(hipSetDevice(2));
    assert_int_equal(hipModuleGetFunction(&function, second.module, "add"), hipErrorInvalidDevice);
    assert_int_equal(add(second, 1, 0, NULL), hipErrorInvalidDevice);
    assert_hip(hipStreamDestroy(stream));
    close_adder(first);
    close_adder(second);
}

static long peak_kibibytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void memory_is_sparse_and_exact(void **state) {
    (void)state;
    rig_reset("gfx942");
    adder a = open_adder("gfx942"), large = a;
    const uint64_t count = 5ULL << 30;
    long before = peak_kibibytes();
    assert_hip(hipMalloc((void **)&large.words, count * 4));
    assert_hip(add(large, 1, count - 1, NULL));
    assert_hip(hipMemset(large.words, 0, count * 4 - 3));
    assert_hip(add(large, 3, count - 1, NULL));
    assert_int_equal(word(large, count - 1), 30);
    assert_int_equal(word(large, (count - 1) % (1U << 30)), 0);
    assert_in_range(peak_kibibytes() - before, 0, 64 << 10);

    assert_hip(add(large, 1, count, NULL));
    assert_int_equal(hipStreamSynchronize(NULL), hipErrorIllegalAddress);
    assert_contains(fault(), "4 bytes past the end");
    assert_contains(fault(), "api.hip:5");
    assert_hip(hipDeviceSynchronize());

    char bytes[32];
    void *more = NULL;
    assert_int_equal(hipMemcpy(bytes, a.words, 17, hipMemcpyDeviceToHost), hipErrorInvalidValue);
    assert_int_equal(hipMalloc(&more, 180ULL << 30), hipErrorOutOfMemory);
    assert_int_equal(hipFree(large.words + 1), hipErrorInvalidValue);
    assert_hip(hipFree(large.words));
    assert_int_equal(hipMemcpy(bytes, large.words, 4, hipMemcpyDeviceToHost), hipErrorInvalidValue);
    assert_hip(add(large, 1, 0, NULL));
    assert_int_equal(hipDeviceSynchronize(), hipErrorIllegalAddress);
    close_adder(a);
}

static void every_thread_knows_its_place(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(rig_targets); i++) {
        rig_reset(rig_targets[i]);
        adder a = open_adder(rig_targets[i]);
        uint32_t *out = NULL;
        assert_hip(hipModuleGetFunction(&a.function, a.module, "identify"));
        assert_hip(hipHostMalloc((void **)&out, sizeof *out * 12 * 105, 0));
        assert_hip(
            hipModuleLaunchKernel(a.function, 2, 3, 2, 7, 5, 3, 0, NULL, (void *[]){&out}, NULL));
        assert_hip(hipDeviceSynchronize());
        for (uint32_t at = 0, t = 0; at < 12 * 105; t = ++at % 105)
            assert_int_equal(out[at],
                             at / 105 << 20 | 6 << 12 | t / 35 << 8 | t / 7 % 5 << 4 | t % 7);
        assert_hip(hipHostFree(out));
        close_adder(a);
    }
}

static void bad_launches_are_refused(void **state) {
    (void)state;
    rig_reset("gfx942");
    adder a = open_adder("gfx942");
    struct {
        uint32_t *to;
        char times;
        uint64_t index;
    } packed = {a.words, 4, 1};
    size_t size = sizeof packed;
    void *extra[] = {(void *)1, &packed, (void *)2, &size, (void *)3};
    static const unsigned launches[][5] = {
        {0, 1, 1, 0, hipErrorInvalidConfiguration},
        {1, 65536, 1, 0, hipErrorInvalidConfiguration},
        {1U << 26, 1, 64, 0, hipErrorInvalidConfiguration},
        {1, 1, 1025, 0, hipErrorInvalidConfiguration},
        {1, 1, 513, 0, hipErrorLaunchFailure},
        {1, 1, 1, 65537, hipErrorInvalidValue},
        {1, 1, 1, 65536, hipSuccess},
    };
    for (size_t i = 0; i < COUNT(launches); i++) {
        const unsigned *l = launches[i];
        assert_int_equal(
            hipModuleLaunchKernel(a.function, l[0], l[1], 1, l[2], 1, 1, l[3], NULL, NULL, extra),
            l[4]);
    }
    assert_int_equal(word(a, 1), 40);
    assert_int_equal(hipModuleLaunchKernel(a.function, 1, 1, 1, 1, 1, 1, 0, NULL, extra, extra),
                     hipErrorInvalidValue);
    assert_int_equal(hipModuleLaunchKernel(a.function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL),
                     hipErrorInvalidValue);
    assert_int_equal(add(a, 1, 0, (hipStream_t)&size), hipErrorInvalidHandle);
    hipFunction_t function = NULL;
    hipModule_t module = NULL;
    assert_int_equal(hipModuleGetFunction(&function, a.module, "absent"), hipErrorNotFound);
    assert_int_equal(hipModuleLoadData(&module, "text"), hipErrorInvalidImage);
    assert_int_equal(hipModuleLoad(&module, test_scratch_path("absent")), hipErrorFileNotFound);
    close_adder(a);
    assert_int_equal(add(a, 1, 0, NULL), hipErrorInvalidHandle);
}

static void a_graph_replays_what_two_streams_captured(void **state) {
    (void)state;
    rig_reset("gfx942");
    adder a = open_adder("gfx942");
    hipStream_t stream = NULL, side = NULL;
    hipEvent_t event = NULL;
    hipGraph_t graph = NULL;
    hipGraphExec_t executable = NULL;
    hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
    assert_hip(hipStreamCreate(&stream));
    assert_hip(hipStreamCreateWithFlags(&side, hipStreamNonBlocking));
    assert_hip(hipEventCreate(&event));
    assert_hip(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    assert_hip(hipMemsetAsync(a.words + 1, 1, 4, stream));
    assert_hip(add(a, 1, 0, stream));
    assert_hip(hipEventRecord(event, stream));
    assert_hip(hipStreamWaitEvent(side, event, 0));
    assert_hip(add(a, 2, 1, side));
    assert_hip(hipMemcpyAsync(a.words + 2, a.words, 4, hipMemcpyDeviceToDevice, side));
    assert_hip(hipEventRecord(event, side));
    assert_hip(hipStreamWaitEvent(stream, event, 0));
    assert_hip(hipStreamIsCapturing(side, &status));
    assert_int_equal(status, hipStreamCaptureStatusActive);
    assert_int_equal(hipStreamIsCapturing(NULL, &status), hipErrorStreamCaptureImplicit);
    assert_int_equal(hipStreamEndCapture(side, &graph), hipErrorStreamCaptureUnmatched);
    assert_hip(hipStreamEndCapture(stream, &graph));
    assert_int_equal(word(a, 0) | word(a, 1), 0);

    size_t nodes = 0;
    assert_hip(hipGraphGetNodes(graph, NULL, &nodes));
    assert_int_equal(nodes, 4);
    assert_hip(hipGraphInstantiate(&executable, graph, NULL, NULL, 0));
    assert_hip(hipGraphDestroy(graph));
    for (int i = 0; i < 3; i++)
        assert_hip(hipGraphLaunch(executable, side));
    assert_hip(hipStreamSynchronize(side));
    assert_int_equal(word(a, 1), 0x01010101 + 20);
    assert_int_equal(word(a, 2), 30);

    assert_hip(hipModuleUnload(a.module));
    assert_int_equal(hipGraphLaunch(executable, side), hipErrorInvalidHandle);
    assert_contains(fault(), "unloaded");
    assert_hip(hipGraphExecDestroy(executable));
    assert_hip(hipEventDestroy(event));
    assert_hip(hipStreamDestroy(stream));
    assert_hip(hipStreamDestroy(side));
    assert_hip(hipFree(a.words));
}

static void *allocate(void *result) {
    void *pointer = NULL;
    *(hipError_t *)result = hipMalloc(&pointer, 4);
    hipFree(pointer);
    return NULL;
}

typedef enum {
    MALLOC,
    MALLOC_ELSEWHERE,
    RELAXED_MALLOC,
    UNLOAD,
    MEMSET,
    SYNCHRONISE,
    NULL_STREAM
} call;

static hipError_t make_call(call which, adder a) {
    hipError_t result = hipSuccess;
    hipStreamCaptureMode mode = hipStreamCaptureModeRelaxed;
    pthread_t thread;
    switch (which) {
    case MALLOC:
        allocate(&result);
        return result;
    case MALLOC_ELSEWHERE:
        pthread_create(&thread, NULL, allocate, &result);
        pthread_join(thread, NULL);
        return result;
    case RELAXED_MALLOC:
        hipThreadExchangeStreamCaptureMode(&mode);
        allocate(&result);
        hipThreadExchangeStreamCaptureMode(&mode);
        return result;
    case UNLOAD:
        return hipModuleUnload(a.module);
    case MEMSET:
        return hipMemset(a.words, 0, 4);
    case SYNCHRONISE:
        return hipDeviceSynchronize();
    default:
        return add(a, 1, 0, NULL);
    }
}

static void unsafe_calls_invalidate_a_capture(void **state) {
    (void)state;
    static const struct {
        hipStreamCaptureMode mode;
        call call;
        int result;
    } cases[] = {
        {hipStreamCaptureModeGlobal, MALLOC, 900},
        {hipStreamCaptureModeGlobal, MALLOC_ELSEWHERE, 900},
        {hipStreamCaptureModeGlobal, RELAXED_MALLOC, 0},
        {hipStreamCaptureModeGlobal, UNLOAD, 900},
        {hipStreamCaptureModeThreadLocal, MALLOC, 900},
        {hipStreamCaptureModeThreadLocal, MALLOC_ELSEWHERE, 0},
        {hipStreamCaptureModeRelaxed, MALLOC, 0},
        {hipStreamCaptureModeRelaxed, MEMSET, 906},
        {hipStreamCaptureModeRelaxed, SYNCHRONISE, 900},
        {hipStreamCaptureModeRelaxed, NULL_STREAM, 906},
    };
    rig_reset("gfx942");
    adder a = open_adder("gfx942");
    hipStream_t stream = NULL;
    assert_hip(hipStreamCreate(&stream));
    for (size_t i = 0; i < COUNT(cases); i++) {
        hipGraph_t graph = NULL;
        hipError_t after = cases[i].result ? hipErrorStreamCaptureInvalidated : hipSuccess;
        assert_hip(hipStreamBeginCapture(stream, cases[i].mode));
        assert_int_equal(make_call(cases[i].call, a), cases[i].result);
        assert_int_equal(add(a, 1, 0, stream), after);
        assert_int_equal(hipStreamEndCapture(stream, &graph), after);
        if (!after)
            assert_hip(hipGraphDestroy(graph));
    }
    assert_int_equal(word(a, 0), 0);
    assert_hip(hipStreamDestroy(stream));
    close_adder(a);
}

static void events_give_the_time_between_them(void **state) {
    (void)state;
    rig_reset("gfx942");
    adder a = open_adder("gfx942");
    hipEvent_t start = NULL, stop = NULL;
    float milliseconds = 0;
    assert_hip(hipEventCreate(&start));
    assert_hip(hipEventCreate(&stop));
    assert_hip(hipEventRecord(start, NULL));
    assert_int_equal(hipEventElapsedTime(&milliseconds, start, stop), hipErrorInvalidHandle);
    assert_hip(add(a, 1, WORDS, NULL));
    assert_hip(hipEventRecord(stop, NULL));
    assert_int_equal(hipEventSynchronize(stop), hipErrorIllegalAddress);
    assert_hip(hipEventElapsedTime(&milliseconds, start, stop));
    assert_true(milliseconds > 0);
    assert_hip(hipEventDestroy(start));
    assert_hip(hipEventDestroy(stop));
    close_adder(a);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(devices_describe_themselves_in_both_layouts),
        cmocka_unit_test(modules_streams_and_memory_belong_to_one_device),
        cmocka_unit_test(memory_is_sparse_and_exact),
        cmocka_unit_test(every_thread_knows_its_place),
        cmocka_unit_test(bad_launches_are_refused),
        cmocka_unit_test(a_graph_replays_what_two_streams_captured),
        cmocka_unit_test(unsafe_calls_invalidate_a_capture),
        cmocka_unit_test(events_give_the_time_between_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
