#include "tools/cli/tensors.h"

#include <inttypes.h>
#include <string.h>

#include "gen/text.h"
#include "tools/cli/files.h"
#include "tools/cli/report.h"

// Any type of 8 bits or fewer may also be U8, as one that has no name here must be.
static const char *const dtypes[WT_TYPE_COUNT] = {
    [WT_F64] = "F64",
    [WT_F32] = "F32",
    [WT_F16] = "F16",
    [WT_BF16] = "BF16",
    [WT_I32] = "I32",
    [WT_I8] = "I8",
    [WT_E4M3] = "F8_E4M3",
    [WT_E5M2] = "F8_E5M2",
    [WT_E4M3FNUZ] = "F8_E4M3FNUZ",
    [WT_E5M2FNUZ] = "F8_E5M2FNUZ",
    [WT_E8M0] = "F8_E8M0",
    [WT_E2M1] = "F4",
};

// Older readers know no name for the fnuz types.
static const char *dtype_to_write(wt_type type) {
    return !dtypes[type] || type == WT_E4M3FNUZ || type == WT_E5M2FNUZ ? "U8" : dtypes[type];
}

static bool is_in_bytes(const tensorfile_entry *entry) {
    return strcmp(entry->dtype, "U8") == 0;
}

static int check_entry(const char *path, const wt_parameter *parameter,
                       const tensorfile_entry *entry) {
    const wt_type_info *type = &wt_types[parameter->type];
    const char *own = dtypes[parameter->type];
    if (!(type->bits <= 8 && is_in_bytes(entry)) && !(own && strcmp(entry->dtype, own) == 0))
        return CLI_REFUSE("%s: %s is %s, but the spec says %s; store it as %s%s", path, entry->name,
                          entry->dtype, type->name,
                          type->bits < 8 ? "U8" : dtype_to_write(parameter->type),
                          type->bits < 8 ? ", packed along its last index" : "");
    bool is_one_element = entry->rank == 1 && entry->shape[0] == 1;
    if (entry->rank != parameter->rank && !(parameter->rank == 0 && is_one_element))
        return CLI_REFUSE("%s: %s has rank %d, but the spec gives it rank %d", path, entry->name,
                          entry->rank, parameter->rank);
    if (parameter->extra && entry->shape[0] == 0)
        return CLI_REFUSE("%s: %s is empty, but needs one more element than there are sequences",
                          path, entry->name);
    if (type->bits < 8 && !is_in_bytes(entry) && entry->shape[entry->rank - 1] % 2)
        return CLI_REFUSE("%s: the rows of %s do not start on bytes; pad each, and store it as U8",
                          path, entry->name);
    return CLI_OK;
}

// Sizes

// The sizes that fit so far, and what set each end.
typedef struct {
    int64_t low, high;
    char low_from[256], high_from[256];
} size_range;

static int64_t capped(__int128 size) {
    return size > INT64_MAX ? INT64_MAX : (int64_t)size;
}

// The sizes that give this extent.
static size_range fitting_sizes(const wt_parameter *parameter, const tensorfile_entry *entry,
                                int d) {
    int bits = wt_types[parameter->type].bits, group = parameter->groups[d];
    int64_t extent = entry->shape[d] - parameter->extra;
    bool packed = d == parameter->rank - 1 && bits < 8 && is_in_bytes(entry);
    __int128 too_few = packed ? ((__int128)extent - 1) * 8 / bits : extent - 1;
    __int128 most = packed ? (__int128)extent * 8 / bits : extent;
    size_range range = {extent ? capped(too_few * group + 1) : 0, capped(most * group), "", ""};

    const char *index = wt_index_names[parameter->dims[d]];
    char *text = range.low_from;
    size_t size = sizeof range.low_from;
    wt_append(text, size, "", "%s has %s=%" PRId64, entry->name, index, range.low);
    if (range.high > range.low)
        wt_append(text, size, "", "..%" PRId64, range.high);
    if (packed)
        wt_append(text, size, "", " (rows of %" PRId64 " bytes)", extent);
    if (parameter->extra)
        wt_append(text, size, "", " (%" PRId64 " elements, less 1)", entry->shape[d]);
    if (group > 1)
        wt_append(text, size, "", " (%s%" PRId64 " group%s of %d)", packed ? "up to " : "",
                  capped(most), most == 1 ? "" : "s", group);
    memcpy(range.high_from, text, size);
    return range;
}

