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
typedef enum { WT_INTERLEAVE = 1, WT_PING_PONG, WT_STREAMING } wt_pipeline;
extern const char *const wt_pipeline_names[]; // each is also a file in templates/kernel/

// What the spec asks for.
typedef struct {
    wt_type element, sum, output;
    wt_index index[WT_SIDES];
    int operand_parameter[WT_SIDES], output_parameter;
    bool along_k[WT_SIDES]; // k is the operand's contiguous index
    bool batched;
    int input_bytes;    // that the epilogue loads for each element of the output
    int epilogue_steps; // about how many instructions it takes for each
} wt_gemm;

// The free choices, which are the settings of a schedule. The rest of a plan follows from them.
typedef struct {
    wt_pipeline pipeline;
    int tile[WT_SIDES], tile_k, waves[WT_SIDES];
    const wt_instruction *instruction;
    int k_pack;
    wt_side wave_order;
    int stages; // LDS buffers. One is filled through registers, and a ring of them directly.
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
    // A wave has runs of `group_lines` lines, and the waves take turns along the tile.
    int fragments, group_lines;
    wt_bit_map line_of_fragment; // inside its run
    wt_place_map reader;         // of a lane
    int read_bytes;

    wt_staging staging;
    int panel_lines;                 // that are contiguous in memory, if k is not
    int passes, loads_per_pass;      // in a pass, each thread loads a block of pieces
    int half_fragments, half_passes; // the first half, for ping-pong
    wt_place_map block;              // inside its panel, for transposed writes
    int lds_start, lds_bytes;
    wt_bit_map swizzle;
    int swizzled_line, swizzled_k; // the bits that it may read or change
    int read_ways, write_ways;     // of bank conflict; 1 is none
} wt_operand;

// For the cost model, in cycles.
typedef struct {
    double busy, alone; // a CU spends `busy` on each k tile, and a workgroup takes at least `alone`
    double power;       // the MFMAs' cycles in a k tile, weighted by what they draw
    double tiles_in_flight;
    double start, epilogue;
} wt_pace;

typedef struct {
    const wt_target *target;
    wt_gemm gemm;
    wt_tiling tiling;

    wt_operand operands[WT_SIDES];
    int waves, threads;
    int vector;       // neighbouring columns that a lane holds
    int rows_at_once; // whose epilogue inputs are loaded together
    int buffer_bytes, lds_bytes;
    int registers; // estimated; the compiler has the last word
    int occupancy; // workgroups on a CU
    int band;      // tile rows that the order of tiles goes down before it steps across
    int finish_vector;

    wt_pace pace;
} wt_plan;

static inline bool wt_plan_uses_workspace(const wt_plan *plan) {
    return plan->tiling.split_k > 1 || plan->tiling.stream_k;
}

#endif
