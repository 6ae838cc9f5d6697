#include "tools/cli/aot_inputs.h"

#include "gen/text.h"
#include "runtime/kernel.h"
#include "runtime/parallel.h"
#include "tools/cli/files.h"
#include "tools/cli/lists.h"
#include "tools/cli/report.h"

static bool is_option(const cli_given *given, const char *name) {
    return strcmp(given->option->name, name) == 0;
}

// Targets

typedef struct {
    aot_bundle *bundle;
    int64_t cus; // of a target that gives none; 0 for its usual number
} target_list;

// `item` is a target id, and perhaps @ and a number of CUs.
static int add_target(char *item, void *data) {
    const target_list *list = data;
    aot_bundle *bundle = list->bundle;
    char *count = item;
    cli_arguments read = {0};
    int status = cli_read_arch(&read, strsep(&count, "@"));
    if (status)
        return status;
    if (bundle->target_count > 0 && read.target->vendor != aot_vendor(bundle))
        return CLI_REFUSE("%s and %s need different drivers; write a bundle for each",
                          bundle->targets[0].id, read.arch);
    int64_t cus = list->cus ? list->cus : read.target->default_cus;
    if (count && (status = cli_parse_integer("arch TARGET@N", count, 1, CLI_MAX_CUS, &cus)))
        return status;

    aot_target *target = bundle->targets, *end = target + bundle->target_count;
    while (target < end && strcmp(target->id, read.arch) != 0)
        target++;
    if (target == bundle->targets + AOT_MAX_TARGETS || target->cus_count == AOT_MAX_CU_COUNTS)
        return CLI_REFUSE("--arch takes at most %d targets, each with at most %d numbers of CUs",
                          AOT_MAX_TARGETS, AOT_MAX_CU_COUNTS);
    bundle->target_count += target == end;
    target->target = read.target;
    snprintf(target->id, sizeof target->id, "%s", read.arch);
    target->cus[target->cus_count++] = (int)cus;
    return CLI_OK;
}

// Kernels

typedef struct {
    const cli_arguments *arguments;
    wt_context *context;
    aot_bundle *bundle;
    char names[1024]; // of all kernels, for a message
} reading;

static const wt_kernel *find_kernel(const aot_bundle *bundle, const char *name) {
    for (int i = 0; i < bundle->kernel_count; i++)
        if (strcmp(bundle->kernels[i]->spec.name, name) == 0)
            return bundle->kernels[i];
    return NULL;
}

enum { FOUND = -1 }; // no exit status

static int stop_at_name(char *item, void *name) {
    return strcmp(item, name) == 0 ? FOUND : CLI_OK;
}

static int add_kernel(reading *r, const char *file, const char *text, size_t length, char *name) {
    wt_append(r->names, sizeof r->names, ", ", "%s", name);
    int found = cli_for_each_item(r->arguments, "kernel", stop_at_name, name);
    if (found != FOUND && cli_value(r->arguments, "kernel"))
        return found;
    aot_bundle *bundle = r->bundle;
    wt_kernel **grown = reallocarray(bundle->kernels, bundle->kernel_count + 1, sizeof *grown);
    if (!grown)
        return CLI_FAIL("out of memory");
    bundle->kernels = grown;
    wt_error error;
    wt_kernel *kernel = wt_kernel_parse(r->context, text, length, file, name, &error);
    if (!kernel)
        return cli_fail(&error);
    const wt_kernel *twin = find_kernel(bundle, kernel->spec.name);
    grown[bundle->kernel_count++] = kernel;
    return twin ? CLI_REFUSE("%s and %s both have a kernel called %s", twin->file, file, name)
                : CLI_OK;
}

static int add_kernels(reading *r, const char *file, const char *text, size_t length) {
    wt_lexer lexer;
    wt_lexer_start(&lexer, text, length);
    char name[WT_MAX_NAME + 1] = "unnamed";
    cli_next_kernel_name(&lexer, name);
    int status = CLI_OK;
    do
        status = add_kernel(r, file, text, length, name);
    while (!status && cli_next_kernel_name(&lexer, name));
    return status;
}

