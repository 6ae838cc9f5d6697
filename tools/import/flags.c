#include "tools/import/flags.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "gen/arithmetic.h"

const char *const import_flag_names[FLAG_COUNT] = {
    [FLAG_BATCH_COUNT] = "--batch_count",
    [FLAG_M] = "-m",
    [FLAG_N] = "-n",
    [FLAG_K] = "-k",
    [FLAG_LDA] = "--lda",
    [FLAG_LDB] = "--ldb",
    [FLAG_LDC] = "--ldc",
    [FLAG_LDD] = "--ldd",
    [FLAG_LDE] = "--lde",
    [FLAG_STRIDE_A] = "--stride_a",
    [FLAG_STRIDE_B] = "--stride_b",
    [FLAG_STRIDE_C] = "--stride_c",
    [FLAG_STRIDE_D] = "--stride_d",
    [FLAG_STRIDE_E] = "--stride_e",
    [FLAG_A_TYPE] = "--a_type",
    [FLAG_B_TYPE] = "--b_type",
    [FLAG_C_TYPE] = "--c_type",
    [FLAG_D_TYPE] = "--d_type",
    [FLAG_AUX_TYPE] = "--aux_type",
    [FLAG_SCALE_A] = "--scaleA",
    [FLAG_SCALE_B] = "--scaleB",
    [FLAG_SCALE_C] = "--scaleC",
    [FLAG_SCALE_D] = "--scaleD",
    [FLAG_TRANS_A] = "--transA",
    [FLAG_TRANS_B] = "--transB",
    [FLAG_COMPUTE_INPUT_A] = "--compute_input_typeA",
    [FLAG_COMPUTE_INPUT_B] = "--compute_input_typeB",
    [FLAG_PRECISION] = "--precision",
    [FLAG_COMPUTE_TYPE] = "--compute_type",
    [FLAG_SCALE_TYPE] = "--scale_type",
    [FLAG_ALPHA] = "--alpha",
    [FLAG_BETA] = "--beta",
    [FLAG_ALPHA_IMAGINARY] = "--alphai",
    [FLAG_BETA_IMAGINARY] = "--betai",
    [FLAG_ALPHA_VECTOR] = "--scaleAlpha_vector",
    [FLAG_BIAS_VECTOR] = "--bias_vector",
    [FLAG_BIAS_TYPE] = "--bias_type",
    [FLAG_BIAS_SOURCE] = "--bias_source",
    [FLAG_BIAS_STRIDE] = "--bias_stride",
    [FLAG_ACTIVATION] = "--activation_type",
    [FLAG_ACTIVATION_ARG1] = "--activation_arg1",
    [FLAG_ACTIVATION_ARG2] = "--activation_arg2",
    [FLAG_GRADIENT] = "--gradient",
    [FLAG_USE_E] = "--use_e",
    [FLAG_AMAX_D] = "--amaxD",
    [FLAG_BATCH_MODE] = "--batch_mode",
    [FLAG_FUNCTION] = "--function",
    [FLAG_GROUPED_GEMM] = "--grouped_gemm",
    [FLAG_SWIZZLE_A] = "--swizzleA",
    [FLAG_SWIZZLE_B] = "--swizzleB",
    [FLAG_YAML] = "--yaml",
    [FLAG_DATA] = "--data",
};

static const struct {
    const char *name;
    import_flag flag;
} aliases[] = {
    {"--sizem", FLAG_M},    {"--sizen", FLAG_N},   {"--sizek", FLAG_K},
    {"-r", FLAG_PRECISION}, {"-f", FLAG_FUNCTION},
};

// Some releases put a value after these, and others none.
static const bool may_stand_bare[FLAG_COUNT] = {
    [FLAG_SCALE_A] = true,      [FLAG_SCALE_B] = true,      [FLAG_SCALE_C] = true,
    [FLAG_SCALE_D] = true,      [FLAG_ALPHA_VECTOR] = true, [FLAG_BIAS_VECTOR] = true,
    [FLAG_GRADIENT] = true,     [FLAG_USE_E] = true,        [FLAG_AMAX_D] = true,
    [FLAG_GROUPED_GEMM] = true, [FLAG_SWIZZLE_A] = true,    [FLAG_SWIZZLE_B] = true,
};

