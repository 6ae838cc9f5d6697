// Gives sizes, tensors, strides and scalars their slots, and their places in the argument struct.
#include "gen/arguments.h"

#include <string.h>

#include "gen/arithmetic.h"
#include "gen/blocked.h"

static int size_slot(const wt_spec *spec, wt_index index) {
    return __builtin_popcount(spec->indices & ((1U << index) - 1));
}

// From a bit per parameter to a bit per scalar slot, or per tensor slot.
static uint64_t slots_of(const wt_spec *spec, uint64_t parameters, bool scalars) {
    uint64_t slots = 0;
    for (int i = 0, slot = 0; i < spec->parameter_count; i++)
        if ((spec->parameters[i].role == WT_SCALAR) == scalars)
            slots |= (parameters >> i & 1) << slot++;
    return slots;
}

// What reads an input, other than the epilogue of a tile.
typedef struct {
    bool dot, side_output;
    bool broadcast; // an output of attention that has more indices, whose elements are stored apart
    uint64_t combiners; // the outputs that are combined with it
} other_readers;

static other_readers other_readers_of(const wt_spec *spec, const wt_parameter *input) {
    other_readers readers = {0};
    for (int node = 0; node < spec->node_count; node++) {
        const wt_node *leaf = &spec->nodes[node];
        if (leaf->kind != WT_NODE_PARAMETER || &spec->parameters[leaf->parameter] != input)
            continue;
        readers.dot = leaf->inside_dot;
        for (int i = 0; i < spec->parameter_count; i++) {
            const wt_parameter *output = &spec->parameters[i];
            readers.side_output |= (leaf->outputs >> i & 1) && !wt_output_is_tiled(spec, output);
            readers.broadcast |= (leaf->outputs >> i & 1) && wt_spec_is_attention(spec) &&
                                 output->rank > input->rank;
            readers.combiners |= (uint64_t)(output->combined == node) << i;
        }
    }
    return readers;
}

// The indices without which a tensor is not touched. An empty product has no tiles, so it reads
// nothing. Attention with no sequence writes nothing either, even to an output that lacks batch.
static unsigned needed_indices(const wt_spec *spec, const wt_parameter *tensor) {
    if (wt_spec_is_attention(spec))
        return 1U << WT_BATCH | 1U << WT_H | 1U << WT_SQ;
    other_readers readers = other_readers_of(spec, tensor);
    return tensor->role == WT_OUTPUT || readers.side_output || readers.combiners ? 0
                                                                                 : ~(1U << WT_K);
}

static uint32_t needed_sizes(const wt_spec *spec, const wt_parameter *tensor) {
    unsigned indices = spec->indices & needed_indices(spec, tensor);
    uint32_t slots = 0;
    for (int index = 0; index < WT_INDEX_COUNT; index++)
        slots |= (indices >> index & 1) << size_slot(spec, index);
    return slots;
}

// Whether each element of the input is read for the last time before the output's is stored.
static bool may_replace(const wt_spec *spec, const wt_parameter *output,
                        const wt_parameter *input) {
    if (input->role != WT_INPUT || input->type != output->type || input->rank != output->rank ||
        memcmp(input->dims, output->dims, sizeof input->dims) != 0 || wt_grouped_indices(input))
        return false;
    other_readers readers = other_readers_of(spec, input);
    uint64_t itself = output->reduction ? 1ULL << (output - spec->parameters) : 0;
    return !readers.dot && !readers.broadcast && readers.combiners == itself &&
           (!readers.side_output || wt_output_is_reduced(spec, output));
}

static void add_tensor(wt_signature *signature, const wt_spec *spec, const wt_parameter *from) {
    wt_record_tensor *tensor = &signature->tensors[signature->tensor_count++];
    snprintf(tensor->name, sizeof tensor->name, "%s", from->name);
    snprintf(tensor->type, sizeof tensor->type, "%s", wt_types[from->type].name);
    tensor->element_bits = wt_types[from->type].bits;
    tensor->is_output = from->role == WT_OUTPUT;
    tensor->rank = from->rank;
    for (int d = 0; d < from->rank; d++) {
        tensor->sizes[d] = size_slot(spec, from->dims[d]);
        tensor->groups[d] = from->groups[d];
    }
    tensor->first_stride = signature->stride_count;
    signature->stride_count += wt_max(from->rank - 1, 0);
    tensor->guard_count = from->use.count;
    for (int i = 0; i < from->use.count; i++)
        tensor->guards[i] = slots_of(spec, from->use.nonzero[i], true);
    tensor->needed_sizes = needed_sizes(spec, from);
    tensor->extra = from->extra;
    tensor->is_blocked = from->is_blocked;
    for (int i = 0; i < spec->parameter_count && tensor->is_output; i++)
        if (may_replace(spec, from, &spec->parameters[i]))
            tensor->replaces |= slots_of(spec, 1ULL << i, false);
}

