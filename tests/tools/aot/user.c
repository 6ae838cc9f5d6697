// A user's program, with the bundles made from first.wt and second.wt. Its argument names a case.
// It expects a gfx942 with 8 CUs, a gfx90a, and a gfx908 that neither bundle has code for.
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <hip/hip_runtime_api.h>

#include "first.h"
#include "second.h"

#define CHECK(condition)                                                                           \
    ((condition)                                                                                   \
         ? (void)0                                                                                 \
         : (fprintf(stderr, "line %d: %s\n%s\n", __LINE__, #condition, error.message), exit(1)))
#define REFUSES(call, status, part) CHECK((call) == (status) && strstr(error.message, part))

enum { MOST_ROWS = 40, N = 32, K = 256, PITCH = K + 3, WORKSPACE_BYTES = 1 << 22 };

static first_error error;

// The linker sends the bundles' calls here.
static _Atomic int slow_calls;
void *__real_calloc(size_t count, size_t size);
void *__wrap_calloc(size_t count, size_t size) {
    slow_calls++;
    return __real_calloc(count, size);
}
int __real_pthread_mutex_lock(pthread_mutex_t *mutex);
int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex) {
    slow_calls++;
    return __real_pthread_mutex_lock(mutex);
}

// It stands for a HIP that refuses some code.
static int loads_to_refuse;
int __real_hipModuleLoadData(void *module, const void *image);
int __wrap_hipModuleLoadData(void *module, const void *image) {
    if (loads_to_refuse == 0)
        return __real_hipModuleLoadData(module, image);
    loads_to_refuse--;
    return hipErrorNoBinaryForGpu;
}

static void *on_device(const void *host, size_t bytes) {
    void *device = NULL;
    CHECK(!hipMalloc(&device, bytes));
    CHECK(host ? !hipMemcpy(device, host, bytes, hipMemcpyHostToDevice)
               : !hipMemset(device, 0xff, bytes));
    return device;
}

static float a[MOST_ROWS][PITCH], b[N][K];

static first_gemm_args gemm_of(int64_t m) {
    static const int64_t pitch = PITCH;
    return (first_gemm_args){.m = m,
                             .n = N,
                             .k = K,
                             .a = on_device(a, sizeof a),
                             .b = on_device(b, sizeof b),
                             .d = on_device(NULL, sizeof(float[MOST_ROWS][N])),
                             .alpha = 2,
                             .a_strides = &pitch};
}

static void check_gemm(const first_gemm_args *args) {
    float d[MOST_ROWS][N];
    CHECK(!hipMemcpy(d, args->d, sizeof d, hipMemcpyDeviceToHost));
    for (int i = 0; i < args->m; i++)
        for (int j = 0; j < N; j++) {
            float sum = 0;
            for (int k = 0; k < K; k++)
                sum += a[i][k] * b[j][k];
            CHECK(d[i][j] == 2 * sum);
        }
    CHECK(!hipMemset(args->d, 0xff, sizeof d));
}

static void devices(void) {
    for (int device = 0; device < 2; device++) {
        CHECK(!hipSetDevice(device));
        first_gemm_args args = gemm_of(0);
        void *workspace = on_device(NULL, WORKSPACE_BYTES);
        for (args.m = 1; args.m <= MOST_ROWS; args.m += 13) {
            int current = 0;
            CHECK(!hipSetDevice(2));
            CHECK(!first_load(device, &error));
            CHECK(!first_gemm_launch(device, &args, workspace, WORKSPACE_BYTES, NULL, &error));
            CHECK(!hipGetDevice(&current) && current == 2 && !hipSetDevice(device));
            check_gemm(&args);
        }
    }
}

static void limits(void) {
    first_gemm_args args = gemm_of(9);
    first_choice choice;
    CHECK(!first_load(0, &error) && !first_gemm_select(0, &args, SIZE_MAX, &choice, &error));
    CHECK(strstr(choice.name, "k_pack=1 split_k=3")); // from the tuning file
    size_t bytes = choice.workspace_bytes, bound = 0;
    CHECK(!first_gemm_workspace_bound(0, &args, &bound, &error) && bound >= bytes && bytes > 0);
    CHECK(!first_gemm_launch(0, &args, on_device(NULL, bytes), bytes, NULL, &error));
    check_gemm(&args);

    CHECK(!first_gemm_select(0, &args, bytes - 1, &choice, &error));
    CHECK(choice.workspace_bytes < bytes);
    CHECK(!first_gemm_launch(0, &args, NULL, 0, NULL, &error));
    check_gemm(&args);
    args.max_cus = 3;
    CHECK(!first_gemm_select(0, &args, SIZE_MAX, &choice, &error));
    bytes = choice.workspace_bytes;
    CHECK(!first_gemm_launch(0, &args, on_device(NULL, bytes + 1), bytes, NULL, &error));
    check_gemm(&args);
}

static void capture(void) {
    first_gemm_args args = gemm_of(9);
    void *workspace = on_device(NULL, WORKSPACE_BYTES);
    hipStream_t stream;
    hipGraph_t graph;
    hipGraphExec_t replay;
    CHECK(!first_load(0, &error) && slow_calls > 0 && !hipStreamCreate(&stream));
    slow_calls = 0;
    CHECK(!hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    CHECK(!first_gemm_launch(0, &args, workspace, WORKSPACE_BYTES, stream, &error));
    CHECK(!hipStreamEndCapture(stream, &graph) && slow_calls == 0);
    CHECK(!hipGraphInstantiateWithFlags(&replay, graph, 0));
    for (int i = 0; i < 2; i++) {
        CHECK(!hipGraphLaunch(replay, stream) && !hipStreamSynchronize(stream));
        check_gemm(&args);
    }
    CHECK(!hipGraphExecDestroy(replay) && !hipGraphDestroy(graph) && !hipStreamDestroy(stream));
}

static void *load_elsewhere(void *unused) {
    CHECK(!first_load(1, &error));
    return unused;
}

// A library that allocates device memory on first use ends the capture, even from another thread.
static void first_call_in_capture(void) {
    first_gemm_args args = gemm_of(9);
    hipStream_t stream;
    hipGraph_t graph;
    hipGraphExec_t replay;
    pthread_t other;
    CHECK(!hipStreamCreate(&stream) && !hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    CHECK(first_gemm_launch(0, &args, NULL, 0, stream, NULL) == FIRST_STATUS_NOT_LOADED);
    CHECK(!first_load(0, &error));
    CHECK(!pthread_create(&other, NULL, load_elsewhere, NULL) && !pthread_join(other, NULL));
    CHECK(!first_gemm_launch(0, &args, NULL, 0, stream, &error));
    CHECK(!hipStreamEndCapture(stream, &graph) && !hipGraphInstantiateWithFlags(&replay, graph, 0));
    CHECK(!hipGraphLaunch(replay, stream) && !hipStreamSynchronize(stream));
    check_gemm(&args);
    CHECK(!hipGraphExecDestroy(replay) && !hipGraphDestroy(graph) && !hipStreamDestroy(stream));
}

static void refused_code(void) {
    second_error why = {"untouched"};
    loads_to_refuse = 2;
    CHECK(second_load(0, NULL) == SECOND_STATUS_DEVICE_FAILED && loads_to_refuse == 0);
    loads_to_refuse = 1;
    CHECK(!second_load(0, &why) && loads_to_refuse == 0 && strcmp(why.message, "untouched") == 0);
    loads_to_refuse = 1;
    REFUSES(first_load(0, &error), FIRST_STATUS_DEVICE_FAILED,
            "hipModuleLoadData failed: no kernel");
    CHECK(!first_load(0, &error));
}

static void *load_and_launch(void *unused) {
    first_gemm_args args = gemm_of(5);
    CHECK(!first_load(0, NULL) && !first_gemm_launch(0, &args, NULL, 0, NULL, NULL));
    check_gemm(&args);
    return unused;
}

static void threads(void) {
    pthread_t each[4];
    for (int i = 0; i < 4; i++)
        CHECK(!pthread_create(&each[i], NULL, load_and_launch, NULL));
    for (int i = 0; i < 4; i++)
        CHECK(!pthread_join(each[i], NULL));
}

static void errors(void) {
    first_gemm_args good = gemm_of(4), args = good;
    REFUSES(first_gemm_launch(0, &args, NULL, 0, NULL, &error), FIRST_STATUS_NOT_LOADED,
            "first is not loaded on device 0; call first_load");
    REFUSES(first_load(2, &error), FIRST_STATUS_BAD_REQUEST, "device 2 is ");
    CHECK(strstr(error.message, "(gfx908") && strstr(error.message, "only for gfx942, gfx90a;"));
    REFUSES(first_load(3, &error), FIRST_STATUS_BAD_REQUEST, "no device 3; the devices are 0 to 2");
    CHECK(first_load(-1, NULL) == FIRST_STATUS_BAD_REQUEST && !first_load(0, &error));

    REFUSES(first_gemm_launch(0, NULL, NULL, 0, NULL, &error), FIRST_STATUS_BAD_REQUEST,
            "null pointer");
    REFUSES(first_gemm_select(0, &args, 0, NULL, &error), FIRST_STATUS_BAD_REQUEST, "null pointer");
    REFUSES(first_gemm_workspace_bound(0, &args, NULL, &error), FIRST_STATUS_BAD_REQUEST,
            "null pointer");
#define REFUSES_WITH(change, part)                                                                 \
    (args = good, (change),                                                                        \
     REFUSES(first_gemm_launch(0, &args, NULL, 0, NULL, &error), FIRST_STATUS_BAD_REQUEST, part))
    REFUSES_WITH(args.m = -1, "gemm: m is -1");
    REFUSES_WITH(args.m = INT64_MAX / 2, "split");
    REFUSES_WITH(args.b = NULL, "b is a null pointer");
    REFUSES_WITH(args.d = (float *)args.b, "the output d overlaps b");
    REFUSES_WITH(args.b_strides = &(int64_t){-1}, "the stride b.n is -1");
    REFUSES_WITH(args.max_cus = -1, "max_cus is -1");
    CHECK(!first_gemm_launch(0, &(first_gemm_args){.n = N, .k = K}, NULL, 0, NULL, &error));

    first_unload();
    CHECK(first_gemm_launch(0, &good, NULL, 0, NULL, NULL) == FIRST_STATUS_NOT_LOADED);
    load_and_launch(NULL);
}

static void names(void) {
    float d[2];
    second_error why;
    second_load_args args = {.m = 1,
                             .arg_arg_int = on_device(a, sizeof a),
                             .arg_class = on_device(b, sizeof b),
                             .arg_int = on_device((float[]){1, 2}, sizeof d),
                             .class_strides = on_device((float[]){3}, sizeof(float)),
                             .arg_int64_t = on_device((float[]){5}, sizeof(float)),
                             .arg_NULL = on_device(NULL, sizeof d),
                             .arg_errno = 10,
                             .arg_max_cus = 100,
                             .arg_INT64_MAX = 1000,
                             .arg_class_strides = (int64_t[]){K}};
    CHECK(!first_load(0, &error));
    CHECK(second_load_launch(0, &args, NULL, 0, NULL, NULL) == SECOND_STATUS_NOT_LOADED);
    CHECK(!second_load(0, &why));
    CHECK(second_load_launch(0, &args, NULL, 0, NULL, &why) == SECOND_STATUS_BAD_REQUEST);
    CHECK(strstr(why.message, "load: these sizes need a workspace of "));
    void *workspace = on_device(NULL, WORKSPACE_BYTES);
    CHECK(!second_load_launch(0, &args, workspace, WORKSPACE_BYTES, NULL, &why));
    CHECK(!hipMemcpy(d, args.arg_NULL, sizeof d, hipMemcpyDeviceToHost));
    for (int j = 0; j < 2; j++) {
        float sum = 5310 + 10 * (float)j;
        for (int k = 0; k < 128; k++)
            sum += a[0][k] * b[j][k];
        CHECK(d[j] == sum);
    }
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"devices", devices},
                 {"limits", limits},
                 {"capture", capture},
                 {"threads", threads},
                 {"errors", errors},
                 {"names", names},
                 {"first-call", first_call_in_capture},
                 {"refused", refused_code}};
    for (int k = 0; k < K; k++)
        for (int i = 0; i < MOST_ROWS; i++) {
            a[i][k] = (float)(rand() % 7 - 3);
            b[i % N][k] = (float)(rand() % 5 - 2);
        }
    for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            first_unload();
            second_unload();
            return 0;
        }
    return 2;
}
