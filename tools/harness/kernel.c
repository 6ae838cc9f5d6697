#include "tools/harness/kernel.h"

#include <stdlib.h>
#include <string.h>

#include "gen/text.h"
#include "runtime/error.h"
#include "runtime/kernel.h"

wt_status harness_kernel_parse(harness_kernel *kernel, const harness_device *device,
                               const char *file, const char *text, size_t length, const char *name,
                               wt_error *error) {
    *kernel = (harness_kernel){.device = device, .file = file, .text = text, .length = length};
    wt_error why;
    kernel->handle = wt_kernel_parse(device->context, text, length, file, name, &why);
    if (!kernel->handle)
        return WT_FAIL(error, why.status, "%s", why.message);
    kernel->spec = wt_kernel_spec(kernel->handle);
    return WT_OK;
}

// Parses the kernel again, with the heading's schedule in place of its own hints and schedules.
static wt_status pin_to_heading(const harness_kernel *kernel, const char *source, wt_spec *pinned,
                                wt_error *error) {
    const char *line = strstr(source, "// schedule ");
    if (!line)
        return WT_FAIL(error, WT_BAD_REQUEST,
                       "the source has no comment '// schedule ...', which says how to launch it; "
                       "keep that line of the heading that gen wrote");
    line += strlen("// ");

    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return wt_fail_memory(error);
    wt_spec_print(out, "", kernel->spec);
    fprintf(out, "%.*s\n", (int)strcspn(line, ";\r\n"), line);
    if (!wt_close_text(out, &text))
        return wt_fail_memory(error);
    wt_diagnostic diagnostic;
    bool parsed = wt_spec_parse(text, length, NULL, pinned, &diagnostic);
    free(text);
    if (!parsed)
        return WT_FAIL(error, WT_BAD_REQUEST, "in the source's schedule: %s", diagnostic.message);
    return WT_OK;
}

static wt_status plan_for_source(const harness_kernel *kernel, wt_request request,
                                 const char *source, wt_plan *plan, wt_error *error) {
    wt_spec pinned;
    wt_status status = pin_to_heading(kernel, source, &pinned, error);
    if (status)
        return status;
    request.spec = &pinned;
    wt_diagnostic diagnostic;
    if (!(pinned.schedules[0].targets >> request.target->id & 1))
        status = WT_FAIL(error, WT_BAD_REQUEST,
                         "the source was not generated for %s; see arch= in its heading",
                         request.target->name);
    else if (!wt_plan_best(&request, plan, &diagnostic))
        status = WT_FAIL(error, WT_BAD_REQUEST, "the source's schedule does not suit %s on %s: %s",
                         pinned.name, request.target->name, diagnostic.message);
    wt_spec_free(&pinned);
    return status;
}

wt_status harness_kernel_prepare(harness_kernel *kernel, const wt_hint *hint, const char *source,
                                 wt_error *error) {
    wt_request request = {
        .spec = kernel->spec,
        .target = kernel->device->target,
        .cus = kernel->device->cus,
    };
    if (hint)
        request.hint = *hint;
    wt_plan plan;
    wt_diagnostic diagnostic;
    wt_status status = WT_OK;
    if (source)
        status = plan_for_source(kernel, request, source, &plan, error);
    else if (!wt_plan_best(&request, &plan, &diagnostic))
        status = wt_kernel_refuse(kernel->handle, &diagnostic, error);
    return status ? status : harness_kernel_load(kernel, &plan, source, error);
}

wt_status harness_kernel_load(harness_kernel *kernel, const wt_plan *plan, const char *source,
                              wt_error *error) {
    const harness_device *device = kernel->device;
    wt_binary_free(&kernel->binary);
    kernel->binary = (wt_binary){0};
    kernel->plan = *plan;
    wt_status status =
        wt_build(device->context, kernel->spec, plan, NULL, source, &kernel->binary, error);
    if (status)
        return status;
    status = wt_prepare_binary(kernel->handle, device->index, plan, &kernel->binary, error);
    if (status == WT_DEVICE_FAILED && device->sim && *device->sim->last_fault())
        return WT_FAIL(error, status, "the simulator cannot load the kernel: %s",
                       device->sim->last_fault());
    return status;
}

void harness_kernel_free(harness_kernel *kernel) {
    wt_kernel_destroy(kernel->handle);
    wt_binary_free(&kernel->binary);
    *kernel = (harness_kernel){0};
}

int harness_find_parameter(const wt_spec *spec, const char *name) {
    for (int i = 0; i < spec->parameter_count; i++)
        if (strcmp(spec->parameters[i].name, name) == 0)
            return i;
    return -1;
}
