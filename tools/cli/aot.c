#include <ctype.h>
#include <errno.h>
#include <strings.h>
#include <sys/stat.h>

#include "runtime/context.h"
#include "runtime/kernel.h"
#include "runtime/locate.h"
#include "tools/aot/depfile.h"
#include "tools/aot/print.h"
#include "tools/cli/aot_inputs.h"
#include "tools/cli/files.h"
#include "tools/cli/report.h"

typedef struct {
    const cli_arguments *arguments;
    const char *depfile; // or NULL
    const char **inputs; // the files that are read, ending in NULL
    char source[PATH_MAX], header[PATH_MAX];
    aot_bundle bundle;
} job;

static int list_inputs(job *j, const char *tuning_file) {
    const cli_arguments *arguments = j->arguments;
    const char **next = j->inputs = calloc(arguments->operand_count + 2, sizeof *j->inputs);
    if (!next)
        return CLI_FAIL("out of memory");
    for (int i = 0; i < arguments->operand_count; i++)
        if (strcmp(arguments->operands[i], "-") != 0)
            *next++ = arguments->operands[i];
    *next = *tuning_file ? tuning_file : NULL;
    return CLI_OK;
}

// NAME.h goes on the include path, where it would hide one of these from every file.
static bool is_libc_header(const char *name) {
    static const char headers[] =
        " alloca assert complex ctype endian errno features fenv float inttypes limits locale math"
        " pthread sched setjmp signal stdalign stdarg stdatomic stdbool stddef stdint stdio stdlib"
        " string strings threads time unistd wchar wctype ";
    char word[WT_MAX_NAME + 3];
    snprintf(word, sizeof word, " %s ", name);
    return strstr(headers, word);
}

static int check_name(const char *name) {
    bool is_identifier = isalpha((unsigned char)*name) && strlen(name) <= WT_MAX_NAME;
    for (const char *letter = name; *letter; letter++)
        is_identifier &= isalnum((unsigned char)*letter) || *letter == '_';
    if (!is_identifier)
        return CLI_REFUSE("-o takes DIR/NAME, without .c, where NAME is a letter and then up to %d "
                          "letters, digits and _, since it starts the functions' names; not '%s'",
                          WT_MAX_NAME - 1, name);
    if (strcasecmp(name, "wt") == 0 || strncasecmp(name, "wt_", 3) == 0)
        return CLI_REFUSE("names that start with wt_ are wavetile's; give -o another than '%s'",
                          name);
    if (is_libc_header(name))
        return CLI_REFUSE("%s.h would hide libc's <%s.h>; give -o another name", name, name);
    return CLI_OK;
}

static int check_output(const job *j, const char *output) {
    int status = cli_check_output(output, NULL);
    for (const char **input = j->inputs; *input && !status; input++)
        status = cli_check_output(output, *input);
    return status;
}

// The user names neither file in full, so `-o main` must not cost them their main.c.
static int check_is_ours(const char *path) {
    struct stat info;
    FILE *in = stat(path, &info) == 0 && S_ISREG(info.st_mode) ? fopen(path, "re") : NULL;
    if (!in)
        return CLI_OK;
    char start[1024] = "";
    size_t length = fread(start, 1, sizeof start - 1, in);
    fclose(in);
    if (length == 0 || strstr(start, AOT_MARK))
        return CLI_OK;
    return CLI_REFUSE("%s is there already, and wavetile did not write it; give -o another name, "
                      "or remove that file",
                      path);
}

static int check_rule_path(const char *path) {
    const char *fault = aot_depfile_fault(path);
    return fault ? CLI_REFUSE("a depfile cannot name %s, since Make would misread its '%c'; rename "
                              "it, or list the inputs in your build in place of --depfile",
                              path, *fault)
                 : CLI_OK;
}

