#include "tools/import/call.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "gen/arithmetic.h"

static const struct {
    const char *spellings;
    wt_type type;
} types[] = {
    {" f64_r d ", WT_F64},        {" f32_r s ", WT_F32},
    {" f16_r h ", WT_F16},        {" bf16_r ", WT_BF16},
    {" i32_r i ", WT_I32},        {" i8_r i8 ", WT_I8},
    {" f8_r f8_ocp_r ", WT_E4M3}, {" bf8_r bf8_ocp_r ", WT_E5M2},
    {" f8_fnuz_r ", WT_E4M3FNUZ}, {" bf8_fnuz_r ", WT_E5M2FNUZ},
    {" f6_r ", WT_E2M3},          {" bf6_r ", WT_E3M2},
    {" f4_r ", WT_E2M1},
};

static const import_scale scales[] = {
    {.spellings = " 1 s ", .name = ""},
    {.spellings = " 2 v ", .name = "v", .is_vector = true},
    {.spellings = " 3 ", .name = "mx", .group = 32, .group_type = WT_E8M0},
    {.spellings = " 5 ", .name = "32", .group = 32, .group_type = WT_E4M3},
    {.spellings = " 6 ", .name = "16", .group = 16, .group_type = WT_E4M3},
};

static const import_activation activations[] = {
    {.name = "relu", .function = "relu", .derivative = "relu_grad"},
    {.name = "gelu", .function = "gelu_tanh", .derivative = "gelu_tanh_grad"},
    {.name = "swish", .function = "silu"},
    {.name = "sigmoid", .function = "sigmoid"},
    {.name = "clamp", .function = "clamp", .has_limits = true},
};

typedef struct {
    const char *const *value; // by flag
    const char *last_word;
    import_fp8 fp8;
    import_verdict verdict; // the first failure sticks, and readers then return anything
    wt_diagnostic *diagnostic;
} reader;

