#include "tools/harness/problem.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "gen/blocked.h"
#include "gen/text.h"
#include "runtime/error.h"

// The byte that surrounds a tensor's rows. In a float input it is NaN, or else the largest value.
// In an output it is unlikely to be a result, and differs so that a stray copy of an input shows.
static int filler_for(const wt_parameter *tensor) {
    if (!wt_types[tensor->type].is_float)
        return 0xA5;
    if (tensor->role == WT_OUTPUT)
        return wt_types[tensor->type].bits == 8 ? 0xF5 : 0xFE;
    return tensor->type == WT_E4M3FNUZ || tensor->type == WT_E5M2FNUZ ? 0x80 : 0xFF;
}

void harness_problem_init(harness_problem *problem, const harness_kernel *kernel,
                          const int64_t sizes[WT_INDEX_COUNT]) {
    *problem = (harness_problem){.kernel = kernel};
    ref_problem_init(&problem->values, kernel->spec, sizes);
    problem->launch.max_cus = kernel->device->cus;
}

static void stop_watching(harness_problem *problem) {
    if (problem->stores.watched)
        problem->kernel->device->sim->on_global_store(NULL, NULL);
    problem->stores.watched = false;
}

static void release_device_memory(harness_problem *problem) {
    stop_watching(problem);
    for (int i = 0; i < WT_MAX_PARAMETERS; i++)
        harness_buffer_free(&problem->buffers[i]);
    if (problem->workspace)
        problem->kernel->device->hip->hipFree(problem->workspace);
    problem->workspace = NULL;
}

void harness_problem_free(harness_problem *problem) {
    release_device_memory(problem);
    ref_problem_free(&problem->values);
}

// Values

static wt_status fail_diagnostic(const wt_diagnostic *diagnostic, wt_error *error) {
    return WT_FAIL(error, diagnostic->out_of_memory ? WT_SYSTEM_FAILED : WT_BAD_REQUEST, "%s",
                   diagnostic->message);
}

wt_status harness_fill(harness_problem *problem, ref_input_kind kind, uint64_t seed,
                       wt_error *error) {
    wt_diagnostic diagnostic;
    return ref_fill_inputs(&problem->values, kind, seed, &diagnostic)
               ? WT_OK
               : fail_diagnostic(&diagnostic, error);
}

static void *dense_tensor(harness_problem *problem, int parameter) {
    size_t bytes = ref_byte_count(&problem->values, parameter);
    void **tensor = &problem->values.tensors[parameter];
    if (!*tensor && bytes != SIZE_MAX)
        *tensor = malloc(bytes + 1);
    return *tensor;
}

// Reserving

// The parameter whose buffer holds this one, or -1 if in_place_of names none.
static int owner_of(const harness_problem *problem, int parameter) {
    const char *other = problem->placements[parameter].in_place_of;
    return other ? harness_find_parameter(problem->kernel->spec, other) : parameter;
}

static wt_status check_in_place(const harness_problem *problem, int parameter, wt_error *error) {
    const wt_parameter *all = problem->kernel->spec->parameters, *output = &all[parameter];
    int owner = owner_of(problem, parameter);
    if (output->role == WT_OUTPUT && owner >= 0 && all[owner].role == WT_INPUT &&
        all[owner].type == output->type && all[owner].rank == output->rank &&
        !wt_grouped_indices(&all[owner]) &&
        memcmp(all[owner].dims, output->dims, (size_t)output->rank * sizeof *output->dims) == 0)
        return WT_OK;
    return WT_FAIL(error, WT_BAD_REQUEST,
                   "%s cannot take the place of %s; an output may replace only an input of the "
                   "same type and indices",
                   output->name, problem->placements[parameter].in_place_of);
}

static int slot_of(const harness_problem *problem, wt_slot_kind kind, const char *name) {
    return wt_slot_find(problem->kernel->handle, kind, name, NULL);
}

static void bind_sizes(harness_problem *problem) {
    const wt_signature *signature = wt_kernel_signature(problem->kernel->handle);
    for (int index = 0; index < WT_INDEX_COUNT; index++) {
        int slot = slot_of(problem, WT_SLOT_SIZE, wt_index_names[index]);
        if (slot >= 0)
            problem->slots.sizes[slot] = problem->values.sizes[index];
    }
    wt_problem *launch = &problem->launch;
    launch->size = sizeof *launch;
    launch->sizes = problem->slots.sizes;
    launch->size_count = (size_t)signature->size_count;
    launch->tensors = problem->slots.tensors;
    launch->tensor_count = (size_t)signature->tensor_count;
    launch->strides = problem->slots.strides;
    launch->stride_count = 0; // until there are buffers
    launch->scalars = problem->slots.scalars;
    launch->scalar_count = (size_t)signature->scalar_count;
}