static int take_sizes(const char *path, const wt_parameter *parameter,
                      const tensorfile_entry *entry, size_range *known) {
    for (int d = 0; d < parameter->rank; d++) {
        size_range *size = &known[parameter->dims[d]], fits = fitting_sizes(parameter, entry, d);
        if (fits.high < size->low || fits.low > size->high)
            return CLI_REFUSE("%s: %s, but %s", path, fits.low_from,
                              fits.high < size->low ? size->low_from : size->high_from);
        if (fits.low > size->low) {
            size->low = fits.low;
            memcpy(size->low_from, fits.low_from, sizeof size->low_from);
        }
        if (fits.high < size->high || !*size->high_from) {
            size->high = fits.high;
            memcpy(size->high_from, fits.high_from, sizeof size->high_from);
        }
    }
    return CLI_OK;
}

static size_range given_size(const cli_arguments *arguments, wt_index index) {
    wt_range fixed = arguments->spec.fixed.size[index], given = arguments->size.size[index];
    if (!fixed.given && !(given.given && given.low == given.high))
        return (size_range){.high = INT64_MAX};
    size_range range = {0};
    range.low = range.high = fixed.given ? fixed.low : given.low;
    wt_append(range.low_from, sizeof range.low_from, "", "%s has %s=%" PRId64,
              fixed.given ? "the spec's size statement" : "--size", wt_index_names[index],
              range.low);
    memcpy(range.high_from, range.low_from, sizeof range.high_from);
    return range;
}

static int find_sizes(const cli_arguments *arguments, const cli_inputs *inputs,
                      int64_t sizes[WT_INDEX_COUNT]) {
    const wt_spec *spec = &arguments->spec;
    size_range known[WT_INDEX_COUNT];
    for (wt_index index = 0; index < WT_INDEX_COUNT; index++)
        known[index] = given_size(arguments, index);
    for (int i = 0; i < spec->parameter_count; i++)
        if (inputs->entries[i] &&
            take_sizes(inputs->sources[i], &spec->parameters[i], inputs->entries[i], known))
            return CLI_BAD_REQUEST;
    for (int index = 0; index < WT_INDEX_COUNT; index++) {
        bool is_known = *known[index].high_from;
        if (!is_known && index != WT_BATCH && spec->indices >> index & 1)
            return CLI_REFUSE("no input has the index %s; give it with --size",
                              wt_index_names[index]);
        sizes[index] = is_known ? known[index].high : 1;
    }
    return CLI_OK;
}

// Reading

static int refuse_missing(const cli_inputs *inputs, const char *name) {
    char paths[1024] = "", names[256] = "";
    for (int f = 0; f < inputs->count; f++) {
        wt_append(paths, sizeof paths, " with ", "%s", inputs->paths[f]);
        for (size_t i = 0; i < inputs->files[f].count; i++)
            wt_append(names, sizeof names, ", ", "%s", inputs->files[f].entries[i].name);
    }
    return CLI_REFUSE("%s lacks the input '%s'; it holds %s%s", paths, name,
                      *names ? names : "no tensor", strlen(names) == sizeof names - 1 ? "..." : "");
}

static bool is_always_read(const wt_parameter *parameter) {
    return parameter->role == WT_INPUT && parameter->use.count > 0 && !parameter->use.nonzero[0];
}

