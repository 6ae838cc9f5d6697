#include "tools/cli/operands.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "gen/arithmetic.h"
#include "gen/text.h"
#include "tools/cli/report.h"

// Each takes one of the values that follow "NAME=", numbered from 0.
typedef int (*value_reader)(harness_problem *problem, int parameter, int position,
                            const char *text);

static bool holds_lengths(const wt_spec *spec, int parameter) {
    return ref_steers(spec, parameter) && parameter != spec->attention.pages;
}

static int find_named(const wt_spec *spec, const char *option, bool scalar, const char *name,
                      int *parameter) {
    char names[1024] = "";
    for (int i = 0; i < spec->parameter_count; i++) {
        if ((spec->parameters[i].role == WT_SCALAR) != scalar && !holds_lengths(spec, i))
            continue;
        *parameter = i;
        if (strcmp(spec->parameters[i].name, name) == 0)
            return CLI_OK;
        wt_append(names, sizeof names, ", ", "%s", spec->parameters[i].name);
    }
    const char *settable =
        wt_spec_is_attention(spec) ? "by-value scalar, lengths or starts" : "by-value scalar";
    return CLI_REFUSE("--%s: %s has no %s '%s'; it has %s", option, spec->name,
                      scalar ? settable : "tensor", name, *names ? names : "none");
}

// Reads "100" or "100..8000", for the sequence at this position.
static int read_length(ref_problem *values, int parameter, int position, const char *text) {
    const wt_attention *with = &values->spec->attention;
    char *end = NULL;
    wt_range range = {.given = true};
    range.low = range.high = strtoll(text, &end, 10);
    if (isdigit((unsigned char)*text) && strncmp(end, "..", 2) == 0 &&
        isdigit((unsigned char)end[2]))
        range.high = strtoll(end + 2, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || range.low > range.high || range.high > INT32_MAX)
        return CLI_REFUSE("--set: %s takes lengths such as 100 or 100..8000, not '%s'",
                          values->spec->parameters[parameter].name, text);
    ref_lengths *sides[] = {&values->query_lengths, &values->key_lengths};
    bool is_on[] = {parameter == with->q_len || parameter == with->q_start,
                    parameter == with->k_len || parameter == with->k_start};
    for (int side = 0; side < 2; side++) {
        if (is_on[side]) {
            sides[side]->ranges[position] = range;
            sides[side]->count = position + 1;
        }
    }
    return CLI_OK;
}

static int read_scalar(harness_problem *problem, int parameter, int position, const char *text) {
    if (holds_lengths(problem->kernel->spec, parameter))
        return read_length(&problem->values, parameter, position, text);
    const wt_parameter *scalar = &problem->kernel->spec->parameters[parameter];
    char *end = NULL;
    errno = 0;
    double value = strtod(text, &end), stored = ref_round(scalar->type, value);
    bool overflows = isinf(stored) && (errno == ERANGE || !isinf(value));
    if (end == text || *end || overflows || (!wt_types[scalar->type].is_float && stored != value))
        return CLI_REFUSE("--set: %s takes a number that %s can hold, not '%s'", scalar->name,
                          wt_types[scalar->type].name, text);
    problem->values.scalars[parameter] = value;
    return CLI_OK;
}

static int read_stride(harness_problem *problem, int parameter, int position, const char *text) {
    harness_placement *placement = &problem->placements[parameter];
    placement->stride_count = position + 1;
    return cli_parse_integer("stride", text, 0, INT64_MAX, &placement->strides[position]);
}

static int read_offset(harness_problem *problem, int parameter, int position, const char *text) {
    (void)position;
    return cli_parse_integer("offset", text, 0, INT64_MAX, &problem->placements[parameter].offset);
}

static int read_in_place(harness_problem *problem, int parameter, int position, const char *text) {
    (void)position;
    const wt_spec *spec = problem->kernel->spec;
    int input = 0;
    int status = find_named(spec, "in-place", false, text, &input);
    if (status == CLI_OK)
        problem->placements[parameter].in_place_of = spec->parameters[input].name;
    return status;
}

typedef struct {
    const char *option, *example;
    bool for_scalars;
    int max_values;
    value_reader read;
} assignment_kind;

static const assignment_kind kinds[] = {
    {"set", "alpha=2,beta=0", true, 1, read_scalar},
    {"stride", "a=4104", false, WT_MAX_RANK - 1, read_stride},
    {"offset", "a=1", false, 1, read_offset},
    {"in-place", "d=c", false, 1, read_in_place},
};

// Reads "NAME=VALUE,VALUE,NAME=VALUE", and cuts the list up in doing so.
static int read_list(const assignment_kind *kind, const char *given, char *list,
                     harness_problem *problem) {
    const wt_spec *spec = problem->kernel->spec;
    int parameter = -1, position = 0, status = CLI_OK;
    for (char *item; status == CLI_OK && (item = strsep(&list, ",")); position++) {
        item += strspn(item, " ");
        if (strchr(item, '=')) {
            const char *name = strsep(&item, "=");
            position = 0;
            status = find_named(spec, kind->option, kind->for_scalars, name, &parameter);
        } else if (parameter >= 0 && kind->for_scalars && holds_lengths(spec, parameter)) {
            if (position == REF_MAX_LENGTHS)
                status = CLI_REFUSE("--set: %s takes at most %d lengths; the last serves the rest",
                                    spec->parameters[parameter].name, REF_MAX_LENGTHS);
        } else if (parameter < 0 || position == kind->max_values) {
            status = CLI_REFUSE("cannot read --%s '%s'; write it like --%s %s", kind->option, given,
                                kind->option, kind->example);
        }
        if (status == CLI_OK)
            status = kind->read(problem, parameter, position, item);
    }
    return status;
}

static int check_in_place(const harness_problem *problem) {
    const wt_spec *spec = problem->kernel->spec;
    for (int i = 0; i < spec->parameter_count; i++) {
        const harness_placement *placement = &problem->placements[i];
        if (placement->in_place_of && (placement->stride_count || placement->offset))
            return CLI_REFUSE("%s lies where %s does; give --stride and --offset for %s",
                              spec->parameters[i].name, placement->in_place_of,
                              placement->in_place_of);
    }
    return CLI_OK;
}

int cli_apply_operands(const cli_arguments *arguments, harness_problem *problem) {
    int status = CLI_OK;
    for (int i = 0; i < arguments->given_count; i++)
        for (int k = 0; k < WT_COUNT_OF(kinds) && status == CLI_OK; k++) {
            const cli_given *given = &arguments->given[i];
            if (strcmp(given->option->name, kinds[k].option) != 0)
                continue;
            char *list = strdup(given->value);
            status = list ? read_list(&kinds[k], given->value, list, problem)
                          : CLI_FAIL("out of memory");
            free(list);
        }
    return status ? status : check_in_place(problem);
}
