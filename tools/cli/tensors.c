#include "tools/cli/tensors.h"

#include <inttypes.h>
#include <string.h>

#include "gen/text.h"
#include "tools/cli/files.h"
#include "tools/cli/report.h"

static const char *const dtypes[WT_TYPE_COUNT] = {
    [WT_F64] = "F64", [WT_F32] = "F32", [WT_F16] = "F16", [WT_BF16] = "BF16",
    [WT_I32] = "I32", [WT_I8] = "I8",   [WT_U8] = "U8",
};

// A size, and the tensor or other source that gave it.
typedef struct {
    const char *source;
    int64_t value;
} known_size;

static int check_entry(const char *path, const wt_parameter *parameter,
                       const tensorfile_entry *entry) {
    const wt_type_info *type = &wt_types[parameter->type];
    bool as_bytes = type->bits <= 8 && strcmp(entry->dtype, "U8") == 0;
    if (!as_bytes && strcmp(entry->dtype, dtypes[parameter->type]) != 0)
        return CLI_REFUSE("%s: %s is %s, but the spec says %s; store it as %s", path, entry->name,
                          entry->dtype, type->name, dtypes[parameter->type]);
    bool is_one_element = entry->rank == 1 && entry->shape[0] == 1;
    if (entry->rank != parameter->rank && !(parameter->rank == 0 && is_one_element))
        return CLI_REFUSE("%s: %s has rank %d, but the spec gives it rank %d", path, entry->name,
                          entry->rank, parameter->rank);
    return CLI_OK;
}

static int take_sizes(const char *path, const wt_parameter *parameter,
                      const tensorfile_entry *entry, known_size *known) {
    for (int d = 0; d < parameter->rank; d++) {
        known_size *size = &known[parameter->dims[d]];
        const char *index = wt_index_names[parameter->dims[d]];
        if (size->source && size->value != entry->shape[d])
            return CLI_REFUSE("%s: %s has %s=%" PRId64 ", but %s has %s=%" PRId64, path,
                              entry->name, index, entry->shape[d], size->source, index,
                              size->value);
        *size = (known_size){entry->name, entry->shape[d]};
    }
    return CLI_OK;
}

static int refuse_missing(const cli_inputs *inputs, const char *name) {
    char names[256] = "";
    for (size_t i = 0; i < inputs->file.count; i++)
        wt_append(names, sizeof names, ", ", "%s", inputs->file.entries[i].name);
    return CLI_REFUSE("%s lacks the input '%s'; it holds %s%s", inputs->path, name,
                      *names ? names : "no tensor", strlen(names) == sizeof names - 1 ? "..." : "");
}

static bool is_always_read(const wt_parameter *parameter) {
    return parameter->role == WT_INPUT && parameter->use.count > 0 && !parameter->use.nonzero[0];
}

static int find_sizes(const cli_arguments *arguments, const cli_inputs *inputs,
                      int64_t sizes[WT_INDEX_COUNT]) {
    const wt_spec *spec = &arguments->spec;
    known_size known[WT_INDEX_COUNT] = {0};
    for (int index = 0; index < WT_INDEX_COUNT; index++) {
        wt_range fixed = spec->fixed.size[index], given = arguments->size.size[index];
        if (fixed.given)
            known[index] = (known_size){"the spec's size statement", fixed.low};
        else if (given.given && given.low == given.high)
            known[index] = (known_size){"--size", given.low};
    }
    for (int i = 0; i < spec->parameter_count; i++) {
        const wt_parameter *parameter = &spec->parameters[i];
        const tensorfile_entry *entry = tensorfile_find(&inputs->file, parameter->name);
        if (!entry && is_always_read(parameter))
            return refuse_missing(inputs, parameter->name);
        if (entry && parameter->role != WT_OUTPUT &&
            (check_entry(inputs->path, parameter, entry) ||
             take_sizes(inputs->path, parameter, entry, known)))
            return CLI_BAD_REQUEST;
    }
    for (int index = 0; index < WT_INDEX_COUNT; index++) {
        if (!known[index].source && index != WT_BATCH && spec->indices >> index & 1)
            return CLI_REFUSE("no input in %s has the index %s; give it with --size", inputs->path,
                              wt_index_names[index]);
        sizes[index] = known[index].source ? known[index].value : 1;
    }
    return CLI_OK;
}

int cli_open_inputs(const cli_arguments *arguments, const char *path, cli_inputs *inputs,
                    int64_t sizes[WT_INDEX_COUNT]) {
    *inputs = (cli_inputs){.path = path};
    wt_diagnostic diagnostic;
    if (!tensorfile_open(path, &inputs->file, &diagnostic))
        return CLI_REFUSE("%s: %s", path, diagnostic.message);
    int status = find_sizes(arguments, inputs, sizes);
    if (status)
        tensorfile_close(&inputs->file);
    return status;
}

void cli_load_scalars(const cli_inputs *inputs, harness_problem *problem) {
    const wt_spec *spec = problem->kernel->spec;
    for (int i = 0; i < spec->parameter_count; i++) {
        const tensorfile_entry *entry = tensorfile_find(&inputs->file, spec->parameters[i].name);
        if (entry && spec->parameters[i].role == WT_SCALAR)
            problem->values.scalars[i] = ref_load(spec->parameters[i].type, entry->data, 0);
    }
}

int cli_load_tensors(const cli_inputs *inputs, harness_problem *problem) {
    const wt_spec *spec = problem->kernel->spec;
    for (int i = 0; i < spec->parameter_count; i++) {
        if (spec->parameters[i].role != WT_INPUT)
            continue;
        const tensorfile_entry *entry = tensorfile_find(&inputs->file, spec->parameters[i].name);
        if (!entry && ref_is_read(&problem->values, i))
            return refuse_missing(inputs, spec->parameters[i].name);
        wt_error error;
        if (entry && harness_set_input(problem, i, entry->data, &error))
            return cli_fail(&error);
    }
    return CLI_OK;
}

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
            .dtype = dtypes[output->type],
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