static bool is_one_of(const char *value, const char *spellings) {
    size_t length = value ? strlen(value) : 0;
    for (const char *at = spellings; length && (at = strcasestr(at, value)); at++)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

static void fail(reader *r, import_verdict verdict, import_flag flag, const char *why) {
    if (r->verdict != IMPORT_CALL)
        return;
    r->verdict = verdict;
    const char *value = r->value[flag] ? r->value[flag] : "";
    wt_refuse(r->diagnostic, WT_NOWHERE, "%s%s%.64s: %s", import_flag_names[flag],
              *value ? " " : "", value, why);
}

static void refuse(reader *r, import_flag flag, const char *why) {
    fail(r, IMPORT_INEXPRESSIBLE, flag, why);
}

// An unknown value that ends the line and begins a known one is taken to have been cut.
static void notice_cut(reader *r, import_flag flag, const char *spellings) {
    const char *value = r->value[flag];
    for (const char *at = spellings; value == r->last_word && (at = strstr(at, value)); at++)
        if (at == spellings || at[-1] == ' ')
            fail(r, IMPORT_CUT_SHORT, flag, "the line is cut short");
}

static int64_t read_count(reader *r, import_flag flag, int64_t absent) {
    const char *text = r->value[flag];
    if (!text)
        return absent;
    char *end = NULL;
    errno = 0;
    int64_t count = strtoll(text, &end, 10);
    if (*end || errno || count < 0)
        refuse(r, flag, "this must be a whole number from 0 to 2^63 - 1");
    return count;
}

static double read_number(reader *r, import_flag flag, double absent) {
    char *end = NULL;
    double number = r->value[flag] ? strtod(r->value[flag], &end) : absent;
    if (end && *end)
        refuse(r, flag, "this must be a real number");
    return number;
}

static bool read_switch(reader *r, import_flag flag) {
    bool is_on = is_one_of(r->value[flag], " 1 true ");
    if (r->value[flag] && !is_on && !is_one_of(r->value[flag], " 0 false "))
        refuse(r, flag, "this stands bare, or takes 0 or 1");
    return is_on;
}

// Types

static bool is_fp8(wt_type type) {
    return wt_types[type].is_float && wt_types[type].bits == 8;
}

// At first f8_r followed the GPU. It has meant OCP since FNUZ got names of its own, so a line
// settles it with those names, or with anything that came after them.
static bool settles_fp8(const reader *r) {
    for (import_flag flag = FLAG_A_TYPE; flag <= FLAG_AUX_TYPE; flag++)
        if (is_one_of(r->value[flag], " f8_fnuz_r bf8_fnuz_r f6_r bf6_r f4_r "))
            return true;
    return is_one_of(r->value[FLAG_SCALE_A], " 3 5 6 ") ||
           is_one_of(r->value[FLAG_SCALE_B], " 3 5 6 ") || r->value[FLAG_BATCH_MODE] ||
           r->value[FLAG_ALPHA_IMAGINARY];
}

static wt_type read_type(reader *r, import_flag flag, wt_type absent) {
    const char *value = r->value[flag];
    if (!value || is_one_of(value, " default "))
        return absent;
    if (is_one_of(value, " f8_r bf8_r ") && !settles_fp8(r)) {
        if (r->fp8 == IMPORT_FP8_FNUZ)
            return is_one_of(value, " f8_r ") ? WT_E4M3FNUZ : WT_E5M2FNUZ;
        if (r->fp8 == IMPORT_FP8_UNKNOWN)
            fail(r, IMPORT_AMBIGUOUS_FP8, flag, "its encoding depends on hipBLASLt's release");
    }
    for (int i = 0; i < WT_COUNT_OF(types); i++)
        if (is_one_of(value, types[i].spellings))
            return types[i].type;
    for (int i = 0; i < WT_COUNT_OF(types); i++)
        notice_cut(r, flag, types[i].spellings);
    refuse(r, flag, "no type of wavetile's matches this one");
    return absent;
}

static void read_compute_type(reader *r, import_call *call) {
    static const char known[] =
        " f32_r s c_f32_r f16_r f64_r d i32_r i c_i32_r xf32_r x f32_f16_r f32_bf16_r ";
    import_operation *operation = &call->operation;
    const char *value = r->value[FLAG_COMPUTE_TYPE];
    if (value && !is_one_of(value, known)) {
        notice_cut(r, FLAG_COMPUTE_TYPE, known);
        refuse(r, FLAG_COMPUTE_TYPE, "this is no known compute type");
    }
    // Where the other operand is narrower, only the 16-bit one's own type is meant.
    bool has_f32 = operation->types[IMPORT_A] == WT_F32 || operation->types[IMPORT_B] == WT_F32;
    call->narrows = (has_f32 && is_one_of(value, " xf32_r x f32_f16_r f32_bf16_r ")) ||
                    r->value[FLAG_COMPUTE_INPUT_A] || r->value[FLAG_COMPUTE_INPUT_B];

    bool is_f64 = operation->types[IMPORT_A] == WT_F64;
    bool is_i32 = is_one_of(value, " i32_r i c_i32_r ");
    if (is_one_of(value, " f64_r d ") && !is_f64)
        refuse(r, FLAG_COMPUTE_TYPE, "only f64 operands are summed in f64");
    if (is_i32 && wt_types[operation->types[IMPORT_A]].is_float)
        refuse(r, FLAG_COMPUTE_TYPE, "only integer operands are summed in i32");
    is_i32 &= !is_one_of(r->value[FLAG_SCALE_TYPE], " f32_r s ");
    operation->scalar_type = is_f64 ? WT_F64 : is_i32 ? WT_I32 : WT_F32;
}

static wt_type default_bias_type(const import_operation *operation) {
    wt_type d = operation->types[IMPORT_D];
    if (operation->scalar_type == WT_I32)
        return WT_I32;
    if (is_fp8(operation->types[IMPORT_A]) && is_fp8(operation->types[IMPORT_B]) && d == WT_F32)
        return WT_BF16;
    return is_fp8(d) ? WT_F16 : d;
}

// The formula

static const import_scale *read_scale(reader *r, import_flag flag, bool is_along_k) {
    if (!r->value[flag] || is_one_of(r->value[flag], " 0 "))
        return NULL;
    for (const import_scale *scale = scales; scale < scales + WT_COUNT_OF(scales); scale++) {
        if (!is_one_of(r->value[flag], scale->spellings))
            continue;
        if (scale->group && !is_along_k)
            refuse(r, flag, "block scales have a known layout only with --transA T --transB N");
        return scale;
    }
    refuse(r, flag, "the scale modes that have a spec are 0, 1 or s, 2 or v, 3, 5 and 6");
    return NULL;
}

static const import_activation *read_activation(reader *r) {
    const char *value = r->value[FLAG_ACTIVATION];
    if (!value || is_one_of(value, " none "))
        return NULL;
    for (int i = 0; i < WT_COUNT_OF(activations); i++)
        if (strcasecmp(value, activations[i].name) == 0)
            return &activations[i];
    notice_cut(r, FLAG_ACTIVATION, "none");
    for (int i = 0; i < WT_COUNT_OF(activations); i++)
        notice_cut(r, FLAG_ACTIVATION, activations[i].name);
    refuse(r, FLAG_ACTIVATION, "the activations are none, relu, gelu, swish, sigmoid and clamp");
    return NULL;
}

static import_bias read_bias(reader *r, const import_operation *operation) {
    if (!read_switch(r, FLAG_BIAS_VECTOR))
        return IMPORT_NO_BIAS;
    if (!operation->is_gradient)
        return read_count(r, FLAG_BIAS_STRIDE, 0) > 0 && operation->is_batched
                   ? IMPORT_BIAS_PER_BATCH
                   : IMPORT_BIAS;
    if (operation->is_batched)
        refuse(r, FLAG_BATCH_COUNT, "hipBLASLt defines a bias gradient for one batch only");
    const char *source = r->value[FLAG_BIAS_SOURCE];
    if (!source || is_one_of(source, " d "))
        return IMPORT_BIAS_GRADIENT_D;
    if (!is_one_of(source, " a b "))
        refuse(r, FLAG_BIAS_SOURCE, "the sources are a, b and d");
    if (operation->activation)
        refuse(r, FLAG_BIAS_SOURCE, "with an activation, hipBLASLt has only the source d");
    return is_one_of(source, " a ") ? IMPORT_BIAS_GRADIENT_A : IMPORT_BIAS_GRADIENT_B;
}

static void read_epilogue(reader *r, import_operation *operation) {
    operation->has_alpha_vector = read_switch(r, FLAG_ALPHA_VECTOR);
    operation->has_amax = read_switch(r, FLAG_AMAX_D);
    operation->has_e = read_switch(r, FLAG_USE_E);
    operation->is_gradient = read_switch(r, FLAG_GRADIENT);
    operation->activation = read_activation(r);
    operation->bias = read_bias(r, operation);
    // Logs also give these types where there is no such tensor, and then any word.
    if (operation->has_e)
        operation->types[IMPORT_E] = read_type(r, FLAG_AUX_TYPE, operation->types[IMPORT_D]);
    if (operation->bias)
        operation->bias_type = read_type(r, FLAG_BIAS_TYPE, default_bias_type(operation));

    if (!operation->is_gradient)
        return;
    if (operation->has_e && !operation->activation)
        refuse(r, FLAG_ACTIVATION, "--gradient with --use_e needs relu or gelu here");
    if (operation->activation && !operation->activation->derivative)
        refuse(r, FLAG_ACTIVATION, "only relu and gelu have a gradient mode");
    if (operation->activation && !operation->has_e)
        refuse(r, FLAG_USE_E, "the gradient of an activation needs this flag");
}

static void refuse_what_has_no_spec(reader *r) {
    if (r->value[FLAG_YAML] || r->value[FLAG_DATA])
        refuse(r, r->value[FLAG_YAML] ? FLAG_YAML : FLAG_DATA,
               "the calls are in that file; run it with HIPBLASLT_LOG_MASK=32 to log them");
    if (r->value[FLAG_FUNCTION] && !is_one_of(r->value[FLAG_FUNCTION], " matmul "))
        refuse(r, FLAG_FUNCTION, "only matmul has a spec");
    if (read_count(r, FLAG_GROUPED_GEMM, 0))
        refuse(r, FLAG_GROUPED_GEMM, "a launch has one set of sizes; give each GEMM its own line");
    if (read_count(r, FLAG_BATCH_MODE, 0))
        refuse(r, FLAG_BATCH_MODE, "batches are strided, and cannot be arrays of pointers");
    for (import_flag flag = FLAG_SWIZZLE_A; flag <= FLAG_SWIZZLE_B; flag++)
        if (read_switch(r, flag))
            refuse(r, flag, "no spec has this layout; keep the matrix plain and drop the flag");
    for (import_flag flag = FLAG_ALPHA_IMAGINARY; flag <= FLAG_BETA_IMAGINARY; flag++)
        if (read_number(r, flag, 0) != 0)
            refuse(r, flag, "there are no complex numbers");
}

static void read_arguments(reader *r, import_call *call) {
    enum { DEFAULT_SIZE = 128 };
    for (wt_index index = WT_BATCH; index <= WT_K; index++)
        call->sizes[index] =
            read_count(r, FLAG_BATCH_COUNT + index, index == WT_BATCH ? 1 : DEFAULT_SIZE);
    for (int matrix = 0; matrix < IMPORT_MATRICES; matrix++) {
        call->leading[matrix] = read_count(r, FLAG_LDA + matrix, -1);
        call->batch_strides[matrix] = read_count(r, FLAG_STRIDE_A + matrix, -1);
    }
    call->alpha = read_number(r, FLAG_ALPHA, 1);
    call->beta = read_number(r, FLAG_BETA, 0);
    call->low = read_number(r, FLAG_ACTIVATION_ARG1, 0);
    call->high = read_number(r, FLAG_ACTIVATION_ARG2, INFINITY);
}

import_verdict import_read_call(const import_flags *flags, import_fp8 fp8, import_call *call,
                                wt_diagnostic *diagnostic) {
    reader *r = &(reader){flags->value, flags->last_word, fp8, IMPORT_CALL, diagnostic};
    *call = (import_call){0};
    import_operation *operation = &call->operation;
    refuse_what_has_no_spec(r);
    read_arguments(r, call);
    operation->is_batched = call->sizes[WT_BATCH] > 1;

    for (int matrix = IMPORT_A; matrix <= IMPORT_D; matrix++) {
        import_flag own = FLAG_A_TYPE + matrix;
        operation->types[matrix] = read_type(r, r->value[own] ? own : FLAG_PRECISION, WT_F16);
    }
    read_compute_type(r, call);
    for (int matrix = IMPORT_A; matrix <= IMPORT_B; matrix++) {
        const char *value = r->value[FLAG_TRANS_A + matrix];
        bool is_transposed = operation->is_transposed[matrix] = is_one_of(value, " T C ");
        if (value && !is_transposed && !is_one_of(value, " N "))
            refuse(r, FLAG_TRANS_A + matrix, "this must be N, T or C");
        operation->scales[matrix] =
            read_scale(r, FLAG_SCALE_A + matrix, is_transposed == (matrix == IMPORT_A));
    }
    for (int matrix = IMPORT_C; matrix <= IMPORT_D; matrix++)
        operation->scales[matrix] = read_switch(r, FLAG_SCALE_A + matrix) ? scales : NULL;
    read_epilogue(r, operation);
    return r->verdict;
}

void import_matrix_indices(const import_operation *operation, import_matrix matrix,
                           wt_index *columns, wt_index *rows) {
    wt_index down = matrix == IMPORT_B ? WT_K : WT_M, across = matrix == IMPORT_A ? WT_K : WT_N;
    bool is_transposed = matrix <= IMPORT_B && operation->is_transposed[matrix];
    *columns = is_transposed ? down : across;
    *rows = is_transposed ? across : down;
}

bool import_is_strided(const import_call *call, import_matrix matrix, int64_t *batch,
                       int64_t *leading) {
    const import_operation *operation = &call->operation;
    wt_index columns, rows;
    import_matrix_indices(operation, matrix, &columns, &rows);
    // hipblaslt-bench raises strides that are too small. Only an input's batches may overlap.
    *leading =
        call->leading[matrix] > call->sizes[rows] ? call->leading[matrix] : call->sizes[rows];
    if (__builtin_mul_overflow(*leading, call->sizes[columns], batch))
        *batch = INT64_MAX;
    bool is_input = matrix <= IMPORT_C || (matrix == IMPORT_E && operation->is_gradient);
    int64_t dense = *batch, given = call->batch_strides[matrix];
    if (operation->is_batched && given >= (is_input ? 0 : dense))
        *batch = given;
    return (matrix != IMPORT_E || operation->has_e) &&
           (*leading != call->sizes[rows] || *batch != dense);
}
