#include "tools/import/kernel.h"

#include <stdlib.h>

#include "gen/text.h"

static const char *type_name(wt_type type) {
    return wt_types[type].name;
}

#define APPEND(...) wt_append(name, WT_MAX_NAME + 1, "_", __VA_ARGS__)

void import_name_kernel(const import_operation *operation, char name[WT_MAX_NAME + 1]) {
    static const char *const biases[] = {
        [IMPORT_BIAS] = "bias",
        [IMPORT_BIAS_PER_BATCH] = "biases",
        [IMPORT_BIAS_GRADIENT_A] = "bgrada",
        [IMPORT_BIAS_GRADIENT_B] = "bgradb",
        [IMPORT_BIAS_GRADIENT_D] = "bgrad",
    };
    const wt_type *types = operation->types;
    *name = '\0';
    APPEND("%s_%c%c_%s", operation->is_batched ? "bmm" : "gemm",
           "nt"[operation->is_transposed[IMPORT_A]], "nt"[operation->is_transposed[IMPORT_B]],
           type_name(types[IMPORT_A]));
    if (types[IMPORT_B] != types[IMPORT_A] || types[IMPORT_D] != types[IMPORT_A])
        APPEND("%s_%s", type_name(types[IMPORT_B]), type_name(types[IMPORT_D]));
    if (types[IMPORT_C] != types[IMPORT_D])
        APPEND("c_%s", type_name(types[IMPORT_C]));
    if (operation->scalar_type == WT_I32)
        APPEND("int");
    for (int matrix = IMPORT_A; matrix <= IMPORT_D; matrix++)
        if (operation->scales[matrix])
            APPEND("s%c%s", 'a' + matrix, operation->scales[matrix]->name);
    if (operation->has_alpha_vector)
        APPEND("alphav");
    if (operation->activation)
        APPEND("%s%s", operation->is_gradient ? "d" : "", operation->activation->name);
    if (operation->has_e)
        APPEND("aux_%s", type_name(types[IMPORT_E]));
    if (operation->bias)
        APPEND("%s_%s", biases[operation->bias], type_name(operation->bias_type));
    if (operation->has_amax)
        APPEND("amax");
}

static void declare_matrix(FILE *out, const char *keyword, const import_operation *operation,
                           import_matrix matrix) {
    wt_index columns, rows;
    import_matrix_indices(operation, matrix, &columns, &rows);
    fprintf(out, "%-3s %c %s[%s%s,%s]", keyword, 'a' + matrix, type_name(operation->types[matrix]),
            operation->is_batched ? "batch," : "", wt_index_names[columns], wt_index_names[rows]);
}

static void declare_scale(FILE *out, const import_operation *operation, import_matrix matrix) {
    const import_scale *scale = operation->scales[matrix];
    const char *index = matrix == IMPORT_A ? "m" : "n";
    fprintf(out, "in  scale_%c ", 'a' + matrix);
    if (scale->group)
        fprintf(out, "%s[%s%s,k/%d]\n", type_name(scale->group_type),
                operation->is_batched ? "batch," : "", index, scale->group);
    else
        fprintf(out, "%s[%s]\n", operation->scalar_type == WT_F64 ? "f64" : "f32",
                scale->is_vector ? index : "");
}

static bool adds_bias(const import_operation *operation) {
    return operation->bias == IMPORT_BIAS || operation->bias == IMPORT_BIAS_PER_BATCH;
}

static void print_inputs(FILE *out, const import_operation *operation) {
    const char *scalar = type_name(operation->scalar_type);
    fprintf(out, "in  alpha %s; in beta %s\n", scalar, scalar);
    for (import_matrix matrix = IMPORT_A; matrix < IMPORT_MATRICES; matrix++) {
        if (matrix <= IMPORT_C ||
            (matrix == IMPORT_E && operation->has_e && operation->is_gradient)) {
            declare_matrix(out, "in", operation, matrix);
            fputc('\n', out);
        }
        if (matrix <= IMPORT_D && operation->scales[matrix])
            declare_scale(out, operation, matrix);
    }
    if (operation->has_alpha_vector)
        fprintf(out, "in  alpha_vector %s[m]\n", scalar);
    if (adds_bias(operation))
        fprintf(out, "in  bias %s[%sm]\n", type_name(operation->bias_type),
                operation->bias == IMPORT_BIAS_PER_BATCH ? "batch," : "");
    if (operation->activation && operation->activation->has_limits)
        fprintf(out, "in  low %s; in high %s\n", scalar, scalar);
}

