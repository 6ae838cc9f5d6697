// A kernel as its user described it: parameters, and expression nodes in dependency order.
#ifndef WT_GEN_SPEC_H
#define WT_GEN_SPEC_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "gen/diagnostic.h"
#include "gen/functions.h"
#include "gen/types.h"

enum {
    WT_MAX_SPEC_BYTES = 1 << 20,
    WT_MAX_NESTING = 256,
    WT_MAX_NODES = 1024,
    WT_MAX_PARAMETERS = 64, // a set of them is a uint64_t
    WT_MAX_NAME = 127,
    WT_MAX_RANK = 4,
    WT_MAX_ARITY = 3,
    WT_MAX_GUARDS = 4,
    WT_MAX_DOTS = 2,
    WT_MAX_REDUCTIONS = 8, // outputs for which wt_output_is_reduced holds
    WT_MAX_FACTORS = 8,    // of one operand's scale
    WT_MAX_GROUP = 1 << 30,
};

// A kernel has batch and the indices of one family: m, n and k with dots, or the rest with
// attention. In an array of sizes, an index that the kernel lacks holds 1.
typedef enum {
    WT_BATCH,
    WT_M,
    WT_N,
    WT_K,
    WT_H,
    WT_SQ,
    WT_SK,
    WT_D,
    WT_DV,
    WT_PAGE,
    WT_SLOT,
    WT_INDEX_COUNT,
} wt_index;

// A bit per wt_index of each family.
enum {
    WT_DOT_INDICES = (1 << WT_H) - (1 << WT_M),
    WT_ATTENTION_INDICES = (1 << WT_INDEX_COUNT) - (1 << WT_H),
};

extern const char *const wt_index_names[WT_INDEX_COUNT];

// A product with a by-value scalar that is 0 is 0, so a value may go unused. It is used if, for
// some i below count, none of the scalar parameters in nonzero[i] is 0. A value that is always
// used has one empty set, as has any that reads no tensor. One that is never used has no set.
typedef struct {
    int count;
    uint64_t nonzero[WT_MAX_GUARDS];
} wt_use;

typedef enum { WT_INPUT, WT_SCALAR, WT_OUTPUT } wt_role;
typedef enum { WT_NO_REDUCTION, WT_REDUCE_SUM, WT_REDUCE_MAX } wt_reduction;

typedef struct {
    char name[WT_MAX_NAME + 1];
    wt_role role;
    wt_type type;
    int rank;
    wt_index dims[WT_MAX_RANK]; // outermost first
    int groups[WT_MAX_RANK];    // elements of the index for each of the tensor's; 1 if not grouped
    int extra;                  // 1 in i32[batch+1], whose extent is one more than its size; else 0
    bool is_blocked;            // by layout=blocked_v1
    wt_use use;                 // of an input tensor
    int node;                   // the value of an output, or what it reduces
    wt_reduction reduction;     // over each index of `node` that the output lacks
    int combined;               // the parameter node added or maxed into the reduction, or -1
    wt_location at;
} wt_parameter;

typedef enum {
    WT_NODE_NUMBER,
    WT_NODE_PARAMETER,
    WT_NODE_DOT, // operands: the whole form that carries m, then n; its wt_dot has their parts
    WT_NODE_ATTENTION, // no operands: the spec's wt_attention has its parts, which come earlier
    WT_NODE_LOGSUMEXP, // no operands either; it lacks the value index
    WT_NODE_NEGATE,
    WT_NODE_ADD,
    WT_NODE_SUBTRACT,
    WT_NODE_MULTIPLY,
    WT_NODE_DIVIDE,
    WT_NODE_CALL,
    WT_NODE_COMPARE, // its type is what the operands are compared in; only a where reads it
    WT_NODE_WHERE,   // operands: a comparison, then the two values, which alone decide its type
} wt_node_kind;

// All but the last are false with NaN.
typedef enum {
    WT_LESS,
    WT_AT_MOST,
    WT_GREATER,
    WT_AT_LEAST,
    WT_EQUAL,
    WT_UNEQUAL,
    WT_COMPARISON_COUNT,
} wt_comparison;
extern const char *const wt_comparison_names[WT_COMPARISON_COUNT]; // as in C

typedef struct {
    wt_node_kind kind;
    wt_type type;     // WT_I32, WT_F32 or WT_F64; operands are converted to it first
    unsigned indices; // a bit per wt_index that the value varies with
    int operand_count;
    int operands[WT_MAX_ARITY]; // earlier nodes
    double number;              // of WT_NODE_NUMBER, already rounded to its type; may be negative
    int parameter;              // of WT_NODE_PARAMETER
    wt_function function;       // of WT_NODE_CALL
    wt_comparison comparison;   // of WT_NODE_COMPARE
    bool from_dot;              // it is a dot, attention or logsumexp, or depends on one
    bool inside_dot;            // it is a part of an operand of a dot, or of attention
    uint64_t outputs;   // the output parameters whose `node` needs it other than inside a dot
    uint64_t zeroed_by; // if one of these scalar parameters is 0, so is the value
    wt_use use;
    wt_location at;
} wt_node;

// An operand of dot: x, x*s, x - z, (x - z)*s or x*s - z. In all but the last, each factor of s has
// k, since the parser moves the others outside the dot. No factor is a by-value scalar.
typedef struct {
    int tensor;            // the parameter x
    int scale;             // a node: a number, a parameter or a product of them; or -1
    int zero;              // a node: a number or a parameter; or -1
    bool zero_after_scale; // the form x*s - z
} wt_dot_operand;

typedef struct {
    int node;
    wt_dot_operand operands[2]; // the one that carries m, then n
} wt_dot;

typedef enum { WT_NOT_CAUSAL, WT_TOP_LEFT, WT_BOTTOM_RIGHT } wt_causal;

