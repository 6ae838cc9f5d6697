// Prints NAME.c: the launcher, the data that it works on, and the functions of the header.
#include <ctype.h>

#include "gen/arithmetic.h"
#include "runtime/kernel.h"
#include "tools/aot/members.h"
#include "tools/aot/print.h"

// The launcher

// embed.c makes these from the headers with their names.
extern const char aot_record_text[], aot_interpreter_text[], aot_interval_text[],
    aot_tensor_maps_text[], aot_packed_text[], aot_table_text[], aot_state_text[], aot_hip_text[],
    aot_cuda_text[], aot_load_text[], aot_launch_text[];

// Each part comes after those that it includes.
static void print_launcher(FILE *out, const aot_bundle *bundle) {
    bool is_cuda = aot_vendor(bundle) == WT_NVIDIA;
    const char *parts[] = {
        aot_record_text,   aot_interpreter_text,
        aot_interval_text, is_cuda ? aot_tensor_maps_text : NULL,
        aot_packed_text,   aot_table_text,
        aot_state_text,    is_cuda ? aot_cuda_text : aot_hip_text,
        aot_load_text,     aot_launch_text,
    };
    fputs("#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored \"-Wunused-function\"\n\n",
          out);
    for (int i = 0; i < WT_COUNT_OF(parts); i++)
        if (parts[i])
            fprintf(out, "%s\n", parts[i]);
    fprintf(out,
            "#pragma GCC diagnostic pop\n\n"
            "__extension__ _Static_assert(sizeof(wt_record) == %zu && sizeof(void *) == 8,\n"
            "                             \"the data below is for x86-64\");\n",
            sizeof(wt_record));
}

// Data

static const char *item_start(int number, int per_line) {
    return number % per_line ? " " : "\n    ";
}

