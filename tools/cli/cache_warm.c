#include "tools/cli/cache_warm.h"

#include <stdlib.h>
#include <string.h>

#include "tools/cli/files.h"
#include "tools/cli/lists.h"
#include "tools/cli/report.h"

typedef struct {
    const char *path;
    char *text;
    size_t length;
} spec_file;

typedef struct {
    const cli_arguments *arguments;
    spec_file *files;
    int file_count;
    unsigned targets; // a bit per row of wt_targets
    int64_t cus;
    int kernels, compiles; // in the latest pass
} warming;

static int add_target(char *name, void *data) {
    warming *job = data;
    wt_diagnostic diagnostic;
    const wt_target *target = wt_target_find(name, &diagnostic);
    if (!target)
        return CLI_REFUSE("%s", diagnostic.message);
    job->targets |= 1U << target->id;
    return CLI_OK;
}

static int read_targets(warming *job) {
    int status = cli_for_each_item(job->arguments, "arch", add_target, job);
    return status || job->targets
               ? status
               : CLI_REFUSE("cache warm needs targets, as in --arch gfx90a,gfx942");
}

// Each --size stands for one call of wt_prepare.
static wt_status precompile(const warming *job, wt_kernel *kernel, const char *target,
                            wt_error *error) {
    const cli_arguments *arguments = job->arguments;
    if (!cli_value(arguments, "size"))
        return wt_precompile(kernel, target, (int)job->cus, NULL, error);
    wt_status status = WT_OK;
    for (int i = 0; i < arguments->given_count && !status; i++)
        if (strcmp(arguments->given[i].option->name, "size") == 0)
            status = wt_precompile(kernel, target, (int)job->cus, arguments->given[i].value, error);
    return status;
}

static wt_status warm_kernel(warming *job, wt_context *context, const spec_file *file,
                             const char *name, wt_error *error) {
    wt_kernel *kernel = wt_kernel_parse(context, file->text, file->length, file->path, name, error);
    wt_status status = kernel ? WT_OK : error->status;
    for (int t = 0; t < WT_TARGET_COUNT && !status; t++)
        if (job->targets >> t & 1)
            status = precompile(job, kernel, wt_targets[t].name, error);
    job->kernels++;
    wt_kernel_destroy(kernel);
    return status;
}

static wt_status warm_file(warming *job, wt_context *context, const spec_file *file,
                           wt_error *error) {
    const char *only = cli_value(job->arguments, "kernel");
    char name[WT_MAX_NAME + 1];
    wt_lexer lexer;
    wt_lexer_start(&lexer, file->text, file->length);
    if (only || !cli_next_kernel_name(&lexer, name))
        return warm_kernel(job, context, file, only, error);
    wt_status status = WT_OK;
    do
        status = warm_kernel(job, context, file, name, error);
    while (!status && cli_next_kernel_name(&lexer, name));
    return status;
}

static void show_compile(void *data, wt_log_level level, const char *message) {
    warming *job = data;
    job->compiles += strncmp(message, "compiling ", strlen("compiling ")) == 0;
    if (level == WT_LOG_INFO)
        fprintf(stderr, "%s\n", message);
    cli_log(NULL, level, message);
}

static wt_status run_pass(warming *job, uint32_t flags, wt_error *error) {
    wt_options options = {.size = sizeof options,
                          .flags = flags,
                          .log = flags ? NULL : show_compile,
                          .log_data = job,
                          .tuning_file = cli_value(job->arguments, "tuning")};
    wt_context *context = wt_context_create(&options, error);
    wt_status status = context ? WT_OK : error->status;
    job->kernels = 0;
    for (int i = 0; i < job->file_count && !status; i++)
        status = warm_file(job, context, &job->files[i], error);
    wt_context_destroy(context);
    return status;
}

static int warm(warming *job) {
    wt_error error;
    if (run_pass(job, 0, &error))
        return cli_fail(&error);
    // The library takes a failed write or an eviction lightly, but here it defeats the purpose.
    if (run_pass(job, WT_NEVER_COMPILE, &error))
        return CLI_FAIL("the cache did not keep all that was compiled; check that "
                        "WAVETILE_CACHE_DIR can be written, and raise WAVETILE_CACHE_LIMIT");
    if (job->arguments->json)
        return cli_print_json(
            json_pack("{si si}", "kernels", job->kernels, "compiled", job->compiles));
    printf("%d %s cached; %d %s compiled\n", job->kernels,
           job->kernels == 1 ? "kernel is" : "kernels are", job->compiles,
           job->compiles == 1 ? "variant was" : "variants were");
    return CLI_OK;
}

static int read_specs(warming *job) {
    const cli_arguments *arguments = job->arguments;
    job->files =
        calloc((size_t)arguments->operand_count + arguments->given_count, sizeof *job->files);
    if (!job->files)
        return CLI_FAIL("out of memory");
    int status = CLI_OK;
    for (int i = 1; i < arguments->operand_count && !status; i++) {
        const char *path = arguments->operands[i];
        spec_file *file = &job->files[job->file_count++];
        file->path = strcmp(path, "-") == 0 ? CLI_STDIN_NAME : path;
        status = cli_read_file(path, WT_MAX_SPEC_BYTES, &file->text, &file->length);
    }
    for (int i = 0; i < arguments->given_count && !status; i++) {
        if (arguments->given[i].option->letter != 'e')
            continue;
        const char *text = arguments->given[i].value;
        spec_file *file = &job->files[job->file_count++];
        *file = (spec_file){"<text>", strdup(text), strlen(text)};
        status = file->text ? CLI_OK : CLI_FAIL("out of memory");
    }
    return status;
}

int cli_warm_cache(const cli_arguments *arguments) {
    if (arguments->operand_count == 1 && !cli_value(arguments, "text"))
        return CLI_REFUSE("cache warm needs specs: files, - for standard input, or -e TEXT");
    warming job = {.arguments = arguments};
    int status = read_targets(&job);
    if (!status)
        status = cli_integer(arguments, "cus", 1, 1024, &job.cus);
    if (!status)
        status = read_specs(&job);
    status = status ? status : warm(&job);
    for (int i = 0; i < job.file_count; i++)
        free(job.files[i].text);
    free(job.files);
    return status;
}
