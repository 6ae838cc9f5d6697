#include "tools/reference/problem.h"

#include <math.h>
#include <stdlib.h>

// What an element of attention costs for each key, with its share of the exponential.
enum { ATTENTION_PRODUCTS = 8 };

void ref_problem_init(ref_problem *problem, const wt_spec *spec,
                      const int64_t sizes[WT_INDEX_COUNT]) {
    *problem = (ref_problem){.spec = spec};
    for (int index = 0; index < WT_INDEX_COUNT; index++)
        problem->sizes[index] = spec->indices >> index & 1 ? sizes[index] : 1;
    for (int i = 0; i < WT_MAX_PARAMETERS; i++)
        problem->scalars[i] = 1;
    double products = wt_spec_is_attention(spec) ? ATTENTION_PRODUCTS * (double)sizes[WT_SK]
                                                 : (double)problem->sizes[WT_K];
    double affordable = 0x1p37 / fmax(products, 1);
    problem->max_checked = (size_t)fmax(fmin(affordable, 0x1p25), 4096);
    problem->max_reduced = (size_t)fmax(fmin(affordable, 0x1p30), 4096);
}

void ref_problem_free(ref_problem *problem) {
    for (int i = 0; i < WT_MAX_PARAMETERS; i++) {
        free(problem->tensors[i]);
        problem->tensors[i] = NULL;
    }
}

static size_t saturating_product(size_t x, size_t y) {
    size_t product;
    return __builtin_mul_overflow(x, y, &product) ? SIZE_MAX : product;
}

int64_t ref_extent(const wt_parameter *tensor, const int64_t sizes[WT_INDEX_COUNT], int d) {
    int64_t size = sizes[tensor->dims[d]];
    size += size < INT64_MAX ? tensor->extra : 0;
    return tensor->groups[d] == 1 || size <= 0 ? size : (size - 1) / tensor->groups[d] + 1;
}

static size_t row_length(const wt_parameter *tensor, const int64_t sizes[WT_INDEX_COUNT]) {
    return tensor->rank > 0 ? ref_extent(tensor, sizes, tensor->rank - 1) : 1;
}

size_t ref_row_bytes(const wt_parameter *tensor, const int64_t sizes[WT_INDEX_COUNT]) {
    size_t bits = saturating_product(row_length(tensor, sizes), wt_types[tensor->type].bits);
    return bits == SIZE_MAX ? SIZE_MAX : bits / 8 + (bits % 8 != 0);
}

static size_t times_rows(const ref_problem *problem, const wt_parameter *tensor, size_t per_row) {
    for (int d = 0; d < tensor->rank - 1; d++)
        per_row = saturating_product(per_row, ref_extent(tensor, problem->sizes, d));
    return per_row;
}

size_t ref_element_count(const ref_problem *problem, int parameter) {
    const wt_parameter *tensor = &problem->spec->parameters[parameter];
    return times_rows(problem, tensor, row_length(tensor, problem->sizes));
}

size_t ref_byte_count(const ref_problem *problem, int parameter) {
    const wt_parameter *tensor = &problem->spec->parameters[parameter];
    return times_rows(problem, tensor, ref_row_bytes(tensor, problem->sizes));
}

bool ref_allocate(ref_problem *problem, int parameter, wt_diagnostic *diagnostic) {
    size_t bytes = ref_byte_count(problem, parameter);
    if (bytes > PTRDIFF_MAX)
        return wt_refuse(diagnostic, WT_NOWHERE,
                         "'%s' would take more than 2^63 bytes; use smaller sizes",
                         problem->spec->parameters[parameter].name);
    if (!problem->tensors[parameter])
        problem->tensors[parameter] = calloc(bytes ? bytes : 1, 1);
    return problem->tensors[parameter] || wt_out_of_memory(diagnostic);
}

