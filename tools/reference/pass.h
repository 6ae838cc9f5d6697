// One walk over the positions that some outputs share, on all cores.
#ifndef WT_TOOLS_REFERENCE_PASS_H
#define WT_TOOLS_REFERENCE_PASS_H

#include "tools/reference/epilogue.h"

typedef struct {
    const ref_problem *problem;
    const wt_target *target;
    unsigned indices;                // that the outputs or their expressions have
    int64_t sampled[WT_INDEX_COUNT]; // how many positions of each are visited; 1 for the others
    int output_count;
    int outputs[WT_MAX_PARAMETERS];
} ref_pass;

// Fills the elements and gaps of the outputs' answers. Fails if there is no memory.
bool ref_pass_run(const ref_pass *pass, const ref_progress *progress,
                  ref_answer answers[WT_MAX_PARAMETERS]);
bool ref_attention_pass_run(const ref_pass *pass, const ref_progress *progress,
                            ref_answer answers[WT_MAX_PARAMETERS]);

// For those two
int64_t ref_pass_position(const ref_pass *pass, wt_index index, int64_t in_sample);
void ref_pass_start_epilogue(const ref_pass *pass, ref_epilogue *epilogue);

#endif