wt_status harness_set_input(harness_problem *problem, int parameter, const void *dense,
                            wt_error *error) {
    void *copy = dense_tensor(problem, parameter);
    size_t bytes = ref_byte_count(&problem->values, parameter);
    if (!copy)
        return wt_fail_memory(error);
    const wt_parameter *tensor = &problem->kernel->spec->parameters[parameter];
    if (tensor->is_blocked) {
        // Unpacking needs whole blocks, and asking for a shape checks that.
        bind_sizes(problem);
        if (wt_tensor_extents(problem->kernel->handle, 0, &problem->launch, NULL, 0, error) < 0)
            return WT_BAD_REQUEST;
        wt_blocked_unpack(copy, dense, bytes, ref_row_bytes(tensor, problem->values.sizes));
    } else if (bytes > 0) {
        memcpy(copy, dense, bytes);
    }
    return WT_OK;
}

static void bind_operands(harness_problem *problem) {
    const wt_spec *spec = problem->kernel->spec;
    const wt_signature *signature = wt_kernel_signature(problem->kernel->handle);
    for (int i = 0; i < spec->parameter_count; i++) {
        const wt_parameter *parameter = &spec->parameters[i];
        if (parameter->role == WT_SCALAR) {
            problem->slots.scalars[slot_of(problem, WT_SLOT_SCALAR, parameter->name)] =
                problem->values.scalars[i];
            continue;
        }
        const harness_buffer *buffer = &problem->buffers[owner_of(problem, i)];
        int slot = slot_of(problem, WT_SLOT_TENSOR, parameter->name);
        problem->slots.tensors[slot] = harness_buffer_pointer(buffer);
        for (int d = 0; d < parameter->rank - 1; d++)
            problem->slots.strides[signature->tensors[slot].first_stride + d] = buffer->strides[d];
    }
    problem->launch.stride_count = (size_t)signature->stride_count;
}

static wt_status reserve_workspace(harness_problem *problem, wt_error *error) {
    const harness_device *device = problem->kernel->device;
    if (problem->choice.workspace_bytes == 0)
        return WT_OK;
    int code = device->hip->hipMalloc(&problem->workspace, problem->choice.workspace_bytes);
    if (code == 0 && device->sim)
        device->sim->name_allocation(problem->workspace, "the workspace");
    return wt_hip_check(device->hip, code, "allocating the workspace", error);
}

wt_status harness_reserve(harness_problem *problem, wt_error *error) {
    const harness_kernel *kernel = problem->kernel;
    release_device_memory(problem);
    bind_sizes(problem);
    wt_status status = WT_OK;
    for (int i = 0; i < kernel->spec->parameter_count && status == WT_OK; i++) {
        const wt_parameter *parameter = &kernel->spec->parameters[i];
        if (problem->placements[i].in_place_of)
            status = check_in_place(problem, i, error);
        else if (parameter->role != WT_SCALAR)
            status = harness_buffer_reserve(&problem->buffers[i], kernel->device, parameter,
                                            problem->values.sizes, &problem->placements[i], error);
    }
    if (status)
        return status;
    bind_operands(problem);
    status =
        wt_select(kernel->handle, kernel->device->index, &problem->launch, &problem->choice, error);
    return status ? status : reserve_workspace(problem, error);
}

// Placing

// The values stay plain, for the reference.
static wt_status write_blocked(harness_problem *problem, int index, bool *changed,
                               wt_error *error) {
    const wt_parameter *parameter = &problem->kernel->spec->parameters[index];
    size_t bytes = ref_byte_count(&problem->values, index);
    size_t row_bytes = ref_row_bytes(parameter, problem->values.sizes);
    void *packed = malloc(bytes + 1), *plain = problem->values.tensors[index];
    if (!packed)
        return wt_fail_memory(error);
    wt_blocked_pack(packed, plain, bytes, row_bytes);
    wt_status status = harness_buffer_write(&problem->buffers[index], packed, filler_for(parameter),
                                            changed, error);
    if (*changed)
        wt_blocked_unpack(plain, packed, bytes, row_bytes);
    free(packed);
    return status;
}

