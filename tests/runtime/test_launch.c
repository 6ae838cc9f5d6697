// Launching: at any size, from many threads, in capture, and with no slow work.
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>

#include "tests/runtime/rig.h"

// The linker sends these calls here, from the library but not from the simulator.
static _Thread_local int slow_calls;
#define COUNT_CALLS(type, name, parameters, arguments)                                             \
    type real_##name parameters __asm__("__real_" #name);                                          \
    extern type counted_##name parameters __asm__("__wrap_" #name);                                \
    type counted_##name parameters {                                                               \
        slow_calls++;                                                                              \
        return real_##name arguments;                                                              \
    }
COUNT_CALLS(void *, malloc, (size_t size), (size))
COUNT_CALLS(void *, calloc, (size_t count, size_t size), (count, size))
COUNT_CALLS(void *, realloc, (void *old, size_t size), (old, size))
COUNT_CALLS(FILE *, open_memstream, (char **text, size_t *size), (text, size))
COUNT_CALLS(int, pthread_mutex_lock, (pthread_mutex_t * lock), (lock))

static rig self;
static gemm job;

static int set_up(void **state) {
    (void)state;
    rig_open(&self, (wt_options){0}, NULL);
    assert_ok(wt_prepare(self.kernel, 0, SMALL, &last_error));
    gemm_make(&job, &self, 33, 17, 70);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    gemm_free(&job);
    rig_close(&self);
    return 0;
}

static void is_right_outside_its_hints(void **state) {
    (void)state;
    static const int shapes[][3] = {{32, 32, 64}, {1, 1, 1}, {130, 67, 9}, {3, 5, 0}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        gemm other;
        gemm_make(&other, &self, shapes[i][0], shapes[i][1], shapes[i][2]);
        assert_ok(gemm_run(&other, self.kernel, 0, &last_error));
        assert_true(gemm_is_right(&other));
        assert_false(gemm_is_right(&other));
        gemm_free(&other);
    }
}

// Launches the job with one change, which is then undone.
#define WITH(change)                                                                               \
    (job = saved, (change), status = gemm_run(&job, self.kernel, 0, &last_error), job = saved,     \
     status)

static void a_bad_problem_launches_nothing(void **state) {
    (void)state;
    const gemm saved = job;
    wt_status status = WT_OK;
    rig_hip(&self)->hipModuleLaunchKernel = NULL;
    assert_fails(WITH(job.problem.size = 0), WT_BAD_REQUEST, "sizeof(wt_problem)");
    assert_fails(WITH(job.problem.size_count = 2), WT_BAD_REQUEST, "no size for k");
    assert_fails(WITH(job.problem.sizes = NULL), WT_BAD_REQUEST, "no size for m");
    assert_fails(WITH(job.problem.tensor_count = 3), WT_BAD_REQUEST, "3 tensors");
    assert_fails(WITH(job.problem.scalars = NULL), WT_BAD_REQUEST, "0 scalars");
    assert_fails(WITH(job.problem.max_cus = -1), WT_BAD_REQUEST, "max_cus");
    assert_fails(WITH(job.sizes[job.n] = -1), WT_BAD_REQUEST, "n is -1");
    assert_fails(WITH(job.sizes[job.m] = INT64_MAX), WT_BAD_REQUEST, "overflow");
    assert_fails(WITH(job.sizes[job.m] = job.sizes[job.n] = INT32_MAX), WT_BAD_REQUEST,
                 "too large");
    assert_fails(WITH(job.strides[0] = -70), WT_BAD_REQUEST, "a.m is -70");
    assert_fails(WITH(job.strides[3] = 16), WT_BAD_REQUEST, "d overlaps itself");
    assert_fails(WITH(job.tensors[job.c] = NULL), WT_BAD_REQUEST, "c is a null pointer");
    assert_fails(WITH(job.tensors[job.d] = job.tensors[job.a]), WT_BAD_REQUEST, "d overlaps a");
    assert_fails(gemm_run(&job, self.kernel, 1, &last_error), WT_NOT_PREPARED, "device 1");
    assert_ok(WITH(job.sizes[job.m] = 0));
}

static void a_fixed_size_may_be_left_out(void **state) {
    (void)state;
    rig fixed;
    rig_open(&fixed, (wt_options){0}, "size k=70\n");
    assert_ok(wt_prepare(fixed.kernel, 0, "m=32 n=32", &last_error));
    job.problem.size_count = 2;
    job.problem.strides = NULL;
    assert_ok(gemm_run(&job, fixed.kernel, 0, &last_error));
    assert_true(gemm_is_right(&job));
    job.problem.size_count = 3;
    job.sizes[job.k] = 64;
    assert_fails(gemm_run(&job, fixed.kernel, 0, &last_error), WT_BAD_REQUEST, "fixes it at 70");
    rig_close(&fixed);
}

static wt_status select_and_launch(void *stream) {
    wt_choice choice;
    job.problem.limit_workspace = true;
    wt_status status = wt_select(self.kernel, 0, &job.problem, &choice, &last_error);
    return status ? status : wt_launch(&choice, &job.problem, NULL, stream, &last_error);
}

