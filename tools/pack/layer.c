#include "tools/pack/layer.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>

#define REFUSE(...) wt_refuse(diagnostic, WT_NOWHERE, __VA_ARGS__)

enum { WORD_BITS = 32, GROUP_MULTIPLE = 16 };

size_t pack_layer_name_length(const tensorfile_entry *tensor) {
    const char *dot = strrchr(tensor->name, '.');
    return dot && strcmp(dot, ".qweight") == 0 ? (size_t)(dot - tensor->name) : 0;
}

uint32_t pack_word(const tensorfile_entry *tensor, int64_t index) {
    uint32_t word;
    memcpy(&word, (const char *)tensor->data + index * (int64_t)sizeof word, sizeof word);
    return le32toh(word);
}

static bool check_tensor(const tensorfile_entry *tensor, const char *part, int rank, bool is_float,
                         wt_diagnostic *diagnostic) {
    if (!tensor)
        return REFUSE("it has no %s, as GPTQ's and AWQ's plain formats do", part);
    const char *type = tensor->dtype;
    if (is_float ? strcmp(type, "F16") != 0 && strcmp(type, "BF16") != 0 && strcmp(type, "F32") != 0
                 : strcmp(type, "I32") != 0)
        return REFUSE("its %s is %.32s, and must be %s", part, type,
                      is_float ? "F16, BF16 or F32" : "I32");
    if (tensor->rank != rank)
        return REFUSE("its %s has rank %d, and must have rank %d", part, tensor->rank, rank);
    return tensor->bytes > 0 || REFUSE("its %s is empty", part);
}

static bool refuse_shapes(const pack_layer *layer, const char *format, wt_diagnostic *diagnostic) {
    const int64_t *w = layer->qweight->shape, *z = layer->qzeros->shape, *s = layer->scales->shape;
    return REFUSE("qweight [%" PRId64 ",%" PRId64 "], qzeros [%" PRId64 ",%" PRId64
                  "] and scales [%" PRId64 ",%" PRId64 "] are not the shapes of %s",
                  w[0], w[1], z[0], z[1], s[0], s[1], format);
}

static bool read_shapes(const pack_config *config, pack_layer *layer, wt_diagnostic *diagnostic) {
    const int64_t *weights = layer->qweight->shape, *zeros = layer->qzeros->shape;
    layer->groups = layer->scales->shape[0];
    layer->n = layer->scales->shape[1];
    int64_t bits = zeros[1] * WORD_BITS / layer->n;
    if (layer->format == PACK_UNKNOWN && weights[1] != layer->n)
        layer->format = PACK_AWQ;
    bool is_awq = layer->format == PACK_AWQ;
    if (zeros[0] != layer->groups || bits * layer->n != zeros[1] * WORD_BITS ||
        weights[1] != (is_awq ? zeros[1] : layer->n) || (!is_awq && weights[0] * WORD_BITS % bits))
        return refuse_shapes(layer,
                             config->format == PACK_UNKNOWN ? "GPTQ or of AWQ's gemm version"
                             : is_awq                       ? "AWQ's gemm version"
                                                            : "GPTQ",
                             diagnostic);
    if (config->bits && config->bits != bits)
        return REFUSE("its shapes give %" PRId64 " bits, not %" PRId64, bits, config->bits);
    if (bits != 4 && (is_awq || (bits != 2 && bits != 3 && bits != 8)))
        return REFUSE("%" PRId64 " bits are not supported; GPTQ may have 2, 3, 4 or 8, and AWQ 4",
                      bits);
    layer->bits = (int)bits;
    layer->k = is_awq ? weights[0] : weights[0] * WORD_BITS / bits;
    if (layer->k > INT32_MAX)
        return REFUSE("k=%" PRId64 " is more than g_idx could count", layer->k);
    if (layer->bias && layer->bias->shape[0] != layer->n)
        return REFUSE("its bias has %" PRId64 " elements for n=%" PRId64, layer->bias->shape[0],
                      layer->n);
    if (layer->g_idx && layer->g_idx->shape[0] != layer->k)
        return REFUSE("its g_idx has %" PRId64 " elements for k=%" PRId64, layer->g_idx->shape[0],
                      layer->k);
    return true;
}

// The last group may be short, so the shapes alone do not always give the size.
static bool read_group(const pack_config *config, pack_layer *layer, wt_diagnostic *diagnostic) {
    int64_t k = layer->k, group = config->group;
    if (group == 0 && layer->g_idx)
        for (int64_t i = 0; i < k; i++)
            group += pack_word(layer->g_idx, i) == 0;
    if (group == 0 && k % layer->groups == 0)
        group = k / layer->groups;
    if (group == 0)
        return REFUSE("%" PRId64 " groups do not divide k=%" PRId64 "; give --group-size",
                      layer->groups, k);
    layer->group = group == -1 || group > k ? k : group;
    if (layer->group < 0 || (k + layer->group - 1) / layer->group != layer->groups)
        return REFUSE("its scales have %" PRId64 " groups, which does not fit k=%" PRId64
                      " and a group size of %" PRId64,
                      layer->groups, k, group);
    if (layer->groups > 1 && layer->group % GROUP_MULTIPLE != 0)
        return REFUSE("a group along k must be a multiple of %d, and these have %" PRId64,
                      GROUP_MULTIPLE, layer->group);
    return true;
}

static bool read_order(const pack_config *config, pack_layer *layer, wt_diagnostic *diagnostic) {
    if (!layer->g_idx)
        return !config->is_reordered || layer->groups == 1 || layer->format == PACK_AWQ ||
               REFUSE("the config says desc_act, but the layer has no g_idx");
    for (int64_t i = 0; i < layer->k; i++) {
        uint32_t group = pack_word(layer->g_idx, i);
        if (group >= layer->groups)
            return REFUSE("g_idx[%" PRId64 "] is %" PRId32 ", but there are %" PRId64 " groups", i,
                          (int32_t)group, layer->groups);
        layer->is_reordered |= group != i / layer->group;
    }
    return true;
}

bool pack_layer_read(const pack_checkpoint *checkpoint, const pack_config *config, const char *name,
                     pack_layer *layer, wt_diagnostic *diagnostic) {
    *layer = (pack_layer){
        .name = name,
        .format = config->format,
        .qweight = pack_find(checkpoint, name, "qweight"),
        .qzeros = pack_find(checkpoint, name, "qzeros"),
        .scales = pack_find(checkpoint, name, "scales"),
        .g_idx = pack_find(checkpoint, name, "g_idx"),
        .bias = pack_find(checkpoint, name, "bias"),
    };
    return check_tensor(layer->qweight, "qweight", 2, false, diagnostic) &&
           check_tensor(layer->qzeros, "qzeros", 2, false, diagnostic) &&
           check_tensor(layer->scales, "scales", 2, true, diagnostic) &&
           (!layer->g_idx || check_tensor(layer->g_idx, "g_idx", 1, false, diagnostic)) &&
           (!layer->bias || check_tensor(layer->bias, "bias", 1, true, diagnostic)) &&
           read_shapes(config, layer, diagnostic) && read_group(config, layer, diagnostic) &&
           read_order(config, layer, diagnostic);
}
