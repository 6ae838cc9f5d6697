// What an inference engine does: one kernel for every m, on several streams, and in graphs.
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "gen/arithmetic.h"
#include "runtime/kernel.h"
#include "tests/runtime/rig.h"

// Calls a function of the simulator that the library's table lacks.
#define HIP(self, name, parameters, ...)                                                           \
    assert_int_equal(((int(*) parameters)dlsym(rig_hip(self)->library, #name))(__VA_ARGS__), 0)

static const char *const ways_to_share_k[] = {
    "schedule tile=16x32x64 waves=1x2 split_k=4\n",
    "schedule tile=16x32x64 waves=1x2 stream_k=on\n",
};

// A problem with a stream and a workspace of its own.
typedef struct {
    gemm job;
    wt_choice choice;
    void *stream, *workspace;
} request;

static void open_request(request *self, rig *owner, int k) {
    gemm_make(&self->job, owner, 1, 64, k);
    assert_ok(wt_select(owner->kernel, 0, &self->job.problem, &self->choice, &last_error));
    assert_true(self->choice.workspace_bytes > 0);
    assert_int_equal(self->job.hip->hipMalloc(&self->workspace, self->choice.workspace_bytes), 0);
    HIP(owner, hipStreamCreate, (void **), &self->stream);
}

static void close_request(request *self, rig *owner) {
    HIP(owner, hipStreamDestroy, (void *), self->stream);
    assert_int_equal(self->job.hip->hipFree(self->workspace), 0);
    gemm_free(&self->job);
}

static wt_status launch(const request *self, wt_error *error) {
    return wt_launch(&self->choice, &self->job.problem, self->workspace, self->stream, error);
}

// The simulator runs a kernel as it is queued. This holds each thread after each of its kernels
// until the other's has run, so that both sets of partial sums exist before either is added up.
static pthread_barrier_t both_have_run;
static wt_hip real_hip;

static int launch_in_step(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                          unsigned block_x, unsigned block_y, unsigned block_z, unsigned lds_bytes,
                          void *stream, void **parameters, void **extra) {
    int code = real_hip.hipModuleLaunchKernel(function, grid_x, grid_y, grid_z, block_x, block_y,
                                              block_z, lds_bytes, stream, parameters, extra);
    pthread_barrier_wait(&both_have_run);
    return code;
}

static void *launch_on_thread(void *own) {
    return launch(own, NULL) == WT_OK ? own : NULL;
}

static void two_streams_share_a_kernel_that_splits_k(void **state) {
    (void)state;
    for (int way = 0; way < WT_COUNT_OF(ways_to_share_k); way++) {
        rig self;
        request first, second;
        rig_open(&self, (wt_options){0}, ways_to_share_k[way]);
        assert_ok(wt_prepare(self.kernel, 0, "m=1 n=64 k=4096", &last_error));
        open_request(&first, &self, 4096);
        open_request(&second, &self, 4000); // its sums differ, so a mix-up shows
        real_hip = *rig_hip(&self);
        rig_hip(&self)->hipModuleLaunchKernel = launch_in_step;

        pthread_t thread;
        void *succeeded = NULL;
        pthread_barrier_init(&both_have_run, NULL, 2);
        assert_int_equal(pthread_create(&thread, NULL, launch_on_thread, &second), 0);
        assert_ok(launch(&first, &last_error));
        pthread_join(thread, &succeeded);
        pthread_barrier_destroy(&both_have_run);
        assert_non_null(succeeded);
        assert_true(gemm_is_right(&first.job) && gemm_is_right(&second.job));
        close_request(&first, &self);
        close_request(&second, &self);
        rig_close(&self);
    }
}

static void a_replay_ignores_what_the_workspace_holds(void **state) {
    (void)state;
    enum { GLOBAL_MODE = 0 };
    for (int way = 0; way < WT_COUNT_OF(ways_to_share_k); way++) {
        rig self;
        request one;
        void *graph = NULL, *replay = NULL;
        rig_open(&self, (wt_options){0}, ways_to_share_k[way]);
        assert_ok(wt_prepare(self.kernel, 0, "m=1 n=64 k=4096", &last_error));
        open_request(&one, &self, 4096);
        HIP(&self, hipStreamBeginCapture, (void *, int), one.stream, GLOBAL_MODE);
        assert_ok(launch(&one, &last_error));
        HIP(&self, hipStreamEndCapture, (void *, void **), one.stream, &graph);
        HIP(&self, hipGraphInstantiate, (void **, void *, void *, void *, size_t), &replay, graph,
            NULL, NULL, 0);
        assert_false(gemm_is_right(&one.job));
        for (int i = 0; i < 3; i++) {
            assert_int_equal(
                one.job.hip->hipMemset(one.workspace, 0xFF, one.choice.workspace_bytes), 0);
            HIP(&self, hipGraphLaunch, (void *, void *), replay, one.stream);
            assert_true(gemm_is_right(&one.job));
        }
        HIP(&self, hipGraphExecDestroy, (void *), replay);
        HIP(&self, hipGraphDestroy, (void *), graph);
        close_request(&one, &self);
        rig_close(&self);
    }
}

static wt_choice choice_for(const rig *self, int64_t m, wt_problem limits) {
    return choice_at(self, m, 1024, 8192, limits);
}

static void a_few_variants_serve_every_m_within_limits(void **state) {
    (void)state;
    rig self;
    rig_open(&self, (wt_options){0}, "hint m=1..16384 n=1024 k=8192\n");
    assert_ok(wt_prepare(self.kernel, 0, NULL, &last_error));
    assert_in_range(self.compiles, 2, 11);
    assert_string_not_equal(choice_for(&self, 1, (wt_problem){0}).name,
                            choice_for(&self, 16384, (wt_problem){0}).name);
    size_t bound = 0;
    assert_ok(wt_workspace_bound(self.kernel, 0, NULL, 0, &bound, &last_error));
    int with_workspace = 0, steered_by_cus = 0;
    for (int64_t m = 1; m <= 16384; m += 1 + m / 8) {
        wt_choice unlimited = choice_for(&self, m, (wt_problem){0});
        assert_true(unlimited.workspace_bytes <= bound);
        with_workspace += unlimited.workspace_bytes > 0;
        steered_by_cus += unlimited.name != choice_for(&self, m, (wt_problem){.max_cus = 38}).name;
        for (size_t halves = 0; halves < 2; halves++) {
            wt_problem limits = {.limit_workspace = true,
                                 .max_workspace_bytes = halves * unlimited.workspace_bytes / 2};
            assert_true(choice_for(&self, m, limits).workspace_bytes <= limits.max_workspace_bytes);
        }
    }
    assert_true(with_workspace > 0 && steered_by_cus > 0);
    rig_close(&self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_streams_share_a_kernel_that_splits_k),
        cmocka_unit_test(a_replay_ignores_what_the_workspace_holds),
        cmocka_unit_test(a_few_variants_serve_every_m_within_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
