#include "tools/harness/device.h"

#include <dlfcn.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "gen/arithmetic.h"
#include "runtime/context.h"
#include "runtime/cuda.h"
#include "runtime/error.h"
#include "runtime/locate.h"
#include "tools/codeobject/codeobject.h"

static const char simulator_stem[] = "libwavetile-sim";

static bool find_near_program(char path[WT_PATH_BYTES]) {
    // From tools/ and from tests/ of a build tree, then from bin/ of an installation.
    static const char *const places[] = {"sim", "../../tools/sim", "../../../tools/sim",
                                         WAVETILE_LIBRARY_FROM_PROGRAM};
    char program[PATH_MAX], neighbour[PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return false;
    const char *folder = dirname(program);
    for (int i = 0; i < WT_COUNT_OF(places); i++)
        if (wt_path_format(neighbour, "%s/%s/", folder, places[i]) &&
            wt_locate_beside(path, simulator_stem, neighbour))
            return true;
    return false;
}

wt_status harness_find_simulator(char path[WT_PATH_BYTES], wt_error *error) {
    const char *named = wt_environment("WAVETILE_SIM_LIBRARY");
    if (named && (access(named, R_OK) != 0 || !realpath(named, path)))
        return WT_FAIL(error, WT_NO_DEVICE, "WAVETILE_SIM_LIBRARY names %s, which cannot be read",
                       named);
    if (named || find_near_program(path) || wt_locate_library(path, simulator_stem, NULL))
        return WT_OK;
    return WT_FAIL(error, WT_NO_DEVICE,
                   "the simulator, %s.so, is neither near this program nor on the loader's path; "
                   "build it, or name it in WAVETILE_SIM_LIBRARY",
                   simulator_stem);
}

// `library` may be NULL, for the one that the options or the runtime choose.
static wt_status open_hip(const harness_device_request *request, const char *library,
                          harness_device *device, wt_error *error) {
    wt_options options = request->options;
    options.size = sizeof options;
    options.flags |= WT_NO_TUNING; // the harness is told which plan to run
    if (library)
        options.hip_library = library;
    device->context = wt_context_create(&options, error);
    device->hip = device->context ? wt_context_hip(device->context, error) : NULL;
    if (!device->hip)
        return error->status;
    wtsim_get_api_function get_api = NULL;
    *(void **)&get_api = dlsym(device->hip->library, "wtsim_get_api");
    device->sim = get_api ? get_api() : NULL;
    if (device->sim)
        device->sim->set_quiet(true);
    return WT_OK;
}

static const wt_target *target_of(const harness_device_request *request) {
    wt_diagnostic ignored;
    return request->arch ? wt_target_find(request->arch, &ignored) : NULL;
}

static bool wants_nvidia(const harness_device_request *request) {
    const wt_target *target = target_of(request);
    return target && target->vendor == WT_NVIDIA;
}

// The target picks the vendor, unless a library is named.
static wt_status open_driver(const harness_device_request *request, harness_device *device,
                             wt_error *error) {
    bool is_named = request->options.hip_library || wt_environment("WAVETILE_HIP_LIBRARY");
    return open_hip(request, wants_nvidia(request) && !is_named ? WT_CUDA_LIBRARY : NULL, device,
                    error);
}

static wt_status check_arch(const harness_device_request *request, int index,
                            const harness_device *device, wt_error *error) {
    bool suits = target_of(request) == device->target;
    if (!wants_nvidia(request) && device->target->vendor == WT_AMD) {
        co_target wanted, actual;
        co_error why;
        if (!co_target_parse(request->arch, &wanted, &why) ||
            !co_target_parse(device->info.target_id, &actual, &why))
            return WT_FAIL(error, WT_BAD_REQUEST, "%s", why.text);
        suits = co_target_runs_on(wanted, actual);
    }
    if (suits)
        return WT_OK;
    return WT_FAIL(error, WT_BAD_REQUEST, "device %d is %s, not %s%s", index,
                   device->info.target_id, request->arch,
                   wants_nvidia(request) ? "" : "; the simulator runs every AMD target");
}

// Makes a device current, if it suits the request.
static wt_status take_device(const harness_device_request *request, int index,
                             harness_device *device, wt_error *error) {
    wt_status status = wt_hip_device(device->hip, index, &device->info, error);
    if (status)
        return status;
    wt_diagnostic diagnostic;
    device->target = wt_target_find(device->info.target_id, &diagnostic);
    if (!device->target)
        return WT_FAIL(error, WT_BAD_REQUEST, "device %d: %s", index, diagnostic.message);

    if (request->arch && check_arch(request, index, device, error))
        return WT_BAD_REQUEST;
    if (request->cus > device->info.cus)
        return WT_FAIL(error, WT_BAD_REQUEST, "%d CUs were asked for, but device %d has %d",
                       request->cus, index, device->info.cus);
    device->index = index;
    device->cus = request->cus ? request->cus : device->info.cus;
    return wt_hip_check(device->hip, device->hip->hipSetDevice(index), "hipSetDevice", error);
}

static wt_status open_simulator(const harness_device_request *request, harness_device *device,
                                wt_error *error) {
    const char *arch = request->arch ? request->arch : wt_targets[WT_GFX942].name;
    wt_diagnostic diagnostic;
    const wt_target *target = wt_target_find(arch, &diagnostic);
    if (!target)
        return WT_FAIL(error, WT_BAD_REQUEST, "%s", diagnostic.message);
    if (target->vendor != WT_AMD)
        return WT_FAIL(error, WT_BAD_REQUEST,
                       "the simulator runs only AMD's targets; %s needs a GPU (%s)", target->name,
                       target->product);
    char path[WT_PATH_BYTES], list[128];
    if (harness_find_simulator(path, error) || open_hip(request, path, device, error))
        return error->status;
    if (!device->sim)
        return WT_FAIL(error, WT_NO_DEVICE, "%s is not wavetile's simulator", path);
    snprintf(list, sizeof list, "%.100s@%d", arch,
             request->cus ? request->cus : target->default_cus);
    if (!device->sim->set_devices(list))
        return WT_FAIL(error, WT_BAD_REQUEST, "%s", device->sim->last_fault());
    return take_device(request, 0, device, error);
}

static wt_status open_any_gpu(const harness_device_request *request, harness_device *device,
                              wt_error *why) {
    int count = 0;
    if (open_driver(request, device, why))
        return why->status;
    if (device->sim)
        return WT_FAIL(why, WT_NO_DEVICE, "%s is the simulator", device->hip->path);
    wt_hip_device_count(device->hip, &count, why);
    for (int index = 0; index < count; index++)
        if (take_device(request, index, device, why) == WT_OK)
            return WT_OK;
    return why->status;
}

static wt_status open_gpu_or_simulator(const harness_device_request *request,
                                       harness_device *device, wt_error *error) {
    wt_error why = {0};
    if (open_any_gpu(request, device, &why) == WT_OK)
        return WT_OK;
    if (wants_nvidia(request))
        return WT_FAIL(error, why.status, "%s has no simulator, and no GPU here serves: %s",
                       request->arch, why.message);
    // Having no HIP is usual, but whoever names one means it to be used.
    if (device->context && !device->hip && device->context->hip_library[0])
        wt_log(device->context, WT_LOG_WARNING, "%s; the simulator is used", why.message);
    harness_device_close(device);
    return open_simulator(request, device, error);
}

wt_status harness_device_open(const harness_device_request *request, harness_device *device,
                              wt_error *error) {
    *device = (harness_device){0};
    wt_error why = {0};
    wt_status status = request->kind == HARNESS_GPU ? open_driver(request, device, &why)
                       : request->kind == HARNESS_SIMULATOR
                           ? open_simulator(request, device, &why)
                           : open_gpu_or_simulator(request, device, &why);
    if (status == WT_OK && request->kind == HARNESS_GPU)
        status = take_device(request, request->index, device, &why);
    if (status == WT_OK)
        return WT_OK;
    harness_device_close(device);
    return WT_FAIL(error, status, "%s", why.message);
}

void harness_device_close(harness_device *device) {
    wt_context_destroy(device->context);
    *device = (harness_device){0};
}

wt_status harness_device_wait(const harness_device *device, wt_error *error) {
    int code = device->hip->hipDeviceSynchronize();
    if (code && device->sim && *device->sim->last_fault())
        return WT_FAIL(error, WT_DEVICE_FAILED, "%s", device->sim->last_fault());
    return wt_hip_check(device->hip, code, "the kernel", error);
}
