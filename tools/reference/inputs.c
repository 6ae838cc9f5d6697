// Seeded inputs. Each element depends only on the seed, its tensor and its place.
#include <math.h>
#include <stdlib.h>

#include "tools/reference/formats.h"
#include "tools/reference/problem.h"

// No product is 0, so a lost or repeated one changes its sum. A long sum gets smaller terms, so
// that the change also survives a store to 16 bits.
static double small_integer(wt_type type, int64_t depth, uint64_t bits) {
    int magnitude = 1 + (int)(bits & (depth > 256 ? 1 : 3));
    return wt_types[type].is_signed ? magnitude * (1 - 2 * (int)(bits >> 63)) : magnitude;
}

static double random_value(wt_type type, uint64_t bits) {
    if (wt_types[type].is_float)
        return (double)(int64_t)bits * 0x1p-63;
    return type == WT_I32 ? (int16_t)bits : ref_formats[type].lowest + (uint8_t)bits;
}

static void fill(const ref_problem *problem, int parameter, ref_input_kind kind, uint64_t seed) {
    wt_type type = problem->spec->parameters[parameter].type;
    bool poisoned = wt_types[type].is_float && !ref_is_read(problem, parameter);
    uint64_t start = ref_scramble(ref_scramble(seed) + parameter);
    size_t count = ref_element_count(problem, parameter);
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = ref_scramble(start + i);
        double value = kind == REF_RANDOM ? random_value(type, bits)
                                          : small_integer(type, problem->sizes[WT_K], bits);
        ref_store(type, problem->tensors[parameter], i, poisoned ? NAN : value);
    }
}

bool ref_fill_inputs(ref_problem *problem, ref_input_kind kind, uint64_t seed,
                     wt_diagnostic *diagnostic) {
    for (int i = 0; i < problem->spec->parameter_count; i++) {
        const wt_parameter *input = &problem->spec->parameters[i];
        if (input->role != WT_INPUT)
            continue;
        size_t bytes = ref_byte_count(problem, i);
        if (bytes > PTRDIFF_MAX)
            return wt_refuse(diagnostic, WT_NOWHERE,
                             "'%s' would take more than 2^63 bytes; use smaller sizes",
                             input->name);
        if (!problem->tensors[i] && !(problem->tensors[i] = malloc(bytes ? bytes : 1)))
            return wt_out_of_memory(diagnostic);
        fill(problem, i, kind, seed);
    }
    return true;
}
