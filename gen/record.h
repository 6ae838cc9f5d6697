// The launch record: plain data that says how to launch a variant. It holds no pointers and needs
// no other header, so it can be stored as bytes or copied into a generated launcher.
#ifndef WT_GEN_RECORD_H
#define WT_GEN_RECORD_H

#include <stdint.h>

enum {
    WT_RECORD_VERSION = 1,
    WT_RECORD_NAME_BYTES = 144,
    WT_RECORD_MAX_SIZES = 12,
    WT_RECORD_MAX_PARAMETERS = 64,
    WT_RECORD_MAX_RANK = 4,
    WT_RECORD_MAX_GUARDS = 4,
    WT_RECORD_MAX_TERMS = 160,
    WT_RECORD_MAX_ARGUMENTS = 320,
    WT_RECORD_MAX_LAUNCHES = 4,
    WT_RECORD_MAX_MAPS = 8,
};

typedef struct {
    char name[8];
    int64_t low, high; // equal where the spec fixes the size
    int64_t multiple;  // if above 1, it must divide the size
} wt_record_size;

typedef struct {
    char name[WT_RECORD_NAME_BYTES];
    char type[12];
    // The pointer is aligned to an element, and strides count elements. Under 8 bits, each row is
    // packed into whole bytes, and a byte takes the place of an element in both rules.
    int32_t element_bits;
    int32_t is_output;
    int32_t rank;
    int32_t sizes[WT_RECORD_MAX_RANK]; // size slots, outermost first
    int32_t first_stride;              // its rank - 1 strides take the slots from here on
    // An input is read if, for some guard, none of the scalar slots in that set of bits holds 0.
    int32_t guard_count;
    uint64_t guards[WT_RECORD_MAX_GUARDS];
    uint32_t needed_sizes; // but no tensor is touched if a size slot in its set of bits holds 0
    int32_t groups[WT_RECORD_MAX_RANK]; // an extent is its size divided by this, rounded up
    int32_t extra;      // added to the extent of a tensor of rank 1, as in i32[batch+1]
    int32_t is_blocked; // it has layout=blocked_v1, so its last stride must be dense
    int32_t unused;     // in place of padding
    // The tensor slots, a bit each, of the inputs that an output may overwrite. They have its type
    // and indices, and a launch must give them its address and strides.
    uint64_t replaces;
} wt_record_tensor;

typedef enum { WT_SCALAR_F32, WT_SCALAR_F64, WT_SCALAR_I32 } wt_scalar_kind;

typedef struct {
    char name[WT_RECORD_NAME_BYTES];
    int32_t kind; // a wt_scalar_kind
} wt_record_scalar;

// What a caller passes, by slot. It depends on the spec alone, so all variants share it.
typedef struct {
    int32_t size_count, tensor_count, scalar_count, stride_count;
    wt_record_size sizes[WT_RECORD_MAX_SIZES];
    wt_record_tensor tensors[WT_RECORD_MAX_PARAMETERS];
    wt_record_scalar scalars[WT_RECORD_MAX_PARAMETERS];
} wt_signature;

// Grids and workspace sizes are formulas: a list of terms, each built from earlier ones.
typedef enum {
    WT_TERM_CONSTANT, // left
    WT_TERM_SIZE,     // the size in slot left
    WT_TERM_CUS,      // the CUs that the launch may use
    WT_TERM_ADD,      // this and the rest combine the terms numbered left and right
    WT_TERM_MULTIPLY,
    WT_TERM_DIVIDE_UP,
    WT_TERM_MIN,
    WT_TERM_MAX,
    WT_TERM_SUBTRACT,
    WT_TERM_REMAINDER,
} wt_term_kind;

typedef struct {
    int32_t kind; // a wt_term_kind
    int32_t left, right;
} wt_term;

// A scalar takes the bytes of its kind, and every other argument takes 8.
typedef enum {
    WT_ARGUMENT_TERM,
    WT_ARGUMENT_POINTER,
    WT_ARGUMENT_STRIDE,
    WT_ARGUMENT_SCALAR,
    WT_ARGUMENT_WORKSPACE,
} wt_argument_kind;

typedef struct {
    int16_t kind; // a wt_argument_kind
    int16_t slot; // or the number of a term
    int32_t offset;
} wt_argument;

typedef struct {
    char entry[WT_RECORD_NAME_BYTES];
    int32_t block;             // threads
    int32_t lds_bytes;         // declared by the kernel itself
    int32_t grid[3];           // terms that count workgroups; a launch with none is left out
    int32_t dynamic_lds_bytes; // added by the launch
} wt_record_launch;

// A tensor as Hopper's copy engine reads it: with its own rank, extents and strides, and zeros
// beyond them.
typedef struct {
    int32_t tensor;                  // its slot
    int32_t box[WT_RECORD_MAX_RANK]; // one copy's extents, outermost first; a packed row's in bytes
    int32_t swizzle_bytes;           // 0, 32, 64 or 128
} wt_record_map;

typedef struct {
    int32_t version;
    int32_t launch_count, term_count, argument_count;
    int32_t argument_bytes;  // every entry takes the same one struct, by value
    int32_t workspace_bytes; // a term
    int32_t workspace_alignment;
    int32_t limited_term; // a problem is refused if this term exceeds the limit
    int64_t limit;
    wt_record_launch launches[WT_RECORD_MAX_LAUNCHES]; // in order, on one stream
    wt_term terms[WT_RECORD_MAX_TERMS];
    wt_argument arguments[WT_RECORD_MAX_ARGUMENTS];
    wt_signature signature;
    int32_t map_count; // with any, every entry takes them as a second struct
    wt_record_map maps[WT_RECORD_MAX_MAPS];
    int32_t unused; // in place of padding, since records are compared as bytes
} wt_record;

#endif