// These steer the benchmark, its data or hipBLASLt's choice of kernel, but not the formula. Any
// other flag is refused, since it might.
static const char ignored[] =
    " --api_method --algo_method --solution_index --any_stride --rotating --cold_iters --iters"
    " -i -j -v --verify --ulp --splitk --wgm --requested_solution --initialization --flush --HMM"
    " --amaxScaleA --amaxScaleB --c_equal_d --device --workspace --use_user_args --use_gpu_timer"
    " --log_function_name --function_filter --print_kernel_info --dump_matrix --sm_count_target"
    " --skip_slow_solution_ratio --streamk_tile_scheduling --hybrid_assignment_policy"
    " --uniform_summation_order --cotenant-cus --cotenant-max-occupancy --adaptive"
    " --adaptive_warmup_time --adaptive_sample_time --adaptive_measure_time"
    " --adaptive_max_measure_time --adaptive_min_iters --adaptive_max_iters"
    " --adaptive_noise_threshold --adaptive_stability_threshold --adaptive_stability_window"
    " --adaptive_stability_interval ";

static bool is_ignored(const char *word, bool or_its_start) {
    for (const char *at = ignored; (at = strcasestr(at, word)); at++)
        if (at[-1] == ' ' && (or_its_start || at[strlen(word)] == ' '))
            return true;
    return false;
}

static int find_flag(const char *word) {
    for (int flag = 0; flag < FLAG_COUNT; flag++)
        if (strcasecmp(import_flag_names[flag], word) == 0)
            return flag;
    for (int i = 0; i < WT_COUNT_OF(aliases); i++)
        if (strcasecmp(aliases[i].name, word) == 0)
            return aliases[i].flag;
    return -1;
}

static bool starts_a_flag(const char *word) {
    for (int flag = 0; flag < FLAG_COUNT; flag++)
        if (strncasecmp(import_flag_names[flag], word, strlen(word)) == 0)
            return true;
    return is_ignored(word, true);
}

// As opposed to a value, such as -1.
static bool is_flag(const char *word) {
    return word && word[0] == '-' && !isdigit((unsigned char)word[1]) && word[1] != '.' &&
           strcasecmp(word, "-inf") != 0 && strcasecmp(word, "-nan") != 0;
}

// Drops what a shell, a JSON string or a terminal puts after the command.
static void trim(char *text) {
    char *end = text + strcspn(text, "|;&#<>`\\\r\033");
    if (*end == '>' && end - text >= 2 && end[-2] == ' ' && isdigit((unsigned char)end[-1]))
        end--;
    *end = '\0';
    for (char *quote = text; (quote = strpbrk(quote, "\"'")); quote++)
        if (quote[1] == ',' || quote[1] == '}' || quote[1] == ']')
            quote[1] = '\0';
}

// The last separators are the two bytes of a no-break space, which text from a web page has.
static char *next_word(char **rest) {
    return strtok_r(NULL, " \t\n=\"'\xc2\xa0", rest);
}

import_verdict import_split(char *text, import_flags *flags, wt_diagnostic *diagnostic) {
    *flags = (import_flags){0};
    trim(text);
    char *word = next_word(&text);
    if (!is_flag(word) || strcasecmp(word, "-") == 0 || strcasecmp(word, "--") == 0)
        return IMPORT_NO_CALL;
    // The logger starts with --api_method -m -n -k --lda, and never leaves out --compute_type.
    static const int after_the_first[] = {FLAG_M, FLAG_N, FLAG_K, FLAG_LDA};
    bool is_logged = strcasecmp(word, "--api_method") == 0;
    for (int count = 0; word; count++) {
        const char *name = word, *value = NULL;
        word = next_word(&text);
        if (word && !is_flag(word)) {
            value = word;
            word = next_word(&text);
        }
        flags->last_word = value ? value : name;
        if (strcasecmp(name, "--help") == 0 || strcasecmp(name, "-h") == 0 ||
            strcasecmp(name, "--version") == 0)
            return IMPORT_NO_CALL;
        int flag = find_flag(name);
        if (count >= 1 && count <= WT_COUNT_OF(after_the_first))
            is_logged &= flag == after_the_first[count - 1];
        if (flag < 0 && is_ignored(name, false))
            continue;
        if (flag >= 0 && (value || may_stand_bare[flag])) {
            flags->value[flag] = value ? value : "1";
            continue;
        }
        if (!word && !value && starts_a_flag(name))
            return IMPORT_CUT_SHORT;
        wt_refuse(diagnostic, WT_NOWHERE, "%.64s: %s", name,
                  flag >= 0 ? "its value is missing" : "this is no known flag of hipblaslt-bench");
        return IMPORT_INEXPRESSIBLE;
    }
    return is_logged && !flags->value[FLAG_COMPUTE_TYPE] ? IMPORT_CUT_SHORT : IMPORT_CALL;
}
