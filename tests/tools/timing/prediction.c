#include "tests/tools/timing/prediction.h"

#include <math.h>

typedef struct {
    wtsim_timing *timing;
    const char *fault;
    wtsim_span_callback on_span; // may be NULL
} attempt;

static void on_launch(void *user, const wtsim_launch *launch) {
    attempt *state = user;
    if ((state->on_span && !wtsim_get_api()->trace_launch(launch, state->on_span, NULL)) ||
        !wtsim_get_api()->predict_launch(launch, state->timing))
        state->fault = test_format("%s", wtsim_get_api()->last_fault());
}

// A second launch, for a second timing, has `out` in place of `in`.
static const char *launch(rig_program program, size_t bytes, wtsim_timing *timings, int count,
                          wtsim_span_callback on_span) {
    const wtsim_api *sim = rig_reset(program.target ? program.target : "gfx942");
    hipModule_t module = NULL;
    hipFunction_t function = NULL;
    void *in = NULL, *out = NULL;
    assert_hip(hipModuleLoad(&module, rig_assemble(program)));
    assert_hip(hipModuleGetFunction(&function, module, "test"));
    assert_hip(hipMalloc(&in, bytes));
    assert_hip(hipMalloc(&out, bytes));
    attempt state = {timings, "", on_span};
    sim->intercept_launches(on_launch, &state);
    for (int i = 0; i < count; i++, state.timing++)
        assert_hip(hipModuleLaunchKernel(function, program.workgroups ? program.workgroups : 1, 1,
                                         1, 64 * (program.waves ? program.waves : 1), 1, 1, 0, NULL,
                                         (void *[]){&out, i ? &out : &in}, NULL));
    sim->intercept_launches(NULL, NULL);
    assert_hip(hipFree(in));
    assert_hip(hipFree(out));
    assert_hip(hipModuleUnload(module));
    return state.fault;
}

const char *try_prediction(rig_program program, size_t bytes, wtsim_timing *timing) {
    return launch(program, bytes, timing, 1, NULL);
}

wtsim_timing predict(rig_program program, size_t bytes) {
    wtsim_timing timing = {0};
    assert_string_equal(try_prediction(program, bytes, &timing), "");
    return timing;
}

wtsim_timing trace(rig_program program, size_t bytes, wtsim_span_callback on_span) {
    wtsim_timing timing = {0};
    assert_string_equal(launch(program, bytes, &timing, 1, on_span), "");
    return timing;
}

double working_cycles(wtsim_timing timing) {
    return timing.cycles - timing.cycles_in[WTSIM_USE_LAUNCH];
}

double cycles_per_copy(rig_program program, const char *body) {
    enum { COPIES = 250 };
    const char *copies = test_format(".rept %d; %s; .endr", COPIES, body);
    program.code = test_format("%s; %s; s_cmp_eq_u64 s[4:5], s[6:7]; s_cbranch_scc1 9f; %s; 9:",
                               program.code ? program.code : "", copies, copies);
    wtsim_timing timings[2] = {0};
    assert_string_equal(launch(program, sizeof rig_in, timings, 2, NULL), "");
    return (working_cycles(timings[0]) - working_cycles(timings[1])) / COPIES;
}

const char *loop_of(unsigned iterations, const char *body) {
    return test_format("s_mov_b32 s20, %u; 1:; %s; s_sub_u32 s20, s20, 1; s_cmp_lg_u32 s20, 0;"
                       "s_cbranch_scc1 1b",
                       iterations, body);
}

void check_near(double value, double expected, double tolerance, const char *file, int line) {
    if (!(fabs(value - expected) <= tolerance * fabs(expected)))
        fail_msg("%s:%d: %g is not within %g%% of %g", file, line, value, 100 * tolerance,
                 expected);
}
