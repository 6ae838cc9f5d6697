// A plan: everything that was decided about one variant of a kernel. It is plain data.
//
// A plan speaks of the output's rows and columns, where columns are its contiguous index. An
// operand is a set of lines along k: one line for each row, or one for each column.
#ifndef WT_GEN_PLAN_H
#define WT_GEN_PLAN_H

#include "gen/bits.h"
#include "gen/instructions.h"
#include "gen/spec.h"
#include "gen/target.h"

typedef enum { WT_ROWS, WT_COLUMNS, WT_SIDES } wt_side;

// Numbered as in a schedule.
typedef enum { WT_INTERLEAVE = 1, WT_PING_PONG, WT_STREAMING, WT_WGMMA } wt_pipeline;
extern const char *const wt_pipeline_names[]; // each is also a file in templates/kernel/

// Where an operand's scales and zero points are applied.
typedef enum {
    WT_UNSCALED,
    WT_DEQUANTISED, // to each element, as it is widened
    WT_FOLDED,      // to the sums of each slice of k
    WT_MICROSCALED, // by the matrix instruction
} wt_scaling;

// How the elements of one side get from memory to the matrix unit.
typedef struct {
    wt_type stored, staged; // in memory and in LDS; if they differ, it is recoded on the way
    int exponent, bias;     // a stored value is the staged one times 2^exponent, plus the bias
    bool widened;           // to 16 bits, on its way out of LDS
    bool by_nibbles;        // straight from the two elements of a stored byte
    int recode_steps, widen_steps; // about how many instructions each takes for four elements

    wt_scaling scaling;
    bool has_scale, has_zero, has_offset; // a value is (x - zero)*scale - offset
    wt_type scale_type, zero_type;        // in which they are applied; an offset has the scale's
    bool bf16_is_exact; // were they applied in it to a 4-bit type, a value would round only once
    int group_lines, group_k; // powers of two, over which none of them changes
    bool scales_along_k;      // k is their contiguous index
    bool scales_as_stored;    // the instruction takes a run of them just as it is
    int scale_loads;          // for one group
} wt_format;

// The tensor of an operand.
typedef struct {
    wt_side side;
    int dot, parameter;
    bool along_k;    // k is its contiguous index
    bool batch_last; // batch is, so it is staged as if its lines were, but element by element
    bool is_blocked;
} wt_source;

// The two sides come first. With two dots, one side has another.
enum { WT_MAX_OPERANDS = WT_SIDES + 1 };

// What the spec asks for.
typedef struct {
    wt_type element; // of the instruction; any 8-bit float counts as the target's e4m3
    wt_type sum, output;
    wt_type accumulator; // in which the main loop keeps the sums
    wt_index index[WT_SIDES];
    int operand_count;
    wt_source sources[WT_MAX_OPERANDS];
    wt_format formats[WT_SIDES];
    bool folds;   // slices are summed apart
    bool shifted; // and a zero point or a bias is then applied to their sums
    int exponent; // of the power of two that the sums have yet to be multiplied by
    bool batched;
    int reductions, tiled_reductions; // outputs that go through the workspace
    int input_bytes, output_bytes;    // that the epilogue moves for each element of the tile
    int epilogue_steps;               // about how many instructions it takes for each
} wt_gemm;

// What a spec with attention asks for. Its rows are the queries, each with all heads of a group,
// and the columns of a tile are keys.
typedef struct {
    wt_type element;   // q's, which is also what LDS holds
    int parameters[2]; // k and v, as are the next three
    int widths[2];     // their head sizes
    int stored_bits[2];
    bool keys_last[2]; // keys are their contiguous index
    int group;         // query heads that share them
    bool causal, paged;
    bool packed, ragged; // the rows, and the keys, of a sequence are known only on the device
    bool adjusted;       // scores have a bias or a soft cap
    int64_t window;
} wt_attention_problem;