static size_t words_in(size_t bytes) {
    return (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}

static uint64_t word_at(const char *bytes, size_t size, size_t number) {
    uint64_t word = 0;
    size_t offset = number * sizeof word;
    if (offset < size)
        memcpy(&word, bytes + offset, size - offset < sizeof word ? size - offset : sizeof word);
    return word;
}

// As wt_unpack reads it.
static void print_packed(FILE *out, const char *stem, const char *kind, int variant,
                         const void *bytes, size_t size) {
    fprintf(out, "static const uint64_t %s_%s%d[] = {", stem, kind, variant);
    size_t count = words_in(size);
    int printed = 0;
    for (size_t start = 0, end = 0;; start = end) {
        size_t previous_end = end;
        while (start < count && word_at(bytes, size, start) == 0)
            start++;
        if (start == count)
            break;
        for (end = start; word_at(bytes, size, end) != 0;)
            end++;
        fprintf(out, "%s0x%zx,", item_start(printed++, 5),
                (start - previous_end) << 32 | (end - start));
        for (size_t i = start; i < end; i++)
            fprintf(out, "%s0x%" PRIx64 ",", item_start(printed++, 5), word_at(bytes, size, i));
    }
    fputs("\n    0,\n};\n", out);
}

static void print_variants(FILE *out, const char *stem, const aot_family *family) {
    for (int v = 0; v < family->variant_count; v++) {
        const wt_binary *binary = &family->variants[v].binary;
        fprintf(out, "// %s\n// Compiled by ", family->variants[v].name);
        for (const char *letter = binary->compiler; *letter; letter++)
            fputc(isprint((unsigned char)*letter) ? *letter : ' ', out);
        fputs(".\n", out);
        print_packed(out, stem, "record", v, &binary->record, sizeof binary->record);
        print_packed(out, stem, "code", v, binary->code, binary->code_bytes);
    }
    fprintf(out, "static const wt_stored_variant %s_variants[] = {\n", stem);
    for (int v = 0; v < family->variant_count; v++)
        fprintf(out, "    {\"%s\",\n     %s_record%d, %s_code%d, %zu},\n", family->variants[v].name,
                stem, v, stem, v, words_in(family->variants[v].binary.code_bytes));
    fputs("};\n", out);
}

static void print_table(FILE *out, const char *stem, const aot_family *family) {
    fprintf(out, "static const wt_threshold %s_thresholds[] = {", stem);
    for (int i = 0; i < family->threshold_count; i++) {
        const wt_threshold *at = &family->thresholds[i];
        fprintf(out, "%s{%d, %d, %d},", item_start(i, 5), at->limit, at->feature, at->next);
    }
    fprintf(out, "\n};\nstatic const uint16_t %s_rankings[] = {", stem);
    for (int i = 0; i < family->ranking_count; i++)
        fprintf(out, "%s%d,", item_start(i, 24), family->rankings[i]);
    fputs("\n};\n", out);
    if (family->timed_count == 0)
        return;
    fprintf(out, "static const wt_timed_choice %s_timed[] = {\n", stem);
    for (int i = 0; i < family->timed_count; i++) {
        const wt_timed_choice *timed = &family->timed[i];
        fprintf(out, "    {%d, %d, {", timed->variant, timed->cus);
        for (int slot = 0; slot < family->kernel->signature.size_count; slot++)
            fprintf(out, "%s%" PRId64, slot ? ", " : "", timed->sizes[slot]);
        fputs("}},\n", out);
    }
    fputs("};\n", out);
}

// How the names of a family's data start. All private names hold the bundle's, so that a unity
// build may put several bundles in one translation unit.
typedef struct {
    char text[WT_MAX_NAME + 32];
} data_stem;

static data_stem stem_of(const aot_bundle *bundle, int family) {
    data_stem stem;
    snprintf(stem.text, sizeof stem.text, "wt_%d_%s", family, bundle->name);
    return stem;
}

static void print_data(FILE *out, const aot_bundle *bundle) {
    const char *name = bundle->name;
    for (int i = 0; i < aot_family_count(bundle); i++) {
        const aot_family *family = &bundle->families[i];
        fprintf(out, "\n// %s for %s\n\n", family->kernel->spec.name, family->target->id);
        print_variants(out, stem_of(bundle, i).text, family);
        print_table(out, stem_of(bundle, i).text, family);
    }
    fprintf(out, "\nstatic const wt_stored_kernel wt_kernels_of_%s[] = {\n", name);
    for (int i = 0; i < aot_family_count(bundle); i++) {
        const aot_family *family = &bundle->families[i];
        data_stem stem = stem_of(bundle, i);
        fprintf(out, "    {%s_variants, {%d, %d, %s_thresholds, %s_rankings, ", stem.text,
                family->variant_count, family->timed_count, stem.text, stem.text);
        fprintf(out, family->timed_count ? "%s_timed}},\n" : "NULL}},\n", stem.text);
    }
    fprintf(out, "};\nstatic const char *const wt_targets_of_%s[] = {", name);
    for (int i = 0; i < bundle->target_count; i++)
        fprintf(out, "%s\"%s\"", i ? ", " : "", bundle->targets[i].id);
    fprintf(out,
            "};\nstatic wt_bundle wt_state_of_%s = {\n"
            "    \"%s\", %d, %d, wt_targets_of_%s, wt_kernels_of_%s,\n"
            "    PTHREAD_MUTEX_INITIALIZER, NULL};\n",
            name, name, bundle->target_count, bundle->kernel_count, name, name);
}

// Functions

static void print_gather(FILE *out, const char *bundle, const wt_kernel *kernel, int number) {
    const wt_signature *signature = &kernel->signature;
    aot_members members;
    aot_name_members(signature, &members);
    fprintf(out,
            "\nstatic const wt_given *wt_%d_%s_gather(const %s_%s_args *args, wt_given *given) {\n"
            "    if (!args)\n        return NULL;\n"
            "    given->name = \"%s\";\n    given->kernel = %d;\n"
            "    given->max_cus = args->max_cus;\n",
            number, bundle, bundle, kernel->spec.name, kernel->spec.name, number);
    for (int i = 0; i < signature->size_count; i++)
        fprintf(out, "    given->sizes[%d] = %s%s;\n", i,
                *members.sizes[i] ? "args->" : "WT_CALL_DEFAULT", members.sizes[i]);
    for (int i = 0; i < signature->tensor_count; i++) {
        fprintf(out, "    given->tensors[%d] = args->%s;\n", i, members.tensors[i]);
        if (*members.strides[i])
            fprintf(out, "    given->strides[%d] = args->%s;\n", i, members.strides[i]);
    }
    for (int i = 0; i < signature->scalar_count; i++)
        fprintf(out, "    given->scalars[%d] = (double)args->%s;\n", i, members.scalars[i]);
    fputs("    return given;\n}\n", out);
}

static void print_functions(FILE *out, const aot_bundle *bundle) {
    static const struct {
        const char *callee, *arguments, *rest;
    } calls[AOT_FUNCTION_COUNT] = {
        [AOT_SELECT] = {"select", "args",
                        "max_workspace_bytes,\n        choice ? &choice->name : NULL, "
                        "choice ? &choice->workspace_bytes : NULL"},
        [AOT_WORKSPACE_BOUND] = {"bound", "largest", "bytes"},
        [AOT_LAUNCH] = {"launch", "args", "workspace, workspace_bytes, stream"},
    };
    const char *name = bundle->name;
    aot_print_with_names(
        out,
        "\n$_status $_load(int device, $_error *error) {\n"
        "    return ($_status)wt_bundle_load(&wt_state_of_$, device, error ? error->message : NULL);\n"
        "}\n\n"
        "void $_unload(void) {\n    wt_bundle_unload(&wt_state_of_$);\n}\n",
        name, "");
    for (int i = 0; i < bundle->kernel_count; i++) {
        print_gather(out, name, bundle->kernels[i], i);
        for (aot_function function = 0; function < AOT_FUNCTION_COUNT; function++) {
            fputc('\n', out);
            aot_print_prototype(out, name, bundle->kernels[i]->spec.name, function);
            fprintf(out,
                    " {\n    wt_given given;\n    return (%s_status)wt_bundle_%s(\n"
                    "        &wt_state_of_%s, device, wt_%d_%s_gather(%s, &given),\n"
                    "        %s, error ? error->message : NULL);\n}\n",
                    name, calls[function].callee, name, i, name, calls[function].arguments,
                    calls[function].rest);
        }
    }
}

void aot_print_source(FILE *out, const aot_bundle *bundle) {
    fprintf(out,
            AOT_MARK
            "%s. Do not edit. %s.h says how to use it.\n"
            "#include \"%s.h\"\n\n"
            "#ifdef __cplusplus\n#error \"compile this file as C; its header serves C++ too\"\n"
            "#endif\n\n",
            wt_version(), bundle->name, bundle->name);
    print_launcher(out, bundle);
    print_data(out, bundle);
    print_functions(out, bundle);
}
