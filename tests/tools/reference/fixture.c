#include "tests/tools/reference/fixture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

ref_problem problem;
ref_answer answers[WT_MAX_PARAMETERS];
static wt_spec spec;

int end_problem(void **state) {
    (void)state;
    ref_answers_free(answers);
    ref_problem_free(&problem);
    if (problem.spec)
        wt_spec_free(&spec);
    problem.spec = NULL;
    return 0;
}

void start_sized_problem(const char *text, const int64_t sizes[WT_INDEX_COUNT]) {
    end_problem(NULL);
    spec = parse(text, NULL);
    ref_problem_init(&problem, &spec, sizes);
    fill_inputs(REF_SMALL_INTEGERS, 1);
}

void start_problem(const char *text, int64_t batch, int64_t m, int64_t n, int64_t k) {
    start_sized_problem(text, (int64_t[WT_INDEX_COUNT]){batch, m, n, k});
}

int parameter_named(const char *name) {
    for (int i = 0; i < spec.parameter_count; i++)
        if (strcmp(spec.parameters[i].name, name) == 0)
            return i;
    fail_msg("there is no parameter %s", name);
    return 0;
}

void set_tensor(const char *name, const double *values) {
    int parameter = parameter_named(name);
    for (size_t i = 0; i < ref_element_count(&problem, parameter); i++)
        ref_set_code(&problem, parameter, i,
                     ref_encode(spec.parameters[parameter].type, values[i]));
}

void fill_inputs(ref_input_kind kind, uint64_t seed) {
    assert_true(ref_fill_inputs(&problem, kind, seed, &(wt_diagnostic){0}));
}

void compute(wt_target_id target) {
    wt_diagnostic error;
    ref_answers_free(answers);
    if (!ref_compute(&problem, &wt_targets[target], NULL, answers, &error))
        fail_msg("%s", error.message);
}

ref_estimate estimate_at(const char *output, size_t element) {
    const ref_answer *answer = &answers[parameter_named(output)];
    assert_true(element < answer->count);
    return answer->elements[element];
}

bool is_exactly(ref_estimate estimate, double value) {
    return estimate.error == 0 && (isnan(value) ? isnan(estimate.value) : estimate.value == value);
}

void expect_exactly(const char *output, const double *values, size_t count) {
    assert_int_equal(answers[parameter_named(output)].count, count);
    for (size_t i = 0; i < count; i++) {
        ref_estimate got = estimate_at(output, i);
        if (!is_exactly(got, values[i]))
            fail_msg("%s[%zu] is %.17g to within %g, not %.17g", output, i, got.value, got.error,
                     values[i]);
    }
}

ref_verdict verdict_on_own_values(void) {
    ref_verdict whole = {0};
    for (int i = 0; i < spec.parameter_count; i++) {
        if (spec.parameters[i].role != WT_OUTPUT)
            continue;
        void *stored = calloc(ref_byte_count(&problem, i) + 1, 1);
        for (size_t element = 0; element < answers[i].count; element++)
            ref_store(answers[i].type, stored, element, answers[i].elements[element].value);
        ref_verdict verdict = ref_compare(&answers[i], stored);
        ref_verdict_add(&whole, i, &verdict);
        free(stored);
    }
    return whole;
}
