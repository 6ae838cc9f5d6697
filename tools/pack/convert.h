// A layer in the language's layouts, with its spec.
#ifndef WT_TOOLS_PACK_CONVERT_H
#define WT_TOOLS_PACK_CONVERT_H

#include "gen/types.h"
#include "tools/pack/layer.h"

// Of the file's names, layouts and metadata, which docs/weights.md describes.
#define PACK_VERSION "1"

typedef struct {
    const pack_layer *layer;
    wt_type weight_type, zero_type;
    bool is_symmetric;                 // every zero point is the middle code
    bool is_blocked;                   // the weights are in that layout
    uint8_t *weights, *zeros, *scales; // [n,k], [groups,n] and [n,groups]
    int32_t *order;                    // column j of `weights` is the checkpoint's order[j]
} pack_result;

// The layer's format must be known. The result is to be freed even after a failure.
bool pack_convert(const pack_layer *layer, pack_result *result, wt_diagnostic *diagnostic);

// Rearranges the converted weights into layout=blocked_v1.
bool pack_block(pack_result *result, wt_diagnostic *diagnostic);
void pack_result_free(pack_result *result);

// Writes a safetensors file. Sets errno if it fails.
bool pack_write(FILE *out, const pack_result *result);

// The caller frees it. NULL without memory.
char *pack_spec(const pack_result *result);

#endif
