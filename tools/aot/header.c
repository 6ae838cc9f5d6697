// Prints NAME.h.
#include <ctype.h>

#include "gen/arithmetic.h"
#include "gen/blocked.h"
#include "runtime/kernel.h"
#include "tools/aot/launcher/state.h"
#include "tools/aot/members.h"
#include "tools/aot/print.h"

void aot_print_with_names(FILE *out, const char *text, const char *bundle, const char *kernel) {
    for (; *text; text++) {
        if (*text == '$' || *text == '@')
            fputs(*text == '$' ? bundle : kernel, out);
        else if (*text != '^')
            fputc(*text, out);
        else
            for (const char *letter = bundle; *letter; letter++)
                fputc(toupper((unsigned char)*letter), out);
    }
}

void aot_print_prototype(FILE *out, const char *bundle, const char *kernel, aot_function function) {
    static const char *const prototypes[AOT_FUNCTION_COUNT] = {
        [AOT_SELECT] = "$_status $_@_select(\n"
                       "    int device, const $_@_args *args, size_t max_workspace_bytes,\n"
                       "    $_choice *choice, $_error *error)",
        [AOT_WORKSPACE_BOUND] = "$_status $_@_workspace_bound(\n"
                                "    int device, const $_@_args *largest, size_t *bytes,\n"
                                "    $_error *error)",
        [AOT_LAUNCH] = "$_status $_@_launch(\n"
                       "    int device, const $_@_args *args, void *workspace,\n"
                       "    size_t workspace_bytes, void *stream, $_error *error)",
    };
    aot_print_with_names(out, prototypes[function], bundle, kernel);
}

static const char opening[] =
    "//\n"
    "// Each kernel has a struct of arguments, to be zeroed before it is filled in, and:\n"
    "//   _select           names the fastest variant that needs at most max_workspace_bytes\n"
    "//                     (SIZE_MAX: any), and the workspace that it needs;\n"
    "//   _workspace_bound  gives bytes that suffice for all sizes up to those of `largest`;\n"
    "//   _launch           queues that variant on a stream of the device. The workspace is\n"
    "//                     device memory with any contents, aligned to 256 bytes, or NULL\n"
    "//                     with 0 bytes.\n"
    "// The first two read only the sizes and max_cus. None of the three allocates or waits, so\n"
    "// they are safe in stream capture.\n"
    "//\n"
    "// Any thread may call these functions. None prints, exits or changes the current device.\n"
    "// `error` may be NULL, and is written only on failure.\n"
    "#ifndef WT_BUNDLE_$_h\n"
    "#define WT_BUNDLE_$_h\n\n"
    "#include <stddef.h>\n"
    "#include <stdint.h>\n\n"
    "#ifdef __cplusplus\n"
    "extern \"C\" {\n"
    "#endif\n\n";

static const char common_functions[] =
    "typedef struct {\n"
    "    const char *name; // of the variant: the settings of a schedule that pins it\n"
    "    size_t workspace_bytes;\n"
    "} $_choice;\n\n"
    "// Loads every kernel on a device, if that has not been done. Call it outside a capture.\n"
    "$_status $_load(int device, $_error *error);\n\n"
    "// Unloads them from all devices. No launch may be running, and no graph may replay one.\n"
    "void $_unload(void);\n";

static void print_errors(FILE *out, const char *bundle) {
    static const struct {
        const char *name;
        int value;
        const char *cause;
    } statuses[] = {
        {"^_STATUS_OK", WT_BUNDLE_OK, "success"},
        {"^_STATUS_BAD_REQUEST", WT_BUNDLE_BAD_REQUEST,
         "a wrong argument, or a GPU with no code here"},
        {"^_STATUS_NOT_LOADED", WT_BUNDLE_NOT_LOADED, "the kernels are not loaded on this device"},
        {"^_STATUS_NO_DEVICE", WT_BUNDLE_NO_DEVICE, "no GPU was found"},
        {"^_STATUS_DEVICE_FAILED", WT_BUNDLE_DEVICE_FAILED, "a call to the driver failed"},
        {"^_STATUS_SYSTEM_FAILED", WT_BUNDLE_SYSTEM_FAILED, "memory ran out"},
    };
    fputs("typedef enum {\n", out);
    for (int i = 0; i < WT_COUNT_OF(statuses); i++) {
        fputs("    ", out);
        aot_print_with_names(out, statuses[i].name, bundle, "");
        fprintf(out, " = %d,%*s// %s\n", statuses[i].value, 23 - (int)strlen(statuses[i].name), "",
                statuses[i].cause);
    }
    fprintf(out, "} %s_status;\n\ntypedef struct {\n    char message[%d];\n} %s_error;\n\n", bundle,
            WT_BUNDLE_MESSAGE_BYTES, bundle);
}

