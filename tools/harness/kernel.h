// A spec, and one variant of it loaded on a device. It then serves problems of every size.
#ifndef WT_TOOLS_HARNESS_KERNEL_H
#define WT_TOOLS_HARNESS_KERNEL_H

#include "tools/harness/device.h"

typedef struct {
    const harness_device *device;
    wt_kernel *handle; // wt_prepare may be called on it, in place of harness_kernel_prepare
    const wt_spec *spec;
    const char *file, *text;
    size_t length;
    wt_plan plan; // this and the binary are those of the variant that was loaded last
    wt_binary binary;
} harness_kernel;

// `name` picks one of several kernels, and may be NULL. `file` is for messages. It and the text
// must outlive the kernel, which may be freed whether or not this succeeds.
wt_status harness_kernel_parse(harness_kernel *kernel, const harness_device *device,
                               const char *file, const char *text, size_t length, const char *name,
                               wt_error *error);

// Loads the variant that is best at `hint`, which may be NULL. Given an edited copy of the
// generator's output as `source`, it loads that, with the schedule that the copy's heading names.
wt_status harness_kernel_prepare(harness_kernel *kernel, const wt_hint *hint, const char *source,
                                 wt_error *error);

// The same for a plan of the caller's own. `source` may be NULL.
wt_status harness_kernel_load(harness_kernel *kernel, const wt_plan *plan, const char *source,
                              wt_error *error);

void harness_kernel_free(harness_kernel *kernel);

// The number of the spec's parameter with this name, or -1.
int harness_find_parameter(const wt_spec *spec, const char *name);

#endif