// Everything before the activation.
static void print_sum(FILE *out, const import_operation *operation) {
    const import_scale *a = operation->scales[IMPORT_A], *b = operation->scales[IMPORT_B];
    fprintf(out, "alpha%s%s*dot(a%s, b%s)%s + beta*c%s%s", a && !a->group ? "*scale_a" : "",
            b && !b->group ? "*scale_b" : "", a && a->group ? "*scale_a" : "",
            b && b->group ? "*scale_b" : "", operation->has_alpha_vector ? "*alpha_vector" : "",
            operation->scales[IMPORT_C] ? "*scale_c" : "", adds_bias(operation) ? " + bias" : "");
}

static void print_outputs(FILE *out, const import_operation *operation) {
    const import_activation *activation = operation->activation;
    fputs("let x = ", out);
    print_sum(out, operation);
    if (activation && operation->is_gradient)
        fprintf(out, "\nlet y = x*%s(e)", activation->derivative);
    else if (activation)
        fprintf(out, "\nlet y = %s(x%s)", activation->function,
                activation->has_limits ? ", low, high" : "");
    fputc('\n', out);

    const char *result = activation ? "y" : "x";
    const char *scaled = operation->scales[IMPORT_D] ? "*scale_d" : "";
    const char *bias = type_name(operation->bias_type);
    declare_matrix(out, "out", operation, IMPORT_D);
    fprintf(out, " = %s%s\n", result, scaled);
    if (operation->has_e && !operation->is_gradient) {
        declare_matrix(out, "out", operation, IMPORT_E);
        fputs(" = x\n", out);
    }
    if (operation->has_amax)
        fprintf(out, "out amax f32[] = reduce_max(abs(%s))\n", result);
    if (operation->bias == IMPORT_BIAS_GRADIENT_A)
        fprintf(out, "out db %s[m] = reduce_sum(a)\n", bias);
    if (operation->bias == IMPORT_BIAS_GRADIENT_B)
        fprintf(out, "out db %s[n] = reduce_sum(b)\n", bias);
    if (operation->bias == IMPORT_BIAS_GRADIENT_D)
        fprintf(out, "out db %s[m] = reduce_sum(%s%s)\n", bias, result, scaled);
}

void import_print_statements(FILE *out, const import_operation *operation) {
    print_inputs(out, operation);
    print_outputs(out, operation);
}

static bool parses(const import_operation *operation, const char *flags,
                   wt_diagnostic *diagnostic) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return wt_out_of_memory(diagnostic);
    import_print_statements(out, operation);
    if (!wt_close_text(out, &text))
        return wt_out_of_memory(diagnostic);
    wt_spec spec;
    wt_diagnostic cause;
    bool parsed = wt_spec_parse(text, length, NULL, &spec, &cause);
    free(text);
    if (parsed)
        wt_spec_free(&spec);
    else if (cause.out_of_memory)
        wt_out_of_memory(diagnostic);
    else
        wt_refuse(diagnostic, WT_NOWHERE, "%s: %.700s", flags, cause.message);
    return parsed;
}

// It adds one feature at a time to a plain product, so that the first to fail is known.
bool import_check_kernel(const import_operation *operation, wt_diagnostic *diagnostic) {
    import_operation part = *operation;
    part.types[IMPORT_D] = part.types[IMPORT_E] = part.bias_type = WT_F32;
    part.scales[IMPORT_A] = part.scales[IMPORT_B] = NULL;
    part.activation = NULL;
    part.bias = IMPORT_NO_BIAS;
    part.has_amax = part.has_e = false;
    if (!parses(&part, "--a_type and --b_type", diagnostic))
        return false;
    part.types[IMPORT_D] = operation->types[IMPORT_D];
    if (!parses(&part, "--d_type", diagnostic))
        return false;
    for (int matrix = IMPORT_A; matrix <= IMPORT_B; matrix++) {
        part.scales[matrix] = operation->scales[matrix];
        if (!parses(&part, import_flag_names[FLAG_SCALE_A + matrix], diagnostic))
            return false;
    }
    part.activation = operation->activation;
    part.has_e = operation->has_e;
    if (!parses(&part, "--activation_type", diagnostic))
        return false;
    part.types[IMPORT_E] = operation->types[IMPORT_E];
    if (!parses(&part, "--aux_type", diagnostic))
        return false;
    part.has_amax = operation->has_amax;
    return parses(&part, "--amaxD", diagnostic) && parses(operation, "--bias_type", diagnostic);
}