static wt_status place_tensor(harness_problem *problem, int index, wt_error *error) {
    const wt_parameter *parameter = &problem->kernel->spec->parameters[index];
    int filler = filler_for(parameter);
    if (parameter->role == WT_OUTPUT) {
        void *output = dense_tensor(problem, index);
        if (!output)
            return wt_fail_memory(error);
        memset(output, filler, ref_byte_count(&problem->values, index));
    } else if (!problem->values.tensors[index]) {
        problem->slots.tensors[slot_of(problem, WT_SLOT_TENSOR, parameter->name)] = NULL;
        return WT_OK;
    }
    bool changed = false;
    wt_status status = parameter->is_blocked ? write_blocked(problem, index, &changed, error)
                                             : harness_buffer_write(&problem->buffers[index],
                                                                    problem->values.tensors[index],
                                                                    filler, &changed, error);
    problem->changed_inputs |= (uint64_t)changed << index;
    return status;
}

wt_status harness_place_lengths(harness_problem *problem, wt_error *error) {
    const wt_spec *spec = problem->kernel->spec;
    wt_diagnostic diagnostic;
    if (!ref_fill_lengths(&problem->values, REF_EVEN, 1, &diagnostic))
        return fail_diagnostic(&diagnostic, error);
    wt_status status = harness_reserve(problem, error);
    for (int i = 0; i < spec->parameter_count && status == WT_OK; i++)
        if (ref_steers(spec, i))
            status = place_tensor(problem, i, error);
    return status;
}

static void note_store(void *user, uint64_t address, uint32_t bytes) {
    (void)bytes;
    harness_problem *problem = user;
    for (int i = 0; i < problem->kernel->spec->parameter_count && !problem->stores.stray_in; i++)
        if (harness_buffer_is_unguarded(&problem->buffers[i], address)) {
            problem->stores.stray_in = &problem->buffers[i];
            problem->stores.stray_address = address;
        }
}

// Far from the rows there is no filler, so the simulator must report each store.
static void watch_wide_gaps(harness_problem *problem) {
    const wtsim_api *sim = problem->kernel->device->sim;
    problem->stores.stray_in = NULL;
    for (int i = 0; sim && i < problem->kernel->spec->parameter_count; i++) {
        const harness_buffer *buffer = &problem->buffers[i];
        problem->stores.watched |= buffer->mirror && buffer->mirror_bytes < buffer->allocated_bytes;
    }
    if (sim && problem->stores.watched)
        sim->on_global_store(note_store, problem);
}

wt_status harness_write(harness_problem *problem, wt_error *error) {
    const wt_spec *spec = problem->kernel->spec;
    problem->changed_inputs = 0;
    wt_status status = WT_OK;
    for (int i = 0; i < spec->parameter_count && status == WT_OK; i++)
        if (spec->parameters[i].role != WT_SCALAR)
            status = place_tensor(problem, i, error);
    if (status == WT_OK)
        watch_wide_gaps(problem);
    return status;
}

wt_status harness_place(harness_problem *problem, wt_error *error) {
    const wt_hip *hip = problem->kernel->device->hip;
    wt_status status = harness_reserve(problem, error);
    if (status == WT_OK)
        status = harness_write(problem, error);
    if (status || !problem->workspace)
        return status;
    int code = hip->hipMemset(problem->workspace, 0xFF, problem->choice.workspace_bytes);
    return wt_hip_check(hip, code, "hipMemset", error);
}

// Running

wt_status harness_launch(const harness_problem *problem, void *stream, wt_error *error) {
    return wt_launch(&problem->choice, &problem->launch, problem->workspace, stream, error);
}

wt_status harness_collect(harness_problem *problem, wt_error *error) {
    const wt_spec *spec = problem->kernel->spec;
    wt_status status = harness_device_wait(problem->kernel->device, error);
    stop_watching(problem);
    const harness_buffer *hit = problem->stores.stray_in;
    if (status == WT_OK && hit)
        return WT_FAIL(
            error, WT_DEVICE_FAILED, "the kernel wrote outside the rows of %s, at byte %" PRId64,
            hit->parameter->name,
            (int64_t)(problem->stores.stray_address - (uintptr_t)harness_buffer_pointer(hit)));

    // Outputs come first, since one may have replaced an input.
    for (int i = 0; i < spec->parameter_count && status == WT_OK; i++)
        if (spec->parameters[i].role == WT_OUTPUT)
            status = harness_buffer_read(&problem->buffers[owner_of(problem, i)],
                                         problem->values.tensors[i], error);
    for (int i = 0; i < spec->parameter_count && status == WT_OK; i++)
        if (spec->parameters[i].role == WT_INPUT)
            status = harness_buffer_read(&problem->buffers[i], NULL, error);
    return status;
}