static void selecting_and_launching_do_no_slow_work(void **state) {
    (void)state;
    slow_calls = 0;
    assert_ok(wt_prepare(self.kernel, 0, TALL, &last_error));
    assert_true(slow_calls > 0);

    // A call of any other function of HIP would crash.
    wt_hip *hip = rig_hip(&self), whole = *hip;
    *hip = (wt_hip){.hipGetDevice = whole.hipGetDevice,
                    .hipModuleLaunchKernel = whole.hipModuleLaunchKernel};
    slow_calls = 0;
    wt_status status = select_and_launch(NULL);
    int counted = slow_calls;
    *hip = whole;
    assert_ok(status);
    assert_int_equal(counted, 0);
    assert_true(gemm_is_right(&job));
}

static int failing_launch(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                          unsigned block_x, unsigned block_y, unsigned block_z, unsigned lds_bytes,
                          void *stream, void **parameters, void **extra) {
    (void)function, (void)grid_x, (void)grid_y, (void)grid_z, (void)block_x, (void)block_y;
    (void)block_z, (void)lds_bytes, (void)stream, (void)parameters, (void)extra;
    return 719;
}

static void a_failure_of_hip_is_passed_on(void **state) {
    (void)state;
    rig_hip(&self)->hipModuleLaunchKernel = failing_launch;
    assert_fails(select_and_launch(NULL), WT_DEVICE_FAILED, "HIP error 719");
}

// Calls a function of the simulator that the library's table lacks.
#define HIP(name, parameters, ...)                                                                 \
    assert_int_equal(((int(*) parameters)dlsym(job.hip->library, #name))(__VA_ARGS__), 0)

static void *start_the_library(void *options) {
    wt_context *context = wt_context_create(options, NULL);
    wt_kernel *kernel = wt_kernel_create(context, gemm_spec, NULL, NULL);
    bool ready = wt_precompile(kernel, "gfx942", 0, SMALL, NULL) == WT_OK;
    wt_kernel_destroy(kernel);
    wt_context_destroy(context);
    return ready ? options : NULL;
}

static void *prepare_tall(void *kernel) {
    return wt_prepare(kernel, 0, TALL, NULL) == WT_OK ? kernel : NULL;
}

static void on_another_thread(void *(*run)(void *), void *argument) {
    pthread_t thread;
    void *succeeded = NULL;
    assert_int_equal(pthread_create(&thread, NULL, run, argument), 0);
    pthread_join(thread, &succeeded);
    assert_non_null(succeeded);
}

static void a_capture_survives_every_call(void **state) {
    (void)state;
    enum { GLOBAL_MODE = 0 };
    void *stream = NULL, *graph = NULL, *replay = NULL;
    HIP(hipStreamCreate, (void **), &stream);
    HIP(hipStreamBeginCapture, (void *, int), stream, GLOBAL_MODE);

    rig late;
    rig_open(&late, (wt_options){0}, NULL);
    assert_ok(wt_prepare(late.kernel, 0, SMALL, &last_error));
    on_another_thread(start_the_library, &(wt_options){.size = sizeof(wt_options),
                                                       .cache_folder = test_scratch_path("cache")});
    on_another_thread(prepare_tall, self.kernel);
    assert_ok(select_and_launch(stream));

    HIP(hipStreamEndCapture, (void *, void **), stream, &graph);
    rig_close(&late);
    assert_false(gemm_is_right(&job));
    HIP(hipGraphInstantiate, (void **, void *, void *, void *, size_t), &replay, graph, NULL, NULL,
        0);
    for (int i = 0; i < 2; i++) {
        HIP(hipGraphLaunch, (void *, void *), replay, stream);
        assert_true(gemm_is_right(&job));
    }
    HIP(hipGraphExecDestroy, (void *), replay);
    HIP(hipGraphDestroy, (void *), graph);
    HIP(hipStreamDestroy, (void *), stream);
}

static atomic_bool prepared;

// Returns its argument if every answer was right.
static void *launch_until_prepared(void *own) {
    bool right = true;
    for (int i = 0; right && (i < 3 || !prepared); i++)
        right = gemm_run(own, self.kernel, 0, NULL) == WT_OK && gemm_is_right(own);
    return right ? own : NULL;
}

static void threads_launch_while_another_prepares(void **state) {
    (void)state;
    enum { THREADS = 3 };
    wt_choice early;
    job.problem.limit_workspace = true;
    assert_ok(wt_select(self.kernel, 0, &job.problem, &early, &last_error));
    gemm jobs[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        gemm_make(&jobs[i], &self, 1 + 20 * i, 40, 33);
        assert_int_equal(pthread_create(&threads[i], NULL, launch_until_prepared, &jobs[i]), 0);
    }
    wt_status status = wt_prepare(self.kernel, 0, "m=1..64 n=40 k=33", &last_error);
    prepared = true;
    for (int i = 0; i < THREADS; i++) {
        void *right = NULL;
        pthread_join(threads[i], &right);
        assert_non_null(right);
        gemm_free(&jobs[i]);
    }
    assert_ok(status);
    assert_ok(wt_launch(&early, &job.problem, NULL, NULL, &last_error));
    assert_true(gemm_is_right(&job));
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(is_right_outside_its_hints),
        TEST(a_bad_problem_launches_nothing),
        TEST(a_fixed_size_may_be_left_out),
        TEST(selecting_and_launching_do_no_slow_work),
        TEST(a_failure_of_hip_is_passed_on),
        TEST(a_capture_survives_every_call),
        TEST(threads_launch_while_another_prepares),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
