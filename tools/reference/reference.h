// The float64 reference: what a kernel must compute, and how far it may be off.
//
//     ref_problem_init(&problem, &spec, sizes);
//     ref_fill_inputs(&problem, REF_RANDOM, seed, &diagnostic);
//     ref_compute(&problem, target, NULL, answers, &diagnostic);
//     ref_verdict verdict = ref_compare(&answers[output], what_the_kernel_stored);
#ifndef WT_TOOLS_REFERENCE_H
#define WT_TOOLS_REFERENCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "gen/spec.h"
#include "gen/target.h"

// Rounds to nearest even. Integers and floats of 8 bits or fewer saturate, and NaN becomes 0 in a
// type that has none.
double ref_round(wt_type type, double value);

// Between values and their bits. Encoding rounds.
double ref_decode(wt_type type, uint64_t code);
uint64_t ref_encode(wt_type type, double value);

// Element `index` of an array, which need not be aligned. Under 8 bits it is one row of a tensor.
double ref_load(wt_type type, const void *elements, size_t index);
void ref_store(wt_type type, void *elements, size_t index, double value);
void ref_store_code(wt_type type, void *elements, size_t index, uint64_t code);

enum { REF_MAX_LENGTHS = 16 };

// The lengths that attention's sequences are drawn from. The last range serves all that remain.
typedef struct {
    int count; // 0 leaves the choice to whoever fills them
    wt_range ranges[REF_MAX_LENGTHS];
} ref_lengths;

// A spec with sizes and inputs. Both arrays are indexed like the spec's parameters.
typedef struct {
    const wt_spec *spec;
    int64_t sizes[WT_INDEX_COUNT];
    double scalars[WT_MAX_PARAMETERS]; // passed by value; they are read as rounded to their types
    void *tensors[WT_MAX_PARAMETERS];  // dense inputs; NULL will do for one that is not read
    size_t max_checked; // of a larger output, the answer holds a sample of at most this many
    size_t max_reduced; // how many elements of a dot the sample of a reduction may need

    // For filling the inputs of attention:
    ref_lengths query_lengths, key_lengths;
    bool even_lengths; // where none are given, they are full or equal rather than ragged
    bool keeps_unused; // what lies beyond the lengths gets values rather than NaN
} ref_problem;

// Sets every scalar to 1, every tensor to NULL, and the size of an index that the spec lacks to 1.
// Sets max_checked and max_reduced to what 2^37 products allow, from 4096 up to 2^25 and 2^30.
void ref_problem_init(ref_problem *problem, const wt_spec *spec,
                      const int64_t sizes[WT_INDEX_COUNT]);

// Calls free() on each tensor. Skip it if the tensors point into memory of your own.
void ref_problem_free(ref_problem *problem);

// A tensor's extent along its dimension `d`, with a group counted once.
int64_t ref_extent(const wt_parameter *tensor, const int64_t sizes[WT_INDEX_COUNT], int d);

// Of a dense input or output, in which each row starts on a byte. Each gives SIZE_MAX if the result
// does not fit.
size_t ref_row_bytes(const wt_parameter *tensor, const int64_t sizes[WT_INDEX_COUNT]);
size_t ref_element_count(const ref_problem *problem, int parameter);
size_t ref_byte_count(const ref_problem *problem, int parameter);

// Element `index` of a dense tensor, counted across its rows.
double ref_get(const ref_problem *problem, int parameter, size_t index);
void ref_set_code(ref_problem *problem, int parameter, size_t index, uint64_t code);

// Whether the kernel may read this input tensor, given the scalars.
bool ref_is_read(const ref_problem *problem, int parameter);

// Whether a kernel stores this position along sq. It does unless no packed sequence has it.
bool ref_is_written(const ref_problem *problem, int64_t row);

// Whether this parameter holds lengths, starts or page numbers.
bool ref_steers(const wt_spec *spec, int parameter);

