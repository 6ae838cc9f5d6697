// One quantised linear layer, as a checkpoint stores it.
#ifndef WT_TOOLS_PACK_LAYER_H
#define WT_TOOLS_PACK_LAYER_H

#include "tools/pack/checkpoint.h"
#include "tools/pack/config.h"

// With w = 32 / bits codes in a word, and g groups:
//              GPTQ       AWQ
//   qweight    [k/w, n]   [k, n/w]
//   qzeros     [g, n/w]   [g, n/w]
//   scales     [g, n]     [g, n]
typedef struct {
    const char *name;
    pack_format format; // PACK_UNKNOWN for some kind of GPTQ
    int bits;
    int64_t n, k, groups, group;
    bool is_reordered; // g_idx is not k / group
    const tensorfile_entry *qweight, *qzeros, *scales;
    const tensorfile_entry *g_idx, *bias; // or NULL
} pack_layer;

// The length of the layer's name if the tensor is a layer's qweight, or else 0.
size_t pack_layer_name_length(const tensorfile_entry *tensor);

// Checks every shape and g_idx, against each other and the config.
bool pack_layer_read(const pack_checkpoint *checkpoint, const pack_config *config, const char *name,
                     pack_layer *layer, wt_diagnostic *diagnostic);

// One element of an I32 tensor.
uint32_t pack_word(const tensorfile_entry *tensor, int64_t index);

#endif
