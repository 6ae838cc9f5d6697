// What a checkpoint's JSON says about its quantisation.
#ifndef WT_TOOLS_PACK_CONFIG_H
#define WT_TOOLS_PACK_CONFIG_H

#include <limits.h>
#include <stdint.h>

#include "gen/diagnostic.h"

typedef enum {
    PACK_UNKNOWN,
    PACK_GPTQ,      // each zero point is stored less 1
    PACK_GPTQMODEL, // the same, but subtracted from whole words, so that 0 borrows from the next
    PACK_GPTQ_V2,   // zero points are stored as they are
    PACK_AWQ,       // its GEMM version
    PACK_FORMAT_COUNT,
} pack_format;

extern const char *const pack_format_names[PACK_FORMAT_COUNT];

typedef struct {
    char path[PATH_MAX]; // empty if there is no such file
    pack_format format;
    int64_t bits, group; // 0 if it does not say, or lets each layer differ; group may be -1
    bool is_reordered;   // so each layer needs g_idx
    bool is_symmetric;   // so each zero point is the middle code
} pack_config;

// Reads `path`, or if that is NULL looks in the folder. A `format` other than PACK_UNKNOWN stands
// in for the file's.
bool pack_config_read(const char *path, const char *folder, pack_format format, pack_config *config,
                      wt_diagnostic *diagnostic);

#endif
