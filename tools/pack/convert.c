#include "tools/pack/convert.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "gen/blocked.h"

// Reading

// Code `index` of the words that start at `first` and lie `step` apart. They are one stream of
// bits, lowest first, in which a code of 3 bits may span two words.
static unsigned stream_code(const tensorfile_entry *tensor, int64_t first, int64_t step, int bits,
                            int64_t index) {
    int64_t word = first + index * bits / 32 * step;
    int shift = (int)(index * bits % 32);
    uint32_t code = pack_word(tensor, word) >> shift;
    if (shift + bits > 32)
        code |= pack_word(tensor, word + step) << (32 - shift);
    return code & ((1U << bits) - 1);
}

// AWQ's words hold columns 0 2 4 6 1 3 5 7, from the lowest nibble up.
static unsigned awq_code(const tensorfile_entry *tensor, int64_t row, int64_t column) {
    int nibble = (int)(column % 2 * 4 + column % 8 / 2);
    return pack_word(tensor, row * tensor->shape[1] + column / 8) >> 4 * nibble & 15;
}

static unsigned weight_code(const pack_layer *layer, int64_t n, int64_t k) {
    return layer->format == PACK_AWQ ? awq_code(layer->qweight, k, n)
                                     : stream_code(layer->qweight, n, layer->n, layer->bits, k);
}

static unsigned zero_point(const pack_layer *layer, int64_t group, int64_t n) {
    if (layer->format == PACK_AWQ)
        return awq_code(layer->qzeros, group, n);
    int bits = layer->bits;
    int64_t row = group * layer->qzeros->shape[1];
    unsigned stored = stream_code(layer->qzeros, row, 1, bits, n), mask = (1U << bits) - 1;
    if (layer->format != PACK_GPTQMODEL)
        return stored + (layer->format == PACK_GPTQ);
    if (bits == 3)
        return (stored + 1) & mask;
    uint32_t ones = UINT32_MAX / mask; // 1 in each code
    return (pack_word(layer->qzeros, row + n * bits / 32) + ones) >> (n * bits % 32) & mask;
}

// Writing

static int64_t row_bytes(wt_type type, int64_t length) {
    return (length * wt_types[type].bits + 7) / 8;
}

// The row starts as zeros.
static void put_code(uint8_t *row, int bits, int64_t index, unsigned code) {
    if (bits == 32)
        memcpy(row + 4 * index, &(uint32_t){htole32(code)}, 4);
    else
        row[index * bits / 8] |= (uint8_t)(code << (index * bits % 8));
}

static wt_type type_for(unsigned largest) {
    return largest < 4 ? WT_U2 : largest < 16 ? WT_U4 : largest < 256 ? WT_U8 : WT_I32;
}

// Sorts k by group, and keeps the order within each.
static bool find_order(const pack_layer *layer, int32_t *order, wt_diagnostic *diagnostic) {
    int64_t *filled = calloc((size_t)layer->groups, sizeof *filled);
    if (!filled)
        return wt_out_of_memory(diagnostic);
    bool fits = true;
    for (int64_t k = 0; k < layer->k && fits; k++) {
        int64_t group = layer->is_reordered ? pack_word(layer->g_idx, k) : k / layer->group;
        int64_t place = group * layer->group + filled[group]++;
        fits = filled[group] <= layer->group && place < layer->k;
        if (fits)
            order[place] = (int32_t)k;
        else
            wt_refuse(diagnostic, WT_NOWHERE,
                      "g_idx gives group %" PRId64 " too many elements; each has %" PRId64
                      ", and only the last may have fewer",
                      group, layer->group);
    }
    free(filled);
    return fits;
}

// A few rows at a time, so that both sides of the transposition stay in the cache.
static void convert_weights(const pack_layer *layer, pack_result *result) {
    enum { ROWS = 16 };
    int bits = wt_types[result->weight_type].bits;
    int64_t pitch = row_bytes(result->weight_type, layer->k);
    for (int64_t first = 0; first < layer->n; first += ROWS)
        for (int64_t k = 0; k < layer->k; k++)
            for (int64_t n = first; n < first + ROWS && n < layer->n; n++)
                put_code(result->weights + n * pitch, bits, k,
                         weight_code(layer, n, result->order[k]));
}

static void convert_groups(const pack_layer *layer, pack_result *result) {
    int64_t pitch = row_bytes(result->zero_type, layer->n);
    int64_t size = tensorfile_dtype_bits(layer->scales->dtype) / 8;
    for (int64_t group = 0; group < layer->groups; group++)
        for (int64_t n = 0; n < layer->n; n++) {
            put_code(result->zeros + group * pitch, wt_types[result->zero_type].bits, n,
                     zero_point(layer, group, n));
            memcpy(result->scales + (n * layer->groups + group) * size,
                   (const char *)layer->scales->data + (group * layer->n + n) * size, (size_t)size);
        }
}

