// From a command's arguments to sizes, a plan and a binary.
#include <inttypes.h>

#include "tools/cli/report.h"
#include "tools/cli/tuned.h"

enum { TYPICAL_SIZE = 4096, TYPICAL_HEADS = 32 };

int cli_check_sizes(const cli_arguments *arguments) {
    const wt_spec *spec = &arguments->spec;
    for (int index = 0; index < WT_INDEX_COUNT; index++) {
        wt_range given = arguments->size.size[index], fixed = spec->fixed.size[index];
        if (!given.given)
            continue;
        if (!(spec->indices >> index & 1) && (given.low != 1 || given.high != 1))
            return CLI_REFUSE("--size gives %s, but no tensor of %s has that index",
                              wt_index_names[index], spec->name);
        if (fixed.given && (fixed.low < given.low || fixed.low > given.high))
            return CLI_REFUSE("%s fixes %s at %" PRId64 "; leave it out of --size", spec->name,
                              wt_index_names[index], fixed.low);
    }
    return CLI_OK;
}

// The size that the spec or the command line sets, if either does.
static wt_range stated_size(const cli_arguments *arguments, int index) {
    const wt_spec *spec = &arguments->spec;
    if (!(spec->indices >> index & 1))
        return (wt_range){true, 1, 1};
    return spec->fixed.size[index].given ? spec->fixed.size[index] : arguments->size.size[index];
}

int64_t cli_enough_pages(const int64_t sizes[WT_INDEX_COUNT]) {
    int64_t each = sizes[WT_SK] / sizes[WT_SLOT] + (sizes[WT_SK] % sizes[WT_SLOT] != 0), pages = 0;
    return __builtin_mul_overflow(sizes[WT_BATCH], each, &pages) ? INT64_MAX : pages;
}

const char *cli_example_sizes(const wt_spec *spec) {
    return wt_spec_is_attention(spec) ? "h=32,sq=1024,sk=1024" : "m=64,n=4096,k=4096";
}

int cli_exact_sizes(const cli_arguments *arguments, int64_t sizes[WT_INDEX_COUNT]) {
    for (int index = 0; index < WT_INDEX_COUNT; index++) {
        wt_range size = stated_size(arguments, index);
        if (!size.given && index != WT_BATCH && index != WT_PAGE)
            return CLI_REFUSE("%s needs a size for %s, as in --size %s", arguments->command->name,
                              wt_index_names[index], cli_example_sizes(&arguments->spec));
        if (size.given && size.low != size.high)
            return CLI_REFUSE("%s needs one size for %s, not a range", arguments->command->name,
                              wt_index_names[index]);
        sizes[index] = size.given ? size.low : 1;
    }
    if (!stated_size(arguments, WT_PAGE).given)
        sizes[WT_PAGE] = cli_enough_pages(sizes);
    return CLI_OK;
}

// The largest size in the range that the spec's groups and layouts allow, or else its top.
static int64_t typical_size(const wt_spec *spec, wt_index index, wt_range range) {
    int64_t multiple = wt_size_multiple(spec, index);
    int64_t usual = index == WT_BATCH ? 1 : index == WT_H ? TYPICAL_HEADS : TYPICAL_SIZE;
    if (!range.given)
        return ((usual - 1) / multiple + 1) * multiple;
    int64_t size = range.high - range.high % multiple;
    return size > 0 && size >= range.low ? size : range.high;
}

void cli_typical_sizes(const cli_arguments *arguments, int64_t sizes[WT_INDEX_COUNT]) {
    const wt_spec *spec = &arguments->spec;
    bool has_pages = true;
    for (int index = 0; index < WT_INDEX_COUNT; index++) {
        wt_range size = stated_size(arguments, index);
        for (int i = 0; i < spec->hint_count && !size.given; i++)
            size = spec->hints[i].size[index];
        sizes[index] = typical_size(spec, index, size);
        has_pages &= size.given || index != WT_PAGE;
    }
    if (!has_pages)
        sizes[WT_PAGE] = cli_enough_pages(sizes);
}

wt_hint cli_hint_of(const wt_spec *spec, const int64_t sizes[WT_INDEX_COUNT]) {
    wt_hint hint = {0};
    for (int index = 0; index < WT_INDEX_COUNT; index++)
        if (spec->indices >> index & 1)
            hint.size[index] = (wt_range){true, sizes[index], sizes[index]};
    return hint;
}

int cli_plan(const cli_arguments *arguments, wt_plan *plan) {
    wt_request request = {
        .spec = &arguments->spec,
        .target = arguments->target,
        .cus = arguments->device.cus,
        .hint = arguments->size,
    };
    if (!stated_size(arguments, WT_PAGE).given) { // as tune records it
        int64_t sizes[WT_INDEX_COUNT];
        cli_typical_sizes(arguments, sizes);
        request.hint.size[WT_PAGE] = (wt_range){true, sizes[WT_PAGE], sizes[WT_PAGE]};
    }
    bool is_tuned = false;
    int status = cli_find_tuned_plan(arguments, &request, plan, &is_tuned);
    if (status || is_tuned)
        return status;
    wt_diagnostic diagnostic;
    return wt_plan_best(&request, plan, &diagnostic) ? CLI_OK
                                                     : cli_fail_spec(arguments, &diagnostic);
}

int cli_open_context(wt_context **context) {
    wt_error error;
    *context = wt_context_create(&(wt_options){.size = sizeof(wt_options), .log = cli_log}, &error);
    return *context ? CLI_OK : cli_fail(&error);
}

int cli_build(const cli_arguments *arguments, const wt_plan *plan, wt_binary *binary) {
    *binary = (wt_binary){0};
    wt_context *context = NULL;
    int status = cli_open_context(&context);
    if (status)
        return status;
    cli_progress("compiling", -1);
    wt_error error;
    if (wt_build(context, &arguments->spec, plan, arguments->device.arch, NULL, binary, &error))
        status = cli_fail(&error);
    cli_progress_clear();
    wt_context_destroy(context);
    return status;
}