// What a kernel cannot avoid. Of attention, it counts the pairs that are visible and the bytes that
// are in use, so it needs the lengths.
typedef struct {
    double flops, bytes;
} ref_work;
ref_work ref_work_of(const ref_problem *problem);

typedef enum {
    REF_SMALL_INTEGERS, // and powers of two as factors, so that sums are exact in any order
    REF_RANDOM,
} ref_input_kind;

// Allocates each input tensor that is NULL, and overwrites all of them. Set the scalars first: a
// float tensor that must not be read is filled with NaN.
bool ref_fill_inputs(ref_problem *problem, ref_input_kind kind, uint64_t seed,
                     wt_diagnostic *diagnostic);

typedef enum {
    REF_EVEN,                // every length is full, and packed sequences are equal
    REF_RAGGED,              // they differ, and packed sequences fill their rows
    REF_RAGGED_WITH_MARGINS, // some packed rows are in no sequence, and a lone one is not full
} ref_spread;

// Two steps of ref_fill_inputs for attention. The first allocates and fills the lengths, starts and
// page table alone. The second writes NaN wherever those leave q, k, v and the bias unused.
bool ref_fill_lengths(ref_problem *problem, ref_spread spread, uint64_t seed,
                      wt_diagnostic *diagnostic);
bool ref_poison_unused(ref_problem *problem, wt_diagnostic *diagnostic);

// A value before its store, and how far from it the kernel's may be.
typedef struct {
    double value;
    double error; // 0 where it must be exact, infinite where nothing can be said
} ref_estimate;

enum { REF_UNWRITTEN = -1 }; // the error of an answer's element that no kernel stores

// Values between these two are wrong, although the estimate covers them: they lie between the
// branches of a comparison that may go either way.
typedef struct {
    double low, high;
} ref_gap;

// What one output must hold.
typedef struct {
    wt_type type;
    int rank;
    int64_t extents[WT_MAX_RANK]; // outermost first
    int64_t sampled[WT_MAX_RANK]; // how many positions of each extent are held; usually all
    size_t count;                 // 0 too for a reduction of too many elements
    ref_estimate *elements;       // dense, in the output's layout, with `sampled` as extents
    ref_gap *gaps;                // one for each element, or NULL
} ref_answer;

// Position `i` of a sample: one from each of `sampled` equal stretches, with the first and last.
int64_t ref_sample_position(int64_t extent, int64_t sampled, int64_t i);

// `report` is called now and then, on the caller's thread, with the fraction that is done.
typedef struct {
    void (*report)(void *context, double fraction);
    void *context;
} ref_progress;

// Computes on all cores. `progress` may be NULL. The answers are indexed like the spec's
// parameters.
bool ref_compute(const ref_problem *problem, const wt_target *target, const ref_progress *progress,
                 ref_answer answers[WT_MAX_PARAMETERS], wt_diagnostic *diagnostic);
void ref_answers_free(ref_answer answers[WT_MAX_PARAMETERS]);

typedef struct {
    size_t compared;  // elements in the sample
    size_t wrong;     // the check passes if this is 0
    size_t exact;     // elements that had a bound of 0
    size_t unbounded; // elements that any value would pass, such as x/y where y may be 0
    size_t telling;   // elements that neither 0, NaN nor a saturated value would pass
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
    // Of a verdict on several outputs, a bit per parameter. An output that is not empty is
    // unchecked if none of its elements had a bound, and else weak if none was telling.
    uint64_t wrong_outputs, unchecked_outputs, weak_outputs;
} ref_verdict;

// `stored` holds the output's elements, dense. Zeros of either sign are equal, as are all NaNs.
ref_verdict ref_compare(const ref_answer *answer, const void *stored);

// Adds the verdict on one output to `whole`, which starts as all 0.
void ref_verdict_add(ref_verdict *whole, int parameter, const ref_verdict *one);

#endif