wt_status harness_run(harness_problem *problem, wt_error *error) {
    wt_status status = harness_place(problem, error);
    if (status == WT_OK)
        status = harness_launch(problem, NULL, error);
    return status ? status : harness_collect(problem, error);
}

// Checking

static void describe_wrong(const wt_parameter *output, const ref_verdict *verdict, char *text,
                           size_t size) {
    char position[WT_MAX_RANK * 32] = "";
    for (int d = 0; d < output->rank; d++)
        wt_append(position, sizeof position, ",", "%s=%" PRId64, wt_index_names[output->dims[d]],
                  verdict->first_wrong.position[d]);
    int digits = output->type == WT_F64 ? 17 : 10;
    wt_append(text, size, "\n",
              "%zu of %zu elements are wrong; the first, %s[%s], is %.*g and should be %.*g, to "
              "within %.3g",
              verdict->wrong, verdict->compared, output->name, position, digits,
              verdict->first_wrong.got, digits, verdict->first_wrong.expected,
              verdict->first_wrong.bound);
}

// An output starts as its filler, or as the input whose place it takes.
static bool is_as_it_was(const harness_problem *problem, int output, size_t element) {
    const wt_parameter *tensor = &problem->kernel->spec->parameters[output];
    int owner = owner_of(problem, output);
    size_t bytes = (size_t)wt_type_bytes(tensor->type);
    char filler[sizeof(double)];
    memset(filler, filler_for(tensor), sizeof filler);
    const char *before =
        owner == output ? filler : (char *)problem->values.tensors[owner] + element * bytes;
    return memcmp((char *)problem->values.tensors[output] + element * bytes, before, bytes) == 0;
}

// The first row outside every packed sequence that the kernel stored, or -1.
static int64_t find_stray_row(const harness_problem *problem, int output) {
    const ref_problem *values = &problem->values;
    const wt_parameter *tensor = &values->spec->parameters[output];
    size_t count = ref_element_count(values, output), inner = 1;
    if (!(wt_parameter_indices(tensor) >> WT_SQ & 1))
        return -1;
    for (int d = tensor->rank - 1; tensor->dims[d] != WT_SQ; d--)
        inner *= (size_t)values->sizes[tensor->dims[d]];
    size_t rows = (size_t)values->sizes[WT_SQ];
    for (size_t row = 0; row < rows; row++) {
        if (ref_is_written(values, (int64_t)row))
            continue;
        for (size_t first = row * inner; first < count; first += rows * inner)
            for (size_t i = 0; i < inner; i++)
                if (!is_as_it_was(problem, output, first + i))
                    return (int64_t)row;
    }
    return -1;
}

wt_status harness_check(const harness_problem *problem, const ref_progress *progress,
                        ref_verdict *verdict, wt_error *error) {
    const wt_spec *spec = problem->kernel->spec;
    for (int i = 0; i < spec->parameter_count; i++) {
        int64_t row = spec->parameters[i].role == WT_OUTPUT ? find_stray_row(problem, i) : -1;
        if (row >= 0)
            return WT_FAIL(error, WT_DEVICE_FAILED,
                           "the kernel wrote %s at sq=%" PRId64 ", which is in no sequence",
                           spec->parameters[i].name, row);
    }
    ref_answer answers[WT_MAX_PARAMETERS];
    wt_diagnostic diagnostic;
    if (!ref_compute(&problem->values, problem->kernel->device->target, progress, answers,
                     &diagnostic))
        return fail_diagnostic(&diagnostic, error);
    ref_verdict whole = {0};
    char wrong[sizeof error->message] = "";
    for (int i = 0; i < spec->parameter_count; i++) {
        if (spec->parameters[i].role != WT_OUTPUT)
            continue;
        ref_verdict found = ref_compare(&answers[i], problem->values.tensors[i]);
        ref_verdict_add(&whole, i, &found);
        if (found.wrong)
            describe_wrong(&spec->parameters[i], &found, wrong, sizeof wrong);
    }
    ref_answers_free(answers);
    if (verdict)
        *verdict = whole;
    return whole.wrong ? WT_FAIL(error, WT_DEVICE_FAILED, "%s", wrong) : WT_OK;
}