static int add_file(const wt_spec *spec, const char *path, cli_inputs *inputs) {
    if (inputs->count == WT_MAX_PARAMETERS)
        return CLI_REFUSE("--inputs may be given at most %d times", WT_MAX_PARAMETERS);
    tensorfile *file = &inputs->files[inputs->count];
    wt_diagnostic diagnostic;
    if (!tensorfile_open(path, file, &diagnostic))
        return CLI_REFUSE("%s: %s", path, diagnostic.message);
    inputs->paths[inputs->count++] = path;
    for (int i = 0; i < spec->parameter_count; i++) {
        const tensorfile_entry *entry = tensorfile_find(file, spec->parameters[i].name);
        if (!entry || spec->parameters[i].role == WT_OUTPUT)
            continue;
        if (inputs->entries[i])
            return CLI_REFUSE("both %s and %s hold '%s'; keep it in one", inputs->sources[i], path,
                              entry->name);
        inputs->entries[i] = entry;
        inputs->sources[i] = path;
        if (check_entry(path, &spec->parameters[i], entry))
            return CLI_BAD_REQUEST;
    }
    return CLI_OK;
}

int cli_open_inputs(const cli_arguments *arguments, cli_inputs *inputs,
                    int64_t sizes[WT_INDEX_COUNT]) {
    const wt_spec *spec = &arguments->spec;
    *inputs = (cli_inputs){0};
    for (int i = 0; i < arguments->given_count; i++)
        if (strcmp(arguments->given[i].option->name, "inputs") == 0 &&
            add_file(spec, arguments->given[i].value, inputs))
            return CLI_BAD_REQUEST;
    for (int i = 0; i < spec->parameter_count; i++)
        if (!inputs->entries[i] && is_always_read(&spec->parameters[i]))
            return refuse_missing(inputs, spec->parameters[i].name);
    return find_sizes(arguments, inputs, sizes);
}

void cli_close_inputs(cli_inputs *inputs) {
    while (inputs->count > 0)
        tensorfile_close(&inputs->files[--inputs->count]);
}

void cli_load_scalars(const cli_inputs *inputs, harness_problem *problem) {
    const wt_spec *spec = problem->kernel->spec;
    for (int i = 0; i < spec->parameter_count; i++)
        if (inputs->entries[i] && spec->parameters[i].role == WT_SCALAR)
            problem->values.scalars[i] =
                ref_load(spec->parameters[i].type, inputs->entries[i]->data, 0);
}

int cli_load_tensors(const cli_inputs *inputs, harness_problem *problem) {
    const wt_spec *spec = problem->kernel->spec;
    for (int i = 0; i < spec->parameter_count; i++) {
        if (spec->parameters[i].role != WT_INPUT)
            continue;
        const tensorfile_entry *entry = inputs->entries[i];
        if (!entry && ref_is_read(&problem->values, i))
            return refuse_missing(inputs, spec->parameters[i].name);
        wt_error error;
        if (entry && harness_set_input(problem, i, entry->data, &error))
            return cli_fail(&error);
    }
    return CLI_OK;
}

// Writing

static bool write_outputs(FILE *out, const void *data) {
    const ref_problem *values = data;
    tensorfile_entry entries[WT_MAX_PARAMETERS];
    size_t count = 0;
    for (int i = 0; i < values->spec->parameter_count; i++) {
        const wt_parameter *output = &values->spec->parameters[i];
        if (output->role != WT_OUTPUT)
            continue;
        entries[count] = (tensorfile_entry){
            .name = output->name,
            .dtype = dtype_to_write(output->type),
            .rank = output->rank,
            .data = values->tensors[i],
            .bytes = ref_byte_count(values, i),
        };
        for (int d = 0; d < output->rank; d++)
            entries[count].shape[d] = values->sizes[output->dims[d]];
        count++;
    }
    return tensorfile_write(out, entries, count);
}

int cli_save_outputs(const char *path, const harness_problem *problem) {
    return cli_write_file(path, write_outputs, &problem->values);
}
