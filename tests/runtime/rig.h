// What the runtime's tests share: a context whose log is kept, and one small GEMM to run in it.
#ifndef WT_TESTS_RUNTIME_RIG_H
#define WT_TESTS_RUNTIME_RIG_H

#include "runtime/internal.h"
#include "tests/support/support.h"
#include "tools/sim/wavetile_sim.h"

// The latest failure of a call that was given it.
extern wt_error last_error;

#define assert_ok(call) rig_assert_status(call, WT_OK, "", __FILE__, __LINE__)
#define assert_fails(call, status, part) rig_assert_status(call, status, part, __FILE__, __LINE__)
void rig_assert_status(wt_status got, wt_status expected, const char *part, const char *file,
                       int line);

// d = alpha*dot(a, b) + beta*c, all in f32.
extern const char gemm_spec[];
#define SMALL "m=32 n=32 k=64"
#define TALL "m=4096 n=512 k=64"

typedef struct {
    wt_context *context;
    wt_kernel *kernel;
    int compiles;                    // that were begun
    char news[4096], warnings[4096]; // the log's info and warnings, a line each
} rig;

// Without a folder in the options, all rigs of a process share one cache. Without a library they
// use the simulator. The spec is gemm_spec and then `more_spec`, which may be NULL.
void rig_open(rig *self, wt_options options, const char *more_spec);
void rig_close(rig *self);

// Builds the one plan that is best on a target at these sizes.
wt_status rig_build(rig *self, const char *target_id, const char *sizes, const char *source,
                    wt_plan *plan, wt_binary *binary);

// Selects on device 0. Of `limits`, only the limits count.
wt_status select_at(const rig *self, int64_t m, int64_t n, int64_t k, wt_problem limits,
                    wt_choice *choice);
wt_choice choice_at(const rig *self, int64_t m, int64_t n, int64_t k, wt_problem limits);

// The context's own table, in which a test may put functions that watch or replace HIP's.
wt_hip *rig_hip(rig *self);

// Gives the simulator these devices. Close all rigs first.
const wtsim_api *rig_devices(const char *list);

// Writes an executable shell script into the scratch folder, and returns its path.
const char *rig_script(const char *name, const char *body);

// A problem for gemm_spec on the current device, with small integers for inputs.
typedef struct {
    const wt_hip *hip;
    wt_problem problem;
    int64_t sizes[3], strides[4];
    const void *tensors[4];
    double scalars[2];
    int m, n, k; // slots, as are the rest
    int a, b, c, d;
} gemm;

void gemm_make(gemm *self, rig *owner, int m, int n, int k);
void gemm_free(gemm *self);

// Waits, and compares d with the exact answer. Then it spoils d, so that the next check needs a
// launch of its own. It asserts nothing, so any thread may call it.
bool gemm_is_right(const gemm *self);

// Selects, and launches with a workspace of 0xff bytes. It too may run on any thread.
wt_status gemm_run(const gemm *self, const wt_kernel *kernel, int device, wt_error *error);

#endif
