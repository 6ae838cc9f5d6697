// Any pair of operand types, in any form, layout and grouping, with short last groups, is exact on
// small integers and within its bounds on random values. Each seed is one kernel and a few
// problems.
#include "tests/kernels/draw.h"

typedef struct {
    const char *statements, *form;
} operand;

// The generator has ways of its own for these kinds of scales, which chance alone would seldom
// draw.
typedef enum { ANYTHING, MICROSCALES, HALVES, INTEGERS } style;

static style constants;
static bool batched, wants_blocks;

static wt_type random_constant_type(bool is_scale) {
    if (constants == MICROSCALES)
        return WT_E8M0;
    if (constants == HALVES)
        return is_scale || below(2) ? WT_F16 : WT_U4;
    if (constants == INTEGERS)
        return ONE_OF(wt_type, WT_I32, WT_I8, WT_U8, WT_I4, WT_U2);
    if (below(8) == 0)
        return (wt_type)(WT_F32 + below(WT_TYPE_COUNT - WT_F32));
    return is_scale ? ONE_OF(wt_type, WT_F32, WT_F32, WT_F16, WT_BF16, WT_E8M0, WT_E4M3)
                    : ONE_OF(wt_type, WT_U4, WT_U2, WT_I8, WT_F16, WT_F32);
}

static const char *random_constant(const char *name, const char *line, bool is_scale) {
    wt_type type = random_constant_type(is_scale);
    int group = ONE_OF(int, 16, 32, 32, 48, 64, 128, 128, 160);
    const char *along_k = test_format("k/%d", type == WT_E8M0 ? wt_round_up(group, 32) : group);
    const char *along_line = test_format("%s%s", line, ONE_WORD("", "", "", "/8", "/128", "/3"));
    const char *dims = random_dims(along_line, along_k, batched && below(2));
    if (below(6) == 0)
        dims = test_format("[%s]", ONE_WORD(along_k, along_line));
    return test_format("in %s %s%s\n", name, wt_types[type].name, dims);
}

static operand random_operand(const char *name, wt_type type, wt_type other, const char *line) {
    const char *dims = below(2) ? test_format(batched ? "[batch,%s,k]" : "[%s,k]", line)
                                : random_dims(line, "k", batched && below(2));
    if (wants_blocks && wt_types[type].bits != 6 && below(4) < (*line == 'n' ? 3 : 1))
        dims = test_format(batched ? "[batch,%s,k] layout=blocked_v1" : "[%s,k] layout=blocked_v1",
                           line);
    const char *scale = random_constant(test_format("%s_scale", name), line, true);
    const char *zero = random_constant(test_format("%s_zero", name), line, false);
    const char *second = random_constant(test_format("%s_second", name), line, true);
    const char *form = ONE_WORD("%1$s", "%1$s*%1$s_scale", "%1$s*%1$s_scale", "%1$s*%1$s_scale",
                                "%1$s - %1$s_zero", "(%1$s - %1$s_zero)*%1$s_scale",
                                "%1$s*%1$s_scale - %1$s_zero", "(%1$s - 2)*%1$s_scale*%1$s_second");
    if (constants == MICROSCALES || other == WT_NF4) // whose partner may have no zero point
        form = "%1$s*%1$s_scale";
    if (wt_types[type].bits >= 16 ? below(4) : below(4) == 0)
        form = "%1$s";
    return (operand){
        test_format("in %s %s%s\n%s%s%s", name, wt_types[type].name, dims, scale, zero, second),
        test_format(form, name)};
}

static bool suits_microscales(wt_type type) {
    return wt_types[type].is_float && wt_types[type].bits <= 8 && type != WT_NF4;
}

// Seeds take the narrow types in turn, each on another target the next time.
static const char *random_statements(int seed) {
    wt_type first = (wt_type)(WT_I8 + seed % (WT_TYPE_COUNT - WT_I8)), second = 0;
    if (first == WT_E8M0)
        first = ONE_OF(wt_type, WT_F32, WT_F16, WT_BF16);
    do
        second = below(3) ? (wt_type)below(WT_TYPE_COUNT) : ONE_OF(wt_type, first, WT_F16, WT_BF16);
    while (!wt_types_pair(first, second));
    if (suits_microscales(first) && suits_microscales(second))
        constants = ONE_OF(style, ANYTHING, MICROSCALES);
    else
        constants =
            ONE_OF(style, ANYTHING, ANYTHING, MICROSCALES, second == WT_F16 ? HALVES : INTEGERS,
                   second == WT_F16 ? HALVES : ANYTHING);
    bool first_in_a = below(3) == 0;
    wt_type of_a = first_in_a ? first : second, of_b = first_in_a ? second : first;
    batched = below(4) == 0;
    wants_blocks = seed % 3 == 2 && trial_target(seed)->vendor == WT_AMD;
    operand a = random_operand("a", of_a, of_b, "m"), b = random_operand("b", of_b, of_a, "n");
    const char *text = test_format("%s%sout d f32%s = dot(%s, %s)", a.statements, b.statements,
                                   random_dims("m", "n", batched), a.form, b.form);
    if (below(5) > 0)
        return text;
    // A float scale of a keeps both dots in one type.
    operand c = random_operand("c", of_b, of_a, "n");
    return test_format("in s %s[m,k/64]\n%s%s%sout d f32%s = dot(a*s, %s) - 2*dot(a*s, %s)",
                       constants == MICROSCALES ? "e8m0" : "f32", a.statements, b.statements,
                       c.statements, random_dims("m", "n", batched), b.form, c.form);
}

static size_t compared[2], telling[2], exact;

static void test_one_kernel(int seed) {
    const wt_target *target = trial_target(seed + seed / 16);
    if (!open_with_random_schedule(target, random_statements(seed), seed))
        return;
    for (int i = 0; i < 4; i++) {
        ref_input_kind kind = i % 2 ? REF_RANDOM : REF_SMALL_INTEGERS;
        start_random_problem();
        trial_fill(kind, (uint64_t)seed);
        ref_verdict verdict = trial_run_and_check();
        compared[kind] += verdict.compared;
        telling[kind] += verdict.telling;
        exact += kind == REF_SMALL_INTEGERS ? verdict.exact : 0;
    }
}

static void results_match_the_reference(void **state) {
    (void)state;
    for_each_seed(32, 800, test_one_kernel);
    print_message(
        "%zu of %zu were exact on small integers, and %zu of %zu telling on random values\n", exact,
        compared[REF_SMALL_INTEGERS], telling[REF_RANDOM], compared[REF_RANDOM]);
    assert_true(exact > compared[REF_SMALL_INTEGERS] / 4 * 3);
    assert_true(telling[REF_RANDOM] > compared[REF_RANDOM] / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(results_match_the_reference)};
    return cmocka_run_group_tests(tests, NULL, trial_close);
}