static int check_found(char *name, void *data) {
    const reading *r = data;
    return find_kernel(r->bundle, name)
               ? CLI_OK
               : CLI_REFUSE("there is no kernel '%s'; the kernels are %s", name, r->names);
}

static int read_kernels(const cli_arguments *arguments, wt_context *context, aot_bundle *bundle) {
    reading r = {arguments, context, bundle, ""};
    int status = CLI_OK;
    for (int i = 0; i < arguments->operand_count && !status; i++) {
        const char *path = arguments->operands[i];
        char *text = NULL;
        size_t length = 0;
        status = cli_read_file(path, WT_MAX_SPEC_BYTES, &text, &length);
        if (!status)
            status = add_kernels(&r, strcmp(path, "-") == 0 ? CLI_STDIN_NAME : path, text, length);
        free(text);
    }
    for (int i = 0; i < arguments->given_count && !status; i++) {
        const cli_given *given = &arguments->given[i];
        if (is_option(given, "text"))
            status = add_kernels(&r, "<text>", given->value, strlen(given->value));
    }
    if (!status)
        status = cli_for_each_item(arguments, "kernel", check_found, &r);
    if (!status && bundle->kernel_count == 0)
        return CLI_REFUSE("aot needs a spec: files, - for standard input, or -e TEXT");
    return status;
}

// Hints

// A size is for the kernels that leave it open, so it need suit only one.
static int check_hint(const aot_bundle *bundle, const wt_hint *hint) {
    for (int index = 0; index < WT_INDEX_COUNT; index++) {
        wt_range given = hint->size[index];
        bool suits = !given.given;
        for (int i = 0; i < bundle->kernel_count; i++) {
            const wt_spec *spec = &bundle->kernels[i]->spec;
            wt_range own =
                spec->indices >> index & 1 ? spec->fixed.size[index] : (wt_range){true, 1, 1};
            suits |= !own.given || (given.low <= own.low && own.low <= given.high);
        }
        if (!suits)
            return CLI_REFUSE("--size gives %s, but each kernel lacks that index or fixes it at "
                              "another size",
                              wt_index_names[index]);
    }
    return CLI_OK;
}

static int read_hints(const cli_arguments *arguments, aot_bundle *bundle) {
    bundle->hints = calloc(arguments->given_count + 1, sizeof *bundle->hints);
    int status = bundle->hints ? CLI_OK : CLI_FAIL("out of memory");
    for (int i = 0; i < arguments->given_count && !status; i++) {
        if (!is_option(&arguments->given[i], "size"))
            continue;
        wt_hint *hint = &bundle->hints[bundle->hint_count++];
        status = cli_apply_size(arguments->given[i].value, hint);
        if (!status)
            status = check_hint(bundle, hint);
    }
    bundle->hint_count += bundle->hint_count == 0;
    return status;
}

int cli_read_bundle(const cli_arguments *arguments, wt_context *context, aot_bundle *bundle) {
    if (!cli_value(arguments, "arch"))
        return CLI_REFUSE("aot needs targets, as in --arch gfx90a,gfx942,gfx950");
    target_list targets = {bundle, 0};
    int64_t jobs = wt_core_count();
    int status = cli_integer(arguments, "cus", 1, CLI_MAX_CUS, &targets.cus);
    if (!status)
        status = cli_integer(arguments, "jobs", 1, WT_MAX_WORKERS, &jobs);
    bundle->jobs = (int)jobs;
    if (!status)
        status = cli_for_each_item(arguments, "arch", add_target, &targets);
    if (!status)
        status = read_kernels(arguments, context, bundle);
    return status ? status : read_hints(arguments, bundle);
}

void cli_free_bundle(aot_bundle *bundle) {
    aot_bundle_free(bundle);
    for (int i = 0; i < bundle->kernel_count; i++)
        wt_kernel_destroy(bundle->kernels[i]);
    free(bundle->kernels);
    free(bundle->hints);
}
