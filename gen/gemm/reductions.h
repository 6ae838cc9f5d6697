// The outputs that go through the workspace. Each has three axes, and keeps or reduces each one.
#ifndef WT_GEN_GEMM_REDUCTIONS_H
#define WT_GEN_GEMM_REDUCTIONS_H

#include "gen/gemm/gemm.h"

typedef enum { WT_BATCH_AXIS, WT_ROW_AXIS, WT_COLUMN_AXIS, WT_AXIS_COUNT } wt_axis_name;

// The elements that a lane reduces in the first step of a side output.
enum { WT_SIDE_STEPS = 32 };

typedef struct {
    int output;                      // the parameter
    wt_type type;                    // of its partial results
    bool tiled;                      // its rows and columns are then the tiles'
    wt_index indices[WT_AXIS_COUNT]; // WT_INDEX_COUNT for an axis that it lacks
    bool keeps[WT_AXIS_COUNT];
    int wave_outputs; // the elements that a wave makes in the last step
} wt_reducer;

// Returns how many there are.
int wt_gemm_reducers(const wt_spec *spec, const wt_gemm *gemm,
                     wt_reducer reducers[WT_MAX_REDUCTIONS]);

#endif