// A part that is not given is -1. Every tensor here is read, whatever the by-value scalars are.
typedef struct {
    int node;    // -1 in a kernel with dots. No output needs it if all use only logsumexp.
    int q, k, v; // parameters
    // Nodes: products of numbers, scalars and tensors with at most batch and h, which may be
    // grouped.
    int q_scale, k_scale, v_scale;
    int scale;                                 // a number's or a scalar's node; -1 means 1/sqrt(d)
    double softcap;                            // 0 for none
    int bias, sinks;                           // the nodes of parameters
    int q_len, k_len, q_start, k_start, pages; // parameters
    wt_causal causal;
    int64_t window; // 0 for none
    // Query heads for each head of k and v. If those lack h, it is the fixed h, or else 1.
    int group;
    wt_index value_index; // v's and the result's: WT_DV, or WT_D where v has d
} wt_attention;

typedef struct {
    bool given;
    int64_t low, high;
} wt_range;

// Sizes to be fast at.
typedef struct {
    wt_range size[WT_INDEX_COUNT];
} wt_hint;

// A schedule's settings, as the numbers of "256x128x64". A setting not given is all 0.
typedef enum {
    WT_SET_TILE,       // m, n, k; or queries, keys
    WT_SET_WAVES,      // m, n; or one number for attention
    WT_SET_MFMA,       // m, n, k
    WT_SET_K_PACK,     // one number
    WT_SET_SPLIT_K,    // one number
    WT_SET_WAVE_ORDER, // WT_M or WT_N
    WT_SET_PIPELINE,   // 1 interleave, 2 ping_pong, 3 streaming, 4 wgmma
    WT_SET_STREAM_K,   // 1 off, 2 on
    WT_SET_STAGES,     // one number
    WT_SET_REALIGN,    // 1 off, 2 on
    WT_SETTING_COUNT,
} wt_setting;

typedef struct {
    unsigned targets; // a bit per row of wt_targets that it applies to
    int value[WT_SETTING_COUNT][3];
    wt_location at[WT_SETTING_COUNT];
} wt_schedule;

typedef struct {
    char name[WT_MAX_NAME + 1];
    int parameter_count, node_count, hint_count, schedule_count;
    wt_parameter *parameters; // in the order of their statements
    wt_node *nodes;           // only those that an output needs, and no two alike
    wt_hint *hints;           // one per hint statement
    wt_schedule *schedules;
    wt_hint fixed;    // from size statements; low equals high
    unsigned indices; // a bit per wt_index that a tensor has
    int dot_count;
    wt_dot dots[WT_MAX_DOTS]; // they share their first operand
    wt_attention attention;   // of a kernel with no dot
} wt_spec;

static inline bool wt_spec_is_attention(const wt_spec *spec) {
    return spec->dot_count == 0;
}

// Both give a bit per wt_index.
unsigned wt_parameter_indices(const wt_parameter *parameter);
unsigned wt_grouped_indices(const wt_parameter *parameter);

// Whether an output is made from the tiles of the product: it has, or reduces, a value that depends
// on a dot, or it is elementwise with every index of the kernel but k. Any other is a side output,
// which launches of its own compute.
bool wt_output_is_tiled(const wt_spec *spec, const wt_parameter *output);

// Whether it goes through the workspace: every reduction and every side output does. These are
// stored last, when nothing is left to read but the inputs that they are combined with.
bool wt_output_is_reduced(const wt_spec *spec, const wt_parameter *output);

// The type that a reduction is combined in, and that any output is rounded from.
wt_type wt_output_value_type(const wt_spec *spec, const wt_parameter *output);

// Checks the whole text, and returns the kernel called `name`, or the only one if that is NULL.
bool wt_spec_parse(const char *text, size_t length, const char *name, wt_spec *spec,
                   wt_diagnostic *diagnostic);
void wt_spec_free(wt_spec *spec);

// Reads sizes such as "m=1..64 n=4096" or "m=64,n=4096".
bool wt_hint_parse(const char *text, wt_hint *hint, wt_diagnostic *diagnostic);

// Prints what the kernel computes: all but hints and schedules, a statement a line, each line
// after `prefix`. Specs that differ only in spelling, spacing or comments print alike, and the
// text parses back to the same spec.
void wt_spec_print(FILE *out, const char *prefix, const wt_spec *spec);

// The settings that apply to one row of wt_targets; a later statement overrides an earlier one.
wt_schedule wt_spec_schedule(const wt_spec *spec, int target);

// Reads one schedule statement, with or without its keyword. Its settings have no place in a spec.
bool wt_schedule_parse(const char *text, wt_schedule *schedule, wt_diagnostic *diagnostic);

// Refuses a setting that the kernel's family lacks, or writes with another count of numbers. The
// spec's own schedules have passed this. Attention's waves divide only the queries, so 4x1
// becomes 4.
bool wt_schedule_suits(wt_schedule *schedule, const wt_spec *spec, wt_diagnostic *diagnostic);

// Prints "schedule" and the settings that are given, with no newline. `arch=` comes first, unless
// `targets` is every target or none.
void wt_schedule_print(FILE *out, const wt_schedule *schedule);

// The settings alone, such as "waves=2x2 stages=2".
enum { WT_MAX_SETTINGS_TEXT = 256 };
void wt_settings_text(const wt_schedule *schedule, char text[WT_MAX_SETTINGS_TEXT]);

// Writes "file:line:column: error: message", then the line and a caret, cut to fit `size`.
// Without a place it writes "file: error: message". No newline ends it.
void wt_diagnostic_render(char *out, size_t size, const wt_diagnostic *diagnostic, const char *file,
                          const char *text, size_t length);

#endif
