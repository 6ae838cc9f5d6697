// The manual's kernels, on every target.
#include "tests/kernels/trial.h"

static void check_example(const char *name) {
    const char *text = test_read_file(test_source_path("docs/examples/dense.wt"), NULL);
    for (int target = 0; target < trial_target_count(); target++) {
        trial_parse(trial_target(target)->name, 0, text, name);
        trial_prepare(NULL);
        for (int kind = REF_SMALL_INTEGERS; kind <= REF_RANDOM; kind++) {
            trial_sizes(1, 300, 270, kind == REF_RANDOM ? 256 : 203);
            trial_fill(kind, 1);
            assert_int_equal(trial_run_and_check().unbounded, 0);
        }
    }
}

#define EXAMPLE(name)                                                                              \
    static void name(void **state) {                                                               \
        (void)state;                                                                               \
        check_example(#name);                                                                      \
    }
EXAMPLE(gemm_bf16)
EXAMPLE(linear_gelu)
EXAMPLE(hgemm_nn)
EXAMPLE(gemm_pinned)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gemm_bf16),
        cmocka_unit_test(linear_gelu),
        cmocka_unit_test(hgemm_nn),
        cmocka_unit_test(gemm_pinned),
    };
    return cmocka_run_group_tests(tests, NULL, trial_close);
}