static void add_scalar(wt_signature *signature, const wt_parameter *from) {
    wt_record_scalar *scalar = &signature->scalars[signature->scalar_count++];
    snprintf(scalar->name, sizeof scalar->name, "%s", from->name);
    scalar->kind = from->type == WT_F32   ? WT_SCALAR_F32
                   : from->type == WT_F64 ? WT_SCALAR_F64
                                          : WT_SCALAR_I32;
}

static int64_t multiple_of_heads(const wt_spec *spec) {
    int64_t multiple = 1;
    for (const wt_parameter *tensor = spec->parameters;
         tensor < spec->parameters + spec->parameter_count; tensor++)
        for (int d = 0; d < tensor->rank; d++) {
            int64_t group = tensor->dims[d] == WT_H ? tensor->groups[d] : 1, divisor = multiple;
            for (int64_t rest = group; rest > 0;) {
                int64_t next = divisor % rest;
                divisor = rest;
                rest = next;
            }
            if (__builtin_mul_overflow(multiple, group / divisor, &multiple))
                return INT64_MAX;
        }
    return multiple;
}

int64_t wt_size_multiple(const wt_spec *spec, wt_index index) {
    return index == WT_H ? multiple_of_heads(spec) : wt_blocked_multiple_of_all(spec, index);
}

void wt_signature_make(const wt_spec *spec, wt_signature *signature) {
    memset(signature, 0, sizeof *signature);
    for (int index = 0; index < WT_INDEX_COUNT; index++) {
        if (!(spec->indices >> index & 1))
            continue;
        wt_record_size *size = &signature->sizes[signature->size_count++];
        wt_range fixed = spec->fixed.size[index];
        snprintf(size->name, sizeof size->name, "%s", wt_index_names[index]);
        size->low = fixed.given ? fixed.low : 0;
        size->high = fixed.given ? fixed.high : INT64_MAX;
        size->multiple = wt_size_multiple(spec, index);
    }
    for (int i = 0; i < spec->parameter_count; i++) {
        if (spec->parameters[i].role == WT_SCALAR)
            add_scalar(signature, &spec->parameters[i]);
        else
            add_tensor(signature, spec, &spec->parameters[i]);
    }
}

static wt_field *add_field(wt_fields *fields, wt_argument_kind kind, int slot, int bytes) {
    wt_field *field = &fields->fields[fields->count++];
    int offset = wt_round_up(fields->bytes, bytes);
    *field = (wt_field){.place = {(int16_t)kind, (int16_t)slot, offset}};
    fields->bytes = offset + bytes;
    return field;
}

void wt_fields_add_term(wt_fields *fields, const char *name, int output, int term) {
    wt_field *field = add_field(fields, WT_ARGUMENT_TERM, term, sizeof(int64_t));
    field->name = name;
    field->parameter = output;
}

void wt_fields_add_parameters(wt_fields *fields, const wt_spec *spec, bool workspace) {
    int tensors = 0, strides = 0, scalars = 0;
    for (int i = 0; i < spec->parameter_count; i++) {
        const wt_parameter *parameter = &spec->parameters[i];
        if (parameter->role == WT_SCALAR)
            add_field(fields, WT_ARGUMENT_SCALAR, scalars++, wt_type_bytes(parameter->type))
                ->parameter = i;
        else
            add_field(fields, WT_ARGUMENT_POINTER, tensors++, sizeof(int64_t))->parameter = i;
        for (int d = 0; d < parameter->rank - 1; d++) {
            wt_field *stride = add_field(fields, WT_ARGUMENT_STRIDE, strides++, sizeof(int64_t));
            stride->parameter = i;
            stride->index = parameter->dims[d];
        }
    }
    if (workspace)
        add_field(fields, WT_ARGUMENT_WORKSPACE, 0, sizeof(int64_t));
    fields->bytes = wt_round_up(fields->bytes, sizeof(int64_t));
}
