// One problem at a time for the reference's tests. Whatever goes wrong fails the running test.
#ifndef WT_TESTS_TOOLS_REFERENCE_FIXTURE_H
#define WT_TESTS_TOOLS_REFERENCE_FIXTURE_H

#include "tests/gen/spec/fixture.h"
#include "tools/reference/reference.h"

#define LIST(...) ((const double[]){__VA_ARGS__})

extern ref_problem problem;
extern ref_answer answers[WT_MAX_PARAMETERS];

// Ends the last problem. The inputs start as seeded small integers.
void start_problem(const char *text, int64_t batch, int64_t m, int64_t n, int64_t k);
void start_sized_problem(const char *text, const int64_t sizes[WT_INDEX_COUNT]);
int end_problem(void **state);

int parameter_named(const char *name);
void set_tensor(const char *name, const double *values);
void fill_inputs(ref_input_kind kind, uint64_t seed);
void compute(wt_target_id target);

ref_estimate estimate_at(const char *output, size_t element);
bool is_exactly(ref_estimate estimate, double value);

// Requires every element of the answer to be exactly these.
void expect_exactly(const char *output, const double *values, size_t count);
#define EXPECT_EXACTLY(output, ...)                                                                \
    expect_exactly(output, LIST(__VA_ARGS__), sizeof LIST(__VA_ARGS__) / sizeof(double))

// The verdict on a kernel that stored every value of every answer, which must be whole.
ref_verdict verdict_on_own_values(void);

#endif
