// Runs a kernel on one problem and checks it. With `error` passed to each and statuses checked:
//
//     harness_device_open(&(harness_device_request){.arch = "gfx950"}, &device);
//     harness_kernel_parse(&kernel, &device, "test", text, strlen(text), NULL);
//     harness_kernel_prepare(&kernel, NULL, NULL);
//
//     harness_problem_init(&problem, &kernel, sizes);
//     problem.placements[0] = (harness_placement){.stride_count = 1, .strides = {17}, .offset = 1};
//     problem.values.scalars[3] = 0.5;
//     harness_fill(&problem, REF_SMALL_INTEGERS, seed);
//     harness_run(&problem);
//     harness_check(&problem, NULL, &verdict);
//     harness_problem_free(&problem);
//
// A fault, a stray store and a wrong result are each WT_DEVICE_FAILED, with a message for people.
#ifndef WT_TOOLS_HARNESS_PROBLEM_H
#define WT_TOOLS_HARNESS_PROBLEM_H

#include "tools/harness/buffer.h"
#include "tools/harness/kernel.h"
#include "tools/reference/reference.h"

// Arrays without a comment are indexed like the spec's parameters. Do not copy the struct.
typedef struct {
    const harness_kernel *kernel;

    // The caller may change these before a run. The tensors are dense and the problem's own:
    // inputs, and after a run outputs. An input that is NULL is passed as a null pointer.
    ref_problem values;
    harness_placement placements[WT_MAX_PARAMETERS];
    wt_problem launch; // the caller sets only its limits

    // These are set by harness_reserve.
    wt_choice choice;
    void *workspace;
    harness_buffer buffers[WT_MAX_PARAMETERS];
    struct {
        int64_t sizes[WT_RECORD_MAX_SIZES];
        const void *tensors[WT_MAX_PARAMETERS];
        int64_t strides[WT_MAX_PARAMETERS * (WT_MAX_RANK - 1)];
        double scalars[WT_MAX_PARAMETERS];
    } slots; // the arrays of `launch`

    // A bit per input that harness_place changed, because rows that differed share memory.
    uint64_t changed_inputs;

    // From harness_place to harness_collect, the simulator may be reporting each store.
    struct {
        bool watched;
        const harness_buffer *stray_in;
        uint64_t stray_address;
    } stores;
} harness_problem;

// Scalars start at 1, and tensors dense. It allocates nothing.
void harness_problem_init(harness_problem *problem, const harness_kernel *kernel,
                          const int64_t sizes[WT_INDEX_COUNT]);
void harness_problem_free(harness_problem *problem);

// Gives every input seeded values. Set the scalars first: what must not be read becomes NaN.
wt_status harness_fill(harness_problem *problem, ref_input_kind kind, uint64_t seed,
                       wt_error *error);

// Copies an input's dense elements, given in its layout. To set single ones, fill, then use
// ref_set_code on `values`.
wt_status harness_set_input(harness_problem *problem, int parameter, const void *dense,
                            wt_error *error);

// Places, launches and collects. A problem may be changed and run again.
wt_status harness_run(harness_problem *problem, wt_error *error);

// Compares the outputs with the reference. The verdict covers all, and the error names each wrong
// one. `progress` and `verdict` may be NULL.
wt_status harness_check(const harness_problem *problem, const ref_progress *progress,
                        ref_verdict *verdict, wt_error *error);

// The steps of a run

// Selects a variant and allocates every tensor and the workspace, but writes nothing. That is cheap
// at any size on the simulator, and enough for a launch that is only profiled or timed.
wt_status harness_reserve(harness_problem *problem, wt_error *error);

// Reserves, then makes and writes only attention's lengths, starts and page table, on which the
// time of a launch depends. Lengths that `values` leaves open are full, or equal.
wt_status harness_place_lengths(harness_problem *problem, wt_error *error);

// Reserves, then writes the inputs with NaN between their rows, canaries in and around the outputs,
// and junk in the workspace.
wt_status harness_place(harness_problem *problem, wt_error *error);

// Writes the inputs and canaries again, into the same memory, as a captured graph needs.
wt_status harness_write(harness_problem *problem, wt_error *error);

wt_status harness_launch(const harness_problem *problem, void *stream, wt_error *error);

// Waits, reads the outputs, and checks that nothing else changed.
wt_status harness_collect(harness_problem *problem, wt_error *error);

#endif
