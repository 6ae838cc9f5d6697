// Random expressions, with choices, several outputs and reductions, match the reference under whole
// tiles, split-K and Stream-K, and give the same bits each time. Each seed is one kernel and a few
// problems.
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "tests/kernels/draw.h"

enum { INPUTS = 4, LETS = 7 };

static bool batched, in_f64;
static int value_count; // they are v0, v1, ...: the inputs, the scalar, the dots and the lets
static size_t compared, telling;

static wt_type random_type(bool as_output) {
    wt_type type = 0;
    do
        type = below(2) ? ONE_OF(wt_type, WT_F32, WT_BF16, WT_F16) : (wt_type)below(WT_TYPE_COUNT);
    while (as_output && !wt_types[type].as_output);
    return type;
}

static const char *random_input_dims(void) {
    if (below(2))
        return random_dims(ONE_WORD("m", "m", "m", "m/3"), ONE_WORD("n", "n", "n", "n/8"),
                           batched && below(2));
    if (batched && below(2))
        return ONE_WORD("[batch]", "[batch,m]", "[n,batch]", "[batch/2,n]");
    return ONE_WORD("[]", "[m]", "[n]", "[m]", "[n]", "[n/5]");
}

static const char *any_value(void) {
    if (below(5) == 0)
        return ONE_WORD("2", "-3", "0.5", "1.7", "0");
    return test_format("v%d", below(value_count));
}

// Most arguments stay where the function is finite, so that most results say something.
static const char *random_call(wt_function function, const char *x) {
    while (in_f64 && !wt_functions[function].exact)
        function = (wt_function)below(WT_FUNCTION_COUNT);
    bool tamed = below(6) > 0;
    if (tamed && (function == WT_LOG || function == WT_SQRT || function == WT_RSQRT))
        x = test_format("abs(%s) + 0.25", x);
    if (tamed && function == WT_EXP)
        x = test_format("min(%s, 3)", x);
    for (int i = 1; i < wt_functions[function].arity; i++)
        x = test_format("%s, %s", x, i == 2 ? "40" : any_value());
    return test_format("%s(%s)", wt_functions[function].name, x);
}

static const char *random_step(const char *x) {
    const char *y = any_value(), *z = any_value();
    switch (below(8)) {
    case 0:
    case 1:
        return random_call((wt_function)below(WT_FUNCTION_COUNT), x);
    case 2:
        return test_format("where(%s %s %s, %s, -%s)", x,
                           wt_comparison_names[below(WT_COMPARISON_COUNT)], y, z, x);
    case 3:
        return test_format("%s / (abs(%s) + 0.5)", x, y);
    case 4:
        return test_format("%s + %s*%s", x, y, z);
    default:
        return test_format("%s %s v%d", x, ONE_WORD("+", "-", "*"), below(value_count));
    }
}

// The first output is the last value. The others are anything.
static const char *random_output(int number) {
    const char *type = wt_types[random_type(true)].name;
    int value = number == 0 ? value_count - 1 : value_count - 1 - below(LETS);
    if (number == 0 || below(4) == 0)
        return test_format("out d%d %s%s = v%d\n", number, type, random_dims("m", "n", batched),
                           number && below(3) == 0 ? below(value_count) : value);
    const char *dims = batched && below(2) ? ONE_WORD("[batch]", "[batch,m]", "[n,batch]", "[m,n]")
                                           : ONE_WORD("[]", "[m]", "[n]");
    const char *reduced = test_format("v%d", value);
    if (below(4) == 0) {
        bool of_a = below(2);
        dims = ONE_WORD("[]", "[k]", of_a ? "[m]" : "[n]", of_a ? "[m]" : "[n]");
        reduced = test_format(ONE_WORD("%s", "abs(%s)", "0.5*%s + 1"), of_a ? "a" : "b");
    }
    const char *form = below(3) || strchr(dims, 'k')
                           ? ONE_WORD("reduce_sum(%s)", "reduce_max(%s)")
                           : ONE_WORD("reduce_sum(%s) + old%d", "max(reduce_max(%s), old%d)");
    return test_format("in old%d f32%s; out d%d %s%s = %s\n", number,
                       strchr(dims, 'k') ? "[]" : dims, number, below(2) ? "f32" : type, dims,
                       test_format(form, reduced, number));
}

static const char *random_statements(const wt_target *target, int seed) {
    in_f64 = target->id != WT_GFX908 && below(12) == 0;
    const char *type = in_f64 ? "f64" : ONE_WORD("f16", "bf16", "i8", "e4m3", "e5m2fnuz", "f32");
    batched = below(3) == 0;
    const char *a = random_dims("m", "k", batched), *b = random_dims("n", "k", batched && below(2));
    const char *text = test_format("in a %s%s; in b %s%s\n", type, a, type, b);
    for (value_count = 0; value_count < INPUTS; value_count++) {
        const char *dims = random_input_dims();
        text = test_format("%sin v%d %s%s\n", text, value_count, wt_types[random_type(false)].name,
                           dims);
    }
    text = test_format("%sin v%d %s; let v%d = dot(a, b)%s\n", text, INPUTS, ONE_WORD("f32", "i32"),
                       INPUTS + 1, *type == 'i' && below(2) ? "/4096" : "");
    int call_at = below(LETS);
    value_count += 2;
    if (below(4) == 0) {
        text = test_format("%sin c %s%s; let v%d = dot(a, c) - v%d\n", text, type,
                           random_dims("n", "k", false), value_count, value_count - 1);
        value_count++;
    }
    for (int i = 0; i < LETS; i++, value_count++) {
        const char *last = test_format("v%d", value_count - 1);
        const char *step =
            i == call_at ? random_call(seed % WT_FUNCTION_COUNT, last) : random_step(last);
        text = test_format("%slet v%d = %s\n", text, value_count, step);
    }
    for (int i = 0, count = 2 + below(3); i < count; i++)
        text = test_format("%s%s", text, random_output(i));
    return text;
}

static uint64_t hash_of_outputs(void) {
    const ref_problem *values = &the.problem.values;
    uint64_t hash = 0;
    for (int i = 0; i < values->spec->parameter_count; i++)
        if (values->spec->parameters[i].role == WT_OUTPUT)
            hash = XXH3_64bits_withSeed(values->tensors[i], ref_byte_count(values, i), hash);
    return hash;
}

static void test_one_kernel(int seed) {
    const wt_target *target = trial_target(seed);
    if (!open_with_random_schedule(target, random_statements(target, seed), seed))
        return;
    for (int i = 0; i < 4; i++) {
        start_random_problem();
        if (below(12) == 0)
            the.problem.values.sizes[ONE_OF(wt_index, WT_M, WT_N, batched ? WT_BATCH : WT_M)] = 0;
        trial_set_scalar(test_format("v%d", INPUTS), ONE_OF(int, 1, -2, 3, 0));
        trial_fill(i % 2 ? REF_RANDOM : REF_SMALL_INTEGERS, (uint64_t)seed);
        ref_verdict verdict = trial_run_and_check();
        compared += verdict.compared;
        telling += verdict.telling;
    }
    uint64_t first = hash_of_outputs();
    trial_shuffle((uint64_t)seed + 1);
    must(harness_run(&the.problem, &the.error));
    assert_true(hash_of_outputs() == first);
}

static void results_match_the_reference(void **state) {
    (void)state;
    for_each_seed(24, 600, test_one_kernel);
    print_message("%zu of %zu elements were telling\n", telling, compared);
    assert_true(telling > compared / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(results_match_the_reference)};
    return cmocka_run_group_tests(tests, NULL, trial_close);
}
