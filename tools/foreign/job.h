// A launch description placed on the current HIP device, be it a GPU or the simulator's.
#ifndef WT_TOOLS_FOREIGN_JOB_H
#define WT_TOOLS_FOREIGN_JOB_H

#include "runtime/hip.h"
#include "tools/foreign/description.h"

typedef struct {
    void *module, *function;
    uint8_t *arguments; // with the buffers' addresses in place
} foreign_loaded_step;

// The arrays are indexed like the description's.
typedef struct {
    const foreign_description *description;
    const wt_hip *hip;
    void **buffers;
    foreign_loaded_step *steps;
} foreign_job;

// Allocates the buffers and loads the code objects. It writes no memory, so a job that is only
// to be timed on the simulator costs nothing at any size. Release the job even if this fails.
bool foreign_place(foreign_job *job, const foreign_description *description, const wt_hip *hip,
                   co_error *error);
void foreign_release(foreign_job *job);

// Gives each buffer its first contents.
bool foreign_upload(const foreign_job *job, co_error *error);
bool foreign_upload_buffer(const foreign_job *job, size_t index, co_error *error);

// Queues one step on the null stream.
bool foreign_start_step(const foreign_job *job, size_t step, co_error *error);

// A copy of the buffer, which the caller frees. NULL on failure.
void *foreign_download(const foreign_job *job, size_t buffer, co_error *error);

#endif
