// Makes seeded inputs suit attention.
#ifndef WT_TOOLS_REFERENCE_ATTENTION_INPUTS_H
#define WT_TOOLS_REFERENCE_ATTENTION_INPUTS_H

#include "tools/reference/reference.h"

// Every input must hold its seeded values already.
bool ref_shape_attention_inputs(ref_problem *problem, ref_input_kind kind, uint64_t seed,
                                wt_diagnostic *diagnostic);

#endif
