// What dot accepts: pairs of types, operand forms, and a second dot.
#include <string.h>

#include "tests/gen/spec/fixture.h"

#define FP8 "e4m3 e5m2 e4m3fnuz e5m2fnuz "
#define SMALL_FLOATS "e2m3 e3m2 e2m1 "
#define SMALL_INTEGERS "i4 u4 i2 u2 u1 "
#define INTEGERS "i8 u8 " SMALL_INTEGERS

static const struct {
    const char *left, *right;
    wt_type sum;
} pairs[] = {
    {"f64 ", "f64 ", WT_F64},      {"f32 ", "f32 ", WT_F32},
    {"f16 ", "f16 ", WT_F32},      {"bf16 ", "bf16 ", WT_F32},
    {INTEGERS, INTEGERS, WT_I32},  {FP8 SMALL_FLOATS, FP8 SMALL_FLOATS, WT_F32},
    {FP8, SMALL_INTEGERS, WT_F32}, {"f16 bf16 ", FP8 SMALL_FLOATS INTEGERS "nf4 ", WT_F32},
};

static bool lists(const char *words, int type) {
    return strstr(test_format(" %s", words), test_format(" %s ", wt_types[type].name));
}

static int sum_of(int x, int y) {
    for (int i = 0; i < WT_COUNT_OF(pairs); i++)
        if ((lists(pairs[i].left, x) && lists(pairs[i].right, y)) ||
            (lists(pairs[i].left, y) && lists(pairs[i].right, x)))
            return (int)pairs[i].sum;
    return -1;
}

static void every_pair_of_types(void **state) {
    (void)state;
    for (int x = 0; x < WT_TYPE_COUNT; x++) {
        for (int y = 0; y < WT_TYPE_COUNT; y++) {
            const char *text = test_format("in a %s[m,k]; in b %s[k,n]; out d f32[m,n] = dot(a, b)",
                                           wt_types[x].name, wt_types[y].name);
            if (sum_of(x, y) < 0) {
                assert_contains(refusal(text, NULL).message, "dot cannot multiply");
                continue;
            }
            wt_spec spec = parse(text, NULL);
            assert_int_equal(spec.nodes[spec.dots[0].node].type, sum_of(x, y));
            wt_spec_free(&spec);
        }
    }
}

enum { A, W, S, Z, UP, ALPHA, BETA };

static const char *with(const char *expression) {
    return test_format(
        "in a i8[m,k]; in w u4[n,k]; in s f16[n/8,k/48]; in z u4[k/128,n]\n"
        "in up u4[k,n]; in alpha f32; in beta f32; in row f32[m]; in column i8[n/1]\n"
        "out d f32[m,n] = %s",
        expression);
}

static void becomes(const char *expression, const char *expected) {
    assert_contains(canonical(with(expression), NULL), test_format(" = %s\n", expected));
}

static void forms_have_one_spelling(void **state) {
    (void)state;
    becomes("dot(a, s*w)", "dot(a, w*s)");
    becomes("dot(a, s*w*z)", "dot(a, w*(s*z))");
    becomes("dot(a, s*(w - z))", "dot(a, (w - z)*s)");
    becomes("dot(a - -1, (s*w) - z)", "dot(a - -1, w*s - z)");
    assert_contains(canonical(with("dot(a, w)"), NULL), "in  s f16[n/8,k/48]\nin  z u4[k/128,n]\n");
    assert_contains(canonical(with("dot(a, w)"), NULL), "in  column i8[n]\n");
}

static void factors_without_k_leave_the_dot(void **state) {
    (void)state;
    becomes("dot(a*row, w)", "dot(a, w)*row");
    becomes("dot(alpha*a, (w - 8)*0.5*s)", "dot(a, (w - 8)*s)*alpha*0.5");
    becomes("dot(a*2, w*column*0.5)", "dot(a, w)*0.5*2*column");
    becomes("dot(a, w*column*2 - z)", "dot(a, w*(column*2) - z)");
    becomes("1/dot(a*row, w)", "1/(dot(a, w)*row)");
}

// -1 stands for no node, and -2 for one that is no parameter.
static int parameter_of(const wt_spec *spec, int node) {
    if (node < 0)
        return -1;
    return spec->nodes[node].kind == WT_NODE_PARAMETER ? spec->nodes[node].parameter : -2;
}

static void has_parts(const char *form, int scale, int zero, bool zero_after_scale, wt_type type) {
    wt_spec spec = parse(with(test_format("dot(a, %s)", form)), NULL);
    const wt_dot_operand *operand = &spec.dots[0].operands[1];
    assert_int_equal(spec.dots[0].operands[0].tensor, A);
    assert_int_equal(operand->tensor, W);
    assert_int_equal(parameter_of(&spec, operand->scale), scale);
    assert_int_equal(parameter_of(&spec, operand->zero), zero);
    assert_int_equal(operand->zero_after_scale, zero_after_scale);
    assert_int_equal(spec.nodes[spec.dots[0].node].type, type);
    for (int i = 0; i < spec.node_count; i++)
        assert_int_equal(spec.nodes[i].inside_dot, i < spec.dots[0].node);
    wt_spec_free(&spec);
}

static void forms_come_apart(void **state) {
    (void)state;
    has_parts("w", -1, -1, false, WT_I32);
    has_parts("w*s", S, -1, false, WT_F32);
    has_parts("w*z*alpha", Z, -1, false, WT_I32);
    has_parts("w - z", -1, Z, false, WT_I32);
    has_parts("w - 7.5", -1, -2, false, WT_F32);
    has_parts("(w - alpha)*s*z", -2, ALPHA, false, WT_F32);
    has_parts("w*s - z", S, Z, true, WT_F32);
}

static void is_guarded(const wt_use *use, int count, uint64_t first) {
    assert_int_equal(use->count, count);
    assert_int_equal(use->nonzero[0], first);
}

static void each_dot_has_its_own_guards(void **state) {
    (void)state;
    wt_spec spec = parse(with("dot(alpha*a, (w - z)*s) + beta*dot(a, up*s)"), NULL);
    assert_int_equal(spec.dot_count, 2);
    assert_int_equal(spec.dots[1].operands[1].tensor, UP);
    is_guarded(&spec.parameters[A].use, 2, 1 << ALPHA);
    is_guarded(&spec.parameters[S].use, 2, 1 << ALPHA);
    is_guarded(&spec.parameters[W].use, 1, 1 << ALPHA);
    is_guarded(&spec.parameters[Z].use, 1, 1 << ALPHA);
    is_guarded(&spec.parameters[UP].use, 1, 1 << BETA);
    is_guarded(&spec.nodes[spec.dots[1].node].use, 1, 1 << BETA);
    wt_spec_free(&spec);

    spec = parse(with("dot(a, (w - alpha)*s) + dot(a*row, s*(w - alpha))"), NULL);
    assert_int_equal(spec.dot_count, 1);
    is_guarded(&spec.parameters[W].use, 1, 0);
    wt_spec_free(&spec);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pair_of_types),
        cmocka_unit_test(forms_have_one_spelling),
        cmocka_unit_test(factors_without_k_leave_the_dot),
        cmocka_unit_test(forms_come_apart),
        cmocka_unit_test(each_dot_has_its_own_guards),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
