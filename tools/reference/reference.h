// The float64 reference: what a kernel must compute, and how far it may be off.
//
//     ref_problem_init(&problem, &spec, sizes);
//     ref_fill_inputs(&problem, REF_RANDOM, seed, &diagnostic);
//     ref_compute(&problem, target, NULL, &answer, &diagnostic);
//     ref_verdict verdict = ref_compare(&answer, what_the_kernel_stored);
#ifndef WT_TOOLS_REFERENCE_H
#define WT_TOOLS_REFERENCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "gen/spec.h"
#include "gen/target.h"

// Element `index` of an array, which need not be aligned. A store rounds to nearest even; to an
// integer it saturates, and NaN becomes 0.
double ref_load(wt_type type, const void *elements, size_t index);
void ref_store(wt_type type, void *elements, size_t index, double value);

// What loading a stored value gives.
double ref_round(wt_type type, double value);

// A spec with sizes and inputs. Both arrays are indexed like the spec's parameters.
typedef struct {
    const wt_spec *spec;
    int64_t sizes[WT_INDEX_COUNT];
    double scalars[WT_MAX_PARAMETERS]; // passed by value; they are read as rounded to their types
    void *tensors[WT_MAX_PARAMETERS];  // dense inputs; NULL will do for one that is not read
    size_t max_checked; // of a larger output, the answer holds a sample of at most this many
} ref_problem;

// Sets every scalar to 1, every tensor to NULL, and the size of an index that the spec lacks to 1.
// Sets max_checked to the lesser of 2^25 and what 2^37 products allow, but at least 4096.
void ref_problem_init(ref_problem *problem, const wt_spec *spec,
                      const int64_t sizes[WT_INDEX_COUNT]);

// Calls free() on each tensor. Skip it if the tensors point into memory of your own.
void ref_problem_free(ref_problem *problem);

// Of a dense input or output. Both give SIZE_MAX if the result does not fit.
size_t ref_element_count(const ref_problem *problem, int parameter);
size_t ref_byte_count(const ref_problem *problem, int parameter);

// Whether the kernel may read this input tensor, given the scalars.
bool ref_is_read(const ref_problem *problem, int parameter);

typedef enum {
    REF_SMALL_INTEGERS, // never 0, and so small that sums are exact in any order
    REF_RANDOM,
} ref_input_kind;

// Allocates each input tensor that is NULL, and overwrites all of them. Set the scalars first: a
// float tensor that must not be read is filled with NaN.
bool ref_fill_inputs(ref_problem *problem, ref_input_kind kind, uint64_t seed,
                     wt_diagnostic *diagnostic);

// A value before its store, and how far from it the kernel's may be.
typedef struct {
    double value;
    double error; // 0 where it must be exact, infinite where nothing can be said
} ref_estimate;

typedef struct {
    int parameter; // the output
    wt_type type;
    int rank;
    int64_t extents[WT_MAX_RANK]; // outermost first
    int64_t sampled[WT_MAX_RANK]; // how many positions of each extent are held; usually all
    size_t count;
    ref_estimate *elements; // dense, in the output's layout, with `sampled` as extents
} ref_answer;

// Position `i` of a sample: one from each of `sampled` equal stretches, with the first and last.
int64_t ref_sample_position(int64_t extent, int64_t sampled, int64_t i);

// `report` is called now and then, on the caller's thread, with the fraction that is done.
typedef struct {
    void (*report)(void *context, double fraction);
    void *context;
} ref_progress;

// Computes on all cores. `progress` may be NULL.
bool ref_compute(const ref_problem *problem, const wt_target *target, const ref_progress *progress,
                 ref_answer *answer, wt_diagnostic *diagnostic);
void ref_answer_free(ref_answer *answer);

typedef struct {
    size_t wrong;     // the check passes if this is 0
    size_t exact;     // elements that had a bound of 0
    size_t unbounded; // elements that any value would pass, such as x/y where y may be 0
    size_t skipped;   // elements outside the sample
    // The largest error, less what the store's rounding explains, over its bound. It is at most 1
    // if the check passes, and infinite for a miss of an exact element.
    double worst_ratio;
    struct {
        int64_t position[WT_MAX_RANK]; // outermost first
        double got;
        double expected; // rounded to the output's type
        double bound;    // the farthest from `expected` that a right result can be
    } first_wrong;
} ref_verdict;

// `stored` holds the output's elements, dense. Zeros of either sign are equal, as are all NaNs.
ref_verdict ref_compare(const ref_answer *answer, const void *stored);

#endif