// The free choices, which are the settings of a schedule. The rest of a plan follows from them.
typedef struct {
    wt_pipeline pipeline;
    int tile[WT_SIDES], tile_k, waves[WT_SIDES];
    const wt_instruction *instruction;
    int k_pack;
    wt_side wave_order;
    int stages;   // LDS buffers. One is filled through registers, and a ring of them directly.
    bool realign; // pieces are loaded with the cache line that they lie in
    int split_k;
    bool stream_k;
} wt_tiling;

typedef enum {
    WT_AS_IS,             // k is contiguous in memory and in LDS
    WT_TRANSPOSED_WRITES, // blocks are turned in registers on their way into LDS
    WT_TRANSPOSED_READS,  // lines are contiguous in LDS, and reads turn them
} wt_staging;

// Where an index is in a tile.
typedef struct {
    wt_bit_map line, k;
} wt_place_map;

typedef struct {
    int parameter;
    wt_side side;
    int lines, depth; // of its tile
    bool along_k;     // k is contiguous in memory
    int bits;         // of an element in LDS
    int waves;        // that its lines are dealt to
    int vector;       // neighbouring lines whose sums a lane holds, or 0 if it has one line

    // A wave has runs of `group_lines` lines, and the waves take turns along the tile.
    int fragments, group_lines;
    wt_bit_map line_of_fragment; // inside its run
    wt_place_map holder, reader; // whose scales a lane holds, and whose address it gives to a read
    int run_k;                   // neighbouring k that it holds
    int read_bytes;

    wt_staging staging;
    int panel_lines;                 // that are contiguous in memory, if k is not
    int passes, loads_per_pass;      // in a pass, each thread loads a block of pieces
    int half_fragments, half_passes; // the first half, for ping-pong
    wt_place_map block;              // inside its panel, for transposed writes
    int lds_start, lds_bytes, scales_start;
    wt_bit_map swizzle;
    int swizzled_line, swizzled_k; // the bits that it may read or change
    int read_ways, write_ways;     // of bank conflict; 1 is none
} wt_operand;

// What a thread has of one side in a k tile. Ping-pong cuts that in two.
typedef struct {
    int fragments, loads;
    int half_fragments, half_loads;
} wt_share;

// For the cost model, in cycles.
typedef struct {
    double busy, alone; // a CU spends `busy` on each k tile, and a workgroup takes at least `alone`
    double power;       // the MFMAs' cycles in a k tile, weighted by what they draw
    double tiles_in_flight;
    double start, epilogue;
} wt_pace;

typedef struct {
    const wt_target *target;
    bool is_attention;
    union {
        wt_gemm gemm;
        wt_attention_problem attention;
    };
    wt_tiling tiling;

    int operand_count;
    wt_operand operands[WT_MAX_OPERANDS]; // for attention, k and v
    wt_share shares[WT_SIDES];
    int waves, threads;
    int vector;       // neighbouring columns that a lane holds
    int rows_at_once; // whose epilogue inputs are loaded together
    int buffer_bytes, lds_bytes;
    int chunk_tiles; // k tiles whose scales are fetched together
    int registers;   // estimated; the compiler has the last word
    int occupancy;   // workgroups on a CU
    int band;        // tile rows that the order of tiles goes down before it steps across
    int finish_vector;
    int stored_vector; // if not 0, sums pass through LDS, and a lane stores this many of a row

    wt_pace pace;
} wt_plan;

// Whether several workgroups may sum one tile.
static inline bool wt_plan_shares_k(const wt_plan *plan) {
    return plan->tiling.split_k > 1 || plan->tiling.stream_k;
}

// Whether the lanes that multiply also bring tiles into LDS, and read their fragments there.
static inline bool wt_lanes_stage(const wt_plan *plan) {
    return plan->tiling.pipeline != WT_STREAMING && plan->tiling.pipeline != WT_WGMMA;
}

static inline bool wt_plan_uses_workspace(const wt_plan *plan) {
    return wt_plan_shares_k(plan) || (!plan->is_attention && plan->gemm.reductions > 0);
}

static inline const wt_instruction *wt_plan_instruction(const wt_plan *plan) {
    return plan->tiling.instruction;
}

#endif