// Whether two paths lead to one place, which need not exist yet.
static bool is_same_place(const char *a, const char *b) {
    const char *name_a = basename(a), *name_b = basename(b);
    char folder_a[PATH_MAX], folder_b[PATH_MAX];
    struct stat x, y;
    return strcmp(name_a, name_b) == 0 && wt_path_format(folder_a, "%.*s.", (int)(name_a - a), a) &&
           wt_path_format(folder_b, "%.*s.", (int)(name_b - b), b) && stat(folder_a, &x) == 0 &&
           stat(folder_b, &y) == 0 && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

static int check_depfile(const job *j) {
    if (strcmp(j->depfile, "-") == 0 || is_same_place(j->depfile, j->source) ||
        is_same_place(j->depfile, j->header))
        return CLI_REFUSE("--depfile needs a file of its own, such as %s.d", j->bundle.name);
    int status = check_rule_path(j->source);
    for (const char **input = j->inputs; *input && !status; input++)
        status = check_rule_path(*input);
    return status ? status : check_output(j, j->depfile);
}

static int name_outputs(job *j) {
    const char *stem = cli_value(j->arguments, "output");
    if (!stem)
        return CLI_REFUSE("aot needs a name for its files: -o DIR/NAME");
    j->bundle.name = basename(stem);
    j->depfile = cli_value(j->arguments, "depfile");
    int status = check_name(j->bundle.name);
    if (status)
        return status;
    if (!wt_path_format(j->source, "%s.c", stem) || !wt_path_format(j->header, "%s.h", stem))
        return CLI_REFUSE("cannot write '%.200s': %s", stem, strerror(ENAMETOOLONG));
    if ((status = check_output(j, j->source)) || (status = check_output(j, j->header)) ||
        (status = check_is_ours(j->source)) || (status = check_is_ours(j->header)))
        return status;
    return j->depfile ? check_depfile(j) : CLI_OK;
}

static bool write_depfile(FILE *out, const void *data) {
    const job *j = data;
    aot_print_depfile(out, (const char *[]){j->source, j->header, NULL}, j->inputs);
    return !ferror(out);
}

static bool write_source(FILE *out, const void *bundle) {
    aot_print_source(out, bundle);
    return !ferror(out);
}

static bool write_header(FILE *out, const void *bundle) {
    aot_print_header(out, bundle);
    return !ferror(out);
}

static int print_result(const job *j) {
    json_t *variants = json_array();
    for (int i = 0; i < aot_family_count(&j->bundle); i++) {
        const aot_family *family = &j->bundle.families[i];
        for (int v = 0; v < family->variant_count; v++) {
            const aot_variant *variant = &family->variants[v];
            json_array_append_new(variants,
                                  json_pack("{s:s, s:s, s:s, s:I, s:o, s:b}", "kernel",
                                            family->kernel->spec.name, "target", family->target->id,
                                            "variant", variant->name, "bytes",
                                            (json_int_t)variant->binary.code_bytes, "compiler",
                                            cli_json_text(variant->binary.compiler), "cache_hit",
                                            variant->binary.cache_hit));
        }
    }
    return cli_print_json(json_pack("{s:o, s:o, s:o}", "source", cli_json_text(j->source), "header",
                                    cli_json_text(j->header), "variants", variants));
}

static int make_bundle(job *j, wt_context *context) {
    int status = list_inputs(j, context->tuning_file);
    if (status || (status = name_outputs(j)) ||
        (status = cli_read_bundle(j->arguments, context, &j->bundle)))
        return status;
    wt_error error;
    cli_progress("planning", -1);
    if (aot_bundle_plan(&j->bundle, &error))
        return cli_fail(&error);
    cli_progress("compiling", -1);
    if (aot_bundle_compile(&j->bundle, &error))
        return cli_fail(&error);
    // The source is by far the likeliest to fill a disk, and then nothing has changed.
    status = cli_write_file(j->source, write_source, &j->bundle);
    if (!status)
        status = cli_write_file(j->header, write_header, &j->bundle);
    if (!status && j->depfile)
        status = cli_write_file(j->depfile, write_depfile, j);
    return status || !j->arguments->json ? status : print_result(j);
}

static int aot(const cli_arguments *arguments) {
    const char *tuning_file = cli_value(arguments, "tuning");
    if (tuning_file && !*tuning_file)
        return CLI_REFUSE("--tuning needs the name of a file");
    wt_options options = {.size = sizeof options, .log = cli_log, .tuning_file = tuning_file};
    wt_error error;
    wt_context *context = wt_context_create(&options, &error);
    if (!context)
        return cli_fail(&error);
    job j = {.arguments = arguments};
    int status = make_bundle(&j, context);
    cli_free_bundle(&j.bundle);
    free(j.inputs);
    wt_context_destroy(context);
    return status;
}

const cli_command cli_aot = {
    .name = "aot",
    .summary = "write kernels and their launchers as C, for a build",
    .usage = "SPEC... --arch TARGETS [--size SIZES]... -o DIR/NAME",
    .description = "Compiles the specs' kernels for each target, and writes them with their\n"
                   "launchers as NAME.c and NAME.h. It needs no GPU. A program built from those\n"
                   "needs the HIP runtime, or for sm_90 the CUDA driver, and nothing of wavetile.\n"
                   "\n"
                   "SPEC is a file, - for standard input, or -e TEXT.",
    .example = "wavetile aot docs/examples/dense.wt --kernel gemm_bf16 \\\n"
               "  --arch gfx90a,gfx942,gfx950 -o kernels",
    .shared = CLI_TUNING,
    .max_operands = INT_MAX,
    .options =
        (const cli_option[]){
            {"output", 'o', "DIR/NAME", "write DIR/NAME.c and DIR/NAME.h"},
            {"arch", 0, "TARGETS", "such as gfx90a,gfx942; gfx942@80 has 80 CUs"},
            {"cus", 0, "N", "compute units, for targets with no @"},
            {"kernel", 0, "NAMES", "only these of the kernels"},
            {"size", 0, "SIZES", "be fast at these, such as m=1..64,n=4096,k=4096"},
            {"depfile", 0, "FILE", "list the inputs there, for Make or Ninja"},
            {"jobs", 'j', "N", "compilers at once (default: one for each core)"},
            {"text", 'e', "TEXT", "a spec itself, in place of a file"},
            {0},
        },
    .run = aot,
};