// Turns an index into a tensor into one into its row, and returns that row.
static char *find_row(const ref_problem *problem, int parameter, size_t *index) {
    const wt_parameter *tensor = &problem->spec->parameters[parameter];
    size_t length = row_length(tensor, problem->sizes), row = *index / length;
    *index %= length;
    return (char *)problem->tensors[parameter] + row * ref_row_bytes(tensor, problem->sizes);
}

double ref_get(const ref_problem *problem, int parameter, size_t index) {
    const char *row = find_row(problem, parameter, &index);
    return ref_load(problem->spec->parameters[parameter].type, row, index);
}

void ref_set_code(ref_problem *problem, int parameter, size_t index, uint64_t code) {
    char *row = find_row(problem, parameter, &index);
    ref_store_code(problem->spec->parameters[parameter].type, row, index, code);
}

typedef struct {
    size_t row_start, in_row; // in bytes, and in elements
} place;

static place place_of(const wt_parameter *tensor, const int64_t sizes[WT_INDEX_COUNT],
                      const int64_t position[WT_INDEX_COUNT]) {
    size_t row = 0, along = 0;
    for (int d = 0; d < tensor->rank; d++) {
        row = d > 0 ? row * ref_extent(tensor, sizes, d - 1) + along : 0;
        along = position[tensor->dims[d]];
        if (tensor->groups[d] > 1)
            along /= tensor->groups[d];
    }
    return (place){row * ref_row_bytes(tensor, sizes), along};
}

double ref_input_at(const ref_problem *problem, int parameter,
                    const int64_t position[WT_INDEX_COUNT]) {
    const wt_parameter *tensor = &problem->spec->parameters[parameter];
    place at = place_of(tensor, problem->sizes, position);
    return ref_load(tensor->type, (char *)problem->tensors[parameter] + at.row_start, at.in_row);
}

void ref_set_input_at(ref_problem *problem, int parameter, const int64_t position[WT_INDEX_COUNT],
                      double value) {
    const wt_parameter *tensor = &problem->spec->parameters[parameter];
    place at = place_of(tensor, problem->sizes, position);
    ref_store(tensor->type, (char *)problem->tensors[parameter] + at.row_start, at.in_row, value);
}

void ref_input_along(const ref_problem *problem, int parameter,
                     const int64_t position[WT_INDEX_COUNT], wt_index index, int count,
                     double *values) {
    int64_t unit[WT_INDEX_COUNT] = {0};
    unit[index] = 1;
    const wt_parameter *tensor = &problem->spec->parameters[parameter];
    place first = place_of(tensor, problem->sizes, position);
    place step = place_of(tensor, problem->sizes, unit);
    const char *start = (char *)problem->tensors[parameter] + first.row_start;
    for (int i = 0; i < count; i++)
        values[i] =
            ref_load(tensor->type, start + i * step.row_start, first.in_row + i * step.in_row);
}

uint64_t ref_zero_scalars(const ref_problem *problem) {
    uint64_t zeros = 0;
    for (int i = 0; i < problem->spec->parameter_count; i++) {
        const wt_parameter *scalar = &problem->spec->parameters[i];
        if (scalar->role == WT_SCALAR && ref_round(scalar->type, problem->scalars[i]) == 0)
            zeros |= 1ULL << i;
    }
    return zeros;
}

bool ref_is_used(const wt_use *use, uint64_t zero_scalars) {
    for (int i = 0; i < use->count; i++)
        if (!(use->nonzero[i] & zero_scalars))
            return true;
    return false;
}

bool ref_is_read(const ref_problem *problem, int parameter) {
    return ref_is_used(&problem->spec->parameters[parameter].use, ref_zero_scalars(problem));
}

int64_t ref_sample_position(int64_t extent, int64_t sampled, int64_t i) {
    if (sampled == extent || i == 0)
        return i;
    if (i == sampled - 1)
        return extent - 1;
    // A fixed place in each stretch would always fall on the same lanes of a tile.
    int64_t first = (int64_t)((__int128)extent * i / sampled);
    int64_t end = (int64_t)((__int128)extent * (i + 1) / sampled);
    return first + (int64_t)(ref_scramble(i) % (end - first));
}
