#include "tools/foreign/job.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tools/foreign/files.h"

static bool succeeded(const foreign_job *job, int code, const char *action, const char *object,
                      co_error *error) {
    return code == 0 ||
           co_fail(error, "cannot %s %s: %s", action, object, job->hip->hipGetErrorString(code));
}

static bool load_step(const foreign_job *job, const foreign_launch *launch,
                      foreign_loaded_step *step, co_error *error) {
    // Some HIP releases copy the whole segment, hidden arguments included, whatever size is given.
    size_t bytes = (size_t)launch->kernel->kernarg_bytes + 1;
    step->arguments = malloc(bytes);
    if (!step->arguments)
        return co_fail(error, "out of memory");
    memcpy(step->arguments, launch->arguments, bytes);
    for (size_t i = 0; i < launch->pointer_count; i++) {
        const foreign_pointer *pointer = &launch->pointers[i];
        uint64_t address = (uintptr_t)job->buffers[pointer->buffer];
        memcpy(step->arguments + pointer->offset, &address, sizeof address);
    }
    const char *name = launch->kernel->name;
    int code = job->hip->hipModuleLoadData(&step->module, launch->object->file);
    if (code == 0)
        code = job->hip->hipModuleGetFunction(&step->function, step->module, name);
    return succeeded(job, code, "load", name, error);
}

bool foreign_place(foreign_job *job, const foreign_description *description, const wt_hip *hip,
                   co_error *error) {
    *job = (foreign_job){
        .description = description,
        .hip = hip,
        .buffers = (void **)calloc(description->buffer_count + 1, sizeof *job->buffers),
        .steps = calloc(description->step_count, sizeof *job->steps),
    };
    if (!job->buffers || !job->steps)
        return co_fail(error, "out of memory");
    for (size_t i = 0; i < description->buffer_count; i++) {
        const foreign_buffer *buffer = &description->buffers[i];
        int code = hip->hipMalloc(&job->buffers[i], buffer->bytes);
        if (!succeeded(job, code, "allocate buffer", buffer->name, error))
            return false;
    }
    for (size_t i = 0; i < description->step_count; i++) {
        const foreign_step *step = &description->steps[i];
        if (step->kind == FOREIGN_LAUNCH && !load_step(job, &step->launch, &job->steps[i], error))
            return false;
    }
    return true;
}

void foreign_release(foreign_job *job) {
    for (size_t i = 0; job->buffers && i < job->description->buffer_count; i++)
        if (job->buffers[i])
            job->hip->hipFree(job->buffers[i]);
    for (size_t i = 0; job->steps && i < job->description->step_count; i++) {
        if (job->steps[i].module)
            job->hip->hipModuleUnload(job->steps[i].module);
        free(job->steps[i].arguments);
    }
    free((void *)job->buffers);
    free(job->steps);
    *job = (foreign_job){0};
}

static bool fill(const foreign_job *job, size_t index, uint8_t byte, co_error *error) {
    const foreign_buffer *buffer = &job->description->buffers[index];
    int code = job->hip->hipMemset(job->buffers[index], byte, buffer->bytes);
    return succeeded(job, code, "fill buffer", buffer->name, error);
}

static bool copy_in(const foreign_job *job, size_t index, co_error *error) {
    const foreign_buffer *buffer = &job->description->buffers[index];
    void *contents = foreign_read_contents(buffer->file, buffer, error);
    if (!contents)
        return false;
    int code =
        job->hip->hipMemcpy(job->buffers[index], contents, buffer->bytes, WT_HIP_HOST_TO_DEVICE);
    free(contents);
    return succeeded(job, code, "write buffer", buffer->name, error);
}

bool foreign_upload_buffer(const foreign_job *job, size_t index, co_error *error) {
    const foreign_buffer *buffer = &job->description->buffers[index];
    return buffer->file ? copy_in(job, index, error) : fill(job, index, buffer->fill, error);
}

bool foreign_upload(const foreign_job *job, co_error *error) {
    for (size_t i = 0; i < job->description->buffer_count; i++)
        if (!foreign_upload_buffer(job, i, error))
            return false;
    return true;
}

bool foreign_start_step(const foreign_job *job, size_t step, co_error *error) {
    const foreign_step *described = &job->description->steps[step];
    if (described->kind == FOREIGN_CLEAR)
        return fill(job, described->cleared_buffer, 0, error);
    const foreign_launch *launch = &described->launch;
    size_t bytes = launch->argument_bytes;
    // HIP_LAUNCH_PARAM_BUFFER_POINTER, HIP_LAUNCH_PARAM_BUFFER_SIZE and HIP_LAUNCH_PARAM_END.
    void *extra[] = {(void *)1, job->steps[step].arguments, (void *)2, &bytes, (void *)3};
    int code = job->hip->hipModuleLaunchKernel(job->steps[step].function, launch->grid[0],
                                               launch->grid[1], launch->grid[2], launch->block[0],
                                               launch->block[1], launch->block[2],
                                               launch->dynamic_lds_bytes, NULL, NULL, extra);
    return succeeded(job, code, "launch", launch->kernel->name, error);
}

void *foreign_download(const foreign_job *job, size_t buffer, co_error *error) {
    const foreign_buffer *described = &job->description->buffers[buffer];
    void *contents = malloc(described->bytes);
    if (!contents) {
        co_fail(error, "no memory for the %" PRIu64 " bytes of buffer %s", described->bytes,
                described->name);
        return NULL;
    }
    int code = job->hip->hipMemcpy(contents, job->buffers[buffer], described->bytes,
                                   WT_HIP_DEVICE_TO_HOST);
    if (succeeded(job, code, "read buffer", described->name, error))
        return contents;
    free(contents);
    return NULL;
}
