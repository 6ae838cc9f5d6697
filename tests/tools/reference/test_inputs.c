// Seeded inputs make checks that can fail.
#include <math.h>

#include "tests/tools/reference/fixture.h"

static void inputs_are_seeded_and_unread_ones_poisoned(void **state) {
    (void)state;
    start_problem(OPERANDS "in c e4m3fnuz[m,n]; in beta f32; out d f16[m,n] = dot(a, b) + beta*c",
                  1, 4, 4, 4);
    double first[3];
    for (int i = 0; i < 3; i++) {
        problem.scalars[parameter_named("beta")] = i;
        fill_inputs(REF_RANDOM, i / 2);
        assert_int_equal(ref_is_read(&problem, 2), i > 0);
        assert_int_equal(isnan(ref_get(&problem, 2, 15)) != 0, i == 0);
        assert_memory_not_equal(problem.tensors[0], problem.tensors[1], 32);
        first[i] = ref_get(&problem, 0, 0);
    }
    assert_true(first[0] == first[1] && first[0] != first[2]);
}

static void narrow_types_take_every_code(void **state) {
    (void)state;
    for (wt_type type = 0; type < WT_TYPE_COUNT; type++) {
        if (wt_types[type].bits >= 8)
            continue;
        start_problem(test_format("in a f16[m,k]; in b %s[n,k]; out d f32[m,n] = dot(a, b)",
                                  wt_types[type].name),
                      1, 1, 9, 101);
        fill_inputs(REF_RANDOM, 1);
        uint64_t seen = 0;
        for (int i = 0; i < 909; i++)
            seen |= 1ULL << ref_encode(type, ref_get(&problem, 1, i));
        assert_int_equal(__builtin_popcountll(seen), 1 << wt_types[type].bits);
    }
}

static void most_results_tell_at_any_depth(void **state) {
    (void)state;
    static const struct {
        const char *text;
        bool exact;
    } cases[] = {
        {"in a e4m3[m,k]; in b e5m2[n,k]; in sa f32[]; in sb f32[]; in sd f32[]; in c e4m3[m,n]\n"
         "out d e4m3fnuz[m,n] = (sa*sb*dot(a, b) + c)*sd",
         true},
        {"in a i8[m,k]; in b i8[n,k]; in sa f32[m]; in sb f16[n]; out d i8[m,n] = dot(a, b)*sa*sb*8",
         true},
        {"in a u8[m,k]; in b u4[n,k]; in s f32[]; out d u8[m,n] = dot(a, b)*s", true},
        {"in a i8[m,k]; in b i8[n,k]; in s f32[n,k/128]; out d f16[m,n] = dot(a, b*s)", true},
        {"in a e2m1[m,k]; in b e3m2[n,k]; in sa e8m0[m,k/32]; in sb e8m0[n,k/32]\n"
         "out d bf16[m,n] = dot(a*sa, b*sb)",
         true},
        {"in a f16[m,k]; in b u8[n,k]; in z u8[n]; in s f16[n,k/64]; out d f16[m,n] = dot(a, (b - z)*s)",
         true},
        {OPERANDS "in s f32[n]; in v f32[m]; out d e5m2[m,n] = dot(a, b)/s*rsqrt(v + 1e-5)", false},
    };
    for (int i = 0; i < WT_COUNT_OF(cases); i++) {
        for (int64_t k = 16; k <= 4096; k *= 16) {
            start_problem(cases[i].text, 1, 16, 16, k);
            for (ref_input_kind kind = REF_SMALL_INTEGERS; kind <= REF_RANDOM; kind++) {
                fill_inputs(kind, k);
                compute(WT_GFX90A);
                ref_verdict verdict = verdict_on_own_values();
                if (verdict.telling < 128 || verdict.unbounded ||
                    (kind == REF_SMALL_INTEGERS && cases[i].exact && verdict.exact < 256))
                    fail_msg("case %d, k=%d, inputs %d: %zu tell and %zu are exact", i, (int)k,
                             kind, verdict.telling, verdict.exact);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inputs_are_seeded_and_unread_ones_poisoned),
        cmocka_unit_test(narrow_types_take_every_code),
        cmocka_unit_test(most_results_tell_at_any_depth),
    };
    return cmocka_run_group_tests(tests, NULL, end_problem);
}
