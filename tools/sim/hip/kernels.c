// Modules, their functions, and launches.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tools/sim/hip/stream.h"

struct hip_module {
    hip_object object;
    sim_module *loaded;
};

struct hip_function {
    hip_object object;
    hipModule_t module;
    const co_kernel *kernel;
};

static hipError_t load(hipModule_t *module, const void *image, size_t size) {
    co_error error;
    co_object *object = co_read(image, size, &error);
    if (!object)
        return hip_fail(hipErrorInvalidImage, "%s", error.text);
    co_target code = object->target, device = hip.devices[hip_current_device].device.target;
    if (!co_target_runs_on(code, device)) {
        co_free(object);
        return hip_fail(hipErrorNoBinaryForGpu, "the code object is for %s, and device %d is %s",
                        co_target_format(code).text, hip_current_device,
                        co_target_format(device).text);
    }
    sim_module *loaded = sim_module_load(object, hip_current_device, &error);
    if (!loaded)
        return hip_fail(hipErrorInvalidImage, "%s", error.text);
    if (!(*module = hip_create(HIP_MODULE, sizeof **module))) {
        sim_module_unload(loaded);
        return hipErrorOutOfMemory;
    }
    (*module)->loaded = loaded;
    return hipSuccess;
}

hipError_t hipModuleLoadData(hipModule_t *module, const void *image) {
    HIP_ENTER();
    HIP_TRY(hip_check_pointer(module));
    HIP_TRY(hip_check_pointer(image));
    return load(module, image, co_claimed_size(image));
}

hipError_t hipModuleLoadDataEx(hipModule_t *module, const void *image, unsigned option_count,
                               const void *options, const void *values) {
    (void)option_count, (void)options, (void)values; // HIP ignores them too
    return hipModuleLoadData(module, image);
}

hipError_t hipModuleLoad(hipModule_t *module, const char *path) {
    HIP_ENTER();
    HIP_TRY(hip_check_pointer(module));
    HIP_TRY(hip_check_pointer(path));
    FILE *file = fopen(path, "rb");
    if (!file)
        return hip_fail(hipErrorFileNotFound, "cannot read %s: %s", path, strerror(errno));
    long size = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    void *image = size < 0 || size > INT32_MAX ? NULL : malloc((size_t)size + 1);
    bool is_read = image && fseek(file, 0, SEEK_SET) == 0 &&
                   fread(image, 1, (size_t)size, file) == (size_t)size;
    fclose(file);
    hipError_t result = is_read ? load(module, image, (size_t)size)
                                : hip_fail(hipErrorInvalidImage, "cannot read %s", path);
    free(image);
    return result;
}

// One of the module's functions; with `kernel`, the one for that.
static hipFunction_t find_function(const struct hip_module *module, const co_kernel *kernel) {
    for (hip_object *object = hip.objects; object; object = object->next) {
        hipFunction_t function = (hipFunction_t)object;
        if (object->kind == HIP_FUNCTION && function->module == module &&
            (!kernel || function->kernel == kernel))
            return function;
    }
    return NULL;
}

hipError_t hipModuleUnload(hipModule_t module) {
    HIP_ENTER();
    HIP_TRY(hip_check_handle(module, HIP_MODULE));
    HIP_TRY(hip_refuse_unless_relaxed("hipModuleUnload"));
    for (hipFunction_t function; (function = find_function(module, NULL));)
        hip_destroy(function);
    sim_module_unload(module->loaded);
    hip_destroy(module);
    return hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name) {
    HIP_ENTER();
    HIP_TRY(hip_check_pointer(function));
    HIP_TRY(hip_check_pointer(name));
    HIP_TRY(hip_check_handle(module, HIP_MODULE));
    if (module->object.device != hip_current_device)
        return hip_fail(
            hipErrorInvalidDevice,
            "the module is on device %d, and device %d is current; HIP would abort here",
            module->object.device, hip_current_device);
    const co_kernel *kernel = co_find_kernel(module->loaded->object, name);
    if (!kernel)
        return hip_fail(hipErrorNotFound, "the code object has no kernel named %s", name);
    if (!(*function = find_function(module, kernel)) &&
        !(*function = hip_create(HIP_FUNCTION, sizeof **function)))
        return hipErrorOutOfMemory;
    (*function)->module = module;
    (*function)->kernel = kernel;
    return hipSuccess;
}

static void run(const sim_launch *launch, hip_device *device) {
    sim_fault fault;
    if (device->pending || sim_run(launch, &hip.options, &fault))
        return;
    hip.last_fault = fault;
    device->pending = fault.is_bad_address ? hipErrorIllegalAddress : hipErrorLaunchFailure;
    if (!hip.is_quiet)
        fprintf(stderr, "wavetile-sim: %s\n", fault.text);
}

