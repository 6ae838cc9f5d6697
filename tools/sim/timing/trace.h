// What the waves of one workgroup do, reduced to what takes time.
#ifndef WT_SIM_TIMING_TRACE_H
#define WT_SIM_TIMING_TRACE_H

#include "tools/sim/instruction.h"

// A stream is the traffic to one allocation. Those past the last share it.
enum { TIMING_MAX_STREAMS = 16 };

enum { TIMING_SECTOR_BYTES = 64 };

enum {
    TIMING_LOADS = 1 << 0,
    TIMING_STORES = 1 << 1,    // an atomic both loads and stores
    TIMING_EXCLUSIVE = 1 << 2, // it overlaps no MFMA, or if it uses LDS none of its own wave
    TIMING_IN_WINDOW = 1 << 3, // among the iterations that stand for a folded loop's others
    TIMING_IN_MAIN_LOOP = 1 << 4,
};

// One executed instruction.
typedef struct {
    uint8_t unit; // a sim_unit
    uint8_t flags;
    uint16_t cycles; // that it holds its unit, the port to LDS, or for a no-op or branch its wave
    union {
        struct {
            uint8_t closed_cycles; // before VALU work can start beside it
            uint8_t full_rate_cycles;
            uint8_t input; // a co_mfma_input
            bool is_wide;  // 32x32
        } mfma;
        struct {
            uint16_t bank_cycles, conflict_cycles;
            uint8_t return_cycles;
        } lds;
        struct {
            uint8_t stream, line_count;
            uint8_t new_lines;   // that the workgroup has not read lately
            uint8_t sectors;     // that it touches
            uint8_t bank_cycles; // of a direct-to-LDS load
            uint32_t first_line; // in the trace's `lines`
        } memory;
        struct {
            uint8_t vmcnt, lgkmcnt;
        } wait;
        uint8_t priority;
    };
    uint32_t instruction; // its number in the module
} timing_op;

typedef struct {
    timing_op *ops; // the last is SIM_UNIT_END
    size_t count, capacity;
} timing_wave;

// Totals over a whole workgroup, folded iterations included.
typedef struct {
    double mfma_cycles[CO_INPUT_COUNT]; // for which a matrix core works
    double wide_mfma_cycles;            // those of them in 32x32 shapes
    double flops;
    double lines[TIMING_MAX_STREAMS]; // that are new when read
    double written_bytes;
    double loop_conflict_cycles;
} timing_totals;

// A long loop is folded: its first iterations are kept, and the last of those, the window, stand
// for the rest.
typedef struct {
    timing_wave waves[SIM_MAX_WAVES];
    unsigned wave_count;
    uint32_t *lines; // cache lines, as short hashes of their addresses
    size_t line_count, line_capacity;
    double extra_windows; // how many more times the windows would have to run
    double scale;         // the whole workgroup over the part that the trace describes
    uint32_t code_bytes;  // that its waves execute
    timing_totals totals;
} timing_trace;

void timing_trace_free(timing_trace *trace);

#endif