bool pack_convert(const pack_layer *layer, pack_result *result, wt_diagnostic *diagnostic) {
    unsigned largest = (1U << layer->bits) - 1;
    *result = (pack_result){.layer = layer, .weight_type = type_for(largest), .is_symmetric = true};
    for (int64_t group = 0; group < layer->groups; group++)
        for (int64_t n = 0; n < layer->n; n++) {
            unsigned zero = zero_point(layer, group, n);
            largest = zero > largest ? zero : largest;
            result->is_symmetric &= zero == 1U << (layer->bits - 1);
        }
    result->zero_type = type_for(largest);

    result->weights = calloc((size_t)layer->n, (size_t)row_bytes(result->weight_type, layer->k));
    result->zeros = calloc((size_t)layer->groups, (size_t)row_bytes(result->zero_type, layer->n));
    result->scales = malloc(layer->scales->bytes);
    result->order = calloc((size_t)layer->k, sizeof *result->order);
    if (!result->weights || !result->zeros || !result->scales || !result->order)
        return wt_out_of_memory(diagnostic);
    if (!find_order(layer, result->order, diagnostic))
        return false;
    convert_weights(layer, result);
    convert_groups(layer, result);
    return true;
}

bool pack_block(pack_result *result, wt_diagnostic *diagnostic) {
    int64_t n = result->layer->n, k = result->layer->k, block_k = wt_block_k(result->weight_type);
    if (n % WT_BLOCK_ROWS != 0 || k % block_k != 0)
        return wt_refuse(diagnostic, WT_NOWHERE,
                         WT_BLOCKED_NAME " needs n to be a multiple of %d and k of %" PRId64
                                         ", but they are %" PRId64 " and %" PRId64
                                         "; leave out --layout",
                         WT_BLOCK_ROWS, block_k, n, k);
    size_t pitch = (size_t)row_bytes(result->weight_type, k);
    uint8_t *blocked = calloc((size_t)n, pitch);
    if (!blocked)
        return wt_out_of_memory(diagnostic);
    wt_blocked_pack(blocked, result->weights, (size_t)n * pitch, pitch);
    free(result->weights);
    result->weights = blocked;
    result->is_blocked = true;
    return true;
}

void pack_result_free(pack_result *result) {
    free(result->weights);
    free(result->zeros);
    free(result->scales);
    free(result->order);
}

static tensorfile_entry matrix(const char *name, const char *dtype, const void *data, int64_t rows,
                               int64_t columns) {
    return (tensorfile_entry){.name = name,
                              .dtype = dtype,
                              .rank = 2,
                              .shape = {rows, columns},
                              .data = data,
                              .bytes = (size_t)(rows * columns * tensorfile_dtype_bits(dtype) / 8)};
}

static tensorfile_entry flattened(tensorfile_entry entry) {
    entry.rank = 1;
    entry.shape[0] *= entry.shape[1];
    return entry;
}

bool pack_write(FILE *out, const pack_result *result) {
    const pack_layer *layer = result->layer;
    int64_t n = layer->n, groups = layer->groups;
    tensorfile_entry zeros =
        result->zero_type == WT_I32
            ? matrix("z", "I32", result->zeros, groups, n)
            : matrix("z", "U8", result->zeros, groups, row_bytes(result->zero_type, n));
    tensorfile_entry scales = matrix("s", layer->scales->dtype, result->scales, n, groups);
    tensorfile_entry entries[5] = {
        matrix("w", "U8", result->weights, n, row_bytes(result->weight_type, layer->k)),
        groups == 1 ? flattened(zeros) : zeros,
        groups == 1 ? flattened(scales) : scales,
    };
    size_t count = 3;
    if (layer->bias)
        entries[count++] = flattened(matrix("bias", layer->bias->dtype, layer->bias->data, 1, n));
    if (layer->is_reordered)
        entries[count++] = flattened(matrix("order", "I32", result->order, 1, layer->k));

    char *spec = pack_spec(result);
    json_t *metadata =
        json_pack("{ss ss ss ss}", "wavetile_pack", PACK_VERSION, "layer", layer->name, "source",
                  pack_format_names[layer->format], "spec", spec);
    errno = ENOMEM;
    bool written = metadata && tensorfile_write_with_metadata(out, entries, count, metadata);
    json_decref(metadata);
    free(spec);
    return written;
}