static hipError_t perform_launch(const hip_work *work) {
    hipFunction_t function = work->function;
    if (hip_check_handle(function, HIP_FUNCTION) ||
        function->object.serial != work->function_serial)
        return hip_fail(hipErrorInvalidHandle, "a module was unloaded while a graph still uses it");
    hip_device *device = &hip.devices[function->object.device];
    sim_launch launch;
    co_error error;
    if (!sim_launch_init(&launch, device->device, function->module->loaded, function->kernel,
                         work->dimensions, work->arguments, work->bytes, &error))
        return hip_fail(hipErrorLaunchOutOfResources, "%s", error.text);
    if (hip.launch_handler)
        hip.launch_handler(hip.launch_user, &launch);
    else
        run(&launch, device);
    sim_launch_release(&launch);
    return hipSuccess;
}

static hipError_t check_dimensions(hipFunction_t function, const sim_dimensions *size) {
    uint64_t threads = 1;
    for (int axis = 0; axis < 3; axis++) {
        uint32_t grid = size->grid[axis], block = size->block[axis];
        uint32_t most = axis ? UINT16_MAX : INT32_MAX;
        if (!grid || !block || grid > most || (uint64_t)grid * block > UINT32_MAX ||
            (threads *= block) > SIM_MAX_WAVES * SIM_LANES)
            return hip_fail(hipErrorInvalidConfiguration,
                            "bad launch: axis %c has %u workgroups of %u threads. It takes 1 to %u "
                            "workgroups and under 2^32 threads, and a workgroup 1 to %d threads",
                            'x' + axis, grid, block, most, SIM_MAX_WAVES * SIM_LANES);
    }
    const co_kernel *kernel = function->kernel;
    if (kernel->max_workgroup_size && threads > kernel->max_workgroup_size)
        return hip_fail(hipErrorLaunchFailure,
                        "kernel %s is compiled for at most %u threads per workgroup, not %u",
                        kernel->name, kernel->max_workgroup_size, (unsigned)threads);
    co_processor processor = hip.devices[function->object.device].device.target.processor;
    if (size->dynamic_lds_bytes > sim_chip_of(processor)->lds_bytes)
        return hip_fail(hipErrorInvalidValue, "the launch asks for %u bytes of LDS, and %s has %u",
                        size->dynamic_lds_bytes, co_processor_name(processor),
                        sim_chip_of(processor)->lds_bytes);
    return hipSuccess;
}

// `extra` is {1, buffer, 2, &size, 3}. Real HIP heeds that size under capture, so this always does.
static hipError_t pack_arguments(const co_kernel *kernel, void **parameters, void **extra,
                                 uint8_t *packed) {
    if (parameters && extra)
        return hip_fail(hipErrorInvalidValue, "give kernelParams or extra, not both");
    if (extra) {
        if ((uintptr_t)extra[0] != 1 || !extra[1] || (uintptr_t)extra[2] != 2 || !extra[3] ||
            (uintptr_t)extra[4] != 3)
            return hip_fail(hipErrorInvalidValue, "extra must be {1, buffer, 2, &size, 3}");
        memcpy(packed, extra[1], MIN(*(const size_t *)extra[3], kernel->kernarg_bytes));
        return hipSuccess;
    }
    for (size_t i = 0, given = 0; i < kernel->argument_count; i++) {
        const co_argument *argument = &kernel->arguments[i];
        if (co_is_hidden(argument))
            continue;
        if (!parameters || !parameters[given])
            return hip_fail(hipErrorInvalidValue, "argument %zu of kernel %s is missing", given,
                            kernel->name);
        memcpy(packed + argument->offset, parameters[given++], argument->size);
    }
    return hipSuccess;
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned lds_bytes, hipStream_t stream,
                                 void **parameters, void **extra) {
    HIP_ENTER();
    HIP_TRY(hip_check_handle(function, HIP_FUNCTION));
    HIP_TRY(hip_resolve_stream(&stream));
    int device = function->object.device;
    if (hip_device_of(stream) != device)
        return hip_fail(hipErrorInvalidDevice, "the function is on device %d, and the stream on %d",
                        device, hip_device_of(stream));
    if (hip_current_device != device)
        return hip_fail(hipErrorInvalidHandle,
                        "the stream is on device %d, and device %d is current", device,
                        hip_current_device);
    hip_work work = {
        perform_launch, .function = function, .function_serial = function->object.serial,
        .dimensions = {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, lds_bytes},
        .bytes = function->kernel->kernarg_bytes};
    HIP_TRY(check_dimensions(function, &work.dimensions));
    if (!(work.arguments = calloc(work.bytes + 1, 1)))
        return hip_fail(hipErrorOutOfMemory, "out of memory");
    hipError_t result = pack_arguments(function->kernel, parameters, extra, work.arguments);
    if (!result)
        result = hip_submit(stream, &work);
    free(work.arguments);
    return result;
}