static const char *element_type(const wt_record_tensor *tensor) {
    static const char *const types[][2] = {
        {"f64", "double"}, {"f32", "float"},  {"i32", "int32_t"},
        {"i8", "int8_t"},  {"u8", "uint8_t"},
    };
    for (int i = 0; i < WT_COUNT_OF(types); i++)
        if (strcmp(tensor->type, types[i][0]) == 0)
            return types[i][1];
    return "void";
}

static void print_strides(FILE *out, const wt_signature *signature, const wt_record_tensor *tensor,
                          const char *member) {
    fprintf(out, "    const int64_t *%s; // {", member);
    for (int d = 0; d < tensor->rank - 1; d++)
        fprintf(out, "%s%s", d ? ", " : "", signature->sizes[tensor->sizes[d]].name);
    fprintf(out, "} in %s, or NULL if dense\n", tensor->element_bits < 8 ? "bytes" : "elements");
}

static void print_arguments(FILE *out, const wt_signature *signature) {
    static const char *const scalar_types[] = {
        [WT_SCALAR_F32] = "float", [WT_SCALAR_F64] = "double", [WT_SCALAR_I32] = "int32_t"};
    aot_members members;
    aot_name_members(signature, &members);
    for (int i = 0; i < signature->size_count; i++)
        if (*members.sizes[i])
            fprintf(out, "    int64_t %s;\n", members.sizes[i]);
    for (int i = 0; i < signature->tensor_count; i++) {
        const wt_record_tensor *tensor = &signature->tensors[i];
        fprintf(out, "    %s%s *%s; // %s%s, on the device\n", tensor->is_output ? "" : "const ",
                element_type(tensor), members.tensors[i], tensor->type,
                tensor->is_blocked ? " in layout=" WT_BLOCKED_NAME : "");
    }
    for (int i = 0; i < signature->scalar_count; i++)
        fprintf(out, "    %s %s;\n", scalar_types[signature->scalars[i].kind], members.scalars[i]);
    for (int i = 0; i < signature->tensor_count; i++)
        if (*members.strides[i])
            print_strides(out, signature, &signature->tensors[i], members.strides[i]);
    fputs("    int32_t max_cus; // 0: all of the device's\n", out);
}

void aot_print_header(FILE *out, const aot_bundle *bundle) {
    fprintf(out, AOT_MARK "%s. Do not edit.\n// GPU kernels for", wt_version());
    for (int i = 0; i < bundle->target_count; i++)
        fprintf(out, " %s%s", bundle->targets[i].id, i + 1 < bundle->target_count ? "," : ".\n");
    fprintf(out, "// Compile %s.c as C, and link %s.\n", bundle->name,
            aot_vendor(bundle) == WT_NVIDIA ? "the CUDA driver" : "the HIP runtime");
    aot_print_with_names(out, opening, bundle->name, "");
    print_errors(out, bundle->name);
    aot_print_with_names(out, common_functions, bundle->name, "");
    for (int i = 0; i < bundle->kernel_count; i++) {
        const wt_kernel *kernel = bundle->kernels[i];
        fputc('\n', out);
        wt_spec_print(out, "// ", &kernel->spec);
        fputs("typedef struct {\n", out);
        print_arguments(out, &kernel->signature);
        aot_print_with_names(out, "} $_@_args;\n\n", bundle->name, kernel->spec.name);
        for (aot_function function = 0; function < AOT_FUNCTION_COUNT; function++) {
            aot_print_prototype(out, bundle->name, kernel->spec.name, function);
            fputs(";\n", out);
        }
    }
    fputs("\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n", out);
}
