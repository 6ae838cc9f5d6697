// One call of hipBLASLt: the operation, which needs a kernel, and the arguments of its launch.
#ifndef WT_TOOLS_IMPORT_CALL_H
#define WT_TOOLS_IMPORT_CALL_H

#include "gen/spec.h"
#include "tools/import/flags.h"

typedef enum { IMPORT_A, IMPORT_B, IMPORT_C, IMPORT_D, IMPORT_E, IMPORT_MATRICES } import_matrix;

// What f8_r and bf8_r mean in a line that does not settle it.
typedef enum { IMPORT_FP8_UNKNOWN, IMPORT_FP8_OCP, IMPORT_FP8_FNUZ } import_fp8;

typedef struct {
    const char *spellings; // each between spaces
    const char *name;      // in a kernel's name
    bool is_vector;
    int group; // along k, or 0
    wt_type group_type;
} import_scale;

typedef struct {
    const char *name;
    const char *function, *derivative; // of the language; the second may be NULL
    bool has_limits;
} import_activation;

typedef enum {
    IMPORT_NO_BIAS,
    IMPORT_BIAS,
    IMPORT_BIAS_PER_BATCH,
    IMPORT_BIAS_GRADIENT_A,
    IMPORT_BIAS_GRADIENT_B,
    IMPORT_BIAS_GRADIENT_D,
} import_bias;

typedef struct {
    wt_type types[IMPORT_MATRICES], bias_type;
    wt_type scalar_type; // of alpha, beta and the alpha vector
    bool is_transposed[2], is_batched;
    const import_scale *scales[IMPORT_E]; // NULL for none
    const import_activation *activation;  // NULL for none
    import_bias bias;
    bool has_alpha_vector, has_amax, has_e;
    bool is_gradient; // E is then an input
} import_operation;

typedef struct {
    import_operation operation;
    bool narrows; // hipBLASLt may round the operands to a narrower type first
    int64_t sizes[WT_INDEX_COUNT];
    int64_t leading[IMPORT_MATRICES], batch_strides[IMPORT_MATRICES]; // -1 if not given
    double alpha, beta, low, high;
} import_call;

// The diagnostic names the flag that is to blame.
import_verdict import_read_call(const import_flags *flags, import_fp8 fp8, import_call *call,
                                wt_diagnostic *diagnostic);

// A matrix is column-major, so its rows are the index that a spec lists last.
void import_matrix_indices(const import_operation *operation, import_matrix matrix,
                           wt_index *columns, wt_index *rows);

// Gives a matrix's strides, and says whether the kernel has that matrix and it is not dense.
bool import_is_strided(const import_call *call, import_matrix matrix, int64_t *batch,
                       int64_t *leading);

#endif
