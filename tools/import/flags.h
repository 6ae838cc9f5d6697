// Splits a hipblaslt-bench command into its flags, without judging their values.
#ifndef WT_TOOLS_IMPORT_FLAGS_H
#define WT_TOOLS_IMPORT_FLAGS_H

#include "gen/diagnostic.h"

// The flags that say what is computed. Those for several matrices are in the order A, B, C, D, E.
typedef enum {
    FLAG_BATCH_COUNT, // these four are in the order of wt_index
    FLAG_M,
    FLAG_N,
    FLAG_K,
    FLAG_LDA,
    FLAG_LDB,
    FLAG_LDC,
    FLAG_LDD,
    FLAG_LDE,
    FLAG_STRIDE_A,
    FLAG_STRIDE_B,
    FLAG_STRIDE_C,
    FLAG_STRIDE_D,
    FLAG_STRIDE_E,
    FLAG_A_TYPE,
    FLAG_B_TYPE,
    FLAG_C_TYPE,
    FLAG_D_TYPE,
    FLAG_AUX_TYPE,
    FLAG_SCALE_A,
    FLAG_SCALE_B,
    FLAG_SCALE_C,
    FLAG_SCALE_D,
    FLAG_TRANS_A,
    FLAG_TRANS_B,
    FLAG_COMPUTE_INPUT_A,
    FLAG_COMPUTE_INPUT_B,
    FLAG_PRECISION,
    FLAG_COMPUTE_TYPE,
    FLAG_SCALE_TYPE,
    FLAG_ALPHA,
    FLAG_BETA,
    FLAG_ALPHA_IMAGINARY,
    FLAG_BETA_IMAGINARY,
    FLAG_ALPHA_VECTOR,
    FLAG_BIAS_VECTOR,
    FLAG_BIAS_TYPE,
    FLAG_BIAS_SOURCE,
    FLAG_BIAS_STRIDE,
    FLAG_ACTIVATION,
    FLAG_ACTIVATION_ARG1,
    FLAG_ACTIVATION_ARG2,
    FLAG_GRADIENT,
    FLAG_USE_E,
    FLAG_AMAX_D,
    FLAG_BATCH_MODE,
    FLAG_FUNCTION,
    FLAG_GROUPED_GEMM,
    FLAG_SWIZZLE_A,
    FLAG_SWIZZLE_B,
    FLAG_YAML,
    FLAG_DATA,
    FLAG_COUNT,
} import_flag;

extern const char *const import_flag_names[FLAG_COUNT];

typedef struct {
    const char *value[FLAG_COUNT]; // NULL if it is absent, and "1" if it stands bare
    const char *last_word;         // which may have been cut short
} import_flags;

typedef enum {
    IMPORT_CALL,
    IMPORT_NO_CALL, // prose that names the program, or --help
    IMPORT_CUT_SHORT,
    IMPORT_INEXPRESSIBLE,
    IMPORT_AMBIGUOUS_FP8,
} import_verdict;

// `text` is what follows the program's name. It is cut into words, which `flags` points to.
import_verdict import_split(char *text, import_flags *flags, wt_diagnostic *diagnostic);

#endif
